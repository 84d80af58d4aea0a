//! Running the grammar once for each distinct line skeleton.
//!
//! A skeleton is a line with its types, symbols, declarations and literals shrunk to placeholders.
//! It is itself SIL, so the grammar reads it, and the lexemes are stretched back over the real line.

use super::grammar::{Lexeme, Rule, lex};
use super::scan::{
    find_too_deep, is_name_byte, skip_backticked, skip_group, skip_name, skip_string, skip_type, skip_while,
};
use crate::ir::intern::interner;
use crate::text::MAX_NESTING;

interner! {
    /// The lexemes of each skeleton seen so far, and `None` for one that is not one whole statement.
    static KNOWN: Known
}

struct Known {
    entry: Rule,
    skeleton: Box<str>,
    lexemes: Option<Box<[Lexeme]>>,
}

/// One thread's buffers for finding the lexemes of lines.
#[derive(Default)]
pub(super) struct Skeletons {
    skeleton: String,
    /// For each placeholder, where it ends in the skeleton and in the line.
    holes: Vec<(usize, usize)>,
    lexemes: Vec<Lexeme>,
}

impl Skeletons {
    /// The lexemes of `line`, if it is exactly one statement or header.
    pub fn lex(&mut self, entry: Rule, line: &str) -> Option<&[Lexeme]> {
        self.blank(line);
        let skeleton = self.skeleton.as_str();
        let is_match = |known: &Known| known.entry == entry && *known.skeleton == *skeleton;
        let make = || Known { entry, skeleton: skeleton.into(), lexemes: lex_whole(entry, skeleton) };
        let known = &KNOWN.intern(skeleton, is_match, make).lexemes;
        let (mut holes, mut shift) = (self.holes.iter().peekable(), (0, 0));
        let mut stretch = |at: usize| {
            while let Some(&hole) = holes.next_if(|hole| hole.0 <= at) {
                shift = hole;
            }
            at - shift.0 + shift.1
        };
        self.lexemes.clear();
        for lexeme in known.as_deref()? {
            self.lexemes.push(Lexeme {
                rule: lexeme.rule,
                start: stretch(lexeme.start),
                end: stretch(lexeme.end),
            });
        }
        Some(&self.lexemes)
    }

    fn blank(&mut self, line: &str) {
        self.skeleton.clear();
        self.holes.clear();
        let (text, mut copied, mut at) = (line.as_bytes(), 0, 0);
        while at < text.len() {
            at = skip_while(text, at, |byte| matches!(byte, b' ' | b',' | b'=' | b')' | b':'));
            if at == text.len() {
                break;
            }
            match find_hole(text, at) {
                Found::Hole { end, placeholder } => {
                    self.skeleton.extend([&line[copied..at], placeholder]);
                    self.holes.push((self.skeleton.len(), end));
                    (copied, at) = (end, end);
                }
                Found::Kept { end } => at = end,
                Found::Unusual => break,
            }
        }
        self.skeleton.push_str(&line[copied..]);
    }
}

fn lex_whole(entry: Rule, skeleton: &str) -> Option<Box<[Lexeme]>> {
    if find_too_deep(skeleton.as_bytes(), 0, MAX_NESTING).is_some() {
        return None;
    }
    let lexemes = lex(entry, skeleton, 0).ok()?;
    let is_label = lexemes.first()?.rule == Rule::label_name;
    let rest = &skeleton[lexemes.last()?.end..];
    (if is_label { matches!(rest, ":" | "):") } else { rest.is_empty() }).then(|| lexemes.into())
}

enum Found {
    Hole {
        end: usize,
        placeholder: &'static str,
    },
    Kept {
        end: usize,
    },
    /// The rest of the line is left for the grammar to read.
    Unusual,
}

fn find_hole(text: &[u8], at: usize) -> Found {
    let hole =
        |end: Option<usize>, placeholder| end.map_or(Found::Unusual, |end| Found::Hole { end, placeholder });
    let skip_symbol =
        |also: fn(u8) -> bool| skip_while(text, at + 1, |byte| is_name_byte(byte) || also(byte));
    match text[at..] {
        [b'$', ..] if text[..at].last().is_some_and(|&before| is_name_byte(before)) => Found::Unusual,
        [b'$', ..] => hole(skip_type(text, at + 1), "$T"),
        [b'(' | b'<', ..] if follows_method(&text[..at]) => hole(skip_type(text, at), "()"),
        [b'<', ..] => hole(skip_group(text, at), "<>"),
        [b'"', ..] => hole(skip_string(text, at), "\"s\""),
        [b'0'..=b'9', ..] => hole(Some(skip_name(text, at)), "0"),
        [b'@', b'$' | b'_' | b'a'..=b'z' | b'A'..=b'Z', ..] => {
            let end = skip_symbol(|byte| byte == b'$');
            if text[end..].starts_with(b" :") { hole(Some(end), "@s") } else { Found::Kept { end } }
        }
        [b'#', next, ..] if is_name_byte(next) => {
            let end = skip_symbol(|byte| matches!(byte, b'.' | b'!' | b'$'));
            match text[end..] {
                [b' ', b':', ..] | [b',' | b':' | b';', ..] | [] => hole(Some(end), "#D"),
                _ => Found::Unusual,
            }
        }
        [b'%', _, ..] => Found::Kept { end: skip_name(text, at + 1 + usize::from(text[at + 1] == b'$')) },
        [b'`', ..] => skip_backticked(text, at).map_or(Found::Unusual, |end| Found::Kept { end }),
        [b'/' | b'#', ..] => Found::Unusual,
        _ => Found::Kept { end: skip_name(text, at).max(at + 1) },
    }
}

/// Whether the text ends in `#Type.method : `.
fn follows_method(before: &[u8]) -> bool {
    let before = before.strip_suffix(b" : ").unwrap_or_default();
    before.iter().rev().find(|&&byte| !is_name_byte(byte) && !matches!(byte, b'.' | b'!' | b'$'))
        == Some(&b'#')
}
