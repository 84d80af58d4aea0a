//! `-basic-instruction-property-dump`: what Swift declares about each instruction.

use crate::analysis::behavior::declared_memory_behavior;
use crate::ir::{Module, Traits};
use crate::pipeline::ModuleContext;
use crate::text::FunctionPrinter;

pub(super) fn run(module: &mut Module, cx: &mut ModuleContext) {
    let (dump, options) = (&mut cx.report.dump, cx.options.print.for_module(module));
    for function in module.functions() {
        let facts = cx.facts.of(function);
        let printer = FunctionPrinter::new(function, facts.types, options);
        dump.extend(["@", &function.name(), "\n"]);
        for (number, inst) in function.insts().enumerate() {
            let memory = declared_memory_behavior(function, &facts, inst);
            let releasing =
                if function.opcode(inst).has(Traits::RELEASES) { "MayRelease" } else { "DoesNotRelease" };
            dump.push_str(&format!("Inst #: {number}\n    {}", printer.inst_lines(inst)));
            dump.push_str(&format!("    Mem Behavior: {memory:?}\n    Release Behavior: {releasing}\n"));
        }
    }
}
