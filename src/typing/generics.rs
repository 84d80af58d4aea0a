//! Type parameters and associated types.

use super::FunctionTypes;
use super::definition::Definition;
use super::equivalence::{Classes, Reduced, split_members};
use super::recursion::{acyclic, nested};
use crate::ir::Symbol;
use crate::ir::types::{Type, TypeKind};

/// What the constraints on a type parameter or an existential say about its values.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    pub is_class: bool,
    pub superclass: Option<Type>,
    /// It has `~Copyable`.
    pub may_be_noncopyable: bool,
    /// It is `BitwiseCopyable`, or has a `_Trivial` layout.
    pub is_trivial: bool,
    /// Some constraint is unknown, and might imply any of the above.
    pub is_incomplete: bool,
}

impl Traits {
    pub fn absorb(&mut self, other: Self) {
        self.is_class |= other.is_class;
        self.superclass = self.superclass.or(other.superclass);
        self.may_be_noncopyable |= other.may_be_noncopyable;
        self.is_trivial |= other.is_trivial;
        self.is_incomplete |= other.is_incomplete;
    }

    /// Adds a constraint that is not a known protocol.
    pub fn add(&mut self, constraint: Type) {
        match constraint.kind() {
            TypeKind::AnyObject => self.is_class = true,
            TypeKind::Nominal(_) => (self.is_class, self.superclass) = (true, Some(constraint)),
            TypeKind::Inverse(_) => self.may_be_noncopyable |= is_inverse_of(constraint, "Copyable"),
            TypeKind::Named { name, .. } => match name.as_str() {
                "class" | "_Class" | "_NativeClass" | "_RefCountedObject" | "_NativeRefCountedObject" => {
                    self.is_class = true
                }
                "Copyable" | "Escapable" | "Sendable" => {}
                _ => self.is_incomplete = true,
            },
            _ => self.is_incomplete = true,
        }
    }

    pub fn add_protocol(&mut self, protocol: &Definition) {
        self.is_class |= protocol.decl.modifiers.has("@objc");
        self.is_trivial |= protocol.path == "BitwiseCopyable";
        self.is_incomplete |= !protocol.decl.is_complete;
    }
}

fn without_parentheses(mut ty: Type) -> Type {
    while let Some([only]) = ty.as_tuple() {
        ty = only.ty;
    }
    ty
}

/// The last component of a parsed or resolved name.
pub(super) fn simple_name(ty: Type) -> Option<Symbol> {
    match without_parentheses(ty).kind() {
        TypeKind::Named { name, .. } => Some(*name),
        TypeKind::Nominal(nominal) => Some(nominal.name),
        _ => None,
    }
}

/// Whether a parsed or resolved constraint is, or includes, the inverse of `protocol`.
pub(super) fn is_inverse_of(constraint: Type, protocol: &str) -> bool {
    match without_parentheses(constraint).kind() {
        TypeKind::Inverse(inverted) => simple_name(*inverted).is_some_and(|name| name == protocol),
        TypeKind::Composition(members) => members.iter().any(|member| is_inverse_of(*member, protocol)),
        _ => false,
    }
}

impl FunctionTypes<'_> {
    /// The canonical form of a type parameter or one of its members, which may be a concrete type.
    pub(super) fn reduce(self, ty: Type) -> Option<Type> {
        Some(self.reduce_with_traits(ty)?.0)
    }

    pub(super) fn reduce_with_traits(self, ty: Type) -> Option<(Type, Traits)> {
        *self.module.reduced.get_or(self.key(ty), || nested(|| self.reduce_uncached(ty)))
    }

    fn reduce_uncached(self, ty: Type) -> Option<(Type, Traits)> {
        let (root, names) = split_members(ty);
        let (module, generics) = (self.module, self.key(ty).0.generics);
        let classes = || {
            module.classes.get_or(generics, || Classes::new(module, generics.and(self.generic_signature())))
        };
        let constraint = match root.kind() {
            TypeKind::Archetype { .. } if classes().has_parameter(root) => None,
            TypeKind::Opened { existential, .. } => Some(constraint_of(*existential)?),
            TypeKind::PackElement { id, pack } => {
                let member =
                    names.into_iter().fold(*pack, |base, name| TypeKind::Member { base, name }.into());
                let (reduced, traits) = self.reduce_with_traits(member)?;
                let element = TypeKind::PackElement { id: *id, pack: *pack }.into();
                return Some((reduced.replacing(&[(*pack, element)]), traits));
            }
            _ => return None,
        };
        match classes().reduce(module, ty, constraint)? {
            Reduced::Abstract(anchor, traits) => Some((anchor, traits)),
            Reduced::Concrete(concrete) => {
                let key = Symbol::new(&ty.to_string());
                Some((acyclic(key, key, || self.reduce_inside(concrete))?, Traits::default()))
            }
        }
    }

    /// Reduces each type parameter in `ty`.
    pub(super) fn reduce_inside(self, ty: Type) -> Option<Type> {
        match ty.kind() {
            TypeKind::Member { base, name } => self.associated_type(self.reduce_inside(*base)?, *name),
            TypeKind::Archetype { .. } => self.reduce(ty),
            _ if ty.has_archetype() => *self
                .module
                .reduced_inside
                .get_or(self.key(ty), || nested(|| ty.map_free_children(|child| self.reduce_inside(child)))),
            _ => Some(ty),
        }
    }

    /// The associated type `base.name`, for a concrete or an abstract base.
    pub fn associated_type(self, base: Type, name: Symbol) -> Option<Type> {
        if base.is_abstract() {
            let member = TypeKind::Member { base, name }.into();
            // Outside a generic function, the archetypes are those of a declaration being resolved.
            let is_unbound = base.has_type_parameter() || (base.has_archetype() && self.generics().is_none());
            return if is_unbound { Some(member) } else { self.reduce(member) };
        }
        let base = base.under("@dynamic_self").unwrap_or(base);
        self.witness(base, name)
    }
}

/// The constraint of an existential or existential metatype.
pub(super) fn constraint_of(mut existential: Type) -> Option<Type> {
    while let TypeKind::ExistentialMetatype { instance, .. } = existential.kind() {
        existential = *instance;
    }
    if let TypeKind::Existential(constraint) = existential.kind() { Some(*constraint) } else { None }
}
