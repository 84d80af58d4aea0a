//! Effects on memory, reference counts and control.

use super::Builtin;
use crate::analysis::calls::callee_origin;
use crate::analysis::{Facts, FormMemo};
use crate::ir::types::TypeKind;
use crate::ir::{
    Function, Inst, InstId, LoadQualifier, MemoryBehavior, Opcode, StoreQualifier, Symbol, Traits, Value,
};

/// What an instruction may do to memory.
///
/// This is [`declared_memory_behavior`], except where Swift declares less than the instruction does.
pub fn memory_behavior(function: &Function, facts: &Facts, inst: InstId) -> MemoryBehavior {
    match function.opcode(inst) {
        Opcode::PackElementGet | Opcode::MarkDependenceAddr => MemoryBehavior::MayRead,
        Opcode::InitBlockStorageHeader => MemoryBehavior::MayWrite,
        Opcode::MarkUnresolvedMoveAddr
        | Opcode::Assign
        | Opcode::AssignByWrapper
        | Opcode::AssignOrInit
        | Opcode::BeginDeallocRef
        | Opcode::BeginApply => MemoryBehavior::MayHaveSideEffects,
        Opcode::Apply | Opcode::TryApply => match declared_memory_behavior(function, facts, inst) {
            MemoryBehavior::None if may_pass_address(function, facts, inst) => MemoryBehavior::MayReadWrite,
            declared => declared,
        },
        _ => declared_memory_behavior(function, facts, inst),
    }
}

/// What Swift's compiler says that an instruction does to memory.
pub fn declared_memory_behavior(function: &Function, facts: &Facts, inst: InstId) -> MemoryBehavior {
    let (form, operands) = (function.form(inst), function.operands(inst));
    let refined = match form.opcode() {
        Opcode::Load => match LoadQualifier::of(form) {
            LoadQualifier::Unqualified | LoadQualifier::Trivial => Some(MemoryBehavior::MayRead),
            LoadQualifier::Take => Some(MemoryBehavior::MayReadWrite),
            LoadQualifier::Copy => None,
        },
        Opcode::Store => {
            (StoreQualifier::of(form) != StoreQualifier::Assign).then_some(MemoryBehavior::MayWrite)
        }
        Opcode::Builtin => Builtin::of(function, inst).map(|builtin| builtin.memory_behavior(operands.len())),
        Opcode::Apply | Opcode::TryApply | Opcode::BeginApply => {
            let callee = operands.first().and_then(|&callee| called_function(function, callee));
            let summary = callee.and_then(|name| facts.summaries.function(name));
            summary.filter(|summary| summary.header.has_attribute("readnone")).map(|_| MemoryBehavior::None)
        }
        Opcode::MarkDependence => operands
            .last()
            .filter(|&&base| may_be_address(function, facts, base))
            .map(|_| MemoryBehavior::MayRead),
        // A global of no fixed size lives in a buffer, which `alloc_global` must have made by then.
        Opcode::GlobalAddr => {
            (!has_fixed_size(function, facts, inst)).then_some(MemoryBehavior::MayHaveSideEffects)
        }
        _ => None,
    };
    refined.unwrap_or(form.opcode().row().memory)
}

fn may_be_address(function: &Function, facts: &Facts, value: Value) -> bool {
    facts.value_type(function, value).is_none_or(|ty| ty.is_address())
}

/// Even a `[readnone]` function reads its indirect arguments and writes its indirect results.
fn may_pass_address(function: &Function, facts: &Facts, call: InstId) -> bool {
    function.apply_site(call).is_none_or(|site| {
        function.referenced_function(site.callee).is_none()
            || site.arguments.iter().any(|&argument| may_be_address(function, facts, argument))
    })
}

fn has_fixed_size(function: &Function, facts: &Facts, global_addr: InstId) -> bool {
    let ty = function.result(global_addr).and_then(|address| facts.value_type(function, address));
    ty.is_some_and(|ty| {
        let is_existential = matches!(ty.object().kind(), TypeKind::Existential(_));
        is_existential || ty.object().under("@sil_weak").is_some() || facts.types.layout(ty).is_loadable()
    })
}

