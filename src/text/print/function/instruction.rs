//! Printing one instruction.

use super::FunctionPrinter;
use super::comments::Comment;
use crate::ir::{Annotation, Blank, Block, InstId, Location, Opcode, Template, Traits, Value};
use crate::text::print::Out;

impl FunctionPrinter<'_> {
    #[inline(never)]
    pub(super) fn print_inst(&self, inst: InstId, out: &mut Out) {
        let function = self.function;
        self.print_callee_name(inst, out);
        let mut comment = Comment::on_line(out.len());
        self.print_code(inst, out.text("  "));
        let notes = function.location(inst).filter(|_| !self.options.omit_debug_info);
        if let Some(note) = notes.and_then(|notes| notes.note_before) {
            comment.next_part(out).text(&note);
        }
        if !self.dependencies.is_empty() && function.opcode(inst).has(Traits::TYPE_DEFS) {
            for (index, value) in self.dependencies.definitions_for(function, inst).enumerate() {
                let out =
                    if index == 0 { comment.next_part(out).text("type-defs: ") } else { out.text(", ") };
                self.print_value(value, out);
            }
        }
        match function.results(inst) {
            [] => _ = comment.next_part(out).text("id: %").number(self.insts[inst]),
            results => self.print_users(results, &mut comment, out),
        }
        if let Some(note) = notes.and_then(|notes| notes.note_after) {
            comment.next_part(out).text(&note);
        }
        out.text("\n");
    }

    #[inline(always)]
    pub(super) fn print_callee_name(&self, inst: InstId, out: &mut Out) {
        let form = self.function.form(inst);
        if matches!(
            self.function.opcode(inst),
            Opcode::FunctionRef | Opcode::DynamicFunctionRef | Opcode::PrevDynamicFunctionRef
        ) && let Some(name) = form.callee_name().or_else(|| form.globals().next())
        {
            out.text("  // ").text(&form.mnemonic()).text(" ").text(&name).text("\n");
        }
    }

    #[inline(always)]
    pub(super) fn print_code(&self, inst: InstId, out: &mut Out) {
        let first = self.insts[inst];
        match self.function.results(inst).len() as u32 {
            0 => {}
            1 => _ = out.text("%").number(first).text(" = "),
            count => {
                for index in 0..count {
                    out.text(if index == 0 { "(%" } else { ", %" }).number(first + index);
                }
                out.text(") = ");
            }
        }
        self.print_operation(inst, out);
    }

    #[inline(always)]
    pub(super) fn print_operation(&self, inst: InstId, out: &mut Out) {
        let function = self.function;
        let form = if self.options.omit_debug_info {
            function.form(inst).without_variable_location()
        } else {
            function.form(inst)
        };
        let (mut operands, mut targets) = (function.operands(inst).iter(), function.targets(inst).iter());
        let (template, mut printed) = (form.template(), 0);
        for &(at, blank) in &template.blanks {
            out.run(template, std::mem::replace(&mut printed, at as usize), at as usize);
            match blank {
                Blank::Operand(annotation) if let Some(&value) = operands.next() => {
                    self.print_operand(value, annotation, inst, out)
                }
                Blank::Block if let Some(&block) = targets.next() => {
                    _ = out.text("bb").number(self.block_number(block))
                }
                _ => {}
            }
        }
        out.run(template, printed, template.text.len() - Template::PADDING);
        if let Some(location) = function.location(inst).filter(|_| !self.options.omit_debug_info) {
            print_location(location, form.tokens().is_empty(), out);
        }
    }

    #[inline(always)]
    fn print_operand(&self, value: Value, annotation: Annotation, user: InstId, out: &mut Out) {
        let number = self.print_value(value, out);
        let is_defined_above = || {
            let place = |block: Block, number: u32| (self.block_number(block), number);
            let definition = self.function.defining_block(value).zip(number);
            definition.is_some_and(|(block, number)| {
                place(block, number) < place(self.function.block_of(user), self.insts[user])
            })
        };
        let is_typed = match annotation {
            Annotation::ByDialect => self.options.operand_types != Some(false) || !is_defined_above(),
            Annotation::Always => true,
            Annotation::Never => false,
        };
        if is_typed {
            self.print_type_of(value, out);
        }
    }

    #[inline(always)]
    pub(super) fn print_value(&self, value: Value, out: &mut Out) -> Option<u32> {
        let number = self.value_number(value);
        match number {
            Some(number) => out.text("%").number(number),
            None => out.text("undef"),
        };
        number
    }

    #[inline(always)]
    pub(super) fn print_type_of(&self, value: Value, out: &mut Out) {
        if let Some(ty) =
            self.function.written_type(value).or_else(|| self.types.spelling(self.function, value))
        {
            out.text(" : $").text(ty.text());
        }
    }
}

fn print_location(location: &Location, follows_mnemonic: bool, out: &mut Out) {
    if follows_mnemonic && (location.position.is_some() || location.scope.is_some()) {
        out.text(" ");
    }
    if let Some(position) = location.position {
        out.text(", ").position(position);
    }
    if let Some(scope) = location.scope {
        out.text(", scope ").number(scope);
    }
}
