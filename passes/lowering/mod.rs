//! Lowering aggregates and ownership.

mod aggregate;
mod borrowed_from;
mod counting;
mod ownership;
mod properties;

use crate::pipeline::{Pass, PassBody};

pub(super) const PASSES: &[Pass] = &[
    Pass {
        name: "lower-aggregate",
        aliases: &["lower-aggregate-instrs"],
        summary: "Split copies and destroys of structs and tuples into those of their parts",
        body: PassBody::Function(&aggregate::run),
    },
    Pass {
        name: "ownership-model-eliminator",
        aliases: &[],
        summary: "Turn ownership into explicit retains and releases",
        body: PassBody::Function(&ownership::run),
    },
    Pass {
        name: "update-borrowed-from",
        aliases: &[],
        summary: "Mark reborrows, and list the values that enclose each guaranteed block argument",
        body: PassBody::Function(&borrowed_from::run),
    },
    Pass {
        name: "basic-instruction-property-dump",
        aliases: &[],
        summary: "Print each instruction's memory and releasing behaviour",
        body: PassBody::Module(&properties::run),
    },
];
