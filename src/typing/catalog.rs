//! Finds a name among the module's own declarations, its imports and the standard library.

use std::sync::Arc;

use super::definition::Definition;
use super::{ModuleTypes, library};
use crate::ir::Symbol;
use crate::ir::types::{Declarations, Declared, Origin, Type, TypeDecl};

/// What one origin has under a name.
#[derive(Clone)]
pub(super) enum Entry {
    Absent,
    /// Declared in two ways, or in a way that can't be read. It still hides later origins.
    Unusable,
    Found(Arc<Definition>),
}

impl Origin {
    /// This origin and those that it hides.
    pub(super) fn and_later(self) -> &'static [Origin] {
        const ALL: [Origin; 3] = [Origin::Own, Origin::Imported, Origin::Library];
        &ALL[self as usize..]
    }
}

impl ModuleTypes {
    /// The files of an origin that may mention `path`, each with whether it is resilient.
    fn files(&self, origin: Origin, path: &str) -> Vec<(&Declarations, bool)> {
        match origin {
            Origin::Own => vec![(&**self.own, self.options.library_evolution)],
            Origin::Imported => {
                self.options.imports.iter().map(|it| (it.declarations(), it.is_resilient)).collect()
            }
            Origin::Library => library::declarations(path).map(|it| (it, true)).into_iter().collect(),
        }
    }

    pub(super) fn entry(&self, origin: Origin, path: Symbol) -> Entry {
        self.entries.get_or((origin, path), || {
            let mut found: Option<(&TypeDecl, bool)> = None;
            for (file, is_resilient) in self.files(origin, &path) {
                for decl in file.get(&path).iter().flat_map(|declared| &declared.decls) {
                    match decl {
                        Some(decl) if found.is_none_or(|(other, _)| other == decl) => {
                            found = Some((decl, is_resilient))
                        }
                        _ => return Entry::Unusable,
                    }
                }
            }
            let Some((decl, is_resilient)) = found else { return Entry::Absent };
            Definition::new(self, origin, path, decl, is_resilient)
                .map_or(Entry::Unusable, |it| Entry::Found(it.into()))
        })
    }

    /// The first entry for `path` that code in `from` can see and that `fits`.
    pub(super) fn find(&self, from: Origin, path: Symbol, fits: impl Fn(&Definition) -> bool) -> Entry {
        let mut entries = from.and_later().iter().map(|origin| self.entry(*origin, path));
        let is_match = |entry: &Entry| match entry {
            Entry::Absent => false,
            Entry::Unusable => true,
            Entry::Found(definition) => fits(definition),
        };
        entries.find(is_match).unwrap_or(Entry::Absent)
    }

    /// The declaration of a nominal type.
    pub(super) fn definition(&self, ty: Type) -> Option<Arc<Definition>> {
        let nominal = ty.as_nominal()?;
        if let Entry::Found(definition) = self.entry(nominal.origin, nominal.path) {
            Some(definition)
        } else {
            None
        }
    }

    /// What each origin adds to a definition: its own, and earlier ones that don't hide it.
    pub(super) fn additions(&self, definition: &Definition) -> Vec<(Origin, &Declared)> {
        let path = definition.path;
        let mut additions = Vec::new();
        for &origin in Origin::Own.and_later()[..=definition.origin as usize].iter().rev() {
            let files = self.files(origin, &path).into_iter().map(|(file, _)| file);
            let about_it = files.filter(|file| origin == definition.origin || !file.declares(&path));
            additions.extend(about_it.filter_map(|file| Some((origin, file.get(&path)?))));
        }
        additions
    }

    /// Where the names qualified by `module.` are looked for, if that is the name of a module.
    pub(super) fn module_origin(&self, module: Symbol, from: Origin) -> Option<Origin> {
        let own = &**self.own;
        let imports_it = |file: &Declarations| file.imports().contains(&module);
        let own_name = self.options.module_name.as_deref().or(own.module_name()).unwrap_or("main");
        if library::MODULES.contains(&module.as_str()) {
            // A file that does not import the standard library may be it.
            Some(
                if from == Origin::Own && !imports_it(own) && !own.imports().contains(&crate::sym!("Swift"))
                    || module == own_name
                {
                    Origin::Own
                } else {
                    Origin::Library
                },
            )
        } else if module == own_name {
            Some(Origin::Own)
        } else {
            let mut imports = self.options.imports.iter();
            (imports_it(own) || imports.any(|it| it.name == Some(module) || imports_it(it.declarations())))
                .then_some(Origin::Imported)
        }
    }
}
