//! Putting a body's lines through the line cache in batches, ahead of the assembler.
//!
//! A look-up waits for memory, and in a batch the next line is scanned meanwhile. In a long body, an idle
//! thread makes the batches. Each line is taken for a statement, and the reader asks only for those that are.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::line_cache::{LineCache, with_cache};
use super::lines::{Line, Lines};
use super::scan::{line_end, skip_indentation};

/// For a shorter body, a helper costs about as much as it saves.
const MIN_BYTES: usize = 512 << 10;

/// Lines are handed over in batches that start within this many bytes.
const BATCH_BYTES: usize = 8 << 10;

/// The helper leaves this many batches to the reader, who would reach them before they were done.
const MIN_LEAD: usize = 2;

/// It gets no further ahead than this, so that batches stay in the processor's cache.
const MAX_LEAD: usize = 8;

/// How often the helper yields to a reader that has stalled, before it gives up.
const PATIENCE: usize = 20_000;

struct Shared {
    span: Range<usize>,
    batches: Vec<Mutex<Option<Lines>>>,
    /// The batch that the reader is in.
    reached: AtomicUsize,
}

/// The reader's end.
pub(super) struct Lookahead<'a> {
    text: &'a [u8],
    span: Range<usize>,
    cache: &'a mut LineCache,
    helper: Option<&'a Shared>,
    batch: Lines,
    batch_end: usize,
    next_line: usize,
}

thread_local! {
    static SPARE_BATCH: Cell<Lines> = Cell::default();
}

/// Calls `read` with a lookahead for the body that is guessed to fill `span`.
pub(super) fn with_lookahead<T>(
    text: &[u8],
    span: Range<usize>,
    cache: &mut LineCache,
    read: impl FnOnce(&mut Lookahead) -> T,
) -> T {
    let is_helped = span.len() >= MIN_BYTES && rayon::current_num_threads() > 1;
    let shared = is_helped.then(|| Shared::new(span.clone()));
    let (helper, batch) = (shared.as_ref(), SPARE_BATCH.take());
    let mut lookahead = Lookahead { text, span, cache, helper, batch, batch_end: 0, next_line: 0 };
    let Some(helper) = helper else { return read(&mut lookahead) };
    rayon::in_place_scope(move |scope| {
        scope.spawn(|_| with_cache(|cache| helper.help(text, cache)));
        read(&mut lookahead)
    })
}

impl Shared {
    fn new(span: Range<usize>) -> Self {
        let batches = (0..span.len().div_ceil(BATCH_BYTES)).map(|_| Mutex::default()).collect();
        Self { span, batches, reached: AtomicUsize::new(0) }
    }

    /// Notes that the reader has come to a batch, and takes that if it is done.
    fn take(&self, index: usize) -> Option<Lines> {
        self.reached.store(index, Relaxed);
        self.batches.get(index)?.lock().ok()?.take()
    }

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
            let mut batch = Lines::for_bytes(BATCH_BYTES);
            at = record(text, at.max(start)..self.span.end.min(start + BATCH_BYTES), cache, &mut batch);
            if self.reached.load(Relaxed) < index {
                _ = slot.lock().map(|mut slot| *slot = Some(batch));
            }
        }
    }
}

/// Adds the lines after the newlines in `range` to a batch, and returns where the last ends.
#[inline(never)]
fn record(text: &[u8], range: Range<usize>, cache: &mut LineCache, batch: &mut Lines) -> usize {
    let (mut at, mut follows_other) = (line_end(text, range.start), false);
    while at < range.end {
        let start = skip_indentation(text, at);
        let is_other = matches!(text.get(start), None | Some(b'/' | b'[' | b'}'));
        // A statement after a comment is left out too: the comment may name its callee.
        let end = (!std::mem::replace(&mut follows_other, is_other) && !is_other)
            .then(|| cache.read(text, start, None, batch));
        at = end.flatten().unwrap_or_else(|| line_end(text, start));
    }
    at
}

/// Sends the helper home, however the reading ends.
impl Drop for Lookahead<'_> {
    fn drop(&mut self) {
        self.helper.inspect(|helper| helper.reached.store(helper.batches.len(), Relaxed));
        SPARE_BATCH.set(std::mem::take(&mut self.batch));
    }
}

impl Lookahead<'_> {
    /// The line that starts at `start`, if the cache can vouch for it. Lines must be asked for in order.
    #[inline(always)]
    pub fn line(&mut self, start: usize, callee_name: Option<&str>) -> Option<Line<'_>> {
        if start >= self.batch_end {
            self.move_to(start);
        }
        while self.batch.start(self.next_line).is_some_and(|other| other < start) {
            self.next_line += 1;
        }
        let mut index = self.next_line;
        if callee_name.is_none() && self.batch.start(index) == Some(start) {
            self.next_line += 1;
        } else {
            index = self.read_alone(start, callee_name)?;
        }
        Some(self.batch.get(index))
    }

    /// Reads a line that the batch lacks into its end, where the search above passes over it.
    #[inline(never)]
    fn read_alone(&mut self, start: usize, callee_name: Option<&str>) -> Option<usize> {
        let index = self.batch.len();
        self.cache.read(self.text, start, callee_name, &mut self.batch).map(|_| index)
    }

    #[inline(never)]
    fn move_to(&mut self, start: usize) {
        let index = (start - self.span.start) / BATCH_BYTES;
        (self.batch_end, self.next_line) = (self.span.start + (index + 1) * BATCH_BYTES, 0);
        if let Some(done) = self.helper.and_then(|helper| helper.take(index)) {
            self.batch = done;
        } else {
            self.batch.clear();
            record(self.text, start..self.batch_end.min(self.span.end), self.cache, &mut self.batch);
        }
    }
}
