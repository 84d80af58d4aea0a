//! Looks names up: among generic parameters, in enclosing types, in modules, and through typealiases.

use rustc_hash::FxHashSet;

use super::{Position, Resolver};
use crate::ir::Symbol;
use crate::ir::types::{DeclKind, Nominal, Origin, Type, TypeKind, map_all};
use crate::sym;
use crate::typing::catalog::Entry;
use crate::typing::definition::{Definition, member_path, protocol_self};
use crate::typing::generics::simple_name;
use crate::typing::recursion::{acyclic, nested};

impl Resolver<'_> {
    pub(super) fn name(
        &mut self,
        parent: Option<Type>,
        name: Symbol,
        written_args: &[Type],
        position: Position,
    ) -> Option<Type> {
        let is_optional = name == sym!("Optional");
        let position = if is_optional { position } else { Position::Formal };
        let args = map_all(written_args, |arg| self.resolve(*arg, position))?;
        let Some(parent) = parent else { return self.unqualified(name, args) };
        if matches!(parent.kind(), TypeKind::Named { parent: None, name, args } if *name == "Builtin" && args.is_empty())
        {
            return Some(builtin(name, args));
        }
        let base = match parent.kind() {
            TypeKind::Named { parent, name, args } => {
                nested(|| self.name(*parent, *name, args, Position::Formal))?
            }
            _ => self.formal(parent)?,
        };
        let (types, from) = (self.types.module, self.origin);
        let as_module = || match *parent.kind() {
            TypeKind::Named { parent: None, name, .. } => Some((name, types.module_origin(name, from)?)),
            _ => None,
        };
        // A type may have the name of its module. SIL then means the type, and an interface the module.
        if let Some(member) = self.member(base, name, &args) {
            let is_top_level_too =
                |(_, origin)| !matches!(types.find(origin, name, |it| accepts(it, &args)), Entry::Absent);
            return (from != Origin::Imported || !as_module().is_some_and(is_top_level_too))
                .then_some(member);
        }
        if let Some((module, origin)) = as_module()
            && let found = self.top_level(origin, name, args.clone())?
            && (self.declaration.is_some()
                || module == "Swift"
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
        if let Some(param) = self.bindings.get(name).filter(|_| args.is_empty()) {
            return Some(param);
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
        let (mut pending, mut seen) = (vec![protocol.path], FxHashSet::default());
        while let Some(path) = pending.pop() {
            if let Entry::Found(found) = self.types.module.find(protocol.origin, path, |_| true)
                && seen.insert(path)
            {
                if found.decl.associated_types.contains(&name) {
                    return true;
                }
                pending.extend(found.decl.inherits.iter().filter_map(|inherited| simple_name(*inherited)));
            }
        }
        false
    }

    fn top_level(&mut self, origin: Origin, name: Symbol, args: Vec<Type>) -> Option<Type> {
        match name.as_str() {
            "Any" => return Some(TypeKind::Composition(Vec::new()).into()),
            "AnyObject" => return Some(TypeKind::AnyObject.into()),
            _ => {}
        }
        match self.types.module.find(origin, name, |definition| accepts(definition, &args)) {
            // A cycle of aliases fails as a whole, and only its user falls back on the name.
            Entry::Found(definition) => self.instantiate(definition, None, args.clone()).or_else(|| {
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
    pub(super) fn as_value_type(&self, ty: Type) -> Type {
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
        self.nested_type_from(Origin::Own, base, name, args)
    }

    /// The same, leaving out the origins before `from`.
    pub fn nested_type_from(
        &mut self,
        from: Origin,
        base: Type,
        name: Symbol,
        args: &[Type],
    ) -> Option<Type> {
        let path = member_path(path_of(base)?, name);
        let outer = base.as_nominal().map(|nominal| nominal.origin);
        let fits =
            |it: &Definition| accepts(it, args) && it.parent.as_ref().map(|parent| parent.origin) == outer;
        let Entry::Found(definition) = self.types.module.find(from, path, fits) else { return None };
        self.instantiate(definition, Some(base), args.to_vec())
    }

    fn instantiate(&self, definition: &Definition, parent: Option<Type>, args: Vec<Type>) -> Option<Type> {
        let args = gather_pack(definition.own_params(), args);
        let declared = definition.self_type.as_nominal()?;
        let is_as_declared = parent == declared.parent && args == declared.args;
        let used = if is_as_declared {
            definition.self_type
        } else {
            TypeKind::Nominal(Nominal { parent, args, ..*declared }).into()
        };
        if definition.kind() != DeclKind::Typealias {
            return Some(used);
        }
        let module = self.types.module;
        let aliased = *module.declared_types.get_or((definition.self_type, sym!("=")), || {
            let resolve = || Resolver::in_declaration(module, definition).formal(definition.decl.aliased?);
            acyclic(definition.path, sym!("="), resolve)
        });
        self.types.substitute(aliased?, &definition.bindings(used))
    }
}

/// Whether a declaration can take these generic arguments.
fn accepts(definition: &Definition, args: &[Type]) -> bool {
    let params = definition.own_params();
    definition.kind() == DeclKind::Protocol
        || params.len() == args.len()
        || params.iter().any(|it| is_pack(*it))
}

pub fn is_pack(param: Type) -> bool {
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

fn builtin(name: Symbol, args: Vec<Type>) -> Type {
    match name.as_str() {
        "AnyObject" => TypeKind::AnyObject.into(),
        _ => TypeKind::Builtin { name, args }.into(),
    }
}
