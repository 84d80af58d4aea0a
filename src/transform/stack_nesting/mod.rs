//! Keeping stack allocations last in, first out.
//!
//! A pass that makes a stack allocation frees it where its lifetime ends, and then calls
//! [`repair_stack_nesting`], which delays each deallocation until everything above it is gone.

mod async_lets;
mod lifetime_end;
mod open_slots;
mod repair;
mod task_stack;

pub use lifetime_end::LifetimeEnd;
pub use repair::{can_repair_stack_nesting, repair_stack_nesting};
pub(crate) use task_stack::task_blocks;
pub use task_stack::{TaskConflict, task_conflict};
