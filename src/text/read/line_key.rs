//! Blanking a line's value names and labels, and cutting off its location and comment.
//!
//! This touches every byte of every body, so it looks at thirty-two at a time.

use std::ops::Range;

use super::chunk::Chunk;
use super::names::{Name, Names};
use super::scan::{line_end, skip_spaces, skip_string};
use crate::ir::{Location, SourcePosition, Symbol};

/// What stands for every label in a key.
pub(super) const BLOCK: &str = "bb_";

const CHUNK: usize = 32;

/// A key is padded to at least two chunks, which take in the blanks that align a comment.
const MIN_PADDED: usize = 2 * CHUNK;

/// A part of a padded key.
pub(super) type KeyChunk = [u8; CHUNK];

/// What is left of a line, which is still SIL.
#[derive(Default)]
pub(super) struct LineKey {
    /// The key, and then room to copy a whole chunk where only its start is wanted.
    buffer: Vec<u8>,
    length: usize,
    last_file: Option<Symbol>,
}

impl LineKey {
    /// Makes the key of the line at `start` and adds its names. Returns the line's comment, or an empty
    /// range at its end.
    #[inline(always)]
    pub fn read(&mut self, text: &[u8], start: usize, names: &mut Names) -> Option<Range<usize>> {
        let earlier = names.counts();
        let code_end = self.blank(text, start, names).or_else(|| {
            names.truncate(earlier);
            self.blank_with_more_room(text, start, names)
        })?;
        let end = line_end(text, code_end);
        Some(end.min(code_end + 2)..end)
    }

    #[cold]
    fn blank_with_more_room(&mut self, text: &[u8], start: usize, names: &mut Names) -> Option<usize> {
        // Only a short label grows when it is blanked.
        self.make_room(2 * (line_end(text, start) - start));
        self.blank(text, start, names)
    }

    /// Copies a line up to its comment, and returns that position. `None` if it is unusual, or the buffer too short.
    #[inline(never)]
    fn blank(&mut self, text: &[u8], start: usize, names: &mut Names) -> Option<usize> {
        let mut copier = Copier { text, at: start, key: &mut self.buffer, length: 0, names };
        let code_end;
        (code_end, self.length) =
            if copier.blank_first_name()? { copier.copy_branch() } else { copier.copy_code::<false>() }?;
        Some(code_end)
    }

    #[inline(always)]
    fn make_room(&mut self, length: usize) {
        if self.buffer.len() < length + MIN_PADDED {
            self.buffer.resize(length + 8 * MIN_PADDED, 0);
        }
    }

    /// The key without the blanks at its end.
    pub fn trimmed(&self) -> &[u8] {
        let key = &self.buffer[..self.length];
        let blank_words = key.as_rchunks().1.iter().rev().take_while(|&&word| word == [b' '; 8]).count();
        let key = &key[..key.len() - 8 * blank_words];
        &key[..key.iter().rposition(|byte| !b" \t".contains(byte)).map_or(0, |last| last + 1)]
    }

    /// The key filled up with spaces, so that comparing it takes no search for where the code ends.
    /// The callee's name, from the comment above the line, follows as a second line.
    #[inline(always)]
    pub fn padded(&mut self, callee_name: Option<&str>) -> &[KeyChunk] {
        let end = callee_name.map_or(self.length, |name| self.put_callee_name(name));
        self.make_room(end);
        self.buffer[end..][..MIN_PADDED].fill(b' ');
        self.buffer[..end.next_multiple_of(CHUNK).max(MIN_PADDED)].as_chunks().0
    }

    /// Returns where the name ends.
    #[inline(never)]
    fn put_callee_name(&mut self, name: &str) -> usize {
        self.length = self.trimmed().len();
        let end = self.length + 1 + name.len();
        self.make_room(end);
        self.buffer[self.length] = b'\n';
        self.buffer[self.length + 1..end].copy_from_slice(name.as_bytes());
        end
    }

    /// Takes the location off the key, if it is spaced as the compiler spaces it.
    #[inline(never)]
    pub fn take_location(&mut self) -> Option<Location> {
        let code_end = self.trimmed().len();
        let (mut rest, mut location) = (&self.buffer[..code_end], Location::default());
        let (before, number) = split_number(rest)?;
        if let Some(before) = before.strip_suffix(b", scope ") {
            (rest, location.scope) = (before, Some(number));
        }
        if let Some((before, position)) = split_position(rest, &mut self.last_file) {
            (rest, location.position) = (before, Some(position));
        }
        self.length = Some(rest.trim_ascii_end().len()).filter(|&kept| kept < code_end)?;
        Some(location)
    }
}

/// A line on its way into a key.
struct Copier<'a> {
    text: &'a [u8],
    at: usize,
    key: &'a mut [u8],
    length: usize,
    names: &'a mut Names,
}

