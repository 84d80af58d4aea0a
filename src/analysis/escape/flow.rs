//! The instructions that only pass a value on, wrap it, or take a part of it.

use std::cell::{OnceCell, RefCell};

use crate::analysis::Facts;
use crate::analysis::behavior::preserves_reference_identity;
use crate::analysis::calls::{class_of, is_plain_data, may_hold_plain_data};
use crate::ir::effects::{Path, Projection};
use crate::ir::types::Type;
use crate::ir::{Definition, Function, Inst, InstId, Opcode, Symbol, Table, Use, Value};

/// A member that comes later than this in its type has an unknown position, so that finding one is quick.
const MAX_MEMBERS: usize = 256;

/// How a result is related to an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// It is the same value or address.
    Same,
    /// It is a part of the operand, or of the object that the operand refers to.
    Part(Projection),
    /// The operand is a part of it.
    Whole(Projection),
    /// It is a neighbouring element in memory.
    Offset,
    /// It is the same bits under another type, whose parts don't correspond.
    Cast,
    /// It is the operand's address as a pointer.
    ToPointer,
    /// It is the operand's pointer as an address, perhaps of another type.
    FromPointer,
}

impl Link {
    /// Where in the result something is, given where it is in the operand.
    pub fn down(self, path: Path) -> Option<Path> {
        match self {
            Self::Part(part) => path.after(part),
            Self::Whole(part) => Some(path.within(part)),
            Self::Offset => Some(path.within(Projection::AnyOffset)),
            Self::FromPointer if path.without_offset() == path.past_values() => Some(path),
            Self::Cast | Self::FromPointer => Some(path.within(Projection::AnyValues)),
            Self::Same | Self::ToPointer => Some(path),
        }
    }

    /// Where in the operand something is, given where it is in the result.
    pub fn up(self, path: Path) -> Option<Path> {
        match self {
            Self::Part(part) => Self::Whole(part),
            Self::Whole(part) => Self::Part(part),
            symmetric => symmetric,
        }
        .down(path)
    }

    /// Whether the result is the address of something inside an object.
    pub fn enters_object(self) -> bool {
        matches!(self, Self::Part(part) if part.is_indirect())
    }
}

/// What the terminators give a block argument.
#[derive(Clone, Default)]
struct Incoming {
    sources: Vec<(Value, Link)>,
    /// A terminator that makes up the value itself, such as a `try_apply`.
    producer: Option<InstId>,
}

/// The links between the values of a function.
pub struct Flow<'a> {
    /// The function.
    pub function: &'a Function,
    /// Its facts.
    pub facts: &'a Facts<'a>,
    incoming: OnceCell<Table<Value, Option<Box<Incoming>>>>,
    /// Answers that need types, which a walk asks for at every path.
    plain_values: RefCell<Table<Value, Option<bool>>>,
    partly_plain_values: RefCell<Table<Value, Option<bool>>>,
    named_parts: RefCell<Table<InstId, Option<Projection>>>,
}

impl<'a> Flow<'a> {
    /// The links of a function. Nothing is worked out until it is asked for.
    pub fn new(function: &'a Function, facts: &'a Facts<'a>) -> Self {
        let (incoming, plain_values, partly_plain_values, named_parts) = Default::default();
        Self { function, facts, incoming, plain_values, partly_plain_values, named_parts }
    }

    /// A value's type, if it can be known.
    pub fn type_of(&self, value: Value) -> Option<Type> {
        self.facts.value_type(self.function, value)
    }

    /// Whether a value, or what it points to, is known to hold no reference and no pointer.
    pub fn is_plain_data(&self, value: Value) -> bool {
        *self.plain_values.borrow_mut()[value]
            .get_or_insert_with(|| is_plain_data(self.function, self.facts, value))
    }

    /// Whether some part of a value, or of what it points to, may hold no reference and no pointer.
    pub(super) fn may_hold_plain_data(&self, value: Value) -> bool {
        *self.partly_plain_values.borrow_mut()[value]
            .get_or_insert_with(|| may_hold_plain_data(self.function, self.facts, value))
    }

    /// The position of a value among the function's arguments.
    pub fn parameter_index(&self, value: Value) -> Option<usize> {
        match self.function.definition(value) {
            Definition::Argument(block, index) if Some(block) == self.function.entry() => {
                Some(index as usize)
            }
            _ => None,
        }
    }

