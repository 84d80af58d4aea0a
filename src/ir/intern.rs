//! Append-only tables that threads share without locks.

use std::hash::{BuildHasher, Hash};
use std::sync::OnceLock;

use once_cell::race::OnceBox;
use rustc_hash::FxBuildHasher;

/// A concurrent set that holds one `T` for each distinct key, and never moves it.
///
/// It is a trie over the bits of the hash, whose links are set once. So a look-up writes nothing,
/// where a lock's cache line would have to move between cores, and growing copies nothing.
pub struct Interner<T> {
    roots: OnceLock<Box<[Link<T>]>>,
    expected: usize,
}

type Link<T> = OnceBox<Node<T>>;

#[repr(C)]
struct Node<T> {
    children: [Link<T>; 4],
    hash: u64,
    value: T,
}

impl<T> Interner<T> {
    /// An empty set that suits about `expected` entries, and allocates nothing until it is used.
    pub const fn new(expected: usize) -> Self {
        Self { roots: OnceLock::new(), expected }
    }

    /// Makes the set suit about `expected` entries, if that is more than it does and it has not been used.
    pub fn expect(&self, expected: usize) {
        self.roots(expected);
    }

    fn roots(&self, expected: usize) -> &[Link<T>] {
        let count = || 1 << (expected.max(self.expected) | 1).ilog2();
        self.roots.get_or_init(|| (0..count()).map(|_| Link::new()).collect())
    }

    /// Follows a hash from the roots, to the entry that `matches` or else to the link where it belongs.
    #[inline(always)]
    fn descend(roots: &[Link<T>], hash: u64, matches: impl Fn(&T) -> bool) -> Result<&T, &Link<T>> {
        let (mut link, mut path) = (&roots[hash as usize & (roots.len() - 1)], hash.rotate_right(32));
        while let Some(node) = link.get() {
            if node.hash == hash && matches(&node.value) {
                return Ok(&node.value);
            }
            (link, path) = (&node.children[path as usize % 4], path.rotate_right(2));
        }
        Err(link)
    }

    #[inline(always)]
    fn find(&self, hash: u64, matches: impl Fn(&T) -> bool) -> Option<&T> {
        Self::descend(self.roots.get()?, hash, matches).ok()
    }

    /// The entry that `matches` the key, if there is one.
    #[inline(always)]
    pub fn get<K: Hash + ?Sized>(&self, key: &K, matches: impl Fn(&T) -> bool) -> Option<&T> {
        self.find(FxBuildHasher.hash_one(key), matches)
    }

    /// The entry that `matches` the key, made on first use. `make` may use this set. If two threads
    /// run it at once, both get the same one of the results.
    #[inline]
    pub fn intern<K: Hash + ?Sized>(
        &self,
        key: &K,
        matches: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> &T {
        let hash = FxBuildHasher.hash_one(key);
        self.find(hash, &matches).unwrap_or_else(|| self.add(hash, |other, _| matches(other), make))
    }

    /// As [`intern`](Self::intern), for a key that moves into its entry.
    #[inline(always)]
    pub fn intern_owned<K: Hash + Eq>(
        &self,
        key: K,
        key_of: impl Fn(&T) -> &K,
        make: impl FnOnce(K) -> T,
    ) -> &T {
        let hash = FxBuildHasher.hash_one(&key);
        match self.find(hash, |other| *key_of(other) == key) {
            Some(found) => found,
            None => self.add(hash, |other, new| key_of(other) == key_of(new), move || make(key)),
        }
    }

    #[cold]
    #[inline(never)]
    fn add(&self, hash: u64, are_same: impl Fn(&T, &T) -> bool, make: impl FnOnce() -> T) -> &T {
        let mut node = Box::new(Node { children: Default::default(), hash, value: make() });
        loop {
            let end = match Self::descend(self.roots(0), hash, |other| are_same(other, &node.value)) {
                Ok(value) => return value,
                Err(end) => end,
            };
            match (end.set(node), end.get()) {
                (Err(beaten), _) => node = beaten,
                (Ok(()), added) => return &added.expect("the link has just been set").value,
            }
        }
    }
}

/// Remembers the results of a pure function, for all threads.
pub struct Cache<K, V>(Interner<(K, V)>);

impl<K: Copy + Eq + Hash, V> Cache<K, V> {
    /// An empty cache that suits about `expected` results.
    pub const fn new(expected: usize) -> Self {
        Self(Interner::new(expected))
    }

    /// The result for `key`, if it has been computed.
    #[inline(always)]
    pub fn get(&self, key: K) -> Option<&V> {
        self.0.get(&key, |entry| entry.0 == key).map(|entry| &entry.1)
    }

    /// The result for `key`. `compute` may use this cache, and two threads may both run it.
    #[inline(always)]
    pub fn get_or(&self, key: K, compute: impl FnOnce() -> V) -> &V {
        &self.0.intern_owned(key, |entry| &entry.0, |key| (key, compute())).1
    }
}

/// Compares and hashes a handle by the address of its entry in an [`Interner`], which holds no two alike.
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
pub(super) use identity_by_address;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_threads_get_one_entry_for_each_key() {
        let set = Interner::new(2);
        // Few hashes, so that most entries collide.
        let intern = |key: u32| std::ptr::from_ref(set.intern(&(key % 50), |it| *it == key, || key)).addr();
        let intern_all = || (0..2000).map(intern).collect::<Vec<_>>();
        let (first, second) = std::thread::scope(|scope| {
            let other = scope.spawn(intern_all);
            (intern_all(), other.join().unwrap())
        });
        assert_eq!(first, second);
        assert!((0..2000).all(|key| set.get(&(key % 50), |it| *it == key) == Some(&key)));
    }

    #[test]
    fn a_computation_may_fill_its_own_cache() {
        fn fibonacci(cache: &Cache<u64, u64>, n: u64) -> u64 {
            *cache.get_or(n, || if n < 2 { n } else { fibonacci(cache, n - 1) + fibonacci(cache, n - 2) })
        }
        assert_eq!(fibonacci(&Cache::new(1), 80), 23_416_728_348_467_685);
    }
}
