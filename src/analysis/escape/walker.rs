//! Walks that a visitor can watch and steer.

use std::cell::RefCell;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::rules::{Rules, State, Successor};
use super::{Cause, Direction, Escape, EscapePath, Flow, Hop, Place, Trail, Visitor};
use crate::analysis::Facts;
use crate::ir::effects::Path;
use crate::ir::{Function, Value};

/// The steps that any walk may take, however many came before it.
const STEPS_PER_WALK: usize = 500;
/// Longer walks share a pool of this many steps for each instruction of the function.
const STEPS_PER_INSTRUCTION: usize = 100;

/// Walks in one function. They share a budget, so use one walker for all of a function's questions.
///
/// Paths that meet at an allocation or a block argument are merged, as in Swift's compiler.
pub struct EscapeWalker<'a> {
    flow: Flow<'a>,
    pool: usize,
    tables: Lent,
}

/// What one walk keeps track of.
#[derive(Default)]
struct Tables {
    /// Each state to expand, and the index in `visited` of the one before it.
    pending: Vec<(Successor, Option<u32>)>,
    visited: Vec<(Successor, Option<u32>)>,
    seen: FxHashSet<State>,
    merged: FxHashMap<(Value, Direction), EscapePath>,
    successors: Vec<Successor>,
}

thread_local! {
    /// Making the tables takes longer than most walks, so a thread hands them from one walker to the next.
    static SPARE: RefCell<Tables> = RefCell::default();
}

/// Tables that go back to their thread, unless a long walk has left them large.
struct Lent(Tables);

impl Drop for Lent {
    fn drop(&mut self) {
        let Tables { pending, visited, successors, .. } = &self.0;
        if pending.capacity().max(visited.capacity()).max(successors.capacity()) <= STEPS_PER_WALK {
            SPARE.with_borrow_mut(|spare| std::mem::swap(spare, &mut self.0));
        }
    }
}

impl<'a> EscapeWalker<'a> {
    /// A walker with a budget in proportion to the function's size.
    pub fn new(function: &'a Function, facts: &'a Facts<'a>) -> Self {
        Self {
            flow: Flow::new(function, facts),
            pool: STEPS_PER_INSTRUCTION * function.inst_capacity(),
            tables: Lent(SPARE.take()),
        }
    }

    /// The links between the function's values.
    pub fn flow(&self) -> &Flow<'a> {
        &self.flow
    }

    /// Follows the part of `value` at `path`. `Ok` means that the visitor has seen all its uses.
    /// A walk that runs out of budget answers that the value escapes.
    pub fn walk<V: Visitor>(
        &mut self,
        value: Value,
        path: Path,
        direction: Direction,
        visitor: &mut V,
    ) -> Result<(), Escape> {
        let tables = &mut self.tables.0;
        tables.start(State { value, direction, path: EscapePath::at(path) });
        let mut steps = 0;
        let outcome = loop {
            let Some((mut next, from)) = tables.pending.pop() else { break Ok(()) };
            if !tables.admit(self.flow.function, &mut next.state, from) {
                continue;
            }
            let index = tables.visited.len() as u32;
            tables.visited.push((next, from));
            tables.successors.clear();
            let allowance = STEPS_PER_WALK + self.pool - steps;
            let (cost, outcome) =
                Rules::expand(&self.flow, visitor, next.state, allowance, &mut tables.successors);
            steps += cost;
            if outcome.is_err() {
                break outcome;
            }
            if cost > allowance {
                break Err(Escape { cause: Cause::TooComplex, place: Place::Origin(next.state.value) });
            }
            tables.pending.extend(tables.successors.iter().rev().map(|&next| (next, Some(index))));
        };
        self.pool = self.pool.saturating_sub(steps.saturating_sub(STEPS_PER_WALK));
        outcome
    }

    /// The way to the escape that the last walk found.
    pub fn trail(&self, escape: Escape) -> Trail {
        let visited = &self.tables.0.visited;
        let steps = std::iter::successors(visited.last(), |(_, from)| visited.get((*from)? as usize));
        let hop = |(step, from): &(Successor, Option<u32>)| {
            Some(Hop { inst: step.via?, direction: visited[(*from)? as usize].0.state.direction })
        };
        let mut hops: Vec<Hop> = steps.filter_map(hop).collect();
        hops.reverse();
        Trail { hops, is_cut_short: false, escape }
    }
}

impl Tables {
    fn start(&mut self, state: State) {
        self.pending.clear();
        self.pending.push((Successor { state, via: None }, None));
        // Clearing a table costs as much as its capacity, which one long walk would leave large.
        if self.visited.len() > STEPS_PER_WALK {
            (self.seen, self.merged) = Default::default();
        }
        self.visited.clear();
        self.seen.clear();
        self.merged.clear();
    }

    /// Whether a state is new, after widening it by those that have reached the same junction.
    fn admit(&mut self, function: &Function, state: &mut State, from: Option<u32>) -> bool {
        let is_block_argument = |value| function.argument(value).is_some();
        let is_junction = from.map(|from| self.visited[from as usize].0.state).is_some_and(|from| {
            match (from.direction, state.direction) {
                (Direction::Up, Direction::Down) => true,
                (Direction::Up, Direction::Up) => is_block_argument(from.value),
                (Direction::Down, Direction::Down) => is_block_argument(state.value),
                (Direction::Down, Direction::Up) => false,
            }
        });
        if is_junction {
            match self.merged.entry((state.value, state.direction)) {
                Entry::Occupied(mut known) => {
                    state.path = known.get().merge(state.path);
                    known.insert(state.path);
                }
                Entry::Vacant(unknown) => _ = unknown.insert(state.path),
            }
        }
        self.seen.insert(*state)
    }
}
