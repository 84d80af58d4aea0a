//! Asking the processor for memory that will soon be needed.

/// Starts to load `items`, and does not wait for them.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn prefetch<T>(items: &[T]) {
    const CACHE_LINE: usize = 64;
    items.iter().step_by((CACHE_LINE / size_of::<T>()).max(1)).for_each(safe_arch::prefetch_t0);
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) fn prefetch<T>(_: &[T]) {}

/// Starts to load the start of `item`.
#[inline(always)]
pub(super) fn prefetch_one<T>(item: &T) {
    prefetch(std::slice::from_ref(item));
}
