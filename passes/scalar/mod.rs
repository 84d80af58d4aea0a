//! Removing repeated and dead instructions.

use crate::pipeline::Pass;

pub(super) const PASSES: &[Pass] = &[];
