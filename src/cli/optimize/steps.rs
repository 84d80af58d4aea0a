//! Running the passes on one module, with whatever the flags put between them.

use std::time::Instant;

use annotate_snippets::Level;
use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;

use crate::analysis::ModuleFacts;
use crate::cli::console::{Console, Reported};
use crate::cli::debug::{RunCounter, Tracer};
use crate::cli::diagnostic;
use crate::cli::report::{Census, FileReport};
use crate::cli::settings::Settings;
use crate::cli::source::Source;
use crate::ir::{Function, Module, Revision, Stage, Symbol};
use crate::pipeline::{self, Options, Pass, PipelineError, Report};
use crate::verify::{Violation, verify_changes};

/// How many of the verifier's errors are shown for a module.
const MAX_VIOLATIONS: usize = 100;

/// Where a module came from, and where what is learned about it goes.
pub struct Surroundings<'a, 'c> {
    pub settings: &'a Settings,
    pub source: &'a Source,
    pub console: &'a mut Console<'c>,
    pub report: &'a mut FileReport,
}

/// Verifies a module and runs the passes on it.
pub fn run(module: &mut Module, facts: &mut ModuleFacts, mut around: Surroundings) -> Result<()> {
    let settings = around.settings;
    if settings.verify_input {
        around.verify(module, facts, None, &Revisions::default())?;
    }
    if settings.verify_passes {
        module.functions_mut().iter_mut().for_each(Function::clear_other_spellings);
    }
    let passes = settings.passes(stage_for_pipeline(module));
    let options = Options { print: settings.options.print.for_module(module), ..settings.options.clone() };
    let reports = if settings.looks_between_passes() {
        around.run_one_by_one(module, facts, &passes, &options)?
    } else {
        let reports = pipeline::run(module, facts, &passes, &options)
            .map_err(|error| around.explain(&error, module))?;
        reports.iter().try_for_each(|report| around.console.print(report.dump.as_bytes()))?;
        reports
    };
    around.report.add_remarks(module, &passes, reports);
    Ok(())
}

/// How far each function had been edited at some time. Passes add and remove some, so they go by name.
type Revisions = FxHashMap<Symbol, Revision>;

fn revisions(module: &Module) -> Revisions {
    let definitions = module.functions().iter().filter(|function| function.is_definition());
    definitions.map(|function| (function.name(), function.revision())).collect()
}

/// A pass dump names no stage. Its function has been through the mandatory passes if it has lost its ownership.
fn stage_for_pipeline(module: &Module) -> Stage {
    let is_late = module.is_fragment && !module.functions().iter().any(Function::has_ownership);
    if is_late { Stage::Canonical } else { module.stage }
}

impl Surroundings<'_, '_> {
    fn run_one_by_one(
        &mut self,
        module: &mut Module,
        facts: &mut ModuleFacts,
        passes: &[&'static Pass],
        options: &Options,
    ) -> Result<Vec<Report>> {
        let settings = self.settings;
        let mut census =
            settings.counts_instructions().then(|| Census::start(module, settings.stats_json.is_some()));
        let mut tracer = Tracer::start(&settings.debug, options.print, module, facts, self.console);
        let mut counter = RunCounter::new(settings.debug.pass_count);
        let mut reports = Vec::new();
        let mut verified = if settings.verify_input && settings.verify_passes {
            revisions(module)
        } else {
            Revisions::default()
        };
        for &pass in passes {
            let Some(runs) = counter.take(pass, module) else { break };
            tracer.before(pass, &runs, module, self.console);
            let start = Instant::now();
            let report = pipeline::run_on_first(runs.functions, module, facts, &[pass], options)
                .map_err(|error| self.explain(&error, module))?
                .remove(0);
            if let Some(census) = &mut census {
                census.add_pass(pass.name, start.elapsed(), &report, module);
            }
            self.console.print(report.dump.as_bytes())?;
            tracer.after(pass, &runs, module, facts, self.console);
            if settings.verify_passes {
                self.verify(module, facts, Some(pass), &verified)?;
                verified = revisions(module);
            }
            reports.push(report);
        }
        if let Some(summary) = counter.summary() {
            self.console.announce(Level::NOTE, &summary);
        }
        if let Some(census) = census {
            self.report.stats.absorb(census.finish(module));
        }
        Ok(reports)
    }

    /// Reports what is invalid in the input, or in what `pass` made of it.
    fn verify(
        &mut self,
        module: &Module,
        facts: &ModuleFacts,
        pass: Option<&Pass>,
        verified: &Revisions,
    ) -> Result<()> {
        let violations = verify_changes(module, facts, |it| verified.get(&it.name()) != Some(&it.revision()));
        for violation in violations.iter().take(MAX_VIOLATIONS) {
            self.console.say(&describe(violation, pass, self.source, self.console.color));
        }
        match violations.len() {
            0 => Ok(()),
            1..=MAX_VIOLATIONS => Err(Reported.into()),
            count => {
                Err(anyhow!("{}: {} more errors are not shown", self.source.name, count - MAX_VIOLATIONS))
            }
        }
    }

    fn explain(&mut self, error: &PipelineError, module: &Module) -> anyhow::Error {
        if let PipelineError::Panicked { function: Some(name), .. } = error
            && let Some(function) = module.function_named(*name)
        {
            return self
                .console
                .error_at(self.source, function.header().offset as usize, &error.to_string())
                .into();
        }
        anyhow!("{}: {error}", self.source.name)
    }
}

/// After a pass, the place is that of the input's instruction which the faulty one stands for.
fn describe(violation: &Violation, pass: Option<&Pass>, source: &Source, color: bool) -> String {
    let after = pass.map_or_default(|pass| format!("after pass '{}', ", pass.name));
    let title = Level::ERROR.primary_title(format!("{after}{violation}"));
    let mut groups = vec![diagnostic::excerpt(title, source, violation.offset as usize, None)];
    if let Some((note, offset)) = violation.note {
        groups.push(diagnostic::excerpt(Level::NOTE.primary_title(note), source, offset as usize, None));
    }
    diagnostic::render(&groups, color)
}
