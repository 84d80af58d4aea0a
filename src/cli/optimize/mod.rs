//! The main job: read each input, run the passes, print.

mod plan;
mod steps;

use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use annotate_snippets::Level;
use anyhow::{Result, bail};
use rayon::prelude::*;

use super::console::{Console, Reported};
use super::report::{self, FileReport};
use super::settings::Settings;
use super::source::{STANDARD_STREAM, Source};
use super::{NO_THREADS, debug, output, progress};
use crate::analysis::ModuleFacts;
use crate::ir::Module;
use crate::text;
use crate::typing::{Import, ImportedFile, TypeOptions};
use plan::{Job, Plan};

/// A file that has been read.
struct Input {
    source: Source,
    modules: Vec<Module>,
    output: PathBuf,
}

pub fn run(settings: &Settings, console: &mut Console) -> Result<()> {
    for warning in &settings.warnings {
        console.announce(Level::WARNING, warning);
    }
    let Plan { jobs, is_batch } = Plan::new(settings)?;
    let count = jobs.len();
    let trust_types = !settings.verify_input && !settings.verify_passes;
    let reading =
        text::ReadOptions { types: with_search_paths(settings, console), trust_types, ..Default::default() };
    // A batch would hold too many files open.
    let drops_text = !is_batch && !settings.quotes_input();
    let inputs = for_each_file(jobs, is_batch, "reading", console, |job, console| {
        guarded(&job.input.display().to_string(), || read(job, drops_text, &reading, console))
    })?;
    let types = with_siblings(reading.types, &inputs);
    let reports = for_each_file(inputs, is_batch, "optimizing", console, |input, console| {
        guarded(&input.source.name.clone(), || process(input, settings, &types, is_batch, console))
    })?;
    report::conclude(&reports, settings, is_batch, console)?;
    if reports.len() < count {
        bail!("{} of {count} files failed", count - reports.len());
    }
    Ok(())
}

/// Does `job` for each file, and returns the results of those that succeed. The files of a batch
/// run in parallel.
fn for_each_file<T: Send, R: Send>(
    files: Vec<T>,
    is_batch: bool,
    verb: &str,
    console: &mut Console,
    job: impl Fn(T, &mut Console) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    if !is_batch {
        return files.into_iter().map(|file| job(file, console)).collect();
    }
    let deferred = console.deferred();
    let runs = progress::map(files, verb, console, |file| deferred.run(|console| job(file, console)));
    runs.into_iter().filter_map(|run| console.replay(run).transpose()).collect()
}

/// Turns a panic into the failure of one file, so that the others are still handled.
fn guarded<R>(name: &str, job: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(job))
        .unwrap_or_else(|_| bail!("{name}: internal error; this is a bug in sil-opt-rs"))
}

/// With `drops_text`, a file's text is not kept for diagnostics, but loaded again for the first.
fn read(job: Job, drops_text: bool, options: &text::ReadOptions, console: &mut Console) -> Result<Input> {
    let is_dropped = drops_text && job.input != *STANDARD_STREAM && job.input.is_file();
    let mut file = is_dropped.then(|| File::open(&job.input).ok()).flatten();
    if let Some(module) = file.as_mut().and_then(|file| text::read_in_pieces(file, options))
        && let Some(file) = file
    {
        return Ok(Input {
            source: Source::unloaded(&job.input, file),
            modules: vec![module],
            output: job.output,
        });
    }
    let source = match &file {
        Some(file) => Source::reload(&job.input, file),
        None => Source::load(&job.input, console.input),
    }?;
    if source.text().trim_start().is_empty() {
        let hint = "swiftc prints the SIL of several files on standard error, so give it -wmo or add 2>&1";
        let message = format!("{} is empty; {hint}", source.name);
        // An empty file is a valid module, as in sil-opt. An empty pipe is a command gone wrong.
        if job.input == *STANDARD_STREAM {
            bail!(message);
        }
        console.announce(Level::WARNING, &message);
    }
    let modules = text::read(source.text(), options)
        .map_err(|error| console.error_at(&source, error.offset, &error.message))?;
    let source = file.map_or(source, |file| Source::unloaded(&job.input, file));
    Ok(Input { source, modules, output: job.output })
}

