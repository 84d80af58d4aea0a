//! What a use does with its value.

use super::values::Memo;
use super::{Ownership, OwnershipKind};
use crate::ir::types::Convention;
use crate::ir::{Form, Function, InstId, Opcode, OperandOwnership, Piece, StoreQualifier, Use, Value};
use crate::sym;

/// What a use does with a value that has ownership. A value of kind `None` fits every use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UseKind {
    /// Only names the value, which need not be alive: `dealloc_stack_ref`, or the operand of `witness_method`.
    NonUse,
    /// Takes only addresses and trivial values.
    Trivial,
    /// Needs the value alive for this instruction only.
    Instant,
    /// As `Instant`, and accepts an unowned value too.
    UnownedInstant,
    /// Lets a pointer to the value get away, so that its real uses are unknown.
    PointerEscape,
    /// Takes the value's bits, with no claim on its lifetime.
    BitwiseEscape,
    /// Needs the value alive until the scope that the instruction opens has ended.
    Borrow,
    /// Gives an address that is valid while the value is alive.
    Interior,
    /// Ends an owned value's lifetime, or hands it to memory or to another function.
    Consume,
    /// Moves an owned value into a result or a block argument.
    ForwardOwned,
    /// Passes a guaranteed value, or a part of it, to a result or a block argument.
    ForwardGuaranteed,
    /// Ends a borrow scope.
    EndBorrow,
    /// Ends a borrow scope, which a block argument carries on.
    Reborrow,
}

impl UseKind {
    /// Whether the use ends an owned value's lifetime.
    pub fn is_consuming(self) -> bool {
        matches!(self, Self::Consume | Self::ForwardOwned)
    }

    /// Whether the use ends an owned value's lifetime or a borrow scope.
    pub fn ends_lifetime(self) -> bool {
        self.is_consuming() || matches!(self, Self::EndBorrow | Self::Reborrow)
    }

    /// Whether a value of this kind may be used so.
    pub fn accepts(self, kind: OwnershipKind) -> bool {
        kind == OwnershipKind::None
            || match self {
                Self::Trivial => false,
                Self::NonUse | Self::UnownedInstant | Self::PointerEscape | Self::BitwiseEscape => true,
                Self::Instant | Self::Borrow | Self::Interior => kind != OwnershipKind::Unowned,
                Self::Consume | Self::ForwardOwned => kind == OwnershipKind::Owned,
                Self::ForwardGuaranteed | Self::EndBorrow | Self::Reborrow => {
                    kind == OwnershipKind::Guaranteed
                }
            }
    }
}

