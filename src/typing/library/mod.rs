//! The built-in table of standard-library types.
//!
//! The table has one line for each top-level name, sorted: the name, then after tabs the chunks of Swift
//! that declare it, with `;` for a line break. A look-up bisects the text and reads one line, so there is
//! nothing to do at start-up. `examples/library-table.rs` writes it.

use std::cmp::Ordering;

use crate::ir::Symbol;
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

/// What a table says of the names that have been looked up.
type Lines = Cache<Symbol, Option<Box<Declarations>>>;

/// The modules whose types are in the table.
pub(super) const MODULES: [&str; 4] = ["Swift", "_Concurrency", "Synchronization", "SwiftShims"];

/// The declarations that hold `path`, if the table has its first component.
pub(super) fn declarations(syntax: Syntax, path: &str) -> Option<&'static Declarations> {
    static LINES: Lines = Cache::new(256);
    look_up(syntax, TABLE, &LINES, path)
}

/// The declarations that hold `path`, if it is declared otherwise on Apple's platforms.
pub(super) fn bridged_declarations(syntax: Syntax, path: &str) -> Option<&'static Declarations> {
    static LINES: Lines = Cache::new(64);
    look_up(syntax, BRIDGED, &LINES, path).filter(|declarations| declarations.declares(path))
}

/// Whether either table has the first component of `path`.
pub(super) fn may_declare(path: &str) -> bool {
    [TABLE, BRIDGED].into_iter().any(|table| find_line(table, first_component(path)).is_some())
}

/// `Outer`, for `Outer.Inner`.
pub(super) fn first_component(path: &str) -> &str {
    path.split_once('.').map_or(path, |(first, _)| first)
}

fn look_up(
    syntax: Syntax,
    table: &'static str,
    lines: &'static Lines,
    path: &str,
) -> Option<&'static Declarations> {
    let name = first_component(path);
    let read = |line: &str| (syntax.index)(&line.replace(';', "\n").split('\t').collect::<Vec<_>>());
    lines.get_or(name.into(), || find_line(table, name).map(read).map(Box::new)).as_deref()
}

fn find_line(mut rest: &'static str, name: &str) -> Option<&'static str> {
    while !rest.is_empty() {
        let start = memchr::memrchr(b'\n', &rest.as_bytes()[..rest.len() / 2]).map_or(0, |found| found + 1);
        let (key, after) = rest[start..].split_at(rest[start..].bytes().position(|byte| byte == b'\t')?);
        let line_end = || memchr::memchr(b'\n', after.as_bytes());
        match name.cmp(key) {
            Ordering::Less => rest = &rest[..start],
            Ordering::Equal => return Some(&after[1..line_end()?]),
            Ordering::Greater => rest = &after[line_end()? + 1..],
        }
    }
    None
}
