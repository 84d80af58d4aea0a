//! What one function does with a box, and with the closures that hold it.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::analysis::Facts;
use crate::analysis::behavior::is_on_stack_closure;
use crate::ir::types::{Convention, FunctionType, Type};
use crate::ir::{ApplySite, Definition, Function, InstId, Opcode, Symbol, Use, Value};

/// How a value keeps the box alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holder {
    /// It is the box.
    Box,
    /// It is a closure that captures the box, or another such closure.
    Closure,
}

/// An argument through which a known function gets a holder.
#[derive(Clone, Copy, Debug)]
pub(super) struct Handoff {
    pub operand: Use,
    pub holder: Holder,
    pub callee: Symbol,
    /// Whether the callee must release it.
    pub is_owned: bool,
    /// The position from the last argument, which is the same for a call and for a capture.
    pub from_end: usize,
}

/// The uses of a box or closure, and of all that is derived from it.
#[derive(Debug)]
pub(super) struct Uses {
    /// The first use that lets a holder get away. The other fields are incomplete if there is one.
    pub escape: Option<Use>,
    /// The uses of the box itself, under any of its names.
    pub of_box: SmallVec<Use, 4>,
    pub handoffs: Vec<Handoff>,
    /// The instructions that need a holder, each with how many references to holders it adds.
    pub reference_changes: SmallVec<(InstId, i32), 2>,
    /// The holder that the others are derived from.
    first: (Value, Holder),
    /// Each other holder, with the use that it was derived from.
    derived: IndexMap<Value, (Holder, Use), FxBuildHasher>,
}

impl Uses {
    pub fn of_box(function: &Function, facts: &Facts, value: Value) -> Self {
        Self::of(function, facts, value, Holder::Box)
    }

    pub fn of(function: &Function, facts: &Facts, value: Value, holder: Holder) -> Self {
        let is_parameter = matches!(function.definition(value), Definition::Argument(..));
        let (escape, of_box, handoffs, reference_changes, derived) = Default::default();
        let uses = Self { escape, of_box, handoffs, reference_changes, first: (value, holder), derived };
        let mut walk = Walk { function, facts, is_parameter, uses };
        let (mut next, mut done) = (Some((value, holder)), 0);
        while let Some((value, holder)) = next.filter(|_| walk.uses.escape.is_none()) {
            let first_new = walk.uses.handoffs.len();
            // Use lists are newest first, so this keeps the earliest escape and the order of the text.
            for operand in function.uses(value) {
                if walk.visit(operand, holder).is_none() {
                    walk.uses.escape = Some(operand);
                }
            }
            walk.uses.handoffs[first_new..].reverse();
            next = walk.uses.derived.get_index(done).map(|(&value, &(holder, _))| (value, holder));
            done += 1;
        }
        walk.uses
    }

    /// How the value of a use holds the box.
    pub fn holder(&self, function: &Function, operand: Use) -> Option<Holder> {
        let value = function.used_value(operand);
        if value == self.first.0 { Some(self.first.1) } else { Some(self.derived.get(&value)?.0) }
    }

    /// The `partial_apply`s that lead to a use, outermost last.
    pub fn captures_before(&self, function: &Function, operand: Use) -> Vec<InstId> {
        let source = |&operand: &Use| Some(self.derived.get(&function.used_value(operand))?.1);
        let users = std::iter::successors(source(&operand), source).map(|operand| function.user(operand));
        let mut captures: Vec<_> =
            users.filter(|&user| function.opcode(user) == Opcode::PartialApply).collect();
        captures.reverse();
        captures
    }
}

struct Walk<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
    is_parameter: bool,
    uses: Uses,
}

impl Walk<'_> {
    /// Records a use, or gives `None` if the holder gets away through it.
    fn visit(&mut self, operand: Use, holder: Holder) -> Option<()> {
        use Opcode::*;
        let function = self.function;
        let user = function.user(operand);
        if holder == Holder::Box {
            self.uses.of_box.push(operand);
        }
        let change = match (function.opcode(user), holder) {
            // It keeps nothing alive, and may stand after the last release.
            (DebugValue, _) => return Some(()),
            (StrongRetain | RetainValue, _) => 1,
            (StrongRelease | ReleaseValue | DestroyValue, _) => -1,
            (DeallocBox, _) if !self.is_parameter => -1,
            (ProjectBox | EndBorrow | FixLifetime | ExtendLifetime, _) => 0,
            (CopyValue | ExplicitCopyValue, _) => self.follow(operand, holder)?,
            (MarkUninitialized, _) if self.is_parameter => return None,
            (BeginBorrow | MoveValue | MarkUninitialized, _) | (ConvertFunction, Holder::Closure) => {
                self.follow(operand, holder)?;
                0
            }
            // The input keeps the operand alive for as long as a closure that cannot escape is used.
            (ConvertEscapeToNoescape, _) if !function.form(user).has_attribute("not_guaranteed") => 0,
            (MarkDependence, _) if function.operand_index(operand) == 1 && self.is_noescape_closure(user) => {
                0
            }
            _ => self.visit_apply(function.apply_site(user)?, operand, holder)?,
        };
        self.uses.reference_changes.push((user, change));
        Some(())
    }

    /// Makes the user's result a holder, and returns how many holders are new.
    fn follow(&mut self, operand: Use, holder: Holder) -> Option<i32> {
        let result = self.function.result(self.function.user(operand))?;
        let before = self.uses.derived.len();
        if result != self.uses.first.0 {
            self.uses.derived.entry(result).or_insert((holder, operand));
        }
        Some(i32::from(self.uses.derived.len() > before))
    }

    fn is_noescape_closure(&self, inst: InstId) -> bool {
        let ty = self.function.result(inst).and_then(|value| self.facts.value_type(self.function, value));
        ty.and_then(Type::as_function).is_some_and(FunctionType::is_noescape)
    }

    /// Returns how many references the site adds.
    fn visit_apply(&mut self, site: ApplySite, operand: Use, holder: Holder) -> Option<i32> {
        let function = self.function;
        let callee_type = self.facts.types.resolve(site.callee_type()?)?.as_function()?;
        let convention = match function.apply_argument_index(operand) {
            None => callee_type.callee_convention(),
            Some(index) => {
                let from_end = site.arguments.len() - 1 - index;
                let callee = function.referenced_function(site.callee)?;
                let convention = callee_type.params.iter().nth_back(from_end)?.convention;
                let is_owned = convention == Convention::Owned;
                self.uses.handoffs.push(Handoff { operand, holder, callee, is_owned, from_end });
                convention
            }
        };
        let change = -i32::from(convention == Convention::Owned);
        match site.form.opcode() {
            Opcode::PartialApply if is_on_stack_closure(function, site.inst) => Some(0),
            Opcode::PartialApply => Some(self.follow(operand, Holder::Closure)? - 1),
            Opcode::BeginApply => self.defer_to_end(site.inst, change),
            _ => Some(change),
        }
    }

    /// A coroutine has its arguments until it is resumed or aborted.
    fn defer_to_end(&mut self, begin_apply: InstId, change: i32) -> Option<i32> {
        let function = self.function;
        let users = function.results(begin_apply).iter().flat_map(|&result| function.users(result));
        let ends =
            users.filter(|&user| matches!(function.opcode(user), Opcode::EndApply | Opcode::AbortApply));
        self.uses.reference_changes.extend(ends.map(|end| (end, change)));
        Some(0)
    }
}
