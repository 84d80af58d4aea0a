//! What an instruction does to the value at an address.

use crate::analysis::ownership::UseKind;
use crate::ir::types::Convention;
use crate::ir::{Inst, LoadQualifier, Opcode, StoreQualifier, Traits, Use};
use crate::verify::checker::Checker;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MemoryUse {
    /// Needs a value, and leaves it alone.
    Read,
    /// Needs a value, and leaves another.
    Modify,
    /// Needs a value, and leaves none.
    Take,
    /// Needs no value to be there, and leaves one.
    Initialize,
}

impl MemoryUse {
    /// Whether [`of`](Self::of) can give anything but `Read` for an instruction of this kind.
    pub fn may_write(opcode: Opcode) -> bool {
        use Opcode::{CopyAddr, DestroyAddr, ExplicitCopyAddr, IsUnique, Load, Store};
        matches!(opcode, Load | DestroyAddr | IsUnique | Store | CopyAddr | ExplicitCopyAddr)
            || opcode.has(Traits::APPLY)
    }

    /// `None` for any use that does something else, or that is not known.
    pub fn of(checker: &Checker, operand: Use) -> Option<Self> {
        let function = checker.function;
        let index = function.operand_index(operand);
        Some(match function.view(function.user(operand)) {
            Inst::Load { qualifier: LoadQualifier::Take, .. } | Inst::Other(Opcode::DestroyAddr) => {
                Self::Take
            }
            Inst::Load { .. } | Inst::Other(Opcode::LoadBorrow) => Self::Read,
            Inst::Other(Opcode::IsUnique) => Self::Modify,
            Inst::Store { qualifier: StoreQualifier::Init, .. } if index == 1 => Self::Initialize,
            Inst::Store { qualifier: StoreQualifier::Assign, .. } if index == 1 => Self::Modify,
            Inst::CopyAddr { is_take, .. } if index == 0 => {
                if is_take {
                    Self::Take
                } else {
                    Self::Read
                }
            }
            Inst::CopyAddr { is_init, .. } => {
                if is_init {
                    Self::Initialize
                } else {
                    Self::Modify
                }
            }
            Inst::Apply(site) if index > 0 => match checker.ownership.operand_convention(site.form, index)? {
                Convention::In | Convention::InGuaranteed if !site.is_call() => {
                    if checker.ownership.use_kind(function, operand)? == UseKind::Borrow {
                        Self::Read
                    } else {
                        Self::Take
                    }
                }
                _ if !site.is_call() => return None,
                Convention::Out => Self::Initialize,
                Convention::In => Self::Take,
                Convention::InGuaranteed => Self::Read,
                Convention::Inout => Self::Modify,
                _ => return None,
            },
            _ => return None,
        })
    }
}
