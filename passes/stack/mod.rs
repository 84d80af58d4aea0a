//! Moving boxes and objects from the heap to the stack.

mod boxes;
mod objects;

use crate::pipeline::{Pass, PassBody};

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

/// The remark for an allocation that cannot nest with an `async let`, and its step.
const CROSSES_ASYNC_LET: (&str, &str) = ("its lifetime crosses that of an `async let`", "which ends here");

/// The remark for a function whose stack nesting cannot be repaired.
const UNKNOWN_STACK_TYPES: &str =
    "a stack allocation of unknown type might have to be freed above its definition";
