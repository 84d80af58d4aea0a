//! Building a function from its statements, and resolving the names in them.

use std::cell::Cell;
use std::ops::Range;

use smallvec::SmallVec;

use super::ReadError;
use super::name_table::NameTable;
use super::names::{LineNames, Name};
use super::numbering::Numbering;
use super::scan::estimate_lines;
use super::statement::{Instruction, Statement};
use crate::ir::{Argument, Block, Function, Header, Location, Opcode, Symbol, Value, WrittenType};

/// Numbers up to a body's size in bytes divided by this index a table. The compiler's lines are longer.
const BYTES_PER_NUMBER: usize = 24;

/// Clearing the tables of a body of more bytes would slow down the next, so they are not kept.
const LONG_BODY: usize = 32 << 10;

/// The memory in which a body is put together. Reading the next one reuses it.
pub(super) struct Workshop {
    body: Function,
    /// Source names, from the comments above the next label.
    argument_names: Vec<(Name, Symbol)>,
    numbering: Numbering,
    values: NameTable<Value>,
    blocks: NameTable<Block>,
    /// Names that were used above their definition, if they have one.
    early_values: Vec<(Name, Value)>,
    early_blocks: Vec<(Name, Block)>,
}

impl Workshop {
    fn new(header: &Header) -> Box<Self> {
        let (argument_names, numbering, values, blocks, early_values, early_blocks) = Default::default();
        let body = Function::new(header.clone());
        Box::new(Self { body, argument_names, numbering, values, blocks, early_values, early_blocks })
    }
}

thread_local! {
    static SPARE_WORKSHOP: Cell<Option<Box<Workshop>>> = const { Cell::new(None) };
}

/// A function under construction.
pub(super) struct Assembler<'s> {
    pub header: Header,
    /// Whether an operand has lacked a type that Swift 6.0 needs.
    pub omits_types: bool,
    work: Box<Workshop>,
    is_long: bool,
    source: &'s str,
    current: Option<Block>,
    /// The last instruction of the current block.
    last_opcode: Option<Opcode>,
}

impl<'s> Assembler<'s> {
    /// Starts a body that is guessed to fill `span`.
    pub fn new(header: Header, source: &'s str, span: Range<usize>) -> Self {
        let mut work = SPARE_WORKSHOP.take().unwrap_or_else(|| Workshop::new(&header));
        let is_long = span.len() > LONG_BODY || span.is_empty();
        let (mut values, mut blocks) =
            (span.len() / BYTES_PER_NUMBER + 8, span.len() / BYTES_PER_NUMBER / 3 + 2);
        if is_long {
            let (indented, others) = estimate_lines(&source.as_bytes()[span]);
            // A pass that adds a little then need not move it all.
            work.body.reserve(indented + indented / 4);
            (values, blocks) = (indented + others + indented / 4, others + others / 8);
            work.body.reserve_blocks(blocks);
        }
        work.values.reset(values);
        work.blocks.reset(blocks);
        Self { header, omits_types: false, work, is_long, source, current: None, last_opcode: None }
    }

    /// The function, once its names have been checked.
    pub fn finish(self) -> Function {
        let mut work = self.work;
        let mut function = work.body.take_body(self.header);
        if let Some(order) = work.numbering.is_reordered().then(|| work.numbering.order()).flatten() {
            function.set_numbering_order(order);
        }
        if !self.is_long {
            work.argument_names.clear();
            work.numbering.clear();
            work.early_values.clear();
            work.early_blocks.clear();
            SPARE_WORKSHOP.set(Some(work));
        }
        function
    }

    /// Notes the source name of an argument of the next label.
    pub fn name_argument(&mut self, value: Name, name: Symbol) {
        self.work.argument_names.push((value, name));
    }

    pub fn has_blocks(&self) -> bool {
        self.current.is_some()
    }

    /// Adds the statement at `offset`.
    #[inline(always)]
    pub fn add(
        &mut self,
        statement: &Statement,
        names: &LineNames,
        location: Option<&Location>,
        offset: usize,
    ) -> Result<(), ReadError> {
        match statement {
            Statement::Instruction(inst) => self.add_instruction(inst, names, location, offset),
            Statement::Label(arguments) => self.add_label(arguments, names, offset),
        }
    }

    #[inline(never)]
    fn add_label(
        &mut self,
        arguments: &[(SmallVec<Symbol, 2>, WrittenType)],
        names: &LineNames,
        offset: usize,
    ) -> Result<(), ReadError> {
        self.check_terminator(offset)?;
        let label = names.blocks[0];
        let block =
            *self.work.blocks.slot(self.source, label).get_or_insert_with(|| self.work.body.reserve_block());
        if self.work.body.is_placed(block) {
            return Err(self.error_at(label, "redefinition of block"));
        }
        self.start_block(block, offset);
        while self.work.early_blocks.pop_if(|(_, early)| self.work.body.is_placed(*early)).is_some() {}
        // The comments are in the order of the arguments, but leave some out.
        let mut comments = 0;
        self.work.body.reserve_arguments(block, arguments.len());
        for (&name, (attributes, ty)) in names.values.iter().zip(arguments) {
            let value = self.define(name)?;
            self.work.body.set_written_type(value, Some(*ty));
            let comment = self.work.argument_names.get(comments);
            let comment = comment.filter(|(other, _)| other.text(self.source) == name.text(self.source));
            comments += usize::from(comment.is_some());
            let (attributes, name) = (attributes.clone(), comment.map(|&(_, name)| name));
            self.work.body.define_argument(block, Argument { value, attributes, name });
        }
        self.work.argument_names.clear();
        self.work.numbering.advance(arguments.len(), || names.values.first()?.number());
        Ok(())
    }

