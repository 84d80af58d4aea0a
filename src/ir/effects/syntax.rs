//! The text of effect lines.

use std::fmt::{self, Write};

use super::{ArgumentEffects, Destination, EffectSet, EscapeEffect, Meaning, Path};
use crate::ir::Symbol;

/// Effects are stored for every argument up to the last one named, so a short line must not name a huge one.
const MAX_ARGUMENTS: usize = 1024;

pub(super) fn parse(lines: &[Symbol]) -> Option<Meaning> {
    let mut meaning = Meaning::default();
    for line in lines {
        let (subject, items) = line.split_once(':')?;
        let mut items = items.split(',').map(str::trim).filter(|item| !item.is_empty());
        if subject.trim() == "global" {
            let side = meaning.side.get_or_insert_default();
            for item in items {
                side.global |= EffectSet::NAMED.iter().find(|(_, name)| *name == item)?.0;
            }
        } else {
            let argument = parse_argument(subject)?;
            items.try_for_each(|item| parse_item(argument, item, &mut meaning))?;
        }
    }
    meaning.escapes.sort_by_key(|effect| effect.argument);
    Some(meaning)
}

fn parse_argument(text: &str) -> Option<usize> {
    text.trim().strip_prefix('%')?.parse().ok().filter(|&index| index < MAX_ARGUMENTS)
}

fn parse_path(text: &str) -> Option<Path> {
    text.trim().parse().ok()
}

fn parse_item(argument: usize, item: &str, meaning: &mut Meaning) -> Option<()> {
    let (word, rest) =
        item.split_at(item.find(|each: char| !each.is_ascii_lowercase()).unwrap_or(item.len()));
    if let Some(&(effect, _)) = EffectSet::NAMED[..4].iter().find(|(_, name)| *name == word) {
        let effects = ArgumentEffects::at(effect, parse_path(rest)?);
        meaning.side.get_or_insert_default().add_to_argument(argument, &effects);
        return Some(());
    }
    let (is_declared, rest) = rest.strip_prefix('!').map_or((false, rest), |rest| (true, rest));
    let (pattern, destination) = match word {
        "noescape" => (rest, Destination::Nowhere),
        "escape" => {
            let exclusive = rest.split_once("=>");
            let (pattern, target) = exclusive.or_else(|| rest.split_once("->"))?;
            let (target, path) = target.split_once('.').unwrap_or((target, ""));
            let path = parse_path(path)?;
            match target.trim() {
                "%r" => (pattern, Destination::Result { path, is_exclusive: exclusive.is_some() }),
                other => (pattern, Destination::Argument { index: parse_argument(other)?, path }),
            }
        }
        _ => return None,
    };
    meaning.escapes.push(EscapeEffect { argument, pattern: parse_path(pattern)?, destination, is_declared });
    Some(())
}

/// Writes `path` behind `separator`, unless it is empty.
fn write_path(out: &mut impl Write, separator: char, path: Path) -> fmt::Result {
    if path.is_empty() { Ok(()) } else { write!(out, "{separator}{path}") }
}

impl fmt::Display for EscapeEffect {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if self.destination == Destination::Nowhere { "noescape" } else { "escape" })?;
        out.write_str(if self.is_declared { "!" } else { "" })?;
        write_path(out, ' ', self.pattern)?;
        match self.destination {
            Destination::Nowhere => Ok(()),
            Destination::Result { path, is_exclusive } => {
                out.write_str(if is_exclusive { " => %r" } else { " -> %r" })?;
                write_path(out, '.', path)
            }
            Destination::Argument { index, path } => {
                write!(out, " -> %{index}")?;
                write_path(out, '.', path)
            }
        }
    }
}

fn names(effects: EffectSet) -> impl Iterator<Item = &'static str> {
    EffectSet::NAMED.into_iter().filter(move |(effect, _)| effects.has_any(*effect)).map(|(_, name)| name)
}

pub(super) fn spell(meaning: &Meaning) -> Vec<Symbol> {
    let side = meaning.side.as_ref().map_or(&[][..], |side| side.arguments());
    let count = side.len().max(meaning.escapes.last().map_or(0, |effect| effect.argument + 1));
    let (mut escapes, mut lines) = (meaning.escapes.iter().peekable(), Vec::new());
    let mut line = String::with_capacity(128);
    for argument in 0..count {
        line.clear();
        // Writing to a string can't fail.
        let mut add = |item: fmt::Arguments| {
            let _ =
                if line.is_empty() { write!(line, "%{argument}: {item}") } else { write!(line, ", {item}") };
        };
        while let Some(effect) = escapes.next_if(|effect| effect.argument == argument) {
            add(format_args!("{effect}"));
        }
        for (effect, path) in side.get(argument).into_iter().flat_map(ArgumentEffects::iter) {
            names(effect).for_each(|name| add(format_args!("{name} {path}")));
        }
        lines.extend((!line.is_empty()).then(|| Symbol::new(&line)));
    }
    if let Some(side) = &meaning.side {
        lines.push(Symbol::new(&format!("global: {}", names(side.global).collect::<Vec<_>>().join(","))));
    }
    lines
}
