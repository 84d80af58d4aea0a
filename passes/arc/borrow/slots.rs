//! Variables as keepers: a value lives as long as a variable that owns it does not change.

use crate::analysis::alias::{Access, AccessKind, accesses};
use crate::analysis::refcount::argument_convention;
use crate::ir::Value;
use crate::ir::types::Convention;
use crate::passes::arc::pairing::{Marks, Survey};

/// Where the references in a stack slot or an indirect argument may change.
/// `None` if that can be anywhere, or if the variable may not own them.
pub fn slot_changes(survey: &Survey, slot: Value) -> Option<Marks> {
    let Survey { function, facts, timeline, .. } = survey;
    let accesses = accesses(function, facts, slot)?;
    let is_owner = match argument_convention(function, facts, slot) {
        Some(convention) => matches!(convention, Convention::In | Convention::Inout),
        None => accesses.iter().any(|access| matches!(access.kind, AccessKind::Destroy | AccessKind::Modify)),
    };
    let is_change = |access: &&Access| {
        !matches!(access.kind, AccessKind::Load | AccessKind::Read) && !access.is_trivial(function, facts)
    };
    let changes = accesses.iter().filter(is_change).filter_map(|access| timeline.moment(access.inst));
    is_owner.then(|| Marks(changes.collect()))
}
