//! Where a value may end up.
