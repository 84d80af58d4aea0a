//! `-emit-sorted-sil`: an order that does not depend on the input's.

use rayon::prelude::*;

use crate::analysis::Cfg;
use crate::ir::{Function, Item, ItemKind, Module, TextKind};

const LINKAGES: [&str; 4] = ["public", "hidden", "shared", "private"];

/// Sorts globals, functions and tables by name, each kind after those that it can refer to,
/// and puts blocks in reverse postorder.
pub fn sort(module: &mut Module) {
    module.functions_mut().par_iter_mut().for_each(sort_blocks);
    let mut items = std::mem::take(&mut module.items);
    let is_entity = |item: &Item| !matches!(item.kind, ItemKind::Text(TextKind::Other | TextKind::Swift, _));
    let opening = items.iter().position(is_entity).unwrap_or(items.len());
    items[opening..].sort_by_cached_key(|item| match &item.kind {
        ItemKind::Text(TextKind::Swift, _) => (0, String::new()),
        ItemKind::Global(global) => (1, global.name().to_string()),
        ItemKind::Scope(_) => (2, String::new()),
        ItemKind::Function(id) => (3, module.function(*id).name().to_string()),
        ItemKind::Text(TextKind::Vtable, text) => (4, table_name(text)),
        ItemKind::Text(TextKind::WitnessTable, text) => (5, table_name(text)),
        ItemKind::Text(TextKind::Deinit, text) => (6, table_name(text)),
        ItemKind::Text(TextKind::Other, _) => (7, String::new()),
    });
    module.items = items;
}

/// Unreachable blocks end up last.
fn sort_blocks(function: &mut Function) {
    for &[previous, block] in Cfg::new(function).reverse_postorder().array_windows() {
        function.move_block_after(block, previous);
    }
}

/// The first line of a table, after its keyword, linkage and attributes.
fn table_name(text: &str) -> String {
    let line = text.lines().find(|line| line.starts_with("sil_")).unwrap_or_default();
    let is_marker =
        |word: &&str| word.starts_with('[') || LINKAGES.contains(&word.trim_end_matches("_external"));
    line.split(' ').skip(1).skip_while(is_marker).collect()
}
