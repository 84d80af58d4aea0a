//! One look at a function, while it still has ownership, to find all that must change.

use rustc_hash::FxHashSet;

use super::closures::StackClosure;
use super::deinit::MemberwiseDestroy;
use super::destructure::Destructure;
use super::{Obstacle, instructions};
use crate::analysis::Facts;
use crate::analysis::behavior::is_on_stack_closure;
use crate::ir::types::Type;
use crate::ir::{Block, Function, Inst, InstId, Opcode, Position, Symbol, Value};
use crate::transform::Builder;
use crate::transform::stack_nesting::can_repair_stack_nesting;
use crate::typing::FunctionTypes;

/// What lowering a function involves.
#[derive(Default)]
pub(super) struct Plan<'a> {
    pub fallbacks: Vec<Fallback>,
    pub closures: Vec<StackClosure>,
    pub memberwise_destroys: Vec<MemberwiseDestroy<'a>>,
    pub destructures: Vec<Destructure<'a>>,
    /// The instructions for [`instructions::lower`].
    pub rewrites: Vec<InstId>,
}

impl<'a> Plan<'a> {
    pub fn new(function: &Function, facts: &Facts<'a>) -> Result<Self, Obstacle> {
        let mut plan = Self { rewrites: Vec::with_capacity(function.inst_capacity() / 2), ..Self::default() };
        for inst in function.insts() {
            plan.add(function, facts, inst).map_err(|reason| Obstacle(inst, reason))?;
            if instructions::needs_lowering(function.form(inst)) {
                plan.rewrites.push(inst);
            }
        }
        plan.memberwise_destroys.sort_by_key(|destroy| function.order_in_block(destroy.inst));
        match plan.closures.first() {
            Some(closure) if !can_repair_stack_nesting(function, facts) => {
                Err(Obstacle(closure.inst, "the type of a stack allocation is unknown"))
            }
            _ => Ok(plan),
        }
    }

    fn add(&mut self, function: &Function, facts: &Facts<'a>, inst: InstId) -> Result<(), &'static str> {
        use Opcode::*;
        let types = facts.types;
        match function.opcode(inst) {
            Unknown => return Err("this instruction is unknown"),
            MarkUnresolvedNonCopyableValue
            | MarkUnresolvedReferenceBinding
            | MarkUnresolvedMoveAddr
            | CopyableToMoveonlywrapper
            | MoveonlywrapperToCopyable
            | TupleAddrConstructor => {
                return Err("the mandatory passes have yet to remove this instruction");
            }
            CopyValue | ExplicitCopyValue | DestroyValue | LoadBorrow
                if is_opaque_value(function, types, inst) =>
            {
                return Err("an address-only value cannot be loaded, retained or released");
            }
            DestructureStruct | DestructureTuple => {
                self.destructures.push(Destructure::new(function, types, inst)?)
            }
            DropDeinit => self.memberwise_destroys.extend(MemberwiseDestroy::after(function, types, inst)?),
            PartialApply if is_on_stack_closure(function, inst) => {
                self.closures.push(StackClosure::new(function, facts, inst)?);
            }
            SwitchEnum | CheckedCastBr => self.fallbacks.extend(Fallback::of(function, types, inst)?),
            _ => {}
        }
        Ok(())
    }
}

/// Whether an instruction works on an address-only value that is not in memory.
fn is_opaque_value(function: &Function, types: FunctionTypes, inst: InstId) -> bool {
    let ty = types.value_type(function, function.operands(inst)[0]);
    ty.and_then(|ty| types.is_address_only(ty)).unwrap_or(types.module().options().opaque_values)
}

/// The default block of a `switch_enum` or the failure block of a `checked_cast_br`. Only with ownership
/// does it take an argument: the operand, or the payload when a single case is left.
pub(super) struct Fallback {
    terminator: InstId,
    block: Block,
    argument: Value,
    /// The case whose payload the argument is, if that matters.
    case: Option<Symbol>,
}

impl Fallback {
    fn of(
        function: &Function,
        types: FunctionTypes,
        terminator: InstId,
    ) -> Result<Option<Self>, &'static str> {
        let (block, is_switch) = match function.view(terminator) {
            Inst::SwitchEnum { default, .. } => (default, true),
            _ => (function.targets(terminator).last().copied(), false),
        };
        let Some((block, argument)) = block.and_then(|it| Some((it, function.argument_values(it).next()?)))
        else {
            return Ok(None);
        };
        let ty = types.value_type(function, function.operands(terminator)[0]);
        // Releasing an enum releases its payload, and does nothing else unless it has a `deinit`.
        let enum_will_do = function.users(argument).all(|user| function.opcode(user) == Opcode::DestroyValue)
            && ty.is_none_or(|ty| types.layout(ty).deinit != Some(true));
        let mut case = None;
        if is_switch && !enum_will_do {
            const UNKNOWN: &str = "the cases of this enum are unknown";
            let ty = ty.ok_or(UNKNOWN)?;
            if types.value_type(function, argument) != Some(ty) {
                case = Some(unnamed_case(function, types, terminator, ty).ok_or(UNKNOWN)?);
            }
        }
        Ok(Some(Self { terminator, block, argument, case }))
    }

    pub fn remove_argument(&self, function: &mut Function) {
        let mut value = function.operands(self.terminator)[0];
        if let Some(case) = self.case {
            let mut builder =
                Builder::new(function, Position::Start(self.block), function.origin(self.terminator));
            value = builder.project_case(Opcode::UncheckedEnumData, value, case);
        }
        // The enum may stand in for its payload, whose type must not pass to it.
        if self.case.is_none() && function.opcode(self.terminator) == Opcode::SwitchEnum {
            function.set_written_type(self.argument, None);
        }
        function.replace_uses(self.argument, value);
        function.retain_arguments(self.block, |_| false);
    }
}

/// The first case of an enum that a switch over it does not name.
fn unnamed_case(function: &Function, types: FunctionTypes, switch: InstId, ty: Type) -> Option<Symbol> {
    let last_name = |decl: Symbol| decl.as_str().split('!').next()?.rsplit('.').next();
    let named: FxHashSet<&str> =
        function.form(switch).decls().filter_map(last_name).map(|name| name.trim_matches('`')).collect();
    types
        .cases(ty)?
        .iter()
        .find(|case| !named.contains(case.name.trim_matches('`')))
        .map(|case| case.reference)
}
