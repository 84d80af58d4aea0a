//! A check of what `borrowed` instructions claim. A run cannot tell if they are wrong, but Swift relies on them.

use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::analysis::ownership::{Ownership, borrowed_phi};
use sil_opt_rs::ir::{Function, Opcode};

/// What is wrong with the first `borrowed` instruction that is.
pub fn find_false_claim(function: &Function, facts: &ModuleFacts) -> Option<&'static str> {
    let facts = facts.of(function);
    let ownership = Ownership::new(&facts);
    let is_claim = |&inst: &_| function.opcode(inst) == Opcode::Borrowed;
    function.insts().filter(is_claim).find_map(|claim| {
        let (&phi, listed) = function.operands(claim).split_first()?;
        if !function.users(phi).all(|user| is_claim(&user)) {
            return Some("a block argument is used in place of its `borrowed` instruction");
        }
        let is_listed = |scope| scope == phi || listed.iter().any(|&it| borrowed_phi(function, it) == scope);
        let is_complete = ownership.borrow_introducers(function, phi)?.into_iter().all(is_listed);
        (!is_complete).then_some("a `borrowed` instruction leaves out an enclosing scope")
    })
}
