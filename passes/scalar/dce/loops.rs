//! Loop counters, and the loops that they are sure to end.

use super::super::purity::{defining_builtin, is_parameter, literal};
use crate::analysis::{Cfg, Dominators, Facts};
use crate::ir::{Block, Definition, Function, Inst, InstId, Opcode, Value};

/// A counter that starts at no more than this takes over two billion rounds to overflow 32 bits.
const SMALL_START: i128 = 1 << 16;
/// How many values are followed back through block arguments.
const SOURCE_LIMIT: usize = 16;

/// The values that reach a block argument through `br` instructions alone, if there are only a few.
pub(super) fn sources(function: &Function, facts: &Facts, value: Value) -> Option<Vec<Value>> {
    let (mut seen, mut found, mut next) = (vec![value], Vec::new(), 0);
    while let Some(&value) = seen.get(next) {
        next += 1;
        let Definition::Argument(block, index) = function.definition(value) else {
            found.push(value);
            continue;
        };
        let cfg = facts.get::<Cfg>(function);
        cfg.predecessors(block).next()?;
        for (count, source) in cfg.predecessors(block).enumerate() {
            let Inst::Br { arguments, .. } = function.view(function.terminator(source)?) else { return None };
            let passed = arguments.get(index as usize).filter(|_| count + seen.len() < SOURCE_LIMIT)?;
            if !seen.contains(passed) {
                seen.push(*passed);
            }
        }
    }
    Some(found)
}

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

/// The addition that a `cond_fail` checks, if that only steps a wide counter up from a small number for the
/// next round of a loop with a condition. Swift drops such a check with the counter.
pub(super) fn checked_counter_step(function: &Function, facts: &Facts, check: InstId) -> Option<Value> {
    let sum = element_of(function, *function.operands(check).first()?, 1)?;
    let counter = incremented_argument(function, sum)?;
    let name = function.form(function.defining_inst(sum)?).string()?;
    let is_wide = name.ends_with("_Int32") || name.ends_with("_Int64");
    let has_condition = function.successors(function.defining_block(counter)?).len() == 2;
    let sources = sources(function, facts, counter)?.into_iter().map(|source| unwrapped(function, source));
    let (steps, starts): (Vec<Value>, Vec<Value>) =
        sources.partition(|&it| element_of(function, it, 0) == Some(sum));
    let is_small =
        |&start: &Value| literal(function, start).is_some_and(|it| (0..=SMALL_START).contains(&it));
    (is_wide && has_condition && !steps.is_empty() && starts.iter().all(is_small)).then_some(sum)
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
