//! Skipping over strings, comments, brackets and types without parsing them.
//!
//! The caches use these to find the parts of a line that the grammar need not see. They give up
//! (`None`) on anything unusual, and the grammar then reads the line in full.

use memchr::{memchr2, memmem};
use smallvec::SmallVec;

use super::chunk::{Chunk, Marks, skip_until};

/// Whether a byte can be part of a name.
#[inline]
pub(super) fn is_name_byte(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0u8;
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
            byte += 1;
        }
        table
    };
    TABLE[byte as usize]
}

/// The first position from `at` whose byte fails `test`.
#[inline]
pub(super) fn skip_while(text: &[u8], mut at: usize, test: impl Fn(u8) -> bool) -> usize {
    while at < text.len() && test(text[at]) {
        at += 1;
    }
    at
}

#[inline]
pub(super) fn skip_name(text: &[u8], at: usize) -> usize {
    skip_until(text, at, |chunk| !chunk.name_bytes())
}

#[inline]
pub(super) fn skip_blanks(text: &[u8], at: usize) -> usize {
    skip_while(text, at, |byte| byte == b' ' || byte == b'\t')
}

/// Past white space, which as a rule is a newline and the compiler's indentation.
#[inline(always)]
pub(super) fn skip_indentation(text: &[u8], at: usize) -> usize {
    let next = u128::from_le_bytes(Chunk::<16>::at(text, at).start()) as u32;
    let is_usual = next << 8 == u32::from_le_bytes(*b"\0\n  ") && next >> 24 > u32::from(b' ');
    if is_usual { at + 3 } else { skip_while(text, at, |byte| byte.is_ascii_whitespace()) }
}

#[inline]
pub(super) fn skip_spaces(text: &[u8], at: usize) -> usize {
    skip_until(text, at, |chunk| !chunk.find(b' '))
}

/// The position of the next newline, or the end.
#[inline]
pub(in crate::text) fn line_end(text: &[u8], at: usize) -> usize {
    skip_until(text, at, |chunk| chunk.find(b'\n'))
}

/// About how many lines start with a blank, and how many do not.
pub(super) fn estimate_lines(text: &[u8]) -> (usize, usize) {
    /// One chunk in so many is looked at.
    const STRIDE: usize = 7;
    let (mut all, mut indented) = (0, 0);
    for at in (0..text.len().saturating_sub(32)).step_by(32 * STRIDE) {
        let newlines = Chunk::<32>::at(text, at).find(b'\n');
        all += newlines.count_ones() as usize;
        indented += (newlines & Chunk::<32>::at(text, at + 1).find_any(*b" \t")).count_ones() as usize;
    }
    (STRIDE * indented, STRIDE * (all - indented))
}

/// Past the string literal that opens at `at`.
pub(crate) fn skip_string(text: &[u8], mut at: usize) -> Option<usize> {
    if text[at..].starts_with(b"\"\"\"") {
        return Some(at + 6 + memmem::find(&text[at + 3..], b"\"\"\"")?);
    }
    at += 1;
    loop {
        text.get(at)?;
        at = skip_until(text, at, |chunk| chunk.find_any(*b"\"\\\n"));
        match text.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => return None,
        }
    }
}

/// Past the backticked name that opens at `at`.
pub(in crate::text) fn skip_backticked(text: &[u8], at: usize) -> Option<usize> {
    let close = at + 1 + memchr2(b'`', b'\n', &text[at + 1..])?;
    (text[close] == b'`' && close > at + 1).then_some(close + 1)
}

/// Past the block comment that opens at `at`, with those nested in it.
pub(in crate::text) fn skip_block_comment(text: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0usize;
    loop {
        at += memchr2(b'/', b'*', &text[at..])?;
        match text[at..] {
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 2),
            [b'*', b'/', ..] if depth == 1 => return Some(at + 2),
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            _ => at += 1,
        }
    }
}

/// Past any white space and comments.
pub(super) fn skip_space(text: &[u8], mut at: usize) -> usize {
    loop {
        at = skip_while(text, at, |byte| byte.is_ascii_whitespace());
        at = match text[at..] {
            [b'/', b'/', ..] => line_end(text, at),
            [b'/', b'*', ..] => match skip_block_comment(text, at) {
                Some(end) => end,
                None => return at,
            },
            _ => return at,
        };
    }
}

