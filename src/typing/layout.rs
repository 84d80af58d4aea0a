//! How the values of a type are copied, destroyed and held.

use rustc_hash::FxHashSet;

use super::FunctionTypes;
use super::definition::Definition;
use super::generics::{Traits, is_inverse_of_copyable, simple_name};
use super::substitute::is_any_error;
use crate::ir::Symbol;
use crate::ir::types::{DeclKind, Origin, Representation, Type, TypeKind};
use crate::sym;

/// Value types nested in each other's fields deeper than this are unknown.
const MAX_NESTING: usize = 200_000;

/// What is known of a type's values. In each field `None` is "unknown", and each method answers whether
/// something is *known* to hold, so `!is_trivial()` does not mean non-trivial.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Layout {
    /// Copying and destroying it do nothing. A `@noescape` closure is not trivial.
    pub trivial: Option<bool>,
    /// It can be held in an SSA value.
    pub loadable: Option<bool>,
    /// It is one strong reference, on which `strong_retain` works. An `Optional` of one is not.
    pub reference: Option<bool>,
    /// It can be copied.
    pub copyable: Option<bool>,
    /// It is a struct or enum with a `deinit` of its own.
    pub deinit: Option<bool>,
    /// It, or a value stored inline in it, is a struct or enum with a `deinit`.
    pub deinit_inside: Option<bool>,
    /// The number of scalars and enums that its structs and tuples come down to, saturating.
    pub leaves: Option<u32>,
}

impl Layout {
    /// Nothing is known.
    pub const UNKNOWN: Self = Self {
        trivial: None,
        loadable: None,
        reference: None,
        copyable: None,
        deinit: None,
        deinit_inside: None,
        leaves: None,
    };
    const TRIVIAL: Self = Self {
        trivial: Some(true),
        loadable: Some(true),
        reference: Some(false),
        copyable: Some(true),
        deinit: Some(false),
        deinit_inside: Some(false),
        leaves: Some(1),
    };
    const MANAGED: Self = Self { trivial: Some(false), ..Self::TRIVIAL };
    const REFERENCE: Self = Self { reference: Some(true), ..Self::MANAGED };
    const IN_MEMORY: Self = Self { loadable: Some(false), ..Self::MANAGED };

    /// Whether it is known to be trivial.
    pub fn is_trivial(self) -> bool {
        self.trivial == Some(true)
    }

    /// Whether it is known not to be trivial.
    pub fn is_nontrivial(self) -> bool {
        self.trivial == Some(false)
    }

    /// Whether it is known to be loadable.
    pub fn is_loadable(self) -> bool {
        self.loadable == Some(true)
    }

    /// Whether it is known to be address-only.
    pub fn is_address_only(self) -> bool {
        self.loadable == Some(false)
    }

    /// Whether it is known to be one strong reference.
    pub fn is_reference(self) -> bool {
        self.reference == Some(true)
    }

    /// Whether it is known to be copyable.
    pub fn is_copyable(self) -> bool {
        self.copyable == Some(true)
    }

    /// Whether it is known to be noncopyable.
    pub fn is_noncopyable(self) -> bool {
        self.copyable == Some(false)
    }

    /// Whether it is known to be a struct or enum with a `deinit`.
    pub fn has_deinit(self) -> bool {
        self.deinit == Some(true)
    }

    /// Whether destroying it might run the `deinit` of a struct or enum stored inline in it.
    pub fn may_have_deinit(self) -> bool {
        self.deinit_inside != Some(false)
    }

    /// Takes in a value stored inside this one.
    fn include(&mut self, part: Self) {
        self.trivial = both(self.trivial, part.trivial);
        self.loadable = both(self.loadable, part.loadable);
        self.deinit_inside =
            both(self.deinit_inside.map(|it| !it), part.deinit_inside.map(|it| !it)).map(|it| !it);
    }

    fn from_traits(traits: Traits) -> Self {
        match traits {
            Traits { is_class: true, .. } => Self::REFERENCE,
            Traits { may_be_noncopyable: true, .. } => Self::IN_MEMORY.noncopyable(None),
            Traits { is_incomplete: true, .. } => {
                Self { trivial: None, loadable: None, reference: None, ..Self::TRIVIAL }
            }
            Traits { is_trivial: true, .. } => Self { trivial: None, ..Self::IN_MEMORY },
            _ => Self::IN_MEMORY,
        }
    }

