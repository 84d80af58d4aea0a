//! Instructions that compute values.

use sil_opt_rs::ir::{Inst, InstId, Opcode, Symbol};

use super::control::Exit;
use super::heap::{Address, Datum, Kind};
use super::{Frame, Machine, Outcome, Step, fault};

impl<'m> Machine<'m> {
    /// Runs an instruction that is no terminator. One without a result gives `Undef`.
    pub(super) fn compute(&mut self, frame: &mut Frame<'m>, inst: InstId) -> Step<Datum> {
        use Opcode::*;
        let function = frame.function;
        let (form, operands) = (function.form(inst), function.operands(inst));
        let name =
            || form.globals().chain(form.decls()).chain(form.number()).next().unwrap_or(form.mnemonic());
        Ok(match form.opcode() {
            IntegerLiteral => Datum::Int(name().parse().or(fault("a literal is too large"))?),
            FunctionRef => Datum::Function(name()),
            GlobalAddr => Datum::Address(self.global(name())),
            Struct | Tuple => Datum::Aggregate(frame.values(operands)),
            Enum => Datum::Enum(name(), operands.first().map(|&payload| Box::new(frame.value(payload)))),
            Upcast | UncheckedRefCast | InitExistentialRef | OpenExistentialRef | ThinToThickFunction
            | ConvertFunction | MarkDependence | BeginBorrow | Borrowed | MoveValue | BeginAccess
            | DestructureStruct | DestructureTuple | EndInitLetRef | BeginDeallocRef => {
                frame.operand(inst, 0)
            }
            ConvertEscapeToNoescape => frame.allocation(inst).map_or(frame.operand(inst, 0), Datum::Lent),
            StructExtract | TupleExtract => match frame.operand(inst, 0) {
                Datum::Aggregate(mut parts) => parts.swap_remove(self.position(frame, inst, name())?.0),
                other => return fault(format!("{other:?} has no parts")),
            },
            UncheckedEnumData => match frame.operand(inst, 0) {
                Datum::Enum(case, Some(payload)) if case == name() => *payload,
                other => return fault(format!("{other:?} is not {}", name())),
            },
            StructElementAddr | TupleElementAddr | RefElementAddr => {
                let whole = match form.opcode() {
                    RefElementAddr => Address::of(frame.allocation(inst)?),
                    _ => frame.address(inst, 0)?,
                };
                let (index, count) = self.position(frame, inst, name())?;
                Datum::Address(whole.part(index, count))
            }
            ProjectBox => Datum::Address(Address::of(frame.allocation(inst)?)),
            ClassMethod => match self.heap.get(frame.allocation(inst)?)?.kind {
                Kind::Object(class, _) => Datum::Function(self.method(class, &name())?),
                other => return fault(format!("{other:?} has no methods")),
            },
            Apply => match self.apply(frame, inst)? {
                Exit::Returned(result) => result,
                Exit::Threw(_) => return fault("an error that nothing catches"),
            },
            Builtin => builtin(frame, inst)?,
            CondFail if frame.int(inst, 0)? != 0 => return Err(Outcome::Trapped),
            CondFail | EndBorrow | EndAccess | EndLifetime | DebugValue => Datum::Undef,
            _ => return self.access_memory(frame, inst),
        })
    }

    /// The index of the field or element that an instruction names, and how many its operand has.
    fn position(&self, frame: &Frame, inst: InstId, member: Symbol) -> Step<(usize, usize)> {
        let types = self.facts.types.global();
        let whole = types.value_type(frame.function, frame.function.operands(inst)[0]);
        let fields = whole.and_then(|ty| types.fields(ty)).unwrap_or_default();
        let field = fields.iter().find(|field| field.reference.unwrap_or(field.name) == member);
        field.map_or_else(
            || fault(format!("no field {member}")),
            |field| Ok((field.index, fields.len().max(field.index + 1))),
        )
    }
}

fn builtin(frame: &Frame, inst: InstId) -> Step<Datum> {
    let Inst::Builtin { name, .. } = frame.function.view(inst) else { return fault("a builtin has no name") };
    let (left, right) =
        (frame.int(inst, 0)?, frame.int(inst, frame.function.operands(inst).len().min(2) - 1)?);
    Ok(Datum::Int(match name.trim_end_matches("_Int64") {
        "add" => left.wrapping_add(right),
        "sub" => left.wrapping_sub(right),
        "mul" => left.wrapping_mul(right),
        "and" => left & right,
        "or" => left | right,
        "xor" => left ^ right,
        "cmp_slt" => i64::from(left < right),
        "zext_Int1" => left & 1,
        "usub_with_overflow" => {
            let (difference, overflows) = left.cast_unsigned().overflowing_sub(right.cast_unsigned());
            return Ok(Datum::Aggregate(vec![
                Datum::Int(difference.cast_signed()),
                Datum::Int(overflows.into()),
            ]));
        }
        _ => return fault("a builtin that the interpreter does not know"),
    }))
}
