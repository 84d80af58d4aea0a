//! What a running pass can consult and report to.

use std::ops::Deref;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::{Remark, RemarkFilter, fault};
use crate::analysis::{Facts, ModuleFacts};
use crate::ir::types::Type;
use crate::ir::{Function, FunctionId, Module, Symbol};
use crate::text::PrintOptions;
use crate::typing::TypeOptions;

/// The settings of a pipeline.
#[derive(Clone, Default)]
pub struct Options {
    /// The target, and the modules that supply types.
    pub types: TypeOptions,
    /// How dumps print instructions.
    pub print: PrintOptions,
    /// Which passes make remarks.
    pub remarks: RemarkFilter,
    /// Whether `lower-aggregate` ignores its size threshold.
    pub expand_all_aggregates: bool,
    /// Whether `arc-seq` treats the function as one region (`-enable-loop-arc=0`).
    pub disable_loop_arc: bool,
}

/// What one run of a pass has to say.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Named counts, in the order of their first use.
    pub counters: IndexMap<&'static str, usize, rustc_hash::FxBuildHasher>,
    /// Why things stayed.
    pub remarks: Vec<Remark>,
    /// Text for standard output, from a pass that dumps an analysis.
    pub dump: String,
    /// How often each type blocked the pass for want of a declaration. Kept only when remarks are on.
    pub unknown_types: IndexMap<Symbol, usize, rustc_hash::FxBuildHasher>,
    wants_remarks: bool,
}

impl Report {
    pub(super) fn new(wants_remarks: bool) -> Self {
        Self { wants_remarks, ..Self::default() }
    }

    /// Adds to a counter, such as "boxes promoted".
    pub fn count(&mut self, name: &'static str, amount: usize) {
        if amount > 0 {
            *self.counters.entry(name).or_default() += amount;
        }
    }

    /// Whether remarks are on, for work that only they need.
    pub fn wants_remarks(&self) -> bool {
        self.wants_remarks
    }

    /// Makes a remark, if remarks are on.
    pub fn remark(&mut self, make: impl FnOnce() -> Remark) {
        if self.wants_remarks {
            self.remarks.push(make());
        }
    }

    /// Adds what a later part of the same pass had to say.
    pub fn absorb(&mut self, later: Self) {
        later.counters.into_iter().for_each(|(name, amount)| self.count(name, amount));
        self.remarks.extend(later.remarks);
        for (name, count) in later.unknown_types {
            *self.unknown_types.entry(name).or_default() += count;
        }
        self.dump.push_str(&later.dump);
    }
}

/// The surroundings of a pass on one function. It dereferences to the function's [`Facts`].
pub struct FunctionContext<'a> {
    /// Types, summaries and analyses. Copy this reference out to use it while reporting.
    pub facts: &'a Facts<'a>,
    /// The pipeline's settings.
    pub options: &'a Options,
    /// Counters, remarks and dumps.
    pub report: &'a mut Report,
}

impl FunctionContext<'_> {
    /// Records that the pass leaves an instruction alone because it knows too little of a type,
    /// or for `None`, because it does not know which type a value has.
    pub fn skip_for_unknown_type(&mut self, ty: Option<Type>) {
        self.report.count("skipped for an unknown type", 1);
        if let Some(ty) = ty.filter(|_| self.report.wants_remarks) {
            for name in self.facts.types.unknown_names(ty) {
                *self.report.unknown_types.entry(name).or_default() += 1;
            }
        }
    }
}

impl<'a> Deref for FunctionContext<'a> {
    type Target = Facts<'a>;

    fn deref(&self) -> &Facts<'a> {
        self.facts
    }
}

/// The surroundings of a pass on a module.
pub struct ModuleContext<'a> {
    /// Types and summaries. The runner takes new summaries after the pass.
    pub facts: &'a mut ModuleFacts,
    /// The pipeline's settings.
    pub options: &'a Options,
    /// Counters, remarks and dumps.
    pub report: &'a mut Report,
}

impl ModuleContext<'_> {
    /// Runs `step` in parallel on each function that passes may change.
    /// Results and reports come in the order of the functions.
    pub fn for_each_function<T: Send>(
        &mut self,
        module: &mut Module,
        step: impl Fn(&mut Function, &mut FunctionContext) -> T + Sync,
    ) -> Vec<T> {
        self.for_chosen_functions(module, |_, _| true, |_, function, cx| step(function, cx))
    }

    /// As [`for_each_function`](Self::for_each_function), but it does not load the bodies that are not chosen.
    pub(crate) fn for_chosen_functions<T: Send>(
        &mut self,
        module: &mut Module,
        is_chosen: impl Fn(FunctionId, &Function) -> bool + Sync,
        step: impl Fn(FunctionId, &mut Function, &mut FunctionContext) -> T + Sync,
    ) -> Vec<T> {
        let (module_facts, options, wants_remarks) = (&*self.facts, self.options, self.report.wants_remarks);
        let start = || Box::new((Vec::new(), Report::new(wants_remarks)));
        let chosen = definitions(module.functions_mut()).filter(|(id, function)| is_chosen(*id, function));
        let runs = chosen.fold(start, |mut run, (id, function)| {
            function.fetch();
            if function.has_known_control_flow() {
                let ((results, report), facts) = (&mut *run, &module_facts.resume(function));
                let cx = &mut FunctionContext { facts, options, report };
                results.push(fault::working_on(function, |function| step(id, function, cx)));
                facts.set_aside(function);
            }
            run
        });
        let mut all = Vec::new();
        for run in runs.collect::<Vec<_>>() {
            let (results, report) = *run;
            all.extend(results);
            self.report.absorb(report);
        }
        all
    }
}

/// The functions that have a body.
pub(super) fn definitions(
    functions: &mut [Function],
) -> impl ParallelIterator<Item = (FunctionId, &mut Function)> {
    // A lone body stays on this thread, whose cache holds it.
    let has_several = functions.iter().filter(|function| function.is_definition()).nth(1).is_some();
    let all = functions.par_iter_mut().with_min_len(if has_several { 1 } else { usize::MAX }).enumerate();
    all.filter_map(|(index, function)| function.is_definition().then(|| (FunctionId::new(index), function)))
}
