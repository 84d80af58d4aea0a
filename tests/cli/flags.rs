//! Flags, and input that is refused.

use std::fs::File;

use sil_opt_rs::passes;

use crate::sandbox::{BAD, Printed, Sandbox, assert_has};

fn passes_run(flags: &str) -> Vec<String> {
    let out = Sandbox::new().run(&format!("two.sil -o /dev/null -stats-json - {flags}")).out;
    let json: serde_json::Value = serde_json::from_str(&out).unwrap();
    json["total"]["passes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pass| pass["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn passes_run_in_the_order_given_however_they_are_spelled() {
    let names = passes_run("-dce --cse -passes=arc-sequence-opts,dce -cse --passes cse -dce");
    assert_eq!(names, ["dce", "cse", "arc-seq", "dce", "cse", "cse", "dce"]);
}

#[test]
fn default_stands_for_the_pipeline_of_the_stage() {
    let default = passes::default_pipeline(sil_opt_rs::ir::Stage::Canonical);
    let expected: Vec<_> = ["dce"].into_iter().chain(default.iter().map(|pass| pass.name)).collect();
    assert_eq!(passes_run("-passes=dce,default"), expected);
}

#[test]
fn a_disabled_pass_is_left_out() {
    assert_eq!(passes_run("-cse -dce -arc-seq -cse -sil-disable-pass=cse,arc-sequence"), ["dce"]);
    assert_has(&Sandbox::new().run("two.sil -sil-disable-pass=dcee").err, &["warning", "did you mean 'dce'"]);
}

#[test]
fn the_last_print_flag_wins() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.run("two.sil -sil-print-types -sil-print-types=false").out, &["tuple (%1, %2)"]);
    assert_has(
        &sandbox.run("two.sil -sil-print-types=0 -sil-print-types").out,
        &["tuple (%1 : $Builtin.Int64"],
    );
}

#[test]
fn the_flags_of_sil_opt_scripts_are_accepted() {
    let sandbox = Sandbox::new();
    let flags = "-module-name test -target x86_64-unknown-linux-gnu -parse-serialized-sil -wmo -I. -F /none -j1 \
                 -enable-experimental-feature A -enable-experimental-feature B -Xllvm -sil-print-on-error \
                 -enable-copy-propagation=requested-passes-only -enable-loop-arc=1 -o=- --";
    assert_eq!(sandbox.run(&format!("{flags} two.sil")).out, sandbox.run("two.sil").out);
}

#[test]
fn a_mistyped_or_missing_pass_is_an_error() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.fail("two.sil -allocbox-to-stak").err, &["did you mean '-allocbox-to-stack'?"]);
    assert_has(&sandbox.fail("two.sil -passes=cse,defualt").err, &["did you mean 'default'?"]);
    assert_has(&sandbox.fail("two.sil -remarks=arc-sq").err, &["did you mean 'arc-seq'?"]);
    assert_has(&sandbox.fail("two.sil -onone-simplification").err, &["unknown flag or pass"]);
    assert!(!sandbox.path("none-simplification").exists());
}

#[test]
fn help_and_completions_list_every_pass() {
    let sandbox = Sandbox::new();
    for command in ["-help", "completions bash", "completions zsh", "completions fish"] {
        let text = sandbox.run(command).out;
        passes::all().for_each(|pass| assert_has(&text, &[pass.name]));
    }
}

#[test]
fn standard_input_is_read_when_no_file_is_named() {
    let sandbox = Sandbox::new();
    let piped =
        sandbox.optimizer("-cse").stdin(File::open(sandbox.path("two.sil")).unwrap()).output().unwrap();
    assert_eq!(Printed::of(piped, 0).out, sandbox.run("-cse two.sil").out);
}

#[test]
fn bad_input_is_shown_with_its_place() {
    let printed = Sandbox::new().fail("bad.sil");
    assert_has(&printed.err, &["error", "'%4'", "bad.sil:3:10", "3 |   return %4 : $()"]);
    assert_eq!(printed.out, "");
}

#[test]
fn an_error_on_a_huge_line_is_short_and_has_the_right_column() {
    let sandbox = Sandbox::new();
    sandbox.write("long.sil", &BAD.replace("return", &format!("return{}", " ".repeat(100_000))));
    let err = sandbox.fail("long.sil").err;
    assert_has(&err, &["long.sil:3:100010"]);
    assert!(err.len() < 1000, "{err}");
}

#[test]
fn empty_or_missing_input_is_reported() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.fail("").err, &["<stdin> is empty", "-wmo", "2>&1"]);
    sandbox.write("empty.sil", "");
    assert_has(&sandbox.run("empty.sil").err, &["warning: empty.sil is empty", "-wmo"]);
    assert_has(&sandbox.fail("none.sil").err, &["cannot read none.sil"]);
}

#[test]
fn the_verifier_runs_unless_it_is_turned_off() {
    let sandbox = Sandbox::new();
    sandbox
        .write("leak.sil", &BAD.replace("return %4", "%0 = alloc_stack $()\n  %1 = tuple ()\n  return %1"));
    assert_has(&sandbox.fail("leak.sil").err, &["@f", "leak.sil:"]);
    sandbox.run("leak.sil -sil-disable-input-verify");
    sandbox.run("leak.sil -cse -enable-sil-verify-all -sil-verify-none");
    let after_pass = sandbox.fail("leak.sil -sil-disable-input-verify -enable-sil-verify-all -cse");
    assert_has(&after_pass.err, &["after pass 'cse'", "@f"]);
}

#[test]
fn colour_follows_the_environment() {
    let sandbox = Sandbox::new();
    let has_colour = |variables: &[&str]| {
        let output = sandbox.optimizer("bad.sil").envs(variables.iter().map(|name| (name, "1"))).output();
        Printed::of(output.unwrap(), 1).err.contains('\x1b')
    };
    assert!(!has_colour(&[]));
    assert!(has_colour(&["CLICOLOR_FORCE"]));
    assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn a_misplaced_word_stops_the_run_with_advice() {
    let sandbox = Sandbox::new();
    for (arguments, advice) in [
        ("two.sil -passes cse dce", "-passes=dce"),
        ("two.sil -cse -remarks cse", "-remarks=cse"),
        ("-j 2 test two.sil", "first argument"),
        ("two.sil -O", "-passes=default"),
        ("test", "sil-opt-rs test"),
    ] {
        let printed = sandbox.fail(arguments);
        assert_has(&printed.err, &[advice]);
        assert_eq!(printed.out, "");
    }
}

#[test]
fn a_list_of_passes_may_have_spaces() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("two.sil '-passes=cse, dce'").out, sandbox.run("two.sil -cse -dce").out);
}
