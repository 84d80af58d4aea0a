//! The Swift parts of a SIL file: types and declarations.
