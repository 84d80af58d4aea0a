//! The loops among the blocks that never return.

use petgraph::algo::kosaraju_scc;
use petgraph::visit::NodeFiltered;

use crate::analysis::{Analysis, Cfg, DeadEnds, Facts};
use crate::ir::{Block, Function, Table};

/// The reachable dead-end blocks, grouped into strongly connected regions.
#[derive(Clone, Debug)]
pub struct DeadEndRegions {
    regions: Table<Block, Option<u32>>,
    count: usize,
}

impl DeadEndRegions {
    /// How many regions there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of a block's region; `None` if a path from the block leaves the function.
    pub fn region(&self, block: Block) -> Option<usize> {
        self.regions[block].map(|region| region as usize)
    }

    /// Whether what was allocated in `home` needs no cleaning up in `block`, which `home` dominates:
    /// no path from there leaves the function or allocates it again.
    pub fn may_abandon(&self, home: Block, block: Block) -> bool {
        self.regions[block].is_some() && self.regions[block] != self.regions[home]
    }

    /// As [`may_abandon`](Self::may_abandon), for the end of `block`.
    pub fn may_abandon_after(&self, function: &Function, home: Block, block: Block) -> bool {
        self.regions[block].is_some()
            && function.successors(block).iter().all(|&successor| self.may_abandon(home, successor))
    }
}

impl Analysis for DeadEndRegions {
    const READS_ONLY_CFG: bool = true;

    fn compute(function: &Function, facts: &Facts) -> Self {
        let (cfg, dead_ends) = (facts.get::<Cfg>(function), facts.get::<DeadEnds>(function));
        let is_member = |node| cfg.is_reachable(Cfg::block(node)) && dead_ends.contains(Cfg::block(node));
        if !cfg.graph().node_indices().any(is_member) {
            return Self { regions: Table::default(), count: 0 };
        }
        let components = kosaraju_scc(&NodeFiltered::from_fn(cfg.graph(), is_member));
        let mut regions = Table::default();
        for (index, component) in components.iter().enumerate() {
            component.iter().for_each(|&node| regions[Cfg::block(node)] = Some(index as u32));
        }
        Self { regions, count: components.len() }
    }
}
