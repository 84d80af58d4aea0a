//! What is known about each kind of instruction. Adding an instruction is one row in `table.rs`.

mod table;

pub use table::Opcode;

/// One row of the opcode table.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The name in SIL text.
    pub mnemonic: &'static str,
    /// The pieces that the instruction starts with; see [`Form`](super::Form) for the notation.
    pub shape: &'static str,
    /// How many results there are, and where their type comes from.
    pub result: ResultRule,
    /// The ownership of a non-trivial result.
    pub result_ownership: ResultOwnership,
    /// What the instruction does with each operand. The last entry stands for all further operands.
    pub operands: &'static [OperandOwnership],
    /// The declared effect on memory. Passes ask `analysis::behavior::memory_behavior`, which refines it.
    pub memory: MemoryBehavior,
    /// Yes-or-no properties.
    pub traits: Traits,
}

/// How many results an instruction has, and where their type comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultRule {
    /// No result.
    Nothing,
    /// The first type written in the instruction.
    First,
    /// The last type written in the instruction.
    Last,
    /// The address of the first type written in the instruction.
    FirstAddress,
    /// The address of the last type written in the instruction.
    LastAddress,
    /// The type of this operand.
    Operand(u8),
    /// The type that the first operand points to.
    Pointee,
    /// Always this type.
    Fixed(&'static str),
    /// One result, by a rule of its own.
    Custom,
    /// Any number of results, by a rule of its own.
    Many,
}

/// The ownership of a non-trivial result in a function with ownership.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultOwnership {
    /// None: an address, a trivial value, or no result at all.
    Free,
    /// Must be consumed exactly once.
    Owned,
    /// Kept alive by an enclosing scope.
    Guaranteed,
    /// Must be copied before it is used as owned or guaranteed.
    Unowned,
    /// The ownership of the forwarded operands.
    Forwarded,
    /// Decided by a qualifier or by the callee's conventions.
    Depends,
}

/// What an instruction does with an operand, in a function with ownership.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandOwnership {
    /// An address or a trivial value.
    Trivial,
    /// Needs the value alive for this instruction only.
    Instant,
    /// As `Instant`, and accepts an unowned value too.
    UnownedInstant,
    /// Lets a pointer to the value get away, so that its real uses are unknown.
    PointerEscape,
    /// Takes the value's bits, with no claim on its lifetime.
    BitwiseEscape,
    /// Opens a scope that keeps the value alive.
    Borrow,
    /// Ends a borrow scope.
    EndBorrow,
    /// Ends the lifetime of an owned value.
    Consume,
    /// Consumes an owned value, or passes on a guaranteed one.
    Forward,
    /// Gives a part of a guaranteed value.
    Project,
    /// Gives an address that is valid while the value is alive.
    Interior,
    /// Decided by a qualifier, the callee's conventions or the target block.
    Varies,
}

/// What an instruction may do to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryBehavior {
    /// Nothing.
    None,
    /// May read.
    MayRead,
    /// May write.
    MayWrite,
    /// May read and write.
    MayReadWrite,
    /// May read, write and have other effects.
    MayHaveSideEffects,
}

impl MemoryBehavior {
    /// Whether memory may be read.
    pub fn may_read(self) -> bool {
        !matches!(self, Self::None | Self::MayWrite)
    }

    /// Whether memory may be written.
    pub fn may_write(self) -> bool {
        !matches!(self, Self::None | Self::MayRead)
    }
}

/// A set of yes-or-no properties of an opcode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits(u32);

impl Traits {
    /// Ends a block.
    pub const TERMINATOR: Self = Self(1);
    /// Is declared to release. Passes ask `analysis::behavior::may_release`, which knows the exceptions.
    pub const RELEASES: Self = Self(1 << 1);
    /// Calls, or partly applies, its first operand.
    pub const APPLY: Self = Self(1 << 2);
    /// Defines an opened existential or pack element type.
    pub const OPENS_TYPE: Self = Self(1 << 3);
    /// Is listed in the `// users:` comment of the values that define its local types.
    pub const TYPE_USER: Self = Self(1 << 4);
    /// As `TYPE_USER`, and lists those values in a `// type-defs:` comment.
    pub const TYPE_DEFS: Self = Self(1 << 4 | 1 << 5);
    /// Leaves the function.
    pub const EXITS: Self = Self(1 << 6 | 1);
    /// May stop the program.
    pub const TRAPS: Self = Self(1 << 7);
    /// May suspend the task.
    pub const SUSPENDS: Self = Self(1 << 8);
    /// Always allocates on the stack.
    pub const PUSHES: Self = Self(1 << 9);
    /// Frees the stack allocation that is its operand.
    pub const POPS: Self = Self(1 << 10);
    /// Gives a result that depends on a reference count.
    pub const READS_COUNT: Self = Self(1 << 11);
    /// Generates no code.
    pub const META: Self = Self(1 << 12);
    /// Cannot be duplicated alone, because other instructions must see this very one.
    pub const SINGULAR: Self = Self(1 << 13);

    /// Whether every property of `other` is in the set.
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl Opcode {
    /// The name in SIL text. It is empty for [`Opcode::Unknown`].
    pub fn mnemonic(self) -> &'static str {
        self.row().mnemonic
    }

    /// Whether the opcode has every property of `traits`.
    pub fn has(self, traits: Traits) -> bool {
        self.row().traits.has(traits)
    }

    /// Whether the instruction is known to end a block.
    pub fn is_terminator(self) -> bool {
        self.has(Traits::TERMINATOR)
    }

    /// What the instruction does with the operand at `index`, before any refinement.
    pub fn operand_ownership(self, index: usize) -> OperandOwnership {
        let operands = self.row().operands;
        operands.get(index).or(operands.last()).copied().unwrap_or(OperandOwnership::Trivial)
    }
}
