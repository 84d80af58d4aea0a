//! The comments that list a value's users.

use smallvec::SmallVec;

use super::FunctionPrinter;
use crate::ir::{InstId, Opcode, Traits, Value};
use crate::text::print::Out;

impl FunctionPrinter<'_> {
    pub(super) fn users_by_type(&self, value: Value) -> impl Iterator<Item = InstId> {
        self.dependencies.dependents(value).iter().copied().filter(|&inst| match self.function.opcode(inst) {
            // Its one operand is the definition of its type.
            Opcode::WitnessMethod => self.function.operands(inst).is_empty(),
            opcode => opcode.has(Traits::TYPE_USER),
        })
    }

    #[inline(always)]
    pub(super) fn print_users(&self, values: &[Value], comment: &mut Comment, out: &mut Out) {
        match *values {
            [value]
                if self.dependencies.dependents(value).is_empty()
                    && (self.has_ordered_uses || self.function.uses(value).nth(1).is_none()) =>
            {
                print_user_list(self.function.users(value).map(|user| self.insts[user]), comment, out)
            }
            _ => self.print_sorted_users(values, comment, out),
        }
    }

    /// Sorted, so that the text does not depend on the order of past edits.
    fn print_sorted_users(&self, values: &[Value], comment: &mut Comment, out: &mut Out) {
        let mut users = SmallVec::<u32, 16>::new();
        for &value in values {
            self.function.users(value).for_each(|user| users.push(self.insts[user]));
            if !self.dependencies.is_empty() {
                users.extend(self.users_by_type(value).map(|user| self.insts[user]));
            }
        }
        users.sort_unstable_by(|first, second| second.cmp(first));
        print_user_list(users.iter().copied(), comment, out);
    }
}

#[inline(always)]
fn print_user_list(mut numbers: impl Iterator<Item = u32>, comment: &mut Comment, out: &mut Out) {
    let Some(first) = numbers.next() else { return };
    let (second, out) = (numbers.next(), comment.next_part(out));
    let Some(second) = second else {
        out.number_between("user: %", first, "");
        return;
    };
    out.number_between("users: %", first, ", %").number(second);
    for number in numbers {
        out.number_between(", %", number, "");
    }
}

/// The comment at the end of a line, whose parts are separated by semicolons.
pub(super) struct Comment {
    line_start: Option<usize>,
}

impl Comment {
    pub(super) fn on_line(line_start: usize) -> Self {
        Self { line_start: Some(line_start) }
    }

    #[inline(always)]
    pub(super) fn next_part<'o>(&mut self, out: &'o mut Out) -> &'o mut Out {
        match self.line_start.take() {
            Some(line_start) => out.open_comment(line_start),
            None => out.text("; "),
        }
    }
}
