//! Which instructions matter only for their results.

use crate::analysis::Facts;
use crate::analysis::behavior::{Builtin, may_have_side_effects};
use crate::ir::types::{Convention, FunctionType};
use crate::ir::{ApplySite, Function, Header, Inst, InstId, Opcode, Value};

/// Whether an instruction can go if its results are unused. Lifetimes that it ends are the caller's care.
pub(super) fn is_removable(function: &Function, facts: &Facts, inst: InstId) -> bool {
    use Opcode::*;
    let form = function.form(inst);
    match function.opcode(inst) {
        _ if function.result_count(inst) == 0 => false,
        // These tie a lifetime to a variable, or ask a later pass for a check.
        BeginBorrow | MoveValue => form.attributes().next().is_none(),
        MarkUninitialized | MarkUnresolvedNonCopyableValue | MarkUnresolvedReferenceBinding => false,
        ExplicitCopyValue | DropDeinit | EndCowMutation | UncheckedOwnershipConversion => false,
        // These only read memory, or not even that, yet they start or end something.
        AllocStack | AllocVector | AllocPack | AllocPackMetadata | AllocRef | AllocRefDynamic | AllocBox
        | AllocExistentialBox | PartialApply | BeginDeallocRef | EndInitLetRef | LoadWeak | LoadUnowned => {
            false
        }
        FunctionRef | IntegerLiteral | GlobalAddr | CopyValue => true,
        Builtin if form.string().is_some_and(|name| name == "onFastPath") => false,
        UnconditionalCheckedCast => always_succeeds(function, facts, inst),
        Apply => function.apply_site(inst).is_some_and(|call| is_removable_call(function, facts, call)),
        _ => !may_have_side_effects(function, facts, inst),
    }
}

/// Whether a cast only forgets which class an object has.
fn always_succeeds(function: &Function, facts: &Facts, cast: InstId) -> bool {
    let type_of = |values: &[Value]| facts.value_type(function, *values.first()?);
    type_of(function.operands(cast)).zip(type_of(function.results(cast))).is_some_and(|(source, target)| {
        facts.types.class_facts(source).is_some()
            && (source == target || target.builtin_name() == Some("NativeObject"))
    })
}

/// Computed effects say nothing of traps and endless loops, so only a callee's own promise counts.
fn is_removable_call(function: &Function, facts: &Facts, call: ApplySite) -> bool {
    let Some(callee) = direct_callee(function, facts, call) else { return false };
    let makes_literal = callee.has_semantics("string.makeUTF8");
    if !(makes_literal || callee.has_attribute("readnone") || callee.has_attribute("readonly")) {
        return false;
    }
    let returns =
        function.next_inst(call.inst).is_some_and(|next| function.opcode(next) != Opcode::Unreachable);
    returns
        && plain_callee_type(facts, call).is_some_and(|ty| {
            !takes_over_arguments(ty)
                && !ty.params.iter().any(|it| it.convention.is_inout())
                && (makes_literal || !gives_ownership(ty))
        })
}

/// The declaration of the function that a call names with `function_ref`.
pub(super) fn direct_callee<'a>(
    function: &Function,
    facts: &Facts<'a>,
    call: ApplySite,
) -> Option<&'a Header> {
    Some(&facts.summaries.function(function.referenced_function(call.callee)?)?.header)
}

/// The callee's type, if it returns everything directly, and neither suspends nor throws.
pub(super) fn plain_callee_type(facts: &Facts, call: ApplySite) -> Option<&'static FunctionType> {
    let ty = facts.types.resolve(call.callee_type()?)?.as_function()?;
    let is_direct = ty.results.iter().all(|result| !result.convention.is_indirect());
    (is_direct && !ty.is_async() && ty.error.is_none()).then_some(ty)
}

/// Whether a callee consumes an argument.
pub(super) fn takes_over_arguments(ty: &FunctionType) -> bool {
    ty.params.iter().any(|parameter| parameter.convention.is_consumed())
}

/// Whether a callee returns anything that the caller must release.
pub(super) fn gives_ownership(ty: &FunctionType) -> bool {
    ty.results.iter().any(|result| result.convention != Convention::Unowned)
}

/// The value of an `integer_literal` that is written in decimal.
pub(super) fn literal(function: &Function, value: Value) -> Option<i128> {
    let Inst::IntegerLiteral { digits, .. } = function.view(function.defining_inst(value)?) else {
        return None;
    };
    digits.parse().ok()
}

/// The name without type suffixes, and the operands, of the builtin that gives a value.
pub(super) fn defining_builtin(function: &Function, value: Value) -> Option<(&'static str, &[Value])> {
    let inst = function.defining_inst(value)?;
    Some((Builtin::of(function, inst)?.base, function.operands(inst)))
}

/// Whether a value is an argument of the function.
pub(super) fn is_parameter(function: &Function, value: Value) -> bool {
    function.argument(value).is_some() && function.defining_block(value) == function.entry()
}
