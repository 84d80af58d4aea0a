//! The in-memory form of SIL.

pub mod effects;
mod entities;
mod file_list;
mod form;
mod function;
mod header;
pub(crate) mod intern;
mod location;
mod module;
pub mod opcode;
mod pool;
mod prefetch;
mod symbol;
mod type_dependencies;
pub mod types;
mod view;
mod written;

pub use effects::Effects;
pub use entities::{Block, Entity, FunctionId, InstId, Table, Use, Value};
pub(crate) use file_list::FileList;
pub use form::{Annotation, Blank, Form, FormBuilder, Piece, ShapeError, Template, Token, apply_shape};
pub(crate) use function::InstParts;
pub use function::{Argument, Definition, Function, Position, Revision};
pub use header::{Header, without_location};
pub use location::{Location, Origin, Scope, ScopeParent, SourcePosition};
pub use module::{Addition, Dialect, Item, ItemKind, LazyDeclarations, Module, Stage, TextKind};
pub use opcode::{MemoryBehavior, Opcode, OperandOwnership, ResultOwnership, ResultRule, Traits};
pub use symbol::Symbol;
pub(crate) use symbol::TableId;
pub use type_dependencies::TypeDependencies;
pub use view::{ApplySite, Inst, LoadQualifier, StoreQualifier};
pub use written::{LocalType, TypeParser, WrittenType};
