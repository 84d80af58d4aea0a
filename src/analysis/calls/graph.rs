//! The call graph, in the order in which summaries can be computed.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rayon::prelude::*;

use super::{allocated_class, destroyed_type, destructors, implementations, value_deinits};
use crate::analysis::{Facts, ModuleFacts};
use crate::ir::{Function, FunctionId, Module, Opcode};

/// Some of a module's functions, and which of them each may run: by a call, a closure or a release.
pub struct CallGraph {
    levels: Vec<Vec<FunctionId>>,
    /// For each function, its callers that it can call back.
    callers_in_cycle: Vec<Vec<FunctionId>>,
}

impl CallGraph {
    /// The graph of the functions that `include` accepts.
    pub fn new(module: &Module, facts: &ModuleFacts, include: impl Fn(&Function) -> bool + Sync) -> Self {
        let callees_of = |function| include(function).then(|| dependencies(function, &facts.of(function)));
        let callees: Vec<_> = module.functions().par_iter().map(callees_of).collect();
        let mut graph = DiGraph::<(), ()>::with_capacity(callees.len(), 0);
        callees.iter().for_each(|_| _ = graph.add_node(()));
        for (caller, each) in callees.iter().enumerate() {
            for callee in each.iter().flatten().filter(|callee| callees[callee.index()].is_some()) {
                graph.add_edge(NodeIndex::new(caller), NodeIndex::new(callee.index()), ());
            }
        }
        let mut ordered = Self { levels: Vec::new(), callers_in_cycle: vec![Vec::new(); callees.len()] };
        let mut levels = vec![None; callees.len()];
        // Callees come first, so one with no level yet is in the component at hand.
        for component in kosaraju_scc(&graph).into_iter().filter(|nodes| callees[nodes[0].index()].is_some())
        {
            let mut level = 0;
            for (caller, callee) in
                component.iter().flat_map(|&from| graph.neighbors(from).map(move |to| (from, to)))
            {
                match levels[callee.index()] {
                    Some(lower) => level = level.max(lower + 1),
                    None => ordered.callers_in_cycle[callee.index()].push(FunctionId::new(caller.index())),
                }
            }
            ordered.levels.resize(ordered.levels.len().max(level + 1), Vec::new());
            for node in component {
                levels[node.index()] = Some(level);
                ordered.levels[level].push(FunctionId::new(node.index()));
            }
        }
        ordered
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

/// Every function whose summary an analysis of this one may consult.
fn dependencies(function: &Function, facts: &Facts) -> Vec<FunctionId> {
    let mut found = Vec::new();
    for inst in function.insts() {
        let callees = match function.opcode(inst) {
            Opcode::FunctionRef | Opcode::ClassMethod | Opcode::WitnessMethod => {
                implementations(function, facts, inst)
            }
            Opcode::AllocRef | Opcode::AllocRefDynamic => {
                allocated_class(function, facts, inst).and_then(|class| destructors(facts, class, true))
            }
            _ => destroyed_type(function, facts, inst)
                .and_then(|ty| destructors(facts, ty, false).or_else(|| value_deinits(facts, ty))),
        };
        found.extend(callees.into_iter().flatten().map(|callee| callee.id));
    }
    found.sort_unstable();
    found.dedup();
    found
}
