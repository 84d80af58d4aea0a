//! Dominators and post-dominators.
//!
//! This is Lengauer and Tarjan's algorithm with path compression. petgraph's iterative one is
//! quadratic when many blocks share an exit.

use std::ops::Deref;

use petgraph::Direction;

use super::{Analysis, Cfg, Facts};
use crate::ir::{Block, Definition, Function, InstId, Table, Value};

/// A dominator tree, or a forest of them when there are several roots.
#[derive(Clone, Debug)]
pub struct DominatorTree {
    nodes: Table<Block, Option<TreeNode>>,
    preorder: Vec<Block>,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: Option<Block>,
    /// The subtree is `preorder[start..start + size]`.
    start: u32,
    size: u32,
    depth: u32,
}

impl DominatorTree {
    /// The tree of the paths that start at `roots` and follow edges in `direction`.
    pub fn new(cfg: &Cfg, roots: &[Block], direction: Direction) -> Self {
        let search = Search::new(cfg, roots, direction);
        let dominator = search.immediate_dominators(cfg, direction);
        let count = dominator.len();
        let mut size = vec![1; count];
        for number in (1..count).rev() {
            size[dominator[number]] += size[number];
        }
        // A dominator has a smaller number than its children, so it is laid out before them.
        let mut next_free = vec![0; count];
        let mut nodes: Table<Block, Option<TreeNode>> = Table::filled(None, cfg.graph().node_count());
        let mut preorder = search.blocks[1..].to_vec();
        for number in 1..count {
            let start = next_free[dominator[number]];
            next_free[dominator[number]] += size[number];
            next_free[number] = start + 1;
            let parent = (dominator[number] != 0).then(|| search.blocks[dominator[number]]);
            let depth = parent.and_then(|parent| nodes[parent]).map_or(0, |parent| parent.depth + 1);
            nodes[search.blocks[number]] = Some(TreeNode { parent, start, size: size[number], depth });
            preorder[start as usize] = search.blocks[number];
        }
        Self { nodes, preorder }
    }

    /// Whether a root reaches the block.
    pub fn contains(&self, block: Block) -> bool {
        self.nodes[block].is_some()
    }

    /// A block's immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block]?.parent
    }

    /// How many blocks strictly dominate a block.
    pub fn depth(&self, block: Block) -> usize {
        self.nodes[block].map_or(0, |node| node.depth as usize)
    }

    /// Whether every path from a root to `block` goes through `dominator`. A block dominates itself,
    /// and every block dominates one that no root reaches.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        match (self.nodes[dominator], self.nodes[block]) {
            (Some(outer), Some(inner)) => (outer.start..outer.start + outer.size).contains(&inner.start),
            (_, inner) => inner.is_none(),
        }
    }

    /// The blocks of the tree, each directly followed by those that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// A block and those that it dominates, in preorder.
    pub fn subtree(&self, block: Block) -> &[Block] {
        self.nodes[block].map_or(&[], |node| &self.preorder[node.start as usize..][..node.size as usize])
    }

    /// The blocks that a block immediately dominates.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> {
        let mut rest = self.subtree(block).get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.subtree(child).len()..];
            Some(child)
        })
    }
}

/// A depth-first numbering. Number 0 is a made-up root above the real ones.
struct Search {
    blocks: Vec<Block>,
    parents: Vec<usize>,
    numbers: Table<Block, usize>,
    is_root: Table<Block, bool>,
}

impl Search {
    fn new(cfg: &Cfg, roots: &[Block], direction: Direction) -> Self {
        let numbers = Table::filled(0, cfg.graph().node_count());
        let mut search =
            Self { blocks: vec![Block::new(0)], parents: vec![0], numbers, is_root: Table::default() };
        roots.iter().for_each(|&root| search.is_root[root] = true);
        let mut pending: Vec<(Block, usize)> = roots.iter().rev().map(|&root| (root, 0)).collect();
        while let Some((block, parent)) = pending.pop() {
            if search.numbers[block] == 0 {
                let number = search.blocks.len();
                search.numbers[block] = number;
                search.blocks.push(block);
                search.parents.push(parent);
                let first_new = pending.len();
                let next = cfg.graph().neighbors_directed(Cfg::node(block), direction);
                pending.extend(next.map(|node| (Cfg::block(node), number)));
                pending[first_new..].reverse();
            }
        }
        search
    }

