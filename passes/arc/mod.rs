//! Removing retains and releases.

use crate::pipeline::Pass;

pub(super) const PASSES: &[Pass] = &[];
