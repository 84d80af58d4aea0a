//! Making specialized copies of functions, and removing the originals that they replace.

mod mangling;
mod removal;
mod scopes;

pub use mangling::box_to_stack_name;
pub use removal::remove_unreferenced_functions;

use self::scopes::ScopeCloner;
use crate::ir::{Addition, Effects, FunctionId, Header, Module, Symbol, WrittenType};

/// The starts of the attributes that are about a symbol rather than its code, and stay with the original.
const SYMBOL_ATTRIBUTES: &[&str] = &[
    "_specialize",
    "ad_hoc_requirement_witness",
    "asmname",
    "available",
    "clang",
    "distributed",
    "dynamic_replacement_for",
    "dynamically_replacable",
    "export_",
    "global_init",
    "objc_replacement_for",
    "ref_adhoc_requirement_witness",
    "runtime_accessible",
    "section",
    "used",
    "weak_imported",
];

/// A copy of a function under another name and type.
#[derive(Clone, Copy, Debug)]
pub struct Specialization {
    /// The function to copy.
    pub original: FunctionId,
    /// The name of the copy.
    pub name: Symbol,
    /// The type of the copy, with the original's names for generic parameters.
    pub ty: WrittenType,
}

/// Adds the copies, each above its original and with debug scopes of its own.
///
/// A copy's values, blocks and instructions have the ids of the original's. The caller makes its
/// body agree with its type.
pub fn add_specializations(module: &mut Module, specializations: &[Specialization]) {
    if specializations.is_empty() {
        return;
    }
    let mut scope_cloner = ScopeCloner::new(module);
    let copy = |specialization: &Specialization| {
        let mut function = module.function(specialization.original).clone();
        function.edit_header(|header| specialize_header(header, specialization));
        let scopes = scope_cloner.give_own_scopes(&mut function);
        Addition { function, scopes, beside: specialization.original, is_before: true }
    };
    let additions = specializations.iter().map(copy).collect();
    module.add_functions(additions);
}

impl Header {
    /// Whether other modules may inline the function, so that what it names must be open to them too.
    pub fn is_serialized(&self) -> bool {
        self.attributes.iter().any(|attribute| attribute.starts_with("serialized"))
    }

    /// How comments name a specialization of the function.
    pub fn specialized_readable_name(&self) -> String {
        format!("specialized {}", self.readable_name())
    }
}

fn specialize_header(header: &mut Header, specialization: &Specialization) {
    let further_lines = header.comment.split_once('\n').map_or("", |(_, rest)| rest);
    header.comment = format!("// {}\n{further_lines}", header.specialized_readable_name()).into();
    (header.name, header.ty) = (specialization.name, specialization.ty);
    if header.linkage.is_none_or(|linkage| linkage != "private") || header.is_serialized() {
        header.linkage = Some(crate::sym!("shared"));
    }
    header.attributes.retain(|attribute| !SYMBOL_ATTRIBUTES.iter().any(|start| attribute.starts_with(start)));
    // Effects speak of paths into the old arguments.
    header.effects = Effects::default();
}
