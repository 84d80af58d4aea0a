//! Numbering the runs of passes, so that `-sil-opt-pass-count` can stop after any one.

use crate::ir::{Module, Symbol};
use crate::pipeline::{Pass, PassBody};

/// Counts runs: one for a module pass, and one for each definition that a function pass is given.
pub struct RunCounter {
    limit: Option<usize>,
    done: usize,
    last: Option<(&'static str, Option<Symbol>)>,
    was_cut: bool,
}

/// The runs of one pass.
pub struct Runs {
    /// How many of the module's functions the pass is given.
    pub functions: usize,
    first: usize,
    is_for_each_function: bool,
}

impl Runs {
    /// The number of the run on the module's `index`th definition.
    pub fn number(&self, index: usize) -> usize {
        self.first + if self.is_for_each_function { index } else { 0 }
    }
}

impl RunCounter {
    pub fn new(limit: Option<usize>) -> Self {
        Self { limit, done: 0, last: None, was_cut: false }
    }

    /// The runs that `pass` may make; `None` once the limit is reached.
    pub fn take(&mut self, pass: &Pass, module: &Module) -> Option<Runs> {
        let allowed = self.limit.map_or(usize::MAX, |limit| limit - self.done);
        if allowed == 0 {
            self.was_cut = true;
            return None;
        }
        let is_for_each_function = matches!(pass.body, PassBody::Function(_));
        let mut runs = Runs { functions: usize::MAX, first: self.done + 1, is_for_each_function };
        if !is_for_each_function {
            (self.done, self.last) = (self.done + 1, Some((pass.name, None)));
            return Some(runs);
        }
        let mut definitions =
            module.functions().iter().enumerate().filter(|(_, function)| function.is_definition());
        for (_, function) in definitions.by_ref().take(allowed) {
            (self.done, self.last) = (self.done + 1, Some((pass.name, Some(function.name()))));
        }
        if let Some((index, _)) = definitions.next() {
            (runs.functions, self.was_cut) = (index, true);
        }
        Some(runs)
    }

    /// Where the limit stopped the pipeline, if there is a limit.
    pub fn summary(&self) -> Option<String> {
        let done = self.limit.and(Some(self.done))?;
        let outcome = if self.was_cut { "stopped" } else { "the pipeline ended" };
        Some(match self.last {
            Some((pass, Some(function))) => format!("{outcome} after run #{done}: {pass} on '{function}'"),
            Some((pass, None)) => format!("{outcome} after run #{done}: {pass} on the module"),
            None => format!("{outcome} before the first run"),
        })
    }
}
