//! Turns parsed types into canonical ones: looks names up, and removes sugar and typealiases.

use super::cache::{acyclic, nested};
use super::catalog::Entry;
use super::definition::{Definition, protocol_self};
use super::generics::simple_name;
use super::{FunctionTypes, ModuleTypes};
use crate::ir::Symbol;
use crate::ir::types::{DeclKind, Element, MAX_TYPE_DEPTH, MetatypeRepr, Nominal, Origin, Type, TypeKind};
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
    /// The generic parameters in scope, the innermost last.
    pub bindings: Vec<(Symbol, Type)>,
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
        if let TypeKind::Named { parent: None, name, .. } = parsed.kind()
            && let Some((_, param)) = self.bindings.iter().rfind(|(bound, _)| bound == name)
        {
            return Some(*param);
        }
        // What mentions no generic parameter means the same in all of the module's functions.
        if self.declaration.is_none()
            && self.origin == Origin::Own
            && self.reduces
            && self.bindings.iter().all(|(name, _)| Type::filter_of(*name) & parsed.name_filter() == 0)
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
        parsed.iter().map(|ty| self.formal(*ty)).collect()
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
                Some(Type::labelled_tuple(elements.iter().map(resolve).collect::<Option<_>>()?))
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

    fn name(
        &mut self,
        parent: Option<Type>,
        name: Symbol,
        written_args: &[Type],
        position: Position,
    ) -> Option<Type> {
        let is_optional = name == sym!("Optional");
        let position = if is_optional { position } else { Position::Formal };
        let args = written_args.iter().map(|arg| self.resolve(*arg, position)).collect::<Option<Vec<_>>>()?;
        let Some(parent) = parent else { return self.unqualified(name, args) };
        if parent == Type::named(sym!("Builtin")) {
            return Some(builtin(name, args));
        }
        let base = match parent.kind() {
            TypeKind::Named { parent, name, args } => {
                nested(|| self.name(*parent, *name, args, Position::Formal))?
            }
            _ => self.formal(parent)?,
        };
        // A type may have the name of its module, so the module is tried only after the type.
        if let Some(member) = self.member(base, name, &args) {
            return Some(member);
        }
        if let TypeKind::Named { parent: None, name: module, .. } = parent.kind()
            && let Some(origin) = self.types.module.module_origin(*module, self.origin)
            && let found = self.top_level(origin, name, args.clone())?
            && (self.declaration.is_some()
                || *module == "Swift"
                || !matches!(found.kind(), TypeKind::Named { .. }))
        {
            return Some(found);
        }
        // An alias among the arguments is part of the name of a C++ template, as in `std.vector<CInt>`.
        let is_alias = |written: Type, arg: Type| {
            arg.as_nominal().is_some_and(|it| simple_name(written) != Some(it.name))
        };
        let args = written_args
            .iter()
            .zip(args)
            .map(|(&written, arg)| if is_alias(written, arg) { written } else { arg });
        Some(TypeKind::Named { parent: Some(base), name, args: args.collect() }.into())
    }

    fn unqualified(&mut self, name: Symbol, args: Vec<Type>) -> Option<Type> {
        if let Some((_, param)) = self.bindings.iter().rfind(|(bound, _)| *bound == name) {
            return Some(*param);
        }
        // The compiler prints nested types in full, so there a bare name means the top-level type.
        let module = self.types.module;
        let is_top_level = self.declaration.is_some_and(|it| it.kind() != DeclKind::Protocol)
            && (self.origin != Origin::Own || module.own.is_compiler_output())
            && !matches!(
                module.find(self.origin, name, |definition| accepts(definition, &args)),
                Entry::Absent
            );
        for scope in self.declaration.filter(|_| !is_top_level).into_iter().flat_map(Definition::ancestors) {
            let is_itself = scope.self_type.as_nominal().is_some_and(|nominal| nominal.name == name);
            if let Some(member) = self.nested_type(scope.self_type, name, &args) {
                return Some(member);
            } else if scope.kind() == DeclKind::Protocol && self.has_associated_type(scope, name) {
                return Some(TypeKind::Member { base: protocol_self(), name }.into());
            } else if (is_itself || name == "Self") && args.is_empty() && scope.kind() != DeclKind::Typealias
            {
                return Some(scope.self_type);
            }
        }
        self.top_level(self.origin, name, args)
    }

    fn has_associated_type(&self, protocol: &Definition, name: Symbol) -> bool {
        let inherits_it = |inherited: &Type| match inherited.kind() {
            TypeKind::Named { name: path, .. } => {
                match self.types.module.find(protocol.origin, *path, |_| true) {
                    Entry::Found(parent) => {
                        acyclic(parent.path, name, || Some(self.has_associated_type(&parent, name)))
                            == Some(true)
                    }
                    _ => false,
                }
            }
            _ => false,
        };
        protocol.decl.associated_types.contains(&name) || protocol.decl.inherits.iter().any(inherits_it)
    }

    fn top_level(&mut self, origin: Origin, name: Symbol, args: Vec<Type>) -> Option<Type> {
        match name.as_str() {
            "Any" => return Some(TypeKind::Composition(Vec::new()).into()),
            "AnyObject" => return Some(TypeKind::AnyObject.into()),
            _ => {}
        }
        match self.types.module.find(origin, name, |definition| accepts(definition, &args)) {
            // A cycle of aliases fails as a whole, and only its user falls back on the name.
            Entry::Found(definition) => self.instantiate(&definition, None, args.clone()).or_else(|| {
                let is_in_alias = self.declaration.is_some_and(|it| it.kind() == DeclKind::Typealias);
                (!is_in_alias).then(|| TypeKind::Named { parent: None, name, args }.into())
            }),
            _ if name == "Void" => Some(Type::void()),
            _ => Some(TypeKind::Named { parent: None, name, args }.into()),
        }
    }

    /// A top-level type, given arguments that are resolved already.
    pub fn library_name(&mut self, origin: Origin, name: Symbol, args: Vec<Type>) -> Option<Type> {
        self.top_level(origin, name, args).map(|found| self.as_value_type(found))
    }

    /// A protocol in the place of a type stands for its existential.
    fn as_value_type(&self, ty: Type) -> Type {
        if self.is_constraint(ty) { TypeKind::Existential(ty).into() } else { ty }
    }

    fn member(&mut self, base: Type, name: Symbol, args: &[Type]) -> Option<Type> {
        if base.is_abstract() {
            let member = TypeKind::Member { base, name }.into();
            let reduced =
                (self.reduces && !base.has_type_parameter()).then(|| self.types.reduce(member)).flatten();
            return Some(reduced.unwrap_or(member));
        }
        self.nested_type(base, name, args).or_else(|| self.types.associated_type(base, name))
    }

    /// The type or typealias `name` that is declared inside `base`.
    pub fn nested_type(&mut self, base: Type, name: Symbol, args: &[Type]) -> Option<Type> {
        let path = Symbol::new(&format!("{}.{name}", path_of(base)?));
        let outer = base.as_nominal().map(|nominal| nominal.origin);
        let fits =
            |it: &Definition| accepts(it, args) && it.parent.as_ref().map(|parent| parent.origin) == outer;
        let Entry::Found(definition) = self.types.module.find(Origin::Own, path, fits) else { return None };
        self.instantiate(&definition, Some(base), args.to_vec())
    }

    fn instantiate(&self, definition: &Definition, parent: Option<Type>, args: Vec<Type>) -> Option<Type> {
        let args = gather_pack(definition.own_params(), args);
        let used =
            TypeKind::Nominal(Nominal { parent, args, ..definition.self_type.as_nominal()?.clone() }).into();
        if definition.kind() != DeclKind::Typealias {
            return Some(used);
        }
        let module = self.types.module;
        let aliased = module.declared_types.get_or((definition.self_type, sym!("=")), || {
            let resolve = || Resolver::in_declaration(module, definition).formal(definition.decl.aliased?);
            acyclic(definition.path, sym!("="), resolve)
        });
        self.types.substitute(aliased?, &definition.bindings(used))
    }
}

