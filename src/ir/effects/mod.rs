//! The effects listed at the top of a function's body.

mod path;
mod side;
mod syntax;
#[cfg(test)]
mod tests;

use std::sync::OnceLock;

pub use path::{InvalidPath, Path, Projection};
pub use side::{ArgumentEffects, EffectSet, SideEffects};

use super::Symbol;
use super::pool::Pool;

// Few functions have effects of their own, so the others share the memory, the parsing and the spelling.
static BY_LINES: Pool<Content> = Pool::new();
static BY_MEANING: Pool<Content> = Pool::new();

/// Where a function lets a part of an argument go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Destination {
    /// `noescape`
    Nowhere,
    /// `-> %r.path`, or `=> %r.path` if nothing else can be at that place of the result.
    Result {
        /// The place in the result.
        path: Path,
        /// Whether only the argument gets there.
        is_exclusive: bool,
    },
    /// `-> %2.path`
    Argument {
        /// The receiving argument.
        index: usize,
        /// The place in it.
        path: Path,
    },
}

/// A promise about where a part of an argument can go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EscapeEffect {
    /// The argument. Indirect results come first.
    pub argument: usize,
    /// The parts of the argument that the promise is about.
    pub pattern: Path,
    /// Where they go.
    pub destination: Destination,
    /// Whether the programmer wrote it (`!`), so that no analysis replaces it.
    pub is_declared: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Meaning {
    /// Sorted by argument.
    escapes: Vec<EscapeEffect>,
    side: Option<SideEffects>,
}

/// One of the two is set from the start, and the other follows from it when it is needed.
#[derive(Debug, Default)]
struct Content {
    lines: OnceLock<Vec<Symbol>>,
    meaning: OnceLock<Meaning>,
}

/// A function's effect lines, such as `[%0: noescape **]` and `[global: read]`.
///
/// Lines are printed as they were read until their meaning changes. If one of them can't be
/// understood, none promises anything.
#[derive(Clone, Debug, Default)]
pub struct Effects(Option<&'static Content>);

impl Effects {
    /// The effects given by these lines, each without its brackets.
    pub fn from_lines(lines: Vec<Symbol>) -> Self {
        let is_same = |other: &Content| other.lines.get() == Some(&lines);
        let make = || Content { lines: lines.clone().into(), ..Content::default() };
        Self((!lines.is_empty()).then(|| &BY_LINES.intern(&lines, is_same, make).value))
    }

    fn from_meaning(escapes: &[EscapeEffect], side: Option<&SideEffects>) -> Self {
        let is_same = |other: &Content| {
            other.meaning.get().is_some_and(|it| it.escapes == escapes && it.side.as_ref() == side)
        };
        let meaning = || Meaning { escapes: escapes.to_vec(), side: side.cloned() };
        let make = || Content { meaning: meaning().into(), ..Content::default() };
        Self(Some(&BY_MEANING.intern(&(escapes, side), is_same, make).value))
    }

    /// The lines to print, each without its brackets.
    pub fn lines(&self) -> &[Symbol] {
        let Some(content) = &self.0 else { return &[] };
        content.lines.get_or_init(|| content.meaning.get().map_or_default(syntax::spell))
    }

    fn meaning(&self) -> Option<&Meaning> {
        let content = self.0.as_ref()?;
        Some(content.meaning.get_or_init(|| syntax::parse(self.lines()).unwrap_or_default()))
    }

    /// The promises about escaping, in the order of the arguments.
    pub fn escapes(&self) -> &[EscapeEffect] {
        self.meaning().map_or(&[], |meaning| &meaning.escapes)
    }

    /// The side effects, if they are stated.
    pub fn side_effects(&self) -> Option<&SideEffects> {
        self.meaning()?.side.as_ref()
    }

    /// These effects with other promises about escaping.
    #[must_use]
    pub fn with_escapes(&self, mut escapes: Vec<EscapeEffect>) -> Self {
        escapes.sort_by_key(|effect| effect.argument);
        if escapes == self.escapes() {
            return self.clone();
        }
        Self::from_meaning(&escapes, self.side_effects())
    }

    /// These effects with other side effects.
    #[must_use]
    pub fn with_side_effects(&self, side: Option<SideEffects>) -> Self {
        if side.as_ref() == self.side_effects() {
            return self.clone();
        }
        Self::from_meaning(self.escapes(), side.as_ref())
    }
}

/// Effects are equal if they mean the same, however they are spelled.
impl PartialEq for Effects {
    fn eq(&self, other: &Self) -> bool {
        self.escapes() == other.escapes() && self.side_effects() == other.side_effects()
    }
}

impl Eq for Effects {}
