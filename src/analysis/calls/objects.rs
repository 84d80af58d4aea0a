//! The types that instructions make and destroy, which decide the deinitializers that run.

use crate::analysis::behavior::Builtin;
use crate::analysis::{Analysis, Facts};
use crate::ir::types::{Type, TypeKind};
use crate::ir::{Function, Inst, InstId, Opcode, StoreQualifier, Value};

/// The exact class of a new object. That of an `alloc_ref_dynamic` may be a subclass of its type.
pub fn allocated_class(function: &Function, facts: &Facts, allocation: InstId) -> Option<Type> {
    if function.opcode(allocation) == Opcode::AllocRef {
        return facts.value_type(function, function.result(allocation)?);
    }
    let metatype = *function.operands(allocation).last()?;
    let is_literal = function.defining_opcode(metatype) == Some(Opcode::Metatype);
    match facts.value_type(function, metatype)?.kind() {
        TypeKind::Metatype { instance, .. } if is_literal => instance.as_nominal().map(|_| *instance),
        _ => None,
    }
}

/// The value that an instruction releases, or the address whose contents it destroys or overwrites.
pub fn destroyed_value(function: &Function, inst: InstId) -> Option<Value> {
    use Opcode::*;
    let index = match function.opcode(inst) {
        DestroyValue | ReleaseValue | StrongRelease | DestroyAddr | ReleaseValueAddr | DeallocPartialRef => 0,
        Store if StoreQualifier::of(function.form(inst)) == StoreQualifier::Assign => 1,
        CopyAddr | ExplicitCopyAddr
            if !matches!(function.view(inst), Inst::CopyAddr { is_init: true, .. }) =>
        {
            1
        }
        Assign => 1,
        _ => return None,
    };
    function.operands(inst).get(index).copied()
}

/// The type of the [`destroyed_value`], or of the elements of a `destroyArray`.
///
/// It is `None` where the type might mislead: after a `drop_deinit`, only a value's parts are destroyed.
pub fn destroyed_type(function: &Function, facts: &Facts, inst: InstId) -> Option<Type> {
    if Builtin::of(function, inst).is_some_and(|builtin| builtin.base == "destroyArray") {
        return facts.types.substitutions(function.form(inst))?.as_list()?.first().copied();
    }
    let ty = facts.value_type(function, destroyed_value(function, inst)?)?;
    (!facts.types.layout(ty).has_deinit() || !facts.get::<DropsDeinit>(function).0).then_some(ty)
}

/// Whether a function has a `drop_deinit`.
struct DropsDeinit(bool);

impl Analysis for DropsDeinit {
    fn compute(function: &Function, _: &Facts) -> Self {
        Self(function.holds([Opcode::DropDeinit]))
    }
}
