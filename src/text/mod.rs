//! Reading and printing SIL.

mod print;
mod read;
pub mod swift;

pub use print::{FunctionPrinter, PrintOptions, module_to_string, print_module};
pub use read::{ReadError, ReadOptions, ReadPath, decode, read, read_one};

use crate::ir::WrittenType;
use crate::ir::types::Type;

pub use crate::ir::types::MAX_NESTING;

/// The stack that a thread needs for input nested [`MAX_NESTING`] deep. Only what is used is ever touched.
pub const STACK_SIZE: usize = 1 << 30;

impl WrittenType {
    /// The type spelled `text`, which has no `$`.
    pub fn spelled(text: &str) -> Self {
        Self::new(text, |text| swift::parse_type(text).ok())
    }

    /// A type as the compiler would spell it.
    pub fn of(ty: Type) -> Self {
        Self::spelled(&ty.to_string())
    }
}
