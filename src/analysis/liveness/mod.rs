//! Where a value is still needed, and where it may be left behind.

mod block_map;
mod range;
mod regions;
mod shortcuts;
#[cfg(test)]
mod tests;

pub use range::{Edge, LiveRange};
pub use regions::DeadEndRegions;
pub(super) use shortcuts::Chains;
