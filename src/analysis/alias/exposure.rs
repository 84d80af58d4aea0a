//! Which instructions can get at the reference count of an object that does not escape.

use std::cell::{OnceCell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Facts;
use crate::analysis::calls::{callees, first_argument_index, may_hold_address};
use crate::analysis::escape::{Direction, EscapePath, EscapeWalker, OnUse, Visitor};
use crate::ir::effects::{EffectSet, Path};
use crate::ir::types::Convention;
use crate::ir::{Function, InstId, Use, Value};

/// Narrows [`may_decrement`](super::may_decrement) to one value. Each value is walked once, on first use.
pub struct Exposure<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
    walker: OnceCell<RefCell<EscapeWalker<'a>>>,
    /// `None` for a value that escapes.
    handlers: RefCell<FxHashMap<Value, Option<FxHashSet<InstId>>>>,
}

impl<'a> Exposure<'a> {
    /// Does no work yet.
    pub fn new(function: &'a Function, facts: &'a Facts<'a>) -> Self {
        Self { function, facts, walker: OnceCell::new(), handlers: RefCell::default() }
    }

    /// Whether an instruction that may release something may release an object that `value` refers to.
    pub fn may_reach(&self, inst: InstId, value: Value) -> bool {
        let mut handlers = self.handlers.borrow_mut();
        let handlers = handlers.entry(value).or_insert_with(|| self.find_handlers(value));
        handlers.as_ref().is_none_or(|handlers| handlers.contains(&inst))
    }

    fn find_handlers(&self, value: Value) -> Option<FxHashSet<InstId>> {
        let (function, facts) = (self.function, self.facts);
        let is_reference = facts.types.layout(facts.value_type(function, value)?).is_reference();
        let walker = self.walker.get_or_init(|| RefCell::new(EscapeWalker::new(function, facts)));
        let mut handlers = Handlers { function, facts, found: FxHashSet::default() };
        let path = if is_reference { Path::EMPTY } else { Path::VALUES };
        walker.borrow_mut().walk(value, path, Direction::Up, &mut handlers).ok()?;
        Some(handlers.found)
    }
}

/// Collects the instructions that are given an object or something that holds it.
struct Handlers<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
    found: FxHashSet<InstId>,
}

impl Handlers<'_> {
    /// A callee can still release what it borrows, as `Unmanaged.release()` does. Only its effects tell.
    fn is_listed_as_released(&self, operand: Use) -> bool {
        let (function, facts) = (self.function, self.facts);
        let Some(site) = function.apply_site(function.user(operand)) else { return false };
        let index = first_argument_index(facts, &site).zip(function.apply_argument_index(operand));
        index.zip(callees(function, facts, site.callee)).is_some_and(|((first, position), callees)| {
            let mut listed = callees.iter().filter_map(|callee| callee.side_effects());
            listed.any(|effects| effects.argument(first + position).kinds().has_any(EffectSet::DESTROY))
        })
    }
}

impl Visitor for Handlers<'_> {
    fn visit_use(&mut self, operand: Use, path: EscapePath) -> OnUse {
        // A callee that only borrows the object itself has no reference to give up. A path does not tell that
        // from borrowing the address of a variable, which the callee can overwrite.
        let is_borrowed = !path.projection.may_be_indirect()
            && self.facts.passing(self.function, operand) == Some(Convention::Guaranteed)
            && !may_hold_address(self.function, self.facts, self.function.used_value(operand))
            && !self.is_listed_as_released(operand);
        if !is_borrowed {
            self.found.insert(self.function.user(operand));
        }
        OnUse::Follow
    }
}
