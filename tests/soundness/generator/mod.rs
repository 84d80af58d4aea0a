//! Random programs that are valid and free of memory errors by construction.
//!
//! A [`Program`] is a tree of statements. Each has a seed of its own and uses whatever values are in
//! scope, making new ones where it finds none, so any statement can be cut out and leave a valid program.

/// Appends an instruction with no result.
macro_rules! emit {
    ($body:expr, $($text:tt)*) => {{ let text = format!($($text)*); $body.line(&text) }};
}

/// Appends an instruction, and gives its result as a value of the type.
macro_rules! define {
    ($body:expr, $ty:expr, $($text:tt)*) => {{ let text = format!($($text)*); $body.define($ty, &text) }};
}

mod body;
mod calls;
mod control;
mod memory;
mod patterns;
mod renaming;
mod types;
mod values;
mod variables;

use body::{Body, Functions};
use calls::Signature;

use crate::random::Random;

/// The declarations that every program starts with.
pub const PRELUDE: &str = include_str!("prelude.sil");

/// A kind of statement: how often it is chosen, how many blocks it nests, and what writes it.
type Kind = (usize, usize, fn(&mut Body, &[Vec<Statement>]));

const KINDS: &[Kind] = &[
    (8, 0, |body, _| body.new_value()),
    (6, 0, |body, _| body.copy_value()),
    (8, 0, |body, _| body.drop_value()),
    (10, 0, |body, _| body.observe_value()),
    (4, 0, |body, _| body.take_apart()),
    (3, 0, |body, _| body.cast()),
    (2, 0, |body, _| body.rewrap()),
    (4, 0, |body, _| body.arithmetic()),
    (2, 0, |body, _| body.call_runtime()),
    (4, 0, |body, _| body.new_slot()),
    (5, 0, |body, _| body.new_box()),
    (7, 0, |body, _| body.read_place()),
    (3, 0, |body, _| body.peek_at_place()),
    (1, 1, |body, blocks| body.empty_box(&blocks[0])),
    (7, 0, |body, _| body.write_place()),
    (4, 0, |body, _| body.copy_place()),
    (2, 0, |body, _| body.check_uniqueness()),
    (1, 1, |body, blocks| body.weak_reference(&blocks[0])),
    (2, 1, |body, blocks| body.borrow_scope(&blocks[0])),
    (2, 1, |body, blocks| body.reborrow_with_owner(&blocks[0])),
    (2, 1, |body, blocks| body.choose_borrowed(&blocks[0])),
    (2, 1, |body, blocks| body.one_armed_branch(&blocks[0])),
    (1, 1, |body, blocks| body.checked_cast(&blocks[0])),
    (4, 2, |body, blocks| body.branch(blocks)),
    (3, 2, |body, blocks| body.switch(blocks)),
    (3, 1, |body, blocks| body.open_loop(&blocks[0])),
    (2, 1, |body, blocks| body.counted_loop(&blocks[0])),
    (1, 2, |body, blocks| body.irreducible_loop(blocks)),
    (2, 1, |body, blocks| body.dead_end(&blocks[0])),
    (2, 0, |body, _| body.early_exit()),
    (5, 1, |body, blocks| body.call_new_function(&blocks[0])),
    (3, 0, |body, _| body.call_again()),
    (4, 1, |body, blocks| body.escaping_closure(&blocks[0])),
    (2, 2, |body, blocks| body.stack_closure(blocks)),
    (3, 0, |body, _| body.call_closure()),
    (3, 1, |body, blocks| body.use_accessors(&blocks[0])),
    (1, 0, |body, _| body.make_twice()),
    (1, 0, |body, _| body.cast_on_one_side()),
    (3, 0, |body, _| body.juggle()),
    (3, 0, |body, _| body.juggle_in_callee()),
    (3, 0, |body, _| body.juggle_parts()),
    (3, 0, |body, _| body.forward_destruction()),
];

/// One step of a program, with the blocks or function bodies that it nests.
#[derive(Clone)]
pub struct Statement {
    kind: &'static Kind,
    seed: u64,
    pub blocks: Vec<Vec<Statement>>,
}

impl Statement {
    pub fn with_seed(&self, seed: u64) -> Self {
        Self { seed, ..self.clone() }
    }
}

/// The plan of a module whose function `run` is its entry point.
#[derive(Clone)]
pub struct Program {
    pub seed: u64,
    pub statements: Vec<Statement>,
}

impl Program {
    pub fn new(seed: u64) -> Self {
        let mut random = Random(seed);
        // A program that leaves out some kinds has room for long runs of the others.
        let kinds = KINDS.iter().filter(|_| !random.one_in(3)).chain(&KINDS[..1]);
        let kinds: Vec<&Kind> = kinds.flat_map(|kind| std::iter::repeat_n(kind, kind.0)).collect();
        let size = 4 + random.below(14);
        Self { seed, statements: plan(&mut random, &kinds, size) }
    }

    /// The module's text, in the typed dialect.
    pub fn to_sil(&self) -> String {
        let mut functions = Functions::new(self.seed);
        let signature = Signature::entry_point();
        Body::write_function(&mut functions, &signature, self.seed, |body| body.statements(&self.statements));
        format!("{PRELUDE}{}", functions.text)
    }
}

fn plan(random: &mut Random, kinds: &[&'static Kind], mut size: usize) -> Vec<Statement> {
    let mut statements = Vec::new();
    while size > 0 {
        let kind = random.pick(kinds);
        size -= 1;
        let mut nested = || {
            let share = random.below(size.min(7) + 1);
            size -= share;
            plan(random, kinds, share)
        };
        let blocks = (0..kind.1).map(|_| nested()).collect();
        statements.push(Statement { kind, seed: random.next(), blocks });
    }
    statements
}
