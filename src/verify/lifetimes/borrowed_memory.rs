//! Memory does not change while a `load_borrow` or `store_borrow` of it is open.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Walk;
use super::memory_use::MemoryUse;
use crate::analysis::DeadEnds;
use crate::ir::{Form, Function, InstId, Opcode, Value};

/// Longer chains of projections, and older borrows of one base, are not looked at. That bounds the cost of a write.
const LIMIT: usize = 16;

/// An address, as a base and the field projections from it, innermost first.
#[derive(Clone)]
struct Place {
    base: Value,
    fields: SmallVec<Form, 2>,
}

impl Place {
    fn of(function: &Function, address: Value) -> Self {
        let mut place = Self { base: address, fields: SmallVec::new() };
        for _ in 0..LIMIT {
            let Some(inst) = function.defining_inst(place.base) else { break };
            match function.opcode(inst) {
                Opcode::StructElementAddr | Opcode::TupleElementAddr => {
                    place.fields.push(function.form(inst))
                }
                Opcode::BeginAccess => {}
                _ => break,
            }
            place.base = function.operands(inst)[0];
        }
        place
    }

    /// Whether one of two places with the same base contains the other.
    fn overlaps(&self, other: &Self) -> bool {
        self.fields.iter().rev().zip(other.fields.iter().rev()).all(|(first, second)| first == second)
    }
}

/// The borrows of memory that the walk has met, and their reborrows.
#[derive(Default)]
pub(super) struct BorrowedMemory {
    places: FxHashMap<Value, Place>,
    scopes_by_base: FxHashMap<Value, Vec<Value>>,
}

impl BorrowedMemory {
    fn add(&mut self, scope: Value, place: Place) {
        self.scopes_by_base.entry(place.base).or_default().push(scope);
        self.places.insert(scope, place);
    }

    pub fn reborrow(&mut self, scope: Value, phi: Value) {
        if let Some(place) = self.places.get(&scope) {
            self.add(phi, place.clone());
        }
    }

    fn scopes_over<'s>(&'s self, place: &'s Place) -> impl Iterator<Item = Value> + 's {
        let newest = self.scopes_by_base.get(&place.base).into_iter().flatten().rev().take(LIMIT);
        newest.copied().filter(|scope| self.places.get(scope).is_some_and(|other| other.overlaps(place)))
    }
}

impl Walk<'_> {
    pub(super) fn check_borrowed_memory(&mut self, inst: InstId, opcode: Opcode) {
        let function = self.function;
        let is_store_borrow = opcode == Opcode::StoreBorrow;
        if !self.borrowed_memory.places.is_empty() && (is_store_borrow || MemoryUse::may_write(opcode)) {
            for operand in function.operand_uses(inst) {
                if is_store_borrow
                    || MemoryUse::of(self.checker, operand).is_some_and(|it| it != MemoryUse::Read)
                {
                    self.check_write(inst, function.used_value(operand));
                }
            }
        }
        if (is_store_borrow
            || opcode == Opcode::LoadBorrow && !function.form(inst).has_attribute("unchecked"))
            && let (Some(&address), Some(scope)) = (function.operands(inst).last(), function.result(inst))
        {
            self.borrowed_memory.add(scope, Place::of(function, address));
        }
    }

    fn check_write(&self, inst: InstId, address: Value) {
        let place = Place::of(self.function, address);
        // In a dead end, a scope may have been abandoned without an `end_borrow`.
        if let Some(scope) = self.borrowed_memory.scopes_over(&place).find(|&it| self.live.contains(it))
            && !self.checker.get::<DeadEnds>().contains(self.function.block_of(inst))
        {
            let note = self.checker.value_offset(scope).map(|offset| ("the memory is borrowed here", offset));
            self.checker.report_with(inst, "changes memory while it is borrowed", note);
        }
    }
}
