//! Everything that an analysis or a pass may consult, computed on first use.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use super::Summaries;
use crate::ir::types::Type;
use crate::ir::{Function, Module, Revision, Stage, TypeDependencies, Value};
use crate::typing::{FunctionTypes, ModuleTypes, TypeOptions};

/// A result about one function that is worth keeping until the function changes.
pub trait Analysis: Any {
    /// Whether the result stays right as long as blocks and edges do.
    const READS_ONLY_CFG: bool = false;

    /// Computes the result.
    fn compute(function: &Function, facts: &Facts) -> Self;
}

/// What is known about a module as a whole. It does not borrow the module, so functions can change under it.
pub struct ModuleFacts {
    /// Layouts and conformances.
    pub types: ModuleTypes,
    /// What each function promises its callers.
    pub summaries: Summaries,
    /// The module's stage.
    pub stage: Stage,
}

impl ModuleFacts {
    /// The facts of a module as it is now.
    pub fn new(module: &Module, options: &TypeOptions) -> Self {
        Self {
            types: ModuleTypes::new(module, options),
            summaries: Summaries::new(module),
            stage: module.stage,
        }
    }

    /// The facts of one function. Use them with that function only.
    pub fn of(&self, function: &Function) -> Facts<'_> {
        let (summaries, stage) = (&self.summaries, self.stage);
        Facts { types: self.types.of(function), summaries, stage, cache: RefCell::default() }
    }
}

/// What is known about one function and its surroundings.
pub struct Facts<'m> {
    /// Types and layouts, under the function's generic signature.
    pub types: FunctionTypes<'m>,
    /// What the module's functions promise their callers.
    pub summaries: &'m Summaries,
    /// The module's stage.
    pub stage: Stage,
    cache: RefCell<Vec<Kept>>,
}

/// An analysis, with its kind and the revision that it saw.
type Kept = (TypeId, Revision, Rc<dyn Any>);

impl Facts<'_> {
    /// The analysis of the function as it is now. A result that is held across an edit is not updated.
    pub fn get<A: Analysis>(&self, function: &Function) -> Rc<A> {
        let (key, now) = (TypeId::of::<A>(), function.revision());
        let is_fresh = |then: Revision| if A::READS_ONLY_CFG { then.cfg == now.cfg } else { then == now };
        if let Some((.., kept)) = self.cache.borrow().iter().find(|entry| entry.0 == key && is_fresh(entry.1))
            && let Ok(kept) = Rc::clone(kept).downcast()
        {
            return kept;
        }
        let computed = Rc::new(A::compute(function, self));
        let mut cache = self.cache.borrow_mut();
        cache.retain(|entry| entry.0 != key);
        cache.push((key, now, computed.clone()));
        computed
    }

    /// A value's type, if it can be known.
    pub fn value_type(&self, function: &Function, value: Value) -> Option<Type> {
        self.types.value_type(function, value)
    }
}

impl Analysis for TypeDependencies {
    fn compute(function: &Function, _: &Facts) -> Self {
        Self::of(function)
    }
}
