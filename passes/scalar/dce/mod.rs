//! Dead code elimination.
//!
//! ```text
//! bb0(%0 : $Builtin.Int1):                  bb0(%0 : $Builtin.Int1):
//!   cond_br %0, bb1, bb2                      br bb1
//! bb1:
//!   %2 = integer_literal $Builtin.Int8, 1
//!   br bb3
//! bb2:
//!   br bb3
//! bb3:                                      bb1:
//! ```
//!
//! Everything starts out dead. Instructions with effects are live, and so are the values that live
//! instructions use and the branches that decide whether they run. The rest is swept away.

mod control;
mod loops;
mod mark;
mod owned;
mod roles;
mod sweep;

use crate::analysis::ownership::Ownership;
use crate::analysis::{Cfg, PostDominators};
use crate::ir::Function;
use crate::pipeline::FunctionContext;
use crate::transform::remove_unreachable_blocks;

pub(super) fn run(function: &mut Function, cx: &mut FunctionContext) {
    let facts = cx.facts;
    let has_branches = function.blocks().nth(1).is_some();
    let mut blocks_removed = 0;
    if has_branches {
        let cfg = facts.get::<Cfg>(function);
        if !cfg.reaches_all() && uses_unreachable_value(function, &cfg) {
            return;
        }
        blocks_removed += remove_unreachable_blocks(function, &cfg);
    }
    let ownership = Ownership::new(facts);
    let live = mark::find_live(function, facts, &ownership, cx.report);
    let cfg_revision = function.revision().cfg;
    sweep::remove_dead(function, facts, &ownership, &live, cx.report);
    facts.forget::<PostDominators>();
    if function.revision().cfg != cfg_revision {
        blocks_removed += remove_unreachable_blocks(function, &facts.get::<Cfg>(function));
    }
    cx.report.count("blocks removed", blocks_removed);
}

/// Whether code that can run uses a value from a block that cannot, as only invalid SIL does.
fn uses_unreachable_value(function: &Function, cfg: &Cfg) -> bool {
    function.blocks().filter(|&block| !cfg.is_reachable(block)).any(|block| {
        let results = function.block_insts(block).flat_map(|inst| function.results(inst)).copied();
        let mut users =
            function.argument_values(block).chain(results).flat_map(|value| function.users(value));
        users.any(|user| cfg.is_reachable(function.block_of(user)))
    })
}
