//! A function type with its generic arguments substituted, laid out as SIL passes values.

use super::FunctionTypes;
use super::substitute::bind;
use crate::ir::Form;
use crate::ir::types::{Convention, FunctionType, Parameter, Signature, Type, TypeKind, map_all};

/// One SIL argument, result, yield or error.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Slot {
    /// How it is passed.
    pub convention: Convention,
    /// Its SIL type, an address if it is passed in memory. `None` if substitution failed.
    pub ty: Option<Type>,
}

/// What a call passes and gets back.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct CallSignature {
    /// The type before substitution, for its attributes and those of its parameters.
    pub function: &'static FunctionType,
    /// The SIL arguments: indirect results, then an indirect error, then the parameters.
    pub arguments: Vec<Slot>,
    /// How many of `arguments` come before the parameters.
    pub indirect_outputs: usize,
    /// The direct results.
    pub results: Vec<Slot>,
    /// What a coroutine yields.
    pub yields: Vec<Slot>,
    /// The error, whether direct or indirect.
    pub error: Option<Slot>,
    /// The type of an `apply`: the one direct result, or the tuple of them.
    pub result_type: Option<Type>,
}

impl CallSignature {
    /// The arguments that are parameters.
    pub fn parameters(&self) -> &[Slot] {
        &self.arguments[self.indirect_outputs..]
    }
}

/// Whether this is a tuple of unknown length, which is in memory even with opaque values.
fn has_expansion(ty: Type) -> bool {
    ty.as_tuple()
        .is_some_and(|elements| elements.iter().any(|it| matches!(it.ty.kind(), TypeKind::Expansion(_))))
}

impl<'a> FunctionTypes<'a> {
    /// The signature of an `apply`, `try_apply`, `begin_apply` or `partial_apply`. The arguments of a
    /// `partial_apply` are the last of the signature's.
    pub fn callee_signature(self, apply: Form) -> Option<&'a CallSignature> {
        self.call_signature(self.resolve(apply.last_type()?)?, self.substitutions(apply))
    }

    /// The resolved substitution list of an instruction.
    pub fn substitutions(self, form: Form) -> Option<Type> {
        self.resolve(form.substitutions()?)
    }

    /// The signature of a call of `callee` with a resolved substitution list.
    pub fn call_signature(self, callee: Type, substitutions: Option<Type>) -> Option<&'a CallSignature> {
        let (environment, _) = self.key(substitutions.filter(|it| it.has_archetype()).unwrap_or(callee));
        self.module
            .calls
            .get_or((environment, callee, substitutions), || {
                let function = callee.as_function()?;
                let args = substitutions.map_or(Some(&[][..]), Type::as_list);
                Some(self.lay_out(function, args.and_then(|args| self.component_bindings(function, args))))
            })
            .as_ref()
    }

    /// What the parameters in a function's components stand for in a call with these arguments.
    fn component_bindings(self, function: &FunctionType, args: &[Type]) -> Option<Vec<(Type, Type)>> {
        let invocation = bind(&function.signature, args)?;
        let Some(pattern) = &function.pattern else { return Some(invocation) };
        let args = map_all(&pattern.args, |arg| self.substitute(*arg, &invocation))?;
        bind(&pattern.signature, &args)
    }

    /// A generic function type after a call's arguments are substituted. It keeps its pattern.
    pub fn specialize(self, function: &FunctionType, args: &[Type]) -> Option<FunctionType> {
        let invocation = bind(&function.signature, args)?;
        let mut specialized = match &function.pattern {
            Some(_) => function.clone(),
            None => function.map_components(|ty| self.substitute_lowered(ty, &invocation))?,
        };
        for arg in specialized.pattern.iter_mut().flat_map(|pattern| &mut pattern.args) {
            *arg = self.substitute(*arg, &invocation)?;
        }
        specialized.signature = Signature::default();
        Some(specialized)
    }

    fn lay_out(self, function: &'static FunctionType, bindings: Option<Vec<(Type, Type)>>) -> CallSignature {
        let slot = |component: &Parameter| {
            let ty = match &bindings {
                Some(bindings) => self.substitute_lowered(component.ty, bindings),
                None => Some(component.ty).filter(|ty| !ty.has_type_parameter()),
            };
            let convention = component.convention;
            let in_memory = self.is_passed_in_memory(convention)
                || (convention.is_indirect() && has_expansion(component.ty));
            Slot { convention, ty: if in_memory { ty.map(Type::address) } else { ty } }
        };
        let is_output =
            |it: &Slot| it.convention.is_indirect_result() && self.is_passed_in_memory(it.convention);
        let mut results: Vec<_> = function.results.iter().map(slot).collect();
        let mut arguments = Vec::with_capacity(function.params.len());
        arguments.extend(results.extract_if(.., |it| is_output(it)));
        let error = function.error.as_ref().map(slot);
        arguments.extend(error.filter(is_output));
        let indirect_outputs = arguments.len();
        arguments.extend(function.params.iter().map(slot));
        let result_type = match results[..] {
            [] => Some(Type::void()),
            [Slot { ty: Some(only), .. }] if !matches!(only.kind(), TypeKind::Expansion(_)) => Some(only),
            _ => map_all(&results, |result| result.ty).map(Type::tuple),
        };
        let yields = function.yields.iter().map(slot).collect();
        CallSignature { function, arguments, indirect_outputs, results, yields, error, result_type }
    }

    /// Whether a value with this convention is an address. With opaque values, few are.
    pub fn is_passed_in_memory(self, convention: Convention) -> bool {
        use Convention::{In, InCxx, InGuaranteed, Out};
        convention.is_indirect()
            && !(self.module.options.opaque_values && matches!(convention, In | InGuaranteed | InCxx | Out))
    }
}
