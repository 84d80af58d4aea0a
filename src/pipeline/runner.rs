//! Running a list of passes over a module.

use rayon::prelude::*;

use super::context::is_open_to_passes;
use super::{FunctionContext, ModuleContext, Options, Pass, PassBody, Report};
use crate::analysis::{ModuleFacts, Summaries};
use crate::ir::{Module, Stage};

/// Why a pipeline could not run.
#[derive(Debug, thiserror::Error)]
pub enum PipelineError {
    /// The module is past the stage that passes work on.
    #[error("passes cannot run on 'sil_stage lowered'; use the output of -emit-sil or -emit-silgen")]
    Lowered,
}

/// Runs `passes` in order, and returns a report for each.
pub fn run(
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
            body.run(module, &mut ModuleContext { facts, options, report: &mut report });
            facts.summaries = Summaries::new(module);
            reports.push(report);
        } else {
            reports.extend(run_function_passes(module, facts, group, options));
        }
    }
    Ok(reports)
}

/// Runs the passes back to back on each function, while it is in the cache and its analyses are fresh.
fn run_function_passes(
    module: &mut Module,
    facts: &ModuleFacts,
    passes: &[&Pass],
    options: &Options,
) -> Vec<Report> {
    let start =
        || passes.iter().map(|pass| Report::new(options.remarks.admits(pass.name))).collect::<Vec<_>>();
    let functions = module.functions_mut().par_iter_mut().filter(|function| is_open_to_passes(function));
    let runs = functions.fold(start, |mut reports, function| {
        let facts = &facts.of(function);
        for (pass, report) in passes.iter().zip(&mut reports) {
            if let PassBody::Function(body) = pass.body {
                body.run(function, &mut FunctionContext { facts, options, report });
            }
        }
        reports
    });
    runs.reduce(start, |mut earlier, later| {
        earlier.iter_mut().zip(later).for_each(|(report, more)| report.absorb(more));
        earlier
    })
}
