//! Memo tables shared by threads, and the guard that keeps cyclic declarations from recursing forever.

use std::cell::{Cell, RefCell};
use std::hash::Hash;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::ir::Symbol;
use crate::ir::types::MAX_TYPE_DEPTH;

/// Remembers the results of a pure function.
pub(super) struct Cache<K, V>(DashMap<K, V, FxBuildHasher>);

impl<K: Eq + Hash, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(DashMap::default())
    }
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.0.get(key).map(|value| value.clone())
    }

    pub fn insert(&self, key: K, value: V) -> V {
        self.0.entry(key).or_insert(value).clone()
    }

    /// No lock is held during `compute`, so it may use this cache, and two threads may both run it.
    pub fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> V {
        self.get(&key).unwrap_or_else(|| self.insert(key, compute()))
    }
}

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