    fn start_block(&mut self, block: Block, offset: usize) -> Block {
        self.work.body.place_block(block, self.current, offset as u32);
        self.work.numbering.start_block(block);
        self.last_opcode = None;
        *self.current.insert(block)
    }

    #[inline(always)]
    fn add_instruction(
        &mut self,
        inst: &Instruction,
        names: &LineNames,
        location: Option<&Location>,
        offset: usize,
    ) -> Result<(), ReadError> {
        let block = self.current.unwrap_or_else(|| {
            let entry = self.work.body.reserve_block();
            self.start_block(entry, offset)
        });
        if self.last_opcode.replace(inst.form.opcode()).is_some_and(Opcode::is_terminator) {
            return Err(ReadError::new(
                offset,
                "this instruction follows a terminator, so it needs a block label",
            ));
        }
        let origin = self.work.body.add_origin(offset as u32, location);
        let id = self.work.body.append_bare(block, inst.form, inst.result_count, origin);
        let (result_names, operand_names) = names.values.split_at(inst.named_results);
        let mut operand_names = operand_names.iter();
        for operand in &inst.operands {
            let value = match (!operand.is_undef).then(|| operand_names.next()).flatten() {
                Some(&name) => self.lookup(name),
                None => self.work.body.undef(None),
            };
            let added = self.work.body.push_operand(id, value);
            if let Some(ty) = operand.written_type {
                self.work.body.annotate(added, value, ty);
            }
        }
        for index in 0..inst.result_count {
            let value = match result_names.get(index) {
                Some(&name) => self.define(name)?,
                None => self.work.body.undef(None),
            };
            self.work.body.push_result(id, index, value);
        }
        for &label in names.blocks {
            let target = self.target(label);
            self.work.body.push_target(target);
        }
        let shown = || {
            result_names.first().map_or_else(
                || id_in(self.source.get(names.comment.clone()).filter(|it| !it.is_empty())?),
                |name| name.number(),
            )
        };
        self.work.numbering.advance(inst.result_count.max(1), shown);
        self.omits_types |= inst.omits_types;
        Ok(())
    }

    #[inline(always)]
    fn lookup(&mut self, name: Name) -> Value {
        *self.work.values.slot(self.source, name).get_or_insert_with(|| {
            let value = self.work.body.undef(None);
            self.work.early_values.push((name, value));
            value
        })
    }

    #[inline(always)]
    fn define(&mut self, name: Name) -> Result<Value, ReadError> {
        match self.work.values.slot(self.source, name) {
            slot @ None => Ok(*slot.insert(self.work.body.undef(None))),
            &mut Some(value) if self.work.body.is_undef(value) => Ok(value),
            Some(_) => Err(self.error_at(name, "redefinition of value")),
        }
    }

    fn target(&mut self, label: Name) -> Block {
        let reserve = || {
            let block = self.work.body.reserve_block();
            self.work.early_blocks.push((label, block));
            block
        };
        *self.work.blocks.slot(self.source, label).get_or_insert_with(reserve)
    }

    /// Checks that the current block, which ends at `offset`, has a terminator or may have one.
    pub fn check_terminator(&self, offset: usize) -> Result<(), ReadError> {
        if self.current.is_none()
            || self.last_opcode.is_some_and(|last| last.is_terminator() || last == Opcode::Unknown)
        {
            return Ok(());
        }
        let last = self.current.and_then(|block| self.work.body.terminator(block));
        let offset = last.map_or(offset, |last| self.work.body.origin(last).offset as usize);
        Err(ReadError::new(
            offset,
            "the block ends here with no terminator, such as 'br', 'return' or 'unreachable'",
        ))
    }

    /// Checks that every name that was used has been defined.
    pub fn check_names(&self) -> Result<(), ReadError> {
        if let Some(&(name, _)) =
            self.work.early_values.iter().find(|(_, value)| self.work.body.is_undef(*value))
        {
            return Err(self.error_at(name, "use of undefined value"));
        }
        match self.work.early_blocks.iter().find(|(_, block)| !self.work.body.is_placed(*block)) {
            Some(&(label, _)) => Err(self.error_at(label, "use of undefined block")),
            None => Ok(()),
        }
    }

    #[cold]
    fn error_at(&self, name: Name, problem: &str) -> ReadError {
        ReadError::new(name.start(), format!("{problem} '{}'", name.text(self.source)))
    }
}

/// The `N` of a comment that has `id: %N`.
fn id_in(comment: &str) -> Option<u32> {
    let later = || comment.contains(';').then(|| Some(comment.split_once("; id: ")?.1))?;
    let rest = comment.strip_prefix(" id: ").or_else(later)?;
    Name::at(rest.as_bytes(), 0).number()
}
