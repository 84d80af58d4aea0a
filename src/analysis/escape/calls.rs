//! What a call does with the value that a walk follows, by the summaries of its callees.

use super::rules::{Outcome, Rules};
use super::{Cause, Direction, EscapePath, Subject, Visitor};
use crate::analysis::FunctionSummary;
use crate::analysis::behavior::is_on_stack_closure;
use crate::analysis::calls::{callees, first_argument_index, is_address, pointer_outlets};
use crate::ir::effects::{Destination, Path};
use crate::ir::types::{Convention, Type};
use crate::ir::{ApplySite, InstId, Opcode, Use, Value};

impl<V: Visitor> Rules<'_, V> {
    /// An apply site, reached at the operand `index`.
    pub(super) fn follow_call(&mut self, inst: InstId, index: usize, path: EscapePath) -> Outcome {
        let function = self.flow.function;
        let site = function.apply_site(inst).ok_or(Cause::UnknownUse)?;
        let position = index.checked_sub(1);
        if self.is_only_address(path) && path.projection.may_be_indirect() {
            self.follow_pointers(&site, path);
        }
        match position {
            Some(position) => self.follow_argument(&site, position, path)?,
            None if site.is_call() => self.follow_callee(site.callee, path)?,
            None => {}
        }
        if self.is_only_address(path) {
            self.follow_addresses(inst, path);
        }
        match site.form.opcode() {
            Opcode::BeginApply => self.follow_coroutine(site.inst, path),
            // The closure holds the value, so it can take it elsewhere, or release it.
            Opcode::PartialApply if self.follows_loads(path) || !self.is_copied_in(&site, position) => {
                let closure = function.result(site.inst).ok_or(Cause::UnknownUse)?;
                self.down(closure, path.loaded())
            }
            _ => Ok(()),
        }
    }

    /// What a closure's body does with its captures was settled where they were captured.
    fn follow_callee(&mut self, closure: Value, path: EscapePath) -> Outcome {
        let ty = self.flow.type_of(closure);
        let is_kept =
            ty.and_then(Type::as_function).is_some_and(|ty| ty.callee_convention() != Convention::Owned);
        if is_kept { Ok(()) } else { self.follow_release(ty, path) }
    }

    /// Whether a closure takes a copy of what is at an address rather than the address.
    fn is_copied_in(&self, site: &ApplySite, position: Option<usize>) -> bool {
        let facts = self.flow.facts;
        let convention = || {
            let index = first_argument_index(facts, site)? + position?;
            Some(facts.types.callee_signature(site.form)?.arguments.get(index)?.convention)
        };
        matches!(convention(), Some(Convention::In | Convention::InGuaranteed))
            && !is_on_stack_closure(self.flow.function, site.inst)
    }

    /// An accessor may yield or return an address inside an argument.
    fn follow_addresses(&mut self, call: InstId, path: EscapePath) {
        let (function, facts) = (self.flow.function, self.flow.facts);
        for &result in function.results(call).iter().filter(|&&it| is_address(function, facts, it)) {
            self.add(result, Direction::Down, path.moved_to(Path::VALUES));
        }
    }

    /// A coroutine uses its arguments until it ends.
    fn follow_coroutine(&mut self, call: InstId, path: EscapePath) -> Outcome {
        let function = self.flow.function;
        let uses = function.results(call).iter().flat_map(|&result| function.uses(result));
        let is_end = |operand: &Use| {
            matches!(function.opcode(function.user(*operand)), Opcode::EndApply | Opcode::AbortApply)
        };
        uses.filter(is_end).try_for_each(|end| self.visit_use(end, path))
    }

    fn follow_argument(&mut self, site: &ApplySite, position: usize, path: EscapePath) -> Outcome {
        let (function, facts) = (self.flow.function, self.flow.facts);
        let argument = site.arguments[position];
        if !self.follows_loads(path) && is_address(function, facts, argument) && !self.may_keep_address(site)
        {
            return Ok(());
        }
        if self.flow.type_of(argument).and_then(Type::as_function).is_some_and(|ty| ty.is_noescape()) {
            return Ok(());
        }
        let callees = callees(function, facts, site.callee).ok_or(Cause::UnknownCallee)?;
        let first = first_argument_index(facts, site).ok_or(Cause::UnknownCallee)?;
        for callee in callees {
            // Summaries don't say what a callee stores into an argument.
            if path.follows_stores {
                return Err(Cause::CalleeMayStore(callee.header.name));
            }
            if !callee.keeps(first + position, self.passed_part(path)) {
                self.follow_promises(site, callee, first, position, path)?;
            }
        }
        Ok(())
    }

    /// A callee that keeps nothing of an object may still hand back a pointer into it.
    fn follow_pointers(&mut self, site: &ApplySite, path: EscapePath) {
        let (function, facts, path) = (self.flow.function, self.flow.facts, path.moved_to(Path::VALUES));
        for outlet in pointer_outlets(function, facts, site) {
            if self.flow.producer(outlet) == Some(site.inst) {
                self.add(outlet, Direction::Down, path);
            } else {
                self.add(outlet, Direction::Up, EscapePath { is_address_stored: true, ..path });
            }
        }
    }

    /// An address lives only as long as the call, unless a result is declared to depend on it.
    fn may_keep_address(&self, site: &ApplySite) -> bool {
        let depends = |text: &str| {
            let mut clauses = text.split("@lifetime(").skip(1);
            clauses.any(|clause| clause.split(')').next().is_some_and(|sources| sources.contains("address")))
        };
        site.callee_type().is_none_or(|ty| depends(ty.text()))
    }

    /// Whether the walk is after some memory, and no pointer to it has been stored.
    pub(super) fn is_only_address(&self, path: EscapePath) -> bool {
        V::SUBJECT == Subject::Address && !path.is_address_stored
    }

    /// The part of an argument that must not escape. A property's address goes where its object does.
    pub(super) fn passed_part(&self, path: EscapePath) -> Path {
        if self.is_only_address(path) {
            path.projection.to_last_reference()
        } else {
            path.loaded().projection
        }
    }

    /// Goes on where a callee says that it puts an argument.
    fn follow_promises(
        &mut self,
        site: &ApplySite,
        callee: &FunctionSummary,
        first: usize,
        position: usize,
        path: EscapePath,
    ) -> Outcome {
        let is_silent = callee.escapes().next().is_none() && callee.side_effects().is_none();
        let lost = if is_silent { Cause::NoSummary } else { Cause::Callee }(callee.header.name);
        let mut outcome = Err(lost);
        for effect in callee.escapes().filter(|effect| effect.argument == first + position) {
            match effect.destination {
                _ if !path.loaded().projection.is_covered_by(effect.pattern) => {}
                Destination::Nowhere => {}
                Destination::Result { path: projection, is_exclusive } => {
                    let exact_type =
                        path.exact_type.filter(|_| is_exclusive && is_same_object(path, projection));
                    let result = self.flow.call_result(site.inst).ok_or(lost)?;
                    outcome = self.down(result, EscapePath { projection, exact_type, ..path });
                }
                Destination::Argument { index, path: projection } => {
                    let receiver = index.checked_sub(first).and_then(|index| site.arguments.get(index));
                    let is_address_stored = path.is_address_stored || !self.follows_loads(path);
                    let stored = EscapePath { projection, is_address_stored, ..path };
                    outcome = self.up(*receiver.ok_or(lost)?, stored);
                }
            }
        }
        outcome
    }

    /// Goes up from a call's result to the arguments that alone can be at that place of it.
    pub(super) fn follow_result(&mut self, call: InstId, path: EscapePath) -> Outcome {
        let function = self.flow.function;
        let site = function.apply_site(call).ok_or(Cause::UnknownOrigin)?;
        for callee in callees(function, self.flow.facts, site.callee).ok_or(Cause::UnknownOrigin)? {
            let lost = Cause::CallResult(callee.header.name);
            let mut outcome = Err(lost);
            for effect in callee.escapes() {
                if let Destination::Result { path: place, is_exclusive: true } = effect.destination
                    && path.projection.is_covered_by(place)
                {
                    let argument = *site.arguments.get(effect.argument).ok_or(lost)?;
                    outcome = self.up(argument, path.moved_to(effect.pattern));
                }
            }
            outcome?;
        }
        Ok(())
    }
}

/// Whether the first object on a path stays the first one when the subject moves to `place`.
fn is_same_object(path: EscapePath, place: Path) -> bool {
    let depth = |path: Path| path.projections().filter(|projection| !projection.is_inline()).count();
    depth(path.projection) == depth(place)
}
