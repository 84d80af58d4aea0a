//! Whether a declared type is `Copyable` and `Escapable`, which it is unless it says otherwise.
//!
//! One that says so through a typealias is unknown: Swift 6.0 forbids copying it, yet lowers it as copyable.

use crate::ir::Symbol;
use crate::ir::types::{Declarations, Extension, Origin, Type, TypeKind};
use crate::typing::ModuleTypes;
use crate::typing::definition::Definition;
use crate::typing::generics::{is_inverse_of, simple_name};
use crate::typing::resolve::Resolver;

/// What holds for every use of a struct or an enum.
pub struct Abilities {
    /// Whether it is copyable when the arguments for `conditions` are.
    pub(super) copyable: Option<bool>,
    pub(super) conditions: Vec<Type>,
    /// Whether some use of it is escapable.
    pub(super) escapable: Option<bool>,
    pub(super) has_deinit: bool,
}

impl ModuleTypes {
    pub(super) fn abilities(&self, definition: &Definition) -> &Abilities {
        self.abilities.get_or(definition.self_type, || {
            let files = self.additions(definition, definition.origin);
            Clauses { module: self, definition, files }.abilities()
        })
    }
}

/// The inheritance clauses of a type and of its extensions.
struct Clauses<'a> {
    module: &'a ModuleTypes,
    definition: &'a Definition,
    files: Vec<&'a Declarations>,
}

impl Clauses<'_> {
    fn abilities(&self) -> Abilities {
        let Definition { decl, path, .. } = self.definition;
        let has_deinit = decl.deinit.is_some() || self.files.iter().any(|file| file.has_deinit_table(path));
        let is_marked = has_deinit || decl.modifiers.has("@_moveOnly");
        let copyable = if is_marked { Some(false) } else { self.keeps("Copyable") };
        // The extension is enough to make the conformance conditional, as `Result`'s is.
        let extension = self.extension_adding("Copyable", copyable);
        let escapable = self.keeps("Escapable");
        let regains_escaping = || self.extension_adding("Escapable", escapable).is_some();
        Abilities {
            copyable: if extension.is_some() { Some(true) } else { copyable },
            conditions: extension.map_or_default(|extension| self.conditions(extension)),
            escapable: if escapable == Some(true) || regains_escaping() { Some(true) } else { escapable },
            has_deinit,
        }
    }

    /// Whether the declaration goes without `~protocol`.
    fn keeps(&self, protocol: &str) -> Option<bool> {
        let inherits = &self.definition.decl.inherits;
        if inherits.iter().any(|it| is_inverse_of(*it, protocol)) {
            return Some(false);
        }
        inherits.iter().all(|it| !is_inverse_of(self.without_aliases(*it), protocol)).then_some(true)
    }

    /// Resolving all that a type conforms to is slow, so aliases are followed only if it has lost `protocol`.
    fn extension_adding(&self, protocol: &str, is_kept: Option<bool>) -> Option<&Extension> {
        let adds = |it: &Type| {
            includes(*it, protocol)
                || (is_kept != Some(true) && includes(self.without_aliases(*it), protocol))
        };
        let mut extensions = self.files.iter().flat_map(|file| file.extensions(&self.definition.path));
        extensions.find(|extension| extension.inherits.iter().any(adds))
    }

    /// The generic parameters that an extension needs to be copyable.
    fn conditions(&self, extension: &Extension) -> Vec<Type> {
        let is_exempt = |param: Symbol| {
            extension.requirements.iter().map(|requirement| requirement.sides()).any(|(subject, bound)| {
                simple_name(subject) == Some(param) && is_inverse_of(self.without_aliases(bound), "Copyable")
            })
        };
        self.definition.params.iter().filter(|(name, _)| !is_exempt(*name)).map(|(_, param)| *param).collect()
    }

    /// What a constraint stands for. The built-in table spells all of its own out.
    fn without_aliases(&self, parsed: Type) -> Type {
        let resolve = || Resolver::in_declaration(self.module, self.definition).constraint(parsed);
        (self.definition.origin != Origin::Library).then(resolve).flatten().unwrap_or(parsed)
    }
}

/// Whether a parsed or resolved constraint is, or includes, `protocol`.
fn includes(constraint: Type, protocol: &str) -> bool {
    match constraint.kind() {
        TypeKind::Composition(members) => members.iter().any(|member| includes(*member, protocol)),
        _ => simple_name(constraint).is_some_and(|name| name == protocol),
    }
}
