//! Typed views of instructions, for passes to match on.

use super::{Block, Form, Function, InstId, Opcode, Piece, Symbol, Traits, Use, Value, WrittenType};

/// What a `load` does with the value in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoadQualifier {
    /// No qualifier, in a function without ownership.
    Unqualified,
    /// `[trivial]`
    Trivial,
    /// `[copy]`
    Copy,
    /// `[take]`
    Take,
}

/// What a `store` does with the value that was in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreQualifier {
    /// No qualifier, in a function without ownership.
    Unqualified,
    /// `[trivial]`
    Trivial,
    /// `[init]`
    Init,
    /// `[assign]`
    Assign,
}

impl LoadQualifier {
    /// The attribute that spells the qualifier.
    pub fn attribute(self) -> Option<&'static str> {
        [None, Some("trivial"), Some("copy"), Some("take")][self as usize]
    }

    /// The qualifier of a `load`.
    pub fn of(form: Form) -> Self {
        first_written(form, [Self::Trivial, Self::Copy, Self::Take], Self::attribute)
            .unwrap_or(Self::Unqualified)
    }
}

impl StoreQualifier {
    /// The attribute that spells the qualifier.
    pub fn attribute(self) -> Option<&'static str> {
        [None, Some("trivial"), Some("init"), Some("assign")][self as usize]
    }

    /// The qualifier of a `store`.
    pub fn of(form: Form) -> Self {
        first_written(form, [Self::Trivial, Self::Init, Self::Assign], Self::attribute)
            .unwrap_or(Self::Unqualified)
    }
}

/// The first of `qualifiers` that a form has, found in one look at its attributes.
fn first_written<Q: Copy>(
    form: Form,
    qualifiers: [Q; 3],
    spelling: impl Fn(Q) -> Option<&'static str>,
) -> Option<Q> {
    let position = |name: Symbol| qualifiers.iter().position(|&each| spelling(each) == Some(name.as_str()));
    form.attributes().filter_map(position).min().map(|index| qualifiers[index])
}

/// An `apply`, `try_apply`, `begin_apply` or `partial_apply`.
#[derive(Clone, Copy, Debug)]
pub struct ApplySite<'f> {
    /// The instruction.
    pub inst: InstId,
    /// Which of the four it is, with its attributes, substitutions and callee type.
    pub form: Form,
    /// The function value.
    pub callee: Value,
    /// The arguments, indirect results first. Argument `i` is operand `i + 1`.
    pub arguments: &'f [Value],
}

impl ApplySite<'_> {
    /// Whether the callee runs here, as it does not at a `partial_apply`.
    pub fn is_call(&self) -> bool {
        self.form.opcode() != Opcode::PartialApply
    }

    /// The callee's type as it is written, before substitution.
    pub fn callee_type(&self) -> Option<WrittenType> {
        self.form.last_type()
    }
}

/// An instruction's parts by name. Where the [`Opcode`] and the operands say it all, it is `Other`.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "variants and fields carry the names of the SIL specification")]
pub enum Inst<'f> {
    AllocStack {
        ty: WrittenType,
    },
    AllocBox {
        ty: WrittenType,
    },
    /// `alloc_ref` or `alloc_ref_dynamic`.
    AllocRef {
        ty: WrittenType,
        on_stack: bool,
        is_objc: bool,
    },
    FunctionRef {
        function: Symbol,
    },
    GlobalAddr {
        global: Symbol,
    },
    IntegerLiteral {
        ty: WrittenType,
        digits: Symbol,
    },
    Load {
        address: Value,
        qualifier: LoadQualifier,
    },
    Store {
        src: Value,
        dest: Value,
        qualifier: StoreQualifier,
    },
    /// `copy_addr` or `explicit_copy_addr`.
    CopyAddr {
        src: Value,
        dest: Value,
        is_take: bool,
        is_init: bool,
    },
    Apply(ApplySite<'f>),
    Builtin {
        name: Symbol,
        arguments: &'f [Value],
    },
    /// `class_method`, `super_method` or their Objective-C twins.
    Method {
        object: Value,
        method: Symbol,
    },
    WitnessMethod {
        lookup_type: WrittenType,
        method: Symbol,
    },
    StructExtract {
        aggregate: Value,
        field: Symbol,
    },
    StructElementAddr {
        aggregate: Value,
        field: Symbol,
    },
    TupleExtract {
        aggregate: Value,
        index: usize,
    },
    TupleElementAddr {
        aggregate: Value,
        index: usize,
    },
    RefElementAddr {
        object: Value,
        field: Symbol,
        is_immutable: bool,
    },
    ProjectBox {
        boxed: Value,
        index: usize,
    },
    Enum {
        ty: WrittenType,
        case: Symbol,
        payload: Option<Value>,
    },
    UncheckedEnumData {
        value: Value,
        case: Symbol,
    },
    /// `init_enum_data_addr` or `unchecked_take_enum_data_addr`.
    EnumDataAddr {
        address: Value,
        case: Symbol,
    },
    Br {
        target: Block,
        arguments: &'f [Value],
    },
    CondBr {
        condition: Value,
        if_true: Block,
        if_false: Block,
    },
    /// `switch_enum` or `switch_enum_addr`; see [`Function::switch_cases`].
    SwitchEnum {
        value: Value,
        default: Option<Block>,
    },
    Other(Opcode),
}

