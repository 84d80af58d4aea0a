//! Recovering the value numbers of `-emit-sorted-sil`, which reorders blocks but numbers them as they were.

use std::collections::VecDeque;

use crate::ir::{Block, Definition, Function, Table, Value};

/// How far to look for a block that fits a gap in the numbers.
const SEARCH_LIMIT: usize = 64;

/// The order in which the blocks were numbered, if it is not the order of the text.
/// `values` holds the value that was read as `%N` at index `N`.
pub(super) fn numbering_order(function: &Function, values: &[Option<Value>]) -> Option<Box<[Block]>> {
    if function.block_capacity() < 3 || is_in_text_order(function, values) {
        return None;
    }
    let (mut sizes, mut positions) = (Table::filled(0, 0), Table::filled(0, 0));
    for block in function.blocks() {
        sizes[block] = function.arguments(block).len();
        for inst in function.block_insts(block) {
            positions[inst] = sizes[block];
            sizes[block] += function.results(inst).len().max(1);
        }
    }
    let mut starts: Table<Block, Option<usize>> = Table::default();
    for (number, value) in values.iter().enumerate().filter_map(|(number, value)| Some((number, (*value)?))) {
        let position = match function.definition(value) {
            Definition::Result(inst, index) => positions[inst] + index as usize,
            Definition::Argument(_, index) => index as usize,
            Definition::Undef => return None,
        };
        starts[function.defining_block(value)?] = Some(number.checked_sub(position)?);
    }
    let mut numbered: Vec<Block> = function.blocks().filter(|&block| starts[block].is_some()).collect();
    numbered.sort_by_key(|&block| starts[block]);
    // A block that defines no value shows its numbers only in comments, which are not read. The compiler
    // mostly makes such blocks in the order of the branches to them, so they fill the gaps in that order.
    let (mut numbered, mut waiting) = (VecDeque::from(numbered), VecDeque::new());
    let (mut is_waiting, mut order, mut next) = (Table::filled(false, 0), Vec::new(), 0);
    while order.len() < function.block_capacity() {
        let gap = numbered.front().map_or(Some(usize::MAX), |&block| starts[block]?.checked_sub(next))?;
        let block = match gap {
            0 => numbered.pop_front()?,
            _ => waiting.remove(waiting.iter().take(SEARCH_LIMIT).position(|&block| sizes[block] <= gap)?)?,
        };
        next += sizes[block];
        order.push(block);
        let is_new =
            |&target: &Block| starts[target].is_none() && !std::mem::replace(&mut is_waiting[target], true);
        waiting.extend(function.successors(block).iter().copied().filter(is_new));
    }
    Some(order.into())
}

fn is_in_text_order(function: &Function, values: &[Option<Value>]) -> bool {
    let mut next = 0;
    let mut is_next = |defined: &[Value]| {
        next += defined.len().max(1);
        defined.last().is_none_or(|&value| values.get(next - 1) == Some(&Some(value)))
    };
    function.blocks().all(|block| {
        function.argument_values(block).all(|value| is_next(&[value]))
            && function.block_insts(block).all(|inst| is_next(function.results(inst)))
    })
}
