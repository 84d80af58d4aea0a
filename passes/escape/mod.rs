//! Escape analysis dumps and effect summaries.

mod dump;
mod explain;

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
];
