//! Where a box dies.
//!
//! Liveness finds the last uses. Counting references along the way shows which of them free the box,
//! because on a path that never returns the last release need not.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::afterlife::is_call_or_its_end;
use super::initialization::Contents;
use super::reasons::Obstacle;
use super::uses::Uses;
use crate::analysis::liveness::{DeadEndRegions, LiveRange};
use crate::analysis::{Cfg, DeadEnds, Facts};
use crate::ir::types::Type;
use crate::ir::{Block, Function, InstId, Opcode};
use crate::transform::stack_nesting::{task_blocks, task_conflict};

/// The stack slot that would replace a box.
#[derive(Debug)]
pub(super) struct Slot {
    /// The type of the contents.
    pub ty: Type,
    /// The instructions that free the box.
    pub final_releases: SmallVec<InstId, 4>,
    /// One of those that is a call, if destroying the contents may run code.
    pub consuming_call: Option<InstId>,
    /// Whether it may hold a value on only some of the paths to a point.
    pub has_dynamic_lifetime: bool,
}

impl Slot {
    /// Finds the slot for a box that does not escape in its own function.
    pub fn plan(function: &Function, facts: &Facts, alloc: InstId, uses: &Uses) -> Result<Self, Obstacle> {
        let box_type = function.result(alloc).and_then(|value| facts.value_type(function, value));
        if box_type.and_then(Type::as_box).is_some_and(|layout| layout.fields.len() != 1) {
            return Err(Obstacle::SeveralFields);
        }
        let ty =
            box_type.and_then(|ty| facts.types.boxed_type(ty)).ok_or(Obstacle::UnknownContents(box_type))?;
        let cfg = facts.get::<Cfg>(function);
        if !cfg.is_reachable(function.block_of(alloc)) {
            return Err(Obstacle::Unreachable);
        }
        // Without ownership nothing tracks initialization, and a marked slot is yet to be examined for it.
        let is_marked = |&operand| function.opcode(function.user(operand)) == Opcode::MarkUninitialized;
        let is_tracked = function.has_ownership() && !uses.of_box.iter().any(is_marked);
        let contents = is_tracked.then(|| Contents::of(function, facts, uses)).flatten();
        let users = uses.reference_changes.iter().map(|&(user, _)| user);
        let kept = contents.iter().flat_map(Contents::blocks).chain(task_blocks(function, facts, alloc));
        let range = LiveRange::abridged(function, facts, alloc, users, kept);
        let counter = Counter { function, facts, alloc, range: &range };
        let blocks = range.blocks_in_order(&cfg);
        let final_releases = counter.final_releases(&cfg, uses, &blocks)?;
        if let Some(conflict) = task_conflict(function, facts, alloc, &range) {
            return Err(Obstacle::TaskStack(conflict));
        }
        let has_dynamic_lifetime = match contents {
            Some(_) if function.form(alloc).has_attribute("dynamic_lifetime") => true,
            Some(contents) => match contents.states_on_entry(&range, &blocks) {
                Some(states) => {
                    contents.check(facts, ty, &blocks, &states, &final_releases).map(|()| false)?
                }
                None => true,
            },
            None => false,
        };
        let is_call = |&inst: &InstId| is_call_or_its_end(function, inst);
        let consuming_call =
            final_releases.iter().copied().find(is_call).filter(|_| !facts.types.layout(ty).is_trivial());
        Ok(Self { ty, final_releases, consuming_call, has_dynamic_lifetime })
    }
}

