//! Whether each use accepts its value's kind of ownership.

use super::checker::Checker;
use crate::analysis::ownership::{OwnershipKind, UseKind, borrowed_phi};
use crate::ir::{InstId, Opcode, Table, Use, Value};

/// What the uses of values with ownership do.
#[derive(Default)]
pub(super) struct Uses {
    /// Whether ownership is checked in this function at all.
    pub has_ownership: bool,
    pub kinds: Table<Use, Option<UseKind>>,
    /// The values with a use that is unknown or wrong, whose lifetime therefore can't be followed.
    pub is_obscure: Table<Value, bool>,
}

pub(super) fn check(checker: &Checker) -> Uses {
    let function = checker.function;
    let has_ownership =
        function.has_ownership() && !function.header().has_semantics("verify.ownership.sil.never");
    let mut uses = Uses { has_ownership, ..Uses::default() };
    if !has_ownership {
        return uses;
    }
    for inst in function.insts() {
        for operand in function.operand_uses(inst) {
            let value = function.used_value(operand);
            let Some(kind) = checker.ownership.kind(function, value).filter(|&it| it != OwnershipKind::None)
            else {
                continue;
            };
            match checker.ownership.use_kind(function, operand) {
                Some(use_kind) if check_use(checker, operand, kind, use_kind) => {
                    uses.kinds[operand] = Some(use_kind)
                }
                _ => uses.is_obscure[borrowed_phi(function, value)] = true,
            }
        }
        match function.opcode(inst) {
            Opcode::Struct | Opcode::Tuple => check_aggregate(checker, inst),
            Opcode::SwitchEnum | Opcode::CheckedCastBr => check_terminator_results(checker, inst),
            Opcode::Borrowed => check_borrowed_argument(checker, inst),
            Opcode::AllocStack => check_borrow_destination(checker, inst),
            _ => {}
        }
    }
    uses
}

fn check_use(checker: &Checker, operand: Use, kind: OwnershipKind, use_kind: UseKind) -> bool {
    let function = checker.function;
    let (inst, value) = (function.user(operand), function.used_value(operand));
    let is_scope_end = matches!(use_kind, UseKind::EndBorrow | UseKind::Reborrow);
    let needs_borrow = matches!(function.opcode(inst), Opcode::RefElementAddr | Opcode::RefTailAddr);
    if !use_kind.accepts(kind) || needs_borrow && kind != OwnershipKind::Guaranteed {
        let wanted = match use_kind {
            UseKind::Trivial => "a value without ownership",
            _ if use_kind.is_consuming() => "an @owned one",
            _ => "a @guaranteed one",
        };
        let position = function.operand_index(operand);
        checker.report_use(
            inst,
            value,
            format_args!("has a value that is {kind} as operand {position}, but needs {wanted}"),
        );
    } else if is_scope_end && !checker.ownership.opens_scope(function, borrowed_phi(function, value)) {
        checker.report_use(inst, value, "ends the borrow scope of a value that opens none");
    } else {
        return true;
    }
    false
}

fn check_aggregate(checker: &Checker, inst: InstId) {
    let function = checker.function;
    let mut kinds =
        function.operands(inst).iter().filter_map(|&value| checker.ownership.kind(function, value));
    let merged = kinds.try_fold(OwnershipKind::None, OwnershipKind::merge);
    checker.require(inst, merged.is_some(), "mixes operands with different kinds of ownership");
}

/// The arguments of a forwarding terminator's successors have the ownership of its operand.
fn check_terminator_results(checker: &Checker, inst: InstId) {
    let function = checker.function;
    let Some(operand) = function.operand_uses(inst).next() else { return };
    let expected = match checker.ownership.use_kind(function, operand) {
        Some(UseKind::ForwardOwned) => OwnershipKind::Owned,
        Some(UseKind::ForwardGuaranteed) => OwnershipKind::Guaranteed,
        _ => return,
    };
    if checker.ownership.kind(function, function.used_value(operand)) != Some(expected) {
        return;
    }
    for argument in function.targets(inst).iter().flat_map(|&target| function.arguments(target)) {
        let kind = OwnershipKind::of_argument(argument);
        if kind != expected && kind != OwnershipKind::None {
            checker.report_use(
                inst,
                argument.value,
                format_args!("forwards a value that is {expected} to an argument that is {kind}"),
            );
        }
    }
}

/// A block argument has at most one `borrowed` instruction, whose result stands for it from there on.
fn check_borrowed_argument(checker: &Checker, inst: InstId) {
    let function = checker.function;
    let phi = function.operands(inst)[0];
    if function.argument(phi).is_none() {
        return checker.require(inst, function.is_undef(phi), "needs a block argument as operand 0");
    }
    let is_alias = |operand| function.operand_index(operand) == 0;
    let is_borrowed = |operand| function.opcode(function.user(operand)) == Opcode::Borrowed;
    let first = function.uses(phi).find(|&operand| is_borrowed(operand) && is_alias(operand));
    if first.is_some_and(|operand| function.user(operand) != inst) {
        return checker.report_use(inst, phi, "is one of several for the same block argument");
    }
    for operand in function.uses(phi).filter(|&operand| !is_borrowed(operand)) {
        let complaint = "uses a block argument instead of the result of its 'borrowed' instruction";
        checker.report_use(function.user(operand), phi, complaint);
    }
}

/// Memory that holds a borrowed value is read only through the result of its `store_borrow`.
fn check_borrow_destination(checker: &Checker, allocation: InstId) {
    let function = checker.function;
    let Some(users) = function.result(allocation).map(|address| function.users(address)) else { return };
    if users.clone().any(|user| function.opcode(user) == Opcode::StoreBorrow) {
        for user in users {
            let is_allowed = matches!(
                function.opcode(user),
                Opcode::StoreBorrow | Opcode::DeallocStack | Opcode::DebugValue | Opcode::Unknown
            );
            checker.require(user, is_allowed, "uses the destination of a store_borrow instead of its result");
        }
    }
}
