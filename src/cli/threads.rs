//! Starting the command's threads.

use std::panic::{self, AssertUnwindSafe};

use anyhow::{Context, Result, anyhow};

use crate::ir::types::deep_pool;
use crate::text;

pub const NO_THREADS: &str = "cannot start threads; each reserves 1 GB of address space for its stack";

/// A thread pays for its start only if it gets this much input.
const BYTES_PER_THREAD: u64 = 64 << 10;

/// How many threads an input of this size keeps busy.
pub fn useful_threads(input_bytes: u64) -> Option<usize> {
    Some(match usize::try_from(input_bytes / BYTES_PER_THREAD).ok()? {
        0 | 1 => 1,
        useful => useful.min(std::thread::available_parallelism().ok()?.get()),
    })
}

/// Runs `job` on `count` threads, or one for each core if that is 0.
pub fn with_threads<T>(count: usize, job: impl FnOnce() -> Result<T>) -> Result<T> {
    // This thread is one of them, so the work begins while the others start.
    // The pool is never shut down, which would only delay the end of the process.
    std::mem::forget(deep_pool().num_threads(count).use_current_thread().build().context(NO_THREADS)?);
    #[cfg(target_os = "linux")]
    if rayon::current_num_threads() > 1 {
        _ = spread_threads();
    }
    // stacker panics if it cannot map the stack, which is no bug to report.
    let report_bug = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let job = || {
        panic::set_hook(report_bug);
        panic::catch_unwind(AssertUnwindSafe(job))
    };
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| stacker::grow(text::STACK_SIZE, job)));
    outcome.map_err(|_| anyhow!(NO_THREADS))?.unwrap_or_else(|bug| panic::resume_unwind(bug))
}

/// Moves the other threads off this one's core, and leaves them free to run anywhere.
///
/// Linux often queues a new thread behind its parent while another core is idle, and takes longer to
/// correct that than most runs last.
#[cfg(target_os = "linux")]
fn spread_threads() -> std::io::Result<()> {
    use rustix::thread::{Pid, gettid, sched_getaffinity, sched_getcpu, sched_setaffinity};

    let allowed = sched_getaffinity(None)?;
    let mut elsewhere = allowed;
    elsewhere.unset(sched_getcpu());
    for task in std::fs::read_dir("/proc/self/task")? {
        let thread = task?.file_name().to_str().and_then(|id| Pid::from_raw(id.parse().ok()?));
        if thread.is_some_and(|thread| thread != gettid()) {
            sched_setaffinity(thread, &elsewhere)?;
            sched_setaffinity(thread, &allowed)?;
        }
    }
    Ok(())
}
