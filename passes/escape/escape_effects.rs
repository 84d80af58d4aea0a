//! `-compute-escape-effects`: where each function lets its arguments go.

use super::bottom_up::{Inference, summarize};
use super::explain::remark_at;
use crate::analysis::Facts;
use crate::analysis::calls::{class_of, is_plain_data};
use crate::analysis::escape::{
    Direction, Escape, EscapePath, EscapeWalker, Flow, OnDefinition, OnUse, Visitor, is_transfer,
};
use crate::ir::effects::{Destination, EscapeEffect, Path};
use crate::ir::{Effects, Function, Module, Opcode, Use, Value};
use crate::pipeline::{FunctionContext, ModuleContext, Site};

pub(super) fn run(module: &mut Module, cx: &mut ModuleContext) {
    cx.report.count("summaries changed", summarize::<EscapeEffects>(module, cx.facts));
    if cx.report.wants_remarks() {
        cx.for_each_function(module, explain_missing);
    }
}

/// Says why an argument has no promise, or none about its contents.
fn explain_missing(function: &mut Function, cx: &mut FunctionContext) {
    let (function, facts) = (&*function, cx.facts);
    if function.header().is_replaceable() {
        return;
    }
    let mut arguments = Arguments::new(function, facts);
    for (index, value) in
        open_arguments(function).filter(|&(_, value)| !is_plain_data(function, facts, value))
    {
        let mut subjects = arguments.patterns(value).into_iter().zip(["argument", "a property of argument"]);
        let lost =
            subjects.find_map(|(pattern, subject)| Some((arguments.exit(value, pattern).err()?, subject)));
        if let Some((escape, subject)) = lost {
            let (site, outcome) = (Site::of_value(function, value), format!("{subject} %{index} may escape"));
            cx.report.remark(|| remark_at(function, facts, site, &outcome, &arguments.walker.trail(escape)));
        }
    }
}

struct EscapeEffects;

impl Inference for EscapeEffects {
    fn applies_to(_: &Function) -> bool {
        true
    }

    fn infer(function: &Function, facts: &Facts) -> Effects {
        let mut arguments = Arguments::new(function, facts);
        let mut effects = declared(function);
        for (argument, value) in open_arguments(function) {
            let derived =
                |(pattern, destination)| EscapeEffect { argument, pattern, destination, is_declared: false };
            effects.extend(arguments.promises(value).into_iter().flatten().map(derived));
        }
        function.header().effects.with_escapes(effects)
    }

    fn assume_best(function: &Function) -> Effects {
        let (pattern, destination) = (Path::ANYTHING, Destination::Nowhere);
        let mut effects = declared(function);
        let kept = |(argument, _)| EscapeEffect { argument, pattern, destination, is_declared: false };
        effects.extend(open_arguments(function).map(kept));
        function.header().effects.with_escapes(effects)
    }

    fn assume_worst(function: &Function) -> Effects {
        function.header().effects.with_escapes(declared(function))
    }

    /// Only `noescape` is assumed in a cycle, as the places that an argument reaches could grow for ever.
    fn weaken(assumed: &Effects, inferred: &Effects) -> Effects {
        let was_assumed = |effect: &EscapeEffect| {
            let covers = |old: &EscapeEffect| {
                old.argument == effect.argument && effect.pattern.is_covered_by(old.pattern)
            };
            effect.destination == Destination::Nowhere && assumed.escapes().iter().any(covers)
        };
        let kept = inferred.escapes().iter().filter(|effect| effect.is_declared || was_assumed(effect));
        assumed.with_escapes(kept.copied().collect())
    }
}

fn declared(function: &Function) -> Vec<EscapeEffect> {
    function.header().effects.escapes().iter().copied().filter(|effect| effect.is_declared).collect()
}

/// The arguments about which the programmer has declared nothing.
fn open_arguments(function: &Function) -> impl Iterator<Item = (usize, Value)> {
    let declared = declared(function);
    let mentions = |effect: &EscapeEffect, argument| {
        effect.argument == argument
            || matches!(effect.destination, Destination::Argument { index, .. } if index == argument)
    };
    let arguments = function.entry().into_iter().flat_map(|entry| function.argument_values(entry));
    arguments.enumerate().filter(move |&(index, _)| !declared.iter().any(|effect| mentions(effect, index)))
}

struct Arguments<'a> {
    walker: EscapeWalker<'a>,
    flow: Flow<'a>,
}

impl<'a> Arguments<'a> {
    fn new(function: &'a Function, facts: &'a Facts<'a>) -> Self {
        Self { walker: EscapeWalker::new(function, facts), flow: Flow::new(function, facts) }
    }

    /// The paths to an argument's own references, and to those in their objects.
    fn patterns(&self, argument: Value) -> [Path; 2] {
        match self.flow.type_of(argument).and_then(|ty| class_of(self.flow.facts, ty)) {
            Some(_) => [Path::EMPTY, Path::PROPERTIES],
            None => [Path::VALUES, Path::REFERENCED],
        }
    }

