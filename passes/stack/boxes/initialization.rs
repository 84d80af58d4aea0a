//! Whether a box holds a value on some paths to a point and not on others.
//!
//! A box may, once definite initialization has guarded it with flags. A stack slot must then say so
//! with `[dynamic_lifetime]`. That attribute is never wrong, so a doubt counts as a yes.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use rustc_hash::FxHashMap;

use super::uses::Uses;
use crate::analysis::Facts;
use crate::analysis::liveness::LiveRange;
use crate::ir::types::Convention;
use crate::ir::{Block, Function, Inst, Opcode, Use, Value};

/// The sum of a weight for each part of the contents that is initialized.
type State = i128;

/// `blocks` are those of `range`, in reverse postorder.
pub(super) fn depends_on_path(
    function: &Function,
    facts: &Facts,
    uses: &Uses,
    range: &LiveRange,
    blocks: &[Block],
) -> bool {
    let Some(changes) = changes_by_block(function, facts, uses) else { return false };
    if changes.keys().all(|block| Some(block) == blocks.first()) {
        return false;
    }
    let mut on_entry: FxHashMap<Block, State> = FxHashMap::default();
    blocks.iter().any(|block| {
        let state = on_entry.get(block).unwrap_or(&0) + changes.get(block).unwrap_or(&0);
        let mut live = function.successors(*block).iter().filter(|&&successor| range.is_live_in(successor));
        live.any(|&successor| *on_entry.entry(successor).or_insert(state) != state)
    })
}

/// `None` for noncopyable contents that the move checker has yet to put in order.
fn changes_by_block(function: &Function, facts: &Facts, uses: &Uses) -> Option<FxHashMap<Block, State>> {
    let users = uses.of_box.iter().map(|&operand| function.user(operand));
    let fields = users.filter(|&user| function.opcode(user) == Opcode::ProjectBox);
    let mut pending: Vec<(Value, u64)> =
        fields.filter_map(|user| Some((function.result(user)?, 1))).collect();
    let mut changes: FxHashMap<Block, State> = FxHashMap::default();
    while let Some((address, weight)) = pending.pop() {
        if facts.value_type(function, address).is_some_and(|ty| facts.types.layout(ty).is_trivial()) {
            continue;
        }
        for operand in function.uses(address) {
            let user = function.user(operand);
            if function.opcode(user) == Opcode::MarkUnresolvedNonCopyableValue {
                return None;
            }
            let mut block = function.block_of(user);
            let change = match effect(function, facts, operand) {
                Effect::None => continue,
                Effect::Projects(part) => {
                    let weight = part.map_or(weight, |part| weight_of((weight, part)));
                    pending.extend(function.result(user).map(|result| (result, weight)));
                    continue;
                }
                Effect::Initializes => {
                    // A `try_apply` gives its result on the first edge only.
                    block = function.targets(user).first().copied().unwrap_or(block);
                    State::from(weight)
                }
                Effect::Takes => -State::from(weight),
                Effect::Unknown => State::from(weight_of(user)),
            };
            *changes.entry(block).or_default() += change;
        }
    }
    Some(changes)
}

/// A number that is not the sum of a few others.
fn weight_of(part: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(part)
}

enum Effect {
    None,
    /// Gives the address of the part with this name or number, or else one that stands for the whole.
    Projects(Option<&'static str>),
    Initializes,
    Takes,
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
                    Some(_) => Effect::None,
                    None => Effect::Unknown,
                }
            }
            _ if index == 0 && form.has_attribute("take") => Effect::Takes,
            _ if index == 1 && form.has_attribute("init") => Effect::Initializes,
            _ => Effect::None,
        },
    }
}
