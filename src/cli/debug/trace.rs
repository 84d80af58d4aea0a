//! Printing functions before and after passes.

use rayon::prelude::*;

use super::bisect::Runs;
use super::{DebugSettings, diff};
use crate::analysis::ModuleFacts;
use crate::cli::console::Console;
use crate::cli::listing::Listing;
use crate::ir::{Function, Module};
use crate::pipeline::Pass;
use crate::text::PrintOptions;

/// Follows the chosen functions of a module through a pipeline.
pub struct Tracer<'s> {
    settings: &'s DebugSettings,
    print: PrintOptions,
    /// Each function as the last pass left it, if it is followed.
    listings: Vec<Option<Listing>>,
    /// For each function, how many definitions precede it.
    ranks: Vec<usize>,
}

impl<'s> Tracer<'s> {
    pub fn start(
        settings: &'s DebugSettings,
        print: PrintOptions,
        module: &Module,
        facts: &ModuleFacts,
        console: &mut Console,
    ) -> Self {
        let mut tracer = Self { settings, print, listings: Vec::new(), ranks: Vec::new() };
        tracer.look(module, facts);
        if settings.print_changed && !settings.functions.is_empty() {
            for listing in tracer.listings.iter().flatten() {
                console.say(&format!("*** SIL function before the first pass\n{}\n", listing.text));
            }
        }
        tracer
    }

    pub fn before(&self, pass: &Pass, runs: &Runs, console: &mut Console) {
        if self.settings.print_before.contains(&pass.name) {
            for (index, listing) in self.followed(runs) {
                console.say(&format!("{}{}\n", self.banner("before", pass, runs, index), listing.text));
            }
        }
    }

    pub fn after(
        &mut self,
        pass: &Pass,
        runs: &Runs,
        module: &Module,
        facts: &ModuleFacts,
        console: &mut Console,
    ) {
        let earlier = self.look(module, facts);
        let prints_all = self.settings.print_after.contains(&pass.name);
        for (index, listing) in self.followed(runs) {
            let old = earlier.get(index).and_then(Option::as_ref);
            let is_changed = old.is_none_or(|old| old.text != listing.text);
            if prints_all || (is_changed && self.settings.print_changed) {
                console.say(&format!("{}{}\n", self.banner("after", pass, runs, index), listing.text));
            }
            if is_changed && self.settings.print_diff {
                let name = module.functions()[index].header().readable_name();
                let title = format!("#{} {}: {name}", runs.number(self.ranks[index]), pass.name);
                console.say(&diff::render(&title, old, listing, console.color));
            }
        }
    }

    /// Lists the functions anew, and returns the listings that were kept before.
    fn look(&mut self, module: &Module, facts: &ModuleFacts) -> Vec<Option<Listing>> {
        let functions = if self.settings.traces() { module.functions() } else { &[] };
        let count = |seen: &mut usize, function: &Function| {
            Some(std::mem::replace(seen, *seen + usize::from(function.is_definition())))
        };
        self.ranks = functions.iter().scan(0, count).collect();
        let list = |function| {
            self.settings.functions.admits(function).then(|| Listing::new(function, facts, self.print))
        };
        let listings = functions.par_iter().map(list).collect();
        std::mem::replace(&mut self.listings, listings)
    }

    fn followed(&self, runs: &Runs) -> impl Iterator<Item = (usize, &Listing)> {
        let given = self.listings.iter().enumerate().take(runs.functions);
        given.filter_map(|(index, listing)| Some((index, listing.as_ref()?)))
    }

    fn banner(&self, when: &str, pass: &Pass, runs: &Runs, index: usize) -> String {
        format!("*** SIL function {when} #{}, pass {}\n", runs.number(self.ranks[index]), pass.name)
    }
}
