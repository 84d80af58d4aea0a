//! The interpreter on programs whose behaviour is known.

use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::text::read_one;

use super::{Event, Outcome, Run};
use crate::generator::PRELUDE;

/// Runs instructions that follow the making of `%leaf`, whose `%id` is 7.
fn run(instructions: &str) -> Run {
    let text = format!(
        "{PRELUDE}
        sil @run : $@convention(thin) () -> () {{
        bb0:
          %seven = integer_literal $Builtin.Int64, 7
          %leaf = alloc_ref $Leaf
          %id = ref_element_addr %leaf, #Leaf.id
          store %seven to %id
          {}
          %void = tuple ()
          return %void
        }}",
        instructions.replace("; ", "\n")
    );
    let module = read_one(&text).unwrap();
    super::run(&module, &ModuleFacts::new(&module, &Default::default()), 0, 1000)
}

#[test]
fn records_prints_and_deaths_in_order() {
    let run = run("%node = alloc_ref $Node; %0 = ref_element_addr %node, #Node.id; store %seven to %0; \
         %1 = ref_element_addr %node, #Node.leaf; store %leaf to %1; %2 = ref_element_addr %node, #Node.next; \
         %3 = enum $Optional<Node>, #Optional.none!enumelt; store %3 to %2; strong_release %node");
    assert_eq!(run.events, [Event::Died(2), Event::Printed(7), Event::Died(1)]);
    assert_eq!(run.outcome, Outcome::Returned);
}

#[test]
fn reports_each_misuse_of_memory() {
    for (instructions, expected) in [
        ("", "leak"),
        ("strong_retain %leaf; strong_release %leaf", "leak"),
        ("strong_release %leaf; %0 = load %id", "use after free"),
        ("strong_release %leaf; strong_release %leaf", "use after free"),
        ("dealloc_ref %leaf; dealloc_ref %leaf", "double free"),
        ("%0 = alloc_stack $Leaf; %1 = load %0", "read of uninitialized"),
        ("%0 = alloc_stack $Leaf; store %leaf to %0; destroy_addr %0; %1 = load %0", "read of uninitialized"),
        ("%0 = alloc_stack $Leaf; dealloc_stack %0; store %leaf to %0", "use after free"),
        ("%0 = alloc_stack $Leaf; %1 = alloc_stack $Leaf; dealloc_stack %0", "misnested"),
        ("%0 = alloc_stack $Leaf", "misnested"),
        ("%0 = alloc_ref [stack] $Leaf; dealloc_stack_ref %0; strong_release %0", "use after free"),
        (
            "%0 = enum $Optional<Leaf>, #Optional.some!enumelt, %leaf; \
             %1 = global_addr @saved : $*Optional<Leaf>; store %0 to %1; strong_release %leaf",
            "dangling",
        ),
    ] {
        let outcome = run(instructions).outcome;
        assert!(
            matches!(&outcome, Outcome::Fault(it) if it.starts_with(expected)),
            "{instructions}: {outcome:?}"
        );
    }
}

#[test]
fn tells_traps_from_endless_loops() {
    assert_eq!(run("%0 = integer_literal $Builtin.Int1, -1; cond_fail %0").outcome, Outcome::Trapped);
    assert_eq!(run("br bb1; bb1:; br bb1; bb2:").outcome, Outcome::Endless);
}
