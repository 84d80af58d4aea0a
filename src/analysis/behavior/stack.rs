//! Instructions that take part in the stack discipline.

use rustc_hash::FxHashSet;

use super::Builtin;
use crate::analysis::liveness::LiveRange;
use crate::analysis::{Cfg, Facts};
use crate::ir::{Function, InstId, Opcode, OperandOwnership, Traits, Value};

/// Whether an instruction is a `partial_apply [on_stack]`.
pub fn is_on_stack_closure(function: &Function, inst: InstId) -> bool {
    function.opcode(inst) == Opcode::PartialApply && function.form(inst).has_attribute("on_stack")
}

/// Whether an instruction allocates on the stack, so that a deallocation must follow in stack order.
pub fn allocates_stack(function: &Function, inst: InstId) -> bool {
    let form = function.form(inst);
    match form.opcode() {
        Opcode::AllocRef | Opcode::AllocRefDynamic => form.has_attribute("stack"),
        // With ownership, the closure is a value that a `destroy_value` ends.
        Opcode::PartialApply => !function.has_ownership() && is_on_stack_closure(function, inst),
        Opcode::BeginApply => form.types().next_back().is_some_and(|callee| {
            callee.text().split(" (").next().is_some_and(|attributes| attributes.contains("@yield_once_2"))
        }),
        Opcode::Builtin => Builtin::of(function, inst)
            .is_some_and(|builtin| matches!(builtin.base, "stackAlloc" | "unprotectedStackAlloc")),
        opcode => opcode.has(Traits::PUSHES),
    }
}

/// The result that an instruction's stack deallocations take as their operand.
pub fn stack_allocation(function: &Function, inst: InstId) -> Option<Value> {
    function.results(inst).last().copied().filter(|_| allocates_stack(function, inst))
}

/// Whether an instruction frees the stack allocation that is its first operand.
pub fn deallocates_stack(function: &Function, inst: InstId) -> bool {
    function.opcode(inst).has(Traits::POPS)
        || Builtin::of(function, inst).is_some_and(|builtin| builtin.base == "stackDealloc")
}

/// The `destroy_value`s after which nothing is left of an on-stack closure, in a function with ownership.
///
/// Copies of the closure and values that it is forwarded into keep it alive.
pub fn closure_lifetime_ends(function: &Function, facts: &Facts, closure: InstId) -> Vec<InstId> {
    let mut destroys = destroys_of_closure(function, closure);
    if destroys.len() > 1 {
        let range =
            LiveRange::from_inst(function, &facts.get::<Cfg>(function), closure, destroys.iter().copied());
        destroys.retain(|&destroy| !range.is_live_after(function, destroy));
    }
    destroys
}

fn destroys_of_closure(function: &Function, closure: InstId) -> Vec<InstId> {
    let mut destroys = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = function.results(closure).to_vec();
    while let Some(value) = pending.pop() {
        for operand in function.uses(value) {
            let user = function.user(operand);
            let passes_on = match function.opcode(user) {
                Opcode::DestroyValue | Opcode::DestroyNotEscapedClosure => {
                    destroys.push(user);
                    false
                }
                Opcode::CopyValue | Opcode::MoveValue => true,
                // A closure on the heap consumes what it captures, and one on the stack only borrows it.
                Opcode::PartialApply => !is_on_stack_closure(function, user),
                opcode => {
                    opcode.operand_ownership(function.operand_index(operand)) == OperandOwnership::Forward
                }
            };
            if passes_on && seen.insert(user) {
                pending.extend(function.results(user));
                pending
                    .extend(function.targets(user).iter().flat_map(|&block| function.argument_values(block)));
            }
        }
    }
    destroys.sort_unstable();
    destroys
}
