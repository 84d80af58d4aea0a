//! A SIL file: its functions, and everything else in the order that it is printed.

use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::types::Declarations;
use super::{Function, FunctionId, Scope, Symbol};

/// How far the compiler has taken a module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Straight from SILGen, before the mandatory passes. Also a file with no `sil_stage`.
    #[default]
    Raw,
    /// After the mandatory passes.
    Canonical,
    /// Prepared for code generation. Passes refuse it.
    Lowered,
}

impl Stage {
    /// The word after `sil_stage`.
    pub fn name(self) -> &'static str {
        ["raw", "canonical", "lowered"][self as usize]
    }
}

/// Whether operands are written with their types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// `store %7 to %3 : $*Int`, as Swift 6.0 and earlier print and need.
    #[default]
    Typed,
    /// `store %7 to %3`, as Swift 6.1 and later print.
    Typeless,
}

/// A module's Swift declarations, read on first use.
pub type LazyDeclarations = LazyLock<Declarations, Box<dyn FnOnce() -> Declarations + Send>>;

/// What a top-level piece of text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// Imports and Swift declarations.
    Swift,
    /// `sil_vtable`
    Vtable,
    /// `sil_witness_table`
    WitnessTable,
    /// `sil_moveonlydeinit`
    Deinit,
    /// The stage, another table, a property, a coverage map, a banner, or the compiler's comment.
    Other,
}

/// What stands at the top level.
#[derive(Clone, Debug)]
pub enum ItemKind {
    /// Text that passes do not change, with its final newline.
    Text(TextKind, Arc<str>),
    /// A function.
    Function(FunctionId),
    /// A `sil_global`. Its static initializer, if any, is one block with no terminator.
    Global(Box<Function>),
    /// A `sil_scope`.
    Scope(Scope),
}

/// A top-level item and the space above it.
#[derive(Clone, Debug)]
pub struct Item {
    /// How many empty lines precede the item.
    pub blank_lines: u32,
    /// The byte offset of the item in the SIL text.
    pub offset: u32,
    /// The item.
    pub kind: ItemKind,
}

/// One SIL module.
#[derive(Clone)]
pub struct Module {
    /// The `sil_stage`.
    pub stage: Stage,
    /// The dialect that was read, and is printed by default.
    pub dialect: Dialect,
    /// Whether this is a piece of a compiler's pass dump, which declares nothing that it names.
    pub is_fragment: bool,
    /// Everything at the top level, in order.
    pub items: Vec<Item>,
    /// The Swift declarations and conformances.
    pub declarations: Arc<LazyDeclarations>,
    functions: Vec<Function>,
    ids: OnceLock<FxHashMap<Symbol, FunctionId>>,
}

impl Module {
    /// A module whose `items` name each of `functions` once.
    pub fn new(items: Vec<Item>, functions: Vec<Function>, declarations: Arc<LazyDeclarations>) -> Self {
        let (stage, dialect) = Default::default();
        Self { stage, dialect, is_fragment: false, items, declarations, functions, ids: OnceLock::new() }
    }

    /// The functions, indexed by [`FunctionId`]: those of the input in order, then those added.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The functions, to change them. Their names must stay.
    pub fn functions_mut(&mut self) -> &mut [Function] {
        &mut self.functions
    }

    /// The function with this id.
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }

    /// The function with this id, to change it.
    pub fn function_mut(&mut self, id: FunctionId) -> &mut Function {
        &mut self.functions[id.index()]
    }

    /// The id of the function with this symbol.
    pub fn function_id(&self, name: Symbol) -> Option<FunctionId> {
        let index = |(index, function): (usize, &Function)| (function.name(), FunctionId::new(index));
        self.ids.get_or_init(|| self.functions.iter().enumerate().map(index).collect()).get(&name).copied()
    }

    /// The function with this symbol.
    pub fn function_named(&self, name: Symbol) -> Option<&Function> {
        self.function_id(name).map(|id| self.function(id))
    }

    /// The global variables.
    pub fn globals(&self) -> impl Iterator<Item = &Function> {
        self.items
            .iter()
            .filter_map(|item| if let ItemKind::Global(global) = &item.kind { Some(&**global) } else { None })
    }

    /// The debug scopes.
    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.items
            .iter()
            .filter_map(|item| if let ItemKind::Scope(scope) = &item.kind { Some(scope) } else { None })
    }

    /// The top-level texts of one kind.
    pub fn texts(&self, wanted: TextKind) -> impl Iterator<Item = &Arc<str>> {
        self.items.iter().filter_map(move |item| match &item.kind {
            ItemKind::Text(kind, text) if *kind == wanted => Some(text),
            _ => None,
        })
    }

    /// Removes the functions for which `is_dead` holds. The others keep their order and get new ids.
    pub fn remove_functions(&mut self, is_dead: impl Fn(FunctionId) -> bool) {
        let mut new_ids = Vec::with_capacity(self.functions.len());
        let mut kept = 0;
        self.functions.retain(|_| {
            let stays = !is_dead(FunctionId::new(new_ids.len()));
            new_ids.push(stays.then(|| FunctionId::new(kept)));
            kept += usize::from(stays);
            stays
        });
        self.items.retain_mut(|item| match &mut item.kind {
            ItemKind::Function(id) => new_ids[id.index()].map(|new| *id = new).is_some(),
            _ => true,
        });
        self.ids = OnceLock::new();
    }

    /// Adds functions and returns their ids. One pass over the items places them all.
    pub fn add_functions(&mut self, additions: Vec<Addition>) -> Vec<FunctionId> {
        let mut placed: FxHashMap<(FunctionId, bool), Vec<Item>> = FxHashMap::default();
        let mut added = Vec::new();
        for Addition { function, scopes, beside, is_before } in additions {
            let (id, offset) = (FunctionId::new(self.functions.len()), function.header().offset);
            let items = placed.entry((beside, is_before)).or_default();
            for (index, scope) in scopes.into_iter().enumerate() {
                items.push(Item { blank_lines: u32::from(index == 0), offset, kind: ItemKind::Scope(scope) });
            }
            items.push(Item { blank_lines: 1, offset, kind: ItemKind::Function(id) });
            if let Some(ids) = self.ids.get_mut() {
                ids.insert(function.name(), id);
            }
            self.functions.push(function);
            added.push(id);
        }
        // A stack, last item first, because an added function can be the neighbour of another.
        let mut pending: Vec<Item> = self.items.drain(..).rev().collect();
        while let Some(item) = pending.pop() {
            if let ItemKind::Function(id) = item.kind {
                if let Some(before) = placed.remove(&(id, true)) {
                    pending.push(item);
                    pending.extend(before.into_iter().rev());
                    continue;
                }
                pending.extend(placed.remove(&(id, false)).into_iter().flatten().rev());
            }
            self.items.push(item);
        }
        added
    }
}

/// A function to add to a module.
#[derive(Debug)]
pub struct Addition {
    /// The function.
    pub function: Function,
    /// Its new debug scopes, which are printed above it.
    pub scopes: Vec<Scope>,
    /// The function next to which it is printed.
    pub beside: FunctionId,
    /// Whether it is printed before that function rather than after.
    pub is_before: bool,
}
