//! Reading each distinct line once.
//!
//! With its value names, labels, location and comment blanked, a line is usually one that has been
//! seen before, and its statement is known. Any line that this cannot vouch for is left to the grammar.

use std::cell::Cell;
use std::hash::{BuildHasher, Hasher};

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHasher};
use thread_local::ThreadLocal;

use super::line_key::{KeyChunk, LineKey};
use super::lines::Lines;
use super::skeleton::{Meaning, Skeletons};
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
    location: Option<Location>,
    /// Until a line has had a location, only a new line is searched for one.
    expects_locations: bool,
}

/// The key and the statement are each one step from the table, so that both are fetched at once.
struct Known {
    hash: u64,
    key: Box<[KeyChunk]>,
    meaning: &'static Meaning,
}

impl LineCache {
    /// Adds the line at `start`, which is past its indentation, to `lines`. Returns where it ends.
    #[inline(always)]
    pub fn read(
        &mut self,
        text: &[u8],
        start: usize,
        callee_name: Option<&str>,
        lines: &mut Lines,
    ) -> Option<usize> {
        let earlier = lines.names.counts();
        let comment = self.key.read(text, start, &mut lines.names)?;
        let end = comment.end;
        if self.expects_locations {
            self.location = self.key.take_location();
        }
        let Meaning { statement, name_counts: (values, blocks) } = self.meaning(callee_name)?;
        match statement {
            _ if lines.names.counts() != (earlier.0 + values, earlier.1 + blocks) => return None,
            Statement::Label(_) if self.location.is_some() => return None,
            Statement::Label(_) => {}
            Statement::Instruction(inst) => inst.form.fetch(),
        }
        let location = self.location.as_ref().map(|&location| lines.add_location(location));
        lines.add(statement, start, comment, earlier, location);
        Some(end)
    }

    #[inline(always)]
    fn meaning(&mut self, callee_name: Option<&str>) -> Option<&'static Meaning> {
        let key = self.key.padded(callee_name);
        let hash = hash_of(key);
        match self.seen.find(hash, |known| are_equal(&known.key, key)) {
            Some(known) => Some(known.meaning),
            None => self.learn(hash, callee_name),
        }
    }

    #[inline(never)]
    fn learn(&mut self, hash: u64, callee_name: Option<&str>) -> Option<&'static Meaning> {
        if !self.expects_locations
            && let Some(location) = self.key.take_location()
        {
            (self.expects_locations, self.location) = (true, Some(location));
            return self.meaning(callee_name);
        }
        let code = simdutf8::basic::from_utf8(self.key.trimmed()).ok()?;
        let meaning = &*Box::leak(Box::new(self.skeletons.meaning(code, callee_name)?));
        let known = Known { hash, key: self.key.padded(callee_name).into(), meaning };
        self.seen.insert_unique(hash, known, |known| known.hash);
        Some(meaning)
    }
}

#[inline(always)]
fn hash_of(key: &[KeyChunk]) -> u64 {
    let mut hasher = FxHasher::default();
    for chunk in key {
        chunk.as_chunks().0.iter().for_each(|&word| hasher.write_u64(u64::from_le_bytes(word)));
    }
    // A word's last bytes have reached only a few bits so far.
    FxBuildHasher.hash_one(hasher.finish())
}

/// Chunk by chunk, which takes no call.
#[inline(always)]
fn are_equal(first: &[KeyChunk], second: &[KeyChunk]) -> bool {
    first.len() == second.len() && first.iter().zip(second).all(|(one, other)| one == other)
}
