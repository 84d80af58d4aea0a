//! Everything that a function does to a variable whose address does not get away.

use super::is_address_projection;
use crate::analysis::Facts;
use crate::analysis::calls::may_return_address;
use crate::ir::types::Convention;
use crate::ir::{Function, Inst, InstId, Opcode, Use, Value};

/// What an instruction does to a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    /// `load`. Without ownership it does not say whether it takes the value.
    Load,
    /// `store`. Without ownership it does not say whether the variable then owns the value.
    Store,
    /// `destroy_addr`
    Destroy,
    /// `dealloc_stack`
    Deallocate,
    /// Looks at the value and leaves it there.
    Read,
    /// Initializes, changes or takes a value that the variable owns.
    Modify,
}

/// One use of a variable's address.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The instruction.
    pub inst: InstId,
    /// What it does.
    pub kind: AccessKind,
    /// The address that it is given.
    pub address: Value,
    /// How that address comes from the variable's.
    pub part: Part,
}

/// Which part of a variable an address is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// All of it.
    Whole,
    /// A field or an element, at any depth.
    Field,
    /// A payload, or some of it seen as another type.
    Other,
}

impl Access {
    /// Whether the address is a whole variable or a field that holds no reference.
    pub fn is_trivial(&self, function: &Function, facts: &Facts) -> bool {
        let ty = facts.value_type(function, self.address);
        self.part != Part::Other && ty.is_some_and(|ty| facts.types.layout(ty).is_trivial())
    }
}

/// The accesses through the address of a variable; `None` if it may be kept and used some other way.
pub fn accesses(function: &Function, facts: &Facts, variable: Value) -> Option<Vec<Access>> {
    let (mut found, mut pending) = (Vec::new(), vec![(variable, Part::Whole)]);
    while let Some((address, part)) = pending.pop() {
        for operand in function.uses(address) {
            let inst = function.user(operand);
            match function.opcode(inst) {
                Opcode::EndAccess | Opcode::DebugValue => {}
                opcode if is_address_projection(opcode) && function.operand_index(operand) == 0 => {
                    let step = match opcode {
                        Opcode::BeginAccess => Part::Whole,
                        Opcode::StructElementAddr | Opcode::TupleElementAddr => Part::Field,
                        _ => Part::Other,
                    };
                    // Projecting a payload may destroy the enum around it.
                    if opcode == Opcode::UncheckedTakeEnumDataAddr {
                        found.push(Access { inst, kind: AccessKind::Modify, address, part });
                    }
                    pending.push((function.result(inst)?, part.max(step)));
                }
                _ => found.push(Access { inst, kind: kind_of(function, facts, operand)?, address, part }),
            }
        }
    }
    Some(found)
}

fn kind_of(function: &Function, facts: &Facts, operand: Use) -> Option<AccessKind> {
    use Opcode::*;
    let is_first = function.operand_index(operand) == 0;
    Some(match function.view(function.user(operand)) {
        Inst::Load { .. } => AccessKind::Load,
        Inst::Store { .. } if !is_first => AccessKind::Store,
        Inst::CopyAddr { is_take: false, .. } if is_first => AccessKind::Read,
        Inst::CopyAddr { .. } | Inst::Other(IsUnique | InjectEnumAddr) => AccessKind::Modify,
        Inst::Other(DestroyAddr) => AccessKind::Destroy,
        Inst::Other(DeallocStack) => AccessKind::Deallocate,
        Inst::SwitchEnum { .. } | Inst::Other(SelectEnumAddr | FixLifetime) => AccessKind::Read,
        Inst::Apply(site) if may_return_address(facts, &site) => return None,
        Inst::Apply(site) if matches!(site.form.opcode(), Apply | TryApply) => {
            match facts.passing(function, operand)? {
                Convention::InGuaranteed => AccessKind::Read,
                Convention::In | Convention::Inout | Convention::InoutAliasable | Convention::Out => {
                    AccessKind::Modify
                }
                _ => return None,
            }
        }
        // A coroutine may change the variable until it ends, but nothing else may look at it meanwhile.
        Inst::Apply(site) if site.is_call() && facts.passing(function, operand)? == Convention::Inout => {
            AccessKind::Modify
        }
        _ => return None,
    })
}
