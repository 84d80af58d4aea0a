//! What a pass is.

use super::{FunctionContext, ModuleContext};
use crate::ir::{Function, Module};

/// A pass that sees one function and the summaries of the others, so that functions run in parallel.
///
/// It is given only definitions whose terminators are all known.
pub trait FunctionPass: Sync {
    /// Runs the pass on a function.
    fn run(&self, function: &mut Function, cx: &mut FunctionContext);
}

impl<F: Fn(&mut Function, &mut FunctionContext) + Sync> FunctionPass for F {
    fn run(&self, function: &mut Function, cx: &mut FunctionContext) {
        self(function, cx);
    }
}

/// A pass that looks at several bodies, adds functions or changes summaries.
pub trait ModulePass: Sync {
    /// Runs the pass on a module.
    fn run(&self, module: &mut Module, cx: &mut ModuleContext);
}

impl<F: Fn(&mut Module, &mut ModuleContext) + Sync> ModulePass for F {
    fn run(&self, module: &mut Module, cx: &mut ModuleContext) {
        self(module, cx);
    }
}

/// The code of a pass.
#[derive(Clone, Copy)]
pub enum PassBody<'p> {
    /// Runs on each function.
    Function(&'p dyn FunctionPass),
    /// Runs once.
    Module(&'p dyn ModulePass),
}

/// A pass with its names.
#[derive(Clone, Copy)]
pub struct Pass<'p> {
    /// The flag that runs it, without the dash.
    pub name: &'static str,
    /// Other flags that run it.
    pub aliases: &'static [&'static str],
    /// One line for `--help`.
    pub summary: &'static str,
    /// The code.
    pub body: PassBody<'p>,
}
