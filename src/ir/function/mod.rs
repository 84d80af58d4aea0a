//! A function's body: arenas of blocks, instructions, values and uses.
//!
//! Erasing leaves a hole in its arena, so ids stay valid and [`Table`](super::Table)s stay right.

mod edit;
mod kinds;
mod layout;
mod luggage;
mod memory;

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use kinds::Kinds;
pub use layout::Position;
use luggage::Luggage;

use super::types::TypeMemo;
use super::{Block, Form, Header, InstId, Location, Opcode, Origin, Symbol, Use, Value, WrittenType};

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// The result of this instruction, at this position.
    Result(InstId, u32),
    /// The argument of this block, at this position.
    Argument(Block, u32),
    /// `undef`
    Undef,
}

/// A block's argument.
#[derive(Clone, Debug)]
pub struct Argument {
    /// The value.
    pub value: Value,
    /// The markers in front of its type, such as `owned` and `closureCapture`, without the `@`.
    pub attributes: SmallVec<Symbol, 2>,
    /// The source name of a function's parameter.
    pub name: Option<Symbol>,
}

impl Argument {
    /// Whether the argument is marked `@name`.
    pub fn has_attribute(&self, name: &str) -> bool {
        self.attributes.iter().any(|attribute| *attribute == name)
    }
}

/// All that an instruction is made of.
#[derive(Clone, Copy)]
pub(crate) struct InstParts<'f> {
    pub form: Form,
    pub operands: &'f [Value],
    pub results: &'f [Value],
    pub targets: &'f [Block],
    pub location: Option<&'f Location>,
}

/// Counts a function's edits, so that an analysis can tell whether it is stale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Revision {
    /// Grows when blocks or edges change.
    pub cfg: u64,
    /// Grows with every edit.
    pub instructions: u64,
}

#[derive(Clone, Debug, Default)]
struct BlockData {
    arguments: Vec<Argument>,
    first: Option<InstId>,
    last: Option<InstId>,
    previous: Option<Block>,
    next: Option<Block>,
    /// Not yet while it is only reserved, and no longer once it is erased.
    is_placed: bool,
    offset: u32,
}

#[derive(Clone, Debug)]
struct InstData {
    form: Form,
    /// That of the form, which a scan would otherwise have to fetch.
    opcode: Opcode,
    /// Grows along a block.
    order: u64,
    /// `None` once erased.
    block: Option<Block>,
    previous: Option<InstId>,
    next: Option<InstId>,
    first_operand: u32,
    first_successor: u32,
    first_result: u32,
    result_count: u32,
    origin: Origin,
}

#[derive(Clone, Debug)]
struct ValueData {
    definition: Definition,
    first_use: Option<Use>,
    written_type: Option<WrittenType>,
    type_memo: TypeMemo,
}

/// A node of a value's use list. The value is in `Function::operands`, at the same index.
#[derive(Clone, Debug)]
struct UseData {
    user: InstId,
    previous: Option<Use>,
    next: Option<Use>,
}

/// A function, or the static initializer of a global. With no blocks, it is only a declaration.
#[derive(Clone, Debug)]
pub struct Function {
    header: Arc<Header>,
    has_ownership: bool,
    first_block: Option<Block>,
    last_block: Option<Block>,
    blocks: Vec<BlockData>,
    insts: Vec<InstData>,
    values: Vec<ValueData>,
    uses: Vec<UseData>,
    operands: Vec<Value>,
    results: Vec<Value>,
    successors: Vec<Block>,
    locations: Vec<Location>,
    other_spellings: Vec<(Use, WrittenType)>,
    numbering_order: Option<(Revision, Box<[Block]>)>,
    revision: Revision,
    /// How many of the edits that `revision` counts were to the header.
    header_edits: u64,
    kinds: Kinds,
    luggage: Luggage,
}

impl Function {
    /// A function with no body.
    pub fn new(header: Header) -> Self {
        Self {
            has_ownership: header.has_attribute("ossa"),
            header: Arc::new(header),
            first_block: None,
            last_block: None,
            blocks: Vec::new(),
            insts: Vec::new(),
            values: Vec::new(),
            uses: Vec::new(),
            operands: Vec::new(),
            results: Vec::new(),
            successors: Vec::new(),
            locations: Vec::new(),
            other_spellings: Vec::new(),
            numbering_order: None,
            revision: Revision::default(),
            header_edits: 0,
            kinds: Kinds::default(),
            luggage: Luggage::default(),
        }
    }