/// The options for types, with the files in the `-I` folders. As in `sil-opt`, a folder may be missing.
fn with_search_paths(settings: &Settings, console: &mut Console) -> TypeOptions {
    let mut types = settings.options.types.clone();
    for folder in &settings.search_paths {
        match text::swift::imports_in(folder) {
            Ok(imports) => types.imports.extend(imports),
            Err(error) => {
                console.announce(Level::WARNING, &format!("cannot read -I {}: {error}", folder.display()))
            }
        }
    }
    types
}

/// Lets the modules of a run supply each other's declarations.
fn with_siblings(mut types: TypeOptions, inputs: &[Input]) -> TypeOptions {
    let modules = inputs.iter().flat_map(|input| &input.modules);
    if modules.clone().nth(1).is_some() {
        let files = modules.map(|module| ImportedFile::of(module, false));
        types.imports.extend(files.map(|file| Import::lazy(|| file)));
    }
    types
}

/// Runs the passes on a file's modules in parallel, and returns the facts of each.
fn optimize_modules(
    Input { source, modules, .. }: &mut Input,
    settings: &Settings,
    types: &TypeOptions,
    console: &mut Console,
) -> Result<(Vec<ModuleFacts>, FileReport)> {
    let optimize = |module: &mut Module, console: &mut Console| {
        let (mut facts, mut report) = (ModuleFacts::new(module, types), FileReport::new(source));
        steps::run(
            module,
            &mut facts,
            steps::Surroundings { settings, source, console, report: &mut report },
        )?;
        if settings.sorted {
            debug::sort(module);
        }
        Ok((facts, report))
    };
    // The times in the statistics would include waits for other modules.
    let outcomes: Result<Vec<_>> = if modules.len() == 1 || settings.counts_instructions() {
        modules.iter_mut().map(|module| optimize(module, console)).collect()
    } else {
        let deferred = console.deferred();
        let runs: Vec<_> = modules.par_iter_mut().map(|it| deferred.run(|own| optimize(it, own))).collect();
        runs.into_iter().map(|run| Ok(console.replay(run)?.ok_or(Reported)?)).collect()
    };
    let (facts, reports): (_, Vec<_>) = outcomes?.into_iter().unzip();
    Ok((facts, reports.into_iter().fold(FileReport::new(source), FileReport::followed_by)))
}

fn process(
    mut input: Input,
    settings: &Settings,
    types: &TypeOptions,
    is_batch: bool,
    console: &mut Console,
) -> Result<FileReport> {
    let (facts, mut report) = optimize_modules(&mut input, settings, types, console)?;
    let check_imports = || {
        types
            .imports
            .failure()
            .map_or(Ok(()), |error| Err(io::Error::other(format!("{NO_THREADS}: {error}"))))
    };
    check_imports()?;
    debug::warn_of_unmatched_names(&input.modules, settings, is_batch, console);
    let mut parts = input.modules.iter().zip(&facts);
    let mut print = |sink: output::Sink| {
        parts.try_for_each(|(module, facts)| match settings.cfg_dot {
            true => debug::write_graphs(module, facts, settings, sink),
            false => text::print_module(module, &facts.types, settings.options.print, sink),
        })?;
        // Printing may be the first to look a type up.
        check_imports()
    };
    if is_batch {
        let mut text = Vec::new();
        print(&mut text)?;
        output::refresh(&input.output, console.out, &text)?;
    } else {
        output::write_to(&input.output, console.out, print)?;
    }
    report.present(&input.source, settings, is_batch, console);
    if console.owns_process {
        std::mem::forget((input.modules, facts));
    }
    Ok(report)
}
