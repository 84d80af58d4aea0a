//! The dominator trees against their definition, on random graphs.

use std::fmt::Write;

use petgraph::Direction;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sil_opt_rs::analysis::{Cfg, DominatorTree};
use sil_opt_rs::ir::Block;
use sil_opt_rs::text::read_one;

fn function_with(successors: &[Vec<usize>]) -> String {
    let mut text = "sil @f : $() -> () {\n".to_owned();
    for (block, targets) in successors.iter().enumerate() {
        let terminator = match targets.iter().map(|target| target % successors.len()).collect::<Vec<_>>()[..]
        {
            [] => "unreachable".to_owned(),
            [only] => format!("br bb{only}"),
            [first, second, ..] => format!("cond_br undef, bb{first}, bb{second}"),
        };
        writeln!(text, "bb{block}:\n  {terminator}").unwrap();
    }
    text + "}\n"
}

/// The blocks that the roots reach without going through `removed`.
fn reached(cfg: &Cfg, roots: &[Block], direction: Direction, removed: Block) -> Vec<Block> {
    let (mut reached, mut pending) = (Vec::new(), roots.to_vec());
    while let Some(block) = pending.pop() {
        if block != removed && !reached.contains(&block) {
            reached.push(block);
            pending.extend(cfg.graph().neighbors_directed(Cfg::node(block), direction).map(Cfg::block));
        }
    }
    reached
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_block_dominates_what_is_cut_off_without_it(
        successors in prop::collection::vec(prop::collection::vec(0..64usize, 0..5), 1..20),
    ) {
        let module = read_one(&function_with(&successors)).unwrap();
        let function = &module.functions()[0];
        let cfg = Cfg::new(function);
        let exits: Vec<Block> = function.blocks().filter(|&block| function.successors(block).is_empty()).collect();
        for (roots, direction) in [(function.entry().as_slice(), Direction::Outgoing), (&exits, Direction::Incoming)] {
            let tree = DominatorTree::new(&cfg, roots, direction);
            for removed in function.blocks() {
                let reached = reached(&cfg, roots, direction, removed);
                for block in function.blocks() {
                    prop_assert_eq!(tree.dominates(removed, block), !reached.contains(&block));
                }
                prop_assert!(tree.children(removed).all(|child| tree.parent(child) == Some(removed)));
            }
        }
    }
}
