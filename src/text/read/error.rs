//! What is wrong with an input, and where.

/// Input that is not SIL.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ReadError {
    /// The byte offset in the decoded text.
    pub offset: usize,
    /// What is wrong.
    pub message: String,
}

impl ReadError {
    pub(super) fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }

    /// "expected …, found …", pointing past any blanks at `offset`.
    pub(super) fn expected(source: &str, offset: usize, expected: &str) -> Self {
        let rest = source[offset..].trim_start_matches([' ', '\t']);
        let found = match rest.chars().next() {
            None => "the end of the file".to_owned(),
            Some(first) if first == '\n' || rest.starts_with("//") => "the end of the line".to_owned(),
            Some(_) => {
                let word = rest.chars().take_while(|each| !each.is_whitespace()).take(24);
                format!("'{}'", word.collect::<String>())
            }
        };
        Self::new(source.len() - rest.len(), format!("expected {expected}, found {found}"))
    }
}
