//! The set of live values along a depth-first walk of the blocks.
//!
//! Copying or comparing a set at each edge would be quadratic when many values live long. So there is one set,
//! whose changes are undone when the walk backs out of a block, and sets are compared by a fingerprint.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use crate::ir::{Block, Function, Table, Value};

#[derive(Clone)]
struct Visit {
    parent: Option<Block>,
    fingerprint: u64,
    /// What the block changed, as a part of `LiveSet::changes`.
    changes: Range<usize>,
}

pub(super) struct LiveSet {
    members: FixedBitSet,
    fingerprint: u64,
    changes: Vec<Value>,
    visits: Table<Block, Option<Visit>>,
    current: Option<Block>,
}

impl LiveSet {
    pub fn new(function: &Function) -> Self {
        let members = FixedBitSet::with_capacity(function.value_capacity());
        let visits = Table::filled(None, function.block_capacity());
        Self { members, fingerprint: 0, changes: Vec::new(), visits, current: None }
    }

    pub fn contains(&self, value: Value) -> bool {
        self.members.contains(value.index())
    }

    pub fn is_empty(&self) -> bool {
        self.fingerprint == 0
    }

    pub fn members(&self) -> Vec<Value> {
        self.members.ones().map(Value::new).collect()
    }

    /// Adds or removes a value. A block makes all its changes before the walk enters another.
    pub fn set(&mut self, value: Value, is_live: bool) {
        if self.contains(value) != is_live {
            self.toggle(value);
            self.changes.push(value);
            if let Some(visit) = self.current.and_then(|block| self.visits[block].as_mut()) {
                visit.changes.end = self.changes.len();
            }
        }
    }

    fn toggle(&mut self, value: Value) {
        self.members.toggle(value.index());
        self.fingerprint ^= scramble(value.index() as u64);
    }

    /// Moves on to a successor of the current block.
    pub fn enter(&mut self, block: Block) {
        let (parent, start) = (self.current.replace(block), self.changes.len());
        self.visits[block] = Some(Visit { parent, fingerprint: self.fingerprint, changes: start..start });
    }

    /// Goes back to the end of the block from which the current one was entered.
    pub fn leave(&mut self) {
        let Some(visit) = self.current.and_then(|block| self.visits[block].clone()) else { return };
        visit.changes.for_each(|index| self.toggle(self.changes[index]));
        self.current = visit.parent;
    }

    /// Whether the set is what it was when a block was entered; `None` if it never was.
    pub fn is_as_on_entry(&self, block: Block) -> Option<bool> {
        self.visits[block].as_ref().map(|visit| visit.fingerprint == self.fingerprint)
    }

    /// The values that are live either now or when a block was entered, but not both. This takes linear time.
    pub fn difference_from_entry(&self, block: Block) -> Vec<Value> {
        let mut difference = self.members.clone();
        let parent = |visit: &Visit| self.visits[visit.parent?].as_ref();
        for visit in std::iter::successors(self.visits[block].as_ref(), |visit| parent(visit)).skip(1) {
            self.changes[visit.changes.clone()].iter().for_each(|value| difference.toggle(value.index()));
        }
        difference.ones().map(Value::new).collect()
    }
}

/// Spreads an index over 64 bits, so that the exclusive-or of a few of them is all but never zero.
fn scramble(index: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    (0..3).fold(index + 1, |bits, _| {
        let product = bits.wrapping_mul(ODD);
        product ^ (product >> 29)
    })
}
