//! What an instruction may do to an object that it does not name.

mod accesses;
mod dependence;
mod exposure;
mod storage;

pub use accesses::{Access, AccessKind, Part, accesses};
pub use exposure::Exposure;
pub use storage::{Storage, is_address_projection};

use self::dependence::LostDependence;
use super::Facts;
use super::behavior::{may_release, may_suspend, memory_behavior, reads_reference_count};
use super::calls::{call_may_release, is_address, is_plain_data, may_hold_pointer};
use super::refcount::is_trivial;
use crate::ir::types::Representation;
use crate::ir::{ApplySite, Function, InstId, MemoryBehavior, Opcode, Value};

/// How many wrappers around a pointer are looked through before it is taken to point into an object.
const MAX_POINTER_PARTS: usize = 24;

/// Whether an instruction may lower, or look at, the reference count of some object.
pub fn may_decrement(function: &Function, facts: &Facts, inst: InstId) -> bool {
    // Other tasks run while this one is suspended, and other threads may be waiting for an atomic operation.
    if may_suspend(function, inst) || synchronizes(function, inst) || reads_reference_count(function, inst) {
        return true;
    }
    let call = match function.opcode(inst) {
        Opcode::Apply | Opcode::TryApply | Opcode::BeginApply => Some(inst),
        Opcode::EndApply | Opcode::AbortApply => {
            function.operands(inst).first().and_then(|&token| function.defining_inst(token))
        }
        _ => None,
    };
    match call {
        Some(call) => call_may_release(function, facts, call),
        None => may_release(function, facts, inst),
    }
}

fn synchronizes(function: &Function, inst: InstId) -> bool {
    let is_atomic = |name: &str| ["atomic", "cmpxchg", "fence"].iter().any(|prefix| name.starts_with(prefix));
    function.opcode(inst) == Opcode::Builtin
        && function.form(inst).string().is_some_and(|name| is_atomic(&name))
}

/// Whether an instruction may need some object to be alive, or may see that one has been deinitialized.
pub fn may_use_object(function: &Function, facts: &Facts, inst: InstId) -> bool {
    use Opcode::*;
    let operands = function.operands(inst);
    let is_variable = |address: &Value| Storage::of(function, *address).is_variable();
    match function.opcode(inst) {
        CondFail | AllocStack | AllocRef | AllocBox | DebugStep | Br | CondBr => false,
        Load | BeginAccess | EndAccess | DeallocStack | InjectEnumAddr | SwitchEnumAddr | Store => {
            !operands.last().is_some_and(is_variable)
        }
        ClassMethod
        | SuperMethod
        | ObjcMethod
        | ObjcSuperMethod
        | DynamicMethodBr
        | CheckedCastBr
        | UnconditionalCheckedCast
        | OpenExistentialRef
        | ProjectExistentialBox
        | FunctionExtractIsolation
        | Apply
        | TryApply => true,
        _ => memory_behavior(function, facts, inst) != MemoryBehavior::None,
    }
}

/// Whether an instruction that [`may_decrement`] may still need the object after it has done so.
pub fn may_use_after_decrement(function: &Function, facts: &Facts, inst: InstId) -> bool {
    match function.opcode(inst) {
        // Any callee or `deinit` may then find a pointer into the object.
        _ if function.may_hold(&[Opcode::MarkDependence]) && facts.get::<LostDependence>(function).0 => true,
        Opcode::StrongRelease | Opcode::ReleaseValue => false,
        Opcode::DestroyAddr => !function
            .operands(inst)
            .iter()
            .all(|&address| Storage::of(function, address).is_outside_objects()),
        Opcode::Apply | Opcode::TryApply => {
            function.apply_site(inst).is_none_or(|call| may_borrow(function, facts, &call))
        }
        _ => true,
    }
}

/// Whether a call relies on its caller to keep something alive until it returns.
fn may_borrow(function: &Function, facts: &Facts, call: &ApplySite) -> bool {
    let Some(signature) = facts.types.callee_signature(call.form) else { return true };
    let has_context = signature.function.representation() != Representation::Thin;
    (has_context && !signature.function.callee_convention().is_consumed())
        || call.arguments.iter().zip(&signature.arguments).any(|(&argument, slot)| {
            if slot.convention.is_guaranteed() {
                return slot.ty.is_none_or(|ty| !facts.types.layout(ty).is_trivial())
                    || may_point_into_object(function, facts, argument);
            }
            slot.ty.is_none_or(|ty| ty.as_function().is_some_and(|closure| closure.is_noescape()))
                || may_point_into_object(function, facts, argument)
        })
}

/// Whether a value is an address in an object, or wraps a pointer that was taken from one.
fn may_point_into_object(function: &Function, facts: &Facts, value: Value) -> bool {
    use Opcode::*;
    if is_address(function, facts, value) {
        return !Storage::of(function, value).is_outside_objects()
            || may_hold_pointer(function, facts, value);
    }
    let mut pending = vec![value];
    for _ in 0..MAX_POINTER_PARTS {
        let Some(part) = pending.pop() else { return false };
        let Some(inst) = function.defining_inst(part) else {
            let is_merged =
                function.defining_block(part).is_some_and(|block| Some(block) != function.entry());
            if is_merged && is_trivial(function, facts, part) && !is_plain_data(function, facts, part) {
                return true;
            }
            continue;
        };
        match function.opcode(inst) {
            MarkDependence
            | AddressToPointer
            | RefToRawPointer
            | RefToUnmanaged
            | ConvertEscapeToNoescape
            | UncheckedTrivialBitCast => return true,
            Struct | Tuple | Enum | StructExtract | TupleExtract | UncheckedEnumData | IndexRawPointer
            | PartialApply | ConvertFunction | ThinToThickFunction => pending.extend(function.operands(inst)),
            // A load, a call or a cast may give any pointer.
            _ if !function.operands(inst).is_empty() && may_hold_pointer(function, facts, part) => {
                return true;
            }
            _ => {}
        }
    }
    true
}
