//! Many inputs in one command. `package/sil` holds what Swift 6.0.3 emits for each file of the two
//! modules beside it, with `-emit-sil -primary-file`.

use crate::sandbox::{Printed, Sandbox, TWO_FUNCTIONS, assert_has};

/// `Slot` is declared in a sibling of `Render.sil`, and its fields' types in the other module.
#[test]
fn a_value_is_lowered_only_when_its_siblings_are_given() {
    let sandbox = Sandbox::new();
    let is_lowered = |sil: &str| sil.contains("strong_retain") && !sil.contains("retain_value");
    let alone = sandbox.run("sil/Render.sil -lower-aggregate -remarks");
    assert!(!alone.out.contains("strong_retain"));
    assert_has(&alone.err, &["type is unknown", "Slot", "-I"]);

    let with_one_module = sandbox.run("sil/Render.sil sil/Scene.sil -lower-aggregate -remarks -o part");
    assert!(!is_lowered(&sandbox.read("part/Render.sil")));
    assert_has(&with_one_module.err, &["type is unknown", "Sprite"]);

    sandbox.run("sil -lower-aggregate -enable-sil-verify-all -o out");
    assert!(is_lowered(&sandbox.read("out/Render.sil")));
    assert_eq!(sandbox.run("sil/Render.sil -lower-aggregate -I sil").out, sandbox.read("out/Render.sil"));
}

#[test]
fn imported_files_are_read_as_people_save_them() {
    let sandbox = Sandbox::new();
    let clean = sandbox.run("sil/Render.sil -lower-aggregate -I sil").out;
    for name in sandbox.list("sil") {
        let text = sandbox.read(&format!("sil/{name}"));
        sandbox.write(&format!("saved/{name}"), &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    assert_eq!(sandbox.run("sil/Render.sil -lower-aggregate -I saved").out, clean);
}

#[cfg(target_os = "linux")]
#[test]
fn too_little_address_space_is_an_error_and_not_another_result() {
    let sandbox = Sandbox::new();
    // The first is too little for the command's own stack, and the others for that of the thread which reads -I.
    let only_printing = "-sil-print-types -sil-verify-none";
    sandbox.write("sil/Render.sil", "sil @f : $(Slot) -> () {\nbb0(%0 : $Slot):\n  %1 = struct_extract %0, #Slot.sprite\n  fix_lifetime %1\n  unreachable\n} // end sil function 'f'\n");
    for (kilobytes, flags) in [(900_000, ""), (1_900_000, "-lower-aggregate"), (1_900_000, only_printing)] {
        let script = format!("ulimit -v {kilobytes}; exec \"$0\" sil/Render.sil {flags} -I sil -j1");
        let output = sandbox.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_sil-opt-rs")]).output();
        let error = Printed::of(output.unwrap(), 1).err;
        assert!(error.contains("cannot start threads") && !error.contains("panicked"), "{error}");
    }
}

#[test]
fn a_name_that_two_files_declare_differently_is_unknown() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "sil/Other.sil",
        "sil_stage canonical\nimport Swift\nstruct Slot {\n  @_hasStorage var x: Int\n}\n",
    );
    sandbox.run("sil -lower-aggregate -o out");
    assert_eq!(sandbox.read("out/Render.sil"), sandbox.run("sil/Render.sil").out);
}

#[test]
fn a_bad_file_does_not_stop_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("sil/deep/two.sil", TWO_FUNCTIONS);
    assert_has(
        &sandbox.fail("bad.sil none.sil sil -o out").err,
        &["bad.sil:3", "none.sil", "2 of 7 files failed"],
    );
    assert_eq!(sandbox.list("out"), ["Palette.sil", "Render.sil", "Scene.sil", "Shape.sil", "deep"]);
    assert_eq!(sandbox.read("out/deep/two.sil"), sandbox.run("two.sil").out);
}

