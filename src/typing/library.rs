//! The built-in table of standard-library types.
//!
//! The table has one line for each top-level name, sorted: the name, then after tabs the chunks of Swift
//! that declare it. A look-up bisects the text and reads one line, so there is nothing to do at start-up.

use std::cmp::Ordering;
use std::sync::LazyLock;

use super::cache::Cache;
use crate::ir::types::Declarations;
use crate::text::swift::parse_declarations;

const TABLE: &str = include_str!("library.tsv");

/// The modules whose types are in the table.
pub(super) const MODULES: [&str; 4] = ["Swift", "_Concurrency", "Synchronization", "SwiftShims"];

/// The declarations that hold `path`, if the table has its first component.
pub(super) fn declarations(path: &str) -> Option<&'static Declarations> {
    static LINES: LazyLock<Cache<usize, &'static Declarations>> = LazyLock::new(Cache::default);
    let line = find_line(path.split('.').next()?)?;
    let read = || parse_declarations(&line.split('\t').collect::<Vec<_>>());
    Some(LINES.get_or(line.as_ptr().addr(), || Box::leak(Box::new(read()))))
}

fn find_line(name: &str) -> Option<&'static str> {
    let mut rest = TABLE;
    while !rest.is_empty() {
        let start = memchr::memrchr(b'\n', &rest.as_bytes()[..rest.len() / 2]).map_or(0, |found| found + 1);
        let (line, after) = rest[start..].split_once('\n')?;
        let (key, chunks) = line.split_once('\t')?;
        match name.cmp(key) {
            Ordering::Less => rest = &rest[..start],
            Ordering::Equal => return Some(chunks),
            Ordering::Greater => rest = after,
        }
    }
    None
}
