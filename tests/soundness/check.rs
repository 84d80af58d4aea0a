//! What must hold when passes run on a program.

use rayon::{ThreadPool, ThreadPoolBuilder};
use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::ir::Module;
use sil_opt_rs::pipeline::{self, Options, Pass};
use sil_opt_rs::text::{PrintOptions, module_to_string, read_one};
use sil_opt_rs::verify::verify_module;

use crate::enclosing::find_false_claim;
use crate::interpreter::{self, Event, Outcome, Run};

/// The seeds of the answers that a program gets, one for each run.
const INPUTS: [u64; 3] = [1, 2, 3];
const STEP_LIMIT: usize = 4000;
/// How many times as many steps the output may take, as when aggregates are lowered.
const SLACK: usize = 8;

/// The passes that may give up a reference sooner, as Swift allows once its last use is past.
const SHORTEN_LIFETIMES: &[&str] = &["arc-seq", "arc-loop-opts"];
/// The passes that may free the captures of a closure in another order, which Swift leaves open.
const REORDER_DEATHS: &[&str] = &["allocbox-to-stack", "mandatory-allocbox-to-stack"];

pub type Pipeline = Vec<&'static Pass<'static>>;

/// What went wrong. Shrinking keeps the kind.
#[derive(Debug)]
pub struct Failure {
    pub kind: &'static str,
    pub detail: String,
}

fn fail<T>(kind: &'static str, detail: impl ToString) -> Result<T, Failure> {
    Err(Failure { kind, detail: detail.to_string() })
}

pub fn thread_pool(threads: usize) -> ThreadPool {
    ThreadPoolBuilder::new().num_threads(threads).stack_size(64 << 20).build().unwrap()
}

/// A valid module, and what it does before any pass has run.
pub struct Subject {
    module: Module,
    facts: ModuleFacts,
    pub runs: Vec<Run>,
}

impl Subject {
    pub fn new(text: &str) -> Result<Self, Failure> {
        let module = read_one(text).or_else(|error| fail("the input is not read", error))?;
        let facts = facts_of(&module);
        verify(&module, &facts, "the input does not verify")?;
        let runs: Vec<Run> = INPUTS.map(|input| interpreter::run(&module, &facts, input, STEP_LIMIT)).into();
        match runs
            .iter()
            .find_map(|run| if let Outcome::Fault(fault) = &run.outcome { Some(fault) } else { None })
        {
            Some(fault) => fail("the input does not run clean", fault),
            None => Ok(Self { module, facts, runs }),
        }
    }

    fn optimized(&mut self, mut module: Module, pipeline: &Pipeline) -> Result<Optimized, Failure> {
        self.facts.summaries = sil_opt_rs::analysis::Summaries::new(&module);
        let reports = pipeline::run(&mut module, &mut self.facts, pipeline, &Options::default());
        let reports = reports.or_else(|error| fail("a pass failed", error))?;
        let counters = pipeline.iter().zip(reports).flat_map(|(pass, report)| {
            report.counters.into_iter().map(|(counter, amount)| (pass.name, counter, amount))
        });
        Ok(Optimized { module, counters: counters.collect() })
    }

    /// Checks that the pipeline's output verifies and behaves as the input does.
    pub fn check_behavior(&mut self, pipeline: &Pipeline) -> Result<Optimized, Failure> {
        let output = self.optimized(self.module.clone(), pipeline)?;
        let revisions =
            |module: &Module| module.functions().iter().map(|it| it.revision()).collect::<Vec<_>>();
        if revisions(&output.module) == revisions(&self.module) {
            return Ok(output);
        }
        verify(&output.module, &self.facts, "the output does not verify")?;
        for (index, (input, before)) in INPUTS.into_iter().zip(&self.runs).enumerate() {
            if index > 0 && !before.events.contains(&Event::Asked) {
                break;
            }
            let after = interpreter::run(&output.module, &self.facts, input, step_limit_after(before));
            compare(before, &after, pipeline)?;
        }
        Ok(output)
    }

    /// Checks that `output` prints as text that reads back the same, and that the other dialect and
    /// `other_threads` lead to that same text.
    pub fn check_text(
        &mut self,
        pipeline: &Pipeline,
        output: &Module,
        other_threads: &ThreadPool,
    ) -> Result<(), Failure> {
        let text = self.print(output, true);
        let reread = read_one(&text).or_else(|error| fail("the output is not read", error))?;
        if self.print(&reread, true) != text {
            return fail("the output changes when it is read and printed", text);
        }
        let typeless = read_one(&self.print(&self.module, false));
        let typeless = typeless.or_else(|error| fail("the typeless input is not read", error))?;
        let again = other_threads.install(|| self.optimized(typeless, pipeline))?;
        match text.lines().zip(self.print(&again.module, true).lines()).find(|(one, other)| one != other) {
            Some((one, other)) => {
                fail("the dialect or the number of threads matters", format!("{one}\n{other}"))
            }
            None => Ok(()),
        }
    }

    fn print(&self, module: &Module, has_types: bool) -> String {
        let options = PrintOptions { operand_types: Some(has_types), ..PrintOptions::default() };
        module_to_string(module, &self.facts.types, options)
    }
}

pub struct Optimized {
    pub module: Module,
    /// What each pass says that it did.
    pub counters: Vec<(&'static str, &'static str, usize)>,
}

fn facts_of(module: &Module) -> ModuleFacts {
    ModuleFacts::new(module, &Default::default())
}

fn verify(module: &Module, facts: &ModuleFacts, kind: &'static str) -> Result<(), Failure> {
    if let Some(claim) = module.functions().iter().find_map(|function| find_false_claim(function, facts)) {
        return fail(kind, claim);
    }
    verify_module(module, facts).first().map_or(Ok(()), |violation| fail(kind, format!("{violation:?}")))
}

fn step_limit_after(before: &Run) -> usize {
    if before.steps == STEP_LIMIT { STEP_LIMIT } else { SLACK * before.steps }
}

fn compare(before: &Run, after: &Run, pipeline: &Pipeline) -> Result<(), Failure> {
    let has_any = |names: &[&str]| pipeline.iter().any(|pass| names.contains(&pass.name));
    if let Outcome::Fault(fault) = &after.outcome {
        return fail("the output does not run clean", fault);
    }
    let same = before.events.iter().zip(&after.events).take_while(|(one, other)| one == other).count();
    let (expected, found) = (before.events.get(same), after.events.get(same));
    let was_cut_off = before.outcome == Outcome::Unfinished && before.steps == STEP_LIMIT;
    let is_cut_off = after.outcome == Outcome::Unfinished && after.steps == step_limit_after(before);
    let agrees = match (expected, found) {
        (None, None) => {
            before.outcome == after.outcome || was_cut_off || before.outcome == Outcome::Endless && is_cut_off
        }
        // A `deinit` that runs sooner may change all that follows, so from here on only memory is checked.
        (_, Some(Event::Died(_))) | (Some(Event::Unique(false)), Some(Event::Unique(true)))
            if has_any(SHORTEN_LIFETIMES) =>
        {
            true
        }
        (Some(Event::Died(_)), Some(Event::Died(_))) if has_any(REORDER_DEATHS) => true,
        (None, Some(_)) => was_cut_off,
        (Some(_), None) => was_cut_off && is_cut_off,
        (Some(_), Some(_)) => false,
    };
    if agrees {
        return Ok(());
    }
    let ends = (&before.outcome, &after.outcome);
    fail(
        "the behavior changes",
        format!("event {same} was {expected:?} and is {found:?}; the runs end as {ends:?}"),
    )
}