    /// The one place to which a part of an argument goes.
    fn exit(&mut self, argument: Value, pattern: Path) -> Result<Destination, Escape> {
        let mut exit = OneExit { flow: &self.flow, destination: Destination::Nowhere };
        self.walker.walk(argument, pattern, Direction::Down, &mut exit).map(|()| exit.destination)
    }

    /// That nothing in an argument escapes; or else where its own references go, and those in their objects.
    fn promises(&mut self, argument: Value) -> [Option<(Path, Destination)>; 2] {
        let (function, facts) = (self.flow.function, self.flow.facts);
        if is_plain_data(function, facts, argument) {
            return [None, None];
        }
        if self.walker.walk(argument, Path::ANYTHING, Direction::Down, &mut NoExit).is_ok() {
            return [Some((Path::ANYTHING, Destination::Nowhere)), None];
        }
        let [own, held] = self.patterns(argument);
        let first = self.promise(argument, own);
        [first, first.and_then(|_| self.promise(argument, held))]
    }

    fn promise(&mut self, argument: Value, pattern: Path) -> Option<(Path, Destination)> {
        let function = self.flow.function;
        let destination = self.exit(argument, pattern).ok()?;
        if destination == Destination::Nowhere {
            return Some((pattern, destination));
        }
        let exits = function.blocks().filter_map(|block| function.terminator(block));
        let returns = exits.filter(|&inst| function.opcode(inst) == Opcode::Return);
        let mut returned = returns.flat_map(|inst| function.operands(inst)).peekable();
        returned.peek()?;
        let Destination::Result { path, .. } = destination else { return Some((pattern, destination)) };
        let mut origin = OneOrigin { flow: &self.flow, argument, pattern, place: path };
        let is_exclusive =
            returned.all(|&value| self.walker.walk(value, path, Direction::Up, &mut origin).is_ok());
        Some((pattern, Destination::Result { path, is_exclusive }))
    }
}

/// Lets a value go nowhere.
struct NoExit;

impl Visitor for NoExit {
    const STOPS_AT_WEAK_STORES: bool = true;
}

/// Lets a value leave through the result or through one argument, and notes which.
///
/// A summary can't say that stores must be followed, so a path that needs it ends the walk.
struct OneExit<'a> {
    flow: &'a Flow<'a>,
    destination: Destination,
}

impl Visitor for OneExit<'_> {
    const STOPS_AT_WEAK_STORES: bool = true;

    fn visit_use(&mut self, operand: Use, path: EscapePath) -> OnUse {
        let function = self.flow.function;
        if function.opcode(function.user(operand)) != Opcode::Return {
            return OnUse::Follow;
        }
        let path = match self.destination {
            Destination::Nowhere if !path.follows_stores => path.projection,
            Destination::Result { path: known, .. } if !path.follows_stores => known.merge(path.projection),
            _ => return OnUse::Stop,
        };
        self.destination = Destination::Result { path, is_exclusive: false };
        OnUse::Ignore
    }

    fn visit_definition(&mut self, value: Value, path: EscapePath) -> OnDefinition {
        let Some(index) = self.flow.parameter_index(value) else { return OnDefinition::Follow };
        let path = match self.destination {
            _ if path.follows_stores => return OnDefinition::Stop,
            Destination::Nowhere => path.projection,
            Destination::Argument { index: same, path: known } if same == index => {
                known.merge(path.projection)
            }
            _ => return OnDefinition::Stop,
        };
        self.destination = Destination::Argument { index, path };
        OnDefinition::WalkDown
    }
}

/// Stops at anything but the part of one argument that can be at a place of the result.
struct OneOrigin<'a> {
    flow: &'a Flow<'a>,
    argument: Value,
    pattern: Path,
    place: Path,
}

impl Visitor for OneOrigin<'_> {
    fn visit_use(&mut self, operand: Use, path: EscapePath) -> OnUse {
        let function = self.flow.function;
        match function.opcode(function.user(operand)) {
            Opcode::Return if !path.follows_stores && path.projection.is_covered_by(self.place) => {
                OnUse::Ignore
            }
            Opcode::Return => OnUse::Stop,
            opcode if is_transfer(opcode) && function.operand_index(operand) == 1 => OnUse::Stop,
            _ => OnUse::Follow,
        }
    }

    fn visit_definition(&mut self, value: Value, path: EscapePath) -> OnDefinition {
        let is_new = matches!(
            self.flow.function.defining_opcode(value),
            Some(Opcode::AllocRef | Opcode::AllocRefDynamic | Opcode::AllocBox)
        );
        if path.follows_stores || is_new {
            OnDefinition::Stop
        } else if value == self.argument && path.projection.is_covered_by(self.pattern) {
            OnDefinition::WalkDown
        } else {
            OnDefinition::Follow
        }
    }
}
