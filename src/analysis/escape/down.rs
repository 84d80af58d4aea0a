//! What a use does with the value that a walk follows.

use super::rules::{Outcome, Rules};
use super::{Cause, Direction, EscapePath, Link, Visitor};
use crate::analysis::behavior::Builtin;
use crate::analysis::calls::{destroyed_type, destroyed_value, destructors};
use crate::ir::effects::{Path, Projection};
use crate::ir::types::Type;
use crate::ir::{InstId, Opcode, Use, Value};

impl<V: Visitor> Rules<'_, V> {
    pub(super) fn follow_use(&mut self, operand: Use, path: EscapePath) -> Outcome {
        use Opcode::*;
        let function = self.flow.function;
        let (inst, index) = (function.user(operand), function.operand_index(operand));
        let (opcode, value) = (function.opcode(inst), function.used_value(operand));
        let is_linked = self.flow.forward(operand, |result, link| {
            let keeps_class = matches!(link, Link::Same | Link::Cast | Link::Whole(_) | Link::Part(_));
            let exact_type = path.exact_type.filter(|_| keeps_class && !link.enters_object());
            if let Some(projection) = link.down(path.projection) {
                self.add(result, Direction::Down, EscapePath { projection, exact_type, ..path });
            }
        });
        match opcode {
            _ if is_transfer(opcode) => self.follow_transfer(inst, index, path),
            _ if is_linked => Ok(()),
            Load | LoadBorrow | LoadWeak | LoadUnowned => self.follow_load(inst, path),
            _ if destroyed_value(function, inst) == Some(value) => {
                self.follow_destroy(self.flow.type_of(value), path)
            }
            Apply | TryApply | BeginApply | PartialApply => self.follow_call(operand, path),
            UncheckedAddrCast => self.follow_address_cast(inst, path),
            Builtin => self.follow_builtin(inst, index, path),
            Return => Err(Cause::Returned),
            Throw => Err(Cause::Thrown),
            Yield => Err(Cause::Yielded),
            _ if only_looks(opcode, index) => Ok(()),
            _ => Err(Cause::UnknownUse),
        }
    }

    fn follow_load(&mut self, inst: InstId, path: EscapePath) -> Outcome {
        match self.flow.function.result(inst) {
            Some(loaded) if self.follows_loads(path) => self.down(loaded, path.loaded()),
            _ => Ok(()),
        }
    }

    /// A store or a copy from operand 0 to operand 1, reached at the operand `index`.
    fn follow_transfer(&mut self, inst: InstId, index: usize, path: EscapePath) -> Outcome {
        let function = self.flow.function;
        let &[source, destination] = function.operands(inst) else { return Err(Cause::UnknownUse) };
        let is_copy = matches!(function.opcode(inst), Opcode::CopyAddr | Opcode::ExplicitCopyAddr);
        if is_copy && !self.follows_loads(path) {
            return Ok(());
        }
        if index == 0 {
            let is_address_stored = path.is_address_stored || !self.follows_loads(path);
            return self.up(destination, EscapePath { is_address_stored, ..path.loaded() });
        }
        if destroyed_value(function, inst).is_some() {
            self.follow_destroy(self.flow.type_of(destination), path.loaded())?;
        }
        if path.follows_stores { self.up(source, path.loaded()) } else { Ok(()) }
    }

    /// What the deinitializers that may run when a value of type `ty` dies can do with the subject.
    pub(super) fn follow_destroy(&mut self, ty: Option<Type>, path: EscapePath) -> Outcome {
        let types = self.flow.facts.types;
        let may_have_deinit = |ty: Option<Type>| ty.is_none_or(|ty| types.layout(ty).may_have_deinit());
        if !self.follows_loads(path) {
            return Ok(());
        }
        if !path.loaded().projection.is_empty() && may_have_deinit(ty) {
            return Err(Cause::ValueDeinit);
        }
        // An object can't outlive its own deinitializer, and neither can the address of its property.
        let inside = path.projection.past_values();
        let is_property = inside.is_covered_by(Path::PROPERTIES);
        if inside.is_empty() || (is_property && self.is_only_address(path)) {
            return Ok(());
        }
        if is_property && ty.is_some_and(|ty| !may_have_deinit(types.boxed_type(ty))) {
            return Ok(());
        }
        let known =
            path.exact_type.or(ty).and_then(|ty| destructors(self.flow.facts, ty, path.exact_type.is_some()));
        let held = self.passed_part(path.moved_to(inside));
        match known.ok_or(Cause::UnknownDeinit)?.iter().find(|it| path.follows_stores || !it.keeps(0, held)) {
            Some(destructor) => Err(Cause::Deinit(destructor.header.name)),
            None => Ok(()),
        }
    }

    /// A reference may be loaded as an integer through the cast, and so drop out of sight.
    fn follow_address_cast(&mut self, inst: InstId, path: EscapePath) -> Outcome {
        let function = self.flow.function;
        let (&[source], Some(cast)) = (function.operands(inst), function.result(inst)) else {
            return Err(Cause::UnknownUse);
        };
        if self.flow.type_of(source).is_some_and(|ty| Some(ty) == self.flow.type_of(cast)) {
            return self.down(cast, path);
        }
        if self.follows_loads(path)
            && function.users(cast).any(|user| function.opcode(user) != Opcode::IsUnique)
        {
            return Err(Cause::UnknownUse);
        }
        self.down(cast, path.moved_to(path.projection.within(Projection::AnyValues)))
    }

    fn follow_builtin(&mut self, inst: InstId, index: usize, path: EscapePath) -> Outcome {
        let (function, facts) = (self.flow.function, self.flow.facts);
        let name = Builtin::of(function, inst).and_then(|builtin| builtin.base.split('_').next());
        let operand = |index: usize| function.operands(inst).get(index).copied().ok_or(Cause::UnknownUse);
        let is_watched = self.follows_loads(path);
        match (name.unwrap_or_default(), index) {
            ("destroyArray", 1) => self.follow_destroy(destroyed_type(function, facts, inst), path.loaded()),
            ("copyArray" | "takeArrayNoAlias" | "takeArrayFrontToBack" | "takeArrayBackToFront", 1 | 2) => {
                let is_followed = if index == 1 { path.follows_stores } else { is_watched };
                let anywhere = path.moved_to(path.projection.within(Projection::AnyOffset));
                if is_followed { self.up(operand(3 - index)?, anywhere) } else { Ok(()) }
            }
            ("atomicload", 0) if !is_watched || self.gives_pointer(function.result(inst), path) => {
                self.follow_load(inst, path)
            }
            ("atomicstore", 0) if path.follows_stores => self.up(operand(1)?, path.loaded()),
            ("atomicstore" | "prepareInitialization" | "zeroInitializer", 0) => Ok(()),
            ("atomicrmw" | "cmpxchg", 0) if !is_watched && !path.follows_stores => Ok(()),
            ("atomicstore" | "atomicrmw" | "cmpxchg", _) => Err(Cause::Atomic),
            _ => Err(Cause::UnknownUse),
        }
    }

    fn gives_pointer(&self, result: Option<Value>, path: EscapePath) -> bool {
        result.is_some_and(|result| self.may_hold_subject(result, path))
    }
}

