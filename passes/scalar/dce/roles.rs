//! What makes each kind of instruction live.

use super::super::purity::{is_removable, literal};
use super::loops::{checked_counter_step, sources};
use crate::analysis::Facts;
use crate::ir::{Function, InstId, Opcode, StoreQualifier, Value};

/// When an instruction has to stay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Always.
    Effect,
    /// If a result is used or, for a branch, if it decides about something live.
    Optional,
    /// If this value is live.
    Follows(Value),
}

pub(super) fn role(function: &Function, facts: &Facts, inst: InstId) -> Role {
    use Opcode::*;
    let operand = || function.operands(inst).first().copied();
    let follows_if = |condition: &dyn Fn(Value) -> bool| {
        operand()
            .filter(|&value| !function.is_undef(value) && condition(value))
            .map_or(Role::Effect, Role::Follows)
    };
    let is_slot = |address| function.defining_opcode(address) == Some(AllocStack);
    match function.opcode(inst) {
        Br | CondBr | SwitchEnum | SwitchValue | DebugValue => Role::Optional,
        EndBorrow | EndAccess => follows_if(&|_| true),
        EndLifetime => follows_if(&|value| is_always_undef(function, facts, value)),
        FixLifetime => follows_if(&|value| is_trivial_object(function, facts, value)),
        DeallocStack => follows_if(&is_slot),
        AllocStack | LoadBorrow => Role::Optional,
        BeginAccess if !function.form(inst).has_attribute("deinit") => Role::Optional,
        Store => match *function.operands(inst) {
            [_, dest]
                if is_slot(dest)
                    && matches!(
                        StoreQualifier::of(function.form(inst)),
                        StoreQualifier::Unqualified | StoreQualifier::Trivial
                    ) =>
            {
                Role::Follows(dest)
            }
            _ => Role::Effect,
        },
        CondFail if operand().and_then(|condition| literal(function, condition)) == Some(0) => Role::Optional,
        CondFail => checked_counter_step(function, facts, inst).map_or(Role::Effect, Role::Follows),
        _ if is_removable(function, facts, inst) => Role::Optional,
        _ => Role::Effect,
    }
}

fn is_trivial_object(function: &Function, facts: &Facts, value: Value) -> bool {
    let ty = facts.value_type(function, value).filter(|ty| !ty.is_address() && ty.as_function().is_none());
    ty.is_some_and(|ty| facts.types.layout(ty).is_trivial())
}

fn is_always_undef(function: &Function, facts: &Facts, value: Value) -> bool {
    sources(function, facts, value).is_some_and(|all| all.into_iter().all(|source| function.is_undef(source)))
}
