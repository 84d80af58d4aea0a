//! Roots that may be one value, because the function moves them through the same memory.
//!
//! A value that is stored and loaded again has two roots, as has one that is loaded twice. A retain of the one can
//! pay for a store of the other.

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::families::{Family, Onsets};
use super::pair::Pair;
use super::survey::Survey;
use crate::analysis::alias::{Access, Storage, accesses};
use crate::analysis::refcount::{argument_convention, is_trivial};
use crate::ir::types::Convention;
use crate::ir::{Function, Inst, Opcode, Symbol, Value};

/// Storage without the object that it is in, as one object may have several names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Variable(Value),
    /// A global or a property.
    Declared(Symbol),
    Boxed,
    /// An element, or anything behind a pointer.
    Unknown,
}

impl Place {
    fn of(function: &Function, address: Value) -> Self {
        match Storage::of(function, address) {
            Storage::Stack(variable) | Storage::Argument(variable) => Self::Variable(variable),
            Storage::Global(name) | Storage::Property { field: name, .. } => Self::Declared(name),
            Storage::Boxed(_) => Self::Boxed,
            Storage::Tail { .. } | Storage::Unknown => Self::Unknown,
        }
    }

    /// Whether only the calls that are given its address can reach it.
    fn is_private(self, survey: &Survey) -> bool {
        let Survey { function, facts, .. } = survey;
        let Self::Variable(variable) = self else { return false };
        // A coroutine has the address whenever it is resumed, and may yield it.
        let is_kept = |access: &Access| function.opcode(access.inst) == Opcode::BeginApply;
        argument_convention(function, facts, variable) != Some(Convention::InoutAliasable)
            && accesses(function, facts, variable).is_some_and(|accesses| !accesses.iter().any(is_kept))
    }
}

/// Groups of families, joined by the places that their roots are loaded from or stored to.
pub(super) struct Aliases {
    members: UnionFind<Family>,
    places: FxHashMap<Place, Family>,
    /// The groups with a place that is not private.
    shared: FxHashSet<Family>,
    /// From when each family may have been loaded or stored.
    in_memory: Onsets,
}

impl Aliases {
    pub fn new(survey: &Survey) -> Self {
        use Opcode::{AddressToPointer, CopyAddr, Load, Store};
        let Survey { function, facts, identity, timeline, .. } = survey;
        let mut transfers = Vec::new();
        let (mut members, mut places) = (survey.families().members().clone(), FxHashMap::default());
        for inst in function.unordered_insts_of([Load, Store, CopyAddr, AddressToPointer]) {
            let mut counted = |value| {
                let family = (!is_trivial(function, facts, value))
                    .then(|| survey.families().of(identity.root(value)))?;
                transfers.extend(timeline.moment(inst).map(|moment| (family, moment)));
                Some(family)
            };
            let mut member = |place| *places.entry(place).or_insert_with(|| members.new_set());
            let mut at = |address| member(Place::of(function, address));
            let link = match function.view(inst) {
                Inst::Load { address, .. } => {
                    function.result(inst).and_then(counted).map(|it| (it, at(address)))
                }
                Inst::Store { src, dest, .. } => counted(src).map(|it| (it, at(dest))),
                Inst::CopyAddr { src, dest, .. } => Some((at(src), at(dest))),
                _ => function.operands(inst).first().map(|&it| at(it)).map(|it| (it, member(Place::Unknown))),
            };
            link.into_iter().for_each(|(one, other)| _ = members.union(one, other));
        }
        let unknown = *places.entry(Place::Unknown).or_insert_with(|| members.new_set());
        let mut shared = Vec::new();
        for (place, &member) in places.iter().filter(|(place, _)| !place.is_private(survey)) {
            shared.push(member);
            // An address that gets away may come back.
            if matches!(place, Place::Variable(_)) {
                members.union(member, unknown);
            }
        }
        let shared = shared.into_iter().map(|member| members.find_mut(member)).collect();
        Self { members, places, shared, in_memory: Onsets::new(timeline, transfers.into_iter()) }
    }

    /// The group of a root.
    pub fn of(&self, root: Value) -> Family {
        self.members.find(root.index() as Family)
    }

    /// The group of what lies at an address, if the function moves any reference to or from there.
    pub fn at(&self, function: &Function, address: Value) -> Option<Family> {
        self.places.get(&Place::of(function, address)).map(|&member| self.members.find(member))
    }

    /// Whether the root of a pair may, before that ends, lie in memory that any call or `deinit` can read.
    pub fn is_shared(&self, survey: &Survey, pair: &Pair) -> bool {
        self.shared.contains(&self.of(pair.root()))
            && self
                .in_memory
                .start(survey.families().of(pair.root()))
                .is_some_and(|start| pair.lasts_beyond(start))
    }
}
