//! Which allocations on a task's stack are still there at an instruction, without a look at all of them.

use super::task_stack::may_use_task_stack;
use crate::analysis::behavior::{deallocates_stack, may_touch_stack};
use crate::analysis::{Analysis, Dominators, Facts};
use crate::ir::{Function, InstId};

/// Where an instruction is in a walk down the dominator tree: its block's place, and its own in the block.
type Place = (usize, u64);

fn place(function: &Function, dominators: &Dominators, inst: InstId) -> Place {
    (dominators.span(function.block_of(inst)).start, function.order_in_block(inst))
}

/// An allocation with one of its deallocations.
struct Slot {
    start: InstId,
    end: InstId,
    from: Place,
    /// From here on, whatever `start` dominates comes after `end` too.
    until: Place,
    /// The last slot before this one that lasts beyond its start.
    outer: Option<usize>,
}

/// The slots of a function, in the order of their starts.
pub(super) struct OpenSlots(Vec<Slot>);

impl Analysis for OpenSlots {
    fn compute(function: &Function, facts: &Facts) -> Self {
        let dominators = facts.get::<Dominators>(function);
        let subtree_end = |inst| dominators.span(function.block_of(inst)).end;
        let ending_at = |end| {
            let start = function.defining_inst(*function.operands(end).first()?)?;
            let until = match subtree_end(end) == subtree_end(start) {
                true => place(function, &dominators, end),
                false => (subtree_end(start), 0),
            };
            let from = place(function, &dominators, start);
            may_use_task_stack(function, facts, start).then_some(Slot {
                start,
                end,
                from,
                until,
                outer: None,
            })
        };
        let ends = function.insts().filter(|&it| may_touch_stack(function.opcode(it)));
        let mut slots =
            Self(ends.filter(|&it| deallocates_stack(function, it)).filter_map(ending_at).collect());
        slots.0.sort_by_key(|slot| slot.from);
        for index in 0..slots.0.len() {
            let outer = slots.nested_before(index).find(|&it| slots.0[it].until > slots.0[index].from);
            slots.0[index].outer = outer;
        }
        slots
    }
}

impl OpenSlots {
    /// The slot before `index`, and then each one's outer slot. Any other has ended before the first began.
    fn nested_before(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(index.checked_sub(1), |&inner| self.0[inner].outer)
    }

    /// The deallocations of what may lie under a reachable allocation, from the top of the stack down.
    pub fn ends_below(function: &Function, facts: &Facts, alloc: InstId) -> Vec<InstId> {
        let (slots, dominators) = (facts.get::<Self>(function), facts.get::<Dominators>(function));
        let here = place(function, &dominators, alloc);
        let is_earlier = |inst| dominators.strictly_dominates(function, inst, alloc);
        let around = slots.nested_before(slots.0.partition_point(|slot| slot.from < here));
        let open =
            around.map(|it| &slots.0[it]).filter(|slot| is_earlier(slot.start) && !is_earlier(slot.end));
        open.map(|slot| slot.end).collect()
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

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        /// Each block makes a slot, frees some that are near, and goes on to the next block or any other.
        #[test]
        fn the_index_finds_what_a_scan_does(blocks in vec((vec(0..3_usize, 0..3), 1..=BLOCKS, 1..3_usize), BLOCKS)) {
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
                let is_open = |&end: &InstId| {
                    function.defining_inst(function.operands(end)[0]).is_some_and(is_earlier) && !is_earlier(end)
                };
                let mut found = OpenSlots::ends_below(function, &facts, inst);
                found.sort();
                prop_assert_eq!(found, Vec::from_iter(function.insts_of([Opcode::DeallocStack]).filter(is_open)));
            }
        }
    }
}
