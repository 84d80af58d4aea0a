//! Where an address points.

use crate::ir::{Definition, Function, Inst, Opcode, Symbol, Value};

/// An address that is projected more often than this counts as unknown, so that a query has a bound.
const MAX_PROJECTIONS: usize = 32;

/// The variable or property that an address is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// This `alloc_stack`.
    Stack(Value),
    /// What this argument of the function points to.
    Argument(Value),
    /// A global variable.
    Global(Symbol),
    /// A stored property of an object.
    Property {
        /// The object.
        object: Value,
        /// The property's declaration.
        field: Symbol,
        /// Whether the instruction says `[immutable]`.
        is_immutable: bool,
    },
    /// The elements at the end of an object.
    Tail {
        /// The object.
        object: Value,
        /// Whether the instruction says `[immutable]`.
        is_immutable: bool,
    },
    /// The content of this box.
    Boxed(Value),
    /// Anything.
    Unknown,
}

impl Storage {
    /// The storage that an address is in.
    pub fn of(function: &Function, address: Value) -> Self {
        Self::behind(function, address, is_address_projection)
    }

    /// The storage that owns the references at an address. Memory that is seen as another type may own none.
    pub fn owning(function: &Function, address: Value) -> Self {
        Self::behind(function, address, |step| {
            is_address_projection(step) && step != Opcode::UncheckedAddrCast
        })
    }

    fn behind(function: &Function, mut address: Value, is_step: impl Fn(Opcode) -> bool) -> Self {
        for _ in 0..MAX_PROJECTIONS {
            let inst = match function.definition(address) {
                Definition::Result(inst, _) => inst,
                Definition::Argument(block, _) if Some(block) == function.entry() => {
                    return Self::Argument(address);
                }
                _ => break,
            };
            let operand = function.operands(inst).first().copied();
            match (function.view(inst), operand) {
                (Inst::AllocStack { .. }, _) => return Self::Stack(address),
                (Inst::GlobalAddr { global }, _) => return Self::Global(global),
                (Inst::ProjectBox { boxed, .. }, _) => return Self::Boxed(boxed),
                (Inst::RefElementAddr { object, field, is_immutable }, _) => {
                    return Self::Property { object, field, is_immutable };
                }
                (Inst::Other(Opcode::RefTailAddr), Some(object)) => {
                    return Self::Tail {
                        object,
                        is_immutable: function.form(inst).has_attribute("immutable"),
                    };
                }
                (_, Some(base)) if is_step(function.opcode(inst)) => address = base,
                _ => break,
            }
        }
        Self::Unknown
    }

    /// Whether it is a stack slot or an indirect argument.
    pub(crate) fn is_variable(self) -> bool {
        matches!(self, Self::Stack(_) | Self::Argument(_))
    }

    /// Whether no object holds the storage, so that no release can free it.
    pub fn is_outside_objects(self) -> bool {
        matches!(self, Self::Stack(_) | Self::Argument(_) | Self::Global(_))
    }
}

/// Whether an instruction gives an address inside the storage that its first operand is in.
pub fn is_address_projection(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        StructElementAddr
            | TupleElementAddr
            | BeginAccess
            | IndexAddr
            | InitEnumDataAddr
            | UncheckedTakeEnumDataAddr
            | UncheckedAddrCast
    )
}
