//! An optimizer for Swift's intermediate language (SIL).

pub mod analysis;
pub mod check;
pub mod cli;
pub mod ir;
#[path = "../passes/mod.rs"]
pub mod passes;
pub mod pipeline;
pub mod text;
pub mod transform;
pub mod typing;
pub mod verify;
