//! When a box holds a value.
//!
//! Nothing checks that for a box, but a stack slot has rules. It must say `[dynamic_lifetime]` if it holds
//! a value on some paths to a point and not on others, as a box may once definite initialization has guarded
//! it with flags. That attribute is never wrong, so a doubt counts as a yes. Any other slot must be full
//! when it is used, and empty when it is freed.

use std::cell::LazyCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use smallvec::SmallVec;

use super::reasons::Obstacle;
use super::uses::Uses;
use crate::analysis::liveness::LiveRange;
use crate::analysis::{DeadEnds, Facts};
use crate::ir::types::{Convention, DeclKind, Type};
use crate::ir::{Block, Function, Inst, InstId, Opcode, Use, Value};

/// The sum of a weight for each part of the contents that is initialized.
type State = i128;

/// The weight of the contents as a whole.
const WHOLE: u64 = 1;

/// An instruction that needs the contents to be there, or not to be.
#[derive(Clone, Copy)]
struct Access {
    /// Where it takes effect.
    block: Block,
    user: InstId,
    needs_value: bool,
    change: State,
}

/// What a function does to the contents of one box.
pub(super) struct Contents<'a> {
    function: &'a Function,
    /// Sorted by block.
    accesses: SmallVec<Access, 2>,
    /// Whether all uses are understood, and the contents only come and go as a whole.
    is_exact: bool,
}

impl<'a> Contents<'a> {
    /// `None` for noncopyable contents that the move checker has yet to put in order.
    pub fn of(function: &'a Function, facts: &Facts, uses: &Uses) -> Option<Self> {
        let users = uses.of_box.iter().map(|&operand| function.user(operand));
        let fields = users.filter(|&user| function.opcode(user) == Opcode::ProjectBox);
        let mut pending: SmallVec<(Value, u64), 4> =
            fields.filter_map(|user| Some((function.result(user)?, WHOLE))).collect();
        let mut contents = Self { function, accesses: SmallVec::new(), is_exact: uses.handoffs.is_empty() };
        while let Some((address, weight)) = pending.pop() {
            // A trivial part is never destroyed, so it does not count.
            let is_trivial = LazyCell::new(|| {
                facts.value_type(function, address).is_some_and(|ty| facts.types.layout(ty).is_trivial())
            });
            let counted = |weight| if *is_trivial { 0 } else { State::from(weight) };
            for operand in function.uses(address) {
                let user = function.user(operand);
                if function.opcode(user) == Opcode::MarkUnresolvedNonCopyableValue {
                    return None;
                }
                match effect(function, facts, operand) {
                    Effect::None => {}
                    Effect::Projects(part) => {
                        contents.is_exact &= part.is_some() || function.opcode(user) == Opcode::BeginAccess;
                        let weight = part.map_or(weight, |part| weight_of((weight, part)));
                        pending.extend(function.result(user).map(|result| (result, weight)));
                    }
                    Effect::Needs => contents.add(user, true, 0),
                    Effect::Initializes => contents.add(user, false, counted(weight)),
                    Effect::Takes => contents.add(user, true, -counted(weight)),
                    Effect::Other => contents.is_exact = false,
                    Effect::Unknown => contents.add(user, false, counted(weight_of(user))),
                }
            }
        }
        contents.accesses.sort_by_key(|access| access.block);
        Some(contents)
    }

    fn add(&mut self, user: InstId, needs_value: bool, change: State) {
        self.is_exact &= change.abs() == State::from(WHOLE) || (needs_value && change == 0);
        // A `try_apply` gives its result on the first edge only.
        let edge = self.function.targets(user).first().copied().filter(|_| !needs_value);
        let block = edge.unwrap_or(self.function.block_of(user));
        self.accesses.push(Access { block, user, needs_value, change });
    }

