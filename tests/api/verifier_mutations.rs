//! Generates valid functions, breaks each in one way, and expects the verifier to report it.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::typing::TypeOptions;
use sil_opt_rs::{text, verify};

const PRELUDE: &str = "sil_stage canonical
import Builtin
class Node {}
struct Pair { var first: Node; var second: Node }
sil @take : $@convention(thin) (@owned Node) -> ()
sil @look : $@convention(thin) (@guaranteed Node) -> ()
sil [ossa] @generated : $@convention(thin) (@guaranteed Node, Builtin.Int1) -> () {
entry(%node : @guaranteed $Node, %flag : $Builtin.Int1):
%take = function_ref @take : $@convention(thin) (@owned Node) -> ()
%look = function_ref @look : $@convention(thin) (@guaranteed Node) -> ()
";

/// A piece of a function that leaves open just the lifetimes that it found open.
#[derive(Clone, Debug)]
enum Region {
    Call,
    Sequence(Box<Region>, Box<Region>),
    /// A copy is made before the two arms, and each consumes it.
    Diamond(Box<Region>, Box<Region>),
    /// An owned value goes round the loop as a block argument.
    Loop(Box<Region>),
    /// The body sees a field of a borrowed struct.
    Borrow(Box<Region>),
    /// The body runs on top of two stack allocations.
    Stack(Box<Region>),
}

fn regions() -> impl Strategy<Value = Region> {
    Just(Region::Call).prop_recursive(5, 24, 2, |inner| {
        let one = || inner.clone().prop_map(Box::new);
        prop_oneof![
            (one(), one()).prop_map(|(first, second)| Region::Sequence(first, second)),
            (one(), one()).prop_map(|(left, right)| Region::Diamond(left, right)),
            one().prop_map(Region::Loop),
            one().prop_map(Region::Borrow),
            one().prop_map(Region::Stack),
        ]
    })
}

#[derive(Default)]
struct Writer {
    lines: Vec<String>,
    regions: usize,
}

impl Writer {
    /// Writes `template` with `@N` made unique, `@V` as `node`, and each line `...` filled by the next body.
    fn expand(&mut self, template: &str, node: &str, bodies: &[(&Region, &str)]) {
        self.regions += 1;
        let number = self.regions.to_string();
        let fill = |text: &str| text.replace("@N", &number).replace("@V", node);
        let mut bodies = bodies.iter();
        for line in template.lines().map(str::trim) {
            match bodies.as_slice().first().filter(|_| line == "...") {
                Some((body, seen)) => {
                    bodies.next();
                    self.region(body, &fill(seen));
                }
                None => self.lines.push(fill(line)),
            }
        }
    }

    fn region(&mut self, region: &Region, node: &str) {
        match region {
            Region::Call => self.expand(CALL, node, &[]),
            Region::Sequence(first, second) => {
                self.expand("...\n...", node, &[(first, "@V"), (second, "@V")])
            }
            Region::Diamond(left, right) => self.expand(DIAMOND, node, &[(left, "%copy@N"), (right, "@V")]),
            Region::Loop(body) => self.expand(LOOP, node, &[(body, "%phi@N")]),
            Region::Borrow(body) => self.expand(BORROW, node, &[(body, "%field@N")]),
            Region::Stack(body) => self.expand(STACK, node, &[(body, "@V")]),
        }
    }
}

const CALL: &str = "%copy@N = copy_value @V : $Node
    apply %look(%copy@N) : $@convention(thin) (@guaranteed Node) -> ()
    destroy_value %copy@N : $Node";
const DIAMOND: &str = "%copy@N = copy_value @V : $Node
    cond_br %flag, left@N, right@N
    left@N:
    ...
    destroy_value %copy@N : $Node
    br join@N
    right@N:
    apply %take(%copy@N) : $@convention(thin) (@owned Node) -> ()
    ...
    br join@N
    join@N:";
const LOOP: &str = "%copy@N = copy_value @V : $Node
    br head@N(%copy@N : $Node)
    head@N(%phi@N : @owned $Node):
    ...
    cond_br %flag, latch@N, exit@N
    latch@N:
    br head@N(%phi@N : $Node)
    exit@N:
    destroy_value %phi@N : $Node";
const BORROW: &str = "%other@N = copy_value @V : $Node
    %copy@N = copy_value @V : $Node
    %pair@N = struct $Pair (%copy@N : $Node, %other@N : $Node)
    %borrow@N = begin_borrow %pair@N : $Pair
    %field@N = struct_extract %borrow@N : $Pair, #Pair.first
    ...
    fix_lifetime %field@N : $Node
    end_borrow %borrow@N : $Pair
    destroy_value %pair@N : $Pair";
const STACK: &str = "%lower@N = alloc_stack $Builtin.Int1
    %upper@N = alloc_stack $Builtin.Int1
    store %flag to [trivial] %upper@N : $*Builtin.Int1
    ...
    dealloc_stack %upper@N : $*Builtin.Int1
    dealloc_stack %lower@N : $*Builtin.Int1";

/// A way to break a function at any line that starts with one of `starts`, and a part of the message it earns.
struct Fault {
    starts: &'static [&'static str],
    inflict: fn(&mut Vec<String>, usize),
    message: &'static str,
}

