//! Replacing boxes by addresses in one function.

use smallvec::SmallVec;

use super::Candidate;
use super::callees::Callees;
use super::lifetime::Slot;
use super::noncopyable::hoist_checks;
use super::plan::{Job, PromotedParameter};
use super::uses::{Holder, Uses};
use crate::analysis::{Cfg, Facts};
use crate::ir::{Form, Function, InstId, Opcode, Piece, Token, Traits, Use, Value, WrittenType};
use crate::transform::Builder;
use crate::transform::stack_nesting::{LifetimeEnd, repair_stack_nesting};
use crate::typing::FunctionTypes;

/// How many boxes were promoted in a function, and how many deallocations had to be delayed for them.
#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub promoted: usize,
    pub delayed: usize,
}

pub(super) fn carry_out(function: &mut Function, facts: &Facts, job: &Job, callees: &Callees) -> Tally {
    function.clear_other_spellings();
    for promoted in &job.parameters {
        if let Some(summary) = callees.summary(promoted.parameter) {
            promote_parameter(function, promoted, &summary.uses);
        }
    }
    let tally = promote_boxes(function, facts, job.boxes.iter().copied());
    job.sites.iter().for_each(|&(site, reference)| call_specialization(function, site, reference));
    tally
}

fn promote_parameter(function: &mut Function, promoted: &PromotedParameter, uses: &Uses) {
    let (Some(entry), Some(address)) = (function.entry(), promoted.parameter.value(function)) else { return };
    function.set_written_type(address, Some(WrittenType::of(promoted.address_type)));
    let markers = function.argument_attributes_mut(entry, promoted.parameter.index);
    markers.retain(|marker| !matches!(marker.as_str(), "owned" | "guaranteed" | "unowned"));
    for &operand in &uses.of_box {
        let user = function.user(operand);
        if is_plain_debug_value(function.form(user)) {
            let form = Form::build(Opcode::DebugValue).tokens(function.form(user).tokens());
            let form = form.comma().word("expr").word("op_deref").finish();
            Builder::before(function, user).emit(form, &[address]);
        }
    }
    replace_box(function, uses, address);
    let check = if promoted.is_mutable { "consumable_and_assignable" } else { "no_consume_or_assign" };
    hoist_checks(function, address, check);
}

pub(super) fn promote_boxes<'c>(
    function: &mut Function,
    facts: &Facts,
    boxes: impl ExactSizeIterator<Item = &'c Candidate>,
) -> Tally {
    let promoted = boxes.len();
    if promoted == 0 {
        return Tally::default();
    }
    function.clear_other_spellings();
    let cfg = facts.get::<Cfg>(function);
    let mut addresses = SmallVec::<_, 4>::with_capacity(promoted);
    for candidate in boxes {
        let Ok(slot) = &candidate.slot else { continue };
        let (stack, address) = allocate(function, facts.types, candidate, slot);
        let needs_destroying = !facts.types.layout(slot.ty).is_trivial();
        for &release in &slot.final_releases {
            let contents =
                (needs_destroying && function.opcode(release) != Opcode::DeallocBox).then_some(address);
            if let Some(operand) = released_box(function, &candidate.uses, release) {
                if let Some(contents) = contents {
                    Builder::before(function, release).unary(Opcode::DestroyAddr, contents);
                }
                function.set_form(release, Form::unary(Opcode::DeallocStack));
                function.set_operand(operand, stack);
                continue;
            }
            for end in LifetimeEnd::following(function, release) {
                let mut builder = end.builder(function, &cfg);
                if let Some(contents) = contents {
                    builder.unary(Opcode::DestroyAddr, contents);
                }
                builder.unary(Opcode::DeallocStack, stack);
            }
        }
        addresses.push((candidate, address));
    }
    for (candidate, address) in addresses {
        replace_box(function, &candidate.uses, address);
        function.erase(candidate.alloc);
        hoist_checks(function, address, "consumable_and_assignable");
    }
    Tally { promoted, delayed: repair_stack_nesting(function, facts) }
}

