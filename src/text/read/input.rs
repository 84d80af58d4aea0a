//! Turning a file's bytes into text, and recognising files that are not SIL.

use super::ReadError;
use super::comments::is_directive;
use super::split::{Span, SpanKind};
use crate::ir::TextKind;

/// The text of a UTF-8 file, with LF line ends, no byte-order mark, and none of the colours that swiftc gives SIL on a terminal.
pub fn decode(bytes: Vec<u8>) -> Result<String, ReadError> {
    // These open a Swift module (also a `.sib`) and LLVM bitcode.
    if bytes.starts_with(b"\xE2\x9C\xA8") || bytes.starts_with(b"BC\xC0\xDE") {
        let message = "this is a binary module, not SIL text; print it with 'sil-opt -module-name NAME FILE', \
                       or compile the source with 'swiftc -emit-sil'";
        return Err(ReadError::new(0, message));
    }
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        let (line, column) =
            (valid.split('\n').count(), valid.rsplit('\n').next().map_or(0, |line| line.chars().count()));
        let message = format!(
            "line {line}, column {} is not UTF-8; the input must be UTF-8 text, as 'swiftc -emit-sil' prints",
            column + 1
        );
        ReadError::new(0, message)
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    if has_controls(&text) {
        text = anstream::adapter::strip_str(&text.replace("\r\n", "\n").replace('\r', "\n")).to_string();
    }
    Ok(text)
}

/// Whether a text has carriage returns or colours, which [`decode`] takes out.
pub(super) fn has_controls(text: &str) -> bool {
    memchr::memchr2(b'\r', b'\x1B', text.as_bytes()).is_some()
}

/// Refuses a file that has Swift code and no SIL, which would otherwise pass for declarations.
pub(super) fn check_not_swift_source(source: &str, spans: &[Span]) -> Result<(), ReadError> {
    let is_swift = |span: &&Span| matches!(span.kind, SpanKind::Text(TextKind::Swift, _));
    let is_meant_as_sil =
        |line: &str| line == "import Builtin" || (line.starts_with("//") && is_directive(line));
    if !spans.iter().all(|span| is_swift(&span) || span.kind == SpanKind::Comment)
        || source.lines().any(is_meant_as_sil)
    {
        return Ok(());
    }
    let has_code = |line: &str| match line.split("//").next().unwrap_or_default() {
        code if code.starts_with("let ") || code.starts_with("var ") => code.contains(" = "),
        code => code.split_once("func ").is_some_and(|(_, rest)| rest.contains('{')),
    };
    match spans.iter().filter(is_swift).find(|span| source[span.range.clone()].lines().any(has_code)) {
        Some(span) => Err(ReadError::new(span.range.start, "found Swift code and no SIL function")),
        None => Ok(()),
    }
}

/// Says what to run instead, if the error comes from a kind of file that people pass by mistake.
pub(super) fn explain_foreign_text(source: &str, mut error: ReadError) -> ReadError {
    if source.lines().any(is_build_log_line) {
        error.message += "; this looks like a build log with SIL mixed in. To get a file for each module, run \
                          'swift build -c release -Xswiftc -sil-output-dir -Xswiftc DIR'";
    } else if !source.lines().any(|line| line.trim_start().starts_with("sil")) {
        error.message += "; to turn Swift source into SIL, run 'swiftc -emit-sil FILE'";
    }
    error
}

/// `Building for production...`, `[3/7] Compiling App main.swift`, and their like.
fn is_build_log_line(line: &str) -> bool {
    let progress = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")?.0.split_once('/'));
    progress.is_some_and(|(done, total)| done.parse::<u32>().is_ok() && total.parse::<u32>().is_ok())
        || ["Building for ", "Build complete!", "Compiling "].iter().any(|start| line.starts_with(start))
}
