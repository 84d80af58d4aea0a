//! Debug scopes for the copy of a function. A scope belongs to one function only.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::ir::{Form, Function, InstId, Module, Piece, Scope, ScopeParent, Symbol};

/// The scopes of a module, and the first number that is free.
pub(super) struct ScopeCloner {
    /// Each with its place in the text, where a scope follows those that it names.
    scopes: FxHashMap<u32, (usize, Scope)>,
    next_id: u32,
}

impl ScopeCloner {
    pub(super) fn new(module: &Module) -> Self {
        let scopes = module.scopes().enumerate().map(|(place, scope)| (scope.id, (place, *scope))).collect();
        let last_id = module.scopes().map(|scope| scope.id).max().unwrap_or(0);
        Self { scopes, next_id: last_id.saturating_add(1) }
    }

    /// Moves a renamed copy of a function to new scopes, and returns those.
    pub(super) fn give_own_scopes(&mut self, function: &mut Function) -> Vec<Scope> {
        let originals = self.scopes_of(function);
        let new_ids: FxHashMap<u32, u32> =
            originals.iter().zip(self.next_id..u32::MAX).map(|(scope, new)| (scope.id, new)).collect();
        self.next_id += new_ids.len() as u32;
        let renumber = |id: u32| new_ids.get(&id).copied().unwrap_or(id);

        function
            .locations_mut()
            .iter_mut()
            .for_each(|location| location.scope = location.scope.map(renumber));
        for inst in function.insts().collect::<Vec<InstId>>() {
            if let Some(id) = variable_scope(function.form(inst)) {
                function.set_form(inst, with_variable_scope(function.form(inst), renumber(id)));
            }
        }
        let copy = |scope: Scope| {
            let parent = match scope.parent {
                ScopeParent::Scope(id) => ScopeParent::Scope(renumber(id)),
                inlined_function if scope.inlined_at.is_some() => inlined_function,
                ScopeParent::Function(..) => ScopeParent::Function(function.name(), function.header().ty),
            };
            Scope { id: renumber(scope.id), parent, inlined_at: scope.inlined_at.map(renumber), ..scope }
        };
        originals.into_iter().map(copy).collect()
    }

    /// The scopes that a function needs, in the order of the text.
    fn scopes_of(&self, function: &mut Function) -> Vec<Scope> {
        let mut pending: Vec<u32> = function.locations_mut().iter().filter_map(|place| place.scope).collect();
        pending.extend(function.insts().filter_map(|inst| variable_scope(function.form(inst))));
        let mut found = BTreeMap::new();
        while let Some(id) = pending.pop() {
            if let Some(&(place, scope)) = self.scopes.get(&id)
                && found.insert(place, scope).is_none()
            {
                pending.extend(named_scopes(&scope));
            }
        }
        found.into_values().collect()
    }
}

/// The scopes that a scope names.
pub(super) fn named_scopes(scope: &Scope) -> impl Iterator<Item = u32> + use<> {
    let parent = if let ScopeParent::Scope(id) = scope.parent { Some(id) } else { None };
    parent.into_iter().chain(scope.inlined_at)
}

/// The `N` of `(name "x", loc …, scope N)`.
fn variable_scope(form: Form) -> Option<u32> {
    if let Piece::Number(id) = form.piece_after("scope")? { id.parse().ok() } else { None }
}

fn with_variable_scope(form: Form, id: u32) -> Form {
    let mut previous = None;
    form.filter_map(|piece| match previous.replace(piece) {
        Some(Piece::Word(word)) if word == "scope" => Some(Piece::Number(Symbol::new(&id.to_string()))),
        _ => Some(piece),
    })
}
