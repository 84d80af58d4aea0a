//! Printed SIL as text: its comments, and the names of its values and blocks.

use std::fmt::{Display, Write};
use std::ops::Range;

use crate::analysis::ModuleFacts;
use crate::ir::{Block, Function, Revision, Value};
use crate::text::{FunctionPrinter, PrintOptions, byte_set, skip_string};

/// A printed function, and what its numbers stood for. Ids outlive edits, and numbers do not.
pub struct Listing {
    pub text: String,
    pub revision: Revision,
    pub values: Vec<(Value, u32)>,
    pub blocks: Vec<(Block, u32)>,
}

impl Listing {
    pub fn new(function: &Function, facts: &ModuleFacts, options: PrintOptions) -> Self {
        let printer = FunctionPrinter::new(function, facts.types.of(function), options);
        let arguments = function.blocks().flat_map(|block| function.argument_values(block));
        let values =
            arguments.chain(function.insts().flat_map(|inst| function.results(inst).iter().copied()));
        Self {
            text: printer.function_text(),
            revision: function.revision(),
            values: values.filter_map(|value| Some((value, printer.value_number(value)?))).collect(),
            blocks: function.blocks().map(|block| (block, printer.block_number(block))).collect(),
        }
    }
}

/// Whether a line of a printed function is an instruction or a block's label.
pub fn is_code(line: &str) -> bool {
    line.starts_with(' ') || line.starts_with("bb")
}

pub fn without_comment(line: &str) -> &str {
    // No token that may hide a comment starts before the first of these.
    let first = memchr::memchr3(b'/', b'"', b'`', line.as_bytes()).unwrap_or(line.len());
    let comment = tokens(line, first).find(|token| line[token.start..].starts_with('/'));
    line[..comment.map_or(line.len(), |comment| comment.start)].trim_ascii_end()
}

/// Each `%N` and `bbN` in a line of code.
pub fn names(line: &str) -> impl Iterator<Item = &str> {
    name_ranges(line).map(|name| &line[name])
}

/// Appends a line of code, with each `%N` and `bbN` replaced by what `new_name` gives, if anything.
pub fn push_renamed<N: Display>(text: &mut String, line: &str, mut new_name: impl FnMut(&str) -> Option<N>) {
    let mut copied = 0;
    for name in name_ranges(line) {
        if let Some(new) = new_name(&line[name.clone()]) {
            text.push_str(&line[copied..name.start]);
            _ = write!(text, "{new}");
            copied = name.end;
        }
    }
    text.push_str(&line[copied..]);
}

fn name_ranges(line: &str) -> impl Iterator<Item = Range<usize>> {
    tokens(line, 0).filter(|token| line[token.start..].starts_with(['%', 'b']))
}

/// The values, blocks and comment of a line, and its strings and raw identifiers, in which those are only text.
fn tokens(line: &str, mut next: usize) -> impl Iterator<Item = Range<usize>> {
    const MAY_START_TOKEN: [bool; 256] = byte_set(b"%b/\"`");
    let text = line.as_bytes();
    std::iter::from_fn(move || {
        let mut starts = (next..text.len()).filter(|&at| MAY_START_TOKEN[usize::from(text[at])]);
        let token = starts.find_map(|start| Some(start..token_end(text, start)?))?;
        next = token.end;
        Some(token)
    })
}

fn token_end(text: &[u8], start: usize) -> Option<usize> {
    let starts_word = || matches!(text[..start], [] | [.., b' ']);
    let after_digits = |at: usize| {
        let count = text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(at + count)
    };
    let ends_word =
        |&end: &usize| text.get(end).is_none_or(|&next| !next.is_ascii_alphanumeric() && next != b'_');
    match text[start..] {
        [b'%', ..] => after_digits(start + 1),
        [b'b', b'b', ..] if starts_word() => after_digits(start + 2).filter(ends_word),
        [b'/', b'/', b' ', ..] if starts_word() => Some(text.len()),
        [b'"', ..] => skip_string(text, start),
        [b'`', ..] => Some(start + 2 + memchr::memchr(b'`', &text[start + 1..])?),
        _ => None,
    }
}
