//! What each kind of type contributes to a layout, and which types it holds inline.

use super::measure::Aggregate;
use super::{Abilities, Layout, both};
use crate::ir::Symbol;
use crate::ir::types::{DeclKind, Origin, Representation, Type, TypeKind};
use crate::sym;
use crate::typing::FunctionTypes;
use crate::typing::definition::Definition;
use crate::typing::generics::Traits;
use crate::typing::recursion::nested;

impl FunctionTypes<'_> {
    pub(super) fn aggregate(self, ty: Type) -> Aggregate {
        let layout = match ty.kind() {
            TypeKind::Nominal(_) => match self.module.definition(ty) {
                Some(definition) => return self.nominal_aggregate(ty, definition),
                None => Layout::UNKNOWN,
            },
            TypeKind::Tuple(elements) => {
                return self.structural(ty, elements.iter().map(|it| it.ty).collect());
            }
            TypeKind::Builtin { name, args } if *name == "FixedArray" && args.len() == 2 => {
                // Whether it is loadable depends on its size in bytes.
                let mut array = self.structural(ty, vec![args[1]]);
                (array.layout.loadable, array.layout.leaves) = (args[0].is_abstract().then_some(false), None);
                return array;
            }
            TypeKind::Attributed { attribute, base } if *attribute == "@moveOnly" => {
                let mut wrapper = Aggregate::of(ty, vec![*base]);
                (wrapper.layout.trivial, wrapper.layout.copyable) = (Some(false), Some(false));
                wrapper.layout.reference = self.layout(*base).reference;
                return wrapper;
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
            TypeKind::Existential(_) if self.library_type("Error", &[]) == Some(ty) => Layout::REFERENCE,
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

    /// A type that is just its parts.
    fn structural(self, ty: Type, parts: Vec<Type>) -> Aggregate {
        let mut aggregate = Aggregate::of(ty, parts);
        aggregate.layout.copyable = self.is_copyable(ty);
        aggregate
    }

    fn attributed_layout(self, attribute: &str, base: Type) -> Layout {
        match attribute {
            "@sil_weak" | "@block_storage" => Layout::IN_MEMORY,
            "@sil_unmanaged" => Layout::TRIVIAL,
            "@sil_unowned" => Layout { loadable: self.is_natively_counted(base), ..Layout::MANAGED },
            "@sil_box" | "@dynamic_self" => Layout::REFERENCE,

            _ => Layout::UNKNOWN,
        }
    }

    /// Whether a reference is counted by Swift's runtime, and not possibly by Objective-C's.
    pub(in crate::typing) fn is_natively_counted(self, reference: Type) -> Option<bool> {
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
        // The lifetime of a nonescapable value is tracked, even if its fields are trivial.
        let abilities = self.module.abilities(definition);
        aggregate.layout.include(Layout { trivial: abilities.escapable, ..Layout::TRIVIAL });
        let layout = &mut aggregate.layout;
        layout.copyable = self.is_copyable(ty);
        if !layout.is_copyable() {
            let is_hidden = self.is_opaque_here(definition) || !definition.decl.is_complete;
            layout.deinit = if abilities.has_deinit { Some(true) } else { (!is_hidden).then_some(false) };
            let trivial = layout.copyable.map(|_| false);
            layout.include(Layout { trivial, deinit_inside: layout.deinit, ..Layout::TRIVIAL });
        }
        aggregate
    }

    /// Whether a type is copyable, which its declaration and arguments decide without its fields.
    fn is_copyable(self, ty: Type) -> Option<bool> {
        let all = |types: &mut dyn Iterator<Item = Type>| {
            types.map(|it| nested(|| self.is_copyable(it))).reduce(both).unwrap_or(Some(true))
        };
        *self.module.copyable.get_or(self.key(ty), || match ty.kind() {
            TypeKind::Tuple(elements) => all(&mut elements.iter().map(|element| element.ty)),
            TypeKind::Builtin { args, .. } => all(&mut args.iter().copied()),
            TypeKind::Nominal(_) => {
                let definition = self.module.definition(ty)?;
                if definition.is_class() {
                    return Some(true);
                }
                let Abilities { copyable, conditions, .. } = self.module.abilities(definition);
                let bindings = definition.bindings(ty);
                both(*copyable, all(&mut conditions.iter().map(|param| param.replacing(&bindings))))
            }
            _ => self.aggregate(ty).layout.copyable,
        })
    }

    /// Whether the layout of a type is hidden from this function by resilience.
    pub(in crate::typing) fn is_opaque_here(self, definition: &Definition) -> bool {
        definition.is_resilient
            && (definition.origin != Origin::Own
                || (self.is_inlinable && self.module.has_library_evolution()))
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
