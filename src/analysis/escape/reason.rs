//! Why a value escapes, and how it gets there.

use super::Direction;
use crate::ir::{InstId, Symbol, Value};

/// Why a walk answers that a value escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The function returns it.
    Returned,
    /// The function throws it.
    Thrown,
    /// The coroutine yields it.
    Yielded,
    /// It is in memory that this global can reach.
    Global(Symbol),
    /// It is in memory that the argument at this position can reach.
    Argument(usize),
    /// It is in memory that the result of this function can reach.
    CallResult(Symbol),
    /// It is in memory that the walk can't trace to an allocation.
    UnknownOrigin,
    /// Its bits may be read from or written to memory that holds plain data.
    RawBytes,
    /// It is passed to a function that is not known.
    UnknownCallee,
    /// It is passed to this function, about which nothing is stated.
    NoSummary(Symbol),
    /// It is passed to this function, whose summary allows it to escape.
    Callee(Symbol),
    /// This function may replace the object that it is stored into.
    CalleeMayStore(Symbol),
    /// It is held by an object whose deinitializer is not known.
    UnknownDeinit,
    /// It is held by an object with this deinitializer, which may keep it.
    Deinit(Symbol),
    /// It is held by a struct or an enum that may have a deinitializer.
    ValueDeinit,
    /// A weak reference is made to it. That takes a table on the heap, which only an object on the heap frees.
    WeakReference,
    /// An atomic operation may publish it.
    Atomic,
    /// It is used by an instruction that the walk can't see through.
    UnknownUse,
    /// The visitor stopped the walk.
    Stopped,
    /// The walk ran out of budget.
    TooComplex,
}

/// Where a walk ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// At a use, on its way down.
    Use(InstId),
    /// At a value's definition.
    Origin(Value),
}

/// The answer that a value may escape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Escape {
    /// Why.
    pub cause: Cause,
    /// Where.
    pub place: Place,
}

/// An instruction that a walk went through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    /// The instruction.
    pub inst: InstId,
    /// `Down` if it was entered at an operand, and `Up` if at its result.
    pub direction: Direction,
}

/// The way from a value to its escape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trail {
    /// The instructions on the way, in order.
    pub hops: Vec<Hop>,
    /// Whether the last hops are left out.
    pub is_cut_short: bool,
    /// The end.
    pub escape: Escape,
}
