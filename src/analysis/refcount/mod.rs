//! Reference counts in functions without ownership: which values share one, and what changes it.

mod empty;
mod epilogue;
mod identity;

pub use empty::EmptyEnums;
pub use epilogue::{epilogue_releases, epilogue_retains, exploded_epilogue_releases};
pub use identity::RcIdentity;

use crate::analysis::Facts;
use crate::analysis::calls::first_argument_index;
use crate::ir::types::Convention;
use crate::ir::{Definition, Function, InstId, Opcode, Use, Value};

/// The instructions that have a [`retained_value`].
pub const RETAINS: [Opcode; 2] = [Opcode::StrongRetain, Opcode::RetainValue];
/// The instructions that have a [`released_value`].
pub const RELEASES: [Opcode; 2] = [Opcode::StrongRelease, Opcode::ReleaseValue];

/// The operand of a `strong_retain` or `retain_value`.
pub fn retained_value(function: &Function, inst: InstId) -> Option<Value> {
    let is_retain = RETAINS.contains(&function.opcode(inst));
    function.operands(inst).first().copied().filter(|_| is_retain)
}

/// The operand of a `strong_release` or `release_value`.
pub fn released_value(function: &Function, inst: InstId) -> Option<Value> {
    let is_release = RELEASES.contains(&function.opcode(inst));
    function.operands(inst).first().copied().filter(|_| is_release)
}

/// Whether a value's type is known to hold no reference. An address holds none.
pub fn is_trivial(function: &Function, facts: &Facts, value: Value) -> bool {
    facts.value_type(function, value).and_then(|ty| facts.types.is_trivial(ty)) == Some(true)
}

/// How a value is passed to the function, if it is one of its arguments.
pub fn argument_convention(function: &Function, facts: &Facts, value: Value) -> Option<Convention> {
    match function.definition(value) {
        Definition::Argument(block, index) if Some(block) == function.entry() => {
            Some(facts.types.signature()?.arguments.get(index as usize)?.convention)
        }
        _ => None,
    }
}

impl Facts<'_> {
    /// How an operand is passed, if it is an argument of a call or a capture of a closure.
    pub fn passing(&self, function: &Function, operand: Use) -> Option<Convention> {
        let site = function.apply_site(function.user(operand))?;
        let index = first_argument_index(self, &site)? + function.apply_argument_index(operand)?;
        Some(self.types.callee_signature(site.form)?.arguments.get(index)?.convention)
    }
}
