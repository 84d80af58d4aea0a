//! What can be learned about a function or a module without changing it.

pub mod alias;
pub mod behavior;
pub mod calls;
mod cfg;
mod dead_ends;
mod dominance;
pub mod escape;
mod facts;
mod form_memo;
pub mod liveness;
pub mod loops;
pub mod ownership;
pub mod refcount;
mod summaries;

pub use cfg::Cfg;
pub use dead_ends::DeadEnds;
pub use dominance::{DominatorTree, Dominators, PostDominators};
pub use facts::{Analysis, Facts, ModuleFacts};
pub(crate) use form_memo::FormMemo;
pub use summaries::{FunctionSummary, Summaries};
