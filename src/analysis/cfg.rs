//! The control-flow graph.

use petgraph::Direction::Incoming;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{Analysis, Facts};
use crate::ir::{Block, Function, Table};

/// The rank of a block that no path reaches.
const UNRANKED: u32 = u32::MAX;

/// A function's blocks and edges. A block's node has the block's index.
#[derive(Clone, Debug)]
pub struct Cfg {
    graph: DiGraph<(), ()>,
    reverse_postorder: Vec<Block>,
    rank: Table<Block, u32>,
    exits: Vec<Block>,
}

impl Cfg {
    /// Builds the graph.
    pub fn new(function: &Function) -> Self {
        let count = function.block_capacity();
        let mut graph = DiGraph::with_capacity(count, function.edge_capacity());
        for _ in 0..count {
            graph.add_node(());
        }
        // Fetched in one sweep, since the walks below would wait for memory at each block of a large function.
        let (mut successors, mut exits) = (Vec::with_capacity(count), Vec::new());
        for block in (0..count).map(Block::new) {
            successors.push(function.successors(block));
            if function.is_exit(block) {
                exits.push(block);
            }
        }
        // petgraph lists a node's edges newest first.
        for block in function.blocks_reversed() {
            for &successor in successors[block.index()].iter().rev() {
                graph.add_edge(Self::node(block), Self::node(successor), ());
            }
        }
        let mut reverse_postorder = postorder(function, &successors);
        reverse_postorder.reverse();
        let mut rank = Table::filled(UNRANKED, count);
        for (index, &block) in reverse_postorder.iter().enumerate() {
            rank[block] = index as u32;
        }
        Self { graph, reverse_postorder, rank, exits }
    }

    /// The graph, for petgraph's algorithms. Erased blocks are nodes with no edges.
    pub fn graph(&self) -> &DiGraph<(), ()> {
        &self.graph
    }

    /// A block's node.
    pub fn node(block: Block) -> NodeIndex {
        NodeIndex::new(block.index())
    }

    /// A node's block.
    pub fn block(node: NodeIndex) -> Block {
        Block::new(node.index())
    }

    /// The targets of a block's terminator, in order and with repeats.
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.graph.neighbors(Self::node(block)).map(Self::block)
    }

    /// The blocks that branch to a block, reachable or not, in the order of the text and once for each edge.
    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> + Clone {
        self.graph.neighbors_directed(Self::node(block), Incoming).map(Self::block)
    }

    /// The blocks that leave the function, reachable or not.
    pub(super) fn exits(&self) -> &[Block] {
        &self.exits
    }

    /// Whether several edges leave a block.
    pub(crate) fn is_fork(&self, block: Block) -> bool {
        self.successors(block).nth(1).is_some()
    }

    /// The source of the only edge into a block.
    pub fn single_predecessor(&self, block: Block) -> Option<Block> {
        let mut predecessors = self.predecessors(block);
        predecessors.next().filter(|_| predecessors.next().is_none())
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// A block's position in [`reverse_postorder`](Self::reverse_postorder); `None` if it is unreachable.
    pub fn rank(&self, block: Block) -> Option<usize> {
        self.is_reachable(block).then(|| self.rank[block] as usize)
    }

    /// Whether a path leads from the entry to a block.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != UNRANKED
    }

    /// Whether it is certain, without a search, that every block is reachable.
    pub(crate) fn reaches_all(&self) -> bool {
        self.reverse_postorder.len() == self.graph.node_count()
    }
}

/// Depth first, taking successors in order. petgraph's walker pushes a node once for each edge instead.
fn postorder(function: &Function, targets: &[&[Block]]) -> Vec<Block> {
    let mut seen = Table::filled(false, function.block_capacity());
    let mut order = Vec::with_capacity(function.block_capacity());
    let mut path = Vec::with_capacity(16);
    if let Some(entry) = function.entry() {
        seen[entry] = true;
        path.push((entry, targets[entry.index()].iter()));
    }
    while let Some((block, successors)) = path.last_mut() {
        match successors.find(|&&successor| !seen[successor]) {
            Some(&next) => {
                seen[next] = true;
                path.push((next, targets[next.index()].iter()));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order
}

impl Analysis for Cfg {
    const READS_ONLY_CFG: bool = true;

    fn compute(function: &Function, _: &Facts) -> Self {
        Self::new(function)
    }
}
