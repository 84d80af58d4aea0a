//! Reading each distinct line once.
//!
//! With its value names, labels, location and comment blanked, a line is usually one that has been
//! seen before, and its statement is known. Any line that this cannot vouch for is left to the grammar.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::line_key::LineKey;
use super::names::Names;
use super::skeleton::{Model, Skeletons};
use super::statement::Statement;
use crate::ir::Location;

/// The lines that one thread has seen.
#[derive(Default)]
pub(super) struct LineCache {
    pub skeletons: Skeletons,
    seen: HashTable<Box<Known>>,
    key: LineKey,
    names: Names,
    location: Option<Location>,
}

struct Known {
    hash: u64,
    key: Box<[u8]>,
    model: &'static Model,
    statement: Statement,
}

/// What a line holds.
pub(super) struct Line<'c> {
    pub statement: &'c Statement,
    pub names: &'c Names,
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
        let is_misplaced = location.is_some() && matches!(known.statement, Statement::Label(_));
        (known.model.has_places_for(names) && !is_misplaced).then_some(Line {
            statement: &known.statement,
            names,
            location,
            end,
        })
    }
}

#[inline(never)]
fn learn<'t>(
    seen: &'t mut HashTable<Box<Known>>,
    skeletons: &mut Skeletons,
    hash: u64,
    key: &[u8],
    code_length: usize,
    callee_name: Option<&str>,
) -> Option<&'t Known> {
    let (model, statement) = skeletons.statement(str::from_utf8(&key[..code_length]).ok()?, callee_name)?;
    let known = Box::new(Known { hash, key: key.into(), model, statement });
    Some(seen.insert_unique(hash, known, |known| known.hash).into_mut())
}
