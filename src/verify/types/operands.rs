//! What single instructions need of their operands: an address or an object, a reference, a trivial type.

use std::sync::LazyLock;

use super::TypeChecker;
use super::compare::is_uncertain;
use crate::analysis::behavior::may_need_pack_metadata;
use crate::ir::types::Type;
use crate::ir::{Inst, InstId, LoadQualifier, Opcode, StoreQualifier, Value};

static BIT: LazyLock<Type> = LazyLock::new(|| Type::builtin("Int1"));

const ADDRESS: bool = true;
const OBJECT: bool = false;

/// Whether each of the first operands is an address.
fn categories(opcode: Opcode) -> &'static [bool] {
    use Opcode::*;
    match opcode {
        Load
        | LoadBorrow
        | LoadWeak
        | LoadUnowned
        | DestroyAddr
        | BeginAccess
        | EndAccess
        | StructElementAddr
        | TupleElementAddr
        | InitEnumDataAddr
        | InjectEnumAddr
        | UncheckedTakeEnumDataAddr
        | SwitchEnumAddr
        | SelectEnumAddr
        | InitExistentialAddr
        | DeinitExistentialAddr
        | OpenExistentialAddr
        | AddressToPointer
        | UncheckedAddrCast
        | IsUnique
        | RetainValueAddr
        | ReleaseValueAddr
        | CopyableToMoveonlywrapperAddr
        | MoveonlywrapperToCopyableAddr => &[ADDRESS],
        Store | StoreBorrow | StoreWeak | StoreUnowned | Assign => &[OBJECT, ADDRESS],
        CopyAddr | ExplicitCopyAddr => &[ADDRESS, ADDRESS],
        IndexAddr | TailAddr => &[ADDRESS, OBJECT],
        CopyValue
        | ExplicitCopyValue
        | DestroyValue
        | MoveValue
        | BeginBorrow
        | RetainValue
        | ReleaseValue
        | StrongRetain
        | StrongRelease
        | StructExtract
        | TupleExtract
        | DestructureStruct
        | DestructureTuple
        | UncheckedEnumData
        | SwitchEnum
        | SelectEnum
        | RefElementAddr
        | RefTailAddr
        | ProjectBox
        | DeallocBox
        | DeallocRef
        | DeallocStackRef
        | UncheckedRefCast
        | PointerToAddress
        | InitExistentialRef
        | OpenExistentialRef
        | CopyableToMoveonlywrapper
        | MoveonlywrapperToCopyable => &[OBJECT],
        _ => &[],
    }
}

