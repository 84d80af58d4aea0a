use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Projection::*;
use super::*;

fn path(text: &str) -> Path {
    text.parse().unwrap()
}

fn effects(lines: &[&str]) -> Effects {
    Effects::from_lines(lines.iter().map(|line| Symbol::new(line)).collect())
}

#[test]
fn named_paths_have_their_spelling() {
    let named = [Path::EMPTY, Path::VALUES, Path::PROPERTIES, Path::REFERENCED, Path::ANYTHING];
    assert_eq!(named.map(|path| path.to_string()), ["", "v**", "c*.v**", "v**.c*.v**", "**"]);
}

#[test]
fn merging_keeps_what_is_common() {
    for (first, second, merged) in [
        ("s2.c0.e1", "s2.c5.e1", "s2.c*.e1"),
        ("1.c4", "e0.s3.c4", "v**.c4"),
        ("c3", "c3.c3", "c3.**"),
        ("ct.i2.s1", "ct.s1", "ct.i*.s1"),
        ("", "c0", "**"),
    ] {
        assert_eq!(path(first).merge(path(second)), path(merged));
    }
}

#[test]
fn projecting_follows_only_the_right_part() {
    assert_eq!(path("s1.c0").after(Field(1)), Some(path("c0")));
    assert_eq!(path("s1.c0").after(Field(0)), None);
    assert_eq!(path("s1.c0").after(Field(Projection::UNKNOWN)), Some(path("c0")));
    assert_eq!(path("v**.c*.s2").after(Tail), Some(path("s2")));
    assert_eq!(path("").after(Property(0)), None);
    assert_eq!(path("s1.c0").after(Element(0)), Some(path("v**.c0")), "reinterpreted memory");
}

#[test]
fn paths_may_overlap_across_a_cast() {
    for (first, second, may_overlap) in [
        ("e1.c0", "c0", true),
        ("x.c0", "e1.c0", true),
        ("s0", "1", true),
        ("e1.c0", "c1", false),
        ("s0", "s1", false),
        ("c0", "ct", false),
    ] {
        assert_eq!(path(first).may_overlap(path(second)), may_overlap, "{first} and {second}");
        assert_eq!(path(second).may_overlap(path(first)), may_overlap, "{second} and {first}");
    }
}

#[test]
fn a_long_path_ends_in_a_wildcard() {
    assert_eq!(path("0.1.2.3.4.5.6.7").within(Tail), path("ct.0.1.2.3.4.5.**"));
    assert_eq!(path("s20.s21.s22.s23").within(Tail), path("ct.s20.s21.s22.**"));
    assert_eq!(path("c0.s1.ct.e0.c2.s0").limited_to(2), path("c0.s1.ct.e0.**"));
}

#[test]
fn lines_keep_their_spelling_until_they_change() {
    let read = effects(&["%1:  noescape! **", "%0: escape c*.v** => %r.s0, write v**", "global: copy, read"]);
    assert_eq!(read.with_escapes(read.escapes().to_vec()).lines(), read.lines());
    let changed = read.with_escapes(read.escapes()[..1].to_vec());
    assert_eq!(changed.lines(), ["%0: escape c*.v** => %r.s0, write v**", "global: read,copy"]);
}

#[test]
fn unknown_lines_promise_nothing() {
    for line in [
        "global: read,teleport",
        "%0: noescape q1",
        "%0: escape v**",
        "%99999999999: read v**",
        "%60000: read v**",
        "x",
    ] {
        let read = effects(&["%1: noescape", line]);
        assert!(read.escapes().is_empty() && read.side_effects().is_none(), "{line}");
        assert_eq!(read.lines()[1], line);
    }
}

fn any_path() -> impl Strategy<Value = Path> {
    let projections =
        [Field(0), Field(40), Element(0), Case(1), AnyOffset, AnyValues, Property(0), Property(1), Tail];
    let build = |list: Vec<Projection>| list.into_iter().fold(Path::EMPTY, Path::within);
    prop::collection::vec(prop::sample::select(projections.to_vec()), 0..11).prop_map(build)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_merge_covers_both_and_can_be_read_back(first in any_path(), second in any_path()) {
        let merged = first.merge(second);
        prop_assert!(first.is_covered_by(merged) && second.is_covered_by(merged), "{merged:?}");
        prop_assert!(merged.may_overlap(first));
        prop_assert_eq!(merged, second.merge(first));
        prop_assert_eq!(merged.to_string().parse(), Ok(merged));
    }
}

#[test]
fn equal_effects_keep_their_own_spellings() {
    let (loose, plain) = (effects(&["%0:  noescape  **"]), effects(&["%0: noescape **"]));
    let derived = Effects::default().with_escapes(loose.escapes().to_vec());
    assert!(loose == plain && loose == derived);
    assert_eq!(loose.lines(), ["%0:  noescape  **"]);
    assert_eq!(derived.lines(), plain.lines());
    assert_ne!(derived.with_side_effects(Some(SideEffects::default())).lines(), plain.lines());
}
