//! Checking the syntax of every type, which reading took only as a balanced span.

use rayon::prelude::*;

use super::ReadError;
use crate::ir::{Function, Module, Opcode, Piece, Value, WrittenType};
use crate::text::swift::parse_type;

/// Fails on the first type that cannot be parsed.
pub(super) fn check(source: &str, module: &Module) -> Result<(), ReadError> {
    let in_globals = || module.globals().find_map(find_malformed);
    let Some((ty, offset)) = module.functions().par_iter().find_map_first(find_malformed).or_else(in_globals)
    else {
        return Ok(());
    };
    let (inside, message) =
        parse_type(ty.text()).err().map(|error| (error.offset, error.message)).unwrap_or_default();
    let offset = offset as usize;
    // A type written over several lines is not found, and the error points at its statement.
    let offset = source[offset..].find(ty.text()).map_or(offset, |start| offset + start + inside);
    Err(ReadError::new(offset, format!("malformed type: {message}")))
}

/// A malformed type, and the offset of a statement at or before it.
fn find_malformed(function: &Function) -> Option<(WrittenType, u32)> {
    let is_malformed = |ty: &WrittenType| ty.parsed().is_none();
    let header = function.header();
    let annotations =
        (0..function.value_capacity()).filter_map(|index| function.written_type(Value::new(index)));
    let other_spellings = function.other_spellings().iter().map(|&(_, ty)| ty);
    let anywhere = [header.ty].into_iter().chain(annotations).chain(other_spellings).find(is_malformed);
    anywhere.map(|ty| (ty, header.offset)).or_else(|| {
        // What an unknown instruction holds need not be a type.
        function.insts().filter(|&inst| function.opcode(inst) != Opcode::Unknown).find_map(|inst| {
            let types = function.form(inst).pieces().filter_map(|piece| match piece {
                Piece::Type(ty) | Piece::Substitutions(ty) => Some(ty),
                _ => None,
            });
            Some((types.into_iter().find(is_malformed)?, function.origin(inst).offset))
        })
    })
}
