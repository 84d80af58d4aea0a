//! Tests of the library, one file for each topic, in one binary.

automod::dir!("tests/api");
