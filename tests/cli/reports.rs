//! Statistics and remarks.

use serde_json::{Value as Json, json};

use crate::sandbox::{Sandbox, assert_has};

fn json_of(sandbox: &Sandbox, arguments: &str) -> Json {
    let printed = sandbox.run(&format!("{arguments} report.json -o /dev/null"));
    assert_eq!(printed.err, "");
    serde_json::from_str(&sandbox.read("report.json")).unwrap()
}

#[test]
fn the_table_has_each_pass_and_the_total() {
    let sandbox = Sandbox::new();
    let printed = sandbox.run("two.sil -dce -cse -stats");
    assert_has(
        &printed.err,
        &["instructions", "releases\ndce", "10 -> 8", "\ncse", "8 -> 6", "\ntotal", "10 -> 6"],
    );
    assert_eq!(printed.out, sandbox.run("two.sil -dce -cse").out);
}

#[test]
fn json_statistics_count_each_function() {
    let json = json_of(&Sandbox::new(), "app.sil -allocbox-to-stack -stats-json");
    let pass = &json["total"]["passes"][0];
    assert_eq!(
        [&pass["before"]["boxes"], &pass["after"]["boxes"], &pass["after"]["heap_allocations"]],
        [3, 1, 1]
    );
    assert_eq!(pass["counters"]["boxes promoted"], 2);
    let functions = json["files"][0]["functions"].as_array().unwrap();
    let pairs = functions.iter().find(|function| function["readable_name"] == "countPairs(below:)").unwrap();
    assert_eq!([&pairs["before"]["boxes"], &pairs["after"]["boxes"]], [2, 0]);
    let instructions = functions.iter().map(|function| function["after"]["instructions"].as_u64().unwrap());
    assert_eq!(json["total"]["after"]["instructions"], instructions.sum::<u64>());
}

#[test]
fn a_remark_points_at_the_input_and_comes_once() {
    let sandbox = Sandbox::new();
    let line = 1 + sandbox
        .read("app.sil")
        .lines()
        .position(|line| line.contains("= alloc_box ${ var Int }, var, name \"count\""))
        .unwrap();
    let passes = "app.sil -allocbox-to-stack -allocbox-to-stack";
    let err = sandbox.run(&format!("{passes} -remarks")).err;
    let place = format!("app.sil:{line}:3");
    assert_has(
        &err,
        &["remark[allocbox-to-stack]", &place, "'count'", "in makeCounter()", "1 remark: 1 from"],
    );
    assert_eq!(sandbox.run(&format!("{passes} -remarks=arc-seq")).err, "0 remarks\n");

    let json = json_of(&sandbox, &format!("{passes} -remarks-json"));
    assert_eq!(json["remarks"].as_array().unwrap().len(), 1);
    assert_eq!(
        json["remarks"][0]["site"],
        json!({ "line": line, "column": 3, "variable": "count", "swift": null })
    );
}

#[test]
fn a_remark_gives_the_swift_position_if_the_input_has_it() {
    let sandbox = Sandbox::new();
    let located = r#"var, name "count", loc "my \"app\".swift":6:7"#;
    sandbox.write("app.sil", &sandbox.read("app.sil").replace("var, name \"count\"  ", located));
    assert_has(&sandbox.run("app.sil -allocbox-to-stack -remarks").err, &["'count' at my \"app\".swift:6:7"]);
    let json = json_of(&sandbox, "app.sil -allocbox-to-stack -remarks-json");
    assert_eq!(
        json["remarks"][0]["site"]["swift"],
        json!({ "file": "my \"app\".swift", "line": 6, "column": 7 })
    );
}

#[test]
fn json_remarks_list_the_unknown_types_costliest_first() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "rare.sil",
        &sandbox.read("sil/Render.sil").replace("Slot", "Rare").replace("release_value", "fix_lifetime"),
    );
    let json = json_of(&sandbox, "rare.sil sil/Render.sil -lower-aggregate -remarks-json");
    assert_eq!(
        json["unknown_types"],
        json!([{ "name": "Slot", "count": 4 }, { "name": "Rare", "count": 3 }])
    );
    assert_eq!(json_of(&sandbox, "two.sil -remarks-json")["remarks"], json!([]));
}

#[test]
fn a_dump_precedes_the_sil() {
    let sandbox = Sandbox::new();
    let dump = sandbox.run("app.sil -escape-dump -o /dev/null").out;
    assert_has(&dump, &["Escape information for"]);
    assert_eq!(sandbox.run("app.sil -escape-dump").out, dump + &sandbox.run("app.sil").out);
}

#[test]
fn a_report_replaces_no_input_and_no_other_output() {
    let sandbox = Sandbox::new();
    let text = sandbox.read("two.sil");
    sandbox.write("input.txt", &text);
    for arguments in [
        "-stats-json two.sil app.sil",
        "-remarks-json two.sil",
        "input.txt -stats-json sil/../input.txt",
        "app.sil -stats-json out -o ./out",
        "app.sil -stats-json out -remarks-json out",
        "test --junit two.sil app.sil",
    ] {
        assert_has(&sandbox.fail(arguments).err, &["needs a file of its own"]);
    }
    assert_eq!([sandbox.read("two.sil"), sandbox.read("input.txt")], [text.clone(), text]);
    assert_has(&sandbox.run("two.sil -stats-json - -remarks-json -").out, &["sil @b", "total", "remarks"]);
}

#[test]
fn a_report_that_cannot_be_written_leaves_the_output_as_it_was() {
    let sandbox = Sandbox::new();
    let (text, files) = (sandbox.read("two.sil"), sandbox.list(""));
    for report in ["missing/stats.json", "sil"] {
        let printed = sandbox.fail(&format!("two.sil -cse -o two.sil -stats-json {report}"));
        assert_has(&printed.err, &["cannot write", report]);
    }
    sandbox.fail("bad.sil -stats-json stats.json");
    assert_eq!((sandbox.read("two.sil"), sandbox.list("")), (text, files));
}

#[test]
fn an_error_in_a_later_module_still_quotes_its_line() {
    let module = |body| format!("sil_stage canonical\nsil @f : $() -> () {{\n{body}\n}}\n");
    let sandbox = Sandbox::new();
    sandbox.write(
        "two.sil",
        &(module("  unreachable") + &module("  cond_br undef, bb1, bb1\nbb1:\n  unreachable")),
    );
    assert_has(&sandbox.fail("two.sil -dce").err, &["two.sil:7:3", "cond_br undef, bb1, bb1"]);
}
