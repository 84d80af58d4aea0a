//! Rewrites that keep ownership valid.
