//! Owned values, borrow scopes, accesses and coroutine calls end exactly once on every path.
//!
//! In valid SIL, every path to a block arrives with the same lifetimes open. One depth-first walk therefore
//! checks all values at once: it follows one path to each block, and compares the open lifetimes wherever
//! another path joins. Only a dead end, where lifetimes may be left open, needs a second look.

mod borrowed_memory;
mod dead_ends;
mod dependencies;
mod initialization;
mod live_set;
mod memory_use;

use smallvec::SmallVec;

use super::checker::Checker;
use super::uses::Uses;
use crate::analysis::DeadEnds;
use crate::analysis::ownership::{OwnershipKind, UseKind, borrowed_phi};
use crate::ir::{Block, Function, InstId, Opcode, Table, Traits, Use, Value};
use borrowed_memory::BorrowedMemory;
use dependencies::Dependencies;
use live_set::LiveSet;

/// Naming the values behind an imbalance takes linear time, so it is done only this often in a function.
const MAX_EXPLANATIONS: usize = 8;

/// The instructions that begin a lifetime in any function.
const SCOPES_WITHOUT_OWNERSHIP: [Opcode; 2] = [Opcode::BeginAccess, Opcode::BeginApply];

/// The kinds of value whose lifetime is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lifetime {
    Owned,
    Borrow,
    Access,
    Coroutine,
    /// The value at an address.
    Memory,
}

impl Lifetime {
    fn noun(self) -> &'static str {
        ["owned value", "borrow scope", "access", "coroutine call", "value in the memory"][self as usize]
    }

    fn ended(self) -> &'static str {
        match self {
            Self::Owned => "consumed",
            Self::Memory => "destroyed",
            _ => "ended",
        }
    }
}

struct Walk<'a> {
    checker: &'a Checker<'a>,
    function: &'a Function,
    uses: &'a Uses,
    lifetimes: Table<Value, Option<Lifetime>>,
    /// The values that are followed, stand for one that is, or live inside one.
    is_tied: Table<Value, bool>,
    live: LiveSet,
    dependencies: Dependencies,
    borrowed_memory: BorrowedMemory,
    /// The followed memory that each address points into.
    memory: Table<Value, Option<Value>>,
    /// The followed arguments, each with whether it holds a value on return and on any other exit.
    indirect_arguments: Vec<(Value, bool, bool)>,
    is_reported: Table<Value, bool>,
    explanations: usize,
    /// The dead-end blocks that paths reach with different lifetimes open.
    uneven_dead_ends: Vec<Block>,
}

pub(super) fn check(checker: &Checker, uses: &Uses) {
    let function = checker.function;
    let opens_scope = || function.holds(SCOPES_WITHOUT_OWNERSHIP);
    let Some(entry) = function.entry().filter(|_| uses.has_ownership || opens_scope()) else {
        return;
    };
    let mut walk = Walk {
        checker,
        function,
        uses,
        lifetimes: Table::filled(None, function.value_capacity()),
        is_tied: Table::filled(false, function.value_capacity()),
        live: LiveSet::new(function),
        dependencies: Dependencies::default(),
        borrowed_memory: BorrowedMemory::default(),
        memory: Table::default(),
        indirect_arguments: Vec::new(),
        is_reported: Table::default(),
        explanations: 0,
        uneven_dead_ends: Vec::new(),
    };
    walk.visit(entry, None);
    let mut path = SmallVec::<_, 16>::new();
    path.push((entry, function.successors(entry).iter()));
    while let Some((block, successors)) = path.last_mut() {
        let Some(&next) = successors.next() else {
            walk.live.leave();
            path.pop();
            continue;
        };
        match walk.live.is_as_on_entry(next) {
            Some(true) => {}
            Some(false) => walk.join_unevenly(next),
            None => {
                walk.visit(next, function.terminator(*block));
                path.push((next, function.successors(next).iter()));
            }
        }
    }
    walk.check_uneven_dead_ends();
}

