//! Types as they are spelled in the text.

use std::fmt;

use memchr::{memchr, memmem};

use super::Symbol;
use super::pool::{Pool, Pooled, identity_by_contents};
use super::types::{Type, TypeMemo};

static WRITTEN_TYPES: Pool<WrittenTypeData> = Pool::new();

/// Turns the text of a type into its structure.
pub type TypeParser = fn(&str) -> Option<Type>;

struct WrittenTypeData {
    text: &'static str,
    parser: TypeParser,
    parsed: TypeMemo,
    may_have_local_types: bool,
    may_be_generic: bool,
}

/// The spelling of a type or of a substitution list, without the `$`.
///
/// Spelling is not identity: compare types after resolving them. The text is parsed on first use,
/// because most runs never look inside most types.
#[derive(Clone, Copy)]
pub struct WrittenType(&'static Pooled<WrittenTypeData>);

identity_by_contents!(WrittenType, |first: WrittenType, second: WrittenType| first.text() == second.text());

/// A type that exists only below the instruction or argument that defines it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LocalType {
    /// An opened existential or a pack element, by its UUID.
    Opened(Symbol),
    /// The dynamic type of `self`.
    DynamicSelf,
}

impl WrittenType {
    /// The type spelled `text`, to be parsed by `parser` when it is needed.
    pub fn new(text: &str, parser: TypeParser) -> Self {
        let make = || WrittenTypeData {
            text: Box::leak(text.into()),
            parser,
            parsed: TypeMemo::new(),
            may_be_generic: memchr::memchr_iter(b'<', text.as_bytes())
                .any(|at| !ends_in_type_name(&text[..at])),
            may_have_local_types: memchr::memchr_iter(b'@', text.as_bytes())
                .any(|at| matches!(text.as_bytes()[at + 1..], [b'd', ..] | [b'o', b'p', ..] | [b'p', ..])),
        };
        Self(WRITTEN_TYPES.intern(text, |other| other.text == text, make))
    }

    /// The spelling.
    pub fn text(self) -> &'static str {
        self.0.value.text
    }

    /// The structure, with no name resolved; `None` if the text is not a type.
    pub fn parsed(self) -> Option<Type> {
        self.0.value.parsed.get_or(|| (self.0.value.parser)(self.text()))
    }

    /// Whether it is worth asking for [`local_types`](Self::local_types).
    pub(super) fn may_have_local_types(self) -> bool {
        self.0.value.may_have_local_types
    }

    /// Whether the text may declare generic parameters. It takes no parsing, and "no" is certain.
    pub(crate) fn may_be_generic(self) -> bool {
        self.0.value.may_be_generic
    }

    /// Whether this spells an address.
    pub fn is_address(self) -> bool {
        self.text().starts_with('*')
    }

    /// Whether this spells a function type that is marked with `attribute`. It takes no parsing.
    pub(crate) fn has_function_attribute(self, attribute: &str) -> bool {
        // The function's own attributes end where its parameters begin.
        let words = self.text().as_bytes().split(|&byte| byte == b' ').enumerate();
        words
            .take_while(|(index, word)| *index == 0 || !word.starts_with(b"("))
            .any(|(_, word)| word == attribute.as_bytes())
    }

    /// The local types that the text mentions, in order and with repeats.
    pub fn local_types(self) -> impl Iterator<Item = LocalType> {
        let text = if self.may_have_local_types() { self.text() } else { "" };
        memchr::memchr_iter(b'@', text.as_bytes()).filter_map(move |at| {
            let rest = &text[at + 1..];
            if rest.starts_with("dynamic_self") {
                return Some(LocalType::DynamicSelf);
            }
            let rest = rest.strip_prefix("opened(").or_else(|| rest.strip_prefix("pack_element("))?;
            let uuid = rest.trim_start().strip_prefix('"')?;
            Some(LocalType::Opened(Symbol::new(&uuid[..memchr(b'"', uuid.as_bytes())?])))
        })
    }

    /// This type with the opened type `from` renamed to `to`, both given by UUID.
    pub fn with_opened_type_renamed(self, from: Symbol, to: Symbol) -> Self {
        match memmem::find(self.text().as_bytes(), from.as_bytes()) {
            Some(_) => Self::new(&self.text().replace(from.as_str(), &to), self.0.value.parser),
            None => self,
        }
    }
}

/// Whether a `<` after this text opens the arguments of a type, which it does not after an attribute or a keyword.
fn ends_in_type_name(text: &str) -> bool {
    let mut start = text.as_bytes();
    while let [rest @ .., last] = start
        && (last.is_ascii_alphanumeric() || matches!(last, b'_' | b'.' | b'$' | 0x80..))
    {
        start = rest;
    }
    text[start.len()..].starts_with(|first: char| first.is_ascii_uppercase())
        && !start.trim_ascii_end().ends_with(b"@")
}

impl fmt::Display for WrittenType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.text())
    }
}

impl fmt::Debug for WrittenType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "${self}")
    }
}
