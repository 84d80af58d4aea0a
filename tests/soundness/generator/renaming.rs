//! References that are gained under one name and given up under another: an enum, its payload, or its fields.

use super::body::{Body, Entry};
use super::types::{Ty, Val, list};

const CASE: &str = "#Choice.pair!enumelt";

impl Body<'_> {
    /// Juggles the references of a pair that is an argument, in a function of its own.
    pub fn juggle_parts(&mut self) {
        let convention = self.random.pick(&["@owned", "@guaranteed", "@inout"]);
        let callee = self.new_signature(vec![(convention, Ty::Pair)]);
        Body::write_function(self.functions, &callee, self.random.next(), |body| {
            match body.entries.first() {
                Some(&Entry::Slot(slot, _)) => {
                    let loaded = body.load_copy(slot);
                    body.juggle_owned(loaded, Some(slot));
                }
                Some(&Entry::Lent(pair)) => body.juggle_copies(pair, None),
                _ => {
                    let pair = body.take(Ty::Pair);
                    body.juggle_owned(pair, None);
                }
            }
        });
        self.call(&callee);
    }

    fn juggle_owned(&mut self, pair: Val, slot: Option<Val>) {
        let owner = self.rename(pair);
        self.borrowing(owner, |body, borrowed| body.juggle_copies(borrowed, slot));
        let owner = self.rename(owner);
        self.destroy(owner);
    }

    /// `slot` holds the references too, until it is overwritten.
    fn juggle_copies(&mut self, original: Val, slot: Option<Val>) {
        let mut held = Vec::new();
        for _ in 0..self.random.below(16) {
            match (self.random.below(8), slot) {
                (0, Some(slot)) => {
                    let other = self.make(Ty::Pair);
                    self.assign(slot, other);
                }
                (0..=1, _) => self.observe(original),
                (2..=5, _) if !held.is_empty() => {
                    let copy = held.swap_remove(self.random.below(held.len()));
                    self.destroy_under_any_name(copy);
                }
                _ => {
                    let source = self.rename(original);
                    held.push(self.copy(source));
                }
            }
        }
        held.into_iter().for_each(|copy| self.destroy_under_any_name(copy));
    }

    fn destroy_under_any_name(&mut self, value: Val) {
        let value = self.rename(value);
        if value.ty == Ty::Choice || !self.random.one_in(3) {
            return self.destroy(value);
        }
        let parts = self.destructure(value);
        if self.random.one_in(2) {
            return parts.into_iter().for_each(|part| self.destroy(part));
        }
        let rebuilt = define!(self, Ty::Pair, "struct $Pair ({})", list(&parts, true));
        let rebuilt = self.rename(rebuilt);
        self.destroy(rebuilt);
    }

    /// Forwards a pair as itself or in an enum, whichever of the two it was.
    fn rename(&mut self, value: Val) -> Val {
        match value.ty {
            _ if self.random.one_in(2) => value,
            Ty::Choice => define!(self, Ty::Pair, "unchecked_enum_data {value}, {CASE}"),
            _ => define!(self, Ty::Choice, "enum $Choice, {CASE}, {value}"),
        }
    }
}
