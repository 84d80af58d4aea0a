//! What each pass did, as a table and as JSON.

use std::time::Duration;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde_json::{Value as Json, json};

use super::counts::{COLUMNS, Counts};
use crate::ir::{Module, Symbol};
use crate::pipeline::Report;

/// One row of the table.
#[derive(Clone, Default)]
struct Change {
    time: Duration,
    before: Counts,
    after: Counts,
    counters: IndexMap<&'static str, usize>,
}

#[derive(Clone, Default)]
struct FunctionChange {
    readable_name: String,
    before: Counts,
    after: Counts,
}

/// The statistics of a module, a file or a run.
#[derive(Clone, Default)]
pub struct Stats {
    /// By a pass's name and how often it ran before, since modules of different stages run different lists.
    passes: IndexMap<(&'static str, usize), Change>,
    total: Change,
    functions: Vec<(Symbol, FunctionChange)>,
}

/// Takes the statistics of a module while passes run on it.
pub struct Census {
    stats: Stats,
    /// By name, since passes add and remove functions. `None` if they are not listed.
    functions: Option<IndexMap<Symbol, FunctionChange>>,
}

impl Census {
    pub fn start(module: &Module, lists_functions: bool) -> Self {
        let counts = module.functions().par_iter().map(Counts::of).sum();
        let total = Change { before: counts, after: counts, ..Change::default() };
        let stats = Stats { total, ..Stats::default() };
        let mut census = Self { stats, functions: lists_functions.then(IndexMap::new) };
        census.count_functions(module, |change| &mut change.before);
        census
    }

    fn count_functions(&mut self, module: &Module, side: fn(&mut FunctionChange) -> &mut Counts) {
        let Some(functions) = &mut self.functions else { return };
        for function in module.functions().iter().filter(|function| function.is_definition()) {
            let change = functions.entry(function.name()).or_default();
            change.readable_name = function.header().readable_name().into();
            *side(change) = Counts::of(function);
        }
    }

    pub fn add_pass(&mut self, name: &'static str, time: Duration, report: &Report, module: &Module) {
        let Stats { passes, total, .. } = &mut self.stats;
        let after = module.functions().par_iter().map(Counts::of).sum();
        let before = std::mem::replace(&mut total.after, after);
        total.time += time;
        let earlier_runs = passes.keys().filter(|(other, _)| *other == name).count();
        let counters = report.counters.iter().map(|(&name, &count)| (name, count)).collect();
        passes.insert((name, earlier_runs), Change { time, before, after, counters });
    }

    pub fn finish(mut self, module: &Module) -> Stats {
        self.count_functions(module, |change| &mut change.after);
        Stats { functions: self.functions.into_iter().flatten().collect(), ..self.stats }
    }
}

impl Change {
    fn add(&mut self, other: &Self) {
        self.time += other.time;
        self.before += other.before;
        self.after += other.after;
        other.counters.iter().for_each(|(name, count)| *self.counters.entry(name).or_default() += count);
    }

    fn milliseconds(&self) -> f64 {
        self.time.as_micros() as f64 / 1000.0
    }

    fn cells(&self, name: &str) -> Vec<String> {
        let cell = |(before, after)| {
            if before == after { format!("{before}") } else { format!("{before} -> {after}") }
        };
        let counts = self.before.0.into_iter().zip(self.after.0).map(cell);
        [name.to_owned(), format!("{:.1}", self.milliseconds())].into_iter().chain(counts).collect()
    }
}

impl Stats {
    /// The sum of several, without their functions.
    pub fn sum<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        all.for_each(|stats| sum.add_rows(stats));
        sum
    }

    /// Adds the statistics of another module.
    pub fn absorb(&mut self, other: Self) {
        self.add_rows(&other);
        self.functions.extend(other.functions);
    }

    fn add_rows(&mut self, other: &Self) {
        other.passes.iter().for_each(|(&pass, change)| self.passes.entry(pass).or_default().add(change));
        self.total.add(&other.total);
    }

    /// A row for each pass with its counters below it, and a row for them all.
    pub fn table(&self) -> String {
        let heading = ["pass", "ms"].iter().chain(&COLUMNS).map(|&name| name.to_owned()).collect();
        let changes =
            self.passes.iter().map(|((name, _), change)| (*name, change)).chain([("total", &self.total)]);
        let mut rows: Vec<(Vec<String>, Option<&Change>)> = vec![(heading, None)];
        rows.extend(changes.map(|(name, change)| (change.cells(name), Some(change))));
        let width = |column: usize| rows.iter().map(|(cells, _)| cells[column].len()).max().unwrap_or(0);
        let mut text = String::new();
        for (cells, change) in &rows {
            text += &format!("{:<1$}", cells[0], width(0));
            text.extend((1..cells.len()).map(|column| format!("   {:>1$}", cells[column], width(column))));
            text.push('\n');
            let counters = change.iter().flat_map(|change| &change.counters);
            text.extend(counters.map(|(name, count)| format!("    {name}: {count}\n")));
        }
        text
    }

    /// The totals and the passes.
    pub fn to_json(&self) -> Json {
        let pass = |((name, _), change): (&(&str, usize), &Change)| {
            let mut counters = change.counters.clone();
            counters.sort_keys();
            json!({
                "name": name,
                "milliseconds": change.milliseconds(),
                "counters": Json::from_iter(counters),
                "before": change.before.to_json(),
                "after": change.after.to_json(),
            })
        };
        json!({
            "before": self.total.before.to_json(),
            "after": self.total.after.to_json(),
            "passes": Json::from_iter(self.passes.iter().map(pass)),
        })
    }

    /// The counts of each function.
    pub fn functions_to_json(&self) -> Json {
        let function = |(name, change): &(Symbol, FunctionChange)| {
            json!({
                "name": name.as_str(),
                "readable_name": change.readable_name,
                "before": change.before.to_json(),
                "after": change.after.to_json(),
            })
        };
        self.functions.iter().map(function).collect()
    }
}
