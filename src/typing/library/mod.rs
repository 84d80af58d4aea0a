//! The built-in table of standard-library types.
//!
//! The table has one line for each top-level name, sorted: the name, then after tabs the chunks of Swift
//! that declare it, with `;` for a line break. A look-up bisects the text and reads one line, so there is
//! nothing to do at start-up. `examples/library-table.rs` writes it.

use std::cmp::Ordering;

use crate::ir::intern::Cache;
use crate::ir::types::{Declarations, Syntax};

const TABLE: &str = include_str!("table.tsv");

/// What replaces declarations of the table where arrays are bridged to Objective-C.
const BRIDGED: &str = "\
Array\t@frozen struct Array<Element> { var _buffer: _ArrayBuffer<Element>; typealias _Buffer = _ArrayBuffer<Element> }
_ArrayBuffer\t@frozen struct _ArrayBuffer<Element> { var _storage: _BridgeStorage<__ContiguousArrayStorageBase>; \
typealias Index = Int; typealias Indices = Range<Int>; typealias SubSequence = _SliceBuffer<Element>; \
typealias Iterator = IndexingIterator<_ArrayBuffer<Element>> }
";

/// The modules whose types are in the table.
pub(super) const MODULES: [&str; 4] = ["Swift", "_Concurrency", "Synchronization", "SwiftShims"];

/// The declarations that hold `path`, if the table has its first component.
pub(super) fn declarations(syntax: Syntax, path: &str) -> Option<&'static Declarations> {
    look_up(syntax, TABLE, path)
}

/// The declarations that hold `path`, if it is declared otherwise on Apple's platforms.
pub(super) fn bridged_declarations(syntax: Syntax, path: &str) -> Option<&'static Declarations> {
    look_up(syntax, BRIDGED, path).filter(|declarations| declarations.declares(path))
}

fn look_up(syntax: Syntax, table: &'static str, path: &str) -> Option<&'static Declarations> {
    static LINES: Cache<usize, Declarations> = Cache::new(64);
    let line = find_line(table, path.split('.').next()?)?;
    let read = || (syntax.index)(&line.replace(';', "\n").split('\t').collect::<Vec<_>>());
    Some(LINES.get_or(line.as_ptr().addr(), read))
}

fn find_line(mut rest: &'static str, name: &str) -> Option<&'static str> {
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
