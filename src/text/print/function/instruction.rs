//! Printing one instruction.

use super::FunctionPrinter;
use super::comments::Comment;
use crate::ir::{
    Annotation, Blank, Block, Form, InstId, InstParts, Location, Opcode, Template, Traits, Value,
};
use crate::text::print::Out;

impl<'a> FunctionPrinter<'a> {
    #[inline(never)]
    pub(super) fn print_inst(&self, inst: InstId, out: &mut Out) {
        let (function, parts, number) = (self.function, self.parts(inst), self.insts[inst]);
        print_callee_name(parts.form, out);
        let mut comment = Comment::on_line(out.len());
        self.print_code(inst, parts, out.text("  "));
        if let Some(note) = parts.location.and_then(|notes| notes.note_before) {
            comment.next_part(out).text(&note);
        }
        if !self.dependencies.is_empty() && parts.form.opcode().has(Traits::TYPE_DEFS) {
            for (index, value) in self.dependencies.definitions_for(function, inst).enumerate() {
                let out =
                    if index == 0 { comment.next_part(out).text("type-defs: ") } else { out.text(", ") };
                self.print_value(value, out);
            }
        }
        match parts.results {
            [] => _ = comment.next_part(out).number_between("id: %", number, ""),
            results => self.print_users(results, &mut comment, out),
        }
        if let Some(note) = parts.location.and_then(|notes| notes.note_after) {
            comment.next_part(out).text(&note);
        }
        out.text("\n");
    }

    /// The parts of an instruction that are printed.
    #[inline(always)]
    pub(super) fn parts(&self, inst: InstId) -> InstParts<'a> {
        let parts = self.function.parts(inst);
        if self.options.omit_debug_info {
            return InstParts { form: parts.form.without_variable_location(), location: None, ..parts };
        }
        parts
    }

    #[inline(always)]
    pub(super) fn print_code(&self, inst: InstId, parts: InstParts, out: &mut Out) {
        let first = self.insts[inst];
        match parts.results.len() as u32 {
            0 => {}
            1 => _ = out.number_between("%", first, " = "),
            count => {
                out.text("(%").number(first);
                (first + 1..first + count).for_each(|number| _ = out.text(", %").number(number));
                out.text(") = ");
            }
        }
        self.print_operation(inst, parts, out);
    }

    #[inline(always)]
    pub(super) fn print_operation(&self, inst: InstId, parts: InstParts, out: &mut Out) {
        let InstParts { form, operands, targets, location, .. } = parts;
        let (mut operands, mut targets) = (operands.iter(), targets.iter());
        let (template, mut printed) = (form.template(), 0);
        for &(at, blank) in &template.blanks {
            out.run(template, std::mem::replace(&mut printed, at as usize), at as usize);
            match blank {
                Blank::Operand(annotation) if let Some(&value) = operands.next() => {
                    self.print_operand(value, annotation, inst, out)
                }
                Blank::Block if let Some(&block) = targets.next() => {
                    _ = out.number_between("bb", self.block_number(block), "")
                }
                _ => {}
            }
        }
        out.run(template, printed, template.text.len() - Template::PADDING);
        if let Some(location) = location {
            print_location(location, form.tokens().is_empty(), out);
        }
    }

    #[inline(always)]
    fn print_operand(&self, value: Value, annotation: Annotation, user: InstId, out: &mut Out) {
        let number = self.print_value(value, out);
        let is_typed = match annotation {
            Annotation::ByDialect => {
                self.options.operand_types != Some(false)
                    || !number.is_some_and(|number| self.is_defined_above(value, number, user))
            }
            Annotation::Always => true,
            Annotation::Never => false,
        };
        if is_typed {
            self.print_type_of(value, out);
        }
    }

    fn is_defined_above(&self, value: Value, number: u32, user: InstId) -> bool {
        let place = |block: Block, number: u32| (self.block_number(block), number);
        let home = self.function.defining_block(value);
        home.is_some_and(|home| place(home, number) < place(self.function.block_of(user), self.insts[user]))
    }

    #[inline(always)]
    pub(super) fn print_value(&self, value: Value, out: &mut Out) -> Option<u32> {
        let number = self.value_number(value);
        match number {
            Some(number) => out.number_between("%", number, ""),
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

#[inline(always)]
pub(super) fn print_callee_name(form: Form, out: &mut Out) {
    if matches!(
        form.opcode(),
        Opcode::FunctionRef | Opcode::DynamicFunctionRef | Opcode::PrevDynamicFunctionRef
    ) && let Some(name) = form.callee_name().or_else(|| form.globals().next())
    {
        out.text("  // ").text(&form.mnemonic()).text(" ").text(&name).text("\n");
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
