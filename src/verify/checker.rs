//! What the checks of one function share.

use std::cell::RefCell;
use std::fmt::Display;

use super::Violation;
use crate::analysis::ownership::Ownership;
use crate::analysis::{Analysis, Facts};
use crate::ir::{Definition, Function, InstId, Value};
use crate::typing::CallSignature;

/// One mistake often causes many violations, so only this many are kept for a function.
const MAX_VIOLATIONS: usize = 20;

pub(super) struct Checker<'a> {
    pub function: &'a Function,
    pub facts: &'a Facts<'a>,
    pub ownership: Ownership<'a>,
    signature: Option<&'a CallSignature>,
    violations: RefCell<Vec<Violation>>,
}

impl<'a> Checker<'a> {
    pub fn new(function: &'a Function, facts: &'a Facts<'a>) -> Self {
        function.fetch();
        Self {
            function,
            facts,
            ownership: Ownership::for_every_value(facts, function),
            signature: facts.types.signature(),
            violations: RefCell::default(),
        }
    }

    pub fn get<A: Analysis>(&self) -> std::rc::Rc<A> {
        self.facts.get(self.function)
    }

    /// The function's own signature.
    pub fn signature(&self) -> Option<&CallSignature> {
        self.signature
    }

    pub fn has_failed(&self) -> bool {
        !self.violations.borrow().is_empty()
    }

    #[cold]
    pub fn report_at(&self, offset: u32, message: impl Display, note: Option<(&'static str, u32)>) {
        let mut violations = self.violations.borrow_mut();
        if violations.len() < MAX_VIOLATIONS {
            violations.push(Violation {
                function: self.function.name(),
                message: message.to_string(),
                offset,
                note,
            });
        }
    }

    /// Reports an instruction. The complaint goes on from its name: "'load' `complaint`".
    #[cold]
    pub fn report(&self, inst: InstId, complaint: impl Display) {
        self.report_with(inst, complaint, None);
    }

    #[cold]
    pub fn report_with(&self, inst: InstId, complaint: impl Display, note: Option<(&'static str, u32)>) {
        let name = self.function.form(inst).mnemonic();
        self.report_at(self.offset(inst), format_args!("'{name}' {complaint}"), note);
    }

    /// Reports an instruction, and points to the definition of the value that it mistreats.
    #[cold]
    pub fn report_use(&self, inst: InstId, value: Value, complaint: impl Display) {
        self.report_with(
            inst,
            complaint,
            self.value_offset(value).map(|offset| ("the value is defined here", offset)),
        );
    }

    /// Reports an instruction unless `holds`.
    pub fn require(&self, inst: InstId, holds: bool, complaint: &str) {
        if !holds {
            self.report(inst, complaint);
        }
    }

    pub fn offset(&self, inst: InstId) -> u32 {
        self.function.origin(inst).offset
    }

    pub fn value_offset(&self, value: Value) -> Option<u32> {
        match self.function.definition(value) {
            Definition::Result(inst, _) => Some(self.offset(inst)),
            Definition::Argument(block, _) => Some(self.function.block_offset(block)),
            Definition::Undef => None,
        }
    }

    pub fn finish(self) -> Vec<Violation> {
        let mut violations = self.violations.into_inner();
        violations.sort_by_key(|violation| violation.offset);
        violations.dedup();
        violations
    }
}

/// "1 argument" or "2 arguments".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
