//! The answers of the instruction model that no dump shows.

use sil_opt_rs::analysis::behavior::*;
use sil_opt_rs::analysis::{Facts, ModuleFacts};
use sil_opt_rs::ir::{Function, InstId, MemoryBehavior, Module};
use sil_opt_rs::text;

const EVERY_OPCODE: &str = include_str!("../data/every-opcode.sil");

/// The sorted names of the opcodes in `source` of which some instruction passes `test`.
fn opcodes_where(source: &str, test: impl Fn(&Function, &Facts, InstId) -> bool) -> String {
    let module = text::read_one(source).unwrap();
    let facts = ModuleFacts::new(&module, &Default::default());
    let mut names = std::collections::BTreeSet::new();
    for function in module.functions() {
        let facts = facts.of(function);
        let passing = function.insts().filter(|&inst| test(function, &facts, inst));
        names.extend(passing.map(|inst| function.opcode(inst).mnemonic()));
    }
    Vec::from_iter(names).join(" ")
}

/// Runs `check` on the last function of `source` and its instructions.
fn with_last_function(source: &str, check: impl FnOnce(&Function, &Facts, &[InstId])) {
    let module: Module = text::read_one(source).unwrap();
    let function = module.functions().last().unwrap();
    let facts = ModuleFacts::new(&module, &Default::default());
    check(function, &facts.of(function), &function.insts().collect::<Vec<_>>());
}

#[test]
fn properties_hold_for_just_these_opcodes() {
    let holding =
        |test: fn(&Function, InstId) -> bool| opcodes_where(EVERY_OPCODE, |f, _, inst| test(f, inst));
    assert_eq!(holding(may_trap), "cond_fail unconditional_checked_cast unconditional_checked_cast_addr");
    assert_eq!(holding(may_suspend), "await_async_continuation");
    assert_eq!(holding(reads_reference_count), "begin_cow_mutation is_escaping_closure is_unique");
    assert_eq!(holding(allocates_stack), "alloc_pack alloc_ref alloc_stack");
    assert_eq!(holding(deallocates_stack), "dealloc_pack dealloc_stack dealloc_stack_ref");
    assert_eq!(holding(is_meta_instruction), "alloc_stack debug_value");
    assert_eq!(
        holding(|function, inst| !is_trivially_duplicatable(function, inst)
            && !defines_opened_type(function, inst)),
        "alloc_pack alloc_ref alloc_stack await_async_continuation begin_access begin_apply \
         get_async_continuation get_async_continuation_addr throw throw_addr"
    );
    assert_eq!(
        opcodes_where(EVERY_OPCODE, |f, facts, inst| f.name() == "packs"
            && !may_need_pack_metadata(f, facts, inst)),
        "dealloc_pack unreachable"
    );
    assert_eq!(
        opcodes_where(EVERY_OPCODE, |f, facts, inst| f.name() == "aggregates"
            && may_need_pack_metadata(f, facts, inst)),
        ""
    );
}

#[test]
fn releasing_depends_on_qualifiers_builtins_and_types() {
    let source = r#"
import Builtin
import Swift
class Base {}
class Derived : Base {}
sil [ossa] @f : $@convention(thin) (@inout Base, @inout Base, @owned Base, @owned AnyObject) -> () {
bb0(%0 : $*Base, %1 : $*Base, %2 : @owned $Base, %3 : @owned $AnyObject):
  store %2 to [assign] %0
  copy_addr %0 to %1
  assign %2 to %0
  %7 = builtin "destroyArray"() : $()
  %8 = unconditional_checked_cast %3 to Derived
  unheard_of %2
  dealloc_partial_ref %2, undef : $@thick Base.Type
  store %2 to [init] %0
  copy_addr %0 to [init] %1
  %12 = builtin "int_memmove_RawPointer_RawPointer_Int64"() : $()
  %13 = unconditional_checked_cast %2 to Derived
  end_lifetime %2
  unreachable
}"#;
    with_last_function(source, |function, facts, insts| {
        let releasing: Vec<bool> = insts.iter().map(|&inst| may_release(function, facts, inst)).collect();
        assert_eq!(releasing, [&[true; 7][..], &[false; 6]].concat());
    });
}

#[test]
fn a_call_takes_after_its_callee() {
    let source = r#"
import Builtin
sil [readnone] @make : $@convention(thin) (@guaranteed @async @callee_guaranteed () -> ()) -> @out Builtin.Word
sil @wait : $@convention(thin) @async () -> ()
sil @f : $@convention(thin) @async () -> @out Builtin.Word {
bb0(%0 : $*Builtin.Word):
  %1 = function_ref @make : $@convention(thin) (@guaranteed @async @callee_guaranteed () -> ()) -> @out Builtin.Word
  %2 = function_ref @wait : $@convention(thin) @async () -> ()
  %3 = partial_apply [callee_guaranteed] %2() : $@convention(thin) @async () -> ()
  %4 = apply %1(%0, %3) : $@convention(thin) (@guaranteed @async @callee_guaranteed () -> ()) -> @out Builtin.Word
  %5 = apply %3() : $@async @callee_guaranteed () -> ()
  return %5
}"#;
    with_last_function(source, |function, facts, insts| {
        assert_eq!(declared_memory_behavior(function, facts, insts[3]), MemoryBehavior::None);
        assert!(may_have_side_effects(function, facts, insts[3]), "it writes its indirect result");
        assert_eq!([2, 3, 4].map(|index| may_suspend(function, insts[index])), [false, false, true]);
    });
}

#[test]
fn identity_ignores_spelling_and_nothing_else() {
    let source = r#"
import Builtin
import Swift
sil @f : $@convention(thin) (Builtin.RawPointer, Builtin.RawPointer) -> () {
bb0(%0 : $Builtin.RawPointer, %1 : $Builtin.RawPointer):
  %2 = pointer_to_address %0 to $*Optional<Int>
  %3 = pointer_to_address %0 to $*Swift.Int?
  %4 = integer_literal $Builtin.Int1, 1
  %5 = integer_literal $Builtin.Int1, -1
  %6 = struct $Bool (undef : $Builtin.Int1)
  %7 = struct $Bool (undef : $Builtin.Int1)
  %8 = pointer_to_address %1 to $*Optional<Int>
  %9 = pointer_to_address %0 to [strict] $*Optional<Int>
  %10 = pointer_to_address %0 to $*Int
  %11 = integer_literal $Builtin.Int8, 1
  %12 = integer_literal $Builtin.Int8, -1
  %13 = unheard_of %0
  %14 = unheard_of %0
  unreachable
}"#;
    with_last_function(source, |function, facts, insts| {
        let pairs = (0..insts.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
        let identical: Vec<_> =
            pairs.filter(|&(a, b)| are_identical(function, facts, insts[a], insts[b])).collect();
        assert_eq!(identical, [(0, 1), (2, 3), (4, 5)]);
        for (first, second) in identical {
            assert_eq!(
                identity_hash(function, facts, insts[first]),
                identity_hash(function, facts, insts[second])
            );
        }
    });
}
