//! The attributes of a function type or of one of its parameters.

use std::fmt;
use std::ops::Deref;
use std::sync::{LazyLock, OnceLock};

use smallvec::SmallVec;

use super::{Convention, Representation};
use crate::ir::Symbol;
use crate::ir::intern::{Interner, identity_by_address};

static LISTS: Interner<AttributeList> = Interner::new(128);

/// An interned list of attributes. A module has few distinct ones, so what they mean is worked out once.
#[derive(Clone, Copy)]
pub struct Attributes(pub(super) &'static AttributeList);

pub(super) struct AttributeList {
    symbols: Box<[Symbol]>,
    sorted: OnceLock<Attributes>,
    /// The last convention of a parameter that is named.
    pub convention: Convention,
    /// The name in `@convention(name)`.
    pub convention_name: Option<&'static str>,
    pub representation: Representation,
    pub is_noescape: bool,
    pub is_async: bool,
    pub is_coroutine: bool,
}

impl AttributeList {
    fn new(symbols: &[Symbol]) -> Self {
        let texts = || symbols.iter().map(|symbol| symbol.as_str());
        let convention_name = texts()
            .find_map(|text| text.strip_prefix("@convention("))
            .and_then(|inside| inside.split([':', ',', ')']).next());
        Self {
            symbols: symbols.into(),
            sorted: OnceLock::new(),
            convention: texts().rev().find_map(Convention::from_attribute).unwrap_or(Convention::Unowned),
            convention_name,
            representation: match convention_name {
                None | Some("swift" | "thick") => Representation::Thick,
                Some("block") => Representation::Block,
                Some(_) => Representation::Thin,
            },
            is_noescape: texts().any(|text| text == "@noescape"),
            is_async: texts().any(|text| text == "@async"),
            is_coroutine: texts().any(|text| text.starts_with("@yield_")),
        }
    }
}

impl Attributes {
    /// The list of these attributes, each with its `@`.
    pub fn new(symbols: &[Symbol]) -> Self {
        Self(LISTS.intern(symbols, |other| *other.symbols == *symbols, || AttributeList::new(symbols)))
    }

    /// Whether `attribute` is among them.
    pub fn has(self, attribute: &str) -> bool {
        self.iter().any(|other| *other == attribute)
    }

    /// These, followed by `others`.
    pub fn with(self, others: impl IntoIterator<Item = Symbol>) -> Self {
        self.iter().copied().chain(others).collect()
    }

    /// Those that are not `unwanted`.
    pub fn without(self, unwanted: impl Fn(&str) -> bool) -> Self {
        if !self.iter().any(|attribute| unwanted(attribute)) {
            return self;
        }
        self.iter().copied().filter(|attribute| !unwanted(attribute)).collect()
    }

    /// The attributes of a function in printing order, without repeats.
    pub fn sorted(self) -> Self {
        const ORDER: [&str; 11] = [
            "@yield_",
            "@differentiable",
            "@convention",
            "@caller_isolated",
            "@isolated",
            "@pseudogeneric",
            "@noescape",
            "@unimplementable",
            "@Sendable",
            "@async",
            "@callee_",
        ];
        *self.0.sorted.get_or_init(|| {
            let mut symbols = self.to_vec();
            symbols.sort_by_key(|attribute| ORDER.iter().position(|start| attribute.starts_with(start)));
            symbols.dedup();
            Self::new(&symbols)
        })
    }
}

impl Default for Attributes {
    fn default() -> Self {
        static NONE: LazyLock<Attributes> = LazyLock::new(|| Attributes::new(&[]));
        *NONE
    }
}

impl FromIterator<Symbol> for Attributes {
    fn from_iter<I: IntoIterator<Item = Symbol>>(symbols: I) -> Self {
        Self::new(&SmallVec::<Symbol, 8>::from_iter(symbols))
    }
}

impl Deref for Attributes {
    type Target = [Symbol];

    fn deref(&self) -> &[Symbol] {
        &self.0.symbols
    }
}

identity_by_address!(Attributes);

impl fmt::Debug for Attributes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.symbols.fmt(out)
    }
}
