//! The side effects of a call.

use smallvec::SmallVec;

use super::{Callees, callees, first_argument_index, is_plain_data, whole_path};
use crate::analysis::{Facts, FunctionSummary};
use crate::ir::effects::{ArgumentEffects, EffectSet, SideEffects};
use crate::ir::types::{Convention, Representation};
use crate::ir::{ApplySite, Function, InstId, Value};
use crate::typing::CallSignature;

/// What a call may do. Trapping and running for ever are not counted.
#[derive(Clone, Debug, Default)]
pub struct CallEffects {
    /// What it does to globals, and to anything that it reaches through a load.
    pub global: EffectSet,
    /// What it does to the values that the called closure has captured.
    pub captured: EffectSet,
    /// What it does to each argument of the apply site.
    pub arguments: SmallVec<ArgumentEffects, 2>,
    /// The `@owned` and `@in` arguments that it may release although its effects don't say so.
    pub silently_released: SmallVec<Value, 2>,
}

impl CallEffects {
    /// What it does anywhere.
    pub fn total(&self) -> EffectSet {
        self.arguments.iter().fold(self.global | self.captured, |all, argument| all | argument.kinds())
    }

    /// Whether it may release anything.
    pub fn may_release(&self) -> bool {
        self.total().has_any(EffectSet::DESTROY) || !self.silently_released.is_empty()
    }
}

/// What an `apply`, `try_apply` or a whole coroutine may do, by the effect lines and attributes of its
/// callees; the worst if they are unknown. For a `partial_apply`, what calling the closure may do.
pub fn call_effects(function: &Function, facts: &Facts, inst: InstId) -> CallEffects {
    let Some(site) = function.apply_site(inst) else {
        return CallEffects { global: EffectSet::ALL, ..CallEffects::default() };
    };
    callees(function, facts, site.callee)
        .and_then(|callees| known_effects(function, facts, &site, &callees))
        .unwrap_or_else(|| {
            let worst = |&argument: &Value| {
                ArgumentEffects::at(EffectSet::ALL, whole_path(function, facts, argument))
            };
            let arguments = site.arguments.iter().map(worst).collect();
            CallEffects {
                global: EffectSet::ALL,
                captured: EffectSet::ALL,
                arguments,
                ..CallEffects::default()
            }
        })
}

/// Whether the [`call_effects`] may release anything. For most calls, that takes no types to tell.
pub(in crate::analysis) fn call_may_release(function: &Function, facts: &Facts, inst: InstId) -> bool {
    let Some(site) = function.apply_site(inst) else { return true };
    let Some(callees) = callees(function, facts, site.callee) else { return true };
    callees.iter().any(|callee| global_effects(callee).has_any(EffectSet::DESTROY))
        || known_effects(function, facts, &site, &callees).is_none_or(|effects| effects.may_release())
}

fn global_effects(callee: &FunctionSummary) -> EffectSet {
    callee.side_effects().map_or(EffectSet::ALL, |listed| listed.global) & callee.header.allowed_effects()
}

fn known_effects(
    function: &Function,
    facts: &Facts,
    site: &ApplySite,
    callees: &Callees,
) -> Option<CallEffects> {
    let signature = facts.types.callee_signature(site.form)?;
    let first = first_argument_index(facts, site)?;
    let is_closure = signature.function.representation() != Representation::Thin;
    let mut effects = CallEffects::default();
    for callee in callees {
        effects.global |= global_effects(callee);
        let captures =
            callee.side_effects().map(|listed| listed.arguments().iter().skip(signature.arguments.len()));
        let captured = captures.map(|each| each.fold(EffectSet::NONE, |all, it| all | it.kinds()));
        effects.captured |=
            captured.unwrap_or_else(|| callee.header.allowed_effects() | EffectSet::READ).when(is_closure);
    }
    for (index, &argument) in (first..).zip(site.arguments) {
        let convention = signature.arguments.get(index)?.convention;
        let mut all = ArgumentEffects::default();
        for callee in callees {
            all.absorb(&on_argument(function, facts, callee, index, argument, convention));
        }
        effects.arguments.push(all);
        if matches!(convention, Convention::Owned | Convention::In)
            && callees.iter().any(|callee| releases_silently(callee))
            && !is_plain_data(function, facts, argument)
        {
            effects.silently_released.push(argument);
        }
    }
    if site.is_call() && runs_other_code(signature) {
        effects.global = EffectSet::ALL;
    }
    Some(effects)
}

/// Other tasks run while this one is suspended, and a consumed closure releases its captures.
fn runs_other_code(signature: &CallSignature) -> bool {
    let callee = signature.function;
    callee.is_async() || (callee.callee_convention() == Convention::Owned && !callee.is_noescape())
}

/// `[readonly]` and `[readnone]` are written by hand, and don't stop a function from releasing what it
/// owns, as `Dictionary(dictionaryLiteral:)` does.
fn releases_silently(callee: &FunctionSummary) -> bool {
    ["readonly", "readnone"].iter().any(|attribute| callee.header.has_attribute(attribute))
        || callee.may_omit_releases()
        || callee.side_effects().is_some_and(looks_readonly)
}

/// Whether effects are those that a function gets from calling a `[readonly]` or `[readnone]` one.
/// As Swift lists no `destroy` for that, such a function too may release what it owns.
pub fn looks_readonly(effects: &SideEffects) -> bool {
    effects.may_hide_readonly_call() && !effects.total().has_any(EffectSet::WRITE | EffectSet::DESTROY)
}

fn on_argument(
    function: &Function,
    facts: &Facts,
    callee: &FunctionSummary,
    index: usize,
    argument: Value,
    convention: Convention,
) -> ArgumentEffects {
    if let Some(listed) = callee.side_effects() {
        return listed.argument(index);
    }
    // Even a `[readnone]` function reads its indirect arguments and writes its indirect results.
    let allowed = callee.header.allowed_effects()
        | EffectSet::READ.when(convention.is_indirect())
        | EffectSet::WRITE.when(convention.is_indirect_result());
    let effects = allowed & possible_effects(function, facts, argument, convention);
    ArgumentEffects::at(effects, whole_path(function, facts, argument))
}

/// The effects that a function can have at all on a value that is passed with this convention.
pub fn possible_effects(
    function: &Function,
    facts: &Facts,
    argument: Value,
    convention: Convention,
) -> EffectSet {
    let is_plain = is_plain_data(function, facts, argument);
    let possible = match convention {
        Convention::Out => EffectSet::WRITE,
        Convention::In => EffectSet::READ | EffectSet::OWNERSHIP,
        Convention::InGuaranteed => EffectSet::READ | EffectSet::COPY,
        _ => (EffectSet::MEMORY | EffectSet::OWNERSHIP).when(convention.is_indirect() || !is_plain),
    };
    possible - EffectSet::OWNERSHIP.when(is_plain)
}
