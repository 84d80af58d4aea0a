//! Live ranges and dead-end regions.

use sil_opt_rs::analysis::liveness::{DeadEndRegions, LiveRange};
use sil_opt_rs::analysis::{Cfg, ModuleFacts};
use sil_opt_rs::ir::{Block, Function, InstId, Module};
use sil_opt_rs::text;

/// `%0` is used in a loop, and in a block that nothing reaches. `bb4` and `bb5` never return.
fn module() -> Module {
    let source = "
        sil @f : $@convention(thin) (Builtin.NativeObject) -> () {
        bb0(%0 : $Builtin.NativeObject):
          cond_br undef, bb1, bb4
        bb1:
          %1 = tuple ()
          fix_lifetime %0
          cond_br undef, bb2, bb3
        bb2:
          br bb1
        bb3:
          return %1
        bb4:
          cond_br undef, bb4, bb5
        bb5:
          unreachable
        bb6:
          fix_lifetime %0
          br bb3
        }";
    text::read_one(source).unwrap()
}

fn parts(function: &Function) -> (Vec<Block>, Vec<InstId>) {
    (function.blocks().collect(), function.insts().collect())
}

#[test]
fn a_use_in_a_loop_keeps_the_value_until_the_exits() {
    let module = module();
    let function = &module.functions()[0];
    let (blocks, insts) = parts(function);
    let value = function.arguments(blocks[0])[0].value;
    let range = LiveRange::from_value(function, &Cfg::new(function), value, function.users(value)).unwrap();

    let live_in: Vec<_> = blocks.iter().copied().filter(|&block| range.is_live_in(block)).collect();
    assert_eq!(live_in, [blocks[1], blocks[2]]);
    assert!(range.is_live_after(function, insts[2]));
    assert_eq!(range.last_users().count(), 0);
    let exits: Vec<_> = range.exit_edges(function).map(|edge| edge.target(function)).collect();
    assert_eq!(exits, [blocks[4], blocks[3]]);
}

#[test]
fn a_definition_in_a_loop_is_dead_on_the_back_edge() {
    let module = module();
    let function = &module.functions()[0];
    let (blocks, insts) = parts(function);
    let (tuple, exit) = (insts[1], insts[5]);
    let range = LiveRange::from_inst(function, &Cfg::new(function), tuple, [exit]);

    assert_eq!(range.last_users().collect::<Vec<_>>(), [exit]);
    assert_eq!(range.exit_edges(function).map(|edge| edge.target(function)).collect::<Vec<_>>(), [blocks[2]]);
    assert!(!range.is_live_in(blocks[1]) && !range.is_live_after(function, exit));
}

#[test]
fn an_endless_loop_may_leak_only_what_is_older() {
    let module = module();
    let function = &module.functions()[0];
    let (blocks, _) = parts(function);
    let facts = ModuleFacts::new(&module, &Default::default());
    let regions = facts.of(function).get::<DeadEndRegions>(function);

    assert!(regions.may_abandon(blocks[0], blocks[4]) && regions.may_abandon(blocks[4], blocks[5]));
    assert!(!regions.may_abandon(blocks[0], blocks[3]) && !regions.may_abandon(blocks[4], blocks[4]));
    assert!(regions.may_abandon_after(function, blocks[5], blocks[5]));
    assert!(!regions.may_abandon_after(function, blocks[4], blocks[4]));
}

#[test]
fn short_and_long_ranges_in_a_large_function_hold_their_own_blocks_in_order() {
    let chain: String = (0..1000).map(|at| format!("  br b{at}\nb{at}:\n")).collect();
    let module = text::read_one(&format!("sil @f : $() -> () {{\n{chain}  unreachable\n}}")).unwrap();
    let function = &module.functions()[0];
    let ((blocks, insts), cfg) = (parts(function), Cfg::new(function));
    for last in [100, 110, 150, 170, 1000] {
        let range = LiveRange::from_inst(function, &cfg, insts[100], [insts[last]]);
        let live_in: Vec<_> = blocks.iter().copied().filter(|&block| range.is_live_in(block)).collect();
        assert_eq!(live_in, blocks[101..=last]);
        let found: Vec<_> = range.blocks().collect();
        let in_order: Vec<_> = range.blocks_in_order(&cfg).iter().map(|&(at, block)| (found[at], block)).collect();
        assert_eq!(in_order, blocks[100..=last].iter().map(|&block| (block, block)).collect::<Vec<_>>());
    }
}