/// The operand of an instruction that only releases the box, and so can become its `dealloc_stack`.
fn released_box(function: &Function, uses: &Uses, release: InstId) -> Option<Use> {
    use Opcode::{DeallocBox, DestroyValue, ReleaseValue, StrongRelease};
    let is_plain =
        matches!(function.opcode(release), DestroyValue | StrongRelease | ReleaseValue | DeallocBox);
    let operand = function.operand_uses(release).next();
    operand.filter(|&operand| is_plain && uses.holder(function, operand) == Some(Holder::Box))
}

/// Inserts the `alloc_stack`. Returns it, and the address that stands for the box's field.
fn allocate(
    function: &mut Function,
    types: FunctionTypes,
    candidate: &Candidate,
    slot: &Slot,
) -> (Value, Value) {
    let users = || candidate.uses.of_box.iter().map(|&operand| function.form(function.user(operand)));
    let form = stack_form(function.form(candidate.alloc), users(), slot, types.spell(slot.ty));
    let uninitialized = users().find(|form| form.opcode() == Opcode::MarkUninitialized);
    let mut builder = Builder::before(function, candidate.alloc);
    let stack = builder.value(form, &[]);
    let address = uninitialized.map_or(stack, |mark| builder.value(mark, &[stack]));
    let address_type = Some(types.spell(slot.ty.address()));
    function.set_written_type(stack, address_type);
    function.set_written_type(address, address_type);
    (stack, address)
}

/// The `alloc_stack` with the flags and the variable of an `alloc_box` and its users.
fn stack_form(
    alloc: Form,
    mut users: impl Iterator<Item = Form> + Clone,
    slot: &Slot,
    ty: WrittenType,
) -> Form {
    let is_scope = |form: &Form| matches!(form.opcode(), Opcode::BeginBorrow | Opcode::MoveValue);
    let inherited: SmallVec<_, 4> =
        users.clone().filter(is_scope).chain([alloc]).flat_map(Form::attributes).collect();
    let mut form = Form::build(Opcode::AllocStack);
    for flag in ["dynamic_lifetime", "lexical", "var_decl", "moveable_value_debuginfo"] {
        if (flag == "dynamic_lifetime" && slot.has_dynamic_lifetime) || inherited.iter().any(|it| *it == flag)
        {
            form = form.attribute(flag);
        }
    }
    let variable = match variable_tokens(alloc) {
        [] => users.find(|&form| is_plain_debug_value(form)).map_or(&[][..], variable_tokens),
        own => own,
    };
    form.ty(ty).tokens(variable).finish()
}

/// The `, var, name "x"` of an allocation or a `debug_value`.
fn variable_tokens(form: Form) -> &'static [Token] {
    let tokens = form.tokens();
    tokens.iter().position(|token| token.piece == Piece::Punct(',')).map_or(&[], |comma| &tokens[comma..])
}

/// Whether this says that its operand is a named variable, and nothing about how to compute it.
fn is_plain_debug_value(form: Form) -> bool {
    form.opcode() == Opcode::DebugValue
        && form.has_word("name")
        && !form.has_word("expr")
        && !form.has_word("type")
}

/// Gives `address` to the users that need the contents, and erases those that only manage the box.
fn replace_box(function: &mut Function, uses: &Uses, address: Value) {
    for &operand in &uses.of_box {
        let user = function.user(operand);
        match function.opcode(user) {
            // It was a release, and now frees the slot.
            Opcode::DeallocStack => {}
            opcode
                if opcode.has(Traits::APPLY)
                    || matches!(opcode, Opcode::FixLifetime | Opcode::MarkDependence) =>
            {
                function.set_operand(operand, address);
            }
            opcode => {
                if let (Opcode::ProjectBox, Some(field)) = (opcode, function.result(user)) {
                    function.replace_uses(field, address);
                }
                function.erase(user);
            }
        }
    }
}

fn call_specialization(function: &mut Function, site: InstId, reference: Form) {
    let (Some(operand), Some(ty)) = (function.operand_uses(site).next(), reference.first_type()) else {
        return;
    };
    let original = function.used_value(operand);
    let specialized = Builder::before(function, site).value(reference, &[]);
    function.set_operand(operand, specialized);
    let retype = |piece| Some(if let Piece::Type(_) = piece { Piece::Type(ty) } else { piece });
    function.set_form(site, function.form(site).filter_map(retype));
    if let Some(unused) = function.defining_inst(original).filter(|_| !function.is_used(original)) {
        function.erase(unused);
    }
}