/// Past the bracket that closes the one at `at`. `<` and `>` pair up only directly inside `<`.
pub(super) fn skip_group(text: &[u8], start: usize) -> Option<usize> {
    let (mut closer, mut outer_closers) = (None, SmallVec::<u8, 32>::new());
    let mut marks = Marks::new(text, start, |chunk: Chunk<16>| chunk.find_any(*b"()[]{}<>\"`/\n"));
    loop {
        let at = marks.next();
        let in_angles = closer.is_none_or(|closer| closer == b'>');
        let mut open = |inner| closer.replace(inner).into_iter().for_each(|outer| outer_closers.push(outer));
        match *text.get(at)? {
            b'(' => open(b')'),
            b'[' => open(b']'),
            b'{' => open(b'}'),
            b'<' if in_angles => open(b'>'),
            b'<' => {}
            b'>' if !in_angles || text[at - 1] == b'-' => {}
            b'"' => marks.skip_to(skip_string(text, at)?),
            b'`' => marks.skip_to(skip_backticked(text, at)?),
            byte if closer != Some(byte) => return None,
            _ if outer_closers.is_empty() => return Some(at + 1),
            _ => closer = outer_closers.pop(),
        }
    }
}

/// Past the type that starts at `at`, as the compiler spaces it. It mirrors `type_span` in the grammar.
pub(super) fn skip_type(text: &[u8], mut at: usize) -> Option<usize> {
    at += usize::from(text.get(at) == Some(&b'*'));
    loop {
        at = skip_term(text, at)?;
        let mut next = at;
        while let Some(effect) =
            [&b" async"[..], b" throws"].iter().find(|word| text[next..].starts_with(word))
        {
            next += effect.len();
        }
        at = match text[next..] {
            [b' ', b'-', b'>', b' ', ..] => next + 4,
            [b' ', b'&', b' ', ..] => next + 3,
            [b' ', ..] if matches!(text.get(skip_blanks(text, next)), Some(b'-' | b'&')) => return None,
            _ if next != at => return None,
            _ => break,
        };
    }
    while text[at..].starts_with(b" for <") {
        at = skip_group(text, at + 5)?;
    }
    // Anything else would run together with the placeholder.
    matches!(text.get(at), None | Some(b' ' | b',' | b';' | b':' | b')' | b']' | b'}')).then_some(at)
}

fn skip_term(text: &[u8], mut at: usize) -> Option<usize> {
    at = loop {
        at = match *text.get(at)? {
            b'@' => skip_attribute(text, at)?,
            b'<' => skip_group(text, at)?,
            b'(' | b'[' | b'{' => break skip_group(text, at)?,
            _ => {
                let end = skip_name(text, at);
                match (&text[at..end], &text[end..]) {
                    (b"any" | b"each" | b"repeat", [b' ', next, ..])
                        if is_name_byte(*next) || *next == b'(' =>
                    {
                        end
                    }
                    (b"Pack", [b'{', ..]) => break skip_group(text, end)?,
                    ([b'a'..=b'z', ..] | b"" | b"_inherit" | b"_scope" | b"Pack", _) => return None,
                    _ => break end,
                }
            }
        };
        at = skip_blanks(text, at);
    };
    loop {
        at = match text[at..] {
            [b'.', next, ..] if is_name_byte(next) => skip_name(text, at + 1),
            [b'<', ..] => skip_group(text, at)?,
            [b' ', b'<', ..] => skip_group(text, at + 1)?,
            [b'?' | b'!', ..] => at + 1,
            [b'.' | b'$', ..] => return None,
            _ => return Some(at),
        };
    }
}

fn skip_attribute(text: &[u8], at: usize) -> Option<usize> {
    let end = skip_name(text, at + 1);
    match (&text[at + 1..end], &text[end..]) {
        ([] | [b'0'..=b'9', ..], _) | (b"convention", [b' ', ..]) => None,
        (_, [b' ', ..]) => Some(end),
        (_, [b'(', ..]) => {
            let end = skip_group(text, end)?;
            let precedes_type = |next: u8| is_name_byte(next) || matches!(next, b'@' | b'(' | b'<');
            matches!(text[end..], [b' ', next, ..] if precedes_type(next)).then_some(end)
        }
        _ => None,
    }
}

/// The first position in the statement at `at` where brackets nest deeper than `limit`.
pub(super) fn find_too_deep(text: &[u8], mut at: usize, limit: usize) -> Option<usize> {
    let mut depth = 0usize;
    while at < text.len() {
        match text[at..] {
            [b'(' | b'[' | b'{' | b'<', ..] => depth += 1,
            [b'/', b'*', ..] => (depth, at) = (depth + 1, at + 1),
            [b'*', b'/', ..] => (depth, at) = (depth.saturating_sub(1), at + 1),
            [b'-', b'>', ..] => at += 1,
            [b')' | b']' | b'}' | b'>', ..] => depth = depth.saturating_sub(1),
            [b'"', ..] => at = skip_string(text, at).map_or(at, |end| end - 1),
            [b'/', b'/', ..] => at = line_end(text, at) - 1,
            [b'\n', ..] if depth == 0 => return None,
            _ => {}
        }
        if depth > limit {
            return Some(at);
        }
        at += 1;
    }
    None
}
