//! Rewrites that passes share.

mod builder;
pub mod cloning;
mod edges;
pub mod lifetimes;
pub mod stack_nesting;

pub use builder::Builder;
pub use edges::{remove_unreachable_blocks, split_edge};
