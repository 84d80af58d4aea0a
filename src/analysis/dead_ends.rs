//! Blocks from which the function never returns.

use super::{Analysis, Cfg, Facts};
use crate::ir::{Block, Function, Table};

/// The blocks whose every path ends in `unreachable` or an endless loop. SIL may leak values there.
#[derive(Clone, Debug)]
pub struct DeadEnds {
    reaches_exit: Table<Block, bool>,
}

impl DeadEnds {
    /// Whether no path from a block leaves the function.
    pub fn contains(&self, block: Block) -> bool {
        !self.reaches_exit[block]
    }
}

impl Analysis for DeadEnds {
    const READS_ONLY_CFG: bool = true;

    fn compute(function: &Function, facts: &Facts) -> Self {
        let cfg = facts.get::<Cfg>(function);
        let mut pending = cfg.exits().to_vec();
        let mut reaches_exit = Table::filled(false, function.block_capacity());
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reaches_exit[block], true) {
                cfg.predecessors(block).for_each(|source| pending.push(source));
            }
        }
        Self { reaches_exit }
    }
}
