//! Erasing instructions whose results have no uses at all.

use rustc_hash::FxHashSet;

use super::super::purity::is_removable;
use super::replace::{consumed, strongest_kind};
use crate::analysis::Facts;
use crate::analysis::ownership::{Ownership, OwnershipKind};
use crate::ir::{Function, InstId, LocalType, Opcode, Use, Value};

/// Erases instructions that are unused when the walk gets to them. What that leaves unused is for `dce`.
#[derive(Default)]
pub(super) struct Unused {
    mentioned_types: Option<FxHashSet<LocalType>>,
}

impl Unused {
    /// Erases an instruction if nothing needs it, and says whether it did.
    pub(super) fn erase(
        &mut self,
        function: &mut Function,
        facts: &Facts,
        ownership: &Ownership,
        inst: InstId,
    ) -> bool {
        let mut is_mentioned = |uuid| {
            self.mentioned_types
                .get_or_insert_with(|| mentioned_types(function))
                .contains(&LocalType::Opened(uuid))
        };
        if is_needless_step(function, ownership, inst) {
            for operand in function.uses(function.results(inst)[0]).collect::<Vec<Use>>() {
                match function.user(operand) {
                    end if function.opcode(end) == Opcode::EndAccess => function.erase(end),
                    _ => function.set_operand(operand, function.operands(inst)[0]),
                }
            }
        } else if !is_unused(function, facts, ownership, inst)
            || function.form(inst).opened_type().is_some_and(&mut is_mentioned)
        {
            return false;
        }
        function.erase(inst);
        true
    }
}

/// Whether a result is only counted or destroyed, which the instruction's operand can be just as well.
fn is_needless_step(function: &Function, ownership: &Ownership, inst: InstId) -> bool {
    use Opcode::*;
    let form = function.form(inst);
    let is_owned = || ownership.kind(function, function.operands(inst)[0]) == Some(OwnershipKind::Owned);
    let users: &[Opcode] = match function.opcode(inst) {
        Upcast if !function.has_ownership() => &[StrongRetain, StrongRelease, RetainValue, ReleaseValue],
        Upcast | UncheckedRefCast if function.has_ownership() && is_owned() => &[DestroyValue],
        BeginAccess if form.has_attribute("static") && form.has_attribute("deinit") => {
            &[DestroyAddr, EndAccess]
        }
        _ => return false,
    };
    function
        .result(inst)
        .is_some_and(|result| function.users(result).all(|user| users.contains(&function.opcode(user))))
}

fn is_unused(function: &Function, facts: &Facts, ownership: &Ownership, inst: InstId) -> bool {
    function.result_count(inst) > 0
        && !function.results(inst).iter().any(|&result| function.is_used(result))
        && is_removable(function, facts, inst)
        && function.opcode(inst) != Opcode::Borrowed
        && strongest_kind(function, ownership, inst).is_some_and(|kind| kind != OwnershipKind::Owned)
        && consumed(function, ownership, inst).is_some_and(|values| values.is_empty())
}

/// The local types that instructions, block arguments and `undef`s name.
fn mentioned_types(function: &Function) -> FxHashSet<LocalType> {
    let undefs =
        function.insts().flat_map(|inst| function.operands(inst)).filter(|&&it| function.is_undef(it));
    let arguments = function.blocks().flat_map(|block| function.argument_values(block));
    let written = arguments.chain(undefs.copied()).filter_map(|value: Value| function.written_type(value));
    let in_forms = function.insts().flat_map(|inst| function.form(inst).local_types()).copied();
    written.flat_map(|ty| ty.local_types()).chain(in_forms).collect()
}
