//! Telling when two types are certainly not the same.

use crate::ir::types::{FunctionType, Type, TypeKind};

/// Types that agree down to this depth are taken to be the same.
const MAX_DEPTH: usize = 12;

/// Whether two resolved types differ whatever their unknown names, opaque types and associated types stand for.
#[inline]
pub(in crate::verify) fn differ(first: Type, second: Type) -> bool {
    first != second
        && (first.is_address() != second.is_address() || differ_at(first.object(), second.object(), 0))
}

/// Whether a type might be another name for any type.
pub(super) fn is_uncertain(ty: Type) -> bool {
    matches!(
        ty.kind(),
        TypeKind::Named { .. }
            | TypeKind::Opaque { .. }
            | TypeKind::Member { .. }
            | TypeKind::Param(_)
            | TypeKind::PackElement { .. }
            | TypeKind::Expansion(_)
    )
}

fn differ_at(first: Type, second: Type, depth: usize) -> bool {
    use TypeKind::*;
    // Lowering drops the marker in some places and keeps it in others.
    let [first, second] = [first, second].map(|ty| ty.under("@dynamic_self").unwrap_or(ty));
    if first == second || depth > MAX_DEPTH || is_uncertain(first) || is_uncertain(second) {
        return false;
    }
    let inner = |first: &Type, second: &Type| differ_at(*first, *second, depth + 1);
    let any_pair = |first: &[Type], second: &[Type]| {
        first.len() == second.len() && first.iter().zip(second).any(|(first, second)| inner(first, second))
    };
    let has_expansion =
        |ty: Type| ty.as_tuple().is_some_and(|all| all.iter().any(|it| matches!(it.ty.kind(), Expansion(_))));
    match (first.kind(), second.kind()) {
        _ if has_expansion(first) || has_expansion(second) => false,
        (Nominal(first), Nominal(second)) => first.path != second.path || any_pair(&first.args, &second.args),
        (Builtin { name, args }, Builtin { name: other, args: others }) => {
            name != other || any_pair(args, others)
        }
        (Tuple(first), Tuple(second)) => {
            first.len() != second.len()
                || first.iter().zip(second).any(|(first, second)| inner(&first.ty, &second.ty))
        }
        (Function(first), Function(second)) => functions_differ(first, second, inner),
        (Function(_) | FormalFunction(_), Function(_) | FormalFunction(_)) => false,
        (Metatype { repr, instance }, Metatype { repr: other_repr, instance: other }) => {
            repr.zip(*other_repr).is_some_and(|(first, second)| first != second) || inner(instance, other)
        }
        (Existential(first), Existential(second)) => {
            first.as_nominal().is_some() && second.as_nominal().is_some() && inner(first, second)
        }
        (Box(first), Box(second)) => {
            let is_plain = first.signature.is_empty() && second.signature.is_empty();
            is_plain
                && first.fields.iter().zip(&second.fields).any(|(first, second)| inner(&first.ty, &second.ty))
        }
        (Attributed { attribute, base }, Attributed { attribute: other, base: other_base }) => {
            attribute != other || inner(base, other_base)
        }
        (Archetype { .. }, Archetype { .. }) => true,
        (Opened { id, .. }, Opened { id: other, .. }) => id != other,
        (first, second) => std::mem::discriminant(first) != std::mem::discriminant(second),
    }
}

fn functions_differ(
    first: &FunctionType,
    second: &FunctionType,
    inner: impl Fn(&Type, &Type) -> bool,
) -> bool {
    let shape = |it: &FunctionType| {
        (
            it.representation(),
            it.is_noescape(),
            it.is_async(),
            it.params.len(),
            it.yields.len(),
            it.error.is_some(),
        )
    };
    shape(first) != shape(second)
        || first.results.len() == second.results.len()
            && first
                .components()
                .zip(second.components())
                .any(|(first, second)| first.convention != second.convention || inner(&first.ty, &second.ty))
}
