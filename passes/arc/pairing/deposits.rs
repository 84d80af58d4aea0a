//! References that lie in memory while a pair seems to hold them.
//!
//! The compiler turns the destruction of a variable into a release of the value that was stored there. A retain
//! that pays for the store then pairs with that release, though its reference is the variable's all the while.
//! Whatever reads the variable counts on that reference.
//!
//! ```text
//! store %0 to %slot
//! strong_retain %0
//! apply %peek(%slot)      // may drop every other reference, and then read the slot
//! strong_release %0
//! ```

use super::events::{Change, Event};
use super::families::Debts;
use super::marks::first_that;
use super::pair::Pair;
use super::round::{Round, View};
use super::survey::Survey;
use super::timeline::Moment;
use crate::analysis::alias::Storage;
use crate::ir::types::Representation;
use crate::ir::{Inst, Opcode, Value};

/// For each family, the first store whose reference a pair of the round may stand for.
pub(super) fn find(round: &Round) -> Debts {
    let survey = round.survey;
    let is_store = |event: &Event| {
        event.change == Change::Consume
            && survey
                .timeline
                .inst(event.moment)
                .is_some_and(|it| survey.function.opcode(it) == Opcode::Store)
    };
    // Taking a reference back out of memory leaves a debt. Which store that undoes is lost in the view of counts.
    let has_debt = |event: &Event| round.debts().start(survey, event.root).is_some();
    match round.view {
        View::Ownership => Debts::new(survey, round.unpaid().iter().copied().filter(is_store)),
        View::Counts => {
            Debts::new(survey, survey.events_by_root().flatten().filter(is_store).filter(has_debt))
        }
    }
}

impl Round<'_, '_> {
    /// Whether the reference of a pair, or of one around it, may belong to a variable.
    pub fn is_deposited(&self, pair: &Pair) -> bool {
        let is_reached = |start: Moment| pair.segments.iter().any(|segment| start < segment.span.end);
        self.survey.function.may_hold(&[Opcode::Store])
            && self.deposits().start(self.survey, pair.root()).is_some_and(is_reached)
    }

    /// Whether the instruction at a moment is a call that can reach a variable which counts on a pair's reference.
    pub(super) fn may_read_holder(&self, moment: Moment, pair: &Pair) -> bool {
        let Survey { function, facts, identity, timeline, .. } = self.survey;
        let Some(call) = timeline.inst(moment).and_then(|inst| function.apply_site(inst)) else {
            return false;
        };
        let Some(signature) = facts.types.callee_signature(call.form) else { return true };
        let mut holders = call.arguments.iter().zip(&signature.arguments).filter(|&(&argument, slot)| {
            !slot.convention.is_indirect_result()
                && identity.root(argument) != pair.root()
                && slot.ty.is_none_or(|ty| !facts.types.layout(ty).is_trivial())
        });
        let has_context = signature.function.representation() != Representation::Thin
            && identity.root(call.callee) != pair.root();
        // A variable that was stored to and then destroyed is local, so a callee must be given the way to it.
        let reaches_local = has_context || holders.clone().next().is_some();
        // One that the value was loaded from would lose its reference to whatever the pair's is handed to.
        let reaches_source = self.survey.source(pair.root()).is_some_and(|source| {
            matches!(source, Storage::Global(_))
                || has_context
                || holders.any(|(_, slot)| slot.convention.is_inout())
        });
        (reaches_source && self.hands_over(pair)) || (reaches_local && self.is_deposited(pair))
    }

    /// Whether anything in a pair may ask a variable that holds its root for the count of references.
    pub fn may_check_deposit(&self, pair: &Pair) -> bool {
        let survey = self.survey;
        let decrement = |span| survey.first_decrement(span, pair.root());
        let reader = |span| first_that(span, decrement, |moment| self.may_read_holder(moment, pair));
        self.is_deposited(pair)
            && pair.find(|span| survey.first_count_check(span)).or_else(|| pair.find(reader)).is_some()
    }
}

impl Survey<'_> {
    /// The storage from which a root, or what it is a part of, may have been loaded.
    fn source(&self, root: Value) -> Option<Storage> {
        let function = self.function;
        let whole = self.wholes(root).last()?;
        match function.defining_inst(whole).map(|inst| function.view(inst)) {
            Some(Inst::Load { address, .. }) => Some(Storage::of(function, address)),
            Some(_) => None,
            None => (function.defining_block(whole) != function.entry()).then_some(Storage::Unknown),
        }
    }
}
