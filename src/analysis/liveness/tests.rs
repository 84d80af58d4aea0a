//! Abridged ranges against whole ones.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::LiveRange;
use crate::analysis::{Cfg, DeadEnds, Dominators, ModuleFacts};
use crate::ir::Module;
use crate::text::read_one;

/// Each block branches to those at the given distances. One with none traps, and the last ones return.
fn module_with(jumps: &[Vec<isize>]) -> Module {
    let block = |(at, distances): (usize, &Vec<isize>)| {
        let target = |distance| at.saturating_add_signed(distance).clamp(1, jumps.len());
        let end = match distances[..] {
            [] => "unreachable".to_owned(),
            [0] => "return undef : $()".to_owned(),
            [only] => format!("br bb{}", target(only)),
            [first, second, ..] => format!("cond_br undef, bb{}, bb{}", target(first), target(second)),
        };
        format!("bb{at}:\n  {end}\n")
    };
    let blocks: String = jumps.iter().chain([&vec![0]]).enumerate().map(block).collect();
    read_one(&format!("sil @f : $() -> () {{\n{blocks}}}\n")).unwrap()
}

/// Loops inside each other that are tested at their ends.
fn nested_loops(depth: isize) -> Vec<Vec<isize>> {
    (0..depth).map(|_| vec![1]).chain((0..depth).map(|level| vec![-2 * level - 1, 1])).collect()
}

/// Mostly whole statements, and now and then a jump into or out of the ones nearby.
fn statement() -> impl Strategy<Value = Vec<Vec<isize>>> {
    prop_oneof![
        8 => Just(vec![vec![1]]),
        8 => Just(vec![vec![1, 2], vec![2], vec![1]]),
        4 => Just(vec![vec![1, 2], vec![-1]]),
        4 => Just(vec![vec![1], vec![-1, 1]]),
        4 => (2..6_isize).prop_map(nested_loops),
        4 => Just(vec![vec![1, 2], vec![]]),
        1 => Just(vec![vec![1, 2], vec![0]]),
        1 => Just(vec![vec![1, 3], vec![1], vec![-1]]),
        4 => (-12..12_isize).prop_map(|distance| vec![vec![distance, 1]]),
        1 => (-60..60_isize).prop_map(|distance| vec![vec![1, distance]]),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn an_abridged_range_ends_where_the_whole_one_does(
        statements in prop::collection::vec(statement(), 20..80),
        home in 0..10_usize,
        used in prop::collection::vec(any::<Index>(), 1..4),
        kept in any::<Index>(),
    ) {
        let module = module_with(&statements.concat());
        let (function, facts) = (&module.functions()[0], ModuleFacts::new(&module, &Default::default()));
        let facts = facts.of(function);
        let (cfg, dead_ends) = (facts.get::<Cfg>(function), facts.get::<DeadEnds>(function));
        let dominators = facts.get::<Dominators>(function);
        let home = dominators.preorder()[home % dominators.preorder().len()];
        let (start, below) = (function.terminator(home).unwrap(), dominators.subtree(home));
        let users = used.iter().map(|index| function.terminator(*index.get(below)).unwrap());
        let kept = *kept.get(below);

        let whole = LiveRange::from_inst(function, &cfg, start, users.clone());
        let abridged = LiveRange::abridged(function, &facts, start, users, [kept].into_iter());
        let ends = |range: &LiveRange| {
            let edges = range.exit_edges(function).filter(|edge| !dead_ends.contains(edge.target(function)));
            let mut ends: Vec<_> = edges.map(|edge| (edge.terminator, Some(edge.index))).collect();
            ends.extend(range.last_users().map(|user| (user, None)));
            ends.sort_unstable();
            ends
        };
        prop_assert_eq!(ends(&abridged), ends(&whole));
        for block in abridged.blocks().chain([kept]) {
            let state = |range: &LiveRange| (range.is_live_in(block), range.is_live_out(block));
            prop_assert_eq!(state(&abridged), state(&whole));
            if state(&whole).1 {
                let position = abridged.blocks().position(|other| other == block).unwrap();
                let mut next = abridged.successors_at(function, position).iter();
                prop_assert!(next.all(|&it| abridged.is_live_in(it) == whole.is_live_in(it)));
            }
        }
    }
}

#[test]
fn branches_loops_and_traps_are_stepped_over() {
    let statements: [&[isize]; 7] = [&[1, 2], &[2], &[1], &[1, 2], &[-1], &[1, 2], &[]];
    assert_stepped_over(&statements.repeat(300).into_iter().map(Vec::from).collect::<Vec<_>>());
}

#[test]
fn nested_loops_are_stepped_over() {
    assert_stepped_over(&[vec![vec![1]], nested_loops(300), vec![vec![1]; 20]].concat());
}

fn assert_stepped_over(jumps: &[Vec<isize>]) {
    let module = module_with(jumps);
    let (function, facts) = (&module.functions()[0], ModuleFacts::new(&module, &Default::default()));
    let (first, last) = (function.insts().next().unwrap(), function.insts().last().unwrap());
    let range = LiveRange::abridged(function, &facts.of(function), first, [last].into_iter(), [].into_iter());
    assert_eq!(range.last_users().collect::<Vec<_>>(), [last]);
    assert!(range.blocks().len() < 30);
}
