//! The model of values and memory. Nothing is ever reused, so every stale access is seen.

use sil_opt_rs::ir::Symbol;

use super::{Outcome, Step, fault};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Datum {
    #[default]
    Uninitialized,
    Undef,
    Int(i64),
    Function(Symbol),
    /// A reference that is counted.
    Strong(usize),
    /// A closure that cannot escape, and so is not counted.
    Lent(usize),
    Weak(Option<usize>),
    Aggregate(Vec<Datum>),
    Enum(Symbol, Option<Box<Datum>>),
    Address(Address),
}

/// An allocation and a path into it. Each step is an index and the number of parts at that level.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub allocation: usize,
    pub path: Vec<(usize, usize)>,
}

impl Address {
    pub fn of(allocation: usize) -> Self {
        Self { allocation, path: Vec::new() }
    }

    pub fn part(mut self, index: usize, count: usize) -> Self {
        self.path.push((index, count));
        self
    }
}

impl Datum {
    /// The counted references inside, in the order in which they are released.
    pub fn references(&self) -> Vec<usize> {
        match self {
            Self::Strong(target) => vec![*target],
            Self::Aggregate(parts) => parts.iter().flat_map(Self::references).collect(),
            Self::Enum(_, Some(payload)) => payload.references(),
            _ => Vec::new(),
        }
    }

    fn is_initialized(&self) -> bool {
        match self {
            Self::Uninitialized => false,
            Self::Aggregate(parts) => parts.iter().all(Self::is_initialized),
            _ => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// An instance of this class, and how many were made before it.
    Object(Symbol, usize),
    Box,
    /// A closure's captures, which it owns unless it is on the stack.
    Closure {
        callee: Symbol,
        is_lent: bool,
    },
    Slot,
    Global,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Alive,
    /// Its `deinit` is running.
    Dying,
    Freed,
    /// Its frame is gone, but a cycle kept it from being destroyed.
    Abandoned,
}

#[derive(Debug)]
pub struct Allocation {
    pub kind: Kind,
    pub state: State,
    pub count: usize,
    pub content: Datum,
}

#[derive(Default)]
pub struct Heap(Vec<Allocation>);

impl Heap {
    pub fn allocate(&mut self, kind: Kind, content: Datum) -> usize {
        self.0.push(Allocation { kind, state: State::Alive, count: 1, content });
        self.0.len() - 1
    }

    pub fn state(&self, id: usize) -> State {
        self.0[id].state
    }

    /// An allocation that is being used.
    pub fn get(&mut self, id: usize) -> Step<&mut Allocation> {
        let allocation = &mut self.0[id];
        match allocation.state {
            State::Alive | State::Dying => Ok(allocation),
            State::Freed | State::Abandoned => fault(format!("use after free of {:?}", allocation.kind)),
        }
    }

    pub fn free(&mut self, id: usize) -> Step<()> {
        let allocation = &mut self.0[id];
        if matches!(allocation.state, State::Freed | State::Abandoned) {
            return fault(format!("double free of {:?}", allocation.kind));
        }
        (allocation.state, allocation.content) = (State::Freed, Datum::Uninitialized);
        Ok(())
    }

    pub fn cell(&mut self, address: &Address) -> Step<&mut Datum> {
        let mut cell = &mut self.get(address.allocation)?.content;
        for &(index, count) in &address.path {
            if *cell == Datum::Uninitialized {
                *cell = Datum::Aggregate(Vec::new());
            }
            let Datum::Aggregate(parts) = cell else { return fault(format!("{cell:?} has no parts")) };
            parts.resize(parts.len().max(count), Datum::Uninitialized);
            cell = &mut parts[index];
        }
        Ok(cell)
    }

    pub fn read(&mut self, address: &Address) -> Step<Datum> {
        let cell = self.cell(address)?;
        if cell.is_initialized() { Ok(cell.clone()) } else { fault("read of uninitialized memory") }
    }

    pub fn take(&mut self, address: &Address) -> Step<Datum> {
        let datum = self.read(address)?;
        *self.cell(address)? = Datum::Uninitialized;
        Ok(datum)
    }

    pub fn retain(&mut self, datum: &Datum) -> Step<()> {
        datum.references().into_iter().try_for_each(|id| self.get(id).map(|allocation| allocation.count += 1))
    }

    /// Checks that each count is the number of references from memory. Cycles are no leak by this measure.
    pub fn check_counts(&self) -> Step<()> {
        let mut held = vec![0; self.0.len()];
        let is_owner =
            |allocation: &Allocation| !matches!(allocation.kind, Kind::Closure { is_lent: true, .. });
        for id in self
            .0
            .iter()
            .filter(|allocation| is_owner(allocation))
            .flat_map(|allocation| allocation.content.references())
        {
            held[id] += 1;
        }
        let counted = self
            .0
            .iter()
            .zip(held)
            .filter(|(allocation, _)| is_owner(allocation) && allocation.kind != Kind::Global);
        for (allocation, held) in counted {
            let count = if allocation.state == State::Freed { 0 } else { allocation.count };
            let problem = if count > held { "leak of" } else { "dangling reference to" };
            if count != held || allocation.state == State::Dying {
                return Err(Outcome::Fault(format!("{problem} {:?}", allocation.kind)));
            }
        }
        Ok(())
    }
}
