//! The instructions whose results can be reused.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxHasher;

use super::candidates::Matching;
use super::existentials::anonymous_form;
use crate::analysis::behavior::{are_identical_forms, form_hash, untyped_form_hash};
use crate::analysis::{Dominators, Facts};
use crate::ir::{Form, Function, InstId, Opcode, Table, Traits, Value};

/// Up to this many instructions, a few collisions cost less than resolving types to hash them.
const SMALL_FUNCTION: usize = 500;

/// The latest instruction of each kind. It needs no scopes: once a walk down the dominator tree has
/// left the blocks that an instruction dominates, it never comes back to them.
pub(super) struct Available {
    latest: HashTable<(u64, InstId)>,
    /// For a copy or a borrow, the value that it was first made from.
    originals: Table<Value, Option<Value>>,
    /// `None` in a function of one block.
    dominators: Option<Rc<Dominators>>,
    is_large: bool,
}

/// The place in the table for one kind of instruction.
pub(super) struct Slot<'t>(u64, Entry<'t, (u64, InstId)>);

impl Slot<'_> {
    pub(super) fn fill(self, inst: InstId) {
        self.1.insert((self.0, inst));
    }
}

impl Available {
    pub(super) fn new(function: &Function, dominators: Option<Rc<Dominators>>) -> Self {
        let (latest, is_large) = (
            HashTable::with_capacity(function.inst_capacity().min(SMALL_FUNCTION) / 3),
            function.inst_capacity() > SMALL_FUNCTION,
        );
        Self { latest, originals: Table::default(), dominators, is_large }
    }

    pub(super) fn note_copy(&mut self, function: &Function, inst: InstId) {
        if let (Some(copy), &[source]) = (function.result(inst), function.operands(inst)) {
            self.originals[copy] = Some(self.originals[source].unwrap_or(source));
        }
    }

    /// An instruction that dominates `inst` and computes the same, and the slot of both.
    pub(super) fn find(
        &mut self,
        function: &Function,
        facts: &Facts,
        inst: InstId,
        matching: Matching,
    ) -> (Option<InstId>, Slot<'_>) {
        let originals = &self.originals;
        let operands = |inst| {
            function.operands(inst).iter().map(move |&operand| match matching {
                Matching::Exact => operand,
                Matching::ThroughCopies => originals[operand].unwrap_or(operand),
            })
        };
        let form = significant_form(function.form(inst));
        let mut hasher = FxHasher::default();
        hasher.write_u64(if self.is_large { form_hash(facts, form) } else { untyped_form_hash(form) });
        operands(inst).for_each(|operand| operand.hash(&mut hasher));
        let hash = hasher.finish();

        let is_same = |&(other_hash, other): &(u64, InstId)| {
            other_hash == hash
                && operands(other).eq(operands(inst))
                && are_identical_forms(facts, significant_form(function.form(other)), form)
        };
        let entry = self.latest.entry(hash, is_same, |entry| entry.0);
        let dominates = |&earlier: &InstId| {
            !function.is_erased(earlier)
                && self
                    .dominators
                    .as_ref()
                    .is_none_or(|tree| tree.strictly_dominates(function, earlier, inst))
        };
        let earlier = if let Entry::Occupied(found) = &entry { Some(found.get().1) } else { None };
        (earlier.filter(dominates), Slot(hash, entry))
    }
}

/// A form without what may differ between two instructions that do the same.
fn significant_form(form: Form) -> Form {
    match form.opcode() {
        // The first check stops the program before the second's message matters.
        Opcode::CondFail => Form::unary(Opcode::CondFail),
        opcode if opcode.has(Traits::OPENS_TYPE) => anonymous_form(form),
        _ => form,
    }
}
