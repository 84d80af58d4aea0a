//! Runs the pest grammar, within the limit on nesting.

use pest::Parser;
use pest::error::InputLocation;

use crate::ir::types::MAX_NESTING;

mod generated {
    #[derive(pest_derive::Parser)]
    #[grammar = "text/swift/swift.pest"]
    pub struct Grammar;
}

pub(super) use generated::Rule;
pub(super) type Pair<'a> = pest::iterators::Pair<'a, Rule>;
pub(super) type Pairs<'a> = pest::iterators::Pairs<'a, Rule>;

/// Why a text is not a type.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    /// The byte in the text at which it goes wrong.
    pub offset: usize,
    /// What is wrong there.
    pub message: String,
}

pub(super) fn parse(rule: Rule, text: &str) -> Result<Pairs<'_>, SyntaxError> {
    check_nesting(text)?;
    generated::Grammar::parse(rule, text).map_err(|error| {
        let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
        let message = match text[offset..].chars().next() {
            Some(found) => format!("unexpected `{found}` in a type"),
            None => "this type is incomplete".to_owned(),
        };
        SyntaxError { offset, message }
    })
}

/// Refuses text on which the parser could recurse too deeply. An arrow nests until the next comma.
fn check_nesting(text: &str) -> Result<(), SyntaxError> {
    if text.len() <= MAX_NESTING {
        return Ok(());
    }
    let (mut depth, mut opened_at, mut previous) = (0, Vec::new(), 0);
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'<' | b'[' | b'{' => {
                opened_at.push(depth);
                depth += 1;
            }
            b'>' if previous == b'-' => depth += 1,
            b')' | b'>' | b']' | b'}' => depth = opened_at.pop().unwrap_or(depth),
            b',' => depth = opened_at.last().map_or(0, |outer| outer + 1),
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(too_deep(offset));
        }
        previous = byte;
    }
    Ok(())
}

pub(super) fn too_deep(offset: usize) -> SyntaxError {
    SyntaxError { offset, message: format!("this type is nested more than {MAX_NESTING} deep") }
}
