//! The live range of one definition.

use std::cell::LazyCell;

use smallvec::SmallVec;

use super::block_map::BlockMap;
use super::shortcuts::Shortcuts;
use crate::analysis::{Cfg, Facts};
use crate::ir::{Block, Function, InstId, Value};

/// A range looks for shortcuts once it has this many blocks.
const MIN_ABRIDGED: usize = 16;

/// An edge of the control-flow graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// The terminator that it leaves.
    pub terminator: InstId,
    /// Its position among the terminator's targets.
    pub index: usize,
}

impl Edge {
    /// The edges that leave an instruction, which are none unless it is a terminator.
    pub fn leaving(function: &Function, terminator: InstId) -> impl Iterator<Item = Self> + use<> {
        (0..function.targets(terminator).len()).map(move |index| Self { terminator, index })
    }

    /// The block that the edge enters.
    pub fn target(self, function: &Function) -> Block {
        function.targets(self.terminator)[self.index]
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct BlockLiveness {
    last_user: Option<InstId>,
    is_live_out: bool,
    /// The block at the other end of the stretch that is left out after this one.
    shortcut: Option<Block>,
}

/// The points on a path from a definition to one of a set of users that does not pass the definition again.
///
/// It costs time and memory for the blocks in the range only. Unreachable blocks are never in it.
#[derive(Clone, Debug)]
pub struct LiveRange {
    first_block: Block,
    /// `None` for a range that starts at the top of its block.
    first_inst: Option<InstId>,
    blocks: BlockMap<BlockLiveness>,
}

impl LiveRange {
    /// The range from an instruction to `users`, which it must dominate. With no users, it ends where it starts.
    pub fn from_inst(
        function: &Function,
        cfg: &Cfg,
        start: InstId,
        users: impl IntoIterator<Item = InstId>,
    ) -> Self {
        Self::new(function, cfg, function.block_of(start), Some(start), users)
    }

    /// The range from a value's definition to `users`, which it must dominate; `None` for `undef`.
    pub fn from_value(
        function: &Function,
        cfg: &Cfg,
        value: Value,
        users: impl IntoIterator<Item = InstId>,
    ) -> Option<Self> {
        Some(Self::new(function, cfg, function.defining_block(value)?, function.defining_inst(value), users))
    }

    /// Like [`from_inst`](Self::from_inst), but leaves out stretches of code that the value only passes through.
    ///
    /// A stretch has one way in, and one way out apart from paths that never return. It holds no user and none of
    /// the `kept` blocks. Do not ask the range about a stretch's blocks or their edges, and do not extend it.
    pub(crate) fn abridged(
        function: &Function,
        facts: &Facts,
        start: InstId,
        users: impl Iterator<Item = InstId> + Clone,
        kept: impl Iterator<Item = Block>,
    ) -> Self {
        let cfg = facts.get::<Cfg>(function);
        let used = users.clone().chain([start]).map(|inst| function.block_of(inst));
        let shortcuts = LazyCell::new(|| Shortcuts::new(function, facts, used.chain(kept)));
        let mut range = Self::from_inst(function, &cfg, start, []);
        users.for_each(|user| range.extend(function, &cfg, user, || Some(&shortcuts)));
        range
    }

    fn new(
        function: &Function,
        cfg: &Cfg,
        first_block: Block,
        first_inst: Option<InstId>,
        users: impl IntoIterator<Item = InstId>,
    ) -> Self {
        let mut range = Self { first_block, first_inst, blocks: BlockMap::new(function) };
        range.blocks.entry(first_block).last_user = first_inst;
        users.into_iter().for_each(|user| range.extend_to(function, cfg, user));
        range
    }

    /// Adds a user, which the start of the range must dominate.
    pub fn extend_to(&mut self, function: &Function, cfg: &Cfg, user: InstId) {
        self.extend(function, cfg, user, || None);
    }

    fn extend<'s>(
        &mut self,
        function: &Function,
        cfg: &Cfg,
        user: InstId,
        shortcuts: impl Fn() -> Option<&'s Shortcuts>,
    ) {
        let block = function.block_of(user);
        if !cfg.is_reachable(block) {
            return;
        }
        // The table is its own worklist: each block that joins it is live on entry.
        let mut next = self.blocks.entries().len();
        let last_user = &mut self.blocks.entry(block).last_user;
        if last_user.is_none_or(|last| function.precedes(last, user)) {
            *last_user = Some(user);
        }
        while let Some(&(block, BlockLiveness { shortcut, .. })) = self.blocks.entries().get(next) {
            next += 1;
            let shortcuts = (next > MIN_ABRIDGED).then(&shortcuts).flatten();
            let start = shortcuts.and_then(|shortcuts| shortcuts.start_before(block));
            if let Some(start) = start {
                let liveness = self.blocks.entry(start);
                (liveness.is_live_out, liveness.shortcut) = (true, Some(block));
            }
            // A loop's back edges come from the stretch after its header, and other edges from the one before.
            let is_left_out = |source| {
                let is_back_edge = shortcuts.is_some_and(|it| it.dominators.dominates(block, source));
                if is_back_edge { shortcut.is_some() } else { start.is_some() }
            };
            for source in cfg.predecessors(block).filter(|&it| cfg.is_reachable(it) && !is_left_out(it)) {
                self.blocks.entry(source).is_live_out = true;
            }
        }
    }

    /// The successors of the block at a position in [`blocks`](Self::blocks), or the end of the stretch that is
    /// left out after it.
    pub(crate) fn successors_at<'a>(&'a self, function: &'a Function, position: usize) -> &'a [Block] {
        let (block, liveness) = &self.blocks.entries()[position];
        liveness.shortcut.as_ref().map_or_else(|| function.successors(*block), std::slice::from_ref)
    }

    /// As [`is_live_out`](Self::is_live_out), for the block at a position in [`blocks`](Self::blocks).
    pub(crate) fn is_live_out_at(&self, position: usize) -> bool {
        self.blocks.entries()[position].1.is_live_out
    }

    /// The blocks that the range touches, starting with that of the definition.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Block> {
        self.blocks.entries().iter().map(|entry| entry.0)
    }

