//! Blanking a line's value names and labels, and cutting off its location and comment.
//!
//! This touches every byte of every body, so it looks at thirty-two at a time.

use super::chunk::Chunk;
use super::names::{Name, Names};
use super::scan::{line_end, skip_blanks_back, skip_spaces, skip_string};
use crate::ir::{Location, SourcePosition, Symbol};

/// What stands for every label in a key.
pub(super) const BLOCK: &str = "bb_";

const CHUNK: usize = 32;

/// What is left of a line, which is still SIL.
#[derive(Default)]
pub(super) struct LineKey {
    /// The key, and then room to copy a whole chunk where only its start is wanted.
    buffer: Vec<u8>,
    length: usize,
    last_file: Option<Symbol>,
}

impl LineKey {
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) {
        self.length = put(&mut self.buffer, self.length, bytes);
    }

    /// Makes the key of the line at `start`, and returns where the line ends.
    #[inline(always)]
    pub fn read(&mut self, text: &[u8], start: usize, names: &mut Names) -> Option<usize> {
        self.length = 0;
        let (at, has_labels) = self.read_first_name(text, start, names);
        let code_end = if has_labels {
            self.copy_branch(text, at, names)?
        } else {
            self.copy_code::<false>(text, at, names)?
        };
        // The blanks before the comment were copied with the rest.
        self.length = self.length.saturating_sub(code_end - skip_blanks_back(text, code_end));
        let end = line_end(text, code_end);
        names.comment = end.min(code_end + 2)..end;
        Some(end)
    }

    /// Blanks the result or the label that a line starts with. Returns where to go on, and whether labels may follow.
    #[inline(always)]
    fn read_first_name(&mut self, text: &[u8], start: usize, names: &mut Names) -> (usize, bool) {
        let chunk = Chunk::<16>::at(text, start);
        let first = chunk.start();
        if first[0] == b'%' {
            let name = Name::after_prefix(text, start, 1);
            if name.end() == start + 1 {
                return (start, false);
            }
            names.values.push(name);
            self.push(b"%v");
            return (name.end(), false);
        }
        let word_end = start + chunk.name_bytes().trailing_ones() as usize;
        let is_label = |name: &Name| name.end() > start && matches!(text.get(name.end()), Some(b':' | b'('));
        if text.get(word_end) != Some(&b' ')
            && !first[0].is_ascii_digit()
            && let Some(name) = Some(Name::at(text, start)).filter(is_label)
        {
            names.blocks.push(name);
            self.push(BLOCK.as_bytes());
            return (name.end(), false);
        }
        // A branch that is missing here is read all the same, only more slowly.
        let branches = matches!(&first[..3], b"br " | b"swi" | b"try" | b"yie" | b"che" | b"dyn" | b"awa");
        (start, branches || first.starts_with(b"cond_br"))
    }

    #[inline(never)]
    fn copy_branch(&mut self, text: &[u8], at: usize, names: &mut Names) -> Option<usize> {
        self.copy_code::<true>(text, at, names)
    }

    /// Copies up to the comment or the end of the line, and returns that position.
    #[inline(always)]
    fn copy_code<const HAS_LABELS: bool>(
        &mut self,
        text: &[u8],
        mut at: usize,
        names: &mut Names,
    ) -> Option<usize> {
        let mut length = self.length;
        loop {
            let chunk = Chunk::<CHUNK>::at(text, at);
            chunk.copy_to(room(&mut self.buffer, length, CHUNK).first_chunk_mut()?);
            // A label follows a space. What follows the last byte is not seen.
            let before_word = || chunk.find(b' ') & (chunk.name_bytes() >> 1 | 1 << (CHUNK - 1));
            let stops =
                chunk.find_any([b'%', b'"', b'/', b'\n']) | if HAS_LABELS { before_word() } else { 0 };
            if stops == 0 {
                (at, length) = (at + CHUNK, length + CHUNK);
                continue;
            }
            let plain = stops.trailing_zeros() as usize;
            (at, length) = (at + plain, length + plain);
            let byte = text.get(at).copied().unwrap_or(b'\n');
            let kept = if byte == b'%' {
                let name = Name::after_prefix(text, at, 1);
                if name.end() > at + 1 {
                    names.values.push(name);
                    (at, length) = (name.end(), put(&mut self.buffer, length, b"%v"));
                    continue;
                }
                1
            } else if byte == b'"' {
                skip_string(text, at).filter(|&end| end < at + 6 || text[at + 1] != b'"')? - at
            } else if HAS_LABELS && byte == b' ' {
                (at, length) = (at + 1, length + 1);
                if let Some(name) = label_at(text, at) {
                    names.blocks.push(name);
                    (at, length) = (name.end(), put(&mut self.buffer, length, BLOCK.as_bytes()));
                }
                continue;
            } else if byte == b'/' && text.get(at + 1) != Some(&b'/') {
                1
            } else if byte == b'/' && self.is_float_note(length, &text[at..]) {
                2
            } else {
                self.length = length;
                return Some(at);
            };
            (at, length) = (at + kept, put(&mut self.buffer, length, &text[at..at + kept]));
        }
    }

    #[inline(always)]
    fn is_float_note(&self, length: usize, comment: &[u8]) -> bool {
        matches!(comment, [_, _, b' ', b'0'..=b'9' | b'+' | b'-' | b'N', ..])
            && self.buffer[..length].starts_with(b"%v = float_literal ")
            && !self.buffer[..length].ends_with(b"  ")
    }

    /// Takes the location off the key, if it is spaced as the compiler spaces it.
    #[inline(always)]
    pub fn take_location(&mut self) -> Option<Location> {
        let mut rest = self.bytes();
        while let [before @ .., b'0'..=b'9'] = rest {
            rest = before;
        }
        let may_have_one = rest.len() < self.length && matches!(rest, [.., b':'] | [.., b'e', b' ']);
        may_have_one.then(|| self.take_numbered_clauses())?
    }

    #[inline(never)]
    fn take_numbered_clauses(&mut self) -> Option<Location> {
        let (mut rest, mut location) = (&self.buffer[..self.length], Location::default());
        let (before, number) = split_number(rest)?;
        if let Some(before) = before.strip_suffix(b", scope ") {
            (rest, location.scope) = (before, Some(number));
        }
        if let Some((before, position)) = split_position(rest, &mut self.last_file) {
            (rest, location.position) = (before, Some(position));
        }
        self.length = Some(rest.trim_ascii_end().len()).filter(|&kept| kept < self.length)?;
        Some(location)
    }
}

