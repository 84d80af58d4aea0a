//! `sil-opt-rs test`.

use crate::sandbox::{BAD, Sandbox, TWO_FUNCTIONS, assert_has};

/// A sandbox whose folder `my tests` has one test, made of these lines and two functions.
fn with_test(lines: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let head: String = lines.iter().map(|line| format!("// {line}\n")).collect();
    sandbox.write("my tests/a.sil", &format!("{head}\n{TWO_FUNCTIONS}"));
    sandbox
}

#[track_caller]
fn assert_passes(lines: &[&str]) {
    assert_eq!(with_test(lines).run("test 'my tests'").out, "1 passed, 0 failed, 0 skipped\n");
}

#[track_caller]
fn assert_fails(lines: &[&str], report: &[&str]) {
    let out = with_test(lines).fail("test 'my tests'").out;
    assert_has(&out, &[report, &["\n0 passed, 1 failed, 0 skipped\n"]].concat());
}

#[test]
fn run_lines_take_the_forms_of_swifts_tests() {
    assert_passes(&[
        "RUN: %sil-opt %s \\",
        "RUN:   -cse|FileCheck %s",
        "CHECK: tuple (%0 : $Builtin.Int64, %0 :",
    ]);
    assert_passes(&["RUN: %target-sil-opt %s | %FileCheck %s --check-prefixes=A,B", "B: tuple (%1, %2)"]);
    assert_passes(&[
        "RUN: %sil-opt %s -cse | %sil-opt -dce | FileCheck %s -check-prefix A",
        "A: tuple (%0 :",
    ]);
    assert_passes(&["RUN: %sil-opt %s -o %t.sil", "RUN: FileCheck %s < %t.sil", "CHECK: @b"]);
    assert_passes(&[
        "RUN: %empty-directory(%t)",
        "RUN: %sil-opt < %S/a.sil >%t/b.sil",
        "RUN: %sil-opt %t/b.sil",
    ]);
    assert_passes(&["RUN: not %sil-opt %t.none 2>&1 | FileCheck %s", "CHECK: cannot read"]);
    assert_passes(&["RUN: %sil-opt %s | not FileCheck %s --implicit-check-not='{{x|tuple}}'", "CHECK: @b"]);
}

#[test]
fn a_failure_shows_the_directive_and_the_nearest_output() {
    let lines = ["RUN: %sil-opt %s | FileCheck %s", "CHECK: integer_literal $Builtin.Int64, 77"];
    assert_fails(
        &lines,
        &["FAIL my tests/a.sil", "a.sil:2:4", "77", "the nearest line", "Int64, 7\n", "---"],
    );
}

#[test]
fn any_failing_command_fails_the_test() {
    assert_fails(&["RUN: %sil-opt %t.none 2>&1 | FileCheck %s", "CHECK: cannot read"], &["cannot read"]);
    assert_fails(&["RUN: not %sil-opt %s"], &["under 'not' succeeded"]);
    assert_fails(&["RUN: %sil-opt %s | FileCheck %s"], &["no directive has the prefix CHECK"]);
    assert_fails(&["RUN: %sil-opt %s -o /dev/null | FileCheck %s", "CHECK-NOT: x"], &["input is empty"]);
    assert_fails(&["RUN: %swiftc %s", "RUN: not %sil-opt %s"], &[]);
}

#[test]
fn what_cannot_run_is_skipped_and_starts_nothing() {
    for (line, reason) in [
        ("RUN: not %sil-opt -sil-combine %s", "unknown flag or pass '-sil-combine'"),
        ("RUN: %sil-opt %s | touch made", "cannot run 'touch'"),
        ("RUN: %sil-opt %s && touch made", "'&&' needs a shell"),
        ("RUN: %sil-opt %s $(touch made)", "needs a shell"),
        ("RUN: %sil-opt -sdk %sdk %s", "cannot expand '%sdk'"),
        ("RUN: %sil-opt %s | FileCheck %s --strict-whitespace", "--strict-whitespace is not supported"),
        ("RUN: %swiftc %s -o %t\n// RUN: %sil-opt %t", "cannot run '%swiftc'"),
    ] {
        let sandbox = with_test(&["RUN: %sil-opt %s", line]);
        let out = sandbox.run("test 'my tests'").out;
        assert_has(&out, &["SKIP my tests/a.sil: line 2", reason, "0 passed, 0 failed, 1 skipped\n"]);
        assert!(!sandbox.path("made").exists());
    }
}

