//! Answers for many values of one function, from one shared graph of states.

use std::collections::VecDeque;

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

/// That a state escapes, and the first edge of a way there.
#[derive(Clone, Copy)]
struct Verdict {
    escape: Escape,
    edge: Option<Edge>,
}

/// A state, in the list of those of its value.
struct Node {
    state: State,
    sibling: Option<u32>,
    verdict: Option<u32>,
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
    /// Those of the nodes that escape.
    verdicts: Vec<Verdict>,
    /// The newest node of each value.
    newest: Table<Value, Option<u32>>,
}

impl<'a> EscapeGraph<'a> {
    /// An empty graph, which grows with the questions.
    pub fn new(function: &'a Function, facts: &'a Facts<'a>) -> Self {
        let (nodes, verdicts, newest) = Default::default();
        Self { flow: Flow::new(function, facts), nodes, expanded: 0, verdicts, newest }
    }

    /// How a reference can get out of the function, or `None` if it can't.
    pub fn escape(&mut self, value: Value) -> Option<Escape> {
        self.verdict(value).map(|verdict| verdict.escape)
    }

    /// The way that a reference takes out of the function, or `None` if there is none.
    pub fn trail(&mut self, value: Value) -> Option<Trail> {
        let first = self.verdict(value)?;
        let mut edges = std::iter::successors(first.edge, |edge| self.verdict_of(edge.to)?.edge);
        let hop = |edge: Edge| {
            Some(Hop { inst: edge.via?, direction: self.nodes[edge.from as usize].state.direction })
        };
        let hops = edges.by_ref().take(MAX_HOPS).filter_map(hop).collect();
        Some(Trail { hops, is_cut_short: edges.next().is_some(), escape: first.escape })
    }

    fn verdict(&mut self, value: Value) -> Option<Verdict> {
        let start = self.intern(State { value, direction: Direction::Up, path: EscapePath::default() });
        let edges = self.expand_new_states();
        self.spread_escapes(edges);
        self.verdict_of(start)
    }

    fn verdict_of(&self, node: u32) -> Option<Verdict> {
        self.nodes[node as usize].verdict.map(|index| self.verdicts[index as usize])
    }

    fn mark_escaping(&mut self, node: u32, verdict: Verdict) {
        self.nodes[node as usize].verdict = Some(self.verdicts.len() as u32);
        self.verdicts.push(verdict);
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
        let sibling = self.newest[state.value].replace(self.nodes.len() as u32);
        self.nodes.push(Node { state, sibling, verdict: None });
        self.nodes.len() as u32 - 1
    }

    /// The node of a state, or else how many others its value has.
    fn find(&self, state: State) -> Result<u32, usize> {
        let node = |index: &u32| &self.nodes[*index as usize];
        let mut count = 0;
        let mut siblings = std::iter::successors(self.newest[state.value], |index| node(index).sibling)
            .inspect(|_| count += 1);
        let found = siblings.find(|index| node(index).state == state);
        found.ok_or(count)
    }

    /// Expands the states that are new, and returns the edges that leave them.
    fn expand_new_states(&mut self) -> Vec<Edge> {
        let (mut edges, mut successors) = (Vec::new(), Vec::new());
        while let Some(&Node { state, .. }) = self.nodes.get(self.expanded) {
            let from = self.expanded as u32;
            self.expanded += 1;
            successors.clear();
            let (_, outcome) = Rules::expand(&self.flow, &mut (), state, &mut successors);
            if let Err(escape) = outcome {
                self.mark_escaping(from, Verdict { escape, edge: None });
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
            if let (None, Some(onward)) = (self.verdict_of(edge.from), self.verdict_of(edge.to)) {
                self.mark_escaping(edge.from, Verdict { edge: Some(edge), ..onward });
                let incoming = &edges[edges.partition_point(|other| other.to < edge.from)..];
                pending.extend(incoming.iter().take_while(|other| other.to == edge.from));
            }
        }
    }
}
