//! Common subexpression elimination.
//!
//! ```text
//! %1 = struct_extract %0, #Int._value       %1 = struct_extract %0, #Int._value
//! %2 = struct_extract %0, #Int._value
//! %3 = builtin "xor_Int64"(%1, %2)          %2 = builtin "xor_Int64"(%1, %1)
//! ```
//!
//! Blocks are visited down the dominator tree. An instruction gives way to a value that it merely
//! rebuilds, or to an identical instruction that dominates it. One with no uses is erased.

mod available;
mod candidates;
mod existentials;
mod replace;
mod simplify;
mod unused;

use available::Available;
use existentials::Renames;
use simplify::KnownCases;
use unused::Unused;

use crate::analysis::ownership::Ownership;
use crate::analysis::{Dominators, Facts};
use crate::ir::{Block, Function, InstId, Opcode};
use crate::pipeline::FunctionContext;

pub(super) fn run(function: &mut Function, cx: &mut FunctionContext) {
    let (facts, entry) = (cx.facts, function.entry());
    let dominators = function.blocks().nth(1).map(|_| facts.get::<Dominators>(function));
    let order = dominators.as_ref().map_or(entry.as_slice(), |tree| tree.preorder());
    let ownership = Ownership::new(facts);
    let mut walk = Walk {
        facts,
        ownership: &ownership,
        available: Available::new(function, dominators.clone()),
        cases: KnownCases::default(),
        renames: Renames::default(),
        unused: Unused::default(),
        opens_addresses: false,
        merged: 0,
        simplified: 0,
        removed: 0,
    };
    order.iter().for_each(|&block| walk.visit_block(function, block));
    if let Some(tree) = dominators.as_ref().filter(|_| !walk.renames.is_empty()) {
        let unreachable: Vec<Block> = function.blocks().filter(|&block| !tree.contains(block)).collect();
        unreachable.into_iter().for_each(|block| walk.renames.apply_to_block(function, block));
    }
    cx.report.count("instructions merged", walk.merged);
    cx.report.count("instructions simplified", walk.simplified);
    cx.report.count("unused instructions removed", walk.removed);
    if walk.opens_addresses {
        cx.report.count("calls redirected", existentials::redirect_calls(function, facts));
    }
}

struct Walk<'a> {
    facts: &'a Facts<'a>,
    ownership: &'a Ownership<'a>,
    available: Available,
    cases: KnownCases,
    renames: Renames,
    unused: Unused,
    opens_addresses: bool,
    merged: usize,
    simplified: usize,
    removed: usize,
}

impl Walk<'_> {
    fn visit_block(&mut self, function: &mut Function, block: Block) {
        self.renames.apply_to_arguments(function, block);
        let mut next = function.first_inst(block);
        while let Some(inst) = next {
            next = function.next_inst(inst);
            if function.is_erased(inst) {
                continue;
            }
            self.renames.apply(function, inst);
            match function.opcode(inst) {
                _ if self.unused.erase(function, self.facts, self.ownership, inst) => self.removed += 1,
                Opcode::SwitchEnum => self.cases.learn(function, self.facts, inst),
                Opcode::CopyValue | Opcode::BeginBorrow => self.available.note_copy(function, inst),
                Opcode::OpenExistentialAddr => self.opens_addresses = true,
                _ => self.visit(function, inst),
            }
        }
    }

    fn visit(&mut self, function: &mut Function, inst: InstId) {
        let (facts, ownership) = (self.facts, self.ownership);
        // Whatever can be simplified is a candidate too.
        let Some(matching) = candidates::matching(function, facts, inst) else { return };
        if let Some(value) = simplify::existing_value(function, facts, &self.cases, inst)
            && replace::can_be_named(function, facts, value, inst)
            && replace::with_value(function, ownership, inst, value)
        {
            self.simplified += 1;
            return;
        }
        let (earlier, slot) = self.available.find(function, facts, inst, matching);
        let is_usable = |&earlier: &InstId| {
            candidates::sees_same_memory(function, facts, earlier, inst)
                && function
                    .results(earlier)
                    .iter()
                    .all(|&it| replace::can_be_named(function, facts, it, inst))
        };
        let Some(earlier) = earlier.filter(is_usable) else { return slot.fill(inst) };
        let opened = function.form(inst).opened_type().zip(function.form(earlier).opened_type());
        // The earlier opening must not inherit a spelling with this one's name in it.
        let opening = opened.and(function.result(inst));
        let saved_spelling = opening.and_then(|result| function.written_type(result));
        if let Some(result) = opening {
            function.set_written_type(result, None);
        }
        match replace::with_earlier(function, facts, ownership, inst, earlier) {
            Some(survivor) => {
                slot.fill(survivor);
                self.renames.extend(opened);
                self.merged += 1;
            }
            None => {
                if let Some(result) = opening {
                    function.set_written_type(result, saved_spelling);
                }
                slot.fill(inst);
            }
        }
    }
}
