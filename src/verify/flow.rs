//! What must be the same on every path to a block: the stack, a coroutine's progress, a pending continuation.

use super::checker::Checker;
use crate::analysis::DeadEnds;
use crate::analysis::behavior::{allocates_stack, deallocates_stack, may_touch_stack, stack_allocation};
use crate::ir::types::FunctionType;
use crate::ir::{Block, Function, InstId, Opcode, Stage, Table, Traits, Value};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Coroutine {
    #[default]
    Running,
    /// A `@yield_once` coroutine after its `yield`.
    Resumed,
    Unwinding,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// The newest allocation. It stands for the whole stack, since each has one allocation below it.
    top: Option<Value>,
    coroutine: Coroutine,
    /// The `get_async_continuation` that has not been awaited.
    continuation: Option<InstId>,
}

struct Flow<'a> {
    checker: &'a Checker<'a>,
    below: Table<Value, Option<Value>>,
    /// Off after its first violation, which spoils all that follows.
    checks_stack: bool,
    yields_once: bool,
}

pub(super) fn check(checker: &Checker) {
    let function = checker.function;
    let yields_once = yields_once(checker);
    let Some(entry) = function.entry().filter(|_| yields_once || has_states(function)) else { return };
    let mut flow = Flow { checker, below: Table::default(), checks_stack: true, yields_once };
    let mut on_entry: Table<Block, Option<State>> = Table::filled(None, function.block_capacity());
    let mut pending = vec![(entry, State::default())];
    while let Some((block, mut state)) = pending.pop() {
        for inst in function.block_insts(block) {
            if state.continuation.is_some() || may_change_state(function.opcode(inst)) {
                flow.step(inst, &mut state);
            }
        }
        let Some(end) = function.terminator(block) else { continue };
        for (index, &target) in function.targets(end).iter().enumerate() {
            let state = flow.along_edge(end, index, state);
            match on_entry[target] {
                Some(first) => flow.merge(end, target, first, state),
                None => {
                    on_entry[target] = Some(state);
                    pending.push((target, state));
                }
            }
        }
    }
}

/// Whether any instruction leaves the state that a function starts in, or needs another.
fn has_states(function: &Function) -> bool {
    use Opcode::{GetAsyncContinuation, GetAsyncContinuationAddr, Unwind, Yield};
    let touches_stack = |inst| allocates_stack(function, inst) || deallocates_stack(function, inst);
    function.may_hold(&[Yield, Unwind, GetAsyncContinuation, GetAsyncContinuationAddr])
        || function.unordered_insts_where(may_touch_stack).any(touches_stack)
}

fn may_change_state(opcode: Opcode) -> bool {
    may_touch_stack(opcode)
        || opcode.is_terminator()
        || matches!(opcode, Opcode::GetAsyncContinuation | Opcode::GetAsyncContinuationAddr)
}

/// In raw SIL, a diagnostic pass has yet to hold the coroutine to its one `yield`.
fn yields_once(checker: &Checker) -> bool {
    let is_once = |own: &FunctionType| own.is_coroutine() && !own.has_attribute("@yield_many");
    checker.facts.stage != Stage::Raw && checker.signature().is_some_and(|own| is_once(own.function))
}

impl Flow<'_> {
    fn step(&mut self, inst: InstId, state: &mut State) {
        let (checker, function) = (self.checker, self.checker.function);
        let opcode = function.opcode(inst);
        if may_touch_stack(opcode) {
            if let Some(allocation) = stack_allocation(function, inst) {
                self.below[allocation] = state.top.replace(allocation);
            } else if deallocates_stack(function, inst) {
                self.deallocate(inst, state);
            }
        }
        if let Some(pending) = state.continuation.filter(|_| self.interrupts_continuation(inst)) {
            let note = ("the continuation is taken here", checker.offset(pending));
            checker.report_with(inst, "comes before a continuation has been awaited", Some(note));
            state.continuation = None;
        }
        match opcode {
            Opcode::GetAsyncContinuation | Opcode::GetAsyncContinuationAddr => {
                state.continuation = Some(inst)
            }
            Opcode::AwaitAsyncContinuation => state.continuation = None,
            Opcode::Yield => checker.require(
                inst,
                state.coroutine == Coroutine::Running,
                "follows the coroutine's last yield",
            ),
            Opcode::Unwind => {
                checker.require(
                    inst,
                    state.coroutine == Coroutine::Unwinding,
                    "is not on the unwind path of a yield",
                );
            }
            _ if opcode.has(Traits::EXITS) && state.coroutine == Coroutine::Unwinding => {
                checker.report(inst, "is on the unwind path of a yield");
            }
            Opcode::Return if self.yields_once => {
                checker.require(
                    inst,
                    state.coroutine == Coroutine::Resumed,
                    "is reached before the coroutine yields",
                );
            }
            _ => {}
        }
        if opcode.has(Traits::EXITS) && state.top.is_some() {
            self.report_stack(inst, "leaves a stack allocation behind", state.top);
        }
    }

    fn deallocate(&mut self, inst: InstId, state: &mut State) {
        let function = self.checker.function;
        let Some(&(mut freed)) = function.operands(inst).first() else { return };
        while let Some(source) =
            function.defining_inst(freed).filter(|&it| function.opcode(it) == Opcode::MoveValue)
        {
            freed = function.operands(source)[0];
        }
        if state.top == Some(freed) {
            state.top = self.below[freed];
        } else if !function.is_undef(freed) {
            self.report_stack(inst, "does not free the newest stack allocation", state.top);
        }
    }

    fn interrupts_continuation(&self, inst: InstId) -> bool {
        let form = self.checker.function.form(inst);
        match form.opcode() {
            Opcode::HopToExecutor | Opcode::GetAsyncContinuation | Opcode::GetAsyncContinuationAddr => true,
            Opcode::Apply | Opcode::TryApply | Opcode::BeginApply => {
                !form.has_attribute("noasync")
                    && self.checker.ownership.callee_type(form).is_some_and(|it| it.is_async())
            }
            opcode => opcode.has(Traits::EXITS),
        }
    }

    fn along_edge(&self, end: InstId, index: usize, state: State) -> State {
        match (self.checker.function.opcode(end), index) {
            (Opcode::Yield, 0) if self.yields_once => State { coroutine: Coroutine::Resumed, ..state },
            (Opcode::Yield, 1) => State { coroutine: Coroutine::Unwinding, ..state },
            _ => state,
        }
    }

    fn merge(&mut self, end: InstId, target: Block, first: State, second: State) {
        let checker = self.checker;
        let can_exit = || !checker.get::<DeadEnds>().contains(target);
        if first.top != second.top && can_exit() {
            let complaint = "leads to a block that another path reaches with other stack allocations";
            self.report_stack(end, complaint, second.top.or(first.top));
        }
        if first.coroutine != second.coroutine {
            checker.report(end, "joins paths on which the coroutine is in different states");
        }
        if first.continuation != second.continuation && can_exit() {
            checker.report(end, "joins paths on which different continuations are pending");
        }
    }

    fn report_stack(&mut self, inst: InstId, complaint: &str, top: Option<Value>) {
        let (checker, function) = (self.checker, self.checker.function);
        // An unknown instruction may allocate or free.
        if std::mem::take(&mut self.checks_stack) && !function.holds([Opcode::Unknown]) {
            let note =
                top.and_then(|top| checker.value_offset(top)).map(|at| ("the newest allocation is here", at));
            checker.report_with(inst, complaint, note);
        }
    }
}
