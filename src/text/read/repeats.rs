//! Sparing the grammar the middle of a long list.
//!
//! In the skeleton of a wide `switch`, tuple or call, one clause stands hundreds of times in a row. The
//! grammar reads the line with three of them, and if it cuts all three alike, the others are cut the same way.

use std::ops::Range;

use super::grammar::Lexeme;

/// How many clauses of a run the grammar reads.
const KEPT: usize = 3;
/// Shorter lines are read whole.
const MIN_BYTES: usize = 256;

/// The lexemes of `line`, if it has a long run of one clause and `lex` accepts it without most of the run.
pub(super) fn lex_abridged(line: &str, lex: impl FnOnce(&str) -> Option<Vec<Lexeme>>) -> Option<Vec<Lexeme>> {
    let (run, width) = middle_run(line)?;
    let omitted = run.len() - KEPT * width;
    let mut lexemes = lex(&[&line[..run.start], &line[run.start + omitted..]].concat())?;
    let boundary = |clauses: usize| {
        let at = run.start + clauses * width;
        let index = lexemes.partition_point(|lexeme| lexeme.start < at);
        lexemes[..index].last().is_none_or(|last| last.end <= at).then_some(index)
    };
    let [first, second, third, end] = [boundary(0)?, boundary(1)?, boundary(2)?, boundary(KEPT)?];
    let clause = lexemes[first..second].to_vec();
    let copy = |index: usize| clause.iter().map(move |lexeme| lexeme.moved(index * width));
    if !copy(1).eq(lexemes[second..third].iter().copied()) || !copy(2).eq(lexemes[third..end].iter().copied())
    {
        return None;
    }
    let rest = lexemes.split_off(end);
    lexemes.reserve(omitted / width * clause.len() + rest.len());
    lexemes.extend((KEPT..run.len() / width).flat_map(copy));
    lexemes.extend(rest.iter().map(|lexeme| lexeme.moved(omitted)));
    Some(lexemes)
}

/// The run of like clauses in the middle of a line, and the width of one, if it fills a quarter of the line.
fn middle_run(line: &str) -> Option<(Range<usize>, usize)> {
    let text = Some(line.as_bytes()).filter(|text| text.len() >= MIN_BYTES)?;
    let comma_from = |from: usize| Some(from + memchr::memchr(b',', &text[from..])?);
    let middle = comma_from(text.len() / 2)?;
    let clause = &text[middle..comma_from(middle + 1)?];
    // What opens or closes something may not be repeated any number of times.
    if clause.iter().any(|byte| b"()[]{}<>\"`/\n".contains(byte)) {
        return None;
    }
    let width = clause.len();
    let before = text[..middle].rchunks_exact(width).take_while(|other| *other == clause).count();
    let after = text[middle..].chunks_exact(width).take_while(|other| *other == clause).count();
    let is_long = before + after > KEPT && (before + after) * width >= text.len() / 4;
    is_long.then(|| (middle - before * width..middle + after * width, width))
}
