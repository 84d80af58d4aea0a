//! What a pass on one function may know about the others.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use crate::ir::{Header, Module, Symbol};

/// What a function promises its callers.
#[derive(Clone, Debug)]
pub struct FunctionSummary {
    /// Its type, attributes and effects.
    pub header: Arc<Header>,
    /// Whether the module has its body.
    pub is_definition: bool,
}

/// A read-only snapshot of a module's functions, taken again after each module pass.
#[derive(Debug)]
pub struct Summaries {
    functions: Vec<FunctionSummary>,
    by_name: OnceLock<FxHashMap<Symbol, usize>>,
}

impl Summaries {
    /// The summaries of a module as it is now.
    pub fn new(module: &Module) -> Self {
        let functions = module.functions().iter().map(|function| FunctionSummary {
            header: function.header().clone(),
            is_definition: function.is_definition(),
        });
        Self { functions: functions.collect(), by_name: OnceLock::new() }
    }

    /// The summary of the function with this symbol, if the module declares it.
    pub fn function(&self, name: Symbol) -> Option<&FunctionSummary> {
        let by_name = self.by_name.get_or_init(|| {
            self.functions.iter().enumerate().map(|(index, summary)| (summary.header.name, index)).collect()
        });
        by_name.get(&name).map(|&index| &self.functions[index])
    }
}
