//! Taking an aggregate apart with one projection for each part that is used.

use crate::ir::{Function, InstId, Opcode, Value};
use crate::transform::Builder;
use crate::typing::{Field, FunctionTypes};

/// A `destructure_struct` or a `destructure_tuple`.
pub(super) struct Destructure<'a> {
    inst: InstId,
    /// `None` for a tuple, and for a struct of which no part is used.
    fields: Option<&'a [Field]>,
}

impl<'a> Destructure<'a> {
    pub fn new(function: &Function, types: FunctionTypes<'a>, inst: InstId) -> Result<Self, &'static str> {
        let parts = function.results(inst);
        if function.opcode(inst) == Opcode::DestructureTuple
            || !parts.iter().any(|&part| function.is_used(part))
        {
            return Ok(Self { inst, fields: None });
        }
        match types.value_type(function, function.operands(inst)[0]).and_then(|ty| types.fields(ty)) {
            Some(fields) if fields.len() == parts.len() => Ok(Self { inst, fields: Some(fields) }),
            _ => Err("the fields of this struct are unknown"),
        }
    }

    pub fn lower(&self, function: &mut Function, types: FunctionTypes) {
        let (whole, parts) = (function.operands(self.inst)[0], function.results(self.inst).to_vec());
        if let Some((tuple, rebuilt)) = rebuilt_tuple(function, types, whole, &parts) {
            function.replace_uses(rebuilt, whole);
            function.erase(tuple);
        }
        let maker = function.defining_inst(whole).filter(|&maker| {
            matches!(function.opcode(maker), Opcode::Struct | Opcode::Tuple)
                && function.operands(maker).len() == parts.len()
        });
        for (index, part) in parts.into_iter().enumerate() {
            if function.is_used(part) {
                let given = maker.map(|maker| function.operands(maker)[index]);
                let replacement = given.unwrap_or_else(|| self.project(function, whole, index));
                function.replace_uses(part, replacement);
            }
        }
        function.erase(self.inst);
        if let Some(maker) = maker.filter(|_| !function.is_used(whole)) {
            function.erase(maker);
        }
    }

    fn project(&self, function: &mut Function, whole: Value, index: usize) -> Value {
        let mut builder = Builder::before(function, self.inst);
        match self.fields {
            Some(fields) => builder.field(whole, &fields[index]),
            None => builder.project_index(Opcode::TupleExtract, whole, index),
        }
    }
}

/// The `tuple` that is the only user of the parts and puts them together as they were, with its result.
fn rebuilt_tuple(
    function: &Function,
    types: FunctionTypes,
    whole: Value,
    parts: &[Value],
) -> Option<(InstId, Value)> {
    let tuple = function.users(*parts.first()?).next()?;
    let rebuilt = function.result(tuple)?;
    let is_same = function.opcode(tuple) == Opcode::Tuple
        && function.operands(tuple) == parts
        && parts.iter().all(|&part| function.uses(part).nth(1).is_none())
        && types.value_type(function, rebuilt)? == types.value_type(function, whole)?;
    is_same.then_some((tuple, rebuilt))
}
