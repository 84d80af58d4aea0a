//! References that lie in memory while a pair seems to hold them.
//!
//! The compiler turns the destruction of a variable into a release of the value that was stored there. A retain
//! that pays for the store then pairs with that release, though its reference is the variable's all the while.
//! Whatever reads the variable counts on that reference. The same goes for a retain that pays for a closure or an
//! `@owned` argument, and for one that names the value differently (`aliases`).
//!
//! ```text
//! store %0 to %slot
//! strong_retain %0
//! apply %peek(%slot)      // may drop every other reference, and then read the slot
//! strong_release %0
//! ```

use super::events::{Change, Event};
use super::families::Onsets;
use super::marks::first_that;
use super::pair::Pair;
use super::round::{Round, View};
use super::survey::Survey;
use super::timeline::Moment;
use crate::ir::{Inst, Opcode, Traits};
use crate::typing::Slot;

/// For each group of aliases, the first reference that is passed on and that a pair of the round may stand for.
pub(super) fn find(round: &Round) -> Onsets {
    let Survey { function, timeline, .. } = round.survey;
    let aliases = round.survey.aliases();
    let is_passed_on = |event: &Event| {
        event.change == Change::Consume
            && timeline.inst(event.moment).is_some_and(|inst| may_come_before_retain(function.opcode(inst)))
    };
    let mut passed: Vec<Event> = round.unpaid().iter().copied().filter(is_passed_on).collect();
    if round.view == View::Counts {
        // Taking a reference back out of memory leaves a debt. Which use that undoes is lost in this view.
        let events = round.survey.events_by_root().flatten().filter(is_passed_on);
        passed.extend(events.filter(|event| round.debt_start(event.root).is_some()));
    }
    let moved =
        function.unordered_insts_of([Opcode::CopyAddr]).filter_map(|inst| match function.view(inst) {
            Inst::CopyAddr { src, is_take: true, .. } => {
                Some((aliases.at(function, src)?, timeline.moment(inst)?))
            }
            _ => None,
        });
    Onsets::new(timeline, passed.iter().map(|event| (aliases.of(event.root), event.moment)).chain(moved))
}

/// Whether a consuming use can be paid for afterwards. Nothing follows an exit, and a uniqueness check that hands
/// its operand back needs the true count.
fn may_come_before_retain(opcode: Opcode) -> bool {
    !opcode.has(Traits::EXITS) && opcode != Opcode::BeginCowMutation
}

impl Round<'_, '_> {
    /// Whether the reference of a pair, or of one around it, may belong to a variable.
    pub fn is_deposited(&self, pair: &Pair) -> bool {
        self.deposits()
            .start(self.survey.aliases().of(pair.root()))
            .is_some_and(|start| pair.lasts_beyond(start))
    }

    /// Whether the code that runs at a moment can reach a variable that may hold the root of a pair.
    pub(super) fn may_reach_holder(&self, moment: Moment, pair: &Pair) -> bool {
        let Survey { function, facts, timeline, .. } = self.survey;
        let is_variable = |slot: &Slot| {
            slot.convention.is_indirect()
                && !slot.convention.is_indirect_result()
                && slot.ty.is_none_or(|ty| !facts.types.layout(ty).is_trivial())
        };
        let call = timeline.inst(moment).and_then(|inst| function.apply_site(inst));
        let is_given_variable = call.is_some_and(|call| {
            facts.types.callee_signature(call.form).is_none_or(|it| it.arguments.iter().any(is_variable))
        });
        is_given_variable || self.survey.aliases().is_shared(self.survey, pair)
    }

    /// Whether anything in a pair may ask a variable that holds its root for the count of references.
    pub fn may_check_deposit(&self, pair: &Pair) -> bool {
        let survey = self.survey;
        let decrement = |span| survey.first_decrement(span, pair.root());
        let reader = |span| first_that(span, decrement, |moment| self.may_reach_holder(moment, pair));
        self.is_deposited(pair)
            && pair.find(|span| survey.first_count_check(span)).or_else(|| pair.find(reader)).is_some()
    }
}
