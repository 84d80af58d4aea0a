//! Where a value is still needed.