impl Ownership<'_> {
    /// What a use does with its value; `None` if the instruction, its callee's type or a builtin is not known.
    pub fn use_kind(&self, function: &Function, operand: Use) -> Option<UseKind> {
        let (inst, index) = (function.user(operand), function.operand_index(operand));
        let opcode = function.opcode(inst);
        Some(match opcode.operand_ownership(index) {
            _ if opcode == Opcode::Unknown => return None,
            OperandOwnership::Trivial => match opcode {
                Opcode::DeallocStackRef | Opcode::BeginDeallocRef | Opcode::WitnessMethod => UseKind::NonUse,
                _ => UseKind::Trivial,
            },
            OperandOwnership::Instant => UseKind::Instant,
            OperandOwnership::UnownedInstant => UseKind::UnownedInstant,
            OperandOwnership::PointerEscape => UseKind::PointerEscape,
            OperandOwnership::BitwiseEscape => UseKind::BitwiseEscape,
            OperandOwnership::Borrow => UseKind::Borrow,
            OperandOwnership::EndBorrow => UseKind::EndBorrow,
            OperandOwnership::Consume => UseKind::Consume,
            OperandOwnership::Project => UseKind::ForwardGuaranteed,
            OperandOwnership::Interior => UseKind::Interior,
            OperandOwnership::Forward => return self.forwarding_use(function, operand),
            OperandOwnership::Varies => return self.varying_use(function, operand),
        })
    }

    /// Whether a use ends the lifetime of an owned value; `None` if that is not known.
    pub fn is_consuming(&self, function: &Function, operand: Use) -> Option<bool> {
        match self.kind_unless_trivial(function, function.used_value(operand)) {
            Some(OwnershipKind::Owned) | None => self.use_kind(function, operand).map(UseKind::is_consuming),
            Some(_) => Some(false),
        }
    }

    /// The uses that consume an owned value or end a borrow scope; `None` if some use is not known.
    pub fn lifetime_ends(&self, function: &Function, value: Value) -> Option<Vec<Use>> {
        let mut ends = Vec::new();
        for operand in super::phi_uses(function, value) {
            if self.use_kind(function, operand)?.ends_lifetime() {
                ends.push(operand);
            }
        }
        Some(ends)
    }

    fn forwarding_use(&self, function: &Function, operand: Use) -> Option<UseKind> {
        // An operand speaks for itself, which spares a wide aggregate a look at all the others.
        let inst = function.user(operand);
        let kind = if function.operands(inst).len() > 2 {
            self.kind_unless_trivial(function, function.used_value(operand))?
        } else if let Memo::Exactly(kind) | Memo::UnlessTrivial(kind) = self.forwarded(function, inst) {
            kind
        } else {
            return None;
        };
        Some(match kind {
            OwnershipKind::None => UseKind::Trivial,
            OwnershipKind::Owned => UseKind::ForwardOwned,
            OwnershipKind::Guaranteed => UseKind::ForwardGuaranteed,
            OwnershipKind::Unowned => UseKind::PointerEscape,
        })
    }

    fn varying_use(&self, function: &Function, operand: Use) -> Option<UseKind> {
        let (inst, index) = (function.user(operand), function.operand_index(operand));
        let form = function.form(inst);
        let own_type = || self.facts.types.respell_signature()?.as_function();
        Some(match form.opcode() {
            Opcode::Store if StoreQualifier::of(form) == StoreQualifier::Trivial => UseKind::Trivial,
            Opcode::Store => UseKind::Consume,
            Opcode::Apply | Opcode::TryApply | Opcode::BeginApply | Opcode::PartialApply => {
                return self.apply_use(form, index);
            }
            Opcode::Br => {
                let phi = function.receiving_argument(operand)?;
                match self.kind(function, phi)? {
                    OwnershipKind::None => UseKind::Trivial,
                    OwnershipKind::Owned => UseKind::ForwardOwned,
                    OwnershipKind::Guaranteed if self.is_reborrow(function, phi) => UseKind::Reborrow,
                    OwnershipKind::Guaranteed => UseKind::ForwardGuaranteed,
                    OwnershipKind::Unowned => UseKind::PointerEscape,
                }
            }
            Opcode::Return => handed_over(self.returned_kind(own_type()?)?),
            Opcode::Yield => passed_as(own_type()?.yields.get(index)?.convention),
            Opcode::MarkDependence | Opcode::MarkDependenceAddr => UseKind::PointerEscape,
            Opcode::UncheckedOwnershipConversion => {
                match OwnershipKind::from_marker(&form.globals().next()?)? {
                    OwnershipKind::Owned if converts_to_owned(function, inst) => UseKind::ForwardOwned,
                    _ => UseKind::PointerEscape,
                }
            }
            Opcode::CopyableToMoveonlywrapper | Opcode::MoveonlywrapperToCopyable => {
                if form.has_attribute("owned") { UseKind::ForwardOwned } else { UseKind::ForwardGuaranteed }
            }
            Opcode::Builtin => return builtin_use(&form.string()?, index + 1 == form.operand_count()),
            _ => return None,
        })
    }

    /// How an apply site passes its operand at `index`, where the callee is operand 0.
    pub fn operand_convention(&self, apply: Form, index: usize) -> Option<Convention> {
        let callee = self.callee_type(apply)?;
        // Counted from the end, because indirect results come first.
        match (index + callee.params.len()).checked_sub(apply.operand_count()) {
            _ if index == 0 => Some(callee.callee_convention()),
            Some(position) => Some(callee.params.get(position)?.convention),
            None => Some(Convention::Out),
        }
    }

    fn apply_use(&self, form: Form, index: usize) -> Option<UseKind> {
        if form.opcode() == Opcode::PartialApply {
            // Only the leading pieces are looked at, because this runs for each of any number of captures.
            let mut attributes = form.pieces().take_while(|piece| matches!(piece, Piece::Attribute(_)));
            let is_on_stack = attributes.any(|piece| piece == Piece::Attribute(sym!("on_stack")));
            return Some(if is_on_stack { UseKind::Borrow } else { UseKind::Consume });
        }
        let convention = self.operand_convention(form, index)?;
        Some(match passed_as(convention) {
            UseKind::Instant if form.opcode() == Opcode::BeginApply => UseKind::Borrow,
            kind => kind,
        })
    }
}

fn converts_to_owned(function: &Function, inst: InstId) -> bool {
    function.form(inst).globals().nth(1).is_some_and(|marker| marker == "owned")
}

fn passed_as(convention: Convention) -> UseKind {
    handed_over(OwnershipKind::of_convention(convention))
}

/// The use that gives another function a value of this kind.
fn handed_over(kind: OwnershipKind) -> UseKind {
    match kind {
        OwnershipKind::Owned => UseKind::Consume,
        OwnershipKind::Guaranteed => UseKind::Instant,
        OwnershipKind::Unowned | OwnershipKind::None => UseKind::UnownedInstant,
    }
}

/// The builtins that take values with ownership and whose treatment of them is known.
fn builtin_use(name: &str, is_last: bool) -> Option<UseKind> {
    Some(match name {
        "COWBufferForReading" => UseKind::ForwardOwned,
        "convertTaskToJob" => UseKind::Consume,
        "createAsyncTask" | "resumeThrowingContinuationThrowing" if is_last => UseKind::Consume,
        "willThrow"
        | "initializeDefaultActor"
        | "destroyDefaultActor"
        | "buildDefaultActorExecutorRef"
        | "buildMainActorExecutorRef"
        | "buildOrdinarySerialExecutorRef"
        | "buildOrdinaryTaskExecutorRef"
        | "buildComplexEqualitySerialExecutorRef" => UseKind::Instant,
        _ => return None,
    })
}
