//! Choosing the instruction that retains or releases a value, in a function without ownership.

use crate::ir::types::{FunctionType, Representation, Type};
use crate::ir::{Form, Opcode, Value};
use crate::transform::Builder;
use crate::typing::{FunctionTypes, Layout};

/// A change to the reference counts in a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Count {
    pub is_retain: bool,
    is_nonatomic: bool,
}

impl Count {
    pub const RETAIN: Self = Self { is_retain: true, is_nonatomic: false };
    pub const RELEASE: Self = Self { is_retain: false, is_nonatomic: false };

    /// The same change, as atomic as the instruction that it stands for.
    pub fn like(self, form: Form) -> Self {
        Self { is_nonatomic: form.has_attribute("nonatomic"), ..self }
    }

    /// The instruction that makes the change to a whole value; `None` if there is nothing to count.
    pub fn form(self, types: FunctionTypes, ty: Option<Type>) -> Option<Form> {
        self.form_for(ty.map(|ty| (ty.object(), types.layout(ty))))
    }

    /// As [`form`](Self::form), given the type of an object with its layout.
    pub fn form_for(self, known: Option<(Type, Layout)>) -> Option<Form> {
        let (retain, release) = match known {
            Some((_, layout)) if layout.is_trivial() => return None,
            Some((ty, _)) if ty.as_function().is_some_and(borrows_its_context) => return None,
            Some((ty, _)) if ty.under("@sil_unowned").is_some() => {
                (Opcode::UnownedRetain, Opcode::UnownedRelease)
            }
            Some((_, layout)) if layout.is_reference() => (Opcode::StrongRetain, Opcode::StrongRelease),
            // These suit every type, so an unknown one is no obstacle.
            _ => (Opcode::RetainValue, Opcode::ReleaseValue),
        };
        let form = Form::unary(if self.is_retain { retain } else { release });
        Some(if self.is_nonatomic { form.with_leading_attribute("nonatomic") } else { form })
    }

    /// Makes the change to a whole value.
    pub fn emit(self, builder: &mut Builder, types: FunctionTypes, value: Value, ty: Option<Type>) {
        if let Some(form) = self.form(types, ty) {
            builder.emit(form, &[value]);
        }
    }
}

/// Whoever made a `@noescape` closure keeps its context alive. A block is an object, and is always counted.
fn borrows_its_context(closure: &FunctionType) -> bool {
    closure.is_noescape() && closure.representation() == Representation::Thick
}
