//! The ownership of values and operands.