    /// The name, type and attributes.
    pub fn header(&self) -> &Arc<Header> {
        &self.header
    }

    /// The symbol.
    pub fn name(&self) -> Symbol {
        self.header.name
    }

    /// Whether the function is `[ossa]`.
    pub fn has_ownership(&self) -> bool {
        self.has_ownership
    }

    /// Whether the function has a body.
    pub fn is_definition(&self) -> bool {
        self.first_block.is_some()
    }

    /// Whether some block ends in an instruction that is not known, so that the control flow is not.
    pub fn has_unknown_terminator(&self) -> bool {
        self.blocks()
            .any(|block| self.terminator(block).is_none_or(|inst| !self.opcode(inst).is_terminator()))
    }

    /// Whether every edge of a valid function is known. As a rule, that takes no look at the blocks.
    pub(crate) fn has_known_control_flow(&self) -> bool {
        !self.may_hold(&[Opcode::Unknown]) || !self.has_unknown_terminator()
    }

    /// Whether the body has not changed since it was read.
    pub(crate) fn is_as_read(&self) -> bool {
        self.revision.instructions == self.header_edits
    }

    /// The edit counters.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// One more than the largest block index.
    pub fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// A bound on the number of edges.
    pub fn edge_capacity(&self) -> usize {
        self.successors.len()
    }

    /// One more than the largest instruction index.
    pub fn inst_capacity(&self) -> usize {
        self.insts.len()
    }

    /// One more than the largest value index.
    pub fn value_capacity(&self) -> usize {
        self.values.len()
    }

    /// A block's arguments with their markers.
    pub fn arguments(&self, block: Block) -> &[Argument] {
        &self.blocks[block.index()].arguments
    }

    /// The values of a block's arguments.
    pub fn argument_values(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator {
        self.arguments(block).iter().map(|argument| argument.value)
    }

    /// The byte offset of a block's label in the SIL text.
    pub fn block_offset(&self, block: Block) -> u32 {
        self.blocks[block.index()].offset
    }

    /// Everything about an instruction but its values and blocks.
    pub fn form(&self, inst: InstId) -> Form {
        self.insts[inst.index()].form
    }

    /// The kind of an instruction.
    pub fn opcode(&self, inst: InstId) -> Opcode {
        self.insts[inst.index()].opcode
    }

    fn operand_range(&self, inst: InstId) -> Range<usize> {
        let data = &self.insts[inst.index()];
        span(data.first_operand, data.form.operand_count())
    }

    /// An instruction's operands, in the order of the text.
    pub fn operands(&self, inst: InstId) -> &[Value] {
        &self.operands[self.operand_range(inst)]
    }

    /// The uses that an instruction makes, one for each operand.
    pub fn operand_uses(
        &self,
        inst: InstId,
    ) -> impl DoubleEndedIterator<Item = Use> + ExactSizeIterator + use<> {
        self.operand_range(inst).map(Use::new)
    }

    /// An instruction's results.
    pub fn results(&self, inst: InstId) -> &[Value] {
        let data = &self.insts[inst.index()];
        &self.results[span(data.first_result, data.result_count as usize)]
    }

    /// How many results an instruction has.
    pub fn result_count(&self, inst: InstId) -> usize {
        self.insts[inst.index()].result_count as usize
    }

    /// An instruction's result, if it has exactly one.
    pub fn result(&self, inst: InstId) -> Option<Value> {
        let data = &self.insts[inst.index()];
        (data.result_count == 1).then(|| self.results[data.first_result as usize])
    }

    /// The blocks that a terminator names, in the order of the text.
    #[inline]
    pub fn targets(&self, inst: InstId) -> &[Block] {
        let data = &self.insts[inst.index()];
        &self.successors[span(data.first_successor, data.form.successor_count())]
    }

    /// The blocks that control can reach from the end of `block`, with repeats.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        self.terminator(block).map_or(&[], |inst| self.targets(inst))
    }

