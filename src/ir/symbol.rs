//! Interned strings.

use std::fmt;
use std::ops::Deref;

use super::intern::{Interner, identity_by_address};

static SYMBOLS: Interner<Box<str>> = Interner::new(4096);

/// An interned string: one word, compared and hashed by identity, ordered by text.
#[derive(Clone, Copy)]
#[expect(clippy::borrowed_box, reason = "a reference to the box is one word, and `&str` is two")]
pub struct Symbol(&'static Box<str>);

identity_by_address!(Symbol);

impl Symbol {
    /// The one symbol with this text.
    pub fn new(text: &str) -> Self {
        Self(SYMBOLS.intern(text, |other| **other == *text, || text.into()))
    }

    /// The text.
    pub fn as_str(self) -> &'static str {
        self.0
    }
}

/// The symbol for a string literal, interned once.
#[macro_export]
macro_rules! sym {
    ($text:expr) => {{
        static SYMBOL: std::sync::LazyLock<$crate::ir::Symbol> =
            std::sync::LazyLock::new(|| $crate::ir::Symbol::new($text));
        *SYMBOL
    }};
}

impl Deref for Symbol {
    type Target = str;

    fn deref(&self) -> &str {
        self.0
    }
}

impl From<&str> for Symbol {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl PartialEq<&str> for Symbol {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.as_str().cmp(other.as_str())
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.as_str())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), out)
    }
}
