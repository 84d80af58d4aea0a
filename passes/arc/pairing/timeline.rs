//! A function's instructions on one line, so that a block or a whole loop is a range of moments.

use std::ops::Range;
use std::rc::Rc;

use crate::analysis::Facts;
use crate::analysis::loops::{Loop, Loops};
use crate::ir::{Block, Function, InstId, Table};

/// A place on a [`Timeline`]: the top of a block, or an instruction.
pub type Moment = u32;

/// The reachable instructions in reverse postorder, with each loop in one piece.
pub struct Timeline {
    pub loops: Rc<Loops>,
    insts: Vec<Option<InstId>>,
    /// 0, which is the top of the first block, for an unreachable instruction.
    moments: Table<InstId, Moment>,
    spans: Table<Block, Range<Moment>>,
}

impl Timeline {
    pub fn new(function: &Function, facts: &Facts) -> Self {
        let loops = facts.get::<Loops>(function);
        let mut insts = Vec::with_capacity(function.inst_capacity() + function.block_capacity());
        let mut moments = Table::filled(0, function.inst_capacity());
        let mut spans = Table::filled(0..0, function.block_capacity());
        for &block in loops.order() {
            let start = insts.len() as Moment;
            insts.push(None);
            for inst in function.block_insts(block) {
                moments[inst] = insts.len() as Moment;
                insts.push(Some(inst));
            }
            spans[block] = start..insts.len() as Moment;
        }
        Self { loops, insts, moments, spans }
    }

    pub fn len(&self) -> usize {
        self.insts.len()
    }

    /// The instruction at a moment; `None` at the top of a block.
    pub fn inst(&self, moment: Moment) -> Option<InstId> {
        self.insts[moment as usize]
    }

    /// `None` for an unreachable instruction.
    pub fn moment(&self, inst: InstId) -> Option<Moment> {
        Some(self.moments[inst]).filter(|&moment| moment > 0)
    }

    pub fn insts(&self) -> impl Iterator<Item = (Moment, InstId)> {
        (0..).zip(&self.insts).filter_map(|(moment, inst)| Some((moment, (*inst)?)))
    }

    pub fn block_span(&self, block: Block) -> Range<Moment> {
        self.spans[block].clone()
    }

    pub fn loop_span(&self, of: Loop) -> Range<Moment> {
        let blocks = self.loops.blocks(of);
        self.spans[blocks[0]].start..self.spans[blocks[blocks.len() - 1]].end
    }
}
