//! Layouts, members, and where declarations come from.

use std::fmt::Write;

use sil_opt_rs::ir::WrittenType;
use sil_opt_rs::ir::types::Type;
use sil_opt_rs::text::swift::imports_in;
use sil_opt_rs::text::{STACK_SIZE, read_one};
use sil_opt_rs::typing::{FunctionTypes, Import, Layout, ModuleTypes, TypeOptions};

const LINUX: &str = "x86_64-unknown-linux-gnu";

fn on(target: &str) -> TypeOptions {
    TypeOptions { target: Some(target.to_owned()), ..TypeOptions::default() }
}

/// Asks about `ty` inside the last function of `sil`, or outside any if there is none.
pub(crate) fn ask<T>(sil: &str, options: &TypeOptions, ty: &str, question: impl Fn(FunctionTypes<'_>, Type) -> T) -> T {
    let module = read_one(&format!("import Builtin\nimport Swift\n{sil}\n")).unwrap();
    let all = ModuleTypes::new(&module, options);
    let types = module.functions().last().map_or(all.global(), |function| all.of(function));
    question(types, types.resolve(WrittenType::spelled(ty)).unwrap())
}

fn describe(layout: Layout) -> String {
    let kind = match (layout.trivial, layout.loadable) {
        (Some(true), Some(true)) => "trivial",
        _ if layout.is_reference() => "reference",
        (Some(false), Some(true)) => "loadable",
        (_, Some(false)) => "address-only",
        (Some(false), None) => "non-trivial",
        _ => "unknown",
    };
    let noncopyable = if layout.is_noncopyable() { " noncopyable" } else { "" };
    format!("{kind}{noncopyable}{}", if layout.deinit_inside == Some(true) { " deinit" } else { "" })
}

#[track_caller]
pub(crate) fn assert_layouts(sil: &str, options: &TypeOptions, expected: &[(&str, &str)]) {
    for (ty, expected) in expected {
        assert_eq!(ask(sil, options, ty, |types, ty| describe(types.layout(ty))), *expected, "{ty}");
    }
}

pub(crate) fn fields(sil: &str, options: &TypeOptions, ty: &str) -> Option<String> {
    ask(sil, options, ty, |types, ty| {
        let fields: Vec<_> = types.fields(ty)?.iter().map(|it| format!("{}: {}", it.name, it.ty)).collect();
        Some(fields.join("; "))
    })
}

#[test]
fn layouts_follow_fields_cases_and_arguments() {
    let sil = "class C {}
        protocol P {}
        protocol Bound : AnyObject {}
        struct Pair<A, B> { var a: A; let b: B; var computed: C { get }; static var shared: C }
        struct Weak { weak var c: C? }
        struct Unowned { unowned var c: C }
        struct Unsafe { unowned(unsafe) var c: C }
        indirect enum List<T> { case end, more(T, List<T>) }
        enum Shape { case dot, line(Int), named(name: String) }
        struct File : ~Copyable { var fd = 0; deinit }
        struct Token : ~Copyable { var a, b: Int }
        struct Holder : ~Copyable { var file: File? }
        struct Lazy { lazy var c = 0 }";
    let expected = [
        ("Pair<Int, Double?>", "trivial"),
        ("Pair<Int, C>", "loadable"),
        ("Pair<Int, any P>", "address-only"),
        ("Pair<Int, Missing>", "unknown"),
        ("Pair<C, Missing>", "non-trivial"),
        ("Pair<Any, Missing>", "address-only"),
        ("UnsafePointer<Missing>", "trivial"),
        ("Weak", "address-only"),
        ("Unowned", "loadable"),
        ("Unsafe", "trivial"),
        ("List<Any>", "loadable"),
        ("Shape", "loadable"),
        ("any Bound", "reference"),
        ("any Error", "reference"),
        ("any Missing", "non-trivial"),
        ("File", "loadable noncopyable deinit"),
        ("Token", "loadable noncopyable"),
        ("Holder", "loadable noncopyable deinit"),
        ("Optional<Token>", "loadable noncopyable"),
        ("Lazy", "unknown"),
        ("Mirror", "address-only"),
        ("Span<Int>", "loadable"),
        ("Task<Int, Never>", "loadable"),
        ("_ArrayBody", "trivial"),
        ("@convention(thin) () -> ()", "trivial"),
        ("() -> ()", "reference"),
    ];
    assert_layouts(sil, &TypeOptions::default(), &expected);
}

#[test]
fn the_layout_of_a_parameter_depends_on_the_signature() {
    let sil = "class C {}
        protocol Owner { associatedtype Pet : AnyObject; associatedtype Name }
        sil @f : $@convention(thin) <T, U : C, O : Owner, N : ~Copyable, X : Missing, S : Collection \
            where O.Name == Int, S.Iterator.Element == O.Pet> () -> ()";
    let expected = [
        ("T", "address-only"),
        ("U", "reference"),
        ("O.Pet", "reference"),
        ("O.Name", "trivial"),
        ("N", "address-only noncopyable"),
        ("X", "unknown"),
        ("S.SubSequence.Element", "reference"),
        ("S.Index", "address-only"),
    ];
    assert_layouts(sil, &TypeOptions::default(), &expected);
    for (written, reduced) in [("S.SubSequence.Indices.Element", "S.Index"), ("S.Element", "O.Pet")] {
        assert_eq!(ask(sil, &TypeOptions::default(), written, |_, ty| ty.to_string()), reduced);
    }
}

/// Each expected type is what `swiftc -emit-silgen` gives the field.
#[test]
fn stored_functions_and_metatypes_keep_the_representation_of_their_declaration() {
    let plain = "@callee_guaranteed";
    let generic = "@callee_guaranteed @substituted";
    for (declared, argument, lowered) in [
        (
            "(String, (Int, Any)) -> String",
            "Int",
            format!("{plain} (@guaranteed String, Int, @in_guaranteed Any) -> @owned String"),
        ),
        (
            "@MainActor (() -> Int) throws -> ()",
            "Int",
            format!("{plain} (@guaranteed @noescape {plain} () -> Int) -> @error any Error"),
        ),
        (
            "(inout T) -> [T]",
            "Int",
            format!("{generic} <τ_0_0, τ_0_1> (@inout τ_0_0) -> @owned Array<τ_0_1> for <Int, Int>"),
        ),
        ("(T...) -> ()", "Int", format!("{generic} <τ_0_0> (@guaranteed Array<τ_0_0>) -> () for <Int>")),
        (
            "T",
            "(Int) -> ()",
            format!("{generic} <τ_0_0, τ_0_1> (@in_guaranteed τ_0_0) -> @out τ_0_1 for <Int, ()>"),
        ),
        ("(sending T) -> ()", "Int", format!("{generic} <τ_0_0> (@sil_sending @in τ_0_0) -> () for <Int>")),
        ("T", "Int.Type", "@thick Int.Type".to_owned()),
        ("Int.Type?", "Int", "Optional<@thin Int.Type>".to_owned()),
    ] {
        let sil = format!("struct S<T> {{ var f: {declared} }}");
        assert_eq!(fields(&sil, &on(LINUX), &format!("S<{argument}>")), Some(format!("f: {lowered}")));
    }
}

#[test]
fn a_class_has_the_fields_of_its_superclasses_first() {
    let sil = "class Base<T> { var item: T }
        final class Derived : Base<[Int]> { let count: Int }
        class Foreign : NSObject { var count: Int }";
    assert_eq!(fields(sil, &on(LINUX), "Derived").unwrap(), "item: Array<Int>; count: Int");
    assert_eq!(fields(sil, &on(LINUX), "Foreign"), None);
    let facts = |class| ask(sil, &on(LINUX), class, |types, ty| types.class_facts(ty).unwrap());
    assert_eq!((facts("Derived").is_final, facts("Derived").objc), (true, Some(false)));
    assert_eq!((facts("Foreign").is_final, facts("Foreign").objc), (false, None));
}

#[test]
fn the_target_decides_what_an_array_and_an_int_hold() {
    let array = |options: &TypeOptions| fields("", options, "Array<Int>");
    assert_eq!(array(&on(LINUX)).unwrap(), "_buffer: _ContiguousArrayBuffer<Int>");
    assert_eq!(array(&on("arm64-apple-macosx15.0")).unwrap(), "_buffer: _ArrayBuffer<Int>");
    assert_eq!(array(&TypeOptions::default()), None);
    assert_layouts("", &TypeOptions::default(), &[("Array<Int>", "loadable"), ("Set<Int>", "loadable")]);
    assert_eq!(fields("", &on("armv7em-none-none-eabi"), "Int").unwrap(), "_value: Builtin.Int32");
    assert_eq!(fields("", &on(LINUX), "Int").unwrap(), "_value: Builtin.Int64");
    assert_layouts("", &on(LINUX), &[("@sil_unowned AnyObject", "loadable")]);
    assert_layouts("", &on("arm64-apple-ios18.0"), &[("@sil_unowned AnyObject", "address-only")]);
}

#[test]
fn a_type_is_noncopyable_however_that_is_spelled() {
    let sil = "struct File : ~Copyable { var fd = 0; deinit }
        enum Maybe<T> where T : ~Copyable { case none, some(T) }
        extension Maybe : Copyable where T : Copyable {}
        struct Enclosed : ~(Copyable) { var file: File }";
    let expected = [
        ("Maybe<File>", "loadable noncopyable deinit"),
        ("Maybe<Int>", "trivial"),
        ("Result<File, Never>", "loadable noncopyable deinit"),
        ("Result<Int, Never>", "trivial"),
        ("Enclosed", "loadable noncopyable deinit"),
    ];
    assert_layouts(sil, &on(LINUX), &expected);
}

#[test]
fn a_typealias_may_take_copying_away_or_give_it_back() {
    let sil = "typealias Unique = ~Copyable
        typealias Shared = Copyable
        typealias Local = ~Escapable
        struct Token : Unique { var id: Int }
        struct Inverted : ~Shared { var id: Int }
        struct View : Local { var id: Int }
        struct File : Unique { var fd: Int; deinit }
        struct Box<T : Unique> : ~Copyable { var value: T }
        extension Box : Shared where T : Shared {}
        struct Handle<T : Unique> : ~Copyable { var fd: Int }
        extension Handle : Copyable where T : Unique {}
        sil @f : $@convention(thin) <T where T : Unique> (@in T) -> ()";
    let expected = [
        ("Token", "unknown"),
        ("Inverted", "unknown"),
        ("View", "unknown"),
        ("File", "loadable noncopyable deinit"),
        ("Box<File>", "loadable noncopyable deinit"),
        ("Box<Int>", "trivial"),
        ("Handle<File>", "trivial"),
        ("T", "address-only noncopyable"),
        ("any Unique", "address-only noncopyable"),
    ];
    assert_layouts(sil, &on(LINUX), &expected);
}

#[test]
fn parameters_that_are_equal_share_their_constraints() {
    let sil = "class C {}
        sil @f : $@convention(thin) <A, B, D, E where D == B, D : AnyObject, E : C> () -> ()";
    let expected = [("A", "address-only"), ("B", "reference"), ("D", "reference"), ("E", "reference")];
    assert_layouts(sil, &on(LINUX), &expected);
}

#[test]
fn a_superclass_may_be_a_part_of_a_composition() {
    let sil = "protocol P {}
        protocol Q {}
        class Base<T> {}
        typealias Both<T> = P & Base<T>
        class Direct : Base<Int> & P {}
        class Aliased<T> : Both<T?> {}
        class Foreign : P & Missing {}
        class Root : P & Q {}";
    let superclass = |ty| ask(sil, &on(LINUX), ty, |types, ty| types.superclass(ty).map(|it| it.to_string()));
    assert_eq!(superclass("Direct").unwrap(), "Base<Int>");
    assert_eq!(superclass("Aliased<Int>").unwrap(), "Base<Optional<Int>>");
    assert_eq!(superclass("Foreign").unwrap(), "Missing");
    assert_eq!(superclass("Root"), None);
}

#[test]
fn a_name_is_unknown_if_it_is_declared_twice_or_contradicted() {
    let sil = "private struct Twin { var a: Int }
        private class Twin {}
        struct Bool { var hides: Any }
        struct Node { var also_local: Int }
        sil @$s4main5localSiyF4NodeL_VADycfC : $@convention(method) (@thin Node.Type) -> @owned Node
        struct Range { var told_apart_by_arity: Any }
        sil @f : $@convention(thin) (Double) -> () {
        bb0(%0 : $Double):
          %1 = struct_extract %0, #Double._newField
          unreachable
        }";
    let expected = [
        ("Twin", "unknown"),
        ("Node", "unknown"),
        ("Bool", "address-only"),
        ("Range<Int>", "trivial"),
        ("Double", "unknown"),
        ("Float", "trivial"),
    ];
    assert_layouts(sil, &on(LINUX), &expected);
    let names = ask(sil, &on(LINUX), "(Twin?, Double, [Missing])", |types, ty| types.unknown_names(ty));
    assert_eq!(names, ["Double", "Twin"]);
}

#[test]
fn a_name_is_unknown_if_the_symbols_show_a_second_type_behind_it() {
    let sil = "import SwiftShims
        struct Character { @_hasStorage var level: Int { get set } }
        struct Hasher { @_hasStorage var state: Int { get set } }
        sil @$sSJ7isASCIISbvg : $@convention(method) (@guaranteed Character) -> Bool
        sil @$s4main4waityyAA8DurationVF : $@convention(thin) (@guaranteed Duration) -> ()";
    let expected =
        [("Character", "unknown"), ("Duration", "unknown"), ("Hasher", "trivial"), ("Int8", "trivial")];
    assert_layouts(sil, &on(LINUX), &expected);
}

#[test]
fn a_namesake_needs_no_import_and_no_function() {
    let list = "\n// Mappings from '#fileID' to '#filePath':\n//   'App/a.swift' => 'a.swift'";
    let layout = |symbols: &str, rest: &str, ty: &str| {
        let sil = format!(
            "import SwiftShims
            struct Point {{ @_hasStorage var x: Int {{ get set }} }}
            extension String {{ struct Tag {{ @_hasStorage var x: Int {{ get set }} }} }}
            {symbols}{rest}"
        );
        ask(&sil, &on(LINUX), ty, |types, ty| describe(types.layout(ty)))
    };
    let own = "sil_global @$s3App1aAA5PointVvp : $Point\nsil_global @$s3App1bSSAAE3TagVvp : $String.Tag\n";
    let other = "sil_global @$s3App1c3Lib5PointVvp : $Point\nsil_global @$s3App1dSS3LibE3TagVvp : $String.Tag\n";
    let (both, import) = ([own, other].concat(), "import Umbrella");
    for ty in ["Point", "String.Tag"] {
        assert_eq!([layout(own, list, ty), layout(own, import, ty), layout(&both, "", ty)], ["trivial"; 3], "{ty}");
        assert_eq!([layout(other, list, ty), layout(&both, import, ty)], ["unknown"; 2], "{ty}");
    }
    assert_eq!(layout("sil_global @$s3App1eSo6Hasheravp : $Hasher\n", list, "Hasher"), "unknown");
}

#[test]
fn a_supplied_name_is_unknown_if_the_symbols_give_it_to_another_module() {
    let folder = tempfile::tempdir().unwrap();
    let geo = "struct Point { var x: Int }\nstruct Size { var x: Int }\nsil @f : $@convention(thin) () -> ()\n
// Mappings from '#fileID' to '#filePath':\n//   'Geo/a.swift' => 'a.swift'\n";
    std::fs::write(folder.path().join("a.sil"), geo).unwrap();
    let imports = imports_in(folder.path()).unwrap().into_iter().collect();
    let sil = "import Geo\nimport Lib
        sil @$s3App3putyy3Lib5PointV_3Geo4SizeVtF : $@convention(thin) (@guaranteed Point, Size) -> ()";
    let options = TypeOptions { imports, ..TypeOptions::default() };
    assert_layouts(sil, &options, &[("Point", "unknown"), ("Size", "trivial")]);
}

#[test]
fn a_name_is_unknown_if_a_module_that_is_imported_and_supplied_has_it_too() {
    let folder = tempfile::tempdir().unwrap();
    for (module, name) in [("Lib", "Point"), ("Unused", "Size")] {
        let interface = format!("@frozen public struct {name} {{ public var owner: AnyObject }}\n");
        std::fs::write(folder.path().join(format!("{module}.swiftinterface")), interface).unwrap();
    }
    let imports = imports_in(folder.path()).unwrap().into_iter().collect();
    let sil = "import SwiftShims\nimport Lib
        struct Point { @_hasStorage var x: Int { get set } }
        struct Size { @_hasStorage var width: Int { get set } }";
    let options = TypeOptions { imports, ..TypeOptions::default() };
    assert_layouts(sil, &options, &[("Point", "unknown"), ("Size", "trivial")]);
}

#[test]
fn resilient_layouts_are_hidden_from_inlinable_code() {
    let sil = |attribute| {
        format!(
            "public struct Open {{ var a: Int }}
            @frozen public struct Frozen {{ var a: Int }}
            sil {attribute} @f : $@convention(thin) () -> ()"
        )
    };
    let options = TypeOptions { library_evolution: true, ..TypeOptions::default() };
    assert_layouts(&sil("[serialized]"), &options, &[("Open", "address-only"), ("Frozen", "trivial")]);
    assert_layouts(&sil(""), &options, &[("Open", "trivial")]);

    let shown = "import SwiftShims
        public struct Open { @_hasStorage var a: Int { get set } }
        sil @get : $@convention(method) (@in_guaranteed Open) -> Int
        sil [serialized] @f : $@convention(thin) () -> () {
        bb0:
          unreachable
        }";
    assert_layouts(shown, &TypeOptions::default(), &[("Open", "address-only")]);
}

#[test]
fn siblings_supply_what_they_agree_on() {
    let sibling = |text: &str| Import::new(read_one(text).unwrap().declarations);
    let imports = [
        sibling(
            "struct Same { var a: Int }\nstruct Differs { var a: Int }\nstruct Own {}\nstruct String {}\n",
        ),
        sibling(
            "struct Same { var a: Int }\nstruct Differs { var a: Any }\nextension Own { class Inner {} }\n",
        ),
    ];
    let options = TypeOptions { imports: imports.into_iter().collect(), ..TypeOptions::default() };
    let expected =
        [("Same", "trivial"), ("Differs", "unknown"), ("Own", "address-only"), ("String", "unknown")];
    assert_layouts("struct Own { var a: Any }", &options, &expected);
}

#[test]
fn siblings_that_repeat_a_declaration_still_add_to_it() {
    const BOX: &str = "struct Wrap<T : ~Copyable> : ~Copyable { var a: T }\n";
    let extended = format!("{BOX}extension Wrap : Copyable where T : Copyable {{}}\n");
    let is_copyable = |texts: &[&str]| {
        let imports = texts.iter().map(|text| Import::new(read_one(text).unwrap().declarations)).collect();
        let types = ModuleTypes::new(&read_one("").unwrap(), &TypeOptions { imports, ..TypeOptions::default() });
        let ty = types.global().resolve(WrittenType::spelled("Wrap<Int>")).unwrap();
        types.global().layout(ty).copyable
    };
    assert_eq!(is_copyable(&[BOX, BOX]), Some(false));
    assert_eq!(is_copyable(&[BOX, BOX, &extended]), Some(true));
}

#[test]
fn a_folder_supplies_interfaces_and_sil() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write(
        "Geo.swiftinterface",
        "// swift-module-flags: -enable-library-evolution -module-name Geo
        import Swift
        #if compiler(>=5.3) && $Feature
        @frozen public struct Point { public var x: Geo.Unit
          @inlinable public var text: Swift.String { get { \"}\" } }
        }
        #else
        public struct Point {}
        #endif
        public typealias Unit = Swift.Double
        public struct Path { public init() }",
    );
    write("Plain.sil", "struct Size { var width: Int }\n");
    write(
        "Evolving.sil",
        "struct Date { var time: Int }\nsil @time : $@convention(method) (@in_guaranteed Date) -> Int\n",
    );
    write("Broken.sil", "sil @");
    let imports = imports_in(folder.path()).unwrap().into_iter().collect();
    let expected =
        [("Point", "trivial"), ("Path", "address-only"), ("Size", "trivial"), ("Date", "address-only")];
    assert_layouts("import Geo", &TypeOptions { imports, ..TypeOptions::default() }, &expected);
}

#[test]
fn an_imports_bodies_count_towards_its_resilience() {
    let layout_with = |owner: &str, body: &str| {
        let library = format!(
            "sil_stage canonical\n\nimport Builtin\nimport Swift\nimport SwiftShims\n
public struct Holder {{
  @_hasStorage {owner} {{ get }}
  @_hasStorage var items: [Int] {{ get set }}
}}\n
public struct Plain {{
  @_hasStorage public var a: Int {{ get set }}
}}\n
// Holder.m()
sil @m : $@convention(method) (@in_guaranteed Holder) -> () {{
bb0(%0 : $*Holder):
  %1 = struct_element_addr %0 : $*Holder, #Holder.items
  %2 = struct_element_addr %1 : $*Array<Int>, #Array._buffer
{body}  unreachable
}} // end sil function 'm'\n"
        );
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("Lib.sil"), library).unwrap();
        let imports = imports_in(folder.path()).unwrap().into_iter().collect();
        let options = TypeOptions { imports, ..TypeOptions::default() };
        ask("import Lib", &options, "Plain", |types, ty| describe(types.layout(ty)))
    };
    // An unowned reference is loadable only without Objective-C, which a native array shows.
    let unowned = "unowned let owner: @sil_unowned AnyObject";
    let native = "  %3 = struct_element_addr %2 : $*_ContiguousArrayBuffer<Int>, #_ContiguousArrayBuffer._storage\n";
    assert_eq!(layout_with(unowned, native), "address-only");
    assert_eq!(layout_with(unowned, ""), "trivial");
    // A field that is not declared may be why the struct is passed in memory.
    let undeclared = "  %3 = struct_element_addr %0, #Holder.hidden\n";
    assert_eq!(layout_with("let owner: Int", ""), "address-only");
    assert_eq!(layout_with("let owner: Int", undeclared), "trivial");
}

#[test]
fn cyclic_declarations_are_unknown_and_long_chains_are_not() {
    let check = || {
        let sil = "struct Direct { var next: Direct? }
            struct Growing<T> { var a: Growing<[T]>; var b: Growing<T?> }
            typealias Ping = [Pong]
            typealias Pong = [Ping]
            class Egg : Hen {}
            class Hen : Egg {}
            protocol Loop : Loop { associatedtype A : Loop where A.A == [A] }
            struct Selfish : Loop { typealias A = Selfish.A.A; var a: A }";
        let unknown = ["Direct", "Growing<Int>", "Ping", "Selfish"].map(|ty| (ty, "unknown"));
        assert_layouts(sil, &on(LINUX), &unknown);
        assert_layouts(sil, &on(LINUX), &[("Egg", "reference"), ("any Loop", "address-only")]);
        assert_eq!(fields(sil, &on(LINUX), "Egg"), None);

        let mut chain = "struct S0 { var a: AnyObject }\n".to_owned();
        (1..=3000).for_each(|n| writeln!(chain, "struct S{n} {{ var a, b: S{} }}", n - 1).unwrap());
        let layout = ask(&chain, &on(LINUX), "S3000", |types, ty| types.layout(ty));
        assert_eq!((describe(layout).as_str(), layout.leaves), ("loadable", Some(u32::MAX)));
        let deep = format!("{}Int{}", "Optional<".repeat(10_000), ">".repeat(10_000));
        assert_layouts(&format!("struct Deep {{ var a: {deep} }}"), &on(LINUX), &[("Deep", "trivial")]);
    };
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(check).unwrap().join().unwrap();
}
