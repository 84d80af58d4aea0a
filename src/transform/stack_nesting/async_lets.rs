//! The `async let`s of a function, which nest with its stack allocations.
//!
//! An `async let` shares the task's stack with the allocations whose size is not fixed. Its end cannot be
//! delayed, so a new allocation must not delay another one past it.

use crate::analysis::behavior::Builtin;
use crate::analysis::liveness::LiveRange;
use crate::analysis::{Analysis, Facts};
use crate::ir::{Function, InstId, Opcode};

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

struct AsyncLets(Vec<AsyncLet>);

impl Analysis for AsyncLets {
    fn compute(function: &Function, _: &Facts) -> Self {
        Self(function.insts().filter_map(|inst| AsyncLet::ending_at(function, inst)).collect())
    }
}

/// The end of an `async let` with which a new stack allocation that lasts for `range` could not nest.
pub fn crossed_async_let(function: &Function, facts: &Facts, range: &LiveRange) -> Option<InstId> {
    let all = facts.get::<AsyncLets>(function);
    all.0.iter().find(|it| it.is_crossed_by(function, range)).map(|it| it.end)
}
