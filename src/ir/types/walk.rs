//! Visiting and rebuilding the types inside a type.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Pattern, Requirement, Signature, Type, TypeKind};

/// Receives a child, and whether the parent binds the generic parameters in it.
type Visit<'a> = dyn FnMut(&mut Type, bool) + 'a;

fn visit_all<'a>(types: impl IntoIterator<Item = &'a mut Type>, is_bound: bool, visit: &mut Visit<'_>) {
    types.into_iter().for_each(|ty| visit(ty, is_bound));
}

fn visit_signature(signature: &mut Signature, visit: &mut Visit<'_>) {
    visit_all(signature.levels.iter_mut().flatten(), true, visit);
    for Requirement::Conforms(left, right) | Requirement::Same(left, right) in &mut signature.requirements {
        visit_all([left, right], true, visit);
    }
}

/// Visits what precedes a function's parameters, and tells whether that binds their generic parameters.
fn visit_generics(
    signature: &mut Signature,
    pattern: &mut Option<Box<Pattern>>,
    visit: &mut Visit<'_>,
) -> bool {
    visit_signature(signature, visit);
    if let Some(pattern) = pattern {
        visit_signature(&mut pattern.signature, visit);
        visit_all(&mut pattern.args, !signature.is_empty(), visit);
    }
    pattern.is_some() || !signature.is_empty()
}

impl TypeKind {
    pub(super) fn visit_children(&mut self, visit: &mut Visit<'_>) {
        match self {
            Self::Param(_) | Self::Archetype { .. } | Self::AnyObject | Self::Integer(_) => {}
            Self::Address(child)
            | Self::Member { base: child, .. }
            | Self::Metatype { instance: child, .. }
            | Self::ExistentialMetatype { instance: child, .. }
            | Self::Existential(child)
            | Self::Inverse(child)
            | Self::Opened { existential: child, .. }
            | Self::PackElement { pack: child, .. }
            | Self::Expansion(child)
            | Self::Attributed { base: child, .. } => visit(child, false),
            Self::Builtin { args: children, .. }
            | Self::Opaque { args: children, .. }
            | Self::Composition(children)
            | Self::Pack(children)
            | Self::List(children) => visit_all(children, false, visit),
            Self::Named { parent, args, .. } => visit_all(parent.iter_mut().chain(args), false, visit),
            Self::Nominal(it) => visit_all(it.parent.iter_mut().chain(&mut it.args), false, visit),
            Self::Tuple(elements) => visit_all(elements.iter_mut().map(|it| &mut it.ty), false, visit),
            Self::Signature(signature) => visit_signature(signature, visit),
            Self::Box(layout) => {
                visit_signature(&mut layout.signature, visit);
                visit_all(layout.fields.iter_mut().map(|it| &mut it.ty), !layout.signature.is_empty(), visit);
                visit_all(&mut layout.args, false, visit);
            }
            Self::Function(it) => {
                let is_bound = visit_generics(&mut it.signature, &mut it.pattern, visit);
                let results = it.yields.iter_mut().chain(&mut it.results).chain(&mut it.error);
                visit_all(it.params.iter_mut().chain(results).map(|it| &mut it.ty), is_bound, visit);
            }
            Self::FormalFunction(it) => {
                let is_bound = visit_generics(&mut it.signature, &mut it.pattern, visit);
                let params = it.params.iter_mut().map(|param| &mut param.ty);
                visit_all(params.chain(&mut it.thrown).chain([&mut it.result]), is_bound, visit);
            }
        }
    }

    /// Visits each direct child, with whether this type binds the generic parameters in it.
    pub fn for_each_child(&self, visit: &mut dyn FnMut(Type, bool)) {
        self.clone().visit_children(&mut |child, is_bound| visit(*child, is_bound));
    }
}

impl Type {
    /// This type with each direct child replaced, except those whose generic parameters it binds.
    pub fn map_free_children(self, mut map: impl FnMut(Type) -> Option<Type>) -> Option<Type> {
        self.map_children(|child, is_bound| if is_bound { Some(child) } else { map(child) })
    }

    /// This type with each direct child replaced. `map` is told whether this type binds its parameters.
    pub fn map_children(self, mut map: impl FnMut(Type, bool) -> Option<Type>) -> Option<Type> {
        let mut kind = self.kind().clone();
        let (mut changed, mut failed) = (false, false);
        kind.visit_children(
            &mut |child, is_bound| match (!failed).then(|| map(*child, is_bound)).flatten() {
                Some(mapped) => changed |= std::mem::replace(child, mapped) != mapped,
                None => failed = true,
            },
        );
        (!failed).then(|| if changed { kind.into() } else { self })
    }

    /// Visits this type and each distinct type inside it, going into those for which `visit` says so.
    pub fn walk(self, mut visit: impl FnMut(Type) -> bool) {
        let mut seen = FxHashSet::default();
        let mut pending = vec![self];
        while let Some(ty) = pending.pop() {
            if seen.insert(ty) && visit(ty) {
                let start = pending.len();
                ty.kind().for_each_child(&mut |child, _| pending.push(child));
                pending[start..].reverse();
            }
        }
    }
}

impl Type {
    /// This type with parameters, archetypes or opened types replaced, and nothing else changed.
    pub fn replacing(self, replacements: &[(Type, Type)]) -> Type {
        self.replace_memoized(replacements, &mut FxHashMap::default())
    }

    fn replace_memoized(self, replacements: &[(Type, Type)], memo: &mut FxHashMap<Type, Type>) -> Type {
        if !(self.has_type_parameter() || self.has_archetype() || self.has_opened_type()) {
            return self;
        }
        let replacement = replacements.iter().find(|(old, _)| *old == self).map(|(_, new)| new);
        if let Some(known) = replacement.or(memo.get(&self)) {
            return *known;
        }
        let rebuilt = self.map_free_children(|child| Some(child.replace_memoized(replacements, memo)));
        *memo.entry(self).or_insert(rebuilt.unwrap_or(self))
    }
}
