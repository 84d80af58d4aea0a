//! The name and type of a function that takes addresses in place of boxes.

use super::callees::Refusal;
use crate::ir::types::{Parameter, Type};
use crate::ir::{Form, Function, Opcode, Piece, Symbol, WrittenType};
use crate::sym;
use crate::transform::cloning::box_to_stack_name;
use crate::typing::FunctionTypes;

/// How a specialization is declared and referred to.
#[derive(Clone, Debug)]
pub(super) struct Signature {
    pub name: Symbol,
    /// The type as callers spell it, with generic parameters by position.
    pub ty: Type,
    /// The type as the header spells it, with the names that the body uses.
    pub header_type: WrittenType,
    /// The `function_ref` that names it.
    pub reference: Form,
    /// The type of each promoted argument in the body, and whether its box was a `var`.
    pub addresses: Vec<(Type, bool)>,
}

impl Signature {
    /// The signature of `original` with the boxes at the sorted positions `promoted` replaced.
    pub fn new(original: &Function, types: FunctionTypes, promoted: &[usize]) -> Result<Self, Refusal> {
        Self::build(original, types, promoted).ok_or(Refusal::UnknownSignature)
    }

    fn build(original: &Function, types: FunctionTypes, promoted: &[usize]) -> Option<Self> {
        let arguments = original.arguments(original.entry()?);
        let promote = |ty| with_addresses(ty, types, arguments.len(), promoted);
        let ty = promote(types.module().global().resolve(original.header().ty)?)?;
        let header_type = WrittenType::of(promote(types.respell_signature()?)?);
        let address = |&index: &usize| {
            let box_type = types.value_type(original, arguments.get(index)?.value)?;
            let is_mutable = box_type.unwrapped().as_box()?.fields.first()?.is_mutable;
            Some((types.boxed_type(box_type)?.address(), is_mutable))
        };
        let addresses = promoted.iter().map(address).collect::<Option<_>>()?;
        let is_promoted = (0..arguments.len()).map(|index| promoted.binary_search(&index).is_ok());
        let name = box_to_stack_name(original.header(), is_promoted);

        let plain = Form::build(Opcode::FunctionRef).piece(Piece::Global(name)).punct(':');
        let plain = plain.ty(WrittenType::of(ty)).finish();
        let comment = Symbol::new(&original.header().specialized_readable_name());
        let reference = Form::new(plain.mnemonic(), plain.tokens(), Some(comment));
        Some(Self { name, ty, header_type, reference, addresses })
    }
}

fn with_addresses(ty: Type, types: FunctionTypes, argument_count: usize, promoted: &[usize]) -> Option<Type> {
    let mut function = ty.as_function()?.clone();
    let indirect_outputs = argument_count.checked_sub(function.params.len())?;
    for &index in promoted {
        let parameter = function.params.get_mut(index.checked_sub(indirect_outputs)?)?;
        *parameter = Parameter::new(vec![sym!("@inout_aliasable")], types.boxed_type(parameter.ty)?);
    }
    Some(function.into())
}