    fn immediate_dominators(&self, cfg: &Cfg, direction: Direction) -> Vec<usize> {
        let count = self.blocks.len();
        let mut forest = Forest {
            semi: (0..count).collect(),
            best: (0..count).collect(),
            ancestor: self.parents.clone(),
            path: Vec::new(),
        };
        let mut dominator = vec![0; count];
        // Linked lists of the nodes that wait for their semidominator; 0 ends a list.
        let (mut first_waiting, mut next_waiting) = (vec![0; count], vec![0; count]);
        for number in (0..count).rev() {
            let mut waiting = first_waiting[number];
            while waiting != 0 {
                let best = forest.evaluate(waiting, number);
                dominator[waiting] = if forest.semi[best] < forest.semi[waiting] { best } else { number };
                waiting = next_waiting[waiting];
            }
            if number == 0 {
                break;
            }
            let block = self.blocks[number];
            let mut semi = if self.is_root[block] { 0 } else { self.parents[number] };
            for node in cfg.graph().neighbors_directed(Cfg::node(block), direction.opposite()) {
                let source = self.numbers[Cfg::block(node)];
                if source != 0 {
                    let best = forest.evaluate(source, number);
                    semi = semi.min(forest.semi[best]);
                }
            }
            forest.semi[number] = semi;
            next_waiting[number] = std::mem::replace(&mut first_waiting[semi], number);
        }
        for number in 1..count {
            if dominator[number] != forest.semi[number] {
                dominator[number] = dominator[dominator[number]];
            }
        }
        dominator
    }
}

/// The search tree with compressed paths. Nodes numbered above the current one count as linked.
struct Forest {
    semi: Vec<usize>,
    best: Vec<usize>,
    ancestor: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The node with the smallest semidominator on the linked path above `node`.
    fn evaluate(&mut self, node: usize, current: usize) -> usize {
        let mut top = node;
        while top > current && self.ancestor[top] > current {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(below) = self.path.pop() {
            if self.semi[self.best[top]] < self.semi[self.best[below]] {
                self.best[below] = self.best[top];
            }
            self.ancestor[below] = self.ancestor[top];
            top = below;
        }
        self.best[node]
    }
}

/// Dominance from the entry block.
#[derive(Clone, Debug)]
pub struct Dominators(DominatorTree);

impl Dominators {
    /// Whether `first` runs before `second` on every path to `second`.
    pub fn strictly_dominates(&self, function: &Function, first: InstId, second: InstId) -> bool {
        let (above, below) = (function.block_of(first), function.block_of(second));
        if above == below { function.precedes(first, second) } else { self.dominates(above, below) }
    }

    /// Whether a value is defined on every path to an instruction.
    pub fn is_available(&self, function: &Function, value: Value, at: InstId) -> bool {
        match function.definition(value) {
            Definition::Result(inst, _) => self.strictly_dominates(function, inst, at),
            Definition::Argument(block, _) => self.dominates(block, function.block_of(at)),
            Definition::Undef => true,
        }
    }
}

/// Dominance from the blocks that have no successor, against the edges. Endless loops are not in it.
#[derive(Clone, Debug)]
pub struct PostDominators(DominatorTree);

impl Deref for Dominators {
    type Target = DominatorTree;

    fn deref(&self) -> &DominatorTree {
        &self.0
    }
}

impl Deref for PostDominators {
    type Target = DominatorTree;

    fn deref(&self) -> &DominatorTree {
        &self.0
    }
}

impl Analysis for Dominators {
    const READS_ONLY_CFG: bool = true;

    fn compute(function: &Function, facts: &Facts) -> Self {
        Self(DominatorTree::new(&facts.get(function), function.entry().as_slice(), Direction::Outgoing))
    }
}

impl Analysis for PostDominators {
    const READS_ONLY_CFG: bool = true;

    fn compute(function: &Function, facts: &Facts) -> Self {
        let exits: Vec<Block> =
            function.blocks().filter(|&block| function.successors(block).is_empty()).collect();
        Self(DominatorTree::new(&facts.get(function), &exits, Direction::Incoming))
    }
}