/// The function that a call of `callee` runs, seen through closures, conversions and copies.
pub fn called_function(function: &Function, callee: Value) -> Option<Symbol> {
    function.referenced_function(function.result(callee_origin(function, callee)?)?)
}

/// Whether an instruction may stop the program, or must stay as if it might. Calls are not counted.
pub fn may_trap(function: &Function, inst: InstId) -> bool {
    // A debugger stops at `willThrow`.
    function.opcode(inst).has(Traits::TRAPS)
        || Builtin::of(function, inst).is_some_and(|builtin| builtin.base == "willThrow")
}

/// Whether an instruction may trap or write to memory.
pub fn may_have_side_effects(function: &Function, facts: &Facts, inst: InstId) -> bool {
    may_trap(function, inst) || memory_behavior(function, facts, inst).may_write()
}

/// Whether an instruction may suspend the task that runs it.
pub fn may_suspend(function: &Function, inst: InstId) -> bool {
    thread_local!(static IS_ASYNC: FormMemo<bool> = const { FormMemo::new() });
    let Some(call) = function.apply_site(inst).filter(|site| site.is_call()) else {
        return function.opcode(inst).has(Traits::SUSPENDS);
    };
    let is_async = |_| call.callee_type().is_none_or(|ty| ty.has_function_attribute("@async"));
    IS_ASYNC.with(|known| known.get_or(call.form, is_async))
}

/// Whether an instruction may give up a reference, and so run any deinitializer.
pub fn may_release(function: &Function, facts: &Facts, inst: InstId) -> bool {
    use Opcode::*;
    let form = function.form(inst);
    match function.opcode(inst) {
        Store => StoreQualifier::of(form) == StoreQualifier::Assign,
        CopyAddr | ExplicitCopyAddr => !matches!(function.view(inst), Inst::CopyAddr { is_init: true, .. }),
        TupleAddrConstructor => !form.has_attribute("init"),
        Assign | AssignByWrapper | AssignOrInit | DeallocPartialRef => true,
        Builtin => super::Builtin::of(function, inst).is_none_or(super::Builtin::may_release),
        UnconditionalCheckedCast | CheckedCastBr => !preserves_reference_identity(function, facts, inst),
        CheckedCastAddrBr => {
            form.has_word("take_always") || !preserves_reference_identity(function, facts, inst)
        }
        EndLifetime | GetAsyncContinuation | GetAsyncContinuationAddr => false,
        opcode => opcode.has(Traits::RELEASES),
    }
}

/// Whether an instruction's result depends on how many references to an object there are.
pub fn reads_reference_count(function: &Function, inst: InstId) -> bool {
    function.opcode(inst).has(Traits::READS_COUNT)
}

/// Whether a retain cannot be moved past an instruction.
pub fn may_release_or_read_reference_count(function: &Function, facts: &Facts, inst: InstId) -> bool {
    reads_reference_count(function, inst) || may_release(function, facts, inst)
}

/// Whether a checked cast gives the very object that it was given.
///
/// A cast from or to anything but a Swift class may unwrap a box or bridge a value, and release its source.
pub fn preserves_reference_identity(function: &Function, facts: &Facts, inst: InstId) -> bool {
    let operands = function.operands(inst);
    let target = match function.opcode(inst) {
        Opcode::UnconditionalCheckedCast => function.result(inst),
        Opcode::CheckedCastBr => {
            function.targets(inst).first().and_then(|&success| function.argument_values(success).next())
        }
        Opcode::CheckedCastAddrBr | Opcode::UnconditionalCheckedCastAddr => operands.get(1).copied(),
        _ => None,
    };
    [operands.first().copied(), target].into_iter().all(|value| {
        let ty = value.and_then(|value| facts.value_type(function, value));
        ty.is_some_and(|ty| {
            facts.types.class_facts(ty.object()).is_some_and(|class| class.objc == Some(false))
        })
    })
}
