//! The moments at which the function gains or gives up a reference to a value.

use super::timeline::{Moment, Timeline};
use crate::analysis::Facts;
use crate::analysis::alias::{Access, AccessKind, Storage, accesses};
use crate::analysis::behavior::{is_on_stack_closure, may_release};
use crate::analysis::refcount::{
    RcIdentity, argument_convention, is_trivial, released_value, retained_value,
};
use crate::ir::types::Convention;
use crate::ir::{Block, Function, Inst, InstId, Opcode, Value};
use crate::typing::{CallSignature, Slot};

/// How a reference is gained or given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// It is stored, returned or passed on as `@owned`.
    Consume,
    Release,
    /// An `unowned_release`, which may be half of a `release_value`. It is never erased.
    UnownedRelease,
    /// The value arrives with a reference: it is new, or an `@owned` argument or result.
    Birth,
    Retain,
    /// The opposite of an `UnownedRelease`.
    UnownedRetain,
}

impl Change {
    pub fn is_gain(self) -> bool {
        self == Self::Birth || self.is_retain()
    }

    pub fn is_retain(self) -> bool {
        matches!(self, Self::Retain | Self::UnownedRetain)
    }
}

/// A change to the references of one RC root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub root: Value,
    pub moment: Moment,
    pub change: Change,
    pub block: Block,
}

/// The events of the roots that `is_wanted`, sorted by root and then by moment.
pub fn find_events(
    function: &Function,
    facts: &Facts,
    identity: &RcIdentity,
    timeline: &Timeline,
    is_wanted: &dyn Fn(Value) -> bool,
) -> Vec<Event> {
    let mut finder = Finder {
        function,
        facts,
        identity,
        timeline,
        is_wanted,
        events: Vec::new(),
        lending: Default::default(),
    };
    if let Some(entry) = function.entry() {
        for value in function.argument_values(entry) {
            if finder.wants(value) && argument_convention(function, facts, value) == Some(Convention::Owned) {
                finder.add_argument(entry, value);
            }
        }
    }
    timeline.insts().for_each(|(_, inst)| finder.visit(inst));
    finder.events.sort_unstable();
    finder.events
}

struct Finder<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
    identity: &'a RcIdentity<'a>,
    timeline: &'a Timeline,
    is_wanted: &'a dyn Fn(Value) -> bool,
    events: Vec<Event>,
    /// Whether each stack slot only lends its content.
    lending: rustc_hash::FxHashMap<Value, bool>,
}

