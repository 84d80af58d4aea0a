//! Creating instructions. Their result types are inferred when someone asks.

use std::cell::RefCell;
use std::sync::OnceLock;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::ir::{
    Block, Form, FormBuilder, Function, InstId, LoadQualifier, Opcode, Origin, Position, ResultRule,
    StoreQualifier, Symbol, TableId, Value, WrittenType,
};
use crate::typing::Field;

/// Inserts instructions one after another, all with the same origin.
pub struct Builder<'f> {
    /// The function being changed.
    pub function: &'f mut Function,
    position: Position,
    origin: Origin,
}

impl<'f> Builder<'f> {
    /// A builder that starts at `position`.
    pub fn new(function: &'f mut Function, position: Position, origin: Origin) -> Self {
        Self { function, position, origin }
    }

    /// A builder that inserts before an instruction, with its origin.
    pub fn before(function: &'f mut Function, inst: InstId) -> Self {
        let origin = function.origin(inst);
        Self::new(function, Position::Before(inst), origin)
    }

    /// A builder that inserts after an instruction, with its origin.
    pub fn after(function: &'f mut Function, inst: InstId) -> Self {
        let origin = function.origin(inst);
        Self::new(function, Position::After(inst), origin)
    }

    /// Inserts any instruction.
    pub fn insert(
        &mut self,
        form: Form,
        operands: &[Value],
        targets: &[Block],
        result_count: usize,
    ) -> InstId {
        let inst = self.function.insert(self.position, form, operands, targets, result_count, self.origin);
        self.position = Position::After(inst);
        inst
    }

    /// Inserts an instruction with no successors, and with a result if its opcode has exactly one.
    pub fn emit(&mut self, form: Form, operands: &[Value]) -> InstId {
        let has_result = !matches!(form.opcode().row().result, ResultRule::Nothing | ResultRule::Many);
        self.insert(form, operands, &[], usize::from(has_result))
    }

    /// Inserts an instruction with one result, and returns that.
    pub fn value(&mut self, form: Form, operands: &[Value]) -> Value {
        let inst = self.insert(form, operands, &[], 1);
        self.function.results(inst)[0]
    }

    /// Inserts `OPCODE %operand`, such as `strong_release` or `dealloc_stack`.
    pub fn unary(&mut self, opcode: Opcode, operand: Value) -> InstId {
        self.emit(Form::unary(opcode), &[operand])
    }

    /// Inserts `%result = OPCODE %operand`, such as `copy_value` or `begin_borrow`.
    pub fn unary_value(&mut self, opcode: Opcode, operand: Value) -> Value {
        self.value(Form::unary(opcode), &[operand])
    }

    /// Inserts `%result = OPCODE %operand, #decl`, such as `struct_extract`.
    pub fn project(&mut self, opcode: Opcode, operand: Value, decl: Symbol) -> Value {
        self.value(PROJECTIONS.with_borrow_mut(|known| known.form(opcode, decl)), &[operand])
    }

    /// Inserts `%result = OPCODE %operand, index`, such as `tuple_extract`.
    pub fn project_index(&mut self, opcode: Opcode, operand: Value, index: usize) -> Value {
        self.value(Form::build(opcode).operand().comma().number(index).finish(), &[operand])
    }

    /// Inserts `%result = OPCODE %operand, #case!enumelt`, such as `unchecked_enum_data`.
    pub fn project_case(&mut self, opcode: Opcode, operand: Value, case: Symbol) -> Value {
        self.value(Form::build(opcode).operand().comma().case(case).finish(), &[operand])
    }

    /// Inserts the `struct_extract` or `tuple_extract` that gives a field.
    pub fn field(&mut self, aggregate: Value, field: &Field) -> Value {
        match field.reference {
            Some(name) => self.project(Opcode::StructExtract, aggregate, name),
            None => self.project_index(Opcode::TupleExtract, aggregate, field.index),
        }
    }

    /// Inserts `%result = OPCODE %operand to $ty`, such as `upcast`.
    pub fn cast(&mut self, opcode: Opcode, operand: Value, ty: WrittenType) -> Value {
        self.value(Form::build(opcode).operand().word("to").ty(ty).finish(), &[operand])
    }

    /// Inserts a `load`.
    pub fn load(&mut self, address: Value, qualifier: LoadQualifier) -> Value {
        self.value(Form::load(qualifier), &[address])
    }

    /// Inserts a `store`.
    pub fn store(&mut self, src: Value, dest: Value, qualifier: StoreQualifier) -> InstId {
        self.emit(Form::store(qualifier), &[src, dest])
    }

    /// Inserts a `br`.
    pub fn branch(&mut self, target: Block, arguments: &[Value]) -> InstId {
        self.insert(Form::build(Opcode::Br).block(arguments.len()).finish(), arguments, &[target], 0)
    }
}

thread_local! {
    static PROJECTIONS: RefCell<Projections> = RefCell::new(Projections { table: TableId::new(), forms: IndexMap::default() });
}

/// The forms that name each member, which a wide struct needs by the thousand and again and again.
struct Projections {
    table: TableId,
    forms: IndexMap<Symbol, SmallVec<Form, 2>, FxBuildHasher>,
}

impl Projections {
    fn form(&mut self, opcode: Opcode, decl: Symbol) -> Form {
        let search = || {
            let entry = self.forms.entry(decl);
            let position = entry.index() as u32;
            entry.or_default();
            Some(position)
        };
        let position = decl.position_in(self.table, search).unwrap_or_default();
        let forms = &mut self.forms[position as usize];
        forms.iter().copied().find(|form| form.opcode() == opcode).unwrap_or_else(|| {
            let form = Form::build(opcode).operand().comma().decl(decl).finish();
            forms.push(form);
            form
        })
    }
}

impl FormBuilder {
    /// Adds `#Enum.case!enumelt`, given `Enum.case`.
    pub fn case(self, case: Symbol) -> Self {
        self.decl(Symbol::new(&format!("{case}!enumelt")))
    }
}

impl Form {
    /// `OPCODE %operand`
    pub fn unary(opcode: Opcode) -> Self {
        static FORMS: [OnceLock<Form>; Opcode::ALL.len()] = [const { OnceLock::new() }; _];
        *FORMS[opcode as usize].get_or_init(|| Form::build(opcode).operand().finish())
    }

    /// `load [qualifier] %address`
    pub fn load(qualifier: LoadQualifier) -> Self {
        static FORMS: [OnceLock<Form>; 4] = [const { OnceLock::new() }; _];
        let build = || Form::build(Opcode::Load).optional_attribute(qualifier.attribute()).operand().finish();
        *FORMS[qualifier as usize].get_or_init(build)
    }

    /// `store %src to [qualifier] %dest`
    pub fn store(qualifier: StoreQualifier) -> Self {
        static FORMS: [OnceLock<Form>; 4] = [const { OnceLock::new() }; _];
        *FORMS[qualifier as usize].get_or_init(|| {
            let start = Form::build(Opcode::Store).operand().word("to");
            start.optional_attribute(qualifier.attribute()).operand().finish()
        })
    }
}
