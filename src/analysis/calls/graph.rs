//! The call graph, in the order in which summaries can be computed.

use fixedbitset::FixedBitSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::{allocated_class, destroyed_type, destructors, implementations, value_deinits};
use crate::analysis::{Facts, ModuleFacts};
use crate::ir::{Function, FunctionId, Module, Opcode};

/// Fewer functions than this are not worth waking other threads for.
pub(crate) const MIN_PARALLEL: usize = 16;

/// Some of a module's functions, and which of them each may run: by a call, a closure or a release.
pub struct CallGraph {
    levels: Vec<Vec<FunctionId>>,
    /// For each function, its callers that it can call back.
    callers_in_cycle: Vec<Vec<FunctionId>>,
}

impl CallGraph {
    /// The graph of the functions that `include` accepts.
    ///
    /// Which deinitializers a function runs takes types to tell. So deinitializers and all that they
    /// can run come first, and the releases of the other functions need no edges.
    pub fn new(module: &Module, facts: &ModuleFacts, include: impl Fn(&Function) -> bool + Sync) -> Self {
        let callees_of = |function| include(function).then(|| called_by(function, &facts.of(function)));
        let mut callees: Vec<_> = if module.functions().len() < MIN_PARALLEL {
            module.functions().iter().map(callees_of).collect()
        } else {
            // One thread builds this index, and the others would wait for it if they had nothing else to do.
            let index = || facts.summaries.dispatch.deinitializers(facts);
            rayon::join(index, || module.functions().par_iter().map(callees_of).collect()).1
        };
        let runs_in_deinit = add_releases_in_deinits(module, facts, &mut callees);
        let mut graph = DiGraph::<(), ()>::with_capacity(callees.len(), callees.len());
        callees.iter().for_each(|_| _ = graph.add_node(()));
        for (caller, each) in callees.iter_mut().enumerate() {
            each.iter_mut().for_each(|each| each.sort_unstable());
            for same in each.iter().flat_map(|each| each.chunk_by(PartialEq::eq)) {
                graph.add_edge(NodeIndex::new(caller), NodeIndex::new(same[0].index()), ());
            }
        }
        let (early, late): (Vec<_>, Vec<_>) = kosaraju_scc(&graph)
            .into_iter()
            .filter(|nodes| callees[nodes[0].index()].is_some())
            .partition(|nodes| runs_in_deinit.contains(nodes[0].index()));
        let mut ordered = Self { levels: Vec::new(), callers_in_cycle: vec![Vec::new(); callees.len()] };
        let mut next_levels: Vec<_> = callees.iter().map(|each| each.is_none().then_some(0)).collect();
        ordered.append(&graph, early, &mut next_levels);
        ordered.append(&graph, late, &mut next_levels);
        // Threads then split a level as they split the module, and find its functions in their caches.
        ordered.levels.iter_mut().for_each(|level| level.sort_unstable());
        ordered
    }

    /// Puts components, given callees first, after all levels so far. `next_levels` holds the first
    /// level that each function's callers can be at, once that is known.
    fn append(
        &mut self,
        graph: &DiGraph<(), ()>,
        components: Vec<Vec<NodeIndex>>,
        next_levels: &mut [Option<usize>],
    ) {
        let lowest = self.levels.len();
        for component in components {
            let mut level = lowest;
            for &caller in &component {
                for callee in graph.neighbors(caller) {
                    match next_levels[callee.index()] {
                        Some(next) => level = level.max(next),
                        None => self.callers_in_cycle[callee.index()].push(FunctionId::new(caller.index())),
                    }
                }
            }
            self.levels.resize(self.levels.len().max(level + 1), Vec::new());
            for node in component {
                next_levels[node.index()] = Some(level + 1);
                self.levels[level].push(FunctionId::new(node.index()));
            }
        }
    }

    /// The functions, callees first. Those of one level depend on each other only within a cycle.
    pub fn levels(&self) -> &[Vec<FunctionId>] {
        &self.levels
    }

    /// The callers of a function that it can call back. It is recursive if there are any.
    pub fn callers_in_cycle(&self, callee: FunctionId) -> &[FunctionId] {
        &self.callers_in_cycle[callee.index()]
    }
}

/// The functions that one refers to, perhaps with repeats.
type Edges = SmallVec<FunctionId, 4>;

/// Finds the functions that can run within a deinitializer, and gives them the edges of their releases.
fn add_releases_in_deinits(
    module: &Module,
    facts: &ModuleFacts,
    callees: &mut [Option<Edges>],
) -> FixedBitSet {
    let mut found = FixedBitSet::with_capacity(callees.len());
    let mut wave = facts.summaries.dispatch.deinitializers(facts).to_vec();
    while !wave.is_empty() {
        wave.retain(|id| callees[id.index()].is_some() && !found.put(id.index()));
        let examine = |id| (id, released_by(module.function(id), &facts.of(module.function(id))));
        let examined: Vec<_> = wave.par_drain(..).with_min_len(MIN_PARALLEL).map(examine).collect();
        for (id, released) in examined {
            let edges = callees[id.index()].get_or_insert_default();
            edges.extend(released);
            wave.extend_from_slice(edges);
        }
    }
    found
}

/// The functions that one may call, or make a closure of.
fn called_by(function: &Function, facts: &Facts) -> Edges {
    use Opcode::{ClassMethod, FunctionRef, WitnessMethod};
    let mut found = Edges::new();
    for inst in function.unordered_insts_of([FunctionRef, ClassMethod, WitnessMethod]) {
        if let Some(callees) = implementations(function, facts, inst) {
            found.extend(callees.iter().filter(|callee| callee.is_definition).map(|callee| callee.id));
        }
    }
    found
}

/// The deinitializers whose summaries an analysis of a function may consult.
fn released_by(function: &Function, facts: &Facts) -> Edges {
    let deinits = |inst| match function.opcode(inst) {
        Opcode::AllocRef | Opcode::AllocRefDynamic => {
            destructors(facts, allocated_class(function, facts, inst)?, true)
        }
        _ => destroyed_type(function, facts, inst)
            .and_then(|ty| destructors(facts, ty, false).or_else(|| value_deinits(facts, ty))),
    };
    function.insts().filter_map(deinits).flatten().map(|deinit| deinit.id).collect()
}
