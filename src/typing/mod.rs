//! What types mean: name resolution, generics, layouts, and the type of every value.
//!
//! Start from [`ModuleTypes`], and ask a [`FunctionTypes`]. Every answer can be "unknown" (`None`), which
//! must make a pass stand back. Everything is computed on first use and cached for the module.

mod callee;
mod catalog;
mod context;
mod definition;
mod equivalence;
mod evidence;
mod generics;
mod imports;
mod infer;
mod layout;
mod library;
mod lower;
mod lower_function;
pub(crate) mod mangled;
mod members;
mod methods;
mod namesakes;
mod options;
mod recursion;
mod resolve;
mod substitute;
mod target;
mod witnesses;

pub use callee::{CallSignature, Slot};
pub use context::{FunctionTypes, ModuleTypes};
pub(crate) use evidence::member_name;
pub use evidence::split_reference;
pub use imports::{Import, ImportedFile, Imports};
pub use layout::Layout;
pub use members::{Case, ClassFacts, Field};
pub use options::TypeOptions;
