//! Copying functions.
