//! Everything that an analysis or a pass may consult, computed on first use.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use super::liveness::Chains;
use super::{Cfg, DeadEnds, Dominators, Summaries};
use crate::ir::types::Type;
use crate::ir::{Block, Function, Module, Revision, Stage, TypeDependencies, Value};
use crate::typing::{FunctionTypes, ModuleTypes, TypeOptions};

/// With fewer blocks, computing an analysis again costs less than the memory to keep it between passes.
const MIN_BLOCKS_TO_KEEP: usize = 256;

/// A result about one function that is worth keeping until the function changes.
pub trait Analysis: Any {
    /// Whether the result follows from the blocks, the edges and which blocks leave the function, and from
    /// nothing else. It then outlasts other edits, and may serve other functions with the same graph.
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
        Facts { types: self.types.of(function), summaries, stage, cache: Cache::default() }
    }

    /// As [`of`](Self::of), with the analyses that were [set aside](Facts::set_aside) and still hold.
    pub(crate) fn resume(&self, function: &mut Function) -> Facts<'_> {
        let facts = self.of(function);
        if let Some(lasting) = function.unstow::<Lasting>() {
            let ((cfg, dominators, dead_ends, chains), now) = (*lasting, function.revision());
            facts.cache.restore(now, cfg);
            facts.cache.restore(now, dominators);
            facts.cache.restore(now, dead_ends);
            facts.cache.restore(now, chains);
        }
        facts
    }
}

/// The analyses of the control flow that most passes need.
type Lasting = (Option<Cfg>, Option<Dominators>, Option<DeadEnds>, Option<Chains>);

/// What is known about one function and its surroundings.
pub struct Facts<'m> {
    /// Types and layouts, under the function's generic signature.
    pub types: FunctionTypes<'m>,
    /// What the module's functions promise their callers.
    pub summaries: &'m Summaries,
    /// The module's stage.
    pub stage: Stage,
    cache: Cache,
}

thread_local! {
    /// The control flow of most functions is one block that leaves, so they share its analyses.
    static STRAIGHT_CODE: Cache = Cache::default();
}

fn is_straight_code(function: &Function) -> bool {
    function.block_capacity() == 1 && function.edge_capacity() == 0 && function.is_exit(Block::new(0))
}

impl Facts<'_> {
    /// The analysis of the function as it is now. A result that is held across an edit is not updated.
    pub fn get<A: Analysis>(&self, function: &Function) -> Rc<A> {
        let get = |cache: &Cache, now| {
            cache.fresh(now).unwrap_or_else(|| cache.keep(now, A::compute(function, self)))
        };
        if A::READS_ONLY_CFG && is_straight_code(function) {
            STRAIGHT_CODE.with(|shared| get(shared, Revision::default()))
        } else {
            get(&self.cache, function.revision())
        }
    }

    /// Frees an analysis that no later pass is likely to need.
    pub(crate) fn forget<A: Analysis>(&self) {
        self.cache.forget::<A>();
    }

    /// Leaves a large function the analyses that the next phase is likely to need.
    pub(crate) fn set_aside(&self, function: &mut Function) {
        if function.block_capacity() >= MIN_BLOCKS_TO_KEEP {
            let (cache, now) = (&self.cache, function.revision());
            let lasting: Lasting = (cache.take(now), cache.take(now), cache.take(now), cache.take(now));
            function.stow(lasting);
        }
    }

    /// A value's type, if it can be known.
    pub fn value_type(&self, function: &Function, value: Value) -> Option<Type> {
        self.types.value_type(function, value)
    }
}

/// The latest analysis of each kind, with the revision that it saw.
#[derive(Default)]
struct Cache(RefCell<Vec<Kept>>);

type Kept = (TypeId, Revision, Rc<dyn Any>);

impl Cache {
    fn fresh<A: Analysis>(&self, now: Revision) -> Option<Rc<A>> {
        let entries = self.0.borrow();
        let (_, then, kept) = entries.iter().find(|entry| entry.0 == TypeId::of::<A>())?;
        let is_fresh = if A::READS_ONLY_CFG { then.cfg == now.cfg } else { *then == now };
        is_fresh.then(|| Rc::clone(kept).downcast().ok())?
    }

    fn forget<A: Analysis>(&self) {
        self.0.borrow_mut().retain(|entry| entry.0 != TypeId::of::<A>());
    }

    fn keep<A: Analysis>(&self, now: Revision, analysis: A) -> Rc<A> {
        let kept = Rc::new(analysis);
        self.forget::<A>();
        self.0.borrow_mut().push((TypeId::of::<A>(), now, kept.clone()));
        kept
    }

    fn restore<A: Analysis>(&self, now: Revision, taken: Option<A>) {
        if let Some(analysis) = taken {
            self.keep(now, analysis);
        }
    }

    /// The analysis, if it is fresh and nothing else holds it.
    fn take<A: Analysis>(&self, now: Revision) -> Option<A> {
        let kept = self.fresh(now)?;
        self.forget::<A>();
        Rc::into_inner(kept)
    }
}

impl Analysis for TypeDependencies {
    fn compute(function: &Function, _: &Facts) -> Self {
        Self::of(function)
    }
}
