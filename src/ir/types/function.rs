//! Function types, formal and lowered.

use super::{Attributes, Element, Signature, Type, TypeKind};
use crate::ir::Symbol;

/// How a parameter, result or yield is passed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[expect(missing_docs, reason = "each is named after its attribute")]
pub enum Convention {
    /// Written without an attribute: trivial, or valid only at the moment of the call.
    Unowned,
    Owned,
    Guaranteed,
    UnownedInnerPointer,
    Autoreleased,
    In,
    InGuaranteed,
    InCxx,
    Inout,
    InoutAliasable,
    /// `@out`, and `@error_indirect`.
    Out,
    GuaranteedAddress,
    PackOwned,
    PackGuaranteed,
    PackInout,
    PackOut,
}

impl Convention {
    /// The convention that an attribute such as `@owned` stands for.
    pub fn from_attribute(attribute: &str) -> Option<Self> {
        Some(match attribute {
            "@unowned" => Self::Unowned,
            "@owned" | "@error" => Self::Owned,
            "@guaranteed" => Self::Guaranteed,
            "@unowned_inner_pointer" => Self::UnownedInnerPointer,
            "@autoreleased" => Self::Autoreleased,
            "@in" | "@in_constant" => Self::In,
            "@in_guaranteed" => Self::InGuaranteed,
            "@in_cxx" => Self::InCxx,
            "@inout" => Self::Inout,
            "@inout_aliasable" => Self::InoutAliasable,
            "@out" | "@error_indirect" => Self::Out,
            "@guaranteed_address" | "@guaranteed_addr" => Self::GuaranteedAddress,
            "@pack_owned" => Self::PackOwned,
            "@pack_guaranteed" => Self::PackGuaranteed,
            "@pack_inout" => Self::PackInout,
            "@pack_out" => Self::PackOut,
            "@error_unowned" => Self::Unowned,
            _ => return None,
        })
    }

    /// Whether the value is passed in memory.
    pub fn is_indirect(self) -> bool {
        use Convention::{Autoreleased, Guaranteed, Owned, Unowned, UnownedInnerPointer};
        !matches!(self, Unowned | Owned | Guaranteed | UnownedInnerPointer | Autoreleased)
    }

    /// Whether the callee takes over the argument.
    pub fn is_consumed(self) -> bool {
        matches!(self, Self::Owned | Self::In | Self::PackOwned)
    }

    /// Whether the caller keeps the argument alive and unchanged during the call.
    pub fn is_guaranteed(self) -> bool {
        matches!(self, Self::Guaranteed | Self::InGuaranteed | Self::PackGuaranteed)
    }

    /// Whether the callee may change the argument in place.
    pub fn is_inout(self) -> bool {
        matches!(self, Self::Inout | Self::InoutAliasable | Self::PackInout)
    }

    /// Whether this is a result that the callee writes to memory that the caller passes.
    pub fn is_indirect_result(self) -> bool {
        matches!(self, Self::Out | Self::PackOut)
    }
}

/// A parameter, result, yield or error of a lowered function type.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Parameter {
    /// Its attributes as they print, the convention's among them.
    pub attributes: Attributes,
    /// The convention that the attributes name.
    pub convention: Convention,
    /// The object type, also when it is passed in memory.
    pub ty: Type,
}

impl Parameter {
    /// A parameter whose convention is the last that `attributes` name.
    pub fn new(attributes: impl IntoIterator<Item = Symbol>, ty: Type) -> Self {
        Self::marked(attributes.into_iter().collect(), ty)
    }

    /// The same, from attributes that are interned already.
    pub fn marked(attributes: Attributes, ty: Type) -> Self {
        Self { attributes, convention: attributes.0.convention, ty }
    }

    /// The same, of another type.
    pub fn with_type(&self, ty: Type) -> Self {
        Self { ty, ..*self }
    }

    /// The same, with its convention replaced by that of `attribute`, such as `@inout_aliasable`.
    pub fn with_convention(&self, attribute: &str) -> Self {
        let others = self.attributes.without(|other| Convention::from_attribute(other).is_some());
        Self::marked(others.with([attribute.into()]), self.ty)
    }

