//! Computing a summary for every function: callees first, and to a fixed point through recursion.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::analysis::calls::{CallGraph, MIN_PARALLEL};
use crate::analysis::{Facts, ModuleFacts};
use crate::ir::{Effects, Function, FunctionId, Header, Module};

/// A recursive function that has been looked at this often is assumed to do the worst. Otherwise one that
/// calls many others of a long cycle would take quadratic time.
const MAX_ROUNDS: usize = 12;

/// A kind of summary.
pub(super) trait Inference {
    /// Whether it replaces the side effects that were read.
    const GIVES_SIDE_EFFECTS: bool = false;

    /// Whether a function's body may stand for it.
    fn applies_to(function: &Function) -> bool;

    /// The function's effects with this kind worked out from the summaries of its callees.
    fn infer(function: &Function, facts: &Facts) -> Effects;

    /// The best that can be hoped for a recursive function.
    fn assume_best(function: &Function) -> Effects;

    /// The function's effects with nothing of this kind derived.
    fn assume_worst(function: &Function) -> Effects;

    /// An assumption without what was found to be wrong with it. It can be weakened only a few times.
    fn weaken(assumed: &Effects, inferred: &Effects) -> Effects;
}

/// Gives each function its summary, and returns how many have changed.
///
/// The functions of a round all see the summaries of the round before, so threads can't affect the result.
pub(super) fn summarize<I: Inference>(module: &mut Module, facts: &mut ModuleFacts) -> usize {
    let graph = CallGraph::new(module, facts, |function| {
        function.is_definition()
            && !function.header().is_replaceable()
            && I::applies_to(function)
            && function.has_known_control_flow()
    });
    if I::GIVES_SIDE_EFFECTS {
        graph.levels().iter().flatten().for_each(|&id| facts.summaries.mark_inferred(id));
    }
    let mut solver = Solver { module, facts, graph: &graph, replaced: Vec::new() };
    let mut changed = 0;
    for (index, level) in graph.levels().iter().enumerate() {
        // In a long chain of calls, each level is one function, far from the last.
        if let Some(&next) = graph.levels().get(index + 1).and_then(|next| next.first()) {
            solver.module.function(next).fetch();
        }
        changed += solver.solve::<I>(level);
    }
    solver.replaced.into_par_iter().with_min_len(MIN_PARALLEL).for_each(drop);
    changed
}

struct Solver<'a> {
    module: &'a mut Module,
    facts: &'a mut ModuleFacts,
    graph: &'a CallGraph,
    /// The old headers. Other cores made many of them, and will free them faster.
    replaced: Vec<Arc<Header>>,
}

/// A function's header with other effects, for the function and for its summary; `None` if they are the same.
type Update = Option<[Arc<Header>; 2]>;

fn update(function: &Function, effects: Effects) -> Update {
    let header = function.header();
    let new = (header.effects != effects).then(|| Arc::new(Header { effects, ..Header::clone(header) }))?;
    Some([new.clone(), new])
}

impl Solver<'_> {
    fn effects(&self, id: FunctionId) -> &Effects {
        &self.module.function(id).header().effects
    }

    /// Shows callers these effects, and tells whether they are new.
    fn publish(&mut self, id: FunctionId, effects: Effects) -> bool {
        self.apply(id, update(self.module.function(id), effects))
    }

    fn apply(&mut self, id: FunctionId, update: Update) -> bool {
        let Some([own, shared]) = update else { return false };
        self.replaced.push(self.module.function_mut(id).replace_header(own));
        self.replaced.push(self.facts.summaries.update(id, shared));
        true
    }

    /// Infers each function's effects from the summaries as they are, and passes them through `finish`.
    fn infer<I: Inference, T: Send>(
        &self,
        ids: &[FunctionId],
        finish: fn(&Function, Effects) -> T,
    ) -> Vec<(FunctionId, T)> {
        let (module, facts) = (&*self.module, &*self.facts);
        let infer = |&id: &FunctionId| {
            let function = module.function(id);
            (id, finish(function, I::infer(function, &facts.of(function))))
        };
        if ids.len() < MIN_PARALLEL {
            ids.iter().map(infer).collect()
        } else {
            ids.par_iter().map(infer).collect()
        }
    }

    /// Returns how many have changed.
    fn infer_and_publish<I: Inference>(&mut self, ids: &[FunctionId]) -> usize {
        self.infer::<I, _>(ids, update)
            .into_iter()
            .map(|(id, update)| usize::from(self.apply(id, update)))
            .sum()
    }

    /// The functions that must be looked at again because these have changed.
    fn callers_in_cycles(&self, changed: &[FunctionId]) -> Vec<FunctionId> {
        let mut callers: Vec<_> =
            changed.iter().flat_map(|&id| self.graph.callers_in_cycle(id)).copied().collect();
        callers.sort_unstable();
        callers.dedup();
        callers
    }

    /// Returns how many summaries have changed.
    fn solve<I: Inference>(&mut self, level: &[FunctionId]) -> usize {
        let graph = self.graph;
        let is_recursive = |id: &&FunctionId| !graph.callers_in_cycle(**id).is_empty();
        if !level.iter().any(|id| is_recursive(&id)) {
            return self.infer_and_publish::<I>(level);
        }
        let (recursive, plain): (Vec<_>, Vec<_>) = level.iter().partition(is_recursive);
        let mut count = self.infer_and_publish::<I>(&plain);
        let before: Vec<_> = recursive.iter().map(|&id| (id, self.effects(id).clone())).collect();
        self.solve_cycles::<I>(recursive);
        for (id, before) in before {
            if *self.effects(id) == before {
                // The assumptions on the way have cost it its spelling.
                self.module.function_mut(id).edit_header(|header| header.effects = before);
            } else {
                count += 1;
            }
        }
        count
    }

    fn solve_cycles<I: Inference>(&mut self, recursive: Vec<FunctionId>) {
        // All that follows from assumptions that hold is true, and may tell callers more than those did.
        let (mut changed, mut again) = (Vec::new(), Vec::new());
        for (id, (rounds, inferred)) in self.find_assumptions::<I>(recursive) {
            if rounds < MAX_ROUNDS {
                changed.extend(self.publish(id, inferred).then_some(id));
            } else {
                again.push(id);
            }
        }
        again.extend(self.callers_in_cycles(&changed));
        self.infer_and_publish::<I>(&again);
    }

    /// Publishes assumptions that hold for recursive functions. Gives each one's rounds and last result.
    fn find_assumptions<I: Inference>(
        &mut self,
        mut pending: Vec<FunctionId>,
    ) -> FxHashMap<FunctionId, (usize, Effects)> {
        for &id in &pending {
            self.publish(id, I::assume_best(self.module.function(id)));
        }
        let mut latest: FxHashMap<FunctionId, (usize, Effects)> = FxHashMap::default();
        while !pending.is_empty() {
            let mut changed = Vec::new();
            for (id, inferred) in self.infer::<I, _>(&pending, |_, effects| effects) {
                let rounds = latest.get(&id).map_or(0, |&(rounds, _)| rounds) + 1;
                let assumed = match rounds {
                    MAX_ROUNDS => I::assume_worst(self.module.function(id)),
                    _ => I::weaken(self.effects(id), &inferred),
                };
                changed.extend(self.publish(id, assumed).then_some(id));
                latest.insert(id, (rounds, inferred));
            }
            pending = self.callers_in_cycles(&changed);
            pending.retain(|id| latest.get(id).is_some_and(|&(rounds, _)| rounds < MAX_ROUNDS));
        }
        latest
    }
}
