//! The types of operands, results and block arguments.

mod aggregates;
mod calls;
mod compare;
mod operands;

use std::fmt::Display;

pub(super) use compare::differ;

use super::checker::Checker;
use crate::analysis::ownership::OwnershipKind;
use crate::ir::types::Type;
use crate::ir::{Block, Function, InstId, Opcode, Value};
use crate::typing::{CallSignature, FunctionTypes};

struct TypeChecker<'a> {
    checker: &'a Checker<'a>,
    function: &'a Function,
    types: FunctionTypes<'a>,
    /// The function's own signature.
    signature: Option<&'a CallSignature>,
}

pub(super) fn check(checker: &Checker) {
    let (function, types) = (checker.function, checker.facts.types);
    let this = TypeChecker { checker, function, types, signature: checker.signature() };
    this.check_parameters();
    for block in function.blocks() {
        this.check_argument_ownership(block);
        function.block_insts(block).for_each(|inst| this.check_inst(inst));
    }
    for &(operand, written) in function.other_spellings() {
        let (user, value) = (function.user(operand), function.used_value(operand));
        if !function.is_erased(user) {
            this.expect(user, value, types.resolve(written), "an operand");
        }
    }
}

impl TypeChecker<'_> {
    fn type_of(&self, value: Value) -> Option<Type> {
        self.types.value_type(self.function, value)
    }

    /// Reports an instruction if one of its values certainly does not have the expected type.
    fn expect(&self, inst: InstId, value: Value, expected: Option<Type>, role: impl Display) {
        if let Some(expected) = expected
            && let Some(actual) = self.type_of(value).filter(|&actual| differ(actual, expected))
        {
            self.checker.report_use(
                inst,
                value,
                format_args!("needs {role} of type '${expected}', not '${actual}'"),
            );
        }
    }

    #[inline(always)]
    fn check_inst(&self, inst: InstId) {
        let (opcode, operands) = (self.function.opcode(inst), self.function.operands(inst));
        self.check_results(inst);
        self.check_categories(inst, opcode, operands);
        match opcode {
            Opcode::Apply | Opcode::TryApply | Opcode::BeginApply | Opcode::PartialApply => {
                self.check_call(inst)
            }
            Opcode::Return | Opcode::Throw | Opcode::ThrowAddr | Opcode::Yield => self.check_exit(inst),
            Opcode::Br | Opcode::CondBr => self.check_branch(inst),
            Opcode::CheckedCastBr => self.check_cast_branch(inst),
            Opcode::Struct => self.check_struct(inst),
            Opcode::Tuple => self.check_tuple(inst),
            Opcode::Enum => self.check_enum(inst),
            Opcode::SwitchEnum | Opcode::SwitchEnumAddr => self.check_switch(inst),
            Opcode::DestructureStruct | Opcode::DestructureTuple => self.check_destructure(inst),
            Opcode::StructExtract
            | Opcode::StructElementAddr
            | Opcode::TupleExtract
            | Opcode::TupleElementAddr => {
                self.check_projection(inst);
            }
            _ => self.check_operands(inst, opcode, operands),
        }
    }

    /// The type that the text gives a result at its uses is the one that its instruction gives it.
    fn check_results(&self, inst: InstId) {
        for &result in self.function.results(inst) {
            if let Some(written) = self.function.written_type(result)
                && !self.types.is_defined_as(self.function, inst, written)
                && let Some(inferred) = self.types.defined_type(self.function, result)
                && self.type_of(result).is_some_and(|annotated| differ(annotated, inferred))
            {
                self.checker.report(
                    inst,
                    format_args!("gives a value of type '${inferred}', which is used as '${written}'"),
                );
            }
        }
    }

    fn check_branch(&self, inst: InstId) {
        for (index, &target) in self.function.targets(inst).iter().enumerate() {
            let passed = self.function.branch_arguments(inst, index);
            for (&value, phi) in passed.iter().zip(self.function.argument_values(target)) {
                self.expect(inst, value, self.type_of(phi), "a block argument");
                let is_address = self.function.written_type(phi).is_some_and(|ty| ty.is_address());
                self.checker.require(inst, !is_address, "passes an address as a block argument");
            }
        }
        if self.function.opcode(inst) == Opcode::CondBr {
            self.check_condition(inst);
        }
    }

    /// With ownership, a failed cast hands its operand back.
    fn check_cast_branch(&self, inst: InstId) {
        let (&[value], &[success, failure]) = (self.function.operands(inst), self.function.targets(inst))
        else {
            return;
        };
        self.check_successor(inst, success, None, "a result");
        if self.function.has_ownership() {
            self.check_successor(inst, failure, self.type_of(value), "a failure argument");
        } else {
            let complaint = "passes an argument on failure in a function without [ossa]";
            self.checker.require(inst, self.function.arguments(failure).is_empty(), complaint);
        }
    }

    fn check_argument_ownership(&self, block: Block) {
        for argument in self.function.arguments(block).iter().filter(|_| self.function.has_ownership()) {
            let kind = OwnershipKind::of_argument(argument);
            if kind != OwnershipKind::None
                && let Some(ty) = self.type_of(argument.value)
                && self.types.is_trivial(ty) == Some(true)
            {
                let message = format_args!("an argument of the trivial type '${ty}' is marked {kind}");
                self.checker.report_at(self.function.block_offset(block), message, None);
            }
        }
    }
}
