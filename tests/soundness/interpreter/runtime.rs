//! The functions that programs declare but do not define.

use sil_opt_rs::ir::Symbol;

use super::heap::Datum;
use super::{Event, Machine, Outcome, Step, fault};

/// After so many questions the answer is always no, which ends loops and recursion.
const PATIENCE: usize = 24;

impl Machine<'_> {
    pub(super) fn call_runtime(&mut self, name: &str, arguments: &[Datum]) -> Step<Datum> {
        match (name, arguments) {
            ("print", &[Datum::Int(number)]) => self.events.push(Event::Printed(number)),
            ("input", []) => return Ok(self.answer(|roll| roll % 8)),
            ("decide", []) => return Ok(self.answer(|roll| roll % 2)),
            ("rarely", []) => return Ok(self.answer(|roll| usize::from(roll % 8 == 0))),
            ("fatal", []) => return Err(Outcome::Trapped),
            ("keep", [object]) => self.copy(object.clone()).and_then(|object| self.keep(object))?,
            ("sink", [object]) => self.keep(object.clone())?,
            ("drop_kept", []) => self.keep(Datum::Undef)?,
            _ => return fault(format!("@{name} cannot be called with {arguments:?}")),
        }
        Ok(Datum::Aggregate(Vec::new()))
    }

    fn answer(&mut self, from_roll: impl Fn(usize) -> usize) -> Datum {
        self.events.push(Event::Asked);
        self.questions += 1;
        Datum::Int(if self.questions > PATIENCE { 0 } else { from_roll(self.input.below(1 << 16)) as i64 })
    }

    /// Replaces what a variable holds that the program cannot name.
    fn keep(&mut self, datum: Datum) -> Step<()> {
        let variable = self.global(Symbol::new("kept by the runtime"));
        let old = std::mem::replace(self.heap.cell(&variable)?, datum);
        self.release(&old)
    }
}
