//! The passes, and the table that registers them.

mod arc;
mod escape;
mod lowering;
mod scalar;
mod stack;

use crate::ir::Stage;
use crate::pipeline::Pass;

/// Every pass.
pub fn all() -> impl Iterator<Item = &'static Pass<'static>> {
    [stack::PASSES, lowering::PASSES, scalar::PASSES, escape::PASSES, arc::PASSES].into_iter().flatten()
}

/// The pass with this name or alias.
pub fn find(name: &str) -> Option<&'static Pass<'static>> {
    all().find(|pass| pass.name == name || pass.aliases.contains(&name))
}

/// The best pipeline for a module at this stage.
pub fn default_pipeline(stage: Stage) -> Vec<&'static Pass<'static>> {
    let names: &[&str] = match stage {
        Stage::Raw => &["allocbox-to-stack"],
        Stage::Canonical | Stage::Lowered => &[
            "allocbox-to-stack",
            "ownership-model-eliminator",
            "compute-escape-effects",
            "compute-side-effects",
            "cse",
            "dce",
            "stack-promotion",
            "arc-seq",
        ],
    };
    names.iter().filter_map(|name| find(name)).collect()
}
