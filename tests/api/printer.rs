//! What the printer must get right however it divides the work.

use sil_opt_rs::ir::{Module, Position};
use sil_opt_rs::text::{FunctionPrinter, PrintOptions, module_to_string, read_one};
use sil_opt_rs::typing::ModuleTypes;

fn print(module: &Module) -> String {
    module_to_string(module, &ModuleTypes::new(module, &Default::default()), PrintOptions::default())
}

#[test]
fn a_long_function_printed_in_parts_is_the_whole_function() {
    // The lengths fall on, and to either side of, the end of a part.
    for instructions in [3_997, 3_998, 3_999, 4_000] {
        let body = "  fix_lifetime %0 : $Int\n".repeat(instructions);
        let function = |name| format!("// {name}\nsil @{name} : $(Int) -> () {{\nbb0(%0 : $Int):\n{body}  unreachable\n}}\n");
        let module = read_one(&[function("first"), function("second")].join("\n")).unwrap();
        let types = ModuleTypes::new(&module, &Default::default());
        let whole = |function| FunctionPrinter::new(function, types.of(function), PrintOptions::default()).function_text();
        assert_eq!(print(&module), module.functions().iter().map(whole).collect::<Vec<_>>().join("\n"));
    }
}

#[test]
fn users_are_listed_from_the_last_whatever_the_edits() {
    let body = "bb0(%0 : $Int):\n  fix_lifetime %0 : $Int\n  odd %0 : $Int\n  fix_lifetime %0 : $Int\n  unreachable";
    let mut module = read_one(&format!("sil @f : $(Int) -> () {{\n{body}\n}}\n")).unwrap();
    assert!(print(&module).contains("// users: %3, %2, %1\n"));

    let function = &mut module.functions_mut()[0];
    let insts: Vec<_> = function.insts().collect();
    function.move_inst(insts[2], Position::Before(insts[0]));
    assert!(print(&module).contains("// users: %3, %2, %1\n"));
}
