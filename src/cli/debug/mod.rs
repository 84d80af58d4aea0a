//! Ways to watch a pipeline at work.

mod bisect;
mod diff;
mod dot;
mod sorted;
mod trace;

use annotate_snippets::Level;

pub use bisect::RunCounter;
pub use dot::write_graphs;
pub use sorted::sort;
pub use trace::Tracer;

use super::console::Console;
use super::settings::Settings;
use crate::ir::{Function, Module};

/// What the debugging flags ask for. Passes are listed by their main names.
pub struct DebugSettings {
    pub print_before: Vec<&'static str>,
    pub print_after: Vec<&'static str>,
    /// Whether a function is printed after each pass that changes it.
    pub print_changed: bool,
    pub print_diff: bool,
    pub functions: FunctionFilter,
    pub pass_count: Option<usize>,
}

impl DebugSettings {
    /// Whether functions are printed as passes run.
    pub fn traces(&self) -> bool {
        self.print_changed || self.print_diff || !self.print_before.is_empty() || !self.print_after.is_empty()
    }
}

/// The functions that are shown, by symbol or by the readable name in their comment.
pub struct FunctionFilter {
    /// Whole names. Those with commas are split, as in `sil-opt`, and also tried whole.
    pub names: Vec<String>,
    /// Parts of names.
    pub parts: Vec<String>,
}

impl FunctionFilter {
    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.parts.is_empty()
    }

    /// Whether a function is a definition that is to be shown.
    pub fn admits(&self, function: &Function) -> bool {
        let is_wanted = |name: &str| {
            let without_labels = name.split_once('(').map_or(name, |(base, _)| base);
            alternatives(&self.names).any(|wanted| wanted == name || wanted == without_labels)
                || alternatives(&self.parts).any(|part| name.contains(part))
        };
        function.is_definition()
            && (self.is_empty()
                || is_wanted(&function.name())
                || is_wanted(function.header().readable_name()))
    }
}

fn alternatives(lists: &[String]) -> impl Iterator<Item = &str> {
    let names = lists.iter().flat_map(|list| list.split(',').chain([list.as_str()]));
    // A symbol that is copied from SIL or from a diagnostic comes with its `@`.
    names.flat_map(|name| name.strip_prefix('@').into_iter().chain([name])).filter(|name| !name.is_empty())
}

/// Says so if the functions asked for are not in a run's only file, since then nothing is shown.
pub fn warn_of_unmatched_names(
    modules: &[Module],
    settings: &Settings,
    is_batch: bool,
    console: &mut Console,
) {
    let filter = &settings.debug.functions;
    let mut functions = modules.iter().flat_map(Module::functions);
    if !is_batch && !filter.is_empty() && !functions.any(|function| filter.admits(function)) {
        let names = [&filter.names[..], &filter.parts].concat().join("' or '");
        console.announce(Level::WARNING, &format!("no function with a body matches '{names}'"));
    }
}
