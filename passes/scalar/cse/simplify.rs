//! Instructions that only rebuild a value which is already there.

use super::super::purity::{defining_builtin, literal};
use crate::analysis::{Cfg, Facts};
use crate::ir::{Block, Function, Inst, InstId, Opcode, Symbol, Table, Value};

/// How many fields of a struct are searched for a name, so that a very wide one is not quadratic.
const FIELD_LIMIT: usize = 128;

/// For each block that one case of a `switch_enum` leads to, the enum and the case.
#[derive(Default)]
pub(super) struct KnownCases(Table<Block, Option<(InstId, Symbol)>>);

impl KnownCases {
    pub(super) fn learn(&mut self, function: &Function, facts: &Facts, switch: InstId) {
        let cfg = facts.get::<Cfg>(function);
        for (case, block) in function.switch_cases(switch).filter(|it| cfg.single_predecessor(it.1).is_some())
        {
            self.0[block] = Some((switch, case));
        }
    }

    /// The enum that was switched on, if `block` is reached with this case and payload.
    fn subject(
        &self,
        function: &Function,
        block: Block,
        case: Symbol,
        payload: Option<Value>,
    ) -> Option<Value> {
        let (switch, known) = self.0[block]?;
        let is_same = known == case && payload.is_none_or(|it| function.argument_values(block).eq([it]));
        function.operands(switch).first().copied().filter(|_| is_same)
    }
}

/// A value that is equal to an instruction's result and is defined before it.
pub(super) fn existing_value(
    function: &Function,
    facts: &Facts,
    cases: &KnownCases,
    inst: InstId,
) -> Option<Value> {
    use Opcode::*;
    let result = function.result(inst)?;
    let value = match function.opcode(inst) {
        StructExtract | TupleExtract | UncheckedEnumData => return stored_part(function, facts, inst),
        Struct | Tuple => reassembled(function, facts, inst)?,
        Enum => {
            let Inst::Enum { case, payload, .. } = function.view(inst) else { return None };
            let block = payload.map_or(Some(function.block_of(inst)), |it| function.defining_block(it))?;
            cases.subject(function, block, case, payload)?
        }
        Builtin => arithmetic_identity(function, result)?,
        opcode => {
            let source = function.defining_inst(*function.operands(inst).first()?)?;
            undoes(opcode, function.opcode(source)).then(|| function.operands(source).first().copied())??
        }
    };
    let is_spelled_alike =
        function.written_type(value).is_some_and(|ty| function.written_type(result) == Some(ty));
    (is_spelled_alike || facts.value_type(function, value)? == facts.value_type(function, result)?)
        .then_some(value)
}

/// The operand that was put where a projection looks.
fn stored_part(function: &Function, facts: &Facts, projection: InstId) -> Option<Value> {
    let whole = *function.operands(projection).first()?;
    let builder = function.defining_inst(whole)?;
    let parts = function.operands(builder);
    let index = match (function.opcode(builder), function.view(projection)) {
        (Opcode::Struct, Inst::StructExtract { .. }) if parts.len() == 1 => 0,
        (Opcode::Struct, Inst::StructExtract { field, .. }) => field_index(function, facts, whole, field)?,
        (Opcode::Tuple, Inst::TupleExtract { index, .. }) => index,
        (Opcode::Enum, Inst::UncheckedEnumData { case, .. }) if function.form(builder).decls().eq([case]) => {
            0
        }
        _ => return None,
    };
    parts.get(index).copied()
}

fn field_index(function: &Function, facts: &Facts, aggregate: Value, field: Symbol) -> Option<usize> {
    let (fields, name) =
        (facts.types.fields(facts.value_type(function, aggregate)?)?, field.rsplit('.').next()?);
    fields.iter().take(FIELD_LIMIT).position(|field| field.name == name)
}

/// The aggregate whose parts, in order, are all the operands of a `struct` or `tuple`.
fn reassembled(function: &Function, facts: &Facts, inst: InstId) -> Option<Value> {
    let parts = function.operands(inst);
    let source = |position: usize| match function.view(function.defining_inst(parts[position])?) {
        Inst::TupleExtract { aggregate, index } => (index == position).then_some(aggregate),
        Inst::StructExtract { aggregate, field } => (parts.len() == 1
            || field_index(function, facts, aggregate, field)? == position)
            .then_some(aggregate),
        _ => None,
    };
    let whole = parts.first().and_then(|_| source(0))?;
    (1..parts.len()).all(|position| source(position) == Some(whole)).then_some(whole)
}

/// Whether a conversion gives back the operand of another, provided that the types agree.
fn undoes(second: Opcode, first: Opcode) -> bool {
    use Opcode::*;
    matches!(
        (first, second),
        (Upcast | UncheckedRefCast, UncheckedRefCast)
            | (UncheckedRefCast, Upcast)
            | (UncheckedAddrCast, UncheckedAddrCast)
            | (PointerToAddress, AddressToPointer)
            | (RefToRawPointer, RawPointerToRef)
            | (RawPointerToRef, RefToRawPointer)
            | (RefToUnowned, UnownedToRef)
            | (UnownedToRef, RefToUnowned)
            | (RefToUnmanaged, UnmanagedToRef)
            | (UnmanagedToRef, RefToUnmanaged)
            | (ThickToObjcMetatype, ObjcToThickMetatype)
            | (ObjcToThickMetatype, ThickToObjcMetatype)
    )
}

/// The operand that integer arithmetic leaves as it is.
fn arithmetic_identity(function: &Function, result: Value) -> Option<Value> {
    let is = |value, wanted| literal(function, value) == Some(wanted);
    match defining_builtin(function, result)? {
        ("add" | "sub" | "or" | "xor" | "shl" | "lshr" | "ashr", &[left, right]) if is(right, 0) => {
            Some(left)
        }
        ("add" | "or" | "xor", &[left, right]) if is(left, 0) => Some(right),
        ("mul", &[left, right]) if is(right, 1) => Some(left),
        ("and", &[left, right]) if is(right, -1) => Some(left),
        ("and" | "or", &[left, right]) if left == right => Some(left),
        ("int_expect", &[value, _]) if literal(function, value).is_some() => Some(value),
        ("trunc" | "truncOrBitCast", &[wide]) => match defining_builtin(function, wide)? {
            ("zext" | "sext" | "zextOrBitCast" | "sextOrBitCast", &[narrow]) => Some(narrow),
            _ => None,
        },
        _ => None,
    }
}
