//! What a pass changed in a function, as a unified diff.

use std::fmt::{self, Write};
use std::hash::Hash;

use anstyle::{AnsiColor, Style};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use similar::algorithms::{Capture, Compact, Replace, patience};
use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, DiffOp, group_diff_ops};

use crate::cli::listing::{self, Listing};

const CONTEXT_LINES: usize = 2;

/// What to call the numbers of a listing that need another name.
type Names = FxHashMap<u32, Name>;

/// What a value or a block is called: by the number that it had, or by its place among those that are new.
#[derive(Clone, Copy)]
struct Name {
    prefix: &'static str,
    number: u32,
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.prefix)?;
        self.number.fmt(out)
    }
}

/// The diff from `old`, which is `None` for a function that the pass added.
///
/// Both sides use the numbers of `old`, and what is new is named `%new1` or `bb_new1`.
pub fn render(title: &str, old: Option<&Listing>, new: &Listing, color: bool) -> String {
    let before: Vec<&str> = old.into_iter().flat_map(code).collect();
    let after = old.map(|old| with_old_names(old, new));
    let after: Vec<&str> =
        after.as_deref().map_or_else(|| code(new).collect(), |text| text.lines().collect());
    let mut text = String::new();
    let mut push = |style: Style, mark: &str, line: &str| match color {
        true => _ = writeln!(text, "{style}{mark}{line}{style:#}"),
        false => text.extend([mark, line, "\n"]),
    };
    push(Style::new().bold(), "*** ", title);
    for hunk in group_diff_ops(changes(&before, &after), CONTEXT_LINES) {
        push(AnsiColor::Cyan.on_default(), "", &UnifiedHunkHeader::new(&hunk).to_string());
        for change in hunk.iter().flat_map(|edit| edit.iter_changes(&before, &after)) {
            let (style, mark) = match change.tag() {
                ChangeTag::Insert => (AnsiColor::Green.on_default(), "+"),
                ChangeTag::Delete => (AnsiColor::Red.on_default(), "-"),
                ChangeTag::Equal => (Style::new(), " "),
            };
            push(style, mark, change.value());
        }
    }
    text + "\n"
}

/// `TextDiff` would link every algorithm that the library has, which is a sixth of the whole binary.
fn changes(before: &[&str], after: &[&str]) -> Vec<DiffOp> {
    // The algorithm hashes and compares each line several times, which is quicker with a number in its place.
    let mut distinct = IndexSet::with_capacity_and_hasher(before.len() + after.len(), FxBuildHasher);
    let [before, after] = &[before, after]
        .map(|lines| lines.iter().map(|line| distinct.insert_full(line).0 as u32).collect::<Vec<_>>());
    let mut edits = Compact::new(Replace::new(Capture::new()), before, after);
    let Ok(()) = patience::diff(&mut edits, before, 0..before.len(), after, 0..after.len());
    edits.into_inner().into_inner().into_ops()
}

fn old_names<Id: Copy + Eq + Hash>(
    old: &[(Id, u32)],
    new: &[(Id, u32)],
    [old_prefix, new_prefix]: [&'static str; 2],
) -> Names {
    let old_numbers: FxHashMap<Id, u32> = old.iter().copied().collect();
    let (mut names, mut fresh) = (Names::with_capacity_and_hasher(new.len(), FxBuildHasher), 0);
    for (id, number) in new {
        match old_numbers.get(id) {
            Some(old) if old == number => {}
            Some(&old) => _ = names.insert(*number, Name { prefix: old_prefix, number: old }),
            None => {
                fresh += 1;
                names.insert(*number, Name { prefix: new_prefix, number: fresh });
            }
        }
    }
    names
}

/// The lines of a function without their comments, which repeat numbers.
fn code(listing: &Listing) -> impl Iterator<Item = &str> {
    listing.text.lines().map(listing::without_comment).filter(|line| !line.is_empty())
}

/// The code of `new`, with the names that its values and blocks had in `old`.
fn with_old_names(old: &Listing, new: &Listing) -> String {
    let values = old_names(&old.values, &new.values, ["%", "%new"]);
    let blocks = old_names(&old.blocks, &new.blocks, ["bb", "bb_new"]);
    let old_name = |name: &str| match name.strip_prefix('%') {
        Some(digits) => values.get(&digits.parse().ok()?),
        None => blocks.get(&name.trim_prefix("bb").parse().ok()?),
    };
    let mut text = String::with_capacity(new.text.len());
    for line in code(new) {
        listing::push_renamed(&mut text, line, |name| old_name(name).filter(|_| listing::is_code(line)));
        text.push('\n');
    }
    text
}