/// The part of a buffer that is `size` bytes long from `start`. The buffer grows to have it.
#[inline(always)]
fn room(buffer: &mut Vec<u8>, start: usize, size: usize) -> &mut [u8] {
    let start = start as u32 as usize;
    if start + size > buffer.len() {
        grow(buffer, start + size);
    }
    &mut buffer[start..start + size]
}

#[cold]
#[inline(never)]
fn grow(buffer: &mut Vec<u8>, needed: usize) {
    buffer.resize(2 * needed, 0);
}

/// Writes `bytes` at `start`, and returns where they end.
#[inline(always)]
fn put(buffer: &mut Vec<u8>, start: usize, bytes: &[u8]) -> usize {
    room(buffer, start, bytes.len()).copy_from_slice(bytes);
    start + bytes.len()
}

/// A lower-case word that ends a clause of a terminator is likely a label. The grammar has the last word.
fn label_at(text: &[u8], start: usize) -> Option<Name> {
    let name = text.get(start)?.is_ascii_lowercase().then(|| Name::at(text, start))?;
    let ends_clause = matches!(text.get(name.end()), Some(b',' | b'('))
        || matches!(text[skip_spaces(text, name.end())..], [] | [b'\n' | b'/' | b'!', ..]);
    (ends_clause && &text[start..name.end()] != b"undef").then_some(name)
}

#[inline]
fn split_number(text: &[u8]) -> Option<(&[u8], u32)> {
    let count = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (rest, digits) = text.split_at(text.len() - count);
    (1..10)
        .contains(&count)
        .then(|| (rest, digits.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'))))
}

fn split_position<'t>(text: &'t [u8], last_file: &mut Option<Symbol>) -> Option<(&'t [u8], SourcePosition)> {
    let (before, column) = split_number(text)?;
    let (before, line) = split_number(before.strip_suffix(b":")?)?;
    let before = before.strip_suffix(b"\":")?;
    let quote = memchr::memrchr(b'"', before)?;
    let (before, name) = (&before[..quote], &before[quote + 1..]);
    let implicit = before.strip_suffix(b", loc * ");
    let before = implicit.or_else(|| before.strip_suffix(b", loc "))?;
    if last_file.is_none_or(|file| file.as_bytes() != name) {
        *last_file = Some(Symbol::new(str::from_utf8(name).ok()?));
    }
    Some((before, SourcePosition { file: (*last_file)?, line, column, is_implicit: implicit.is_some() }))
}
