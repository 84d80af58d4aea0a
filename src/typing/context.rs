//! The two objects that answer questions about types: one for a module, and a view of it for a function.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use super::TypeOptions;
use super::callee::CallSignature;
use super::catalog::Entry;
use super::equivalence::Classes;
use super::evidence::Evidence;
use super::generics::Traits;
use super::layout::{Abilities, Measured};
use super::members::{Case, ClassFacts, Field};
use super::resolve::{Naming, Position, Resolver};
use crate::ir::intern::Cache;
use crate::ir::types::{FunctionType, Origin, Signature, Type, TypeKind};
use crate::ir::{Dialect, Form, Function, LazyDeclarations, Module, Symbol, WrittenType};

use crate::sym;

/// What, besides a type itself, decides the answers about it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Environment {
    /// The resolved signature whose archetypes are in scope.
    pub generics: Option<Type>,
    /// Whether the code may be inlined into other modules, and so can't see resilient layouts.
    pub is_inlinable: bool,
}

type Keyed<V> = Cache<(Environment, Type), V>;

/// Everything known about the types of one module. Threads share it, and it does not borrow the module.
pub struct ModuleTypes {
    pub(super) own: Arc<LazyDeclarations>,
    pub(super) is_index_begun: AtomicBool,
    pub(super) options: TypeOptions,
    pub(super) dialect: Dialect,
    pub(super) evidence: Evidence,
    pub(super) shows_resilience: OnceLock<bool>,
    pub(super) entries: Cache<(Origin, Symbol), Entry>,
    pub(super) declared_types: Cache<(Type, Symbol), Option<Type>>,
    pub(super) declared_members: Cache<(Type, Type), Option<Type>>,
    pub(super) signatures: Cache<WrittenType, Option<Type>>,
    pub(super) headers: Cache<WrittenType, Option<Type>>,
    pub(super) spellings: Cache<Type, WrittenType>,
    pub(super) anonymous_params: Cache<Symbol, Box<[Type]>>,
    pub(super) resolved: Cache<(Option<Type>, Type, Position), Option<Type>>,
    pub(super) classes: Cache<Option<Type>, Classes>,
    pub(super) reduced: Keyed<Option<(Type, Traits)>>,
    pub(super) reduced_inside: Keyed<Option<Type>>,
    pub(super) abilities: Cache<Type, Abilities>,
    pub(super) copyable: Keyed<Option<bool>>,
    pub(super) layouts: Keyed<Measured>,
    pub(super) fields: Keyed<Option<Box<[Field]>>>,
    pub(super) member_types: Cache<((Environment, Type), Symbol), Option<Type>>,
    pub(super) projections: Cache<((Environment, Type), Form, usize), Option<Type>>,
    pub(super) cases: Keyed<Option<Box<[Case]>>>,
    pub(super) class_facts: Keyed<Option<ClassFacts>>,
    pub(super) calls: Cache<(Environment, Type, Option<Type>), Option<CallSignature>>,
}

impl ModuleTypes {
    /// The types of a module. Beyond one quick look at its instructions, nothing is done until it is asked for.
    pub fn new(module: &Module, options: &TypeOptions) -> Self {
        let expected = 128 + module.functions().len() / 2;
        Self {
            own: module.declarations.clone(),
            is_index_begun: AtomicBool::new(false),
            options: options.clone(),
            dialect: module.dialect,
            evidence: Evidence::gather(module),
            shows_resilience: OnceLock::new(),
            entries: Cache::new(expected),
            declared_types: Cache::new(expected),
            declared_members: Cache::new(expected),
            signatures: Cache::new(expected),
            headers: Cache::new(expected),
            spellings: Cache::new(expected),
            anonymous_params: Cache::new(expected),
            resolved: Cache::new(8 * expected),
            classes: Cache::new(expected),
            reduced: Cache::new(expected),
            reduced_inside: Cache::new(expected),
            abilities: Cache::new(expected),
            copyable: Cache::new(expected),
            layouts: Cache::new(expected),
            fields: Cache::new(expected),
            member_types: Cache::new(expected),
            projections: Cache::new(4 * expected),
            cases: Cache::new(expected),
            class_facts: Cache::new(expected),
            calls: Cache::new(expected),
        }
    }

    /// The options it was made with.
    pub fn options(&self) -> &TypeOptions {
        &self.options
    }

    /// The view from outside any function, as for a global's type.
    pub fn global(&self) -> FunctionTypes<'_> {
        self.in_environment(Environment::default())
    }

    /// The view from inside a function.
    pub fn of(&self, function: &Function) -> FunctionTypes<'_> {
        let header = function.header();
        let is_inlinable = header.has_attribute("serialized");
        FunctionTypes { module: self, scope: Scope::Header(header.ty), is_inlinable }
    }

    pub(super) fn in_environment(&self, environment: Environment) -> FunctionTypes<'_> {
        FunctionTypes {
            module: self,
            scope: Scope::Generics(environment.generics),
            is_inlinable: environment.is_inlinable,
        }
    }
}

/// The types of a module as one function sees them. It does not borrow the function.
#[derive(Clone, Copy)]
pub struct FunctionTypes<'a> {
    pub(super) module: &'a ModuleTypes,
    scope: Scope,
    pub(super) is_inlinable: bool,
}

