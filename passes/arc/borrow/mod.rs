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
use crate::ir::{Module, Symbol};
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
        (self.0.keep_alive(round, pair) && round.is_balanced(pair) && !round.may_count_deposit(pair))
            .ok_or(obstacle)
    }
}
