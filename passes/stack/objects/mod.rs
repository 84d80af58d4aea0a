//! Puts an object that does not escape on the stack.
//!
//! ```text
//! %item = alloc_ref $Item          %item = alloc_ref [stack] $Item
//! ...                        =>    ...
//! strong_release %item             strong_release %item
//!                                  dealloc_stack_ref %item
//! ```
//!
//! The release stays, because it runs the deinitializer.

mod lifetime;

use self::lifetime::Obstacle;
use super::{UNKNOWN_STACK_TYPES, describe_conflict};
use crate::analysis::calls::{allocated_class, destructors};
use crate::analysis::escape::{Direction, Escape, EscapeGraph, EscapePath, EscapeWalker, OnUse, Visitor};
use crate::analysis::{Cfg, Facts, FormMemo};
use crate::ir::effects::Path;
use crate::ir::types::Type;
use crate::ir::{Form, Function, Inst, InstId, Opcode, Use, Value};
use crate::passes::escape::escape_remark;
use crate::pipeline::{FunctionContext, Remark, Site};
use crate::transform::stack_nesting::{LifetimeEnd, can_repair_stack_nesting, repair_stack_nesting};

const STAYS: &str = "object stays on the heap";

pub(super) fn run(function: &mut Function, cx: &mut FunctionContext) {
    thread_local!(static PROMOTED: FormMemo<Form> = const { FormMemo::new() });
    let promotions = find_promotions(function, cx);
    if promotions.is_empty() {
        return;
    }
    let cfg = cx.get::<Cfg>(function);
    for Promotion { alloc, object, ends } in &promotions {
        function.set_form(*alloc, PROMOTED.with(|known| known.get_or(function.form(*alloc), on_stack)));
        for end in ends {
            end.builder(function, &cfg).unary(Opcode::DeallocStackRef, *object);
        }
    }
    cx.report.count("objects promoted", promotions.len());
    cx.report.count("deallocations delayed", repair_stack_nesting(function, cx.facts));
}

struct Promotion {
    alloc: InstId,
    object: Value,
    ends: Vec<LifetimeEnd>,
}

/// Why an object stays on the heap.
enum Reason {
    /// Something about its class or its function, in words.
    Unsuitable(&'static str),
    UnknownClass(Option<Type>),
    Escapes,
    /// The walk that lists its uses gave up, or met a weak reference.
    Untraced(Escape),
    Lifetime(Obstacle),
}

fn find_promotions(function: &Function, cx: &mut FunctionContext) -> Vec<Promotion> {
    let is_on_heap = |&inst: &InstId| !function.form(inst).has_attribute("stack");
    let (mut examiner, mut promotions) = (None, Vec::new());
    for alloc in function.insts_of([Opcode::AllocRef, Opcode::AllocRefDynamic]).filter(is_on_heap) {
        let Some(object) = function.result(alloc) else { continue };
        let examiner = examiner.get_or_insert_with(|| Examiner::new(function, cx.facts));
        match examiner.find_ends(alloc, object) {
            Ok(ends) => promotions.push(Promotion { alloc, object, ends }),
            Err(reason) => {
                if let Reason::UnknownClass(class) = reason {
                    cx.skip_for_unknown_type(class);
                }
                cx.report.remark(|| examiner.explain(alloc, object, reason));
            }
        }
    }
    promotions
}

/// Decides about the objects of one function.
struct Examiner<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
    graph: EscapeGraph<'a>,
    walker: EscapeWalker<'a>,
    can_repair: Option<bool>,
}

impl<'a> Examiner<'a> {
    fn new(function: &'a Function, facts: &'a Facts<'a>) -> Self {
        let (graph, walker) = (EscapeGraph::new(function, facts), EscapeWalker::new(function, facts));
        Self { function, facts, graph, walker, can_repair: None }
    }

