//! Where the value that a walk has reached comes from.

use super::rules::{Outcome, Rules};
use super::{Cause, Direction, EscapePath, Subject, Visitor};
use crate::analysis::calls::allocated_class;
use crate::ir::types::Convention;
use crate::ir::{Opcode, Value};

impl<V: Visitor> Rules<'_, V> {
    pub(super) fn follow_definition(&mut self, value: Value, path: EscapePath) -> Outcome {
        use Opcode::*;
        let function = self.flow.function;
        if V::SUBJECT == Subject::Contents && self.points_to_raw_bytes(value) {
            return Err(Cause::RawBytes);
        }
        let is_linked = self.flow.backward(value, |source, link| {
            if let Some(projection) = link.up(path.projection) {
                self.add(source, Direction::Up, path.moved_to(projection));
            }
        });
        if is_linked {
            return Ok(());
        }
        if let Some(index) = self.flow.parameter_index(value) {
            let is_private = !self.follows_loads(path) && !path.follows_stores && self.is_unaliased(index);
            return if is_private { self.down(value, path) } else { Err(Cause::Argument(index)) };
        }
        let inst = self.flow.producer(value).ok_or(Cause::UnknownOrigin)?;
        match (function.opcode(inst), function.operands(inst)) {
            (AllocStack | AllocBox, _) => self.down(value, path),
            (AllocRef | AllocRefDynamic, _) => self.down(
                value,
                EscapePath { exact_type: allocated_class(function, self.flow.facts, inst), ..path },
            ),
            // An address that was loaded as a pointer may point anywhere.
            (Load | LoadBorrow | LoadWeak | LoadUnowned, &[address]) if self.follows_loads(path) => {
                self.up(address, EscapePath { follows_stores: true, ..path })
            }
            (Apply | TryApply, _) if self.flow.call_result(inst) == Some(value) => {
                self.follow_result(inst, path)
            }
            (GlobalAddr | GlobalValue, _) => {
                Err(function.form(inst).globals().next().map_or(Cause::UnknownOrigin, Cause::Global))
            }
            _ => Err(Cause::UnknownOrigin),
        }
    }

    /// Whether what is stored through a pointer may land in plain data, as it can be stored under any type.
    fn points_to_raw_bytes(&self, pointer: Value) -> bool {
        let function = self.flow.function;
        let conversion =
            function.defining_inst(pointer).filter(|&it| function.opcode(it) == Opcode::AddressToPointer);
        conversion.is_some_and(|it| function.operands(it).iter().any(|&it| self.flow.may_hold_plain_data(it)))
    }

    /// Whether an argument is memory that nothing else can touch during the call.
    fn is_unaliased(&self, index: usize) -> bool {
        use Convention::{In, InGuaranteed, Inout, Out};
        let slot = self.flow.facts.types.signature().and_then(|own| own.arguments.get(index).copied());
        slot.is_some_and(|slot| matches!(slot.convention, In | InGuaranteed | Inout | Out))
    }
}
