//! Parsing types, and printing them as the compiler does.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use sil_opt_rs::ir::WrittenType;
use sil_opt_rs::ir::types::MAX_TYPE_DEPTH;
use sil_opt_rs::text::swift::parse_type;
use sil_opt_rs::text::{STACK_SIZE, read_one};
use sil_opt_rs::typing::{ModuleTypes, TypeOptions};

const DECLARATIONS: &str = "import Swift
protocol P { associatedtype A }
protocol Q : class {}
class C {}
struct Row<each T> {}
struct `Odd Name` {}
struct Outer<T> { struct Inner<U> {}; typealias Pair = (T, T) }
typealias Both = Q & P
typealias Table<V> = [String : V]
";

fn respell(text: &str) -> String {
    let module = read_one(DECLARATIONS).unwrap();
    let types = ModuleTypes::new(&module, &TypeOptions::default());
    types.global().resolve(WrittenType::spelled(text)).map_or("?".to_owned(), |ty| ty.to_string())
}

#[test]
fn the_compilers_spellings_print_back_unchanged() {
    for text in [
        "*Optional<@thick any P.Type>",
        "@thin (any P).Type",
        "@thin (any AnyObject).Type",
        "@thick any Any.Type",
        "@thick @dynamic_self C.Type",
        "(x: Int, y: (Builtin.Int1, ()))",
        "*@sil_weak Optional<C>",
        "any Collection<Int>",
        "Array<(inout Int, @escaping () -> ()) async throws -> Int>",
        "Outer<Int>.Inner<String>",
        "Row<Int, String>",
        "`Odd Name`",
        "Builtin.FixedArray<4, Int>",
        "*Pack{Int, @thick C.Type}",
        "{ var Int, let C }",
        "<τ_0_0 where τ_0_0 : P> { var τ_0_0.A } <Unknown>",
        "<let τ_0_0 : Int> { let InlineArray<τ_0_0, Int> } <3>",
        r#"*@opened("00000000-0000-0000-0000-000000000001", any P) Self.A"#,
        r#"@_opaqueReturnTypeOf("$s4main1fQryF", 0) __<Int>"#,
        "@convention(thin) <τ_0_0 where τ_0_0 : P><τ_1_0 where τ_1_0 == τ_0_0.A> (@in τ_0_0) -> @out τ_1_0",
        "@yield_once @convention(witness_method: P) (@inout Int) -> @yields @inout Int",
        "@isolated(any) @Sendable @async @callee_guaranteed () -> (@owned String, @error any Error)",
        "@callee_guaranteed @substituted <τ_0_0> () -> (@owned @callee_guaranteed () -> @out τ_0_0) for <Int>",
        "@convention(method) (@guaranteed C) -> @lifetime(borrow 0) @owned Span<Int>",
        "NotDeclared<Int>.Member",
    ] {
        assert_eq!(respell(text), text);
    }
}

#[test]
fn other_spellings_become_the_compilers() {
    for (written, printed) in [
        ("Swift.Int?", "Optional<Int>"),
        ("P", "any P"),
        ("Q", "any Q"),
        ("Both", "any P & Q"),
        ("@thick P.Type", "@thick any P.Type"),
        ("@thin P.Protocol", "@thin (any P).Type"),
        ("Table<[Void]>", "Dictionary<String, Array<()>>"),
        ("Outer<C>.Pair", "(C, C)"),
        ("Array<Int>.SubSequence.Iterator", "IndexingIterator<ArraySlice<Int>>"),
        ("((Int))", "Int"),
        (
            "@callee_guaranteed @noescape(Int) -> @owned(C, C)",
            "@noescape @callee_guaranteed (Int) -> @owned (C, C)",
        ),
        (
            "@convention (thin) <T : P> (@in T /* self */) -> ()",
            "@convention(thin) <τ_0_0 where τ_0_0 : P> (@in τ_0_0) -> ()",
        ),
    ] {
        assert_eq!(respell(written), printed);
    }
}

