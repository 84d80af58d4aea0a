//! Runs the passes on generated programs, and compares what those do before and after.
//!
//! `SOUNDNESS_PROGRAMS=N` runs N programs through every pass, starting at the seed `SOUNDNESS_FIRST`.

mod check;
mod enclosing;
mod generator;
mod interpreter;
mod random;
mod shrink;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use check::{Failure, Pipeline, Subject, thread_pool};
use generator::Program;
use random::Random;
use rayon::ThreadPool;
use sil_opt_rs::ir::Stage;
use sil_opt_rs::passes;

const DEFAULT_PROGRAMS: u64 = 3000;
/// One program in so many is also printed, read back, and run in the other dialect on more threads.
const TEXT_INTERVAL: u64 = 8;
const FAILURE_LIMIT: usize = 4;
/// The passes that give others more to do, and so often start a random pipeline.
const PREPARATIONS: &[&str] =
    &["ownership-model-eliminator", "compute-escape-effects", "compute-side-effects"];

/// The passes that change code or its effects. The others only print.
fn transforming_passes() -> Pipeline {
    passes::all().filter(|pass| !pass.summary.starts_with("Print")).collect()
}

/// A random pipeline, the default one, and each pass alone; or unless `wants_all`, just one pass alone.
fn pipelines(seed: u64, wants_all: bool) -> Vec<Pipeline> {
    let (mut random, passes) = (Random(seed ^ u64::MAX), transforming_passes());
    let preparations = PREPARATIONS.iter().filter(|_| random.one_in(2));
    let mut mixed: Pipeline = preparations.filter_map(|name| passes::find(name)).collect();
    mixed.extend((0..1 + random.below(6)).map(|_| random.pick(&passes)));
    let alone = if wants_all { passes } else { vec![random.pick(&passes)] };
    let alone = alone.into_iter().map(|pass| vec![pass]);
    [mixed, passes::default_pipeline(Stage::Canonical)].into_iter().chain(alone).collect()
}

/// What the programs so far have come to.
#[derive(Default)]
struct Tally {
    failures: Vec<String>,
    /// How runs ended, and the counters of the passes.
    counts: BTreeMap<String, usize>,
}

struct Campaign {
    wants_all: bool,
    many_threads: ThreadPool,
    tally: Mutex<Tally>,
}

impl Campaign {
    fn run(seeds: Range<u64>, wants_all: bool) -> Tally {
        let campaign = Self { wants_all, many_threads: thread_pool(3), tally: Mutex::default() };
        let seeds = Mutex::new(seeds);
        let next_seed = || seeds.lock().unwrap().next();
        let has_room = |_: &u64| campaign.tally.lock().unwrap().failures.len() < FAILURE_LIMIT;
        let work =
            || std::iter::from_fn(next_seed).take_while(has_room).for_each(|seed| campaign.try_seed(seed));
        std::thread::scope(|scope| {
            for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
                scope.spawn(move || thread_pool(1).install(work));
            }
        });
        campaign.tally.into_inner().unwrap()
    }

    fn try_seed(&self, seed: u64) {
        let (program, mut counts) = (Program::new(seed), Vec::new());
        let result = self.check(&program, &pipelines(seed, self.wants_all), &mut counts);
        let report = result.err().map(|(pipeline, failure)| self.report(program, pipeline, failure));
        let mut tally = self.tally.lock().unwrap();
        tally.failures.extend(report);
        counts.into_iter().for_each(|(name, amount)| *tally.counts.entry(name).or_default() += amount);
    }

    fn check(
        &self,
        program: &Program,
        pipelines: &[Pipeline],
        counts: &mut Vec<(String, usize)>,
    ) -> Result<(), (Pipeline, Failure)> {
        let mut subject = Subject::new(&program.to_sil()).map_err(|failure| (Vec::new(), failure))?;
        counts.extend(subject.runs.iter().map(|run| (format!("runs: {:?}", run.outcome), 1)));
        for (index, pipeline) in pipelines.iter().enumerate() {
            let blame = |failure| (pipeline.clone(), failure);
            let output = subject.check_behavior(pipeline).map_err(blame)?;
            if index == 0 && program.seed.is_multiple_of(TEXT_INTERVAL) {
                subject.check_text(pipeline, &output.module, &self.many_threads).map_err(blame)?;
            }
            counts.extend(
                output.counters.iter().map(|(pass, name, amount)| (format!("{pass}: {name}"), *amount)),
            );
        }
        Ok(())
    }

    /// Shrinks a failure, writes it to a file, and describes it.
    fn report(&self, mut program: Program, mut pipeline: Pipeline, failure: Failure) -> String {
        let rerun = |program: &Program, pipeline: &Pipeline| {
            let result = self.check(program, std::slice::from_ref(pipeline), &mut Vec::new());
            result.err().map(|(_, again)| again).filter(|again| again.kind == failure.kind)
        };
        shrink::shrink(&mut program, &mut pipeline, |program, pipeline| rerun(program, pipeline).is_some());
        let detail = rerun(&program, &pipeline).map_or(failure.detail.clone(), |again| again.detail);
        let flags: String = pipeline.iter().map(|pass| format!("-{} ", pass.name)).collect();
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("soundness-{}.sil", program.seed));
        std::fs::write(
            &path,
            format!("// RUN: %sil-opt -enable-sil-verify-all {flags}%s\n\n{}", program.to_sil()),
        )
        .unwrap();
        format!("{flags}{}\n  {}: {detail}", path.display(), failure.kind)
    }
}

#[test]
fn passes_keep_the_behavior_of_generated_programs() {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let (first, requested) = (setting("SOUNDNESS_FIRST").unwrap_or(0), setting("SOUNDNESS_PROGRAMS"));
    let tally = Campaign::run(first..first + requested.unwrap_or(DEFAULT_PROGRAMS), requested.is_some());
    tally.counts.iter().for_each(|(name, amount)| println!("{amount:>10} {name}"));
    assert!(tally.failures.is_empty(), "\n{}", tally.failures.join("\n"));
    for pass in transforming_passes().into_iter().filter(|_| requested.is_none()) {
        let has_acted = tally.counts.keys().any(|name| name.starts_with(&format!("{}: ", pass.name)));
        assert!(has_acted, "no generated program gives -{} anything to do", pass.name);
    }
}
