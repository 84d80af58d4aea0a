//! Putting one value in the place of another, with every lifetime still complete.

use smallvec::SmallVec;

use super::super::purity::is_parameter;
use crate::analysis::ownership::{Ownership, OwnershipKind};
use crate::analysis::{Cfg, Facts};
use crate::ir::{Block, Function, InstId, Opcode, Position, Value};
use crate::transform::Builder;
use crate::transform::lifetimes::is_copyable;

/// How many blocks a copy may be carried through or destroyed in.
const PATH_LIMIT: usize = 16;

/// Whether a value can take over the uses of an instruction. A use above its definition is printed with a type.
pub(super) fn can_be_named(function: &Function, facts: &Facts, value: Value, inst: InstId) -> bool {
    let block = function.block_of(inst);
    let is_above = |home| home == block || function.block_offset(home) < function.block_offset(block);
    function.defining_block(value).is_none_or(is_above) || facts.value_type(function, value).is_some()
}

/// Replaces an instruction by a value that it rebuilds, if neither has a lifetime that this would change.
pub(super) fn with_value(function: &mut Function, ownership: &Ownership, inst: InstId, value: Value) -> bool {
    let Some(result) = function.result(inst) else { return false };
    let is_free = |value| ownership.kind(function, value) == Some(OwnershipKind::None);
    let is_safe = is_free(result)
        && is_free(value)
        && consumed(function, ownership, inst).is_some_and(|it| it.is_empty());
    if is_safe {
        function.replace_uses(result, value);
        function.erase(inst);
    }
    is_safe
}

/// Merges an instruction with an equal one that dominates it, and returns the one that is left.
pub(super) fn with_earlier(
    function: &mut Function,
    facts: &Facts,
    ownership: &Ownership,
    later: InstId,
    earlier: InstId,
) -> Option<InstId> {
    use OwnershipKind::{Guaranteed, Owned};
    if function.results(later).len() != function.results(earlier).len() {
        return None;
    }
    let consumed = consumed(function, ownership, later)?;
    if !consumed.iter().all(|&value| is_copyable(function, facts, value)) {
        return None;
    }
    let kinds = (strongest_kind(function, ownership, earlier)?, strongest_kind(function, ownership, later)?);
    let has_same_operands = function.operands(later) == function.operands(earlier);
    match kinds {
        (OwnershipKind::None, OwnershipKind::None) => {}
        (Guaranteed, Guaranteed) if has_same_operands && !is_passed_on(function, later) => {}
        (OwnershipKind::Unowned, OwnershipKind::Unowned)
            if has_same_operands && function.opcode(later) != Opcode::Apply => {}
        (Owned | Guaranteed, Owned) => return with_copy(function, facts, later, earlier, &consumed),
        (Owned | Guaranteed, Guaranteed) => return hoist(function, facts, ownership, later, earlier),
        _ => return None,
    }
    for index in 0..function.results(later).len() {
        function.replace_uses(function.results(later)[index], function.results(earlier)[index]);
    }
    erase(function, later, &consumed);
    Some(earlier)
}

fn erase(function: &mut Function, inst: InstId, consumed: &[Value]) {
    for &value in consumed {
        Builder::before(function, inst).unary(Opcode::DestroyValue, value);
    }
    function.erase(inst);
}

/// The owned values that an instruction ends; `None` if that is not known.
pub(super) fn consumed(
    function: &Function,
    ownership: &Ownership,
    inst: InstId,
) -> Option<SmallVec<Value, 2>> {
    let mut values = SmallVec::new();
    for operand in function.operand_uses(inst).filter(|_| function.has_ownership()) {
        if ownership.is_consuming(function, operand)? {
            values.push(function.used_value(operand));
        }
    }
    Some(values)
}

