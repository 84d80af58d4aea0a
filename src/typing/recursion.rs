//! The guards that keep deep types and cyclic declarations from recursing without end.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;

use crate::ir::Symbol;
use crate::ir::types::MAX_TYPE_DEPTH;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static ACTIVE: RefCell<FxHashSet<(Symbol, Symbol)>> = RefCell::default();
}

/// Runs one level of a recursion over types, unless it is already too deep.
pub(super) fn nested<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    let depth = DEPTH.get();
    if depth > MAX_TYPE_DEPTH + 100 {
        return None;
    }
    DEPTH.set(depth + 1);
    let result = work();
    DEPTH.set(depth);
    result
}

/// Works out the member `name` of the declaration `path`, unless that depends on itself.
pub(super) fn acyclic<T>(path: Symbol, name: Symbol, work: impl FnOnce() -> Option<T>) -> Option<T> {
    if !ACTIVE.with_borrow_mut(|active| active.insert((path, name))) {
        return None;
    }
    let result = nested(work);
    ACTIVE.with_borrow_mut(|active| active.remove(&(path, name)));
    result
}
