//! Which boxes are promoted, and which copies of which functions that takes.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::callees::{Callees, Parameter, Refusal, receiver};
use super::signature::Signature;
use super::uses::{Holder, Uses};
use super::{Candidate, Candidates};
use crate::analysis::ModuleFacts;
use crate::ir::types::Type;
use crate::ir::{Form, FunctionId, InstId, Module};
use crate::transform::cloning::Specialization;

/// The most copies of one function. Calls that shuffle many boxes could otherwise ask for every subset.
pub(super) const MAX_VARIANTS: usize = 64;

/// A box parameter that becomes an address.
pub(super) struct PromotedParameter {
    pub parameter: Parameter,
    pub address_type: Type,
    pub is_mutable: bool,
}

/// All that changes in one function, which may be a copy that is yet to be made.
pub(super) struct Job<'c> {
    pub function: FunctionId,
    pub parameters: Vec<PromotedParameter>,
    pub boxes: Vec<&'c Candidate>,
    /// The apply sites that get a specialized callee, each with its new `function_ref`.
    pub sites: Vec<(InstId, Form)>,
}

/// All that changes in the module.
pub(super) struct Plan<'c> {
    pub callees: Callees,
    pub specializations: Vec<Specialization>,
    pub jobs: Vec<Job<'c>>,
    variants: Variants,
}

/// A function and the sorted positions of its promoted arguments.
type Variant = (FunctionId, Vec<usize>);

type Variants = IndexMap<Variant, Signature, FxBuildHasher>;

impl<'c> Plan<'c> {
    pub fn new(module: &Module, facts: &ModuleFacts, candidates: &'c Candidates) -> Self {
        let mut callees = Callees::new(module, facts, candidates);
        loop {
            let mut draft = Draft::new(module, facts, candidates, &callees);
            draft.complete();
            let Draft { specializations, jobs, variants, refusals, .. } = draft;
            if refusals.is_empty() {
                return Self { callees, specializations, jobs, variants };
            }
            // The next draft promotes only boxes that do not reach these, so it asks for no new function.
            callees.refuse(module, refusals);
        }
    }

    /// The uses of each promoted box in the functions that share it, as they are before any is copied.
    /// In the function that allocates a box, the `alloc_box` comes with them.
    pub fn shared_boxes(&self) -> impl Iterator<Item = (FunctionId, Option<InstId>, &Uses)> {
        self.jobs.iter().flat_map(|job| {
            let received = job.parameters.iter().filter_map(|promoted| {
                Some((promoted.parameter.function, None, &self.callees.summary(promoted.parameter)?.uses))
            });
            let original = job.parameters.first().map_or(job.function, |it| it.parameter.function);
            let handed_on = job.boxes.iter().filter(|candidate| !candidate.uses.handoffs.is_empty());
            received.chain(handed_on.map(move |candidate| (original, Some(candidate.alloc), &candidate.uses)))
        })
    }

    /// The functions for which some call now names a specialization.
    pub fn replaced_functions(&self) -> Vec<FunctionId> {
        let distinct: IndexSet<_, FxBuildHasher> = self.variants.keys().map(|variant| variant.0).collect();
        distinct.into_iter().collect()
    }
}

/// An attempt at a plan, which holds if no function is refused.
struct Draft<'a, 'c> {
    module: &'a Module,
    facts: &'a ModuleFacts,
    callees: &'a Callees,
    promoted: IndexMap<FunctionId, Vec<&'c Candidate>, FxBuildHasher>,
    variants: Variants,
    variant_counts: FxHashMap<FunctionId, usize>,
    refusals: FxHashMap<FunctionId, Refusal>,
    specializations: Vec<Specialization>,
    jobs: Vec<Job<'c>>,
}