/// The ownership of an instruction's non-trivial results.
pub(super) fn strongest_kind(
    function: &Function,
    ownership: &Ownership,
    inst: InstId,
) -> Option<OwnershipKind> {
    if !function.has_ownership() {
        return Some(OwnershipKind::None);
    }
    let mut results = function.results(inst).iter();
    results.try_fold(OwnershipKind::None, |kind, &result| kind.merge(ownership.kind(function, result)?))
}

/// Whether a branch takes a result. The scopes that its block argument names would then have to be redone.
fn is_passed_on(function: &Function, inst: InstId) -> bool {
    let mut users = function.results(inst).iter().flat_map(|&result| function.users(result));
    users.any(|user| function.opcode(user) == Opcode::Br)
}

/// The one result of a cast or a call, if it can be copied. Trading anything else for a copy gains nothing.
fn copyable_result(function: &Function, facts: &Facts, inst: InstId) -> Option<Value> {
    let is_worth = matches!(function.opcode(inst), Opcode::Upcast | Opcode::UncheckedRefCast | Opcode::Apply);
    function.result(inst).filter(|&result| is_worth && is_copyable(function, facts, result))
}

/// Replaces an owned result by a copy of the earlier one.
fn with_copy(
    function: &mut Function,
    facts: &Facts,
    later: InstId,
    earlier: InstId,
    consumed: &[Value],
) -> Option<InstId> {
    let (result, original) = (copyable_result(function, facts, later)?, function.result(earlier)?);
    let exits = side_exits(function, facts, function.block_of(earlier), function.block_of(later))?;
    let copy = Builder::after(function, earlier).unary_value(Opcode::CopyValue, original);
    for exit in exits {
        let origin = function.origin(later);
        Builder::new(function, Position::Start(exit), origin).unary(Opcode::DestroyValue, copy);
    }
    function.replace_uses(result, copy);
    erase(function, later, consumed);
    Some(earlier)
}

/// The blocks at which control leaves the only path from `top` down to `bottom`; `None` if there are other paths.
fn side_exits(function: &Function, facts: &Facts, top: Block, mut bottom: Block) -> Option<Vec<Block>> {
    let mut exits = Vec::new();
    for _ in 0..PATH_LIMIT {
        if bottom == top {
            return Some(exits);
        }
        let cfg = facts.get::<Cfg>(function);
        let above = cfg.single_predecessor(bottom)?;
        for exit in cfg.successors(above).filter(|&exit| exit != bottom) {
            cfg.single_predecessor(exit).filter(|_| exits.len() < PATH_LIMIT)?;
            exits.push(exit);
        }
        bottom = above;
    }
    None
}

/// Moves up a cast of a guaranteed parameter, which is valid everywhere, and lets it serve the earlier cast's users.
fn hoist(
    function: &mut Function,
    facts: &Facts,
    ownership: &Ownership,
    later: InstId,
    earlier: InstId,
) -> Option<InstId> {
    let (result, old) = (copyable_result(function, facts, later)?, function.result(earlier)?);
    let &[source] = function.operands(later) else { return None };
    let consumed = consumed(function, ownership, earlier)?;
    let is_owned = ownership.kind(function, old) == Some(OwnershipKind::Owned);
    if !is_parameter(function, source)
        || function.opcode(later) == Opcode::Apply
        || !is_owned && may_reach_branch(function, old)
    {
        return None;
    }
    function.move_inst(later, Position::Before(earlier));
    let new = if is_owned {
        Builder::after(function, later).unary_value(Opcode::CopyValue, result)
    } else {
        result
    };
    function.replace_uses(old, new);
    erase(function, earlier, &consumed);
    Some(later)
}

/// Whether a guaranteed value may reach a block argument, itself or through what is made from it.
fn may_reach_branch(function: &Function, value: Value) -> bool {
    function.users(value).any(|user| {
        !matches!(
            function.opcode(user),
            Opcode::Apply | Opcode::CopyValue | Opcode::ClassMethod | Opcode::DebugValue
        )
    })
}
