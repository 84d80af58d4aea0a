//! Counting the instructions that the passes try to remove.

use std::iter::Sum;
use std::ops::AddAssign;

use serde_json::Value as Json;

use crate::ir::{Function, Inst, Opcode};

/// What is counted, in the order of [`Counts`].
pub const COLUMNS: [&str; 5] = ["instructions", "boxes", "heap allocations", "retains", "releases"];

/// A number for each of [`COLUMNS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts(pub [usize; COLUMNS.len()]);

impl Counts {
    pub fn of(function: &Function) -> Self {
        use Opcode as Op;
        let [mut instructions, mut boxes, mut allocations, mut retains, mut releases] = Self::default().0;
        for inst in function.insts() {
            instructions += 1;
            match function.opcode(inst) {
                Op::AllocBox => boxes += 1,
                Op::AllocRef | Op::AllocRefDynamic => {
                    allocations +=
                        usize::from(matches!(function.view(inst), Inst::AllocRef { on_stack: false, .. }));
                }
                Op::StrongRetain | Op::RetainValue | Op::CopyValue => retains += 1,
                Op::StrongRelease | Op::ReleaseValue | Op::DestroyValue => releases += 1,
                _ => {}
            }
        }
        Self([instructions, boxes, allocations, retains, releases])
    }

    pub fn to_json(self) -> Json {
        COLUMNS.iter().map(|name| name.replace(' ', "_")).zip(self.0).collect()
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, more)| *own += more);
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut total = Self::default();
        all.for_each(|counts| total += counts);
        total
    }
}
