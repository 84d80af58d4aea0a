//! Reading Swift declarations to their end, and what the names in them mean.

use sil_opt_rs::text::swift::imports_in;
use sil_opt_rs::typing::TypeOptions;

use crate::layouts::{ask, assert_layouts, fields};

fn plain() -> TypeOptions {
    TypeOptions::default()
}

/// The cases of `ty`, each with its payload.
fn cases(sil: &str, ty: &str) -> Option<String> {
    ask(sil, &plain(), ty, |types, ty| {
        let cases = types.cases(ty)?.iter().map(|case| match case.payload {
            Some(payload) => format!("{}({payload})", case.name),
            None => case.name.to_string(),
        });
        Some(cases.collect::<Vec<_>>().join("; "))
    })
}

#[test]
fn a_case_may_be_named_like_a_modifier() {
    for name in ["open", "final", "optional", "indirect", "actor"] {
        let sil = format!("enum E<T> {{ case closed, {name}(T) }}");
        assert_eq!(cases(&sil, "E<Int>").unwrap(), format!("closed; {name}(Int)"));
        let sil = format!("enum E {{ case a,\n {name}\n case b(Int) }}");
        assert_eq!(cases(&sil, "E").unwrap(), format!("a; {name}; b(Int)"));
    }
}

#[test]
fn one_keyword_may_declare_many_cases() {
    for (list, expected) in [
        ("a, b(Int), c(x: Int, y: [Int : Int])", Some("a; b(Int); c((x: Int, y: Dictionary<Int, Int>))")),
        ("a(x: Bool = 1 < 2), b", Some("a((x: Bool)); b")),
        ("a /* , b */, c", Some("a; c")),
        ("a, b(Int) -> Int", None),
    ] {
        assert_eq!(cases(&format!("enum E {{ case {list} }}"), "E").as_deref(), expected, "{list}");
    }
}

#[test]
fn a_word_modifies_only_the_declaration_that_it_starts() {
    let members = [
        "func f() -> weak",
        "func f() -> actor",
        "func f() -> any weak",
        "static var i = 1 + weak",
        "deinit",
    ];
    for member in members {
        let sil = format!("class C {{}}\nclass K {{ {member}\n @_hasStorage var c: C? {{ get set }} }}");
        assert_eq!(fields(&sil, &plain(), "K").unwrap(), "c: Optional<C>", "{member}");
    }
    let sil = "class open {}\nstruct S { var a: Int?\n weak var c: open? }";
    assert_layouts(sil, &plain(), &[("S", "address-only"), ("open", "reference")]);
}

#[test]
fn cases_that_are_not_read_to_their_end_are_unknown() {
    for body in ["case a, 1(Any)", "case a b(Any)", "case a\n open", "case a\n#if X\ncase b(Int)\n#endif"] {
        assert_eq!(cases(&format!("enum E {{ {body}\n}}"), "E"), None, "{body}");
    }
}

/// Asks with `interface` supplied as that of the module `Lib`.
fn with_interface(interface: &str, question: impl FnOnce(&TypeOptions)) {
    let folder = tempfile::tempdir().unwrap();
    let text = format!("import Swift\nfinal public class C {{}}\n{interface}\n");
    std::fs::write(folder.path().join("Lib.swiftinterface"), text).unwrap();
    question(&TypeOptions { imports: imports_in(folder.path()).unwrap().into_iter().collect(), ..plain() });
}

#[test]
fn properties_are_read_to_their_end_or_unknown() {
    let expected = [
        ("var a: Swift.Int, (b, c): (Lib.C, Swift.Int)", None),
        ("var a: Swift.Int = 1, (b, _) = (C(), 2)", None),
        ("var a: Swift.Int { didSet {} }, b: Lib.C", Some("a: Int; b: C")),
        ("var a: Swift.Int = [1]\n .count, b: Lib.C", Some("a: Int; b: C")),
    ];
    for (member, expected) in expected {
        with_interface(&format!("@frozen public struct S {{ public {member} }}"), |options| {
            assert_eq!(fields("import Lib", options, "S").as_deref(), expected, "{member}");
            assert_layouts("import Lib", options, &[("S", expected.map_or("unknown", |_| "loadable"))]);
        });
    }
}

