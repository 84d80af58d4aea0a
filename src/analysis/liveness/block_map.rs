//! A map from blocks that costs only as much as it holds.

use rustc_hash::FxHashMap;

use crate::ir::{Block, Function};

/// Filling a table of all blocks is cheaper than hashing once the map holds one block in this many.
const TABLE_DENSITY: usize = 256;
/// Likewise for scanning all blocks, against sorting the entries.
const SCAN_DENSITY: usize = 16;
const ABSENT: u32 = u32::MAX;

/// Its entries keep the order in which they were added.
#[derive(Clone, Debug)]
pub(super) struct BlockMap<T> {
    entries: Vec<(Block, T)>,
    positions: Positions,
    block_count: usize,
}

#[derive(Clone, Debug)]
enum Positions {
    Sparse(FxHashMap<Block, u32>),
    Dense(Vec<u32>),
}

impl<T: Default> BlockMap<T> {
    /// An empty map that suits about `expected` entries.
    pub fn new(function: &Function, expected: usize) -> Self {
        let block_count = function.block_capacity();
        let positions = if expected * TABLE_DENSITY >= block_count {
            Positions::Dense(vec![ABSENT; block_count])
        } else {
            Positions::Sparse(FxHashMap::with_capacity_and_hasher(expected, Default::default()))
        };
        Self { entries: Vec::with_capacity(expected.min(block_count)), positions, block_count }
    }

    pub fn entries(&self) -> &[(Block, T)] {
        &self.entries
    }

    /// Whether a scan of all the function's blocks costs little more than one of the entries.
    pub fn is_dense(&self) -> bool {
        self.entries.len() * SCAN_DENSITY >= self.block_count
    }

    #[inline]
    pub fn position(&self, block: Block) -> Option<usize> {
        let position = match &self.positions {
            Positions::Sparse(positions) => positions.get(&block),
            Positions::Dense(positions) => {
                positions.get(block.index()).filter(|&&position| position != ABSENT)
            }
        };
        position.map(|&position| position as usize)
    }

    #[inline]
    pub fn get(&self, block: Block) -> Option<&T> {
        self.position(block).map(|position| &self.entries[position].1)
    }

    /// A block's entry, which is added if there is none.
    #[inline]
    pub fn entry(&mut self, block: Block) -> &mut T {
        let position = self.position(block).unwrap_or_else(|| self.add(block));
        &mut self.entries[position].1
    }

    fn add(&mut self, block: Block) -> usize {
        if matches!(self.positions, Positions::Sparse(_))
            && self.entries.len() * TABLE_DENSITY >= self.block_count
        {
            self.positions = Positions::Dense(vec![ABSENT; self.block_count]);
            (self.entries.iter().zip(0..))
                .for_each(|(entry, position)| self.positions.set(entry.0, position));
        }
        self.positions.set(block, self.entries.len() as u32);
        self.entries.push((block, T::default()));
        self.entries.len() - 1
    }
}

impl Positions {
    #[inline]
    fn set(&mut self, block: Block, position: u32) {
        match self {
            Self::Sparse(positions) => _ = positions.insert(block, position),
            Self::Dense(positions) => {
                // A block may be newer than the map.
                if block.index() >= positions.len() {
                    positions.resize(block.index() + 1, ABSENT);
                }
                positions[block.index()] = position;
            }
        }
    }
}
