//! The marks that ask for noncopyable contents to be checked.
//!
//! A box is checked at each access, by the strict rules for what may escape. A stack slot is checked
//! as a whole, from one mark.

use crate::ir::{Form, Function, Opcode, Position, Use, Value};
use crate::transform::Builder;

/// Replaces the `mark_unresolved_non_copyable_value`s on an address by one `[check]` where it is defined.
pub(super) fn hoist_checks(function: &mut Function, address: Value, check: &str) {
    if !function.may_hold(&[Opcode::MarkUnresolvedNonCopyableValue]) || !remove_checks(function, address) {
        return;
    }
    let is_about_storage = |operand| {
        matches!(function.opcode(function.user(operand)), Opcode::DebugValue | Opcode::DeallocStack)
    };
    let checked: Vec<Use> = function.uses(address).filter(|&operand| !is_about_storage(operand)).collect();
    let (position, neighbour) = match (function.defining_inst(address), function.defining_block(address)) {
        (Some(inst), _) => (Position::After(inst), Some(inst)),
        (None, Some(block)) => (Position::Start(block), function.first_inst(block)),
        (None, None) => return,
    };
    let origin = neighbour.map_or_default(|inst| function.origin(inst));
    let form = Form::build(Opcode::MarkUnresolvedNonCopyableValue).attribute(check).operand().finish();
    let marked = Builder::new(function, position, origin).value(form, &[address]);
    function.set_written_type(marked, function.written_type(address));
    checked.into_iter().for_each(|operand| function.set_operand(operand, marked));
}

/// Returns whether there were any.
fn remove_checks(function: &mut Function, address: Value) -> bool {
    let mut checks = Vec::new();
    let mut pending = vec![address];
    while let Some(address) = pending.pop() {
        for user in function.users(address) {
            match function.opcode(user) {
                Opcode::BeginAccess | Opcode::MarkUninitialized => {}
                Opcode::MarkUnresolvedNonCopyableValue => checks.push(user),
                _ => continue,
            }
            pending.extend(function.result(user));
        }
    }
    for &check in checks.iter().rev() {
        if let (Some(result), &[operand]) = (function.result(check), function.operands(check)) {
            function.replace_uses(result, operand);
            function.erase(check);
        }
    }
    !checks.is_empty()
}
