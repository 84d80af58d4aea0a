//! What `-passes=default` runs.

use super::find;
use crate::ir::Stage;
use crate::pipeline::Pass;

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
