//! Escape analysis dumps and effect summaries.

use crate::pipeline::Pass;

pub(super) const PASSES: &[Pass] = &[];
