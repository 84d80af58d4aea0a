//! The names of values and blocks, and the tables that resolve them.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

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

impl Names {
    pub fn clear(&mut self) {
        self.values.clear();
        self.blocks.clear();
    }
}

/// Small numbers index a vector, and other names are hashed.
pub(super) struct NameTable<T> {
    numbered: Vec<Option<T>>,
    /// Each name's first spelling, as a span of the source.
    named: HashTable<(Range<u32>, Option<T>)>,
}

impl<T> Default for NameTable<T> {
    fn default() -> Self {
        Self { numbered: Vec::new(), named: HashTable::new() }
    }
}

impl<T: Clone> NameTable<T> {
    /// Empties the table, for numbers below `limit`.
    pub fn reset(&mut self, limit: usize) {
        self.numbered.clear();
        self.numbered.resize(limit, None);
        self.named.clear();
    }

    #[inline(always)]
    pub fn slot(&mut self, source: &str, name: Name) -> &mut Option<T> {
        if (name.number as usize) < self.numbered.len() {
            &mut self.numbered[name.number as usize]
        } else {
            self.hashed_slot(source.as_bytes(), name)
        }
    }

    #[inline(never)]
    fn hashed_slot(&mut self, source: &[u8], name: Name) -> &mut Option<T> {
        let spelling = |span: &Range<u32>| &source[span.start as usize..span.end as usize];
        let hash = |span: &Range<u32>| FxBuildHasher.hash_one(spelling(span));
        if self.named.is_empty() && name.number().is_none() {
            // Growing a large table step by step would hash each name again.
            self.named.reserve(self.numbered.len() / 3, |entry| hash(&entry.0));
        }
        let span = name.start..name.end;
        let wanted = spelling(&span);
        let entry =
            self.named.entry(hash(&span), |entry| spelling(&entry.0) == wanted, |entry| hash(&entry.0));
        &mut entry.or_insert((span, None)).into_mut().1
    }
}
