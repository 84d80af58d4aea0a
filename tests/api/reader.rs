//! Reading and printing.

use std::path::Path;

use regex::Regex;
use sil_opt_rs::ir::{Dialect, Stage};
use sil_opt_rs::text::{PrintOptions, ReadError, ReadOptions, ReadPath, decode, module_to_string, read, read_one};
use sil_opt_rs::typing::ModuleTypes;

const RAW: &str = include_str!("../data/compiler/tally.raw.sil");
const DEBUG: &str = include_str!("../data/compiler/tally.debug.sil");
const DUMP: &str = include_str!("../data/compiler/tally.dump.sil");

fn reprint_by(path: ReadPath, source: &str, options: PrintOptions) -> Result<String, ReadError> {
    let modules = read(source, &ReadOptions { path, ..Default::default() })?;
    let print = |module| module_to_string(module, &ModuleTypes::new(module, &Default::default()), options);
    Ok(modules.iter().map(print).collect())
}

/// What is printed for `source`, which must be the same with and without the caches.
fn reprint(source: &str, options: PrintOptions) -> Result<String, ReadError> {
    let cached = reprint_by(ReadPath::Cached, source, options);
    assert_eq!(cached, reprint_by(ReadPath::Plain, source, options));
    cached
}

/// The compiler's order inside these lists depends on its history.
fn with_sorted_lists(text: &str) -> String {
    let lists = Regex::new(r"(users:|Preds:)((?:,? (?:%|bb)\d+)+)").unwrap();
    let sort = |list: &regex::Captures| {
        let mut items: Vec<&str> = list[2].split([',', ' ']).filter(|item| !item.is_empty()).collect();
        items.sort_unstable();
        format!("{} {}", &list[1], items.join(" "))
    };
    lists.replace_all(text, sort).into_owned()
}

fn in_function(body: &str) -> String {
    format!("sil @f : $@convention(thin) () -> () {{\n{body}\n}} // end sil function 'f'\n")
}

/// The line, column and message of the error in `source`.
fn error_in(source: &str) -> String {
    let error = reprint(source, PrintOptions::default()).unwrap_err();
    let before = &source[..error.offset];
    let column = before.rsplit('\n').next().unwrap().chars().count() + 1;
    format!("{}:{column}: {error}", before.split('\n').count())
}

#[test]
fn compiler_output_comes_back_with_its_comments_derived_again() {
    let derived = Regex::new(r"(?m) +// (type-defs|users?|id|Preds):.*$").unwrap();
    for source in [RAW, DEBUG, DUMP] {
        let printed = reprint(&derived.replace_all(source, ""), PrintOptions::default()).unwrap();
        assert_eq!(with_sorted_lists(&printed), with_sorted_lists(source));
    }
}

#[test]
fn operand_types_can_be_dropped_and_inferred_again() {
    let with_types = |operand_types| PrintOptions { operand_types: Some(operand_types), ..Default::default() };
    let typeless = reprint(RAW, with_types(false)).unwrap();
    assert_eq!(read_one(&typeless).unwrap().dialect, Dialect::Typeless);
    assert_eq!(reprint(&typeless, PrintOptions::default()).unwrap(), typeless);
    assert_eq!(reprint(&typeless, with_types(true)), reprint(RAW, PrintOptions::default()));
}

#[test]
fn debug_information_can_be_dropped() {
    let printed = reprint(DEBUG, PrintOptions { omit_debug_info: true, ..Default::default() }).unwrap();
    assert!(DEBUG.contains(", loc ") && !printed.contains("loc \"") && !printed.contains("scope "));
}

#[test]
fn every_test_input_reads_the_same_with_and_without_the_caches() {
    let files = walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("test-inputs"));
    let mut read_whole = 0;
    for file in files.into_iter().map(Result::unwrap).filter(|file| file.path().extension().is_some_and(|it| it == "sil")) {
        let source = decode(std::fs::read(file.path()).unwrap()).unwrap();
        if let Ok(printed) = reprint(&source, PrintOptions::default()) {
            assert_eq!(reprint(&printed, PrintOptions::default()).as_ref(), Ok(&printed), "{:?}", file.path());
            read_whole += 1;
        }
    }
    assert!(read_whole > 10);
}

#[test]
fn a_file_as_people_save_it_reads_as_the_clean_one() {
    let clean = reprint(RAW, PrintOptions::default()).unwrap();
    let in_bodies = RAW.replace("\n  %", "\n\t%");
    for saved in [format!("\u{feff}{RAW}"), RAW.replace('\n', "\r\n"), in_bodies, RAW.replace('\n', "\r"), RAW.replace("bb0", "\x1B[32mbb0\x1B[0m")] {
        assert_eq!(reprint(&decode(saved.into_bytes()).unwrap(), PrintOptions::default()).unwrap(), clean);
    }
    assert_eq!(reprint(RAW.trim_end(), PrintOptions::default()).unwrap().trim_end(), clean.trim_end());
}

