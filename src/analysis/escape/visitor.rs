//! What a walk carries along, and how a client steers it.

use crate::ir::effects::Path;
use crate::ir::types::Type;
use crate::ir::{Use, Value};

/// Which way a walk goes from a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// To where it comes from, and then down from there. This finds its aliases too.
    Up,
    /// To its uses.
    Down,
}

/// What a walk is looking for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// A reference, wherever it is stored or loaded. Values without references or pointers are skipped.
    Contents,
    /// The memory at a path. What is loaded from it does not matter, whatever its type.
    Address,
}

/// How the value at hand is related to the one that the walk started from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct EscapePath {
    /// Where in the value at hand the first one is. An address counts as what it points to.
    pub projection: Path,
    /// Set once the walk has gone up through a load. Whatever is stored to the same place may be the
    /// object that holds the first value, so from then on stores are followed back to their sources.
    pub follows_stores: bool,
    /// Set once an [address](Subject::Address) is itself stored, as a pointer or in a closure.
    pub is_address_stored: bool,
    /// The exact class of the first object on the path, which tells its deinitializer.
    pub exact_type: Option<Type>,
}

impl EscapePath {
    /// The start of a walk.
    pub fn at(projection: Path) -> Self {
        Self { projection, ..Self::default() }
    }

    /// A path that covers both. A class is exact only if both agree on it.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        Self {
            projection: self.projection.merge(other.projection),
            follows_stores: self.follows_stores || other.follows_stores,
            is_address_stored: self.is_address_stored || other.is_address_stored,
            exact_type: self.exact_type.filter(|_| self.exact_type == other.exact_type),
        }
    }

    /// The same flags at another place, whose class is not known.
    pub(super) fn moved_to(self, projection: Path) -> Self {
        Self { projection, exact_type: None, ..self }
    }

    /// The path for a value that is copied out of the memory at this one.
    pub(super) fn loaded(self) -> Self {
        self.moved_to(self.projection.without_offset())
    }
}

/// What a walk does at a use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnUse {
    /// What the instruction calls for.
    Follow,
    /// Nothing: the use is harmless.
    Ignore,
    /// Stops, and answers that the value escapes.
    Stop,
}

/// What a walk does at a value on its way up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnDefinition {
    /// What the definition calls for.
    Follow,
    /// Turns round, as if the value were an allocation.
    WalkDown,
    /// Nothing: the value is harmless.
    Ignore,
    /// Stops, and answers that the value escapes.
    Stop,
}

/// Watches and steers a walk. It may see a use or a value more than once, at different paths.
pub trait Visitor {
    /// What the walk is looking for.
    const SUBJECT: Subject = Subject::Contents;

    /// Whether `store_weak` counts as [an escape](super::Cause::WeakReference), as it must to keep an object on the heap.
    const STOPS_AT_WEAK_STORES: bool = false;

    /// Called for each use on the way down.
    fn visit_use(&mut self, _operand: Use, _path: EscapePath) -> OnUse {
        OnUse::Follow
    }

    /// Called for each value on the way up.
    fn visit_definition(&mut self, _value: Value, _path: EscapePath) -> OnDefinition {
        OnDefinition::Follow
    }
}

/// The visitor that leaves the walk alone.
impl Visitor for () {}