/// Where the generic signature comes from. A header is not parsed until a generic type comes up.
#[derive(Clone, Copy)]
enum Scope {
    Header(WrittenType),
    Generics(Option<Type>),
}

impl<'a> FunctionTypes<'a> {
    /// The view of code that other modules may inline, which can't see this module's resilient layouts.
    pub fn as_inlinable(self) -> Self {
        Self { is_inlinable: true, ..self }
    }

    pub(super) fn written(self, text: &str) -> WrittenType {
        WrittenType::new(text, self.module.own.syntax().parse_type)
    }

    /// A type that the program itself spells.
    pub(super) fn resolve_text(self, text: &str) -> Option<Type> {
        self.resolve(self.written(text))
    }

    /// The module's types.
    pub fn module(self) -> &'a ModuleTypes {
        self.module
    }

    pub(super) fn generics(self) -> Option<Type> {
        match self.scope {
            Scope::Generics(generics) => generics,
            Scope::Header(header) if !header.may_be_generic() => None,
            Scope::Header(header) => match header.parsed()?.kind() {
                TypeKind::FormalFunction(function) if !function.signature.is_empty() => {
                    let open = || Resolver::new(self.module).open_signature(&function.signature);
                    *self.module.signatures.get_or(header, open)
                }
                _ => None,
            },
        }
    }

    /// The function's generic signature, whose parameters are archetypes.
    pub fn generic_signature(self) -> Option<&'static Signature> {
        if let TypeKind::Signature(signature) = self.generics()?.kind() { Some(signature) } else { None }
    }

    /// The key for facts about `ty`. Those of a concrete type are shared by all functions.
    #[inline]
    pub(super) fn key(self, ty: Type) -> (Environment, Type) {
        let generics = if ty.has_archetype() { self.generics() } else { None };
        (Environment { generics, is_inlinable: self.is_inlinable }, ty)
    }

    /// The lowered type, or the substitution list, that a spelling stands for.
    pub fn resolve(self, written: WrittenType) -> Option<Type> {
        self.resolve_at(written.parsed()?, Position::Lowered)
    }

    /// The formal type that a spelling stands for, as in a cast or `witness_method`.
    pub fn resolve_formal(self, written: WrittenType) -> Option<Type> {
        self.resolve_at(written.parsed()?, Position::Formal)
    }

    /// What the compiler would print for a type that was written by hand.
    pub fn respell(self, written: WrittenType, is_formal: bool) -> Option<Type> {
        if is_formal { self.resolve_formal(written) } else { self.resolve(written) }
    }

    /// The function's own type as its header prints it, with generic parameters under their written names.
    pub fn respell_signature(self) -> Option<Type> {
        let Scope::Header(header) = self.scope else { return None };
        let TypeKind::FormalFunction(parsed) = header.parsed()?.kind() else { return self.resolve(header) };
        let has_convention = parsed.attributes.iter().any(|it| it.starts_with("@convention"));
        if has_convention && parsed.signature.is_empty() {
            return self.resolve(header);
        }
        *self.module.headers.get_or(header, || {
            let mut function = Resolver::in_function(self).lowered_function(parsed, Naming::Written)?;
            // Only here does a function without a convention have no context.
            let convention = (!has_convention).then(|| sym!("@convention(thin)"));
            function.attributes = function.attributes.with(convention).sorted();
            Some(function.into())
        })
    }

    /// The type that a `function_ref` to this function has.
    pub fn reference_type(self) -> Option<Type> {
        let Scope::Header(header) = self.scope else { return None };
        let attributes = self.respell_signature()?.as_function()?.attributes;
        Some(
            FunctionType { attributes, ..self.module.global().resolve(header)?.as_function()?.clone() }
                .into(),
        )
    }

    /// The function's own arguments and results, as its body sees them.
    pub fn signature(self) -> Option<&'a CallSignature> {
        let own = self.respell_signature()?;
        let generics = &own.as_function()?.signature;
        let params = (!generics.is_empty()).then(|| TypeKind::List(generics.params().collect()).into());
        self.call_signature(own, params)
    }

    /// Whether a type is trivial, if that is known. An address is.
    pub fn is_trivial(self, ty: Type) -> Option<bool> {
        if ty.is_address() { Some(true) } else { self.layout(ty).trivial }
    }

    /// Whether a type, or what it points to, is address-only, if that is known.
    pub fn is_address_only(self, ty: Type) -> Option<bool> {
        self.layout(ty).loadable.map(|is_loadable| !is_loadable)
    }

    /// A Bloom filter of the names of the function's generic parameters.
    fn parameter_names(self) -> u64 {
        let generic = match self.scope {
            Scope::Header(header) => header.may_be_generic().then(|| header.parsed()).flatten(),
            Scope::Generics(generics) => generics,
        };
        generic.map_or(0, Type::parameter_filter)
    }

    pub(super) fn resolve_at(self, parsed: Type, position: Position) -> Option<Type> {
        let generics =
            if self.parameter_names() & parsed.name_filter() == 0 { None } else { self.generics() };
        let module = self.module;
        *module.resolved.get_or((generics, parsed, position), move || {
            let view = module.in_environment(Environment { generics, is_inlinable: false });
            Resolver::in_function(view).resolve_uncached(parsed, position)
        })
    }
}
