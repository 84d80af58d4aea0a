//! Making a failing case small.

use crate::check::Pipeline;
use crate::generator::{Program, Statement};

/// How many other seeds are tried for each statement.
const RESEEDS: u64 = 6;

/// Drops passes and statements for as long as `still_fails` holds.
pub fn shrink(
    program: &mut Program,
    pipeline: &mut Pipeline,
    still_fails: impl Fn(&Program, &Pipeline) -> bool,
) {
    loop {
        let without = |index| [&pipeline[..index], &pipeline[index + 1..]].concat();
        if let Some(shorter) = (0..pipeline.len()).map(without).find(|shorter| still_fails(program, shorter))
        {
            *pipeline = shorter;
            continue;
        }
        let mut smaller = reductions(&program.statements)
            .into_iter()
            .map(|statements| Program { statements, seed: program.seed });
        let length = program.to_sil().len();
        match smaller.find(|smaller| smaller.to_sil().len() < length && still_fails(smaller, pipeline)) {
            Some(smaller) => *program = smaller,
            None => return,
        }
    }
}

/// Every way to drop or reseed one statement, or to put one of its blocks in its place.
fn reductions(statements: &[Statement]) -> Vec<Vec<Statement>> {
    let mut found = Vec::new();
    for (index, statement) in statements.iter().enumerate() {
        let mut replace =
            |with: &[Statement]| found.push([&statements[..index], with, &statements[index + 1..]].concat());
        replace(&[]);
        (0..RESEEDS).for_each(|seed| replace(&[statement.with_seed(seed)]));
        for (position, block) in statement.blocks.iter().enumerate().filter(|(_, block)| !block.is_empty()) {
            replace(block);
            for reduced in reductions(block) {
                let mut changed = statement.clone();
                changed.blocks[position] = reduced;
                replace(&[changed]);
            }
        }
    }
    found
}
