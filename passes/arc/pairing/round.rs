//! One matching of a whole function, and the arguments that show a pair of it to be redundant.

use std::cell::OnceCell;
use std::ops::Range;

use super::events::{Change, Event};
use super::families::Onsets;
use super::marks::Marks;
use super::matching::{Matching, match_events};
use super::pair::{Held, Pair, Segment};
use super::survey::Survey;
use super::timeline::Moment;
use super::{deposits, handovers};
use crate::ir::Value;

/// Which events give up a reference. Each view finds pairs that the other does not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// Releases and consuming uses, which shows who owns what.
    Ownership,
    /// Only releases, so that a copy that is consumed can pair with the release of the original.
    Counts,
}

/// Why a pair stays.
#[derive(Clone, Copy, Debug)]
pub enum Obstacle {
    /// The first instruction may release the value, and the second then use it.
    UseAfterDecrement(Moment, Moment),
    /// The instruction may release the value or look at its count, and the program could tell.
    Decrement(Moment),
    /// An autorelease pool starts or ends.
    Pool(Moment),
}

/// When a root is held. Which of its pairs may be spent takes long to find, so that is asked last.
#[derive(Default)]
struct Holding {
    by_any_pair: OnceCell<Held>,
    by_intact_pairs: OnceCell<Held>,
}

/// The pairs of a function.
pub struct Round<'r, 'a> {
    pub survey: &'r Survey<'a>,
    pub view: View,
    /// Sorted by root.
    roots: Vec<(Value, Matching, Holding)>,
    stray_retains: Marks,
    stray_losses: OnceCell<Marks>,
    handovers: OnceCell<Marks>,
    debts: OnceCell<Onsets>,
    deposits: OnceCell<Onsets>,
    /// The losses of any root that no gain accounts for, if consuming uses count.
    unpaid: OnceCell<Vec<Event>>,
    has_every_root: bool,
}

impl<'r, 'a> Round<'r, 'a> {
    /// Matches the roots that are retained, and with `needs_every_root` the others too.
    pub fn new(survey: &'r Survey<'a>, view: View, needs_every_root: bool) -> Self {
        survey.refill_budget();
        let mut round = Self {
            survey,
            view,
            roots: Vec::new(),
            stray_retains: Marks::default(),
            stray_losses: OnceCell::new(),
            handovers: OnceCell::new(),
            debts: OnceCell::new(),
            deposits: OnceCell::new(),
            unpaid: OnceCell::new(),
            has_every_root: needs_every_root,
        };
        // The roots that are retained come first, and so get the budget.
        round.add_roots(survey.retained_roots(), true);
        if needs_every_root {
            round.add_roots(survey.events_by_root(), false);
            round.roots.sort_by_key(|&(root, ..)| root);
        }
        let strays = round.unmatched().filter(|event| event.change.is_retain());
        round.stray_retains = strays.map(|event| event.moment).collect();
        round
    }

    /// Matches those of `roots` that still have a retain, or else those that have none.
    fn add_roots(
        &mut self,
        roots: impl Iterator<Item = impl Iterator<Item = Event> + Clone>,
        with_retain: bool,
    ) {
        let view = self.view;
        for events in roots {
            let Some(first) = events.clone().next() else { continue };
            if events.clone().any(|event| event.change.is_retain()) == with_retain {
                let events =
                    events.filter(|event| view == View::Ownership || event.change != Change::Consume);
                let matching = match_events(self.survey, events, view == View::Counts);
                self.roots.push((first.root, matching, Holding::default()));
            }
        }
    }

    fn entry(&self, root: Value) -> Option<&(Value, Matching, Holding)> {
        self.roots.binary_search_by_key(&root, |&(other, ..)| other).ok().map(|index| &self.roots[index])
    }

    pub(super) fn pairs(&self) -> impl Iterator<Item = &Pair> {
        self.roots.iter().flat_map(|(_, matching, _)| &matching.pairs)
    }

    /// The pairs of one root.
    pub fn pairs_of(&self, root: Value) -> &[Pair] {
        self.entry(root).map_or(&[], |(_, matching, _)| &matching.pairs)
    }

    /// The events that are in no pair.
    pub fn unmatched(&self) -> impl Iterator<Item = &Event> {
        self.roots.iter().flat_map(|(_, matching, _)| &matching.unmatched)
    }

    /// The first release or consuming use in a range that no gain accounts for.
    pub fn first_stray_loss(&self, span: Range<Moment>) -> Option<Moment> {
        let losses = self.unmatched().filter(|event| !event.change.is_gain());
        self.stray_losses.get_or_init(|| losses.map(|event| event.moment).collect::<Marks>()).first(span)
    }

    pub(super) fn handovers(&self) -> &Marks {
        self.handovers.get_or_init(|| handovers::find(self))
    }

    /// The pairs of retains and releases, inner ones first.
    pub(super) fn candidates(&self) -> Vec<&Pair> {
        let mut pairs: Vec<&Pair> = self.pairs().filter(|pair| pair.is_explicit()).collect();
        pairs.sort_by_cached_key(|pair| pair.ends().map(|end| end.moment).max());
        pairs
    }