impl Function {
    /// An instruction's parts by name.
    pub fn view(&self, inst: InstId) -> Inst<'_> {
        self.try_view(inst).unwrap_or(Inst::Other(self.opcode(inst)))
    }

    fn try_view(&self, inst: InstId) -> Option<Inst<'_>> {
        use Opcode as Op;
        let (form, operands) = (self.form(inst), self.operands(inst));
        let operand = |index: usize| operands.get(index).copied();
        let target = |index: usize| self.targets(inst).get(index).copied();
        let (ty, decl) = (|| form.first_type(), || form.decls().next());
        let index = || form.number()?.parse().ok();
        Some(match form.opcode() {
            Op::AllocStack => Inst::AllocStack { ty: ty()? },
            Op::AllocBox => Inst::AllocBox { ty: ty()? },
            Op::AllocRef | Op::AllocRefDynamic => Inst::AllocRef {
                ty: form.last_type()?,
                on_stack: form.has_attribute("stack"),
                is_objc: form.has_attribute("objc"),
            },
            Op::FunctionRef => Inst::FunctionRef { function: form.globals().next()? },
            Op::GlobalAddr => Inst::GlobalAddr { global: form.globals().next()? },
            Op::IntegerLiteral => Inst::IntegerLiteral { ty: ty()?, digits: form.number()? },
            Op::Load => Inst::Load { address: operand(0)?, qualifier: LoadQualifier::of(form) },
            Op::Store => {
                Inst::Store { src: operand(0)?, dest: operand(1)?, qualifier: StoreQualifier::of(form) }
            }
            Op::CopyAddr | Op::ExplicitCopyAddr => Inst::CopyAddr {
                src: operand(0)?,
                dest: operand(1)?,
                is_take: form.has_attribute("take"),
                is_init: form.has_attribute("init") || form.has_attribute("initialization"),
            },
            Op::Builtin => Inst::Builtin { name: form.string()?, arguments: operands },
            Op::ClassMethod | Op::SuperMethod | Op::ObjcMethod | Op::ObjcSuperMethod => {
                Inst::Method { object: operand(0)?, method: decl()? }
            }
            Op::WitnessMethod => Inst::WitnessMethod { lookup_type: ty()?, method: decl()? },
            Op::StructExtract => Inst::StructExtract { aggregate: operand(0)?, field: decl()? },
            Op::StructElementAddr => Inst::StructElementAddr { aggregate: operand(0)?, field: decl()? },
            Op::TupleExtract => Inst::TupleExtract { aggregate: operand(0)?, index: index()? },
            Op::TupleElementAddr => Inst::TupleElementAddr { aggregate: operand(0)?, index: index()? },
            Op::RefElementAddr => Inst::RefElementAddr {
                object: operand(0)?,
                field: decl()?,
                is_immutable: form.has_attribute("immutable"),
            },
            Op::ProjectBox => Inst::ProjectBox { boxed: operand(0)?, index: index()? },
            Op::Enum => Inst::Enum { ty: ty()?, case: decl()?, payload: operand(0) },
            Op::UncheckedEnumData => Inst::UncheckedEnumData { value: operand(0)?, case: decl()? },
            Op::InitEnumDataAddr | Op::UncheckedTakeEnumDataAddr => {
                Inst::EnumDataAddr { address: operand(0)?, case: decl()? }
            }
            Op::Br => Inst::Br { target: target(0)?, arguments: operands },
            Op::CondBr => Inst::CondBr { condition: operand(0)?, if_true: target(0)?, if_false: target(1)? },
            Op::SwitchEnum | Op::SwitchEnumAddr => {
                let mut from_end = form.pieces().rev().skip_while(|piece| *piece != Piece::Block);
                let has_default = matches!(from_end.nth(1), Some(Piece::Word(word)) if word == "default");
                let default = self.targets(inst).last().copied().filter(|_| has_default);
                Inst::SwitchEnum { value: operand(0)?, default }
            }
            _ => Inst::Apply(self.apply_site(inst)?),
        })
    }

    /// The instruction as an apply site, if it is one.
    pub fn apply_site(&self, inst: InstId) -> Option<ApplySite<'_>> {
        let form = Some(self.form(inst)).filter(|form| form.opcode().has(Traits::APPLY))?;
        let (&callee, arguments) = self.operands(inst).split_first()?;
        Some(ApplySite { inst, form, callee, arguments })
    }

    /// The position among an apply site's arguments of a use; `None` for the callee and other users.
    pub fn apply_argument_index(&self, operand: Use) -> Option<usize> {
        self.apply_site(self.user(operand))?;
        self.operand_index(operand).checked_sub(1)
    }

    /// The function that a value names, if it is the result of a `function_ref`.
    pub fn referenced_function(&self, value: Value) -> Option<Symbol> {
        let form = self.form(self.defining_inst(value)?);
        if form.opcode() == Opcode::FunctionRef { form.globals().next() } else { None }
    }

    /// The named cases of a `switch_enum` or `switch_enum_addr`, each with its block.
    pub fn switch_cases(&self, inst: InstId) -> impl Iterator<Item = (Symbol, Block)> {
        self.form(inst).decls().zip(self.targets(inst).iter().copied())
    }

    /// The source name that a `debug_value` or an allocation gives its variable.
    pub fn variable_name(&self, inst: InstId) -> Option<Symbol> {
        if let Piece::String(name) = self.form(inst).piece_after("name")? { Some(name) } else { None }
    }
}
