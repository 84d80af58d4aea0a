//! Lowering aggregates and ownership.

use crate::pipeline::Pass;

pub(super) const PASSES: &[Pass] = &[];