/// An archetype under its name.
fn binding(param: Type) -> Option<(Symbol, Type)> {
    if let TypeKind::Archetype { name, .. } = param.kind() { Some((*name, param)) } else { None }
}

/// Whether a declaration can take these generic arguments.
fn accepts(definition: &Definition, args: &[Type]) -> bool {
    let params = definition.own_params();
    definition.kind() == DeclKind::Protocol
        || params.len() == args.len()
        || params.iter().any(|it| is_pack(*it))
}

pub(super) fn is_pack(param: Type) -> bool {
    match param.kind() {
        TypeKind::Archetype { is_pack, .. } => *is_pack,
        TypeKind::Param(param) => param.is_pack,
        _ => false,
    }
}

/// Puts the arguments for a pack parameter in a `Pack{...}`, unless they are written so.
fn gather_pack(params: &[Type], mut args: Vec<Type>) -> Vec<Type> {
    if let Some(start) = params.iter().position(|param| is_pack(*param))
        && let Some(count) = (args.len() + 1).checked_sub(params.len())
        && !(count == 1 && matches!(args[start].kind(), TypeKind::Pack(_)))
    {
        let elements = args.drain(start..start + count).collect();
        args.insert(start, TypeKind::Pack(elements).into());
    }
    args
}

/// The dotted name of a declared type, or of an unknown one that is not generic.
fn path_of(ty: Type) -> Option<Symbol> {
    match ty.kind() {
        TypeKind::Nominal(nominal) => Some(nominal.path),
        TypeKind::Named { parent: None, name, args } if args.is_empty() => Some(*name),
        _ => None,
    }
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

fn builtin(name: Symbol, args: Vec<Type>) -> Type {
    match name.as_str() {
        "AnyObject" => TypeKind::AnyObject.into(),
        _ => TypeKind::Builtin { name, args }.into(),
    }
}
