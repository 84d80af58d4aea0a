//! Layouts, substitution and the types of values.
