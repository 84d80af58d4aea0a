//! Roots that share references: an aggregate and its parts, a cast and its source, a block argument and its values.
//!
//! A reference can be gained under one of these names and given up under another. A pair that is open meanwhile
//! seems to hold one, but that is spent until a later retain makes up for it.

use std::ops::Range;

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::marks::{Marks, first_that};
use super::survey::Survey;
use super::timeline::{Moment, Timeline};
use crate::analysis::refcount::is_trivial;
use crate::ir::{Function, Opcode, Value};

/// A family, by the index of one of its roots.
pub(super) type Family = u32;

/// The families of a function.
pub(super) struct Families {
    members: UnionFind<Family>,
    /// The retains of each family that has several roots.
    retains: FxHashMap<Family, Marks>,
}

/// For each family, the first moment at which something may have happened to it. In a loop, that is the loop's start.
pub(super) struct Onsets(FxHashMap<Family, Moment>);

/// Shows `relate` each value that may get references from another, with that other.
fn for_each_transfer(function: &Function, mut relate: impl FnMut(Value, Value)) {
    use Opcode::*;
    let aggregates = [Struct, StructExtract, Tuple, TupleExtract, Enum, UncheckedEnumData, SelectEnum];
    let casts = [UncheckedBitwiseCast, UncheckedValueCast, UnconditionalCheckedCast];
    let passes_on = |opcode| {
        aggregates.contains(&opcode)
            || casts.contains(&opcode)
            || matches!(opcode, SwitchEnum | CheckedCastBr)
    };
    for inst in function.unordered_insts_where(passes_on) {
        let arguments = function.targets(inst).iter().flat_map(|&target| function.argument_values(target));
        for result in function.results(inst).iter().copied().chain(arguments) {
            function.operands(inst).iter().for_each(|&source| relate(result, source));
        }
    }
    for operand in function.unordered_insts_of([Br, CondBr]).flat_map(|inst| function.operand_uses(inst)) {
        function
            .receiving_argument(operand)
            .into_iter()
            .for_each(|to| relate(to, function.used_value(operand)));
    }
}

impl Families {
    pub fn new(survey: &Survey) -> Self {
        let Survey { function, facts, identity, .. } = survey;
        let (mut members, mut joined) = (UnionFind::new(function.value_capacity()), Vec::new());
        let index = |value| identity.root(value).index() as Family;
        for_each_transfer(function, |result, source| {
            let is_counted = |value| !is_trivial(function, facts, value);
            if is_counted(result) && is_counted(source) && members.union(index(result), index(source)) {
                joined.push(index(result));
            }
        });
        let shared: FxHashSet<Family> = joined.into_iter().map(|root| members.find_mut(root)).collect();
        let mut retains = FxHashMap::<_, Vec<Moment>>::default();
        for retain in survey.retained_roots().flatten().filter(|event| event.change.is_retain()) {
            if let Some(&family) = shared.get(&members.find_mut(index(retain.root))) {
                retains.entry(family).or_default().push(retain.moment);
            }
        }
        let retains = retains.into_iter().map(|(family, moments)| (family, Marks::from_iter(moments)));
        Self { members, retains: retains.collect() }
    }

    /// The partition of the function's values.
    pub fn members(&self) -> &UnionFind<Family> {
        &self.members
    }

    /// The family of a root.
    pub fn of(&self, root: Value) -> Family {
        self.members.find(root.index() as Family)
    }

    /// The first retain in a range of a root or of its relatives; `None` if it has no relatives.
    pub fn first_retain(&self, survey: &Survey, span: Range<Moment>, root: Value) -> Option<Moment> {
        let retains = self.retains.get(&self.of(root))?;
        first_that(span, |rest| retains.first(rest), |moment| !survey.is_erased(moment))
    }
}

impl Onsets {
    pub fn new(timeline: &Timeline, events: impl Iterator<Item = (Family, Moment)>) -> Self {
        let (loops, mut earliest) = (outermost_loops(timeline), FxHashMap::default());
        for (family, moment) in events {
            let around = loops.get(loops.partition_point(|span| span.end <= moment));
            let start = around.map_or(moment, |span| span.start.min(moment));
            let known = earliest.entry(family).or_insert(start);
            *known = start.min(*known);
        }
        Self(earliest)
    }

    /// The onset of a family, if it has one.
    pub fn start(&self, family: Family) -> Option<Moment> {
        self.0.get(&family).copied()
    }
}

/// The ranges in which a later moment can run before an earlier one, in order.
fn outermost_loops(timeline: &Timeline) -> Vec<Range<Moment>> {
    if !timeline.loops.is_reducible() {
        return Vec::from_iter(std::iter::once(0..Moment::MAX));
    }
    let mut spans: Vec<Range<Moment>> = Vec::new();
    for &block in timeline.loops.order() {
        if spans.last().is_none_or(|last| last.end <= timeline.block_span(block).start) {
            spans.extend(timeline.loops.around(block).last().map(|outermost| timeline.loop_span(outermost)));
        }
    }
    spans
}
