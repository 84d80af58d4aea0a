//! A set of gains, the set of losses that balances it, and the code between them.

use std::ops::Range;

use smallvec::SmallVec;

use super::events::{Change, Event};
use super::timeline::Moment;
use crate::ir::Value;

/// A part of a block, or a whole loop, that lies between the ends of a pair.
#[derive(Clone, Debug)]
pub struct Segment {
    /// Its moments, without the ends of the pair.
    pub span: Range<Moment>,
    /// Whether it is a loop, in which anything can follow anything.
    pub repeats: bool,
    /// Whether the program may end after it with the reference never given up.
    pub may_leak: bool,
    /// The segments that can run next.
    pub next: SmallVec<usize, 2>,
}

/// On every path, gains and losses take turns, starting with a gain.
#[derive(Clone, Debug, Default)]
pub struct Pair {
    pub gains: SmallVec<Event, 1>,
    pub losses: SmallVec<Event, 1>,
    pub segments: SmallVec<Segment, 1>,
    /// An earlier gain in the same block that is still open all the while.
    pub inside: Option<Event>,
    /// Whether a loop in between has unmatched events of the same root.
    pub skips_events: bool,
}

impl Pair {
    /// Whether some of the pair's code comes after a moment.
    pub fn lasts_beyond(&self, moment: Moment) -> bool {
        self.segments.iter().any(|segment| moment < segment.span.end)
    }

    /// The pair of two events, with all the moments from the one to the other between them.
    pub fn between(gain: Event, loss: Event, inside: Option<Event>) -> Self {
        let span = gain.moment + 1..loss.moment;
        let segments =
            SmallVec::from([Segment { span, repeats: false, may_leak: false, next: SmallVec::new() }]);
        Self {
            gains: SmallVec::from([gain]),
            losses: SmallVec::from([loss]),
            segments,
            inside,
            skips_events: false,
        }
    }

    pub fn root(&self) -> Value {
        self.gains[0].root
    }

    pub fn ends(&self) -> impl Iterator<Item = &Event> + Clone {
        self.gains.iter().chain(&self.losses)
    }

    /// Whether its ends are all retains and releases, which can be erased.
    pub fn is_explicit(&self) -> bool {
        self.ends().all(|end| matches!(end.change, Change::Retain | Change::Release))
    }

    /// A moment in between that `search` finds.
    pub fn find(&self, search: impl Fn(Range<Moment>) -> Option<Moment>) -> Option<Moment> {
        self.segments.iter().find_map(|segment| search(segment.span.clone()))
    }

    /// A moment that `first` finds, and one that `second` finds on some path after it.
    pub fn find_sequence(
        &self,
        first: impl Fn(&Segment) -> Option<Moment>,
        second: impl Fn(Range<Moment>) -> Option<Moment>,
    ) -> Option<(Moment, Moment)> {
        let mut is_searched: SmallVec<bool, 16> = std::iter::repeat_n(false, self.segments.len()).collect();
        for segment in &self.segments {
            let Some(cause) = first(segment) else { continue };
            let start = if segment.repeats { segment.span.start } else { cause + 1 };
            if let Some(effect) = second(start..segment.span.end) {
                return Some((cause, effect));
            }
            let mut pending = segment.next.clone();
            while let Some(index) = pending.pop() {
                if !std::mem::replace(&mut is_searched[index], true) {
                    if let Some(effect) = second(self.segments[index].span.clone()) {
                        return Some((cause, effect));
                    }
                    pending.extend_from_slice_copy(&self.segments[index].next);
                }
            }
        }
        None
    }
}

/// The moments during which some pair of one root is open and will be closed.
#[derive(Default)]
pub struct Held(Vec<Range<Moment>>);

impl Held {
    pub fn by<'a>(pairs: impl Iterator<Item = &'a Pair>) -> Self {
        let segments = pairs.filter(|pair| !pair.skips_events).flat_map(|pair| &pair.segments);
        let mut spans: Vec<_> = segments.filter(|it| !it.may_leak).map(|it| it.span.clone()).collect();
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            if touches {
                earlier.end = earlier.end.max(later.end);
            }
            touches
        });
        Self(spans)
    }

    pub fn covers(&self, span: Range<Moment>) -> bool {
        let starting_earlier = &self.0[..self.0.partition_point(|held| held.start <= span.start)];
        span.is_empty() || starting_earlier.last().is_some_and(|held| span.end <= held.end)
    }

    /// Whether it covers the ends of a pair, and all between them but paths that never return.
    pub fn surrounds(&self, pair: &Pair) -> bool {
        pair.ends().all(|end| self.covers(end.moment..end.moment + 1))
            && pair.segments.iter().all(|segment| segment.may_leak || self.covers(segment.span.clone()))
    }
}
