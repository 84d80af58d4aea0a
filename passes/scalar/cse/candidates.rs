//! Which instructions give the same result whenever they have the same operands.

use super::super::purity::{direct_callee, gives_ownership, plain_callee_type, takes_over_arguments};
use crate::analysis::Facts;
use crate::analysis::behavior::{Builtin, may_have_side_effects};
use crate::ir::effects::EffectSet;
use crate::ir::types::Convention;
use crate::ir::{ApplySite, Function, Header, InstId, Opcode, Value};

/// When operands count as the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Matching {
    /// If they are one value. A result that is tied to an operand's lifetime needs this.
    Exact,
    /// Also if they are copies or borrows of one value.
    ThroughCopies,
}

/// How to look for an instruction's equal; `None` if it cannot have one.
pub(super) fn matching(function: &Function, facts: &Facts, inst: InstId) -> Option<Matching> {
    use Opcode::*;
    let is_object = |&value: &Value| facts.value_type(function, value).is_some_and(|ty| !ty.is_address());
    let exact_if = |condition: bool| condition.then_some(Matching::Exact);
    match function.opcode(inst) {
        FunctionRef
        | IntegerLiteral
        | FloatLiteral
        | StringLiteral
        | Metatype
        | TypeValue
        | ObjcProtocol
        | WitnessMethod
        | CondFail
        | Struct
        | Tuple
        | Enum
        | UncheckedEnumData
        | SelectValue
        | StructElementAddr
        | TupleElementAddr
        | RefElementAddr
        | RefTailAddr
        | ProjectBox
        | IndexAddr
        | TailAddr
        | IndexRawPointer
        | VectorBaseAddr
        | AddressToPointer
        | UncheckedAddrCast
        | UncheckedBitwiseCast
        | RawPointerToRef
        | RefToUnowned
        | UnownedToRef
        | UnmanagedToRef
        | ThinToThickFunction
        | ConvertFunction
        | RefToBridgeObject
        | BridgeObjectToRef
        | ValueToBridgeObject
        | ThickToObjcMetatype
        | ObjcToThickMetatype
        | InitExistentialRef
        | InitExistentialMetatype
        | OpenExistentialRef
        | OpenExistentialMetatype
        | DestructureStruct
        | DestructureTuple
        | PackLength
        | ScalarPackIndex
        | DynamicPackIndex
        | PackPackIndex
        | TuplePackElementAddr
        | MarkDependence => Some(Matching::Exact),
        StructExtract
        | TupleExtract
        | SelectEnum
        | Upcast
        | UncheckedRefCast
        | ClassMethod
        | SuperMethod
        | ObjcMethod
        | RefToRawPointer
        | RefToUnmanaged
        | BridgeObjectToWord
        | ClassifyBridgeObject
        | UncheckedTrivialBitCast => Some(Matching::ThroughCopies),
        // With ownership, the address is valid only in the scopes around it, which nothing here names.
        PointerToAddress => exact_if(!function.has_ownership()),
        GlobalAddr => exact_if(!may_have_side_effects(function, facts, inst)),
        ValueMetatype | ExistentialMetatype => exact_if(function.operands(inst).iter().all(is_object)),
        Builtin => {
            let builtin = self::Builtin::of(function, inst)?;
            exact_if(builtin.base == "once" || builtin.is_pure() && builtin.base != "onFastPath")
        }
        Apply => {
            is_repeatable_call(function, facts, function.apply_site(inst)?).then_some(Matching::ThroughCopies)
        }
        _ => None,
    }
}

/// Whether a call gives the same again, and does nothing that a second time would add to.
fn is_repeatable_call(function: &Function, facts: &Facts, call: ApplySite) -> bool {
    let Some(callee) = direct_callee(function, facts, call) else { return false };
    let is_repeatable = callee.has_attribute("global_init") && call.arguments.is_empty()
        || callee.has_attribute("readnone")
        || has_no_effects(function, callee);
    // Without ownership, nothing says how to make up for the retains and releases of the second call.
    is_repeatable
        && plain_callee_type(facts, call)
            .is_some_and(|ty| function.has_ownership() || !gives_ownership(ty) && !takes_over_arguments(ty))
}

/// With ownership on both sides, a callee's copies can only end up in its result, which the caller can copy too.
fn has_no_effects(caller: &Function, callee: &Header) -> bool {
    let harmless = EffectSet::COPY.when(caller.has_ownership() && callee.has_attribute("ossa"));
    callee.effects.side_effects().is_some_and(|effects| (effects.total() - harmless).is_empty())
}

/// Whether what a call finds in its indirect arguments is what an equal call found before. Even a `[readnone]`
/// callee reads those.
pub(super) fn sees_same_memory(function: &Function, facts: &Facts, earlier: InstId, later: InstId) -> bool {
    const DISTANCE_LIMIT: usize = 32;
    let Some(callee) = function.apply_site(later).and_then(|call| plain_callee_type(facts, call)) else {
        return true;
    };
    let mut indirect = callee.params.iter().map(|it| it.convention).filter(|it| it.is_indirect()).peekable();
    let following = std::iter::successors(function.next_inst(earlier), |&inst| function.next_inst(inst));
    let ends_search = |&inst: &InstId| inst == later || may_have_side_effects(function, facts, inst);
    indirect.peek().is_none()
        || !indirect.any(Convention::is_consumed)
            && following.take(DISTANCE_LIMIT).find(ends_search) == Some(later)
}
