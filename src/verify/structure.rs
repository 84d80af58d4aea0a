//! The shape of a function: blocks, edges, dominance, and which instructions may appear in it.

use std::cell::LazyCell;

use super::checker::{Checker, counted};
use crate::analysis::{Cfg, DeadEnds, Dominators};
use crate::ir::{
    Block, Definition, Function, InstId, LoadQualifier, LocalType, Opcode, Stage, StoreQualifier,
    TypeDependencies, Value,
};

/// Returns whether the graph of blocks and values is sound enough for the other checks.
pub(super) fn check(checker: &Checker) -> bool {
    let function = checker.function;
    let mut terminators = function.unordered_insts_where(Opcode::is_terminator);
    let has_early_terminator = terminators.any(|inst| function.next_inst(inst).is_some());
    function.blocks().for_each(|block| check_terminator(checker, block, has_early_terminator));
    if checker.has_failed() {
        return false;
    }
    let has_known_edges = !function.has_unknown_terminator();
    let dominators = LazyCell::new(|| has_known_edges.then(|| checker.get::<Dominators>()));
    let mut restricted = Vec::new();
    for block in function.blocks() {
        for inst in function.block_insts(block) {
            for &value in function.operands(inst) {
                if !is_plainly_available(function, value, inst, block) {
                    check_available(checker, dominators.as_deref(), value, inst);
                }
            }
            if let Some(complaint) = complaint_about(checker, inst) {
                restricted.push((inst, complaint));
            }
        }
    }
    if function.may_hold_local_types() {
        check_local_types(checker, dominators.as_deref());
    }
    let is_sound = !checker.has_failed();
    if has_known_edges {
        check_edges(checker);
    }
    restricted.into_iter().for_each(|(inst, complaint)| checker.report(inst, complaint));
    is_sound
}

fn check_terminator(checker: &Checker, block: Block, has_early_terminator: bool) {
    let function = checker.function;
    let mut insts = function.block_insts_reversed(block);
    let may_end_block =
        |&inst: &InstId| function.opcode(inst).is_terminator() || function.opcode(inst) == Opcode::Unknown;
    let Some(end) = insts.next().filter(may_end_block) else {
        return checker.report_at(
            function.block_offset(block),
            "the block does not end in a terminator",
            None,
        );
    };
    if has_early_terminator && let Some(early) = insts.find(|&inst| function.opcode(inst).is_terminator()) {
        checker.report(early, "is in the middle of a block");
    }
    for (index, &target) in function.targets(end).iter().enumerate() {
        checker.require(end, !function.is_block_erased(target), "leads to a block that has been erased");
        checker.require(end, Some(target) != function.entry(), "leads to the entry block");
        if matches!(function.opcode(end), Opcode::Br | Opcode::CondBr) {
            let (passed, taken) =
                (function.branch_arguments(end, index).len(), function.arguments(target).len());
            if passed != taken {
                checker.report(
                    end,
                    format_args!("passes {} to a block that takes {taken}", counted(passed, "argument")),
                );
            }
        }
    }
}

/// Whether a value is defined above its user in the same block, or in the entry block. That takes no dominators.
#[inline(always)]
fn is_plainly_available(function: &Function, value: Value, user: InstId, here: Block) -> bool {
    let is_entry = |block| Some(block) == function.entry();
    match (function.definition(value), function.defining_block(value)) {
        (Definition::Result(inst, _), Some(block)) if block == here => function.precedes(inst, user),
        (Definition::Result(..), Some(block)) => is_entry(block),
        (Definition::Argument(block, _), _) => {
            (block == here || is_entry(block)) && is_argument(function, value)
        }
        _ => false,
    }
}

/// Whether a block still has the argument that a value was made for.
#[inline(always)]
fn is_argument(function: &Function, value: Value) -> bool {
    function.argument(value).is_some_and(|it| it.value == value)
}

fn check_available(checker: &Checker, dominators: Option<&Dominators>, value: Value, user: InstId) {
    let function = checker.function;
    let here = function.block_of(user);
    let is_above = |block| dominators.is_none_or(|tree| tree.dominates(block, here));
    let is_available = match function.definition(value) {
        Definition::Undef => true,
        Definition::Result(inst, _) if function.is_erased(inst) => {
            return checker.report_use(user, value, "uses the result of an instruction that has been erased");
        }
        Definition::Result(inst, _) if function.block_of(inst) == here => {
            function.precedes(inst, user) || dominators.is_some_and(|tree| !tree.contains(here))
        }
        Definition::Result(inst, _) => is_above(function.block_of(inst)),
        Definition::Argument(block, _) => {
            if function.is_block_erased(block) || !is_argument(function, value) {
                return checker.report_use(user, value, "uses a block argument that has been erased");
            }
            block == here || is_above(block)
        }
    };
    if !is_available {
        checker.report_use(user, value, "uses a value whose definition does not dominate it");
    }
}

