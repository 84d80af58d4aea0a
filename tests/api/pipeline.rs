//! Running passes of one's own.

use sil_opt_rs::analysis::loops::Loops;
use sil_opt_rs::analysis::{DeadEnds, ModuleFacts};
use sil_opt_rs::ir::{Function, Module};
use sil_opt_rs::pipeline::{self, FunctionContext, ModuleContext, Options, Pass, PassBody, Report};
use sil_opt_rs::text;

/// Runs passes on one function for each of `bodies`, and gives the report of the first.
fn run_on<'a>(bodies: impl Iterator<Item = &'a str>, passes: &[PassBody]) -> Result<Report, String> {
    let function = |(index, body)| format!("sil @f{index} : $() -> () {{\nbb0:\n  {body}\n}}\n");
    let mut module = text::read_one(&bodies.enumerate().map(function).collect::<String>()).unwrap();
    let options = Options::default();
    let mut facts = ModuleFacts::new(&module, &options.types);
    let passes: Vec<_> = passes.iter().map(|&body| Pass { name: "mine", aliases: &[], summary: "", body }).collect();
    pipeline::run(&mut module, &mut facts, &Vec::from_iter(&passes), &options)
        .map(|mut it| it.remove(0))
        .map_err(|it| it.to_string())
}

fn run(body: PassBody) -> Result<Report, String> {
    run_on(["unreachable"; 50].into_iter(), &[body])
}

fn fail_on_sevens(function: &mut Function, _: &mut FunctionContext) {
    assert!(!function.name().ends_with('7'), "a seven");
}

#[test]
fn reports_are_joined_in_the_order_of_the_functions() {
    let list = |function: &mut Function, cx: &mut FunctionContext| {
        cx.report.count("seen", 1);
        cx.report.dump += &function.name();
    };
    let report = run(PassBody::Function(&list)).unwrap();
    assert_eq!(report.counters["seen"], 50);
    assert_eq!(report.dump, (0..50).map(|index| format!("f{index}")).collect::<String>());
}

#[test]
fn a_panic_names_the_pass_and_the_first_function() {
    let expected = "pass 'mine' failed on function 'f7': a seven";
    assert_eq!(run(PassBody::Function(&fail_on_sevens)).unwrap_err(), expected);
    let on_module =
        |module: &mut Module, cx: &mut ModuleContext| drop(cx.for_each_function(module, fail_on_sevens));
    assert_eq!(run(PassBody::Module(&on_module)).unwrap_err(), expected);
    let outright = |_: &mut Module, _: &mut ModuleContext| panic!("no luck");
    assert_eq!(run(PassBody::Module(&outright)).unwrap_err(), "pass 'mine' failed: no luck");
}

#[test]
fn an_earlier_function_fails_first_even_in_a_later_pass() {
    let fail_on_six = |function: &mut Function, _: &mut FunctionContext| assert!(function.name() != "f6", "a six");
    let passes = [PassBody::Function(&fail_on_sevens), PassBody::Function(&fail_on_six)];
    let error = run_on(["unreachable"; 500].into_iter(), &passes).unwrap_err();
    assert_eq!(error, "pass 'mine' failed on function 'f6': a six");
}

#[test]
fn a_block_with_an_unknown_end_keeps_passes_away() {
    let list = |function: &mut Function, cx: &mut FunctionContext| cx.report.dump += &function.name();
    let bodies = ["frobnicate", "frobnicate\n  unreachable", "unreachable"];
    assert_eq!(run_on(bodies.into_iter(), &[PassBody::Function(&list)]).unwrap().dump, "f1f2");
}

#[test]
fn functions_of_one_block_share_no_analysis_that_differs() {
    let describe = |function: &mut Function, cx: &mut FunctionContext| {
        let is_dead_end = cx.get::<DeadEnds>(function).contains(function.entry().unwrap());
        let loops = cx.get::<Loops>(function).all().len();
        cx.report.dump += &format!("{is_dead_end} {loops}, ");
    };
    let bodies = ["return undef : $()", "unreachable", "br bb0", "unwind"].into_iter().cycle().take(40);
    let report = run_on(bodies, &[PassBody::Function(&describe)]).unwrap();
    assert_eq!(report.dump, "false 0, true 0, true 1, false 0, ".repeat(10));
}
