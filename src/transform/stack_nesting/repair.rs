//! Delaying deallocations until they nest.
//!
//! One walk simulates the stack. What lies under an allocation is the same on every path, so the
//! stacks form a tree and a state is one node of it, plus the set of slots that wait to be freed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::behavior::{deallocates_stack, may_touch_stack, stack_allocation};
use crate::analysis::liveness::DeadEndRegions;
use crate::analysis::{Cfg, Dominators, Facts};
use crate::ir::{Block, Function, InstId, Table, Value};
use crate::transform::Builder;

/// Whether the repaired function is sure to be printable. A delayed deallocation may land above its
/// allocation in the text, and there its operand needs a type.
pub fn can_repair_stack_nesting(function: &Function, facts: &Facts) -> bool {
    if function.block_capacity() == 1 || is_laid_out_downwards(function, &facts.get(function)) {
        return true;
    }
    let mut allocations =
        function.unordered_insts_where(may_touch_stack).filter_map(|it| stack_allocation(function, it));
    if allocations.all(|value| function.written_type(value).is_some()) {
        return true;
    }
    let dominators = facts.get::<Dominators>(function);
    let mut places = Table::filled(0, function.block_capacity());
    function.blocks().enumerate().for_each(|(place, block)| places[block] = place);
    function.insts().all(|inst| {
        let block = function.block_of(inst);
        stack_allocation(function, inst).is_none_or(|value| {
            function.written_type(value).is_some()
                || facts.value_type(function, value).is_some()
                || dominators.subtree(block).iter().all(|&below| places[below] >= places[block])
        })
    })
}

/// Whether a path that only goes down the text reaches each block, so that its dominators are above it.
fn is_laid_out_downwards(function: &Function, cfg: &Cfg) -> bool {
    let mut is_above = Table::filled(false, function.block_capacity());
    function.blocks().all(|block| {
        let follows = cfg.predecessors(block).any(|other| is_above[other]);
        is_above[block] = cfg.is_reachable(block);
        follows || cfg.rank(block).is_none_or(|rank| rank == 0)
    })
}

/// Moves deallocations down until the stack is last in, first out, and returns how many it moved or dropped.
///
/// Each allocation must be freed exactly once on each path that returns or allocates it again.
pub fn repair_stack_nesting(function: &mut Function, facts: &Facts) -> usize {
    let Some(entry) = function.entry() else { return 0 };
    let (cfg, regions) = (facts.get::<Cfg>(function), facts.get::<DeadEndRegions>(function));
    let mut entrances = Entrances::new(function, &cfg, &regions);
    let mut simulation = Simulation::default();
    let mut is_queued = Table::default();
    let mut pending = SmallVec::<_, 8>::from([(entry, None, 0)]);
    while let Some((block, stack, waiting_count)) = pending.pop() {
        simulation.rewind(waiting_count);
        let stack = simulation.run_block(function, block, stack);
        for &successor in function.successors(block) {
            if let Some(stack) = entrances.arrive(block, successor, stack)
                && successor != entry
                && !std::mem::replace(&mut is_queued[successor], true)
            {
                pending.push((successor, stack, simulation.waiting.len()));
            }
        }
    }
    simulation.misplaced.iter().for_each(|&inst| function.erase(inst));
    simulation.misplaced.len()
}

/// The stack at one point, given by the allocation on top.
type Stack = Option<Value>;

#[derive(Clone, Copy)]
struct Slot {
    below: Stack,
    /// The deallocation that came too early on the current path.
    early_deallocation: Option<InstId>,
}

#[derive(Default)]
struct Simulation {
    slots: FxHashMap<Value, Slot>,
    /// The slots that were freed too early on the current path, in that order.
    waiting: Vec<Value>,
    misplaced: Vec<InstId>,
}

impl Simulation {
    /// Goes back to the point at which the path had `waiting_count` early deallocations.
    fn rewind(&mut self, waiting_count: usize) {
        while self.waiting.len() > waiting_count
            && let Some(value) = self.waiting.pop()
        {
            if let Some(slot) = self.slots.get_mut(&value) {
                slot.early_deallocation = None;
            }
        }
    }

    fn run_block(&mut self, function: &mut Function, block: Block, mut stack: Stack) -> Stack {
        let mut next = function.first_inst(block);
        while let Some(inst) = next {
            next = function.next_inst(inst);
            if !may_touch_stack(function.opcode(inst)) {
                continue;
            }
            if let Some(value) = stack_allocation(function, inst) {
                self.slots.insert(value, Slot { below: stack, early_deallocation: None });
                stack = Some(value);
            } else if deallocates_stack(function, inst) {
                stack = self.deallocate(function, inst, stack);
            }
        }
        stack
    }

    fn deallocate(&mut self, function: &mut Function, inst: InstId, stack: Stack) -> Stack {
        let Some(&value) = function.operands(inst).first() else { return stack };
        let Some(slot) = self.slots.get_mut(&value) else { return stack };
        if stack != Some(value) {
            self.misplaced.push(inst);
            slot.early_deallocation = Some(inst);
            self.waiting.push(value);
            return stack;
        }
        let mut stack = slot.below;
        let mut builder = Builder::after(function, inst);
        while let Some(&Slot { below, early_deallocation: Some(early) }) =
            stack.and_then(|top| self.slots.get(&top))
        {
            let operands = SmallVec::<_, 2>::from(builder.function.operands(early));
            builder.emit(builder.function.form(early), &operands);
            stack = below;
        }
        stack
    }
}

/// The edges into each dead-end region. Paths may leak on their way there, so their stacks can differ.
struct Entrances<'a> {
    regions: &'a DeadEndRegions,
    /// For each region, how many edges are still to come, and what the others agree on.
    arrivals: Vec<(usize, Option<Stack>)>,
}

impl<'a> Entrances<'a> {
    fn new(function: &Function, cfg: &Cfg, regions: &'a DeadEndRegions) -> Self {
        let mut entrances = Self { regions, arrivals: vec![(0, None); regions.count()] };
        if regions.count() == 0 {
            return entrances;
        }
        for &block in cfg.reverse_postorder() {
            for &successor in function.successors(block) {
                if let Some(region) = entrances.entered(block, successor) {
                    entrances.arrivals[region].0 += 1;
                }
            }
        }
        entrances
    }

    fn entered(&self, source: Block, target: Block) -> Option<usize> {
        self.regions.region(target).filter(|&region| self.regions.region(source) != Some(region))
    }

    /// Takes an edge. Returns the stack at its target, unless that depends on edges still to come.
    fn arrive(&mut self, source: Block, target: Block, stack: Stack) -> Option<Stack> {
        let Some(region) = self.entered(source, target) else { return Some(stack) };
        let (missing, agreed) = &mut self.arrivals[region];
        if *agreed.get_or_insert(stack) != stack {
            // With nothing on top to free, what was allocated so far is never freed.
            *agreed = Some(None);
        }
        *missing -= 1;
        agreed.filter(|_| *missing == 0)
    }
}