const EXPRESSIONS: [&str; 20] = [
    r#""a\(f("(")) b""#,
    r#""\(d["{"]!)""#,
    r##"#"\"#"##,
    r##"#"a"b"#"##,
    r##"#"""#"##,
    r##"#"\#(f("}")) \("#"##,
    "\"\"\"\n :-( files/*.txt \\\"\"\" \"\n#else\nsil\n}\n\"\"\"",
    "#\"\"\"\n \"\"\" {\n\"\"\"#",
    r"/\(a/",
    r"/[)}]\//",
    r##"#/"[^"]*"/#"##,
    "#/a/*b/#",
    "#//#",
    "#/\n { \n/#",
    "`a ( b`()",
    "f(1, /) / (2)",
    "{ x /= { a/b }() }",
    "(a / b) / (c/d)/e",
    "1 /* ( \" */",
    "1 // ( \"\n",
];

#[test]
fn literals_hide_no_fields() {
    for expression in EXPRESSIONS {
        let declaration = format!(
            "@frozen public struct S {{\n var i: Int\n func f(_ x: X = {expression}) {{ {expression} }}
             static func /(a: S, b: S) -> S {{ a/b }}\n var j: Int = g({expression}), k: Int\n var c: C\n}}"
        );
        let expected = Some("i: Int; j: Int; k: Int; c: C");
        with_interface(&declaration, |options| {
            assert_eq!(fields("import Lib", options, "S").as_deref(), expected, "{expression}");
            let sil = format!("class C {{}}\n{declaration}");
            assert_eq!(fields(&sil, &plain(), "S").as_deref(), expected, "{expression}");
        });
    }
}

#[test]
fn a_declaration_with_a_stray_bracket_or_quote_is_unknown() {
    for member in ["func f(", "func f() { {", "func f() }", "func f(_: X = \"a)", "func f() /*", "@a("] {
        with_interface(&format!("@frozen public struct S {{\n {member}\n var c: Lib.C\n}}"), |options| {
            assert_layouts("import Lib", options, &[("S", "unknown")]);
        });
    }
}

#[test]
fn interpolations_nest_without_limit() {
    let literal = format!("{}1{}", "\"\\(".repeat(200_000), ")\"".repeat(200_000));
    let sil = format!("struct S {{\n func f(_: X = {literal})\n var i: Int\n}}");
    assert_eq!(fields(&sil, &plain(), "S").unwrap(), "i: Int");
}

/// Makes a text count as the compiler's output.
const PRINTED: &str = "import SwiftShims\nclass C {}\n";

const HOLDER: &str = "protocol P { associatedtype Index }
    struct G<T> where T : P { @_hasStorage var a: T.Index { get set } }\n";

fn table(head: &str, witness: &str) -> String {
    format!("\nsil_witness_table hidden {head} module main {{\n  associated_type Index: {witness}\n}}\n")
}

#[test]
fn the_table_of_a_superclass_beats_the_names_in_a_subclass() {
    let subclasses = [
        ("Sub", "class Sub : Base { enum Index { case x } }"),
        ("Sub", "class Sub : Base { typealias Index = Int }"),
        ("Sub<Int>", "class Sub<Index> : Base {}"),
    ];
    for (ty, subclass) in subclasses {
        let sil = format!("{PRINTED}{HOLDER}class Base : P {{}}\n{subclass}");
        assert_layouts(&sil, &plain(), &[(&format!("G<{ty}>"), "unknown")]);
        assert_eq!(fields(&(sil + &table("Base: P", "C")), &plain(), &format!("G<{ty}>")).unwrap(), "a: C");
    }
}

#[test]
fn conformances_that_disagree_give_no_associated_type() {
    let with = |head, witness| format!("{PRINTED}{HOLDER}{}", table(head, witness));
    let expected = [("G<Range<Int>>", "unknown"), ("G<Array<C>>", "trivial")];
    assert_layouts(&with("<Bound> Range<Bound>: P", "C"), &plain(), &expected);
    assert_layouts(&with("<Bound> Range<Bound>: P", "Bound"), &plain(), &[("G<Range<Int>>", "trivial")]);
    with_interface("extension Swift.Range : Lib.Q { public typealias Index = Lib.C }", |options| {
        assert_layouts(&format!("import Lib\n{HOLDER}"), options, &[("G<Range<Int>>", "unknown")]);
    });
}

#[test]
fn a_parameter_is_no_witness_for_a_conformance_in_another_file() {
    let sil = format!("{PRINTED}{HOLDER}struct S<Index> {{}}");
    assert_layouts(&sil, &plain(), &[("G<S<Int>>", "unknown")]);
    assert_layouts(&(sil + &table("<Index> S<Index>: P", "Index")), &plain(), &[("G<S<Int>>", "trivial")]);
}