    /// Whether it has an attribute such as `@sil_isolated`.
    pub fn has_attribute(&self, attribute: &str) -> bool {
        self.attributes.has(attribute)
    }
}

/// The `@substituted <signature> ... for <args>` of a function type.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Pattern {
    /// The signature in whose terms the parameters and results are written.
    pub signature: Signature,
    /// What its parameters stand for.
    pub args: Vec<Type>,
}

/// What a function value consists of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Representation {
    /// A function pointer and a context.
    Thick,
    /// An Objective-C block.
    Block,
    /// Only a function pointer: `thin`, `method`, `witness_method`, `c` and so on.
    Thin,
}

/// A lowered function type.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct FunctionType {
    /// `@convention(thin)`, `@async` and so on, in printing order.
    pub attributes: Attributes,
    /// The signature that a call supplies arguments for.
    pub signature: Signature,
    /// The pattern, if it is `@substituted`.
    pub pattern: Option<Box<Pattern>>,
    /// The parameters, without indirect results.
    pub params: Vec<Parameter>,
    /// Attributes of the results as a whole, such as `@lifetime(copy 0)`.
    pub result_attributes: Attributes,
    /// What a coroutine yields.
    pub yields: Vec<Parameter>,
    /// The direct and indirect results.
    pub results: Vec<Parameter>,
    /// What it throws.
    pub error: Option<Parameter>,
}

impl FunctionType {
    /// Whether it has an attribute such as `@noescape`.
    pub fn has_attribute(&self, attribute: &str) -> bool {
        self.attributes.has(attribute)
    }

    /// The name in `@convention(name)`.
    pub fn convention_name(&self) -> Option<&'static str> {
        self.attributes.0.convention_name
    }

    /// What a value of this type consists of.
    pub fn representation(&self) -> Representation {
        self.attributes.0.representation
    }

    /// How a call passes the function value itself.
    pub fn callee_convention(&self) -> Convention {
        if self.has_attribute("@callee_guaranteed") {
            Convention::Guaranteed
        } else if self.has_attribute("@callee_owned") {
            Convention::Owned
        } else {
            Convention::Unowned
        }
    }

    /// Whether it is `@noescape`.
    pub fn is_noescape(&self) -> bool {
        self.attributes.0.is_noescape
    }

    /// Whether it is `@async`.
    pub fn is_async(&self) -> bool {
        self.attributes.0.is_async
    }

    /// Whether it is called with `begin_apply`.
    pub fn is_coroutine(&self) -> bool {
        self.attributes.0.is_coroutine
    }

    /// The parameters, yields, results and error.
    pub fn components(&self) -> impl Iterator<Item = &Parameter> {
        self.params.iter().chain(&self.yields).chain(&self.results).chain(&self.error)
    }

    /// The same function with the type of each of its [`components`](Self::components) replaced.
    pub fn map_components(&self, mut map: impl FnMut(Type) -> Option<Type>) -> Option<Self> {
        let mut mapped = self.clone();
        let Self { params, yields, results, error, .. } = &mut mapped;
        for component in params.iter_mut().chain(yields).chain(results).chain(error) {
            component.ty = map(component.ty)?;
        }
        Some(mapped)
    }
}

impl From<FunctionType> for Type {
    fn from(function: FunctionType) -> Self {
        TypeKind::Function(Box::new(function)).into()
    }
}

/// A Swift function type, or any function type as parsed.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct FormalFunction {
    /// `@Sendable`, `@convention(c)` and so on.
    pub attributes: Attributes,
    /// Its generic signature.
    pub signature: Signature,
    /// The pattern of a parsed `@substituted` type.
    pub pattern: Option<Box<Pattern>>,
    /// The parameters, each under its specifiers.
    pub params: Vec<Element>,
    /// Whether it is `async`.
    pub is_async: bool,
    /// Whether it `throws`.
    pub throws: bool,
    /// The type in `throws(E)`.
    pub thrown: Option<Type>,
    /// The result.
    pub result: Type,
}

impl FormalFunction {
    /// What a value of this type consists of.
    pub fn representation(&self) -> Representation {
        self.attributes.0.representation
    }
}

impl From<FormalFunction> for Type {
    fn from(function: FormalFunction) -> Self {
        TypeKind::FormalFunction(Box::new(function)).into()
    }
}
