//! Structs, tuples and enums against their fields and cases.

use rustc_hash::FxHashSet;

use super::TypeChecker;
use super::compare::is_uncertain;
use crate::ir::types::{DeclKind, Type, TypeKind};
use crate::ir::{Inst, InstId, Opcode, Symbol};
use crate::typing::member_name;
use crate::verify::checker::counted;

impl TypeChecker<'_> {
    fn first_written_type(&self, inst: InstId) -> Option<Type> {
        self.types.resolve(self.function.form(inst).first_type()?)
    }

    fn operand_type(&self, inst: InstId) -> Option<Type> {
        self.type_of(*self.function.operands(inst).first()?)
    }

    pub(super) fn check_struct(&self, inst: InstId) {
        let Some(ty) = self.first_written_type(inst) else { return };
        if self.check_declared_as(inst, ty, DeclKind::Struct, "a struct") {
            self.check_elements(inst, ty);
        }
    }

    pub(super) fn check_tuple(&self, inst: InstId) {
        if let Some(ty) = self.first_written_type(inst).filter(|ty| ty.as_tuple().is_some()) {
            self.check_elements(inst, ty);
        }
    }

    fn check_elements(&self, inst: InstId, ty: Type) {
        let (Some(fields), operands) = (self.types.fields(ty), self.function.operands(inst)) else { return };
        // Swift ignores surplus operands of a struct.
        if fields.len() > operands.len() || fields.len() < operands.len() && ty.as_tuple().is_some() {
            let (given, taken) = (counted(operands.len(), "operand"), counted(fields.len(), "field"));
            return self.checker.report(inst, format_args!("has {given}, but '${ty}' has {taken}"));
        }
        for (field, &operand) in fields.iter().zip(operands) {
            self.expect(inst, operand, Some(field.ty), format_args!("field '{}'", field.name));
        }
    }

    pub(super) fn check_destructure(&self, inst: InstId) {
        let Some(ty) = self.operand_type(inst) else { return };
        let results = self.function.results(inst).len();
        if let Some(fields) = self.types.fields(ty).filter(|fields| fields.len() != results) {
            let (given, taken) = (counted(results, "result"), counted(fields.len(), "field"));
            self.checker.report(inst, format_args!("has {given}, but '${ty}' has {taken}"));
        }
    }

    pub(super) fn check_projection(&self, inst: InstId) {
        let Some(ty) = self.operand_type(inst).map(Type::unwrapped).filter(|&ty| !is_uncertain(ty)) else {
            return;
        };
        match self.function.view(inst) {
            // A tuple of one element may have been resolved to that element.
            Inst::TupleExtract { index, .. } | Inst::TupleElementAddr { index, .. }
                if index >= ty.as_tuple().map_or(1, <[_]>::len) =>
            {
                self.checker
                    .report(inst, format_args!("takes element {index} of '${ty}', which does not exist"));
            }
            Inst::StructExtract { field, .. } | Inst::StructElementAddr { field, .. } => {
                let name = Symbol::new(member_name(field));
                if self.check_declared_as(inst, ty, DeclKind::Struct, "a struct")
                    && self.types.field_type(ty, name).is_none()
                    && self.types.fields(ty).is_some()
                {
                    self.checker.report(
                        inst,
                        format_args!("takes the field '{name}' of '${ty}', which does not exist"),
                    );
                }
            }
            _ => {}
        }
    }

    pub(super) fn check_enum(&self, inst: InstId) {
        let Inst::Enum { ty, case, payload } = self.function.view(inst) else { return };
        let Some(ty) =
            self.types.resolve(ty).filter(|&ty| self.check_declared_as(inst, ty, DeclKind::Enum, "an enum"))
        else {
            return;
        };
        match (payload, self.types.payload_type(ty, member_name(case).into())) {
            (Some(payload), expected) => self.expect(inst, payload, expected, "a payload"),
            (None, Some(_)) => self.checker.report(inst, format_args!("gives no payload to '#{case}'")),
            (None, None) => {}
        }
    }

    pub(super) fn check_switch(&self, inst: InstId) {
        let Inst::SwitchEnum { default, .. } = self.function.view(inst) else { return };
        let ty =
            self.operand_type(inst).filter(|&ty| self.check_declared_as(inst, ty, DeclKind::Enum, "an enum"));
        let gives_payload = self.function.opcode(inst) == Opcode::SwitchEnum;
        let has_arguments = |block| !self.function.arguments(block).is_empty();
        let mut named = FxHashSet::default();
        for (case, target) in self.function.switch_cases(inst) {
            if !named.insert(case) {
                self.checker.report(inst, format_args!("has '#{case}' twice"));
            }
            let plain = ty.filter(|&ty| gives_payload && ty == ty.unwrapped());
            let payload = plain.and_then(|ty| self.types.payload_type(ty, member_name(case).into()));
            // Without ownership, a successor may ignore the payload.
            if has_arguments(target) || payload.is_some() && self.function.has_ownership() {
                self.check_successor(inst, target, payload, "a payload");
            }
        }
        if !gives_payload && self.function.targets(inst).iter().copied().any(has_arguments) {
            self.checker.report(inst, "leads to a block with arguments");
        } else if !self.function.has_ownership() && default.is_some_and(has_arguments) {
            self.checker.report(inst, "passes an argument to its default in a function without [ossa]");
        }
        if default.is_none()
            && ty.and_then(|ty| self.types.cases(ty)).is_some_and(|all| all.len() > named.len())
        {
            self.checker.report(inst, "has neither every case nor a default");
        }
    }

    /// Reports an instruction if a type is certainly not of this kind, and tells whether it may be.
    fn check_declared_as(&self, inst: InstId, ty: Type, kind: DeclKind, noun: &str) -> bool {
        let bare = ty.unwrapped();
        let may_be = match bare.kind() {
            TypeKind::Nominal(_) => self.types.declaration_kind(bare).is_none_or(|declared| declared == kind),
            _ => is_uncertain(bare),
        };
        if !may_be {
            self.checker.report(inst, format_args!("needs {noun}, not '${ty}'"));
        }
        may_be
    }
}
