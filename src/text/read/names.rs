//! The names of values and blocks.

use std::ops::Range;

use super::chunk::Chunk;
use super::scan::{is_name_byte, skip_name};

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
        let digits = chunk.digits().trailing_ones() as usize;
        let word = u128::from_le_bytes(chunk.start()) as u64;
        let is_number = (1..8).contains(&digits)
            && !is_name_byte((word >> (8 * digits)) as u8)
            && (word as u8 != b'0') | (digits == 1);
        let (end, number) = if is_number {
            (start + prefix + digits, decimal(word << (64 - 8 * digits)))
        } else {
            (skip_name(text, start + prefix), u32::MAX)
        };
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

/// The names in some lines, in the order of the text.
#[derive(Debug, Default)]
pub(super) struct Names {
    /// Results and operands.
    pub values: Vec<Name>,
    pub blocks: Vec<Name>,
}

/// What differs between lines with the same statement.
pub(super) struct LineNames<'a> {
    pub values: &'a [Name],
    pub blocks: &'a [Name],
    /// The text after `//`, which ends where the line does.
    pub comment: Range<usize>,
}

impl Names {
    /// How many values there are, and how many blocks.
    #[inline(always)]
    pub fn counts(&self) -> (usize, usize) {
        (self.values.len(), self.blocks.len())
    }

    /// Goes back to earlier [`counts`](Self::counts).
    pub fn truncate(&mut self, (values, blocks): (usize, usize)) {
        self.values.truncate(values);
        self.blocks.truncate(blocks);
    }
}
