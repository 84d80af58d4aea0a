//! Closures on the stack. With ownership, one borrows its captures until it is destroyed; without, it
//! depends on them through `mark_dependence`, and ends at a `dealloc_stack`.

use crate::analysis::behavior::closure_lifetime_ends;
use crate::analysis::liveness::{DeadEndRegions, LiveRange};
use crate::analysis::{Cfg, Facts};
use crate::ir::{Form, Function, InstId, Opcode, Use};
use crate::transform::Builder;
use crate::typing::FunctionTypes;

/// A `partial_apply [on_stack]`, and where its lifetime ends.
pub(super) struct StackClosure {
    pub inst: InstId,
    ends: Vec<InstId>,
}

impl StackClosure {
    pub fn new(function: &Function, facts: &Facts, inst: InstId) -> Result<Self, &'static str> {
        let ends = closure_lifetime_ends(function, facts, inst)
            .ok_or("this closure is passed to a block that it does not dominate")?;
        let (cfg, home) = (facts.get::<Cfg>(function), function.block_of(inst));
        let regions = || facts.get::<DeadEndRegions>(function);
        let is_freed_everywhere = if ends.is_empty() {
            !cfg.is_reachable(home) || regions().may_abandon_after(function, home, home)
        } else {
            let range = LiveRange::from_inst(function, &cfg, inst, ends.iter().copied());
            range.exit_edges(function).all(|edge| regions().may_abandon(home, edge.target(function)))
        };
        is_freed_everywhere
            .then_some(Self { inst, ends })
            .ok_or("this closure is not destroyed on every path")
    }

    pub fn lower(&self, function: &mut Function, types: FunctionTypes) {
        let Some(closure) = function.result(self.inst) else { return };
        let uses: Vec<Use> = function.uses(closure).collect();
        let mut captures = function.operands(self.inst)[1..].to_vec();
        // A captured address has its dependence marked already.
        captures.retain(|&capture| {
            types.value_type(function, capture).and_then(|ty| types.is_trivial(ty)) != Some(true)
        });
        let form = Form::build(Opcode::MarkDependence).operand().word("on").operand().finish();
        let mut builder = Builder::after(function, self.inst);
        let dependent =
            captures.into_iter().fold(closure, |value, capture| builder.value(form, &[value, capture]));
        function.set_written_type(dependent, function.written_type(closure));
        uses.into_iter().for_each(|operand| function.set_operand(operand, dependent));
        for &end in &self.ends {
            Builder::after(function, end).unary(Opcode::DeallocStack, closure);
        }
    }
}