    fn noncopyable(self, deinit: Option<bool>) -> Self {
        Self { trivial: Some(false), copyable: Some(false), deinit, deinit_inside: deinit, ..self }
    }
}

/// Conjunction, where `None` is unknown.
fn both(left: Option<bool>, right: Option<bool>) -> Option<bool> {
    if left == Some(false) || right == Some(false) { Some(false) } else { left.and(right) }
}

/// A layout, or `None` for a type that contains itself.
pub(super) type Measured = Option<Layout>;

/// A type whose layout is being put together from its parts.
struct Aggregate {
    ty: Type,
    layout: Layout,
    /// The parts still to be included.
    parts: Vec<Type>,
    /// Whether its leaves are those of its parts.
    sums_leaves: bool,
    /// Whether it is copyable just if its parts are.
    copies_parts: bool,
}

impl Aggregate {
    fn leaf(ty: Type, layout: Layout) -> Self {
        Self { ty, layout, parts: Vec::new(), sums_leaves: false, copies_parts: false }
    }

    fn of(ty: Type, parts: Vec<Type>) -> Self {
        Self {
            ty,
            layout: Layout { leaves: Some(0), ..Layout::TRIVIAL },
            parts,
            sums_leaves: true,
            copies_parts: true,
        }
    }

    fn include(&mut self, part: Layout) {
        self.layout.include(part);
        if self.copies_parts {
            self.layout.copyable = both(self.layout.copyable, part.copyable);
        }
        if self.sums_leaves {
            self.layout.leaves =
                self.layout.leaves.zip(part.leaves).map(|(own, other)| own.saturating_add(other));
        }
    }

    fn finish(&self) -> Layout {
        let is_copyable = self.layout.is_copyable();
        Layout {
            deinit_inside: if is_copyable { Some(false) } else { self.layout.deinit_inside },
            ..self.layout
        }
    }
}

