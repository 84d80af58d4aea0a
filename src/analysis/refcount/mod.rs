//! Reference-count identity, and what can change or observe a count.
