//! How the values of a type are copied, destroyed and held.

mod abilities;
mod measure;
mod parts;

pub(super) use abilities::Abilities;
pub(super) use measure::Measured;

use super::generics::Traits;

/// What is known of a type's values. In each field `None` is "unknown", and each method answers whether
/// something is *known* to hold, so `!is_trivial()` does not mean non-trivial.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Layout {
    /// Copying and destroying it do nothing. A `@noescape` closure is not trivial.
    pub trivial: Option<bool>,
    /// It can be held in an SSA value.
    pub loadable: Option<bool>,
    /// It is one strong reference, on which `strong_retain` works. An `Optional` of one is not.
    pub reference: Option<bool>,
    /// It can be copied.
    pub copyable: Option<bool>,
    /// It is a struct or enum with a `deinit` of its own.
    pub deinit: Option<bool>,
    /// It, or a value stored inline in it, is a struct or enum with a `deinit`.
    pub deinit_inside: Option<bool>,
    /// The number of scalars and enums that its structs and tuples come down to, saturating.
    pub leaves: Option<u32>,
}

impl Layout {
    /// Nothing is known.
    pub const UNKNOWN: Self = Self {
        trivial: None,
        loadable: None,
        reference: None,
        copyable: None,
        deinit: None,
        deinit_inside: None,
        leaves: None,
    };
    const TRIVIAL: Self = Self {
        trivial: Some(true),
        loadable: Some(true),
        reference: Some(false),
        copyable: Some(true),
        deinit: Some(false),
        deinit_inside: Some(false),
        leaves: Some(1),
    };
    const MANAGED: Self = Self { trivial: Some(false), ..Self::TRIVIAL };
    const REFERENCE: Self = Self { reference: Some(true), ..Self::MANAGED };
    const IN_MEMORY: Self = Self { loadable: Some(false), ..Self::MANAGED };

    /// Whether it is known to be trivial.
    pub fn is_trivial(self) -> bool {
        self.trivial == Some(true)
    }

    /// Whether it is known not to be trivial.
    pub fn is_nontrivial(self) -> bool {
        self.trivial == Some(false)
    }

    /// Whether it is known to be loadable.
    pub fn is_loadable(self) -> bool {
        self.loadable == Some(true)
    }

    /// Whether it is known to be address-only.
    pub fn is_address_only(self) -> bool {
        self.loadable == Some(false)
    }

    /// Whether it is known to be one strong reference.
    pub fn is_reference(self) -> bool {
        self.reference == Some(true)
    }

    /// Whether it is known to be copyable.
    pub fn is_copyable(self) -> bool {
        self.copyable == Some(true)
    }

    /// Whether it is known to be noncopyable.
    pub fn is_noncopyable(self) -> bool {
        self.copyable == Some(false)
    }

    /// Whether it is known to be a struct or enum with a `deinit`.
    pub fn has_deinit(self) -> bool {
        self.deinit == Some(true)
    }

    /// Whether destroying it might run the `deinit` of a struct or enum stored inline in it.
    pub fn may_have_deinit(self) -> bool {
        self.deinit_inside != Some(false)
    }

    /// Takes in a value stored inside this one.
    fn include(&mut self, part: Self) {
        self.trivial = both(self.trivial, part.trivial);
        self.loadable = both(self.loadable, part.loadable);
        self.deinit_inside =
            both(self.deinit_inside.map(|it| !it), part.deinit_inside.map(|it| !it)).map(|it| !it);
    }

    fn from_traits(traits: Traits) -> Self {
        match traits {
            Traits { is_class: true, .. } => Self::REFERENCE,
            Traits { may_be_noncopyable: true, .. } => Self::IN_MEMORY.noncopyable(None),
            Traits { is_incomplete: true, .. } => {
                Self { trivial: None, loadable: None, reference: None, ..Self::TRIVIAL }
            }
            Traits { is_trivial: true, .. } => Self { trivial: None, ..Self::IN_MEMORY },
            _ => Self::IN_MEMORY,
        }
    }

    fn noncopyable(self, deinit: Option<bool>) -> Self {
        Self { trivial: Some(false), copyable: Some(false), deinit, deinit_inside: deinit, ..self }
    }
}

/// Conjunction, where `None` is unknown.
fn both(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    if left == Some(false) || right == Some(false) { Some(false) } else { left.and(right) }
}
