//! What an instruction may do.
