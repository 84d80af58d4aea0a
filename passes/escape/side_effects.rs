//! `-compute-side-effects`: what each function reads, writes, retains and releases.

use super::arguments::{Outlets, linked_to_arguments, untraced_effects};
use super::attribution::{Ledger, Target};
use super::bottom_up::{Inference, summarize};
use crate::analysis::Facts;
use crate::analysis::behavior::{
    Builtin, is_on_stack_closure, may_release, may_suspend, memory_behavior, preserves_reference_identity,
};
use crate::analysis::calls::{
    CallEffects, call_effects, callees, class_of, destroyed_value, destructors, is_address, looks_readonly,
    possible_effects, whole_path,
};
use crate::analysis::escape::{Direction, EscapeGraph, EscapePath, EscapeWalker, Flow, OnUse, Visitor};
use crate::ir::effects::{ArgumentEffects, EffectSet, Path, SideEffects};
use crate::ir::types::Convention;
use crate::ir::{
    ApplySite, Effects, Function, Inst, InstId, LoadQualifier, MemoryBehavior, Module, Opcode, Use, Value,
};
use crate::pipeline::ModuleContext;

pub(super) fn run(module: &mut Module, cx: &mut ModuleContext) {
    cx.report.count("summaries changed", summarize::<SideEffectInference>(module, cx.facts));
}

struct SideEffectInference;

impl Inference for SideEffectInference {
    const GIVES_SIDE_EFFECTS: bool = true;

    /// A later version of another module's function may do more than the body that came with it.
    fn applies_to(function: &Function) -> bool {
        !function.header().linkage.is_some_and(|linkage| linkage.ends_with("_external"))
    }

    fn infer(function: &Function, facts: &Facts) -> Effects {
        let flow = Flow::new(function, facts);
        let (graph, walker) = (EscapeGraph::new(function, facts), EscapeWalker::new(function, facts));
        let mut body = Body {
            function,
            facts,
            ledger: Ledger::new(&flow),
            graph,
            walker,
            silently_released: Vec::new(),
        };
        body.add_instructions(&flow);
        body.add_silent_releases();
        body.add_untraced(&flow);
        let mut effects = body.ledger.effects;
        effects.global = effects.global & function.header().allowed_effects();
        function.header().effects.with_side_effects(Some(effects))
    }

    fn assume_best(function: &Function) -> Effects {
        function.header().effects.with_side_effects(Some(SideEffects::default()))
    }

    fn assume_worst(function: &Function) -> Effects {
        function.header().effects.with_side_effects(None)
    }

    fn weaken(assumed: &Effects, inferred: &Effects) -> Effects {
        let mut both = SideEffects::default();
        assumed.side_effects().into_iter().chain(inferred.side_effects()).for_each(|each| both.absorb(each));
        assumed.with_side_effects(Some(both))
    }
}

struct Body<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
    ledger: Ledger<'a>,
    graph: EscapeGraph<'a>,
    walker: EscapeWalker<'a>,
    /// What callees may release without listing it.
    silently_released: Vec<Value>,
}