/// An opened type exists only below the instruction that opens it.
fn check_local_types(checker: &Checker, dominators: Option<&Dominators>) {
    let function = checker.function;
    let dependencies = checker.get::<TypeDependencies>();
    let has_unknown_inst = function.holds([Opcode::Unknown]);
    for inst in function.insts() {
        for &local in function.form(inst).local_types() {
            match (local, dependencies.definition(local)) {
                (LocalType::DynamicSelf, _) => {}
                (_, Some(opened)) => check_available(checker, dominators, opened, inst),
                (LocalType::Opened(_), None) if has_unknown_inst => {}
                (LocalType::Opened(id), None) => {
                    checker
                        .report(inst, format_args!("mentions the type \"{id}\", which no instruction opens"));
                }
            }
        }
    }
}

fn check_edges(checker: &Checker) {
    let (function, cfg) = (checker.function, LazyCell::new(|| checker.get::<Cfg>()));
    let mut returns = 0;
    for end in function.blocks().filter_map(|block| function.terminator(block)) {
        let (opcode, targets) = (function.opcode(end), function.targets(end));
        returns += usize::from(opcode == Opcode::Return);
        checker.require(end, opcode != Opcode::Return || returns == 1, "is the second one in the function");
        let is_shared = |&target: &Block| cfg.single_predecessor(target).is_none();
        if targets.len() > 1 && function.has_ownership() && targets.iter().any(is_shared) {
            checker.report(end, "has a critical edge, which a function with ownership may not have");
        } else if opcode == Opcode::CondBr && targets.first() == targets.last() {
            checker.report(end, "has the same block as both targets");
        } else if opcode == Opcode::Yield && targets.iter().any(is_shared) {
            checker.report(end, "shares a successor with another block");
        }
    }
}

/// Some instructions belong to one stage, or only to functions with or without ownership.
fn complaint_about(checker: &Checker, inst: InstId) -> Option<&'static str> {
    use Opcode::*;
    let (opcode, form) = (checker.function.opcode(inst), checker.function.form(inst));
    let needs_ownership = match opcode {
        Load => Some(LoadQualifier::of(form) != LoadQualifier::Unqualified),
        Store => Some(StoreQualifier::of(form) != StoreQualifier::Unqualified),
        CopyValue
        | ExplicitCopyValue
        | DestroyValue
        | BeginBorrow
        | LoadBorrow
        | EndBorrow
        | Borrowed
        | ExtendLifetime
        | UncheckedOwnershipConversion => Some(true),
        StrongRetain | StrongRelease | RetainValue | ReleaseValue | RetainValueAddr | ReleaseValueAddr
        | UnownedRetain | UnownedRelease | StrongRetainUnowned => Some(false),
        _ => None,
    };
    let (stage, is_qualified) = (checker.facts.stage, matches!(opcode, Load | Store));
    Some(match (needs_ownership.filter(|&needs| needs != checker.function.has_ownership()), opcode) {
        (Some(true), _) if is_qualified => "has an ownership qualifier in a function without [ossa]",
        (Some(false), _) if is_qualified => "needs an ownership qualifier in an [ossa] function",
        (Some(true), _) => "is allowed only in an [ossa] function",
        (Some(false), _) => "is not allowed in an [ossa] function",
        (_, Assign | AssignByWrapper | AssignOrInit | MarkUninitialized | MarkFunctionEscape)
            if stage != Stage::Raw =>
        {
            "is allowed only in raw SIL"
        }
        (_, AllocPackMetadata | DeallocPackMetadata) if stage != Stage::Lowered => {
            "is allowed only in lowered SIL"
        }
        (_, DestroyValue | DeallocBox) if is_misplaced_dead_end(checker, inst) => {
            "is marked [dead_end] in a block from which the function can exit"
        }
        _ => return None,
    })
}

fn is_misplaced_dead_end(checker: &Checker, inst: InstId) -> bool {
    let function = checker.function;
    function.form(inst).has_attribute("dead_end")
        && !checker.get::<DeadEnds>().contains(function.block_of(inst))
}
