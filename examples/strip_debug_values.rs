//! Reads the SIL file that is named, runs a pass of its own and then `dce`, and prints the result.

use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::ir::{Function, Opcode};
use sil_opt_rs::pipeline::{self, FunctionContext, Options, Pass, PassBody};
use sil_opt_rs::{passes, text};

fn strip(function: &mut Function, cx: &mut FunctionContext) {
    let doomed: Vec<_> = function.insts().filter(|&it| function.opcode(it) == Opcode::DebugValue).collect();
    cx.report.count("debug values removed", doomed.len());
    doomed.into_iter().for_each(|inst| function.erase(inst));
}

const STRIP: Pass = Pass {
    name: "strip-debug-values",
    aliases: &[],
    summary: "Remove every debug_value",
    body: PassBody::Function(&strip),
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a SIL file")?;
    let mut module = text::read_one(&text::decode(std::fs::read(path)?)?)?;

    let options = Options::default();
    let mut facts = ModuleFacts::new(&module, &options.types);
    let dce = passes::find("dce").ok_or("no such pass")?;
    let reports = pipeline::run(&mut module, &mut facts, &[&STRIP, dce], &options)?;

    eprintln!("{:?}", reports[0].counters);
    text::print_module(&module, &facts.types, options.print, &mut std::io::stdout())?;
    Ok(())
}