    /// The values that `br` or `cond_br` passes to its target at `index`.
    pub fn branch_arguments(&self, inst: InstId, index: usize) -> &[Value] {
        &self.operands(inst)[self.form(inst).branch_arguments(index)]
    }

    /// The block argument that receives a branch's operand.
    pub fn receiving_argument(&self, operand: Use) -> Option<Value> {
        let (inst, position) = (self.user(operand), self.operand_index(operand));
        if !matches!(self.opcode(inst), Opcode::Br | Opcode::CondBr) {
            return None;
        }
        self.targets(inst).iter().enumerate().find_map(|(index, &target)| {
            let passed = self.form(inst).branch_arguments(index);
            let argument =
                passed.contains(&position).then(|| self.arguments(target).get(position - passed.start));
            Some(argument??.value)
        })
    }

    /// The parts of an instruction, for one look-up.
    #[inline(always)]
    pub(crate) fn parts(&self, inst: InstId) -> InstParts<'_> {
        let (operands, results, targets) = (self.operands(inst), self.results(inst), self.targets(inst));
        InstParts { form: self.form(inst), operands, results, targets, location: self.location(inst) }
    }

    /// Where an instruction came from.
    pub fn origin(&self, inst: InstId) -> Origin {
        self.insts[inst.index()].origin
    }

    /// An instruction's debug location.
    pub fn location(&self, inst: InstId) -> Option<&Location> {
        self.locations.get((self.origin(inst).location as usize).checked_sub(1)?)
    }

    /// Where a value comes from.
    pub fn definition(&self, value: Value) -> Definition {
        self.values[value.index()].definition
    }

    /// The instruction that gives a value.
    pub fn defining_inst(&self, value: Value) -> Option<InstId> {
        if let Definition::Result(inst, _) = self.definition(value) { Some(inst) } else { None }
    }

    /// The opcode of the instruction that gives a value.
    pub fn defining_opcode(&self, value: Value) -> Option<Opcode> {
        self.defining_inst(value).map(|inst| self.opcode(inst))
    }

    /// The block in which a value is defined; `None` for `undef`.
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.definition(value) {
            Definition::Result(inst, _) => self.insts[inst.index()].block,
            Definition::Argument(block, _) => Some(block),
            Definition::Undef => None,
        }
    }

    /// The block argument that a value is.
    pub fn argument(&self, value: Value) -> Option<&Argument> {
        let Definition::Argument(block, index) = self.definition(value) else { return None };
        self.arguments(block).get(index as usize)
    }

    /// Whether a value is `undef`.
    pub fn is_undef(&self, value: Value) -> bool {
        self.definition(value) == Definition::Undef
    }

    /// The type that the text gives a value: at its block's label, or at its first typed use.
    pub fn written_type(&self, value: Value) -> Option<WrittenType> {
        self.values[value.index()].written_type
    }

    /// Where type inference keeps its answer for a value.
    pub fn type_memo(&self, value: Value) -> &TypeMemo {
        &self.values[value.index()].type_memo
    }

    /// Operands of the input whose type is spelled otherwise than [`written_type`](Self::written_type).
    pub fn other_spellings(&self) -> &[(Use, WrittenType)] {
        &self.other_spellings
    }

    /// The uses of a value as an operand, newest first. Uses through a local type are not among them.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> + Clone {
        std::iter::successors(self.values[value.index()].first_use, |operand| self.uses[operand.index()].next)
    }

    /// The instructions that use a value, once for each use.
    pub fn users(&self, value: Value) -> impl Iterator<Item = InstId> + Clone {
        self.uses(value).map(|operand| self.user(operand))
    }

    /// Whether a value is an operand of any instruction.
    pub fn is_used(&self, value: Value) -> bool {
        self.values[value.index()].first_use.is_some()
    }

    /// The instruction that makes a use.
    pub fn user(&self, operand: Use) -> InstId {
        self.uses[operand.index()].user
    }

    /// The value that is used.
    pub fn used_value(&self, operand: Use) -> Value {
        self.operands[operand.index()]
    }

    /// The position of a use among its instruction's operands.
    pub fn operand_index(&self, operand: Use) -> usize {
        operand.index().saturating_sub(self.operand_range(self.user(operand)).start)
    }
}

#[inline(always)]
fn span(start: u32, count: usize) -> Range<usize> {
    start as usize..start as usize + count
}
