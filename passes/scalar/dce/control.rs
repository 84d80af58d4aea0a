//! Finding the branches that decide whether a block runs.
//!
//! An edge from `U` to `V` decides about the post-dominators of `V` that lie below `U`'s own. Listing
//! those for every edge is quadratic in nested loops, so the edges wait in a range-minimum tree instead,
//! and each is handed out once.

use std::rc::Rc;

use crate::analysis::{Cfg, PostDominators};
use crate::ir::{Block, Table};

/// The edges out of branches that no block has asked for yet.
pub(super) struct ControlDependence {
    /// The source of each edge, in the post-dominator preorder of the targets.
    sources: Vec<Block>,
    /// For each place in that order, the first edge whose target is there or later.
    first_edges: Vec<u32>,
    /// For each block, the least depth of the source of an edge into one that it post-dominates.
    least_depth_below: Table<Block, u32>,
    tree: Rc<PostDominators>,
    /// A binary tree over the edges, of the least depth of a source. A node may still count an edge that is gone.
    least_depth: Vec<u32>,
}

impl ControlDependence {
    pub(super) fn new(cfg: &Cfg, tree: Rc<PostDominators>) -> Self {
        let order = tree.preorder();
        let (mut sources, mut first_edges) = (Vec::new(), Vec::with_capacity(order.len() + 1));
        let mut least_depth_below = Table::filled(u32::MAX, cfg.graph().node_count());
        for &target in order {
            let first = sources.len();
            first_edges.push(first as u32);
            for source in cfg.predecessors(target).filter(|&source| cfg.is_fork(source)) {
                sources.push(source);
                least_depth_below[target] = least_depth_below[target].min(tree.depth(source) as u32);
            }
            sources[first..].sort_unstable();
        }
        first_edges.push(sources.len() as u32);
        for &block in order.iter().rev() {
            if let Some(parent) = tree.parent(block) {
                least_depth_below[parent] = least_depth_below[parent].min(least_depth_below[block]);
            }
        }

        let leaves = sources.len().next_power_of_two();
        let mut least_depth = vec![u32::MAX; 2 * leaves];
        for (slot, &source) in least_depth[leaves..].iter_mut().zip(&sources) {
            *slot = tree.depth(source) as u32;
        }
        for node in (1..leaves).rev() {
            least_depth[node] = least_depth[2 * node].min(least_depth[2 * node + 1]);
        }
        Self { sources, first_edges, least_depth_below, tree, least_depth }
    }

    /// Adds to `found` the blocks whose branches decide about `block`, unless an earlier call gave them.
    pub(super) fn take_deciders(&mut self, block: Block, found: &mut Vec<Block>) {
        let (span, depth) = (self.tree.span(block), self.tree.depth(block) as u32);
        if self.least_depth_below[block] > depth {
            return;
        }
        let edges = self.first_edges[span.start]..self.first_edges[span.end];
        // Climbing from both ends of the range meets the nodes that make it up.
        let leaves = self.least_depth.len() / 2;
        let (mut left, mut right) = (leaves + edges.start as usize, leaves + edges.end as usize);
        while left < right {
            if left % 2 == 1 {
                self.take(left, depth, found);
            }
            if right % 2 == 1 {
                self.take(right - 1, depth, found);
            }
            (left, right) = (left.div_ceil(2), right / 2);
        }
    }

    #[inline]
    fn take(&mut self, node: usize, depth: u32, found: &mut Vec<Block>) {
        if self.least_depth[node] <= depth {
            self.take_below(node, depth, found);
        }
    }

    fn take_below(&mut self, node: usize, depth: u32, found: &mut Vec<Block>) {
        self.least_depth[node] = if let Some(edge) = node.checked_sub(self.least_depth.len() / 2) {
            found.push(self.sources[edge]);
            u32::MAX
        } else {
            self.take(2 * node, depth, found);
            self.take(2 * node + 1, depth, found);
            self.least_depth[2 * node].min(self.least_depth[2 * node + 1])
        };
    }
}
