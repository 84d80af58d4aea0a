//! `-arc-immortal`: removes the retains and releases of values that count no references.
//!
//! Those are string and character literals, empty enum cases, closures without a context, static objects,
//! whatever is made only of such values, and the results of functions that return nothing else.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::pairing::erase_all;
use crate::analysis::refcount::{EmptyEnums, RcIdentity, is_trivial, released_value, retained_value};
use crate::analysis::{Cfg, Facts};
use crate::ir::{Definition, Function, Inst, InstId, Module, Opcode, Symbol, Value};
use crate::pipeline::{FunctionContext, ModuleContext};

/// The standard library's initializers for literals, which point into the program's image or pack the
/// text into the value itself: those of `String` and `Character`, and `String()`.
const LITERAL_INITIALIZERS: [&str; 5] = [
    "$sSS21_builtinStringLiteral17utf8CodeUnitCount7isASCIISSBp_BwBi1_tcfC",
    "$sSS38_builtinExtendedGraphemeClusterLiteral17utf8CodeUnitCount7isASCIISSBp_BwBi1_tcfC",
    "$sSJ38_builtinExtendedGraphemeClusterLiteral17utf8CodeUnitCount7isASCIISJBp_BwBi1_tcfC",
    "$sSJ28_builtinUnicodeScalarLiteralSJBi32__tcfC",
    "$sS2SycfC",
];
/// Through how many levels of calls a literal is followed.
const MAX_CALL_DEPTH: usize = 3;
/// A value that is made of more values than this is taken to be mortal, so that a query has a bound.
const MAX_SOURCES: usize = 64;

/// Runs the pass.
pub(super) fn run(module: &mut Module, cx: &mut ModuleContext) {
    let mut makers: FxHashSet<Symbol> = LITERAL_INITIALIZERS.into_iter().map(Symbol::new).collect();
    for _ in 0..MAX_CALL_DEPTH {
        let is_new_maker = |function: &&Function| {
            !makers.contains(&function.name()) && returns_immortal(function, &cx.facts.of(function), &makers)
        };
        let definitions = module.functions().par_iter().filter(|function| function.is_definition());
        let found: Vec<Symbol> = definitions.filter(is_new_maker).map(Function::name).collect();
        if found.is_empty() {
            break;
        }
        makers.extend(found);
    }
    cx.for_each_function(module, |function, cx| remove_operations(function, cx, &makers));
}

fn returns_immortal(function: &Function, facts: &Facts, makers: &FxHashSet<Symbol>) -> bool {
    let ends = function.blocks().filter_map(|block| function.terminator(block));
    let mut returned = ends
        .filter(|&end| function.opcode(end) == Opcode::Return)
        .flat_map(|end| function.operands(end))
        .peekable();
    returned.peek().is_some()
        && returned.all(|&value| !is_trivial(function, facts, value) && is_immortal(function, facts, makers, value))
        && !function.header().is_replaceable()
        // The library that a program runs with may be newer than the body that it was compiled against.
        && !function.header().linkage.is_some_and(|linkage| linkage.ends_with("external"))
        && function.has_known_control_flow()
}

fn remove_operations(function: &mut Function, cx: &mut FunctionContext, makers: &FxHashSet<Symbol>) {
    let operand = |inst| retained_value(function, inst).or_else(|| released_value(function, inst));
    let operations: Vec<(InstId, Value)> =
        function.insts().filter_map(|inst| Some((inst, operand(inst)?))).collect();
    if operations.is_empty() || function.has_ownership() {
        return;
    }
    let (identity, empty) = (RcIdentity::new(function, cx.facts), cx.get::<EmptyEnums>(function));
    let is_idle = |&(inst, value): &(InstId, Value)| {
        let root = identity.root(value);
        empty.within(function.block_of(inst)).is_some_and(|switched| identity.root(switched) == root)
            || is_immortal(function, cx.facts, makers, root)
    };
    let idle: Vec<InstId> = operations.into_iter().filter(is_idle).map(|(inst, _)| inst).collect();
    drop(identity);
    erase_all(function, &idle, cx.report);
}

fn is_immortal(function: &Function, facts: &Facts, makers: &FxHashSet<Symbol>, value: Value) -> bool {
    let mut sources: SmallVec<Value, 8> = SmallVec::from([value]);
    let mut next = 0;
    while let Some(&source) = sources.get(next) {
        next += 1;
        let Some(parts) = made_of(function, facts, makers, source) else { return false };
        for part in parts {
            if !sources.contains(&part) && !is_trivial(function, facts, part) {
                sources.push(part);
            }
            if sources.len() > MAX_SOURCES {
                return false;
            }
        }
    }
    true
}

/// The values that all the references of a value come from; `None` if it may have others.
fn made_of(
    function: &Function,
    facts: &Facts,
    makers: &FxHashSet<Symbol>,
    value: Value,
) -> Option<Vec<Value>> {
    use Opcode::*;
    // Destroying a noncopyable value may run a `deinit`, even if it holds no reference.
    facts.value_type(function, value).filter(|&ty| facts.types.layout(ty).is_copyable())?;
    let inst = match function.definition(value) {
        Definition::Result(inst, _) => inst,
        Definition::Argument(block, index) if Some(block) != function.entry() => {
            let cfg = facts.get::<Cfg>(function);
            let passed = |source| match function.view(function.terminator(source)?) {
                Inst::Br { arguments, .. } => arguments.get(index as usize).copied(),
                _ => None,
            };
            return cfg
                .predecessors(block)
                .enumerate()
                .map(|(seen, source)| passed(source).filter(|_| seen < MAX_SOURCES))
                .collect();
        }
        _ => return None,
    };
    let operands = function.operands(inst);
    match function.opcode(inst) {
        ValueToBridgeObject | ThinToThickFunction | GlobalValue => Some(Vec::new()),
        Apply => makers.contains(&function.referenced_function(*operands.first()?)?).then(Vec::new),
        Struct | Tuple | Enum | StructExtract | TupleExtract | UncheckedEnumData | Upcast
        | UncheckedRefCast | ConvertFunction | CopyValue | MoveValue | BeginBorrow => Some(operands.to_vec()),
        _ => None,
    }
}
