//! The type of every value.

use super::FunctionTypes;
use crate::ir::types::Type;
use crate::ir::{Definition, Function, ResultRule, Value};

impl FunctionTypes<'_> {
    /// The type of a value: as the text gives it, or else as its definition implies.
    pub fn value_type(self, function: &Function, value: Value) -> Option<Type> {
        match function.written_type(value) {
            Some(written) => self.resolve(written),
            None => self.defined_type(function, value),
        }
    }

    /// The type that a value's definition implies, whatever the text says at its uses.
    pub fn defined_type(self, function: &Function, value: Value) -> Option<Type> {
        let Definition::Result(inst, _) = function.definition(value) else { return None };
        let form = function.form(inst);
        match form.opcode().row().result {
            ResultRule::First => self.resolve(form.types().next()?),
            ResultRule::Last => self.resolve(form.types().next_back()?),
            ResultRule::FirstAddress => self.resolve(form.types().next()?).map(Type::address),
            ResultRule::LastAddress => self.resolve(form.types().next_back()?).map(Type::address),
            _ => None,
        }
    }
}
