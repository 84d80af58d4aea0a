//! Writing runs of text in order, whatever order threads finish them in.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Out;

/// Room for most runs, so that their buffers need not grow.
const RUN_BYTES: usize = 128 << 10;

type Sink<'s> = &'s mut (dyn Write + Send);

pub(super) struct OrderedWriter<'s>(Mutex<Queue<'s>>);

struct Queue<'s> {
    /// The thread that is writing has taken it, so that the others never wait for the system.
    sink: Option<Sink<'s>>,
    next: usize,
    finished: BTreeMap<usize, Out>,
    spare: Vec<Out>,
}

impl<'s> OrderedWriter<'s> {
    pub fn new(sink: Sink<'s>) -> Self {
        Self(Mutex::new(Queue { sink: Some(sink), next: 0, finished: BTreeMap::new(), spare: Vec::new() }))
    }

    fn lock(&self) -> MutexGuard<'_, Queue<'s>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Prints the run at `index`, and writes all that is now in order.
    pub fn write(&self, index: usize, print: impl FnOnce(&mut Out)) -> io::Result<()> {
        let spare = self.lock().spare.pop();
        let mut out = spare.unwrap_or_else(|| Out::with_capacity(RUN_BYTES));
        print(&mut out);
        let mut queue = self.lock();
        queue.finished.insert(index, out);
        let Some(sink) = queue.sink.take() else { return Ok(()) };
        while let Some(mut ready) = queue.take_next() {
            drop(queue);
            sink.write_all(ready.as_bytes())?;
            ready.clear();
            queue = self.lock();
            queue.spare.push(ready);
        }
        queue.sink = Some(sink);
        Ok(())
    }
}

impl Queue<'_> {
    fn take_next(&mut self) -> Option<Out> {
        let ready = self.finished.remove(&self.next)?;
        self.next += 1;
        Some(ready)
    }
}
