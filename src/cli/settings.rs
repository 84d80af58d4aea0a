//! What the flags ask for.

use std::path::PathBuf;

use anyhow::Result;
use clap::ArgMatches;

use super::debug::{DebugSettings, FunctionFilter};
use super::flags::Unknown;
use super::source::STANDARD_STREAM;
use crate::ir::Stage;
use crate::passes;
use crate::pipeline::{Options, Pass, RemarkFilter};
use crate::text::PrintOptions;
use crate::typing::TypeOptions;

/// An entry of the list of passes.
#[derive(Clone, Copy)]
enum Request {
    Pass(&'static Pass<'static>),
    Default,
}

/// The settings of one run of the optimizer.
pub struct Settings {
    pub inputs: Vec<PathBuf>,
    pub output: PathBuf,
    pub options: Options,
    pub verify_input: bool,
    pub verify_passes: bool,
    pub sorted: bool,
    pub cfg_dot: bool,
    pub prints_stats: bool,
    pub prints_remarks: bool,
    pub stats_json: Option<PathBuf>,
    pub remarks_json: Option<PathBuf>,
    pub debug: DebugSettings,
    pub search_paths: Vec<PathBuf>,
    /// What is odd about the flags but no reason to stop.
    pub warnings: Vec<String>,
    /// The value of `-j`.
    pub threads: Option<usize>,
    disabled: Vec<&'static str>,
    requests: Vec<Request>,
}

impl Settings {
    pub fn new(matches: &ArgMatches) -> Result<Self> {
        let is_on = |name| is_on(matches, name);
        let mut inputs = values(matches, "inputs");
        if inputs.is_empty() {
            inputs.push(STANDARD_STREAM.into());
        }
        let options = Options {
            types: type_options(matches),
            print: PrintOptions {
                operand_types: matches.get_one("sil-print-types").copied(),
                omit_debug_info: matches.get_one("sil-print-debuginfo") == Some(&false),
            },
            remarks: remark_filter(matches)?,
            expand_all_aggregates: is_on("enable-expand-all"),
            disable_loop_arc: matches.get_one("enable-loop-arc") == Some(&false),
        };
        let mut warnings = Vec::new();
        Ok(Self {
            inputs,
            output: matches.get_one("output").cloned().unwrap_or_else(|| STANDARD_STREAM.into()),
            options,
            verify_input: !is_on("sil-verify-none") && !is_on("sil-disable-input-verify"),
            verify_passes: !is_on("sil-verify-none") && is_on("enable-sil-verify-all"),
            sorted: is_on("emit-sorted-sil"),
            cfg_dot: is_on("cfg-dot"),
            prints_stats: is_on("stats"),
            prints_remarks: matches.contains_id("remarks"),
            stats_json: matches.get_one("stats-json").cloned(),
            remarks_json: matches.get_one("remarks-json").cloned(),
            debug: debug_settings(matches, &mut warnings),
            search_paths: values(matches, "search-paths"),
            disabled: passes_named_by(matches, "sil-disable-pass", &mut warnings),
            warnings,
            requests: requests(matches)?,
            threads: threads(matches),
        })
    }

    /// The passes to run on a module at this stage.
    pub fn passes(&self, stage: Stage) -> Vec<&'static Pass<'static>> {
        let expand = |request: &Request| match *request {
            Request::Pass(pass) => vec![pass],
            Request::Default => passes::default_pipeline(stage),
        };
        self.requests.iter().flat_map(expand).filter(|pass| !self.disabled.contains(&pass.name)).collect()
    }

    pub fn counts_instructions(&self) -> bool {
        self.prints_stats || self.stats_json.is_some()
    }

    /// Whether each pass must finish the whole module before the next starts.
    pub fn looks_between_passes(&self) -> bool {
        self.verify_passes
            || self.counts_instructions()
            || self.debug.traces()
            || self.debug.pass_count.is_some()
    }

    /// Whether a run that succeeds points into the input's text.
    pub fn quotes_input(&self) -> bool {
        self.prints_remarks || self.remarks_json.is_some()
    }

    /// The size of the input, if that tells how much work the run is.
    pub fn input_bytes(&self) -> Option<u64> {
        let [only] = &self.inputs[..] else { return None };
        let file = only.metadata().ok().filter(|file| file.is_file())?;
        (!self.options.expand_all_aggregates).then_some(file.len())
    }
}

/// The value of `-j`.
pub fn threads(matches: &ArgMatches) -> Option<usize> {
    matches.get_one::<u16>("threads").copied().map(usize::from)
}

