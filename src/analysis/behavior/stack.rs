//! Instructions that take part in the stack discipline.

use rustc_hash::FxHashSet;

use super::Builtin;
use crate::analysis::liveness::LiveRange;
use crate::analysis::{Cfg, Dominators, Facts};
use crate::ir::{Function, InstId, Opcode, OperandOwnership, Traits, Value};

/// Whether an instruction is a `partial_apply [on_stack]`.
pub fn is_on_stack_closure(function: &Function, inst: InstId) -> bool {
    function.opcode(inst) == Opcode::PartialApply && function.form(inst).has_attribute("on_stack")
}

/// Whether some instructions with this opcode allocate or free on the stack.
#[inline]
pub fn may_touch_stack(opcode: Opcode) -> bool {
    use Opcode::{AllocRef, AllocRefDynamic, BeginApply, Builtin, PartialApply};
    matches!(opcode, AllocRef | AllocRefDynamic | PartialApply | BeginApply | Builtin)
        || opcode.has(Traits::PUSHES)
        || opcode.has(Traits::POPS)
}

/// Whether an instruction allocates on the stack, so that a deallocation must follow in stack order.
pub fn allocates_stack(function: &Function, inst: InstId) -> bool {
    let form = function.form(inst);
    match function.opcode(inst) {
        opcode if !may_touch_stack(opcode) => false,
        Opcode::AllocRef | Opcode::AllocRefDynamic => form.has_attribute("stack"),
        // With ownership, the closure is a value that a `destroy_value` ends.
        Opcode::PartialApply => !function.has_ownership() && is_on_stack_closure(function, inst),
        Opcode::BeginApply => {
            form.last_type().is_some_and(|callee| callee.has_function_attribute("@yield_once_2"))
        }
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
/// Copies of the closure and values that it is forwarded into keep it alive. The answer is `None` if one of
/// them is passed to a block that can be reached without making the closure.
pub fn closure_lifetime_ends(function: &Function, facts: &Facts, closure: InstId) -> Option<Vec<InstId>> {
    let mut destroys = destroys_of_closure(function, facts, closure)?;
    if destroys.len() > 1 {
        let range =
            LiveRange::from_inst(function, &facts.get::<Cfg>(function), closure, destroys.iter().copied());
        destroys.retain(|&destroy| !range.is_live_after(function, destroy));
    }
    Some(destroys)
}

fn destroys_of_closure(function: &Function, facts: &Facts, closure: InstId) -> Option<Vec<InstId>> {
    let mut destroys = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = function.results(closure).to_vec();
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        for operand in function.uses(value) {
            let (user, index) = (function.user(operand), function.operand_index(operand));
            match function.opcode(user) {
                Opcode::DestroyValue | Opcode::DestroyNotEscapedClosure => destroys.push(user),
                Opcode::Br => {
                    let (home, target) = (function.block_of(closure), *function.targets(user).first()?);
                    if home == target || !facts.get::<Dominators>(function).dominates(home, target) {
                        return None;
                    }
                    pending.extend(function.argument_values(target).nth(index));
                }
                _ if passes_closure_on(function, user, index) => {
                    pending.extend(function.results(user));
                    pending
                        .extend(function.targets(user).iter().flat_map(|&it| function.argument_values(it)));
                }
                _ => {}
            }
        }
    }
    destroys.sort_unstable();
    Some(destroys)
}

/// Whether what `user` gives may hold the closure that is its operand at `index`.
fn passes_closure_on(function: &Function, user: InstId, index: usize) -> bool {
    match function.opcode(user) {
        Opcode::CopyValue | Opcode::ExplicitCopyValue | Opcode::MoveValue | Opcode::BeginBorrow => true,
        // A closure on the heap consumes what it captures, and one on the stack only borrows it.
        Opcode::PartialApply => !is_on_stack_closure(function, user),
        opcode => {
            matches!(opcode.operand_ownership(index), OperandOwnership::Forward | OperandOwnership::Project)
        }
    }
}
