//! Building a function from its statements, and resolving the names in them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ReadError;
use super::numbering::Numbering;
use super::statement::{Instruction, Names, Statement};
use crate::ir::{Argument, Block, Definition, Function, InstId, Location, Opcode, Position, Symbol, Value};

/// A function under construction.
pub(super) struct Assembler<'s> {
    pub function: Function,
    /// Whether an operand has lacked a type that Swift 6.0 needs.
    pub omits_types: bool,
    /// Source names, from the comments above the next label.
    pub argument_names: Vec<(&'s str, Symbol)>,
    pub numbering: Numbering,
    source: &'s str,
    current: Option<Block>,
    values: NameTable<'s, Value>,
    /// Each label's block, and whether the label has been seen.
    blocks: NameTable<'s, (Block, bool)>,
    /// Names that were used above their definition, if they have one.
    early_values: Vec<(&'s str, Value)>,
    early_blocks: Vec<&'s str>,
}

/// Names such as `%12` and `bb3` index a vector, and the others are hashed.
struct NameTable<'s, T> {
    prefix: &'static str,
    limit: usize,
    numbered: Vec<Option<T>>,
    named: FxHashMap<&'s str, Option<T>>,
}

impl<'s, T: Clone> NameTable<'s, T> {
    fn new(prefix: &'static str, limit: usize) -> Self {
        Self { prefix, limit, numbered: Vec::new(), named: FxHashMap::default() }
    }

    #[inline]
    fn slot(&mut self, name: &'s str) -> &mut Option<T> {
        let digits = name.strip_prefix(self.prefix).map(str::as_bytes);
        let digits = digits.filter(|digits| matches!(digits, [_] | [b'1'..=b'9', ..]) && digits.len() < 10);
        let add = |number: usize, digit: &u8| {
            digit.is_ascii_digit().then(|| number * 10 + usize::from(digit - b'0'))
        };
        match digits.and_then(|digits| digits.iter().try_fold(0, add)) {
            Some(number) if number < self.limit => {
                if number >= self.numbered.len() {
                    self.numbered.resize(2 * number + 64, None);
                }
                &mut self.numbered[number]
            }
            _ => self.named.entry(name).or_default(),
        }
    }
}

impl<'s> Assembler<'s> {
    /// Starts a body whose text is about `length` bytes long.
    pub fn new(mut function: Function, source: &'s str, length: usize) -> Self {
        function.reserve(length / 90);
        Self {
            function,
            omits_types: false,
            argument_names: Vec::new(),
            numbering: Numbering::default(),
            source,
            current: None,
            values: NameTable::new("%", length),
            blocks: NameTable::new("bb", length),
            early_values: Vec::new(),
            early_blocks: Vec::new(),
        }
    }

    pub fn has_blocks(&self) -> bool {
        self.current.is_some()
    }

    /// Adds the statement at `offset`.
    pub fn add(
        &mut self,
        statement: &Statement,
        names: &Names<'s>,
        location: Location,
        offset: usize,
    ) -> Result<(), ReadError> {
        let arguments = match statement {
            Statement::Instruction(inst) => return self.add_instruction(inst, names, location, offset),
            Statement::Label(arguments) => arguments,
        };
        let block = self.start_block(names.blocks[0], offset)?;
        for (index, (&name, (attributes, ty))) in names.values.iter().zip(arguments).enumerate() {
            let value = self.define(name)?;
            self.function.set_written_type(value, Some(*ty));
            // The comments are in the order of the arguments, but leave some out.
            let candidates = &self.argument_names[..self.argument_names.len().min(index + 1)];
            let name = candidates.iter().rfind(|named| named.0 == name).map(|named| named.1);
            self.function.define_argument(block, Argument { value, attributes: attributes.clone(), name });
        }
        self.numbering.advance(arguments.len(), || names.values.first().copied());
        self.argument_names.clear();
        Ok(())
    }

    fn start_block(&mut self, label: &'s str, offset: usize) -> Result<Block, ReadError> {
        self.check_terminator(offset)?;
        let (block, is_placed) =
            self.blocks.slot(label).get_or_insert_with(|| (self.function.reserve_block(), false));
        if std::mem::replace(is_placed, true) {
            return Err(ReadError::new(offset, format!("redefinition of block '{label}'")));
        }
        self.function.place_block(*block, self.current, offset as u32);
        self.numbering.start_block(*block);
        Ok(*self.current.insert(*block))
    }

