//! `-arc-borrow`: removes the pairs of retains and releases around a value that something else keeps alive.
//!
//! Unlike `-arc-seq`, it never lets an object die earlier if a program could tell.
//!
//! ```text
//! bb0(%0 : $Tree):                             // @guaranteed
//!   %1 = ref_element_addr %0, #Tree.left       // a `let`
//!   %2 = load %1
//!   strong_retain %2                           // removed
//!   apply %visit(%2)
//!   strong_release %2                          // removed
//! ```

mod keepers;
mod quiet;
mod slots;

use rustc_hash::FxHashSet;

use super::pairing::{self, Obstacle, Pair, Policy, Reach, Round, Survey};
use crate::analysis::alias::Storage;
use crate::ir::types::Type;
use crate::ir::{Inst, Module, Symbol};
use crate::pipeline::ModuleContext;
use keepers::Keepers;

/// Runs the pass.
pub(super) fn run(module: &mut Module, cx: &mut ModuleContext) {
    let globals = module.globals().map(|global| global.header());
    let constants: FxHashSet<Symbol> =
        globals.filter(|header| header.has_attribute("let")).map(|header| header.name).collect();
    cx.for_each_function(module, |function, cx| {
        if pairing::has_work(function, cx.report) {
            let survey = Survey::new(function, cx.facts, Reach::Function);
            let redundant = pairing::find_redundant(&survey, &Borrowing(Keepers::new(&constants)), cx.report);
            drop(survey);
            pairing::erase_all(function, &redundant, cx.report);
        }
    });
}

struct Borrowing<'a>(Keepers<'a>);

impl Policy for Borrowing<'_> {
    const NEEDS_EVERY_ROOT: bool = true;

    fn judge(&self, round: &Round, pair: &Pair) -> Result<(), Obstacle> {
        round.check_pools(pair)?;
        let (survey, root) = (round.survey, pair.root());
        let Some(decrement) = pair.find(|span| survey.first_decrement(span, root)) else { return Ok(()) };
        let obstacle = match round.first_danger(pair) {
            Some(obstacle) => obstacle,
            None if quiet::dies_quietly(survey.function, survey.facts, root) => return Ok(()),
            None => Obstacle::Decrement(decrement),
        };
        let is_missed = || round.is_deposited(pair) && !is_unseen_element(survey, pair);
        (self.0.keep_alive(round, pair) && round.is_balanced(pair) && !is_missed()).ok_or(obstacle)
    }
}

/// Whether a pair is that of a closure in an immutable array, so that no variable can miss its reference. No release
/// stands for destroying such an element, and only the function that made a closure can ask for its count.
fn is_unseen_element(survey: &Survey, pair: &Pair) -> bool {
    let Survey { function, facts, .. } = survey;
    let Some(Inst::Load { address, .. }) =
        function.defining_inst(pair.root()).map(|inst| function.view(inst))
    else {
        return false;
    };
    matches!(Storage::owning(function, address), Storage::Tail { is_immutable: true, .. })
        && facts.value_type(function, pair.root()).and_then(Type::as_function).is_some()
        && pair.find(|span| survey.first_count_check(span)).is_none()
}
