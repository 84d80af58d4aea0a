//! Reading each distinct line once.
//!
//! With its value names, labels, location and comment blanked, a line is usually one that has been
//! seen before, and its statement is known. Any line that this cannot vouch for is left to the grammar.

use std::cell::Cell;
use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use thread_local::ThreadLocal;

use super::line_key::LineKey;
use super::names::{LineNames, Names};
use super::skeleton::{Model, Skeletons};
use super::statement::Statement;
use crate::ir::Location;

/// Lends this thread's cache. As the pools that they point into, a thread's cache lasts until the process ends.
pub(super) fn with_cache<T>(read: impl FnOnce(&mut LineCache) -> T) -> T {
    static CACHES: ThreadLocal<Cell<Option<Box<LineCache>>>> = ThreadLocal::new();
    // A thread that waits for its lookahead may take up another body, which gets a cache for that time.
    let home = CACHES.get_or_default();
    let mut cache = home.take().unwrap_or_default();
    let result = read(&mut cache);
    home.set(Some(cache));
    result
}

/// The lines that one thread has seen.
#[derive(Default)]
pub(super) struct LineCache {
    pub skeletons: Skeletons,
    seen: HashTable<Known>,
    key: LineKey,
    names: Names,
    location: Option<Location>,
}

/// The key and the statement are each one step from the table, so that both are fetched at once.
struct Known {
    hash: u64,
    key: Box<[u8]>,
    meaning: &'static (&'static Model, Statement),
}

/// What a line holds.
pub(super) struct Line<'c> {
    pub statement: &'static Statement,
    pub names: LineNames<'c>,
    pub location: &'c mut Option<Location>,
    pub end: usize,
}

impl LineCache {
    /// Reads the line at `start`, which is past its indentation.
    #[inline(always)]
    pub fn read(&mut self, text: &[u8], start: usize, callee_name: Option<&str>) -> Option<Line<'_>> {
        let Self { skeletons, seen, key, names, location } = self;
        names.clear();
        let end = key.read(text, start, names)?;
        *location = key.take_location();
        let length = key.bytes().len();
        if let Some(name) = callee_name {
            key.push(b"\n");
            key.push(name.as_bytes());
        }
        let (key, mut hasher) = (key.bytes(), FxHasher::default());
        hasher.write(key);
        let hash = hasher.finish();
        let known: &Known = match seen.find_entry(hash, |known| *known.key == *key) {
            Ok(found) => found.into_mut(),
            Err(absent) => learn(absent.into_table(), skeletons, hash, key, length, callee_name)?,
        };
        let (model, statement) = known.meaning;
        let is_misplaced = location.is_some() && matches!(statement, Statement::Label(_));
        (model.has_places_for(names) && !is_misplaced).then_some(Line {
            statement,
            names: names.borrowed(),
            location,
            end,
        })
    }
}

#[inline(never)]
fn learn<'t>(
    seen: &'t mut HashTable<Known>,
    skeletons: &mut Skeletons,
    hash: u64,
    key: &[u8],
    code_length: usize,
    callee_name: Option<&str>,
) -> Option<&'t Known> {
    let meaning = skeletons.statement(simdutf8::basic::from_utf8(&key[..code_length]).ok()?, callee_name)?;
    let known = Known { hash, key: key.into(), meaning: Box::leak(Box::new(meaning)) };
    Some(seen.insert_unique(hash, known, |known| known.hash).into_mut())
}
