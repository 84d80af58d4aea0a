//! What `-passes=default` runs.

use super::find;
use crate::ir::Stage;
use crate::pipeline::Pass;

/// The mandatory passes have not run yet, and nothing else is legal before them.
const RAW: &[&str] = &["allocbox-to-stack"];

/// `arc-seq` is not among these: as in Swift, it lets an object die as soon as its last use is over, which a
/// `deinit` or a weak reference can tell. `arc-borrow` takes its place.
const CANONICAL: &[&str] = &[
    "allocbox-to-stack",
    "ownership-model-eliminator",
    "compute-escape-effects",
    "compute-side-effects",
    "lower-aggregate",
    "cse",
    "stack-promotion",
    "forward-stack-values",
    "arc-immortal",
    "arc-sink",
    "arc-borrow",
    "dce",
];

/// The best pipeline for a module at this stage.
pub fn default_pipeline(stage: Stage) -> Vec<&'static Pass<'static>> {
    let names = if stage == Stage::Raw { RAW } else { CANONICAL };
    names.iter().filter_map(|name| find(name)).collect()
}
