//! The generic parameters that are in scope.

use smallvec::SmallVec;

use crate::ir::Symbol;
use crate::ir::types::Type;

/// What each name stands for. A later one hides an earlier one.
#[derive(Default)]
pub struct Bindings {
    params: SmallVec<(Symbol, Type), 4>,
    /// A Bloom filter of the names.
    names: u64,
}

/// The bindings as they once were.
pub struct Scope {
    count: usize,
    names: u64,
}

impl Bindings {
    pub fn add(&mut self, name: Symbol, param: Type) {
        self.params.push((name, param));
        self.names |= Type::filter_of(name);
    }

    pub fn get(&self, name: Symbol) -> Option<Type> {
        Some(self.params.iter().rfind(|(bound, _)| *bound == name)?.1)
    }

    /// Whether a parsed type may mention one of them. "No" is certain.
    pub fn may_occur_in(&self, parsed: Type) -> bool {
        self.names & parsed.name_filter() != 0
    }

    pub fn scope(&self) -> Scope {
        Scope { count: self.params.len(), names: self.names }
    }

    pub fn return_to(&mut self, scope: Scope) {
        self.params.truncate(scope.count);
        self.names = scope.names;
    }
}

impl Extend<(Symbol, Type)> for Bindings {
    fn extend<I: IntoIterator<Item = (Symbol, Type)>>(&mut self, params: I) {
        params.into_iter().for_each(|(name, param)| self.add(name, param));
    }
}

impl FromIterator<(Symbol, Type)> for Bindings {
    fn from_iter<I: IntoIterator<Item = (Symbol, Type)>>(params: I) -> Self {
        let mut bindings = Self::default();
        bindings.extend(params);
        bindings
    }
}
