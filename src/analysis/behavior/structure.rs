//! How an instruction is tied to the code around it.

use super::{Builtin, allocates_stack, is_on_stack_closure};
use crate::ir::{Function, InstId, Opcode, Traits};

/// Whether an instruction generates no code.
pub fn is_meta_instruction(function: &Function, inst: InstId) -> bool {
    function.opcode(inst).has(Traits::META)
}

/// Whether an instruction defines an opened existential or pack element type.
pub fn defines_opened_type(function: &Function, inst: InstId) -> bool {
    function.opcode(inst).has(Traits::OPENS_TYPE)
}

/// Whether an instruction can be copied into two blocks, with a block argument to merge its results.
pub fn is_trivially_duplicatable(function: &Function, inst: InstId) -> bool {
    use Opcode::*;
    let form = function.form(inst);
    let is_singular = match form.opcode() {
        PartialApply => is_on_stack_closure(function, inst),
        MarkDependence => form.has_attribute("nonescaping"),
        // An Objective-C method is a selector, which cannot be a block's argument.
        ClassMethod | SuperMethod | ObjcMethod | ObjcSuperMethod | WitnessMethod => {
            form.decls().any(|method| method.ends_with("!foreign") || method.ends_with(".foreign"))
        }
        Builtin => self::Builtin::of(function, inst).is_some_and(|builtin| builtin.base == "once"),
        BeginBorrow | LoadBorrow | Borrowed => !has_scope_end(function, inst),
        opcode => opcode.has(Traits::SINGULAR),
    };
    !(is_singular || allocates_stack(function, inst) || defines_opened_type(function, inst))
}

/// Without an end, nothing would tell that the merging argument is a reborrow.
fn has_scope_end(function: &Function, borrow: InstId) -> bool {
    let mut users = function.results(borrow).iter().flat_map(|&scope| function.users(scope));
    users.any(|user| matches!(function.opcode(user), Opcode::EndBorrow | Opcode::Br))
}
