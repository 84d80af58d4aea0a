//! Reading and printing SIL.

mod print;
pub mod swift;

pub use print::{FunctionPrinter, PrintOptions, module_to_string, print_module};

use crate::ir::WrittenType;
use crate::ir::types::Type;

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
