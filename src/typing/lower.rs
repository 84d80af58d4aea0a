//! Lowers formal types: gives metatypes a representation, and functions their conventions.
//!
//! A value stored in a generic declaration keeps the representation that the generic code expects. So
//! lowering follows two types: the *pattern* as declared, and the *actual* type after substitution.

use super::FunctionTypes;
use super::cache::nested;
use super::resolve::Resolver;
use crate::ir::Symbol;
use crate::ir::types::{
    Element, FormalFunction, FunctionType, GenericParam, MetatypeRepr, Nominal, Origin, Parameter, Pattern,
    Representation, Requirement, Signature, Type, TypeKind,
};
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
struct Lowering<'a> {
    types: FunctionTypes<'a>,
    declared: FunctionTypes<'a>,
}

impl Lowering<'_> {
    fn lower(self, pattern: Option<Type>, actual: Type) -> Option<Type> {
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

    fn function(self, pattern: Option<Type>, actual: &FormalFunction) -> Option<FunctionType> {
        let is_swift = actual.representation() == Representation::Thick;
        let declared = match pattern.map(Type::kind) {
            Some(TypeKind::FormalFunction(declared)) => Some(&**declared),
            _ if is_swift => None,
            _ => Some(actual),
        };
        if declared.is_some_and(|it| it.params.len() != actual.params.len()) || !actual.signature.is_empty() {
            return None;
        }
        let mut builder =
            Builder { lowering: self, is_swift, function: lowered_attributes(actual)?, generics: None };
        if is_swift && pattern.is_none_or(Type::has_archetype) {
            builder.generics = Some(Pattern { signature: Signature::default(), args: Vec::new() });
        }
        for (index, param) in actual.params.iter().enumerate() {
            builder.add_parameter(declared.map(|it| it.params[index].ty), param.ty)?;
        }
        let error = builder.error(declared, actual)?;
        builder.add_result(declared.map(|it| it.result), actual.result)?;
        let pattern = builder.generics.filter(|it| !it.args.is_empty());
        Some(FunctionType { pattern, error, ..builder.function })
    }
}

fn children(ty: Type) -> Vec<Type> {
    let mut children = Vec::new();
    ty.kind().for_each_child(&mut |child, _| children.push(child));
    children
}

/// An empty lowered function with the attributes of `formal`.
fn lowered_attributes(formal: &FormalFunction) -> Option<FunctionType> {
    let mut function = FunctionType::default();
    for attribute in &formal.attributes {
        match attribute.as_str() {
            "@escaping" | "@concurrent" => {}
            "@Sendable" | "@isolated(any)" | "@convention(c)" | "@convention(thin)" => {
                function.attributes.push(*attribute)
            }
            // A global actor is erased, and makes the function `@Sendable` only in some language modes.
            _ => return None,
        }
    }
    function.attributes.extend(formal.is_async.then(|| sym!("@async")));
    function
        .attributes
        .extend((formal.representation() == Representation::Thick).then(|| sym!("@callee_guaranteed")));
    function.sort_attributes();
    Some(function)
}

/// The attributes for a value that is address-only, loadable and trivial, in that order.
type Conventions = [Option<&'static str>; 3];

const BORROWED: Conventions = [Some("@in_guaranteed"), Some("@guaranteed"), None];
const CONSUMED: Conventions = [Some("@in"), Some("@owned"), None];
const INOUT: Conventions = [Some("@inout"); 3];
const RETURNED: Conventions = [Some("@out"), Some("@owned"), None];
const THROWN: Conventions = [Some("@error_indirect"), Some("@error"), Some("@error")];

/// Builds one lowered function type.
struct Builder<'a> {
    lowering: Lowering<'a>,
    is_swift: bool,
    function: FunctionType,
    /// The `@substituted` pattern, which has a fresh parameter for each generic position.
    generics: Option<Pattern>,
}

