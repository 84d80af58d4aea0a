//! Box promotion on generated functions.

use std::collections::HashMap;
use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::ir::{Function, Module, Opcode, Value};
use sil_opt_rs::pipeline::{self, Options};
use sil_opt_rs::{passes, text};

/// A structured program over boxes. A number picks one of the references that are held.
#[derive(Clone, Debug)]
enum Statement {
    Allocate,
    Retain(usize),
    Release(usize),
    Read(usize),
    /// An `alloc_stack` that is already there.
    WithSlot(Vec<Statement>),
    If(Vec<Statement>),
    Loop(Vec<Statement>),
    /// A branch that leaks everything after its body.
    Trap(Vec<Statement>),
    /// A branch that repeats its body for ever.
    Spin(Vec<Statement>),
}

fn statements() -> impl Strategy<Value = Vec<Statement>> {
    use Statement::*;
    let pick = || 0..8usize;
    let simple =
        prop_oneof![Just(Allocate), pick().prop_map(Retain), pick().prop_map(Release), pick().prop_map(Read)];
    let nested = simple.prop_recursive(3, 40, 6, |inner| {
        let kinds: [fn(Vec<Statement>) -> Statement; 5] = [WithSlot, If, Loop, Trap, Spin];
        (0..kinds.len(), prop::collection::vec(inner, 0..6)).prop_map(move |(kind, body)| kinds[kind](body))
    });
    prop::collection::vec(nested, 1..12).prop_map(|body| [vec![Allocate, Allocate], body].concat())
}

#[derive(Default)]
struct Writer {
    text: String,
    names: usize,
}

impl Writer {
    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    /// `held` has an entry for each reference that the body may release, and `outer` for those it may not.
    fn body(&mut self, body: &[Statement], held: &mut Vec<usize>, outer: &[usize]) {
        for statement in body {
            self.names += 1;
            let (n, all) = (self.names, [outer, held].concat());
            let pick = |choice: &usize| all[choice % all.len()];
            match statement {
                Statement::Allocate => {
                    self.line(format!(
                        "%box{n} = alloc_box ${{ var Item }}\n%addr{n} = project_box %box{n}, 0"
                    ));
                    held.push(n);
                }
                Statement::Retain(choice) if !all.is_empty() => {
                    self.line(format!("strong_retain %box{}", pick(choice)));
                    held.push(pick(choice));
                }
                Statement::Release(choice) if !held.is_empty() => {
                    self.release(&[held.remove(choice % held.len())])
                }
                Statement::Read(choice) if !all.is_empty() => {
                    self.line(format!("fix_lifetime %addr{}", pick(choice)))
                }
                Statement::Retain(_) | Statement::Release(_) | Statement::Read(_) => {}
                Statement::WithSlot(body) => {
                    self.line(format!("%slot{n} = alloc_stack $Builtin.Int1"));
                    self.body(body, held, outer);
                    self.line(format!("fix_lifetime %slot{n}\ndealloc_stack %slot{n}"));
                }
                Statement::If(body) => self.branch(n, body, &all, "", format!("br join{n}")),
                Statement::Spin(body) => self.branch(n, body, &all, "br head\nhead:", format!("br head{n}")),
                Statement::Loop(body) => {
                    self.line(format!("br head{n}\nhead{n}:"));
                    self.branch(n, body, &all, "", format!("br head{n}"));
                }
                Statement::Trap(body) => {
                    self.line(format!("cond_br undef, then{n}, join{n}\nthen{n}:"));
                    self.body(body, &mut held.clone(), outer);
                    self.line(format!("unreachable\njoin{n}:"));
                }
            }
        }
    }

    /// A conditional body that releases what it acquires.
    fn branch(&mut self, n: usize, body: &[Statement], outer: &[usize], start: &str, end: String) {
        self.line(format!("cond_br undef, then{n}, else{n}\nthen{n}:"));
        self.line(start.replace("head", &format!("head{n}")));
        let mut held = Vec::new();
        self.body(body, &mut held, outer);
        self.release(&held);
        self.line(format!("{end}\nelse{n}:\nbr join{n}\njoin{n}:"));
    }

    fn release(&mut self, held: &[usize]) {
        held.iter().for_each(|n| self.line(format!("strong_release %box{n}")));
    }
}

fn to_sil(body: &[Statement]) -> String {
    let (mut writer, mut held) = (Writer::default(), Vec::new());
    writer.body(body, &mut held, &[]);
    writer.release(&held);
    let start = "import Builtin\nclass Item {}\nsil @f : $@convention(thin) () -> () {\nentry:";
    format!("{start}\n{}%void = tuple ()\nreturn %void\n}}\n", writer.text)
}

