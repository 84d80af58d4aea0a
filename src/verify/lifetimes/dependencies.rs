//! Which lifetimes a value lives inside: the scope of a guaranteed value, the base of a scope or of an address.

use rustc_hash::FxHashMap;

use super::{Lifetime, Walk};
use crate::analysis::Cfg;
use crate::analysis::alias::is_address_projection;
use crate::analysis::ownership::{OwnershipKind, UseKind, borrowed_phi};
use crate::ir::{Block, InstId, Opcode, Table, Use, Value};

/// A few followed values. Keeping only the first ones bounds the cost of a use, and can only hide a violation.
#[derive(Clone, Copy, Default)]
pub(super) struct Anchors([Option<Value>; 4]);

impl Anchors {
    pub fn is_empty(self) -> bool {
        self.0[0].is_none()
    }

    pub fn iter(self) -> impl Iterator<Item = Value> {
        self.0.into_iter().map_while(|slot| slot)
    }
}

impl FromIterator<Value> for Anchors {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let mut anchors = Self::default();
        for value in values {
            if let Some(slot) = anchors.0.iter_mut().find(|slot| slot.is_none_or(|other| other == value)) {
                *slot = Some(value);
            }
        }
        anchors
    }
}

/// For a followed value, what must be alive at its end. For any other, what must be alive at each use.
#[derive(Default)]
pub(super) struct Dependencies(Table<Value, Anchors>);

impl Dependencies {
    pub fn of(&self, value: Value) -> Anchors {
        self.0[value]
    }
}

impl Walk<'_> {
    fn record(&mut self, value: Value, anchors: Anchors) {
        if !anchors.is_empty() {
            (self.dependencies.0[value], self.is_tied[value]) = (anchors, true);
        }
    }

    /// What must be alive wherever a value is used.
    pub(super) fn anchors(&self, value: Value) -> Anchors {
        match self.lifetimes[value] {
            None | Some(Lifetime::Access) => self.dependencies.of(value),
            Some(_) => Anchors([Some(value), None, None, None]),
        }
    }

    /// Works out the dependencies of an instruction's results.
    pub(super) fn inherit(&mut self, inst: InstId) {
        let function = self.function;
        if function.results(inst).is_empty() {
            return;
        }
        let anchors: Anchors = function.operand_uses(inst).flat_map(|it| self.passed_on(it).iter()).collect();
        if function.opcode(inst) == Opcode::BeginApply {
            let Some(token) = self.token(inst) else { return };
            self.record(token, anchors);
            for &result in function.results(inst) {
                if self.checker.ownership.kind(function, result) == Some(OwnershipKind::Guaranteed) {
                    self.record(result, self.anchors(token));
                }
            }
        } else if !anchors.is_empty() {
            let gives_address = derives_address(function.opcode(inst))
                || function.operand_uses(inst).any(|it| self.uses.kinds[it] == Some(UseKind::Interior));
            for &result in function.results(inst) {
                if gives_address || self.has_ownership(result) {
                    self.record(result, anchors);
                }
            }
        }
    }

    /// Works out the dependencies of a block's arguments, on the edge by which the walk enters it.
    pub(super) fn inherit_along_edge(&mut self, branch: InstId, block: Block) {
        let function = self.function;
        let is_phi = function.opcode(branch) == Opcode::Br;
        // A lifetime that the branch ends goes on in the argument that receives it.
        let mut successors: Vec<(Value, Value)> = Vec::new();
        if is_phi {
            let passed = function.operand_uses(branch).zip(function.argument_values(block));
            successors.extend(passed.filter_map(|(operand, phi)| Some((self.ended_by(operand)?, phi))));
            successors.sort_unstable();
        }
        let mut operands = function.operand_uses(branch).peekable();
        for argument in function.argument_values(block) {
            let operand = if is_phi { operands.next() } else { operands.peek().copied() };
            let Some(operand) = operand.filter(|_| self.has_ownership(argument)) else { continue };
            let renamed = |value| match successors.binary_search_by_key(&value, |pair| pair.0) {
                Ok(at) => Some(successors[at].1).filter(|&phi| self.lifetimes[phi].is_some()),
                Err(_) => Some(value),
            };
            let anchors = self.passed_on(operand).iter().filter_map(renamed).collect();
            self.record(argument, anchors);
            if self.uses.kinds[operand] == Some(UseKind::Reborrow) {
                self.borrowed_memory.reborrow(borrowed_phi(function, function.used_value(operand)), argument);
            }
        }
        if is_phi && function.argument_values(block).any(|phi| self.lifetimes[phi] == Some(Lifetime::Borrow))
        {
            self.inherit_from_other_edges(block);
        }
    }

    /// A reborrow that takes a fresh borrow on any edge depends on the phi that takes its base on that edge.
    fn inherit_from_other_edges(&mut self, block: Block) {
        let (function, cfg) = (self.function, self.checker.get::<Cfg>());
        for branch in cfg.predecessors(block).filter_map(|source| function.terminator(source)) {
            let passed =
                || function.branch_arguments(branch, 0).iter().copied().zip(function.argument_values(block));
            let receivers: FxHashMap<Value, Value> =
                passed().filter(|&(_, phi)| self.lifetimes[phi].is_some()).collect();
            for (value, phi) in passed() {
                if self.lifetimes[phi] != Some(Lifetime::Borrow) {
                    continue;
                }
                let borrow =
                    function.defining_inst(value).filter(|&it| function.opcode(it) == Opcode::BeginBorrow);
                let base =
                    borrow.and_then(|it| receivers.get(&borrowed_phi(function, function.operands(it)[0])));
                let anchors = self.dependencies.of(phi).iter().chain(base.copied()).collect();
                self.record(phi, anchors);
            }
        }
    }

    fn has_ownership(&self, value: Value) -> bool {
        let kind = self.checker.ownership.kind(self.function, value);
        matches!(kind, Some(OwnershipKind::Owned | OwnershipKind::Guaranteed))
    }

    /// What the value that a use gives rise to depends on, by way of that use.
    fn passed_on(&self, operand: Use) -> Anchors {
        let function = self.function;
        let (value, opcode) = (function.used_value(operand), function.opcode(function.user(operand)));
        let is_first = || function.operand_index(operand) == 0;
        match self.uses.kinds[operand] {
            _ if opcode == Opcode::Borrowed && !is_first() => Anchors::default(),
            // An owned box may be forwarded while its address is in use.
            _ if opcode == Opcode::ProjectBox && self.lifetimes[value] == Some(Lifetime::Owned) => {
                Anchors::default()
            }
            Some(UseKind::ForwardGuaranteed | UseKind::Borrow | UseKind::Interior) => self.anchors(value),
            Some(UseKind::ForwardOwned | UseKind::Reborrow) => {
                self.dependencies.of(borrowed_phi(function, value))
            }
            None if (derives_address(opcode) || opcode == Opcode::LoadBorrow) && is_first() => {
                self.anchors(value)
            }
            _ => Anchors::default(),
        }
    }
}

/// Whether the result is an address into memory that lasts no longer than what the first operand points to.
fn derives_address(opcode: Opcode) -> bool {
    use Opcode::{InitExistentialAddr, OpenExistentialAddr, TailAddr};
    is_address_projection(opcode) || matches!(opcode, TailAddr | InitExistentialAddr | OpenExistentialAddr)
}
