//! Changing the shape of the control-flow graph.

use super::Builder;
use crate::analysis::Cfg;
use crate::ir::{Block, Function, InstId, Position, Value};

/// Puts a new block on the edge from a terminator to its target at `index`, and returns it.
pub fn split_edge(function: &mut Function, terminator: InstId, index: usize) -> Block {
    let target = function.targets(terminator)[index];
    let middle = function.insert_block_after(function.block_of(terminator));
    // The new block takes the same arguments and hands them on, which suits every kind of terminator.
    let mut arguments: Vec<Value> = Vec::new();
    for argument in function.arguments(target).to_vec() {
        let Some(ty) = function.written_type(argument.value) else { continue };
        arguments.push(function.add_argument(middle, ty, &argument.attributes));
    }
    function.set_target(terminator, index, middle);
    let origin = function.origin(terminator);
    Builder::new(function, Position::End(middle), origin).branch(target, &arguments);
    middle
}

/// Erases the blocks that no path from the entry reaches, and returns how many there were.
pub fn remove_unreachable_blocks(function: &mut Function, cfg: &Cfg) -> usize {
    if cfg.reaches_all() {
        return 0;
    }
    let unreachable: Vec<Block> = function.blocks().filter(|&block| !cfg.is_reachable(block)).collect();
    unreachable.iter().for_each(|&block| function.erase_block(block));
    unreachable.len()
}