fn remove(lines: &mut Vec<String>, at: usize) {
    lines.remove(at);
}

fn repeat(lines: &mut Vec<String>, at: usize) {
    lines.insert(at, lines[at].clone());
}

const FAULTS: [Fault; 10] = [
    Fault { starts: &["destroy_value", "apply %take"], inflict: remove, message: "is not consumed" },
    Fault { starts: &["destroy_value", "apply %take"], inflict: repeat, message: "already been consumed" },
    Fault { starts: &["end_borrow"], inflict: remove, message: "is not ended" },
    Fault {
        starts: &["end_borrow"],
        inflict: |lines, at| lines.swap(at, at + 1),
        message: "already been consumed",
    },
    Fault {
        starts: &["end_borrow"],
        inflict: |lines, at| lines.swap(at - 1, at),
        message: "already been ended",
    },
    Fault {
        starts: &["dealloc_stack %upper"],
        inflict: |lines, at| lines.swap(at, at + 1),
        message: "newest stack",
    },
    Fault { starts: &["dealloc_stack"], inflict: remove, message: "stack allocation" },
    Fault {
        starts: &["store", "%field", "%borrow", "%pair"],
        inflict: |lines, at| lines.swap(at - 1, at),
        message: "does not dominate",
    },
    Fault {
        starts: &["destroy_value %copy", "destroy_value %phi", "br head", "fix_lifetime"],
        inflict: |lines, at| lines[at] = lines[at].replace("$Node", "$Pair"),
        message: "'$Pair'",
    },
    Fault {
        starts: &["%upper"],
        inflict: |lines, at| lines[at] = lines[at].replace("Int1", "Int64"),
        message: "'$*Builtin.Int64'",
    },
];

fn messages(lines: &[String]) -> Vec<String> {
    let source = format!("{PRELUDE}{}\n%void = tuple ()\nreturn %void : $()\n}}\n", lines.join("\n"));
    let module = text::read_one(&source).expect("the generated text is well-formed");
    let violations = verify::verify_module(&module, &ModuleFacts::new(&module, &TypeOptions::default()));
    violations.into_iter().map(|violation| violation.message).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_fault_is_reported(outer in regions(), inner in regions(), place in any::<Index>()) {
        // The fixed part gives every fault at least one line to strike.
        let fixed = Region::Stack(Box::new(Region::Borrow(Box::new(Region::Loop(Box::new(inner))))));
        let mut writer = Writer::default();
        writer.region(&Region::Sequence(Box::new(outer), Box::new(fixed)), "%node");
        prop_assert_eq!(messages(&writer.lines), Vec::<String>::new());
        for fault in &FAULTS {
            let mut lines = writer.lines.clone();
            let fits = |&at: &usize| fault.starts.iter().any(|start| lines[at].starts_with(start));
            let places: Vec<usize> = (0..lines.len()).filter(fits).collect();
            (fault.inflict)(&mut lines, *place.get(&places));
            let found = messages(&lines);
            let is_reported = found.iter().any(|message| message.contains(fault.message));
            prop_assert!(is_reported, "no {:?} in {found:?} for\n{}", fault.message, lines.join("\n"));
        }
    }
}
