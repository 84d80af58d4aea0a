//! Checking that SIL is well formed.
