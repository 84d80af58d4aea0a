//! Stretches of code that a live range can step over, so that many long ranges do not cost many walks.
//!
//! A block is the *sequel* of its nearest dominator for which the blocks between the two are closed: every path out
//! of them goes to the sequel or never returns, and no edge from under the sequel leads back to them or to the
//! dominator. A dead end is no sequel. Sequels form chains, and what lies between any two blocks of one is closed.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::analysis::{Analysis, Cfg, DeadEnds, Dominators, Facts};
use crate::ir::{Block, Function, Table};

/// The chains of a function.
pub(in crate::analysis) struct Chains {
    /// Each chain in one piece, from its first block to its last.
    order: Vec<Block>,
    /// Where a block's chain starts in `order`, and where the block is.
    places: Table<Block, (u32, u32)>,
}

/// The edges and returns that leave a block's subtree of the dominator tree.
///
/// A block and one under it have equal outflows only if the very same edges leave both. An edge that leaves only
/// the lower one turns at a greater depth than any that leaves only the upper, so the sums would differ.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Outflow {
    count: i64,
    /// The sum of the depths at which they turn: those of the lowest blocks that dominate both their ends.
    depths: i64,
}

impl Outflow {
    fn of_all(cfg: &Cfg, dominators: &Dominators) -> Table<Block, Self> {
        let mut flows = Table::filled(Self::default(), cfg.graph().node_count());
        cfg.exits().iter().for_each(|&exit| flows[exit].count = 1);
        for &block in dominators.preorder().iter().rev() {
            for target in cfg.successors(block) {
                let turn = dominators.parent(target).filter(|_| !dominators.dominates(target, block));
                let turn = turn.unwrap_or(target);
                // A return turns above the entry block, at 0.
                let depth = dominators.depth(turn) as i64 + 1;
                flows[block].add(Self { count: 1, depths: depth });
                flows[turn].add(Self { count: -1, depths: -depth });
            }
            if let Some(parent) = dominators.parent(block) {
                let own = flows[block];
                flows[parent].add(own);
            }
        }
        flows
    }

    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.depths += other.depths;
    }
}

impl Analysis for Chains {
    const READS_ONLY_CFG: bool = true;

    fn compute(function: &Function, facts: &Facts) -> Self {
        let (dominators, dead_ends) = (facts.get::<Dominators>(function), facts.get::<DeadEnds>(function));
        let flows = Outflow::of_all(&facts.get(function), &dominators);
        let mut sequels = Table::filled(None, function.block_capacity());
        let (mut firsts, mut latest) = (Vec::new(), FxHashMap::default());
        for &block in dominators.preorder() {
            let earlier = (!dead_ends.contains(block)).then(|| latest.insert(flows[block], block)).flatten();
            match earlier.filter(|&earlier| dominators.dominates(earlier, block)) {
                Some(earlier) => sequels[earlier] = Some(block),
                None => firsts.push(block),
            }
        }
        let mut order = Vec::with_capacity(dominators.preorder().len());
        let mut places = Table::filled((0, 0), function.block_capacity());
        for first in firsts {
            let start = order.len() as u32;
            for block in std::iter::successors(Some(first), |&block| sequels[block]) {
                places[block] = (start, order.len() as u32);
                order.push(block);
            }
        }
        Self { order, places }
    }
}

/// Finds the stretches that contain no kept block.
pub(super) struct Shortcuts {
    pub dominators: Rc<Dominators>,
    chains: Rc<Chains>,
    /// The places of the kept blocks in the dominator tree's preorder, sorted.
    kept: Vec<usize>,
}

impl Shortcuts {
    pub fn new(function: &Function, facts: &Facts, kept: impl Iterator<Item = Block>) -> Self {
        let dominators = facts.get::<Dominators>(function);
        let mut kept: Vec<_> = kept
            .filter(|&block| dominators.contains(block))
            .map(|block| dominators.span(block).start)
            .collect();
        kept.sort_unstable();
        Self { dominators, chains: facts.get(function), kept }
    }

    /// The first block of the longest stretch that ends just before a reachable block.
    pub fn start_before(&self, block: Block) -> Option<Block> {
        let (start, place) = self.chains.places[block];
        let earlier = &self.chains.order[start as usize..place as usize];
        let own = self.kept_under(block);
        earlier.get(earlier.partition_point(|&other| self.kept_under(other) > own)).copied()
    }

    fn kept_under(&self, block: Block) -> usize {
        let before = |place| self.kept.partition_point(|&other| other < place);
        let span = self.dominators.span(block);
        before(span.end) - before(span.start)
    }
}
