//! How big the expansion of a type would be, found without expanding it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::types::Type;
use crate::typing::{Case, Field, FunctionTypes, Layout};

/// The measures of a type. Each saturates, as a few declarations can nest into an astronomic type.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// The scalars that it stores, with an enum counted as its largest payload.
    pub scalars: u32,
    /// The parts at the ends of its expansion.
    pub leaves: u32,
    /// The parts at all levels of its expansion.
    pub parts: u32,
}

impl Size {
    fn plus(self, other: Self) -> Self {
        Self {
            scalars: self.scalars.saturating_add(other.scalars),
            leaves: self.leaves.saturating_add(other.leaves),
            parts: self.parts.saturating_add(other.parts),
        }
    }
}

/// The fields that a copy or destroy of this type splits into; `None` if it must be done as a whole.
pub(super) fn separable_fields(types: FunctionTypes<'_>, ty: Type, layout: Layout) -> Option<&[Field]> {
    is_separable(layout).then(|| inline_fields(types, ty, layout))?
}

fn is_separable(layout: Layout) -> bool {
    layout.is_nontrivial() && layout.deinit == Some(false)
}

/// The fields of a struct or a tuple.
fn inline_fields(types: FunctionTypes<'_>, ty: Type, layout: Layout) -> Option<&[Field]> {
    let is_plain_value = layout.reference == Some(false) && ty == ty.unwrapped();
    is_plain_value.then(|| types.fields(ty))?
}

/// What a type stores in place.
#[derive(Clone, Copy)]
enum Contents<'a> {
    Fields { fields: &'a [Field], is_separable: bool },
    Cases(&'a [Case]),
    Scalar,
}

impl<'a> Contents<'a> {
    fn of(types: FunctionTypes<'a>, ty: Type) -> Self {
        let layout = types.layout(ty);
        match inline_fields(types, ty, layout) {
            Some(fields) => Self::Fields { fields, is_separable: is_separable(layout) },
            None => types.cases(ty).map_or(Self::Scalar, Self::Cases),
        }
    }

    fn types(self) -> impl Iterator<Item = Type> {
        let (fields, cases): (&[Field], &[Case]) = match self {
            Self::Fields { fields, .. } => (fields, &[]),
            Self::Cases(cases) => (&[], cases),
            Self::Scalar => (&[], &[]),
        };
        let payloads =
            cases.iter().filter_map(|case| case.payload).filter(|payload| payload.as_box().is_none());
        fields.iter().map(|field| field.ty).chain(payloads)
    }
}

/// Measures types, each distinct one once.
#[derive(Default)]
pub(super) struct Sizes(FxHashMap<Type, Size>);

impl Sizes {
    /// The size of a type that is known to be loadable, and so does not contain itself.
    pub fn of(&mut self, types: FunctionTypes, root: Type) -> Size {
        let mut pending = SmallVec::<_, 8>::from([(root, None)]);
        while let Some((ty, contents)) = pending.pop() {
            match contents {
                Some(contents) => _ = self.0.insert(ty, self.combine(contents)),
                None if self.0.contains_key(&ty) => {}
                None => {
                    let contents = Contents::of(types, ty);
                    pending.push((ty, Some(contents)));
                    contents.types().for_each(|inner| pending.push((inner, None)));
                }
            }
        }
        self.0[&root]
    }

    fn combine(&self, contents: Contents) -> Size {
        let sizes = contents.types().map(|inner| self.0[&inner]);
        let whole = |scalars| Size { scalars, leaves: 1, parts: 1 };
        match contents {
            Contents::Fields { is_separable, .. } => {
                let total = sizes.fold(Size { scalars: 0, leaves: 0, parts: 1 }, Size::plus);
                if is_separable { total } else { whole(total.scalars) }
            }
            Contents::Cases(_) => whole(sizes.map(|size| size.scalars).max().unwrap_or(0)),
            Contents::Scalar => whole(1),
        }
    }
}
