//! What keeps a value alive while a pair lasts: the caller, an object that can't let go of it, or a
//! variable that does not change.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::slots::{Emptied, slot_changes};
use crate::analysis::alias::Storage;
use crate::analysis::refcount::argument_convention;
use crate::ir::types::{Convention, Type};
use crate::ir::{Inst, InstId, Opcode, Symbol, Value};
use crate::passes::arc::pairing::{Marks, Moment, Pair, Round, Survey, View, takes_result};

/// How many owners of owners are looked at.
const MAX_OWNERS: usize = 16;

/// Finds the keepers of the pairs of one function.
pub struct Keepers<'a> {
    /// The globals that are declared with `let`.
    constants: &'a FxHashSet<Symbol>,
    /// Where each stack slot or inout argument may change; `None` if that can be anywhere.
    slots: RefCell<FxHashMap<Value, Option<Marks>>>,
    emptied: OnceCell<Emptied>,
}

/// The next link in the chain from a value to what keeps it alive.
enum Link {
    /// It outlives the pair.
    Kept,
    /// It lives as long as this value.
    PartOf(Value),
}

impl<'a> Keepers<'a> {
    pub fn new(constants: &'a FxHashSet<Symbol>) -> Self {
        Self { constants, slots: RefCell::default(), emptied: OnceCell::new() }
    }

    /// Whether the root of a pair has another reference from the first gain to the last loss.
    pub fn keep_alive(&self, round: &Round, pair: &Pair) -> bool {
        if round.hands_over(pair) || round.spends_leak(pair) {
            return false;
        }
        let mut value = pair.root();
        for _ in 0..MAX_OWNERS {
            if round.is_held(value, pair) {
                return true;
            }
            match self.link(round, pair, value) {
                Some(Link::Kept) => return true,
                Some(Link::PartOf(owner)) => value = round.survey.identity.root(owner),
                None => break,
            }
        }
        false
    }

    fn link(&self, round: &Round, pair: &Pair, root: Value) -> Option<Link> {
        let Survey { function, facts, identity, .. } = round.survey;
        if let Some(convention) = argument_convention(function, facts, root) {
            return (convention == Convention::Guaranteed).then_some(Link::Kept);
        }
        if let Some(whole) = identity.whole(root) {
            return Some(Link::PartOf(whole));
        }
        let load = function.defining_inst(root)?;
        let Inst::Load { address, .. } = function.view(load) else { return None };
        match Storage::owning(function, address) {
            Storage::Argument(slot) if argument_convention(function, facts, slot)?.is_guaranteed() => {
                Some(Link::Kept)
            }
            Storage::Argument(slot) | Storage::Stack(slot) => {
                self.is_unchanged(round, pair, slot, load).then_some(Link::Kept)
            }
            Storage::Global(global) => self.constants.contains(&global).then_some(Link::Kept),
            Storage::Tail { object, is_immutable } => is_immutable.then_some(Link::PartOf(object)),
            Storage::Boxed(boxed) => is_indirect_payload(round.survey, boxed).then_some(Link::PartOf(boxed)),
            Storage::Property { object, field, is_immutable } => {
                let is_constant = is_immutable || is_let(round.survey, object, field);
                (is_constant && !self.emptied(round).may_hold(field)).then_some(Link::PartOf(object))
            }
            Storage::Unknown => None,
        }
    }

    fn emptied(&self, round: &Round) -> &Emptied {
        self.emptied.get_or_init(|| match round.view {
            View::Ownership => Emptied::find(round),
            View::Counts => Emptied::find(&Round::new(round.survey, View::Ownership, true)),
        })
    }

    /// Whether a variable still holds what `load` read from it, for as long as a pair lasts.
    fn is_unchanged(&self, round: &Round, pair: &Pair, slot: Value, load: InstId) -> bool {
        let mut slots = self.slots.borrow_mut();
        let Some(changes) =
            slots.entry(slot).or_insert_with(|| slot_changes(round.survey, self.emptied(round), slot))
        else {
            return false;
        };
        // A load may also take the value, which shows only in a release or a consuming use that has no gain.
        let disturbance =
            |span: Range<Moment>| changes.first(span.clone()).or_else(|| round.first_stray_loss(span));
        let approach = |gain| round.survey.approach(load, gain);
        round.view == View::Ownership
            && !takes_result(round.survey.function, round.survey.facts, load)
            && pair.find(disturbance).is_none()
            && pair.gains.iter().all(|gain| approach(gain).is_some_and(|span| disturbance(span).is_none()))
    }
}

fn is_let(survey: &Survey, object: Value, field: Symbol) -> bool {
    let fields =
        survey.facts.value_type(survey.function, object).and_then(|ty| survey.facts.types.fields(ty));
    fields.is_some_and(|fields| fields.iter().any(|each| each.is_let && each.reference == Some(field)))
}

/// Whether a box is the payload of an indirect case, which never changes once it is in an enum.
fn is_indirect_payload(survey: &Survey, boxed: Value) -> bool {
    let Survey { function, facts, cfg, .. } = survey;
    let switch = || function.terminator(cfg.single_predecessor(function.defining_block(boxed)?)?);
    let unwraps =
        |&inst: &InstId| matches!(function.opcode(inst), Opcode::UncheckedEnumData | Opcode::SwitchEnum);
    let origin = function.defining_inst(boxed).or_else(switch).filter(unwraps);
    let ty = origin.and_then(|inst| facts.value_type(function, *function.operands(inst).first()?));
    // An `Optional` can hold the box of a variable.
    let has_plain_arguments =
        |ty: Type| ty.as_nominal().is_some_and(|it| it.args.iter().all(|arg| arg.as_box().is_none()));
    ty.is_some_and(|ty| has_plain_arguments(ty) && facts.types.layout(ty).is_copyable())
}
