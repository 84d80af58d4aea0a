//! Runs SIL on a model heap, stops at the first misuse of memory, and records what the program shows.

mod control;
mod heap;
mod memory;
mod runtime;
mod tests;
mod values;

use std::collections::HashMap;

use heap::{Address, Datum, Heap, Kind, State};
use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::ir::{Function, InstId, Module, Symbol, TextKind, Value};

use crate::random::Random;

/// Something that can be seen from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Printed(i64),
    /// The program has asked for input.
    Asked,
    /// What `is_unique` has answered.
    Unique(bool),
    /// The last reference to the object with this number is gone.
    Died(usize),
}

/// How a run ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Returned,
    Trapped,
    /// It has come back to a state that it was in, with nothing changed.
    Endless,
    /// It goes on for longer, or recurses deeper, than the interpreter does.
    Unfinished,
    Fault(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub events: Vec<Event>,
    pub outcome: Outcome,
    /// How many instructions were run.
    pub steps: usize,
}

/// The result of a step, or the end of the run.
type Step<T> = Result<T, Outcome>;

fn fault<T>(message: impl Into<String>) -> Step<T> {
    Err(Outcome::Fault(message.into()))
}

/// Calls the module's function `run`. `input` seeds the answers that it gets from outside.
pub fn run(module: &Module, facts: &ModuleFacts, input: u64, step_limit: usize) -> Run {
    let mut machine = Machine {
        module,
        facts,
        heap: Heap::default(),
        globals: HashMap::new(),
        events: Vec::new(),
        input: Random(input),
        objects: 0,
        questions: 0,
        depth: 0,
        steps_left: step_limit,
        changes: 0,
    };
    let end = machine.call(Symbol::new("run"), Vec::new()).and_then(|_| machine.heap.check_counts());
    let (outcome, steps) = (end.err().unwrap_or(Outcome::Returned), step_limit - machine.steps_left);
    Run { events: machine.events, outcome, steps }
}

struct Machine<'m> {
    module: &'m Module,
    facts: &'m ModuleFacts,
    heap: Heap,
    globals: HashMap<Symbol, usize>,
    events: Vec<Event>,
    input: Random,
    objects: usize,
    questions: usize,
    depth: usize,
    steps_left: usize,
    /// Grows with each call and each instruction that may change memory.
    changes: usize,
}

/// One call of a function.
struct Frame<'m> {
    function: &'m Function,
    values: Vec<Datum>,
    /// The allocations on the stack, innermost last.
    stack: Vec<usize>,
}

impl Frame<'_> {
    fn value(&self, value: Value) -> Datum {
        if self.function.is_undef(value) { Datum::Undef } else { self.values[value.index()].clone() }
    }

    fn values(&self, values: &[Value]) -> Vec<Datum> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn operand(&self, inst: InstId, index: usize) -> Datum {
        self.value(self.function.operands(inst)[index])
    }

    fn address(&self, inst: InstId, index: usize) -> Step<Address> {
        match self.operand(inst, index) {
            Datum::Address(address) => Ok(address),
            other => fault(format!("{other:?} is no address")),
        }
    }

    fn int(&self, inst: InstId, index: usize) -> Step<i64> {
        match self.operand(inst, index) {
            Datum::Int(number) => Ok(number),
            other => fault(format!("{other:?} is no integer")),
        }
    }

    /// The allocation that the first operand refers or points to.
    fn allocation(&self, inst: InstId) -> Step<usize> {
        match self.operand(inst, 0) {
            Datum::Strong(id) | Datum::Lent(id) | Datum::Address(Address { allocation: id, .. }) => Ok(id),
            other => fault(format!("{other:?} is no reference")),
        }
    }
}

impl Machine<'_> {
    fn global(&mut self, name: Symbol) -> Address {
        let allocate = || self.heap.allocate(Kind::Global, Datum::Uninitialized);
        Address::of(*self.globals.entry(name).or_insert_with(allocate))
    }

    /// The function in a class's vtable whose entry has `member` in it.
    fn method(&self, class: Symbol, member: &str) -> Step<Symbol> {
        let start = format!("sil_vtable {class} ");
        let table = self.module.texts(TextKind::Vtable).find(|table| table.contains(&start));
        let entry = table.and_then(|table| table.lines().find(|line| line.contains(member)));
        let name = entry.and_then(|entry| entry.rsplit_once(": @")?.1.split_whitespace().next());
        name.map_or_else(|| fault(format!("{class} has no {member}")), |name| Ok(Symbol::new(name)))
    }

    fn release(&mut self, datum: &Datum) -> Step<()> {
        for id in datum.references() {
            let allocation = self.heap.get(id)?;
            let Some(count) = allocation.count.checked_sub(1) else {
                return fault("release of a dying object");
            };
            allocation.count = count;
            if count == 0 && allocation.state == State::Alive {
                allocation.state = State::Dying;
                self.destroy(id)?;
            }
        }
        Ok(())
    }

    fn destroy(&mut self, id: usize) -> Step<()> {
        if let Kind::Object(class, number) = self.heap.get(id)?.kind {
            self.events.push(Event::Died(number));
            return self.call(self.method(class, "deinit!deallocator")?, vec![Datum::Strong(id)]).map(drop);
        }
        let content = self.heap.take(&Address::of(id))?;
        self.release(&content)?;
        self.heap.free(id)
    }
}
