//! `sil-opt-rs test`: running the RUN lines of `.sil` files and checking their CHECK lines.

mod execute;
mod junit;
mod script;
mod update;

use std::path::{Path, PathBuf};

use annotate_snippets::Level;
use anyhow::{Context, Result};
use clap::ArgMatches;

pub use execute::{TestResult, Transcript, Verdict};

use super::console::{Console, Reported};
use super::settings::{is_on, values};
use super::{output, progress, source};
use execute::Manner;

/// Runs one test file, as `sil-opt-rs test` does.
pub fn run_file(path: &Path) -> Result<TestResult> {
    Ok(crate::ir::types::deep_pool()
        .build()
        .context(super::NO_THREADS)?
        .install(|| execute::run(path, Manner::default())))
}

/// How many files had each verdict.
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
}

impl Tally {
    fn of(results: &[TestResult]) -> Self {
        let count =
            |is_counted: fn(&Verdict) -> bool| results.iter().filter(|it| is_counted(&it.verdict)).count();
        Self {
            passed: count(|verdict| matches!(verdict, Verdict::Passed)),
            failed: count(|verdict| matches!(verdict, Verdict::Failed(_))),
            skipped: count(|verdict| matches!(verdict, Verdict::Skipped(_))),
        }
    }
}

pub(super) fn run(matches: &ArgMatches, console: &mut Console) -> Result<()> {
    let (color, updates) = (console.out_color, is_on(matches, "update"));
    let (tests, junit) = (find_tests(&values(matches, "paths"))?, matches.get_one::<PathBuf>("junit"));
    if let Some(path) = junit {
        output::check_report("--junit", path, &tests.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    }
    let results = progress::map(tests, "testing", console, |path| {
        let result = if updates {
            update::run(&path, color)
        } else {
            execute::run(&path, Manner { color, ignore_checks: false })
        };
        TestResult { transcripts: Vec::new(), ..result }
    });
    if let Some(path) = junit {
        output::write_to(path, console.out, |sink| junit::write(&results, sink))?;
    }
    let Tally { passed, failed, skipped } = Tally::of(&results);
    let found_none = failed == 0 && !results.iter().any(|result| result.is_test);
    if found_none {
        console.announce(Level::ERROR, "found no .sil file with a RUN line");
    }
    let mut report: String = results.iter().map(describe).collect();
    report += &format!("{passed} passed, {failed} failed, {skipped} skipped\n");
    console.print(report.as_bytes())?;
    if failed > 0 || found_none { Err(Reported.into()) } else { Ok(()) }
}

/// The files to run. As with lit, a folder named `Inputs` holds files that tests use.
fn find_tests(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut tests = indexmap::IndexSet::<_>::new();
    for path in paths {
        let is_test = |file: &source::Found| !file.relative.iter().any(|folder| folder == "Inputs");
        tests.extend(source::find_files(path)?.into_iter().filter(is_test).map(|file| file.path));
    }
    Ok(tests.into_iter().collect())
}

fn describe(result: &TestResult) -> String {
    let path = result.path.display();
    match &result.verdict {
        Verdict::Passed => String::new(),
        Verdict::Failed(report) => format!("FAIL {path}\n{report}\n"),
        Verdict::Skipped(reason) => format!("SKIP {path}: {reason}\n"),
    }
}
