//! How the type of a value prints.

use super::input_positions;
use crate::ir::types::{Element, Type, TypeKind};
use crate::ir::{Function, ResultRule, Value, WrittenType};
use crate::typing::FunctionTypes;

impl<'a> FunctionTypes<'a> {
    /// The type of a value as it prints. Where the text has it, the compiler's own spelling is kept.
    pub fn spelling(self, function: &Function, value: Value) -> Option<WrittenType> {
        Some(match spelled_at_source(function, value) {
            Some((written, is_address)) if written.is_address() == is_address => written,
            Some((written, true)) => self.written(&["*", written.text()].concat()),
            Some((written, false)) => self.written(&written.text()[1..]),
            None => {
                let mut ty = self.value_type(function, value)?;
                if ty.has_archetype() {
                    ty =
                        self.anonymous_params(function).iter().fold(ty, |ty, param| parenthesize(ty, *param));
                }
                self.spell(ty)
            }
        })
    }

    /// A type as the compiler would spell it. It is [`WrittenType::of`], remembered.
    pub fn spell(self, ty: Type) -> WrittenType {
        *self.module.spellings.get_or(ty, || self.written(&ty.to_string()))
    }

    /// The parameters declared as `some P`. Only the way that their members are printed gives them away.
    fn anonymous_params(self, function: &Function) -> &'a [Type] {
        self.module.anonymous_params.get_or(function.name(), || {
            let is_anonymous = |param: &Type| {
                let member = format!("({param}).");
                let mut types = function.insts().flat_map(|inst| function.form(inst).written_types());
                member.starts_with("(τ") && types.any(|ty| ty.text().contains(&member))
            };
            self.generic_signature().into_iter().flat_map(|it| it.params()).filter(is_anonymous).collect()
        })
    }
}

/// `ty` with each `param.Member` as `(param).Member`.
fn parenthesize(ty: Type, param: Type) -> Type {
    match *ty.kind() {
        TypeKind::Member { base, name } if base == param => {
            TypeKind::Member { base: TypeKind::Tuple(vec![Element { label: None, ty: base }]).into(), name }
                .into()
        }
        _ if ty.has_archetype() => {
            ty.map_free_children(|child| Some(parenthesize(child, param))).unwrap_or(ty)
        }
        _ => ty,
    }
}

/// The written type that a value's comes from through a few copies and loads, and whether it is an address.
fn spelled_at_source(function: &Function, mut value: Value) -> Option<(WrittenType, bool)> {
    use ResultRule::{First, FirstAddress, Last, LastAddress, Operand, Pointee};
    const MAX_STEPS: usize = 16;
    let mut is_loaded = false;
    for _ in 0..MAX_STEPS {
        let (written, is_address) = if let Some(written) = function.written_type(value) {
            (written, false)
        } else {
            let inst = function.defining_inst(value)?;
            let (rule, mut types) = (function.opcode(inst).row().result, function.form(inst).types());
            match rule {
                First | FirstAddress => (types.next()?, rule == FirstAddress),
                Last | LastAddress => (types.next_back()?, rule == LastAddress),
                Operand(_) | Pointee => {
                    is_loaded |= rule == Pointee;
                    value = *function.operands(inst).get(input_positions(function, inst).start)?;
                    continue;
                }
                _ => return None,
            }
        };
        return Some((written, !is_loaded && (is_address || written.is_address())));
    }
    None
}
