//! Lines that have been through the line cache, and wait for the assembler.

use std::ops::Range;

use super::names::{LineNames, Names};
use super::statement::Statement;
use crate::ir::Location;

/// Some lines of a body.
#[derive(Default)]
pub(super) struct Lines {
    recorded: Vec<Recorded>,
    /// Those of all the lines, among those of any that were scanned and given up.
    pub names: Names,
    locations: Vec<Location>,
}

struct Recorded {
    statement: &'static Statement,
    start: u32,
    comment: Range<u32>,
    values: Range<u32>,
    blocks: Range<u32>,
    /// Out of range if it has none.
    location: u32,
}

/// What a line holds.
pub(super) struct Line<'l> {
    pub statement: &'static Statement,
    pub names: LineNames<'l>,
    pub location: Option<&'l mut Location>,
}

impl Lines {
    /// Room for the lines in about so much text.
    pub fn for_bytes(bytes: usize) -> Self {
        let names = Names { values: Vec::with_capacity(bytes / 12), blocks: Vec::with_capacity(bytes / 24) };
        Self { recorded: Vec::with_capacity(bytes / 20), names, locations: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.recorded.len()
    }

    pub fn clear(&mut self) {
        self.recorded.clear();
        self.names.truncate((0, 0));
        self.locations.clear();
    }

    /// Keeps a location for [`add`](Self::add).
    pub fn add_location(&mut self, location: Location) -> usize {
        self.locations.push(location);
        self.locations.len() - 1
    }

    /// Adds the line at `start`, whose names are those beyond the counts `earlier`.
    #[inline(always)]
    pub fn add(
        &mut self,
        statement: &'static Statement,
        start: usize,
        comment: Range<usize>,
        earlier: (usize, usize),
        location: Option<usize>,
    ) {
        let narrow = |range: Range<usize>| range.start as u32..range.end as u32;
        let (values, blocks) = self.names.counts();
        self.recorded.push(Recorded {
            statement,
            start: start as u32,
            comment: narrow(comment),
            values: narrow(earlier.0..values),
            blocks: narrow(earlier.1..blocks),
            location: location.map_or(u32::MAX, |index| index as u32),
        });
    }

    /// Where a line starts in the text.
    #[inline(always)]
    pub fn start(&self, index: usize) -> Option<usize> {
        Some(self.recorded.get(index)?.start as usize)
    }

    #[inline(always)]
    pub fn get(&mut self, index: usize) -> Line<'_> {
        let widen = |range: &Range<u32>| range.start as usize..range.end as usize;
        let Recorded { statement, comment, values, blocks, location, .. } = &self.recorded[index];
        let (values, blocks) = (&self.names.values[widen(values)], &self.names.blocks[widen(blocks)]);
        let names = LineNames { values, blocks, comment: widen(comment) };
        Line { statement, names, location: self.locations.get_mut(*location as usize) }
    }
}
