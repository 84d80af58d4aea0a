//! Who is responsible for each value of an `[ossa]` function, and what each use does with it.

mod operands;
mod scopes;
mod values;

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt;

pub use operands::UseKind;
pub use scopes::{borrowed_phi, forwarded_values, phi_uses};

use super::Facts;
use crate::ir::types::FunctionType;
use crate::ir::{Argument, Form, Function, Table, Value};

/// How a value is kept alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnershipKind {
    /// It needs no care: an address, a trivial value, a case with no payload, or any value outside `[ossa]`.
    None,
    /// It must be consumed exactly once on every path.
    Owned,
    /// An enclosing scope keeps it alive.
    Guaranteed,
    /// It must be copied before it is used as owned or guaranteed.
    Unowned,
}

impl OwnershipKind {
    /// The kind that a marker names, given without its `@`.
    pub fn from_marker(marker: &str) -> Option<Self> {
        Some(match marker {
            "none" | "any" => Self::None,
            "owned" => Self::Owned,
            "guaranteed" | "reborrow" => Self::Guaranteed,
            "unowned" => Self::Unowned,
            _ => return None,
        })
    }

    /// The marker of a block argument of this kind, without its `@`.
    pub fn marker(self) -> Option<&'static str> {
        [None, Some("owned"), Some("guaranteed"), Some("unowned")][self as usize]
    }

    /// The kind that a block argument is marked with.
    pub fn of_argument(argument: &Argument) -> Self {
        argument.attributes.iter().find_map(|marker| Self::from_marker(marker)).unwrap_or(Self::None)
    }

    /// The kind of an aggregate of both; `None` if they do not mix.
    pub fn merge(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::None, kind) | (kind, Self::None) => Some(kind),
            _ => (self == other).then_some(self),
        }
    }
}

impl fmt::Display for OwnershipKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "@{}", self.marker().unwrap_or("none"))
    }
}

/// Answers ownership questions about one function, and remembers the answers.
///
/// Make one for a run of a pass and keep it across edits: new values are classified when asked for, and
/// an old value keeps its kind, as it does in Swift.
pub struct Ownership<'a> {
    facts: &'a Facts<'a>,
    kinds: RefCell<Table<Value, values::Memo>>,
    reborrows: OnceCell<Table<Value, bool>>,
    /// The operands of a call are asked about one after the other.
    last_callee: Cell<Option<(Form, Option<&'static FunctionType>)>>,
}

impl<'a> Ownership<'a> {
    /// Computes nothing yet.
    pub fn new(facts: &'a Facts<'a>) -> Self {
        Self { facts, kinds: RefCell::default(), reborrows: OnceCell::new(), last_callee: Cell::new(None) }
    }

    /// As [`new`](Self::new), for a caller that will ask about every value.
    pub(crate) fn for_every_value(facts: &'a Facts<'a>, function: &Function) -> Self {
        let count = if function.has_ownership() { function.value_capacity() } else { 0 };
        Self { kinds: Table::filled(values::Memo::NotAsked, count).into(), ..Self::new(facts) }
    }
}
