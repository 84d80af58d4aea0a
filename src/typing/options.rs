//! What the command line can say about types that SIL does not.

use super::Imports;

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
    pub imports: Imports,
}
