//! Cutting a file into its top-level items, quickly enough that the rest can run in parallel.

use std::ops::Range;

use memchr::memchr_iter;

use super::ReadError;
use super::item::{ReadPath, read_symbolic};
use super::kept_text::{continues_swift_declaration, scan_kept_text, starts_swift_declaration};
use super::scan::{line_end, skip_blanks, skip_block_comment, skip_name, skip_while};
use crate::ir::TextKind;

/// What a top-level span holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SpanKind {
    Stage,
    /// A `*** SIL …` line of a pass dump.
    Banner,
    Function,
    Global,
    Scope,
    /// Consecutive comment lines, or a block comment.
    Comment,
    /// Text to keep, and whether it has comments to drop.
    Text(TextKind, bool),
}

/// A top-level item, without its final newline.
#[derive(Clone, Debug)]
pub(super) struct Span {
    pub kind: SpanKind,
    pub range: Range<usize>,
    pub blank_lines: u32,
}

/// How the end of a function is found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ends {
    /// At the first line that starts with `}`. Reading the function must confirm it.
    Guessed,
    /// By reading the function.
    Read,
}

/// The items of a file, and the number of empty lines after the last.
pub(super) fn split(source: &str, ends: Ends) -> Result<(Vec<Span>, u32), ReadError> {
    let (text, mut spans, mut at) = (source.as_bytes(), Vec::<Span>::new(), 0);
    loop {
        let start = skip_while(text, at, |byte| byte.is_ascii_whitespace());
        let blank_lines = text[at..start].iter().filter(|&&byte| byte == b'\n').count() as u32;
        if start == text.len() {
            return Ok((spans, blank_lines));
        }
        let (kind, end) = classify(source, start, ends, &spans)?;
        match spans.last_mut() {
            Some(last) if kind == SpanKind::Comment && last.kind == kind && blank_lines == 0 => {
                last.range.end = end
            }
            // A banner keeps its indentation.
            _ if kind == SpanKind::Banner => {
                let indentation = text[at..start].iter().rev().take_while(|&&byte| byte == b' ').count();
                spans.push(Span { kind, range: start - indentation..end, blank_lines });
            }
            _ => spans.push(Span { kind, range: start..end, blank_lines }),
        }
        at = skip_blanks(text, end);
        if text[at..].starts_with(b"//") {
            at = line_end(text, at);
        }
        at += usize::from(text.get(at) == Some(&b'\n'));
    }
}

fn classify(source: &str, start: usize, ends: Ends, above: &[Span]) -> Result<(SpanKind, usize), ReadError> {
    let text = source.as_bytes();
    let kept = |kind| {
        scan_kept_text(source, start, kind).map(|(end, comments)| (SpanKind::Text(kind, comments), end))
    };
    let symbolic_end = || match ends {
        Ends::Guessed => Ok(guess_end(text, start)),
        Ends::Read => read_symbolic(source, start..start, "", ReadPath::Cached).map(|read| read.end),
    };
    let follows_swift = || {
        let last = above.iter().rfind(|span| span.kind != SpanKind::Comment);
        last.is_some_and(|span| matches!(span.kind, SpanKind::Text(TextKind::Swift, _)))
    };
    match &source[start..skip_name(text, start)] {
        "sil" => Ok((SpanKind::Function, symbolic_end()?)),
        "sil_global" => Ok((SpanKind::Global, symbolic_end()?)),
        "sil_scope" => Ok((SpanKind::Scope, kept(TextKind::Other)?.1)),
        "sil_stage" => Ok((SpanKind::Stage, skip_name(text, skip_blanks(text, start + "sil_stage".len())))),
        "sil_vtable" => kept(TextKind::Vtable),
        "sil_witness_table" => kept(TextKind::WitnessTable),
        "sil_moveonlydeinit" => kept(TextKind::Deinit),
        word if word.starts_with("sil_") => kept(TextKind::Other),
        _ => match text[start..] {
            [b'/', b'/', ..] => Ok((SpanKind::Comment, line_end(text, start))),
            [b'/', b'*', ..] => match skip_block_comment(text, start) {
                Some(end) => Ok((SpanKind::Comment, end)),
                None => Err(ReadError::new(start, "unclosed '/*'")),
            },
            [b'*', b'*', b'*', ..] => Ok((SpanKind::Banner, line_end(text, start))),
            _ if starts_swift_declaration(&source[start..line_end(text, start)]) => kept(TextKind::Swift),
            _ if continues_swift_declaration(&source[start..]) && follows_swift() => kept(TextKind::Swift),
            _ => Err(ReadError::expected(source, start, "a SIL or Swift declaration")),
        },
    }
}

fn guess_end(text: &[u8], start: usize) -> usize {
    let first_line = text[start..line_end(text, start)].trim_ascii_end();
    let body = start + first_line.len();
    if !first_line.ends_with(b"{") {
        return body;
    }
    let starts_line =
        |&at: &usize| text[..at].iter().rfind(|&&byte| byte != b' ' && byte != b'\t') == Some(&b'\n');
    memchr_iter(b'}', &text[body..]).map(|at| body + at).find(starts_line).map_or(text.len(), |at| at + 1)
}
