//! Calls against their callee's signature, and a function's parameters and exits against its own.

use super::{TypeChecker, differ};
use crate::analysis::ownership::OwnershipKind;
use crate::ir::types::Type;
use crate::ir::{ApplySite, Argument, Block, InstId, Opcode, Value};
use crate::typing::{CallSignature, Slot};
use crate::verify::checker::counted;

impl TypeChecker<'_> {
    pub(super) fn check_parameters(&self) {
        let (Some(signature), Some(entry)) = (&self.signature, self.function.entry()) else { return };
        let (arguments, offset) = (self.function.arguments(entry), self.function.block_offset(entry));
        if arguments.len() != signature.arguments.len() {
            let (found, expected) = (counted(arguments.len(), "argument"), signature.arguments.len());
            let message = format_args!("the entry block has {found}, but the function's type has {expected}");
            return self.checker.report_at(offset, message, None);
        }
        for (index, (argument, slot)) in arguments.iter().zip(&signature.arguments).enumerate() {
            if let Some(complaint) = self.parameter_complaint(argument, *slot) {
                self.checker.report_at(
                    offset,
                    format_args!("argument {index} of the entry block {complaint}"),
                    None,
                );
            }
        }
    }

    fn parameter_complaint(&self, argument: &Argument, slot: Slot) -> Option<String> {
        let (actual, expected) = (self.type_of(argument.value)?, slot.ty?);
        if differ(actual, expected) {
            return Some(format!("has type '${actual}', but the function's type says '${expected}'"));
        }
        let (marked, needed) =
            (OwnershipKind::of_argument(argument), OwnershipKind::of_convention(slot.convention));
        let is_wrong = self.function.has_ownership() && marked != needed && !self.types.is_trivial(actual)?;
        is_wrong.then(|| format!("is {marked}, but the function's type makes it {needed}"))
    }

    pub(super) fn check_call(&self, inst: InstId) {
        let Some(site) = self.function.apply_site(inst) else { return };
        let Some(callee) = site.callee_type().and_then(|written| self.types.resolve(written)) else { return };
        self.expect(inst, site.callee, Some(callee), "a callee");
        let Some(signature) = self.types.call_signature(callee, self.types.substitutions(site.form)) else {
            return;
        };
        let (given, taken) = (site.arguments.len(), signature.arguments.len());
        if if site.is_call() { given != taken } else { given > signature.parameters().len() } {
            return self.checker.report(
                inst,
                format_args!("passes {} to a function that takes {taken}", counted(given, "argument")),
            );
        }
        for (index, (&argument, slot)) in
            site.arguments.iter().zip(&signature.arguments[taken - given..]).enumerate()
        {
            self.expect(inst, argument, slot.ty, format_args!("argument {index}"));
        }
        self.check_substitutions(site, signature);
        if site.is_call() {
            self.check_call_kind(site, signature);
        }
    }

    fn check_substitutions(&self, site: ApplySite, signature: &CallSignature) {
        let given = match site.form.substitutions() {
            Some(list) => list.parsed().and_then(Type::as_list).map(<[Type]>::len),
            None => Some(0),
        };
        let generics = &signature.function.signature;
        let taken = generics.params().count();
        // A signature whose requirements fix every parameter needs no arguments.
        if let Some(given) =
            given.filter(|&given| given != taken && (given != 0 || generics.requirements.is_empty()))
        {
            let given = counted(given, "generic argument");
            self.checker.report(site.inst, format_args!("passes {given} to a function that takes {taken}"));
        }
    }

    fn check_call_kind(&self, site: ApplySite, signature: &CallSignature) {
        let (inst, opcode, callee) = (site.inst, site.form.opcode(), signature.function);
        if callee.is_coroutine() != (opcode == Opcode::BeginApply) {
            let complaint = if callee.is_coroutine() {
                "calls a coroutine"
            } else {
                "calls a function that is no coroutine"
            };
            self.checker.report(inst, complaint);
        }
        if self.signature.as_ref().is_some_and(|own| !own.function.is_async()) && callee.is_async() {
            let is_excused = site.form.has_attribute("noasync");
            self.checker.require(inst, is_excused, "calls an async function from one that is not async");
        }
        if let &[normal, error] = self.function.targets(inst) {
            self.check_successor(inst, normal, signature.result_type, "a result");
            match signature.error {
                Some(slot) if slot.convention.is_indirect() => {}
                Some(slot) => self.check_successor(inst, error, slot.ty, "an error"),
                None => self.checker.report(inst, "calls a function that does not throw"),
            }
        } else if signature.error.is_some() {
            let is_excused = site.form.has_attribute("nothrow");
            self.checker.require(
                inst,
                is_excused,
                "calls a function that throws, and is not marked [nothrow]",
            );
        }
    }

    /// A successor that receives one value from a terminator.
    pub(super) fn check_successor(&self, inst: InstId, target: Block, expected: Option<Type>, role: &str) {
        match self.function.arguments(target) {
            [only] => self.expect(inst, only.value, expected, role),
            all => self.checker.report(
                inst,
                format_args!("gives {role} to a block with {}", counted(all.len(), "argument")),
            ),
        }
    }

    pub(super) fn check_exit(&self, inst: InstId) {
        let Some(signature) = &self.signature else { return };
        match (self.function.opcode(inst), self.function.operands(inst)) {
            (Opcode::Return, &[value]) if !signature.results.iter().any(|it| it.convention.is_indirect()) => {
                self.expect(inst, value, signature.result_type, "a result");
            }
            (Opcode::Throw | Opcode::ThrowAddr, operands) => match (signature.error, operands) {
                (None, _) => self.checker.report(inst, "is in a function that does not throw"),
                (Some(slot), &[error]) => self.expect(inst, error, slot.ty, "an error"),
                _ => {}
            },
            (Opcode::Yield, operands) => self.check_yield(inst, operands, signature),
            _ => {}
        }
    }

    fn check_yield(&self, inst: InstId, operands: &[Value], signature: &CallSignature) {
        if !signature.function.is_coroutine() {
            self.checker.report(inst, "is in a function that is no coroutine");
        } else if operands.len() != signature.yields.len() {
            let (given, taken) = (counted(operands.len(), "value"), signature.yields.len());
            self.checker.report(inst, format_args!("has {given}, but the coroutine yields {taken}"));
        } else {
            operands
                .iter()
                .zip(&signature.yields)
                .for_each(|(&value, slot)| self.expect(inst, value, slot.ty, "a value"));
        }
    }
}
