//! Moving boxes and objects from the heap to the stack.

mod boxes;
mod objects;

use crate::ir::Function;
use crate::pipeline::{Pass, PassBody, Step};
use crate::transform::stack_nesting::TaskConflict;

pub(super) const PASSES: &[Pass] = &[
    Pass {
        name: "allocbox-to-stack",
        aliases: &[],
        summary: "Turn boxes that do not escape into stack slots, specializing the closures that capture them",
        body: PassBody::Module(&boxes::run),
    },
    Pass {
        name: "mandatory-allocbox-to-stack",
        aliases: &[],
        summary: "As -allocbox-to-stack, and remove the originals of specialized closures once unused",
        body: PassBody::Module(&boxes::run_mandatory),
    },
    Pass {
        name: "stack-promotion",
        aliases: &[],
        summary: "Allocate objects that do not escape on the stack",
        body: PassBody::Function(&objects::run),
    },
];

/// The cause and the steps of the remark for an allocation that would disturb its task's stack.
fn describe_conflict(function: &Function, conflict: TaskConflict) -> (&'static str, Vec<Step>) {
    let at = |inst, message: &str| vec![Step::at(function, inst, message)];
    match conflict {
        TaskConflict::AsyncLet(end) => {
            ("its lifetime crosses that of an `async let`", at(end, "which ends here"))
        }
        TaskConflict::Delays(end) => {
            ("it would hold up a slot on the task's stack", at(end, "which must be freed here"))
        }
        TaskConflict::DynamicSize => ("it would need room on the task's stack", Vec::new()),
    }
}

/// The remark for a function whose stack nesting cannot be repaired.
const UNKNOWN_STACK_TYPES: &str =
    "a stack allocation of unknown type might have to be freed above its definition";
