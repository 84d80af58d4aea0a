//! The indices that name the parts of a function, and dense tables over them.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A small index into an arena.
pub trait Entity: Copy {
    /// The entity at `index`.
    fn new(index: usize) -> Self;
    /// The position in the arena.
    fn index(self) -> usize;
}

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        // Stored plus one, so that an `Option` of it takes no more room.
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(std::num::NonZeroU32);

        impl $name {
            /// The entity at `index`.
            pub fn new(index: usize) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            /// The position in the arena, which is not the position in the text.
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl Entity for $name {
            fn new(index: usize) -> Self {
                Self::new(index)
            }

            fn index(self) -> usize {
                self.index()
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(out, "{}({})", stringify!($name), self.index())
            }
        }
    )*};
}

entities! {
    /// A block argument, an instruction's result, or one occurrence of `undef`.
    Value;
    /// A basic block.
    Block;
    /// An instruction.
    InstId;
    /// One operand of one instruction.
    Use;
    /// A function of a module.
    FunctionId;
}

/// A dense map from entities to values. Keys that were never written read as the default.
#[derive(Clone, Debug)]
pub struct Table<K, V> {
    entries: Vec<V>,
    default: V,
    key: PhantomData<K>,
}

impl<K: Entity, V: Clone> Table<K, V> {
    /// A table in which every key maps to `default`, with room for `capacity` keys.
    pub fn filled(default: V, capacity: usize) -> Self {
        Self { entries: vec![default.clone(); capacity], default, key: PhantomData }
    }

    /// Resets every key to the default, keeping the memory.
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    #[cold]
    #[inline(never)]
    fn grow_to(&mut self, index: usize) -> &mut V {
        self.entries.resize(index + index / 4 + 32, self.default.clone());
        &mut self.entries[index]
    }
}

impl<K: Entity, V: Clone + Default> Default for Table<K, V> {
    fn default() -> Self {
        Self::filled(V::default(), 0)
    }
}

impl<K: Entity, V> Index<K> for Table<K, V> {
    type Output = V;

    fn index(&self, key: K) -> &V {
        self.entries.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: Entity, V: Clone> IndexMut<K> for Table<K, V> {
    #[inline(always)]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.entries.len() {
            return self.grow_to(key.index());
        }
        &mut self.entries[key.index()]
    }
}
