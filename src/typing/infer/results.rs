//! The type of an instruction's result, from the instruction and the types of its operands.

use crate::ir::types::{BoxType, Convention, MAX_TYPE_DEPTH, Parameter, Type, TypeKind};
use crate::ir::{Definition, Form, Function, Opcode, ResultRule, Value};
use crate::sym;
use crate::typing::FunctionTypes;
use crate::typing::evidence::split_reference;

/// Gives the type of an operand.
pub(super) type TypeOf<'a> = dyn Fn(Value) -> Option<Type> + 'a;

/// Lowering may or may not replace an opaque type by its underlying type, which the text doesn't name.
fn is_sure_result(ty: &Type) -> bool {
    !ty.has_opaque_type() && ty.depth() <= MAX_TYPE_DEPTH
}

impl FunctionTypes<'_> {
    pub(super) fn result_type(self, function: &Function, value: Value, type_of: &TypeOf<'_>) -> Option<Type> {
        let Definition::Result(inst, index) = function.definition(value) else { return None };
        let (form, operands) = (function.form(inst), function.operands(inst));
        let first = || self.resolve(form.first_type()?);
        let last = || self.resolve(form.last_type()?);
        match form.opcode().row().result {
            ResultRule::Nothing => None,
            ResultRule::First => first(),
            ResultRule::Last => last(),
            ResultRule::FirstAddress => first().map(Type::address),
            ResultRule::LastAddress => last().map(Type::address),
            ResultRule::Operand(position) => type_of(*operands.get(usize::from(position))?),
            ResultRule::Pointee => type_of(*operands.first()?).map(Type::object),
            ResultRule::Fixed(text) => self.resolve_text(text),
            ResultRule::Custom | ResultRule::Many => {
                self.custom_result(form, operands, index as usize, type_of).filter(is_sure_result)
            }
        }
    }

    /// Tells the type of the field that a new projection gives, which spares looking it up by its name.
    pub fn note_projection(self, function: &Function, result: Value, field: Type) {
        if is_sure_result(&field) {
            function.type_memo(result).set(Some(field));
        }
    }

    fn custom_result(
        self,
        form: Form,
        operands: &[Value],
        index: usize,
        type_of: &TypeOf<'_>,
    ) -> Option<Type> {
        let written = || self.resolve(form.last_type()?);
        match form.opcode() {
            Opcode::Unknown => None,
            Opcode::Apply => self.callee_signature(form)?.result_type,
            Opcode::BeginApply => self.coroutine_result(form, index),
            Opcode::PartialApply => self.closure_type(form),
            Opcode::EndApply => written().or_else(|| Some(Type::void())),
            Opcode::Tuple if form.first_type().is_some() => written(),
            Opcode::Tuple => {
                operands.iter().map(|it| type_of(*it)).collect::<Option<Vec<_>>>().map(Type::tuple)
            }
            Opcode::InitExistentialAddr => {
                self.lower_opaque(self.resolve_formal(form.last_type()?)?).map(Type::address)
            }
            Opcode::UnconditionalCheckedCast => {
                self.lower(self.resolve_formal(form.formal_types().next_back()?)?)
            }
            Opcode::BeginCowMutation if index == 0 => Some(Type::builtin("Int1")),
            Opcode::DifferentiableFunctionExtract | Opcode::LinearFunctionExtract if form.has_word("as") => {
                written()
            }
            _ => {
                let operand = type_of(*operands.first()?)?;
                let key = (self.key(operand), form, index);
                *self.module.projections.get_or(key, || self.result_from_operand(form, operand, index))
            }
        }
    }

    /// The result of an instruction that projects from, wraps or unwraps its first operand.
    fn result_from_operand(self, form: Form, operand: Type, index: usize) -> Option<Type> {
        let member = || Some(split_reference(form.decls().next()?.as_str())?.1.into());
        let position = || form.number()?.parse::<usize>().ok();
        let element =
            |index: usize| Some(operand.unwrapped().as_tuple()?.get(index)?.ty.in_category_of(operand));
        let under = |attribute| operand.object().under(attribute);
        let part = match form.opcode() {
            Opcode::StructExtract | Opcode::StructElementAddr => self.field_type(operand, member()?),
            Opcode::DestructureStruct => Some(self.fields(operand)?.get(index)?.ty),
            Opcode::TupleExtract | Opcode::TupleElementAddr => return element(position()?),
            Opcode::DestructureTuple => return element(index),
            Opcode::UncheckedEnumData | Opcode::InitEnumDataAddr | Opcode::UncheckedTakeEnumDataAddr => {
                self.payload_type(operand, member()?)
            }
            Opcode::RefElementAddr => return self.field_type(operand, member()?).map(Type::address),
            Opcode::ProjectBox => return Some(self.fields(operand)?.get(position()?)?.ty.address()),
            Opcode::ProjectBlockStorage => return under("@block_storage").map(Type::address),
            Opcode::LoadWeak | Opcode::StrongCopyWeakValue => return under("@sil_weak"),
            Opcode::LoadUnowned | Opcode::StrongCopyUnownedValue => return under("@sil_unowned"),
            Opcode::StrongCopyUnmanagedValue => return under("@sil_unmanaged"),
            _ => return self.converted_operand(form, operand),
        }?;
        // The fields and payloads of a wrapped value are wrapped too.
        Some(if under("@moveOnly").is_some() { self.wrapped(part)? } else { part }.in_category_of(operand))
    }

    fn converted_operand(self, form: Form, operand: Type) -> Option<Type> {
        match form.opcode() {
            Opcode::BeginCowMutation | Opcode::Vector => Some(operand),
            Opcode::UnownedCopyValue => Some(operand.attributed(sym!("@sil_unowned"))),
            Opcode::WeakCopyValue => Some(operand.attributed(sym!("@sil_weak"))),
            Opcode::CopyableToMoveonlywrapper | Opcode::CopyableToMoveonlywrapperAddr => {
                Some(operand.unwrapped().attributed(sym!("@moveOnly")).in_category_of(operand))
            }
            Opcode::MoveonlywrapperToCopyable | Opcode::MoveonlywrapperToCopyableAddr => {
                Some(operand.unwrapped().in_category_of(operand))
            }
            Opcode::MoveonlywrapperToCopyableBox => {
                let mut layout: BoxType = operand.as_box()?.clone();
                layout.fields.iter_mut().for_each(|field| field.ty = field.ty.unwrapped());
                Some(TypeKind::Box(Box::new(layout)).into())
            }
            Opcode::VectorBaseAddr => match operand.object().kind() {
                TypeKind::Builtin { args, .. } => self.lower_opaque(*args.get(1)?).map(Type::address),
                _ => None,
            },
            _ => differentiation_result(form, operand),
        }
    }

    /// A type under `@moveOnly`, unless it is noncopyable already.
    fn wrapped(self, ty: Type) -> Option<Type> {
        Some(if self.layout(ty).copyable? { ty.attributed(sym!("@moveOnly")) } else { ty })
    }

    /// A `begin_apply` gives the yields, a token, and for `@yield_once_2` the address of its frame.
    fn coroutine_result(self, form: Form, index: usize) -> Option<Type> {
        let yields = &self.callee_signature(form)?.yields;
        match index.checked_sub(yields.len()) {
            None => yields[index].ty,
            Some(0) => Some(Type::builtin("SILToken")),
            Some(_) => Some(Type::builtin("SILToken").address()),
        }
    }

    /// The type of the closure that a `partial_apply` makes.
    fn closure_type(self, form: Form) -> Option<Type> {
        let callee = self.resolve(form.last_type()?)?.as_function()?;
        let args = if form.substitutions().is_some() { self.substitutions(form)?.as_list()? } else { &[] };
        let mut closure = self.specialize(callee, args)?;
        let captured = form.operand_count().checked_sub(1)?;
        closure.params.truncate(closure.params.len().checked_sub(captured)?);
        let is_replaced = |it: &str| {
            ["@convention", "@callee_", "@pseudogeneric"].iter().any(|start| it.starts_with(start))
        };
        let has = |name| form.has_attribute(name);
        let added = [
            Some(if has("callee_guaranteed") { sym!("@callee_guaranteed") } else { sym!("@callee_owned") }),
            has("on_stack").then(|| sym!("@noescape")),
            has("isolated_any").then(|| sym!("@isolated(any)")),
        ];
        closure.attributes =
            closure.attributes.without(is_replaced).with(added.into_iter().flatten()).sorted();
        for result in &mut closure.results {
            match result.convention {
                Convention::UnownedInnerPointer => *result = Parameter::new([], result.ty),
                Convention::Autoreleased => *result = result.with_convention("@owned"),
                _ => {}
            }
        }
        Some(closure.into())
    }
}

/// The types of derivatives depend on conformances to `Differentiable`, and are left to their uses.
fn differentiation_result(form: Form, operand: Type) -> Option<Type> {
    let mut function = operand.as_function()?.clone();
    match form.opcode() {
        Opcode::DifferentiableFunction => {
            for (list, components) in
                [("parameters", &mut function.params), ("results", &mut function.results)]
            {
                let listed = form.attributes().find(|attribute| attribute.starts_with(list))?;
                for (index, component) in components.iter_mut().enumerate() {
                    if !listed.split(' ').any(|word| word.parse() == Ok(index)) {
                        let marks = [&[sym!("@noDerivative")], &*component.attributes].concat();
                        *component = Parameter::new(marks, component.ty);
                    }
                }
            }
            function.attributes = function.attributes.with([sym!("@differentiable(reverse)")]).sorted();
        }
        Opcode::DifferentiableFunctionExtract | Opcode::LinearFunctionExtract
            if form.has_attribute("original") =>
        {
            function.attributes = function.attributes.without(|it| it.starts_with("@differentiable"));
            for component in function.params.iter_mut().chain(&mut function.results) {
                component.attributes = component.attributes.without(|it| it == "@noDerivative");
            }
        }
        _ => return None,
    }
    Some(function.into())
}