#[test]
fn a_dropped_comment_takes_its_line_and_trailing_blanks_with_it() {
    let printed = reprint("struct S {\n  /* two\n  lines */  \n  var x: Int\n}\n", PrintOptions::default());
    assert_eq!(printed.unwrap(), "struct S {\n  var x: Int\n}\n");
}

#[test]
fn only_a_swift_declaration_goes_on_with_a_mark() {
    assert!(error_in("sil @f : $@convention(thin) (Int) -> \n").starts_with("1:35: expected"));
    assert!(read_one("import Builtin\nfunc f()\n// comment\n  -> Int\n").is_ok());
}

#[test]
fn names_that_differ_in_one_place_are_told_apart() {
    let stems = ["", "a", "a1", "exactly_15_byte", "a_name_of_more_than_sixteen_bytes", "a_name_of_more_than_sixteen_bites"];
    let names = stems.iter().flat_map(|stem| ["x", "0", "00", "9", "90"].map(|end| format!("%{stem}{end}")));
    let body: String = names.clone().map(|name| format!("  {name} = tuple ()\n")).collect();
    let uses: String = names.map(|name| format!("  fix_lifetime {name} : $()\n")).collect();
    let printed = reprint(&in_function(&format!("{body}{uses}  unreachable")), PrintOptions::default()).unwrap();
    let used = printed.lines().filter_map(|line| line.strip_prefix("  fix_lifetime %")?.split(' ').next()?.parse().ok());
    assert_eq!(used.collect::<Vec<usize>>(), Vec::from_iter(0..30));
}

#[test]
fn a_long_body_reads_the_same_with_a_second_thread() {
    let step = |at: usize| {
        let comment = if at.is_multiple_of(97) { "  /*\n  %hidden = tuple ()\n  */\n" } else { "" };
        format!(
            "{comment}  br b{at}, loc \"a.swift\":{at}:1, scope 1\nb{at}:\n  // function_ref g{}()\n  %f{at} = function_ref @g : $() -> ()\n  \
             %t{at} = tuple (%f{at} : $() -> (),\n    %f0 : $() -> ())\n\n  fix_lifetime %f{at} : $() -> ()\n",
            at % 3
        )
    };
    let source = in_function(&((0..3000).map(step).collect::<String>() + "  unreachable"));
    assert!(source.len() > 512 << 10, "a shorter body gets no helper");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    assert_eq!(pool.install(|| reprint(&source, PrintOptions::default())).unwrap().matches("fix_lifetime").count(), 3000);
}

#[test]
fn a_stream_holds_a_module_for_each_stage_line_or_banner() {
    let modules = read(&[RAW, DEBUG].concat(), &ReadOptions::default()).unwrap();
    assert_eq!(modules.iter().map(|module| module.stage).collect::<Vec<_>>(), [Stage::Raw, Stage::Canonical]);
    let fragments = read(DUMP, &ReadOptions::default()).unwrap();
    assert_eq!(fragments.iter().filter(|module| module.is_fragment && module.functions().len() == 1).count(), 3);
}

#[test]
fn rare_forms_of_compiler_output_come_back_as_they_are() {
    let raw_identifiers = "// %0                                             // users: %2, %1
bb0(%0 : $`Rain Gauge`):
  %1 = ref_element_addr %0, #Rain Gauge.depth (mm)
  %2 = class_method %0, #Rain Gauge.`empty, %7 // now` : (`Rain Gauge`) -> () -> (), $@convention(method) (@guaranteed `Rain Gauge`) -> ()
  %3 = string_literal utf8 \"%0 // \\\"text\\\", scope 1\"
  unreachable                                     // id: %4";
    let verbose = "bb0:
  %0 = float_literal $Builtin.FPIEEE32, 0x3F800000 // 1, loc \"a.swift\":1:2, scope 1 // line:1:2:minlined
  unreachable , scope 1                           // id: %1;  no_loc";
    let sorted = "bb0:
  cond_br undef, bb2, bb1                         // id: %0

bb1:                                              // Preds: bb0
  unreachable                                     // id: %2

bb2:                                              // Preds: bb0
  unreachable                                     // id: %1";
    let local_type = "bb0:
  %0 = enum $Kind, #<abstract function>Kind.plain!enumelt
  unreachable                                     // id: %1";
    for source in [raw_identifiers, verbose, sorted, local_type].map(in_function) {
        assert_eq!(reprint(&source, PrintOptions::default()).unwrap(), source);
    }
}