#[test]
fn output_comes_in_order_for_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let [one, many] =
        [1, 5].map(|count| sandbox.run(&format!("app.sil two.sil sil -passes=default -remarks -j {count}")));
    assert_has(&one.out, &["makeCounter", "@b", "Color"]);
    assert_eq!((one.out, one.err), (many.out, many.err));
}

#[test]
fn reports_are_given_for_each_file_and_in_total() {
    let sandbox = Sandbox::new();
    sandbox.write("copy.sil", TWO_FUNCTIONS);
    let err = sandbox.run("two.sil copy.sil -dce -stats -o /dev/null").err;
    assert_has(&err, &["== two.sil", "10 -> 8", "== copy.sil", "10 -> 8", "== all 2 files", "20 -> 16"]);
}

#[test]
fn outputs_never_overwrite_each_other_or_become_inputs() {
    let sandbox = Sandbox::new();
    sandbox.write("other/two.sil", TWO_FUNCTIONS);
    assert_has(&sandbox.fail("two.sil other -o out").err, &["would both be written to out/two.sil"]);
    assert_has(&sandbox.fail("two.sil other -o app.sil").err, &["-o names a folder"]);
    for _ in 0..2 {
        sandbox.run("other -o other/out");
        assert_eq!(sandbox.list("other/out"), ["two.sil"]);
    }
}

#[test]
fn a_second_run_leaves_every_output_right_and_fresh() {
    let sandbox = Sandbox::new();
    sandbox.run("sil -o out");
    let scene = sandbox.read("out/Scene.sil");
    sandbox.write("out/Scene.sil", &scene.replace("Slot", "Plot"));
    let unchanged = std::fs::File::options().append(true).open(sandbox.path("out/Shape.sil")).unwrap();
    unchanged.set_modified(std::time::UNIX_EPOCH).unwrap();
    sandbox.run("sil -o out");
    assert_eq!(sandbox.read("out/Scene.sil"), scene);
    assert_ne!(sandbox.path("out/Shape.sil").metadata().unwrap().modified().unwrap(), std::time::UNIX_EPOCH);
}

/// Modules that differ in their functions' names.
fn stream(names: impl Iterator<Item = usize>) -> String {
    names.map(|name| TWO_FUNCTIONS.replace("@a", &format!("@a{name}"))).collect()
}

#[test]
fn the_modules_of_a_stream_print_what_each_would_alone() {
    let sandbox = Sandbox::new();
    let run = |text: &str| {
        sandbox.write("stream.sil", text);
        sandbox.run("stream.sil -j4 -cse -print-diff")
    };
    let (together, apart) = (run(&stream(0..12)), Vec::from_iter((0..12).map(|it| run(&stream(it..it + 1)))));
    assert_has(&together.err, &["sil @a0 :", "sil @a1 :", "sil @a11 :"]);
    assert_eq!(together.err, String::from_iter(apart.iter().map(|it| it.err.as_str())));
    assert_eq!(together.out, String::from_iter(apart.iter().map(|it| it.out.as_str())));
}

#[test]
fn a_stream_fails_at_its_first_faulty_module() {
    let sandbox = Sandbox::new();
    for (fault, message) in [("return %9 : $(", "undefined value"), ("return %1 : $(", "stream.sil:")] {
        let faulty = TWO_FUNCTIONS.replacen("return %3 : $(", fault, 1);
        sandbox.write("stream.sil", &(stream(0..3) + &faulty.repeat(9)));
        let line = 3 * TWO_FUNCTIONS.lines().count() + 12;
        let failure = sandbox.fail("stream.sil -j4");
        assert_has(&failure.err, &[message, &format!("stream.sil:{line}:")]);
        assert_eq!(failure.err, sandbox.fail("stream.sil -j1").err);
        assert!(!failure.err.contains(&format!(":{}:", line + TWO_FUNCTIONS.lines().count())));
        assert_eq!(failure.out, "");
    }
}
