//! Keeping the run-time checks on a variable that functions share.
//!
//! In raw SIL an access is `[unknown]`. The compiler later checks it at run time if the variable is in a
//! box that may have been captured by then, but never if it is on the stack. So that choice must be made before
//! the box goes. A check covers the whole variable, so one too many traps on `swap(&point.x, &point.y)`.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::callees::{Parameter, parameter_at};
use super::plan::Plan;
use super::uses::Uses;
use crate::analysis::liveness::LiveRange;
use crate::analysis::{Facts, ModuleFacts};
use crate::ir::types::Convention;
use crate::ir::{Block, Function, FunctionId, InstId, Module, Opcode, Piece, Use, Value};
use crate::sym;

/// Makes the undecided accesses to each shared box of a plan `[dynamic]`. Call it before functions are copied.
pub(super) fn keep_checks(module: &mut Module, facts: &ModuleFacts, plan: &Plan) {
    for (id, access) in undecided_accesses(module, facts, plan) {
        let function = module.function_mut(id);
        let decide = |piece| match piece {
            Piece::Attribute(name) if name == "unknown" => Some(Piece::Attribute(sym!("dynamic"))),
            other => Some(other),
        };
        function.set_form(access, function.form(access).filter_map(decide));
    }
}

fn undecided_accesses(module: &Module, facts: &ModuleFacts, plan: &Plan) -> Vec<(FunctionId, InstId)> {
    let mut search = Search { module, captures: Vec::new(), found: Vec::new() };
    let boxes: Vec<_> = plan.shared_boxes().collect();
    for same_function in boxes.chunk_by(|first, second| first.0 == second.0) {
        let function = module.function(same_function[0].0);
        let facts = facts.of(function);
        for &(id, alloc, uses) in same_function {
            let users = uses.of_box.iter().map(|&operand| function.user(operand));
            let projections = users.filter(|&user| function.opcode(user) == Opcode::ProjectBox);
            let mut operands = address_uses(function, projections.filter_map(|it| function.result(it)));
            if let Some(alloc) = alloc {
                keep_shared(function, &facts, alloc, uses, &mut operands);
            }
            search.add(id, &facts, operands);
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(parameter) = search.captures.pop() {
        if seen.insert(parameter) {
            let function = module.function(parameter.function);
            search.add(
                parameter.function,
                &facts.of(function),
                address_uses(function, parameter.value(function)),
            );
        }
    }
    search.found
}

/// The accesses that need a check, and the parameters whose own are yet to be added.
struct Search<'a> {
    module: &'a Module,
    captures: Vec<Parameter>,
    found: Vec<(FunctionId, InstId)>,
}

impl Search<'_> {
    fn add(&mut self, id: FunctionId, facts: &Facts, operands: Vec<Use>) {
        let function = self.module.function(id);
        for operand in operands {
            let user = function.user(operand);
            self.found.extend(is_undecided(function, user).then_some((id, user)));
            self.captures.extend(capture(self.module, facts, function, operand));
        }
    }
}

/// The accesses and the apply sites that are given a variable's address.
fn address_uses(function: &Function, addresses: impl IntoIterator<Item = Value>) -> Vec<Use> {
    use Opcode::*;
    let (mut pending, mut found) = (Vec::from_iter(addresses), Vec::new());
    while let Some(address) = pending.pop() {
        for operand in function.uses(address) {
            let user = function.user(operand);
            match function.opcode(user) {
                BeginAccess | Apply | TryApply | BeginApply | PartialApply => found.push(operand),
                MarkUninitialized
                | MarkUnresolvedNonCopyableValue
                | MoveonlywrapperToCopyableAddr
                | CopyableToMoveonlywrapperAddr => {
                    pending.extend(function.result(user));
                }
                _ => {}
            }
        }
    }
    found
}

/// Drops the uses of a box's address that are over before it is first handed to another function.
fn keep_shared(function: &Function, facts: &Facts, alloc: InstId, uses: &Uses, operands: &mut Vec<Use>) {
    let handoffs = uses.handoffs.iter().map(|handoff| function.user(handoff.operand));
    let moments: Vec<_> = operands.iter().map(|&it| last_moments(function, function.user(it))).collect();
    let users = handoffs.clone().chain(moments.iter().flatten().copied());
    let range = LiveRange::abridged(function, facts, alloc, users, std::iter::empty());

    let mut first_handoffs = FxHashMap::<Block, InstId>::default();
    for handoff in handoffs {
        let first = first_handoffs.entry(function.block_of(handoff)).or_insert(handoff);
        *first = if function.precedes(handoff, *first) { handoff } else { *first };
    }
    let positions = range.blocks().enumerate().filter(|(_, block)| first_handoffs.contains_key(block));
    let mut pending: Vec<usize> = positions.map(|(position, _)| position).collect();
    let mut shared_on_entry = FxHashSet::default();
    while let Some(position) = pending.pop() {
        let successors = range.successors_at(function, position).iter();
        let inside = successors.filter_map(|&block| Some((range.live_in_position(block)?, block)));
        pending.extend(inside.filter(|&(_, block)| shared_on_entry.insert(block)).map(|(next, _)| next));
    }

    let is_shared = |&moment: &InstId| {
        let block = function.block_of(moment);
        shared_on_entry.contains(&block)
            || first_handoffs.get(&block).is_some_and(|&first| !function.precedes(moment, first))
    };
    let mut verdicts = moments.iter().map(|own| own.is_empty() || own.iter().any(is_shared));
    operands.retain(|_| verdicts.next() == Some(true));
}

/// Where an instruction may last have the variable: the ends of an access, a call, or the calls of a closure.
fn last_moments(function: &Function, inst: InstId) -> Vec<InstId> {
    use Opcode::*;
    let users = |inst| function.results(inst).iter().flat_map(|&result| function.users(result));
    if function.opcode(inst) == BeginAccess {
        return users(inst).filter(|&user| function.opcode(user) == EndAccess).collect();
    }
    let (mut found, mut next) = (IndexSet::<_, FxBuildHasher>::from_iter([inst]), 0);
    while let Some(&inst) = found.get_index(next) {
        next += 1;
        if !matches!(function.opcode(inst), Apply | BeginApply) {
            let is_clean_up = |user| matches!(function.opcode(user), DestroyValue | EndBorrow | DeallocStack);
            found.extend(users(inst).filter(|&user| !is_clean_up(user)));
        }
    }
    found.into_iter().collect()
}

/// Only reading and modifying can be checked at run time.
fn is_undecided(function: &Function, inst: InstId) -> bool {
    let form = function.form(inst);
    form.opcode() == Opcode::BeginAccess
        && form.has_attribute("unknown")
        && (form.has_attribute("read") || form.has_attribute("modify"))
}

/// The parameter by which a `defer` or a closure that cannot escape captures an address.
fn capture(module: &Module, facts: &Facts, function: &Function, operand: Use) -> Option<Parameter> {
    let site = function.apply_site(function.user(operand))?;
    let from_end = site.arguments.len() - 1 - function.apply_argument_index(operand)?;
    facts.passing(function, operand).filter(|&it| it == Convention::InoutAliasable)?;
    parameter_at(module, function.referenced_function(site.callee)?, from_end).ok()
}
