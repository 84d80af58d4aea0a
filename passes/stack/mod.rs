//! Moving boxes and objects from the heap to the stack.

use crate::pipeline::Pass;

pub(super) const PASSES: &[Pass] = &[];
