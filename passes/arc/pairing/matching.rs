//! Matching the gains of a reference with the places that give it up again.
//!
//! Within a block they nest like brackets. What is left over is matched by a flood: forwards from a gain
//! to the next loss on each path, backwards from those to other gains, and so on until the set is closed.
//! The flood visits only the blocks between the two, and steps over a loop as one node.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Survey;
use super::events::Event;
use super::pair::{Pair, Segment};
use super::timeline::Moment;
use crate::analysis::loops::Loop;
use crate::ir::{Block, Traits};

/// The steps that every flood may take, whatever is left of the function's budget.
const FREE_STEPS: usize = 32;

/// Most floods reach no more nodes than this, so their tables never grow.
const USUAL_NODES: usize = 14;
/// Over more moments than this, a flood is the second choice.
const MIN_STRETCH: Moment = 1024;

/// How far a pair may reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Both ends are in the same loop.
    OneLoop,
    /// A pair may enter and leave loops.
    Function,
}

/// The pairs of one root, and the events that are in none.
#[derive(Default)]
pub struct Matching {
    pub pairs: Vec<Pair>,
    pub unmatched: Vec<Event>,
}

/// Matches the events of one root, which are sorted. With `may_skip`, a pair may span a loop that has
/// unmatched events.
pub fn match_events(survey: &Survey, events: impl Iterator<Item = Event>, may_skip: bool) -> Matching {
    let mut matching = Matching::default();
    let rest = &mut matching.unmatched;
    for event in events {
        let is_open = |open: &Event| open.block == event.block && open.change.is_gain();
        match rest.pop_if(|open| !event.change.is_gain() && is_open(open)) {
            Some(gain) => {
                matching.pairs.push(Pair::between(gain, event, rest.last().copied().filter(is_open)))
            }
            None => rest.push(event),
        }
    }
    if rest.iter().any(|event| event.change.is_gain()) && rest.iter().any(|event| !event.change.is_gain()) {
        match_across_blocks(survey, &mut matching, may_skip);
    }
    matching
}

fn match_across_blocks(survey: &Survey, matching: &mut Matching, may_skip: bool) {
    let events = std::mem::take(&mut matching.unmatched);
    let mut open = Open { events: &events, keys: events.iter().map(|event| event.moment).zip(0..).collect() };
    // Later gains first, so that a pair is matched before the one around it.
    for (index, &seed) in events.iter().enumerate().rev().filter(|(_, event)| event.change.is_gain()) {
        if open.within(survey.timeline.block_span(seed.block)).next_back() != Some(index) {
            continue;
        }
        let attempt = |stops_where_empty| Flood::new(survey, &open, seed, may_skip, stops_where_empty).run();
        let with_empty_cases = || survey.is_switched(seed.root).then(|| attempt(true))?;
        let found =
            match_over_stretch(survey, &open, index).or_else(|| attempt(false)).or_else(with_empty_cases);
        if let Some((pair, ends)) = found {
            ends.into_iter().for_each(|end| _ = open.keys.remove(&(events[end].moment, end)));
            matching.pairs.push(pair);
        }
    }
    matching.unmatched = open.keys.iter().map(|&(_, index)| events[index]).collect();
}

/// Matches a gain with the next loss if that is far away and all paths lead from the one to the other.
/// The order of what lies between is not looked at, so it counts as if it were a loop.
fn match_over_stretch(survey: &Survey, open: &Open, first: usize) -> Option<(Pair, SmallVec<usize, 4>)> {
    let gain = open.events[first];
    let last = open.within(gain.moment + 1..Moment::MAX).next()?;
    let loss = open.events[last];
    let is_far = survey.timeline.block_span(loss.block).start
        > survey.timeline.block_span(gain.block).end + MIN_STRETCH;
    (is_far && !loss.change.is_gain() && survey.stretches().connect(gain.block, loss.block)).then(|| {
        let mut pair = Pair::between(gain, loss, None);
        pair.segments[0].repeats = true;
        (pair, SmallVec::from([first, last]))
    })
}

/// The events that are not matched yet.
struct Open<'a> {
    events: &'a [Event],
    keys: BTreeSet<(Moment, usize)>,
}

impl Open<'_> {
    fn within(&self, span: Range<Moment>) -> impl DoubleEndedIterator<Item = usize> {
        self.keys.range((span.start, 0)..(span.end, 0)).map(|&(_, index)| index)
    }
}

/// A block, or a loop that stands for all its blocks.
#[derive(Clone, Copy)]
struct Node {
    head: Block,
    summarized: Option<Loop>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Top,
    Bottom,
}

struct Flood<'r, 'a> {
    survey: &'r Survey<'a>,
    open: &'r Open<'r>,
    seed: Event,
    may_skip: bool,
    /// Whether a path may end where a `switch_enum` shows that the root holds no reference.
    stops_where_empty: bool,
    steps: usize,
    pair: Pair,
    ends: SmallVec<usize, 4>,
    /// The segments at the top and at the bottom of each node.
    segments: FxHashMap<Block, [Option<u32>; 2]>,
    pending: SmallVec<(Node, Side, usize), 8>,
}

