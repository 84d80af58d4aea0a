//! Runs each file in `test-inputs/`: its CHECK lines must hold, and its output must match its snapshot.
//!
//! `INSTA_GLOB_FILTER='**/cse/*'` picks some files, and `INSTA_UPDATE=always` rewrites snapshots.

use std::path::Path;

use sil_opt_rs::cli::test::{self, Transcript, Verdict};

#[test]
fn inputs_pass_their_checks_and_match_their_snapshots() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).canonicalize().unwrap();
    let mut failures = String::new();
    insta::glob!("../test-inputs", "**/*.sil", |path| {
        // Diagnostics name the file, so it must have the same name on every machine.
        let path = path.strip_prefix(&root).unwrap();
        if path.iter().any(|folder| folder == "Inputs") {
            return;
        }
        let result = test::run_file(path).unwrap();
        match result.verdict {
            Verdict::Passed => assert_snapshot(path, &result.transcripts),
            Verdict::Failed(report) => failures += &report,
            Verdict::Skipped(reason) => failures += &format!("{} did not run: {reason}\n", path.display()),
        }
        if result.transcripts.iter().all(|run| run.prefixes.is_empty()) {
            failures += &format!("{} has no RUN line that checks its output\n", path.display());
        }
    });
    assert!(failures.is_empty(), "\n{failures}");
}

/// `test-inputs/cse/loads.sil` has its snapshot in `snapshots/cse/loads.snap`.
fn assert_snapshot(path: &Path, transcripts: &[Transcript]) {
    let folder = path.parent().unwrap().strip_prefix("test-inputs").unwrap();
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(Path::new("../snapshots").join(folder));
    settings.remove_snapshot_suffix();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let text: String = transcripts.iter().map(|run| format!("$ {}\n{}", run.command, run.output)).collect();
    settings.bind(|| insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), text));
}
