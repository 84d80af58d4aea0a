//! Turns parsed types into canonical ones: looks names up, and removes sugar and typealiases.

mod bindings;
mod functions;
mod names;

pub(super) use functions::Naming;
pub(super) use names::is_pack;

use bindings::Bindings;

use super::definition::Definition;
use super::recursion::nested;
use super::{FunctionTypes, ModuleTypes};
use crate::ir::Symbol;
use crate::ir::types::{DeclKind, Element, MAX_TYPE_DEPTH, MetatypeRepr, Origin, Type, TypeKind, map_all};
use crate::sym;

/// Where a type stands, which decides what a function type in it means.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Position {
    /// After `$`, and inside the tuples, optionals, boxes and SIL functions there.
    Lowered,
    /// In a generic argument or a declaration.
    Formal,
    /// As a parameter of a formal function, where `@escaping` matters.
    Parameter,
}

/// The scope that names are looked up in.
pub(super) struct Resolver<'a> {
    pub types: FunctionTypes<'a>,
    pub origin: Origin,
    /// The declaration that the names are in.
    pub declaration: Option<&'a Definition>,
    /// Whether members of archetypes are reduced, which needs the signature to be resolved already.
    pub reduces: bool,
    pub bindings: Bindings,
}

impl<'a> Resolver<'a> {
    pub fn new(module: &'a ModuleTypes) -> Self {
        Self::in_function(module.global())
    }

    pub fn in_function(types: FunctionTypes<'a>) -> Self {
        let bindings =
            types.generic_signature().into_iter().flat_map(|it| it.params()).filter_map(binding).collect();
        Self { types, origin: Origin::Own, declaration: None, reduces: true, bindings }
    }

    pub fn in_declaration(module: &'a ModuleTypes, definition: &'a Definition) -> Self {
        // Builtin types in declarations print their arguments by position.
        let positional = definition.params.iter().filter_map(|(_, param)| binding(*param));
        let (origin, bindings) =
            (definition.origin, positional.chain(definition.params.iter().copied()).collect());
        Self { types: module.global(), origin, declaration: Some(definition), reduces: false, bindings }
    }

    pub fn resolve(&mut self, parsed: Type, position: Position) -> Option<Type> {
        if let TypeKind::Named { parent: None, name, args } = parsed.kind()
            && args.is_empty()
            && let Some(param) = self.bindings.get(*name)
        {
            return Some(param);
        }
        // What mentions no generic parameter means the same in all of the module's functions.
        if self.declaration.is_none()
            && self.origin == Origin::Own
            && self.reduces
            && !self.bindings.may_occur_in(parsed)
        {
            return self.types.module.global().resolve_at(parsed, position);
        }
        self.resolve_uncached(parsed, position)
    }

    pub fn resolve_uncached(&mut self, parsed: Type, position: Position) -> Option<Type> {
        nested(|| self.resolve_kind(parsed, position)).filter(|ty| ty.depth() <= MAX_TYPE_DEPTH)
    }

    pub fn formal(&mut self, parsed: Type) -> Option<Type> {
        self.resolve(parsed, Position::Formal)
    }

    pub fn formals(&mut self, parsed: &[Type]) -> Option<Vec<Type>> {
        map_all(parsed, |ty| self.formal(*ty))
    }

    fn resolve_kind(&mut self, parsed: Type, position: Position) -> Option<Type> {
        let inside = if position == Position::Lowered { position } else { Position::Formal };
        match parsed.kind() {
            TypeKind::Named { parent, name, args } => {
                self.name(*parent, *name, args, inside).map(|found| self.as_value_type(found))
            }
            TypeKind::Composition(_) | TypeKind::Inverse(_) => self.existential(parsed),
            TypeKind::Tuple(elements) => {
                let position = if elements.len() == 1 { position } else { inside };
                let resolve =
                    |element: &Element| Some(Element { ty: self.resolve(element.ty, position)?, ..*element });
                Some(Type::labelled_tuple(map_all(elements, resolve)?))
            }
            TypeKind::FormalFunction(function) => self.function(function, position),
            TypeKind::Box(layout) => self.box_type(layout),
            TypeKind::Metatype { instance, .. } => self.metatype(*instance),
            TypeKind::Attributed { attribute, base } => self.attributed(*attribute, *base, position),
            TypeKind::Signature(signature) => {
                Some(TypeKind::Signature(self.open_signature_in_place(signature)?).into())
            }
            TypeKind::Address(_) | TypeKind::Pack(_) | TypeKind::Expansion(_) => {
                parsed.map_children(|child, _| self.resolve(child, inside))
            }
            _ => parsed.map_children(|child, _| self.formal(child)),
        }
    }

