//! A line on the terminal that counts finished files.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::console::Console;

/// The line first shows after this long, so that a quick run shows none, and changes no faster.
const INTERVAL: Duration = Duration::from_millis(100);
const ERASE_LINE: &str = "\r\x1b[K";

/// Does `job` for each file in parallel, and shows progress if a person is watching.
pub fn map<T: Send, R: Send>(
    files: Vec<T>,
    verb: &str,
    console: &mut Console,
    job: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    if !console.is_terminal || files.len() < 2 {
        return files.into_par_iter().map(&job).collect();
    }
    let total = files.len();
    let state = Mutex::new((&mut *console, 0, Instant::now()));
    let count_one = |_: &R| {
        let Ok(mut state) = state.lock() else { return };
        let (console, done, shown) = &mut *state;
        *done += 1;
        if shown.elapsed() >= INTERVAL {
            console.say(&format!("{ERASE_LINE}{verb} {done}/{total} files"));
            *shown = Instant::now();
        }
    };
    let results = files.into_par_iter().map(&job).inspect(count_one).collect();
    console.say(ERASE_LINE);
    results
}
