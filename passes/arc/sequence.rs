//! `-arc-seq`: removes the pairs of retains and releases that Swift's ARC sequence optimizer removes.
//!
//! A pair goes if nothing between its ends may use the object after something may have released it, or if
//! it is *known safe*: the function holds another reference from before the retain until after the release.
//!
//! ```text
//! strong_retain %0          strong_retain %0
//! strong_retain %0
//! apply %use(%0)       =>   apply %use(%0)
//! strong_release %0
//! strong_release %0         strong_release %0
//! ```

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::pairing::{self, Change, Moment, Obstacle, Pair, Policy, Reach, Round, Survey, View};
use crate::analysis::alias::Storage;
use crate::analysis::refcount::{argument_convention, epilogue_releases};
use crate::ir::types::Convention;
use crate::ir::{Function, Inst, InstId, Value};
use crate::pipeline::FunctionContext;

/// Runs `-arc-seq`.
pub(super) fn run(function: &mut Function, cx: &mut FunctionContext) {
    run_with(function, cx, if cx.options.disable_loop_arc { Reach::Function } else { Reach::OneLoop });
}

/// Runs `-arc-loop-opts`, which always works loop by loop.
pub(super) fn run_on_loops(function: &mut Function, cx: &mut FunctionContext) {
    run_with(function, cx, Reach::OneLoop);
}

fn run_with(function: &mut Function, cx: &mut FunctionContext, reach: Reach) {
    if pairing::has_work(function, cx.report) {
        let redundant =
            pairing::find_redundant(&Survey::new(function, cx.facts, reach), &Sequence::default(), cx.report);
        pairing::erase_all(function, &redundant, cx.report);
    }
}

#[derive(Default)]
struct Sequence {
    /// The final releases of each `@owned` argument.
    frozen: RefCell<FxHashMap<Value, FxHashSet<InstId>>>,
}

impl Policy for Sequence {
    const NEEDS_EVERY_ROOT: bool = false;

    fn judge(&self, round: &Round, pair: &Pair) -> Result<(), Obstacle> {
        round.check_pools(pair)?;
        let Some(obstacle) = round.first_danger(pair) else { return Ok(()) };
        let is_surrounded = round.is_held(pair.root(), pair) || self.is_held_to_the_end(round, pair);
        let is_counted =
            || round.hands_over(pair) && pair.find(|span| round.survey.first_count_check(span)).is_some();
        let is_safe = is_surrounded
            && round.is_balanced(pair)
            && !round.spends_leak(pair)
            && !is_counted()
            && !round.may_check_deposit(pair);
        is_safe.ok_or(obstacle)
    }
}

impl Sequence {
    /// Whether a reference is gained before a pair, and the function's conventions keep one until it returns.
    fn is_held_to_the_end(&self, round: &Round, pair: &Pair) -> bool {
        match pair.inside.map(|gain| gain.change) {
            Some(Change::Retain) => is_guaranteed(round.survey, pair.root()),
            Some(Change::Birth) => round.view == View::Ownership && self.is_released_later(round, pair),
            _ => false,
        }
    }

    fn is_released_later(&self, round: &Round, pair: &Pair) -> bool {
        let survey = round.survey;
        let (function, facts, root) = (survey.function, survey.facts, pair.root());
        if argument_convention(function, facts, root) != Some(Convention::Owned)
            || round.first_repayment(0..Moment::MAX, root).is_some()
        {
            return false;
        }
        let mut frozen = self.frozen.borrow_mut();
        let last = frozen.entry(root).or_insert_with(|| frozen_releases(round, root));
        let mut releases = pair.losses.iter().filter_map(|loss| survey.timeline.inst(loss.moment));
        !last.is_empty() && !releases.any(|release| last.contains(&release))
    }
}

/// An argument's final releases, if they show that it is alive until then. One that is part of an idle
/// pair shows nothing: the argument may have been given up long before.
fn frozen_releases(round: &Round, argument: Value) -> FxHashSet<InstId> {
    let Survey { function, facts, identity, timeline, .. } = round.survey;
    let last: FxHashSet<InstId> =
        epilogue_releases(function, facts, identity, argument).into_iter().collect();
    let names_argument = |inst| function.operands(inst).iter().any(|&it| identity.root(it) == argument);
    let is_idle = |pair: &Pair| {
        pair.is_explicit()
            && pair.losses.iter().any(|loss| timeline.inst(loss.moment).is_some_and(|it| last.contains(&it)))
            && round.use_after_decrement(pair, |_| true).is_none()
            && !pair
                .segments
                .iter()
                .flat_map(|it| it.span.clone())
                .filter_map(|it| timeline.inst(it))
                .any(names_argument)
    };
    if round.pairs_of(argument).iter().any(is_idle) { FxHashSet::default() } else { last }
}

/// Whether a root is a `@guaranteed` argument, or is loaded from an `@in_guaranteed` one.
fn is_guaranteed(survey: &Survey, root: Value) -> bool {
    let function = survey.function;
    let argument = match function.defining_inst(root).map(|inst| function.view(inst)) {
        Some(Inst::Load { address, .. }) => match Storage::owning(function, address) {
            Storage::Argument(argument) => argument,
            _ => return false,
        },
        _ => root,
    };
    argument_convention(function, survey.facts, argument).is_some_and(Convention::is_guaranteed)
}
