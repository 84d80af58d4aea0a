//! Pairing in functions that are too large to keep as inputs.

use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::ir::Opcode;
use sil_opt_rs::pipeline::{self, Options};
use sil_opt_rs::{passes, text};

const VALUES: usize = 400;

/// How many retains `-arc-seq` leaves where each of many values is retained across a long row of diamonds.
/// `middle` is the body of one branch halfway along.
fn retains_left(middle: &str) -> usize {
    let each = |line: &dyn Fn(usize) -> String| (0..VALUES).map(line).collect::<String>();
    let diamond = |i| {
        let branch = if i == VALUES / 2 { middle } else { "" };
        let jump = if branch.contains("return") { String::new() } else { format!("br join{i}") };
        format!(
            "cond_br %c, left{i}, right{i}\nleft{i}:\n{branch}\n{jump}\nright{i}:\nbr join{i}\njoin{i}:\n"
        )
    };
    let source = format!(
        "sil_stage canonical\nimport Builtin\n\
         sil @f : $@convention(thin) (Builtin.RawPointer, Builtin.Int1) -> Builtin.Int1 {{\n\
         bb0(%p : $Builtin.RawPointer, %c : $Builtin.Int1):\n{}{}{}return %c\n}}\n",
        each(&|i| format!("%v{i} = raw_pointer_to_ref %p to $Builtin.NativeObject\nstrong_retain %v{i}\n")),
        each(&diamond),
        each(&|i| format!("strong_release %v{}\n", VALUES - 1 - i)),
    );
    let mut module = text::read_one(&source).unwrap();
    let options = Options::default();
    let mut facts = ModuleFacts::new(&module, &options.types);
    pipeline::run(&mut module, &mut facts, &[passes::find("arc-seq").unwrap()], &options).unwrap();
    let function = &module.functions()[0];
    function.insts().filter(|&inst| function.opcode(inst) == Opcode::StrongRetain).count()
}

#[test]
fn many_long_pairs_all_go() {
    assert_eq!(retains_left(""), 0);
}

#[test]
fn a_way_out_in_the_middle_keeps_them_all() {
    assert_eq!(retains_left("return %c"), VALUES);
}

#[test]
fn a_release_and_a_use_in_the_middle_keep_them_all() {
    let middle =
        "%other = raw_pointer_to_ref %p to $Builtin.NativeObject\nstrong_release %other\nfix_lifetime %v0";
    assert_eq!(retains_left(middle), VALUES);
}
