//! What a callee does after it has released a box that it owns.
//!
//! A slot is destroyed by its own function, once the call is over. That is too late if the callee could tell.

use super::uses::Uses;
use crate::analysis::behavior::{may_trap, memory_behavior};
use crate::analysis::liveness::LiveRange;
use crate::analysis::{Cfg, Facts};
use crate::ir::{Function, InstId, MemoryBehavior, Opcode, Value};

/// A callee with more instructions than this after a release counts as going on.
const MAX_EPILOGUE: usize = 256;

/// Whether an instruction runs another function, which may release its operands at any point.
pub(super) fn is_call_or_its_end(function: &Function, inst: InstId) -> bool {
    use Opcode::*;
    matches!(function.opcode(inst), Apply | TryApply | EndApply | AbortApply)
}

/// Whether a function may do more than clean up and leave, after its last use of a parameter.
pub(super) fn goes_on(function: &Function, facts: &Facts, parameter: Value, uses: &Uses) -> bool {
    let users = uses.reference_changes.iter().map(|&(user, _)| user);
    let releases = uses.reference_changes.iter().filter(|&&(_, change)| change < 0).map(|&(user, _)| user);
    // A single release is the last, which saves a walk through the whole function.
    let range = releases
        .clone()
        .nth(1)
        .and_then(|_| LiveRange::from_value(function, &facts.get::<Cfg>(function), parameter, users));
    let is_last = |&user: &InstId| range.as_ref().is_none_or(|range| !range.is_live_after(function, user));
    releases.filter(is_last).any(|release| {
        is_call_or_its_end(function, release) || !only_cleans_up_after(function, facts, release)
    })
}

fn only_cleans_up_after(function: &Function, facts: &Facts, release: InstId) -> bool {
    let mut pending = vec![release];
    for _ in 0..MAX_EPILOGUE {
        let Some(inst) = pending.pop() else { return true };
        if !is_clean_up(function, facts, inst) {
            return false;
        }
        pending.extend(function.next_inst(inst));
        pending.extend(function.targets(inst).iter().filter_map(|&target| function.first_inst(target)));
    }
    false
}

/// Other values may die first.
fn is_clean_up(function: &Function, facts: &Facts, inst: InstId) -> bool {
    use Opcode::*;
    match function.opcode(inst) {
        StrongRelease | ReleaseValue | DestroyValue | DestroyAddr | DeallocStack | DeallocStackRef
        | EndBorrow | EndAccess | DebugValue => true,
        Apply | TryApply | BeginApply | Yield => false,
        _ => memory_behavior(function, facts, inst) == MemoryBehavior::None && !may_trap(function, inst),
    }
}
