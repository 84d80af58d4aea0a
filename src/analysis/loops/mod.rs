//! The loops of a function.