    fn attributed(&mut self, attribute: Symbol, base: Type, position: Position) -> Option<Type> {
        let repr = match attribute.as_str() {
            "any" => return self.existential(base),
            // Instructions use the underlying type, which the declaration does not name.
            "some" => return None,
            // A specialized function may mention a pack that it no longer declares.
            "each" => {
                return self
                    .formal(base)
                    .map(|it| if it.has_unresolved_name() { it.attributed(attribute) } else { it });
            }
            "@thin" => MetatypeRepr::Thin,
            "@thick" => MetatypeRepr::Thick,
            "@objc_metatype" => MetatypeRepr::ObjC,
            "@dynamic_self" if position == Position::Lowered => return self.resolve(base, position),
            "@dynamic_self" => return Some(dynamic_self(self.formal(base)?)),
            _ => return Some(self.resolve(base, position)?.attributed(attribute)),
        };
        let (base, repr) = (self.formal(base)?, Some(repr));
        Some(match *base.kind() {
            TypeKind::Metatype { instance, .. } => TypeKind::Metatype { repr, instance }.into(),
            TypeKind::ExistentialMetatype { instance, .. } => {
                TypeKind::ExistentialMetatype { repr, instance }.into()
            }
            _ => base.attributed(attribute),
        })
    }

    /// `P.Type` is the existential metatype, and `(any P).Type` the metatype of the existential.
    fn metatype(&mut self, written: Type) -> Option<Type> {
        let instance = self.formal(written)?;
        let is_existential =
            matches!(instance.kind(), TypeKind::Existential(_) | TypeKind::ExistentialMetatype { .. });
        let is_bare = match written.as_tuple() {
            Some([only]) => matches!(only.ty.kind(), TypeKind::Composition(_)),
            _ => true,
        };
        Some(if is_existential && is_bare {
            TypeKind::ExistentialMetatype { repr: None, instance }.into()
        } else {
            TypeKind::Metatype { repr: None, instance }.into()
        })
    }

    /// What follows `any`.
    fn existential(&mut self, parsed: Type) -> Option<Type> {
        Some(match parsed.kind() {
            // A parameter called `Error` hides the protocol in `any Error`.
            TypeKind::Named { name, parent: None, .. }
                if self.declaration.is_some_and(|it| it.parameter_named(*name).is_some()) =>
            {
                return None;
            }
            TypeKind::Metatype { instance, .. } => TypeKind::ExistentialMetatype {
                repr: None,
                instance: nested(|| self.existential(*instance))?,
            }
            .into(),
            _ => TypeKind::Existential(self.constraint(parsed)?).into(),
        })
    }

    /// A protocol, class, layout or composition, as after `any` or a colon.
    pub fn constraint(&mut self, parsed: Type) -> Option<Type> {
        nested(|| match parsed.kind() {
            TypeKind::Composition(parts) => {
                let parts = parts.iter().map(|part| self.constraint(*part)).collect::<Option<Vec<_>>>()?;
                Some(self.composition(&parts))
            }
            TypeKind::Inverse(protocol) => Some(TypeKind::Inverse(self.constraint(*protocol)?).into()),
            TypeKind::Attributed { base, .. } => self.constraint(*base),
            TypeKind::Tuple(only) if only.len() == 1 => self.constraint(only[0].ty),
            _ => self
                .formal(parsed)
                .map(|ty| if let TypeKind::Existential(inner) = ty.kind() { *inner } else { ty }),
        })
    }

    /// Flattens a composition. Protocols of one origin are ordered by name, as in the compiler.
    fn composition(&self, parts: &[Type]) -> Type {
        let mut members: Vec<Type> = Vec::new();
        for part in parts {
            let inner = if let TypeKind::Composition(inner) = part.kind() {
                inner
            } else {
                std::slice::from_ref(part)
            };
            members.extend(inner.iter().filter(|it| !members.contains(it)).collect::<Vec<_>>());
        }
        let protocol = |ty: &Type| ty.as_nominal().filter(|_| self.is_constraint(*ty));
        for run in members
            .chunk_by_mut(|a, b| protocol(a).zip(protocol(b)).is_some_and(|(a, b)| a.origin == b.origin))
        {
            run.sort_by_key(|member| member.as_nominal().map(|nominal| nominal.name));
        }
        if let [only] = members[..] { only } else { TypeKind::Composition(members).into() }
    }

    fn is_constraint(&self, ty: Type) -> bool {
        matches!(ty.kind(), TypeKind::AnyObject | TypeKind::Composition(_))
            || self
                .types
                .module
                .definition(ty)
                .is_some_and(|definition| definition.kind() == DeclKind::Protocol)
    }
}

/// An archetype under its name.
fn binding(param: Type) -> Option<(Symbol, Type)> {
    if let TypeKind::Archetype { name, .. } = param.kind() { Some((*name, param)) } else { None }
}

/// `@dynamic_self C.Type` is the metatype of the dynamic `Self`.
fn dynamic_self(base: Type) -> Type {
    match *base.kind() {
        TypeKind::Metatype { repr, instance } => {
            TypeKind::Metatype { repr, instance: dynamic_self(instance) }.into()
        }
        _ => base.attributed(sym!("@dynamic_self")),
    }
}