impl TypeChecker<'_> {
    pub(super) fn check_categories(&self, inst: InstId, opcode: Opcode, operands: &[Value]) {
        for (index, (&value, &needs_address)) in operands.iter().zip(categories(opcode)).enumerate() {
            if let Some(ty) = self.type_of(value).filter(|ty| ty.is_address() != needs_address)
                && !self.function.is_undef(value)
            {
                let needed = if needs_address { "an address" } else { "an object" };
                self.checker.report_use(
                    inst,
                    value,
                    format_args!("needs {needed} as operand {index}, not '${ty}'"),
                );
            }
        }
    }

    pub(super) fn check_condition(&self, inst: InstId) {
        if let Some(&condition) = self.function.operands(inst).first() {
            self.expect(inst, condition, Some(*BIT), "a condition");
        }
    }

    pub(super) fn check_operands(&self, inst: InstId, opcode: Opcode, operands: &[Value]) {
        use Opcode::*;
        match (opcode, operands) {
            (CondFail, _) => self.check_condition(inst),
            (Load, &[address]) => self.check_load(inst, address),
            (Store | StoreBorrow | Assign, &[src, dest]) => self.check_store(inst, src, dest),
            (CopyAddr | ExplicitCopyAddr, &[src, dest]) => {
                if let Some((from, to)) = self.type_of(src).zip(self.type_of(dest)) {
                    let is_unwrapped = |ty: Type| ty.object() == ty.unwrapped();
                    self.expect(
                        inst,
                        src,
                        (is_unwrapped(from) && is_unwrapped(to)).then_some(to),
                        "a source",
                    );
                }
            }
            (CopyValue | DestroyValue, &[value]) => self.check_trivial(inst, value, false),
            (StrongRetain | StrongRelease, &[value]) => {
                self.refuse(inst, value, "a reference", |ty| self.types.layout(ty).reference == Some(false));
            }
            (ProjectBox | DeallocBox, &[value]) => {
                self.refuse(inst, value, "a box", |ty| ty.unwrapped().as_box().is_none())
            }
            (CopyableToMoveonlywrapper | CopyableToMoveonlywrapperAddr, &[value]) => {
                self.refuse(inst, value, "a type without @moveOnly", |ty| ty.unwrapped() != ty.object());
            }
            (MoveonlywrapperToCopyable | MoveonlywrapperToCopyableAddr, &[value]) => {
                self.refuse(inst, value, "a @moveOnly type", |ty| ty.unwrapped() == ty.object());
            }
            (Upcast, &[value]) => self.check_upcast(inst, value),
            (EndBorrow, &[value]) if self.type_of(value).is_some_and(Type::is_address) => {
                self.check_made_by(inst, value, &[StoreBorrow]);
            }
            (EndAccess, &[value]) => self.check_made_by(inst, value, &[BeginAccess]),
            (EndApply | AbortApply, &[value]) => self.check_made_by(inst, value, &[BeginApply]),
            (DeallocStackRef, &[value]) => self.check_made_by(inst, value, &[AllocRef, AllocRefDynamic]),
            (DeallocPackMetadata, &[value]) => self.check_made_by(inst, value, &[AllocPackMetadata]),
            (AllocPackMetadata, _) => {
                let needs_metadata = |next| may_need_pack_metadata(self.function, self.checker.facts, next);
                let is_needed = self.function.next_inst(inst).is_some_and(needs_metadata);
                self.checker.require(
                    inst,
                    is_needed,
                    "does not precede an instruction that needs pack metadata",
                );
            }
            _ => {}
        }
    }

    /// Reports an operand whose type is certain and `is_wrong`.
    fn refuse(&self, inst: InstId, value: Value, needed: &str, is_wrong: impl FnOnce(Type) -> bool) {
        if let Some(ty) = self.type_of(value).filter(|&ty| !is_uncertain(ty.unwrapped()) && is_wrong(ty)) {
            self.checker.report_use(inst, value, format_args!("needs {needed}, not '${ty}'"));
        }
    }

    fn check_trivial(&self, inst: InstId, value: Value, must_be: bool) {
        let needed = if must_be { "a trivial type" } else { "a type that is not trivial" };
        self.refuse(inst, value, needed, |ty| self.types.is_trivial(ty.object()) == Some(!must_be));
    }

    fn check_load(&self, inst: InstId, address: Value) {
        match LoadQualifier::of(self.function.form(inst)) {
            LoadQualifier::Unqualified => {}
            qualifier => self.check_trivial(inst, address, qualifier == LoadQualifier::Trivial),
        }
        if !self.types.module().options().opaque_values {
            self.refuse(inst, address, "a loadable type", |ty| self.types.layout(ty).is_address_only());
        }
    }

    fn check_store(&self, inst: InstId, src: Value, dest: Value) {
        self.expect(inst, src, self.type_of(dest).map(Type::object), "a value");
        if self.function.opcode(inst) == Opcode::StoreBorrow {
            self.check_made_by(inst, dest, &[Opcode::AllocStack, Opcode::MarkUnresolvedNonCopyableValue]);
        }
        // `[trivial]` also suits a case without a payload, so the check of ownership judges that one.
        if let Inst::Store { qualifier: StoreQualifier::Init | StoreQualifier::Assign, .. } =
            self.function.view(inst)
        {
            self.check_trivial(inst, src, false);
        }
    }

    fn check_upcast(&self, inst: InstId, value: Value) {
        let target = self.function.form(inst).last_type().and_then(|written| self.types.resolve(written));
        if let Some(target) = target.filter(|&target| self.type_of(value) == Some(target)) {
            self.checker.report(inst, format_args!("casts '${target}' to itself"));
        }
    }

    fn check_made_by(&self, inst: InstId, value: Value, makers: &[Opcode]) {
        let maker = self.function.defining_opcode(value);
        if !self.function.is_undef(value)
            && !maker.is_some_and(|it| it == Opcode::Unknown || makers.contains(&it))
        {
            self.checker.report_use(
                inst,
                value,
                format_args!("needs the result of '{}'", makers[0].mnemonic()),
            );
        }
    }
}
