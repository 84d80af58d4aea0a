//! Finding the branches that decide whether a block runs.
//!
//! An edge from `U` to `V` decides about the post-dominators of `V` that lie below `U`'s own. Listing
//! those for every edge is quadratic in nested loops, so the edges wait in a range-minimum tree instead,
//! and each is handed out once.

use std::ops::Range;

use crate::analysis::PostDominators;
use crate::ir::{Block, Function, Table};

/// The edges out of branches that no block has asked for yet.
pub(super) struct ControlDependence {
    /// The source of each edge, in the post-dominator preorder of the targets.
    sources: Vec<Block>,
    /// For each block, the edges into those that it post-dominates, and its own depth.
    below: Table<Block, (Range<u32>, u32)>,
    /// A binary tree over the edges, of the least depth of a source. A node may still count an edge that is gone.
    least_depth: Vec<u32>,
}

impl ControlDependence {
    pub(super) fn new(function: &Function, tree: &PostDominators) -> Self {
        let order = tree.preorder();
        let mut position = Table::filled(0, function.block_capacity());
        order.iter().enumerate().for_each(|(index, &block)| position[block] = index);
        let mut edges: Vec<(usize, Block)> = Vec::new();
        for &source in order.iter().filter(|&&block| function.successors(block).len() > 1) {
            let targets = function.successors(source).iter().filter(|&&target| tree.contains(target));
            edges.extend(targets.map(|&target| (position[target], source)));
        }
        edges.sort_unstable();

        let mut first_edges = Vec::with_capacity(order.len() + 1);
        for (index, position) in edges.iter().map(|edge| edge.0).chain([order.len()]).enumerate() {
            first_edges.resize(position + 1, index as u32);
        }
        let mut below = Table::filled((0..0, 0), function.block_capacity());
        for (index, &block) in order.iter().enumerate() {
            let range = first_edges[index]..first_edges[index + tree.subtree(block).len()];
            below[block] = (range, tree.depth(block) as u32);
        }

        let leaves = edges.len().next_power_of_two();
        let mut least_depth = vec![u32::MAX; 2 * leaves];
        for (slot, edge) in least_depth[leaves..].iter_mut().zip(&edges) {
            *slot = tree.depth(edge.1) as u32;
        }
        for node in (1..leaves).rev() {
            least_depth[node] = least_depth[2 * node].min(least_depth[2 * node + 1]);
        }
        Self { sources: edges.into_iter().map(|edge| edge.1).collect(), below, least_depth }
    }

    /// Adds to `found` the blocks whose branches decide about `block`, unless an earlier call gave them.
    pub(super) fn take_deciders(&mut self, block: Block, found: &mut Vec<Block>) {
        let (edges, depth) = self.below[block].clone();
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
