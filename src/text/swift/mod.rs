//! Reading types, and the Swift declarations at the top of a SIL file.

mod declarations;
mod grammar;
mod imports;
mod index;
mod literals;
mod outline;
mod pieces;
mod types;

pub use grammar::SyntaxError;
pub use imports::imports_in;
pub use index::parse_declarations;
pub(super) use literals::{opens_comment, skip_literal};
pub use pieces::parse_type;
