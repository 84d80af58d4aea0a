//! Loop counters, and the loops that they are sure to end.

use super::super::purity::{defining_builtin, is_parameter, literal};
use crate::analysis::{Cfg, Dominators, Facts};
use crate::ir::{Block, Definition, Function, Inst, InstId, Opcode, Value};

/// A value without the one-field structs, such as `Int` and `Bool`, that it is put into or taken out of.
fn unwrapped(function: &Function, mut value: Value) -> Value {
    // Two steps undo one wrapping, and the limit keeps a long chain cheap.
    for _ in 0..2 {
        let Some(inst) = function.defining_inst(value) else { break };
        match (function.view(inst), function.operands(inst)) {
            (Inst::Other(Opcode::Struct), &[field]) => value = field,
            (Inst::StructExtract { aggregate, field }, _) if field.ends_with("._value") => value = aggregate,
            _ => break,
        }
    }
    value
}

/// The tuple of which a value is the element at `wanted`.
fn element_of(function: &Function, value: Value, wanted: usize) -> Option<Value> {
    match function.view(function.defining_inst(value)?) {
        Inst::TupleExtract { aggregate, index } if index == wanted => Some(aggregate),
        _ => None,
    }
}

/// The block argument to which a builtin's result adds one.
fn incremented_argument(function: &Function, sum: Value) -> Option<Value> {
    let ("add" | "sadd_with_overflow" | "uadd_with_overflow", &[counter, step, ..]) =
        defining_builtin(function, sum)?
    else {
        return None;
    };
    let counter = unwrapped(function, counter);
    let is_phi = function.argument(counter).is_some() && !is_parameter(function, counter);
    (is_phi && literal(function, step) == Some(1)).then_some(counter)
}

/// The addition that a `cond_fail` checks, if that only steps a counter for the next round of its loop.
pub(super) fn checked_counter_step(function: &Function, facts: &Facts, check: InstId) -> Option<Value> {
    let sum = element_of(function, *function.operands(check).first()?, 1)?;
    let counter = incremented_argument(function, sum)?;
    // A program may well count on a narrow counter's trap.
    let name = function.form(function.defining_inst(sum)?).string()?;
    (name.ends_with("_Int32") || name.ends_with("_Int64")).then_some(())?;
    let end =
        function.terminator(function.block_of(check)).filter(|&end| function.opcode(end) == Opcode::Br)?;
    let Definition::Argument(header, index) = function.definition(counter) else { return None };
    let next = unwrapped(function, *function.operands(end).get(index as usize)?);
    let goes_round = function.targets(end) == [header]
        && facts.get::<Dominators>(function).dominates(header, function.block_of(check));
    (goes_round && element_of(function, next, 0) == Some(sum)).then_some(sum)
}

/// Whether the edge from `latch` back to `header` can be taken only so many times in a row: each time adds
/// one to a counter, which the header compares with a fixed bound.
pub(super) fn is_counted(function: &Function, facts: &Facts, latch: Block, header: Block) -> bool {
    counter_of(function, facts, latch, header).is_some()
}

fn counter_of(function: &Function, facts: &Facts, latch: Block, header: Block) -> Option<Value> {
    let Inst::CondBr { condition, if_true, if_false } = function.view(function.terminator(header)?) else {
        return None;
    };
    let (comparison, &[left, bound]) = defining_builtin(function, unwrapped(function, condition))? else {
        return None;
    };
    let body = match comparison {
        "cmp_slt" | "cmp_ult" | "cmp_ne" => if_true,
        "cmp_sge" | "cmp_uge" | "cmp_eq" => if_false,
        _ => return None,
    };
    let counter = unwrapped(function, left);
    let Definition::Argument(owner, index) = function.definition(counter) else { return None };
    let Inst::Br { arguments, .. } = function.view(function.terminator(latch)?) else { return None };
    let next = unwrapped(function, *arguments.get(index as usize)?);
    let sum = element_of(function, next, 0).unwrap_or(next);

    let (cfg, dominators) = (facts.get::<Cfg>(function), facts.get::<Dominators>(function));
    let is_fixed = literal(function, bound).is_some()
        || function
            .defining_block(unwrapped(function, bound))
            .is_some_and(|block| block != header && dominators.dominates(block, header));
    let is_guarded = cfg.single_predecessor(body) == Some(header) && dominators.dominates(body, latch);
    incremented_argument(function, sum)
        .filter(|&it| it == counter && owner == header && is_fixed && is_guarded)
}
