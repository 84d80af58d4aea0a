//! Reading SIL text.
//!
//! The file is split into items, which are read in parallel. `sil.pest` is the one grammar, but most
//! lines never reach it: `line_cache` knows lines that differ only in names, and `skeleton` those
//! that differ only in types, symbols and literals.

mod assemble;
mod body;
mod chunk;
mod comments;
mod error;
mod grammar;
mod input;
mod item;
mod kept_text;
mod line_cache;
mod line_key;
mod lines;
mod lookahead;
mod module;
mod name_table;
mod names;
mod numbering;
mod pieces;
mod repeats;
mod scan;
mod skeleton;
mod split;
mod statement;
mod tidy;
mod type_syntax;

pub(super) use chunk::{Chunk, Marks};
pub use error::ReadError;
pub use input::decode;
pub use item::ReadPath;
pub use pieces::read_in_pieces;
pub(crate) use scan::skip_string;
pub(super) use scan::{line_end, skip_backticked, skip_block_comment};

use rayon::prelude::*;

use crate::ir::Module;
use crate::ir::types::Type;
use crate::typing::TypeOptions;
use split::{Ends, Span, SpanKind};

/// How SIL is read.
#[derive(Clone, Default)]
pub struct ReadOptions {
    /// What the types of a hand-written file are resolved against, to spell them as the compiler does.
    pub types: TypeOptions,
    /// Whether to skip parsing the types that nothing asks for. Their brackets must still balance.
    pub trust_types: bool,
    /// Whether the functions of the compiler's output may be read as declarations, which is much faster.
    /// Errors in their bodies go unseen, and what the bodies show of types and the target is lost.
    pub skip_bodies: bool,
    /// Whether to use the caches.
    pub path: ReadPath,
}

/// Reads every module in `source`, which [`decode`] has prepared. There is always at least one.
///
/// Deeply nested input needs a stack of [`STACK_SIZE`](super::STACK_SIZE) on this thread and on rayon's.
pub fn read(source: &str, options: &ReadOptions) -> Result<Vec<Module>, ReadError> {
    if u32::try_from(source.len()).is_err() {
        return Err(ReadError::new(0, "the input is larger than 4 GB"));
    }
    expect_types(source.len());
    let attempt = |ends| {
        let (spans, trailing_lines) = split::split(source, ends)?;
        input::check_not_swift_source(source, &spans)?;
        let parts = into_parts(&spans);
        let last = parts.len() - 1;
        let read_part = |(index, part)| {
            module::read_module(source, part, if index == last { trailing_lines } else { 0 }, options)
        };
        // Collected in order, so that the first error is the same for any number of threads.
        let modules: Vec<_> = parts.into_par_iter().enumerate().map(read_part).collect();
        modules.into_iter().collect::<Result<Vec<_>, _>>()
    };
    let modules = attempt(Ends::Guessed).or_else(|_| attempt(Ends::Read));
    modules.map_err(|error| input::explain_foreign_text(source, error))
}

/// Reads a text that holds one module, with the default options.
pub fn read_one(source: &str) -> Result<Module, ReadError> {
    read_one_with(source, &ReadOptions::default())
}

/// Reads a text that holds one module.
pub(super) fn read_one_with(source: &str, options: &ReadOptions) -> Result<Module, ReadError> {
    let mut modules = read(source, options)?.into_iter();
    match (modules.next(), modules.next()) {
        (Some(module), None) => Ok(module),
        (_, second) => {
            let offset = second.and_then(|module| Some(module.items.first()?.offset)).unwrap_or_default();
            Err(ReadError::new(offset as usize, "a second module starts here"))
        }
    }
}

fn expect_types(text_length: usize) {
    /// Verifying compiler output makes one type for about this much text.
    const BYTES_PER_TYPE: usize = 256;
    Type::expect(text_length / BYTES_PER_TYPE);
}

/// A module starts at each banner, and at each `sil_stage` that follows another and its contents.
fn into_parts(spans: &[Span]) -> Vec<&[Span]> {
    let (mut parts, mut start, mut has_stage) = (Vec::new(), 0, false);
    for (index, span) in spans.iter().enumerate() {
        let follows = |kind| index > 0 && spans[index - 1].kind == kind;
        let opens_part = match span.kind {
            SpanKind::Banner => index > 0,
            SpanKind::Stage => has_stage && !follows(SpanKind::Stage),
            _ => false,
        };
        if opens_part {
            parts.push(&spans[start..index]);
            (start, has_stage) = (index, false);
        }
        has_stage |= span.kind == SpanKind::Stage;
    }
    parts.push(&spans[start..]);
    parts
}
