//! The names of values and blocks, and the tables that resolve them.

use std::hash::Hasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::chunk::Chunk;
use super::scan::skip_name;

/// A value's name with its `%`, or a label, as a span of the source.
#[derive(Clone, Copy, Debug)]
pub(super) struct Name {
    start: u32,
    end: u32,
    /// The `N` of `%N` or `bbN`, or else `u32::MAX`.
    number: u32,
}

impl Name {
    /// The name that starts at `start`.
    #[inline(always)]
    pub fn at(text: &[u8], start: usize) -> Self {
        match text[start..] {
            [b'%', ..] => Self::after_prefix(text, start, 1),
            [b'b', b'b', ..] => Self::after_prefix(text, start, 2),
            _ => Self { start: start as u32, end: skip_name(text, start) as u32, number: u32::MAX },
        }
    }

    /// The name whose `%` or `bb` is at `start`, and takes `prefix` bytes.
    #[inline(always)]
    pub fn after_prefix(text: &[u8], start: usize, prefix: usize) -> Self {
        let chunk = Chunk::<16>::at(text, start + prefix);
        let length = chunk.name_bytes().trailing_ones();
        let end = if length < 16 { start + prefix + length as usize } else { skip_name(text, start + 16) };
        let word = u128::from_le_bytes(chunk.start()) as u64;
        let is_number = (1..=8).contains(&length)
            && chunk.digits().trailing_ones() == length
            && (word as u8 != b'0' || length == 1);
        let number = if is_number { decimal(word << (64 - 8 * length)) } else { u32::MAX };
        Self { start: start as u32, end: end as u32, number }
    }

    /// The name that fills `range`, which may hold backticks.
    pub fn spanning(text: &[u8], range: Range<usize>) -> Self {
        let plain = Self::at(&text[..range.end], range.start);
        if plain.end() == range.end {
            plain
        } else {
            Self { end: range.end as u32, number: u32::MAX, ..plain }
        }
    }

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    fn len(self) -> usize {
        self.end() - self.start()
    }

    #[inline(always)]
    fn last_digit(self, source: &[u8]) -> Option<u8> {
        Some(source.get(self.end().wrapping_sub(1))?.wrapping_sub(b'0')).filter(|&digit| digit < 10)
    }

    pub fn number(self) -> Option<u32> {
        (self.number != u32::MAX).then_some(self.number)
    }

    pub fn text(self, source: &str) -> &str {
        &source[self.start()..self.end()]
    }
}

/// The value of eight digits, the first in the lowest byte. Neighbours are joined in pairs, three times.
#[inline(always)]
fn decimal(digits: u64) -> u32 {
    let pairs = (digits & 0x0F0F_0F0F_0F0F_0F0F).wrapping_mul(10 << 8 | 1) >> 8;
    let fours = (pairs & 0x00FF_00FF_00FF_00FF).wrapping_mul(100 << 16 | 1) >> 16;
    ((fours & 0x0000_FFFF_0000_FFFF).wrapping_mul(10_000 << 32 | 1) >> 32) as u32
}

/// What differs between lines with the same statement.
#[derive(Debug, Default)]
pub(super) struct Names {
    /// Results and operands, in the order of the text.
    pub values: Vec<Name>,
    pub blocks: Vec<Name>,
    /// The text after `//`.
    pub comment: Range<usize>,
}

/// [`Names`], wherever they are kept.
pub(super) struct LineNames<'a> {
    pub values: &'a [Name],
    pub blocks: &'a [Name],
    pub comment: Range<usize>,
}

impl Names {
    #[inline(always)]
    pub fn borrowed(&self) -> LineNames<'_> {
        LineNames { values: &self.values, blocks: &self.blocks, comment: self.comment.clone() }
    }

    pub fn clear(&mut self) {
        self.values.clear();
        self.blocks.clear();
    }
}

/// Small numbers index a vector, and other names are hashed.
///
/// Names that differ only in a last digit share an entry. Generated names count up, so that keeps the
/// table of a large function small enough for the processor's cache.
pub(super) struct NameTable<T> {
    /// First for the numbers below `limit`, and then for the stems.
    slots: Vec<Option<T>>,
    limit: usize,
    stems: HashTable<Stem>,
}

/// A name without its last digit, if it ends in one.
struct Stem {
    /// Its first sixteen bytes, which as a rule are all.
    head: [u64; 2],
    /// The first name with this stem.
    example: Name,
    first_slot: u32,
}

impl Stem {
    #[inline(always)]
    fn of(source: &[u8], name: Name) -> Self {
        let length = name.len() - usize::from(name.last_digit(source).is_some());
        let bytes = u128::from_le_bytes(Chunk::<16>::at(source, name.start()).start());
        let head = if length < 16 { bytes & !(u128::MAX << (8 * length)) } else { bytes };
        Self { head: [head as u64, (head >> 64) as u64], example: name, first_slot: 0 }
    }

    /// What follows the head.
    fn tail(&self, source: &[u8]) -> impl Iterator<Item = u8> {
        let (name, has_digit) = (self.example, self.example.last_digit(source).is_some());
        let (start, end) = (name.start() + 16, name.end() - usize::from(has_digit));
        source.get(start..end).unwrap_or_default().iter().copied()
    }

    #[inline(always)]
    fn hash(&self, source: &[u8]) -> u64 {
        let mut hasher = FxHasher::default();
        self.head.into_iter().for_each(|word| hasher.write_u64(word));
        if self.example.len() > 16 {
            self.tail(source).for_each(|byte| hasher.write_u8(byte));
        }
        hasher.finish()
    }

    #[inline(always)]
    fn is(&self, other: &Self, source: &[u8]) -> bool {
        (self.head, self.example.len()) == (other.head, other.example.len())
            && (self.example.len() <= 16 || self.tail(source).eq(other.tail(source)))
    }
}

impl<T> Default for NameTable<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), limit: 0, stems: HashTable::new() }
    }
}

impl<T: Copy> NameTable<T> {
    /// Empties the table, for numbers below `limit`.
    pub fn reset(&mut self, limit: usize) {
        self.slots.clear();
        self.slots.resize(limit, None);
        self.limit = limit;
        self.stems.clear();
    }

    #[inline(always)]
    pub fn slot(&mut self, source: &str, name: Name) -> &mut Option<T> {
        let number = name.number as usize;
        let index = if number < self.limit { number } else { self.hashed_index(source.as_bytes(), name) };
        &mut self.slots[index]
    }

    #[inline(never)]
    fn hashed_index(&mut self, source: &[u8], name: Name) -> usize {
        let (mut stem, digit) = (Stem::of(source, name), name.last_digit(source));
        let hash = stem.hash(source);
        let first_slot = match self.stems.find(hash, |other| other.is(&stem, source)) {
            Some(found) => found.first_slot,
            None => {
                stem.first_slot = self.slots.len() as u32;
                self.slots.extend_from_slice(&[None; 10][..if digit.is_some() { 10 } else { 1 }]);
                self.stems.insert_unique(hash, stem, |stem| stem.hash(source)).get().first_slot
            }
        };
        first_slot as usize + usize::from(digit.unwrap_or(0))
    }
}
