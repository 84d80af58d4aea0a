//! Interned strings.

use std::fmt;
use std::ops::Deref;

use super::pool::{Pool, Pooled, identity_by_contents};

static SYMBOLS: Pool<&str> = Pool::new();

/// An interned string: one word, which compares and hashes in constant time as a rule.
#[derive(Clone, Copy)]
pub struct Symbol(&'static Pooled<&'static str>);

identity_by_contents!(Symbol, |first: Symbol, second: Symbol| first.as_str() == second.as_str());

impl Symbol {
    /// The symbol with this text.
    pub fn new(text: &str) -> Self {
        Self(SYMBOLS.intern(text, |other| *other == text, || Box::leak(text.into())))
    }

    /// The text.
    pub fn as_str(self) -> &'static str {
        self.0.value
    }

    pub(super) fn text_hash(self) -> u64 {
        self.0.hash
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
        self.as_str()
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
