//! Which of a function's global side effects may really be on one of its arguments.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use crate::analysis::behavior::is_on_stack_closure;
use crate::analysis::calls::{callees, first_argument_index, is_address, pointer_outlets, whole_path};
use crate::analysis::escape::{Flow, Link, is_transfer};
use crate::ir::effects::{EffectSet, Path};
use crate::ir::{ApplySite, Inst, InstId, LoadQualifier, Opcode, Table, Use, Value};

/// Whether each call may hand back a pointer. That takes a look at all its arguments, so it is asked once.
pub(super) type Outlets = Table<InstId, Option<bool>>;

/// The kinds of effect that can hit an argument without being traced back to it, because it gets
/// into memory, a closure or an unknown instruction. The search ends once it has found all of `wanted`.
pub(super) fn untraced_effects(
    flow: &Flow,
    outlets: &mut Outlets,
    argument: Value,
    wanted: EffectSet,
) -> EffectSet {
    let (mut pending, mut seen) = (vec![argument], FxHashSet::default());
    let mut found = EffectSet::NONE;
    while found != wanted
        && let Some(value) = pending.pop()
    {
        let is_relevant = is_address(flow.function, flow.facts, value) || !flow.is_plain_data(value);
        for operand in flow.function.uses(value).filter(|_| is_relevant) {
            let mut is_lost = false;
            let is_linked = flow.forward(operand, |result, link| {
                is_lost |= matches!(link, Link::ToPointer | Link::FromPointer);
                pending.extend(seen.insert(result).then_some(result));
            });
            found |= wanted
                & if is_linked {
                    EffectSet::ALL.when(is_lost)
                } else {
                    untraced_by_use(flow, outlets, operand)
                };
        }
    }
    found
}

/// The values that an effect can be traced from to an argument, by their indices.
pub(super) fn linked_to_arguments(flow: &Flow) -> FixedBitSet {
    let function = flow.function;
    let mut pending: Vec<_> =
        function.entry().into_iter().flat_map(|entry| function.argument_values(entry)).collect();
    let mut found = FixedBitSet::with_capacity(function.value_capacity());
    while let Some(value) = pending.pop() {
        if !found.put(value.index()) {
            function
                .uses(value)
                .for_each(|operand| _ = flow.forward(operand, |result, _| pending.push(result)));
        }
    }
    found
}

/// The effects of every instruction that is let off here must be booked on its operand.
fn untraced_by_use(flow: &Flow, outlets: &mut Outlets, operand: Use) -> EffectSet {
    use Opcode::*;
    let function = flow.function;
    let (inst, index, value) =
        (function.user(operand), function.operand_index(operand), function.used_value(operand));
    // What is moved out of memory is still the argument. Without ownership, any load may move.
    let if_moved = |is_take: bool| {
        let is_managed = flow.type_of(value).is_none_or(|ty| !flow.facts.types.layout(ty).is_trivial());
        EffectSet::OWNERSHIP.when(is_managed && (is_take || !function.has_ownership()))
    };
    match (function.view(inst), function.opcode(inst)) {
        (Inst::Apply(site), _) => {
            index.checked_sub(1).map_or(EffectSet::ALL, |at| untraced_by_call(flow, outlets, &site, at))
        }
        (Inst::Load { qualifier, .. }, _) => if_moved(qualifier == LoadQualifier::Take),
        (Inst::CopyAddr { is_take, .. }, _) if index == 0 => if_moved(is_take),
        (_, LoadBorrow | LoadWeak | LoadUnowned) => if_moved(function.form(inst).has_attribute("take")),
        (_, opcode) if is_transfer(opcode) => EffectSet::ALL.when(index == 0),
        (_, SelectEnum | SelectEnumAddr) => EffectSet::ALL.when(index > 0),
        (
            _,
            StrongRetain | RetainValue | StrongRelease | ReleaseValue | DestroyValue | DestroyAddr
            | FixLifetime | IsUnique | InjectEnumAddr | SwitchEnumAddr | EndAccess | EndBorrow
            | ExtendLifetime | DebugValue | ClassMethod | Borrowed | Return,
        ) => EffectSet::NONE,
        _ => EffectSet::ALL,
    }
}

fn untraced_by_call(flow: &Flow, outlets: &mut Outlets, site: &ApplySite, position: usize) -> EffectSet {
    let (function, facts) = (flow.function, flow.facts);
    // The callee may hand back an address, or that of a property, as a pointer or by yielding.
    let has_outlet = || pointer_outlets(function, facts, site).next().is_some();
    if site.form.opcode() == Opcode::BeginApply || *outlets[site.inst].get_or_insert_with(has_outlet) {
        return EffectSet::ALL;
    }
    if is_address(function, facts, site.arguments[position]) {
        return EffectSet::NONE;
    }
    let is_kept = callees(function, facts, site.callee).zip(first_argument_index(facts, site)).is_some_and(
        |(callees, first)| {
            let is_class = whole_path(function, facts, site.arguments[position]) == Path::PROPERTIES;
            let own = if is_class { Path::EMPTY } else { Path::VALUES };
            callees.iter().all(|callee| callee.keeps(first + position, own))
        },
    );
    let is_owned_by_closure = !site.is_call() && !is_on_stack_closure(function, site.inst);
    EffectSet::ALL.when(!is_kept) | EffectSet::DESTROY.when(is_owned_by_closure)
}
