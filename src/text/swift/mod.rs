//! Reading types, and the Swift declarations at the top of a SIL file.

mod declarations;
mod grammar;
mod imports;
mod index;
mod outline;
mod pieces;
mod types;

pub use grammar::SyntaxError;
pub use imports::imports_in;
pub use index::parse_declarations;
pub use pieces::parse_type;
