//! Instructions that may need the metadata of a parameter pack at run time.

use super::deallocates_stack;
use crate::analysis::Facts;
use crate::ir::types::{Type, TypeKind};
use crate::ir::{Function, InstId, Opcode, Traits};

/// Whether generating code for an instruction may put a pack's metadata on the stack.
pub fn may_need_pack_metadata(function: &Function, facts: &Facts, inst: InstId) -> bool {
    let form = function.form(inst);
    if matches!(form.opcode(), Opcode::AllocPack | Opcode::TuplePackElementAddr | Opcode::OpenPackElement) {
        return true;
    }
    // There would be no place left to free the metadata.
    if deallocates_stack(function, inst) || form.opcode().has(Traits::EXITS) {
        return false;
    }
    let values = function.operands(inst).iter().chain(function.results(inst));
    let value_types = values.map(|&value| facts.value_type(function, value));
    let written_types = form.written_types().map(|ty| facts.types.resolve(ty));
    value_types.chain(written_types).any(|ty| ty.is_none_or(|ty| involves_pack(facts, ty)))
}

/// Whether a type mentions a pack, or stores something that does.
fn involves_pack(facts: &Facts, ty: Type) -> bool {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending = vec![ty.object()];
    while let Some(ty) = pending.pop() {
        if matches!(
            ty.kind(),
            TypeKind::Pack(_) | TypeKind::Expansion(_) | TypeKind::Archetype { is_pack: true, .. }
        ) {
            return true;
        }
        if seen.insert(ty) {
            ty.kind().for_each_child(&mut |child, _| pending.push(child));
            if facts.types.layout(ty).reference == Some(false) {
                pending.extend(
                    facts.types.fields(ty).iter().flat_map(|fields| fields.iter()).map(|field| field.ty),
                );
            }
        }
    }
    false
}
