//! Sets of moments in which the first of a range is found without walking the range.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use super::timeline::{Moment, Timeline};
use crate::ir::InstId;

/// How many marks one search may dismiss. The next one counts untested, which keeps a search short.
const MAX_DISMISSED: usize = 64;

/// The first mark in a range that may matter, among those that `first` finds.
pub fn first_that(
    span: Range<Moment>,
    first: impl Fn(Range<Moment>) -> Option<Moment>,
    matters: impl Fn(Moment) -> bool,
) -> Option<Moment> {
    let mut found = first(span.clone())?;
    for _ in 0..MAX_DISMISSED {
        if matters(found) {
            break;
        }
        found = first(found + 1..span.end)?;
    }
    Some(found)
}

/// Moments that are all known at the start.
#[derive(Default)]
pub struct Marks(Vec<Moment>);

impl FromIterator<Moment> for Marks {
    fn from_iter<I: IntoIterator<Item = Moment>>(moments: I) -> Self {
        let mut moments = Vec::from_iter(moments);
        moments.sort_unstable();
        Self(moments)
    }
}

impl Marks {
    /// The first mark in a range.
    pub fn first(&self, span: Range<Moment>) -> Option<Moment> {
        self.0.get(self.0.partition_point(|&mark| mark < span.start)).copied().filter(|&mark| mark < span.end)
    }
}

/// The instructions that pass a test. Each is tested at most once, and only if a search comes to it.
#[derive(Default)]
pub struct Sieve {
    /// For each moment, [`UNTESTED`], or itself if it has passed, or else a later moment that may.
    next: OnceCell<Vec<Cell<Moment>>>,
}

const UNTESTED: Moment = Moment::MAX;

impl Sieve {
    fn next(&self, timeline: &Timeline) -> &[Cell<Moment>] {
        self.next.get_or_init(|| vec![Cell::new(UNTESTED); timeline.len()])
    }

    /// The first instruction in a range that passes `test`, which must be the same in every call.
    pub fn first(
        &self,
        timeline: &Timeline,
        span: Range<Moment>,
        test: impl Fn(InstId) -> bool,
    ) -> Option<Moment> {
        let (next, mut at) = (self.next(timeline), span.start);
        while at < span.end {
            let link = next.get(at as usize)?;
            if link.get() == UNTESTED {
                link.set(at + Moment::from(!timeline.inst(at).is_some_and(&test)));
            }
            if link.get() == at {
                break;
            }
            at = link.get();
        }
        // The next search steps over all that this one has.
        let mut passed = span.start;
        while passed < at {
            passed = next[passed as usize].replace(at);
        }
        (at < span.end).then_some(at)
    }

    /// Makes the instruction at a moment fail.
    pub fn remove(&self, timeline: &Timeline, moment: Moment) {
        self.next(timeline)[moment as usize].set(moment + 1);
    }
}
