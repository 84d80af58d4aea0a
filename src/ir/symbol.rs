//! Interned strings.

use std::fmt;
use std::ops::Deref;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::pool::{Pool, Pooled, identity_by_contents};

static SYMBOLS: Pool<SymbolData> = Pool::new();

struct SymbolData {
    text: &'static str,
    /// The last answer of [`Symbol::position_in`], below the number of its table.
    position: AtomicU64,
}

/// Stands for one table of symbols, in which a symbol never changes its position.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableId(Option<u32>);

impl TableId {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Relaxed).try_into().ok())
    }
}

/// An interned string: one word, which compares and hashes in constant time as a rule.
#[derive(Clone, Copy)]
pub struct Symbol(&'static Pooled<SymbolData>);

identity_by_contents!(Symbol, |first: Symbol, second: Symbol| first.as_str() == second.as_str());

impl Symbol {
    /// The symbol with this text.
    pub fn new(text: &str) -> Self {
        let make = || SymbolData { text: Box::leak(text.into()), position: AtomicU64::new(0) };
        Self(SYMBOLS.intern(text, |other| other.text == text, make))
    }

    /// The text.
    pub fn as_str(self) -> &'static str {
        self.0.value.text
    }

    /// What `search` finds for this symbol in a table. The symbol remembers it, because a search
    /// of a large table waits for memory several times.
    #[inline]
    pub(crate) fn position_in(
        self,
        TableId(table): TableId,
        search: impl FnOnce() -> Option<u32>,
    ) -> Option<u32> {
        let last = self.0.value.position.load(Relaxed);
        if table == Some((last >> 32) as u32) {
            return Some(last as u32);
        }
        let position = search()?;
        self.0.value.position.store(u64::from(table.unwrap_or(0)) << 32 | u64::from(position), Relaxed);
        Some(position)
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
