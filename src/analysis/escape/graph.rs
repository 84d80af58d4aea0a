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
    from: usize,
    to: usize,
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
}

/// Tells whether values escape their function.
///
/// Each state of a walk is expanded once, whichever question reaches it first, and a value has a
/// bounded number of states. So all answers together take linear time, and none needs a budget.
pub struct EscapeGraph<'a> {
    flow: Flow<'a>,
    nodes: Vec<Node>,
    /// One for each node that has been expanded.
    verdicts: Vec<Option<Verdict>>,
    /// The newest node of each value.
    newest: Table<Value, Option<u32>>,
}

impl<'a> EscapeGraph<'a> {
    /// An empty graph, which grows with the questions.
    pub fn new(function: &'a Function, facts: &'a Facts<'a>) -> Self {
        let (nodes, verdicts, newest) = Default::default();
        Self { flow: Flow::new(function, facts), nodes, verdicts, newest }
    }

    /// How a reference can get out of the function, or `None` if it can't.
    pub fn escape(&mut self, value: Value) -> Option<Escape> {
        self.verdict(value).map(|verdict| verdict.escape)
    }

    /// The way that a reference takes out of the function, or `None` if there is none.
    pub fn trail(&mut self, value: Value) -> Option<Trail> {
        let first = self.verdict(value)?;
        let mut edges = std::iter::successors(first.edge, |edge| self.verdicts[edge.to]?.edge);
        let hop =
            |edge: Edge| Some(Hop { inst: edge.via?, direction: self.nodes[edge.from].state.direction });
        let hops = edges.by_ref().take(MAX_HOPS).filter_map(hop).collect();
        Some(Trail { hops, is_cut_short: edges.next().is_some(), escape: first.escape })
    }

    fn verdict(&mut self, value: Value) -> Option<Verdict> {
        let start = self.intern(State { value, direction: Direction::Up, path: EscapePath::default() });
        let edges = self.expand_new_states();
        self.spread_escapes(edges);
        self.verdicts[start]
    }

    fn intern(&mut self, mut state: State) -> usize {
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
        self.nodes.push(Node { state, sibling });
        self.nodes.len() - 1
    }

    /// The node of a state, or else how many others its value has.
    fn find(&self, state: State) -> Result<usize, usize> {
        let node = |index: &u32| &self.nodes[*index as usize];
        let mut count = 0;
        let mut siblings = std::iter::successors(self.newest[state.value], |index| node(index).sibling)
            .inspect(|_| count += 1);
        let found = siblings.find(|index| node(index).state == state);
        found.map(|index| index as usize).ok_or(count)
    }

    /// Expands the states that have no verdict yet, and returns the edges that leave them.
    fn expand_new_states(&mut self) -> Vec<Edge> {
        let (mut edges, mut successors) = (Vec::new(), Vec::new());
        while let Some(&Node { state, .. }) = self.nodes.get(self.verdicts.len()) {
            let from = self.verdicts.len();
            successors.clear();
            let (_, outcome) = Rules::expand(&self.flow, &mut (), state, &mut successors);
            self.verdicts.push(outcome.err().map(|escape| Verdict { escape, edge: None }));
            if outcome.is_ok() {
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
            edges.iter().copied().filter(|edge| self.verdicts[edge.to].is_some()).collect();
        if pending.is_empty() {
            return;
        }
        edges.sort_by_key(|edge| edge.to);
        while let Some(edge) = pending.pop_front() {
            if self.verdicts[edge.from].is_none() {
                self.verdicts[edge.from] =
                    self.verdicts[edge.to].map(|to| Verdict { edge: Some(edge), ..to });
                let incoming = &edges[edges.partition_point(|other| other.to < edge.from)..];
                pending.extend(incoming.iter().take_while(|other| other.to == edge.from));
            }
        }
    }
}