impl<'r, 'a> Flood<'r, 'a> {
    fn new(
        survey: &'r Survey<'a>,
        open: &'r Open,
        seed: Event,
        may_skip: bool,
        stops_where_empty: bool,
    ) -> Self {
        let (pair, ends, pending) = Default::default();
        let segments = FxHashMap::with_capacity_and_hasher(USUAL_NODES, FxBuildHasher);
        Self { survey, open, seed, may_skip, stops_where_empty, steps: 0, pair, ends, segments, pending }
    }

    /// The pair that holds the seed with the indices of its events, if gains and losses balance on every path.
    fn run(mut self) -> Option<(Pair, SmallVec<usize, 4>)> {
        self.enter(self.seed.block, Side::Bottom)?;
        while let Some((node, side, segment)) = self.pending.pop() {
            match side {
                Side::Top => self.flow_backwards(node)?,
                Side::Bottom => self.flow_forwards(node, segment)?,
            }
        }
        (!self.pair.losses.is_empty()).then_some((self.pair, self.ends))
    }

    fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= FREE_STEPS || self.survey.spend()).then_some(())
    }

    fn is_cut(&self, block: Block) -> bool {
        self.stops_where_empty && self.survey.is_empty_in(block, self.seed.root)
    }

    fn flow_backwards(&mut self, node: Node) -> Option<()> {
        let survey = self.survey;
        if Some(node.head) == survey.function.entry() {
            return None;
        }
        if self.is_cut(node.head) {
            return Some(());
        }
        let is_inside = |source| node.summarized.is_some_and(|it| survey.timeline.loops.contains(it, source));
        let mut sources =
            survey.cfg.predecessors(node.head).filter(|&source| survey.cfg.is_reachable(source));
        sources.try_for_each(|source| {
            if is_inside(source) { self.step() } else { self.enter(source, Side::Bottom).map(drop) }
        })
    }

    fn flow_forwards(&mut self, node: Node, segment: usize) -> Option<()> {
        let (survey, function) = (self.survey, self.survey.function);
        let targets = match node.summarized {
            Some(summarized) => survey.timeline.loops.exits(&survey.cfg, summarized),
            None if function.opcode(function.terminator(node.head)?).has(Traits::EXITS) => return None,
            None => function.successors(node.head),
        };
        for &target in targets {
            if survey.is_inert_trap(target) || self.is_cut(target) {
                self.step()?;
            } else {
                let next = self.enter(target, Side::Top)?;
                self.pair.segments[segment].next.push(next);
            }
        }
        Some(())
    }

    /// The largest loop around a block that the flood can step over, or else the block.
    fn node_of(&mut self, block: Block) -> Option<Node> {
        let timeline = &self.survey.timeline;
        let (loops, stays_in_loop) = (&timeline.loops, self.survey.reach == Reach::OneLoop);
        if stays_in_loop && loops.innermost(self.seed.block).is_some_and(|home| !loops.contains(home, block))
        {
            return None;
        }
        let mut node = Node { head: block, summarized: None };
        for around in loops.around(block) {
            self.step()?;
            let has_events = self.open.within(timeline.loop_span(around)).next().is_some();
            if loops.contains(around, self.seed.block) || (has_events && !stays_in_loop) {
                break;
            }
            if has_events && !self.may_skip {
                return None;
            }
            self.pair.skips_events |= has_events;
            node = Node { head: loops.header(around), summarized: Some(around) };
        }
        Some(node)
    }

    /// The segment that starts at the top of a block's node, or ends at its bottom.
    fn enter(&mut self, block: Block, side: Side) -> Option<usize> {
        self.step()?;
        let node = self.node_of(block)?;
        let known = self.segments.entry(node.head).or_default();
        if let Some(segment) = known[side as usize] {
            return Some(segment as usize);
        }
        let timeline = &self.survey.timeline;
        let mut span = node.summarized.map_or(timeline.block_span(block), |it| timeline.loop_span(it));
        let mut events = self.open.within(span.clone()).filter(|_| node.summarized.is_none());
        let nearest = if side == Side::Top { events.next() } else { events.next_back() };
        let mut may_leak = self.survey.dead_ends.contains(node.head);
        let mut sides: &[Side] = &[side];
        match (nearest.map(|index| self.open.events[index]), side) {
            (None, _) => sides = &[Side::Top, Side::Bottom],
            (Some(loss), Side::Top) if !loss.change.is_gain() => {
                (span.end, may_leak) = (loss.moment, false);
                self.pair.losses.push(loss);
            }
            (Some(gain), Side::Bottom) if gain.change.is_gain() => {
                span.start = gain.moment + 1;
                self.pair.gains.push(gain);
            }
            _ => return None,
        }
        self.ends.extend(nearest);
        let segment = self.pair.segments.len();
        self.pair.segments.push(Segment {
            span,
            repeats: node.summarized.is_some(),
            may_leak,
            next: SmallVec::new(),
        });
        for &side in sides {
            known[side as usize] = Some(segment as u32);
            self.pending.push((node, side, segment));
        }
        Some(segment)
    }
}
