//! Putting a long body's lines through the line cache on an idle thread, ahead of the one that assembles them.
//!
//! The helper takes each line for a statement. The reader asks only for those that are, and reads
//! by itself whatever the helper has not done in time.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::line_cache::{Line, LineCache, with_cache};
use super::names::{LineNames, Name};
use super::scan::{line_end, skip_while};
use super::statement::Statement;
use crate::ir::Location;

/// For a shorter body, a helper costs about as much as it saves.
const MIN_BYTES: usize = 128 << 10;

/// Lines are handed over in batches that start within this many bytes.
const BATCH_BYTES: usize = 8 << 10;

/// The helper leaves this many batches to the reader, who would reach them before they were done.
const MIN_LEAD: usize = 2;

/// It gets no further ahead than this, so that batches stay in the processor's cache.
const MAX_LEAD: usize = 8;

/// How often the helper yields to a reader that has stalled, before it gives up.
const PATIENCE: usize = 20_000;

struct Recorded {
    start: usize,
    end: usize,
    statement: &'static Statement,
    location: Option<Location>,
    /// Where the line's values start among the batch's names, where its blocks do, and where those end.
    names: [u32; 3],
    comment_start: u32,
}

#[derive(Default)]
struct Batch {
    lines: Vec<Recorded>,
    names: Vec<Name>,
}

struct Shared {
    span: Range<usize>,
    batches: Vec<Mutex<Batch>>,
    /// The batch that the reader is in.
    reached: AtomicUsize,
}

/// The reader's end.
pub(super) struct Lookahead<'a> {
    shared: &'a Shared,
    batch: Batch,
    batch_end: usize,
    next_line: usize,
}

/// Calls `read`, with a lookahead if the body in `span` is long enough for one.
pub(super) fn with_lookahead<T>(
    text: &[u8],
    span: Range<usize>,
    read: impl FnOnce(Option<Lookahead>) -> T,
) -> T {
    if span.len() < MIN_BYTES || rayon::current_num_threads() == 1 {
        return read(None);
    }
    let batches = (0..span.len().div_ceil(BATCH_BYTES)).map(|_| Mutex::default()).collect();
    let shared = &Shared { span, batches, reached: AtomicUsize::new(0) };
    rayon::in_place_scope(|scope| {
        scope.spawn(|_| with_cache(|cache| shared.help(text, cache)));
        read(Some(Lookahead { shared, batch: Batch::default(), batch_end: 0, next_line: 0 }))
    })
}

impl Shared {
    fn help(&self, text: &[u8], cache: &mut LineCache) {
        let (mut index, mut at) = (0, 0);
        let is_too_far = |index: usize| index >= self.reached.load(Relaxed) + MAX_LEAD;
        loop {
            for _ in (0..PATIENCE).take_while(|_| is_too_far(index)) {
                std::thread::yield_now();
            }
            if is_too_far(index) {
                return;
            }
            index = (index + 1).max(self.reached.load(Relaxed) + MIN_LEAD);
            let Some(slot) = self.batches.get(index) else { return };
            let start = self.span.start + index * BATCH_BYTES;
            let mut batch = Batch {
                lines: Vec::with_capacity(BATCH_BYTES / 20),
                names: Vec::with_capacity(BATCH_BYTES / 8),
            };
            at = batch.record(text, at.max(start)..self.span.end.min(start + BATCH_BYTES), cache);
            if self.reached.load(Relaxed) < index {
                _ = slot.lock().map(|mut slot| *slot = batch);
            }
        }
    }
}

impl Batch {
    /// Adds the lines after the newlines in `range`, and returns where the last ends.
    fn record(&mut self, text: &[u8], range: Range<usize>, cache: &mut LineCache) -> usize {
        let (mut at, mut follows_comment) = (line_end(text, range.start), false);
        while at < range.end {
            let start = skip_while(text, at, |byte| byte.is_ascii_whitespace());
            let is_comment = text.get(start).is_none_or(|&byte| byte == b'/');
            // A comment may name the callee, which is part of the statement.
            let line = (!std::mem::replace(&mut follows_comment, is_comment) && !is_comment)
                .then(|| cache.read(text, start, None));
            at = line.flatten().map_or_else(|| line_end(text, start), |line| self.add(start, line));
        }
        at
    }

    #[inline(always)]
    fn add(&mut self, start: usize, Line { statement, names, location, end }: Line) -> usize {
        let first = self.names.len();
        names.values.iter().chain(names.blocks).for_each(|&name| self.names.push(name));
        let bounds = [first, first + names.values.len(), self.names.len()].map(|at| at as u32);
        let comment_start = names.comment.start as u32;
        self.lines.push(Recorded {
            start,
            end,
            statement,
            location: *location,
            names: bounds,
            comment_start,
        });
        end
    }
}

/// Sends the helper home, however the reading ends.
impl Drop for Lookahead<'_> {
    fn drop(&mut self) {
        self.shared.reached.store(self.shared.batches.len(), Relaxed);
    }
}

impl Lookahead<'_> {
    /// The line that starts at `start`, if the helper has read it. Lines must be asked for in order.
    #[inline(always)]
    pub fn line(&mut self, start: usize) -> Option<Line<'_>> {
        if start >= self.batch_end {
            self.move_to(start);
        }
        while self.batch.lines.get(self.next_line)?.start < start {
            self.next_line += 1;
        }
        let line = Some(&mut self.batch.lines[self.next_line]).filter(|line| line.start == start)?;
        self.next_line += 1;
        let [values, blocks, end] = line.names.map(|at| at as usize);
        let (names, comment) = (&self.batch.names, line.comment_start as usize..line.end);
        let names = LineNames { values: &names[values..blocks], blocks: &names[blocks..end], comment };
        Some(Line { statement: line.statement, names, location: &mut line.location, end: line.end })
    }

    #[inline(never)]
    fn move_to(&mut self, start: usize) {
        let Shared { span, batches, reached } = self.shared;
        let index = (start - span.start) / BATCH_BYTES;
        reached.store(index, Relaxed);
        let done = batches.get(index).and_then(|batch| Some(std::mem::take(&mut *batch.lock().ok()?)));
        (self.batch, self.next_line) = (done.unwrap_or_default(), 0);
        self.batch_end = span.start + (index + 1) * BATCH_BYTES;
    }
}
