//! Writing a test's CHECK lines from what its RUN lines print.

use std::path::Path;

use annotate_snippets::Level;
use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::execute::{self, Manner, TestResult, Transcript, Verdict};
use crate::check::directive_prefix;
use crate::cli::listing::{self, is_code, without_comment};
use crate::cli::{diagnostic, output};

/// Checks that go together above one function of the test.
struct Section<'o> {
    /// The function's symbol; `None` for what precedes the SIL, such as a dump or an error.
    function: Option<&'o str>,
    /// Each directive after its prefix, as `-NEXT: return`.
    directives: Vec<String>,
}

/// Refreshes a test's directives, and then runs it.
pub fn run(path: &Path, color: bool) -> TestResult {
    let trial = execute::run(path, Manner { color, ignore_checks: true });
    if trial.verdict != Verdict::Passed {
        return trial;
    }
    match rewrite(path, &trial.transcripts) {
        Ok(()) => execute::run(path, Manner { color, ignore_checks: false }),
        Err(error) => {
            let message = format!("cannot update {}: {error:#}", path.display());
            TestResult { verdict: Verdict::Failed(diagnostic::plain(Level::ERROR, &message, color)), ..trial }
        }
    }
}

fn rewrite(path: &Path, transcripts: &[Transcript]) -> Result<()> {
    let written = std::fs::read_to_string(path)?;
    let old = crate::text::decode(written.clone().into_bytes())?;
    let prefixes: Vec<String> = transcripts.iter().flat_map(|run| run.prefixes.clone()).collect();
    let lines: Vec<&str> = old.lines().filter_map(|line| without_directive(line, &prefixes)).collect();
    let (top, places) = find_places(&lines);
    let mut above = vec![Vec::new(); lines.len() + 1];
    for (prefix, output) in choose_prefixes(transcripts)? {
        // Directives must keep the order of the output, so none goes above an earlier one.
        let mut place = top;
        for Section { function, directives } in sections(output, &path.display().to_string()) {
            place = function.and_then(|name| places.get(name)).map_or(place, |&own| own.max(place));
            above[place].extend(directives.iter().map(|directive| format!("// {prefix}{directive}")));
        }
    }
    let newline = if written.contains("\r\n") { "\r\n" } else { "\n" };
    let groups = above.iter().enumerate().map(|(index, checks)| (checks, lines.get(index).copied()));
    let merged = groups.flat_map(|(checks, line)| checks.iter().map(String::as_str).chain(line));
    let new: String = merged.flat_map(|line| [line, newline]).collect();
    if new == written { Ok(()) } else { output::write_file(path, |sink| sink.write_all(new.as_bytes())) }
}

/// What is left of a line without its directive; `None` if that is nothing.
fn without_directive<'t>(line: &'t str, prefixes: &[String]) -> Option<&'t str> {
    let Some(column) = directive_prefix(line, prefixes) else { return Some(line) };
    let code = line[..column].trim_end().trim_end_matches('/').trim_end();
    (!code.is_empty()).then_some(code)
}

/// The line after the first RUN lines, and the line on which each function is defined.
fn find_places<'t>(lines: &[&'t str]) -> (usize, FxHashMap<&'t str, usize>) {
    let first_run = lines.iter().position(|line| line.contains("RUN:")).unwrap_or(0);
    let top = first_run + lines[first_run..].iter().take_while(|line| line.contains("RUN:")).count();
    let place = |(index, line): (usize, &&'t str)| {
        let name = function_name(line.trim_start())?;
        // The comment on a mangled name holds its readable name, and must stay next to it.
        let comment =
            lines[..index].iter().rev().take_while(|above| name.starts_with('$') && above.starts_with("//"));
        Some((name, index - comment.count()))
    };
    (top, lines.iter().enumerate().filter_map(place).collect())
}

/// For each distinct output, a prefix that checks no other output.
fn choose_prefixes(transcripts: &[Transcript]) -> Result<Vec<(&str, &str)>> {
    let mut chosen: Vec<(&str, &str)> = Vec::new();
    for run in transcripts.iter().filter(|run| !run.prefixes.is_empty()) {
        if chosen.iter().any(|(prefix, _)| run.prefixes.iter().any(|own| own == prefix)) {
            continue;
        }
        let is_free = |prefix: &&String| {
            transcripts.iter().all(|other| other.output == run.output || !other.prefixes.contains(prefix))
        };
        let prefix = run.prefixes.iter().find(is_free).with_context(|| {
            format!("give '{}' a check prefix of its own, since other lines print other text", run.command)
        })?;
        chosen.push((prefix, &run.output));
    }
    Ok(chosen)
}

