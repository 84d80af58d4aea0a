//! Keeping a function's arenas close to the size of their contents.

use std::sync::Arc;

use super::{Function, InstData, Luggage, Revision};
use crate::ir::Header;
use crate::ir::prefetch::{prefetch, prefetch_one};

/// An arena of more bytes is handed over as it is, and not copied.
const MAX_COPIED: usize = 64 << 10;

/// Appends to an arena, and returns the index. It grows by half, as most edits add little.
#[inline(always)]
pub(super) fn append<T>(arena: &mut Vec<T>, item: T) -> usize {
    let index = arena.len();
    if index == arena.capacity() {
        grow(arena);
    }
    arena.push(item);
    index
}

#[cold]
#[inline(never)]
fn grow<T>(arena: &mut Vec<T>) {
    arena.reserve_exact(arena.len() / 2 + 4);
}

/// Takes an arena's contents. A small one keeps its memory.
fn take_fitted<T>(arena: &mut Vec<T>) -> Vec<T> {
    if arena.is_empty() {
        return Vec::new();
    } else if size_of_val(&arena[..]) > MAX_COPIED {
        return std::mem::take(arena);
    }
    let mut fitted = Vec::with_capacity(arena.len());
    fitted.append(arena);
    fitted
}

impl Function {
    /// Has the processor load a small body all at once. A walk along its lists would wait for each part in turn.
    pub(crate) fn fetch(&self) {
        if size_of_val(&self.insts[..]) <= MAX_COPIED {
            self.fetch_insts();
            prefetch(&self.blocks);
            prefetch(&self.results);
            prefetch(&self.operands);
            prefetch(&self.values);
            prefetch(&self.uses);
        }
    }

    /// As [`fetch`](Self::fetch), for a search that mostly looks at opcodes.
    pub(crate) fn fetch_insts(&self) {
        prefetch_one(&*self.header);
        prefetch(&self.insts[..self.insts.len().min(MAX_COPIED / size_of::<InstData>())]);
    }

    /// Makes room for about this many more instructions.
    pub fn reserve(&mut self, instructions: usize) {
        self.insts.reserve(instructions);
        self.values.reserve(instructions * 3 / 4);
        self.results.reserve(instructions * 3 / 4);
        self.uses.reserve(instructions);
        self.operands.reserve(instructions);
    }

    pub(crate) fn reserve_blocks(&mut self, blocks: usize) {
        self.blocks.reserve(blocks);
        self.successors.reserve(blocks * 3 / 2);
    }

    /// Moves the body to a new function that has no room to spare. This one is left empty, to build another in.
    pub(crate) fn take_body(&mut self, header: Header) -> Self {
        Self {
            has_ownership: header.has_attribute("ossa"),
            header: Arc::new(header),
            first_block: self.first_block.take(),
            last_block: self.last_block.take(),
            blocks: take_fitted(&mut self.blocks),
            insts: take_fitted(&mut self.insts),
            values: take_fitted(&mut self.values),
            uses: take_fitted(&mut self.uses),
            operands: take_fitted(&mut self.operands),
            results: take_fitted(&mut self.results),
            successors: take_fitted(&mut self.successors),
            locations: take_fitted(&mut self.locations),
            other_spellings: take_fitted(&mut self.other_spellings),
            numbering_order: None,
            revision: Revision::default(),
            header_edits: 0,
            kinds: std::mem::take(&mut self.kinds),
            luggage: Luggage::default(),
        }
    }
}
