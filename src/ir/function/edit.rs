//! Changing a function. Every edit keeps the use lists right, and all but those of spellings and debug
//! locations bump the revision. A pass makes those only along with other edits.

use std::sync::Arc;

use smallvec::SmallVec;

use super::layout::ORDER_STEP;
use super::memory::append;
use super::{Argument, Definition, Function, InstData, Position, UseData, ValueData};
use crate::ir::types::TypeMemo;
use crate::ir::{Block, Form, Header, InstId, Location, Origin, Symbol, Use, Value, WrittenType};

impl Function {
    pub(super) fn note_edit(&mut self, changes_cfg: bool) {
        self.revision.instructions += 1;
        self.revision.cfg += u64::from(changes_cfg);
    }

    /// Changes the name, type, attributes or effects.
    pub fn edit_header(&mut self, edit: impl FnOnce(&mut Header)) {
        edit(Arc::make_mut(&mut self.header));
        self.note_header_edit();
    }

    /// Gives the function another header, and returns the old one.
    pub fn replace_header(&mut self, header: Arc<Header>) -> Arc<Header> {
        let old = std::mem::replace(&mut self.header, header);
        self.note_header_edit();
        old
    }

    fn note_header_edit(&mut self) {
        self.has_ownership = self.header.has_attribute("ossa");
        self.header_edits += 1;
        self.note_edit(false);
    }

    pub(crate) fn reserve_arguments(&mut self, block: Block, count: usize) {
        self.blocks[block.index()].arguments.reserve_exact(count);
    }

    /// A new `undef`. It needs a type wherever an operand's type is printed.
    #[inline(always)]
    pub fn undef(&mut self, written_type: Option<WrittenType>) -> Value {
        let definition = Definition::Undef;
        let data = ValueData { definition, first_use: None, written_type, type_memo: TypeMemo::new() };
        Value::new(append(&mut self.values, data))
    }

    /// The origin of an instruction at `offset` in the SIL text.
    #[inline(always)]
    pub fn add_origin(&mut self, offset: u32, location: Option<&Location>) -> Origin {
        let Some(&location) = location else { return Origin { offset, location: 0 } };
        if self.locations.last() != Some(&location) {
            self.locations.push(location);
        }
        Origin { offset, location: self.locations.len() as u32 }
    }

    /// Accounts for text that stood before the piece from which the function was read.
    pub(crate) fn shift_offsets(&mut self, distance: u32) {
        if distance > 0 {
            Arc::make_mut(&mut self.header).offset += distance;
            self.blocks.iter_mut().for_each(|block| block.offset += distance);
            self.insts.iter_mut().for_each(|inst| inst.origin.offset += distance);
        }
    }

    /// The debug locations, for moving them all to other scopes.
    pub fn locations_mut(&mut self) -> &mut [Location] {
        &mut self.locations
    }

    /// Inserts an instruction with `result_count` new results, whose types are inferred when asked for.
    ///
    /// # Panics
    /// If there are not as many operands and targets as the form has places.
    pub fn insert(
        &mut self,
        position: Position,
        form: Form,
        operands: &[Value],
        targets: &[Block],
        result_count: usize,
        origin: Origin,
    ) -> InstId {
        let data = self.unplaced(form, result_count, origin);
        let inst = InstId::new(append(&mut self.insts, data));
        self.add_places(inst, form, operands, targets);
        for index in 0..result_count {
            let result = self.undef(None);
            self.push_result(inst, index, result);
        }
        self.link(inst, position);
        inst
    }

    /// Appends an instruction to the block that is being read, which holds the newest one if it holds any.
    /// Its operands, results and targets must be pushed next.
    #[inline(always)]
    pub(crate) fn append_bare(
        &mut self,
        block: Block,
        form: Form,
        result_count: usize,
        origin: Origin,
    ) -> InstId {
        let inst = InstId::new(self.insts.len());
        let ends = &mut self.blocks[block.index()];
        let previous = ends.last.replace(inst);
        *previous.and(self.insts.last_mut()).map_or(&mut ends.first, |newest| &mut newest.next) = Some(inst);
        let (block, order) = (Some(block), (inst.index() as u64 + 1) * ORDER_STEP);
        let data = InstData { block, previous, order, ..self.unplaced(form, result_count, origin) };
        append(&mut self.insts, data);
        inst
    }

