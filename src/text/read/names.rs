//! The names of values and blocks, and the tables that resolve them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::scan::is_name_byte;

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
        let digits = match text[start..] {
            [b'%', ..] => start + 1,
            [b'b', b'b', ..] => start + 2,
            _ => start,
        };
        let (mut end, mut number) = (digits, 0u32);
        while let Some(digit @ 0..=9) = text.get(end).map(|byte| byte.wrapping_sub(b'0')) {
            (end, number) = (end + 1, number.wrapping_mul(10).wrapping_add(digit.into()));
        }
        if digits == start
            || !(end - digits == 1 || ((2..10).contains(&(end - digits)) && text[digits] != b'0'))
        {
            number = u32::MAX;
        }
        while text.get(end).is_some_and(|&byte| is_name_byte(byte)) {
            (end, number) = (end + 1, u32::MAX);
        }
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
pub(super) struct NameTable<'s, T> {
    source: &'s str,
    numbered: Vec<Option<T>>,
    named: FxHashMap<&'s str, Option<T>>,
}

impl<'s, T: Clone> NameTable<'s, T> {
    /// A table that expects numbers below `limit`.
    pub fn new(source: &'s str, limit: usize) -> Self {
        Self { source, numbered: vec![None; limit], named: FxHashMap::default() }
    }

    #[inline]
    pub fn slot(&mut self, name: Name) -> &mut Option<T> {
        if (name.number as usize) < self.numbered.len() {
            &mut self.numbered[name.number as usize]
        } else {
            self.hashed_slot(name)
        }
    }

    #[inline(never)]
    fn hashed_slot(&mut self, name: Name) -> &mut Option<T> {
        if self.named.capacity() == 0 && name.number().is_none() {
            // Growing a large table step by step would touch twice the memory.
            self.named.reserve(self.numbered.len() / 3);
        }
        self.named.entry(name.text(self.source)).or_default()
    }
}
