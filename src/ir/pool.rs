//! Interning within one thread, for the spellings that reading makes by the thousand.
//!
//! A table that threads share moves a cache line between cores for each new entry, which can cost ten
//! times as much as making the entry. So each thread makes its own, and two handles are equal if they
//! are one entry or else have equal contents. Entries live until the process ends.

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use thread_local::ThreadLocal;

/// Growing reads every entry again, so a table starts with room for a small module.
const FIRST_CAPACITY: usize = 1500;

/// A value with the hash of its contents.
pub(super) struct Pooled<T> {
    pub hash: u64,
    pub value: T,
}

/// Holds one entry for each distinct key and thread. A new thread inherits those of one that has ended.
pub(super) struct Pool<T: Sync + 'static>(ThreadLocal<RefCell<HashTable<&'static Pooled<T>>>>);

impl<T: Sync> Pool<T> {
    pub const fn new() -> Self {
        Self(ThreadLocal::new())
    }

    /// The entry that `matches` the key, made on first use. `make` must not use this pool.
    #[inline]
    pub fn intern<K: Hash + ?Sized>(
        &self,
        key: &K,
        matches: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> &'static Pooled<T> {
        let mut entries = self.0.get_or(|| HashTable::with_capacity(FIRST_CAPACITY).into()).borrow_mut();
        let hash = FxBuildHasher.hash_one(key);
        entries.find(hash, |entry| matches(&entry.value)).copied().unwrap_or_else(|| {
            let entry = &*Box::leak(Box::new(Pooled { hash, value: make() }));
            entries.insert_unique(hash, entry, |entry| entry.hash);
            entry
        })
    }
}

/// Makes a one-field handle to a [`Pooled`] value compare and hash by its contents.
macro_rules! identity_by_contents {
    ($handle:ty, $are_equal:expr) => {
        impl PartialEq for $handle {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0) || (self.0.hash == other.0.hash && $are_equal(*self, *other))
            }
        }

        impl Eq for $handle {}

        impl std::hash::Hash for $handle {
            #[inline]
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                state.write_u64(self.0.hash);
            }
        }
    };
}
pub(super) use identity_by_contents;

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashSet;

    use crate::ir::{Form, Opcode, WrittenType};

    #[test]
    fn spellings_from_two_threads_are_equal_if_they_read_the_same() {
        let cast =
            |ty| Form::build(Opcode::Upcast).operand().word("to").ty(WrittenType::spelled(ty)).finish();
        let own = FxHashSet::from_iter([cast("Base")]);
        let (same, other) = std::thread::spawn(move || (cast("Base"), cast("Bass"))).join().unwrap();
        assert!(own.contains(&same) && !own.contains(&other));
    }
}