impl Copier<'_> {
    #[inline(always)]
    fn room(&mut self, size: usize) -> Option<&mut [u8]> {
        // Offsets fit in 32 bits. Saying so spares a test for overflow.
        let start = self.length as u32 as usize;
        self.key.get_mut(start..start + size)
    }

    /// Puts `blank` in the place of the text up to `end`.
    #[inline(always)]
    fn replace(&mut self, end: usize, blank: &[u8]) -> Option<()> {
        self.room(blank.len())?.copy_from_slice(blank);
        (self.at, self.length) = (end, self.length + blank.len());
        Some(())
    }

    /// Passes over bytes that have been copied with their chunk.
    #[inline(always)]
    fn advance(&mut self, count: usize) {
        (self.at, self.length) = (self.at + count, self.length + count);
    }

    #[inline(always)]
    fn blank_value(&mut self) -> Option<()> {
        let name = Name::after_prefix(self.text, self.at, 1);
        if name.end() == self.at + 1 {
            return self.replace(name.end(), b"%");
        }
        self.names.values.push(name);
        self.replace(name.end(), b"%v")
    }

    #[inline(always)]
    fn blank_label(&mut self, name: Name) -> Option<()> {
        self.names.blocks.push(name);
        self.replace(name.end(), BLOCK.as_bytes())
    }

    /// Blanks the result or the label that a line starts with, and tells whether labels may follow.
    #[inline(always)]
    fn blank_first_name(&mut self) -> Option<bool> {
        let (text, start) = (self.text, self.at);
        if text.get(start) == Some(&b'%') {
            return self.blank_value().map(|()| false);
        }
        let chunk = Chunk::<16>::at(text, start);
        let first = chunk.start();
        let is_label = |name: &Name| name.end() > start && matches!(text.get(name.end()), Some(b':' | b'('));
        if chunk.find(b' ').trailing_zeros() >= chunk.find_any(*b":(").trailing_zeros()
            && !first[0].is_ascii_digit()
            && let Some(name) = Some(Name::at(text, start)).filter(is_label)
        {
            return self.blank_label(name).map(|()| false);
        }
        Some(starts_branch(first))
    }

    #[inline(never)]
    fn copy_branch(self) -> Option<(usize, usize)> {
        self.copy_code::<true>()
    }

    /// Returns where the code ends, and where the key does.
    #[inline(always)]
    fn copy_code<const HAS_LABELS: bool>(mut self) -> Option<(usize, usize)> {
        let text = self.text;
        loop {
            let chunk = Chunk::<CHUNK>::at(text, self.at);
            chunk.copy_to(self.room(CHUNK)?.first_chunk_mut()?);
            // A label follows a space. What follows the last byte is not seen.
            let before_word = || chunk.find(b' ') & (chunk.lower_case() >> 1 | 1 << (CHUNK - 1));
            let stops = chunk.find_any(*b"%\"/\n") | if HAS_LABELS { before_word() } else { 0 };
            if stops == 0 {
                self.advance(CHUNK);
                continue;
            }
            self.advance(stops.trailing_zeros() as usize);
            let (at, byte) = (self.at, text.get(self.at).copied().unwrap_or(b'\n'));
            if byte == b'%' {
                self.blank_value()?;
            } else if byte == b'/' && text.get(at + 1) == Some(&b'/') {
                if !self.is_at_float_note() {
                    return Some((at, self.length));
                }
                self.replace(at + 2, b"//")?;
            } else if byte == b'\n' {
                return Some((at, self.length));
            } else if byte == b'"' {
                let is_one_line = |&end: &usize| memchr::memchr(b'\n', &text[at..end]).is_none();
                let end = skip_string(text, at).filter(|&end| end < at + 6 || text[at + 1] != b'"');
                let end = end.filter(is_one_line)?;
                self.replace(end, &text[at..end])?;
            } else {
                self.advance(1);
                if HAS_LABELS
                    && byte == b' '
                    && let Some(name) = label_at(text, at + 1)
                {
                    self.blank_label(name)?;
                }
            }
        }
    }

    #[inline(always)]
    fn is_at_float_note(&self) -> bool {
        let code = &self.key[..self.length];
        code.starts_with(b"%v = float_literal ")
            && !code.ends_with(b"  ")
            && matches!(self.text[self.at..], [_, _, b' ', b'0'..=b'9' | b'+' | b'-' | b'N', ..])
    }
}

/// Whether a line with this start may name labels. One that is missed is read all the same, only more slowly.
#[inline(always)]
fn starts_branch(start: [u8; 16]) -> bool {
    const STARTS: [[u8; 4]; 7] =
        [*b"br \0", *b"swi\0", *b"try\0", *b"yie\0", *b"che\0", *b"dyn\0", *b"awa\0"];
    let word = u128::from_le_bytes(start) as u32 & 0xFF_FFFF;
    STARTS
        .iter()
        .fold(start.starts_with(b"cond_br"), |found, &each| found | (u32::from_le_bytes(each) == word))
}

/// A lower-case word that ends a clause of a terminator is likely a label. The grammar has the last word.
#[inline(always)]
fn label_at(text: &[u8], start: usize) -> Option<Name> {
    let name = text.get(start)?.is_ascii_lowercase().then(|| Name::at(text, start))?;
    let ends_clause = matches!(text.get(name.end()), Some(b',' | b'(' | b'\n'))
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
