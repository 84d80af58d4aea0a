//! Removing retains and releases.

mod borrow;
mod dumps;
mod forward;
mod immortal;
mod pairing;
mod sequence;
mod sink;

use crate::pipeline::{Pass, PassBody};

pub(super) const PASSES: &[Pass] = &[
    Pass {
        name: "arc-seq",
        aliases: &["arc-sequence-opts"],
        summary: "Remove pairs of retains and releases that nothing between them needs",
        body: PassBody::Function(&sequence::run),
    },
    Pass {
        name: "arc-loop-opts",
        aliases: &[],
        summary: "Run arc-seq loop by loop, whatever -enable-loop-arc says",
        body: PassBody::Function(&sequence::run_on_loops),
    },
    Pass {
        name: "arc-borrow",
        aliases: &[],
        summary: "Remove pairs of retains and releases of values that something else keeps alive",
        body: PassBody::Module(&borrow::run),
    },
    Pass {
        name: "arc-sink",
        aliases: &[],
        summary: "Move retains into the branches that need them, and cancel them on the others",
        body: PassBody::Function(&sink::run),
    },
    Pass {
        name: "arc-immortal",
        aliases: &[],
        summary: "Remove retains and releases of literals, empty cases and static objects",
        body: PassBody::Module(&immortal::run),
    },
    Pass {
        name: "forward-stack-values",
        aliases: &[],
        summary: "Replace loads and destroys of stack slots by uses of the references they hold",
        body: PassBody::Function(&forward::run),
    },
    Pass {
        name: "loop-region-view-text",
        aliases: &[],
        summary: "Print each function's tree of loop regions",
        body: PassBody::Function(&dumps::loop_regions),
    },
    Pass {
        name: "rc-id-dumper",
        aliases: &[],
        summary: "Print the RC identity root of each value",
        body: PassBody::Function(&dumps::identities),
    },
    Pass {
        name: "sil-epilogue-arc-dumper",
        aliases: &[],
        summary: "Print the last retains and releases of each argument",
        body: PassBody::Function(&dumps::epilogue_of_each_argument),
    },
    Pass {
        name: "sil-epilogue-retain-release-dumper",
        aliases: &[],
        summary: "Print the last retains of owned results and the last releases of owned arguments",
        body: PassBody::Function(&dumps::epilogue_of_signature),
    },
];
