//! Borrow scopes: where they begin and end, and which values live inside them.

use rustc_hash::FxHashSet;

use super::{Ownership, OwnershipKind, UseKind};
use crate::analysis::Cfg;
use crate::ir::{Block, Definition, Function, Opcode, Table, Traits, Use, Value};

/// The block argument that a `borrowed` instruction's result stands for; otherwise the value itself.
pub fn borrowed_phi(function: &Function, value: Value) -> Value {
    match function.defining_inst(value) {
        Some(inst) if function.opcode(inst) == Opcode::Borrowed => function.operands(inst)[0],
        _ => value,
    }
}

/// The uses of a value, and those of the `borrowed` instruction's result that stands for it.
pub fn phi_uses(function: &Function, value: Value) -> impl Iterator<Item = Use> {
    function.uses(value).flat_map(move |operand| {
        let user = function.user(operand);
        let is_alias = function.opcode(user) == Opcode::Borrowed && function.operand_index(operand) == 0;
        let alias = function.result(user).filter(|_| is_alias);
        std::iter::once(operand).chain(alias.into_iter().flat_map(|alias| function.uses(alias)))
    })
}

impl Ownership<'_> {
    /// Whether a value is a guaranteed block argument that takes over a borrow scope, and so must end it.
    /// Any other guaranteed block argument only forwards a value that lives in an enclosing scope.
    pub fn is_reborrow(&self, function: &Function, value: Value) -> bool {
        function.argument(value).is_some_and(|argument| {
            argument.has_attribute("reborrow")
                || argument.has_attribute("guaranteed")
                    && self.reborrows.get_or_init(|| self.find_reborrows(function))[value]
        })
    }

    /// Whether a value opens a scope that `end_borrow` or a reborrow must end.
    pub fn opens_scope(&self, function: &Function, value: Value) -> bool {
        match function.defining_opcode(value) {
            Some(Opcode::BeginBorrow | Opcode::LoadBorrow) => true,
            Some(Opcode::UncheckedOwnershipConversion) => {
                self.kind(function, value) == Some(OwnershipKind::Guaranteed)
            }
            Some(_) => false,
            None => self.is_reborrow(function, value),
        }
    }

    /// The uses that end the scope which a `Borrow` use opens: `end_borrow` and reborrows, `end_apply` and
    /// `abort_apply`, or the consumes of a closure on the stack. `None` if they are not known.
    pub fn scope_ends(&self, function: &Function, borrow: Use) -> Option<Vec<Use>> {
        let inst = function.user(borrow);
        match function.opcode(inst) {
            Opcode::BeginBorrow | Opcode::StoreBorrow => self.lifetime_ends(function, function.result(inst)?),
            Opcode::Borrowed => {
                let phi = function.operands(inst)[0];
                self.is_reborrow(function, phi).then(|| self.lifetime_ends(function, phi))?
            }
            Opcode::BeginApply => {
                let uses = function.results(inst).iter().flat_map(|&result| function.uses(result));
                let is_end = |&operand: &Use| {
                    matches!(function.opcode(function.user(operand)), Opcode::EndApply | Opcode::AbortApply)
                };
                Some(uses.filter(is_end).collect())
            }
            Opcode::PartialApply => self.forwarded_lifetime_ends(function, function.result(inst)?),
            _ => None,
        }
    }

    /// The uses that finally consume an owned value, after the instructions that forward it.
    fn forwarded_lifetime_ends(&self, function: &Function, value: Value) -> Option<Vec<Use>> {
        let (mut pending, mut seen, mut ends) = (vec![value], FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            for end in self.lifetime_ends(function, value)? {
                let is_move = function.opcode(function.user(end)) == Opcode::MoveValue;
                if is_move || self.use_kind(function, end)? == UseKind::ForwardOwned {
                    pending.extend(forwarded_values(function, end).filter(|&next| seen.insert(next)));
                } else {
                    ends.push(end);
                }
            }
        }
        Some(ends)
    }

    /// The values whose scopes keep a guaranteed value alive: `begin_borrow`, `load_borrow`, reborrows,
    /// the function's arguments and yielded values. `None` if they are not known.
    pub fn borrow_introducers(&self, function: &Function, value: Value) -> Option<Vec<Value>> {
        let (mut pending, mut seen, mut introducers) = (vec![value], FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            if !seen.insert(value) || self.kind_unless_trivial(function, value)? != OwnershipKind::Guaranteed
            {
                continue;
            }
            match function.definition(value) {
                _ if self.opens_scope(function, value) => introducers.push(value),
                Definition::Result(inst, _) if function.opcode(inst).has(Traits::APPLY) => {
                    introducers.push(value)
                }
                Definition::Result(inst, _) => {
                    let forwards =
                        |&it: &Use| self.use_kind(function, it) == Some(UseKind::ForwardGuaranteed);
                    pending.extend(
                        function.operand_uses(inst).filter(forwards).map(|it| function.used_value(it)),
                    );
                }
                Definition::Argument(block, _) if Some(block) == function.entry() => introducers.push(value),
                Definition::Argument(block, index) => {
                    for incoming in self.incoming_values(function, block, index as usize) {
                        pending.push(incoming?);
                    }
                }
                Definition::Undef => {}
            }
        }
        Some(introducers)
    }

    /// For each edge into a block, the value that its argument at `index` is made from.
    fn incoming_values(&self, function: &Function, block: Block, index: usize) -> Vec<Option<Value>> {
        let incoming = |source| {
            let end = function.terminator(source)?;
            match function.opcode(end) {
                Opcode::Br => function.operands(end).get(index).copied(),
                Opcode::SwitchEnum | Opcode::CheckedCastBr => function.operands(end).first().copied(),
                _ => None,
            }
        };
        self.facts.get::<Cfg>(function).predecessors(block).map(incoming).collect()
    }

    /// Older SIL does not mark reborrows. They are the guaranteed phis that are ended or reborrowed.
    fn find_reborrows(&self, function: &Function) -> Table<Value, bool> {
        let is_guaranteed = |value| {
            function
                .argument(value)
                .is_some_and(|it| OwnershipKind::of_argument(it) == OwnershipKind::Guaranteed)
        };
        let is_ended = |&value: &Value| {
            function.argument(value).is_some_and(|argument| argument.has_attribute("reborrow"))
                || phi_uses(function, value).any(|it| function.opcode(function.user(it)) == Opcode::EndBorrow)
        };
        let phis = function.blocks().skip(1).flat_map(|block| function.argument_values(block));
        let mut pending: Vec<Value> = phis.filter(|&phi| is_guaranteed(phi)).filter(is_ended).collect();
        let mut reborrows = Table::default();
        while let Some(phi) = pending.pop() {
            let Definition::Argument(block, index) = function.definition(phi) else { continue };
            if reborrows[phi] || !self.is_branch_target(function, block) {
                continue;
            }
            reborrows[phi] = true;
            let incoming = self.incoming_values(function, block, index as usize).into_iter().flatten();
            pending
                .extend(incoming.map(|value| borrowed_phi(function, value)).filter(|&it| is_guaranteed(it)));
        }
        reborrows
    }

    /// Whether a block's arguments are phis, rather than the function's or the results of a terminator.
    fn is_branch_target(&self, function: &Function, block: Block) -> bool {
        let source = self.facts.get::<Cfg>(function).predecessors(block).next();
        match source.and_then(|source| function.terminator(source)) {
            Some(end) => function.opcode(end) == Opcode::Br,
            None => Some(block) != function.entry(),
        }
    }
}

/// The results or block arguments that a forwarding use passes its value to.
pub fn forwarded_values(function: &Function, operand: Use) -> impl Iterator<Item = Value> {
    let inst = function.user(operand);
    let is_branch = function.opcode(inst) == Opcode::Br;
    let targets = if is_branch { &[] } else { function.targets(inst) };
    let arguments = targets.iter().flat_map(|&target| function.argument_values(target));
    function.results(inst).iter().copied().chain(function.receiving_argument(operand)).chain(arguments)
}
