//! Printing a function, with its values numbered and its comments derived afresh.

mod comments;
mod instruction;

use super::items::print_header;
use super::{Out, PrintOptions};
use crate::ir::{Block, Definition, Function, InstId, Table, TypeDependencies, Value, WrittenType};
use crate::typing::FunctionTypes;
use comments::Comment;

/// Prints a function or parts of it. Making one numbers the function, so keep it while nothing changes.
pub struct FunctionPrinter<'a> {
    function: &'a Function,
    types: FunctionTypes<'a>,
    options: PrintOptions,
    blocks: Table<Block, BlockNumbers>,
    /// The number of an instruction's first result, or of the instruction itself if it has none.
    insts: Table<InstId, u32>,
    /// The number of each edge's source, and the previous edge to the same target.
    edges: Vec<(u32, Option<u32>)>,
    dependencies: TypeDependencies,
    /// Whether use lists are still as reading made them, which is from the last user to the first.
    has_ordered_uses: bool,
}

#[derive(Clone, Copy, Default)]
struct BlockNumbers {
    label: u32,
    first_argument: u32,
    last_edge: Option<u32>,
}

/// A label or an instruction, with the comments that belong to it.
#[derive(Clone, Copy)]
pub(super) enum Line {
    Label(Block),
    Inst(InstId),
}

impl<'a> FunctionPrinter<'a> {
    /// Numbers a function. Operands get their types unless `options` says otherwise.
    pub fn new(function: &'a Function, types: FunctionTypes<'a>, options: PrintOptions) -> Self {
        let mut blocks = Table::filled(BlockNumbers::default(), function.block_capacity());
        let mut insts = Table::filled(0, function.inst_capacity());
        let mut next = 0;
        let mut number = |block: Block| {
            blocks[block].first_argument = next;
            next += function.arguments(block).len() as u32;
            for inst in function.block_insts(block) {
                function.form(inst).fetch();
                insts[inst] = next;
                next += function.result_count(inst).max(1) as u32;
            }
        };
        match function.numbering_order() {
            Some(order) => order.iter().copied().for_each(&mut number),
            None => function.blocks().for_each(&mut number),
        }
        let has_ordered_uses = function.is_as_read() && function.numbering_order().is_none();
        let mut edges = Vec::with_capacity(function.edge_capacity());
        for (block, label) in function.blocks().zip(0..) {
            blocks[block].label = label;
            for &target in function.successors(block) {
                edges.push((label, blocks[target].last_edge.replace(edges.len() as u32)));
            }
        }
        Self {
            function,
            types,
            options,
            blocks,
            insts,
            edges,
            dependencies: TypeDependencies::of(function),
            has_ordered_uses,
        }
    }

    /// The `N` of a value's `%N`; `None` for `undef`.
    pub fn value_number(&self, value: Value) -> Option<u32> {
        match self.function.definition(value) {
            Definition::Result(inst, index) => Some(self.insts[inst] + index),
            Definition::Argument(block, index) => Some(self.blocks[block].first_argument + index),
            Definition::Undef => None,
        }
    }

    /// The `N` of a block's `bbN`.
    pub fn block_number(&self, block: Block) -> u32 {
        self.blocks[block].label
    }

    /// The whole function, with its comment and a final newline.
    pub fn function_text(&self) -> String {
        collect(|out| self.print_function(out))
    }

    /// A block's label, with no comment and no newline.
    pub fn label_text(&self, block: Block) -> String {
        collect(|out| self.print_label(block, out))
    }

    /// An instruction, with no indentation, comment or newline.
    pub fn inst_text(&self, inst: InstId) -> String {
        collect(|out| self.print_code(inst, self.parts(inst), out))
    }

    /// An instruction as it stands in its function: indented, with its comments and a newline.
    pub fn inst_lines(&self, inst: InstId) -> String {
        collect(|out| self.print_inst(inst, out))
    }

    /// A value as `sil-opt` dumps it, with a newline: its instruction, or `%0 = argument of bb0 : $T`.
    pub fn value_lines(&self, value: Value) -> String {
        collect(|out| match self.function.definition(value) {
            Definition::Result(inst, _) => self.print_inst(inst, out),
            Definition::Argument(block, _) => {
                self.print_value(value, out);
                out.text(" = argument of bb").number(self.block_number(block));
                self.print_type_of(value, out);
                self.print_users(&[value], &mut Comment::on_line(0), out);
                out.text("\n");
            }
            Definition::Undef => {
                self.print_value(value, out);
                self.print_type_of(value, out);
                out.text("\n");
            }
        })
    }

