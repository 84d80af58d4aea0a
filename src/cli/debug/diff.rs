//! What a pass changed in a function, as a unified diff.

use std::fmt::Write;
use std::hash::Hash;

use anstyle::{AnsiColor, Style};
use rustc_hash::FxHashMap;
use similar::algorithms::{Capture, Compact, Replace, patience};
use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, DiffOp, group_diff_ops};

use crate::cli::listing::{self, Listing};

const CONTEXT_LINES: usize = 2;

type Names = FxHashMap<String, String>;

/// The diff from `old`, which is `None` for a function that the pass added.
///
/// Both sides use the numbers of `old`, and what is new is named `%new1` or `bb_new1`.
pub fn render(title: &str, old: Option<&Listing>, new: &Listing, color: bool) -> String {
    let mut names = Names::default();
    if let Some(old) = old {
        add_old_names(&old.values, &new.values, ["%", "%new"], &mut names);
        add_old_names(&old.blocks, &new.blocks, ["bb", "bb_new"], &mut names);
    }
    let before = old.map(|old| code(old, &Names::default())).unwrap_or_default();
    let after = code(new, &names);
    let (before, after): (Vec<&str>, Vec<&str>) = (before.lines().collect(), after.lines().collect());
    let mut text = String::new();
    let mut push = |style: Style, line: &str| {
        let style = if color { style } else { Style::new() };
        let _ = writeln!(text, "{style}{line}{style:#}");
    };
    push(Style::new().bold(), &format!("*** {title}"));
    for hunk in group_diff_ops(changes(&before, &after), CONTEXT_LINES) {
        push(AnsiColor::Cyan.on_default(), &UnifiedHunkHeader::new(&hunk).to_string());
        for change in hunk.iter().flat_map(|edit| edit.iter_changes(&before, &after)) {
            let style = match change.tag() {
                ChangeTag::Insert => AnsiColor::Green.on_default(),
                ChangeTag::Delete => AnsiColor::Red.on_default(),
                ChangeTag::Equal => Style::new(),
            };
            push(style, &format!("{}{}", change.tag(), change.value()));
        }
    }
    text + "\n"
}

/// `TextDiff` would link every algorithm that the library has, which is a sixth of the whole binary.
fn changes(before: &[&str], after: &[&str]) -> Vec<DiffOp> {
    let mut edits = Compact::new(Replace::new(Capture::new()), before, after);
    let Ok(()) = patience::diff(&mut edits, before, 0..before.len(), after, 0..after.len());
    edits.into_inner().into_inner().into_ops()
}

/// Maps the printed name of each of `new` to the name that it had in `old`, or to a fresh one.
fn add_old_names<Id: Copy + Eq + Hash>(
    old: &[(Id, u32)],
    new: &[(Id, u32)],
    [prefix, fresh_prefix]: [&str; 2],
    names: &mut Names,
) {
    let old_numbers: FxHashMap<Id, u32> = old.iter().copied().collect();
    let mut fresh = 0;
    for (id, number) in new {
        let name = old_numbers.get(id).map(|old| format!("{prefix}{old}")).unwrap_or_else(|| {
            fresh += 1;
            format!("{fresh_prefix}{fresh}")
        });
        names.insert(format!("{prefix}{number}"), name);
    }
}

/// A function without its comments, which repeat numbers, and with these names.
fn code(listing: &Listing, names: &Names) -> String {
    let mut text = String::new();
    for line in listing.text.lines().map(listing::without_comment).filter(|line| !line.is_empty()) {
        let new_name = |name: &str| names.get(name).filter(|_| listing::is_code(line));
        text.extend([&listing::rename(line, new_name), "\n"]);
    }
    text
}
