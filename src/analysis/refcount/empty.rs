//! Where a `switch_enum` has shown that an enum holds no reference.

use rustc_hash::FxHashSet;

use crate::analysis::{Analysis, Cfg, Facts};
use crate::ir::{Block, Function, Opcode, Table, Value};
use crate::typing::member_name;

/// The enums on which a retain or a release does nothing in some blocks.
#[derive(Clone, Debug, Default)]
pub struct EmptyEnums {
    /// The enum, and whether the block is the case's own.
    by_block: Table<Block, Option<(Value, bool)>>,
}

impl EmptyEnums {
    /// The enum whose empty case is the only way into a block.
    pub fn on_entry(&self, block: Block) -> Option<Value> {
        self.by_block[block].filter(|&(_, is_case)| is_case).map(|(switched, _)| switched)
    }

    /// The enum that was last found empty on the only path to a block.
    pub fn within(&self, block: Block) -> Option<Value> {
        self.by_block[block].map(|(switched, _)| switched)
    }
}

impl Analysis for EmptyEnums {
    fn compute(function: &Function, facts: &Facts) -> Self {
        if !function.may_hold(&[Opcode::SwitchEnum]) {
            return Self::default();
        }
        let (cfg, mut found) = (facts.get::<Cfg>(function), Self::default());
        for &block in cfg.reverse_postorder() {
            if let Some(inherited) = cfg.single_predecessor(block).and_then(|source| found.within(source)) {
                found.by_block[block].get_or_insert((inherited, false));
            }
            let Some((switched, targets)) = empty_cases(function, facts, block) else { continue };
            for target in targets.into_iter().filter(|&target| cfg.single_predecessor(target).is_some()) {
                found.by_block[target] = Some((switched, true));
            }
        }
        found
    }
}

/// If a block ends in a `switch_enum`: its operand, and the targets of the cases that hold no reference.
fn empty_cases(function: &Function, facts: &Facts, block: Block) -> Option<(Value, Vec<Block>)> {
    let end = function.terminator(block).filter(|&end| function.opcode(end) == Opcode::SwitchEnum)?;
    let switched = *function.operands(end).first()?;
    let ty = facts.value_type(function, switched)?;
    let layout = facts.types.layout(ty);
    let cases = facts.types.cases(ty).filter(|_| layout.is_copyable() && !layout.is_trivial())?;
    let holds_nothing = |payload: Option<_>| payload.is_none_or(|ty| facts.types.layout(ty).is_trivial());
    let empty: FxHashSet<&str> =
        cases.iter().filter(|case| holds_nothing(case.payload)).map(|case| case.name.as_str()).collect();
    let targets = function.switch_cases(end).filter(|&(case, _)| empty.contains(member_name(case)));
    Some((switched, targets.map(|(_, target)| target).collect()))
}
