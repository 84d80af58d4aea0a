//! What a function does to the storage that it loads values from.

use rustc_hash::FxHashSet;

use crate::analysis::alias::{Access, AccessKind, Storage, accesses};
use crate::analysis::refcount::argument_convention;
use crate::ir::types::Convention;
use crate::ir::{Inst, InstId, Opcode, Symbol, Value};
use crate::passes::arc::pairing::{Marks, Round, Survey};

/// How many aggregates around a released field are looked through.
const MAX_WHOLES: usize = 16;

/// The storage whose content the function destroys or takes out.
#[derive(Default)]
pub struct Emptied {
    slots: FxHashSet<Value>,
    /// The slots that get a value without being seen to get its reference.
    borrowers: FxHashSet<Value>,
    properties: FxHashSet<Symbol>,
    calls_deinit: bool,
}

impl Emptied {
    /// The round must show who owns what.
    pub fn find(round: &Round) -> Self {
        let Survey { function, identity, timeline, .. } = round.survey;
        let mut emptied = Self::default();
        timeline.insts().for_each(|(_, inst)| emptied.visit(round.survey, inst));
        // A load takes its value if that is given up without having been retained.
        for loss in round.unmatched().filter(|event| !event.change.is_gain()) {
            if let Some(Inst::Store { dest, .. }) = timeline.inst(loss.moment).map(|inst| function.view(inst))
                && let Storage::Stack(slot) = Storage::of(function, dest)
            {
                emptied.borrowers.insert(slot);
            }
            let wholes = std::iter::successors(Some(loss.root), |&part| identity.whole(part));
            let source = wholes.take(MAX_WHOLES).last().and_then(|whole| function.defining_inst(whole));
            if let Some(Inst::Load { address, .. }) = source.map(|inst| function.view(inst)) {
                match Storage::of(function, address) {
                    // The reference may instead have been gained under another name.
                    Storage::Stack(_) if round.is_family_retained(loss.root) => {}
                    storage => emptied.add(storage),
                }
            }
        }
        emptied
    }

    /// Whether a property may be emptied even if it is a `let`, as by a `deinit` or an initializer that fails.
    pub fn may_hold(&self, property: Symbol) -> bool {
        self.calls_deinit || self.properties.contains(&property)
    }

    fn add(&mut self, storage: Storage) {
        match storage {
            Storage::Stack(slot) => _ = self.slots.insert(slot),
            Storage::Property { field, .. } => _ = self.properties.insert(field),
            _ => {}
        }
    }

    fn visit(&mut self, survey: &Survey, inst: InstId) {
        let Survey { function, facts, .. } = survey;
        let is_taken = |&operand: &_| match function.view(inst) {
            Inst::Other(Opcode::DestroyAddr) => true,
            Inst::CopyAddr { src, is_take, .. } => is_take && function.used_value(operand) == src,
            Inst::Apply(_) => facts.passing(function, operand) == Some(Convention::In),
            _ => false,
        };
        for operand in function.operand_uses(inst).filter(is_taken) {
            self.add(Storage::of(function, function.used_value(operand)));
        }
        self.calls_deinit |=
            matches!(function.view(inst), Inst::FunctionRef { function } if destroys_properties(&function));
    }
}

/// Whether a symbol may be that of a destroying `deinit` or an ivar destroyer, such as a superclass's, or of a
/// specialization of one.
fn destroys_properties(symbol: &str) -> bool {
    symbol.ends_with("fd") || symbol.contains("Cfd") || symbol.contains("CfE")
}

/// Where the references in a stack slot or an indirect argument may change.
/// `None` if that can be anywhere, or if the variable may not own them.
pub fn slot_changes(survey: &Survey, emptied: &Emptied, slot: Value) -> Option<Marks> {
    let Survey { function, facts, timeline, .. } = survey;
    let accesses = accesses(function, facts, slot)?;
    // A payload is also projected out of a value that is only borrowed.
    let shows_ownership = |access: &Access| {
        access.kind == AccessKind::Modify && function.opcode(access.inst) != Opcode::UncheckedTakeEnumDataAddr
    };
    // What shows that a slot owns one of its values says nothing of another.
    let fills = |access: &&Access| {
        (access.kind == AccessKind::Store || shows_ownership(access)) && !access.is_trivial(function, facts)
    };
    let is_owner = match argument_convention(function, facts, slot) {
        Some(convention) => matches!(convention, Convention::In | Convention::Inout),
        None if emptied.borrowers.contains(&slot) && accesses.iter().filter(fills).nth(1).is_some() => false,
        None => emptied.slots.contains(&slot) || accesses.iter().any(shows_ownership),
    };
    let is_change = |access: &&Access| {
        !matches!(access.kind, AccessKind::Load | AccessKind::Read) && !access.is_trivial(function, facts)
    };
    let changes = accesses.iter().filter(is_change).filter_map(|access| timeline.moment(access.inst));
    is_owner.then(|| changes.collect())
}
