//! Removing instructions that are repeated or unused.

mod cse;
mod dce;
mod purity;

use crate::pipeline::{Pass, PassBody};

pub(super) const PASSES: &[Pass] = &[
    Pass {
        name: "cse",
        aliases: &[],
        summary: "Reuse values that have already been computed",
        body: PassBody::Function(&cse::run),
    },
    Pass {
        name: "dce",
        aliases: &[],
        summary: "Remove unused values, block arguments and branches",
        body: PassBody::Function(&dce::run),
    },
];
