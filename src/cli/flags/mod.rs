//! Parsing flags as `sil-opt` does, on top of clap.

mod table;

use std::ffi::OsString;

use anyhow::{Result, anyhow};
use clap::{Arg, ArgMatches, Command};

pub use table::command;

/// A flag or a pass that this tool lacks.
#[derive(Debug, thiserror::Error)]
#[error("unknown {kind} '{name}'; {advice}")]
pub struct Unknown {
    kind: &'static str,
    name: String,
    advice: String,
}

impl Unknown {
    /// The error for `prefix` and `name`, which suggests the nearest of `known`.
    pub fn new<'a>(
        kind: &'static str,
        prefix: &str,
        name: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Self {
        let likeness = |other: &str| {
            let start_bonus = if name.len() > 3 && other.starts_with(name) { 0.5 } else { 0.0 };
            strsim::normalized_damerau_levenshtein(name, other) + start_bonus
        };
        let nearest = known.map(|other| (likeness(other), other)).max_by(|a, b| a.0.total_cmp(&b.0));
        let advice = match nearest.filter(|&(likeness, _)| likeness > 0.6) {
            Some((_, other)) => format!("did you mean '{prefix}{other}'?"),
            None => "--help lists those that exist".to_owned(),
        };
        Self { kind, name: format!("{prefix}{name}"), advice }
    }
}

/// What the arguments ask for.
pub enum Parsed {
    /// A run.
    Matches(ArgMatches),
    /// The help or the version.
    Text(String),
}

/// Parses the arguments that follow the command's name.
pub fn parse(arguments: &[OsString]) -> Result<Parsed> {
    let command = command();
    let subcommand = arguments.first().and_then(|name| command.find_subcommand(name));
    let arguments = with_two_dashes(arguments, subcommand.unwrap_or(&command))?;
    match command.no_binary_name(true).bin_name("sil-opt-rs").try_get_matches_from(arguments) {
        Ok(matches) => Ok(Parsed::Matches(matches)),
        Err(error) if error.use_stderr() => {
            Err(anyhow!("{}", error.to_string().trim_start_matches("error: ").trim_end()))
        }
        Err(text) => Ok(Parsed::Text(text.to_string())),
    }
}

/// Rewrites `-name` to `--name`, since clap has no long flags with one dash.
fn with_two_dashes(arguments: &[OsString], command: &Command) -> Result<Vec<OsString>, Unknown> {
    let mut rewritten = Vec::new();
    let mut rest = arguments.iter().cloned();
    while let Some(argument) = rest.next() {
        let text = argument.to_string_lossy();
        let body = text.trim_start_matches('-');
        if text == "--" {
            rewritten.extend(std::iter::once(argument).chain(rest));
            break;
        } else if body.len() == text.len() || body.is_empty() {
            rewritten.push(argument);
            continue;
        }
        let (name, has_value) = body.split_once('=').map_or((body, false), |(name, _)| (name, true));
        let flag = command.get_arguments().find(|flag| long_names(flag).any(|other| other == name));
        let short = command.get_arguments().find(|flag| flag.get_short().is_some_and(|c| is_short(c, name)));
        let mut spelled = OsString::from(if flag.is_some() && !text.starts_with("--") { "-" } else { "" });
        spelled.push(&argument);
        let Some(found) = flag.or(short) else {
            return Err(unknown_flag(name, command));
        };
        let is_joined = has_value || (flag.is_none() && name.len() > 1);
        let needs_value = found.get_action().takes_values() && found.get_num_args().is_none();
        rewritten.push(spelled);
        rewritten.extend(if needs_value && !is_joined { rest.next() } else { None });
    }
    Ok(rewritten)
}

fn unknown_flag(name: &str, command: &Command) -> Unknown {
    let mut unknown = Unknown::new("flag or pass", "-", name, command.get_arguments().flat_map(long_names));
    if matches!(name, "default" | "O" | "Osize" | "Onone" | "diagnostics") {
        unknown.advice = "the only pipeline here is -passes=default".to_owned();
    }
    unknown
}

/// Whether `-name` is the short flag `-letter`. Only `-IDIR`, `-FDIR` and `-jN` join their value,
/// since `-onone-simplification` must not pass for `-o none-simplification`.
fn is_short(letter: char, name: &str) -> bool {
    name.strip_prefix(letter).is_some_and(|value| match letter {
        'I' | 'F' => true,
        'j' => value.bytes().all(|byte| byte.is_ascii_digit()),
        _ => value.is_empty(),
    })
}

fn long_names(flag: &Arg) -> impl Iterator<Item = &str> {
    flag.get_long().into_iter().chain(flag.get_all_aliases().unwrap_or_default())
}
