//! The command line: flags, diagnostics, output, and the runner of RUN lines.

mod console;
mod debug;
mod diagnostic;
mod flags;
mod listing;
mod optimize;
mod output;
mod progress;
mod report;
mod settings;
mod source;
pub mod test;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::ArgMatches;

use crate::ir::types::deep_pool;
use crate::text;
use console::Console;
use settings::Settings;

const NO_THREADS: &str = "cannot start threads; each reserves 1 GB of address space for its stack";

/// Runs the command with the process's arguments and streams.
pub fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    // Nobody types SIL at a prompt, so the bare command explains itself instead of waiting.
    if arguments.is_empty() && std::io::stdin().is_terminal() {
        arguments.push("--help".into());
    }
    Console::with_standard_streams(|console| {
        let result = run(&arguments, console);
        console.conclude(result).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
    })
}

fn run(arguments: &[OsString], console: &mut Console) -> Result<()> {
    let matches = match flags::parse(arguments)? {
        flags::Parsed::Matches(matches) => matches,
        flags::Parsed::Text(text) => return console.print(text.as_bytes()),
    };
    match matches.subcommand() {
        Some(("test", matches)) => {
            with_threads(settings::threads(matches).unwrap_or(0), || test::run(matches, console))
        }
        Some((_, matches)) => print_completions(matches, console),
        None => {
            let settings = Settings::new(&matches)?;
            with_threads(settings.threads(), || optimize::run(&settings, console))
        }
    }
}

fn print_completions(matches: &ArgMatches, console: &mut Console) -> Result<()> {
    let shell: clap_complete::Shell = *matches.get_one("shell").context("name a shell")?;
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut flags::command(), "sil-opt-rs", &mut script);
    console.print(&script)
}

/// Runs `job` on `count` threads, or one for each core if that is 0.
fn with_threads<T>(count: usize, job: impl FnOnce() -> Result<T>) -> Result<T> {
    // This thread is one of them, so the work begins while the others start.
    // The pool is never shut down, which would only delay the end of the process.
    std::mem::forget(deep_pool().num_threads(count).use_current_thread().build().context(NO_THREADS)?);
    // stacker panics if it cannot map the stack, which is no bug to report.
    let report_bug = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let job = || {
        panic::set_hook(report_bug);
        panic::catch_unwind(AssertUnwindSafe(job))
    };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| stacker::grow(text::STACK_SIZE, job)));
    outcome.map_err(|_| anyhow!(NO_THREADS))?.unwrap_or_else(|bug| panic::resume_unwind(bug))
}
