//! The stack of an async function's task, which holds its allocations of dynamic size.
//!
//! The runtime keeps things of its own there, such as the values of task-local variables, and calls make and
//! free those. They nest with the function's allocations only as long as those begin and end where they did.

use super::async_lets::{async_let_blocks, crossed_async_let};
use super::open_slots::OpenSlots;
use crate::analysis::behavior::stack_allocation;
use crate::analysis::liveness::LiveRange;
use crate::analysis::{DeadEnds, Facts};
use crate::ir::types::Type;
use crate::ir::{Block, Function, InstId, Opcode, Stage};

/// Why an allocation cannot move to the stack of an async function.
#[derive(Clone, Copy, Debug)]
pub enum TaskConflict {
    /// It does not nest with the `async let` that this ends.
    AsyncLet(InstId),
    /// It would delay or drop this deallocation.
    Delays(InstId),
    /// It would be on the task's stack itself.
    DynamicSize,
}

/// Whether an allocation is on the task's stack if its function is async, or would be once promoted.
pub(super) fn may_use_task_stack(function: &Function, facts: &Facts, inst: InstId) -> bool {
    let ty = || facts.value_type(function, function.result(inst)?);
    let may_vary = |ty: Option<Type>| ty.is_none_or(|ty| facts.types.layout(ty).loadable != Some(true));
    match function.opcode(inst) {
        Opcode::AllocStack => may_vary(ty().map(Type::object)),
        Opcode::AllocBox => may_vary(ty().and_then(|ty| facts.types.boxed_type(ty))),
        Opcode::AllocRef | Opcode::AllocRefDynamic => false,
        _ => stack_allocation(function, inst).is_some(),
    }
}

/// The library makes and frees the runtime's entries within one call, so that only inlining sets them apart.
fn may_share_task_stack(function: &Function, facts: &Facts) -> bool {
    facts.stage != Stage::Raw && function.header().ty.has_function_attribute("@async")
}

/// The deallocations from the task's stack of what may lie under `alloc`.
fn ends_below(function: &Function, facts: &Facts, alloc: InstId) -> Vec<InstId> {
    if may_share_task_stack(function, facts) {
        OpenSlots::ends_below(function, facts, alloc)
    } else {
        Vec::new()
    }
}

/// The blocks that an abridged range of `alloc` must keep, if it is given to [`task_conflict`].
pub(crate) fn task_blocks(function: &Function, facts: &Facts, alloc: InstId) -> impl Iterator<Item = Block> {
    let ends = ends_below(function, facts, alloc).into_iter().map(|end| function.block_of(end));
    ends.chain(async_let_blocks(function, facts))
}

/// What might go wrong on the task's stack if `alloc` were on the stack for `range`.
pub fn task_conflict(
    function: &Function,
    facts: &Facts,
    alloc: InstId,
    range: &LiveRange,
) -> Option<TaskConflict> {
    if let Some(end) = crossed_async_let(function, facts, alloc, range) {
        return Some(TaskConflict::AsyncLet(end));
    }
    if may_share_task_stack(function, facts) && may_use_task_stack(function, facts, alloc) {
        return Some(TaskConflict::DynamicSize);
    }
    // Where no path returns, the new allocation may never be freed, and then nothing under it is.
    let is_moved = |&end: &InstId| {
        range.is_live_after(function, end) || facts.get::<DeadEnds>(function).contains(function.block_of(end))
    };
    ends_below(function, facts, alloc).into_iter().find(is_moved).map(TaskConflict::Delays)
}
