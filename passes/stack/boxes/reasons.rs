//! Remarks on the boxes that stay.

use super::callees::{Callees, Escape, Refusal};
use super::plan::MAX_VARIANTS;
use super::uses::{Handoff, Holder, Uses};
use super::{Candidate, Candidates};
use crate::ir::types::Type;
use crate::ir::{Function, FunctionId, InstId, Module, Opcode, Use};
use crate::passes::stack::{UNKNOWN_STACK_TYPES, describe_conflict};
use crate::pipeline::{Remark, Step};
use crate::transform::stack_nesting::TaskConflict;

/// What keeps a box on the heap, as far as its own function shows.
#[derive(Clone, Copy, Debug)]
pub(super) enum Obstacle {
    Escapes(Use),
    SeveralFields,
    UnknownContents(Option<Type>),
    UnknownStackTypes,
    Unreachable,
    /// It is still allocated when this terminator leaves its live range.
    Leaks(InstId),
    /// This terminator brings another reference count than other paths do.
    Unbalanced(InstId),
    /// This releases the last reference, and a use follows.
    UsedAfterRelease(InstId),
    TaskStack(TaskConflict),
    /// This needs a value in the box, and there is none.
    Empty(InstId),
    /// This overwrites or frees the box without destroying its value.
    Full(InstId),
}

/// A remark for each box that stays.
pub(super) fn explain(module: &Module, candidates: &Candidates, callees: &Callees) -> Vec<Remark> {
    let boxes = candidates.iter().flat_map(|(&id, boxes)| boxes.iter().map(move |candidate| (id, candidate)));
    boxes.filter_map(|(id, candidate)| remark(module, callees, id, candidate)).collect()
}

fn remark(module: &Module, callees: &Callees, id: FunctionId, candidate: &Candidate) -> Option<Remark> {
    let function = module.function(id);
    let at = |inst, message: &str| vec![Step::at(function, inst, message)];
    let follow = |escape| escape_path(module, callees, id, &candidate.uses, escape);
    let (cause, steps) = match candidate.slot {
        Ok(_) if let Some(escape) = callees.first_escape(module, id, &candidate.uses) => follow(escape),
        Ok(_) => (
            "its value would die too late".into(),
            at(callees.outlasting_call(module, candidate)?, "this call may go on after it has freed the box"),
        ),
        Err(Obstacle::Escapes(operand)) => follow(Escape::At(operand)),
        Err(Obstacle::SeveralFields) => ("it does not have exactly one field".into(), vec![]),
        Err(Obstacle::UnknownContents(_)) => ("the type of its contents is unknown".into(), vec![]),
        Err(Obstacle::UnknownStackTypes) => (UNKNOWN_STACK_TYPES.into(), vec![]),
        Err(Obstacle::Unreachable) => ("no path reaches it".into(), vec![]),
        Err(Obstacle::Leaks(end)) => ("it is leaked".into(), at(end, "not released on a path through here")),
        Err(Obstacle::Unbalanced(end)) => (
            "its reference count depends on the path".into(),
            at(end, "joins a path with another count here"),
        ),
        Err(Obstacle::UsedAfterRelease(release)) => {
            ("it is used after its last release".into(), at(release, "the count reaches zero here"))
        }
        Err(Obstacle::TaskStack(conflict)) => {
            let (cause, steps) = describe_conflict(function, conflict);
            (cause.into(), steps)
        }
        Err(Obstacle::Empty(user)) => ("it is used while it is empty".into(), at(user, "this needs a value")),
        Err(Obstacle::Full(user)) => {
            ("its value is leaked".into(), at(user, "this does not destroy the value"))
        }
    };
    Some(Remark {
        steps,
        ..Remark::new(function, candidate.alloc, format!("box stays on the heap: {cause}"))
    })
}

/// The cause, and the steps through closures and callees that lead to it.
fn escape_path<'a>(
    module: &Module,
    callees: &'a Callees,
    mut owner: FunctionId,
    mut uses: &'a Uses,
    mut escape: Escape,
) -> (String, Vec<Step>) {
    let mut steps = Vec::new();
    loop {
        let function = module.function(owner);
        let (operand, action) = match escape {
            Escape::At(operand) => (operand, describe_use(function, operand)),
            Escape::Through(handoff, _) => (handoff.operand, describe_handoff(module, function, handoff)),
            Escape::Refused(handoff, refusal) => {
                let action = describe_handoff(module, function, handoff);
                (handoff.operand, format!("{action}, {}", describe_refusal(refusal)))
            }
        };
        let captures = uses.captures_before(function, operand).into_iter();
        steps.extend(captures.map(|capture| Step::at(function, capture, "captured by this closure")));
        steps.push(Step::at(function, function.user(operand), &action));
        if let Escape::Through(_, parameter) = escape
            && let Some(summary) = callees.summary(parameter)
            && let Some(next) = summary.escape
        {
            (owner, uses, escape) = (parameter.function, &summary.uses, next);
            continue;
        }
        let is_closure = uses.holder(function, operand) == Some(Holder::Closure);
        return (format!("{} is {action}", if is_closure { "a closure that holds it" } else { "it" }), steps);
    }
}

fn describe_use(function: &Function, operand: Use) -> String {
    use Opcode::*;
    let user = function.user(operand);
    match function.opcode(user) {
        Return => "returned",
        Throw => "thrown",
        Yield => "yielded",
        Store | Assign | StoreBorrow => "stored to memory",
        Br | CondBr => "passed to another block",
        Enum => "wrapped in an enum",
        Struct | Tuple => "put into an aggregate",
        Apply | TryApply | BeginApply => "passed to an unknown function",
        PartialApply => "captured for an unknown function",
        DeallocBox => "deallocated by a callee",
        _ => return format!("used by `{}`", function.form(user).mnemonic()),
    }
    .to_owned()
}

fn describe_handoff(module: &Module, function: &Function, handoff: Handoff) -> String {
    let is_capture = function.opcode(function.user(handoff.operand)) == Opcode::PartialApply;
    let callee = module.function_named(handoff.callee);
    let name = callee.map_or(handoff.callee.as_str(), |callee| callee.header().readable_name());
    format!("{} `{name}`", if is_capture { "captured by" } else { "passed to" })
}

fn describe_refusal(refusal: Refusal) -> String {
    match refusal {
        Refusal::NoBody => "whose body is not in the module",
        Refusal::UnknownControlFlow => "which has an unknown terminator",
        Refusal::NotSerialized => "which is not serialized although its caller is",
        Refusal::Unbalanced => "whose retains and releases do not balance",
        Refusal::UnknownSignature => "whose type is not fully known",
        Refusal::NameTaken => "whose specialization's name is taken",
        Refusal::TooManyVariants => {
            return format!("which would need more than {MAX_VARIANTS} specializations");
        }
    }
    .to_owned()
}
