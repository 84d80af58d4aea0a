//! Where an instruction came from.

use super::Symbol;

/// A position in Swift source, as `loc` gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourcePosition {
    /// The file's name, with the escapes of a string literal.
    pub file: Symbol,
    /// The line, from 1; 0 for generated code.
    pub line: u32,
    /// The column, from 1; 0 for generated code.
    pub column: u32,
    /// Whether the compiler made the code up (`loc *`).
    pub is_implicit: bool,
}

/// The debug information that follows an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    /// The `loc`.
    pub position: Option<SourcePosition>,
    /// The number of the `sil_scope`.
    pub scope: Option<u32>,
    /// What `-emit-verbose-sil` puts in the comment before the users.
    pub note_before: Option<Symbol>,
    /// What `-emit-verbose-sil` puts at the end of the comment.
    pub note_after: Option<Symbol>,
}

/// An instruction's debug location and its place in the input. A new instruction takes the origin
/// of the one that it stands for. An origin means nothing outside its function and that function's clones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The byte offset in the SIL text.
    pub offset: u32,
    /// One more than the index into the function's locations; 0 for none.
    pub(super) location: u32,
}

/// What a debug scope is nested in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeParent {
    /// The top of a function, given with its type.
    Function(Symbol, super::WrittenType),
    /// Another scope.
    Scope(u32),
}

/// A `sil_scope`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope {
    /// The number by which instructions name the scope.
    pub id: u32,
    /// Where it starts.
    pub position: Option<SourcePosition>,
    /// What it is nested in.
    pub parent: ScopeParent,
    /// The scope of the call that was inlined to give this one.
    pub inlined_at: Option<u32>,
}
