//! What else is live in a function with ownership, where every lifetime must end, and not too early.

use super::super::purity::is_parameter;
use super::mark::Marker;
use crate::analysis::ownership::{OwnershipKind, UseKind, borrowed_phi, phi_uses};
use crate::analysis::{Cfg, Facts};
use crate::ir::{Block, Function, InstId, LoadQualifier, Opcode, Use, Value};
use crate::transform::lifetimes::{LifetimeTail, is_copyable};

/// How far a value is traced back through projections and borrows.
const TRACE_LIMIT: usize = 16;

impl<'a> Marker<'a> {
    fn tail(&self) -> LifetimeTail<'a> {
        LifetimeTail { function: self.function, facts: self.facts, ownership: self.ownership }
    }

    /// Deals with an instruction that starts a lifetime, and returns whether that settles its role.
    pub(super) fn classify_owned(&mut self, inst: InstId) -> bool {
        let function = self.function;
        let (Some(result), &[operand]) = (function.result(inst), function.operands(inst)) else {
            return false;
        };
        let qualifier = || LoadQualifier::of(function.form(inst));
        let is_optional = match function.opcode(inst) {
            Opcode::BeginBorrow => {
                self.keep_enclosing_scopes(result, operand);
                return false;
            }
            _ if self.live.insts[inst] => return true,
            Opcode::CopyValue => self.outlives_function(operand) || self.tail().is_never_last_reference(inst),
            Opcode::Load if qualifier() == LoadQualifier::Copy => self.tail().is_never_last_reference(inst),
            Opcode::Load if qualifier() == LoadQualifier::Take => {
                self.live.takes.push(inst);
                self.mark_value(operand);
                self.mark_block(function.block_of(inst));
                self.tail().can_end_at_once(inst) && is_copyable(function, self.facts, result)
            }
            _ => return false,
        };
        if !is_optional {
            self.mark_inst(inst);
        }
        true
    }

    /// Whether a value is a guaranteed argument of the function, or a part, borrow or copy of one.
    fn outlives_function(&self, value: Value) -> bool {
        use Opcode::{BeginBorrow, CopyValue, StructExtract, TupleExtract, Upcast};
        let function = self.function;
        let source = |&value: &Value| {
            let inst = function.defining_inst(value)?;
            let is_view = matches!(
                function.opcode(inst),
                CopyValue | BeginBorrow | StructExtract | TupleExtract | Upcast
            );
            function.operands(inst).first().copied().filter(|_| is_view)
        };
        std::iter::successors(Some(value), source).take(TRACE_LIMIT).any(|value| {
            function.argument(value).is_some_and(|argument| argument.has_attribute("guaranteed"))
                && is_parameter(function, value)
        })
    }

    /// A nested scope that a branch carries on must end before those around it, so they stay as they are.
    fn keep_enclosing_scopes(&mut self, inner: Value, borrowed: Value) {
        let function = self.function;
        let reborrows =
            |value| phi_uses(function, value).filter_map(|operand| function.receiving_argument(operand));
        if reborrows(inner).next().is_none() {
            return;
        }
        let mut pending =
            self.ownership.borrow_introducers(function, borrowed).unwrap_or_else(|| vec![inner]);
        while let Some(outer) = pending.pop() {
            if !std::mem::replace(&mut self.whole_scopes[outer], true) {
                self.mark_value(outer);
                pending.extend(reborrows(outer).filter(|&phi| self.ownership.is_reborrow(function, phi)));
            }
        }
    }

    /// Makes sure that the lifetime of a live value still ends on every path.
    pub(super) fn keep_lifetime_complete(&mut self, value: Value) {
        let function = self.function;
        if function
            .argument(value)
            .is_some_and(|it| OwnershipKind::of_argument(it) == OwnershipKind::Guaranteed)
        {
            self.keep_neighbours(value);
        }
        for operand in function.uses(value) {
            let user = function.user(operand);
            match function.opcode(user) {
                Opcode::DestroyValue if is_parameter(function, value) && !self.live.insts[user] => {
                    match shared_by_both_arms(function, self.facts, operand) {
                        Some(block) => self.note_handover(operand, block),
                        None => self.mark_inst(user),
                    }
                }
                Opcode::DestroyValue | Opcode::EndBorrow | Opcode::EndLifetime => self.mark_inst(user),
                Opcode::Borrowed if function.operand_index(operand) == 0 => self.mark_inst(user),
                Opcode::Br => self.hand_over(operand),
                Opcode::DebugValue => {}
                _ if !self.live.insts[user] => self.hand_over(operand),
                _ => {}
            }
        }
    }

    /// A guaranteed phi with no `borrowed` instruction may live inside any other argument of its block.
    fn keep_neighbours(&mut self, phi: Value) {
        let function = self.function;
        let Some(block) = function.defining_block(phi) else { return };
        let names_its_owners = function.users(phi).any(|user| function.opcode(user) == Opcode::Borrowed);
        if !names_its_owners && !std::mem::replace(&mut self.pinned_blocks[block], true) {
            let owners = function
                .arguments(block)
                .iter()
                .filter(|it| OwnershipKind::of_argument(it) != OwnershipKind::None);
            owners.for_each(|argument| self.mark_value(argument.value));
        }
    }

    /// If a use ends a live value's lifetime, either its user stays or the lifetime can end in its place.
    fn hand_over(&mut self, operand: Use) {
        let function = self.function;
        let (user, receiver) = (function.user(operand), function.receiving_argument(operand));
        if receiver.is_some_and(|receiver| self.live.values[receiver]) {
            return;
        }
        let kind = self.ownership.kind_unless_trivial(function, function.used_value(operand));
        let use_kind = self.ownership.use_kind(function, operand);
        if matches!(kind, Some(OwnershipKind::None | OwnershipKind::Unowned))
            || use_kind.is_some_and(|it| !it.ends_lifetime())
        {
            return;
        }
        if use_kind.is_some_and(|kind| self.can_end_instead(operand, kind)) {
            let shared = shared_by_both_arms(function, self.facts, operand);
            self.note_handover(operand, shared.unwrap_or(function.block_of(user)));
        } else if let Some(receiver) = receiver {
            self.mark_value(receiver);
        } else {
            self.mark_inst(user);
        }
    }

    fn note_handover(&mut self, operand: Use, block: Block) {
        self.live.handovers.push(operand);
        self.mark_block(block);
    }

    /// Keeps the destroys that could have been merged, where their branch has turned out to be live.
    pub(super) fn keep_unmerged_destroys(&mut self) {
        let function = self.function;
        for &operand in &self.live.handovers {
            let branch =
                shared_by_both_arms(function, self.facts, operand).and_then(|it| function.terminator(it));
            if function.opcode(function.user(operand)) == Opcode::DestroyValue {
                self.live.insts[function.user(operand)] |=
                    branch.is_none_or(|branch| self.live.insts[branch]);
            }
        }
    }

    fn can_end_instead(&self, operand: Use, use_kind: UseKind) -> bool {
        let (function, value) = (self.function, self.function.used_value(operand));
        let can_end = match self.ownership.kind(function, value) {
            Some(OwnershipKind::Owned) => is_copyable(function, self.facts, value),
            Some(OwnershipKind::Guaranteed) => use_kind == UseKind::Reborrow && self.has_known_nesting(value),
            _ => false,
        };
        // A branch hands over all its values at once. Asking about each of very many would be quadratic.
        can_end
            && function.operands(function.user(operand)).len() <= TRACE_LIMIT
            && self.tail().can_end_at(operand)
    }

    /// Scopes nest in the order in which they begin, which says nothing about two phis of one block.
    fn has_known_nesting(&self, scope: Value) -> bool {
        let (function, phi) = (self.function, borrowed_phi(self.function, scope));
        let Some(block) = function.argument(phi).and(function.defining_block(phi)) else { return true };
        function.arguments(block).len() <= TRACE_LIMIT
            && function
                .argument_values(block)
                .all(|other| other == phi || !self.ownership.is_reborrow(function, other))
    }
}

/// The block whose two-way branch leads to this use and to its twin, if each arm starts by consuming the
/// same value. Should the branch be dead, one destroy in its place does for both.
pub(super) fn shared_by_both_arms(function: &Function, facts: &Facts, operand: Use) -> Option<Block> {
    let (user, cfg) = (function.user(operand), facts.get::<Cfg>(function));
    let source = cfg.single_predecessor(function.block_of(user))?;
    let is_borrowing =
        |&inst: &InstId| matches!(function.opcode(inst), Opcode::BeginBorrow | Opcode::EndBorrow);
    let consumes_it = |&arm: &Block| {
        function.block_insts(arm).take(TRACE_LIMIT).find(|inst| !is_borrowing(inst)).is_some_and(|first| {
            function.operands(first) == [function.used_value(operand)]
                && function.opcode(first) == function.opcode(user)
                && function.form(first).attributes().next().is_none()
                && cfg.single_predecessor(arm).is_some()
        })
    };
    let arms = function.successors(source);
    (arms.len() == 2 && !function.opcode(user).is_terminator() && arms.iter().all(consumes_it))
        .then_some(source)
}
