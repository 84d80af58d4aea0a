//! What a value's type says about the effects that can reach it.

use rustc_hash::FxHashSet;

use super::first_argument_index;
use crate::analysis::Facts;
use crate::ir::effects::Path;
use crate::ir::types::{DeclKind, Representation, Type, TypeKind};
use crate::ir::{ApplySite, Function, Value};
use crate::typing::Slot;

/// How many different types a value may be made of before it is taken to hold anything.
const MAX_PART_TYPES: usize = 64;

/// Whether a value is known to be an address.
pub fn is_address(function: &Function, facts: &Facts, value: Value) -> bool {
    match function.written_type(value) {
        Some(written) => written.is_address(),
        None => facts.value_type(function, value).is_some_and(Type::is_address),
    }
}

/// The declared class or actor that a type, or what it points to, is.
pub fn class_of(facts: &Facts, ty: Type) -> Option<Type> {
    matches!(facts.types.declaration_kind(ty)?, DeclKind::Class | DeclKind::Actor).then(|| ty.unwrapped())
}

/// The path to all the memory that a value gives access to without a load.
pub fn whole_path(function: &Function, facts: &Facts, value: Value) -> Path {
    match facts.value_type(function, value) {
        _ if is_address(function, facts, value) => Path::VALUES,
        Some(ty) if class_of(facts, ty).is_some() => Path::PROPERTIES,
        Some(_) => Path::REFERENCED,
        None => Path::ANYTHING,
    }
}

/// Whether a value, or what it points to, is known to hold no reference and no pointer.
pub fn is_plain_data(function: &Function, facts: &Facts, value: Value) -> bool {
    let Some(ty) = facts.value_type(function, value).map(Type::unwrapped) else { return false };
    facts.types.layout(ty).is_trivial()
        && match ty.kind() {
            TypeKind::Nominal(_) | TypeKind::Tuple(_) => *facts
                .summaries
                .dispatch
                .plain_types
                .get_or(ty, || is_made_of(facts, ty, usize::MAX, is_plain_leaf)),
            _ => is_plain_leaf(ty),
        }
}

/// Whether some part of a value, or of what it points to, may be plain data.
pub fn may_hold_plain_data(function: &Function, facts: &Facts, value: Value) -> bool {
    let is_leaf = |ty: Type| {
        ty.builtin_name() == Some("RawPointer")
            || ty.as_function().is_some()
            || facts.types.layout(ty).is_reference()
    };
    let is_mixed = |ty: Type| !is_made_of(facts, ty.unwrapped(), MAX_PART_TYPES, is_leaf);
    is_plain_data(function, facts, value) || facts.value_type(function, value).is_none_or(is_mixed)
}

/// Whether a value may be an address, or hold one outside of any object, as a pointer or in a closure.
pub fn may_hold_address(function: &Function, facts: &Facts, value: Value) -> bool {
    facts.value_type(function, value).is_none_or(|ty| ty.is_address() || has_room_for_address(facts, ty))
}

/// Whether a value, or the memory that it is the address of, may hold a pointer outside of any object.
pub(in crate::analysis) fn may_hold_pointer(function: &Function, facts: &Facts, value: Value) -> bool {
    facts.value_type(function, value).is_none_or(|ty| has_room_for_address(facts, ty))
}

/// Whether a call may return an address, as a `borrow` or `mutate` accessor does. That may be inside an argument.
pub(in crate::analysis) fn may_return_address(facts: &Facts, site: &ApplySite) -> bool {
    let signature = facts.types.callee_signature(site.form);
    signature.is_none_or(|it| it.results.iter().any(|slot| facts.types.is_passed_in_memory(slot.convention)))
}

/// The values in which a call may hand back a pointer or an address: what it returns or throws, and the addresses
/// that it may store to. Summaries don't tell whether such a pointer is into an argument.
///
/// Those of a `partial_apply` are the addresses that it captures, and the closure if calling that may hand one back.
pub fn pointer_outlets(function: &Function, facts: &Facts, site: &ApplySite) -> impl Iterator<Item = Value> {
    let (signature, first) = (facts.types.callee_signature(site.form), first_argument_index(facts, site));
    let has_room = |ty: Option<Type>| ty.is_none_or(|ty| has_room_for_address(facts, ty));
    let is_written = |slot: &Slot| slot.convention.is_indirect_result() || slot.convention.is_inout();
    let gives_pointer = site.is_call()
        || signature.zip(first).is_none_or(|(callee, first)| {
            let written = callee.arguments[..first].iter().filter(|slot| is_written(slot));
            written.chain(&callee.results).chain(&callee.error).any(|slot| has_room(slot.ty))
        });
    let results = function.results(site.inst).iter().copied().filter(move |_| gives_pointer);
    let passed_on = function.targets(site.inst).iter().flat_map(|&target| function.argument_values(target));
    let slot = move |index| signature?.arguments.get(first? + index);
    let written =
        site.arguments.iter().enumerate().filter(move |&(index, _)| slot(index).is_none_or(is_written));
    let written = written.map(|(_, &argument)| argument);
    let returned = results.chain(passed_on).filter(|&value| may_hold_address(function, facts, value));
    returned.chain(written.filter(|&address| may_hold_pointer(function, facts, address)))
}

fn has_room_for_address(facts: &Facts, ty: Type) -> bool {
    let is_leaf =
        |ty: Type| is_plain_leaf(ty) || (ty.as_function().is_none() && facts.types.layout(ty).is_reference());
    !is_made_of(facts, ty.unwrapped(), MAX_PART_TYPES, is_leaf)
}

fn is_plain_leaf(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Builtin { name, args } => *name != "RawPointer" && args.is_empty(),
        TypeKind::Function(function) => function.representation() == Representation::Thin,
        TypeKind::Metatype { .. } | TypeKind::ExistentialMetatype { .. } => true,
        _ => false,
    }
}

/// Whether a type's fields and payloads all end in leaves, within `limit` different types.
/// An answer may be shared by all functions, so members are found without any one's generic signature.
fn is_made_of(facts: &Facts, ty: Type, limit: usize, is_leaf: impl Fn(Type) -> bool) -> bool {
    let types = facts.types.module().global();
    let (mut pending, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = pending.pop() {
        if is_leaf(ty) || !seen.insert(ty) {
            continue;
        }
        if seen.len() > limit {
            return false;
        }
        if let Some(fields) = types.fields(ty) {
            pending.extend(fields.iter().map(|field| field.ty));
        } else if let Some(cases) = types.cases(ty) {
            pending.extend(cases.iter().filter_map(|case| case.payload));
        } else {
            return false;
        }
    }
    true
}
