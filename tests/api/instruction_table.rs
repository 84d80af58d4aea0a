//! The opcode table against Swift's, and against the manual.

use std::collections::HashSet;
use std::fmt::Write;

use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::ir::{Opcode, Traits};
use sil_opt_rs::{passes, pipeline, text};

const MANUAL: &str = "docs/instructions.md";
const TABLE_START: &str = "<!-- generated from src/ir/opcode/table.rs -->\n";

const PROPERTIES: [(Traits, &str); 12] = [
    (Traits::TERMINATOR, "terminator"),
    (Traits::EXITS, "exits"),
    (Traits::APPLY, "applies"),
    (Traits::RELEASES, "releases"),
    (Traits::TRAPS, "traps"),
    (Traits::SUSPENDS, "suspends"),
    (Traits::READS_COUNT, "reads count"),
    (Traits::PUSHES, "allocates stack"),
    (Traits::POPS, "frees stack"),
    (Traits::OPENS_TYPE, "opens type"),
    (Traits::META, "meta"),
    (Traits::SINGULAR, "singular"),
];

/// The lines of a dump that give a verdict, without those that spell an instruction.
fn verdicts(dump: &str) -> Vec<&str> {
    dump.lines().filter(|line| line.starts_with(['@', 'I']) || line.contains(" Behavior: ")).collect()
}

#[test]
fn behavior_is_what_swift_reports() {
    let mut module = text::read_one(include_str!("../data/every-opcode.sil")).unwrap();
    let functions = module.functions().iter();
    let opcodes: HashSet<Opcode> = functions.flat_map(|it| it.insts().map(|inst| it.opcode(inst))).collect();
    assert!(opcodes.len() >= 165 && !opcodes.contains(&Opcode::Unknown), "{} opcodes", opcodes.len());

    let options = pipeline::Options::default();
    let mut facts = ModuleFacts::new(&module, &options.types);
    let pass = passes::find("basic-instruction-property-dump").unwrap();
    let reports = pipeline::run(&mut module, &mut facts, &[pass], &options).unwrap();

    let (ours, swifts) =
        (verdicts(&reports[0].dump), verdicts(include_str!("../data/every-opcode.recorded")));
    let mut place = ("", "");
    for (ours, swifts) in ours.iter().zip(&swifts) {
        match ours.as_bytes()[0] {
            b'@' => place.0 = ours,
            b'I' => place.1 = ours,
            _ => {}
        }
        assert_eq!(ours, swifts, "{place:?}");
    }
    assert_eq!(ours.len(), swifts.len());
}

fn generated_table() -> String {
    let mut table = String::from("| instruction | memory | properties | operands | result |\n");
    table.push_str("| --- | --- | --- | --- | --- |\n");
    let mut opcodes: Vec<Opcode> = Opcode::ALL.iter().copied().filter(|&it| it != Opcode::Unknown).collect();
    opcodes.sort_by_key(|opcode| opcode.mnemonic());
    for opcode in opcodes {
        let row = opcode.row();
        let properties: Vec<&str> = PROPERTIES.iter().filter(|it| opcode.has(it.0)).map(|it| it.1).collect();
        let operands: Vec<String> = row.operands.iter().map(|operand| format!("{operand:?}")).collect();
        let (name, properties, operands) = (row.mnemonic, properties.join(", "), operands.join(", "));
        let (memory, result) = (row.memory, row.result_ownership);
        writeln!(table, "| `{name}` | {memory:?} | {properties} | {operands} | {result:?} |").unwrap();
    }
    table
}

#[test]
fn manual_lists_the_current_table() {
    let manual = std::fs::read_to_string(MANUAL).unwrap();
    let (prose, table) = manual.split_once(TABLE_START).unwrap();
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        return std::fs::write(MANUAL, [prose, TABLE_START, &generated_table()].concat()).unwrap();
    }
    assert!(table == generated_table(), "run `INSTA_UPDATE=always cargo test --test api instruction_table`");
}
