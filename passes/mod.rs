//! The passes. Each family's folder has a table with a row for each of its passes.

mod arc;
mod default;
mod escape;
mod lowering;
mod scalar;
mod stack;

pub use default::default_pipeline;

use crate::pipeline::Pass;

/// Every pass.
pub fn all() -> impl Iterator<Item = &'static Pass<'static>> {
    [stack::PASSES, lowering::PASSES, scalar::PASSES, escape::PASSES, arc::PASSES].into_iter().flatten()
}

/// The pass with this name or alias.
pub fn find(name: &str) -> Option<&'static Pass<'static>> {
    all().find(|pass| pass.name == name || pass.aliases.contains(&name))
}
