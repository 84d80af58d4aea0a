//! What is found out about a function once, for all the rounds of pairing.

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

use super::aliases::Aliases;
use super::events::{Change, Event, find_events};
use super::families::Families;
use super::marks::{Sieve, first_that};
use super::matching::Reach;
use super::stretches::Stretches;
use super::timeline::{Moment, Timeline};
use crate::analysis::alias::{Exposure, may_decrement, may_use_after_decrement, may_use_object};
use crate::analysis::behavior::{Builtin, called_function, reads_reference_count};
use crate::analysis::calls::{is_address, is_plain_data};
use crate::analysis::refcount::{EmptyEnums, RcIdentity};
use crate::analysis::{Cfg, DeadEnds, Facts};
use crate::ir::{Block, Function, InstId, Opcode, Symbol, Table, Value};

/// The floods of one round share this many steps for each instruction.
const STEPS_PER_INSTRUCTION: usize = 16;

/// A function that does not change while it is looked at. Erasing only takes a note.
pub struct Survey<'a> {
    pub function: &'a Function,
    pub facts: &'a Facts<'a>,
    pub identity: RcIdentity<'a>,
    pub timeline: Timeline,
    pub cfg: Rc<Cfg>,
    pub dead_ends: Rc<DeadEnds>,
    pub reach: Reach,
    /// The events of the roots that have a retain.
    retained_events: Vec<Event>,
    all_events: OnceCell<Vec<Event>>,
    exposure: Exposure<'a>,
    decrements: Sieve,
    uses: Sieve,
    /// `None` if the function names no function that opens or drains a pool.
    pool_calls: Option<Sieve>,
    empty: Rc<EmptyEnums>,
    switched: FxHashSet<Value>,
    erased: RefCell<FixedBitSet>,
    budget: Cell<usize>,
    stretches: OnceCell<Stretches>,
    families: OnceCell<Families>,
    aliases: OnceCell<Aliases>,
}

impl<'a> Survey<'a> {
    pub fn new(function: &'a Function, facts: &'a Facts<'a>, reach: Reach) -> Self {
        use Opcode::{FunctionRef, RetainValue, StrongRetain, UnownedRetain};
        let (identity, timeline) = (RcIdentity::new(function, facts), Timeline::new(function, facts));
        let empty = facts.get::<EmptyEnums>(function);
        let switched =
            function.blocks().filter_map(|block| empty.on_entry(block)).map(|it| identity.root(it)).collect();
        let mut is_retained = Table::filled(false, function.value_capacity());
        let mut names_pool = false;
        for inst in function.unordered_insts_of([StrongRetain, RetainValue, UnownedRetain, FunctionRef]) {
            if function.opcode(inst) == FunctionRef {
                names_pool |= function.form(inst).globals().any(is_autorelease_pool_function);
            } else if timeline.moment(inst).is_some() {
                function.operands(inst).iter().for_each(|&value| is_retained[identity.root(value)] = true);
            }
        }
        Self {
            function,
            facts,
            reach,
            cfg: facts.get(function),
            dead_ends: facts.get(function),
            retained_events: find_events(function, facts, &identity, &timeline, &|root| is_retained[root]),
            all_events: OnceCell::new(),
            exposure: Exposure::new(function, facts),
            decrements: Sieve::default(),
            uses: Sieve::default(),
            pool_calls: names_pool.then(Sieve::default),
            empty,
            switched,
            erased: FixedBitSet::with_capacity(timeline.len()).into(),
            budget: Cell::new(0),
            stretches: OnceCell::new(),
            families: OnceCell::new(),
            aliases: OnceCell::new(),
            identity,
            timeline,
        }
    }

    /// Whether a `switch_enum` shows somewhere that a root holds no reference.
    pub fn is_switched(&self, root: Value) -> bool {
        self.switched.contains(&root)
    }

    pub fn is_empty_in(&self, block: Block, root: Value) -> bool {
        self.empty.on_entry(block).is_some_and(|switched| self.identity.root(switched) == root)
    }

    /// Whether a block ends the program without touching any object, so that it may leak them all.
    pub fn is_inert_trap(&self, block: Block) -> bool {
        let span = self.timeline.block_span(block);
        self.function.terminator(block).is_some_and(|end| self.function.opcode(end) == Opcode::Unreachable)
            && self.first_use(span.clone()).is_none()
            && self.first_decrement_that(span, |_| true).is_none()
    }

    /// A range that holds every path to an event from an instruction that dominates it, short of paths that
    /// run the instruction again. `None` if irreducible flow may lead outside any such range.
    pub fn approach(&self, from: InstId, to: &Event) -> Option<Range<Moment>> {
        let (loops, home) = (&self.timeline.loops, self.function.block_of(from));
        let entered = loops.around(to.block).take_while(|&around| !loops.contains(around, home)).last();
        let end = entered.map_or(to.moment, |entered| self.timeline.loop_span(entered).end);
        let start = self.timeline.moment(from)?;
        (home == to.block || loops.is_reducible()).then_some(start..end)
    }

