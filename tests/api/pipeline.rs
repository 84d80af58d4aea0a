//! Running passes of one's own.

use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::ir::{Function, Module};
use sil_opt_rs::pipeline::{self, FunctionContext, ModuleContext, Options, Pass, PassBody, Report};
use sil_opt_rs::text;

fn run(body: PassBody) -> Result<Report, String> {
    let function = |index| format!("sil @f{index} : $() -> () {{\nbb0:\n  unreachable\n}}\n");
    let mut module = text::read_one(&(0..50).map(function).collect::<String>()).unwrap();
    let options = Options::default();
    let mut facts = ModuleFacts::new(&module, &options.types);
    let pass = Pass { name: "mine", aliases: &[], summary: "", body };
    pipeline::run(&mut module, &mut facts, &[&pass], &options)
        .map(|mut it| it.remove(0))
        .map_err(|it| it.to_string())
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