#[test]
fn text_that_touches_a_type_or_a_string_reads_the_same_with_and_without_the_caches() {
    assert!(reprint(&in_function("  novel $Array<Int>x, $Pack{Int}y"), PrintOptions::default()).is_ok());
    assert!(reprint(&in_function("  novel $(Int) ->$@owned Int"), PrintOptions::default()).is_ok());
    assert!(error_in("sil @f\":\"g : $() -> ()\n").contains("expected"));
    assert!(error_in(&in_function("  novel$@convention(thin) () -> ()")).contains("expected the end"));
    assert!(error_in("sil @f : $@convention(thin) any ").contains("expected a type"));
}

#[test]
fn a_type_may_go_on_after_a_line_that_ends_in_an_ampersand() {
    let printed = reprint(&in_function("  %0 = alloc_stack $any P &\n    Q\n  unreachable"), PrintOptions::default());
    assert!(printed.unwrap().contains("alloc_stack $any P & Q\n"));
}

#[test]
fn only_numbered_labels_are_targets_of_an_unknown_instruction() {
    let printed = reprint(&in_function("  switch_novel left, bb7\nbb7:\n  unreachable"), PrintOptions::default());
    assert!(printed.unwrap().contains("switch_novel left, bb1"));
}

#[test]
fn a_comment_after_an_instruction_names_no_callee_and_a_scope_ends_at_its_brace() {
    let body = "  odd // function_ref other\n  %1 = function_ref @f : $() -> ()\n  unreachable";
    assert!(!reprint(&in_function(body), PrintOptions::default()).unwrap().contains("other"));
    let scope = "sil_scope 1 {\n  parent @f : $() -> ()\n}\n@frozen struct S {}\n";
    assert!(reprint(scope, PrintOptions::default()).unwrap().contains("}\n@frozen struct S"));
}

#[test]
fn a_methods_type_may_go_on_after_an_attribute_or_a_signature() {
    for start in ["@escaping", "<T>"] {
        let body = format!("  witness_method $T, #P.f : {start}\n  Result\n  unreachable");
        let printed = reprint(&in_function(&body), PrintOptions::default()).unwrap();
        assert!(printed.contains(&format!("{start} Result")), "{printed}");
    }
}

#[test]
fn errors_point_at_their_cause() {
    for (body, expected) in [
        ("bb0:\n  return %7 : $()", "3:10: use of undefined value '%7'"),
        ("bb0:\n  br away", "3:6: use of undefined block 'away'"),
        ("bb0:\n  br bb0\nbb0:\n  unreachable", "4:1: redefinition of block 'bb0'"),
        ("bb0(%0 : $Int):\n  %0 = tuple ()", "3:3: redefinition of value '%0'"),
        ("  (%a, %a) = destructure_tuple undef : $(Int, Int)", "2:8: redefinition of value '%a'"),
        ("bb0:\n  %0 = tuple ()", "3:3: the block ends here with no terminator"),
        ("bb0:\nbb1:\n  unreachable", "3:1: the block ends here with no terminator"),
        ("  unreachable\n  unreachable", "3:3: this instruction follows a terminator"),
        ("  store undef undef : $*Int", "2:15: expected 'to' in 'store', found 'undef'"),
        ("  strong_retain", "2:16: expected a value in 'strong_retain', found the end of the line"),
        ("  %größe = load undef : $*Int, undef", "2:32: expected the end of the instruction in 'load'"),
        ("  unreachable\n0(%0 : $Int):\n  unreachable", "3:3: expected the end"),
        ("bb0:, scope 4\n  unreachable", "2:5: expected the end"),
        ("  cond_br undef, bb0", "2:21: expected a block in 'cond_br'"),
        ("  %0 = tuple (undef : $Int]", "2:27: expected ')' or ','"),
        ("  %0 = metatype $Array<,>\n  unreachable", "2:24: malformed type"),
        ("  (%0, %1) = tuple ()", "2:14: 'tuple' cannot have 2 results"),
    ] {
        let error = error_in(&in_function(body));
        assert!(error.starts_with(expected), "{body}\n{error}");
    }
    assert!(error_in("sil_stage raw\nprose // func\n").starts_with("2:1: expected a SIL or Swift declaration"));
    assert!(error_in("sil_stage cooked\n").starts_with("1:11: expected 'raw', 'canonical' or 'lowered'"));
    assert!(error_in("struct S {\nsil @f : $() -> ()\n").starts_with("1:10: this '{' is never closed"));
    assert!(error_in("sil @f : $() -> () {\n  unreachable\n").starts_with("3:1: expected '}'"));
}

