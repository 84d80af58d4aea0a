//! The top-level text that passes do not interpret: Swift declarations and tables.

use std::ops::Range;

use super::ReadError;
use super::chunk::skip_until;
use super::scan::{
    is_name_byte, line_end, skip_backticked, skip_blanks, skip_block_comment, skip_name, skip_space,
    skip_string, skip_while,
};
use crate::ir::TextKind;
use crate::text::swift::{opens_comment, skip_literal};

const DECLARATION_KEYWORDS: [&str; 21] = [
    "import",
    "class",
    "struct",
    "enum",
    "protocol",
    "extension",
    "actor",
    "func",
    "var",
    "let",
    "typealias",
    "init",
    "subscript",
    "operator",
    "precedencegroup",
    "macro",
    "where",
    "public",
    "private",
    "internal",
    "final",
];

/// Whether a top-level line can go on with a Swift declaration above it.
pub(super) fn continues_swift_declaration(line: &str) -> bool {
    line.starts_with(['{', ':', '=', ',', '&', '<']) || line.starts_with("->")
}

/// Whether a top-level line can start a Swift declaration.
pub(super) fn starts_swift_declaration(line: &str) -> bool {
    let code = line.split("//").flat_map(|code| code.split("/*")).next().unwrap_or_default();
    let words = code.split(|each: char| !each.is_alphanumeric() && each != '_');
    line.starts_with(['@', '#', ';'])
        || (line.starts_with(char::is_alphabetic)
            && words.take(8).any(|word| DECLARATION_KEYWORDS.contains(&word)))
}

/// Where the item at `start` ends, and whether it holds comments that the compiler did not write.
pub(super) fn scan_kept_text(source: &str, start: usize, kind: TextKind) -> Result<(usize, bool), ReadError> {
    let mut has_comments = false;
    let end = walk(source, start, kind, |_| has_comments = true)?;
    Ok((end, has_comments))
}

/// The item in `range`, without the comments that the compiler did not write or the lines that they filled.
pub(super) fn without_comments(source: &str, range: Range<usize>, kind: TextKind) -> String {
    let (mut kept, mut copied) = (String::new(), range.start);
    let drop_comment = |comment: Range<usize>| {
        kept.push_str(&source[copied..comment.start]);
        let after = skip_blanks(source.as_bytes(), comment.end);
        copied = if source[after..].starts_with('\n') { after } else { comment.end };
        kept.truncate(kept.trim_end_matches([' ', '\t']).len());
        if kept.ends_with('\n') && source[copied..].starts_with('\n') {
            kept.pop();
        }
    };
    // It has been walked before, so it cannot fail.
    let _ = walk(source, range.start, kind, drop_comment);
    kept + source.get(copied..range.end).unwrap_or_default()
}

/// Finds the first newline outside brackets that is not followed by an opening brace.
fn walk(
    source: &str,
    start: usize,
    kind: TextKind,
    mut on_comment: impl FnMut(Range<usize>),
) -> Result<usize, ReadError> {
    let (text, mut at, mut open) = (source.as_bytes(), start, Vec::new());
    loop {
        at = skip_until(text, at, |chunk| chunk.find_any(*b"()[]{}\"`/\n"));
        at = match text[at..] {
            [] | [b'\n', ..] if open.is_empty() && !continues(text, at) => return Ok(at),
            [] => return Err(unclosed(text, open.pop().unwrap_or(start))),
            [b'\n', b's', b'i', b'l', ..] if starts_sil_item(&text[at + 1..]) => {
                return Err(unclosed(text, open.pop().unwrap_or(start)));
            }
            [b'(' | b'[' | b'{', ..] => {
                open.push(at);
                at + 1
            }
            [closer @ (b')' | b']' | b'}'), ..] if open.pop().is_none() => {
                return Err(ReadError::new(at, format!("'{}' closes nothing", char::from(closer))));
            }
            [b'"' | b'/', ..] if kind == TextKind::Swift && !opens_comment(text, at) => {
                let literal = skip_literal(text, at);
                if !literal.is_closed {
                    return Err(ReadError::new(at, "this literal is never closed"));
                }
                literal.end
            }
            [b'"', ..] => skip_string(text, at).unwrap_or(at + 1),
            [b'`', ..] => skip_backticked(text, at).unwrap_or(at + 1),
            [b'/', b'/', ..] => {
                let end = line_end(text, at);
                if kind == TextKind::Swift || !is_name_comment(&text[..at], &source[at..end]) {
                    on_comment(at..end);
                }
                end
            }
            [b'/', b'*', ..] => {
                let end = skip_block_comment(text, at).ok_or_else(|| ReadError::new(at, "unclosed '/*'"))?;
                if line_end(text, at) < end {
                    on_comment(at..end);
                }
                end
            }
            _ => at + 1,
        };
    }
}

/// Whether the item goes on after the newline at `at`.
fn continues(text: &[u8], at: usize) -> bool {
    let next = skip_while(text, at, |byte| byte.is_ascii_whitespace());
    let is_open = text[..at].ends_with(b",") && skip_space(text, at) < text.len();
    is_open || text.get(next) == Some(&b'{')
}

fn starts_sil_item(text: &[u8]) -> bool {
    let word = &text[..skip_name(text, 0)];
    word == b"sil" || word.starts_with(b"sil_")
}

/// The compiler puts the demangled name of a table's entry after it, behind a tab.
fn is_name_comment(before: &[u8], comment: &str) -> bool {
    let follows_code =
        matches!(before, [.., last, b'\t'] if is_name_byte(*last) || last.is_ascii_punctuation());
    follows_code && !super::comments::is_directive(comment)
}

fn unclosed(text: &[u8], at: usize) -> ReadError {
    match text[at] {
        open @ (b'(' | b'[' | b'{') => {
            ReadError::new(at, format!("this '{}' is never closed", char::from(open)))
        }
        _ => ReadError::new(at, "this declaration is not finished"),
    }
}
