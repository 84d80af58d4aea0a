//! The standard streams of a run, which are buffers when a test runs the command in process.

use std::io::{self, IsTerminal, Read};

use annotate_snippets::Level;
use anyhow::Result;

use super::diagnostic;
use super::output::{self, Sink};
use super::source::{STANDARD_STREAM, Source};

/// A failure whose diagnostics have been written already.
#[derive(Debug, thiserror::Error)]
#[error("errors were reported")]
pub struct Reported;

/// Where a run reads and writes.
pub struct Console<'a> {
    pub input: &'a mut (dyn Read + Send),
    pub out: Sink<'a>,
    pub err: Sink<'a>,
    /// Whether `err` takes colour.
    pub color: bool,
    /// Whether `out` takes colour.
    pub out_color: bool,
    /// Whether a person is watching `err`.
    pub is_terminal: bool,
    /// Whether the process ends with this run, so that freeing memory is wasted time.
    pub owns_process: bool,
}

/// The streams of a job that runs beside others. What it prints is held back, to keep it in order.
pub struct Deferred {
    color: bool,
    owns_process: bool,
}

/// What a [`Deferred`] job gave and printed.
pub struct Transcript<T> {
    /// `None` if it failed.
    result: Option<T>,
    out: Vec<u8>,
    err: Vec<u8>,
}

impl Deferred {
    pub fn run<T>(&self, job: impl FnOnce(&mut Console) -> Result<T>) -> Transcript<T> {
        let (mut input, mut out, mut err) = (io::empty(), Vec::new(), Vec::new());
        let Self { color, owns_process } = *self;
        let mut console =
            Console { color, owns_process, ..Console::captured(&mut input, &mut out, &mut err) };
        let result = job(&mut console);
        Transcript { result: console.conclude(result), out, err }
    }
}

impl<'a> Console<'a> {
    /// A console over buffers.
    pub fn captured(input: &'a mut (dyn Read + Send), out: Sink<'a>, err: Sink<'a>) -> Self {
        Self { input, out, err, color: false, out_color: false, is_terminal: false, owns_process: false }
    }

    /// Calls `run` with the process's own streams.
    pub fn with_standard_streams<T>(run: impl FnOnce(&mut Console) -> T) -> T {
        run(&mut Console {
            input: &mut io::stdin(),
            out: &mut io::stdout(),
            err: &mut io::stderr(),
            color: anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never,
            out_color: anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
            is_terminal: io::stderr().is_terminal(),
            owns_process: true,
        })
    }

    /// Streams like these, for jobs that run side by side.
    pub fn deferred(&self) -> Deferred {
        Deferred { color: self.color, owns_process: self.owns_process }
    }

    /// Prints what a job has, and returns its result if it succeeded.
    pub fn replay<T>(&mut self, transcript: Transcript<T>) -> Result<Option<T>> {
        self.say(&String::from_utf8_lossy(&transcript.err));
        self.print(&transcript.out).map(|()| transcript.result)
    }

    /// Writes to standard output.
    pub fn print(&mut self, bytes: &[u8]) -> Result<()> {
        output::write_to(STANDARD_STREAM.as_ref(), self.out, |sink| sink.write_all(bytes))
    }

    /// Writes to standard error. A failure to do so has nowhere to be reported.
    pub fn say(&mut self, text: &str) {
        let _ = self.err.write_all(text.as_bytes());
    }

    /// Prints a diagnostic that has no place.
    pub fn announce(&mut self, level: Level, message: &str) {
        self.say(&diagnostic::plain(level, message, self.color));
    }

    /// Reports an error at a place in `source`.
    pub fn error_at(&mut self, source: &Source, offset: usize, message: &str) -> Reported {
        self.say(&diagnostic::error_at(source, offset, message, self.color));
        Reported
    }

    /// The value of a run that succeeded. Any error is printed, unless it has been already.
    pub fn conclude<T>(&mut self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result
            && !error.is::<Reported>()
        {
            self.announce(Level::ERROR, &format!("{error:#}"));
        }
        result.ok()
    }
}
