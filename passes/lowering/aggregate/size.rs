//! How big the expansion of a type would be, found without expanding it.

use rustc_hash::FxHashMap;

use crate::ir::types::Type;
use crate::typing::{Field, FunctionTypes};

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

/// The fields that a copy or destroy of this type splits into; `None` if it must be done as a whole.
pub(super) fn separable_fields(types: FunctionTypes<'_>, ty: Type) -> Option<&[Field]> {
    let layout = types.layout(ty);
    let is_separable = layout.is_nontrivial() && layout.deinit == Some(false);
    is_separable.then(|| inline_fields(types, ty))?
}

/// The fields of a struct or a tuple.
fn inline_fields(types: FunctionTypes<'_>, ty: Type) -> Option<&[Field]> {
    let is_plain_value = types.layout(ty).reference == Some(false) && ty == ty.unwrapped();
    is_plain_value.then(|| types.fields(ty))?
}

/// Measures types, each distinct one once.
#[derive(Default)]
pub(super) struct Sizes(FxHashMap<Type, Size>);

impl Sizes {
    /// The size of a type that is known to be loadable, and so does not contain itself.
    pub fn of(&mut self, types: FunctionTypes, root: Type) -> Size {
        let mut pending = vec![(root, None::<Vec<Type>>)];
        while let Some((ty, contents)) = pending.pop() {
            match contents {
                Some(contents) => {
                    let size = self.combine(types, ty, &contents);
                    self.0.insert(ty, size);
                }
                None if self.0.contains_key(&ty) => {}
                None => {
                    let contents = stored_types(types, ty);
                    pending.push((ty, Some(contents.clone())));
                    pending.extend(contents.into_iter().map(|inner| (inner, None)));
                }
            }
        }
        self.0[&root]
    }

    fn combine(&self, types: FunctionTypes, ty: Type, contents: &[Type]) -> Size {
        let sizes = || contents.iter().map(|inner| self.0[inner]);
        let total = |measure: fn(Size) -> u32| sizes().map(measure).fold(0, u32::saturating_add);
        let scalars = if inline_fields(types, ty).is_some() {
            total(|size| size.scalars)
        } else if types.cases(ty).is_some() {
            sizes().map(|size| size.scalars).max().unwrap_or(0)
        } else {
            1
        };
        match separable_fields(types, ty) {
            Some(_) => {
                Size { scalars, leaves: total(|it| it.leaves), parts: total(|it| it.parts).saturating_add(1) }
            }
            None => Size { scalars, leaves: 1, parts: 1 },
        }
    }
}

fn stored_types(types: FunctionTypes, ty: Type) -> Vec<Type> {
    if let Some(fields) = inline_fields(types, ty) {
        return fields.iter().map(|field| field.ty).collect();
    }
    let cases = types.cases(ty);
    let payloads = cases.iter().flat_map(|cases| cases.iter()).filter_map(|case| case.payload);
    payloads.filter(|payload| payload.as_box().is_none()).collect()
}
