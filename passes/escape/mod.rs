//! Escape analysis dumps and effect summaries.

mod arguments;
mod attribution;
mod bottom_up;
mod dump;
mod escape_effects;
mod explain;
mod side_effects;

pub(super) use explain::escape_remark;

use crate::pipeline::{Pass, PassBody};

pub(super) const PASSES: &[Pass] = &[
    Pass {
        name: "escape-dump",
        aliases: &["dump-escape-info"],
        summary: "Print where each allocated object can go",
        body: PassBody::Function(&dump::objects),
    },
    Pass {
        name: "dump-addr-escape-info",
        aliases: &[],
        summary: "Print which calls can reach each operand of fix_lifetime, and which of them alias",
        body: PassBody::Function(&dump::addresses),
    },
    Pass {
        name: "compute-escape-effects",
        aliases: &[],
        summary: "Work out where each function lets its arguments go",
        body: PassBody::Module(&escape_effects::run),
    },
    Pass {
        name: "compute-side-effects",
        aliases: &[],
        summary: "Work out what each function reads, writes, retains and releases",
        body: PassBody::Module(&side_effects::run),
    },
];