    fn add_instruction(
        &mut self,
        inst: &Instruction,
        names: &Names<'s>,
        location: Location,
        offset: usize,
    ) -> Result<(), ReadError> {
        let block = match self.current {
            Some(block) => block,
            None => self.start_block("", offset)?,
        };
        if self.last_opcode().is_some_and(Opcode::is_terminator) {
            return Err(ReadError::new(
                offset,
                "this instruction follows a terminator, so it needs a block label",
            ));
        }
        let (result_names, operand_names) = names.values.split_at(inst.named_results);
        let mut operand_names = operand_names.iter();
        let mut operands = SmallVec::<[Value; 8]>::new();
        for operand in &inst.operands {
            operands.push(match (!operand.is_undef).then(|| operand_names.next()).flatten() {
                Some(name) => self.lookup(name),
                None => self.function.undef(None),
            });
        }
        let mut results = SmallVec::<[Value; 4]>::new();
        for index in 0..inst.result_count {
            results.push(match result_names.get(index) {
                Some(name) => self.define(name)?,
                None => self.function.undef(None),
            });
        }
        let targets: SmallVec<[Block; 4]> = names.blocks.iter().map(|label| self.target(label)).collect();
        let origin = self.function.add_origin(offset as u32, location);
        let id = self.function.insert_defining(
            Position::End(block),
            inst.form,
            &operands,
            &targets,
            &results,
            origin,
        );
        if let [_, _, ..] = result_names {
            self.check_distinct(id, result_names)?;
        }
        for (operand, written) in self.function.operand_uses(id).zip(&inst.operands) {
            if let Some(ty) = written.written_type {
                self.function.annotate(operand, ty);
            }
        }
        let id = || Some(names.comment.split_once("id: ")?.1.split(';').next()?.trim_ascii_end());
        self.numbering.advance(inst.result_count.max(1), || result_names.first().copied().or_else(id));
        self.omits_types |= inst.omits_types;
        Ok(())
    }

    /// A name that is given to two results of one instruction ends up defined by the later one.
    fn check_distinct(&self, inst: InstId, names: &[&'s str]) -> Result<(), ReadError> {
        let mut results = self.function.results(inst).iter().zip(names).zip(0..);
        match results
            .find(|&((&value, _), index)| self.function.definition(value) != Definition::Result(inst, index))
        {
            Some(((_, name), _)) => Err(self.error_at(name, format!("redefinition of value '{name}'"))),
            None => Ok(()),
        }
    }

    fn lookup(&mut self, name: &'s str) -> Value {
        *self.values.slot(name).get_or_insert_with(|| {
            let value = self.function.undef(None);
            self.early_values.push((name, value));
            value
        })
    }

    fn define(&mut self, name: &'s str) -> Result<Value, ReadError> {
        let value = *self.values.slot(name).get_or_insert_with(|| self.function.undef(None));
        if self.function.is_undef(value) {
            Ok(value)
        } else {
            Err(self.error_at(name, format!("redefinition of value '{name}'")))
        }
    }

    fn target(&mut self, label: &'s str) -> Block {
        let reserve = || {
            self.early_blocks.push(label);
            (self.function.reserve_block(), false)
        };
        self.blocks.slot(label).get_or_insert_with(reserve).0
    }

    fn last_opcode(&self) -> Option<Opcode> {
        Some(self.function.opcode(self.function.terminator(self.current?)?))
    }

    /// Checks that the current block, which ends at `offset`, has a terminator or may have one.
    pub fn check_terminator(&self, offset: usize) -> Result<(), ReadError> {
        if self.current.is_none()
            || self.last_opcode().is_some_and(|last| last.is_terminator() || last == Opcode::Unknown)
        {
            return Ok(());
        }
        let last = self.current.and_then(|block| self.function.terminator(block));
        let offset = last.map_or(offset, |last| self.function.origin(last).offset as usize);
        Err(ReadError::new(
            offset,
            "the block ends here with no terminator, such as 'br', 'return' or 'unreachable'",
        ))
    }

    /// Checks that every name that was used has been defined.
    pub fn check_names(&mut self) -> Result<(), ReadError> {
        if let Some(&(name, _)) = self.early_values.iter().find(|(_, value)| self.function.is_undef(*value)) {
            return Err(self.error_at(name, format!("use of undefined value '{name}'")));
        }
        match self
            .early_blocks
            .iter()
            .find(|label| self.blocks.slot(label).is_some_and(|(_, is_placed)| !is_placed))
        {
            Some(label) => Err(self.error_at(label, format!("use of undefined block '{label}'"))),
            None => Ok(()),
        }
    }

    /// An error at `name`, which is a slice of the source.
    fn error_at(&self, name: &str, message: String) -> ReadError {
        ReadError::new(name.as_ptr().addr() - self.source.as_ptr().addr(), message)
    }
}
