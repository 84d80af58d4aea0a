//! Recovering the value numbers of `-emit-sorted-sil`, which reorders blocks but numbers them as they were.

use std::collections::VecDeque;

use crate::ir::Block;

/// How far to look for a block that fits a gap in the numbers.
const SEARCH_LIMIT: usize = 64;

/// The numbers that the text of one function shows.
#[derive(Default)]
pub(super) struct Numbering {
    /// In the order of the text.
    blocks: Vec<NumberedBlock>,
}

#[derive(Clone, Copy)]
struct NumberedBlock {
    block: Block,
    first: Option<u32>,
    size: u32,
}

impl Numbering {
    pub fn clear(&mut self) {
        self.blocks.clear();
    }

    pub fn start_block(&mut self, block: Block) {
        self.blocks.push(NumberedBlock { block, first: None, size: 0 });
    }

    /// Notes that the current block takes `count` more numbers, of which the text may show the first.
    #[inline(always)]
    pub fn advance(&mut self, count: usize, shown: impl FnOnce() -> Option<u32>) {
        let Some(current) = self.blocks.last_mut() else { return };
        if current.first.is_none() {
            current.first = shown().and_then(|number| number.checked_sub(current.size));
        }
        current.size += count as u32;
    }

    /// Whether the numbers that are shown contradict the order of the text.
    pub fn is_reordered(&self) -> bool {
        !self.blocks.iter().filter_map(|each| each.first).is_sorted()
    }

    /// The order in which the blocks were numbered, if the numbers allow one.
    /// A block that shows no number, as when comments have been removed, takes the first gap that it fits.
    pub fn order(&self) -> Option<Box<[Block]>> {
        let (mut numbered, unnumbered): (Vec<NumberedBlock>, Vec<_>) =
            self.blocks.iter().partition(|each| each.first.is_some());
        numbered.sort_by_key(|each| std::cmp::Reverse(each.first));
        let (mut unnumbered, mut order, mut next) = (VecDeque::from(unnumbered), Vec::new(), 0);
        while order.len() < self.blocks.len() {
            let placed = match numbered.last().map_or(Some(u32::MAX), |each| each.first?.checked_sub(next))? {
                0 => numbered.pop()?,
                gap => unnumbered
                    .remove(unnumbered.iter().take(SEARCH_LIMIT).position(|each| each.size <= gap)?)?,
            };
            next += placed.size;
            order.push(placed.block);
        }
        Some(order.into())
    }
}
