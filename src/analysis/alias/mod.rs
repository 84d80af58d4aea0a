//! Whether two values may refer to the same memory or object.
