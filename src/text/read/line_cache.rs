//! Reading each distinct line once.
//!
//! With its value names, labels, location and comment blanked, a line is usually one that has been
//! seen before, and its statement is known. Any line that this cannot vouch for is left to the grammar.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

use super::grammar::Rule;
use super::line_key::{BLOCK, LineKey};
use super::names::Names;
use super::skeleton::Skeletons;
use super::statement::Statement;
use crate::ir::Location;

/// The statements of the lines that one thread has seen.
#[derive(Default)]
pub(super) struct LineCache {
    pub skeletons: Skeletons,
    /// The hash of each key, and its index in `known`.
    indices: HashTable<(u64, usize)>,
    known: Vec<Known>,
    key: LineKey,
    scratch: Names,
}

struct Known {
    key: Box<[u8]>,
    statement: Statement,
    value_names: u32,
    block_names: u32,
}

/// What a line holds beside its names.
pub(super) struct Line<'c> {
    pub statement: &'c Statement,
    pub location: Option<Location>,
    pub end: usize,
}

impl LineCache {
    /// Reads the line at `start`, which is past its indentation, and adds its names to `names`.
    #[inline]
    pub fn read(
        &mut self,
        text: &[u8],
        start: usize,
        callee_name: Option<&str>,
        names: &mut Names,
    ) -> Option<Line<'_>> {
        let end = self.key.read(text, start, names)?;
        let location = self.key.take_location();
        let length = self.key.bytes.len();
        if let Some(name) = callee_name {
            self.key.bytes.push(b'\n');
            self.key.bytes.extend_from_slice(name.as_bytes());
        }
        let mut hasher = FxHasher::default();
        hasher.write(&self.key.bytes);
        let hash = hasher.finish();
        let is_match =
            |&(other, index): &(u64, usize)| other == hash && *self.known[index].key == *self.key.bytes;
        let index = match self.indices.find(hash, is_match) {
            Some(&(_, index)) => index,
            None => self.learn(hash, length, callee_name)?,
        };
        let known = &self.known[index];
        let fits = (known.value_names as usize, known.block_names as usize)
            == (names.values.len(), names.blocks.len());
        fits.then_some(Line { statement: &known.statement, location, end })
    }

    #[inline(never)]
    fn learn(&mut self, hash: u64, length: usize, callee_name: Option<&str>) -> Option<usize> {
        let (code, names) = (str::from_utf8(&self.key.bytes[..length]).ok()?, &mut self.scratch);
        names.clear();
        let lexemes = self.skeletons.lex(Rule::statement, code)?;
        let statement = Statement::new(code, lexemes, callee_name, names).ok()?;
        let has_own_location = matches!(&statement, Statement::Instruction(inst) if inst.location.is_some());
        if has_own_location || names.blocks.iter().any(|name| name.text(code) != BLOCK) {
            return None;
        }
        let (value_names, block_names) = (names.values.len() as u32, names.blocks.len() as u32);
        self.known.push(Known { key: self.key.bytes[..].into(), statement, value_names, block_names });
        self.indices.insert_unique(hash, (hash, self.known.len() - 1), |entry| entry.0);
        Some(self.known.len() - 1)
    }
}
