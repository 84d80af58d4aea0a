//! Puts a layout together from those of its parts.

use rustc_hash::FxHashSet;

use super::Layout;
use crate::ir::Symbol;
use crate::ir::types::{Type, TypeKind};
use crate::typing::FunctionTypes;

/// A type that holds more distinct types than this, inline, has an unknown layout.
const MAX_PARTS: usize = 200_000;

/// A layout, or `None` for a type that contains itself.
pub type Measured = Option<Layout>;

/// A type whose layout is being put together from its parts.
pub(super) struct Aggregate {
    pub ty: Type,
    pub layout: Layout,
    /// The parts still to be included.
    pub parts: Vec<Type>,
    /// Whether its leaves are those of its parts.
    pub sums_leaves: bool,
}

impl Aggregate {
    pub fn leaf(ty: Type, layout: Layout) -> Self {
        Self { ty, layout, parts: Vec::new(), sums_leaves: false }
    }

    pub fn of(ty: Type, parts: Vec<Type>) -> Self {
        Self { ty, layout: Layout { leaves: Some(0), ..Layout::TRIVIAL }, parts, sums_leaves: true }
    }

    fn include(&mut self, part: Layout) {
        self.layout.include(part);

        if self.sums_leaves {
            self.layout.leaves =
                self.layout.leaves.zip(part.leaves).map(|(own, other)| own.saturating_add(other));
        }
    }

    fn finish(&self) -> Layout {
        let deinit_inside = self.layout.deinit_inside.or(self.layout.is_copyable().then_some(false));
        Layout { deinit_inside, ..self.layout }
    }
}

impl FunctionTypes<'_> {
    /// The layout of a formal or lowered type; for an address, that of what it points to.
    pub fn layout(self, ty: Type) -> Layout {
        let ty = ty.object();
        let measured = self.module.layouts.get(self.key(ty)).copied();
        measured.unwrap_or_else(|| self.measure(ty)).unwrap_or(Layout::UNKNOWN)
    }

    /// The names without a usable declaration that keep the layout of `ty` from being known, in order.
    pub fn unknown_names(self, ty: Type) -> Vec<Symbol> {
        let (mut names, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![ty.unwrapped()]);
        while let Some(ty) = pending.pop().filter(|_| seen.len() < MAX_PARTS) {
            let layout = self.layout(ty);
            if !seen.insert(ty) || (layout.trivial.is_some() && layout.loadable.is_some()) {
                continue;
            }
            match ty.kind() {
                TypeKind::Named { name, .. } if *name == "_" => {}
                TypeKind::Named { parent: None, name, .. } => names.push(*name),
                TypeKind::Named { parent: Some(parent), .. } if parent.has_unresolved_name() => {
                    pending.push(*parent)
                }
                TypeKind::Named { .. } => names.push(ty.to_string().as_str().into()),
                TypeKind::Nominal(_) => pending.extend(self.aggregate(ty).parts),
                kind => kind.for_each_child(&mut |child, _| pending.push(child)),
            }
        }
        names.sort();
        names.dedup();
        names
    }

    /// Walks the parts with a stack of its own, as declarations can nest without bound.
    #[cold]
    #[inline(never)]
    fn measure(self, ty: Type) -> Measured {
        let layouts = &self.module.layouts;
        let mut stack = vec![self.aggregate(ty)];
        let mut open = FxHashSet::from_iter([ty]);
        loop {
            let top = stack.last_mut()?;
            let Some(part) = top.parts.pop() else {
                let layout = (*layouts.get_or(self.key(top.ty), || Some(top.finish())))?;
                stack.pop();
                let Some(outer) = stack.last_mut() else { return Some(layout) };
                outer.include(layout);
                continue;
            };
            match layouts.get(self.key(part)).copied() {
                Some(Some(layout)) => top.include(layout),
                None if open.len() < MAX_PARTS && open.insert(part) => {
                    stack.push(self.aggregate(part));
                }
                _ => break,
            }
        }
        for infinite in stack {
            layouts.get_or(self.key(infinite.ty), || None);
        }
        None
    }
}
