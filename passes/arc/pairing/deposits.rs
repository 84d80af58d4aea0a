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
        let survey = self.survey;
        let is_call = |&moment: &Moment| {
            survey.timeline.inst(moment).is_some_and(|inst| survey.function.apply_site(inst).is_some())
        };
        let call =
            |segment: &Segment| survey.first_decrement(segment.span.clone(), pair.root()).filter(is_call);
        self.use_after_decrement(pair, |_| true).or_else(|| {
            let call = pair.segments.iter().find_map(call).filter(|_| self.is_deposited(pair))?;
            Some(Obstacle::UseAfterDecrement(call, call))
        })
    }
}
