//! What a pass on one function may know about the others.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::calls::Dispatch;
use crate::ir::effects::{Destination, EffectSet, EscapeEffect, Path, SideEffects};
use crate::ir::{Function, FunctionId, Header, Module, Symbol, TableId};
use crate::sym;

/// What a function promises its callers.
#[derive(Clone, Debug)]
pub struct FunctionSummary {
    /// Its place in the module.
    pub id: FunctionId,
    /// Its type, attributes and effects.
    pub header: Arc<Header>,
    /// Whether the module has its body.
    pub is_definition: bool,
    /// Whether its side effects were worked out in this run, and not read.
    is_inferred: bool,
}

impl Header {
    /// Whether another body may run in the function's place, so that its own says nothing.
    pub fn is_replaceable(&self) -> bool {
        self.attributes.contains(&sym!("dynamically_replacable"))
    }

    /// The most that its attributes allow it to do, apart from passing values in memory.
    pub fn allowed_effects(&self) -> EffectSet {
        // Nothing runs after the end of the program, so only what it reads matters to the caller.
        if self.has_semantics("programtermination_point")
            || matches!(self.name.as_str(), "_swift_stdlib_malloc_size" | "_swift_stdlib_has_malloc_size")
        {
            return EffectSet::READ;
        }
        let pure = EffectSet::COPY | EffectSet::DEINIT_BARRIER;
        let allowed = |attribute: &Symbol| match attribute.as_str() {
            "readnone" => Some(pure),
            "readonly" => Some(pure | EffectSet::READ),
            "releasenone" => Some(EffectSet::ALL - EffectSet::DESTROY),
            _ => None,
        };
        self.attributes.iter().find_map(allowed).unwrap_or(EffectSet::ALL)
    }
}

impl FunctionSummary {
    /// The promises about escaping that callers may rely on.
    pub fn escapes(&self) -> impl Iterator<Item = &EscapeEffect> + Clone {
        let is_fixed = !self.header.is_replaceable();
        self.header.effects.escapes().iter().filter(move |effect| effect.is_declared || is_fixed)
    }

    /// Whether the part of an argument at `path` is promised to go nowhere.
    pub fn keeps(&self, argument: usize, path: Path) -> bool {
        self.escapes().any(|effect| {
            effect.argument == argument
                && effect.destination == Destination::Nowhere
                && path.is_covered_by(effect.pattern)
        })
    }

    /// The listed side effects, if callers may rely on them.
    pub fn side_effects(&self) -> Option<&SideEffects> {
        // A function that writes can take a reference out of memory, so there is no telling what it releases.
        let is_incomplete = |listed: &SideEffects| {
            self.may_omit_releases()
                && !listed.global.has_any(EffectSet::DESTROY)
                && listed.total().has_any(EffectSet::WRITE)
        };
        self.header
            .effects
            .side_effects()
            .filter(|listed| !self.header.is_replaceable() && !is_incomplete(listed))
    }

    /// Whether its side effects may be Swift's, which lack the releases in a `[readonly]` or `[readnone]` callee.
    pub(super) fn may_omit_releases(&self) -> bool {
        !self.is_inferred
            && self.header.effects.side_effects().is_some_and(SideEffects::may_hide_readonly_call)
    }
}

/// A read-only snapshot of a module's functions, taken again after each module pass.
#[derive(Debug)]
pub struct Summaries {
    functions: Vec<FunctionSummary>,
    by_name: OnceLock<FxHashMap<Symbol, FunctionId>>,
    table: TableId,
    pub(super) dispatch: Dispatch,
}

impl Summaries {
    /// The summaries of a module as it is now.
    pub fn new(module: &Module) -> Self {
        let functions =
            module.functions().par_iter().with_min_len(256).enumerate().map(|(index, function)| {
                FunctionSummary {
                    id: FunctionId::new(index),
                    header: function.header().clone(),
                    is_definition: function.is_definition(),
                    is_inferred: false,
                }
            });
        Self {
            functions: functions.collect(),
            by_name: OnceLock::new(),
            table: TableId::new(),
            dispatch: Dispatch::new(module),
        }
    }

    /// Brings the summaries up to date. What is derived from them stays if no function has come, gone or
    /// changed its symbol, type or linkage.
    pub fn refresh(&mut self, module: &Module) {
        let follow = |(summary, function): (&mut FunctionSummary, &Function)| {
            summary.is_definition = function.is_definition();
            Arc::ptr_eq(&summary.header, function.header()) || {
                let old = std::mem::replace(&mut summary.header, function.header().clone());
                (old.name, old.ty, old.linkage)
                    == (summary.header.name, summary.header.ty, summary.header.linkage)
            }
        };
        if self.functions.len() != module.functions().len()
            || !self.dispatch.is_of(module)
            || !self.functions.par_iter_mut().zip(module.functions()).with_min_len(256).all(follow)
        {
            *self = Self::new(module);
        }
    }

    /// The summary of the function with this symbol, if the module declares it.
    pub fn function(&self, name: Symbol) -> Option<&FunctionSummary> {
        let entry = |summary: &FunctionSummary| (summary.header.name, summary.id);
        let by_name = || self.by_name.get_or_init(|| self.functions.iter().map(entry).collect());
        let position = name.position_in(self.table, || Some(by_name().get(&name)?.index() as u32))?;
        Some(&self.functions[position as usize])
    }

    /// Every summary, indexed by [`FunctionId`].
    pub fn all(&self) -> &[FunctionSummary] {
        &self.functions
    }

    /// Takes note that a function's side effects come from its body.
    pub(crate) fn mark_inferred(&mut self, id: FunctionId) {
        self.functions[id.index()].is_inferred = true;
    }

    /// Takes note of a function's changed header, and returns the old one. Its name must stay.
    pub fn update(&mut self, id: FunctionId, header: Arc<Header>) -> Arc<Header> {
        std::mem::replace(&mut self.functions[id.index()].header, header)
    }
}
