//! Turns a box that does not escape into a stack slot.
//!
//! ```text
//! %box = alloc_box ${ var T }               %slot = alloc_stack $T
//! %addr = project_box %box, 0
//! store %x to [init] %addr            =>    store %x to [init] %slot
//! %f = function_ref @g                      %f = function_ref @$s1gTf0s_n
//! apply %f(%box)                            apply %f(%slot)
//! destroy_value %box                        destroy_addr %slot
//!                                           dealloc_stack %slot
//! ```
//!
//! A function that shares no box with another is rewritten at once. For the rest, every decision is made on
//! the unchanged functions. Then callees are copied, and all are rewritten in parallel.

mod afterlife;
mod callees;
mod exclusivity;
mod initialization;
mod lifetime;
mod noncopyable;
mod plan;
mod reasons;
mod rewrite;
mod signature;
mod uses;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::lifetime::Slot;
use self::plan::Plan;
use self::reasons::Obstacle;
use self::rewrite::Tally;
use self::uses::Uses;
use crate::ir::{Function, FunctionId, InstId, Module, Opcode, Stage, Value};
use crate::pipeline::{FunctionContext, ModuleContext};
use crate::transform::cloning::{add_specializations, remove_unreferenced_functions};
use crate::transform::stack_nesting::can_repair_stack_nesting;

/// An `alloc_box`, and what its own function says about it.
struct Candidate {
    alloc: InstId,
    uses: Uses,
    slot: Result<Slot, Obstacle>,
}

/// The boxes of each function that has any, in the order of the module.
type Candidates = indexmap::IndexMap<FunctionId, Vec<Candidate>, rustc_hash::FxBuildHasher>;

pub(super) fn run(module: &mut Module, cx: &mut ModuleContext) {
    promote_boxes(module, cx);
}

/// Later diagnostics would find faults in the unspecialized closures that the program does not have.
pub(super) fn run_mandatory(module: &mut Module, cx: &mut ModuleContext) {
    let originals = promote_boxes(module, cx);
    cx.report.count("functions removed", remove_unreferenced_functions(module, &originals));
}

/// Returns the functions that were replaced by a specialization somewhere.
fn promote_boxes(module: &mut Module, cx: &mut ModuleContext) -> Vec<FunctionId> {
    let has_boxes = |_, function: &Function| function.may_hold(&[Opcode::AllocBox]);
    let found = cx.for_chosen_functions(module, has_boxes, |id, function, cx| {
        let boxes = find_candidates(function, cx);
        if is_self_contained(function, &boxes) {
            (id, Vec::new(), rewrite::promote_boxes(function, cx.facts, boxes.iter()))
        } else {
            (id, boxes, Tally::default())
        }
    });
    let mut tallies: Vec<Tally> = found.iter().map(|&(.., tally)| tally).collect();
    let candidates: Candidates =
        found.into_iter().filter_map(|(id, boxes, _)| (!boxes.is_empty()).then_some((id, boxes))).collect();
    let plan = Plan::new(module, cx.facts, &candidates);
    if cx.report.wants_remarks() {
        cx.report.remarks.extend(reasons::explain(module, &candidates, &plan.callees));
    }
    if cx.facts.stage == Stage::Raw {
        exclusivity::keep_checks(module, cx.facts, &plan);
    }
    add_specializations(module, &plan.specializations);
    cx.report.count("functions specialized", plan.specializations.len());

    let jobs: FxHashMap<FunctionId, _> = plan.jobs.iter().map(|job| (job.function, job)).collect();
    if !jobs.is_empty() {
        let carry_out = |id, function: &mut Function, cx: &mut FunctionContext| {
            rewrite::carry_out(function, cx.facts, jobs[&id], &plan.callees)
        };
        tallies.extend(cx.for_chosen_functions(module, |id, _| jobs.contains_key(&id), carry_out));
    }
    cx.report.count("boxes promoted", tallies.iter().map(|tally| tally.promoted).sum());
    cx.report.count("deallocations delayed", tallies.iter().map(|tally| tally.delayed).sum());
    plan.replaced_functions()
}

/// Whether a function hands no box to another, can be handed none, and may promote all of its own.
fn is_self_contained(function: &Function, boxes: &[Candidate]) -> bool {
    // A box type has braces, and a closure's has parentheses.
    let may_hold_box = |value: Value| {
        function
            .written_type(value)
            .is_none_or(|ty| ty.text().bytes().any(|byte| matches!(byte, b'{' | b'(')))
    };
    boxes.iter().all(|candidate| candidate.slot.is_ok() && candidate.uses.handoffs.is_empty())
        && function.entry().is_some_and(|entry| !function.argument_values(entry).any(may_hold_box))
}

fn find_candidates(function: &Function, cx: &mut FunctionContext) -> Vec<Candidate> {
    let facts = cx.facts;
    let mut can_repair = None;
    let allocs: SmallVec<InstId, 8> = function.insts_of([Opcode::AllocBox]).collect();
    // The candidates of all functions are kept at once, so none has room to spare.
    let mut candidates = Vec::with_capacity(allocs.len());
    let examine = |alloc| {
        let uses = Uses::of_box(function, facts, function.result(alloc)?);
        let slot = match uses.escape {
            Some(operand) => Err(Obstacle::Escapes(operand)),
            None if *can_repair.get_or_insert_with(|| can_repair_stack_nesting(function, facts)) => {
                Slot::plan(function, facts, alloc, &uses)
            }
            None => Err(Obstacle::UnknownStackTypes),
        };
        if let Err(Obstacle::UnknownContents(box_type)) = slot {
            cx.skip_for_unknown_type(box_type);
        }
        Some(Candidate { alloc, uses, slot })
    };
    candidates.extend(allocs.into_iter().filter_map(examine));
    candidates
}
