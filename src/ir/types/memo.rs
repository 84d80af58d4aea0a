//! One word that remembers a type.

use crossbeam_utils::atomic::AtomicCell;

use super::Type;

/// Keeps an answer that is a type or "unknown". Threads that race to fill it must have the same answer.
#[derive(Debug, Default)]
pub struct TypeMemo(AtomicCell<Option<Type>>);

impl TypeMemo {
    /// A memo with no answer yet.
    pub const fn new() -> Self {
        Self(AtomicCell::new(None))
    }

    /// The answer, if there is one yet.
    #[inline]
    pub fn get(&self) -> Option<Option<Type>> {
        self.0.load().map(|ty| (ty != Type::placeholder()).then_some(ty))
    }

    /// Keeps an answer, and returns it.
    #[inline]
    pub fn set(&self, answer: Option<Type>) -> Option<Type> {
        self.0.store(Some(answer.unwrap_or_else(Type::placeholder)));
        answer
    }

    /// The answer, computed on first use.
    #[inline]
    pub fn get_or(&self, compute: impl FnOnce() -> Option<Type>) -> Option<Type> {
        self.get().unwrap_or_else(|| self.set(compute()))
    }
}

impl Clone for TypeMemo {
    fn clone(&self) -> Self {
        Self(AtomicCell::new(self.0.load()))
    }
}
