//! Reading and printing SIL.

pub mod swift;