    /// Gives each value that a use passes its operand on to. False if the user does something else.
    pub fn forward(&self, operand: Use, mut reach: impl FnMut(Value, Link)) -> bool {
        let function = self.function;
        let (inst, index) = (function.user(operand), function.operand_index(operand));
        let results = function.results(inst);
        match function.opcode(inst) {
            Opcode::Br | Opcode::CondBr => {
                function.receiving_argument(operand).into_iter().for_each(|to| reach(to, Link::Same));
            }
            Opcode::SwitchEnum => self.switch_payloads(inst, reach),
            Opcode::CheckedCastBr if preserves_reference_identity(function, self.facts, inst) => {
                let arguments = function.targets(inst).iter().flat_map(|&to| function.argument_values(to));
                arguments.for_each(|to| reach(to, Link::Same));
            }
            Opcode::Struct | Opcode::Tuple | Opcode::Enum => {
                results.iter().for_each(|&whole| reach(whole, Link::Whole(self.aggregate_part(inst, index))));
            }
            Opcode::DestructureStruct | Opcode::DestructureTuple => {
                for (index, &part) in results.iter().enumerate() {
                    reach(part, Link::Part(self.aggregate_part(inst, index)));
                }
            }
            _ => match (self.single_link(inst), results.last()) {
                (Some((linked, link)), Some(&result)) if linked == index => reach(result, link),
                _ => return false,
            },
        }
        true
    }

    /// Gives each value that this one is passed on from. False if it has another origin.
    pub fn backward(&self, value: Value, mut reach: impl FnMut(Value, Link)) -> bool {
        let function = self.function;
        let Definition::Result(inst, position) = function.definition(value) else {
            // Back edges come first, so that a loop's paths are merged before they leave it.
            let incoming = self.incoming(value).filter(|incoming| incoming.producer.is_none());
            incoming
                .iter()
                .flat_map(|it| it.sources.iter().rev())
                .for_each(|&(source, link)| reach(source, link));
            return incoming.is_some();
        };
        let operands = function.operands(inst);
        match function.opcode(inst) {
            Opcode::Struct | Opcode::Tuple | Opcode::Enum => {
                for (index, &part) in operands.iter().enumerate() {
                    reach(part, Link::Whole(self.aggregate_part(inst, index)));
                }
            }
            Opcode::DestructureStruct | Opcode::DestructureTuple => {
                let link = Link::Part(self.aggregate_part(inst, position as usize));
                operands.iter().for_each(|&whole| reach(whole, link));
            }
            _ => match self.single_link(inst).and_then(|(index, link)| Some((*operands.get(index)?, link))) {
                Some((source, link)) => reach(source, link),
                None => return false,
            },
        }
        true
    }

    /// The instruction that makes a value: its definition, or the terminator that gives a block argument.
    pub fn producer(&self, value: Value) -> Option<InstId> {
        self.function.defining_inst(value).or_else(|| self.incoming(value)?.producer)
    }

    /// The value that an `apply` or a `try_apply` returns.
    pub fn call_result(&self, call: InstId) -> Option<Value> {
        match self.function.opcode(call) {
            Opcode::Apply => self.function.result(call),
            Opcode::TryApply => self.function.argument_values(*self.function.targets(call).first()?).next(),
            _ => None,
        }
    }

    fn incoming(&self, argument: Value) -> Option<&Incoming> {
        if self.parameter_index(argument).is_some() {
            return None;
        }
        self.incoming.get_or_init(|| self.find_incoming())[argument].as_deref()
    }

    fn find_incoming(&self) -> Table<Value, Option<Box<Incoming>>> {
        let function = self.function;
        let mut table: Table<Value, Option<Box<Incoming>>> = Table::default();
        for inst in function.blocks().filter_map(|block| function.terminator(block)) {
            let arguments = || function.targets(inst).iter().flat_map(|&to| function.argument_values(to));
            if arguments().next().is_none() {
                continue;
            }
            let mut is_linked = false;
            for operand in function.operand_uses(inst) {
                let source = function.used_value(operand);
                is_linked |= self.forward(operand, |to, link| {
                    table[to].get_or_insert_default().sources.push((source, link))
                });
            }
            if !is_linked {
                arguments().for_each(|to| table[to].get_or_insert_default().producer = Some(inst));
            }
        }
        table
    }

    fn switch_payloads(&self, inst: InstId, mut reach: impl FnMut(Value, Link)) {
        let function = self.function;
        let Inst::SwitchEnum { value, default } = function.view(inst) else { return };
        for (case, block) in function.switch_cases(inst) {
            function.argument_values(block).for_each(|to| reach(to, Link::Part(self.case(value, case))));
        }
        // The default block gets the whole enum, or the payload if only one case is left.
        for to in default.into_iter().flat_map(|block| function.argument_values(block)) {
            let is_whole = self.type_of(value).is_some_and(|ty| self.type_of(to) == Some(ty));
            reach(to, if is_whole { Link::Same } else { Link::Cast });
        }
    }

    /// The part at `index` of what an instruction builds or takes apart.
    fn aggregate_part(&self, inst: InstId, index: usize) -> Projection {
        let (function, position) = (self.function, Projection::position(Some(index)));
        match function.opcode(inst) {
            Opcode::Struct | Opcode::DestructureStruct => Projection::Field(position),
            Opcode::Enum => match (function.result(inst), function.form(inst).decls().next()) {
                (Some(whole), Some(case)) => self.case(whole, case),
                _ => Projection::Case(Projection::UNKNOWN),
            },
            _ => Projection::Element(position),
        }
    }

