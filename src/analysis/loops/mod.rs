//! Natural loops, nested as a forest.
//!
//! A cycle with several entries (irreducible flow) is not a loop. Its blocks belong to the loop around it.

mod regions;

use std::cell::OnceCell;
use std::num::NonZeroU32;
use std::ops::Range;

pub use regions::{Region, RegionKind, RegionTree};

use super::{Analysis, Cfg, Dominators, Facts};
use crate::ir::{Block, Function, Table};

/// A loop of a [`Loops`] forest. Outer loops are numbered before the loops that they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(NonZeroU32);

impl Loop {
    // Stored plus one, so that an `Option` of it takes no more room.
    fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// The position in [`Loops::all`].
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Debug)]
struct LoopData {
    parent: Option<Loop>,
    /// Where the loop's blocks are in `Loops::order`.
    span: Range<usize>,
}

/// The loops of a function.
#[derive(Clone, Debug)]
pub struct Loops {
    loops: Vec<LoopData>,
    innermost: Table<Block, Option<Loop>>,
    order: Vec<Block>,
    /// Where each block is in `order`. An unreachable one is past its end.
    place: Table<Block, u32>,
    exits: OnceCell<Vec<Vec<Block>>>,
    is_reducible: bool,
}

impl Loops {
    /// The loops, each directly followed by those that it holds.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        (0..self.loops.len()).map(Loop::new)
    }

    /// The reachable blocks in a reverse postorder that keeps the blocks of each loop together.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Whether every cycle is a loop, so that only back edges lead backwards in [`order`](Self::order).
    pub fn is_reducible(&self) -> bool {
        self.is_reducible
    }

    /// The smallest loop that holds a block.
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loop directly around a loop.
    pub fn parent(&self, of: Loop) -> Option<Loop> {
        self.loops[of.index()].parent
    }

    /// The loops that hold a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost(block), |&inner| self.parent(inner))
    }

    /// The only block through which a loop is entered.
    pub fn header(&self, of: Loop) -> Block {
        self.blocks(of)[0]
    }

    /// The blocks of a loop and of the loops that it holds, the header first.
    pub fn blocks(&self, of: Loop) -> &[Block] {
        &self.order[self.loops[of.index()].span.clone()]
    }

    /// Whether a loop holds a block, at any depth.
    pub fn contains(&self, of: Loop, block: Block) -> bool {
        self.loops[of.index()].span.contains(&(self.place[block] as usize))
    }

    /// Whether the edge from `source` to `target` starts another iteration of a loop.
    pub fn is_back_edge(&self, source: Block, target: Block) -> bool {
        self.innermost(target).is_some_and(|of| self.header(of) == target && self.contains(of, source))
    }

    /// The targets of the edges that leave a loop, once for each edge.
    pub fn exits(&self, cfg: &Cfg, of: Loop) -> &[Block] {
        let find_all = || {
            let mut exits = vec![Vec::new(); self.loops.len()];
            for &source in &self.order {
                for target in cfg.successors(source) {
                    let left = self.around(source).take_while(|&each| !self.contains(each, target));
                    left.for_each(|each| exits[each.index()].push(target));
                }
            }
            exits
        };
        &self.exits.get_or_init(find_all)[of.index()]
    }

    /// Lays the blocks out, given the header of the loop that directly holds each block or inner loop.
    fn arrange(cfg: &Cfg, nest: &Nest, capacity: usize) -> Self {
        let mut loops = Self {
            loops: Vec::new(),
            innermost: Table::filled(None, capacity),
            order: Vec::with_capacity(cfg.reverse_postorder().len()),
            place: Table::filled(u32::MAX, capacity),
            exits: OnceCell::new(),
            is_reducible: !nest.has_other_cycles,
        };
        // What each loop holds directly is a list, in reverse postorder.
        let (mut first_member, mut next_member) =
            (Table::<Block, _>::default(), Table::filled(None, capacity));
        let mut outermost = None;
        for &block in cfg.reverse_postorder().iter().rev() {
            next_member[block] =
                nest.holder[block].map_or(&mut outermost, |it| &mut first_member[it]).replace(block);
        }
        let mut pending: Vec<_> = outermost.map(|block| (block, None)).into_iter().collect();
        while let Some((block, mut holder)) = pending.pop() {
            if let Some(sibling) = next_member[block] {
                pending.push((sibling, holder));
            }
            let place = loops.order.len();
            if nest.is_header[block] {
                loops.loops.push(LoopData { parent: holder, span: place..place });
                holder = Some(Loop::new(loops.loops.len() - 1));
                pending.extend(first_member[block].map(|member| (member, holder)));
            }
            if let Some(holder) = holder {
                loops.loops[holder.index()].span.end = place + 1;
            }
            (loops.innermost[block], loops.place[block]) = (holder, place as u32);
            loops.order.push(block);
        }
        for inner in loops.all().rev() {
            if let Some(outer) = loops.parent(inner) {
                let inner_end = loops.loops[inner.index()].span.end;
                let end = &mut loops.loops[outer.index()].span.end;
                *end = inner_end.max(*end);
            }
        }
        loops
    }
}

/// Loops while they are found, inner ones first. A header stands for its whole loop.
#[derive(Default)]
struct Nest {
    has_other_cycles: bool,
    is_header: Table<Block, bool>,
    holder: Table<Block, Option<Block>>,
    /// Leads towards the header of the largest loop found so far around a block.
    shortcut: Table<Block, Option<Block>>,
}

impl Nest {
    fn outermost(&mut self, block: Block) -> Block {
        let top = std::iter::successors(Some(block), |&each| self.shortcut[each]).last().unwrap_or(block);
        let mut on_path = block;
        while let Some(next) = self.shortcut[on_path] {
            self.shortcut[on_path] = Some(top);
            on_path = next;
        }
        top
    }

    /// Gathers what reaches the latches without passing the header.
    fn add_loop(&mut self, cfg: &Cfg, header: Block, pending: &mut Vec<Block>) {
        self.is_header[header] = true;
        while let Some(block) = pending.pop() {
            let member = self.outermost(block);
            if member != header {
                (self.holder[member], self.shortcut[member]) = (Some(header), Some(header));
                pending.extend(cfg.predecessors(member).filter(|&source| cfg.is_reachable(source)));
            }
        }
    }
}

impl Analysis for Loops {
    const READS_ONLY_CFG: bool = true;

    fn compute(function: &Function, facts: &Facts) -> Self {
        let cfg = facts.get::<Cfg>(function);
        let dominators = std::cell::LazyCell::new(|| facts.get::<Dominators>(function));
        let (mut nest, mut latches) = (Nest::default(), Vec::new());
        for &header in cfg.reverse_postorder().iter().rev() {
            for source in cfg.predecessors(header).filter(|&source| cfg.rank(source) >= cfg.rank(header)) {
                if dominators.dominates(header, source) {
                    latches.push(source);
                } else {
                    nest.has_other_cycles = true;
                }
            }
            if !latches.is_empty() {
                nest.add_loop(&cfg, header, &mut latches);
            }
        }
        Self::arrange(&cfg, &nest, function.block_capacity())
    }
}