impl Finder<'_> {
    /// Types are slow to find, so this is asked first.
    fn wants(&self, value: Value) -> bool {
        (self.is_wanted)(self.identity.root(value))
    }

    fn add_at(&mut self, moment: Moment, block: Block, change: Change, value: Value) {
        let is_explicit = matches!(change, Change::Retain | Change::Release);
        if self.wants(value) && (is_explicit || !is_trivial(self.function, self.facts, value)) {
            self.events.push(Event { root: self.identity.root(value), moment, change, block });
        }
    }

    fn add(&mut self, inst: InstId, change: Change, value: Option<Value>) {
        if let Some((moment, value)) = self.timeline.moment(inst).zip(value) {
            self.add_at(moment, self.function.block_of(inst), change, value);
        }
    }

    fn add_argument(&mut self, block: Block, value: Value) {
        self.add_at(self.timeline.block_span(block).start, block, Change::Birth, value);
    }

    fn visit(&mut self, inst: InstId) {
        use Opcode::*;
        let function = self.function;
        let (first, result) =
            (|| function.operands(inst).first().copied(), || function.results(inst).last().copied());
        match function.opcode(inst) {
            StrongRetain | RetainValue => self.add(inst, Change::Retain, retained_value(function, inst)),
            StrongRelease | ReleaseValue => self.add(inst, Change::Release, released_value(function, inst)),
            AllocRef
            | AllocRefDynamic
            | AllocBox
            | AllocExistentialBox
            | LoadWeak
            | LoadUnowned
            | StrongCopyUnownedValue
            | StrongCopyUnmanagedValue => self.add(inst, Change::Birth, result()),
            BeginCowMutation => {
                self.add(inst, Change::Consume, first());
                self.add(inst, Change::Birth, result());
            }
            Return
            | Throw
            | BeginDeallocRef
            | DeallocRef
            | DeallocPartialRef
            | DeallocBox
            | AutoreleaseValue
            | DestroyNotEscapedClosure => self.add(inst, Change::Consume, first()),
            Store => self.visit_store(inst),
            Load if result().is_some_and(|it| self.wants(it)) && takes_result(function, self.facts, inst) => {
                self.add(inst, Change::Birth, result())
            }
            Br | CondBr => self.visit_branch(inst),
            Apply | TryApply | BeginApply | PartialApply => self.visit_call(inst),
            UnownedRetain => self.add(inst, Change::UnownedRetain, first()),
            UnownedRelease => self.add(inst, Change::UnownedRelease, first()),
            EndApply | AbortApply => {}
            Yield => self.visit_yield(inst),
            Keypath | InitExistentialValue => self.consume_operands(inst),
            _ if may_release(function, self.facts, inst) => self.consume_operands(inst),
            _ => {}
        }
    }

    fn visit_store(&mut self, inst: InstId) {
        let &[src, dest, ..] = self.function.operands(inst) else { return };
        if !self.wants(src) {
            return;
        }
        let (function, facts) = (self.function, self.facts);
        let is_lent = !is_trivial(function, facts, src)
            && match Storage::of(function, dest) {
                Storage::Stack(slot) => {
                    *self.lending.entry(slot).or_insert_with(|| only_lends(function, facts, slot))
                }
                _ => false,
            };
        self.add(inst, Change::Consume, (!is_lent).then_some(src));
    }

    /// Takes all the operands to be consumed.
    fn consume_operands(&mut self, inst: InstId) {
        for &operand in self.function.operands(inst) {
            self.add(inst, Change::Consume, Some(operand));
        }
    }

    fn visit_yield(&mut self, inst: InstId) {
        let may_own = |it: &CallSignature| it.yields.iter().any(|slot| slot.convention == Convention::Owned);
        if self.function.operands(inst).iter().any(|&it| self.wants(it))
            && self.facts.types.signature().is_none_or(may_own)
        {
            self.consume_operands(inst);
        }
    }

    fn visit_branch(&mut self, inst: InstId) {
        let function = self.function;
        for operand in function.operand_uses(inst) {
            let passed = function.used_value(operand);
            let is_handed_over = self.wants(passed)
                && function.receiving_argument(operand).is_some_and(|argument| {
                    function.is_used(argument)
                        && !is_trivial(function, self.facts, argument)
                        && self.identity.root(argument) != self.identity.root(passed)
                });
            self.add(inst, Change::Consume, is_handed_over.then_some(passed));
        }
    }

    fn visit_call(&mut self, inst: InstId) {
        let function = self.function;
        let Some(site) = function.apply_site(inst).filter(|_| !is_on_stack_closure(function, inst)) else {
            return;
        };
        let is_wanted = |values: &[Value]| values.iter().any(|&it| self.wants(it));
        let is_received = |&to: &Block| function.argument_values(to).any(|it| self.wants(it));
        if !is_wanted(function.operands(inst))
            && !is_wanted(function.results(inst))
            && !function.targets(inst).first().is_some_and(is_received)
        {
            return;
        }
        if !site.is_call() {
            self.consume_operands(inst);
            return self.add(inst, Change::Birth, function.result(inst));
        }
        let Some(signature) = self.facts.types.callee_signature(site.form) else {
            return self.consume_operands(inst);
        };
        let is_owned = |slot: &Slot| slot.convention == Convention::Owned;
        self.add(
            inst,
            Change::Consume,
            signature.function.callee_convention().is_consumed().then_some(site.callee),
        );
        for (&argument, slot) in site.arguments.iter().zip(&signature.arguments) {
            self.add(inst, Change::Consume, is_owned(slot).then_some(argument));
        }
        let is_trivial = |slot: &Slot| slot.ty.and_then(|ty| self.facts.types.is_trivial(ty)) == Some(true);
        if signature.results.is_empty()
            || !signature.results.iter().all(|slot| is_owned(slot) || is_trivial(slot))
        {
            return;
        }
        match (function.opcode(inst), function.targets(inst)) {
            (Opcode::Apply, _) => self.add(inst, Change::Birth, function.result(inst)),
            (_, &[normal, _]) => {
                function.argument_values(normal).for_each(|value| self.add_argument(normal, value))
            }
            _ => {}
        }
    }
}

/// Whether a load takes a call's indirect result out of a temporary that has no other purpose.
pub fn takes_result(function: &Function, facts: &Facts, load: InstId) -> bool {
    let Inst::Load { address, .. } = function.view(load) else { return false };
    if function.defining_opcode(address) != Some(Opcode::AllocStack) {
        return false;
    }
    let mut others = function.uses(address).filter(|&operand| {
        let user = function.user(operand);
        user != load && function.opcode(user) != Opcode::DeallocStack
    });
    let filling = others.next().filter(|_| others.next().is_none());
    filling.and_then(|operand| facts.passing(function, operand)) == Some(Convention::Out)
}

/// Whether what is stored in a stack slot is only read there, and never destroyed or taken out.
fn only_lends(function: &Function, facts: &Facts, slot: Value) -> bool {
    let lends = |access: &Access| {
        matches!(access.kind, AccessKind::Store | AccessKind::Read | AccessKind::Deallocate)
            || access.is_trivial(function, facts)
    };
    accesses(function, facts, slot).is_some_and(|accesses| accesses.iter().all(lends))
}
