//! Printing modules, functions and single instructions as SIL text.

mod function;
mod items;
mod out;
mod runs;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

pub use function::FunctionPrinter;

use crate::ir::{Dialect, Module};
use crate::typing::ModuleTypes;
use out::Out;
use runs::{Document, Run};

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
    let writer = Mutex::new(OrderedWriter { sink, next: 0, early: BTreeMap::new(), spare: Vec::new() });
    let lock = || writer.lock().unwrap_or_else(PoisonError::into_inner);
    // The bridge hands out runs in order, so few wait to be written and their buffers stay in the cache.
    document.runs().enumerate().par_bridge().try_for_each_init(Out::default, |out, (index, run)| {
        document.print(&run, out);
        lock().accept(index, out)
    })
}

/// Writes runs in order, whatever order they are finished in.
struct OrderedWriter<'s> {
    sink: &'s mut (dyn Write + Send),
    next: usize,
    early: BTreeMap<usize, Out>,
    spare: Vec<Out>,
}

impl OrderedWriter<'_> {
    /// Takes the text of a run, and leaves an empty buffer in its place.
    fn accept(&mut self, index: usize, out: &mut Out) -> io::Result<()> {
        self.early.insert(index, std::mem::take(out));
        while let Some(mut ready) = self.early.remove(&self.next) {
            self.sink.write_all(ready.as_bytes())?;
            ready.clear();
            self.spare.push(ready);
            self.next += 1;
        }
        *out = self.spare.pop().unwrap_or_default();
        Ok(())
    }
}

/// A module as SIL text.
pub fn module_to_string(module: &Module, types: &ModuleTypes, options: PrintOptions) -> String {
    let mut out = Out::default();
    Document { module, types, options: options.for_module(module) }
        .print(&Run::Items(&module.items), &mut out);
    out.into_string()
}
