//! What a use does with the value that a walk follows.

use super::rules::{Outcome, Rules};
use super::{Cause, Direction, EscapePath, Link, Visitor};
use crate::analysis::Facts;
use crate::analysis::behavior::Builtin;
use crate::analysis::calls::{Callees, destroyed_type, destroyed_value, destructors, value_deinits};
use crate::ir::effects::{Path, Projection};
use crate::ir::types::Type;
use crate::ir::{InstId, Opcode, Use, Value};

impl<V: Visitor> Rules<'_, V> {
    pub(super) fn follow_use(&mut self, operand: Use, path: EscapePath) -> Outcome {
        use Opcode::*;
        let function = self.flow.function;
        let (inst, index) = (function.user(operand), function.operand_index(operand));
        let (opcode, value) = (function.opcode(inst), function.used_value(operand));
        match opcode {
            _ if only_looks(opcode, index) => return Ok(()),
            Apply | TryApply | BeginApply | PartialApply => return self.follow_call(inst, index, path),
            Load | LoadBorrow | LoadWeak | LoadUnowned => return self.follow_load(inst, path),
            PointerToAddress if self.follows_loads(path) && self.gives_raw_bytes(inst) => {
                return Err(Cause::RawBytes);
            }
            _ => {}
        }
        let is_linked = self.flow.forward(operand, |result, link| {
            let keeps_class = matches!(link, Link::Same | Link::Cast | Link::Whole(_) | Link::Part(_));
            let exact_type = path.exact_type.filter(|_| keeps_class && !link.enters_object());
            if let Some(projection) = link.down(path.projection) {
                self.add(result, Direction::Down, EscapePath { projection, exact_type, ..path });
            }
        });
        match opcode {
            StoreWeak if index == 0 && V::STOPS_AT_WEAK_STORES => Err(Cause::WeakReference),
            _ if is_transfer(opcode) => self.follow_transfer(inst, index, path),
            _ if is_linked => Ok(()),
            _ if destroyed_value(function, inst) == Some(value) => self.follow_destroy(inst, path),
            UncheckedAddrCast => self.follow_address_cast(inst, path),
            RefToRawPointer if self.is_only_compared(inst) => Ok(()),
            Builtin => self.follow_builtin(inst, index, path),
            Return => Err(Cause::Returned),
            Throw => Err(Cause::Thrown),
            Yield => Err(Cause::Yielded),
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
            self.follow_destroy(inst, path.loaded())?;
        }
        if path.follows_stores { self.up(source, path.loaded()) } else { Ok(()) }
    }

    /// What the deinitializers that an instruction may run can do with the subject.
    fn follow_destroy(&mut self, inst: InstId, path: EscapePath) -> Outcome {
        let (function, facts) = (self.flow.function, self.flow.facts);
        if path.projection.is_empty() {
            return Ok(());
        }
        let ty = destroyed_type(function, facts, inst);
        let is_reference = function.opcode(inst) == Opcode::StrongRelease;
        if is_reference || !self.follows_loads(path) || !may_have_deinit(facts, ty) {
            return self.follow_release(ty, path);
        }
        // The deinit of a struct or an enum destroys its parts too.
        let own = ty.and_then(|ty| value_deinits(facts, ty)).ok_or(Cause::ValueDeinit)?;
        check_deinits(&own, path, path.projection.within(Projection::AnyValues))
    }

    /// What the deinitializers of the objects that a value of type `ty` refers to can do with the subject.
    pub(super) fn follow_release(&mut self, ty: Option<Type>, path: EscapePath) -> Outcome {
        let facts = self.flow.facts;
        // An object can't outlive its own deinitializer, and neither can the address of its property.
        let inside = path.projection.past_values();
        let is_property = inside.is_covered_by(Path::PROPERTIES);
        let is_plain_box = || !may_have_deinit(facts, ty.and_then(|ty| facts.types.boxed_type(ty)));
        if inside.is_empty() || (is_property && (self.is_only_address(path) || is_plain_box())) {
            return Ok(());
        }
        let known = path.exact_type.or(ty).and_then(|ty| destructors(facts, ty, path.exact_type.is_some()));
        check_deinits(&known.ok_or(Cause::UnknownDeinit)?, path, self.passed_part(path.moved_to(inside)))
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

    /// Whether a pointer may let a reference be loaded as plain data. A `[strict]` one does once memory is rebound.
    fn gives_raw_bytes(&self, conversion: InstId) -> bool {
        self.flow.function.result(conversion).is_some_and(|address| self.flow.may_hold_plain_data(address))
    }

    fn follow_builtin(&mut self, inst: InstId, index: usize, path: EscapePath) -> Outcome {
        let function = self.flow.function;
        let name = Builtin::of(function, inst).and_then(|builtin| builtin.base.split('_').next());
        let operand = |index: usize| function.operands(inst).get(index).copied().ok_or(Cause::UnknownUse);
        let is_watched = self.follows_loads(path);
        match (name.unwrap_or_default(), index) {
            ("cmp", _) => Ok(()),
            ("destroyArray", 1) => self.follow_destroy(inst, path.loaded()),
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

    fn is_only_compared(&self, inst: InstId) -> bool {
        let function = self.flow.function;
        let mut users = function.results(inst).iter().flat_map(|&pointer| function.users(pointer));
        users.all(|user| Builtin::of(function, user).is_some_and(|builtin| builtin.base.starts_with("cmp_")))
    }

    fn gives_pointer(&self, result: Option<Value>, path: EscapePath) -> bool {
        result.is_some_and(|result| self.may_hold_subject(result, path))
    }
}

fn may_have_deinit(facts: &Facts, ty: Option<Type>) -> bool {
    ty.is_none_or(|ty| facts.types.layout(ty).may_have_deinit())
}

/// Summaries don't say what a deinitializer stores, so none will do for a path that follows stores.
fn check_deinits(deinits: &Callees, path: EscapePath, held: Path) -> Outcome {
    let keeper = deinits.iter().find(|deinit| path.follows_stores || !deinit.keeps(0, held));
    keeper.map_or(Ok(()), |keeper| Err(Cause::Deinit(keeper.header.name)))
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
        | UnownedRetain
        | UnownedRelease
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