    /// The events that are not erased, root by root.
    pub fn events_by_root(&self) -> impl Iterator<Item = impl Iterator<Item = Event> + Clone> + Clone {
        let find = || find_events(self.function, self.facts, &self.identity, &self.timeline, &|_| true);
        self.by_root(self.all_events.get_or_init(find))
    }

    /// As [`events_by_root`](Self::events_by_root), but only for the roots that had a retain at the start.
    pub fn retained_roots(&self) -> impl Iterator<Item = impl Iterator<Item = Event> + Clone> + Clone {
        self.by_root(&self.retained_events)
    }

    fn by_root(&self, events: &[Event]) -> impl Iterator<Item = impl Iterator<Item = Event> + Clone> + Clone {
        let is_there = |event: &Event| !self.is_erased(event.moment);
        events
            .chunk_by(|first, second| first.root == second.root)
            .map(move |all| all.iter().copied().filter(is_there))
    }

    pub fn has_retains(&self) -> bool {
        self.retained_roots().flatten().any(|event| event.change == Change::Retain)
    }

    /// The first instruction in a range that may lower, or look at, a reference count of a root.
    pub fn first_decrement(&self, span: Range<Moment>, root: Value) -> Option<Moment> {
        self.first_decrement_that(span, |inst| self.exposure.may_reach(inst, root))
    }

    fn first_decrement_that(&self, span: Range<Moment>, matters: impl Fn(InstId) -> bool) -> Option<Moment> {
        let (function, facts, timeline) = (self.function, self.facts, &self.timeline);
        let decrements = |inst| may_decrement(function, facts, inst) && !ends_program(function, facts, inst);
        let first = |rest| self.decrements.first(timeline, rest, decrements);
        first_that(span, first, |moment| timeline.inst(moment).is_some_and(&matters))
    }

    /// The first uniqueness check in a range.
    pub fn first_count_check(&self, span: Range<Moment>) -> Option<Moment> {
        self.first_decrement_that(span, |inst| reads_reference_count(self.function, inst))
    }

    /// The first instruction in a range that may need an object to be alive.
    pub fn first_use(&self, span: Range<Moment>) -> Option<Moment> {
        let (function, facts) = (self.function, self.facts);
        let uses = |inst| may_use_object(function, facts, inst) && !ends_program(function, facts, inst);
        self.uses.first(&self.timeline, span, uses)
    }

    /// Whether the instruction at a moment may both release an object and then use it.
    pub fn decrements_and_uses(&self, moment: Moment) -> bool {
        self.timeline
            .inst(moment)
            .is_some_and(|inst| may_use_after_decrement(self.function, self.facts, inst))
    }

    /// The first call in a range that opens or drains an autorelease pool.
    pub fn first_pool_call(&self, span: Range<Moment>) -> Option<Moment> {
        let is_pool_call = |inst| callee(self.function, inst).is_some_and(is_autorelease_pool_function);
        self.pool_calls.as_ref()?.first(&self.timeline, span, is_pool_call)
    }

    pub(super) fn stretches(&self) -> &Stretches {
        self.stretches.get_or_init(|| Stretches::new(self))
    }

    pub(super) fn families(&self) -> &Families {
        self.families.get_or_init(|| Families::new(self))
    }

    pub(super) fn aliases(&self) -> &Aliases {
        self.aliases.get_or_init(|| Aliases::new(self))
    }

    pub(super) fn refill_budget(&self) {
        self.budget.set(STEPS_PER_INSTRUCTION * self.timeline.len());
    }

    /// Takes one step from the budget, if any is left.
    pub(super) fn spend(&self) -> bool {
        self.budget.replace(self.budget.get().saturating_sub(1)) > 0
    }

    /// Notes that the retain or the release at a moment will be erased.
    pub fn erase(&self, moment: Moment) {
        self.erased.borrow_mut().insert(moment as usize);
        self.decrements.remove(&self.timeline, moment);
        self.uses.remove(&self.timeline, moment);
    }

    pub fn is_erased(&self, moment: Moment) -> bool {
        self.erased.borrow().contains(moment as usize)
    }

    pub fn erased(&self) -> Vec<InstId> {
        self.erased.borrow().ones().filter_map(|moment| self.timeline.inst(moment as Moment)).collect()
    }
}

fn callee(function: &Function, inst: InstId) -> Option<Symbol> {
    called_function(function, function.apply_site(inst)?.callee)
}

fn is_autorelease_pool_function(name: Symbol) -> bool {
    matches!(name.as_str(), "objc_autoreleasePoolPush" | "objc_autoreleasePoolPop")
}

/// Whether an instruction reports a fatal error, and is given no object to do so.
fn ends_program(function: &Function, facts: &Facts, inst: InstId) -> bool {
    let summary = callee(function, inst).and_then(|name| facts.summaries.function(name));
    let is_trap = Builtin::of(function, inst).is_some_and(|builtin| builtin.base == "int_trap");
    (is_trap || summary.is_some_and(|summary| summary.header.has_semantics("programtermination_point")))
        && function
            .operands(inst)
            .iter()
            .skip(1)
            .all(|&value| is_plain_data(function, facts, value) && !is_address(function, facts, value))
}
