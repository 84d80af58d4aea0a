//! Removing functions that nothing names any more.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scopes::named_scopes;
use crate::ir::{Function, FunctionId, Header, ItemKind, Module, ScopeParent, Symbol, TextKind};

/// The functions that may go, by name.
type Candidates = FxHashMap<&'static str, FunctionId>;

/// Removes those of `candidates` that neither the rest of the module nor the world outside can reach,
/// with their debug scopes, and returns how many there were.
pub fn remove_unreferenced_functions(module: &mut Module, candidates: &[FunctionId]) -> usize {
    let local = candidates.iter().filter(|&&id| is_local(module.function(id).header()));
    let mut dead: Candidates = local.map(|&id| (module.function(id).name().as_str(), id)).collect();
    if dead.is_empty() {
        return 0;
    }
    let mut reached = named_by_others(module, &dead);
    while let Some(id) = reached.pop() {
        if dead.remove(module.function(id).name().as_str()).is_some() {
            reached.extend(named_in_function(module.function(id), &dead));
        }
    }
    remove_scopes(module, |name| dead.contains_key(name.as_str()));
    let dead: FxHashSet<FunctionId> = dead.into_values().collect();
    module.remove_functions(|id| dead.contains(&id));
    dead.len()
}

/// Whether other files can do without this definition. They may need a `hidden` one.
fn is_local(header: &Header) -> bool {
    let is_pinned = |attribute: &Symbol| {
        ["used", "section", "asmname", "dynamic", "objc_replacement_for", "runtime_accessible", "distributed"]
            .iter()
            .any(|start| attribute.starts_with(start))
    };
    header.linkage.is_some_and(|linkage| linkage == "private" || linkage == "shared")
        && !header.attributes.iter().any(is_pinned)
}

/// The candidates that are named outside the candidates.
fn named_by_others(module: &Module, candidates: &Candidates) -> Vec<FunctionId> {
    let others =
        module.functions().par_iter().filter(|other| !candidates.contains_key(other.name().as_str()));
    let mut named: Vec<_> = others.flat_map_iter(|other| named_in_function(other, candidates)).collect();
    for item in &module.items {
        match &item.kind {
            ItemKind::Global(global) => named.extend(named_in_function(global, candidates)),
            ItemKind::Text(kind, text) if *kind != TextKind::Swift => {
                named.extend(named_in_text(text, candidates));
            }
            _ => {}
        }
    }
    named
}

fn named_in_function(function: &Function, candidates: &Candidates) -> impl Iterator<Item = FunctionId> {
    let in_body = function.insts().flat_map(|inst| function.form(inst).globals());
    let in_header = function.header().attributes.iter().flat_map(|text| named_in_text(text, candidates));
    in_body.filter_map(|name| candidates.get(name.as_str()).copied()).chain(in_header)
}

/// Tables, coverage maps and attributes name a function as `@name` or `"name"`.
fn named_in_text(text: &str, candidates: &Candidates) -> impl Iterator<Item = FunctionId> {
    text.split(['@', '"']).skip(1).filter_map(|rest| {
        let name = rest.split(|next: char| next.is_whitespace() || ",:;)]}".contains(next)).next()?;
        candidates.get(name).copied()
    })
}

/// Removes the scopes of dead functions, except those that another scope names.
fn remove_scopes(module: &mut Module, is_dead: impl Fn(Symbol) -> bool) {
    let scopes: Vec<_> = module.scopes().collect();
    let mut unused = FxHashSet::default();
    for scope in &scopes {
        let is_unused = match (scope.inlined_at, scope.parent) {
            (Some(id), _) | (None, ScopeParent::Scope(id)) => unused.contains(&id),
            (None, ScopeParent::Function(name, _)) => is_dead(name),
        };
        if is_unused {
            unused.insert(scope.id);
        }
    }
    for scope in scopes.into_iter().rev() {
        if !unused.contains(&scope.id) {
            named_scopes(scope).for_each(|id| _ = unused.remove(&id));
        }
    }
    module.items.retain(|item| !matches!(item.kind, ItemKind::Scope(scope) if unused.contains(&scope.id)));
}
