//! Remembering answers that depend on nothing but a form.

use std::cell::Cell;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::ir::Form;

const SLOTS: usize = 256;

/// One thread's recent answers to one question. A form has one slot, which it shares with others.
pub(crate) struct FormMemo<T>([Cell<Option<(Form, T)>>; SLOTS]);

impl<T: Copy> FormMemo<T> {
    pub const fn new() -> Self {
        Self([const { Cell::new(None) }; SLOTS])
    }

    /// The answer for a form. `compute` must be the same in every call.
    #[inline]
    pub fn get_or(&self, form: Form, compute: impl FnOnce(Form) -> T) -> T {
        let slot = &self.0[FxBuildHasher.hash_one(form) as usize % SLOTS];
        match slot.get() {
            Some((known, answer)) if known == form => answer,
            _ => Self::fill(slot, form, compute),
        }
    }

    #[inline(never)]
    fn fill(slot: &Cell<Option<(Form, T)>>, form: Form, compute: impl FnOnce(Form) -> T) -> T {
        let answer = compute(form);
        slot.set(Some((form, answer)));
        answer
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Opcode;

    #[test]
    fn forms_that_share_a_slot_get_their_own_answers() {
        let memo = FormMemo::new();
        for index in (0..4 * SLOTS).chain(0..4 * SLOTS) {
            let form = Form::build(Opcode::TupleExtract).operand().comma().number(index).finish();
            assert_eq!(memo.get_or(form, Form::number), form.number());
        }
    }
}