impl Walk<'_> {
    fn visit(&mut self, block: Block, branch: Option<InstId>) {
        let function = self.function;
        self.live.enter(block);
        if self.uses.has_ownership {
            function.argument_values(block).for_each(|argument| self.define(argument, None));
        }
        match branch {
            _ if !self.uses.has_ownership => {}
            Some(call) if function.opcode(call) == Opcode::TryApply => {
                self.initialize_along_edge(call, block)
            }
            Some(branch) => self.inherit_along_edge(branch, block),
            None => self.follow_indirect_arguments(block),
        }
        for inst in function.block_insts(block) {
            let (opcode, operands) = (function.opcode(inst), function.operands(inst));
            let uses_followed = operands.iter().any(|&value| self.is_tied[value]);
            if uses_followed {
                self.use_operands(inst);
            }
            if opcode == Opcode::Borrowed
                && let Some(alias) = function.result(inst)
            {
                self.is_tied[alias] |= self.lifetimes[borrowed_phi(function, alias)].is_some();
            }
            if self.uses.has_ownership || SCOPES_WITHOUT_OWNERSHIP.contains(&opcode) {
                function.results(inst).iter().for_each(|&result| self.define(result, Some((inst, opcode))));
            }
            if self.uses.has_ownership {
                if uses_followed || opcode == Opcode::BeginApply {
                    self.inherit(inst);
                }
                self.check_borrowed_memory(inst, opcode);
                self.check_initialization(inst, opcode, operands);
            }
            if opcode.has(Traits::EXITS) && !self.live.is_empty() && self.may_explain() {
                for value in self.live.members() {
                    self.report_lifetime(
                        value,
                        "before the function exits",
                        ("it exits here", self.checker.offset(inst)),
                    );
                }
            }
        }
    }

    #[inline(always)]
    fn define(&mut self, value: Value, maker: Option<(InstId, Opcode)>) {
        if let Some(lifetime) = self.lifetime_of(value, maker) {
            self.lifetimes[value] = Some(lifetime);
            self.is_tied[value] = true;
            self.live.set(value, true);
        }
    }

    #[inline(always)]
    fn lifetime_of(&self, value: Value, maker: Option<(InstId, Opcode)>) -> Option<Lifetime> {
        let (function, ownership) = (self.function, &self.checker.ownership);
        let is_plain = || function.users(value).all(|user| function.opcode(user) != Opcode::Unknown);
        match maker {
            Some((_, Opcode::BeginAccess)) => is_plain().then_some(Lifetime::Access),
            Some((inst, Opcode::BeginApply)) if self.token(inst) == Some(value) => {
                is_plain().then_some(Lifetime::Coroutine)
            }
            _ if !self.uses.has_ownership || self.uses.is_obscure[value] => None,
            Some((_, Opcode::StoreBorrow)) => is_plain().then_some(Lifetime::Borrow),
            _ => match ownership.kind(function, value)? {
                OwnershipKind::Owned => (!self.is_only_extended(value)).then_some(Lifetime::Owned),
                OwnershipKind::Guaranteed => {
                    ownership.opens_scope(function, value).then_some(Lifetime::Borrow)
                }
                _ => None,
            },
        }
    }

    /// Whether `extend_lifetime` stands in for every consume of a value, as Swift allows.
    fn is_only_extended(&self, value: Value) -> bool {
        let function = self.function;
        function.may_hold(&[Opcode::ExtendLifetime])
            && !function
                .uses(value)
                .any(|operand| self.uses.kinds[operand].is_some_and(UseKind::is_consuming))
            && function.users(value).any(|user| function.opcode(user) == Opcode::ExtendLifetime)
    }

    /// The result of a `begin_apply` that `end_apply` takes.
    fn token(&self, call: InstId) -> Option<Value> {
        let callee = self.checker.ownership.callee_type(self.function.form(call))?;
        self.function.results(call).get(callee.yields.len()).copied()
    }

    /// The followed value whose lifetime a use ends.
    fn ended_by(&self, operand: Use) -> Option<Value> {
        let value = borrowed_phi(self.function, self.function.used_value(operand));
        let opcode = || self.function.opcode(self.function.user(operand));
        let is_end = match self.lifetimes[value]? {
            Lifetime::Memory => false,
            Lifetime::Access => opcode() == Opcode::EndAccess,
            Lifetime::Coroutine => matches!(opcode(), Opcode::EndApply | Opcode::AbortApply),
            Lifetime::Borrow if opcode() == Opcode::EndBorrow => true,
            Lifetime::Owned | Lifetime::Borrow => {
                self.uses.kinds[operand].is_some_and(UseKind::ends_lifetime)
            }
        };
        is_end.then_some(value)
    }

    fn use_operands(&mut self, inst: InstId) {
        let operands = self.function.operand_uses(inst);
        let mut ends_any = false;
        for operand in self.function.operand_uses(inst) {
            let ended = self.ended_by(operand);
            ends_any |= ended.is_some();
            self.check_alive(operand, ended);
        }
        if !ends_any {
            return;
        }
        for operand in operands {
            let Some(value) = self.ended_by(operand) else { continue };
            if !self.live.contains(value) {
                self.report_dead(inst, value, true);
            }
            self.live.set(value, false);
        }
        // A call may not consume what it also borrows. A branch may, since its target takes over both.
        if self.function.opcode(inst).has(Traits::APPLY) {
            for operand in self.function.operand_uses(inst) {
                if self.ended_by(operand).is_none() {
                    self.check_alive(operand, None);
                }
            }
        }
    }

    /// Checks what a use needs alive. The end of a scope needs the values that the scope borrows from.
    fn check_alive(&mut self, operand: Use, ended: Option<Value>) {
        let inst = self.function.user(operand);
        if self.uses.kinds[operand] == Some(UseKind::NonUse) {
            return;
        }
        let needed = match ended {
            Some(scope) => self.dependencies.of(scope),
            None => self.anchors(self.function.used_value(operand)),
        };
        if let Some(dead) = needed.iter().find(|&value| !self.live.contains(value)) {
            self.report_dead(inst, dead, false);
        }
    }

    fn join_unevenly(&mut self, block: Block) {
        if self.checker.get::<DeadEnds>().contains(block) {
            self.uneven_dead_ends.push(block);
        } else if self.may_explain() {
            for value in self.live.difference_from_entry(block) {
                let note = ("the paths join here", self.function.block_offset(block));
                self.report_lifetime(value, "exactly once on every path", note);
            }
        }
    }

    fn may_explain(&mut self) -> bool {
        self.explanations += 1;
        self.explanations <= MAX_EXPLANATIONS
    }

    /// A value's kind of lifetime, if nothing has been reported about it yet.
    fn claim_report(&mut self, value: Value) -> Option<Lifetime> {
        let lifetime =
            if self.memory[value] == Some(value) { Some(Lifetime::Memory) } else { self.lifetimes[value] };
        lifetime.filter(|_| !std::mem::replace(&mut self.is_reported[value], true))
    }

    #[cold]
    fn report_lifetime(&mut self, value: Value, when: &str, note: (&'static str, u32)) {
        let Some(lifetime) = self.claim_report(value) else { return };
        let source = match self.function.defining_inst(value) {
            Some(inst) => format!("'{}'", self.function.form(inst).mnemonic()),
            None => "a block argument".to_owned(),
        };
        let message = format!("the {} of {source} is not {} {when}", lifetime.noun(), lifetime.ended());
        self.checker.report_at(self.checker.value_offset(value).unwrap_or_default(), message, Some(note));
    }

    #[cold]
    fn report_dead(&mut self, inst: InstId, value: Value, is_end: bool) {
        let Some(lifetime) = self.claim_report(value) else { return };
        let verb = match lifetime {
            _ if !is_end && !self.function.operands(inst).contains(&value) => "depends on",
            _ if !is_end => "uses",
            Lifetime::Owned => "consumes",
            _ => "ends",
        };
        let article = if matches!(lifetime, Lifetime::Owned | Lifetime::Access) { "an" } else { "a" };
        let complaint =
            format!("{verb} {article} {} that has already been {}", lifetime.noun(), lifetime.ended());
        self.checker.report_use(inst, value, complaint);
    }
}