#[test]
fn a_file_of_another_kind_says_what_to_run() {
    assert!(error_in("let x = 1\nprint(x)\n").contains("swiftc -emit-sil"));
    assert!(error_in(include_str!("../data/compiler/tally.swift")).contains("swiftc -emit-sil"));
    assert!(error_in(&format!("Building for production...\n[1/3] Compiling Tally\n{RAW}")).contains("-sil-output-dir"));
    assert!(decode(b"\xE2\x9C\xA8\x0E\x01".to_vec()).unwrap_err().message.contains("binary module"));
    assert!(decode(b"sil_stage raw\n// caf\xE9".to_vec()).unwrap_err().message.starts_with("line 2, column 7"));
}

#[test]
fn brackets_past_the_limit_are_refused() {
    let depth = sil_opt_rs::text::MAX_NESTING + 1;
    let source = in_function(&format!("  odd {}{}", "(".repeat(depth), ")".repeat(depth)));
    assert!(error_in(&source).contains("nested more than"));
}

#[test]
fn long_lists_read_the_same_with_and_without_the_caches() {
    for count in [4, 5, 40, 300] {
        let list = |item: &dyn Fn(usize) -> String| (0..count).map(item).collect::<Vec<_>>().join(", ");
        let (values, types) = (list(&|at| format!("%v{at}")), list(&|_| "Int".into()));
        let operands = list(&|at| format!("%v{at} : $Int"));
        let cases = list(&|at| format!("case %v{at}: arm{at}"));
        let arms: String = (0..count).map(|at| format!("arm{at}:\n  unreachable\n")).collect();
        let body = format!(
            "entry(%all : $({types})):\n  ({values}) = destructure_tuple %all : $({types})\n  br next({operands})\n\
             next({}):\n  %t = tuple ({operands})\n  switch_value %p0 : $Int, {cases}, default arm0\n{arms}",
            list(&|at| format!("%p{at} : $Int")),
        );
        let printed = reprint(&in_function(&body), PrintOptions::default()).unwrap();
        assert!(printed.contains(&format!("case %{count}: bb{}, default bb2", count + 1)), "{printed}");
        assert!(error_in(&in_function(&body.replace(", default arm0", ", default arm0)"))).contains("expected"));
    }
    let unbalanced = format!("  odd (a{})))", ", (a".repeat(200));
    assert!(error_in(&in_function(&unbalanced)).contains("expected"));
}

#[test]
fn names_that_only_look_like_one_number_stay_apart() {
    let names = ["7", "07", "70000007", "700000007", "7_", "a_name_of_just_16", "a_name_of_just_16_", "größe"];
    let mut body: String = names.map(|name| format!("  %{name} = tuple ()\n")).concat();
    body += &format!("  odd {}\n  unreachable", names.map(|name| format!("%{name}")).join(", "));
    let printed = reprint(&in_function(&body), PrintOptions::default()).unwrap();
    assert!(printed.contains("odd %0, %1, %2, %3, %4, %5, %6, %7 "), "{printed}");
}

#[test]
fn a_string_that_goes_on_after_a_backslash_is_read_as_the_grammar_reads_it() {
    let source = "sil @f : $() -> () {\nbb0:\n  %0 = tuple ()\n  odd [a \"x\\\n   y\"] %0 : $()\n  return %0 : $()\n}\n";
    assert!(reprint(source, PrintOptions::default()).unwrap().contains("odd [a \"x\\ y\"] %0"));
}

#[test]
fn a_type_goes_on_after_an_attributes_arguments() {
    // The second one's first line is also a whole type: an attribute and an empty tuple.
    for attribute in ["@opened(\"A\", any P)", "@odd()"] {
        let print = |gap: &str| {
            let source = in_function(&format!("  %0 = alloc_stack ${attribute}{gap}Self\n  unreachable"));
            reprint(&source, PrintOptions::default()).unwrap()
        };
        assert_eq!(print("\n    "), print(" "));
        assert!(print(" ").contains(&format!("{attribute} Self")));
    }
}

#[test]
fn a_keyword_with_no_type_after_it_is_a_name() {
    for next in ["%0", "#A.b", "\"text\"", "= 1"] {
        let source = in_function(&format!("bb0(%0 : $Int):\n  frobnicate $isolated{next}\n  unreachable"));
        let printed = reprint(&source, PrintOptions::default()).unwrap();
        let spaced = source.replace("$isolated", "$isolated ");
        assert_eq!(reprint(&spaced, PrintOptions::default()).unwrap().replace(' ', ""), printed.replace(' ', ""));
    }
}

#[test]
fn a_labels_colon_may_stand_on_the_next_line() {
    let print = |body: &str| reprint(&in_function(body), PrintOptions::default()).unwrap();
    for label in ["bb0", "bb0(%0 : $Int)"] {
        assert_eq!(print(&format!("{label}\n:\n  unreachable")), print(&format!("{label}:\n  unreachable")));
    }
}
