//! Times reading, printing, verifying and each pass, on a generated module.

use std::sync::LazyLock;

use divan::Bencher;
use divan::counter::BytesCount;
use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::ir::Module;
use sil_opt_rs::text::{self, PrintOptions};
use sil_opt_rs::{passes, pipeline, verify};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const UNITS: usize = 1000;

/// `N_` is the unit's number, and `M_` an earlier one's.
const UNIT: &str = r#"
struct PairN_ { @_hasStorage var left: Node; @_hasStorage var right: Optional<Node> }

sil [ossa] @unitN_ : $@convention(thin) (@guaranteed Node, Builtin.Int1) -> () {
bb0(%node : @guaranteed $Node, %again : $Builtin.Int1):
  %box = alloc_box ${ var PairN_ }, var, name "pair"
  %slot = project_box %box : ${ var PairN_ }, 0
  %fresh = alloc_ref $Node
  %none = enum $Optional<Node>, #Optional.none!enumelt
  %pair = struct $PairN_ (%fresh : $Node, %none : $Optional<Node>)
  store %pair to [init] %slot : $*PairN_
  br head
head:
  %copy = alloc_stack $PairN_
  copy_addr %slot to [init] %copy : $*PairN_
  %held = copy_value %node : $Node
  %one = integer_literal $Builtin.Int64, N_
  %same = integer_literal $Builtin.Int64, N_
  %sum = builtin "add_Int64"(%one : $Builtin.Int64, %same : $Builtin.Int64) : $Builtin.Int64
  %callee = function_ref @unitM_ : $@convention(thin) (@guaranteed Node, Builtin.Int1) -> ()
  apply %callee(%held, %again) : $@convention(thin) (@guaranteed Node, Builtin.Int1) -> ()
  destroy_value %held : $Node
  destroy_addr %copy : $*PairN_
  dealloc_stack %copy : $*PairN_
  cond_br %again, latch, exit
latch:
  br head
exit:
  destroy_value %box : ${ var PairN_ }
  %void = tuple ()
  return %void : $()
}
"#;

static WITH_OWNERSHIP: LazyLock<Module> = LazyLock::new(|| {
    let mut source = "sil_stage canonical\nimport Builtin\nimport Swift\nfinal class Node {}\n".to_owned();
    for unit in 0..UNITS {
        source += &UNIT.replace("N_", &unit.to_string()).replace("M_", &(unit / 2).to_string());
    }
    text::read_one(&source).unwrap()
});

static WITHOUT_OWNERSHIP: LazyLock<Module> = LazyLock::new(|| {
    let mut module = WITH_OWNERSHIP.clone();
    ["allocbox-to-stack", "ownership-model-eliminator"].into_iter().for_each(|name| run(&mut module, name));
    module
});

fn facts(module: &Module) -> ModuleFacts {
    ModuleFacts::new(module, &Default::default())
}

fn run(module: &mut Module, name: &str) {
    let mut facts = facts(module);
    pipeline::run(module, &mut facts, &[passes::find(name).unwrap()], &Default::default()).unwrap();
}

/// The module as the compiler would print it.
fn source(dialect: &str) -> String {
    let options = PrintOptions { operand_types: Some(dialect == "typed"), ..Default::default() };
    text::module_to_string(&WITH_OWNERSHIP, &facts(&WITH_OWNERSHIP).types, options)
}

#[divan::bench(args = ["typed", "typeless"])]
fn read(bencher: Bencher, dialect: &str) {
    let source = source(dialect);
    bencher.counter(BytesCount::of_str(&source)).bench(|| text::read_one(&source).unwrap());
}

#[divan::bench(args = ["typed", "typeless"])]
fn print(bencher: Bencher, dialect: &str) {
    let source = source(dialect);
    let module = text::read_one(&source).unwrap();
    let types = facts(&module).types;
    let print = || text::print_module(&module, &types, Default::default(), &mut std::io::sink()).unwrap();
    bencher.counter(BytesCount::of_str(&source)).bench_local(print);
}

#[divan::bench(args = ["typed", "typeless"])]
fn verify(bencher: Bencher, dialect: &str) {
    let source = source(dialect);
    let check = |module: &mut Module| assert!(verify::verify_module(module, &facts(module)).is_empty());
    bencher.with_inputs(|| text::read_one(&source).unwrap()).bench_local_refs(check);
}

#[divan::bench(args = passes::all().map(|pass| pass.name), sample_count = 20)]
fn pass(bencher: Bencher, name: &str) {
    let needs_ownership = ["allocbox", "ownership", "borrowed-from"].iter().any(|part| name.contains(part));
    let module = if needs_ownership { &*WITH_OWNERSHIP } else { &*WITHOUT_OWNERSHIP };
    bencher.with_inputs(|| module.clone()).bench_local_refs(|module| run(module, name));
}

fn main() {
    divan::main();
}