/// Runs a function until it ends or `choices` do, and checks its use of the stack. Gives what was read
/// and destroyed, with allocations numbered in the order that they were made.
fn trace(function: &Function, choices: &[bool]) -> Vec<(Opcode, usize)> {
    let (mut events, mut stack, mut counts) = (Vec::new(), Vec::new(), Vec::new());
    let mut memory: HashMap<Value, usize> = HashMap::new();
    let mut block = function.entry().unwrap();
    for &choice in choices {
        for inst in function.block_insts(block) {
            let operand = || memory[&function.operands(inst)[0]];
            match function.opcode(inst) {
                opcode @ (Opcode::AllocBox | Opcode::AllocStack) => {
                    stack.extend((opcode == Opcode::AllocStack).then_some(counts.len()));
                    memory.insert(function.results(inst)[0], counts.len());
                    counts.push(1);
                }
                Opcode::ProjectBox => _ = memory.insert(function.results(inst)[0], operand()),
                Opcode::StrongRetain => counts[operand()] += 1,
                Opcode::StrongRelease => {
                    counts[operand()] -= 1;
                    events.extend((counts[operand()] == 0).then(|| (Opcode::DestroyAddr, operand())));
                }
                Opcode::DeallocStack => {
                    assert_eq!(stack.pop(), Some(operand()), "freed out of order");
                    counts[operand()] = 0;
                }
                opcode @ (Opcode::FixLifetime | Opcode::DestroyAddr) => {
                    assert!(counts[operand()] > 0, "used after it was freed");
                    events.push((opcode, operand()));
                }
                Opcode::Return => assert!(stack.is_empty(), "left on the stack"),
                _ => {}
            }
            assert!(stack.len() <= function.inst_capacity() / 2, "the stack grows in a loop");
        }
        match *function.successors(block) {
            [only] => block = only,
            [if_true, if_false] => block = if choice { if_true } else { if_false },
            _ => break,
        }
    }
    events
}

fn promote(original: &Module) -> Module {
    let (mut module, options) = (original.clone(), Options::default());
    let mut facts = ModuleFacts::new(&module, &options.types);
    pipeline::run(&mut module, &mut facts, &[passes::find("allocbox-to-stack").unwrap()], &options).unwrap();
    module
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn promotion_keeps_reads_and_destroys_in_order(
        body in statements(),
        paths in prop::collection::vec(prop::collection::vec(prop::bool::weighted(0.4), 80), 8),
    ) {
        let original = text::read_one(&to_sil(&body)).unwrap();
        let module = promote(&original);

        let (before, after) = (&original.functions()[0], &module.functions()[0]);
        prop_assert!(after.insts().all(|inst| after.opcode(inst) != Opcode::AllocBox));
        for path in &paths {
            prop_assert_eq!(trace(before, path), trace(after, path));
        }
    }
}

#[test]
fn a_callee_that_would_need_too_many_copies_keeps_its_boxes() {
    // Rotating and swapping ten arguments reaches every choice of five.
    let ty = format!("$@convention(thin) ({}) -> ()", ["@guaranteed { var Builtin.Int1 }"; 10].join(", "));
    let list = |order: [usize; 10], suffix| order.map(|n| format!("%a{n}{suffix}")).join(", ");
    let call = |order| format!("apply %f({}) : {ty}\n", list(order, ""));
    let (plain, end) = ([0, 1, 2, 3, 4, 5, 6, 7, 8, 9], "%void = tuple ()\nreturn %void\n}\n");
    let reference = format!("%f = function_ref @shuffle : {ty}\n");
    let start = format!("bb0({}):\n{reference}", list(plain, " : ${ var Builtin.Int1 }"));
    let shuffles = call([1, 2, 3, 4, 5, 6, 7, 8, 9, 0]) + &call([1, 0, 2, 3, 4, 5, 6, 7, 8, 9]);
    let allocs: String = (10..16).map(|n| format!("%a{n} = alloc_box ${{ var Builtin.Int1 }}\n")).collect();
    let frees: String = (10..16).map(|n| format!("strong_release %a{n}\n")).collect();
    let use_five = call([10, 11, 12, 13, 14, 5, 6, 7, 8, 9]);
    let source = format!(
        "sil @shuffle : {ty} {{\n{start}{shuffles}{end}sil @owner : {ty} {{\n{start}{allocs}{use_five}{frees}{end}"
    );

    let module = promote(&text::read_one(&source).unwrap());
    let [_, owner] = module.functions() else { panic!("a copy was added") };
    let count = |opcode| owner.insts().filter(|&inst| owner.opcode(inst) == opcode).count();
    assert_eq!((count(Opcode::AllocBox), count(Opcode::AllocStack)), (5, 1));
}
