//! The ownership of values and uses, and the extent of borrow scopes.

use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::analysis::ownership::{Ownership, OwnershipKind};
use sil_opt_rs::ir::{Function, Opcode, Use, Value};
use sil_opt_rs::text;
use sil_opt_rs::typing::TypeOptions;

/// Runs `check` on the only function of `body`. Its values are given in the order of the text.
fn with_function(body: &str, check: impl FnOnce(&Function, &Ownership, &[Value])) {
    let types = "import Builtin\nclass Node {}\nstruct Mixed { var node: Node; var bit: Builtin.Int1 }\n";
    let module = text::read_one(&format!("{types}{body}")).expect("the text is well-formed");
    let (function, module_facts) =
        (&module.functions()[0], ModuleFacts::new(&module, &TypeOptions::default()));
    let results = |block| function.block_insts(block).flat_map(|inst| function.results(inst)).copied();
    let values: Vec<Value> =
        function.blocks().flat_map(|it| function.argument_values(it).chain(results(it))).collect();
    check(function, &Ownership::new(&module_facts.of(function)), &values);
}

fn users(function: &Function, uses: Option<Vec<Use>>) -> Option<Vec<Opcode>> {
    Some(uses?.into_iter().map(|operand| function.opcode(function.user(operand))).collect())
}

#[test]
fn a_part_has_the_ownership_of_the_whole_unless_it_is_trivial_or_unknown() {
    let body = "sil [ossa] @f : $@convention(thin) (@owned Mixed, @owned Foreign) -> () {
        bb0(%0 : @owned $Mixed, %1 : @owned $Foreign):
          (%2, %3) = destructure_struct %0
          %4 = destructure_struct %1
          unreachable
        }";
    with_function(body, |function, ownership, values| {
        let kinds: Vec<_> = values[2..].iter().map(|&value| ownership.kind(function, value)).collect();
        assert_eq!(kinds, [Some(OwnershipKind::Owned), Some(OwnershipKind::None), None]);
        assert_eq!(ownership.kind_unless_trivial(function, values[4]), Some(OwnershipKind::Owned));
    });
}

#[test]
fn an_unmarked_phi_is_a_reborrow_only_if_it_is_ended() {
    let body = "sil [ossa] @f : $@convention(thin) (@guaranteed Mixed) -> () {
        bb0(%0 : @guaranteed $Mixed):
          %1 = begin_borrow %0
          %2 = struct_extract %0, #Mixed.node
          br bb1(%1, %2)
        bb1(%3 : @guaranteed $Mixed, %4 : @guaranteed $Node):
          br bb2(%3)
        bb2(%5 : @guaranteed $Mixed):
          %6 = borrowed %5 from (%0)
          %7 = tuple (%4, %6)
          end_borrow %6
          unreachable
        }";
    with_function(body, |function, ownership, values| {
        assert_eq!([3, 4, 5].map(|at| ownership.is_reborrow(function, values[at])), [true, false, true]);
        assert_eq!(users(function, ownership.lifetime_ends(function, values[1])), Some(vec![Opcode::Br]));
        assert_eq!(
            users(function, ownership.lifetime_ends(function, values[5])),
            Some(vec![Opcode::EndBorrow])
        );
        assert_eq!(ownership.borrow_introducers(function, values[7]), Some(vec![values[5], values[0]]));
    });
}

#[test]
fn a_closure_on_the_stack_borrows_until_its_last_form_is_destroyed() {
    let body = "sil [ossa] @f : $@convention(thin) (@owned Node) -> () {
        bb0(%0 : @owned $Node):
          %1 = partial_apply [callee_guaranteed] [on_stack] undef(%0) : $@convention(thin) (@guaranteed Node) -> ()
          %2 = move_value %1
          destroy_value %2
          unreachable
        }";
    with_function(body, |function, ownership, values| {
        let capture = function.uses(values[0]).next().expect("the closure captures it");
        assert_eq!(ownership.is_consuming(function, capture), Some(false));
        assert_eq!(
            users(function, ownership.scope_ends(function, capture)),
            Some(vec![Opcode::DestroyValue])
        );
    });
}