    #[inline(always)]
    fn unplaced(&mut self, form: Form, result_count: usize, origin: Origin) -> InstData {
        self.kinds.add(form);
        InstData {
            form,
            opcode: form.opcode(),
            order: 0,
            block: None,
            previous: None,
            next: None,
            first_operand: self.operands.len() as u32,
            first_successor: self.successors.len() as u32,
            first_result: self.results.len() as u32,
            result_count: result_count as u32,
            origin,
        }
    }

    #[inline(always)]
    pub(crate) fn push_operand(&mut self, user: InstId, value: Value) -> Use {
        let operand = Use::new(self.uses.len());
        let next = self.push_onto_use_list(operand, value);
        self.operands.push(value);
        append(&mut self.uses, UseData { user, previous: None, next });
        operand
    }

    /// Makes a value, which may already have uses, the result at `index` of the newest instruction.
    #[inline(always)]
    pub(crate) fn push_result(&mut self, inst: InstId, index: usize, value: Value) {
        self.values[value.index()].definition = Definition::Result(inst, index as u32);
        self.results.push(value);
    }

    #[inline(always)]
    pub(crate) fn push_target(&mut self, target: Block) {
        self.successors.push(target);
    }

    fn add_places(&mut self, inst: InstId, form: Form, operands: &[Value], targets: &[Block]) {
        assert!(
            operands.len() == form.operand_count() && targets.len() == form.successor_count(),
            "{form:?}"
        );
        operands.iter().for_each(|&value| _ = self.push_operand(inst, value));
        targets.iter().for_each(|&target| self.push_target(target));
    }

    /// Inserts a copy of an instruction, with the same operands and new results.
    pub fn clone_inst(&mut self, inst: InstId, position: Position) -> InstId {
        let (operands, targets) = (self.operands(inst).to_vec(), self.targets(inst).to_vec());
        let count = self.results(inst).len();
        let copy = self.insert(position, self.form(inst), &operands, &targets, count, self.origin(inst));
        for index in 0..count {
            self.set_written_type(self.results(copy)[index], self.written_type(self.results(inst)[index]));
        }
        copy
    }

    /// Gives an instruction another form with the same places. If that changes a result's type,
    /// call [`set_written_type`](Self::set_written_type) too.
    ///
    /// # Panics
    /// If the new form has other numbers of operands or blocks.
    pub fn set_form(&mut self, inst: InstId, form: Form) {
        let places = |form: Form| (form.operand_count(), form.successor_count());
        assert_eq!(places(form), places(self.form(inst)), "{form:?}");
        self.change_form(inst, form);
    }

    fn change_form(&mut self, inst: InstId, form: Form) {
        let data = &mut self.insts[inst.index()];
        (data.form, data.opcode) = (form, form.opcode());
        self.kinds.add(form);
        self.note_edit(self.is_control_flow(inst));
    }

    /// Turns an instruction into another that keeps its id, place, origin and results.
    /// Its old [`Use`]s are no longer valid.
    pub fn rewrite(&mut self, inst: InstId, form: Form, operands: &[Value], targets: &[Block]) {
        self.operand_uses(inst).for_each(|operand| self.unlink_use(operand));
        let (first_operand, first_successor) = (self.operands.len() as u32, self.successors.len() as u32);
        self.add_places(inst, form, operands, targets);
        let data = &mut self.insts[inst.index()];
        (data.first_operand, data.first_successor) = (first_operand, first_successor);
        self.change_form(inst, form);
    }

    /// Moves an instruction.
    pub fn move_inst(&mut self, inst: InstId, position: Position) {
        if position != Position::Before(inst) && position != Position::After(inst) {
            self.unlink(inst);
            self.link(inst, position);
        }
    }

    /// Removes an instruction, if it is still there. The users of its results must go too.
    pub fn erase(&mut self, inst: InstId) {
        if !self.is_erased(inst) {
            self.operand_uses(inst).for_each(|operand| self.unlink_use(operand));
            self.unlink(inst);
        }
    }

    /// Removes a block and its instructions. Branches to it and users of its values must go too.
    pub fn erase_block(&mut self, block: Block) {
        while let Some(inst) = self.terminator(block) {
            self.erase(inst);
        }
        self.unlink_block(block);
    }

