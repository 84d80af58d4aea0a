//! Running a list of passes over a module.

use rayon::prelude::*;

use super::context::definitions;
use super::fault::{self, Fault};
use super::{FunctionContext, ModuleContext, Options, Pass, PassBody, Report};
use crate::analysis::ModuleFacts;
use crate::ir::{Function, Module, Stage, Symbol};

/// Small functions take each pass together, up to about this many instructions. The code of all the passes
/// does not fit in the processor's nearest cache, but that of one does.
const BATCH_INSTRUCTIONS: usize = 256;

/// Why a pipeline could not run.
#[derive(Debug, thiserror::Error)]
pub enum PipelineError {
    /// The module is past the stage that passes work on.
    #[error("passes cannot run on 'sil_stage lowered'; use the output of -emit-sil or -emit-silgen")]
    Lowered,
    /// A pass has a bug, and the module is half changed.
    #[error("pass '{pass}' failed{}: {message}", function.map_or_default(|name| format!(" on function '{name}'")))]
    Panicked {
        /// The pass.
        pass: &'static str,
        /// The function that it was working on, if it was one.
        function: Option<Symbol>,
        /// What the panic said.
        message: String,
    },
}

impl PipelineError {
    fn of(pass: &Pass, Fault { function, message }: Fault) -> Self {
        Self::Panicked { pass: pass.name, function, message }
    }
}

/// Runs `passes` in order, and returns a report for each.
pub fn run(
    module: &mut Module,
    facts: &mut ModuleFacts,
    passes: &[&Pass],
    options: &Options,
) -> Result<Vec<Report>, PipelineError> {
    run_on_first(usize::MAX, module, facts, passes, options)
}

/// Like [`run`], but function passes are given only the first `count` of the module's functions.
pub fn run_on_first(
    count: usize,
    module: &mut Module,
    facts: &mut ModuleFacts,
    passes: &[&Pass],
    options: &Options,
) -> Result<Vec<Report>, PipelineError> {
    if module.stage == Stage::Lowered && !passes.is_empty() {
        return Err(PipelineError::Lowered);
    }
    let is_function_pass = |pass: &Pass| matches!(pass.body, PassBody::Function(_));
    let mut reports = Vec::new();
    for group in passes.chunk_by(|first, second| is_function_pass(first) && is_function_pass(second)) {
        if let PassBody::Module(body) = group[0].body {
            let mut report = Report::new(options.remarks.admits(group[0].name));
            fault::catch(None, || {
                body.run(module, &mut ModuleContext { facts, options, report: &mut report })
            })
            .map_err(|fault| PipelineError::of(group[0], fault))?;
            facts.summaries.refresh(module);
            reports.push(report);
        } else {
            let count = count.min(module.functions().len());
            reports.extend(run_function_passes(&mut module.functions_mut()[..count], facts, group, options)?);
        }
    }
    Ok(reports)
}

/// Runs the passes back to back on each function, while it is in the cache and its analyses are fresh.
fn run_function_passes(
    functions: &mut [Function],
    facts: &ModuleFacts,
    passes: &[&Pass],
    options: &Options,
) -> Result<Vec<Report>, PipelineError> {
    let start =
        || passes.iter().map(|pass| Report::new(options.remarks.admits(pass.name))).collect::<Vec<_>>();
    let new_worker =
        || Box::new(Worker { passes, facts, options, reports: start(), batch: Vec::new(), batch_size: 0 });
    let workers = definitions(functions)
        .try_fold(new_worker, |mut worker, (_, function)| worker.add(function).map(|()| worker));
    let runs =
        workers.map(|worker| worker.and_then(|mut worker| worker.run_batch().map(|()| worker.reports)));
    // Joined in order, so that the first error is the same for any number of threads.
    runs.collect::<Vec<_>>().into_iter().try_fold(start(), |mut earlier, later| {
        earlier.iter_mut().zip(later?).for_each(|(report, more)| report.absorb(more));
        Ok(earlier)
    })
}

/// Takes consecutive functions through some function passes, with a report for each pass.
struct Worker<'a> {
    passes: &'a [&'a Pass<'a>],
    facts: &'a ModuleFacts,
    options: &'a Options,
    reports: Vec<Report>,
    batch: Vec<&'a mut Function>,
    batch_size: usize,
}

impl<'a> Worker<'a> {
    fn add(&mut self, function: &'a mut Function) -> Result<(), PipelineError> {
        function.fetch();
        self.batch_size += function.inst_capacity();
        self.batch.push(function);
        if self.batch_size < BATCH_INSTRUCTIONS { Ok(()) } else { self.run_batch() }
    }

    fn run_batch(&mut self) -> Result<(), PipelineError> {
        self.batch_size = 0;
        let mut batch = Vec::with_capacity(self.batch.len());
        for function in self.batch.drain(..).filter(|function| function.has_known_control_flow()) {
            batch.push((self.facts.resume(function), function));
        }
        let mut outcome = Ok(());
        for (pass, report) in self.passes.iter().zip(&mut self.reports) {
            let PassBody::Function(body) = pass.body else { continue };
            let failure = batch.iter_mut().enumerate().find_map(|(index, (facts, function))| {
                let cx = &mut FunctionContext { facts, options: self.options, report };
                Some((index, fault::catch(Some(function.name()), || body.run(function, cx)).err()?))
            });
            // The error is that of the first function to have one, so those before this go on.
            if let Some((index, fault)) = failure {
                outcome = Err(PipelineError::of(pass, fault));
                batch.truncate(index);
            }
        }
        batch.iter_mut().for_each(|(facts, function)| facts.set_aside(function));
        outcome
    }
}
