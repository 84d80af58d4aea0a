//! The engine that pairs retains with releases. A [`Policy`] says which pairs can go.
//!
//! Matching depends only on where a root's references are gained and given up, so it is done root by root
//! (`matching`). Whether a pair can go then comes down to searches for marked instructions in the ranges
//! between its ends (`pair`, `timeline`). No state is kept for each block or each instruction and root.

mod aliases;
mod deposits;
mod events;
mod families;
mod handovers;
mod marks;
mod matching;
mod pair;
mod remarks;
mod round;
mod stretches;
mod survey;
mod timeline;

pub use events::{Change, Event, takes_result};
pub use marks::Marks;
pub use matching::Reach;
pub use pair::Pair;
pub use round::{Obstacle, Round, View};
pub use survey::Survey;
pub use timeline::Moment;

use crate::analysis::refcount::{RELEASES, RETAINS, retained_value};
use crate::ir::{Function, InstId};
use crate::pipeline::Report;

/// Pairs are judged from the inside out, so more rounds are needed only where pairs cross.
const MAX_ROUNDS: usize = 4;

/// Decides which pairs can go.
pub trait Policy {
    /// Whether it asks about the pairs of roots that are never retained.
    const NEEDS_EVERY_ROOT: bool;

    /// Whether the ends of a pair can be erased, and if not, why.
    fn judge(&self, round: &Round, pair: &Pair) -> Result<(), Obstacle>;
}

/// Whether a function has a `strong_retain` or a `retain_value`. One with ownership has none.
pub fn has_retains(function: &Function) -> bool {
    !function.has_ownership() && function.holds(RETAINS)
}

/// Whether a function may have a pair, or a retain to explain.
pub fn has_work(function: &Function, report: &Report) -> bool {
    has_retains(function) && (report.wants_remarks() || function.holds(RELEASES))
}

/// The retains and releases that can be erased.
pub fn find_redundant<P: Policy>(survey: &Survey, policy: &P, report: &mut Report) -> Vec<InstId> {
    let mut explanations = remarks::Explanations::default();
    let (mut idle_views, mut views) =
        (0, [View::Ownership, View::Counts].into_iter().cycle().take(2 * MAX_ROUNDS));
    while let Some(view) = views.next().filter(|_| idle_views < 2 && survey.has_retains()) {
        let round = Round::new(survey, view, P::NEEDS_EVERY_ROOT);
        idle_views += 1;
        for pair in round.candidates() {
            match policy.judge(&round, pair) {
                Ok(()) => {
                    pair.ends().for_each(|end| survey.erase(end.moment));
                    idle_views = 0;
                }
                Err(obstacle) if report.wants_remarks() => explanations.note_obstacle(pair, obstacle),
                Err(_) => {}
            }
        }
        if report.wants_remarks() {
            round.pairs().for_each(|pair| explanations.note_handover(pair));
        }
    }
    if report.wants_remarks() {
        report.remarks.extend(explanations.remarks(survey));
    }
    survey.erased()
}

/// Erases retains and releases, and counts them.
pub fn erase_all(function: &mut Function, insts: &[InstId], report: &mut Report) {
    let retains = insts.iter().filter(|&&inst| retained_value(function, inst).is_some()).count();
    report.count("retains removed", retains);
    report.count("releases removed", insts.len() - retains);
    insts.iter().for_each(|&inst| function.erase(inst));
}
