//! Where a value can go: escape analysis within a function, on the summaries of its callees.
//!
//! A walk goes *down* from a value to its uses. Where the value is stored, it goes *up* from the
//! address to the allocations that the address may lie in, and down again from those. A projection
//! [`Path`](crate::ir::effects::Path) says where in the current value the first one is:
//!
//! ```text
//! %item = alloc_ref $Item                          // 1. down, at the empty path
//! %cart = alloc_ref $Cart                          // 4. down, at c0
//! %field = ref_element_addr %cart, #Cart.first     // 3. up, at the empty path
//! store %item to %field                            // 2.
//! return %cart                                     // 5. %item escapes
//! ```
//!
//! [`EscapeGraph`] answers yes or no for any number of values in linear time. [`EscapeWalker`] shows
//! each use to a [`Visitor`], which can steer it.

mod alias;
mod calls;
mod down;
mod flow;
mod graph;
mod reason;
mod rules;
mod up;
mod visitor;
mod walker;

pub use down::is_transfer;
pub use flow::{Flow, Link};
pub use graph::EscapeGraph;
pub use reason::{Cause, Escape, Hop, Place, Trail};
pub use visitor::{Direction, EscapePath, OnDefinition, OnUse, Subject, Visitor};
pub use walker::EscapeWalker;
