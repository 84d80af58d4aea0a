//! What the command line can say about types that SIL does not.

use std::fmt;
use std::sync::Arc;

use crate::ir::types::Declarations;
use crate::ir::{LazyDeclarations, Symbol};

/// The settings that a module was compiled with, and the modules it uses.
#[derive(Clone, Default, Debug)]
pub struct TypeOptions {
    /// The target triple.
    pub target: Option<String>,
    /// The name of the module being read.
    pub module_name: Option<String>,
    /// Whether the module's public types are resilient.
    pub library_evolution: bool,
    /// Whether address-only values are passed as objects.
    pub opaque_values: bool,
    /// Whether Objective-C interoperability is on, whatever the target.
    pub objc_interop: bool,
    /// Sibling files and imported modules.
    pub imports: Vec<Import>,
}

/// The declarations of another file, loaded when a name is first looked for in them.
#[derive(Clone)]
pub struct Import {
    /// The module's name, if it is known.
    pub name: Option<Symbol>,
    /// Whether the layouts of its types are hidden unless they are `@frozen`.
    pub is_resilient: bool,
    declarations: Arc<LazyDeclarations>,
}

impl Import {
    /// A file without a module name, whose layouts are all visible.
    pub fn new(declarations: Arc<LazyDeclarations>) -> Self {
        Self { name: None, is_resilient: false, declarations }
    }

    /// Its declarations.
    pub fn declarations(&self) -> &Declarations {
        &self.declarations
    }
}

impl fmt::Debug for Import {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Import").field("name", &self.name).finish_non_exhaustive()
    }
}

impl TypeOptions {
    /// Whether Objective-C interoperability is on, if the options tell.
    pub(super) fn has_objc(&self) -> Option<bool> {
        if self.objc_interop {
            return Some(true);
        }
        self.target.as_ref().map(|target| target.contains("-apple-") && !target.contains("-none"))
    }

    /// The width of `Int`, if the options tell.
    pub(super) fn word_bits(&self) -> Option<u32> {
        let architecture = self.target.as_ref()?.split('-').next()?;
        Some(match architecture {
            "avr" => 16,
            "arm64_32" | "aarch64_32" => 32,
            _ if architecture.contains("64") || architecture == "s390x" => 64,
            _ => 32,
        })
    }
}
