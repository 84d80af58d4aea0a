//! Tracing a side effect on a value back to the arguments that it may come from.

use rustc_hash::FxHashMap;

use crate::analysis::calls::{is_address, whole_path};
use crate::analysis::escape::{Flow, Link};
use crate::ir::effects::{ArgumentEffects, EffectSet, SideEffects};
use crate::ir::{Opcode, Value};

/// What of a value an effect is on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Target {
    /// The memory that an address or a pointer points to.
    Memory,
    /// The properties of the objects that a value refers to.
    Contents,
    /// The reference counts of those objects.
    Count,
}

/// The side effects of a function so far.
pub(super) struct Ledger<'a> {
    flow: &'a Flow<'a>,
    pub effects: SideEffects,
    /// What has been traced from each value. It only widens, so all tracing together takes linear time.
    traced: FxHashMap<(Value, Target), ArgumentEffects>,
    pending: Vec<(Value, Target, ArgumentEffects)>,
}

impl<'a> Ledger<'a> {
    pub fn new(flow: &'a Flow<'a>) -> Self {
        Self { flow, effects: SideEffects::default(), traced: FxHashMap::default(), pending: Vec::new() }
    }

    /// Books effects on all the memory that a value gives access to.
    pub fn add(&mut self, value: Value, effects: EffectSet) {
        let path = whole_path(self.flow.function, self.flow.facts, value);
        self.add_at(value, ArgumentEffects::at(effects, path));
    }

    /// Books effects on parts of the memory that a value gives access to.
    pub fn add_at(&mut self, value: Value, effects: ArgumentEffects) {
        let is_address = is_address(self.flow.function, self.flow.facts, value);
        self.trace(value, if is_address { Target::Memory } else { Target::Contents }, effects);
    }

    /// Books effects on the arguments that a value comes from, and as global if it has another origin.
    pub fn trace(&mut self, value: Value, target: Target, effects: ArgumentEffects) {
        self.pending.push((value, target, effects));
        while let Some((value, target, effects)) = self.pending.pop() {
            if effects.kinds().is_empty() {
                continue;
            }
            let known = self.traced.entry((value, target)).or_default();
            let before = *known;
            known.absorb(&effects);
            let effects = *known;
            if effects == before {
                continue;
            }
            let is_linked = self.flow.backward(value, |source, link| {
                if link == Link::ToPointer && target != Target::Memory {
                    self.effects.global |= effects.kinds();
                } else {
                    let target = if link.enters_object() { Target::Contents } else { target };
                    self.pending.push((source, target, effects.filter_map(|_, path| link.up(path))));
                }
            });
            if !is_linked {
                self.book(value, target, &effects);
            }
        }
    }

    fn book(&mut self, origin: Value, target: Target, effects: &ArgumentEffects) {
        let (function, kinds) = (self.flow.function, effects.kinds());
        let is_pointer = target == Target::Memory && !is_address(function, self.flow.facts, origin);
        if let Some(index) = self.flow.parameter_index(origin).filter(|_| !is_pointer) {
            return self.effects.add_to_argument(index, effects);
        }
        self.effects.global |= match function.defining_opcode(origin) {
            // The caller can't see a local allocation, but it may know the references in it.
            Some(Opcode::AllocStack | Opcode::AllocRef | Opcode::AllocRefDynamic | Opcode::AllocBox) => {
                (kinds & EffectSet::OWNERSHIP).when(target != Target::Count)
            }
            _ => {
                kinds
                    | EffectSet::DEINIT_BARRIER
                        .when(target == Target::Memory && kinds.has_any(EffectSet::MEMORY))
            }
        };
    }
}
