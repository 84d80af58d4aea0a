//! An optimizer for Swift's intermediate language (SIL).

pub mod check;
pub mod ir;
pub mod text;
pub mod typing;