impl<'a, 'c> Draft<'a, 'c> {
    fn new(
        module: &'a Module,
        facts: &'a ModuleFacts,
        candidates: &'c Candidates,
        callees: &'a Callees,
    ) -> Self {
        let admitted = |(&id, boxes): (&FunctionId, &'c Vec<Candidate>)| {
            let boxes: Vec<_> =
                boxes.iter().filter(|candidate| callees.admit(module, id, candidate)).collect();
            (!boxes.is_empty()).then_some((id, boxes))
        };
        let promoted = candidates.iter().filter_map(admitted).collect();
        let (variants, variant_counts, refusals, specializations, jobs) = Default::default();
        Self { module, facts, callees, promoted, variants, variant_counts, refusals, specializations, jobs }
    }

    fn complete(&mut self) {
        for id in self.promoted.keys().copied().collect::<Vec<_>>() {
            self.add_job(id, id, Vec::new());
        }
        let mut next = 0;
        while let Some((&(original, ref positions), signature)) = self.variants.get_index(next) {
            next += 1;
            let name = signature.name;
            // An earlier run made it.
            if self.module.function_id(name).is_some() {
                continue;
            }
            let promote = |(&index, &(address_type, is_mutable))| PromotedParameter {
                parameter: Parameter { function: original, index },
                address_type,
                is_mutable,
            };
            let parameters = positions.iter().zip(&signature.addresses).map(promote).collect();
            let copy = FunctionId::new(self.module.functions().len() + self.specializations.len());
            self.specializations.push(Specialization { original, name, ty: signature.header_type });
            self.add_job(original, copy, parameters);
        }
    }

    /// Plans the changes to `function`, which is `original` or will be a copy of it.
    fn add_job(&mut self, original: FunctionId, function: FunctionId, parameters: Vec<PromotedParameter>) {
        let boxes = self.promoted.get(&original).cloned().unwrap_or_default();
        let summaries = parameters.iter().filter_map(|promoted| self.callees.summary(promoted.parameter));
        let uses =
            summaries.map(|summary| &summary.uses).chain(boxes.iter().map(|candidate| &candidate.uses));
        let wanted = self.variants_by_site(original, uses);
        let sites =
            wanted.into_iter().filter_map(|(site, variant)| Some((site, self.reference(variant)?))).collect();
        self.jobs.push(Job { function, parameters, boxes, sites });
    }

    /// What each apply site needs of its callee when these boxes become addresses.
    fn variants_by_site<'u>(
        &self,
        owner: FunctionId,
        uses: impl Iterator<Item = &'u Uses>,
    ) -> BTreeMap<InstId, Variant> {
        let mut sites: BTreeMap<InstId, Variant> = BTreeMap::new();
        for &handoff in uses.flat_map(|uses| &uses.handoffs).filter(|handoff| handoff.holder == Holder::Box) {
            if let Ok(Parameter { function, index }) = receiver(self.module, handoff) {
                let site = self.module.function(owner).user(handoff.operand);
                sites.entry(site).or_insert((function, Vec::new())).1.push(index);
            }
        }
        sites.values_mut().for_each(|(_, positions)| positions.sort_unstable());
        sites
    }

    /// The `function_ref` for a variant, which is planned on first use; `None` if it is refused.
    fn reference(&mut self, variant: Variant) -> Option<Form> {
        if !self.variants.contains_key(&variant) {
            match self.new_signature(&variant) {
                Ok(signature) => _ = self.variants.insert(variant.clone(), signature),
                Err(refusal) => _ = self.refusals.entry(variant.0).or_insert(refusal),
            }
        }
        self.variants.get(&variant).map(|signature| signature.reference)
    }

    fn new_signature(&mut self, (id, positions): &Variant) -> Result<Signature, Refusal> {
        let count = self.variant_counts.entry(*id).or_default();
        *count += 1;
        if *count > MAX_VARIANTS {
            return Err(Refusal::TooManyVariants);
        }
        let (original, types) = (self.module.function(*id), &self.facts.types);
        let signature = Signature::new(original, types.of(original), positions)?;
        match self.module.function_named(signature.name) {
            Some(other)
                if !other.is_definition()
                    || types.global().resolve(other.header().ty) != Some(signature.ty) =>
            {
                Err(Refusal::NameTaken)
            }
            _ => Ok(signature),
        }
    }
}