    /// Whether other pairs of `owner` keep it alive for as long as a pair lasts.
    pub fn is_held(&self, owner: Value, pair: &Pair) -> bool {
        let Some((_, matching, holding)) = self.entry(owner) else { return false };
        let intact = || Held::by(matching.pairs.iter().filter(|pair| !self.may_be_spent(pair)));
        holding.by_any_pair.get_or_init(|| Held::by(matching.pairs.iter())).surrounds(pair)
            // On a path that never returns, the owner may be given up under another name with nothing to show for it.
            && self.use_after_decrement(pair, |segment| segment.may_leak).is_none()
            && holding.by_intact_pairs.get_or_init(intact).surrounds(pair)
    }

    /// Whether the counts between the ends of a pair are what its root's events make them seem.
    ///
    /// They are not if a reference is given up and later made good by a stray retain under another name:
    /// the pair may then be all that keeps the object alive, whatever surrounds it.
    pub fn is_balanced(&self, pair: &Pair) -> bool {
        !pair.skips_events
            && !self.follows_decrement(pair, |span| self.stray_retains.first(span))
            && !self.may_be_spent(pair)
    }

    /// Whether a pair's reference may be given up under the name of a relative, and made good later.
    fn may_be_spent(&self, pair: &Pair) -> bool {
        self.follows_decrement(pair, |span| self.first_repayment(span, pair.root()))
    }

    /// Whether something that `search` finds in a pair can come after a release of its root.
    fn follows_decrement(&self, pair: &Pair, search: impl Fn(Range<Moment>) -> Option<Moment>) -> bool {
        let decrement = |segment: &Segment| self.survey.first_decrement(segment.span.clone(), pair.root());
        pair.find(&search).is_some() && pair.find_sequence(decrement, search).is_some()
    }

    /// Whether a root has relatives, and it or one of those is retained anywhere.
    pub fn is_family_retained(&self, root: Value) -> bool {
        self.survey.families().first_retain(self.survey, 0..Moment::MAX, root).is_some()
    }

    /// The first retain in a range that may make up for a reference of `root` that a relative has given up.
    pub fn first_repayment(&self, span: Range<Moment>, root: Value) -> Option<Moment> {
        let survey = self.survey;
        let retain = |span| survey.families().first_retain(survey, span, root);
        // Finding the debts takes a round of its own, so that waits until there is a retain.
        let first = retain(span.clone())?;
        retain(first.max(self.debt_start(root)?)..span.end)
    }

    pub(super) fn unpaid(&self) -> &[Event] {
        let of = |whole: &Round| whole.unmatched().filter(|event| !event.change.is_gain()).copied().collect();
        self.unpaid.get_or_init(|| match self.view {
            View::Ownership if self.has_every_root => of(self),
            _ => of(&Round::new(self.survey, View::Ownership, true)),
        })
    }

    /// The moment from which a root or a relative may have given up a reference that it did not gain.
    /// A root's own debt counts too: a retain that pays it adds nothing, and leaves the reference with a relative.
    pub(super) fn debt_start(&self, root: Value) -> Option<Moment> {
        let families = self.survey.families();
        let losses = || self.unpaid().iter().map(|loss| (families.of(loss.root), loss.moment));
        self.debts.get_or_init(|| Onsets::new(&self.survey.timeline, losses())).start(families.of(root))
    }

    pub(super) fn deposits(&self) -> &Onsets {
        self.deposits.get_or_init(|| deposits::find(self))
    }

    /// An instruction in the chosen segments that may release a pair's root, with a use that can follow it.
    pub fn use_after_decrement(&self, pair: &Pair, is_chosen: impl Fn(&Segment) -> bool) -> Option<Obstacle> {
        let survey = self.survey;
        let decrement = |segment: &Segment| {
            is_chosen(segment).then(|| survey.first_decrement(segment.span.clone(), pair.root()))?
        };
        // A later decrement in a segment is a use after the first, so only the first is tested on its own.
        // On a path that never returns, it may spend the pair's reference and run the rest of the program.
        let at_once = pair.segments.iter().find_map(|segment| {
            decrement(segment).filter(|&moment| segment.may_leak || survey.decrements_and_uses(moment))
        });
        let found = at_once.map(|moment| (moment, moment));
        let (cause, effect) =
            found.or_else(|| pair.find_sequence(decrement, |span| survey.first_use(span)))?;
        Some(Obstacle::UseAfterDecrement(cause, effect))
    }

    /// What may need a pair's root after something may have released it, by its name or through memory.
    pub fn first_danger(&self, pair: &Pair) -> Option<Obstacle> {
        let reader = |segment: &Segment| {
            let moment = self.survey.first_decrement(segment.span.clone(), pair.root())?;
            (self.may_reach_holder(moment, pair) && self.is_deposited(pair))
                .then_some(Obstacle::UseAfterDecrement(moment, moment))
        };
        self.use_after_decrement(pair, |_| true).or_else(|| pair.segments.iter().find_map(reader))
    }

    /// Fails if a pair spans the start or the end of an autorelease pool.
    pub fn check_pools(&self, pair: &Pair) -> Result<(), Obstacle> {
        pair.find(|span| self.survey.first_pool_call(span)).map_or(Ok(()), |call| Err(Obstacle::Pool(call)))
    }
}
