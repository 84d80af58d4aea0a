//! RC identity: values on which a retain or a release does the very same thing.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{EmptyEnums, is_trivial};
use crate::analysis::behavior::preserves_reference_identity;
use crate::analysis::{Cfg, Facts};
use crate::ir::{Block, Definition, Form, Function, Inst, InstId, Opcode, Table, Value};
use crate::typing::member_name;

/// Maps each value to a root that stands for all the values with the same references.
///
/// A root is a name for the class; it need not dominate the other members. Answers are found on
/// first use, in time that is linear over all of them.
pub struct RcIdentity<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
    cfg: Rc<Cfg>,
    roots: RefCell<Table<Value, Option<Value>>>,
    /// The root of each field of an aggregate with several references.
    parts: RefCell<FxHashMap<(Value, Form), Value>>,
}

/// The root of this value is needed first.
struct Needs(Value);

impl<'a> RcIdentity<'a> {
    /// The identities of a function's values.
    pub fn new(function: &'a Function, facts: &'a Facts<'a>) -> Self {
        let roots = RefCell::new(Table::filled(None, function.value_capacity()));
        Self { function, facts, cfg: facts.get(function), roots, parts: RefCell::default() }
    }

    /// The root of a value.
    #[inline]
    pub fn root(&self, value: Value) -> Value {
        self.known(value).unwrap_or_else(|_| self.find_root(value))
    }

    fn find_root(&self, value: Value) -> Value {
        // A value that is being resolved is its own root, which ends the cycles of invalid SIL.
        let mut pending: SmallVec<Value, 8> = SmallVec::from([value]);
        while let Some(&next) = pending.last() {
            self.roots.borrow_mut()[next] = Some(next);
            match self.resolve(next, &mut pending) {
                Ok(root) => {
                    self.roots.borrow_mut()[next] = Some(root);
                    pending.pop();
                }
                Err(Needs(source)) => pending.push(source),
            }
        }
        self.known(value).unwrap_or(value)
    }

    /// The root of the aggregate that a root is one of several fields of.
    pub fn whole(&self, root: Value) -> Option<Value> {
        let inst = self.function.defining_inst(root)?;
        let is_field = matches!(self.function.opcode(inst), Opcode::StructExtract | Opcode::TupleExtract);
        Some(self.root(*self.function.operands(inst).first().filter(|_| is_field)?))
    }

    fn known(&self, value: Value) -> Result<Value, Needs> {
        self.roots.borrow()[value].ok_or(Needs(value))
    }

    fn resolve(&self, value: Value, pending: &mut SmallVec<Value, 8>) -> Result<Value, Needs> {
        match self.function.definition(value) {
            Definition::Undef => Ok(value),
            Definition::Result(inst, _) => match self.forwarded_operand(inst, value) {
                Some(source) => self.known(source),
                None => self.resolve_field(inst, value),
            },
            Definition::Argument(block, index) => {
                let Some(incoming) = self.incoming(block, index as usize) else { return Ok(value) };
                // All at once, so that a merge of many values is not looked at again for each.
                let mut missing = incoming.iter().filter_map(|&(_, source)| self.known(source).err());
                let Some(first) = missing.next() else { return self.merge(value, &incoming) };
                pending.extend(missing.map(|Needs(source)| source));
                Err(first)
            }
        }
    }

    fn is_copyable(&self, value: Value) -> bool {
        self.facts
            .value_type(self.function, value)
            .is_some_and(|ty| self.facts.types.layout(ty).is_copyable())
    }

    /// The operand that has all the references of an instruction's result, and no others.
    fn forwarded_operand(&self, inst: InstId, result: Value) -> Option<Value> {
        use Opcode::*;
        let (function, facts) = (self.function, self.facts);
        let operands = function.operands(inst);
        let first = *operands.first()?;
        match function.opcode(inst) {
            Upcast | UncheckedRefCast | InitExistentialRef | OpenExistentialRef | RefToBridgeObject
            | BridgeObjectToRef | ConvertFunction | EndInitLetRef | EndCowMutation | MarkDependence => {
                Some(first)
            }
            UnconditionalCheckedCast => self.keeps_object(inst, first, result).then_some(first),
            Enum => self.is_copyable(result).then_some(first),
            UncheckedEnumData => self.is_copyable(first).then_some(first),
            Struct | Tuple => {
                let mut counted = operands.iter().filter(|&&field| !is_trivial(function, facts, field));
                counted.next().copied().filter(|_| counted.next().is_none() && self.is_copyable(result))
            }
            StructExtract | TupleExtract => self.is_only_counted_field(first, result).then_some(first),
            _ => None,
        }
    }

