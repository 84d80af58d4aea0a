//! The buffer that SIL text is printed into.
//!
//! Most of what is printed is a few bytes long, where `fmt` or a call to `memcpy` would dominate. So
//! this writes blocks of fixed size, and goes on after the part that is wanted.

use unicode_width::UnicodeWidthChar;
use wide::u8x16;

use crate::ir::{SourcePosition, Template};

/// The column at which the compiler starts a comment, if the line leaves room.
const COMMENT_COLUMN: usize = 50;

/// The digits of each number below 1,000, and in the last byte how many they are.
const SMALL_NUMBERS: [[u8; 4]; 1000] = {
    let (mut table, mut number) = ([[0; 4]; 1000], 0);
    while number < 1000 {
        let (hundreds, tens, ones) =
            (b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8);
        table[number] = match number {
            0..10 => [ones, 0, 0, 1],
            10..100 => [tens, ones, 0, 2],
            _ => [hundreds, tens, ones, 3],
        };
        number += 1;
    }
    table
};

/// UTF-8 text being printed.
#[derive(Debug, Default)]
pub(super) struct Out {
    /// The text, and then room for more.
    bytes: Vec<u8>,
    length: usize,
}

impl Out {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), length: 0 }
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    pub fn into_string(mut self) -> String {
        self.bytes.truncate(self.length);
        String::from_utf8(self.bytes).expect("only whole strings are appended")
    }

    /// So many bytes after the text.
    #[inline(always)]
    fn room(&mut self, size: usize) -> &mut [u8] {
        let wanted = self.length..self.length.strict_add(size);
        if wanted.end <= self.bytes.len() { &mut self.bytes[wanted] } else { &mut self.grow(size)[..size] }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, size: usize) -> &mut [u8] {
        self.bytes.resize(self.length + size + (self.length / 4).clamp(256, 4096), 0);
        &mut self.bytes[self.length..]
    }

    #[inline(always)]
    fn start_of(&mut self, block: &[u8], length: usize) -> &mut Self {
        let end = self.length + length;
        self.room(block.len()).copy_from_slice(block);
        self.length = end;
        self
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.start_of(text.as_bytes(), text.len())
    }

    /// A part of a template's text.
    #[inline(always)]
    pub fn run(&mut self, template: &Template, start: usize, end: usize) -> &mut Self {
        let text = template.text.as_bytes();
        match end - start {
            length @ ..=Template::PADDING => self.start_of(&text[start..start + Template::PADDING], length),
            length => self.start_of(&text[start..end], length),
        }
    }

    #[inline(always)]
    pub fn number(&mut self, number: u32) -> &mut Self {
        self.number_between("", number, "")
    }

    /// A number between two short texts, for one look at the room that is left.
    #[inline(always)]
    pub fn number_between(&mut self, before: &str, number: u32, after: &str) -> &mut Self {
        let (digits, count) = match SMALL_NUMBERS.get(number as usize) {
            Some(&digits) => (u32::from_le_bytes(digits).into(), digits[3].into()),
            None if number < 100_000_000 => up_to_eight_digits(number),
            None => return self.huge_number_between(before, number, after),
        };
        let (start, end) = (self.length, before.len() + count % 16);
        let room = self.room(before.len() + 16 + after.len());
        room[..before.len()].copy_from_slice(before.as_bytes());
        room[before.len()..][..8].copy_from_slice(&u64::to_le_bytes(digits));
        room[end..][..after.len()].copy_from_slice(after.as_bytes());
        self.length = start + end + after.len();
        self
    }

    #[cold]
    fn huge_number_between(&mut self, before: &str, number: u32, after: &str) -> &mut Self {
        self.text(&format!("{before}{number}{after}"))
    }

    pub fn blank_lines(&mut self, count: usize) {
        (0..count).for_each(|_| _ = self.text("\n"));
    }

    /// `loc "file":line:column`
    pub fn position(&mut self, position: SourcePosition) -> &mut Self {
        self.text(if position.is_implicit { "loc * \"" } else { "loc \"" }).text(&position.file);
        self.number_between("\":", position.line, ":").number(position.column)
    }

    /// Pads the line that began at `line_start`, and opens a comment.
    #[inline(always)]
    pub fn open_comment(&mut self, line_start: usize) -> &mut Self {
        let end = self.length;
        self.room(64).fill(b' ');
        let lanes = self.bytes[line_start..][..64].as_chunks().0.iter().map(|&lane| u8x16::from_array(lane));
        let width = match lanes.fold(u8x16::splat(0), |all, lane| all | lane).to_bitmask() {
            0 => end - line_start,
            _ => display_width(&self.bytes[line_start..end]),
        };
        self.length = end + COMMENT_COLUMN.saturating_sub(width).max(1);
        self.text("// ")
    }
}

/// The digits of a positive number, the first in the lowest byte, and how many they are. The number is cut
/// in two, and both halves at once, twice more. The factors stand for division by 100 and by 10.
#[inline(never)]
fn up_to_eight_digits(number: u32) -> (u64, usize) {
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = (pairs * 103) >> 10 & 0x000F_000F_000F_000F;
    let digits = tens | (pairs - tens * 10) << 8;
    let zeros = digits.trailing_zeros() as usize / 8;
    ((digits | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros), 8 - zeros)
}

/// The columns that a line takes, counted no further than the comment's.
#[cold]
fn display_width(line: &[u8]) -> usize {
    let is_plain = |byte: &&u8| matches!(byte, b' '..=b'~');
    if line.first_chunk::<64>().is_some_and(|start| start.iter().filter(is_plain).count() >= COMMENT_COLUMN) {
        return COMMENT_COLUMN;
    }
    // The compiler counts every pictograph as wide, also those that Unicode shows as text by default.
    let columns =
        |each: char| if ('\u{1F300}'..='\u{1F64F}').contains(&each) { 2 } else { each.width().unwrap_or(0) };
    let (mut width, mut rest) = (0, line);
    while width < COMMENT_COLUMN {
        let plain = rest.iter().take(COMMENT_COLUMN).take_while(is_plain).count();
        (width, rest) = (width + plain, &rest[plain..]);
        let length = rest.first().map_or(0, |first| first.leading_ones().max(1) as usize);
        let Some(character) = str::from_utf8(&rest[..length]).ok().and_then(|it| it.chars().next()) else {
            break;
        };
        (width, rest) = (width + columns(character), &rest[length..]);
    }
    width
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_are_printed_in_decimal() {
        let near_powers = (1..10).flat_map(|digits| 10_u32.pow(digits) - 2..10_u32.pow(digits) + 2);
        for number in
            (0..20_000).chain((0..10_000).map(|it| it * 10_001)).chain(near_powers).chain([u32::MAX])
        {
            let mut out = Out::default();
            out.number_between("%", number, ", ");
            assert_eq!(out.into_string(), format!("%{number}, "));
        }
    }
}
