//! The command line: flags, diagnostics, output, and the runner of RUN lines.

mod console;
mod diagnostic;
mod flags;
mod optimize;
mod output;
mod settings;
mod source;
mod stats;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::text;
use console::Console;
use settings::Settings;

/// Runs the command with the process's arguments and streams.
pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    Console::with_standard_streams(|console| {
        let result = run(&arguments, console);
        if console.conclude(result) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    })
}

fn run(arguments: &[OsString], console: &mut Console) -> Result<()> {
    let matches = match flags::parse(arguments)? {
        flags::Parsed::Matches(matches) => matches,
        flags::Parsed::Text(text) => return Ok(console.out.write_all(text.as_bytes())?),
    };
    let settings = Settings::new(&matches)?;
    let pool = rayon::ThreadPoolBuilder::new().stack_size(text::STACK_SIZE).num_threads(settings.threads());
    pool.build().context("cannot start threads")?.install(|| optimize::run(&settings, console))
}
