//! Whether a box or closure escapes from the functions that it is handed to.
//!
//! Each parameter is examined once. It is safe unless an escape can be reached from it, so recursion
//! is no obstacle.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::afterlife::goes_on;
use super::lifetime::keeps_convention;
use super::uses::{Handoff, Uses};
use super::{Candidate, Candidates};
use crate::analysis::ModuleFacts;
use crate::ir::{Function, FunctionId, InstId, Module, Symbol, Use, Value};

/// A function's parameter, by its position among the SIL arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Parameter {
    pub function: FunctionId,
    pub index: usize,
}

impl Parameter {
    /// The entry block's argument in `function`, which is the parameter's function or a copy of it.
    pub fn value(self, function: &Function) -> Option<Value> {
        Some(function.arguments(function.entry()?).get(self.index)?.value)
    }
}

/// Why a function cannot be given the address in place of the box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    NoBody,
    UnknownControlFlow,
    /// The caller may be inlined into other modules, and the callee may not.
    NotSerialized,
    /// It may keep a reference that it should release, or the reverse.
    Unbalanced,
    UnknownSignature,
    NameTaken,
    TooManyVariants,
}

/// The first step from a box or parameter towards an escape.
#[derive(Clone, Copy, Debug)]
pub(super) enum Escape {
    At(Use),
    Refused(Handoff, Refusal),
    Through(Handoff, Parameter),
}

/// What a function does with one parameter.
#[derive(Debug)]
pub(super) struct Summary {
    pub uses: Uses,
    pub escape: Option<Escape>,
    /// Whether the function owns it, and may do more than return once it has released it.
    goes_on: bool,
}

/// The parameters that the module's boxes reach.
#[derive(Debug)]
pub(super) struct Callees {
    summaries: IndexMap<Parameter, Summary, FxBuildHasher>,
    /// The functions that turned out not to be specializable.
    refusals: FxHashMap<FunctionId, Refusal>,
}

impl Callees {
    pub fn new(module: &Module, facts: &ModuleFacts, candidates: &Candidates) -> Self {
        let mut callees = Self { summaries: IndexMap::default(), refusals: FxHashMap::default() };
        let boxes = candidates.values().flatten().filter(|candidate| candidate.slot.is_ok());
        let mut pending: Vec<Handoff> =
            boxes.flat_map(|candidate| &candidate.uses.handoffs).copied().collect();
        while let Some(handoff) = pending.pop() {
            let Ok(parameter) = receiver(module, handoff) else { continue };
            let function = module.function(parameter.function);
            if callees.summaries.contains_key(&parameter) {
                continue;
            }
            let Some(value) = parameter.value(function) else { continue };
            let facts = facts.of(function);
            let uses = Uses::of(function, &facts, value, handoff.holder);
            if !function.has_known_control_flow() {
                callees.refusals.insert(parameter.function, Refusal::UnknownControlFlow);
            } else if uses.escape.is_none() && !keeps_convention(function, &facts, &uses, handoff.is_owned) {
                callees.refusals.insert(parameter.function, Refusal::Unbalanced);
            }
            pending.extend(uses.handoffs.iter().filter(|_| uses.escape.is_none()));
            let goes_on =
                handoff.is_owned && uses.escape.is_none() && goes_on(function, &facts, value, &uses);
            callees.summaries.insert(parameter, Summary { uses, escape: None, goes_on });
        }
        callees.spread_escapes(module);
        callees
    }

    /// Rules out specializing these functions, and all that depends on it.
    pub fn refuse(&mut self, module: &Module, refusals: impl IntoIterator<Item = (FunctionId, Refusal)>) {
        self.refusals.extend(refusals);
        self.spread_escapes(module);
    }

    /// The summary of a parameter that a box reaches.
    pub fn summary(&self, parameter: Parameter) -> Option<&Summary> {
        self.summaries.get(&parameter)
    }

    /// Whether a box can become a stack slot.
    pub fn admit(&self, module: &Module, owner: FunctionId, candidate: &Candidate) -> bool {
        candidate.slot.is_ok()
            && self.first_escape(module, owner, &candidate.uses).is_none()
            && self.outlasting_call(module, candidate).is_none()
    }

    /// A call that frees a box and may then go on, so that the contents can't wait for its end.
    pub fn outlasting_call(&self, module: &Module, candidate: &Candidate) -> Option<InstId> {
        let call = candidate.slot.as_ref().ok()?.consuming_call?;
        let mut summaries =
            candidate.uses.handoffs.iter().filter_map(|&it| self.summary(receiver(module, it).ok()?));
        summaries.any(|summary| summary.goes_on).then_some(call)
    }

    /// The first escape that is known among some uses in the function `owner`.
    pub fn first_escape(&self, module: &Module, owner: FunctionId, uses: &Uses) -> Option<Escape> {
        let through = |&handoff: &Handoff| match self.accept(module, owner, handoff) {
            Ok(parameter) => self.summary(parameter)?.escape.map(|_| Escape::Through(handoff, parameter)),
            Err(refusal) => Some(Escape::Refused(handoff, refusal)),
        };
        uses.escape.map(Escape::At).or_else(|| uses.handoffs.iter().find_map(through))
    }

    fn accept(&self, module: &Module, owner: FunctionId, handoff: Handoff) -> Result<Parameter, Refusal> {
        let parameter = receiver(module, handoff)?;
        let is_serialized = |id| module.function(id).header().is_serialized();
        if is_serialized(owner) && !is_serialized(parameter.function) {
            return Err(Refusal::NotSerialized);
        }
        self.refusals.get(&parameter.function).map_or(Ok(parameter), |&refusal| Err(refusal))
    }

    /// Marks each parameter that leads to an escape. A mark points to an earlier one, so paths end.
    fn spread_escapes(&mut self, module: &Module) {
        let mut givers: FxHashMap<Parameter, Vec<(usize, Handoff)>> = FxHashMap::default();
        let mut escaping = Vec::new();
        for position in 0..self.summaries.len() {
            let Some((&parameter, summary)) = self.summaries.get_index(position) else { break };
            if summary.escape.is_some() {
                continue;
            }
            for &handoff in &summary.uses.handoffs {
                if let Ok(receiver) = receiver(module, handoff) {
                    givers.entry(receiver).or_default().push((position, handoff));
                }
            }
            let escape = self.first_escape(module, parameter.function, &summary.uses);
            self.summaries[position].escape = escape;
            escaping.extend(escape.map(|_| parameter));
        }
        while let Some(receiver) = escaping.pop() {
            for (position, handoff) in givers.remove(&receiver).unwrap_or_default() {
                if let Some((&giver, Summary { escape: escape @ None, .. })) =
                    self.summaries.get_index_mut(position)
                {
                    *escape = Some(Escape::Through(handoff, receiver));
                    escaping.push(giver);
                }
            }
        }
    }
}

/// The parameter that receives a handoff.
pub(super) fn receiver(module: &Module, handoff: Handoff) -> Result<Parameter, Refusal> {
    parameter_at(module, handoff.callee, handoff.from_end)
}

/// The parameter of a function that is `from_end` places before its last.
pub(super) fn parameter_at(module: &Module, callee: Symbol, from_end: usize) -> Result<Parameter, Refusal> {
    let id = module.function_id(callee).ok_or(Refusal::NoBody)?;
    let function = module.function(id);
    let count = function.arguments(function.entry().ok_or(Refusal::NoBody)?).len();
    let index = count.checked_sub(from_end + 1).ok_or(Refusal::UnknownSignature)?;
    Ok(Parameter { function: id, index })
}
