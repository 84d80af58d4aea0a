//! A declaration in its context, whose types are resolved on first use.

use std::sync::{Arc, LazyLock, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::ModuleTypes;
use super::catalog::{Entry, arity};
use super::recursion::acyclic;
use super::resolve::Resolver;
use crate::ir::Symbol;
use crate::ir::types::{
    CaseDecl, DeclKind, FieldDecl, Nominal, Origin, Requirement, Signature, Type, TypeDecl, TypeKind,
};
use crate::sym;

/// A declared type or typealias. Its types are in terms of the archetypes in `params`.
pub(super) struct Definition {
    pub path: Symbol,
    pub origin: Origin,
    pub decl: TypeDecl,
    pub parent: Option<Arc<Definition>>,
    /// The name and archetype of each generic parameter, the enclosing types' first.
    pub params: Vec<(Symbol, Type)>,
    /// The type as it is seen from inside.
    pub self_type: Type,
    /// Whether other modules are kept from knowing its layout; for the module's own, under library evolution.
    pub is_resilient: bool,
    signature: OnceLock<Type>,
    ambiguous_params: OnceLock<FxHashSet<Symbol>>,
    /// The position of each field or case.
    positions: OnceLock<FxHashMap<Symbol, usize>>,
}

/// The name in a parsed generic parameter, and whether it is a pack.
pub(super) fn parameter_name(param: Type) -> Option<(Symbol, bool)> {
    let pack = param.under("each");
    match pack.or(param.under("let")).unwrap_or(param).kind() {
        TypeKind::Named { name, .. } => Some((*name, pack.is_some())),
        _ => None,
    }
}

/// `Self`, in a protocol.
pub(super) fn protocol_self() -> Type {
    static SELF: LazyLock<Type> =
        LazyLock::new(|| TypeKind::Archetype { name: sym!("Self"), is_pack: false }.into());
    *SELF
}

/// `path.name`.
pub(super) fn member_path(path: Symbol, name: Symbol) -> Symbol {
    Symbol::new(&[&*path, ".", &*name].concat())
}

impl Definition {
    pub fn new(
        module: &ModuleTypes,
        origin: Origin,
        path: Symbol,
        decl: &TypeDecl,
        hides_layouts: bool,
    ) -> Option<Self> {
        let (outer, name) = path.rsplit_once('.').map_or((None, &*path), |(outer, name)| (Some(outer), name));
        let (parent, parent_type) =
            match outer.map(|outer| (outer, module.find(origin, outer.into(), |_| true))) {
                None => (None, None),
                Some((_, Entry::Found(parent))) => (Some(parent.clone()), Some(parent.self_type)),
                // It is declared in an extension of an unknown type.
                Some((outer, Entry::Absent)) => (None, unresolved_path(outer)),
                Some((_, Entry::Unusable)) => return None,
            };
        let mut params = parent.as_ref().map_or_default(|parent| parent.params.clone());
        let mut args = Vec::new();
        if decl.kind == DeclKind::Protocol {
            params = vec![(sym!("Self"), protocol_self())];
        } else {
            let depth = parent.as_ref().map_or(0, |parent| parent.levels().len());
            for (index, param) in decl.signature.params().enumerate() {
                let (written, is_pack) = parameter_name(param)?;
                let archetype =
                    TypeKind::Archetype { name: Symbol::new(&format!("τ_{depth}_{index}")), is_pack };
                args.push(archetype.into());
                params.push((written, args[index]));
            }
        }
        let self_type =
            TypeKind::Nominal(Nominal { parent: parent_type, name: name.into(), args, path, origin }).into();
        let has = |modifier| decl.modifiers.has(modifier);
        let is_visible = origin != Origin::Own || has("public") || has("package") || has("@usableFromInline");
        let is_resilient =
            hides_layouts && is_visible && !has("@frozen") && !has("@_fixed_layout") && !has("@objc");
        Some(Self {
            path,
            origin,
            decl: decl.clone(),
            parent,
            params,
            self_type,
            is_resilient,
            signature: OnceLock::new(),
            ambiguous_params: OnceLock::new(),
            positions: OnceLock::new(),
        })
    }

    pub fn kind(&self) -> DeclKind {
        self.decl.kind
    }

    pub fn is_class(&self) -> bool {
        matches!(self.kind(), DeclKind::Class | DeclKind::Actor)
    }

    pub fn position(&self, name: Symbol) -> Option<usize> {
        let names = self.decl.fields.iter().map(|it| it.name).chain(self.decl.cases.iter().map(|it| it.name));
        self.positions.get_or_init(|| names.zip(0..).collect()).get(&name).copied()
    }

    pub fn field_named(&self, name: Symbol) -> Option<&FieldDecl> {
        self.decl.fields.get(self.position(name)?)
    }

    pub fn case_named(&self, name: Symbol) -> Option<&CaseDecl> {
        self.decl.cases.get(self.position(name)?)
    }

    /// The innermost generic parameter of this name.
    pub fn parameter_named(&self, name: Symbol) -> Option<Type> {
        Some(self.params.iter().rfind(|(param, _)| *param == name)?.1)
    }

    /// Whether the parsed type of a member has a name that may or may not mean a generic parameter. The
    /// compiler prints an outer parameter or a top-level type by its bare name even where a parameter hides it.
    pub fn is_ambiguous(&self, module: &ModuleTypes, parsed: Type) -> bool {
        let ambiguous = self.ambiguous_params.get_or_init(|| {
            let mut seen = FxHashSet::default();
            // A generic type is told apart by its arguments.
            let prints_bare = |it: &TypeDecl| it.kind == DeclKind::Protocol || arity(it) == 0;
            let hides =
                |name: &Symbol| !seen.insert(*name) || module.declared(self.origin, name).any(prints_bare);
            let names = self.params.iter().map(|(name, _)| *name);
            names.filter(hides).filter(|_| module.is_printed_by_compiler(self)).collect()
        });
        let mut pending = Vec::from_iter((!ambiguous.is_empty()).then_some(parsed));
        while let Some(ty) = pending.pop() {
            match ty.kind() {
                TypeKind::Named { parent: None, name, .. } if ambiguous.contains(name) => return true,
                kind => kind.for_each_child(&mut |child, _| pending.push(child)),
            }
        }
        false
    }

    /// Its own generic parameters.
    pub fn own_params(&self) -> &'static [Type] {
        self.self_type.as_nominal().map_or(&[], |nominal| &nominal.args)
    }

    /// It and the types that it is nested in, from the inside.
    pub fn ancestors(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |definition| definition.parent.as_deref())
    }

    fn levels(&self) -> Vec<Vec<Type>> {
        let mut levels: Vec<_> = self.ancestors().map(|it| it.own_params().to_vec()).collect();
        levels.retain(|level| !level.is_empty());
        levels.reverse();
        levels
    }

    /// Its generic signature as a type. A protocol's holds all that it requires of `Self`.
    pub fn signature(&self, module: &ModuleTypes) -> Type {
        if let Some(known) = self.signature.get() {
            return *known;
        }
        match acyclic(self.path, sym!("<>"), || Some(self.resolve_signature(module))) {
            Some(signature) => *self.signature.get_or_init(|| signature),
            None => TypeKind::Signature(Signature::default()).into(),
        }
    }

    fn resolve_signature(&self, module: &ModuleTypes) -> Type {
        let mut resolver = Resolver::in_declaration(module, self);
        let is_protocol = self.kind() == DeclKind::Protocol;
        let mut requirements = Vec::new();
        if is_protocol {
            let inherits = self.decl.inherits.iter().map(|it| resolver.constraint(*it).unwrap_or(*it));
            requirements.extend(inherits.map(|inherited| Requirement::Conforms(protocol_self(), inherited)));
        }
        for scope in self.ancestors() {
            // An inner parameter may hide the one that an outer requirement means.
            if !std::ptr::eq(scope, self) {
                resolver = Resolver::in_declaration(module, scope);
            }
            let own = scope.decl.signature.requirements.iter();
            requirements.extend(own.filter_map(|requirement| resolver.requirement(*requirement)));
        }
        let levels = if is_protocol { vec![vec![protocol_self()]] } else { self.levels() };
        TypeKind::Signature(Signature { levels, requirements }).into()
    }

    /// What each of its parameters stands for in `ty`, a use of it.
    pub fn bindings(&self, ty: Type) -> Vec<(Type, Type)> {
        if self.params.is_empty() {
            return Vec::new();
        }
        let uses = std::iter::successors(ty.as_nominal(), |nominal| nominal.parent?.as_nominal());
        let pairs = self.ancestors().zip(uses);
        pairs
            .flat_map(|(scope, used)| scope.own_params().iter().copied().zip(used.args.iter().copied()))
            .collect()
    }
}

fn unresolved_path(path: &str) -> Option<Type> {
    path.split('.').fold(None, |parent, name| {
        Some(TypeKind::Named { parent, name: name.into(), args: Vec::new() }.into())
    })
}
