//! Tests of the `sil-opt-rs` binary.

mod batch;
mod debugging;
mod docs;
mod flags;
mod limits;
#[cfg(unix)]
mod output;
mod reports;
mod runner;
mod sandbox;
