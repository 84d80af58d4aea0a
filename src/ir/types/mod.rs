//! Swift and SIL types, and the declarations that give them meaning.
//!
//! One representation serves two stages. A *parsed* type is what the text says, with every name a
//! [`TypeKind::Named`]. A *resolved* type comes from `typing`: it is canonical, so `==` is type equality.

mod attributes;
mod declarations;
mod display;
mod function;
mod generics;
mod memo;
mod ty;
mod walk;

pub use attributes::Attributes;
pub use declarations::{
    CaseDecl, Conformance, DeclKind, DeclSource, Declarations, Extension, FieldDecl, Modifiers, Syntax,
    TypeDecl,
};
pub use function::{Convention, FormalFunction, FunctionType, Parameter, Pattern, Representation};
pub use generics::{GenericParam, Requirement, Signature};
pub use memo::TypeMemo;
pub use ty::{BoxField, BoxType, Element, MetatypeRepr, Nominal, Origin, Type, TypeKind};

/// How deeply brackets and arrows may nest in the text. Work on a type recurses on its depth.
pub const MAX_NESTING: usize = 20_000;

/// The stack that a thread needs for input nested [`MAX_NESTING`] deep. Only what is used is ever touched.
pub const STACK_SIZE: usize = 1 << 30;

/// A pool whose threads have stacks of [`STACK_SIZE`].
pub(crate) fn deep_pool() -> rayon::ThreadPoolBuilder {
    rayon::ThreadPoolBuilder::new().stack_size(STACK_SIZE)
}

/// The greatest [`Type::depth`], in which an attribute is a level too.
pub const MAX_TYPE_DEPTH: usize = 2 * MAX_NESTING + 2;

/// Each item mapped, unless one fails. Types keep these lists for good, so it leaves no room to spare.
#[inline]
pub(crate) fn map_all<T, U>(items: &[T], mut map: impl FnMut(&T) -> Option<U>) -> Option<Vec<U>> {
    let mut mapped = Vec::with_capacity(items.len());
    for item in items {
        mapped.push(map(item)?);
    }
    Some(mapped)
}
