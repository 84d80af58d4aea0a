//! The `async let`s of a function, which nest with its stack allocations.
//!
//! An `async let` shares the task's stack with the allocations whose size is not fixed. Its end cannot be
//! delayed, so a new allocation must not delay another one past it.

use super::task_stack::may_use_task_stack;
use crate::analysis::behavior::Builtin;
use crate::analysis::liveness::LiveRange;
use crate::analysis::{Analysis, Dominators, Facts};
use crate::ir::{Block, Function, InstId, Opcode};

/// One of the ends of an `async let`.
struct AsyncLet {
    start: InstId,
    end: InstId,
    /// The `alloc_stack` for the result, which outlasts it.
    buffer: Option<InstId>,
}

impl AsyncLet {
    fn ending_at(function: &Function, end: InstId) -> Option<Self> {
        Builtin::of(function, end)
            .filter(|it| matches!(it.base, "finishAsyncLet" | "endAsyncLetLifetime"))?;
        let source = |inst, index: usize| function.defining_inst(*function.operands(inst).get(index)?);
        let start = source(end, 0)?;
        let buffer = source(start, 2).and_then(|pointer| source(pointer, 0));
        Some(Self { start, end, buffer: buffer.filter(|&inst| function.opcode(inst) == Opcode::AllocStack) })
    }

    fn is_crossed_by(&self, function: &Function, range: &LiveRange) -> bool {
        let spans = |inst| range.is_live_after(function, inst);
        // What lies under the buffer is delayed until the buffer is freed.
        spans(self.start) != spans(self.end) && !self.buffer.is_some_and(spans)
    }
}

#[derive(Default)]
struct AsyncLets {
    all: Vec<AsyncLet>,
    /// The allocations that are on the task's stack, or would be once promoted.
    task_allocations: Vec<InstId>,
}

impl Analysis for AsyncLets {
    fn compute(function: &Function, facts: &Facts) -> Self {
        let ending_at = |inst| AsyncLet::ending_at(function, inst);
        if function.unordered_insts_of([Opcode::Builtin]).find_map(ending_at).is_none() {
            return Self::default();
        }
        Self {
            all: function.insts_of([Opcode::Builtin]).filter_map(ending_at).collect(),
            task_allocations: function
                .insts()
                .filter(|&inst| may_use_task_stack(function, facts, inst))
                .collect(),
        }
    }
}

/// The blocks that an abridged range must keep, if it is given to [`crossed_async_let`].
pub(super) fn async_let_blocks(function: &Function, facts: &Facts) -> impl Iterator<Item = Block> {
    let find = move || {
        let found = facts.get::<AsyncLets>(function);
        let insts = found.all.iter().flat_map(|it| [it.start, it.end].into_iter().chain(it.buffer));
        insts.map(|inst| function.block_of(inst)).collect::<Vec<_>>()
    };
    std::iter::once_with(find).take(function.may_hold(&[Opcode::Builtin]).into()).flatten()
}

/// The end of an `async let` whose nesting might break if `alloc` were on the stack for `range`.
pub(super) fn crossed_async_let(
    function: &Function,
    facts: &Facts,
    alloc: InstId,
    range: &LiveRange,
) -> Option<InstId> {
    let found = function.may_hold(&[Opcode::Builtin]).then(|| facts.get::<AsyncLets>(function))?;
    let precedes =
        |first, second| facts.get::<Dominators>(function).strictly_dominates(function, first, second);
    // Only what lies under the new allocation is delayed, and what is older than the `async let` may outlast it.
    let is_endangered = |it: &&AsyncLet| {
        let mut below =
            found.task_allocations.iter().filter(|&&other| other == alloc || precedes(other, alloc));
        below.any(|&other| precedes(alloc, it.start) || precedes(it.start, other))
    };
    found.all.iter().filter(|it| it.is_crossed_by(function, range)).find(is_endangered).map(|it| it.end)
}
