//! Finding what is live.

use smallvec::SmallVec;

use super::control::ControlDependence;
use super::loops::is_counted;
use super::roles::{Role, role};
use crate::analysis::ownership::Ownership;
use crate::analysis::{Cfg, Facts, PostDominators};
use crate::ir::{Block, Definition, Function, InstId, Opcode, Table, TypeDependencies, Use, Value};
use crate::pipeline::{Remark, Report};
use crate::transform::lifetimes::is_copyable;

/// What has to stay.
#[derive(Default)]
pub(super) struct Live {
    pub(super) insts: Table<InstId, bool>,
    pub(super) values: Table<Value, bool>,
    /// The blocks that a dead branch may not jump over.
    pub(super) blocks: Table<Block, bool>,
    /// Uses that end a live value's lifetime. If the user is dead, the lifetime must end in its place.
    pub(super) handovers: Vec<Use>,
    /// Takes from memory. If one is dead, the value must be destroyed where it lies.
    pub(super) takes: Vec<InstId>,
}

enum Work {
    Inst(InstId),
    Value(Value),
    Block(Block),
}

pub(super) struct Marker<'a> {
    pub(super) function: &'a Function,
    pub(super) facts: &'a Facts<'a>,
    pub(super) ownership: &'a Ownership<'a>,
    pub(super) live: Live,
    /// The blocks whose arguments with ownership are all live.
    pub(super) pinned_blocks: Table<Block, bool>,
    /// The borrow scopes that stay with all their reborrows.
    pub(super) whole_scopes: Table<Value, bool>,
    local_types: TypeDependencies,
    /// The instructions that follow a value, as a list through `next_follower`.
    first_follower: Table<Value, Option<InstId>>,
    next_follower: Table<InstId, Option<InstId>>,
    control: Option<ControlDependence>,
    pending: Vec<Work>,
    /// Live values whose ends are still to be found. They wait, as most users turn out to be live anyway.
    open_lifetimes: Vec<Value>,
}

/// Marks what is live in a function with no unreachable blocks.
pub(super) fn find_live(
    function: &Function,
    facts: &Facts,
    ownership: &Ownership,
    report: &mut Report,
) -> Live {
    let mut marker = Marker {
        function,
        facts,
        ownership,
        live: Live {
            insts: Table::filled(false, function.inst_capacity()),
            values: Table::filled(false, function.value_capacity()),
            blocks: Table::filled(false, function.block_capacity()),
            ..Live::default()
        },
        pinned_blocks: Table::default(),
        whole_scopes: Table::default(),
        local_types: TypeDependencies::of(function),
        first_follower: Table::default(),
        next_follower: Table::default(),
        control: None,
        pending: Vec::with_capacity(32),
        open_lifetimes: Vec::new(),
    };
    marker.mark_effects();
    if function.blocks().nth(1).is_some() {
        marker.mark_branches(report);
        marker.keep_unmerged_destroys();
    }
    marker.live
}

