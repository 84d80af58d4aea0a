//! Values whose end no program can observe.

use crate::analysis::Facts;
use crate::ir::types::{DeclKind, Origin, Type, TypeKind};
use crate::ir::{Function, Value};

/// A type with more parts than this is not looked through.
const MAX_PARTS: usize = 32;

/// Whether a value holds nothing but strings, and standard collections of such or of plain data.
///
/// Their buffers have no `deinit` that a program can see, and can't be the target of a weak reference.
pub fn dies_quietly(function: &Function, facts: &Facts, value: Value) -> bool {
    let Some(ty) = facts.value_type(function, value) else { return false };
    let mut pending = vec![ty];
    for _ in 0..MAX_PARTS {
        let Some(part) = pending.pop() else { return true };
        match counted_parts(facts, part) {
            Some(parts) => pending.extend(parts),
            None => return false,
        }
    }
    false
}

/// The types whose values die with a value of this type; `None` if something else may happen too.
fn counted_parts(facts: &Facts, ty: Type) -> Option<Vec<Type>> {
    let layout = facts.types.layout(ty);
    if layout.is_trivial() {
        return Some(Vec::new());
    }
    if let Some(nominal) = ty.as_nominal().filter(|nominal| nominal.origin == Origin::Library) {
        match nominal.path.as_str() {
            "String" | "Substring" | "Character" | "_StringGuts" | "_StringObject" => return Some(Vec::new()),
            "Array" | "ContiguousArray" | "ArraySlice" | "Set" | "Dictionary" => {
                return Some(nominal.args.clone());
            }
            _ => {}
        }
    }
    let is_tuple = matches!(ty.kind(), TypeKind::Tuple(_));
    match facts.types.declaration_kind(ty) {
        _ if !layout.is_copyable() => None,
        Some(DeclKind::Enum) => Some(facts.types.cases(ty)?.iter().filter_map(|case| case.payload).collect()),
        kind if is_tuple || kind == Some(DeclKind::Struct) => {
            Some(facts.types.fields(ty)?.iter().map(|field| field.ty).collect())
        }
        _ => None,
    }
}