    /// The blocks that use or change the contents, in no particular order.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.accesses.chunk_by(|first, second| first.block == second.block).map(|same| same[0].block)
    }

    fn accesses_in(&self, block: Block) -> &[Access] {
        let rest = &self.accesses[self.accesses.partition_point(|access| access.block < block)..];
        &rest[..rest.iter().take_while(|access| access.block == block).count()]
    }

    /// The state at the top of each block of `range`, by its position there, unless one depends on the path.
    /// A missing state is 0. `blocks` are those of the range in reverse postorder.
    pub fn states_on_entry(
        &self,
        range: &LiveRange,
        blocks: &[(usize, Block)],
    ) -> Option<Vec<Option<State>>> {
        if self.accesses.iter().all(|access| access.change == 0) {
            return Some(Vec::new());
        }
        let mut on_entry = vec![None; blocks.len()];
        for &(position, block) in blocks {
            let before = on_entry[position].unwrap_or(0);
            let after = before + self.accesses_in(block).iter().map(|access| access.change).sum::<State>();
            let mut live = range
                .successors_at(self.function, position)
                .iter()
                .filter_map(|&next| range.live_in_position(next));
            live.all(|next| *on_entry[next].get_or_insert(after) == after).then_some(())?;
        }
        Some(on_entry)
    }

    /// Finds a use that is certain to break the rules for a slot of type `ty`.
    pub fn check(
        mut self,
        facts: &Facts,
        ty: Type,
        blocks: &[(usize, Block)],
        states: &[Option<State>],
        final_releases: &[InstId],
    ) -> Result<(), Obstacle> {
        let (function, types) = (self.function, facts.types);
        // An enum needs no destroy where its case has no payload.
        if !self.is_exact
            || !types.layout(ty).is_nontrivial()
            || types.declaration_kind(ty) == Some(DeclKind::Enum)
        {
            return Ok(());
        }
        for &release in final_releases {
            self.add(release, function.opcode(release) != Opcode::DeallocBox, 0);
        }
        // The result of a `try_apply` comes first, and an instruction's sources before its destination.
        self.accesses.sort_by_key(|it| {
            (
                it.block,
                function.block_of(it.user) == it.block,
                function.order_in_block(it.user),
                !it.needs_value,
            )
        });
        for &(position, block) in blocks {
            let mut state = states.get(position).copied().flatten().unwrap_or(0);
            for &Access { user, needs_value, change, .. } in self.accesses_in(block) {
                if needs_value != (state > 0) && !facts.get::<DeadEnds>(function).contains(block) {
                    return Err(if needs_value { Obstacle::Empty(user) } else { Obstacle::Full(user) });
                }
                state += change;
            }
        }
        Ok(())
    }
}

/// A number that is not the sum of a few others.
fn weight_of(part: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(part)
}

enum Effect {
    None,
    /// Gives the address of the part with this name or number, or else one that stands for the whole.
    Projects(Option<&'static str>),
    /// Needs a value, and leaves one.
    Needs,
    Initializes,
    Takes,
    /// Anything else that neither adds nor removes a value that must be destroyed.
    Other,
    Unknown,
}

fn effect(function: &Function, facts: &Facts, operand: Use) -> Effect {
    use Opcode::*;
    let (user, index) = (function.user(operand), function.operand_index(operand));
    let form = function.form(user);
    match form.opcode() {
        StructElementAddr | TupleElementAddr => {
            Effect::Projects(form.decls().next().or(form.number()).map(|part| part.as_str()))
        }
        BeginAccess | MoveonlywrapperToCopyableAddr | UncheckedTakeEnumDataAddr | OpenExistentialAddr => {
            Effect::Projects(None)
        }
        EndAccess | DebugValue => Effect::None,
        DestroyAddr | DeinitExistentialAddr => Effect::Takes,
        // These stand for the store of the payload, which may be trivial or absent.
        InjectEnumAddr | InitExistentialAddr => Effect::Initializes,
        TupleAddrConstructor
        | CheckedCastAddrBr
        | UnconditionalCheckedCastAddr
        | UncheckedRefCastAddr
        | UncheckedAddrCast
        | Builtin
        | Unknown => Effect::Unknown,
        _ => match function.view(user) {
            Inst::Apply(site) => {
                let signature = facts.types.callee_signature(form);
                let from_end = site.arguments.len().saturating_sub(index);
                match signature.and_then(|it| Some(it.arguments.iter().nth_back(from_end)?.convention)) {
                    Some(Convention::Out) => Effect::Initializes,
                    Some(Convention::In) => Effect::Takes,
                    Some(Convention::InGuaranteed | Convention::Inout) if site.is_call() => Effect::Needs,
                    Some(_) => Effect::Other,
                    None => Effect::Unknown,
                }
            }
            _ if index == 0 && form.has_attribute("take") => Effect::Takes,
            _ if index == 1 && form.has_attribute("init") => Effect::Initializes,
            Inst::Load { .. } | Inst::CopyAddr { .. } | Inst::Other(LoadBorrow | IsUnique) => Effect::Needs,
            Inst::Store { .. } if index == 1 && form.has_attribute("assign") => Effect::Needs,
            _ => Effect::Other,
        },
    }
}