    /// The blocks in reverse postorder, each with its position in [`blocks`](Self::blocks).
    /// The definition must be reachable.
    pub fn blocks_in_order(&self, cfg: &Cfg) -> SmallVec<(usize, Block), 8> {
        if self.blocks.is_dense() {
            let with_position = |&block| Some((self.blocks.position(block)?, block));
            return cfg.reverse_postorder().iter().filter_map(with_position).collect();
        }
        // The blocks were found backwards, apart from the first, so this is all but sorted.
        let mut blocks: Vec<_> = self.blocks.entries().iter().map(|entry| entry.0).enumerate().collect();
        blocks[1..].reverse();
        blocks[1..].sort_unstable_by_key(|&(_, block)| cfg.rank(block));
        SmallVec::from_vec(blocks)
    }

    /// The position in [`blocks`](Self::blocks) of a block at whose top the value is needed.
    pub fn live_in_position(&self, block: Block) -> Option<usize> {
        self.blocks.position(block).filter(|&position| position > 0)
    }

    /// Whether the value is needed at the top of a block.
    pub fn is_live_in(&self, block: Block) -> bool {
        block != self.first_block && self.blocks.position(block).is_some()
    }

    /// Whether the value is needed in some successor of a block.
    pub fn is_live_out(&self, block: Block) -> bool {
        self.blocks.get(block).is_some_and(|liveness| liveness.is_live_out)
    }

    /// Whether the value exists just after an instruction, and is needed later.
    pub fn is_live_after(&self, function: &Function, inst: InstId) -> bool {
        let block = function.block_of(inst);
        let Some(liveness) = self.blocks.get(block) else { return false };
        if block == self.first_block && self.first_inst.is_some_and(|first| function.precedes(inst, first)) {
            return false;
        }
        liveness.is_live_out || liveness.last_user.is_some_and(|last| function.precedes(inst, last))
    }

    /// The users after which the value is dead. An instruction that nothing uses is its own last user.
    pub fn last_users(&self) -> impl Iterator<Item = InstId> {
        self.blocks
            .entries()
            .iter()
            .filter_map(|(_, liveness)| liveness.last_user.filter(|_| !liveness.is_live_out))
    }

    /// The edges on which the value dies without a use. Each path leaves the range at one of these or
    /// at one of the [`last_users`](Self::last_users).
    pub fn exit_edges(&self, function: &Function) -> impl Iterator<Item = Edge> {
        let live_out = self.blocks.entries().iter().filter(|(_, it)| it.is_live_out && it.shortcut.is_none());
        live_out
            .filter_map(|&(block, _)| function.terminator(block))
            .flat_map(|terminator| Edge::leaving(function, terminator))
            .filter(|edge| !self.is_live_in(edge.target(function)))
    }
}
