//! Which functions a call or a release can run, and what they do.

mod callees;
mod dispatch;
mod effects;
mod graph;
mod objects;
mod values;

pub use callees::{
    Callees, callee_origin, callees, destructors, first_argument_index, implementations, value_deinits,
};
pub(super) use dispatch::Dispatch;
pub(super) use effects::call_may_release;
pub use effects::{CallEffects, call_effects, looks_readonly, possible_effects};
pub use graph::CallGraph;
pub(crate) use graph::MIN_PARALLEL;
pub use objects::{allocated_class, destroyed_type, destroyed_value};
pub use values::{
    class_of, is_address, is_plain_data, may_hold_address, may_hold_plain_data, pointer_outlets, whole_path,
};
pub(super) use values::{may_hold_pointer, may_return_address};
