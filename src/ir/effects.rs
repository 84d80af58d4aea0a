//! The effects listed at the top of a function's body.

use super::Symbol;

/// A function's effect lines, such as `[%0: noescape **]` and `[global: read]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    lines: Vec<Symbol>,
}

impl Effects {
    /// The effects given by these lines, each without its brackets.
    pub fn from_lines(lines: Vec<Symbol>) -> Self {
        Self { lines }
    }

    /// The lines to print, each without its brackets.
    pub fn lines(&self) -> &[Symbol] {
        &self.lines
    }
}
