//! Reading what stands between a function's braces.

use std::ops::Range;

use super::ReadError;
use super::assemble::Assembler;
use super::grammar::{Lexeme, Rule, lex};
use super::lines::Line;
use super::lookahead::Lookahead;
use super::names::{LineNames, Name, Names};
use super::scan::{find_too_deep, line_end, skip_blanks, skip_block_comment, skip_indentation, skip_space};
use super::statement::Statement;
use crate::ir::{Effects, Location, Symbol};
use crate::text::MAX_NESTING;

/// The lexemes of the statement or header at `start`, straight from the grammar.
pub(super) fn lex_plainly(entry: Rule, source: &str, start: usize) -> Result<Vec<Lexeme>, ReadError> {
    match find_too_deep(source.as_bytes(), start, MAX_NESTING) {
        Some(at) => Err(ReadError::new(at, format!("brackets are nested more than {MAX_NESTING} deep"))),
        None => lex(entry, source, start),
    }
}

/// Reads statements from `at`, and returns the position of the closing brace.
///
/// With a lookahead, each line is first tried as a statement of its own. That misjudges an instruction
/// whose first line is complete by itself; the next line then fails, and the caller reads again without.
#[inline(never)]
pub(super) fn read_body<'s>(
    source: &'s str,
    mut at: usize,
    assembler: &mut Assembler<'s>,
    mut lookahead: Option<&mut Lookahead>,
) -> Result<usize, ReadError> {
    let text = source.as_bytes();
    let (mut callee_name, mut effects) = (None, Vec::new());
    loop {
        at = skip_indentation(text, at);
        at = match text[at..] {
            [] => return Err(ReadError::expected(source, at, "'}' to close the body")),
            [b'}', ..] => break,
            [b'/', b'/', ..] => {
                let end = line_end(text, at);
                callee_name = read_comment_line(source, at + 2..end, assembler);
                end
            }
            [b'/', b'*', ..] => {
                skip_block_comment(text, at).ok_or_else(|| ReadError::new(at, "unclosed '/*'"))?
            }
            [b'[', ..] if !assembler.has_blocks() => {
                let length = source[at..].find([']', '}']).filter(|length| text[at + length] == b']');
                let end = at
                    + length.ok_or_else(|| ReadError::new(at, "unclosed '[' in the function's effects"))?;
                effects.push(Symbol::new(&source[at + 1..end]));
                end + 1
            }
            _ => {
                let callee_name = callee_name.take();
                match lookahead.as_mut().and_then(|ahead| ahead.line(at, callee_name)) {
                    Some(Line { statement, names, mut location }) => {
                        add_notes(location.as_deref_mut(), source, &names);
                        assembler.add(statement, &names, location.as_deref(), at)?;
                        names.comment.end
                    }
                    None => read_statement(source, at, callee_name, assembler)?,
                }
            }
        };
    }
    if !effects.is_empty() {
        assembler.header.effects = Effects::from_lines(effects);
    }
    Ok(at)
}

/// Reads one statement with the grammar alone, and returns where it ends.
#[inline(never)]
fn read_statement<'s>(
    source: &'s str,
    start: usize,
    callee_name: Option<&str>,
    assembler: &mut Assembler<'s>,
) -> Result<usize, ReadError> {
    let (text, lexemes, mut names) =
        (source.as_bytes(), lex_plainly(Rule::statement, source, start)?, Names::default());
    let statement = Statement::new(source, &lexemes, callee_name, &mut names)?;
    let mut end = lexemes.last().map_or(start, |last| last.end);
    let mut location = match &statement {
        Statement::Instruction(inst) => inst.location.as_deref().copied(),
        Statement::Label(_) => {
            // Only parentheses stand between a label's last lexeme and its colon.
            while text.get(skip_space(text, end)).is_some_and(|byte| b"()".contains(byte)) {
                end = skip_space(text, end) + 1;
            }
            end = skip_space(text, end) + 1;
            None
        }
    };
    let (rest, line_end) = (skip_blanks(text, end), line_end(text, end));
    let mut comment = line_end..line_end;
    if text[rest..].starts_with(b"//") {
        (comment.start, end) = (rest + 2, line_end);
    }
    let names = LineNames { values: &names.values, blocks: &names.blocks, comment };
    add_notes(location.as_mut(), source, &names);
    assembler.add(&statement, &names, location.as_ref(), start)?;
    Ok(end)
}

/// Takes what the compiler says in a comment of its own: the name of an argument, or of a callee, which is returned.
fn read_comment_line<'s>(
    source: &'s str,
    range: Range<usize>,
    assembler: &mut Assembler<'s>,
) -> Option<&'s str> {
    let comment = source[range.clone()].strip_prefix(' ')?.trim_ascii_end();
    if comment.starts_with('%') {
        let value = Name::at(source.as_bytes(), range.start + 1);
        let name = source[value.end()..range.end].strip_prefix(" \"")?;
        assembler.name_argument(value, Symbol::new(&name[..memchr::memrchr(b'"', name.as_bytes())?]));
        return None;
    }
    let comment = comment.trim_prefix("prev_");
    comment.trim_prefix("dynamic_").strip_prefix("function_ref ")
}

/// Adds the parts of a comment that `-emit-verbose-sil` writes. The others are derived, or the user's.
#[inline(always)]
fn add_notes(location: Option<&mut Location>, source: &str, names: &LineNames) {
    if let Some(location) = location.filter(|location| location.scope.is_some()) {
        add_notes_in(&source[names.comment.clone()], location);
    }
}

fn add_notes_in(comment: &str, location: &mut Location) {
    // Every note has an `l`, and no derived comment does.
    if !comment.bytes().any(|byte| byte == b'l') {
        return;
    }
    let comment = comment.trim_prefix(' ').trim_ascii_end();
    let last = comment.rsplit_once(';').map_or(comment, |(_, last)| last.trim_prefix(' '));
    if ["line:", " no_loc", "<invalid loc>"].iter().any(|start| last.starts_with(start)) {
        location.note_after = Some(Symbol::new(last));
        let conformances = comment.rfind("); ").filter(|_| comment.starts_with('('));
        location.note_before = conformances.map(|end| Symbol::new(&comment[..=end]));
    }
}
