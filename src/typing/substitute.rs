//! Replaces generic parameters by their arguments.

use rustc_hash::FxHashMap;

use super::FunctionTypes;
use super::generics::simple_name;
use super::recursion::nested;
use super::resolve::is_pack;
use crate::ir::types::{
    BoxField, BoxType, Element, FormalFunction, MAX_TYPE_DEPTH, Nominal, Signature, Type, TypeKind,
};

/// Types deeper than this may share so many subtrees that they need a memo.
const SMALL_DEPTH: usize = 6;

/// Pairs each parameter of a signature with its argument, if their numbers agree.
pub(super) fn bind(signature: &Signature, args: &[Type]) -> Option<Vec<(Type, Type)>> {
    (signature.params().count() == args.len()).then(|| signature.params().zip(args.iter().copied()).collect())
}

impl FunctionTypes<'_> {
    /// Replaces parameters, archetypes or opened types in a formal type, and resolves their members.
    pub fn substitute(self, ty: Type, bindings: &[(Type, Type)]) -> Option<Type> {
        Substitution { types: self, bindings, memo: FxHashMap::default() }.apply(ty, false)
    }

    /// The same for a lowered type, in which an argument is lowered as the generic code sees it.
    pub fn substitute_lowered(self, ty: Type, bindings: &[(Type, Type)]) -> Option<Type> {
        Substitution { types: self, bindings, memo: FxHashMap::default() }.apply(ty, true)
    }

    /// Spells `throws(any Error)` as `throws`, and drops `throws(Never)`.
    pub(super) fn with_plain_throws(self, mut function: FormalFunction) -> FormalFunction {
        if function.thrown.and_then(simple_name).is_some_and(|name| name == "Never") {
            (function.throws, function.thrown) = (false, None);
        }
        function.thrown = function.thrown.filter(|thrown| !is_any_error(*thrown));
        function
    }
}

/// Whether this is `any Error`.
fn is_any_error(ty: Type) -> bool {
    matches!(ty.kind(), TypeKind::Existential(it) if simple_name(*it).is_some_and(|name| name == "Error"))
}

struct Substitution<'a> {
    types: FunctionTypes<'a>,
    bindings: &'a [(Type, Type)],
    memo: FxHashMap<(Type, bool), Type>,
}

impl Substitution<'_> {
    fn apply(&mut self, ty: Type, is_lowered: bool) -> Option<Type> {
        if self.bindings.is_empty()
            || !(ty.has_type_parameter() || ty.has_archetype() || ty.has_opened_type())
        {
            return Some(ty);
        }
        if ty.depth() <= SMALL_DEPTH {
            return self.rebuild(ty, is_lowered).filter(|ty| ty.depth() <= MAX_TYPE_DEPTH);
        }
        if let Some(known) = self.memo.get(&(ty, is_lowered)) {
            return Some(*known);
        }
        let result = nested(|| self.rebuild(ty, is_lowered)).filter(|ty| ty.depth() <= MAX_TYPE_DEPTH)?;
        self.memo.insert((ty, is_lowered), result);
        Some(result)
    }

    fn argument(&self, param: Type) -> Option<Type> {
        self.bindings.iter().find(|(bound, _)| *bound == param).map(|(_, argument)| *argument)
    }

    fn rebuild(&mut self, ty: Type, is_lowered: bool) -> Option<Type> {
        if ty.is_abstract() {
            let formal = match (self.argument(ty), ty.kind()) {
                (Some(argument), _) => argument,
                (None, TypeKind::Member { base, name }) => {
                    self.types.associated_type(self.apply(*base, false)?, *name)?
                }
                (None, _) => ty.map_free_children(|child| self.apply(child, false))?,
            };
            return if is_lowered { self.types.lower_opaque(formal) } else { Some(formal) };
        }
        match ty.kind() {
            TypeKind::Tuple(elements) => Some(Type::labelled_tuple(self.elements(elements, is_lowered)?)),
            TypeKind::Pack(types) => {
                let elements: Vec<_> = types.iter().map(|ty| Element { label: None, ty: *ty }).collect();
                Some(
                    TypeKind::Pack(self.elements(&elements, is_lowered)?.iter().map(|it| it.ty).collect())
                        .into(),
                )
            }
            TypeKind::FormalFunction(function) if function.signature.is_empty() => {
                let params = self.elements(&function.params, false)?;
                let thrown =
                    function.thrown.map_or(Some(None), |thrown| self.apply(thrown, false).map(Some))?;
                let result = self.apply(function.result, false)?;
                Some(
                    self.types
                        .with_plain_throws(FormalFunction { params, thrown, result, ..*function.clone() })
                        .into(),
                )
            }
            TypeKind::Function(function) if function.signature.is_empty() && function.pattern.is_none() => {
                function.map_components(|component| self.apply(component, true)).map(Type::from)
            }
            TypeKind::Box(layout) if layout.signature.is_empty() => {
                let field = |it: &BoxField| Some(BoxField { ty: self.apply(it.ty, true)?, ..*it });
                let fields = layout.fields.iter().map(field).collect::<Option<_>>()?;
                Some(TypeKind::Box(Box::new(BoxType { fields, ..*layout.clone() })).into())
            }
            TypeKind::Nominal(Nominal { .. }) if ty.optional_payload().is_none() => self.children(ty, false),
            TypeKind::Nominal(_)
            | TypeKind::Address(_)
            | TypeKind::Attributed { .. }
            | TypeKind::Expansion(_) => self.children(ty, is_lowered),
            _ => self.children(ty, false),
        }
    }

    fn children(&mut self, ty: Type, is_lowered: bool) -> Option<Type> {
        ty.map_free_children(|child| self.apply(child, is_lowered))
    }

    /// Substitutes a list, in which `repeat` stands for as many elements as its packs have.
    fn elements(&mut self, elements: &[Element], is_lowered: bool) -> Option<Vec<Element>> {
        let mut result = Vec::with_capacity(elements.len());
        for element in elements {
            match element.ty.kind() {
                TypeKind::Expansion(pattern) => {
                    result.extend(
                        self.expand(*pattern, is_lowered)?.into_iter().map(|ty| Element { label: None, ty }),
                    );
                }
                _ => result.push(Element { ty: self.apply(element.ty, is_lowered)?, ..*element }),
            }
        }
        Some(result)
    }

    fn expand(&mut self, pattern: Type, is_lowered: bool) -> Option<Vec<Type>> {
        let mut packs = Vec::new();
        pattern.walk(|ty| {
            if let Some(TypeKind::Pack(elements)) = self.argument(ty).filter(|_| is_pack(ty)).map(Type::kind)
            {
                packs.push((ty, elements));
            }
            !matches!(ty.kind(), TypeKind::Expansion(_))
        });
        let Some(count) = packs.first().map(|(_, elements)| elements.len()) else {
            return Some(vec![TypeKind::Expansion(self.apply(pattern, is_lowered)?).into()]);
        };
        let element_at = |index: usize| {
            let (mut bindings, mut repeats) = (Vec::new(), false);
            for (pack, elements) in &packs {
                let element = *elements.get(index)?;
                let inner = if let TypeKind::Expansion(inner) = element.kind() { Some(*inner) } else { None };
                repeats |= inner.is_some();
                bindings.push((*pack, inner.unwrap_or(element)));
            }
            bindings.extend(self.bindings);
            let mut one = Substitution { types: self.types, bindings: &bindings, memo: FxHashMap::default() };
            let ty = one.apply(pattern, is_lowered)?;
            Some(if repeats { TypeKind::Expansion(ty).into() } else { ty })
        };
        (0..count).map(element_at).collect()
    }
}
