//! Memory is initialized before it is read, and destroyed once before it goes away.
//!
//! This follows the stack slots and indirect arguments that are only ever initialized and destroyed as a whole.
//! Such an address counts as live while it holds a value.

use super::memory_use::MemoryUse;
use super::{Lifetime, Walk};
use crate::analysis::DeadEnds;
use crate::analysis::ownership::OwnershipKind;
use crate::ir::types::{Convention, DeclKind};
use crate::ir::{Block, InstId, Opcode, Stage, Traits, Use, Value};

/// Fields nested deeper than this are not looked into.
const MAX_FIELD_DEPTH: usize = 8;

impl Walk<'_> {
    /// Starts to follow the entry block's addresses.
    pub(super) fn follow_indirect_arguments(&mut self, entry: Block) {
        let Some(signature) = self.checker.signature() else { return };
        if signature.arguments.len() != self.function.arguments(entry).len() {
            return;
        }
        // The results come first, then any error.
        let error_index = signature
            .error
            .filter(|it| it.convention.is_indirect())
            .and(signature.indirect_outputs.checked_sub(1));
        for (index, (address, slot)) in
            self.function.argument_values(entry).zip(&signature.arguments).enumerate()
        {
            let (on_entry, on_return, on_throw) = match slot.convention {
                _ if !self.checker.facts.types.is_passed_in_memory(slot.convention) => continue,
                Convention::In => (true, false, false),
                Convention::InGuaranteed | Convention::Inout => (true, true, true),
                Convention::Out if Some(index) == error_index => (false, false, true),
                Convention::Out => (false, true, false),
                _ => continue,
            };
            if self.follow_memory(address) {
                self.live.set(address, on_entry);
                self.indirect_arguments.push((address, on_return, on_throw));
            }
        }
    }

    fn follow_memory(&mut self, address: Value) -> bool {
        let types = self.checker.facts.types;
        // An enum needs no destroy where its case is known to have no payload.
        let needs_destroy =
            |ty| types.layout(ty).is_nontrivial() && types.declaration_kind(ty) != Some(DeclKind::Enum);
        let is_followed = types.value_type(self.function, address).is_some_and(needs_destroy)
            && self.is_used_whole(address, 0, false);
        if is_followed {
            self.memory[address] = Some(address);
        }
        is_followed
    }

    /// Whether every use of an address is understood, and none initializes or destroys only a field.
    fn is_used_whole(&self, address: Value, depth: usize, is_field: bool) -> bool {
        let function = self.function;
        let passes_on = |user, is_field| {
            depth < MAX_FIELD_DEPTH
                && function.result(user).is_some_and(|it| self.is_used_whole(it, depth + 1, is_field))
        };
        function.uses(address).all(|operand| {
            let user = function.user(operand);
            match function.opcode(user) {
                Opcode::DeallocStack | Opcode::EndAccess | Opcode::DebugValue => true,
                Opcode::BeginAccess => passes_on(user, is_field),
                Opcode::StructElementAddr | Opcode::TupleElementAddr => passes_on(user, true),
                // Swift does not follow memory whose borrow leaves through a branch.
                Opcode::LoadBorrow => {
                    let mut users =
                        function.results(user).iter().flat_map(|&borrowed| function.users(borrowed));
                    users.all(|it| function.opcode(it) != Opcode::Br)
                }
                // A case without a payload needs no destroy.
                Opcode::Store
                    if self.checker.ownership.kind(function, function.operands(user)[0])
                        != Some(OwnershipKind::Owned) =>
                {
                    false
                }
                _ => match MemoryUse::of(self.checker, operand) {
                    Some(MemoryUse::Read | MemoryUse::Modify) => true,
                    Some(MemoryUse::Take | MemoryUse::Initialize) => !is_field,
                    None => false,
                },
            }
        })
    }

    /// The followed memory that an operand points into.
    fn memory_of(&self, operand: Use) -> Option<Value> {
        self.memory[self.function.used_value(operand)]
    }

    pub(super) fn check_initialization(&mut self, inst: InstId, opcode: Opcode, operands: &[Value]) {
        let function = self.function;
        if opcode == Opcode::AllocStack
            && let Some(address) = function.result(inst)
        {
            if !function.form(inst).has_attribute("dynamic_lifetime") {
                self.follow_memory(address);
            }
        } else if opcode.has(Traits::EXITS) {
            for index in 0..self.indirect_arguments.len() {
                let (address, on_return, on_throw) = self.indirect_arguments[index];
                self.expect_memory(
                    inst,
                    address,
                    if opcode == Opcode::Return { on_return } else { on_throw },
                );
                self.live.set(address, false);
            }
        }
        let Some(memory) = operands.iter().find_map(|&address| self.memory[address]) else {
            return;
        };
        match (opcode, function.result(inst)) {
            (Opcode::BeginAccess | Opcode::StructElementAddr | Opcode::TupleElementAddr, Some(inner)) => {
                self.memory[inner] = Some(memory);
            }
            _ => self.apply_memory_uses(inst),
        }
    }

    fn apply_memory_uses(&mut self, inst: InstId) {
        let (function, opcode) = (self.function, self.function.opcode(inst));
        // Sources come first, so that one call can take a value and put another in its place.
        for is_second_round in [false, true] {
            let mut initializes = false;
            for operand in function.operand_uses(inst) {
                let Some(address) = self.memory_of(operand) else { continue };
                match MemoryUse::of(self.checker, operand) {
                    Some(MemoryUse::Initialize) if !is_second_round => initializes = true,
                    Some(MemoryUse::Initialize) => {
                        self.expect_memory(inst, address, false);
                        self.live.set(address, opcode != Opcode::TryApply);
                    }
                    Some(MemoryUse::Read) if self.may_ignore_arguments(inst) => {}
                    Some(memory_use) if !is_second_round => {
                        self.expect_memory(inst, address, true);
                        self.live.set(address, memory_use != MemoryUse::Take);
                    }
                    None if opcode == Opcode::DeallocStack => {
                        self.expect_memory(inst, address, false);
                        self.live.set(address, false);
                    }
                    _ => {}
                }
            }
            if !initializes {
                break;
            }
        }
    }

    /// An optimizer stops initializing an argument once the callee's effects show that it is not read.
    fn may_ignore_arguments(&self, inst: InstId) -> bool {
        let facts = self.checker.facts;
        self.function.apply_site(inst).is_some_and(|site| {
            let callee = self
                .function
                .referenced_function(site.callee)
                .and_then(|name| facts.summaries.function(name));
            callee.map_or(facts.stage != Stage::Raw, |callee| !callee.header.effects.lines().is_empty())
        })
    }

    /// A `try_apply` initializes its results on one edge, and its error on the other.
    pub(super) fn initialize_along_edge(&mut self, call: InstId, block: Block) {
        let function = self.function;
        let Some(callee) = self.checker.ownership.callee_type(function.form(call)) else { return };
        let has_indirect_error = callee.error.as_ref().is_some_and(|error| error.convention.is_indirect());
        let outputs = function.operands(call).len().saturating_sub(1 + callee.params.len());
        for (index, operand) in function.operand_uses(call).skip(1).take(outputs).enumerate() {
            let is_error = has_indirect_error && index + 1 == outputs;
            if let Some(address) = self.memory_of(operand) {
                self.live.set(address, function.targets(call).get(usize::from(is_error)) == Some(&block));
            }
        }
    }

    /// Like Swift, this asks nothing of memory in a dead end.
    fn expect_memory(&mut self, inst: InstId, address: Value, holds_value: bool) {
        if self.live.contains(address) != holds_value
            && !self.checker.get::<DeadEnds>().contains(self.function.block_of(inst))
            && self.claim_report(address) == Some(Lifetime::Memory)
        {
            let complaint = if holds_value {
                "needs a value in memory that holds none"
            } else {
                "leaks the value that is in memory"
            };
            self.checker.report_use(inst, address, complaint);
        }
    }
}