#[test]
fn finding_no_test_is_a_failure() {
    let sandbox = Sandbox::new();
    sandbox.write("helpers/Inputs/a.sil", "// RUN: %sil-opt %s");
    assert_eq!(sandbox.fail("test helpers").out, "0 passed, 0 failed, 0 skipped\n");
    assert_has(&sandbox.fail("test two.sil").err, &["found no .sil file with a RUN line"]);
    assert_has(&sandbox.fail("test none").out, &["cannot read none"]);
}

#[test]
fn junit_has_each_file_with_its_text_escaped() {
    let sandbox = with_test(&["RUN: %sil-opt %s"]);
    sandbox.write("my tests/b&c.sil", &format!("// RUN: %sil-opt %s\n{BAD}"));
    sandbox.write("my tests/d.sil", "// RUN: \"<\x01>\"");
    sandbox.fail("test 'my tests' --junit report.xml");
    let parts =
        [r#"tests="3" failures="1" skipped="1""#, "b&amp;c.sil", "<failure", "--&gt;", "'&lt;\u{fffd}&gt;'"];
    assert_has(&sandbox.read("report.xml"), &parts);
}

#[test]
fn update_writes_checks_that_hold_and_bite() {
    let sandbox = with_test(&["RUN: %sil-opt %s -cse | FileCheck %s", "CHECK: stale", "A note that stays."]);
    sandbox.run("test --update 'my tests'");
    let updated = sandbox.read("my tests/a.sil");
    assert_has(
        &updated,
        &["A note", "CHECK-LABEL: sil @b", "[[V0:%[0-9]+]] = ", "tuple ([[V0]] :", "\nsil @b"],
    );
    assert!(!updated.contains("stale"));
    sandbox.run("test --update 'my tests'");
    assert_eq!(sandbox.read("my tests/a.sil"), updated);
    sandbox.write("my tests/a.sil", &updated.replace("-cse", ""));
    sandbox.fail("test 'my tests'");
}

#[test]
fn update_needs_a_prefix_for_each_distinct_output() {
    let first = "RUN: %sil-opt %s -cse | FileCheck %s --check-prefixes=CHECK,CSE --allow-unused-prefixes";
    let sandbox = with_test(&[first, "RUN: %sil-opt %s -dce | %FileCheck %s --check-prefixes=CHECK,DCE"]);
    sandbox.run("test --update 'my tests'");
    assert_has(&sandbox.read("my tests/a.sil"), &["CSE-LABEL: sil @b", "DCE-LABEL: sil @b"]);

    let sandbox = with_test(&[first, "RUN: %sil-opt %s -dce | FileCheck %s", "CHECK: kept"]);
    assert_has(&sandbox.fail("test --update 'my tests'").out, &["a check prefix of its own"]);
    assert_has(&sandbox.read("my tests/a.sil"), &["CHECK: kept"]);
}

#[test]
fn update_checks_dumps_and_errors() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.sil", &format!("// RUN: not %sil-opt %s 2>&1 | FileCheck %s\n{BAD}"));
    sandbox.write("app.sil", &sandbox.read("app.sil").replacen("-allocbox-to-stack", "-escape-dump", 1));
    sandbox.run("test --update bad.sil app.sil");
    assert_has(&sandbox.read("bad.sil"), &["// CHECK:", "undefined value '%4'"]);
    assert_has(
        &sandbox.read("app.sil"),
        &["Escape information for", "CHECK-LABEL", "\n// makeCounter()\nsil "],
    );
}