impl Body<'_> {
    fn add_global(&mut self, effects: EffectSet) {
        self.ledger.effects.global |= effects;
    }

    fn add_to_count(&mut self, value: Value, effect: EffectSet) {
        self.ledger.trace(value, Target::Count, ArgumentEffects::at(effect, Path::VALUES));
    }

    /// Most functions soon have every global effect, and then only their arguments are left to learn about.
    fn add_instructions(&mut self, flow: &Flow) {
        let (function, mut linked) = (self.function, None);
        for inst in function.insts() {
            let mut is_on_argument = || {
                let linked = linked.get_or_insert_with(|| linked_to_arguments(flow));
                function.operands(inst).iter().any(|operand| linked.contains(operand.index()))
            };
            if self.ledger.effects.global != EffectSet::ALL || is_on_argument() {
                self.add_instruction(inst);
            }
        }
    }

    fn add_instruction(&mut self, inst: InstId) {
        use Opcode::*;
        let (function, form) = (self.function, self.function.form(inst));
        match (form.opcode(), function.operands(inst)) {
            (CopyValue | ExplicitCopyValue | RetainValue | StrongRetain, &[value]) => {
                self.add_to_count(value, EffectSet::COPY);
            }
            // Looking at a count is booked as a release, as neither lets a retain move past it.
            (BeginCowMutation | IsEscapingClosure, &[value]) => self.add_to_count(value, EffectSet::DESTROY),
            (IsUnique, &[address]) => self.ledger.add(address, EffectSet::DESTROY),
            (DestroyValue | ReleaseValue | StrongRelease, &[value]) => self.add_release(value),
            (Load | LoadBorrow | FixLifetime | SwitchEnumAddr | SelectEnumAddr, &[value, ..]) => {
                self.ledger.add(value, EffectSet::READ);
                self.add_global(
                    EffectSet::COPY
                        .when(form.opcode() == Load && LoadQualifier::of(form) == LoadQualifier::Copy),
                );
            }
            (LoadWeak | LoadUnowned, &[address]) => {
                self.ledger.add(address, EffectSet::READ | EffectSet::WRITE.when(form.has_attribute("take")));
                self.add_global(EffectSet::READ | EffectSet::COPY | EffectSet::DEINIT_BARRIER);
            }
            (
                Store | StoreWeak | StoreUnowned | StoreBorrow | Assign | CopyAddr | ExplicitCopyAddr
                | DestroyAddr,
                &[.., address],
            ) => {
                self.add_write(inst, address);
            }
            (InjectEnumAddr | InitExistentialAddr, &[address]) => self.ledger.add(address, EffectSet::WRITE),
            (UncheckedTakeEnumDataAddr, &[address]) => self.ledger.add(address, EffectSet::MEMORY),
            // Opening for mutation may copy the value's box.
            (OpenExistentialAddr, &[address]) => {
                let unsharing =
                    (EffectSet::WRITE | EffectSet::OWNERSHIP).when(form.has_word("mutable_access"));
                self.ledger.add(address, EffectSet::READ | unsharing);
            }
            (Apply | TryApply | BeginApply | PartialApply, _) => {
                function.apply_site(inst).into_iter().for_each(|site| self.add_call(&site));
            }
            (AllocRef | AllocRefDynamic | AllocBox | AllocExistentialBox, _) => self.add_allocation(inst),
            (UnconditionalCheckedCast, &[object]) if self.is_class_cast(inst, object) => {}
            // These only keep their place within the function. A coroutine is booked where it begins.
            (
                AllocStack | DeallocStack | DeallocStackRef | BeginAccess | EndAccess | BeginBorrow
                | EndBorrow | EndApply | AbortApply | EndCowMutation | DropDeinit | CondFail | DebugStep,
                _,
            ) => {}
            _ => self.add_global(untargeted_effects(function, self.facts, inst)),
        }
    }

    fn is_class_cast(&self, cast: InstId, object: Value) -> bool {
        let source = self.facts.value_type(self.function, object);
        source.is_some_and(|ty| ty.builtin_name() == Some("NativeObject"))
            || preserves_reference_identity(self.function, self.facts, cast)
    }

    fn add_allocation(&mut self, inst: InstId) {
        if !self.ledger.effects.global.has_any(EffectSet::ALLOCATE) {
            let escapes = self.function.result(inst).is_none_or(|object| self.graph.escape(object).is_some());
            self.add_global(EffectSet::ALLOCATE.when(escapes));
        }
    }

    fn add_write(&mut self, inst: InstId, address: Value) {
        if let Inst::CopyAddr { src, is_take, .. } = self.function.view(inst) {
            self.ledger.add(src, EffectSet::READ | EffectSet::COPY.when(!is_take));
        }
        if destroyed_value(self.function, inst).is_none() {
            return self.ledger.add(address, EffectSet::WRITE);
        }
        self.ledger.add(address, EffectSet::MEMORY | EffectSet::DESTROY);
        // The deinitializers get a loaded reference, so all that they do is global.
        let ty = self.facts.value_type(self.function, address);
        if ty.is_some_and(|ty| self.facts.types.layout(ty).is_trivial()) {
            return;
        }
        let Some(known) = ty.and_then(|ty| destructors(self.facts, ty, false)) else {
            return self.add_global(EffectSet::ALL);
        };
        known
            .iter()
            .for_each(|each| self.add_global(each.side_effects().map_or(EffectSet::ALL, SideEffects::total)));
    }

    fn add_release(&mut self, value: Value) {
        let path = whole_path(self.function, self.facts, value);
        self.ledger.trace(value, Target::Count, ArgumentEffects::at(EffectSet::DESTROY, path));
        let class = self.facts.value_type(self.function, value).and_then(|ty| class_of(self.facts, ty));
        let known = class.and_then(|class| destructors(self.facts, class, false));
        let Some(summaries) =
            known.and_then(|all| all.iter().map(|it| it.side_effects()).collect::<Option<Vec<_>>>())
        else {
            self.add_global(EffectSet::ALL);
            return self.ledger.add(value, EffectSet::ALL);
        };
        for summary in summaries {
            self.add_global(summary.global);
            self.ledger.add_at(value, summary.argument(0));
        }
    }

    /// What a closure does to its captures is booked where it is made, if it can be called here at all.
    fn add_call(&mut self, site: &ApplySite) {
        let (function, facts) = (self.function, self.facts);
        if !site.is_call() && !is_on_stack_closure(function, site.inst) {
            let addresses = site.arguments.iter().filter(|&&argument| is_address(function, facts, argument));
            addresses.for_each(|&address| self.ledger.add(address, EffectSet::READ));
        }
        let mut may_be_called = |closure| {
            self.walker.walk(closure, Path::EMPTY, Direction::Down, &mut UntilCalled(function)).is_err()
        };
        if site.is_call() || function.result(site.inst).is_none_or(&mut may_be_called) {
            let effects = call_effects(function, facts, site.inst);
            self.add_global(
                effects.global | EffectSet::ALLOCATE.when(self.may_retain_for_good(site, &effects)),
            );
            self.silently_released.extend(effects.silently_released);
            site.arguments
                .iter()
                .zip(effects.arguments)
                .for_each(|(&value, each)| self.ledger.add_at(value, each));
        }
    }

    /// Callers take the copies of a function with ownership to end up in its result. A callee without ownership
    /// may retain for good, which like an allocation must happen once for each call.
    fn may_retain_for_good(&self, site: &ApplySite, effects: &CallEffects) -> bool {
        self.function.has_ownership()
            && effects.total().has_any(EffectSet::COPY)
            && callees(self.function, self.facts, site.callee).is_some_and(|all| {
                all.iter()
                    .any(|callee| callee.side_effects().is_some() && !callee.header.has_attribute("ossa"))
            })
    }

    /// A function that writes nothing can give up only the references that it is handed, and its callers
    /// expect that of one that looks `[readonly]`. Any other must list the releases.
    fn add_silent_releases(&mut self) {
        if looks_readonly(&self.ledger.effects) {
            return;
        }
        for value in std::mem::take(&mut self.silently_released) {
            self.add_global(EffectSet::DESTROY);
            self.add_to_count(value, EffectSet::DESTROY);
        }
    }

    /// An argument that gets out of sight may be the target of any global effect.
    fn add_untraced(&mut self, flow: &Flow) {
        let (function, signature) = (self.function, self.facts.types.signature());
        let arguments = function.entry().into_iter().flat_map(|entry| function.argument_values(entry));
        let mut outlets = Outlets::default();
        for (index, argument) in arguments.enumerate() {
            let slot = signature.as_ref().and_then(|signature| signature.arguments.get(index));
            let convention = slot.map_or(Convention::InoutAliasable, |slot| slot.convention);
            let possible =
                self.ledger.effects.global & possible_effects(function, self.facts, argument, convention);
            // The caller must initialize an `@in` argument, also for a body that ends before it looks at it.
            let effects = untraced_effects(flow, &mut outlets, argument, possible)
                | EffectSet::READ.when(convention == Convention::In);
            self.ledger.add(argument, effects);
        }
    }
}

