//! Keeping stack allocations properly nested.
