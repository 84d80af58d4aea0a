//! Running the grammar, and wording its errors.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};

use super::ReadError;
use super::names::Name;

pub(super) use generated::Rule;

mod generated {
    #[derive(pest_derive::Parser)]
    #[grammar = "src/text/sil.pest"]
    pub struct Grammar;
}

/// A stretch of text that the grammar has named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Lexeme {
    pub rule: Rule,
    pub start: usize,
    pub end: usize,
}

impl Lexeme {
    pub fn moved(self, distance: usize) -> Self {
        Self { start: self.start + distance, end: self.end + distance, ..self }
    }

    pub fn name(self, source: &str) -> Name {
        Name::spanning(source.as_bytes(), self.start..self.end)
    }

    pub fn text(self, source: &str) -> &str {
        &source[self.start..self.end]
    }
}

/// The lexemes of the statement or header at `start`.
pub(super) fn lex(entry: Rule, source: &str, start: usize) -> Result<Vec<Lexeme>, ReadError> {
    let pairs =
        generated::Grammar::parse(entry, &source[start..]).map_err(|error| explain(&error, source, start))?;
    let lexeme = |pair: pest::iterators::Pair<Rule>| {
        let span = pair.as_span();
        Lexeme { rule: pair.as_rule(), start: start + span.start(), end: start + span.end() }
    };
    Ok(pairs.filter(|pair| pair.as_rule() != Rule::end_of_statement).map(lexeme).collect())
}

fn explain(error: &pest::error::Error<Rule>, source: &str, start: usize) -> ReadError {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let wanted: &[Rule] = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives,
        ErrorVariant::CustomError { .. } => {
            return ReadError::new(start, "this statement is nested too deeply");
        }
    };
    let by_priority = [
        (Rule::close_round, "')' or ','"),
        (Rule::close_square, "']'"),
        (Rule::close_curly, "'}'"),
        (Rule::lowered_type, "a type, with its brackets closed"),
        (Rule::end_of_statement, "the end of the instruction"),
        (Rule::mnemonic, "an instruction or a block label"),
        (Rule::value, "an operand"),
        (Rule::colon, "':' and a type"),
        (Rule::global, "a name such as '@main'"),
    ];
    let expected = by_priority.iter().find(|(rule, _)| wanted.contains(rule));
    ReadError::expected(source, start + at, expected.map_or("a well-formed statement", |(_, text)| text))
}
