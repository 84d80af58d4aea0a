//! Erasing instructions whose results have no uses at all.

use rustc_hash::FxHashSet;

use super::super::purity::is_removable;
use super::replace::{consumed, strongest_kind};
use crate::analysis::Facts;
use crate::analysis::ownership::{Ownership, OwnershipKind};
use crate::ir::{Block, Function, InstId, LocalType, Opcode, Value};

/// Goes backwards through `order`, in which definitions come before their uses. Returns how many it erased.
pub(super) fn remove(function: &mut Function, facts: &Facts, ownership: &Ownership, order: &[Block]) -> usize {
    let mut mentioned: Option<FxHashSet<LocalType>> = None;
    let mut removed = 0;
    for &block in order.iter().rev() {
        let mut previous = function.terminator(block);
        while let Some(inst) = previous {
            previous = function.previous_inst(inst);
            if !is_unused(function, facts, ownership, inst) {
                continue;
            }
            let defines_type_in_use = function.form(inst).opened_type().is_some_and(|uuid| {
                mentioned.get_or_insert_with(|| mentioned_types(function)).contains(&LocalType::Opened(uuid))
            });
            if !defines_type_in_use {
                function.erase(inst);
                removed += 1;
            }
        }
    }
    removed
}

fn is_unused(function: &Function, facts: &Facts, ownership: &Ownership, inst: InstId) -> bool {
    !function.results(inst).iter().any(|&result| function.is_used(result))
        && is_removable(function, facts, inst)
        && function.opcode(inst) != Opcode::Borrowed
        && strongest_kind(function, ownership, inst).is_some_and(|kind| kind != OwnershipKind::Owned)
        && consumed(function, ownership, inst).is_some_and(|values| values.is_empty())
}

/// The local types that instructions, block arguments and `undef`s name.
fn mentioned_types(function: &Function) -> FxHashSet<LocalType> {
    let undefs = function.insts().flat_map(|inst| function.operands(inst)).filter(|&&it| function.is_undef(it));
    let arguments = function.blocks().flat_map(|block| function.argument_values(block));
    let written = arguments.chain(undefs.copied()).filter_map(|value: Value| function.written_type(value));
    let in_forms = function.insts().flat_map(|inst| function.form(inst).local_types()).copied();
    written.flat_map(|ty| ty.local_types()).chain(in_forms).collect()
}
