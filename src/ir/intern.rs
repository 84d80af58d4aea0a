//! Process-wide, append-only interning.
//!
//! Interned values are structural, so every module and thread can share them, and a handle needs no
//! context to be read. They live until the process ends. Their addresses vary between runs: never
//! sort, iterate or print by handle.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::LocalKey;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 64;

/// What one thread has asked for lately, by hash. A lock's cache line is slow to move between cores,
/// and keywords and common types are asked for all the time.
pub type Recent<T> = [Cell<Option<(u64, &'static T)>>; 256];

/// One lock and table, on a cache line of its own. Entries keep their hash so that growing is cheap.
#[repr(align(64))]
struct Shard<T: 'static>(Mutex<HashTable<(u64, &'static T)>>);

/// A concurrent set that hands out one `&'static T` for each distinct key.
pub struct Interner<T: 'static> {
    shards: [Shard<T>; SHARDS],
    recent: &'static LocalKey<Recent<T>>,
}

impl<T> Interner<T> {
    /// An empty set, which allocates nothing until it is used. `interner!` declares one.
    pub const fn new(recent: &'static LocalKey<Recent<T>>) -> Self {
        Self { shards: [const { Shard(Mutex::new(HashTable::new())) }; SHARDS], recent }
    }

    fn shard(&self, hash: u64) -> MutexGuard<'_, HashTable<(u64, &'static T)>> {
        // The table indexes by the low bits and tags by the high ones, so shards take the middle.
        self.shards[(hash >> 20) as usize % SHARDS].0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The entry that `matches` the key, if there is one.
    pub fn get<K: Hash + ?Sized>(&self, key: &K, matches: impl Fn(&T) -> bool) -> Option<&'static T> {
        let hash = FxBuildHasher.hash_one(key);
        self.shard(hash).find(hash, |&(other, value)| other == hash && matches(value)).map(|entry| entry.1)
    }

    /// The entry that `matches` the key, made on first use. `make` must not use this interner.
    pub fn intern<K: Hash + ?Sized>(
        &self,
        key: &K,
        matches: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> &'static T {
        let hash = FxBuildHasher.hash_one(key);
        let is_match = |&(other, value): &(u64, &T)| other == hash && matches(value);
        let slot = usize::from((hash >> 32) as u8);
        if let Some((_, value)) = self.recent.with(|recent| recent[slot].get()).filter(is_match) {
            return value;
        }
        let make = || (hash, &*Box::leak(Box::new(make())));
        let entry = *self.shard(hash).entry(hash, is_match, |entry| entry.0).or_insert_with(make).get();
        self.recent.with(|recent| recent[slot].set(Some(entry)));
        entry.1
    }
}

/// Declares a static [`Interner`] of a type.
macro_rules! interner {
    ($(#[$doc:meta])* static $name:ident: $entry:ty) => {
        $(#[$doc])*
        static $name: $crate::ir::intern::Interner<$entry> = {
            thread_local! {
                static RECENT: $crate::ir::intern::Recent<$entry> = const { [const { std::cell::Cell::new(None) }; _] };
            }
            $crate::ir::intern::Interner::new(&RECENT)
        };
    };
}
pub(crate) use interner;

/// Makes a one-field handle to an interned value compare and hash by address.
macro_rules! identity_by_address {
    ($handle:ty) => {
        impl PartialEq for $handle {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $handle {}

        impl std::hash::Hash for $handle {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::ptr::hash(self.0, state);
            }
        }
    };
}
pub(crate) use identity_by_address;
