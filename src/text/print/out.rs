//! The buffer that SIL text is printed into.

use unicode_width::UnicodeWidthChar;

use crate::ir::{Piece, SourcePosition};

/// The column at which the compiler starts a comment, if the line leaves room.
const COMMENT_COLUMN: usize = 50;

/// Text being printed. It avoids `fmt`, whose cost would dominate.
#[derive(Debug, Default)]
pub(super) struct Out(String);

impl Out {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    pub fn into_string(self) -> String {
        self.0
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.0.push_str(text);
        self
    }

    #[inline]
    pub fn char(&mut self, mark: char) -> &mut Self {
        self.0.push(mark);
        self
    }

    #[inline]
    pub fn number(&mut self, number: u32) -> &mut Self {
        self.text(itoa::Buffer::new().format(number))
    }

    #[inline]
    pub fn repeat(&mut self, mark: char, count: usize) -> &mut Self {
        (0..count).for_each(|_| self.0.push(mark));
        self
    }

    #[inline]
    pub fn piece(&mut self, piece: Piece) -> &mut Self {
        piece.spell(&mut self.0);
        self
    }

    /// `loc "file":line:column`
    pub fn position(&mut self, position: SourcePosition) -> &mut Self {
        self.text(if position.is_implicit { "loc * \"" } else { "loc \"" }).text(&position.file);
        self.text("\":").number(position.line).char(':').number(position.column)
    }

    /// Pads the line that began at `line_start`, and opens a comment.
    pub fn open_comment(&mut self, line_start: usize) -> &mut Self {
        const SPACES: &str = "                                                  // ";
        let line = &self.0[line_start..];
        let is_plain = line.as_bytes()[..line.len().min(COMMENT_COLUMN)].is_ascii();
        let width = if is_plain { line.len() } else { line.chars().map(columns).sum() };
        self.text(&SPACES[width.min(COMMENT_COLUMN - 1)..])
    }
}

/// The compiler counts every pictograph as wide, also those that Unicode shows as text by default.
fn columns(character: char) -> usize {
    if ('\u{1F300}'..='\u{1F64F}').contains(&character) { 2 } else { character.width().unwrap_or(0) }
}