impl Marker<'_> {
    /// Goes backwards, so that most values are known to be live before their own role has to be worked out.
    fn mark_effects(&mut self) {
        let function = self.function;
        let mut destroys = Vec::new();
        for inst in function.blocks_reversed().flat_map(|block| function.block_insts_reversed(block)) {
            match function.opcode(inst) {
                Opcode::DestroyValue => destroys.push(inst),
                _ if function.has_ownership() && self.classify_owned(inst) => {}
                _ => self.classify(inst),
            }
            self.follow_dependencies();
        }
        let parameters = function.entry().into_iter().flat_map(|entry| function.argument_values(entry));
        parameters.for_each(|parameter| self.mark_value(parameter));
        self.propagate();
        for destroy in destroys {
            // The destroys of a live value have been seen to. That of a noncopyable one may run a `deinit`.
            let value = function.operands(destroy)[0];
            if !function.has_ownership()
                || !self.live.values[value] && !is_copyable(function, self.facts, value)
            {
                self.mark_inst(destroy);
            }
        }
        self.propagate();
    }

    fn classify(&mut self, inst: InstId) {
        if self.live.insts[inst] {
            return;
        }
        match role(self.function, self.facts, inst) {
            Role::Follows(value) if !self.live.values[value] => {
                self.next_follower[inst] = self.first_follower[value].replace(inst);
            }
            Role::Effect | Role::Follows(_) => self.mark_inst(inst),
            Role::Optional => {}
        }
    }

    /// Marks the branches that live blocks depend on, and those that may keep the function from ending.
    fn mark_branches(&mut self, report: &mut Report) {
        let (function, facts) = (self.function, self.facts);
        let cfg = facts.get::<Cfg>(function);
        let is_open =
            |block| cfg.is_fork(block) && function.terminator(block).is_some_and(|end| !self.live.insts[end]);
        if !function.blocks().any(is_open) {
            return;
        }
        let tree = facts.get::<PostDominators>(function);
        self.control = Some(ControlDependence::new(&cfg, tree.clone()));
        self.pending.extend(function.blocks().filter(|&block| self.live.blocks[block]).map(Work::Block));
        if tree.preorder().len() < cfg.reverse_postorder().len() {
            for block in function.blocks() {
                if function.successors(block).iter().any(|&target| !tree.contains(target)) {
                    self.mark_terminator(block);
                }
            }
        }
        self.propagate();
        for block in function.blocks() {
            let may_spin =
                |target| cfg.rank(target) <= cfg.rank(block) && !is_counted(function, facts, block, target);
            let Some(end) = function.terminator(block).filter(|&end| !self.live.insts[end]) else { continue };
            if cfg.successors(block).any(may_spin) {
                self.mark_inst(end);
                if report.wants_remarks() && self.is_idle_loop(block) {
                    report.remark(|| Remark::new(function, end, "unused loop stays: it may never end"));
                }
                self.propagate();
            }
        }
    }

    /// Whether a back edge leads to a branch that nothing else needs.
    fn is_idle_loop(&self, latch: Block) -> bool {
        self.function.successors(latch).iter().any(|&header| {
            self.function.successors(header).len() > 1 && (header == latch || !self.live.blocks[header])
        })
    }

    fn propagate(&mut self) {
        self.follow_dependencies();
        while let Some(value) = self.open_lifetimes.pop() {
            self.keep_lifetime_complete(value);
            self.follow_dependencies();
        }
    }

    #[inline(always)]
    fn follow_dependencies(&mut self) {
        if !self.pending.is_empty() {
            self.work_off_pending();
        }
    }

    fn work_off_pending(&mut self) {
        let mut deciders = Vec::new();
        while let Some(work) = self.pending.pop() {
            match work {
                Work::Inst(inst) => self.visit_inst(inst),
                Work::Value(value) => self.visit_value(value),
                Work::Block(block) => {
                    self.control.iter_mut().for_each(|control| control.take_deciders(block, &mut deciders));
                    deciders.drain(..).for_each(|decider| self.mark_terminator(decider));
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn mark_inst(&mut self, inst: InstId) {
        if !std::mem::replace(&mut self.live.insts[inst], true) {
            self.pending.push(Work::Inst(inst));
        }
    }

    #[inline(always)]
    pub(super) fn mark_value(&mut self, value: Value) {
        if !std::mem::replace(&mut self.live.values[value], true) {
            match self.function.defining_inst(value) {
                // This is all that a visit would do, for most values.
                Some(inst) if self.first_follower[value].is_none() && !self.function.has_ownership() => {
                    self.mark_inst(inst)
                }
                _ => self.pending.push(Work::Value(value)),
            }
        }
    }

    pub(super) fn mark_block(&mut self, block: Block) {
        if !std::mem::replace(&mut self.live.blocks[block], true) && self.control.is_some() {
            self.pending.push(Work::Block(block));
        }
    }

    fn mark_terminator(&mut self, block: Block) {
        self.function.terminator(block).into_iter().for_each(|end| self.mark_inst(end));
    }

    fn visit_inst(&mut self, inst: InstId) {
        let function = self.function;
        self.mark_block(function.block_of(inst));
        // A branch's arguments are live only if those that receive them are.
        let operands = function.operands(inst);
        match function.opcode(inst) {
            Opcode::Br => {}
            Opcode::CondBr => self.mark_value(operands[0]),
            _ => {
                operands.iter().for_each(|&operand| self.mark_value(operand));
                function.results(inst).iter().for_each(|&result| self.mark_value(result));
                for &target in function.targets(inst) {
                    function.argument_values(target).for_each(|argument| self.mark_value(argument));
                }
            }
        }
        if !self.local_types.is_empty() {
            let definitions: SmallVec<Value, 2> = self.local_types.definitions_for(function, inst).collect();
            definitions.into_iter().for_each(|definition| self.mark_value(definition));
        }
    }

    fn visit_value(&mut self, value: Value) {
        match self.function.definition(value) {
            Definition::Result(inst, _) => self.mark_inst(inst),
            Definition::Argument(block, _) if Some(block) == self.function.entry() => {}
            Definition::Argument(block, index) => {
                self.mark_incoming(block, index as usize);
                self.mark_written_type(value);
            }
            Definition::Undef => return self.mark_written_type(value),
        }
        let mut follower = self.first_follower[value];
        while let Some(inst) = follower {
            self.mark_inst(inst);
            follower = self.next_follower[inst];
        }
        if self.function.has_ownership() {
            self.open_lifetimes.push(value);
        }
    }

    fn mark_incoming(&mut self, block: Block, index: usize) {
        let function = self.function;
        self.mark_block(block);
        let cfg = self.facts.get::<Cfg>(function);
        for end in cfg.predecessors(block).filter_map(|source| function.terminator(source)) {
            self.mark_inst(end);
            if matches!(function.opcode(end), Opcode::Br | Opcode::CondBr) {
                let edges = function.targets(end).iter().enumerate().filter(|(_, target)| **target == block);
                for &passed in edges.filter_map(|(edge, _)| function.branch_arguments(end, edge).get(index)) {
                    self.mark_value(passed);
                }
            }
        }
    }

    fn mark_written_type(&mut self, value: Value) {
        for local in self.function.written_type(value).into_iter().flat_map(|ty| ty.local_types()) {
            self.local_types.definition(local).into_iter().for_each(|definition| self.mark_value(definition));
        }
    }
}