/// The effects of an instruction that can't be pinned on an operand.
fn untargeted_effects(function: &Function, facts: &Facts, inst: InstId) -> EffectSet {
    let builtin = Builtin::of(function, inst);
    match (builtin, memory_behavior(function, facts, inst)) {
        (Some(builtin), _) if builtin.is_pure() => EffectSet::NONE,
        _ if may_release(function, facts, inst) || may_suspend(function, inst) => EffectSet::ALL,
        (_, MemoryBehavior::None) => EffectSet::NONE,
        (_, MemoryBehavior::MayHaveSideEffects) => {
            let makes_value = !function.results(inst).is_empty() && builtin.is_none();
            EffectSet::ALL - EffectSet::DESTROY - EffectSet::ALLOCATE.when(!makes_value)
        }
        (_, behavior) => {
            EffectSet::READ.when(behavior.may_read())
                | EffectSet::WRITE.when(behavior.may_write())
                | (EffectSet::COPY | EffectSet::DEINIT_BARRIER).when(builtin.is_some())
        }
    }
}

/// Stops at any call that gets hold of a closure, and wherever a `deinit` may.
struct UntilCalled<'a>(&'a Function);

impl Visitor for UntilCalled<'_> {
    fn visit_use(&mut self, operand: Use, path: EscapePath) -> OnUse {
        let user = self.0.user(operand);
        match self.0.opcode(user) {
            Opcode::Apply | Opcode::TryApply | Opcode::BeginApply | Opcode::Builtin => OnUse::Stop,
            Opcode::Return => OnUse::Ignore,
            _ if !path.projection.is_empty() && destroyed_value(self.0, user).is_some() => OnUse::Stop,
            _ => OnUse::Follow,
        }
    }
}