    fn find_ends(&mut self, alloc: InstId, object: Value) -> Result<Vec<LifetimeEnd>, Reason> {
        let (function, facts) = (self.function, self.facts);
        if self.graph.escape(object).is_some() {
            return Err(Reason::Escapes);
        }
        self.check_class(alloc, object)?;
        if !*self.can_repair.get_or_insert_with(|| can_repair_stack_nesting(function, facts)) {
            return Err(Reason::Unsuitable(UNKNOWN_STACK_TYPES));
        }
        let mut uses = UseCollector(Vec::with_capacity(8));
        self.walker.walk(object, Path::EMPTY, Direction::Up, &mut uses).map_err(Reason::Untraced)?;
        lifetime::find_ends(function, facts, alloc, uses.0).map_err(Reason::Lifetime)
    }

    fn check_class(&self, alloc: InstId, object: Value) -> Result<(), Reason> {
        let ty = self.facts.value_type(self.function, object);
        let class = ty.and_then(|ty| self.facts.types.class_facts(ty));
        let is_objc = matches!(self.function.view(alloc), Inst::AllocRef { is_objc: true, .. });
        let cause = match class {
            _ if is_objc => "it is an Objective-C object",
            Some(class) if class.isolated_deinit == Some(true) => "its class has an isolated deinit",
            Some(class) if class.is_resilient => "its class or a superclass is resilient",
            Some(class) if !class.is_final && allocated_class(self.function, self.facts, alloc) != ty => {
                "it may be of a subclass"
            }
            Some(_) if ty.is_some_and(|ty| self.may_outlast_deinit(ty)) => {
                "its deinit may leave an unowned reference to it"
            }
            Some(class) if class.isolated_deinit == Some(false) => return Ok(()),
            _ => return Err(Reason::UnknownClass(ty)),
        };
        Err(Reason::Unsuitable(cause))
    }

    /// An unowned reference keeps an object's memory, and writes to it when it is dropped.
    fn may_outlast_deinit(&self, class: Type) -> bool {
        let deinits = destructors(self.facts, class, true).unwrap_or_default();
        deinits.iter().any(|deinit| deinit.is_definition && !deinit.keeps(0, Path::EMPTY))
    }

    fn explain(&mut self, alloc: InstId, object: Value, reason: Reason) -> Remark {
        let (function, facts) = (self.function, self.facts);
        let because = |cause: &str| Remark::new(function, alloc, format!("{STAYS}: {cause}"));
        let at = |inst| Site::of(function, inst);
        match reason {
            Reason::Unsuitable(cause) => because(cause),
            Reason::UnknownClass(_) => because("its class or a superclass is not declared"),
            Reason::Escapes => match self.graph.trail(object) {
                Some(trail) => escape_remark(function, facts, alloc, STAYS, &trail),
                None => because("it escapes"),
            },
            Reason::Untraced(escape) => {
                escape_remark(function, facts, alloc, STAYS, &self.walker.trail(escape))
            }
            Reason::Lifetime(Obstacle::Unreachable) => because("no path reaches it"),
            Reason::Lifetime(Obstacle::Merges(branch)) => because("it meets other values at a join")
                .step(at(branch), "passed to a block that can be entered without the allocation"),
            Reason::Lifetime(Obstacle::HeldBy(holder)) => because("an older value may still hold it").step(
                Site::of_value(function, holder),
                "this is used after a join, or in the next turn of a loop",
            ),
            Reason::Lifetime(Obstacle::TaskStack(conflict)) => {
                let (cause, steps) = describe_conflict(function, conflict);
                Remark { steps, ..because(cause) }
            }
            Reason::Lifetime(Obstacle::Leaks(edge)) => {
                because("it is leaked").step(at(edge.terminator), "not released on a path through here")
            }
        }
    }
}

/// Lists the uses of all the values through which an object can be reached.
struct UseCollector(Vec<Use>);

impl Visitor for UseCollector {
    const STOPS_AT_WEAK_STORES: bool = true;

    fn visit_use(&mut self, operand: Use, _: EscapePath) -> OnUse {
        self.0.push(operand);
        OnUse::Follow
    }
}

/// The allocation with `[stack]`, which the compiler prints after `[bare]`.
fn on_stack(form: Form) -> Form {
    let promoted = form.without_attribute("bare").with_leading_attribute("stack");
    if form.has_attribute("bare") { promoted.with_leading_attribute("bare") } else { promoted }
}
