//! The type of every value, worked out on demand and kept in the value's memo.

mod results;
mod spelling;
mod uses;

use smallvec::SmallVec;
use std::ops::Range;

use super::FunctionTypes;
use crate::ir::types::Type;
use crate::ir::{Definition, Function, InstId, Opcode, ResultRule, Value, WrittenType};

impl FunctionTypes<'_> {
    /// The type of a value: as the text gives it, or else as its definition or one of its uses implies.
    #[inline]
    pub fn value_type(self, function: &Function, value: Value) -> Option<Type> {
        function.type_memo(value).get().unwrap_or_else(|| self.first_value_type(function, value))
    }

    fn first_value_type(self, function: &Function, value: Value) -> Option<Type> {
        if let Some(written) = function.written_type(value) {
            return function.type_memo(value).set(self.resolve(written));
        } else if inputs(function, value).all(|input| function.type_memo(*input).get().is_some()) {
            return function.type_memo(value).set(self.infer(function, value));
        }
        // A path of values, each with the inputs that it still waits for.
        let mut path = SmallVec::<_, 8>::new();
        path.push((value, inputs(function, value)));
        loop {
            // Only a cycle of definitions, which is invalid, makes a path longer than this.
            let is_cyclic = path.len() > function.value_capacity();
            let (current, waiting) = path.last_mut()?;
            let input = waiting.find(|input| function.type_memo(**input).get().is_none());
            if let Some(&input) = input.filter(|_| !is_cyclic) {
                path.push((input, inputs(function, input)));
                continue;
            }
            let ty = function.type_memo(*current).get_or(|| self.infer(function, *current));
            path.pop();
            if path.is_empty() {
                return ty;
            }
        }
    }

    /// The type that a value's definition implies, whatever the text says at its uses.
    pub fn defined_type(self, function: &Function, value: Value) -> Option<Type> {
        match function.definition(value) {
            Definition::Result(..) => {
                self.result_type(function, value, &|input| self.value_type(function, input))
            }
            _ => self.resolve(function.written_type(value)?),
        }
    }

    /// Whether a result's definition gives it the very spelling `written`, and so its type. It resolves nothing.
    #[inline]
    pub(crate) fn is_defined_as(self, function: &Function, inst: InstId, written: WrittenType) -> bool {
        let form = function.form(inst);
        Some(written)
            == match function.opcode(inst).row().result {
                ResultRule::First => form.first_type(),
                ResultRule::Last => form.last_type(),
                ResultRule::Operand(position) => function
                    .operands(inst)
                    .get(usize::from(position))
                    .and_then(|it| function.written_type(*it)),
                _ => None,
            }
    }

    /// The type of a value whose inputs are in their memos.
    fn infer(self, function: &Function, value: Value) -> Option<Type> {
        if let Some(written) = function.written_type(value) {
            return self.resolve(written);
        }
        let memoized = |input| function.type_memo(input).get().flatten();
        self.result_type(function, value, &memoized)
            .or_else(|| self.type_from_uses(function, value).filter(|ty| !ty.has_opaque_type()))
    }
}

/// The operands whose types decide the type of `value`.
fn inputs(function: &Function, value: Value) -> std::slice::Iter<'_, Value> {
    let inst = function.defining_inst(value).filter(|_| function.written_type(value).is_none());
    inst.and_then(|inst| function.operands(inst).get(input_positions(function, inst)))
        .unwrap_or_default()
        .iter()
}

fn input_positions(function: &Function, inst: InstId) -> Range<usize> {
    let opcode = function.opcode(inst);
    match (opcode, opcode.row().result) {
        (Opcode::Tuple, _) => 0..function.operands(inst).len(),
        (Opcode::Apply | Opcode::BeginApply | Opcode::PartialApply | Opcode::Unknown, _) => 0..0,
        (_, ResultRule::Operand(index)) => usize::from(index)..usize::from(index) + 1,
        (_, ResultRule::Pointee | ResultRule::Custom | ResultRule::Many) => 0..1,
        _ => 0..0,
    }
}