    fn case(&self, whole: Value, case: Symbol) -> Projection {
        let cases = self.type_of(whole).and_then(|ty| self.facts.types.cases(ty));
        Projection::Case(position_of(
            case,
            cases.iter().flat_map(|it| it.iter()).map(|it| Some(it.reference)),
        ))
    }

    fn field(&self, whole: Value, field: Symbol) -> u16 {
        let fields = self.type_of(whole).and_then(|ty| self.facts.types.fields(ty));
        position_of(field, fields.iter().flat_map(|it| it.iter()).map(|it| it.reference))
    }

    /// The one operand that an instruction's last result stands for, and how.
    fn single_link(&self, inst: InstId) -> Option<(usize, Link)> {
        use Opcode::*;
        let link = match self.function.opcode(inst) {
            StoreBorrow => return Some((1, Link::Same)),
            CopyValue
            | ExplicitCopyValue
            | MoveValue
            | BeginBorrow
            | Borrowed
            | BeginAccess
            | Upcast
            | BeginCowMutation
            | EndCowMutation
            | EndInitLetRef
            | BeginDeallocRef
            | DropDeinit
            | MarkDependence
            | RefToBridgeObject
            | BridgeObjectToRef
            | UncheckedOwnershipConversion
            | ConvertFunction
            | ConvertEscapeToNoescape
            | MarkUninitialized
            | MarkUnresolvedNonCopyableValue
            | CopyableToMoveonlywrapper
            | MoveonlywrapperToCopyable
            | CopyableToMoveonlywrapperAddr
            | MoveonlywrapperToCopyableAddr
            | MoveonlywrapperToCopyableBox => Link::Same,
            UnconditionalCheckedCast if preserves_reference_identity(self.function, self.facts, inst) => {
                Link::Same
            }
            UncheckedRefCast => self.reference_cast(inst).unwrap_or(Link::Cast),
            InitExistentialRef => Link::Whole(Projection::Existential),
            OpenExistentialRef | InitExistentialAddr | OpenExistentialAddr => {
                Link::Part(Projection::Existential)
            }
            RefTailAddr => Link::Part(Projection::Tail),
            VectorBaseAddr => Link::Part(Projection::VectorBase),
            IndexAddr => Link::Offset,
            AddressToPointer => Link::ToPointer,
            PointerToAddress => Link::FromPointer,
            StructExtract
            | StructElementAddr
            | TupleExtract
            | TupleElementAddr
            | UncheckedEnumData
            | InitEnumDataAddr
            | UncheckedTakeEnumDataAddr
            | RefElementAddr
            | ProjectBox => Link::Part(self.named_part(inst)?),
            _ => return None,
        };
        Some((0, link))
    }

    fn named_part(&self, inst: InstId) -> Option<Projection> {
        let known = &mut self.named_parts.borrow_mut()[inst];
        *known = known.or_else(|| self.find_named_part(inst));
        *known
    }

    fn find_named_part(&self, inst: InstId) -> Option<Projection> {
        Some(match self.function.view(inst) {
            Inst::StructExtract { aggregate, field } | Inst::StructElementAddr { aggregate, field } => {
                Projection::Field(self.field(aggregate, field))
            }
            Inst::TupleExtract { index, .. } | Inst::TupleElementAddr { index, .. } => {
                Projection::Element(Projection::position(Some(index)))
            }
            Inst::UncheckedEnumData { value: whole, case } | Inst::EnumDataAddr { address: whole, case } => {
                self.case(whole, case)
            }
            Inst::RefElementAddr { object, field, .. } => Projection::Property(self.field(object, field)),
            Inst::ProjectBox { index, .. } => Projection::Property(Projection::position(Some(index))),
            _ => return None,
        })
    }

    /// A cast between classes may also add or strip an `Optional`.
    fn reference_cast(&self, inst: InstId) -> Option<Link> {
        const SOME: Projection = Projection::Case(1);
        let is_optional = |value: Value| {
            let ty = self.type_of(value)?;
            let object = ty.optional_payload().unwrap_or(ty);
            let is_object = class_of(self.facts, object).is_some() || object.builtin_name().is_some();
            is_object.then_some(object != ty)
        };
        let (from, to) = (*self.function.operands(inst).first()?, self.function.result(inst)?);
        Some(match (is_optional(from)?, is_optional(to)?) {
            (true, false) => Link::Part(SOME),
            (false, true) => Link::Whole(SOME),
            _ => Link::Same,
        })
    }
}

/// The position of `#Type.member!kind` among the references of a type's members.
fn position_of(member: Symbol, references: impl Iterator<Item = Option<Symbol>>) -> u16 {
    let name = member.as_str().rsplit_once('!').map_or(member.as_str(), |(name, _)| name);
    let is_named = |reference: Symbol| {
        name.strip_suffix(reference.as_str()).is_some_and(|module| module.is_empty() || module.ends_with('.'))
    };
    Projection::position(references.take(MAX_MEMBERS).position(|reference| reference.is_some_and(is_named)))
}
