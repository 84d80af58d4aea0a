//! The instruction model: what any one instruction may do.
//!
//! Each answer starts from the opcode's row of the table and is refined by the instruction's
//! qualifiers, builtin, types or callee. An unknown opcode or builtin gets the worst answer.

mod builtins;
mod effects;
mod identity;
mod packs;
mod stack;
mod structure;

pub use builtins::Builtin;
pub use effects::{
    called_function, declared_memory_behavior, may_have_side_effects, may_release,
    may_release_or_read_reference_count, may_suspend, may_trap, memory_behavior,
    preserves_reference_identity, reads_reference_count,
};
pub use identity::{are_identical, are_identical_forms, form_hash, identity_hash, untyped_form_hash};
pub use packs::may_need_pack_metadata;
pub use stack::{
    allocates_stack, closure_lifetime_ends, deallocates_stack, is_on_stack_closure, may_touch_stack,
    stack_allocation,
};
pub use structure::{defines_opened_type, is_meta_instruction, is_trivially_duplicatable};
