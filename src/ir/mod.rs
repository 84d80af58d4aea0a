//! The in-memory form of SIL.

pub mod intern;
mod symbol;
pub mod types;

pub use symbol::Symbol;
