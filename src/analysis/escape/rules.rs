//! One step of a walk, shared by the drivers. The rules are in `down`, `up` and `calls`.

use super::{Cause, Direction, Escape, EscapePath, Flow, OnDefinition, OnUse, Place, Subject, Visitor};
use crate::analysis::calls::is_address;
use crate::ir::{InstId, Opcode, Use, Value};

/// A point of a walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct State {
    pub value: Value,
    pub direction: Direction,
    pub path: EscapePath,
}

/// A state that follows from another.
#[derive(Clone, Copy)]
pub(super) struct Successor {
    pub state: State,
    /// The instruction that leads there.
    pub via: Option<InstId>,
}

/// The result of a rule that may find an escape.
pub(super) type Outcome = Result<(), Cause>;

/// Works out the successors of one state.
pub(super) struct Rules<'a, V> {
    pub flow: &'a Flow<'a>,
    visitor: &'a mut V,
    successors: &'a mut Vec<Successor>,
    via: Option<InstId>,
    cost: usize,
    allowance: usize,
}

impl<'a, V: Visitor> Rules<'a, V> {
    /// Appends the successors of a state, and returns how much work that was. It gives up past `allowance`.
    pub fn expand(
        flow: &'a Flow<'a>,
        visitor: &'a mut V,
        state: State,
        allowance: usize,
        successors: &'a mut Vec<Successor>,
    ) -> (usize, Result<(), Escape>) {
        let mut rules = Self { flow, visitor, successors, via: None, cost: 1, allowance };
        let State { value, direction, path } = state;
        let outcome = match direction {
            _ if !rules.may_hold_subject(value, path) => rules.leave_plain_data(value, direction),
            Direction::Down => {
                flow.function.uses(value).try_for_each(|operand| rules.visit_use(operand, path))
            }
            Direction::Up => rules.visit_definition(value, path),
        };
        let place = match (direction, rules.via) {
            (Direction::Down, Some(user)) => Place::Use(user),
            _ => Place::Origin(value),
        };
        (rules.cost, outcome.map_err(|cause| Escape { cause, place }))
    }

    pub fn visit_use(&mut self, operand: Use, path: EscapePath) -> Outcome {
        self.cost += 1;
        self.via = Some(self.flow.function.user(operand));
        if self.cost > self.allowance {
            return Err(Cause::TooComplex);
        }
        match self.visitor.visit_use(operand, path) {
            OnUse::Follow => self.follow_use(operand, path),
            OnUse::Ignore => Ok(()),
            OnUse::Stop => Err(Cause::Stopped),
        }
    }

    fn visit_definition(&mut self, value: Value, path: EscapePath) -> Outcome {
        self.via = self.flow.function.defining_inst(value);
        match self.visitor.visit_definition(value, path) {
            OnDefinition::Follow => self.follow_definition(value, path),
            OnDefinition::WalkDown => self.down(value, path),
            OnDefinition::Ignore => Ok(()),
            OnDefinition::Stop => Err(Cause::Stopped),
        }
    }

    /// A walk comes up to plain memory only if a pointer has put a reference there, whose bits it can't follow.
    fn leave_plain_data(&self, value: Value, direction: Direction) -> Outcome {
        let is_storage = V::SUBJECT == Subject::Contents
            && direction == Direction::Up
            && is_address(self.flow.function, self.flow.facts, value);
        if is_storage { Err(Cause::RawBytes) } else { Ok(()) }
    }

    pub fn may_hold_subject(&self, value: Value, path: EscapePath) -> bool {
        use Opcode::*;
        // Types are slow to find. These give a reference, or a value like their operand, which is checked too.
        let needs_no_type = matches!(
            self.flow.function.defining_opcode(value),
            Some(
                AllocRef
                    | AllocBox
                    | PartialApply
                    | ConvertFunction
                    | Upcast
                    | UncheckedRefCast
                    | BeginAccess
                    | BeginBorrow
                    | CopyValue
            )
        );
        needs_no_type
            || (V::SUBJECT == Subject::Address && !path.projection.is_indirect())
            || !self.flow.is_plain_data(value)
    }

    /// Whether a value that is loaded from the memory at `path` can lead to the subject.
    pub fn follows_loads(&self, path: EscapePath) -> bool {
        V::SUBJECT == Subject::Contents || path.projection.may_be_indirect() || path.is_address_stored
    }

    pub fn add(&mut self, value: Value, direction: Direction, path: EscapePath) {
        self.cost += 1;
        self.successors.push(Successor { state: State { value, direction, path }, via: self.via });
    }

    pub fn down(&mut self, value: Value, path: EscapePath) -> Outcome {
        self.add(value, Direction::Down, path);
        Ok(())
    }

    /// The class is found again at the allocation, so it is not carried up.
    pub fn up(&mut self, value: Value, path: EscapePath) -> Outcome {
        self.add(value, Direction::Up, EscapePath { exact_type: None, ..path });
        Ok(())
    }
}
