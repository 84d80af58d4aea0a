//! `-ownership-model-eliminator`: what ownership implies becomes explicit.
//!
//! ```text
//! %1 = load [copy] %0 : $*Node           %1 = load %0 : $*Node
//! %2 = begin_borrow %1 : $Node           strong_retain %1 : $Node
//! apply %use(%2)                   =>    apply %use(%1)
//! end_borrow %2 : $Node                  strong_release %1 : $Node
//! destroy_value %1 : $Node
//! ```
//!
//! A function is lowered completely or not at all, so a [`Plan`] looks for obstacles first.

mod closures;
mod deinit;
mod destructure;
mod instructions;
mod plan;

use self::plan::Plan;
use crate::ir::{Function, InstId};
use crate::pipeline::{FunctionContext, Remark};
use crate::transform::stack_nesting::repair_stack_nesting;

/// The markers of a block argument that speak of ownership.
const OWNERSHIP_MARKERS: [&str; 6] = ["owned", "guaranteed", "unowned", "none", "reborrow", "pointer_escape"];

/// An instruction that cannot be lowered, and why.
struct Obstacle(InstId, &'static str);

pub(super) fn run(function: &mut Function, cx: &mut FunctionContext) {
    if !function.has_ownership() {
        return;
    }
    let facts = cx.facts;
    let plan = match Plan::new(function, facts) {
        Ok(plan) => plan,
        Err(Obstacle(inst, reason)) => {
            cx.report.count("functions left with ownership", 1);
            return cx
                .report
                .remark(|| Remark::new(function, inst, format!("function keeps its ownership: {reason}")));
        }
    };
    function.edit_header(|header| header.attributes.retain(|attribute| *attribute != "ossa"));
    strip_argument_markers(function);
    plan.fallbacks.iter().for_each(|fallback| fallback.remove_argument(function));
    plan.closures.iter().for_each(|closure| closure.lower(function, facts.types));
    // From the last, so that splitting a block moves each instruction once.
    plan.memberwise_destroys.iter().rev().for_each(|destroy| destroy.lower(function, facts.types));
    for inst in plan.rewrites {
        if !function.is_erased(inst) {
            instructions::lower(function, facts.types, inst);
        }
    }
    plan.destructures.iter().for_each(|destructure| destructure.lower(function, facts.types));
    if !plan.closures.is_empty() {
        repair_stack_nesting(function, facts);
    }
    cx.report.count("functions lowered", 1);
}

fn strip_argument_markers(function: &mut Function) {
    let mut next = function.entry();
    while let Some(block) = next {
        next = function.next_block(block);
        for index in 0..function.arguments(block).len() {
            function
                .argument_attributes_mut(block, index)
                .retain(|marker| !OWNERSHIP_MARKERS.contains(&marker.as_str()));
        }
    }
}
