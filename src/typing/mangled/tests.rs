//! What the reader finds in symbols that `swift-demangle` accepts, and in some that it does not.

use super::{as_mangled, for_each_type};

fn types_in(symbol: &str) -> Vec<String> {
    let mut found = Vec::new();
    for_each_type(std::iter::once(symbol), |module, name| found.push(format!("{module}.{name}")));
    found
}

#[test]
fn names_outside_ascii_are_all_alike() {
    assert_eq!(
        ["Point", "String.Index", "`default`", "温度", "`Weather Station`"].map(as_mangled),
        ["Point", "String.Index", "default", "?", "?"]
    );
}

#[test]
fn types_are_found_with_their_modules() {
    for (symbol, expected) in [
        ("$s1M4feedyy3Lib4BaseCF", "Lib.Base"),
        ("$s3Lib6sharedAA4BaseCvau", "Lib.Base"),
        ("$s1M4feedyySo4BaseVF", "__C.Base"),
        ("$s1M4feedyyx3Lib4SinkRzlF", "Lib.Sink"),
        ("$s1M9dropPointyy3Lib0B0VF", "Lib.Point"),
        ("$s8ShapeApp4feedyy0A3Kit4BaseCF", "ShapeKit.Base"),
        ("$s1M4BaseC4feedyy3LibABCF", "M.Base Lib.Base"),
        ("$s1M4feedyy3Lib5OtherV_A2eC4BaseCtF", "Lib.Other Lib.Base"),
        ("$s1M5StoreV3addyy3Lib5OtherV_AC4ItemVtF", "M.Store Lib.Other"),
        ("$s1M4feedyy3Lib3BoxVySiG_SiSg3Net4PeerCAH4HostCtF", "Lib.Box Net.Peer Net.Host"),
        ("$s1M4Base33_A41C9ACFC66B783E8263240A5E497A90LLC4takeyyAA4CoinCF", "M.Coin"),
        ("$s4main4RingCfdAA6PacketC_Tg5", "main.Ring main.Packet"),
        ("$s3Lib007wxtDIFaV7defaultSdvg", "Lib.?"),
        ("$s1M8makeNodeyypyXlF0B0L_V1nADyXl_tcfC", "<local>.Node"),
        ("$e1M1fyyF4KindL0_O", "<local>.Kind"),
        // A requirement on an associated type can be referred back to.
        ("$sSl1MSi7ElementRtzrlE3putyy3Lib5OtherV_AE5PointVtF", "Lib.Other Lib.Point"),
        ("$s1M3putyyx3Lib4SinkC7ElementRczSlRzlF", "Lib.Sink"),
        ("$s1M3putyy3Lib1A_AC1BAC1CpF", "Lib.C Lib.B Lib.A"),
        ("$s1M3putyy3Lib1A_AC3BoxCySiGXcF", "Lib.Box Lib.A"),
        ("$s1M5StorePAAE8selected4Item_2IDQZSgvg", "M.Store"),
        ("$s1M3tagSS3LibE3TagVyF", "Lib..Tag"),
        ("$s1M3tagSa3LibSiRszlE3TagVySi_GyF", "?..Tag"),
        ("$s1M1SVyS2iciM4NodeL_C", "M.S <local>.Node"),
        ("$s1M1fyyxlFyyxlIetMn_Tpq54main7PostingC_Tg5", "main.Posting"),
        ("$s1M1fyyBo_10_Concealed4ItemVtF", "_Concealed.Item"),
        ("$s99999999999999999999999é4BaseC", ""),
        ("$s1M0Z0V", ""),
        ("main", ""),
    ] {
        let mut found = types_in(symbol);
        found.retain(|ty| !ty.starts_with("Swift."));
        assert_eq!(found.join(" "), expected, "{symbol}");
    }
}

#[test]
fn abbreviations_stand_for_the_librarys_types() {
    assert_eq!(types_in("$s1M4sameyS2SF"), ["Swift.String"]);
    assert_eq!(
        types_in("$s1M4sameyScPSOSgF"),
        ["Swift.TaskPriority", "Swift.ObjectIdentifier", "Swift.Optional"]
    );
}

#[test]
fn long_names_are_all_alike() {
    let word = "a".repeat(200);
    assert_eq!(types_in(&format!("$s200{word}0aA0V")), [format!("{word}.?")]);
    assert_eq!(types_in(&format!("$s1M400{word}{word}V")), ["M.?"]);
    assert_eq!(as_mangled(&word.repeat(2)), "?");
}
