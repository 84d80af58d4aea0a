//! Pointers that depend on an object, and that go where their uses can't be seen.
//!
//! An array that is passed as a pointer gets a `mark_dependence` and no `fix_lifetime`. Once the callee is inlined,
//! only the release after it keeps the buffer alive for code that finds the pointer in a global or in a number.

use rustc_hash::FxHashSet;

use super::is_address_projection;
use crate::analysis::calls::is_address;
use crate::analysis::{Analysis, Facts};
use crate::ir::types::Type;
use crate::ir::{Function, Opcode, Value};

/// Whether a function stores, converts or passes on the result of a `mark_dependence` that may escape.
pub(super) struct LostDependence(pub bool);

impl Analysis for LostDependence {
    fn compute(function: &Function, facts: &Facts) -> Self {
        use Opcode::*;
        let marks = function.unordered_insts_of([MarkDependence]);
        let marks = marks.filter(|&mark| !function.form(mark).has_attribute("nonescaping"));
        // A closure that depends on its captures can't escape.
        let is_closure = |value| facts.value_type(function, value).and_then(Type::as_function).is_some();
        let mut pending: Vec<Value> =
            marks.filter_map(|mark| function.result(mark)).filter(|&it| !is_closure(it)).collect();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            for operand in function.uses(value) {
                let user = function.user(operand);
                match function.opcode(user) {
                    opcode if keeps_pointer(opcode) => {
                        pending.extend(function.result(user).filter(|&it| seen.insert(it)));
                    }
                    DebugValue | FixLifetime | StrongRetain | StrongRelease | RetainValue | ReleaseValue => {}
                    _ if is_address(function, facts, value) => {}
                    _ => return Self(true),
                }
            }
        }
        Self(false)
    }
}

/// Whether an instruction does nothing with a pointer or an address but give it in another shape.
fn keeps_pointer(opcode: Opcode) -> bool {
    use Opcode::*;
    is_address_projection(opcode)
        || matches!(opcode, Struct | Tuple | Enum | StructExtract | TupleExtract | UncheckedEnumData)
        || matches!(opcode, PointerToAddress | AddressToPointer | IndexRawPointer | MarkDependence)
}
