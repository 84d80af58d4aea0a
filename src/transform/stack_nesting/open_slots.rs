//! Which allocations on a task's stack are still there at an instruction, without a look at all of them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::task_stack::may_use_task_stack;
use crate::analysis::behavior::{deallocates_stack, may_touch_stack};
use crate::analysis::{Analysis, Cfg, Dominators, Facts};
use crate::ir::{Block, Function, InstId, Table};

/// An allocation that has deallocations.
#[derive(Default)]
struct Slot {
    ends: SmallVec<InstId, 2>,
    /// The allocation that it lies on.
    outer: Option<InstId>,
}

/// The stack of a function's slots, as one path to each instruction leaves it. Any path will do: what another one
/// leaves open can't be freed later.
pub(super) struct OpenSlots {
    slots: FxHashMap<InstId, Slot>,
    /// The allocation that is on top before each instruction.
    tops: Table<InstId, Option<InstId>>,
}

impl Analysis for OpenSlots {
    fn compute(function: &Function, facts: &Facts) -> Self {
        let start_of = |end| {
            let is_end = may_touch_stack(function.opcode(end)) && deallocates_stack(function, end);
            function.defining_inst(*function.operands(end).first().filter(|_| is_end)?)
        };
        let (mut slots, mut tops) = (FxHashMap::<InstId, Slot>::default(), Table::default());
        for end in function.insts() {
            if let Some(start) = start_of(end).filter(|&it| may_use_task_stack(function, facts, it)) {
                slots.entry(start).or_default().ends.push(end);
            }
        }
        if slots.is_empty() {
            return Self { slots, tops };
        }
        let mut on_entry = Table::<Block, Option<InstId>>::default();
        for &block in facts.get::<Cfg>(function).reverse_postorder() {
            let mut top = on_entry[block];
            for inst in function.block_insts(block) {
                tops[inst] = top;
                if let Some(slot) = slots.get_mut(&inst) {
                    slot.outer = top.replace(inst);
                } else if let Some(start) = top.filter(|&it| start_of(inst) == Some(it)) {
                    top = slots[&start].outer;
                }
            }
            function.successors(block).iter().for_each(|&next| on_entry[next] = top);
        }
        Self { slots, tops }
    }
}

impl OpenSlots {
    /// The deallocations of what may lie under a reachable allocation, from the top of the stack down.
    pub fn ends_below(function: &Function, facts: &Facts, alloc: InstId) -> Vec<InstId> {
        let (found, dominators) = (facts.get::<Self>(function), facts.get::<Dominators>(function));
        let is_earlier = |inst| dominators.strictly_dominates(function, inst, alloc);
        let stack = std::iter::successors(found.tops[alloc], |start| found.slots[start].outer);
        let ends = stack.filter(|&start| is_earlier(start)).flat_map(|start| &found.slots[&start].ends);
        ends.copied().filter(|&end| !is_earlier(end)).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::analysis::ModuleFacts;
    use crate::ir::Opcode;
    use crate::text::read_one;

    const BLOCKS: usize = 12;

    /// Whether some path from the entry frees a slot and comes to `goal` without making the slot again.
    fn may_be_freed_before(function: &Function, start: InstId, goal: InstId) -> bool {
        let (mut pending, mut seen) = (vec![(function.entry().unwrap(), false)], Vec::new());
        while let Some((block, mut is_freed)) = pending.pop() {
            if seen.contains(&(block, is_freed)) {
                continue;
            }
            seen.push((block, is_freed));
            for inst in function.block_insts(block) {
                if inst == goal && is_freed {
                    return true;
                }
                is_freed = inst != start && (is_freed || function.operands(inst) == function.results(start));
            }
            pending.extend(function.successors(block).iter().map(|&next| (next, is_freed)));
        }
        false
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        /// Each block makes a slot, frees some that are near, and goes on to the next block or any other.
        #[test]
        fn the_index_finds_each_slot_that_all_paths_leave_open(blocks in vec((vec(0..3_usize, 0..3), 1..=BLOCKS, 1..3_usize), BLOCKS)) {
            let block = |(at, (freed, jump, step)): (usize, &(Vec<usize>, usize, usize))| {
                let frees = freed.iter().map(|back| format!("  dealloc_stack %s{}\n", at.saturating_sub(*back)));
                let (frees, next) = (String::from_iter(frees), BLOCKS.min(at + step));
                format!("bb{at}:\n  %s{at} = alloc_stack $T\n{frees}  cond_br undef, bb{next}, bb{jump}\n")
            };
            let body: String = blocks.iter().enumerate().map(block).collect();
            let module = read_one(&format!("sil @f : $<T> () -> () {{\n{body}bb{BLOCKS}:\n  unreachable\n}}")).unwrap();
            let (function, facts) = (&module.functions()[0], ModuleFacts::new(&module, &Default::default()));
            let facts = facts.of(function);
            let dominators = facts.get::<Dominators>(function);
            for inst in function.insts().filter(|&it| dominators.contains(function.block_of(it))) {
                let is_earlier = |other| dominators.strictly_dominates(function, other, inst);
                let found = OpenSlots::ends_below(function, &facts, inst);
                for end in function.insts_of([Opcode::DeallocStack]) {
                    let start = function.defining_inst(function.operands(end)[0]).unwrap();
                    if found.contains(&end) {
                        prop_assert!(is_earlier(start) && !is_earlier(end));
                    } else {
                        prop_assert!(!is_earlier(start) || is_earlier(end) || may_be_freed_before(function, start, inst));
                    }
                }
            }
        }
    }
}
