//! The buffer that SIL text is printed into.
//!
//! Most of what is printed is a few bytes long, where `fmt` or a call to `memcpy` would dominate. So
//! this appends a block of fixed size, and cuts off what is too much.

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
pub(super) struct Out(Vec<u8>);

impl Out {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn into_string(self) -> String {
        String::from_utf8(self.0).expect("only whole strings are appended")
    }

    #[inline(always)]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    #[inline(always)]
    fn start_of<const SIZE: usize>(&mut self, block: &[u8; SIZE], length: usize) -> &mut Self {
        let end = self.0.len() + length;
        self.0.extend_from_slice(block);
        self.0.truncate(end);
        self
    }

    /// A part of a template's text.
    #[inline(always)]
    pub fn run(&mut self, template: &Template, start: usize, end: usize) -> &mut Self {
        let text = &template.text.as_bytes()[start..];
        match text.first_chunk::<{ Template::PADDING }>() {
            Some(block) if end - start <= block.len() => self.start_of(block, end - start),
            _ => {
                self.0.extend_from_slice(&text[..end - start]);
                self
            }
        }
    }

    #[inline(always)]
    pub fn number(&mut self, number: u32) -> &mut Self {
        match SMALL_NUMBERS.get(number as usize) {
            Some(digits) => self.start_of(digits, digits[3].into()),
            None => self.large_number(number),
        }
    }

    #[inline(never)]
    fn large_number(&mut self, number: u32) -> &mut Self {
        let low = SMALL_NUMBERS[number as usize % 1000];
        let low = u32::from_le_bytes(low) << (8 * (3 - low[3])) | u32::from_le_bytes(*b"000\0");
        let Some(&high) = SMALL_NUMBERS.get(number as usize / 1000) else {
            return self.large_number(number / 1000).start_of(&low.to_le_bytes(), 3);
        };
        let digits = u64::from(u32::from_le_bytes(high) & 0xFF_FFFF) | u64::from(low) << (8 * high[3]);
        self.start_of(&digits.to_le_bytes(), usize::from(high[3]) + 3)
    }

    pub fn blank_lines(&mut self, count: usize) {
        self.0.resize(self.0.len() + count, b'\n');
    }

    /// `loc "file":line:column`
    pub fn position(&mut self, position: SourcePosition) -> &mut Self {
        self.text(if position.is_implicit { "loc * \"" } else { "loc \"" }).text(&position.file);
        self.text("\":").number(position.line).text(":").number(position.column)
    }

    /// Pads the line that began at `line_start`, and opens a comment.
    #[inline(always)]
    pub fn open_comment(&mut self, line_start: usize) -> &mut Self {
        let (end, mut width) = (self.0.len(), self.0.len() - line_start);
        self.0.extend_from_slice(&[b' '; 64]);
        if self.0[line_start..].first_chunk::<64>().is_some_and(|start| {
            start
                .as_chunks()
                .0
                .iter()
                .fold(u8x16::splat(0), |all, &lane| all | u8x16::from_array(lane))
                .to_bitmask()
                != 0
        }) {
            width = display_width(&self.0[line_start..end]);
        }
        self.0.truncate(end + COMMENT_COLUMN.saturating_sub(width).max(1));
        self.text("// ")
    }
}

/// The columns that a line takes, counted no further than the comment's.
#[cold]
fn display_width(line: &[u8]) -> usize {
    // The compiler counts every pictograph as wide, also those that Unicode shows as text by default.
    let columns =
        |each: char| if ('\u{1F300}'..='\u{1F64F}').contains(&each) { 2 } else { each.width().unwrap_or(0) };
    let (mut width, mut rest) = (0, line);
    while width < COMMENT_COLUMN {
        let plain = rest.iter().take(COMMENT_COLUMN).take_while(|byte| matches!(byte, b' '..=b'~')).count();
        (width, rest) = (width + plain, &rest[plain..]);
        let length = rest.first().map_or(0, |first| first.leading_ones().max(1) as usize);
        let Some(character) = str::from_utf8(&rest[..length]).ok().and_then(|it| it.chars().next()) else {
            break;
        };
        (width, rest) = (width + columns(character), &rest[length..]);
    }
    width
}