/// Whether each path that leaves a function gives up one reference to an owned parameter, or none to another.
pub(super) fn keeps_convention(function: &Function, facts: &Facts, uses: &Uses, is_owned: bool) -> bool {
    if function.has_ownership() {
        return true;
    }
    let mut changes: FxHashMap<Block, i32> = FxHashMap::default();
    for &(user, change) in &uses.reference_changes {
        *changes.entry(function.block_of(user)).or_default() += change;
    }
    if !is_owned && changes.values().all(|&change| change == 0) {
        return true;
    }
    let (cfg, dead_ends) = (facts.get::<Cfg>(function), facts.get::<DeadEnds>(function));
    let returns = |block: &&Block| !dead_ends.contains(**block);
    let mut on_entry = FxHashMap::default();
    cfg.reverse_postorder().iter().filter(returns).all(|block| {
        let count = on_entry.get(block).unwrap_or(&i32::from(is_owned)) + changes.get(block).unwrap_or(&0);
        match function.successors(*block) {
            [] => count == 0,
            successors => {
                successors.iter().filter(returns).all(|&next| *on_entry.entry(next).or_insert(count) == count)
            }
        }
    })
}

struct Counter<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
    alloc: InstId,
    range: &'a LiveRange,
}

impl Counter<'_> {
    /// `blocks` are those of the range in reverse postorder, each with its position in the range.
    fn final_releases(
        &self,
        cfg: &Cfg,
        uses: &Uses,
        blocks: &[(usize, Block)],
    ) -> Result<SmallVec<InstId, 4>, Obstacle> {
        let function = self.function;
        let mut changes = uses.reference_changes.clone();
        changes.retain(|&(user, _)| cfg.is_reachable(function.block_of(user)));
        changes.sort_unstable_by_key(|&(user, _)| {
            (cfg.rank(function.block_of(user)), function.order_in_block(user))
        });
        let mut rest = &changes[..];

        let mut counts_on_entry: SmallVec<_, 16> = std::iter::repeat_n(None, blocks.len()).collect();
        let mut final_releases = SmallVec::new();
        for &(position, block) in blocks {
            let (mut count, mut last) = (counts_on_entry[position].unwrap_or(1), None);
            let own;
            (own, rest) =
                rest.split_at(rest.iter().take_while(|it| function.block_of(it.0) == block).count());
            for changes in own.chunk_by(|first, second| first.0 == second.0) {
                let user = changes[0].0;
                if !self.is_dropped_in_dead_end(user) {
                    count += changes.iter().map(|&(_, change)| change).sum::<i32>();
                }
                if count < 0 || (count == 0 && self.range.is_live_after(function, user)) {
                    return Err(Obstacle::UsedAfterRelease(user));
                }
                last = Some(user);
            }
            if count == 0 {
                final_releases.extend(last);
            } else {
                self.leave_block((position, block), count, &mut counts_on_entry)?;
            }
        }
        Ok(final_releases)
    }

    /// Hands the count of a box that is still allocated to the successors of a block.
    fn leave_block(
        &self,
        (position, block): (usize, Block),
        count: i32,
        on_entry: &mut [Option<i32>],
    ) -> Result<(), Obstacle> {
        let function = self.function;
        let end = function.terminator(block).unwrap_or(self.alloc);
        if !self.range.is_live_out_at(position) {
            let is_harmless = self.regions().may_abandon_after(function, self.home(), block);
            return is_harmless.ok_or(Obstacle::Leaks(end));
        }
        for &successor in self.range.successors_at(function, position) {
            match self.range.live_in_position(successor) {
                None if !self.regions().may_abandon(self.home(), successor) => {
                    return Err(Obstacle::Leaks(end));
                }
                Some(next) if *on_entry[next].get_or_insert(count) != count => {
                    return Err(Obstacle::Unbalanced(end));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// A `[dead_end]` release only completes a lifetime. It never runs, and the contents may be in any state.
    fn is_dropped_in_dead_end(&self, user: InstId) -> bool {
        let function = self.function;
        matches!(function.opcode(user), Opcode::DestroyValue | Opcode::DeallocBox)
            && function.form(user).has_attribute("dead_end")
            && self.regions().may_abandon_after(function, self.home(), function.block_of(user))
    }

    fn home(&self) -> Block {
        self.function.block_of(self.alloc)
    }

    fn regions(&self) -> std::rc::Rc<DeadEndRegions> {
        self.facts.get(self.function)
    }
}