/// Whether a switch is given, and not as `=false`.
pub fn is_on(matches: &ArgMatches, name: &str) -> bool {
    matches.get_one(name) == Some(&true)
}

/// All the values of a flag.
pub fn values<T: Clone + Send + Sync + 'static>(matches: &ArgMatches, name: &str) -> Vec<T> {
    matches.get_many(name).into_iter().flatten().cloned().collect()
}

fn names_of(pass: &Pass) -> impl Iterator<Item = &'static str> + use<> {
    pass.aliases.iter().copied().chain([pass.name])
}

fn find_pass(name: &str) -> Result<&'static Pass<'static>, Unknown> {
    let known = passes::all().flat_map(names_of);
    passes::find(name).ok_or_else(|| Unknown::new("pass", "", name, known.chain(["default"])))
}

fn requests(matches: &ArgMatches) -> Result<Vec<Request>, Unknown> {
    let flags = passes::all().map(|pass| pass.name).chain(["passes"]);
    let uses = |flag| matches.indices_of(flag).into_iter().flatten().zip(values::<String>(matches, flag));
    let mut names: Vec<_> = flags.flat_map(uses).filter(|(_, name)| !name.trim().is_empty()).collect();
    names.sort();
    let request = |name: &str| {
        if name == "default" { Ok(Request::Default) } else { find_pass(name).map(Request::Pass) }
    };
    names.iter().map(|(_, name)| request(name.trim())).collect()
}

/// The passes that a debugging flag names. As in `sil-opt`, a part of a name will do, and a name
/// that matches no pass is no error.
fn passes_named_by(matches: &ArgMatches, flag: &str, warnings: &mut Vec<String>) -> Vec<&'static str> {
    let mut named = Vec::new();
    for name in values::<String>(matches, flag) {
        // `sil-opt` also takes a pass's class name, such as `AllocBoxToStack`.
        let letters = |name: &str| name.trim().replace('-', "").to_lowercase();
        let part = letters(&name);
        let is_part =
            |pass: &&Pass| !part.is_empty() && names_of(pass).any(|whole| letters(whole).contains(&part));
        match find_pass(&name) {
            Ok(pass) => named.push(pass.name),
            Err(unknown) if !passes::all().any(|pass| is_part(&pass)) => {
                warnings.push(format!("-{flag}: {unknown}"))
            }
            Err(_) => named.extend(passes::all().filter(is_part).map(|pass| pass.name)),
        }
    }
    named
}

fn debug_settings(matches: &ArgMatches, warnings: &mut Vec<String>) -> DebugSettings {
    let [before, after, around] = ["sil-print-before", "sil-print-after", "sil-print-around"]
        .map(|flag| passes_named_by(matches, flag, warnings));
    let functions = FunctionFilter {
        names: values(matches, "sil-print-function"),
        parts: values(matches, "sil-print-functions"),
    };
    let mut debug = DebugSettings {
        print_before: [&before[..], &around].concat(),
        print_after: [after, around].concat(),
        print_changed: is_on(matches, "sil-print-all"),
        print_diff: is_on(matches, "print-diff"),
        functions,
        pass_count: matches.get_one("sil-opt-pass-count").copied(),
    };
    // Naming functions, with nothing else that would show them, follows them through the pipeline.
    debug.print_changed |= !debug.functions.is_empty() && !debug.traces() && !is_on(matches, "cfg-dot");
    debug
}

fn remark_filter(matches: &ArgMatches) -> Result<RemarkFilter, Unknown> {
    let names: Vec<String> = values(matches, "remarks");
    Ok(if names.is_empty() && !matches.contains_id("remarks-json") {
        RemarkFilter::Off
    } else if names.is_empty() || names.iter().any(|name| name == "all") {
        RemarkFilter::All
    } else {
        RemarkFilter::Only(
            names.iter().map(|name| Ok(find_pass(name)?.name)).collect::<Result<_, Unknown>>()?,
        )
    })
}

fn type_options(matches: &ArgMatches) -> TypeOptions {
    TypeOptions {
        target: matches.get_one("target").cloned(),
        module_name: matches.get_one("module-name").cloned(),
        library_evolution: is_on(matches, "enable-library-evolution"),
        opaque_values: is_on(matches, "enable-sil-opaque-values"),
        objc_interop: is_on(matches, "enable-objc-interop"),
        ..TypeOptions::default()
    }
}
