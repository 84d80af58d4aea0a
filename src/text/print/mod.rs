//! Printing modules, functions and single instructions as SIL text.

mod function;
mod items;
mod out;

use std::io::{self, Write};

use rayon::prelude::*;

pub use function::FunctionPrinter;

use crate::ir::{Dialect, Item, ItemKind, Module};
use crate::typing::ModuleTypes;
use out::Out;

/// Items are printed in parallel, in runs of about this many instructions.
const RUN_WEIGHT: usize = 1500;
/// This many runs are held in memory at a time.
const RUNS_PER_BATCH: usize = 16;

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
    let options = options.for_module(module);
    let runs = split_into_runs(module);
    let print_batch = |batch: &[&[Item]], buffers: &mut Vec<Out>| {
        buffers.resize_with(batch.len(), Out::default);
        buffers.par_iter_mut().zip(batch).for_each(|(out, run)| {
            out.clear();
            run.iter().for_each(|item| items::print_item(module, types, options, item, out));
        });
    };
    let mut write = |buffers: &[Out]| buffers.iter().try_for_each(|out| sink.write_all(out.as_bytes()));
    // One batch is written while the next is printed, and their buffers are used again.
    let (mut ready, mut next) = (Vec::new(), Vec::new());
    for batch in runs.chunks(RUNS_PER_BATCH) {
        rayon::join(|| write(&ready), || print_batch(batch, &mut next)).0?;
        std::mem::swap(&mut ready, &mut next);
    }
    write(&ready)
}

/// A module as SIL text.
pub fn module_to_string(module: &Module, types: &ModuleTypes, options: PrintOptions) -> String {
    let mut out = Out::default();
    let options = options.for_module(module);
    module.items.iter().for_each(|item| items::print_item(module, types, options, item, &mut out));
    out.into_string()
}

fn split_into_runs(module: &Module) -> Vec<&[Item]> {
    let mut weight = 0;
    let ends_run = |item: &Item| {
        weight += match &item.kind {
            ItemKind::Function(id) => 3 + module.function(*id).inst_capacity(),
            ItemKind::Text(_, text) => 1 + text.len() / 100,
            ItemKind::Global(_) | ItemKind::Scope(_) => 1,
        };
        weight >= RUN_WEIGHT && std::mem::take(&mut weight) > 0
    };
    module.items.split_inclusive(ends_run).collect()
}
