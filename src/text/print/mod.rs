//! Printing modules, functions and single instructions as SIL text.

mod function;
mod items;
mod out;
mod runs;
mod writer;

use std::io::{self, Write};

use rayon::prelude::*;

pub use function::FunctionPrinter;

use crate::ir::{Dialect, Module};
use crate::typing::ModuleTypes;
use out::Out;
use runs::{Document, Run};
use writer::OrderedWriter;

/// How SIL is printed. The default follows the input.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// Whether operands get their types; `None` follows the module's dialect.
    pub operand_types: Option<bool>,
    /// Whether locations and scopes are left out.
    pub omit_debug_info: bool,
}

impl PrintOptions {
    /// These options, with the dialect settled for a module.
    pub fn for_module(self, module: &Module) -> Self {
        Self { operand_types: self.operand_types.or(Some(module.dialect == Dialect::Typed)), ..self }
    }
}

/// Writes a module as SIL text.
pub fn print_module(
    module: &Module,
    types: &ModuleTypes,
    options: PrintOptions,
    sink: &mut (dyn Write + Send),
) -> io::Result<()> {
    let document = Document { module, types, options: options.for_module(module) };
    let writer = OrderedWriter::new(sink);
    // The bridge hands out runs in order, so few wait to be written and their buffers stay in the cache.
    let runs = document.runs().enumerate().par_bridge();
    runs.try_for_each(|(index, run)| writer.write(index, |out| document.print(&run, out)))
}

/// A module as SIL text.
pub fn module_to_string(module: &Module, types: &ModuleTypes, options: PrintOptions) -> String {
    let mut out = Out::default();
    Document { module, types, options: options.for_module(module) }
        .print(&Run::Items(&module.items), &mut out);
    out.into_string()
}
