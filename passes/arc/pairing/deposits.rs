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
use super::pair::{Pair, Segment};
use super::round::{Obstacle, Round, View};
use super::survey::Survey;
use super::timeline::Moment;
use crate::ir::Opcode;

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

    /// What may need a pair's root after something may have released it, by its name or through memory.
    pub fn first_danger(&self, pair: &Pair) -> Option<Obstacle> {
        let reader = |segment: &Segment| {
            let moment = self.survey.first_decrement(segment.span.clone(), pair.root())?;
            self.may_read_holder(moment, pair).then_some(Obstacle::UseAfterDecrement(moment, moment))
        };
        self.use_after_decrement(pair, |_| true).or_else(|| pair.segments.iter().find_map(reader))
    }

    /// Whether a call is given a variable or an object that may count on a pair's reference. One that the
    /// compiler has forwarded from is local, so no callee can reach it otherwise.
    fn may_read_holder(&self, moment: Moment, pair: &Pair) -> bool {
        let Survey { function, facts, identity, timeline, .. } = self.survey;
        let Some(call) = timeline.inst(moment).and_then(|inst| function.apply_site(inst)) else {
            return false;
        };
        let Some(signature) = facts.types.callee_signature(call.form) else { return true };
        call.arguments.iter().zip(&signature.arguments).any(|(&argument, slot)| {
            let may_hold = !slot.convention.is_indirect_result()
                && identity.root(argument) != pair.root()
                && slot.ty.is_none_or(|ty| !facts.types.layout(ty).is_trivial());
            // The value may also have been loaded from the variable, whose reference the call would then get.
            may_hold && (slot.convention.is_inout() && self.hands_over(pair) || self.is_deposited(pair))
        })
    }
}
