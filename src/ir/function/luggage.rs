//! What one pass has found out about a function's control flow, on its way to the next.

use std::any::Any;

use super::Function;

/// Anything, with the revision of the control flow that it holds for. A copy of the function has none.
#[derive(Debug, Default)]
pub(super) struct Luggage(Option<Box<(u64, Box<dyn Any + Send + Sync>)>>);

impl Clone for Luggage {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Function {
    /// Keeps something that holds as long as the blocks and edges stay as they are.
    pub(crate) fn stow(&mut self, contents: impl Any + Send + Sync) {
        self.luggage = Luggage(Some(Box::new((self.revision.cfg, Box::new(contents)))));
    }

    /// Takes what was stowed, if it still holds.
    pub(crate) fn unstow<T: Any>(&mut self) -> Option<Box<T>> {
        let (revision, contents) = *self.luggage.0.take()?;
        contents.downcast().ok().filter(|_| revision == self.revision.cfg)
    }
}
