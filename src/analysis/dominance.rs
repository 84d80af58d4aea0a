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
    nodes: Table<Block, TreeNode>,
    preorder: Vec<Block>,
}

/// Its size is 0 for a block that no root reaches.
#[derive(Clone, Copy, Debug, Default)]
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
        let mut search = Search::new(cfg, roots, direction);
        search.find_dominators(cfg, direction);
        drop(search.numbers);
        let vertices = search.vertices;

        // A dominator has a smaller number than its children. For now, `start` counts from the parent's end.
        let mut nodes = Table::filled(TreeNode::default(), cfg.graph().node_count());
        let mut total = 0;
        for &Vertex { block, dominator, .. } in vertices[1..].iter().rev() {
            let parent = (dominator != 0).then(|| vertices[dominator as usize].block);
            let size = nodes[block].size + 1;
            let siblings = parent.map_or(&mut total, |parent| &mut nodes[parent].size);
            *siblings += size;
            nodes[block] = TreeNode { parent, start: *siblings, size, depth: 0 };
        }
        let mut preorder = vec![Block::new(0); total as usize];
        for &Vertex { block, .. } in &vertices[1..] {
            let above = nodes[block].parent.map(|parent| nodes[parent]);
            let (end, depth) = above.map_or((total, 0), |it| (it.start + it.size, it.depth + 1));
            let node = &mut nodes[block];
            (node.start, node.depth) = (end - node.start, depth);
            preorder[node.start as usize] = block;
        }
        Self { nodes, preorder }
    }

    /// Whether a root reaches the block.
    pub fn contains(&self, block: Block) -> bool {
        self.nodes[block].size > 0
    }

    /// A block's immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// How many blocks strictly dominate a block.
    pub fn depth(&self, block: Block) -> usize {
        self.nodes[block].depth as usize
    }

    /// Whether every path from a root to `block` goes through `dominator`. A block dominates itself,
    /// and every block dominates one that no root reaches.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        !self.contains(block) || self.span(dominator).contains(&self.span(block).start)
    }

    /// The blocks of the tree, each directly followed by those that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// A block and those that it dominates, in preorder.
    pub fn subtree(&self, block: Block) -> &[Block] {
        &self.preorder[self.span(block)]
    }

    /// Where a block's [`subtree`](Self::subtree) lies in the [`preorder`](Self::preorder).
    pub(crate) fn span(&self, block: Block) -> std::ops::Range<usize> {
        let TreeNode { start, size, .. } = self.nodes[block];
        start as usize..(start + size) as usize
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

/// A block in a depth-first numbering. Other blocks are named by their numbers.
#[derive(Clone, Copy)]
struct Vertex {
    block: Block,
    /// Its parent in the search, and later a higher ancestor, as paths are compressed.
    ancestor: u32,
    semidominator: u32,
    /// The vertex with the smallest semidominator on the path up to `ancestor`.
    best: u32,
    dominator: u32,
    /// The list of the vertices that wait for this one, their semidominator; 0 ends it.
    first_waiting: u32,
    next_waiting: u32,
}

impl Vertex {
    fn new(block: Block, number: u32, parent: u32) -> Self {
        Self {
            block,
            ancestor: parent,
            semidominator: parent,
            best: number,
            dominator: parent,
            first_waiting: 0,
            next_waiting: 0,
        }
    }
}

/// A depth-first search. Number 0 is a made-up root above the real ones.
struct Search {
    vertices: Vec<Vertex>,
    numbers: Table<Block, u32>,
    path: Vec<u32>,
}

impl Search {
    fn new(cfg: &Cfg, roots: &[Block], direction: Direction) -> Self {
        let count = cfg.graph().node_count();
        let (mut vertices, mut numbers) = (Vec::with_capacity(count + 1), Table::filled(0, count));
        vertices.push(Vertex::new(Block::new(0), 0, 0));
        let mut pending = Vec::with_capacity(16);
        pending.extend(roots.iter().rev().map(|&root| (root, 0)));
        while let Some((block, parent)) = pending.pop() {
            if numbers[block] == 0 {
                let (number, first_new) = (vertices.len() as u32, pending.len());
                numbers[block] = number;
                vertices.push(Vertex::new(block, number, parent));
                for node in cfg.graph().neighbors_directed(Cfg::node(block), direction) {
                    pending.push((Cfg::block(node), number));
                }
                pending[first_new..].reverse();
            }
        }
        roots.iter().for_each(|&root| vertices[numbers[root] as usize].semidominator = 0);
        Self { vertices, numbers, path: Vec::new() }
    }

    fn at(&mut self, number: u32) -> &mut Vertex {
        &mut self.vertices[number as usize]
    }

    fn find_dominators(&mut self, cfg: &Cfg, direction: Direction) {
        for number in (0..self.vertices.len() as u32).rev() {
            let Vertex { block, ancestor: parent, mut semidominator, first_waiting: mut waiting, .. } =
                *self.at(number);
            while waiting != 0 {
                let best = self.evaluate(waiting, number);
                self.at(waiting).dominator = if self.at(best).semidominator < number { best } else { number };
                waiting = self.at(waiting).next_waiting;
            }
            if number == 0 {
                break;
            }
            for node in cfg.graph().neighbors_directed(Cfg::node(block), direction.opposite()) {
                let source = self.numbers[Cfg::block(node)];
                if source > number {
                    let best = self.evaluate(source, number);
                    semidominator = semidominator.min(self.at(best).semidominator);
                } else if source != 0 {
                    semidominator = semidominator.min(source);
                }
            }
            self.at(number).semidominator = semidominator;
            // A parent that is the semidominator is the dominator too.
            if semidominator != parent {
                self.at(number).next_waiting =
                    std::mem::replace(&mut self.at(semidominator).first_waiting, number);
            }
        }
        for number in 1..self.vertices.len() as u32 {
            let Vertex { dominator, semidominator, .. } = *self.at(number);
            if dominator != semidominator {
                self.at(number).dominator = self.at(dominator).dominator;
            }
        }
    }

    /// The vertex with the smallest semidominator on the path from `start` up through numbers above `current`.
    fn evaluate(&mut self, start: u32, current: u32) -> u32 {
        let mut top = start;
        while self.at(top).ancestor > current {
            self.path.push(top);
            top = self.at(top).ancestor;
        }
        while let Some(below) = self.path.pop() {
            let (Vertex { best, ancestor, .. }, own_best) = (*self.at(top), self.at(below).best);
            if self.at(best).semidominator < self.at(own_best).semidominator {
                self.at(below).best = best;
            }
            self.at(below).ancestor = ancestor;
            top = below;
        }
        self.at(start).best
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
        let cfg = facts.get::<Cfg>(function);
        let exits: Vec<Block> =
            function.blocks().filter(|&block| cfg.successors(block).next().is_none()).collect();
        Self(DominatorTree::new(&cfg, &exits, Direction::Incoming))
    }
}
