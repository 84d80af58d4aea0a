//! Existentials that are opened more than once.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::{Dominators, Facts};
use crate::ir::types::{Convention, Parameter, Type};
use crate::ir::{Block, Form, Function, InstId, LocalType, Opcode, Symbol, Value, WrittenType};
use crate::sym;

/// The form of an opening, with a fixed name for the type that it defines.
pub(super) fn anonymous_form(form: Form) -> Form {
    form.opened_type()
        .map_or(form, |uuid| renamed_form(form, uuid, sym!("00000000-0000-0000-0000-000000000000")))
}

fn renamed_form(form: Form, from: Symbol, to: Symbol) -> Form {
    form.map_types(|ty| ty.with_opened_type_renamed(from, to))
}

/// The opened types whose definitions were merged into others.
///
/// Whatever mentions such a type is dominated by its definition, so it can be retyped as the walk gets there.
#[derive(Default)]
pub(super) struct Renames(FxHashMap<Symbol, Symbol>);

impl Renames {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn extend(&mut self, rename: Option<(Symbol, Symbol)>) {
        self.0.extend(rename);
    }

    pub(super) fn apply_to_block(&self, function: &mut Function, block: Block) {
        self.apply_to_arguments(function, block);
        function
            .block_insts(block)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|inst| self.apply(function, inst));
    }

    #[inline]
    pub(super) fn apply_to_arguments(&self, function: &mut Function, block: Block) {
        if !self.is_empty() {
            for index in 0..function.arguments(block).len() {
                self.retype(function, function.arguments(block)[index].value);
            }
        }
    }

    #[inline]
    pub(super) fn apply(&self, function: &mut Function, inst: InstId) {
        if !self.is_empty() {
            self.retype_inst(function, inst);
        }
    }

    fn retype_inst(&self, function: &mut Function, inst: InstId) {
        let form = function.form(inst);
        if form
            .local_types()
            .iter()
            .any(|local| matches!(local, LocalType::Opened(it) if self.0.contains_key(it)))
        {
            function.set_form(inst, form.map_types(|ty| self.renamed(ty)));
        }
        let undefs = function.operands(inst).iter().filter(|&&operand| function.is_undef(operand));
        let values: SmallVec<Value, 2> = undefs.chain(function.results(inst)).copied().collect();
        values.into_iter().for_each(|value| self.retype(function, value));
    }

    /// This also forgets an inferred type, which may have come from a renamed one.
    fn retype(&self, function: &mut Function, value: Value) {
        function.set_written_type(value, function.written_type(value).map(|ty| self.renamed(ty)));
    }

    fn renamed(&self, ty: WrittenType) -> WrittenType {
        ty.local_types().fold(ty, |ty, local| match local {
            LocalType::Opened(from) => {
                self.0.get(&from).map_or(ty, |&to| ty.with_opened_type_renamed(from, to))
            }
            LocalType::DynamicSelf => ty,
        })
    }
}

/// Lets a call on an existential parameter reuse the opening and the method of an earlier one, if the
/// parameter is never changed. Returns the number of such calls. Their own openings are left for `dce`.
pub(super) fn redirect_calls(function: &mut Function, facts: &Facts) -> usize {
    let constant = constant_parameters(function, facts);
    if constant.is_empty() {
        return 0;
    }
    let dominators = facts.get::<Dominators>(function);
    let insts = dominators.preorder().iter().flat_map(|&block| function.block_insts(block));
    let calls: Vec<WitnessCall> = insts.filter_map(|inst| WitnessCall::of(function, facts, inst)).collect();
    let mut first_calls: FxHashMap<(Value, Option<Symbol>), WitnessCall> = FxHashMap::default();
    let mut redirected = 0;
    for call in calls.into_iter().filter(|call| constant.contains(&call.existential)) {
        let lookup = function.form(call.method);
        let first = first_calls.entry((call.existential, lookup.decls().next())).or_insert(call);
        let is_same_lookup = renamed_form(lookup, call.uuid, first.uuid) == function.form(first.method);
        if !is_same_lookup || !dominators.strictly_dominates(function, first.method, call.inst) {
            *first = call;
        } else if first.uuid != call.uuid {
            call.redirect(function, first);
            redirected += 1;
        }
    }
    redirected
}

/// The parameters in memory that neither this function nor any other changes during the call.
fn constant_parameters(function: &Function, facts: &Facts) -> FxHashSet<Value> {
    let own_type = || facts.types.resolve(function.header().ty)?.as_function();
    let entry =
        function.entry().filter(|&it| function.argument_values(it).any(|it| is_only_opened(function, it)));
    let Some((entry, own_type)) = entry.and_then(|entry| Some((entry, own_type()?))) else {
        return FxHashSet::default();
    };
    let parameters = function.argument_values(entry).rev().zip(own_type.params.iter().rev());
    let is_constant = |(value, parameter): &(Value, &Parameter)| {
        matches!(parameter.convention, Convention::In | Convention::InGuaranteed)
            && is_only_opened(function, *value)
    };
    parameters.filter(is_constant).map(|(value, _)| value).collect()
}

/// Whether a parameter is only opened for reading, and perhaps destroyed after that.
fn is_only_opened(function: &Function, parameter: Value) -> bool {
    let is_reading = |user| match function.opcode(user) {
        Opcode::OpenExistentialAddr => function.form(user).has_word("immutable_access"),
        opcode => matches!(opcode, Opcode::DebugValue | Opcode::DestroyAddr),
    };
    function.is_used(parameter) && function.users(parameter).all(is_reading)
}

/// A call of a protocol method that uses its opened type for `self` alone.
#[derive(Clone, Copy)]
struct WitnessCall {
    inst: InstId,
    method: InstId,
    existential: Value,
    opened: Value,
    uuid: Symbol,
}

impl WitnessCall {
    fn of(function: &Function, facts: &Facts, inst: InstId) -> Option<Self> {
        let call = function.apply_site(inst).filter(|call| call.form.opcode() == Opcode::Apply)?;
        let defined_by =
            |value, opcode| function.defining_inst(value).filter(|&it| function.opcode(it) == opcode);
        let method = defined_by(call.callee, Opcode::WitnessMethod)?;
        let opened = *call.arguments.last()?;
        let opening = defined_by(opened, Opcode::OpenExistentialAddr)?;
        let (existential, uuid) = (function.operands(opening)[0], function.form(opening).opened_type()?);
        let signature = facts.types.callee_signature(call.form)?;
        let others = signature.arguments.iter().rev().skip(1).map(|slot| slot.ty);
        let is_self_alone =
            !others.chain([signature.result_type]).any(|ty| ty.is_none_or(Type::has_opened_type))
                && function.form(method).local_types() == [LocalType::Opened(uuid)];
        is_self_alone.then_some(Self { inst, method, existential, opened, uuid })
    }

    fn redirect(&self, function: &mut Function, to: &Self) {
        let mut operands = function.operand_uses(self.inst);
        if let (Some(callee), Some(receiver), Some(method)) =
            (operands.next(), operands.next_back(), function.result(to.method))
        {
            function.set_operand(callee, method);
            function.set_operand(receiver, to.opened);
            function.set_form(self.inst, renamed_form(function.form(self.inst), self.uuid, to.uuid));
        }
    }
}
