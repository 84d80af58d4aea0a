//! Reading one function, global or scope.

use std::ops::Range;

use smallvec::SmallVec;

use super::ReadError;
use super::assemble::Assembler;
use super::body::{lex_plainly, read_body};
use super::grammar::{Lexeme, Rule};
use super::line_cache::{LineCache, with_cache};
use super::lookahead::{Lookahead, with_lookahead};
use super::scan::{line_end, skip_space};
use super::statement::{keyword_number, piece, position};
use crate::ir::{Effects, Function, Header, Piece, Scope, ScopeParent};

/// Whether lines go through the caches, or straight to the grammar. Both give the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReadPath {
    /// Through the caches, and to the grammar where they cannot help.
    #[default]
    Cached,
    /// Every statement is parsed. This is many times slower, and serves as the caches' oracle.
    Plain,
}

/// A function or a global, as it was read.
pub(super) struct Symbolic {
    pub function: Function,
    pub omits_types: bool,
    /// Just past the type or the closing brace.
    pub end: usize,
}

/// Reads the `sil` or `sil_global` at `span.start`. The span's end is only a guess.
pub(super) fn read_symbolic(
    source: &str,
    span: Range<usize>,
    comment: &str,
    path: ReadPath,
) -> Result<Symbolic, ReadError> {
    let cached = |cache: &mut LineCache| read_with(source, span.clone(), comment, Some(cache)).ok();
    match (path == ReadPath::Cached).then(|| with_cache(cached)).flatten() {
        Some(read) => Ok(read),
        None => read_with(source, span, comment, None),
    }
}

fn read_with(
    source: &str,
    span: Range<usize>,
    comment: &str,
    mut cache: Option<&mut LineCache>,
) -> Result<Symbolic, ReadError> {
    let (text, start) = (source.as_bytes(), span.start);
    let is_global = source[start..].starts_with("sil_global");
    let (header, end) = read_header(source, start, comment, cache.as_deref_mut())?;
    let mut open = skip_space(text, end);
    if is_global && text.get(open) == Some(&b'=') {
        open = skip_space(text, open + 1);
    } else if is_global || text.get(open) != Some(&b'{') {
        return Ok(Symbolic { function: Function::new(header), omits_types: false, end });
    }
    if text.get(open) != Some(&b'{') {
        return Err(ReadError::expected(source, open, "'{'"));
    }
    let body = open..span.end;
    let assemble = |lookahead: Option<&mut Lookahead>| {
        let mut assembler = Assembler::new(header, source, span);
        read_body(source, open + 1, &mut assembler, lookahead).map(|close| (assembler, close))
    };
    let (assembler, close) = match cache {
        Some(cache) => with_lookahead(text, body, cache, |lookahead| assemble(Some(lookahead))),
        None => assemble(None),
    }?;
    assembler.check_names()?;
    if !is_global {
        assembler.check_terminator(close)?;
    }
    Ok(Symbolic { omits_types: assembler.omits_types, function: assembler.finish(), end: close + 1 })
}

fn read_header(
    source: &str,
    start: usize,
    comment: &str,
    cache: Option<&mut LineCache>,
) -> Result<(Header, usize), ReadError> {
    let end = line_end(source.as_bytes(), start);
    let line = source[start..end].trim_ascii_end();
    // A blank after a word such as `any` makes it a prefix.
    let stands_alone = start + line.len() == end
        && matches!(source.as_bytes()[end..], [] | [b'\n'] | [b'\n', b'\n' | b's' | b'/', ..]);
    let code = line.strip_suffix(" {").map(|code| code.trim_suffix(" =")).or(stands_alone.then_some(line));
    if let Some((code, cache)) = code.zip(cache)
        && let Some(lexemes) = cache.skeletons.lex(Rule::header, code)
    {
        return Ok((header(code, lexemes, comment, start)?, start + code.len()));
    }
    let lexemes = lex_plainly(Rule::header, source, start)?;
    Ok((header(source, &lexemes, comment, start)?, lexemes.last().map_or(start, |last| last.end)))
}

fn header(source: &str, lexemes: &[Lexeme], comment: &str, offset: usize) -> Result<Header, ReadError> {
    let (mut linkage, mut attributes, mut name, mut ty) = (None, SmallVec::new(), None, None);
    for &lexeme in &lexemes[1..] {
        match piece(source, lexeme) {
            Piece::Word(word) if linkage.is_none() && attributes.is_empty() => linkage = Some(word),
            Piece::Word(word) => {
                return Err(ReadError::new(offset, format!("unexpected '{word}' in a declaration")));
            }
            Piece::Attribute(attribute) => attributes.push(attribute),
            Piece::Global(global) => name = Some(global),
            Piece::Type(written) => ty = Some(written),
            _ => {}
        }
    }
    let (name, ty) = name.zip(ty).ok_or_else(|| ReadError::new(offset, "expected a name and a type"))?;
    let (effects, offset) = (Effects::default(), offset as u32);
    Ok(Header { name, linkage, attributes, ty, effects, comment: comment.into(), offset })
}

/// Reads the `sil_scope` that fills `span`.
pub(super) fn read_scope(source: &str, span: Range<usize>, path: ReadPath) -> Result<Scope, ReadError> {
    let pieces = |source: &str, lexemes: &[Lexeme]| -> SmallVec<Piece, 24> {
        lexemes.iter().skip(1).map(|&lexeme| piece(source, lexeme)).collect()
    };
    let line = source[span.clone()].trim_ascii_end();
    let cached = |cache: &mut LineCache| Some(pieces(line, cache.skeletons.lex(Rule::statement, line)?));
    let pieces = match (path == ReadPath::Cached).then(|| with_cache(cached)).flatten() {
        Some(pieces) => pieces,
        None => pieces(source, &lex_plainly(Rule::statement, &source[..span.end], span.start)?),
    };
    let form =
        "expected 'sil_scope N { [loc \"file\":line:column] parent N|@function : $Type [inlined_at N] }'";
    scope(&pieces).ok_or_else(|| ReadError::new(span.start, form))
}

fn scope(pieces: &[Piece]) -> Option<Scope> {
    use Piece::{Global, Number, Punct, Type, Word};
    let [Number(id), Punct('{'), inside @ .., Punct('}')] = pieces else { return None };
    let (position, rest) = position(inside).map_or((None, inside), |(position, rest)| (Some(position), rest));
    let (parent, rest) = match rest {
        [Word(word), Global(name), Punct(':'), Type(ty), rest @ ..] if *word == "parent" => {
            (ScopeParent::Function(*name, *ty), rest)
        }
        _ => (ScopeParent::Scope(keyword_number("parent", rest)?), &rest[2..]),
    };
    let inlined_at = match rest {
        [] => None,
        [_, _] => Some(keyword_number("inlined_at", rest)?),
        _ => return None,
    };
    Some(Scope { id: id.parse().ok()?, position, parent, inlined_at })
}
