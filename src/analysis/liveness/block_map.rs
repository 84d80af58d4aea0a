//! A map from blocks that costs only as much as it holds.

use rustc_hash::FxHashMap;

use crate::ir::{Block, Function};

/// Filling a table of all blocks is cheaper than hashing once the map holds one block in this many.
const TABLE_DENSITY: usize = 256;
/// Likewise for scanning all blocks, against sorting the entries.
const SCAN_DENSITY: usize = 16;
/// Up to this many entries, a search of them all costs less than any index.
const FEW: usize = 20;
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
    Unindexed,
    Sparse(FxHashMap<Block, u32>),
    Dense(Vec<u32>),
}

impl<T: Default> BlockMap<T> {
    pub fn new(function: &Function) -> Self {
        let block_count = function.block_capacity();
        Self {
            entries: Vec::with_capacity(FEW.min(block_count)),
            positions: Positions::Unindexed,
            block_count,
        }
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
            Positions::Unindexed => return self.entries.iter().rposition(|entry| entry.0 == block),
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
        let count = self.entries.len();
        let wants_table = count * TABLE_DENSITY >= self.block_count;
        match self.positions {
            Positions::Unindexed if count < FEW => {}
            Positions::Unindexed if !wants_table => self.reindex(Positions::Sparse(FxHashMap::default())),
            Positions::Unindexed | Positions::Sparse(_) if wants_table => {
                self.reindex(Positions::Dense(vec![ABSENT; self.block_count]));
            }
            _ => {}
        }
        self.positions.set(block, count as u32);
        self.entries.push((block, T::default()));
        count
    }

    fn reindex(&mut self, empty: Positions) {
        self.positions = empty;
        (self.entries.iter().zip(0..)).for_each(|(entry, position)| self.positions.set(entry.0, position));
    }
}

impl Positions {
    #[inline]
    fn set(&mut self, block: Block, position: u32) {
        match self {
            Self::Unindexed => {}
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
