//! Uses in dead-end blocks, on the paths that the walk did not take.

use super::{Lifetime, Walk};
use crate::analysis::Cfg;
use crate::analysis::ownership::{UseKind, borrowed_phi, phi_uses};
use crate::ir::{Block, InstId, Table, Value};

/// How many steps the search may take for each instruction of the function. Beyond that it stays silent.
const STEPS_PER_INSTRUCTION: usize = 32;

impl Walk<'_> {
    /// Searches back from each use behind an uneven join, for an end of the lifetime that the use needs.
    pub(super) fn check_uneven_dead_ends(&mut self) {
        if self.uneven_dead_ends.is_empty() {
            return;
        }
        let (function, cfg) = (self.function, self.checker.get::<Cfg>());
        let mut steps = STEPS_PER_INSTRUCTION * function.inst_capacity();
        let mut ends_in: Table<Block, Option<Value>> = Table::default();
        let mut seen_for: Table<Block, Option<Value>> = Table::default();
        for group in self.needs_behind_uneven_joins().chunk_by(|first, second| first.0 == second.0) {
            let (value, home) = (group[0].0, function.defining_block(group[0].0));
            for end in phi_uses(function, value).filter(|&operand| self.ended_by(operand).is_some()) {
                ends_in[function.block_of(function.user(end))] = Some(value);
            }
            let mut pending: Vec<(Block, InstId)> =
                group.iter().map(|need| (function.block_of(need.1), need.1)).collect();
            while let Some((block, user)) = pending.pop() {
                for source in
                    cfg.predecessors(block).filter(|&it| Some(block) != home && cfg.is_reachable(it))
                {
                    let Some(left) = steps.checked_sub(1) else { return };
                    steps = left;
                    if ends_in[source] == Some(value) {
                        self.report_dead(user, value, false);
                    } else if seen_for[source].replace(value) != Some(value) {
                        pending.push((source, user));
                    }
                }
            }
        }
    }

    /// Each followed value that an instruction behind an uneven join uses, sorted by value.
    fn needs_behind_uneven_joins(&mut self) -> Vec<(Value, InstId)> {
        let function = self.function;
        let mut is_seen: Table<Block, bool> = Table::default();
        let mut needs = Vec::new();
        while let Some(block) = self.uneven_dead_ends.pop() {
            if std::mem::replace(&mut is_seen[block], true) {
                continue;
            }
            self.uneven_dead_ends.extend(function.successors(block));
            for operand in function.block_insts(block).flat_map(|inst| function.operand_uses(inst)) {
                let value = borrowed_phi(function, function.used_value(operand));
                let is_followed = self.lifetimes[value].is_some_and(|it| it != Lifetime::Access);
                if is_followed && self.uses.kinds[operand] != Some(UseKind::NonUse) {
                    needs.push((value, function.user(operand)));
                }
            }
        }
        needs.sort_unstable();
        needs
    }
}