#[test]
fn a_malformed_type_is_refused_where_it_goes_wrong() {
    for (text, offset) in [("Array<Int,>", 10), ("(Int) -> ", 9), ("(Int, *Int)", 6), ("", 0)] {
        assert_eq!(parse_type(text).unwrap_err().offset, offset, "{text}");
    }
}

#[test]
fn a_type_that_is_read_in_brackets_is_read_without_them() {
    let is_read = |ty: &str| read_one(&format!("sil_global @g : ${ty}\n")).is_ok();
    for ty in ["@_Concurrency.MainActor () -> ()", "() -> @a.b X", "@a(x) ~X", "@a(x) [X]"] {
        assert!(is_read(&format!("({ty})")) && is_read(ty), "{ty}");
    }
    for ty in ["@1a X", "@$a X", "@a.1 X", "@a(x) {var X}", "@a(x) -1", "@a(x) $X"] {
        assert!(!is_read(&format!("({ty})")), "{ty}");
    }
}

#[test]
fn deep_types_are_read_up_to_the_limit() {
    let check = || {
        let nested =
            |open: &str, close: &str, depth| format!("{}C{}", open.repeat(depth), close.repeat(depth));
        for (open, close) in [("Optional<", ">"), ("(Int, ", ")"), ("@callee_guaranteed () -> @owned ", "")] {
            let text = nested(open, close, 10_000);
            assert!(respell(&text) == text, "{open}");
        }
        for (open, close) in [("(", ")"), ("() -> ", ""), ("", "?"), ("@owned ", "")] {
            let error = parse_type(&nested(open, close, MAX_TYPE_DEPTH + 1)).unwrap_err();
            assert!(error.message.contains("nested more than"), "{open}");
        }
    };
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(check).unwrap().join().unwrap();
}

/// Types, and near misses, out of everything that cutting a type into pieces must get right.
fn type_text() -> impl Strategy<Value = String> {
    const SHAPES: [&str; 36] = [
        "@yields @inout #",
        "@sil_weak #",
        "inout #",
        "[# : #]?",
        "[#]?",
        "(#)?",
        "@opened(\"a\", #) #",
        "@thick @opened(\"a\", any #) Self.Type",
        "@opened(1, #) Self",
        "@_opaqueReturnTypeOf(\"f\", 0) __<#>",
        "@thin #",
        "{ let # }",
        "<T><U where U : #, T == #> @substituted <V> (#) -> # for <#>",
        "A<#>.Protocol",
        "A<#> <T> (#) -> #",
        "(_: #>",
        "A<#>",
        "A<#, #>.B<#>",
        "(#)",
        "(#, #)",
        "(x: #, #)",
        "(#) -> #",
        "(#, #) throws(#) -> #",
        "#?",
        "[#]",
        "#.Type",
        "# & #",
        "@owned #",
        "any #",
        "*#",
        "<#, #>",
        "<T where T == #> { var # } <#>",
        "@convention(thin) <T where T : #> (#) -> #",
        "@callee_owned @substituted <T> (#) -> # for <#>",
        "@opened(\"a,)\", #) Self",
        "@convention (c) (#) -> #",
    ];
    let short = prop::sample::select(&["Int", "()", "τ_0_0.A", "3"]).prop_map(str::to_owned);
    let leaf = prop::strategy::Union::new_weighted(vec![(5, short.boxed()), (1, Just("Long".repeat(60)).boxed())]);
    leaf.prop_recursive(3, 24, 4, |inner| {
        (prop::sample::select(&SHAPES), prop::collection::vec(inner, 4)).prop_map(|(shape, parts)| {
            parts.iter().fold(shape.to_owned(), |text, part| text.replacen('#', part, 1))
        })
    })
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    /// A comment makes the parser take a type whole.
    #[test]
    fn parsing_in_pieces_agrees_with_parsing_whole(text in type_text()) {
        prop_assert_eq!(parse_type(&text).ok(), parse_type(&format!("{text} /**/")).ok());
    }
}
