//! Roots that share references: an aggregate, its fields, and whatever is built from those.
//!
//! A reference can be gained under one of these names and given up under another. A pair that is open meanwhile
//! seems to hold one, but that is spent until a retain under another name makes up for it.

use std::ops::Range;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::events::Event;
use super::marks::first_that;
use super::survey::Survey;
use super::timeline::Moment;
use crate::analysis::refcount::is_trivial;
use crate::ir::{Opcode, Value};

/// A family, by the index of one of its roots.
pub(super) type Family = u32;

/// The families of a function.
pub(super) struct Families {
    members: UnionFind<Family>,
    retains: FxHashMap<Family, Retains>,
}

/// The retains of one family.
struct Retains {
    in_order: Vec<Event>,
    /// Their root, if they all have the same.
    only_root: Option<Value>,
}

impl Families {
    pub fn new(survey: &Survey) -> Self {
        use Opcode::{Struct, StructExtract, Tuple, TupleExtract};
        let Survey { function, facts, identity, .. } = survey;
        let mut members = UnionFind::new(function.value_capacity());
        let counted = |value: &&Value| !is_trivial(function, facts, **value);
        let index = |&value: &Value| identity.root(value).index() as Family;
        for inst in function.unordered_insts_of([Struct, StructExtract, Tuple, TupleExtract]) {
            for result in function.results(inst).iter().filter(counted) {
                function
                    .operands(inst)
                    .iter()
                    .filter(counted)
                    .for_each(|it| _ = members.union(index(result), index(it)));
            }
        }
        let mut retains = FxHashMap::default();
        for retain in survey.retained_roots().flatten().filter(|event| event.change.is_retain()) {
            let new = || Retains { in_order: Vec::new(), only_root: Some(retain.root) };
            let known = retains.entry(members.find_mut(index(&retain.root))).or_insert_with(new);
            known.in_order.push(retain);
            known.only_root = known.only_root.filter(|root| *root == retain.root);
        }
        retains.values_mut().for_each(|all| all.in_order.sort_by_key(|event| event.moment));
        Self { members, retains }
    }

    pub fn of(&self, root: Value) -> Family {
        self.members.find(root.index() as Family)
    }

    /// Whether another root of a root's family is retained anywhere.
    pub fn has_relatives(&self, root: Value) -> bool {
        self.retains.get(&self.of(root)).is_some_and(|retains| retains.only_root != Some(root))
    }

    /// The first retain in a range that may be of another root in the family of `root`.
    pub fn first_relative_retain(&self, survey: &Survey, span: Range<Moment>, root: Value) -> Option<Moment> {
        let retains = &self.retains.get(&self.of(root))?.in_order;
        let from = |start: Moment| retains.get(retains.partition_point(|event| event.moment < start));
        let first = |rest: Range<Moment>| Some(from(rest.start)?.moment).filter(|&moment| moment < rest.end);
        let matters = |moment| !survey.is_erased(moment) && from(moment).is_some_and(|it| it.root != root);
        first_that(span, first, matters)
    }

    /// For each family, the moment from which it may have given up a reference that it did not gain under that name.
    pub fn debts(
        &self,
        survey: &Survey,
        stray_losses: impl Iterator<Item = Event>,
    ) -> FxHashMap<Family, Moment> {
        let (timeline, mut debts) = (&survey.timeline, FxHashMap::default());
        for loss in stray_losses {
            let start = match timeline.loops.around(loss.block).last() {
                _ if !timeline.loops.is_reducible() => 0,
                Some(outermost) => timeline.loop_span(outermost).start,
                None => loss.moment,
            };
            let earliest = debts.entry(self.of(loss.root)).or_insert(start);
            *earliest = start.min(*earliest);
        }
        debts
    }
}
