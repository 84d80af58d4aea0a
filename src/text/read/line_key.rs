//! Blanking a line's value names and labels, and cutting off its location and comment.
//!
//! This touches every byte of every body, so it looks at sixteen at a time.

use super::names::{Name, Names};
use super::scan::{Chunk, line_end, skip_spaces, skip_string};
use crate::ir::{Location, SourcePosition, Symbol};

/// What stands for every label in a key.
pub(super) const BLOCK: &str = "bb_";

/// What is left of a line, which is still SIL.
#[derive(Default)]
pub(super) struct LineKey {
    pub bytes: Vec<u8>,
    last_file: Option<Symbol>,
}

impl LineKey {
    /// Makes the key of the line at `start`, and returns where the line ends.
    #[inline]
    pub fn read(&mut self, text: &[u8], start: usize, names: &mut Names) -> Option<usize> {
        self.bytes.clear();
        let first_word = matches!(text[start], b'%' | b'(').then_some(start);
        let code_end =
            match first_word.map_or_else(|| self.label_or_branch(text, start, names), |at| (at, false)) {
                (at, true) => self.copy_code::<true>(text, at, names)?,
                (at, false) => self.copy_code::<false>(text, at, names)?,
            };
        while let Some(b' ' | b'\t') = self.bytes.last() {
            self.bytes.pop();
        }
        let end = line_end(text, code_end);
        names.comment = end.min(code_end + 2)..end;
        Some(end)
    }

    /// Blanks the label that a line defines. Returns where to go on, and whether labels may follow.
    #[inline]
    fn label_or_branch(&mut self, text: &[u8], start: usize, names: &mut Names) -> (usize, bool) {
        let chunk = Chunk::at(text, start);
        let is_label = |name: &Name| name.end() > start && matches!(text.get(name.end()), Some(b':' | b'('));
        let word_end =
            (chunk.find(b' ') | chunk.find(b':') | chunk.find(b'(') | 1 << 16).trailing_zeros() as usize;
        if chunk.bytes.get(word_end) != Some(&b' ')
            && !chunk.bytes[0].is_ascii_digit()
            && let Some(name) = Some(Name::at(text, start)).filter(is_label)
        {
            names.blocks.push(name);
            self.bytes.extend_from_slice(BLOCK.as_bytes());
            return (name.end(), false);
        }
        // A branch that is missing here is read all the same, only more slowly.
        let branches =
            matches!(&chunk.bytes[..3], b"br " | b"swi" | b"try" | b"yie" | b"che" | b"dyn" | b"awa");
        (start, branches || chunk.bytes.starts_with(b"cond_br"))
    }

    /// Copies up to the comment or the end of the line, and returns that position.
    #[inline]
    fn copy_code<const HAS_LABELS: bool>(
        &mut self,
        text: &[u8],
        mut at: usize,
        names: &mut Names,
    ) -> Option<usize> {
        loop {
            let chunk = Chunk::at(text, at);
            let spaces = chunk.find(b' ');
            let stops = chunk.find_any([b'%', b'"', b'/', b'\n'])
                | if HAS_LABELS { spaces } else { spaces & spaces >> 1 };
            let plain = (stops | 1 << 16).trailing_zeros() as usize;
            let length = self.bytes.len() + plain;
            self.bytes.extend_from_slice(&chunk.bytes);
            self.bytes.truncate(length);
            at += plain;
            let end = match chunk.bytes.get(plain) {
                None => continue,
                Some(b'\n') => return Some(at),
                Some(b'%') => match Name::at(text, at) {
                    name if name.end() > at + 1 => {
                        names.values.push(name);
                        self.bytes.extend_from_slice(b"%v");
                        at = name.end();
                        continue;
                    }
                    _ => at + 1,
                },
                Some(b'"') => skip_string(text, at).filter(|&end| end < at + 6 || text[at + 1] != b'"')?,
                Some(b'/') if text.get(at + 1) != Some(&b'/') => at + 1,
                Some(b'/') if self.is_float_note(&text[at..]) => at + 2,
                Some(b'/') => return Some(at),
                Some(_) => match skip_spaces(text, at) {
                    end if text[end..].starts_with(b"//") && end > at + 1 => return Some(end),
                    end if HAS_LABELS && let Some(name) = label_at(text, end) => {
                        names.blocks.push(name);
                        self.bytes.extend(&text[at..end]);
                        self.bytes.extend_from_slice(BLOCK.as_bytes());
                        at = name.end();
                        continue;
                    }
                    end => end,
                },
            };
            self.bytes.extend_from_slice(&text[at..end]);
            at = end;
        }
    }

    fn is_float_note(&self, comment: &[u8]) -> bool {
        matches!(comment, [_, _, b' ', b'0'..=b'9' | b'+' | b'-' | b'N', ..])
            && self.bytes.starts_with(b"%v = float_literal ")
    }

    /// Takes the location off the key, if it is spaced as the compiler spaces it.
    #[inline]
    pub fn take_location(&mut self) -> Option<Location> {
        let (mut rest, mut location) = (&self.bytes[..], Location::default());
        let (before, number) = split_number(rest)?;
        if let Some(before) = before.strip_suffix(b", scope ") {
            (rest, location.scope) = (before, Some(number));
        }
        if let Some((before, position)) = split_position(rest, &mut self.last_file) {
            (rest, location.position) = (before, Some(position));
        }
        let kept = Some(rest.trim_ascii_end().len()).filter(|&kept| kept < self.bytes.len())?;
        self.bytes.truncate(kept);
        Some(location)
    }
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
