//! Why each retain stays.

use rustc_hash::FxHashMap;

use super::events::{Change, Event};
use super::pair::Pair;
use super::round::Obstacle;
use super::survey::Survey;
use super::timeline::Moment;
use crate::pipeline::{Remark, Site};

/// What the rounds have found out about each retain, by its moment.
#[derive(Default)]
pub struct Explanations {
    obstacles: FxHashMap<Moment, Obstacle>,
    handovers: FxHashMap<Moment, Moment>,
}

impl Explanations {
    pub fn note_obstacle(&mut self, pair: &Pair, obstacle: Obstacle) {
        self.obstacles.extend(pair.gains.iter().map(|gain| (gain.moment, obstacle)));
    }

    pub fn note_handover(&mut self, pair: &Pair) {
        if let Some(consumer) = pair.losses.iter().find(|loss| loss.change == Change::Consume) {
            self.handovers.extend(pair.gains.iter().map(|gain| (gain.moment, consumer.moment)));
        }
    }

    /// A remark for each retain that is not erased, in the order of the text.
    pub fn remarks(&self, survey: &Survey) -> Vec<Remark> {
        let retains = survey.retained_roots().flatten().filter(|event| event.change == Change::Retain);
        let mut remarks: Vec<Remark> = retains.filter_map(|retain| self.remark(survey, retain)).collect();
        remarks.sort_by_key(|remark| remark.site.offset);
        remarks
    }

    fn remark(&self, survey: &Survey, retain: Event) -> Option<Remark> {
        let (reason, steps) = match (self.handovers.get(&retain.moment), self.obstacles.get(&retain.moment)) {
            (Some(&consumer), _) => ("its reference is handed over", vec![(consumer, "takes the reference")]),
            (_, Some(&Obstacle::UseAfterDecrement(cause, effect))) if cause == effect => (
                "the value may be released while it is in use",
                vec![(cause, "may release it or check its count, and still need it")],
            ),
            (_, Some(&Obstacle::UseAfterDecrement(cause, effect))) => (
                "the value may be released before its last use",
                vec![(cause, "may release it or check its count"), (effect, "may then use it")],
            ),
            (_, Some(&Obstacle::Decrement(cause))) => (
                "nothing else is known to keep the value alive",
                vec![(cause, "may release it or check its count")],
            ),
            (_, Some(&Obstacle::Pool(call))) => {
                ("it spans an autorelease pool", vec![(call, "starts or ends the pool")])
            }
            (None, None) => {
                let next =
                    survey.first_decrement(retain.moment..survey.timeline.len() as Moment, retain.root);
                let leaves = (
                    survey.timeline.block_span(retain.block).end - 1,
                    "leaves the block with the reference still held",
                );
                let step = next.map_or(leaves, |next| (next, "is the next that may release it"));
                ("no set of releases balances it on every path", vec![step])
            }
        };
        let (function, timeline) = (survey.function, &survey.timeline);
        let mut remark =
            Remark::new(function, timeline.inst(retain.moment)?, format!("retain stays: {reason}"));
        remark.site.variable = Site::of_value(function, retain.root).variable;
        for (moment, action) in steps {
            let inst = timeline.inst(moment)?;
            remark = remark.step(
                Site::of(function, inst),
                format!("this `{}` {action}", function.form(inst).mnemonic()),
            );
        }
        Some(remark)
    }
}
