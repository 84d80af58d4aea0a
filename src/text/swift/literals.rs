//! Skips what hides brackets in Swift text: strings, regexes, backticked names and comments.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::text::read::{line_end, skip_backticked, skip_block_comment};

/// How far a literal or a comment goes.
#[derive(Clone, Copy)]
pub(in crate::text) struct Skipped {
    /// Where to go on. Going on any earlier after an unclosed one would make a scan quadratic.
    pub end: usize,
    pub is_closed: bool,
}

impl Skipped {
    fn closed(end: usize) -> Self {
        Self { end, is_closed: true }
    }

    fn unclosed(end: usize) -> Self {
        Self { end, is_closed: false }
    }
}

/// Whether the slash at `at` opens a comment.
pub(in crate::text) fn opens_comment(text: &[u8], at: usize) -> bool {
    matches!(text[at..], [b'/', b'/' | b'*', ..]) && !text[..at].ends_with(b"#")
}

/// Skips what the quote, slash or backtick at `at` opens, or just that byte if it opens nothing.
pub(in crate::text) fn skip_literal(text: &[u8], at: usize) -> Skipped {
    match text[at..] {
        [b'"', ..] => skip_string(text, at),
        [b'`', ..] => Skipped::closed(skip_backticked(text, at).unwrap_or(at + 1)),
        _ if text[..at].ends_with(b"#") => skip_extended_regex(text, at),
        [_, b'/', ..] => Skipped::closed(line_end(text, at)),
        [_, b'*', ..] => skip_block_comment(text, at).map_or(Skipped::unclosed(text.len()), Skipped::closed),
        _ => Skipped::closed(skip_bare_regex(text, at).unwrap_or(at + 1)),
    }
}

/// `text` with a stand-in for each literal or comment that the grammar could misread.
pub(super) fn with_plain_literals(text: &str) -> Cow<'_, str> {
    let (bytes, mut plain, mut copied, mut at) = (text.as_bytes(), String::new(), 0, 0);
    while let Some(found) = memchr::memchr3(b'"', b'/', b'`', &bytes[at..]) {
        let opener = at + found;
        let start = opener - hashes_before(&bytes[at..], found);
        at = skip_literal(bytes, opener).end;
        let stand_in = match bytes[opener] {
            b'"' if start < opener || bytes[opener..at].iter().any(|byte| b"\\\n".contains(byte)) => "\"\"",
            b'/' if opens_comment(bytes, opener) => " ",
            b'/' if at > opener + 1 => "#regex",
            _ => continue,
        };
        plain.extend([&text[copied..start], stand_in]);
        copied = at;
    }
    if copied == 0 { text.into() } else { (plain + &text[copied..]).into() }
}

fn hashes_before(text: &[u8], at: usize) -> usize {
    text[..at].iter().rev().take_while(|byte| **byte == b'#').count()
}

/// Past `count` hashes at `at`.
fn skip_hashes(text: &[u8], at: usize, count: usize) -> Option<usize> {
    text.get(at..at + count)?.iter().all(|byte| *byte == b'#').then_some(at + count)
}

fn ends_line(rest: &[u8]) -> bool {
    rest.iter().find(|byte| !matches!(byte, b' ' | b'\t' | b'\r')) == Some(&b'\n')
}

/// A string that has been opened.
struct OpenString {
    quotes: &'static [u8],
    hashes: usize,
    /// How many parentheses are open in the interpolation being skipped.
    parentheses: usize,
}

impl OpenString {
    fn at(text: &[u8], at: usize) -> Self {
        const TRIPLE: &[u8] = b"\"\"\"";
        let is_multiline = text[at..].strip_prefix(TRIPLE).is_some_and(ends_line);
        Self {
            quotes: if is_multiline { TRIPLE } else { b"\"" },
            hashes: hashes_before(text, at),
            parentheses: 0,
        }
    }
}

/// Interpolations nest without bound, so the strings that are open are kept in a list.
fn skip_string(text: &[u8], start: usize) -> Skipped {
    let (mut string, mut outer) = (OpenString::at(text, start), SmallVec::<OpenString, 4>::new());
    let mut at = start + string.quotes.len();
    while let Some(&byte) = text.get(at) {
        let mut next = at + 1;
        match (byte, string.parentheses) {
            (b'\n', _) if string.quotes.len() == 1 => return Skipped::unclosed(at),
            (b'\\', 0) if let Some(escaped) = skip_hashes(text, next, string.hashes) => {
                string.parentheses = usize::from(text.get(escaped) == Some(&b'('));
                next = escaped + 1;
            }
            (b'"', 0)
                if text[at..].starts_with(string.quotes)
                    && let Some(end) = skip_hashes(text, at + string.quotes.len(), string.hashes) =>
            {
                let Some(enclosing) = outer.pop() else { return Skipped::closed(end) };
                (string, next) = (enclosing, end);
            }
            (_, 0) => {}
            (b'(', _) => string.parentheses += 1,
            (b')', _) => string.parentheses -= 1,
            (b'"', _) => {
                outer.push(std::mem::replace(&mut string, OpenString::at(text, at)));
                next = at + string.quotes.len();
            }
            (b'/' | b'`', _) => next = skip_literal(text, at).end,
            _ => {}
        }
        at = next;
    }
    Skipped::unclosed(text.len())
}

/// `#/.../#`, from its first slash.
fn skip_extended_regex(text: &[u8], start: usize) -> Skipped {
    let (hashes, is_multiline, mut at) =
        (hashes_before(text, start), ends_line(&text[start + 1..]), start + 1);
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\n' if !is_multiline => return Skipped::unclosed(at),
            b'/' if let Some(end) = skip_hashes(text, at + 1, hashes) => return Skipped::closed(end),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    Skipped::unclosed(text.len())
}

/// Past `/.../`, unless the slash is an operator. As in the compiler, a regex stands where an operand may,
/// has no blank at either end, and pairs its brackets.
fn skip_bare_regex(text: &[u8], start: usize) -> Option<usize> {
    if !expects_operand(text, start) || text.get(start + 1)?.is_ascii_whitespace() {
        return None;
    }
    let (mut at, mut groups, mut classes) = (start + 1, 0_usize, 0_usize);
    loop {
        match text.get(at)? {
            b'\n' => return None,
            b'/' if groups + classes > 0 || (text[at - 1] == b' ' && text[at - 2] != b'\\') => return None,
            b'/' => return Some(at + 1),
            b'\\' => at += 1,
            b'[' => classes += 1,
            b']' => classes = classes.saturating_sub(1),
            b'(' if classes == 0 => groups += 1,
            b')' if classes == 0 => groups = groups.checked_sub(1)?,
            _ => {}
        }
        at += 1;
    }
}

fn expects_operand(text: &[u8], slash: usize) -> bool {
    let code = text[..slash].trim_ascii_end();
    match code.last() {
        None | Some(b'(' | b'[' | b'{' | b',' | b':' | b';') => true,
        // A binary operator has a blank on both sides or on neither.
        _ if code.len() == slash => false,
        Some(last) if *last != b'=' && text[slash..].starts_with(b"/= ") => false,
        _ => !code.ends_with(b"func") && !code.ends_with(b"operator"),
    }
}
