//! The cached reader agrees with the plain one.
#![no_main]

use libfuzzer_sys::fuzz_target;
use sil_opt_rs::text::{self, ReadError, ReadOptions, ReadPath};
use sil_opt_rs::typing::ModuleTypes;

fn reprint(source: &str, path: ReadPath) -> Result<String, ReadError> {
    let modules = text::read(source, &ReadOptions { path, ..Default::default() })?;
    let print = |module| text::module_to_string(module, &ModuleTypes::new(module, &Default::default()), Default::default());
    Ok(modules.iter().map(print).collect())
}

fuzz_target!(
    init: drop(rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()),
    |bytes: &[u8]| {
        let Ok(source) = text::decode(bytes.to_vec()) else { return };
        match (reprint(&source, ReadPath::Cached), reprint(&source, ReadPath::Plain)) {
            (Ok(cached), Ok(plain)) => assert_eq!(cached, plain),
            (Err(cached), Err(_)) => assert!(source.is_char_boundary(cached.offset)),
            (cached, plain) => panic!("cached: {cached:?}\nplain: {plain:?}"),
        }
    }
);
