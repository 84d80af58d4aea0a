//! Everything that an analysis or a pass may consult, computed on first use.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use super::{Cfg, DeadEnds, Dominators, Summaries};
use crate::ir::types::Type;
use crate::ir::{Function, Module, Revision, Stage, TypeDependencies, Value};
use crate::typing::{FunctionTypes, ModuleTypes, TypeOptions};

/// With fewer blocks, computing an analysis again costs less than the memory to keep it between passes.
const MIN_BLOCKS_TO_KEEP: usize = 256;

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

    /// Lends the facts of a function to `work`. The analyses of its control flow that most passes
    /// need are kept for the next time.
    pub(crate) fn work_on<T>(
        &self,
        function: &mut Function,
        work: impl FnOnce(&mut Function, &Facts) -> T,
    ) -> T {
        let facts = self.of(function);
        if let Some((cfg, dominators, dead_ends)) = function.unstow::<Lasting>().map(|kept| *kept) {
            facts.restore(function, cfg);
            facts.restore(function, dominators);
            facts.restore(function, dead_ends);
        }
        let result = work(function, &facts);
        if function.block_capacity() >= MIN_BLOCKS_TO_KEEP {
            let lasting: Lasting = (facts.take(function), facts.take(function), facts.take(function));
            function.stow(lasting);
        }
        result
    }
}

type Lasting = (Option<Cfg>, Option<Dominators>, Option<DeadEnds>);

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
        self.fresh(function).unwrap_or_else(|| self.keep(function, A::compute(function, self)))
    }

    fn fresh<A: Analysis>(&self, function: &Function) -> Option<Rc<A>> {
        let now = function.revision();
        let is_fresh = |then: Revision| if A::READS_ONLY_CFG { then.cfg == now.cfg } else { then == now };
        let cache = self.cache.borrow();
        let (.., kept) = cache.iter().find(|entry| entry.0 == TypeId::of::<A>() && is_fresh(entry.1))?;
        Rc::clone(kept).downcast().ok()
    }

    fn forget<A: Analysis>(&self) {
        self.cache.borrow_mut().retain(|entry| entry.0 != TypeId::of::<A>());
    }

    fn keep<A: Analysis>(&self, function: &Function, analysis: A) -> Rc<A> {
        let kept = Rc::new(analysis);
        self.forget::<A>();
        self.cache.borrow_mut().push((TypeId::of::<A>(), function.revision(), kept.clone()));
        kept
    }

    fn restore<A: Analysis>(&self, function: &Function, taken: Option<A>) {
        if let Some(analysis) = taken {
            self.keep(function, analysis);
        }
    }

    /// The analysis, if it is fresh and nothing else holds it.
    fn take<A: Analysis>(&self, function: &Function) -> Option<A> {
        let kept = self.fresh(function)?;
        self.forget::<A>();
        Rc::into_inner(kept)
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
