//! Generic signatures.

use super::Type;

/// The position of a generic parameter: `τ_depth_index`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct GenericParam {
    /// Which parameter list, from the outside.
    pub depth: u32,
    /// The position in that list.
    pub index: u32,
    /// Whether it is declared with `each`.
    pub is_pack: bool,
}

/// One clause after `where`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Requirement {
    /// `T : Constraint`, for a protocol, a class, a layout or an inverse.
    Conforms(Type, Type),
    /// `T == U`.
    Same(Type, Type),
}

impl Requirement {
    /// The two sides.
    pub fn sides(self) -> (Type, Type) {
        let (Self::Conforms(left, right) | Self::Same(left, right)) = self;
        (left, right)
    }

    /// The same kind of requirement between other types.
    pub fn with_sides(self, left: Type, right: Type) -> Self {
        match self {
            Self::Conforms(..) => Self::Conforms(left, right),
            Self::Same(..) => Self::Same(left, right),
        }
    }
}

/// `<A, B where A : P><C>`.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct Signature {
    /// The parameters, a list for each depth. An integer parameter is under the specifier `let`.
    pub levels: Vec<Vec<Type>>,
    /// The requirements of all depths.
    pub requirements: Vec<Requirement>,
}

impl Signature {
    /// Whether there are no parameters.
    pub fn is_empty(&self) -> bool {
        self.levels.is_empty()
    }

    /// The parameters in the order of a substitution list.
    pub fn params(&self) -> impl Iterator<Item = Type> + '_ {
        self.levels.iter().flatten().map(|param| param.under("let").unwrap_or(*param))
    }
}
