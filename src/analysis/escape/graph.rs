//! Answers for many values of one function, from one shared graph of states.

use std::collections::VecDeque;
use std::num::NonZeroU32;

use super::rules::{Rules, State};
use super::{Direction, Escape, EscapePath, Flow, Hop, Trail};
use crate::analysis::Facts;
use crate::ir::effects::Path;
use crate::ir::{Function, InstId, Table, Value};

/// A value that has been reached at this many paths is from then on reached at `**`.
const MAX_PATHS: usize = 48;
/// A path is exact through this many references, and ends in `**` after them.
const MAX_DEPTH: usize = 3;
/// A trail shows at most this many hops, so that the trails of a long chain are not quadratic.
const MAX_HOPS: usize = 200;

#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    via: Option<InstId>,
}

/// That a state escapes.
#[derive(Clone, Copy)]
struct Verdict {
    /// One more than the position of the escape among the graph's.
    escape: NonZeroU32,
    /// The next state on a way there, which is this one at the end, and the instruction in between.
    onward: u32,
    via: Option<InstId>,
}

/// A state, in the list of those of its value.
struct Node {
    state: State,
    /// An older state of the value, or this one if there is none.
    sibling: u32,
    verdict: Option<Verdict>,
}

/// Tells whether values escape their function.
///
/// Each state of a walk is expanded once, whichever question reaches it first, and a value has a
/// bounded number of states. So all answers together take linear time, and none needs a budget.
pub struct EscapeGraph<'a> {
    flow: Flow<'a>,
    nodes: Vec<Node>,
    /// How many of the nodes have been expanded.
    expanded: usize,
    escapes: Vec<Escape>,
    /// The newest node of each value.
    newest: Table<Value, Option<u32>>,
}

impl<'a> EscapeGraph<'a> {
    /// An empty graph, which grows with the questions.
    pub fn new(function: &'a Function, facts: &'a Facts<'a>) -> Self {
        let (nodes, escapes, newest) = Default::default();
        Self { flow: Flow::new(function, facts), nodes, expanded: 0, escapes, newest }
    }

    /// How a reference can get out of the function, or `None` if it can't.
    pub fn escape(&mut self, value: Value) -> Option<Escape> {
        let start = self.explore(value);
        self.escape_of(start)
    }

    /// The way that a reference takes out of the function, or `None` if there is none.
    pub fn trail(&mut self, value: Value) -> Option<Trail> {
        let start = self.explore(value);
        let edge_from = |from: u32| {
            let Verdict { onward, via, .. } = self.verdict_of(from)?;
            (onward != from).then_some(Edge { from, to: onward, via })
        };
        let mut edges = std::iter::successors(edge_from(start), |edge| edge_from(edge.to));
        let hop = |edge: Edge| {
            Some(Hop { inst: edge.via?, direction: self.nodes[edge.from as usize].state.direction })
        };
        let hops = edges.by_ref().take(MAX_HOPS).filter_map(hop).collect();
        Some(Trail { hops, is_cut_short: edges.next().is_some(), escape: self.escape_of(start)? })
    }

    /// Settles all the states that a walk from a value reaches, and returns the first.
    fn explore(&mut self, value: Value) -> u32 {
        let start = self.intern(State { value, direction: Direction::Up, path: EscapePath::default() });
        let edges = self.expand_new_states();
        self.spread_escapes(edges);
        start
    }

    fn verdict_of(&self, node: u32) -> Option<Verdict> {
        self.nodes[node as usize].verdict
    }

    fn escape_of(&self, node: u32) -> Option<Escape> {
        self.verdict_of(node).map(|verdict| self.escapes[verdict.escape.get() as usize - 1])
    }

    fn intern(&mut self, mut state: State) -> u32 {
        state.path.projection = state.path.projection.limited_to(MAX_DEPTH);
        let count = match self.find(state) {
            Ok(known) => return known,
            Err(count) => count,
        };
        if count >= MAX_PATHS {
            state.path.projection = Path::ANYTHING;
            state.path.exact_type = state.path.exact_type.filter(|_| count < 2 * MAX_PATHS);
            if let Ok(known) = self.find(state) {
                return known;
            }
        }
        let index = self.nodes.len() as u32;
        let sibling = self.newest[state.value].replace(index).unwrap_or(index);
        self.nodes.push(Node { state, sibling, verdict: None });
        index
    }

    /// The node of a state, or else how many others its value has.
    fn find(&self, state: State) -> Result<u32, usize> {
        let node = |index: &u32| &self.nodes[*index as usize];
        let mut count = 0;
        let mut siblings = std::iter::successors(self.newest[state.value], |index| {
            Some(node(index).sibling).filter(|it| it != index)
        })
        .inspect(|_| count += 1);
        let found = siblings.find(|index| node(index).state == state);
        found.ok_or(count)
    }

    /// Expands the states that are new, and returns the edges that leave them.
    fn expand_new_states(&mut self) -> Vec<Edge> {
        let (mut edges, mut successors) = (Vec::with_capacity(8), Vec::with_capacity(8));
        while let Some(&Node { state, .. }) = self.nodes.get(self.expanded) {
            let from = self.expanded as u32;
            self.expanded += 1;
            successors.clear();
            let (_, outcome) = Rules::expand(&self.flow, &mut (), state, usize::MAX, &mut successors);
            if let Err(escape) = outcome {
                let number = NonZeroU32::MIN.saturating_add(self.escapes.len() as u32);
                self.escapes.push(escape);
                self.nodes[from as usize].verdict = Some(Verdict { escape: number, onward: from, via: None });
            } else {
                edges.extend(successors.iter().map(|next| Edge {
                    from,
                    to: self.intern(next.state),
                    via: next.via,
                }));
            }
        }
        edges
    }

    /// Marks each state that leads to an escape, breadth first so that trails are short.
    fn spread_escapes(&mut self, mut edges: Vec<Edge>) {
        let mut pending: VecDeque<Edge> =
            edges.iter().copied().filter(|edge| self.verdict_of(edge.to).is_some()).collect();
        if pending.is_empty() {
            return;
        }
        edges.sort_by_key(|edge| edge.to);
        while let Some(edge) = pending.pop_front() {
            if let (None, Some(next)) = (self.verdict_of(edge.from), self.verdict_of(edge.to)) {
                self.nodes[edge.from as usize].verdict =
                    Some(Verdict { onward: edge.to, via: edge.via, ..next });
                let incoming = &edges[edges.partition_point(|other| other.to < edge.from)..];
                pending.extend(incoming.iter().take_while(|other| other.to == edge.from));
            }
        }
    }
}
