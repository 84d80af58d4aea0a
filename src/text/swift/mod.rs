//! Reading types, and the Swift declarations at the top of a SIL file.

mod declarations;
mod grammar;
mod index;
mod outline;
mod types;

pub use grammar::SyntaxError;
pub use index::parse_declarations;
pub use types::parse_type;
