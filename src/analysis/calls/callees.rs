//! The functions that a call or a release can run.

use smallvec::SmallVec;

use super::class_of;
use super::dispatch::split_method;
use crate::analysis::{Facts, FunctionSummary};
use crate::ir::types::{Type, TypeKind};
use crate::ir::{ApplySite, Function, Inst, InstId, Opcode, Symbol, Value};

/// A call with more possible targets than this counts as unknown, so that its cost has a bound.
const MAX_CALLEES: usize = 64;
/// So does one whose callee is wrapped or copied more often than this.
const MAX_WRAPPERS: usize = 64;

/// All the functions that may run; never empty.
pub type Callees<'m> = SmallVec<&'m FunctionSummary, 2>;

fn summarize<'m>(facts: &Facts<'m>, names: impl Iterator<Item = Symbol>) -> Option<Callees<'m>> {
    if names.size_hint().0 > MAX_CALLEES {
        return None;
    }
    let found = names.take(MAX_CALLEES + 1).map(|name| facts.summaries.function(name));
    found.collect::<Option<Callees>>().filter(|callees| (1..=MAX_CALLEES).contains(&callees.len()))
}

/// The instruction that first gives a function value, seen through closures, conversions and copies.
pub fn callee_origin(function: &Function, mut callee: Value) -> Option<InstId> {
    use Opcode::*;
    for _ in 0..MAX_WRAPPERS {
        let inst = function.defining_inst(callee)?;
        match function.opcode(inst) {
            PartialApply
            | ThinToThickFunction
            | ConvertFunction
            | ConvertEscapeToNoescape
            | MarkDependence
            | CopyValue
            | MoveValue
            | BeginBorrow => callee = *function.operands(inst).first()?,
            _ => return Some(inst),
        }
    }
    None
}

/// The functions that a call of this value may run, if they are all known.
pub fn callees<'m>(function: &Function, facts: &Facts<'m>, callee: Value) -> Option<Callees<'m>> {
    implementations(function, facts, callee_origin(function, callee)?)
}

/// The functions that a `function_ref`, `class_method` or `witness_method` may give, if they are all known.
pub fn implementations<'m>(function: &Function, facts: &Facts<'m>, inst: InstId) -> Option<Callees<'m>> {
    if function.opcode(inst) == Opcode::FunctionRef {
        return Some(SmallVec::from([facts.summaries.function(function.form(inst).globals().next()?)?]));
    }
    let dispatch = &facts.summaries.dispatch;
    match function.view(inst) {
        Inst::Method { object, method } if function.opcode(inst) == Opcode::ClassMethod => {
            let ty = facts.value_type(function, object)?;
            let class = if let TypeKind::Metatype { instance, .. } = ty.kind() { *instance } else { ty };
            let (owner, name) = split_method(method);
            // An override is listed under the class that first has the method, and an overload under its own.
            let ancestors = facts.types.with_superclasses(class).filter_map(Type::as_nominal);
            let owners = ancestors.map(|it| it.path.as_str()).skip_while(|path| *path != owner);
            let methods = owners.flat_map(|owner| dispatch.methods((owner, name)));
            has_known_subclasses(facts, class).then(|| summarize(facts, methods))?
        }
        Inst::WitnessMethod { lookup_type, method } => {
            let conformer = facts.types.resolve_formal(lookup_type).filter(|ty| !ty.is_abstract());
            if let Some(witnesses) = conformer.and_then(|ty| dispatch.witnesses(ty, method)) {
                return summarize(facts, witnesses);
            }
            let (protocol, name) = split_method(method);
            dispatch
                .lists_conformances(facts, protocol)
                .then(|| summarize(facts, dispatch.methods((protocol, name))))?
        }
        _ => None,
    }
}

/// Whether the file has the whole vtable of a class and of each class that can inherit from it.
fn has_known_subclasses(facts: &Facts, class: Type) -> bool {
    let is_native =
        |class| facts.types.class_facts(class).is_some_and(|it| it.is_own && it.objc == Some(false));
    facts.summaries.dispatch.lists_subclasses(facts, class)
        && facts.types.with_superclasses(class).all(is_native)
}

/// The deinitializers that releasing a reference of this type may run, if they are all known.
/// `is_exact` says that the object is not of a subclass.
pub fn destructors<'m>(facts: &Facts<'m>, ty: Type, is_exact: bool) -> Option<Callees<'m>> {
    let class = class_of(facts, ty.unwrapped().optional_payload().unwrap_or(ty))?;
    let dispatch = &facts.summaries.dispatch;
    let own = dispatch.destructors(facts, class, false)?;
    if is_exact || facts.types.class_facts(class)?.is_final {
        return summarize(facts, own);
    }
    has_known_subclasses(facts, class).then(|| summarize(facts, dispatch.destructors(facts, class, true)?))?
}

/// The `deinit` of a noncopyable struct or enum, if it has one and that is known.
pub fn value_deinits<'m>(facts: &Facts<'m>, ty: Type) -> Option<Callees<'m>> {
    let ty = ty.unwrapped().optional_payload().unwrap_or(ty.unwrapped());
    facts
        .types
        .layout(ty)
        .has_deinit()
        .then(|| summarize(facts, facts.summaries.dispatch.destructors(facts, ty, false)?))?
}

/// Which of the callee's arguments an apply site's first one is: a closure captures the last ones.
pub fn first_argument_index(facts: &Facts, site: &ApplySite) -> Option<usize> {
    if site.is_call() {
        return Some(0);
    }
    facts.types.callee_signature(site.form)?.arguments.len().checked_sub(site.arguments.len())
}
