//! Escape analysis on large functions and long chains of calls.

use std::fmt::Write;

use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::analysis::calls::call_effects;
use sil_opt_rs::analysis::escape::{Cause, Direction, EscapeGraph, EscapeWalker};
use sil_opt_rs::ir::effects::{EffectSet, Path};
use sil_opt_rs::ir::{Function, Module, Opcode, Symbol, Value};
use sil_opt_rs::{passes, pipeline, text};

const TAKES_LINK: &str = "$@convention(thin) (@guaranteed Link) -> ()";

fn read(functions: &str) -> Module {
    let prelude = "sil_stage canonical
import Builtin
final class Link { @_hasStorage var next: Link { get set } }
sil_global @anchor : $Link
sil @$s4main4LinkCfD : $@convention(method) (@owned Link) -> () {
[%0: noescape **]
}
";
    text::read_one(&format!("{prelude}{functions}")).unwrap()
}

/// A function whose objects are each stored into the one before. `end` is done with the first, `%o0`.
fn chain(length: usize, end: &str) -> Module {
    let mut body =
        String::from("sil @chain : $@convention(thin) () -> () {\nbb0:\n  %o0 = alloc_ref $Link\n");
    for (before, index) in (1..length).enumerate() {
        writeln!(body, "  %o{index} = alloc_ref $Link").unwrap();
        writeln!(body, "  %a{index} = ref_element_addr %o{before} : $Link, #Link.next").unwrap();
        writeln!(body, "  store %o{index} to %a{index} : $*Link").unwrap();
    }
    read(&format!("{body}  {end}\n  %void = tuple ()\n  return %void : $()\n}}\n"))
}

fn objects(function: &Function) -> Vec<Value> {
    let allocations = function.insts().filter(|&inst| function.opcode(inst) == Opcode::AllocRef);
    allocations.filter_map(|inst| function.result(inst)).collect()
}

#[test]
fn the_graph_answers_for_every_object_of_a_long_chain() {
    let published = "%g = global_addr @anchor : $*Link\n  store %o0 to %g : $*Link";
    let to_anchor = Some(Cause::Global(Symbol::new("anchor")));
    for (end, expected) in [("strong_release %o0 : $Link", None), (published, to_anchor)] {
        let module = chain(1500, end);
        let (function, facts) =
            (module.functions().last().unwrap(), ModuleFacts::new(&module, &Default::default()));
        let facts = facts.of(function);
        let mut graph = EscapeGraph::new(function, &facts);
        for object in objects(function).into_iter().rev() {
            assert_eq!(graph.escape(object).map(|escape| escape.cause), expected);
        }
    }
}

#[test]
fn a_walker_without_budget_says_that_values_escape_but_still_takes_short_walks() {
    let module = chain(1000, "strong_release %o0 : $Link");
    let (function, facts) =
        (module.functions().last().unwrap(), ModuleFacts::new(&module, &Default::default()));
    let facts = facts.of(function);
    let mut walker = EscapeWalker::new(function, &facts);
    let mut walk =
        |object| walker.walk(object, Path::EMPTY, Direction::Up, &mut ()).map_err(|escape| escape.cause);
    let answers: Vec<_> = objects(function).into_iter().rev().map(&mut walk).collect();
    assert_eq!([answers[0], answers[500], answers[999]], [Ok(()), Err(Cause::TooComplex), Ok(())]);
}

/// Functions `f0`, `f1`, … that pass their argument to each of their `callees`. `leaker` also stores it.
fn callers(count: usize, callees: impl Fn(usize) -> Vec<usize>, leaker: Option<usize>) -> Module {
    let mut functions = String::new();
    for index in 0..count {
        writeln!(functions, "sil @f{index} : {TAKES_LINK} {{\nbb0(%0 : $Link):").unwrap();
        for callee in callees(index) {
            writeln!(functions, "  %f{callee} = function_ref @f{callee} : {TAKES_LINK}").unwrap();
            writeln!(functions, "  apply %f{callee}(%0) : {TAKES_LINK}").unwrap();
        }
        if leaker == Some(index) {
            functions += "  %g = global_addr @anchor : $*Link\n  store %0 to %g : $*Link\n";
        }
        functions += "  unreachable\n}\n";
    }
    read(&functions)
}