#[test]
fn an_interface_extends_types_under_their_modules() {
    let interface = "import Other
        @frozen public struct B<T> : ~Swift.Copyable where T : ~Copyable { public var t: T }
        extension Lib.B : Swift.Copyable where T : Swift.Copyable {}
        @frozen public struct S<Index> {}
        extension Lib.S : Lib.Q { public typealias Index = Lib.C }
        extension Lib.S { @frozen public struct Inner { public var i: Swift.Int } }
        extension Other.S { @frozen public struct Foreign {} }";
    let expected = [
        ("B<Int>", "trivial"),
        ("G<S<Int>>", "loadable"),
        ("S<C>.Inner", "trivial"),
        ("S<C>.Foreign", "unknown"),
    ];
    with_interface(interface, |options| assert_layouts(&format!("import Lib\n{HOLDER}"), options, &expected));
}

#[test]
fn a_property_of_opaque_type_is_unknown() {
    for ty in ["some Equatable", "[some Equatable]", "(some Equatable)?"] {
        let sil = format!("struct S {{ var x: {ty} = 1 }}");
        assert_eq!(fields(&sil, &plain(), "S"), None, "{ty}");
        assert_layouts(&sil, &plain(), &[("S", "unknown")]);
    }
}

#[test]
fn a_nested_type_has_the_requirements_of_its_extension() {
    let sil = "class C {}\nstruct G<T> {}
        extension G where T : AnyObject { struct Bound { var f: () -> T; struct Inner { var f: () -> T } } }
        extension G { struct Free { var f: () -> T } }";
    let bound =
        "f: @callee_guaranteed @substituted <τ_0_0 where τ_0_0 : AnyObject> () -> @owned τ_0_0 for <C>";
    assert_eq!(fields(sil, &plain(), "G<C>.Bound").unwrap(), bound);
    assert_eq!(fields(sil, &plain(), "G<C>.Bound.Inner").unwrap(), bound);
    let free = "f: @callee_guaranteed @substituted <τ_0_0> () -> @out τ_0_0 for <C>";
    assert_eq!(fields(sil, &plain(), "G<C>.Free").unwrap(), free);
}

#[test]
fn a_printed_name_that_a_parameter_may_hide_is_unknown() {
    let sil = format!(
        "{PRINTED}struct Value {{ @_hasStorage var c: C {{ get set }} }}
        struct Hides<Value> {{ @_hasStorage var x: Value? {{ get set }} }}
        struct Unused<Value> {{ @_hasStorage var x: Int {{ get set }} }}
        struct Outer<T> {{ struct Inner<T> {{ @_hasStorage var t: T {{ get set }} }} }}
        struct Library<Duration> {{ @_hasStorage var x: Duration {{ get set }} }}
        struct Applied<Array> {{ @_hasStorage var x: Array<Int> {{ get set }} }}"
    );
    let expected = [
        ("Hides<Int>", "unknown"),
        ("Unused<C>", "trivial"),
        ("Outer<C>.Inner<Int>", "unknown"),
        ("Library<C>", "loadable"),
        ("Applied<Int>", "loadable"),
    ];
    assert_layouts(&sil, &plain(), &expected);
    let written = "class Value {}\nstruct Hides<Value> { var x: Value }";
    assert_layouts(written, &plain(), &[("Hides<Int>", "trivial")]);
}

#[test]
fn a_field_named_like_a_special_member_is_referred_to_in_backticks() {
    let declaration = "struct S { var `init`, `deinit`, `subscript`, `a b`, `static`: Int }";
    let references = |sil: &str| {
        ask(sil, &plain(), "S", |types, ty| {
            let fields = types.fields(ty).unwrap().iter();
            fields.map(|it| it.reference.unwrap().to_string()).collect::<Vec<_>>().join(" ")
        })
    };
    assert_eq!(references(declaration), "S.`init` S.`deinit` S.`subscript` S.`a b` S.static");
    let printed = "sil @f : $@convention(thin) (S) -> Int {
        bb0(%0 : $S):
          %1 = struct_extract %0 : $S, #S.init
          return %1 : $Int
        }";
    assert!(references(&format!("{declaration}\n{printed}")).starts_with("S.init S.`deinit`"));
}

#[test]
fn a_name_is_unknown_if_a_type_and_its_module_both_have_it() {
    let interface = "@frozen public struct Lib { @frozen public struct V { public var i: Swift.Int } }
        @frozen public struct V { public var c: Lib.C }
        @frozen public struct S { public var v: Lib.V }";
    with_interface(interface, |options| {
        assert_layouts("import Lib", options, &[("S", "unknown"), ("V", "loadable")]);
    });
}