    fn keeps_object(&self, cast: InstId, source: Value, result: Value) -> bool {
        let is_native = |value| {
            self.facts.value_type(self.function, value).is_some_and(|ty| {
                ty.builtin_name() == Some("NativeObject")
                    || self.facts.types.class_facts(ty).is_some_and(|class| class.objc == Some(false))
            })
        };
        preserves_reference_identity(self.function, self.facts, cast)
            || (is_native(source) && is_native(result))
    }

    fn is_only_counted_field(&self, aggregate: Value, field: Value) -> bool {
        let types = self.facts.types;
        let is_counted = |ty| types.layout(ty).is_nontrivial();
        let has_one = |ty| {
            let fields = types.fields(ty);
            fields
                .is_some_and(|all| all.iter().filter(|it| !types.layout(it.ty).is_trivial()).nth(1).is_none())
        };
        self.facts.value_type(self.function, field).is_some_and(is_counted)
            && self.facts.value_type(self.function, aggregate).is_some_and(has_one)
            && self.is_copyable(aggregate)
    }

    /// Every extraction of one field has one root, which is that of the field's value if it is at hand.
    fn resolve_field(&self, inst: InstId, value: Value) -> Result<Value, Needs> {
        let function = self.function;
        let builder = match function.opcode(inst) {
            Opcode::StructExtract => Opcode::Struct,
            Opcode::TupleExtract => Opcode::Tuple,
            _ => return Ok(value),
        };
        let (Inst::StructExtract { aggregate, .. } | Inst::TupleExtract { aggregate, .. }) =
            function.view(inst)
        else {
            return Ok(value);
        };
        if is_trivial(function, self.facts, value) || !self.is_copyable(aggregate) {
            return Ok(value);
        }
        let whole = self.known(aggregate)?;
        let type_of = |value| self.facts.value_type(function, value);
        let built = function.defining_inst(whole).filter(|&built| function.opcode(built) == builder);
        let built = built.filter(|_| type_of(whole) == type_of(aggregate));
        match built.and_then(|built| function.operands(built).get(self.field_index(inst)?)) {
            Some(&field) => self.known(field),
            None => Ok(*self.parts.borrow_mut().entry((whole, function.form(inst))).or_insert(value)),
        }
    }

    fn field_index(&self, extract: InstId) -> Option<usize> {
        match self.function.view(extract) {
            Inst::TupleExtract { index, .. } => Some(index),
            Inst::StructExtract { aggregate, field } => {
                let ty = self.facts.value_type(self.function, aggregate)?;
                self.facts.types.struct_field_index(ty, member_name(field).into())
            }
            _ => None,
        }
    }

    /// What each predecessor passes to a block's argument; `None` if one is a later block or makes a new value.
    fn incoming(&self, block: Block, index: usize) -> Option<SmallVec<(Block, Value), 2>> {
        let function = self.function;
        let passed = |source: Block| {
            let end = function.terminator(source).filter(|_| self.cfg.rank(source) < self.cfg.rank(block))?;
            let mut edges = function.targets(end).iter().enumerate().filter(|(_, target)| **target == block);
            let (edge, _) = edges.next().filter(|_| edges.next().is_none())?;
            let operand = function.operands(end).first().copied();
            let value = match function.opcode(end) {
                Opcode::Br | Opcode::CondBr => function.branch_arguments(end, edge).get(index).copied(),
                Opcode::SwitchEnum => operand.filter(|&whole| self.is_copyable(whole)),
                Opcode::CheckedCastBr => {
                    operand.filter(|_| preserves_reference_identity(function, self.facts, end))
                }
                _ => None,
            };
            Some((source, value?))
        };
        self.cfg.predecessors(block).filter(|&source| self.cfg.is_reachable(source)).map(passed).collect()
    }

    /// An argument has the root that all its incoming values share. An enum that is taken apart and put
    /// together again counts too: an empty case stands for the root where that is known to be empty.
    fn merge(&self, argument: Value, incoming: &[(Block, Value)]) -> Result<Value, Needs> {
        let is_empty_case = |value| {
            let inst = self.function.defining_inst(value);
            inst.is_some_and(|inst| matches!(self.function.view(inst), Inst::Enum { payload: None, .. }))
        };
        let roots = incoming.iter().map(|&(_, value)| self.known(value).unwrap_or(value));
        let Some(shared) = roots.clone().find(|&root| !is_empty_case(root)) else { return Ok(argument) };
        for (&(source, _), root) in incoming.iter().zip(roots) {
            if root != shared && !(is_empty_case(root) && self.is_empty_in(source, shared)?) {
                return Ok(argument);
            }
        }
        Ok(shared)
    }

    fn is_empty_in(&self, block: Block, root: Value) -> Result<bool, Needs> {
        let empty = self.facts.get::<EmptyEnums>(self.function);
        empty.within(block).map_or(Ok(false), |switched| Ok(self.known(switched)? == root))
    }
}
