//! Removing what is not live.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::mark::Live;
use super::owned::shared_by_both_arms;
use crate::analysis::ownership::{Ownership, OwnershipKind, borrowed_phi};
use crate::analysis::{Cfg, Facts, PostDominators};
use crate::ir::{Block, Form, Function, InstId, Opcode, Table, Use, Value};
use crate::pipeline::Report;
use crate::transform::Builder;
use crate::transform::lifetimes::end_lifetime_before;

pub(super) fn remove_dead(
    function: &mut Function,
    facts: &Facts,
    ownership: &Ownership,
    live: &Live,
    report: &mut Report,
) {
    let is_dead = |&inst: &InstId| {
        !live.insts[inst] && !function.is_erased(inst) && !stays_anyway(function, live, inst)
    };
    let all = (0..function.inst_capacity()).map(InstId::new);
    let (branches, dead): (Vec<_>, Vec<_>) =
        all.filter(is_dead).partition(|&inst| function.opcode(inst).is_terminator());
    let shortcuts = find_shortcuts(function, facts, live, &branches);

    end_orphaned_lifetimes(function, facts, ownership, live);
    dead.iter().for_each(|&inst| function.erase(inst));
    report.count("instructions removed", dead.len());
    report.count("branches removed", branches.len());

    let keeps_arguments = |block| function.argument_values(block).all(|argument| live.values[argument]);
    if branches.is_empty() && function.blocks().all(keeps_arguments) {
        return;
    }
    let is_dropped = arguments_to_drop(function, live, &branches);
    let blocks: SmallVec<Block, 8> = function.blocks().collect();
    for &block in &blocks {
        let Some(end) = function.terminator(block) else { continue };
        if let Some(target) = shortcuts[end] {
            take_shortcut(function, &is_dropped, end, target);
        } else if matches!(function.opcode(end), Opcode::Br | Opcode::CondBr) {
            report.count("branch arguments cleared", clear_arguments(function, live, &is_dropped, end));
        }
    }
    for block in blocks {
        if function.argument_values(block).any(|argument| is_dropped[argument]) {
            function.retain_arguments(block, |argument| !is_dropped[argument.value]);
        }
    }
}

/// A plain `br` costs nothing, and a `debug_value` lasts as long as what it describes.
fn stays_anyway(function: &Function, live: &Live, inst: InstId) -> bool {
    match (function.opcode(inst), function.operands(inst)) {
        (Opcode::Br, _) => true,
        (Opcode::DebugValue, &[value]) if function.is_undef(value) => {
            live.blocks[function.block_of(inst)] && !has_local_type(function, value)
        }
        (Opcode::DebugValue, &[value]) => live.values[value],
        _ => false,
    }
}

fn has_local_type(function: &Function, value: Value) -> bool {
    function.written_type(value).is_none_or(|ty| ty.local_types().next().is_some())
}

/// For each dead branch, the nearest live block that all its paths lead to.
fn find_shortcuts(
    function: &Function,
    facts: &Facts,
    live: &Live,
    branches: &[InstId],
) -> Table<InstId, Option<Block>> {
    let mut shortcuts = Table::default();
    if branches.is_empty() {
        return shortcuts;
    }
    let tree = facts.get::<PostDominators>(function);
    let mut next_live: Table<Block, Option<Block>> = Table::default();
    for &block in tree.preorder() {
        next_live[block] =
            tree.parent(block).and_then(|it| if live.blocks[it] { Some(it) } else { next_live[it] });
    }
    branches.iter().for_each(|&branch| shortcuts[branch] = next_live[function.block_of(branch)]);
    shortcuts
}

