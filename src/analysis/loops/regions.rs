//! The loop forest as a tree of regions, in which each loop is one node of the graph around it.

use indexmap::IndexSet;

use super::{Loop, Loops};
use crate::analysis::Cfg;
use crate::ir::Block;

/// What a region stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    /// One block.
    Block(Block),
    /// A loop, with its blocks and inner loops as children.
    Loop(Loop),
    /// The root of the tree.
    Function,
}

/// A node of a [`RegionTree`]. Other regions are named by their index in the tree.
#[derive(Clone, Debug)]
pub struct Region {
    /// What it stands for.
    pub kind: RegionKind,
    /// The region that holds it.
    pub parent: Option<usize>,
    /// The regions that it directly holds, in reverse postorder.
    pub children: Vec<usize>,
    /// The siblings with an edge to it.
    pub predecessors: IndexSet<usize>,
    /// Where its edges lead, other than back edges: to siblings, or to regions outside its parent.
    pub successors: IndexSet<usize>,
    /// The children with a back edge to its header.
    pub latches: IndexSet<usize>,
    /// Whether it is entered by irreducible flow or by more than one back edge.
    pub has_irregular_entry: bool,
    /// Whether it is left by irreducible flow or by one of several back edges.
    pub has_irregular_exit: bool,
}

/// The regions of a function: its blocks in reverse postorder, then the function, then its loops.
#[derive(Clone, Debug)]
pub struct RegionTree {
    /// Every region.
    pub regions: Vec<Region>,
    /// The index of the function's region.
    pub root: usize,
}

impl RegionTree {
    /// Builds the tree.
    pub fn new(cfg: &Cfg, loops: &Loops) -> Self {
        let blocks = cfg.reverse_postorder();
        let mut tree = Self { regions: Vec::new(), root: blocks.len() };
        for &block in blocks {
            tree.add(RegionKind::Block(block), Some(tree.index_of(loops.innermost(block))));
        }
        tree.add(RegionKind::Function, None);
        for each in loops.all() {
            tree.add(RegionKind::Loop(each), Some(tree.index_of(loops.parent(each))));
        }
        for (rank, &block) in blocks.iter().enumerate() {
            tree.adopt(rank);
            if let Some(headed) = loops.innermost(block).filter(|&each| loops.header(each) == block) {
                tree.adopt(tree.index_of(Some(headed)));
            }
            cfg.successors(block).for_each(|target| tree.add_edge(cfg, loops, block, target));
        }
        for each in loops.all().rev() {
            tree.gather_exits(each);
            tree.mark_irregular_loop(cfg, loops, each);
        }
        tree
    }

    /// The successors of a region that are outside its parent.
    pub fn exits(&self, index: usize) -> impl Iterator<Item = usize> {
        let region = &self.regions[index];
        region.successors.iter().copied().filter(|&target| self.regions[target].parent != region.parent)
    }

    fn index_of(&self, holder: Option<Loop>) -> usize {
        holder.map_or(self.root, |each| self.root + 1 + each.index())
    }

    fn add(&mut self, kind: RegionKind, parent: Option<usize>) {
        let (children, predecessors, successors, latches) = Default::default();
        self.regions.push(Region {
            kind,
            parent,
            children,
            predecessors,
            successors,
            latches,
            has_irregular_entry: false,
            has_irregular_exit: false,
        });
    }

    fn adopt(&mut self, child: usize) {
        if let Some(parent) = self.regions[child].parent {
            self.regions[parent].children.push(child);
        }
    }

    fn add_edge(&mut self, cfg: &Cfg, loops: &Loops, source: Block, target: Block) {
        let (Some(from), Some(to)) = (cfg.rank(source), cfg.rank(target)) else { return };
        let left = loops.around(source).take_while(|&each| !loops.contains(each, target));
        let outermost = left.last().map_or(from, |each| self.index_of(Some(each)));
        let holder = self.index_of(loops.innermost(target));
        if loops.is_back_edge(source, target) {
            self.regions[holder].latches.insert(outermost);
            return;
        }
        let enters_loop = loops.innermost(target).is_some_and(|each| loops.header(each) == target);
        let entered = if enters_loop { holder } else { to };
        self.regions[from].successors.insert(entered);
        self.regions[entered].predecessors.insert(outermost);
        if to <= from {
            for end in [from, to] {
                (self.regions[end].has_irregular_entry, self.regions[end].has_irregular_exit) = (true, true);
            }
        }
    }

    /// A loop's successors are the exits of its own blocks, and then those of its inner loops.
    fn gather_exits(&mut self, of: Loop) {
        let index = self.index_of(Some(of));
        let mut children = self.regions[index].children.clone();
        children.sort_by_key(|&child| child > self.root);
        self.regions[index].successors = children.into_iter().flat_map(|child| self.exits(child)).collect();
    }

    /// The loops that `of` holds must have been marked.
    fn mark_irregular_loop(&mut self, cfg: &Cfg, loops: &Loops, of: Loop) {
        let (index, header) = (self.index_of(Some(of)), loops.header(of));
        let first = self.regions[index].children[0];
        let latches: Vec<Block> =
            cfg.predecessors(header).filter(|&source| loops.contains(of, source)).collect();
        if latches.len() > 1 {
            self.regions[first].has_irregular_entry = true;
            for latch in latches.into_iter().filter_map(|latch| cfg.rank(latch)) {
                self.regions[latch].has_irregular_exit = true;
            }
        }
        let leaves_irregularly =
            |&child: &usize| self.regions[child].has_irregular_exit && self.exits(child).next().is_some();
        self.regions[index].has_irregular_exit = self.regions[index].children.iter().any(leaves_irregularly);
        self.regions[index].has_irregular_entry = self.regions[first].has_irregular_entry;
    }
}
