//! The type that a concrete type chooses for an associated type.
//!
//! A member type is spelled without its protocol, so all the conformances of a type have to agree.

use super::definition::{Definition, parameter_name};
use super::recursion::acyclic;
use super::resolve::Resolver;
use super::{FunctionTypes, ModuleTypes};
use crate::ir::Symbol;
use crate::ir::types::{Origin, Type, TypeKind};

impl FunctionTypes<'_> {
    /// The associated type `name` of a concrete type, which a superclass may have chosen.
    pub(super) fn witness(self, base: Type, name: Symbol) -> Option<Type> {
        let module = self.module;
        let chain: Vec<Type> = module.global().with_superclasses(base).collect();
        let owners = || chain.iter().filter_map(|owner| Some((*owner, module.definition(*owner)?)));
        let mut choices = Vec::new();
        for (owner, definition) in owners() {
            for witness in module.recorded_witnesses(definition, name)? {
                choices.push(self.substitute(*witness, &definition.bindings(owner))?);
            }
        }
        if choices.is_empty() {
            for (owner, definition) in owners() {
                let inherits = chain.last() != Some(&owner);
                if let Some(witness) = module.presumed_witness(definition, name, inherits) {
                    choices.push(self.substitute(witness, &definition.bindings(owner))?);
                }
            }
        }
        choices.dedup();
        if let [only] = choices[..] { Some(only) } else { None }
    }
}

impl ModuleTypes {
    /// What all the origins record as a type's choice. `None` if one of them can't be resolved.
    fn recorded_witnesses(&self, definition: &Definition, name: Symbol) -> Option<&'static [Type]> {
        let gather = || {
            let mut all = Vec::new();
            for &origin in Origin::Own.and_later() {
                let in_tables = self.witnesses_in_tables(definition, origin, name)?;
                if in_tables.is_empty() {
                    all.extend(self.witness_without_table(definition, origin, name)?);
                }
                all.extend(in_tables);
            }
            all.dedup();
            Some(TypeKind::List(all).into())
        };
        let key = (definition.self_type, name);
        let list = (*self.declared_types.get_or(key, || acyclic(definition.path, name, gather)))?;
        if let TypeKind::List(witnesses) = list.kind() { Some(witnesses) } else { None }
    }

    fn witnesses_in_tables(
        &self,
        definition: &Definition,
        origin: Origin,
        name: Symbol,
    ) -> Option<Vec<Type>> {
        let mut witnesses = Vec::new();
        let files = self.additions(definition, origin);
        for table in files.into_iter().flat_map(|file| file.conformances(&definition.path)) {
            // A specialized table speaks of one use of the type.
            if table.signature.levels.is_empty() && !definition.params.is_empty() {
                continue;
            }
            for (_, witness) in table.associated_types.iter().filter(|(it, _)| *it == name) {
                // A table spells its types in full, so the members of the conforming type hide nothing.
                let mut resolver =
                    Resolver { origin, declaration: None, ..Resolver::in_declaration(self, definition) };
                let names = table.signature.params().filter_map(parameter_name).map(|(name, _)| name);
                resolver.bindings.extend(names.zip(definition.params.iter().map(|(_, param)| *param)));
                witnesses.push(resolver.formal(*witness)?);
            }
        }
        Some(witnesses)
    }

    /// An interface has no tables, so its member types are its record, as are those that one module adds to
    /// the type of another. The outer `None` is for a member type that can't be resolved.
    fn witness_without_table(
        &self,
        definition: &Definition,
        origin: Origin,
        name: Symbol,
    ) -> Option<Option<Type>> {
        let is_home = origin == definition.origin;
        if is_home && (origin != Origin::Imported || self.is_printed_by_compiler(definition)) {
            return Some(None);
        }
        let path = format!("{}.{name}", definition.path);
        if self.additions(definition, origin).iter().any(|file| file.declares(&path)) {
            let mut resolver = Resolver::in_declaration(self, definition);
            return resolver.nested_type_from(origin, definition.self_type, name, &[]).map(Some);
        }
        Some(definition.parameter_named(name).filter(|_| is_home))
    }

    /// With nothing on record, a member type or a generic parameter has the name. In the compiler's output
    /// the conformance may then be in another file, and choose otherwise than a parameter or a subclass.
    fn presumed_witness(&self, definition: &Definition, name: Symbol, inherits: bool) -> Option<Type> {
        let may_be_elsewhere = match definition.origin {
            Origin::Library => self.own.is_compiler_output(),
            _ => self.is_printed_by_compiler(definition),
        };
        if may_be_elsewhere && inherits {
            return None;
        }
        let member = Resolver::in_declaration(self, definition).nested_type(definition.self_type, name, &[]);
        member.or_else(|| definition.parameter_named(name).filter(|_| !may_be_elsewhere))
    }
}
