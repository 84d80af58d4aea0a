//! Instructions that allocate, count references, load and store.

use sil_opt_rs::ir::{Inst, InstId, Opcode, Symbol};

use super::heap::{Datum, Kind, State};
use super::{Address, Event, Frame, Machine, Step, fault};

impl<'m> Machine<'m> {
    pub(super) fn access_memory(&mut self, frame: &mut Frame<'m>, inst: InstId) -> Step<Datum> {
        use Opcode::*;
        let form = frame.function.form(inst);
        self.changes += usize::from(form.opcode() != Load || form.attributes().any(|it| it != "trivial"));
        match form.opcode() {
            AllocStack | AllocBox | AllocRef | PartialApply => self.allocate(frame, inst),
            Load | LoadBorrow => {
                let address = frame.address(inst, 0)?;
                let datum = if form.has_attribute("take") {
                    self.heap.take(&address)
                } else {
                    self.heap.read(&address)
                }?;
                if form.has_attribute("copy") { self.copy(datum) } else { Ok(datum) }
            }
            LoadWeak => match self.heap.read(&frame.address(inst, 0)?)? {
                Datum::Weak(target) => self.copy(optional(
                    target.filter(|&id| self.heap.state(id) == State::Alive).map(Datum::Strong),
                )),
                other => fault(format!("{other:?} is not weak")),
            },
            CopyValue | StrongRetain | RetainValue => self.copy(frame.operand(inst, 0)),
            IsUnique => match self.heap.read(&frame.address(inst, 0)?)?.references()[..] {
                [id] => {
                    let is_unique = self.heap.get(id)?.count == 1;
                    self.events.push(Event::Unique(is_unique));
                    Ok(Datum::Int(is_unique.into()))
                }
                _ => Ok(Datum::Int(0)),
            },
            _ => self.change_memory(frame, inst).map(|()| Datum::Undef),
        }
    }

    pub(super) fn copy(&mut self, datum: Datum) -> Step<Datum> {
        self.heap.retain(&datum).map(|()| datum)
    }

    /// Overwrites memory, and then releases what it held.
    pub(super) fn assign(&mut self, address: &Address, datum: Datum) -> Step<()> {
        let old = self.heap.take(address)?;
        *self.heap.cell(address)? = datum;
        self.release(&old)
    }

    fn store(&mut self, address: &Address, datum: Datum, is_assignment: bool) -> Step<()> {
        if is_assignment {
            self.assign(address, datum)
        } else {
            self.heap.cell(address).map(|cell| *cell = datum)
        }
    }

    fn allocate(&mut self, frame: &mut Frame, inst: InstId) -> Step<Datum> {
        let function = frame.function;
        let form = function.form(inst);
        let is_lent = form.has_attribute("on_stack");
        let (kind, content) = match function.view(inst) {
            Inst::AllocStack { .. } => (Kind::Slot, Datum::Uninitialized),
            Inst::AllocBox { .. } => (Kind::Box, Datum::Uninitialized),
            Inst::AllocRef { ty, .. } => {
                self.objects += 1;
                (Kind::Object(Symbol::new(ty.text()), self.objects), Datum::Uninitialized)
            }
            _ => {
                let Datum::Function(callee) = frame.operand(inst, 0) else {
                    return fault("a closure of no function");
                };
                (
                    Kind::Closure { callee, is_lent },
                    Datum::Aggregate(frame.values(&function.operands(inst)[1..])),
                )
            }
        };
        let id = self.heap.allocate(kind, content);
        // With ownership, a closure on the stack has no `dealloc_stack`, and so no place in the nesting.
        if kind == Kind::Slot || form.has_attribute("stack") || is_lent && !function.has_ownership() {
            frame.stack.push(id);
        }
        Ok(match kind {
            Kind::Slot => Datum::Address(Address::of(id)),
            _ if is_lent => Datum::Lent(id),
            _ => Datum::Strong(id),
        })
    }

    fn change_memory(&mut self, frame: &mut Frame, inst: InstId) -> Step<()> {
        use Opcode::*;
        let form = frame.function.form(inst);
        match form.opcode() {
            StrongRelease | ReleaseValue | DestroyValue => self.release(&frame.operand(inst, 0)),
            FixLifetime => {
                frame.operand(inst, 0).references().into_iter().try_for_each(|id| self.heap.get(id).map(drop))
            }
            Store => {
                self.store(&frame.address(inst, 1)?, frame.operand(inst, 0), form.has_attribute("assign"))
            }
            StoreWeak => {
                let target = frame.operand(inst, 0).references().pop();
                target.into_iter().try_for_each(|id| self.heap.get(id).map(drop))?;
                self.store(&frame.address(inst, 1)?, Datum::Weak(target), !form.has_attribute("init"))
            }
            CopyAddr => {
                let source = frame.address(inst, 0)?;
                let datum = if form.has_attribute("take") {
                    self.heap.take(&source)
                } else {
                    self.heap.read(&source).and_then(|datum| self.copy(datum))
                };
                self.store(&frame.address(inst, 1)?, datum?, !form.has_attribute("init"))
            }
            DestroyAddr => self.heap.take(&frame.address(inst, 0)?).and_then(|datum| self.release(&datum)),
            DeallocRef | DeallocBox => self.heap.free(frame.allocation(inst)?),
            DeallocStack | DeallocStackRef => self.pop_stack(frame, frame.allocation(inst)?),
            _ => fault("an instruction that the interpreter does not know"),
        }
    }

    fn pop_stack(&mut self, frame: &mut Frame, id: usize) -> Step<()> {
        if frame.stack.pop() != Some(id) {
            return fault("misnested stack");
        }
        match self.heap.get(id) {
            Ok(object) if matches!(object.kind, Kind::Object(..)) => object.state = State::Abandoned,
            Ok(_) => self.heap.free(id)?,
            // The object's `deinit` has run.
            Err(_) => {}
        }
        Ok(())
    }
}

pub(super) fn optional(payload: Option<Datum>) -> Datum {
    let case = if payload.is_some() { "Optional.some!enumelt" } else { "Optional.none!enumelt" };
    Datum::Enum(Symbol::new(case), payload.map(Box::new))
}
