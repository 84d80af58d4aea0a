//! `-cfg-dot`: control-flow graphs for Graphviz, with loops as clusters.

use std::fmt::Write;
use std::io;

use rayon::prelude::*;

use crate::analysis::loops::{Loop, Loops};
use crate::analysis::{Cfg, ModuleFacts};
use crate::cli::output::Sink;
use crate::cli::settings::Settings;
use crate::ir::{Block, Function, Module, Opcode};
use crate::text::{FunctionPrinter, PrintOptions};

/// Longer lines are cut, since one long type would make its block as wide as the page.
const LINE_CHARS: usize = 72;
const STYLE: &str = "  graph [fontname=monospace, labelloc=t];
  node [shape=box, style=filled, fillcolor=white, fontname=monospace, fontsize=10];
  edge [fontname=monospace, fontsize=10];
";

/// Writes a graph for each function that the flags choose.
pub fn write_graphs(module: &Module, facts: &ModuleFacts, settings: &Settings, sink: Sink) -> io::Result<()> {
    let options = PrintOptions { omit_debug_info: true, ..settings.options.print.for_module(module) };
    let functions =
        module.functions().par_iter().filter(|function| settings.debug.functions.admits(function));
    let graphs: Vec<String> = functions.map(|function| graph(function, facts, options)).collect();
    graphs.iter().try_for_each(|graph| sink.write_all(graph.as_bytes()))
}

fn graph(function: &Function, facts: &ModuleFacts, options: PrintOptions) -> String {
    let printer = FunctionPrinter::new(function, facts.types.of(function), options);
    let facts = facts.of(function);
    let (cfg, loops) = (facts.get::<Cfg>(function), facts.get::<Loops>(function));
    let (name, title) = (escape(&function.name()), escape(function.header().readable_name()));
    let mut dot = format!("digraph \"{name}\" {{\n{STYLE}  label=\"{title}\";\n");
    let unreachable = function.blocks().filter(|&block| !cfg.is_reachable(block));
    let mut open: Vec<Loop> = Vec::new();
    for block in loops.order().iter().copied().chain(unreachable) {
        while open.pop_if(|inner| !loops.contains(*inner, block)).is_some() {
            dot += "  }\n";
        }
        if let Some(entered) = loops.innermost(block).filter(|&inner| loops.header(inner) == block) {
            let number = printer.block_number(block);
            let _ = writeln!(dot, "  subgraph cluster_bb{number} {{");
            let _ = writeln!(dot, "  label=\"loop at bb{number}\"; style=filled; fillcolor=\"#3070c020\";");
            open.push(entered);
        }
        write_node(function, &printer, block, &mut dot);
    }
    dot += &"  }\n".repeat(open.len());
    for from in function.blocks() {
        for (&to, label) in function.successors(from).iter().zip(edge_labels(function, from)) {
            let style = if loops.is_back_edge(from, to) { ", style=dashed, constraint=false" } else { "" };
            let (from, to, label) = (printer.block_number(from), printer.block_number(to), escape(label));
            let _ = writeln!(dot, "  bb{from} -> bb{to} [label=\"{label}\"{style}];");
        }
    }
    dot + "}\n"
}

/// Each line is a string of its own, since Graphviz limits the length of one.
fn write_node(function: &Function, printer: &FunctionPrinter, block: Block, dot: &mut String) {
    let _ =
        write!(dot, "  bb{} [label=\"{}\\l\"", printer.block_number(block), cut(&printer.label_text(block)));
    for inst in function.block_insts(block) {
        let _ = write!(dot, "\n    + \"  {}\\l\"", cut(&printer.inst_text(inst)));
    }
    dot.push_str("];\n");
}

/// What each way out of a block means, and then empty labels without end.
fn edge_labels(function: &Function, block: Block) -> impl Iterator<Item = &'static str> {
    let named = function.terminator(block).map(|inst| match function.opcode(inst) {
        Opcode::CondBr => vec!["true", "false"],
        Opcode::TryApply => vec!["normal", "error"],
        Opcode::Yield => vec!["resume", "unwind"],
        Opcode::CheckedCastBr | Opcode::CheckedCastAddrBr => vec!["success", "failure"],
        Opcode::SwitchEnum | Opcode::SwitchEnumAddr => {
            let cases = function.switch_cases(inst).map(|(case, _)| case.as_str());
            let short = |case: &'static str| case.split('!').next()?.rsplit('.').next();
            cases.filter_map(short).chain(["default"]).collect()
        }
        _ => Vec::new(),
    });
    named.into_iter().flatten().chain(std::iter::repeat(""))
}

fn cut(line: &str) -> String {
    match line.char_indices().nth(LINE_CHARS) {
        Some((end, _)) => escape(&line[..end]) + "…",
        None => escape(line),
    }
}

/// Text for the inside of a quoted label, where Graphviz reads both escapes and HTML entities.
fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace(char::is_control, " ")
}
