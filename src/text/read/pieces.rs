//! Reading a large file a piece at a time.
//!
//! Threads then share the loading, a piece is still in the processor's cache when it is read, and the
//! whole text is never in memory.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use memchr::memmem;
use rayon::prelude::*;

use super::input::has_controls;
use super::module::Contents;
use super::scan::{line_end, skip_while};
use super::split::{Ends, SpanKind, split};
use super::{ReadOptions, expect_types};
use crate::ir::Module;

/// About how long a piece is.
const PIECE_BYTES: usize = 256 << 10;

/// How much is loaded at a time in search of a piece's end.
const PROBE_BYTES: usize = 16 << 10;

/// Reads a file that is large, needs no decoding, and holds one valid module.
///
/// `None` leaves any other to [`read`](super::read), which gives the same module and explains errors.
pub fn read_in_pieces(path: &Path, options: &ReadOptions) -> Option<Module> {
    let length = u32::try_from(path.metadata().ok()?.len()).ok()? as usize;
    let cuts: Vec<usize> =
        (1..length / PIECE_BYTES).into_par_iter().filter_map(|window| cut_in(path, window)).collect();
    cuts.first()?;
    expect_types(length);
    let bounds = [&[0], &cuts[..], &[length]].concat();
    let read = |ends: &[usize]| read_piece(&load(path, ends[0]..ends[1])?, ends[0], options);
    let pieces: Vec<_> = bounds.par_windows(2).with_max_len(1).map(read).collect::<Option<_>>()?;
    let mut pieces = pieces.into_iter();
    let (contents, trailing_lines) = pieces.next().and_then(|first| {
        pieces.try_fold(first, |(whole, _), (more, lines)| Some((whole.join(more)?, lines)))
    })?;
    Some(contents.into_module(length, trailing_lines, options))
        .filter(|module| !module.functions().is_empty())
}

fn load(path: &Path, range: Range<usize>) -> Option<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path).ok()?, Vec::with_capacity(range.len()));
    file.seek(SeekFrom::Start(range.start as u64)).ok()?;
    (file.take(range.len() as u64).read_to_end(&mut bytes).ok()? == range.len()).then_some(bytes)
}

/// A place in a window of the file that looks like the end of an item. If it is none, the piece that ends
/// there leaves something open, and fails.
fn cut_in(path: &Path, window: usize) -> Option<usize> {
    (window * PIECE_BYTES..(window + 1) * PIECE_BYTES).step_by(PROBE_BYTES).find_map(|start| {
        let text = load(path, start..start + PROBE_BYTES)?;
        let precedes_item = |&end: &usize| {
            let next = &text[skip_while(&text, end, |byte| byte == b'\n')..];
            next.starts_with(b"sil") || next.starts_with(b"//")
        };
        let ends = memmem::find_iter(&text, b"\n}").map(|brace| line_end(&text, brace + 1));
        Some(start + ends.into_iter().find(precedes_item)? + 1)
    })
}

/// What the piece at `start` holds, and how many empty lines it ends with.
fn read_piece(bytes: &[u8], start: usize, options: &ReadOptions) -> Option<(Contents, u32)> {
    // A byte-order mark starts no item, so it fails below.
    let text = simdutf8::basic::from_utf8(bytes).ok().filter(|text| !has_controls(text))?;
    let (spans, trailing_lines) = split(text, Ends::Guessed).ok()?;
    let starts_module = |kind| kind == SpanKind::Banner || (kind == SpanKind::Stage && start > 0);
    if spans.iter().any(|span| starts_module(span.kind)) {
        return None;
    }
    Some((Contents::read(text, &spans, start as u32, options).ok()?, trailing_lines))
}
