//! Reading each distinct line once.
//!
//! With its value names, labels, location and comment blanked, a line is usually one that has been
//! seen before, and its statement is known. Any line that this cannot vouch for is left to the grammar.

use memchr::memchr3;
use rustc_hash::FxHashMap;

use super::grammar::Rule;
use super::scan::{is_name_byte, skip_name, skip_string, skip_while};
use super::skeleton::Skeletons;
use super::statement::{Names, Statement};
use crate::ir::{Location, Opcode, SourcePosition, Symbol};

const VALUE: &str = "%v";
const BLOCK: &str = "bb_";

/// The statements of the lines that one thread has seen.
#[derive(Default)]
pub(super) struct LineCache {
    pub skeletons: Skeletons,
    indices: FxHashMap<Box<str>, usize>,
    statements: Vec<Known>,
    key: String,
    scratch: String,
    last_file: Option<Symbol>,
}

struct Known {
    statement: Statement,
    value_names: usize,
    block_names: usize,
}

impl LineCache {
    /// Reads a line that has no indentation and no newline, and adds its names to `names`.
    pub fn read<'s>(
        &mut self,
        line: &'s str,
        callee_name: Option<&str>,
        names: &mut Names<'s>,
    ) -> Option<(&Statement, Location)> {
        let code = self.blank_values(line, names)?;
        let location = self.take_location();
        self.blank_labels(code, names);
        let length = self.key.len();
        if let Some(name) = callee_name {
            self.key.extend(["\n", name]);
        }
        let index = match self.indices.get(self.key.as_str()) {
            Some(&index) => index,
            None => self.learn(length, callee_name)?,
        };
        let known = &self.statements[index];
        let fits = (known.value_names, known.block_names) == (names.values.len(), names.blocks.len());
        fits.then_some((&known.statement, location))
    }

    fn learn(&mut self, length: usize, callee_name: Option<&str>) -> Option<usize> {
        let (code, mut names) = (&self.key[..length], Names::default());
        let lexemes = self.skeletons.lex(Rule::statement, code)?;
        let statement = Statement::new(code, lexemes, callee_name, &mut names).ok()?;
        let has_own_location =
            matches!(&statement, Statement::Instruction(inst) if inst.location != Location::default());
        if has_own_location || names.blocks.iter().any(|&name| name != BLOCK) {
            return None;
        }
        self.statements.push(Known {
            statement,
            value_names: names.values.len(),
            block_names: names.blocks.len(),
        });
        self.indices.insert(self.key.as_str().into(), self.statements.len() - 1);
        Some(self.statements.len() - 1)
    }

    /// Starts the key, and returns the line without its comment.
    fn blank_values<'s>(&mut self, line: &'s str, names: &mut Names<'s>) -> Option<&'s str> {
        self.key.clear();
        let (text, mut copied, mut at) = (line.as_bytes(), 0, 0);
        let comment = loop {
            let Some(skipped) = memchr3(b'%', b'"', b'/', &text[at..]) else { break text.len() };
            at += skipped;
            at = match text[at..] {
                [b'"', ..] => skip_string(text, at)?,
                [b'/', b'/', ..] if !self.is_float_note(&text[copied..at], &text[at + 2..]) => break at,
                [b'/', b'/', ..] => at + 2,
                [b'%', next, ..] if is_name_byte(next) => {
                    let end = skip_name(text, at + 1);
                    self.key.push_str(&line[copied..at]);
                    self.key.push_str(VALUE);
                    names.values.push(&line[at..end]);
                    copied = end;
                    end
                }
                _ => at + 1,
            };
        };
        let code = line[..comment].trim_ascii_end();
        self.key.push_str(&code[copied..]);
        names.comment = line.get(comment + 2..).unwrap_or_default();
        Some(code)
    }

    fn is_float_note(&self, before: &[u8], after: &[u8]) -> bool {
        matches!(after, [b' ', b'0'..=b'9' | b'+' | b'-' | b'N', ..])
            && before.starts_with(b" = float_literal ")
    }

    /// Takes the location off the key, if it is spaced as the compiler spaces it.
    fn take_location(&mut self) -> Location {
        fn split_number(text: &str) -> Option<(&str, u32)> {
            let rest = text.trim_end_matches(|each: char| each.is_ascii_digit());
            Some((rest, text[rest.len()..].parse().ok()?))
        }
        let (mut rest, mut location) = (self.key.as_str(), Location::default());
        if !rest.ends_with(|each: char| each.is_ascii_digit()) {
            return location;
        }
        if let Some((before, scope)) = split_number(rest)
            && let Some(before) = before.strip_suffix(", scope ")
        {
            (rest, location.scope) = (before, Some(scope));
        }
        let mut split_position = || {
            let (before, column) = split_number(rest)?;
            let (before, line) = split_number(before.strip_suffix(':')?)?;
            let (before, name) = before.strip_suffix("\":")?.rsplit_once('"')?;
            let implicit = before.strip_suffix(", loc * ");
            let before = implicit.or_else(|| before.strip_suffix(", loc "))?;
            let file = self.last_file.filter(|file| *file == name).unwrap_or_else(|| Symbol::new(name));
            self.last_file = Some(file);
            Some((before, SourcePosition { file, line, column, is_implicit: implicit.is_some() }))
        };
        if let Some((before, position)) = split_position() {
            (rest, location.position) = (before, Some(position));
        }
        self.key.truncate(rest.trim_ascii_end().len());
        location
    }

    /// Blanks what look like labels. `learn` checks that the grammar agrees.
    fn blank_labels<'s>(&mut self, code: &'s str, names: &mut Names<'s>) {
        let first_word = skip_name(code.as_bytes(), 0);
        if first_word == 0 {
            return;
        }
        if code.ends_with(':') {
            names.blocks.push(&code[..first_word]);
            self.key.replace_range(..first_word.min(self.key.len()), BLOCK);
        } else if Opcode::from_mnemonic(&code[..first_word]).is_terminator() {
            names.blocks.extend(label_candidates(code).map(|label| &code[label]));
            self.scratch.clear();
            let mut copied = 0;
            for label in label_candidates(&self.key) {
                self.scratch.extend([&self.key[copied..label.start], BLOCK]);
                copied = label.end;
            }
            self.scratch.push_str(&self.key[copied..]);
            std::mem::swap(&mut self.key, &mut self.scratch);
        }
    }
}

/// The lower-case words of a terminator that follow a space and end a clause.
fn label_candidates(code: &str) -> impl Iterator<Item = std::ops::Range<usize>> {
    let (text, mut at) = (code.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let start = skip_while(text, at, |byte| byte != b' ') + 1;
            at = start;
            if text.get(start)?.is_ascii_lowercase() {
                at = skip_name(text, start);
                if matches!(text.get(at), None | Some(b',' | b'(')) && &code[start..at] != "undef" {
                    return Some(start..at);
                }
            }
        }
    })
}
