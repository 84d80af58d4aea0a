//! Lowers a Swift function type: chooses each convention, and builds the `@substituted` pattern.

use super::generics::Traits;
use super::lower::{Lowering, children};
use super::recursion::nested;
use crate::ir::Symbol;
use crate::ir::types::{
    Attributes, Element, FormalFunction, FunctionType, GenericParam, Parameter, Pattern, Representation,
    Requirement, Signature, Type, TypeKind,
};
use crate::sym;

/// The attributes for a value that is address-only, loadable and trivial, in that order.
type Conventions = [Option<&'static str>; 3];

const BORROWED: Conventions = [Some("@in_guaranteed"), Some("@guaranteed"), None];
const CONSUMED: Conventions = [Some("@in"), Some("@owned"), None];
const INOUT: Conventions = [Some("@inout"); 3];
const RETURNED: Conventions = [Some("@out"), Some("@owned"), None];
const THROWN: Conventions = [Some("@error_indirect"), Some("@error"), Some("@error")];

impl Lowering<'_> {
    pub fn function(self, pattern: Option<Type>, actual: &FormalFunction) -> Option<FunctionType> {
        let is_swift = actual.representation() == Representation::Thick;
        let declared = match pattern.map(Type::kind) {
            Some(TypeKind::FormalFunction(declared)) => Some(&**declared),
            _ if is_swift => None,
            _ => Some(actual),
        };
        if declared.is_some_and(|it| it.params.len() != actual.params.len()) || !actual.signature.is_empty() {
            return None;
        }
        let is_generic = is_swift && pattern.is_none_or(Type::has_archetype);
        let generics = is_generic.then(|| Pattern { signature: Signature::default(), args: Vec::new() });
        let mut builder = Builder { lowering: self, function: lowered_attributes(actual)?, generics };
        for (index, param) in actual.params.iter().enumerate() {
            builder.add_parameter(declared.map(|it| it.params[index].ty), param.ty)?;
        }
        if declared.unwrap_or(actual).throws {
            builder.add_error(declared, actual)?;
        }
        builder.add_result(declared.map(|it| it.result), actual.result)?;
        Some(builder.finish())
    }
}

/// An empty lowered function with the attributes of `formal`.
fn lowered_attributes(formal: &FormalFunction) -> Option<FunctionType> {
    let mut attributes = Vec::new();
    for attribute in formal.attributes.iter() {
        match attribute.as_str() {
            "@Sendable" | "@isolated(any)" | "@convention(c)" | "@convention(thin)"
            | "@convention(block)" => {
                attributes.push(*attribute);
            }
            "@escaping" | "@concurrent" => {}
            global_actor if global_actor.trim_start_matches(['@', '_']).starts_with(char::is_uppercase) => {}
            _ => return None,
        }
    }
    attributes.extend(formal.is_async.then(|| sym!("@async")));
    let is_thick = formal.representation() == Representation::Thick;
    attributes.extend(is_thick.then(|| sym!("@callee_guaranteed")));
    Some(FunctionType { attributes: Attributes::new(&attributes).sorted(), ..FunctionType::default() })
}

/// A type without its specifiers, and those, from the outside.
fn split_specifiers(mut ty: Type) -> (Type, Vec<Symbol>) {
    let mut specifiers = Vec::new();
    while let TypeKind::Attributed { attribute, base } = ty.kind() {
        specifiers.push(*attribute);
        ty = *base;
    }
    (ty, specifiers)
}

/// The elements of a tuple that is passed as several values, each with its pattern.
fn exploded(pattern: Option<Type>, actual: Type) -> Option<Vec<(Type, Type)>> {
    let (patterns, actuals) = (pattern?.as_tuple()?, actual.as_tuple()?);
    let pair = |(pattern, actual): (&Element, &Element)| (pattern.ty, actual.ty);
    (patterns.len() == actuals.len()).then(|| patterns.iter().zip(actuals).map(pair).collect())
}

fn is_nonescaping(parameter: Type) -> bool {
    matches!(parameter.kind(), TypeKind::FormalFunction(it)
        if it.representation() == Representation::Thick && !it.attributes.contains(&sym!("@escaping")))
}

/// Builds one lowered function type.
struct Builder<'a> {
    lowering: Lowering<'a>,
    function: FunctionType,
    /// The `@substituted` pattern, which has a fresh parameter for each generic position.
    generics: Option<Pattern>,
}

