//! Which instructions and which other values can get at some memory.

use super::{Direction, Escape, EscapePath, EscapeWalker, OnUse, Subject, Visitor};
use crate::ir::effects::Path;
use crate::ir::{Function, Opcode, Use, Value};

/// Shows each use of some memory to `visit`. What is returned can't be used in the function any more.
struct AddressUses<'a, F> {
    function: &'a Function,
    visit: F,
}

impl<F: FnMut(Use, Path) -> OnUse> Visitor for AddressUses<'_, F> {
    const SUBJECT: Subject = Subject::Address;

    fn visit_use(&mut self, operand: Use, path: EscapePath) -> OnUse {
        match (self.visit)(operand, path.projection) {
            OnUse::Follow if self.function.opcode(self.function.user(operand)) == Opcode::Return => {
                OnUse::Ignore
            }
            answer => answer,
        }
    }
}

impl EscapeWalker<'_> {
    /// Shows `visit` every use through which the function can get at the memory at `path` of `value`.
    /// On `Err`, any instruction that touches unknown memory may get at it too.
    pub fn address_uses(
        &mut self,
        (value, path): (Value, Path),
        visit: impl FnMut(Use, Path) -> OnUse,
    ) -> Result<(), Escape> {
        let mut visitor = AddressUses { function: self.flow().function, visit };
        self.walk(value, path, Direction::Up, &mut visitor)
    }

    /// Whether the memory at two places may overlap.
    pub fn may_alias(&mut self, first: (Value, Path), second: (Value, Path)) -> bool {
        let function = self.flow().function;
        // A walk ends only at uses, and it is enough for one of the two to be local.
        let mut may_reach = |from, (target, at): (Value, Path)| {
            let is_target =
                |operand, path: Path| function.used_value(operand) == target && path.may_overlap(at);
            let stop = |operand, path| if is_target(operand, path) { OnUse::Stop } else { OnUse::Follow };
            !function.is_used(target) || self.address_uses(from, stop).is_err()
        };
        may_reach(first, second) && may_reach(second, first)
    }
}
