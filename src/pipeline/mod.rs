//! Running passes, and collecting what they have to say.

mod context;
mod fault;
mod pass;
mod remark;
mod runner;

pub use context::{FunctionContext, ModuleContext, Options, Report};
pub use pass::{FunctionPass, ModulePass, Pass, PassBody};
pub use remark::{Remark, RemarkFilter, Site, Step};
pub use runner::{PipelineError, run, run_on_first};
