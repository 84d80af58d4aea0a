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
mod threads;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ArgMatches;

use console::Console;
use settings::Settings;
use threads::{NO_THREADS, useful_threads, with_threads};

/// A smaller input leaves most of the allocator's huge pages empty, and may have to wait for each.
#[cfg(target_os = "linux")]
const MIN_BYTES_FOR_HUGE_PAGES: u64 = 1 << 20;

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
            let input_bytes = settings.input_bytes();
            #[cfg(target_os = "linux")]
            if input_bytes.is_some_and(|bytes| bytes < MIN_BYTES_FOR_HUGE_PAGES) {
                _ = rustix::thread::disable_transparent_huge_pages(true);
            }
            let threads = settings.threads.or_else(|| useful_threads(input_bytes?));
            with_threads(threads.unwrap_or(0), || optimize::run(&settings, console))
        }
    }
}

fn print_completions(matches: &ArgMatches, console: &mut Console) -> Result<()> {
    let shell: clap_complete::Shell = *matches.get_one("shell").context("name a shell")?;
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut flags::command(), "sil-opt-rs", &mut script);
    console.print(&script)
}
