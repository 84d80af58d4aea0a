//! The instructions that are lowered one at a time.

use super::super::counting::Count;
use crate::analysis::FormMemo;
use crate::ir::types::Convention;
use crate::ir::{Form, Function, InstId, LoadQualifier, Opcode, Piece, StoreQualifier, Value};
use crate::transform::Builder;
use crate::typing::FunctionTypes;

/// What becomes of an instruction.
#[derive(Clone, Copy)]
enum Action {
    /// It goes, and its first operand stands for its result.
    Dissolve,
    /// It becomes a retain or a release of that operand.
    Count(Count),
    /// It becomes another opcode with the same pieces.
    Rename(Opcode),
    /// It loses its `forwarding:` clause.
    Unforward,
    Load,
    Store,
    StoreBorrow,
    ReturnBorrow,
    /// The caller destroys what it passes `@in_cxx`, which ownership counts as consumed by the call.
    DestroyCxxArguments,
}

fn action(form: Form) -> Option<Action> {
    thread_local!(static ACTIONS: FormMemo<Option<Action>> = const { FormMemo::new() });
    ACTIONS.with(|known| known.get_or(form, find_action))
}

fn find_action(form: Form) -> Option<Action> {
    use Opcode::*;
    Some(match form.opcode() {
        BeginBorrow
        | Borrowed
        | EndBorrow
        | MoveValue
        | DropDeinit
        | EndLifetime
        | ExtendLifetime
        | UncheckedOwnershipConversion
        | UncheckedOwnership
        | IgnoredUse
        | MergeIsolationRegion => Action::Dissolve,
        // These only complete a lifetime on a path that never returns.
        DestroyValue | DeallocBox if form.has_attribute("dead_end") => Action::Dissolve,
        CopyValue | ExplicitCopyValue | UnmanagedRetainValue => Action::Count(Count::RETAIN.like(form)),
        DestroyValue | UnmanagedReleaseValue => Action::Count(Count::RELEASE.like(form)),
        UnmanagedAutoreleaseValue => Action::Rename(AutoreleaseValue),
        ExplicitCopyAddr => Action::Rename(CopyAddr),
        UncheckedValueCast => Action::Rename(UncheckedBitwiseCast),
        Load | LoadBorrow => Action::Load,
        Store => Action::Store,
        StoreBorrow => Action::StoreBorrow,
        ReturnBorrow => Action::ReturnBorrow,
        Apply if form.last_type()?.text().contains("@in_cxx") => Action::DestroyCxxArguments,
        _ => forwarding_clause(form).map(|_| Action::Unforward)?,
    })
}

/// Whether [`lower`] has anything to do.
pub(super) fn needs_lowering(form: Form) -> bool {
    action(form).is_some()
}

/// The position of the first token of a final `, forwarding: @kind`.
fn forwarding_clause(form: Form) -> Option<usize> {
    let start = form.tokens().len().checked_sub(4)?;
    matches!(form.tokens()[start + 1].piece, Piece::Word(word) if word == "forwarding").then_some(start)
}

fn without_forwarding(form: Form, opcode: Opcode) -> Form {
    let kept = forwarding_clause(form).unwrap_or(form.tokens().len());
    Form::new(opcode.mnemonic().into(), &form.tokens()[..kept], None)
}

pub(super) fn lower(function: &mut Function, types: FunctionTypes, inst: InstId) {
    let form = function.form(inst);
    let Some(action) = action(form) else { return };
    match (action, function.operands(inst)) {
        (Action::Dissolve, &[operand, ..]) => dissolve(function, inst, operand),
        (Action::Count(count), &[operand]) => match count.form(types, types.value_type(function, operand)) {
            Some(form) => {
                function.bypass_result(inst, operand);
                function.set_form(inst, form);
            }
            None => dissolve(function, inst, operand),
        },
        (Action::Rename(opcode), _) => function.set_form(inst, without_forwarding(form, opcode)),
        (Action::Unforward, _) => function.set_form(inst, without_forwarding(form, form.opcode())),
        (Action::Load, &[address]) => {
            function.set_form(inst, Form::load(LoadQualifier::Unqualified));
            if let (LoadQualifier::Copy, Some(value)) = (LoadQualifier::of(form), function.result(inst)) {
                let ty = types.value_type(function, address);
                Count::RETAIN.emit(&mut Builder::after(function, inst), types, value, ty);
            }
        }
        (Action::Store, &[_, address]) => {
            function.set_form(inst, Form::store(StoreQualifier::Unqualified));
            if StoreQualifier::of(form) == StoreQualifier::Assign {
                // The release comes last, so that a deinitializer finds the new value in place.
                let ty = types.value_type(function, address);
                let old = Builder::before(function, inst).load(address, LoadQualifier::Unqualified);
                Count::RELEASE.emit(&mut Builder::after(function, inst), types, old, ty);
            }
        }
        (Action::StoreBorrow, &[value, address]) => {
            Builder::before(function, inst).store(value, address, StoreQualifier::Unqualified);
            dissolve(function, inst, address);
        }
        (Action::ReturnBorrow, &[value, ..]) => {
            function.rewrite(inst, Form::unary(Opcode::Return), &[value], &[])
        }
        (Action::DestroyCxxArguments, _) => destroy_cxx_arguments(function, types, inst),
        _ => {}
    }
}

fn dissolve(function: &mut Function, inst: InstId, replacement: Value) {
    function.bypass_result(inst, replacement);
    function.erase(inst);
}

fn destroy_cxx_arguments(function: &mut Function, types: FunctionTypes, call: InstId) {
    let Some(signature) = types.callee_signature(function.form(call)) else { return };
    let arguments = function.operands(call)[1..].to_vec();
    for (slot, argument) in signature.arguments.iter().zip(arguments) {
        if slot.convention == Convention::InCxx {
            Builder::after(function, call).unary(Opcode::DestroyAddr, argument);
        }
    }
}
