//! The types that a mangled symbol names, each with its module.
//!
//! A symbol is in postfix: `3Lib5PointV` is a module, a name, and the mark of a struct. Later parts refer back to
//! earlier ones by number, and names to earlier words, so those are counted. All else is stepped over.

mod abbreviations;
mod cursor;
mod reader;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use reader::Reader;

/// How many words of a symbol can be referred back to: one for each letter.
pub(crate) const MAX_WORDS: usize = 26;

/// Longer names are not told apart, as a symbol can repeat one at little cost.
const MAX_NAME_BYTES: usize = 256;

/// The module of whatever comes from a C header.
pub(super) const C_MODULE: &str = "__C";

/// Stands for the module of a type that is declared in a function.
pub(super) const LOCAL: &str = "<local>";

/// Stands for every name that is too long or is mangled as Punycode, and for a module that is not known.
const OBSCURE: &str = "?";

/// A name, which is put together if it refers to earlier words.
pub(super) type Name<'a> = Cow<'a, str>;

/// What follows the prefix of a symbol that is mangled. Embedded Swift has its own prefix.
pub(crate) fn mangled_part(symbol: &str) -> Option<&str> {
    ["$s", "$S", "$e"].iter().find_map(|prefix| symbol.strip_prefix(prefix))
}

/// A name as [`for_each_type`] gives it. A nested type's path stays as it is, and so matches none.
pub(super) fn as_mangled(name: &str) -> &str {
    let name = name.strip_circumfix('`', '`').unwrap_or(name);
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
    if is_plain && name.len() <= MAX_NAME_BYTES { name } else { OBSCURE }
}

/// The name under which [`for_each_type`] gives a type that an extension adds to another module's.
pub(super) fn in_extension(name: &str) -> String {
    format!(".{}", as_mangled(name))
}

/// Shows `visit` the module and the name of each type or protocol in some symbols that is at the top level, in a
/// function, or [in an extension](in_extension).
pub(super) fn for_each_type<'a>(
    symbols: impl Iterator<Item = &'a str>,
    visit: impl FnMut(Name<'a>, Name<'a>),
) {
    let mut reader = Reader::new(visit);
    symbols.filter_map(mangled_part).for_each(|symbol| reader.read(symbol));
}

/// Words start at anything but a digit or `_`, and end before `_` or where capitals begin.
pub(crate) fn words(identifier: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = identifier.as_bytes();
    let ends_word = |&at: &usize| {
        bytes[at] == b'_' || (bytes[at].is_ascii_uppercase() && !bytes[at - 1].is_ascii_uppercase())
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = (end..bytes.len()).find(|&at| bytes[at] != b'_' && !bytes[at].is_ascii_digit())?;
        end = (start + 1..bytes.len()).find(ends_word).unwrap_or(bytes.len());
        Some(start..end)
    })
}