/// Whether an instruction stores or copies its first operand to the address that is its second.
pub fn is_transfer(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Store | StoreWeak | StoreUnowned | StoreBorrow | Assign | CopyAddr | ExplicitCopyAddr)
}

/// Whether an instruction neither keeps its operand at `index`, nor gives out anything in it.
fn only_looks(opcode: Opcode, index: usize) -> bool {
    use Opcode::*;
    match opcode {
        StrongRetain
        | RetainValue
        | RetainValueAddr
        | FixLifetime
        | EndLifetime
        | ExtendLifetime
        | EndBorrow
        | EndAccess
        | EndApply
        | AbortApply
        | DebugValue
        | IgnoredUse
        | IsUnique
        | EndCowMutationAddr
        | IsEscapingClosure
        | DeallocRef
        | DeallocBox
        | DeallocStack
        | DeallocStackRef
        | DeinitExistentialAddr
        | InjectEnumAddr
        | SwitchEnumAddr
        | ValueMetatype
        | ExistentialMetatype
        | InitExistentialMetatype
        | OpenExistentialMetatype
        | ClassifyBridgeObject
        | BridgeObjectToWord
        | ClassMethod
        | SuperMethod
        | ObjcMethod
        | ObjcSuperMethod
        | WitnessMethod
        | BindMemory
        | RebindMemory
        | MarkDependenceAddr => true,
        SelectEnum | SelectEnumAddr => index == 0,
        MarkDependence | Borrowed | BeginDeallocRef => index > 0,
        _ => false,
    }
}
