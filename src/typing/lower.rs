//! Lowers formal types: gives metatypes a representation, and functions their conventions.
//!
//! A value stored in a generic declaration keeps the representation that the generic code expects. So
//! lowering follows two types: the *pattern* as declared, and the *actual* type after substitution.

use super::FunctionTypes;
use super::recursion::nested;
use super::resolve::Resolver;
use crate::ir::types::{MetatypeRepr, Origin, Type, TypeKind};
use crate::sym;

impl<'a> FunctionTypes<'a> {
    /// The natural lowering of a formal type.
    pub fn lower(self, formal: Type) -> Option<Type> {
        self.lower_like(self, formal, formal)
    }

    /// The lowering of a formal type as generic code sees it.
    pub fn lower_opaque(self, formal: Type) -> Option<Type> {
        Lowering { types: self, declared: self }.lower(None, formal)
    }

    /// The lowering of `actual`, which is declared as `pattern` in the environment `declared`.
    pub(super) fn lower_like(self, declared: FunctionTypes<'a>, pattern: Type, actual: Type) -> Option<Type> {
        Lowering { types: self, declared }.lower(Some(pattern), actual)
    }

    /// A standard-library type, such as `Int` or `Optional<T>`.
    pub fn library_type(self, name: &str, args: &[Type]) -> Option<Type> {
        let mut resolver = Resolver::new(self.module);
        let origin = self.module.module_origin(sym!("Swift"), Origin::Own)?;
        resolver.library_name(origin, name.into(), args.to_vec())
    }
}

/// A pattern of `None` is a generic parameter without constraints.
#[derive(Clone, Copy)]
pub(super) struct Lowering<'a> {
    pub types: FunctionTypes<'a>,
    /// The environment of the pattern.
    pub declared: FunctionTypes<'a>,
}

impl Lowering<'_> {
    pub fn lower(self, pattern: Option<Type>, actual: Type) -> Option<Type> {
        if !actual.needs_lowering() {
            return Some(actual);
        }
        let pattern = pattern.filter(|pattern| !pattern.is_abstract());
        nested(|| match actual.kind() {
            TypeKind::Metatype { instance, .. } => {
                let is_thin = match pattern.map(Type::kind) {
                    Some(TypeKind::Metatype { instance, .. }) => self.has_one_metatype(*instance)?,
                    _ => false,
                };
                let repr = Some(if is_thin { MetatypeRepr::Thin } else { MetatypeRepr::Thick });
                Some(TypeKind::Metatype { repr, instance: *instance }.into())
            }
            TypeKind::ExistentialMetatype { instance, .. } => Some(
                TypeKind::ExistentialMetatype { repr: Some(MetatypeRepr::Thick), instance: *instance }.into(),
            ),
            TypeKind::Attributed { attribute, base } if *attribute == "@dynamic_self" => Some(*base),
            TypeKind::FormalFunction(function) => self.function(pattern, function).map(Type::from),
            _ => {
                let mut patterns =
                    pattern.map(children).filter(|it| it.len() == children(actual).len()).map(Vec::into_iter);
                actual.map_children(|child, _| self.lower(patterns.as_mut().and_then(Iterator::next), child))
            }
        })
    }

    fn has_one_metatype(self, instance: Type) -> Option<bool> {
        match instance.kind() {
            TypeKind::Nominal(_) => Some(!self.types.module.definition(instance)?.is_class()),
            TypeKind::Named { .. } => None,
            TypeKind::Metatype { instance, .. } => self.has_one_metatype(*instance),
            TypeKind::Attributed { .. } => Some(false),
            _ => Some(!instance.is_abstract()),
        }
    }
}

pub(super) fn children(ty: Type) -> Vec<Type> {
    let mut children = Vec::new();
    ty.kind().for_each_child(&mut |child, _| children.push(child));
    children
}
