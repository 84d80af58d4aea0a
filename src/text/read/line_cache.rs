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
use crate::ir::intern::interner;

interner! {
    /// The statements of the lines that any thread has seen.
    static KNOWN: Known
}

/// The lines that one thread has seen, which it finds without a lock.
#[derive(Default)]
pub(super) struct LineCache {
    pub skeletons: Skeletons,
    seen: HashTable<(u64, &'static Known)>,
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
pub(super) struct Line {
    pub statement: &'static Statement,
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
    ) -> Option<Line> {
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
        let known =
            match self.seen.find(hash, |&(other, known)| other == hash && *known.key == *self.key.bytes) {
                Some(&(_, known)) => known,
                None => self.learn(hash, length, callee_name)?,
            };
        let fits = (known.value_names as usize, known.block_names as usize)
            == (names.values.len(), names.blocks.len());
        fits.then_some(Line { statement: &known.statement, location, end })
    }

    #[inline(never)]
    fn learn(&mut self, hash: u64, length: usize, callee_name: Option<&str>) -> Option<&'static Known> {
        let known = match KNOWN.get(&hash, |known| *known.key == *self.key.bytes) {
            Some(known) => known,
            None => {
                let parsed = self.parse(length, callee_name)?;
                KNOWN.intern(&hash, |known| *known.key == *self.key.bytes, || parsed)
            }
        };
        self.seen.insert_unique(hash, (hash, known), |entry| entry.0);
        Some(known)
    }

    fn parse(&mut self, length: usize, callee_name: Option<&str>) -> Option<Known> {
        let (code, names) = (str::from_utf8(&self.key.bytes[..length]).ok()?, &mut self.scratch);
        names.clear();
        let lexemes = self.skeletons.lex(Rule::statement, code)?;
        let statement = Statement::new(code, lexemes, callee_name, names).ok()?;
        let has_own_location = matches!(&statement, Statement::Instruction(inst) if inst.location.is_some());
        if has_own_location || names.blocks.iter().any(|name| name.text(code) != BLOCK) {
            return None;
        }
        if let Statement::Instruction(inst) = &statement {
            // Printing needs these, and they are cheapest to make while the form is in this core's cache.
            _ = (inst.form.template(), inst.form.local_types());
        }
        let (value_names, block_names) = (names.values.len() as u32, names.blocks.len() as u32);
        Some(Known { key: self.key.bytes[..].into(), statement, value_names, block_names })
    }
}
