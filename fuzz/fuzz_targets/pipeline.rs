//! On input that verifies, the default pipeline does not fail, and its output verifies and can be read.
#![no_main]

use libfuzzer_sys::fuzz_target;
use sil_opt_rs::analysis::ModuleFacts;
use sil_opt_rs::ir::{Function, Stage};
use sil_opt_rs::verify::verify_module;
use sil_opt_rs::{passes, pipeline, text};

fuzz_target!(
    init: drop(rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()),
    |source: &str| {
        let Ok(mut module) = text::read_one(source) else { return };
        let mut facts = ModuleFacts::new(&module, &Default::default());
        // Swift text alone counts as SIL only for its CHECK lines, which are not printed.
        if module.functions().is_empty() {
            return;
        }
        if module.stage == Stage::Lowered || !verify_module(&module, &facts).is_empty() {
            return;
        }
        module.functions_mut().iter_mut().for_each(Function::clear_other_spellings);
        for pass in passes::default_pipeline(module.stage) {
            pipeline::run(&mut module, &mut facts, &[pass], &Default::default()).unwrap();
            if let Some(violation) = verify_module(&module, &facts).first() {
                panic!("after {}: {violation}", pass.name);
            }
        }
        text::read_one(&text::module_to_string(&module, &facts.types, Default::default())).unwrap();
    }
);
