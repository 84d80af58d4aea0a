//! Callees, the call graph and the effects of calls.
