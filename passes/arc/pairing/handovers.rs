//! References that are given away between the ends of a pair.
//!
//! Whatever receives one counts on having a reference of its own: it may ask whether that is the only one, or
//! release it and never return. So the pair must stay, even if something else keeps the value alive.

use super::events::{Change, Event};
use super::marks::{Marks, first_that};
use super::pair::Pair;
use super::round::{Round, View};
use super::survey::Survey;
use super::timeline::Moment;
use crate::ir::{Opcode, Value};

/// An aggregate with more parts than this is taken to hold any value.
const MAX_PARTS: usize = 32;

/// The consuming uses that no gain of a round accounts for.
pub(super) fn find(round: &Round) -> Marks {
    let moment = |event: Event| (event.change == Change::Consume).then_some(event.moment);
    match round.view {
        View::Ownership => round.unmatched().copied().filter_map(moment).collect(),
        View::Counts => round.survey.events_by_root().flatten().filter_map(moment).collect(),
    }
}

impl Round<'_, '_> {
    /// Whether the reference that a pair gains may be consumed before the pair ends.
    pub fn hands_over(&self, pair: &Pair) -> bool {
        let involves_root = |moment| self.survey.involves(moment, pair.root());
        pair.find(|span| first_that(span, |rest| self.handovers().first(rest), involves_root)).is_some()
    }

    /// Whether a path that never returns gives up a reference that it has not gained, which may be the pair's.
    pub fn spends_leak(&self, pair: &Pair) -> bool {
        let mut leaking = pair.segments.iter().filter(|segment| segment.may_leak).map(|it| &it.span);
        leaking.any(|span| {
            self.handovers().first(span.clone()).or(self.first_stray_loss(span.clone())).is_some()
        })
    }
}

impl Survey<'_> {
    /// A root, and the aggregates that it was taken out of.
    fn wholes(&self, root: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(Some(root), |&part| self.identity.whole(part)).take(MAX_PARTS)
    }

    /// Whether an operand of the instruction at a moment is a root, a part of it, or an aggregate that holds it.
    fn involves(&self, moment: Moment, root: Value) -> bool {
        let Survey { function, identity, timeline, .. } = self;
        let mut pending = timeline.inst(moment).map_or(Vec::new(), |inst| function.operands(inst).to_vec());
        for _ in 0..MAX_PARTS {
            let Some(part) = pending.pop().map(|value| identity.root(value)) else { return false };
            if self.wholes(part).any(|whole| whole == root) || self.wholes(root).any(|whole| whole == part) {
                return true;
            }
            let builds = |&inst: &_| matches!(function.opcode(inst), Opcode::Struct | Opcode::Tuple);
            pending.extend(
                function.defining_inst(part).filter(builds).into_iter().flat_map(|it| function.operands(it)),
            );
        }
        true
    }
}