/// Ends the live values that dead instructions and dead block arguments were to take over.
fn end_orphaned_lifetimes(function: &mut Function, facts: &Facts, ownership: &Ownership, live: &Live) {
    for &take in live.takes.iter().filter(|&&take| !live.insts[take]) {
        let address = function.operands(take)[0];
        Builder::before(function, take).unary(Opcode::DestroyAddr, address);
    }
    let is_orphan = |&operand: &Use| match function.receiving_argument(operand) {
        Some(receiver) => !live.values[receiver],
        None => !live.insts[function.user(operand)],
    };
    let mut orphans: Vec<Use> = live.handovers.iter().copied().filter(is_orphan).collect();
    if orphans.is_empty() {
        return;
    }
    // Scopes end first, the innermost before the others, and then owned values in the order of the text.
    let cfg = facts.get::<Cfg>(function);
    orphans.sort_by_key(|&operand| {
        let value = borrowed_phi(function, function.used_value(operand));
        let is_scope = ownership.kind(function, value) == Some(OwnershipKind::Guaranteed);
        let rank = function.defining_block(value).and_then(|block| cfg.rank(block));
        let start = (rank, function.defining_inst(value).map(|inst| function.order_in_block(inst)));
        (Reverse(is_scope.then_some(start)), operand)
    });
    for operand in orphans {
        let mut place = function.user(operand);
        let branch =
            shared_by_both_arms(function, facts, operand).and_then(|block| function.terminator(block));
        if let Some(branch) = branch.filter(|&branch| !live.insts[branch]) {
            if function.targets(branch)[0] != function.block_of(place) {
                continue;
            }
            place = branch;
        }
        end_lifetime_before(function, ownership, function.used_value(operand), place);
    }
}

/// The dead arguments that cannot be given `undef`: it would have no lifetime, no type, or no branch to pass it.
fn arguments_to_drop(function: &Function, live: &Live, dead_branches: &[InstId]) -> Table<Value, bool> {
    let mut is_dropped = Table::default();
    for argument in function.blocks().skip(1).flat_map(|block| function.arguments(block)) {
        if !live.values[argument.value] {
            is_dropped[argument.value] =
                !argument.attributes.is_empty() || has_local_type(function, argument.value);
        }
    }
    for &switch in dead_branches.iter().filter(|&&branch| function.opcode(branch) != Opcode::CondBr) {
        let payloads = function.targets(switch).iter().flat_map(|&target| function.argument_values(target));
        payloads.for_each(|payload| is_dropped[payload] = !live.values[payload]);
    }
    is_dropped
}

/// Makes a branch pass nothing but `undef` to dead arguments, and returns how many values it stops passing.
fn clear_arguments(
    function: &mut Function,
    live: &Live,
    is_dropped: &Table<Value, bool>,
    branch: InstId,
) -> usize {
    let (mut cleared, mut operands) = (0, SmallVec::<Value, 4>::new());
    for operand in function.operand_uses(branch) {
        let dead = function.receiving_argument(operand).filter(|&receiver| !live.values[receiver]);
        let needs_undef = |&receiver: &Value| {
            let passed = function.used_value(operand);
            is_dropped[receiver] || !function.is_undef(passed)
        };
        if let Some(receiver) = dead.filter(needs_undef) {
            cleared += 1;
            if is_dropped[receiver] {
                continue;
            }
            let undef = function.undef(function.written_type(receiver));
            function.set_operand(operand, undef);
        }
        operands.push(function.used_value(operand));
    }
    if operands.len() < function.operands(branch).len() {
        let targets: SmallVec<Block, 2> = function.targets(branch).into();
        let kept = |block| function.argument_values(block).filter(|&it| !is_dropped[it]).count();
        let form = match targets[..] {
            [yes, no] => {
                Form::build(Opcode::CondBr).operand().comma().block(kept(yes)).comma().block(kept(no))
            }
            _ => Form::build(Opcode::Br).block(operands.len()),
        };
        function.rewrite(branch, form.finish(), &operands, &targets);
    }
    cleared
}

/// Turns a branch into a `br` to a block whose arguments are all dead.
fn take_shortcut(function: &mut Function, is_dropped: &Table<Value, bool>, branch: InstId, target: Block) {
    let kept: Vec<Value> = function.argument_values(target).filter(|&it| !is_dropped[it]).collect();
    let operands: Vec<Value> = kept.into_iter().map(|it| function.undef(function.written_type(it))).collect();
    function.rewrite(branch, Form::build(Opcode::Br).block(operands.len()).finish(), &operands, &[target]);
}
