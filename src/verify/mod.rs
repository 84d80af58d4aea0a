//! Checks that SIL is valid.
//!
//! - `module`: every function and global is defined once, and is referred to by its own type.
//! - `structure`: blocks end in terminators, edges carry the arguments that their targets take, definitions
//!   dominate uses, and instructions suit the stage and the presence of ownership.
//! - `types`: operands, results, block arguments and calls have the types that their instructions need.
//! - `flow`: the stack is freed in order, and coroutines and continuations follow their protocol.
//! - `uses`: each use accepts its value's kind of ownership.
//! - `lifetimes`: owned values, borrow scopes and accesses end once on every path, and nothing uses them after.
//!
//! A check stays silent where it would need a type or an instruction that is not known.

mod checker;
mod flow;
mod lifetimes;
mod module;
mod structure;
mod types;
mod uses;

use std::fmt;

use rayon::prelude::*;

use crate::analysis::{Facts, ModuleFacts};
use crate::ir::{Function, Module, Symbol};
use checker::Checker;

/// The code of all the checks overflows the processor's instruction cache, so each takes its turn on
/// several small functions, whose data stays in the next cache meanwhile.
const BATCH_INSTRUCTIONS: usize = 1000;

/// One broken rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// The function or global in which it is broken.
    pub function: Symbol,
    /// What is wrong.
    pub message: String,
    /// The byte offset in the SIL text of the instruction, block or declaration at fault.
    /// An instruction that a pass made has the offset of the one that it stands for.
    pub offset: u32,
    /// Another place that helps to explain it, with its byte offset.
    pub note: Option<(&'static str, u32)>,
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "in @{}: {}", self.function, self.message)
    }
}

impl std::error::Error for Violation {}

/// Checks a module and all its functions, in parallel. Violations come in the order of the text.
pub fn verify_module(module: &Module, facts: &ModuleFacts) -> Vec<Violation> {
    verify_changes(module, facts, |_| true)
}

/// As [`verify_module`], but a body for which `is_new` fails is known to be valid in itself.
pub(crate) fn verify_changes(
    module: &Module,
    facts: &ModuleFacts,
    is_new: impl Fn(&Function) -> bool + Sync,
) -> Vec<Violation> {
    let symbols = module::Symbols::new(module, facts);
    let mut violations: Vec<Violation> = batches(module)
        .par_iter()
        .flat_map_iter(|batch| {
            let new: Vec<_> = batch.iter().filter(|it| is_new(it)).map(|it| (it, facts.of(it))).collect();
            let checkers: Vec<_> = new.iter().map(|(it, facts)| Checker::new(it, facts)).collect();
            check_bodies(&checkers);
            let mut found: Vec<_> = checkers.into_iter().flat_map(Checker::finish).collect();
            batch.iter().for_each(|function| symbols.check_references(function, &mut found));
            found
        })
        .collect();
    symbols.check_declarations(&mut violations);
    violations.sort_by_key(|violation| violation.offset);
    violations
}

/// Checks one function's body, apart from what it says about other functions and globals.
pub fn verify_function(function: &Function, facts: &Facts) -> Vec<Violation> {
    let checker = Checker::new(function, facts);
    check_bodies(std::slice::from_ref(&checker));
    checker.finish()
}

/// The definitions, in runs of at most [`BATCH_INSTRUCTIONS`] or else of one function.
fn batches(module: &Module) -> Vec<Vec<&Function>> {
    let (mut batches, mut size) = (Vec::<Vec<_>>::new(), 0);
    for function in module.functions().iter().filter(|function| function.is_definition()) {
        size += function.inst_capacity();
        match batches.last_mut() {
            Some(batch) if size <= BATCH_INSTRUCTIONS => batch.push(function),
            _ => {
                size = function.inst_capacity();
                batches.push(vec![function]);
            }
        }
    }
    batches
}

/// Runs each check on all the functions before the next.
fn check_bodies(checkers: &[Checker]) {
    let is_exempt = |it: &Function| !it.is_definition() || it.header().has_semantics("sil.verify_none");
    // The later checks follow values along paths, which means nothing in a malformed graph.
    let mut sound: Vec<_> =
        checkers.iter().filter(|it| !is_exempt(it.function) && structure::check(it)).collect();
    sound.iter().for_each(|checker| types::check(checker));
    sound.retain(|checker| !checker.function.has_unknown_terminator());
    sound.iter().for_each(|checker| flow::check(checker));
    sound.iter().for_each(|checker| lifetimes::check(checker, &uses::check(checker)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_body_is_checked_only_for_what_it_says_of_others() {
        let text = "sil @g : $@convention(thin) () -> ()
            sil @f : $@convention(thin) () -> () {
              %0 = function_ref @g : $@convention(thin) (()) -> Builtin.Int1
              %1 = alloc_stack $()
              %2 = tuple ()
              return %2 : $()
            }";
        let module = crate::text::read_one(text).unwrap();
        let facts = ModuleFacts::new(&module, &Default::default());
        let count = |is_new| verify_changes(&module, &facts, |_| is_new).len();
        assert_eq!((count(true), count(false)), (2, 1));
    }
}