    pub(super) fn print_function(&self, out: &mut Out) {
        if self.print_opening(out) {
            self.print_lines(self.first_line(), usize::MAX, out);
        }
    }

    /// Prints what precedes the first label, and tells whether that has opened a brace.
    pub(super) fn print_opening(&self, out: &mut Out) -> bool {
        let header = self.function.header();
        print_header("sil", header, self.options, out);
        let effects = header.effects.lines();
        let has_braces = self.function.is_definition() || !effects.is_empty();
        out.text(if has_braces { " {\n" } else { "\n" });
        for line in effects {
            out.text("[").text(line).text("]\n");
        }
        has_braces
    }

    pub(super) fn first_line(&self) -> Option<Line> {
        self.function.entry().map(Line::Label)
    }

    #[inline]
    pub(super) fn line_after(&self, line: Line) -> Option<Line> {
        let function = self.function;
        let next_label = |block| function.next_block(block).map(Line::Label);
        match line {
            Line::Label(block) => function.first_inst(block).map(Line::Inst).or_else(|| next_label(block)),
            Line::Inst(inst) => {
                function.next_inst(inst).map(Line::Inst).or_else(|| next_label(function.block_of(inst)))
            }
        }
    }

    /// Prints up to `count` lines from `next`, and the closing brace if they are the last.
    pub(super) fn print_lines(&self, mut next: Option<Line>, count: usize, out: &mut Out) {
        for _ in 0..count {
            let Some(line) = next else { break };
            match line {
                Line::Label(block) => self.print_block_header(block, out),
                Line::Inst(inst) => self.print_inst(inst, out),
            }
            next = self.line_after(line);
        }
        if next.is_none() {
            out.text("} // end sil function '").text(&self.function.name()).text("'\n");
        }
    }

    pub(super) fn print_global(&self, out: &mut Out) {
        let function = self.function;
        print_header("sil_global", function.header(), self.options, out);
        if let Some(last) = function.entry().and_then(|block| function.terminator(block)) {
            out.text(" = {\n");
            function.insts().filter(|&inst| inst != last).for_each(|inst| self.print_inst(inst, out));
            instruction::print_callee_name(function.form(last), out);
            out.text("  %initval = ");
            self.print_operation(last, self.parts(last), out);
            out.text("\n}");
        }
        out.text("\n");
    }

    fn print_block_header(&self, block: Block, out: &mut Out) {
        if Some(block) != self.function.entry() {
            out.text("\n");
        }
        for argument in self.function.arguments(block) {
            if argument.name.is_some()
                || self.function.is_used(argument.value)
                || self.users_by_type(argument.value).next().is_some()
            {
                let mut comment = Comment::on_line(out.len());
                self.print_value(argument.value, out.text("// "));
                if let Some(name) = argument.name {
                    out.text(" \"").text(&name).text("\"");
                }
                self.print_users(&[argument.value], &mut comment, out);
                out.text("\n");
            }
        }
        let line_start = out.len();
        self.print_label(block, out);
        let mut edge = self.blocks[block].last_edge;
        if edge.is_some() {
            out.open_comment(line_start).text("Preds:");
        }
        while let Some((source, previous)) = edge.map(|index| self.edges[index as usize]) {
            out.text(" bb").number(source);
            edge = previous;
        }
        out.text("\n");
    }

    fn print_label(&self, block: Block, out: &mut Out) {
        out.text("bb").number(self.block_number(block));
        let arguments = self.function.arguments(block);
        for (index, argument) in arguments.iter().enumerate() {
            self.print_value(argument.value, out.text(if index == 0 { "(" } else { ", " }));
            out.text(" : ");
            for attribute in &argument.attributes {
                out.text("@").text(attribute).text(" ");
            }
            out.text("$").text(self.function.written_type(argument.value).map_or("", WrittenType::text));
        }
        out.text(if arguments.is_empty() { ":" } else { "):" });
    }
}

fn collect(print: impl FnOnce(&mut Out)) -> String {
    let mut out = Out::default();
    print(&mut out);
    out.into_string()
}