/// The effect lines of each definition, computed on this many threads.
fn summarize(mut module: Module, threads: usize) -> Vec<String> {
    let passes = ["compute-escape-effects", "compute-side-effects"].map(|name| passes::find(name).unwrap());
    let mut facts = ModuleFacts::new(&module, &Default::default());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| pipeline::run(&mut module, &mut facts, &passes, &Default::default())).unwrap();
    let definitions = module.functions().iter().filter(|function| function.is_definition());
    definitions
        .map(|it| Vec::from_iter(it.header().effects.lines().iter().map(|line| line.as_str())).join("; "))
        .collect()
}

const HARMLESS: &str = "%0: noescape **; global: ";
const LEAKING: &str = "%0: write c*.v**; global: write,deinit_barrier";

#[test]
fn summaries_travel_along_a_chain_and_around_a_cycle() {
    const COUNT: usize = 600;
    let next = |index| Vec::from_iter((index + 1 < COUNT).then_some(index + 1));
    let around = |index| vec![(index + 1) % COUNT];
    assert_eq!(
        summarize(callers(COUNT, next, Some(399)), 2),
        [&[LEAKING; 400][..], &[HARMLESS; 200]].concat()
    );
    assert_eq!(summarize(callers(COUNT, around, None), 2), [HARMLESS; COUNT]);
    assert_eq!(summarize(callers(COUNT, around, Some(7)), 2), [LEAKING; COUNT]);
}

#[test]
fn a_hub_that_is_given_up_on_promises_nothing_false() {
    let callees = |index| if index == 0 { (1..100).collect() } else { vec![(index + 1) % 100] };
    for lines in summarize(callers(100, callees, Some(99)), 2) {
        assert!(!lines.contains("noescape") && lines.contains("write c*.v**"), "{lines}");
    }
}

#[test]
fn summaries_do_not_depend_on_the_number_of_threads() {
    let tangle =
        || callers(300, |index| if index % 3 == 0 { vec![] } else { vec![index * 7 % 300] }, Some(49));
    let alone = summarize(tangle(), 1);
    assert!(alone.iter().any(|lines| lines == LEAKING) && alone.iter().any(|lines| lines == HARMLESS));
    assert_eq!(summarize(tangle(), 4), alone);
}

#[test]
fn a_call_has_the_effects_of_its_attributes_and_captures() {
    let module = read(&format!(
        "sil [readonly] @peek : {TAKES_LINK}
sil @poke : {TAKES_LINK} {{
[%0: write c0.v**]
}}
sil @calls : {TAKES_LINK} {{
bb0(%0 : $Link):
  %1 = function_ref @peek : {TAKES_LINK}
  %2 = apply %1(%0) : {TAKES_LINK}
  %3 = function_ref @poke : {TAKES_LINK}
  %4 = partial_apply [callee_guaranteed] %3(%0) : {TAKES_LINK}
  %5 = apply %4() : $@callee_guaranteed () -> ()
  %6 = apply undef(%0) : {TAKES_LINK}
  return %6 : $()
}}
"
    ));
    let (function, facts) =
        (module.functions().last().unwrap(), ModuleFacts::new(&module, &Default::default()));
    let calls = function.insts().filter(|&inst| function.opcode(inst) == Opcode::Apply);
    let effects: Vec<_> = calls.map(|call| call_effects(function, &facts.of(function), call)).collect();
    assert_eq!(effects[0].arguments[0].kinds(), EffectSet::READ | EffectSet::COPY);
    assert_eq!((effects[1].global, effects[1].captured), (EffectSet::NONE, EffectSet::WRITE));
    assert_eq!(effects[2].total(), EffectSet::ALL);
}

#[test]
fn running_out_of_budget_has_a_remark() {
    let mut module = chain(1000, "strong_release %o0 : $Link");
    let mut facts = ModuleFacts::new(&module, &Default::default());
    let options = pipeline::Options { remarks: pipeline::RemarkFilter::All, ..Default::default() };
    let pass = passes::find("stack-promotion").unwrap();
    let reports = pipeline::run(&mut module, &mut facts, &[pass], &options).unwrap();
    let last = reports[0].remarks.last().unwrap();
    insta::assert_snapshot!(last.message, @"object stays on the heap: it has too many uses to follow");
}