impl Builder<'_> {
    fn add_parameter(&mut self, pattern: Option<Type>, actual: Type) -> Option<()> {
        let bare = |ty: Type| if let TypeKind::Attributed { base, .. } = ty.kind() { *base } else { ty };
        let conventions = match actual.kind() {
            TypeKind::Attributed { attribute, .. } => match attribute.as_str() {
                "inout" => INOUT,
                "__owned" | "consuming" => CONSUMED,
                "__shared" | "borrowing" => BORROWED,
                _ => return None,
            },
            _ => BORROWED,
        };
        let (pattern, actual) = (pattern.map(bare), bare(actual));
        if let Some(elements) = exploded(pattern, actual).filter(|_| conventions != INOUT) {
            return (conventions == BORROWED).then(|| {
                elements
                    .into_iter()
                    .try_for_each(|(pattern, actual)| self.add_parameter(Some(pattern), actual))
            })?;
        }
        let mut parameter = self.component(pattern, actual, conventions)?;
        if let TypeKind::FormalFunction(formal) = actual.kind()
            && pattern.is_some_and(|pattern| !pattern.is_abstract())
            && formal.representation() == Representation::Thick
            && !formal.attributes.contains(&sym!("@escaping"))
            && conventions != INOUT
        {
            let mut function = parameter.ty.as_function()?.clone();
            function.attributes.push(sym!("@noescape"));
            function.sort_attributes();
            parameter.ty = function.into();
        }
        self.function.params.push(parameter);
        Some(())
    }

    fn add_result(&mut self, pattern: Option<Type>, actual: Type) -> Option<()> {
        if let Some(elements) = exploded(pattern, actual) {
            return elements
                .into_iter()
                .try_for_each(|(pattern, actual)| self.add_result(Some(pattern), actual));
        }
        let result = self.component(pattern, actual, RETURNED)?;
        self.function.results.push(result);
        Some(())
    }

    /// The error result, if the function has one.
    #[expect(clippy::option_option, reason = "the outer `None` is \"unknown\", as everywhere here")]
    fn error(
        &mut self,
        declared: Option<&FormalFunction>,
        actual: &FormalFunction,
    ) -> Option<Option<Parameter>> {
        if !declared.unwrap_or(actual).throws {
            return Some(None);
        }
        let name = if actual.throws { "Error" } else { "Never" };
        let thrown = actual.thrown.or_else(|| self.lowering.types.library_type(name, &[]))?;
        let pattern =
            declared.map_or(actual.thrown.is_none().then_some(thrown), |it| it.thrown.or(Some(thrown)));
        self.component(pattern, thrown, THROWN).map(Some)
    }

    fn component(
        &mut self,
        pattern: Option<Type>,
        actual: Type,
        conventions: Conventions,
    ) -> Option<Parameter> {
        if matches!(actual.kind(), TypeKind::Expansion(_) | TypeKind::Attributed { .. }) {
            return None;
        }
        let layout = pattern.map(|pattern| self.lowering.declared.layout(pattern));
        let choice = match layout {
            None => 0,
            Some(layout) if !layout.loadable? => 0,
            Some(layout) => 1 + usize::from(layout.trivial?),
        };
        if !self.is_swift && choice != 2 && self.function.convention_name() == Some("c") {
            return None;
        }
        let ty = if self.generics.is_some() && pattern.is_none_or(Type::has_archetype) {
            self.generalize(pattern, actual, true)?
        } else {
            self.lowering.lower(pattern, actual)?
        };
        Some(Parameter::new(conventions[choice].map(Symbol::new).into_iter().collect(), ty))
    }

    /// `actual`, with a fresh parameter wherever the pattern is generic.
    fn generalize(&mut self, pattern: Option<Type>, actual: Type, is_lowered: bool) -> Option<Type> {
        let Some(pattern) = pattern.filter(|pattern| !pattern.is_abstract()) else {
            return self.fresh_parameter(pattern, actual);
        };
        if !pattern.has_archetype() {
            return if is_lowered { self.lowering.lower(Some(pattern), actual) } else { Some(actual) };
        }
        let is_lowered = match pattern.kind() {
            TypeKind::Tuple(_) => is_lowered,
            TypeKind::Nominal(_) => is_lowered && pattern.optional_payload().is_some(),
            _ => return None,
        };
        let mut patterns = children(pattern).into_iter();
        let general = nested(|| {
            actual.map_children(|child, _| self.generalize(Some(patterns.next()?), child, is_lowered))
        })?;
        if let Some(Nominal { args, .. }) = general.as_nominal()
            && !args.is_empty()
        {
            self.require_as_declared(general)?;
        }
        Some(general)
    }

    /// Adds what a generic type requires of its arguments, as far as the printed form is certain.
    fn require_as_declared(&mut self, general: Type) -> Option<()> {
        let module = self.lowering.types.module;
        let definition = module.definition(general)?;
        let TypeKind::Signature(signature) = definition.signature(module).kind() else { return None };
        let bindings = definition.bindings(general);
        for requirement in &signature.requirements {
            let Requirement::Conforms(subject, bound) = *requirement else { return None };
            let subject = subject.replacing(&bindings);
            match (subject.kind(), bound.kind()) {
                (_, TypeKind::Inverse(_)) => {}
                (TypeKind::Param(_), TypeKind::Nominal(_)) if !bound.has_archetype() => {
                    self.generics
                        .as_mut()?
                        .signature
                        .requirements
                        .push(Requirement::Conforms(subject, bound));
                }
                _ if subject.has_type_parameter() => return None,
                _ => {}
            }
        }
        Some(())
    }

    fn fresh_parameter(&mut self, pattern: Option<Type>, actual: Type) -> Option<Type> {
        let traits = pattern
            .map_or(Some(Default::default()), |it| Some(self.lowering.declared.reduce_with_traits(it)?.1))?;
        let Pattern { signature, args } = self.generics.as_mut().filter(|_| !traits.may_be_noncopyable)?;
        let index = u32::try_from(args.len()).ok()?;
        let param = TypeKind::Param(GenericParam { depth: 0, index, is_pack: false }).into();
        signature.levels.resize(1, Vec::new());
        signature.levels[0].push(param);
        args.push(actual);
        if traits.is_class {
            signature.requirements.push(Requirement::Conforms(param, TypeKind::AnyObject.into()));
        }
        Some(param)
    }
}

/// The elements of a tuple that is passed as several values, each with its pattern.
fn exploded(pattern: Option<Type>, actual: Type) -> Option<Vec<(Type, Type)>> {
    let (patterns, actuals) = (pattern?.as_tuple()?, actual.as_tuple()?);
    let pair = |(pattern, actual): (&Element, &Element)| (pattern.ty, actual.ty);
    (patterns.len() == actuals.len()).then(|| patterns.iter().zip(actuals).map(pair).collect())
}
