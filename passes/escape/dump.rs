//! `-escape-dump` and `-dump-addr-escape-info`, which print what `sil-opt` prints.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::escape_remark;
use crate::analysis::Facts;
use crate::analysis::calls::{is_address, whole_path};
use crate::analysis::escape::{
    Cause, Direction, EscapeGraph, EscapePath, EscapeWalker, Flow, OnDefinition, OnUse, Visitor,
};
use crate::ir::effects::Path;
use crate::ir::{Function, InstId, Opcode, Use, Value};
use crate::pipeline::{FunctionContext, Options};
use crate::text::{FunctionPrinter, PrintOptions};

/// Collects the places of the result and the arguments through which a value leaves.
struct Exits<'a> {
    flow: Flow<'a>,
    found: BTreeSet<String>,
}

impl Visitor for Exits<'_> {
    fn visit_use(&mut self, operand: Use, path: EscapePath) -> OnUse {
        let function = self.flow.function;
        if function.opcode(function.user(operand)) != Opcode::Return {
            return OnUse::Follow;
        }
        self.found.insert(format!("return[{}]", path.projection));
        OnUse::Ignore
    }

    fn visit_definition(&mut self, value: Value, path: EscapePath) -> OnDefinition {
        let Some(index) = self.flow.parameter_index(value) else { return OnDefinition::Follow };
        self.found.insert(format!("arg{index}[{}]", path.projection));
        OnDefinition::WalkDown
    }
}

/// A line on its own is hard to read without types, so dumps show them in either dialect.
fn printer<'a>(function: &'a Function, facts: &Facts<'a>, options: &Options) -> FunctionPrinter<'a> {
    FunctionPrinter::new(function, facts.types, PrintOptions { operand_types: Some(true), ..options.print })
}

/// Says of each `alloc_ref` where its object can go.
pub(super) fn objects(function: &mut Function, cx: &mut FunctionContext) {
    let (function, facts, options) = (&*function, cx.facts, cx.options);
    let printer = std::cell::LazyCell::new(|| printer(function, facts, options));
    let (mut graph, mut walker) = (EscapeGraph::new(function, facts), EscapeWalker::new(function, facts));
    let mut text = format!("Escape information for {}:\n", function.name());
    for inst in function.insts_of([Opcode::AllocRef]) {
        let Some(object) = function.result(inst) else { continue };
        let cause = graph.escape(object).map(|escape| escape.cause);
        let mut exits = Exits { flow: Flow::new(function, facts), found: BTreeSet::new() };
        // The graph gives the answer. The walk lists the exits, with its paths merged as `sil-opt` shows them.
        let has_exits = matches!(cause, None | Some(Cause::Returned | Cause::Argument(_)))
            && walker.walk(object, Path::EMPTY, Direction::Up, &mut exits).is_ok()
            && !exits.found.is_empty();
        let verdict = match cause {
            _ if has_exits => Vec::from_iter(exits.found).join(","),
            Some(_) => "global".into(),
            None => " -    ".into(),
        };
        text.extend([&verdict, ": ", &printer.inst_lines(inst)]);
        cx.report.count(if cause.is_some() { "objects that escape" } else { "objects that stay local" }, 1);
        if let Some(trail) = cx.report.wants_remarks().then(|| graph.trail(object)).flatten() {
            cx.report.remark(|| escape_remark(function, facts, inst, "object escapes", &trail));
        }
    }
    cx.report.dump.extend([&text, "End function ", &function.name(), "\n\n"]);
}

/// Says of each operand of `fix_lifetime` which calls can get at its memory, and which other such operands.
pub(super) fn addresses(function: &mut Function, cx: &mut FunctionContext) {
    let (function, facts, options) = (&*function, cx.facts, cx.options);
    let printer = printer(function, facts, options);
    let marks = function.insts_of([Opcode::FixLifetime]);
    let marked = marks.flat_map(|inst| function.operands(inst));
    let places: Vec<_> = marked.map(|&value| (value, whole_path(function, facts, value))).collect();
    let is_call = |inst: &InstId| function.apply_site(*inst).is_some_and(|site| site.is_call());
    let calls: Vec<_> = function.insts().filter(is_call).collect();
    let mut walker = EscapeWalker::new(function, facts);
    let out = &mut cx.report.dump;
    out.extend(["Address escape information for ", &function.name(), ":\n"]);
    for &place in &places {
        let mut users = FxHashSet::default();
        let note = |operand, _| {
            users.insert(function.user(operand));
            OnUse::Follow
        };
        let escapes = walker.address_uses(place, note).is_err();
        out.extend(["value:", &printer.value_lines(place.0)]);
        for call in &calls {
            let mark = if escapes || users.contains(call) { "  ==> " } else { "  -   " };
            out.extend([mark, &printer.inst_lines(*call)]);
        }
    }
    for (left, &first) in places.iter().enumerate() {
        for (right, &second) in places.iter().enumerate().skip(left + 1) {
            let heading = format!("pair {left} - {right}\n");
            out.extend([heading, printer.value_lines(first.0), printer.value_lines(second.0)]);
            out.push_str(relation(&mut walker, first, second));
        }
    }
    out.extend(["End function ", &function.name(), "\n\n"]);
}

fn relation(walker: &mut EscapeWalker, first: (Value, Path), second: (Value, Path)) -> &'static str {
    let is_address = |value| is_address(walker.flow().function, walker.flow().facts, value);
    let may_be_inside = is_address(first.0) && !is_address(second.0);
    if walker.may_alias(first, second) {
        "may alias\n"
    } else if may_be_inside && walker.may_alias(first, (second.0, Path::ANYTHING)) {
        "address reachable but no alias\n"
    } else {
        "no alias\n"
    }
}