    /// Points a terminator's target at `index` to another block.
    pub fn set_target(&mut self, inst: InstId, index: usize, target: Block) {
        debug_assert!(index < self.targets(inst).len());
        self.successors[self.insts[inst.index()].first_successor as usize + index] = target;
        self.note_edit(true);
    }

    /// Makes an operand use another value.
    pub fn set_operand(&mut self, operand: Use, value: Value) {
        self.unlink_use(operand);
        self.operands[operand.index()] = value;
        let next = self.push_onto_use_list(operand, value);
        let data = &mut self.uses[operand.index()];
        (data.previous, data.next) = (None, next);
        self.note_edit(false);
    }

    /// Makes every use of `old` a use of `new`, which has the same type.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        if old == new {
            return;
        }
        // The annotation may be all that is known about the type.
        if self.written_type(new).is_none() && self.written_type(old).is_some() {
            self.set_written_type(new, self.written_type(old));
        }
        while let Some(operand) = self.values[old.index()].first_use {
            self.set_operand(operand, new);
        }
    }

    /// Gives the uses of an instruction's only result to `replacement`, and leaves it with no result.
    /// It must then be erased, or get a form that has none.
    pub(crate) fn bypass_result(&mut self, inst: InstId, replacement: Value) {
        if let Some(result) = self.result(inst) {
            self.replace_uses(result, replacement);
            self.insts[inst.index()].result_count = 0;
        }
    }

    /// Replaces the type that the text gives a value, and forgets the inferred one.
    pub fn set_written_type(&mut self, value: Value, written_type: Option<WrittenType>) {
        let data = &mut self.values[value.index()];
        (data.written_type, data.type_memo) = (written_type, TypeMemo::new());
    }

    /// Records the type that the text gives an operand.
    #[inline(always)]
    pub(crate) fn annotate(&mut self, operand: Use, value: Value, ty: WrittenType) {
        if *self.values[value.index()].written_type.get_or_insert(ty) != ty {
            self.other_spellings.push((operand, ty));
        }
    }

    /// Forgets [`other_spellings`](Self::other_spellings), which describe the input only.
    pub fn clear_other_spellings(&mut self) {
        self.other_spellings = Vec::new();
    }

    /// Adds an argument at the end of a block's. Branches to the block must be changed to match.
    pub fn add_argument(&mut self, block: Block, ty: WrittenType, attributes: &[Symbol]) -> Value {
        let value = self.undef(Some(ty));
        self.define_argument(block, Argument { value, attributes: attributes.into(), name: None });
        value
    }

    /// Makes a value, which may already have uses, the next argument of a block.
    pub(crate) fn define_argument(&mut self, block: Block, argument: Argument) {
        let arguments = &mut self.blocks[block.index()].arguments;
        self.values[argument.value.index()].definition = Definition::Argument(block, arguments.len() as u32);
        arguments.push(argument);
        self.note_edit(false);
    }

    /// Keeps the arguments of a block for which `keep` holds. Branches must be changed to match.
    pub fn retain_arguments(&mut self, block: Block, keep: impl FnMut(&Argument) -> bool) {
        let arguments = &mut self.blocks[block.index()].arguments;
        arguments.retain(keep);
        for (index, argument) in arguments.iter().enumerate() {
            self.values[argument.value.index()].definition = Definition::Argument(block, index as u32);
        }
        self.note_edit(false);
    }

    /// The markers of a block's argument, to change them.
    pub fn argument_attributes_mut(&mut self, block: Block, index: usize) -> &mut SmallVec<Symbol, 2> {
        self.note_edit(false);
        &mut self.blocks[block.index()].arguments[index].attributes
    }

    /// Makes a use the first of a value's, and returns the one that was.
    #[inline(always)]
    fn push_onto_use_list(&mut self, operand: Use, value: Value) -> Option<Use> {
        let next = self.values[value.index()].first_use.replace(operand)?;
        self.uses[next.index()].previous = Some(operand);
        Some(next)
    }

    fn unlink_use(&mut self, operand: Use) {
        let UseData { previous, next, .. } = self.uses[operand.index()];
        match previous {
            Some(previous) => self.uses[previous.index()].next = next,
            None => self.values[self.operands[operand.index()].index()].first_use = next,
        }
        if let Some(next) = next {
            self.uses[next.index()].previous = previous;
        }
    }
}
