//! Where the memory of an object that does not escape can be given back.
//!
//! That is after the last use of any *holder*: a value through which the object can be reached.
//! Holders defined under the allocation die before it runs again. Older ones, such as a container
//! made before a loop, might carry the object further, and must be dead there too.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::analysis::liveness::{DeadEndRegions, Edge, LiveRange};
use crate::analysis::{Cfg, Dominators, Facts};
use crate::ir::{Block, Function, InstId, Opcode, Use, Value};
use crate::transform::stack_nesting::{LifetimeEnd, TaskConflict, task_blocks, task_conflict};

/// Why an object's lifetime has no place on the stack.
#[derive(Clone, Copy, Debug)]
pub(super) enum Obstacle {
    Unreachable,
    /// This branch takes a holder to a block that can be entered without the allocation.
    Merges(InstId),
    /// This older holder is used later, or in the next turn of a loop.
    HeldBy(Value),
    /// The object is lost on this edge into a join.
    Leaks(Edge),
    TaskStack(TaskConflict),
}

/// The places for the `dealloc_stack_ref`s of `alloc`, given all uses of its holders.
pub(super) fn find_ends(
    function: &Function,
    facts: &Facts,
    alloc: InstId,
    mut uses: Vec<Use>,
) -> Result<Vec<LifetimeEnd>, Obstacle> {
    let (cfg, dominators, regions) = (facts.get(function), facts.get(function), facts.get(function));
    let home = function.block_of(alloc);
    let search = Search { function, cfg: &cfg, dominators: &dominators, regions: &regions, alloc, home };
    if !search.cfg.is_reachable(home) {
        return Err(Obstacle::Unreachable);
    }
    uses.retain(|&operand| search.needs_object(operand));
    if let Some(&operand) = uses.iter().find(|&&operand| search.is_merged(operand)) {
        return Err(Obstacle::Merges(function.user(operand)));
    }
    let users = search.later_users(&uses);
    let range = LiveRange::abridged(
        function,
        facts,
        alloc,
        users.iter().copied(),
        task_blocks(function, facts, alloc),
    );
    if let Some(conflict) = task_conflict(function, facts, alloc, &range) {
        return Err(Obstacle::TaskStack(conflict));
    }
    let ends = search.ends(&range)?;
    search.surviving_holder(&uses, &ends).map_or(Ok(ends), |holder| Err(Obstacle::HeldBy(holder)))
}

struct Search<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    regions: &'a DeadEndRegions,
    alloc: InstId,
    home: Block,
}

impl Search<'_> {
    /// Giving back a holder's own memory does not touch what it held.
    fn needs_object(&self, operand: Use) -> bool {
        let user = self.function.user(operand);
        self.cfg.is_reachable(self.function.block_of(user))
            && !matches!(
                self.function.opcode(user),
                Opcode::DeallocStack | Opcode::DeallocStackRef | Opcode::DebugValue
            )
    }

    fn follows_allocation(&self, inst: InstId) -> bool {
        self.dominators.strictly_dominates(self.function, self.alloc, inst)
    }

    /// Whether a use hands a holder to a block argument that is defined outside the object's lifetime.
    fn is_merged(&self, operand: Use) -> bool {
        let (function, user) = (self.function, self.function.user(operand));
        let is_outside = |&block: &Block| {
            !function.arguments(block).is_empty()
                && (block == self.home || !self.dominators.dominates(self.home, block))
                && !self.regions.may_abandon(self.home, block)
        };
        let receiver = function.receiving_argument(operand).and_then(|phi| function.defining_block(phi));
        let receivers = if receiver.is_some() { receiver.as_slice() } else { function.targets(user) };
        receivers.iter().any(is_outside) && self.follows_allocation(user)
    }

    /// The users under the allocation, and those that reach into the object through what they give, with repeats.
    fn later_users(&self, uses: &[Use]) -> Vec<InstId> {
        let function = self.function;
        let mut seen = FxHashSet::default();
        let mut users: Vec<InstId> = uses.iter().map(|&operand| function.user(operand)).collect();
        users.retain(|&user| self.follows_allocation(user));
        let mut next = 0;
        while let Some(&user) = users.get(next) {
            next += 1;
            if stays_inside_operand(function.opcode(user)) && seen.insert(user) {
                let further = function.results(user).iter().flat_map(|&result| function.uses(result));
                let further = further.filter(|&operand| self.needs_object(operand));
                users.extend(further.map(|operand| function.user(operand)));
            }
        }
        users
    }

    /// The boundary of a range. Where no path returns, the last release may be missing, so the memory stays.
    fn ends(&self, range: &LiveRange) -> Result<Vec<LifetimeEnd>, Obstacle> {
        let function = self.function;
        let is_needed = |end: &LifetimeEnd| match *end {
            LifetimeEnd::After(inst) => {
                !self.regions.may_abandon_after(function, self.home, function.block_of(inst))
            }
            LifetimeEnd::OnEdge(edge) => !self.regions.may_abandon(self.home, edge.target(function)),
        };
        let mut ends = Vec::with_capacity(1);
        range
            .last_users()
            .for_each(|user| ends.extend(LifetimeEnd::following(function, user).filter(is_needed)));
        let edges: Vec<Edge> =
            range.exit_edges(function).filter(|&edge| is_needed(&LifetimeEnd::OnEdge(edge))).collect();
        let place = |edge: &Edge| (self.cfg.rank(function.block_of(edge.terminator)), edge.index);
        let joins = |edge: &Edge| self.cfg.single_predecessor(edge.target(function)).is_none();
        if let Some(first) = edges.iter().copied().filter(joins).min_by_key(place) {
            return Err(Obstacle::Leaks(first));
        }
        ends.extend(edges.into_iter().map(LifetimeEnd::OnEdge));
        Ok(ends)
    }

    /// A holder from above the allocation's block that is still live at one of `ends`.
    fn surviving_holder(&self, uses: &[Use], ends: &[LifetimeEnd]) -> Option<Value> {
        let function = self.function;
        let is_older = |block| block != self.home && self.dominators.dominates(block, self.home);
        let mut users: BTreeMap<Value, Vec<InstId>> = BTreeMap::new();
        for &operand in uses {
            let holder = function.used_value(operand);
            if function.defining_block(holder).is_some_and(is_older) {
                users.entry(holder).or_default().push(function.user(operand));
            }
        }
        users.into_iter().find_map(|(holder, users)| {
            let range = LiveRange::from_value(function, self.cfg, holder, users)?;
            let is_live = |end: &LifetimeEnd| match *end {
                LifetimeEnd::After(inst) => range.is_live_after(function, inst),
                LifetimeEnd::OnEdge(edge) => range.is_live_in(edge.target(function)),
            };
            ends.iter().any(is_live).then_some(holder)
        })
    }
}

/// Whether the results are addresses in the operand's memory, or a coroutine that still has the operand.
fn stays_inside_operand(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        RefElementAddr
            | RefTailAddr
            | StructElementAddr
            | TupleElementAddr
            | IndexAddr
            | TailAddr
            | BeginAccess
            | InitEnumDataAddr
            | UncheckedTakeEnumDataAddr
            | InitExistentialAddr
            | OpenExistentialAddr
            | UncheckedAddrCast
            | LoadBorrow
            | BeginApply
    )
}