/// The symbol of the function that a line declares.
fn function_name(line: &str) -> Option<&str> {
    let (declaration, _) = line.strip_prefix("sil ")?.split_once(':').filter(|_| line.contains('@'))?;
    let declaration = line.split_once(" : $").map_or(declaration, |(declaration, _)| declaration);
    Some(declaration.rsplit_once('@')?.1.trim_end())
}

fn sections<'o>(output: &'o str, test_name: &str) -> Vec<Section<'o>> {
    let lines: Vec<&str> = output.lines().collect();
    let opens_sil = |line: &&str| ["sil_stage ", "sil ", "import "].iter().any(|word| line.starts_with(word));
    let (dump, sil) = lines.split_at(lines.iter().position(opens_sil).unwrap_or(lines.len()));
    let dump = consecutive(dump.iter().map(|line| dump_pattern(line, test_name)), false);
    let mut sections = vec![Section { function: None, directives: dump }];
    for text in sil.split_inclusive(|line| line.starts_with("} // end sil function")) {
        if let Some(start) = text.iter().rposition(|line| line.starts_with("sil ") && line.ends_with('{')) {
            let directives = check_function(text[start], &text[start + 1..]);
            sections.push(Section { function: function_name(text[start]), directives });
        }
    }
    sections
}

/// A diagnostic's line numbers are left out, since they change as directives are added.
fn dump_pattern(line: &str, test_name: &str) -> String {
    if let Some((before, _)) = line.split_once(test_name) {
        return escape(before) + "{{.*}}";
    }
    let unnumbered = line.trim_start().trim_start_matches(|mark: char| mark.is_ascii_digit());
    escape(without_comment(if unnumbered.starts_with(" |") { unnumbered } else { line }))
}

fn check_function(declaration: &str, body: &[&str]) -> Vec<String> {
    let mut seen = FxHashSet::default();
    let code = body.iter().filter(|line| is_code(line)).map(|line| without_comment(line));
    let used: FxHashSet<&str> = code.flat_map(listing::names).filter(|name| !seen.insert(*name)).collect();
    // Each value becomes a variable, so that the checks outlive a renumbering.
    let mut variables = FxHashMap::default();
    let mut capture = |name: &str| {
        if !used.contains(name.strip_prefix('%').and(Some(name))?) {
            return Some("{{%[0-9]+}}".into());
        }
        let next = variables.len();
        let variable = *variables.entry(name.to_owned()).or_insert(next);
        Some(if variable == next { format!("[[V{variable}:%[0-9]+]]") } else { format!("[[V{variable}]]") })
    };
    let pattern = |line: &&str| match line {
        _ if is_code(line) => {
            let mut pattern = String::new();
            listing::push_renamed(&mut pattern, &escape(without_comment(line)), &mut capture);
            pattern
        }
        _ if line.starts_with("//") => String::new(),
        _ => escape(line),
    };
    [vec![format!("-LABEL: {}", escape(declaration))], consecutive(body.iter().map(pattern), true)].concat()
}

/// Directives for lines in a row. An empty pattern is a line that goes unchecked.
fn consecutive(patterns: impl Iterator<Item = String>, mut follows_checked_line: bool) -> Vec<String> {
    let directive = |pattern: String| {
        let is_next = std::mem::replace(&mut follows_checked_line, !pattern.trim().is_empty());
        let suffix = if is_next { "-NEXT: " } else { ": " };
        let indent = if pattern.starts_with(' ') { "  " } else { "" };
        follows_checked_line.then(|| format!("{suffix:8}{indent}{}", pattern.trim()))
    };
    patterns.filter_map(directive).collect()
}

/// Text as a pattern that matches only that text, and is neither a RUN line nor a variable.
fn escape(text: &str) -> String {
    text.replace("{{", "{{[{][{]}}").replace("[[", "{{\\[\\[}}").replace("RUN:", "RUN{{:}}")
}