impl Builder<'_> {
    fn finish(self) -> FunctionType {
        let mut pattern = self.generics.filter(|it| !it.args.is_empty());
        if let Some(pattern) = &mut pattern {
            pattern.signature.requirements.sort_by_key(|requirement| match requirement.sides().0.kind() {
                TypeKind::Param(param) => param.index,
                _ => u32::MAX,
            });
            pattern.signature.requirements.dedup();
        }
        FunctionType { pattern: pattern.map(Box::new), ..self.function }
    }

    fn add_parameter(&mut self, pattern: Option<Type>, actual: Type) -> Option<()> {
        let ((mut actual, specifiers), mut pattern) =
            (split_specifiers(actual), pattern.map(|it| split_specifiers(it).0));
        let (mut conventions, mut marks) = (BORROWED, Vec::new());
        for specifier in specifiers {
            match specifier.as_str() {
                "inout" => conventions = INOUT,
                "__owned" | "consuming" => conventions = CONSUMED,
                "__shared" | "borrowing" | "@autoclosure" => {}
                "..." => {
                    let array = |element| self.lowering.types.library_type("Array", &[element]);
                    (actual, pattern) =
                        (array(actual)?, pattern.map_or(Some(None), |it| array(it).map(Some))?);
                }
                "sending" => {
                    conventions = CONSUMED;
                    marks.push(sym!("@sil_sending"));
                }
                "isolated" => marks.push(sym!("@sil_isolated")),
                _ => return None,
            }
        }
        if let Some(elements) = exploded(pattern, actual).filter(|_| conventions != INOUT) {
            let add = |(pattern, actual)| self.add_parameter(Some(pattern), actual);
            return (conventions == BORROWED).then(|| elements.into_iter().try_for_each(add))?;
        }
        let mut parameter = self.component(pattern, actual, conventions)?;
        parameter.attributes = marks.iter().chain(&*parameter.attributes).copied().collect();
        if pattern.is_some_and(is_nonescaping) && conventions != INOUT {
            let mut function = parameter.ty.as_function()?.clone();
            function.attributes = function.attributes.with([sym!("@noescape")]).sorted();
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

    fn add_error(&mut self, declared: Option<&FormalFunction>, actual: &FormalFunction) -> Option<()> {
        let name = if actual.throws { "Error" } else { "Never" };
        let thrown = actual.thrown.or_else(|| self.lowering.types.library_type(name, &[]))?;
        // Only a declared error type is abstracted, and a generic one that is not would need its own environment.
        let pattern = declared.and_then(|it| it.thrown).or(Some(thrown).filter(|it| !it.has_archetype()))?;
        self.function.error = Some(self.component(Some(pattern), thrown, THROWN)?);
        Some(())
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
        let choice = match pattern.map(|pattern| self.lowering.declared.layout(pattern)) {
            Some(layout) if layout.loadable? => 1 + usize::from(layout.trivial?),
            _ => 0,
        };
        // Foreign functions bridge what is not trivial, and also `Bool`.
        let is_foreign = matches!(self.function.convention_name(), Some("c" | "block"));
        let is_bool = actual.as_nominal().is_some_and(|it| it.path == "Bool");
        if is_foreign && (choice != 2 || (is_bool && self.lowering.types.module.has_objc() != Some(false))) {
            return None;
        }
        let general = if self.generics.is_some() { self.generalize(pattern, actual)? } else { actual };
        let ty = self.lowering.lower(pattern, general)?;
        Some(Parameter::new(conventions[choice].map(Symbol::new), ty))
    }

    /// `actual`, with a fresh parameter wherever the pattern is generic.
    fn generalize(&mut self, pattern: Option<Type>, actual: Type) -> Option<Type> {
        let Some(pattern) = pattern.filter(|pattern| !pattern.is_abstract()) else {
            return self.fresh_parameter(pattern, actual);
        };
        if !pattern.has_archetype() {
            return Some(actual);
        }
        let mut patterns = children(pattern).into_iter();
        let is_followed = matches!(
            pattern.kind(),
            TypeKind::Tuple(_)
                | TypeKind::Nominal(_)
                | TypeKind::FormalFunction(_)
                | TypeKind::Metatype { .. }
                | TypeKind::Attributed { .. }
        );
        if !is_followed || patterns.len() != children(actual).len() {
            return None;
        }
        let general = nested(|| actual.map_children(|child, _| self.generalize(patterns.next(), child)))?;
        if general.as_nominal().is_some() {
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
                (TypeKind::Param(_), TypeKind::Nominal(_) | TypeKind::AnyObject)
                    if !bound.has_archetype() =>
                {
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
        let traits = match pattern {
            Some(pattern) => self.lowering.declared.reduce_with_traits(pattern)?.1,
            None => Traits::default(),
        };
        let layout = match traits.superclass {
            _ if traits.may_be_noncopyable || traits.is_incomplete => return None,
            Some(class) => self
                .lowering
                .types
                .is_natively_counted(class)
                .filter(|it| *it)
                .map(|_| Some(Type::named(sym!("_NativeClass"))))?,
            None => traits.is_class.then(|| TypeKind::AnyObject.into()),
        };
        let Pattern { signature, args } = self.generics.as_mut()?;
        let index = u32::try_from(args.len()).ok()?;
        let param = TypeKind::Param(GenericParam { depth: 0, index, is_pack: false }).into();
        signature.levels.resize(1, Vec::new());
        signature.levels[0].push(param);
        signature.requirements.extend(layout.map(|layout| Requirement::Conforms(param, layout)));
        args.push(actual);
        Some(param)
    }
}
