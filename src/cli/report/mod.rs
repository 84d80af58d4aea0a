//! Statistics and remarks, for each file and in total.

mod counts;
mod remarks;
mod stats;

use anyhow::Result;
use indexmap::IndexMap;
use rayon::prelude::*;
use serde_json::{Value as Json, json};

pub use stats::Census;

use super::console::Console;
use super::output;
use super::settings::Settings;
use super::source::Source;
use crate::ir::{Module, Symbol};
use crate::pipeline::{Pass, Report};
use remarks::Entry;
use stats::Stats;

/// The version of both JSON formats. It grows when a field is removed or changes its meaning.
const JSON_VERSION: u32 = 1;
/// This many rendered remarks are held in memory at a time.
const REMARKS_PER_BATCH: usize = 1024;

/// What the passes had to say about one file.
#[derive(Default)]
pub struct FileReport {
    name: String,
    pub stats: Stats,
    remarks: Vec<Entry>,
    /// As text, which takes far less memory than a tree.
    remarks_json: Vec<String>,
    /// How often each type kept a pass from acting, for want of its declaration.
    unknown_types: IndexMap<Symbol, usize>,
}

impl FileReport {
    pub fn new(source: &Source) -> Self {
        Self { name: source.name.clone(), ..Self::default() }
    }

    /// Keeps the remarks of each pass's last run, since what an earlier run left may be gone.
    pub fn add_remarks(&mut self, module: &Module, passes: &[&Pass], reports: Vec<Report>) {
        let passes = &passes[..reports.len()];
        for (index, (pass, report)) in passes.iter().zip(reports).enumerate() {
            if passes[index + 1..].iter().any(|later| later.name == pass.name) {
                continue;
            }
            self.remarks.extend(report.remarks.into_iter().map(|remark| {
                let function = module.function_named(remark.function);
                let readable_name =
                    function.map_or(remark.function.as_str(), |it| it.header().readable_name());
                Entry { pass: pass.name, readable_name: readable_name.into(), remark }
            }));
            add_counts(&mut self.unknown_types, report.unknown_types);
        }
    }

    /// This with the report of the file's next module.
    pub fn followed_by(mut self, later: Self) -> Self {
        self.stats.absorb(later.stats);
        self.remarks.extend(later.remarks);
        add_counts(&mut self.unknown_types, later.unknown_types);
        self
    }

    /// Prints the file's remarks and table, and resolves what needs its text.
    pub fn present(&mut self, source: &Source, settings: &Settings, is_batch: bool, console: &mut Console) {
        if settings.remarks_json.is_some() {
            self.remarks_json =
                self.remarks.par_iter().map(|entry| entry.to_json(source).to_string()).collect();
        }
        if settings.prints_remarks {
            let color = console.color;
            for batch in self.remarks.chunks(REMARKS_PER_BATCH) {
                console.say(&batch.par_iter().map(|entry| entry.render(source, color)).collect::<String>());
            }
        }
        if is_batch {
            summarize(&self.name, std::slice::from_ref(self), settings, console);
        }
    }
}

/// Prints the totals of a run and writes its JSON files.
pub fn conclude(
    files: &[FileReport],
    settings: &Settings,
    is_batch: bool,
    console: &mut Console,
) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let mut unknown_types = IndexMap::new();
    files.iter().for_each(|file| add_counts(&mut unknown_types, file.unknown_types.clone()));
    unknown_types.sort_by(|name, count, other, other_count| other_count.cmp(count).then(name.cmp(other)));
    if settings.prints_remarks && !unknown_types.is_empty() {
        console.say(&describe_unknown_types(&unknown_types));
    }
    let title = if is_batch { format!("all {}", counted(files.len(), "file")) } else { String::new() };
    summarize(&title, files, settings, console);
    let mut write =
        |path, json: String| output::write_to(path, console.out, |sink| sink.write_all(json.as_bytes()));
    if let Some(path) = &settings.stats_json {
        write(path, format!("{:#}\n", stats_to_json(files)))?;
    }
    if let Some(path) = &settings.remarks_json {
        write(path, remarks_to_json(files, &unknown_types))?;
    }
    Ok(())
}

/// Prints how many remarks these files have and their table, under a title if there is one.
fn summarize(title: &str, files: &[FileReport], settings: &Settings, console: &mut Console) {
    let mut text = String::new();
    if settings.prints_remarks {
        let mut by_pass = IndexMap::new();
        add_counts(&mut by_pass, files.iter().flat_map(|file| &file.remarks).map(|entry| (entry.pass, 1)));
        let shares: Vec<String> =
            by_pass.iter().map(|(pass, count)| format!("{count} from {pass}")).collect();
        let colon = if shares.is_empty() { "" } else { ": " };
        text += &format!("{}{colon}{}\n", counted(by_pass.values().sum(), "remark"), shares.join(", "));
    }
    if settings.prints_stats {
        text += &Stats::sum(files.iter().map(|file| &file.stats)).table();
    }
    if !text.is_empty() {
        console.say(&if title.is_empty() { text } else { format!("== {title}\n{text}\n") });
    }
}

fn describe_unknown_types(types: &IndexMap<Symbol, usize>) -> String {
    let rows: String = types.iter().map(|(name, count)| format!("{count:>8}  {name}\n")).collect();
    format!(
        "Passes left this many instructions alone because a type is unknown:\n{rows}\
         To supply a type, add the SIL file that declares it to the inputs, or pass -I with a folder that\n\
         holds that file or its module's .swiftinterface. Array, Set and Dictionary need -target.\n\n"
    )
}

fn stats_to_json(files: &[FileReport]) -> Json {
    let file = |file: &FileReport| json!({ "file": file.name, "total": file.stats.to_json(), "functions": file.stats.functions_to_json() });
    let total = Stats::sum(files.iter().map(|file| &file.stats)).to_json();
    json!({ "version": JSON_VERSION, "total": total, "files": Json::from_iter(files.iter().map(file)) })
}

/// Each remark has a line of its own, so that two files compare well as text.
fn remarks_to_json(files: &[FileReport], unknown_types: &IndexMap<Symbol, usize>) -> String {
    let types: Json =
        unknown_types.iter().map(|(name, count)| json!({ "name": name.as_str(), "count": count })).collect();
    let remarks: Vec<&str> = files.iter().flat_map(|file| &file.remarks_json).map(String::as_str).collect();
    format!(
        "{{\"version\":{JSON_VERSION},\"unknown_types\":{types},\"remarks\":[\n{}\n]}}\n",
        remarks.join(",\n")
    )
}

fn add_counts<K: Eq + std::hash::Hash>(
    sums: &mut IndexMap<K, usize>,
    more: impl IntoIterator<Item = (K, usize)>,
) {
    more.into_iter().for_each(|(key, count)| *sums.entry(key).or_default() += count);
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
