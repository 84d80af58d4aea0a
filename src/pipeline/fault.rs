//! Turning the panic of a pass into an error that names the function.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use crate::ir::{Function, Symbol};

/// A caught panic.
pub(super) struct Fault {
    pub function: Option<Symbol>,
    pub message: String,
}

/// Runs `work`. A panic that names no function yet is laid to `function`.
pub(super) fn catch<T>(function: Option<Symbol>, work: impl FnOnce() -> T) -> Result<T, Fault> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast() {
        Ok(fault) => *fault,
        Err(payload) => Fault { function, message: message_of(&*payload) },
    })
}

/// Runs a module pass's work on one function, so that a panic in it names that function.
pub(super) fn working_on<T>(function: &mut Function, work: impl FnOnce(&mut Function) -> T) -> T {
    catch(Some(function.name()), || work(function))
        .unwrap_or_else(|fault| panic::resume_unwind(Box::new(fault)))
}

fn message_of(payload: &(dyn Any + Send)) -> String {
    let text =
        payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    text.unwrap_or("it panicked").to_owned()
}