impl FunctionTypes<'_> {
    /// The layout of a formal or lowered type; for an address, that of what it points to.
    pub fn layout(self, ty: Type) -> Layout {
        let ty = ty.object();
        if let TypeKind::Builtin { name, args } = ty.kind()
            && args.is_empty()
        {
            return builtin_layout(name);
        }
        self.module.layouts.get(&self.key(ty)).unwrap_or_else(|| self.measure(ty)).unwrap_or(Layout::UNKNOWN)
    }

    /// The names without a usable declaration that keep the layout of `ty` from being known, in order.
    pub fn unknown_names(self, ty: Type) -> Vec<Symbol> {
        const MAX_TYPES: usize = 10_000;
        let (mut names, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![ty.unwrapped()]);
        while let Some(ty) = pending.pop().filter(|_| seen.len() < MAX_TYPES) {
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
    fn measure(self, ty: Type) -> Measured {
        let layouts = &self.module.layouts;
        let mut stack = vec![self.aggregate(ty)];
        let mut open = FxHashSet::from_iter([ty]);
        loop {
            let depth = stack.len();
            let top = stack.last_mut()?;
            let Some(part) = top.parts.pop() else {
                let layout = layouts.insert(self.key(top.ty), Some(top.finish()))?;
                stack.pop();
                let Some(outer) = stack.last_mut() else { return Some(layout) };
                outer.include(layout);
                continue;
            };
            match layouts.get(&self.key(part)) {
                Some(Some(layout)) => top.include(layout),
                None if depth < MAX_NESTING && part.depth() < ty.depth() + 256 && open.insert(part) => {
                    stack.push(self.aggregate(part));
                }
                _ => break,
            }
        }
        for infinite in stack {
            layouts.insert(self.key(infinite.ty), None);
        }
        None
    }

    fn aggregate(self, ty: Type) -> Aggregate {
        let layout = match ty.kind() {
            TypeKind::Nominal(_) => match self.module.definition(ty) {
                Some(definition) => return self.nominal_aggregate(ty, &definition),
                None => Layout::UNKNOWN,
            },
            TypeKind::Tuple(elements) => return Aggregate::of(ty, elements.iter().map(|it| it.ty).collect()),
            TypeKind::Builtin { name, args } if *name == "FixedArray" && args.len() == 2 => {
                // Whether it is loadable depends on its size in bytes.
                let layout = Layout {
                    loadable: args[0].is_abstract().then_some(false),
                    leaves: None,
                    ..Layout::TRIVIAL
                };
                return Aggregate { layout, ..Aggregate::of(ty, vec![args[1]]) };
            }
            TypeKind::Builtin { name, .. } => builtin_layout(name),
            TypeKind::Attributed { attribute, base } => self.attributed_layout(attribute, *base),
            TypeKind::Function(function) => function_layout(function.representation(), &function.attributes),
            TypeKind::FormalFunction(function) => {
                function_layout(function.representation(), &function.attributes)
            }
            TypeKind::Metatype { .. } | TypeKind::ExistentialMetatype { .. } | TypeKind::Integer(_) => {
                Layout::TRIVIAL
            }
            TypeKind::Box(_) => Layout::REFERENCE,
            TypeKind::Existential(_) if is_any_error(ty) => Layout::REFERENCE,
            TypeKind::Existential(_) => {
                let opened = TypeKind::Opened { id: sym!(""), existential: ty }.into();
                let traits =
                    self.reduce_with_traits(opened).map(|(_, traits)| Traits { is_trivial: false, ..traits });
                Layout { trivial: Some(false), ..traits.map_or(Layout::UNKNOWN, Layout::from_traits) }
            }
            TypeKind::Pack(_) | TypeKind::Expansion(_) => Layout { loadable: Some(false), ..Layout::UNKNOWN },
            _ if ty.is_abstract() => match self.reduce_with_traits(ty) {
                Some((reduced, traits)) if reduced.is_abstract() => Layout::from_traits(traits),
                Some((concrete, _)) => self.layout(concrete),
                None => Layout::UNKNOWN,
            },
            _ => Layout::UNKNOWN,
        };
        Aggregate::leaf(ty, layout)
    }

    fn attributed_layout(self, attribute: &str, base: Type) -> Layout {
        match attribute {
            "@sil_weak" | "@block_storage" => Layout::IN_MEMORY,
            "@sil_unmanaged" => Layout::TRIVIAL,
            "@sil_unowned" => Layout { loadable: self.is_natively_counted(base), ..Layout::MANAGED },
            "@sil_box" | "@dynamic_self" => Layout::REFERENCE,
            "@moveOnly" => {
                let inner = self.layout(base);
                Layout { trivial: Some(false), copyable: Some(false), ..inner }
            }
            _ => Layout::UNKNOWN,
        }
    }

    /// Whether a reference is counted by Swift's runtime, and not possibly by Objective-C's.
    pub(super) fn is_natively_counted(self, reference: Type) -> Option<bool> {
        let has_objc = self.module.has_objc();
        let reference = reference.optional_payload().unwrap_or(reference);
        let root = self.with_superclasses(reference).last().and_then(|root| self.class_facts(root));
        if has_objc == Some(false)
            || reference.builtin_name() == Some("NativeObject")
            || root.is_some_and(|it| it.objc == Some(false))
        {
            return Some(true);
        }
        let is_any_object =
            matches!(reference.kind(), TypeKind::Existential(it) if *it.kind() == TypeKind::AnyObject);
        (has_objc == Some(true) && is_any_object).then_some(false)
    }

    fn nominal_aggregate(self, ty: Type, definition: &Definition) -> Aggregate {
        if definition.is_class() {
            return Aggregate::leaf(ty, Layout::REFERENCE);
        }
        let mut aggregate = if self.is_opaque_here(definition) {
            Aggregate::leaf(ty, Layout::IN_MEMORY)
        } else if let Some(parts) = self.stored_types(ty, definition) {
            Aggregate::of(ty, parts)
        } else {
            Aggregate::leaf(ty, Layout { trivial: None, loadable: None, leaves: None, ..Layout::TRIVIAL })
        };
        if self.module.variation(&definition.decl).is_some() {
            (aggregate.sums_leaves, aggregate.layout.leaves) = (false, None);
        }
        if definition.kind() == DeclKind::Enum {
            (aggregate.sums_leaves, aggregate.layout.leaves) = (false, Some(1));
        }
        if definition.decl.modifiers.has("@_rawLayout") {
            aggregate.layout.include(Layout { deinit_inside: None, ..Layout::IN_MEMORY });
        }
        if self.suppresses(definition, "Escapable")
            && definition.path != "Optional"
            && definition.path != "Result"
        {
            aggregate.layout.include(Layout::MANAGED);
        }
        aggregate.copies_parts = false;
        self.apply_copyability(&mut aggregate, definition);
        aggregate
    }

    /// Whether a declaration has `~name`.
    fn suppresses(self, definition: &Definition, name: &str) -> bool {
        let mut found = false;
        for inherited in &definition.decl.inherits {
            inherited.walk(|ty| {
                found |= matches!(ty.kind(), TypeKind::Inverse(it) if simple_name(*it).is_some_and(|it| it == name));
                true
            });
        }
        found
    }

    fn apply_copyability(self, aggregate: &mut Aggregate, definition: &Definition) {
        let decl = &definition.decl;
        let additions = self.module.additions(definition, definition.origin);
        let has_deinit =
            decl.deinit.is_some() || additions.iter().any(|file| file.has_deinit_table(&definition.path));
        if !has_deinit
            && !decl.modifiers.has("@_moveOnly")
            && !decl.inherits.iter().any(|it| is_inverse_of_copyable(*it))
        {
            return;
        }
        let extensions = additions.iter().flat_map(|file| file.extensions(&definition.path));
        let mut copying =
            extensions.filter(|it| it.inherits.iter().any(|it| simple_name(*it) == Some(sym!("Copyable"))));
        let copyable = copying.next().map_or(Some(false), |extension| {
            let is_exempt = |param| {
                extension.requirements.iter().any(|it| {
                    simple_name(it.sides().0) == Some(param) && is_inverse_of_copyable(it.sides().1)
                })
            };
            let bindings = definition.bindings(aggregate.ty);
            let args = definition.params.iter().filter(|(name, _)| !is_exempt(*name));
            let args = args.filter_map(|(_, param)| bindings.iter().find(|(it, _)| it == param));
            args.fold(Some(true), |all, (_, arg)| both(all, self.layout(*arg).copyable))
        });
        let layout = &mut aggregate.layout;
        layout.copyable = copyable;
        if copyable != Some(true) {
            let is_hidden = self.is_opaque_here(definition) || layout.loadable.is_none();
            layout.deinit = if has_deinit { Some(true) } else { (!is_hidden).then_some(false) };
            let trivial = copyable.map(|_| false);
            layout.include(Layout { trivial, deinit_inside: layout.deinit, ..Layout::TRIVIAL });
        }
    }

    /// Whether the layout of a type is hidden from this function by resilience.
    pub(super) fn is_opaque_here(self, definition: &Definition) -> bool {
        definition.is_resilient && (definition.origin != Origin::Own || self.is_inlinable)
    }
}

fn builtin_layout(name: &str) -> Layout {
    const TRIVIAL_STARTS: [&str; 9] =
        ["Int", "FP", "Vec", "Word", "Raw", "Job", "Executor", "SILToken", "PackIndex"];
    match name {
        "NativeObject" | "BridgeObject" | "UnknownObject" => Layout::REFERENCE,
        "UnsafeValueBuffer" | "DefaultActorStorage" | "NonDefaultDistributedActorStorage" => {
            Layout { loadable: Some(false), ..Layout::UNKNOWN }
        }
        "ImplicitActor" => Layout::MANAGED,
        _ if TRIVIAL_STARTS.iter().any(|start| name.starts_with(start)) => Layout::TRIVIAL,
        _ => Layout::UNKNOWN,
    }
}

fn function_layout(representation: Representation, attributes: &[Symbol]) -> Layout {
    match representation {
        Representation::Thin => Layout::TRIVIAL,
        // A differentiable function is a bundle of three.
        _ if attributes.iter().any(|it| it.starts_with("@differentiable")) => Layout::MANAGED,
        _ => Layout::REFERENCE,
    }
}
