//! Calls and branches.

use sil_opt_rs::ir::{Block, Inst, InstId, Opcode, Symbol};

use super::heap::{Address, Datum, Kind};
use super::{Frame, Machine, Outcome, Step, fault};

const DEPTH_LIMIT: usize = 100;
/// After how many jumps a call is first examined for an endless loop.
const FIRST_LOOK: usize = 32;

/// How a call ends.
pub(super) enum Exit {
    Returned(Datum),
    Threw(Datum),
}

enum Next {
    Jump(Block, Vec<Datum>),
    Leave(Exit),
}

impl<'m> Machine<'m> {
    pub(super) fn call(&mut self, name: Symbol, arguments: Vec<Datum>) -> Step<Exit> {
        self.changes += 1;
        let Some(function) = self.module.function_named(name) else {
            return fault(format!("no function {name}"));
        };
        let Some(entry) = function.entry() else {
            return self.call_runtime(&name, &arguments).map(Exit::Returned);
        };
        if self.depth == DEPTH_LIMIT {
            return Err(Outcome::Unfinished);
        }
        self.depth += 1;
        let mut frame =
            Frame { function, values: vec![Datum::Undef; function.value_capacity()], stack: Vec::new() };
        let (mut next, mut remembered) = (Next::Jump(entry, arguments), None);
        for jumps in 1usize.. {
            // Brent's way to find a cycle: compare with a state that is renewed ever more seldom.
            if let (Next::Jump(block, arguments), true) = (&next, jumps >= FIRST_LOOK) {
                let state = (*block, self.changes, arguments, &frame.values);
                if remembered.as_ref().is_some_and(|(block, changes, arguments, values)| {
                    (*block, *changes, arguments, values) == state
                }) {
                    break;
                }
                if jumps.is_power_of_two() {
                    remembered = Some((*block, self.changes, arguments.clone(), frame.values.clone()));
                }
            }
            next = match next {
                Next::Jump(block, arguments) => self.run_block(&mut frame, block, arguments)?,
                Next::Leave(_) if !frame.stack.is_empty() => {
                    return fault(format!("misnested stack: @{name} leaves some behind"));
                }
                Next::Leave(exit) => {
                    self.depth -= 1;
                    return Ok(exit);
                }
            }
        }
        Err(Outcome::Endless)
    }

    fn run_block(&mut self, frame: &mut Frame<'m>, block: Block, arguments: Vec<Datum>) -> Step<Next> {
        let function = frame.function;
        if arguments.len() != function.arguments(block).len() {
            return fault(format!("a block of @{} gets the wrong number of arguments", function.name()));
        }
        function
            .argument_values(block)
            .zip(arguments)
            .for_each(|(value, datum)| frame.values[value.index()] = datum);
        for inst in function.block_insts(block) {
            self.steps_left = self.steps_left.checked_sub(1).ok_or(Outcome::Unfinished)?;
            let locate = |outcome| match outcome {
                Outcome::Fault(message) if !message.contains(", at ") => Outcome::Fault(format!(
                    "{message}, at `{:?}` in @{}",
                    function.form(inst),
                    function.name()
                )),
                other => other,
            };
            if function.opcode(inst).is_terminator() {
                return self.branch(frame, inst).map_err(locate);
            }
            match (self.compute(frame, inst).map_err(locate)?, function.results(inst)) {
                (Datum::Aggregate(parts), results)
                    if function.opcode(inst).mnemonic().starts_with("destructure") =>
                {
                    results.iter().zip(parts).for_each(|(result, part)| frame.values[result.index()] = part);
                }
                (datum, [result]) => frame.values[result.index()] = datum,
                _ => {}
            }
        }
        fault("a block has no terminator")
    }

    fn branch(&mut self, frame: &Frame, inst: InstId) -> Step<Next> {
        let function = frame.function;
        let targets = function.targets(inst);
        let edge = |index| Next::Jump(targets[index], frame.values(function.branch_arguments(inst, index)));
        Ok(match function.opcode(inst) {
            Opcode::Br => edge(0),
            Opcode::CondBr => edge(usize::from(frame.int(inst, 0)? == 0)),
            Opcode::Return => Next::Leave(Exit::Returned(frame.operand(inst, 0))),
            Opcode::Throw => Next::Leave(Exit::Threw(frame.operand(inst, 0))),
            Opcode::TryApply => match self.apply(frame, inst)? {
                Exit::Returned(result) => Next::Jump(targets[0], vec![result]),
                Exit::Threw(error) => Next::Jump(targets[1], vec![error]),
            },
            Opcode::SwitchEnum => switch(frame, inst)?,
            Opcode::CheckedCastBr => {
                let wanted = function.form(inst).formal_types().next_back().map_or("", |class| class.text());
                let fails = !matches!(self.heap.get(frame.allocation(inst)?)?.kind, Kind::Object(class, _) if class == wanted);
                let target = targets[usize::from(fails)];
                Next::Jump(target, vec![frame.operand(inst, 0); function.arguments(target).len()])
            }
            _ => return fault("a terminator that must not be reached"),
        })
    }

    pub(super) fn apply(&mut self, frame: &Frame, inst: InstId) -> Step<Exit> {
        let mut arguments = frame.values(&frame.function.operands(inst)[1..]);
        if let Datum::Function(name) = frame.operand(inst, 0) {
            return self.call(name, arguments);
        }
        let context = frame.allocation(inst)?;
        let (Kind::Closure { callee: name, .. }, Datum::Aggregate(captures)) =
            (self.heap.get(context)?.kind, self.heap.read(&Address::of(context))?)
        else {
            return fault("call of something that is no closure");
        };
        arguments.extend(captures);
        let exit = self.call(name, arguments)?;
        // The closure has to outlive the call.
        self.heap.get(context)?;
        Ok(exit)
    }
}

fn switch(frame: &Frame, inst: InstId) -> Step<Next> {
    let (function, subject) = (frame.function, frame.operand(inst, 0));
    let Datum::Enum(case, payload) = subject.clone() else { return fault(format!("{subject:?} is no enum")) };
    let (target, argument) = match (function.switch_cases(inst).find(|it| it.0 == case), function.view(inst))
    {
        (Some((_, target)), _) => (target, payload.map(|payload| *payload)),
        (None, Inst::SwitchEnum { default: Some(target), .. }) => (target, Some(subject)),
        _ => return fault(format!("no block for {case}")),
    };
    Ok(Next::Jump(target, argument.into_iter().take(function.arguments(target).len()).collect()))
}
