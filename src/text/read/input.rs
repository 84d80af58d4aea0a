//! Turning a file's bytes into text, and recognising files that are not SIL.

use super::ReadError;

/// The text of a UTF-8 file, with no byte-order mark and with CRLF line ends as LF.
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
    Ok(if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
}

/// Says what to run instead, if the error comes from a kind of file that people pass by mistake.
pub(super) fn explain_foreign_text(source: &str, mut error: ReadError) -> ReadError {
    if source.lines().any(is_build_log_line) {
        error.message += "; this looks like a build log with SIL mixed in. To get a file for each module, run \
                          'swift build -c release -Xswiftc -sil-output-dir -Xswiftc DIR'";
    } else if !source.lines().any(|line| line.trim_start().starts_with("sil")) {
        error.message += "; this is not SIL. If it is Swift source, run 'swiftc -emit-sil FILE' first";
    }
    error
}

/// `Building for production...`, `[3/7] Compiling App main.swift`, and their like.
fn is_build_log_line(line: &str) -> bool {
    let progress = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")?.0.split_once('/'));
    progress.is_some_and(|(done, total)| done.parse::<u32>().is_ok() && total.parse::<u32>().is_ok())
        || ["Building for ", "Build complete!", "Compiling "].iter().any(|start| line.starts_with(start))
}
