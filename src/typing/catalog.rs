//! Finds a name among the module's own declarations, its imports and the standard library.

use std::cell::LazyCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashSet;

use super::definition::Definition;
use super::imports::ImportedFile;
use super::namesakes::Mentions;
use super::{ModuleTypes, library};
use crate::ir::types::{DeclKind, Declarations, Origin, Type, TypeDecl};
use crate::ir::{Dialect, Symbol};
use crate::sym;

/// What one origin has under a name.
pub(super) enum Entry {
    Absent,
    /// Declared in two ways, unreadable, or contradicted by instructions. It still hides later origins.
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

fn member_names(decl: &TypeDecl) -> impl Iterator<Item = &'static str> {
    decl.fields
        .iter()
        .map(|field| field.name)
        .chain(decl.cases.iter().map(|case| case.name))
        .map(Symbol::as_str)
}

pub(super) fn arity(decl: &TypeDecl) -> usize {
    decl.signature.params().count()
}

impl ModuleTypes {
    /// The name of the module being read, if it is known.
    pub(super) fn own_name(&self) -> Option<&str> {
        self.options.module_name.as_deref().or(self.own.module_name())
    }

    pub(super) fn is_library(&self) -> bool {
        self.own_name().is_some_and(|name| library::MODULES.contains(&name))
    }

    fn library_file(&self, path: &str) -> Option<&'static Declarations> {
        let syntax = self.own.syntax();
        let bridged = (self.is_bridged() == Some(true)).then(|| library::bridged_declarations(syntax, path));
        bridged.flatten().or_else(|| library::declarations(syntax, path))
    }

    /// The declarations of `path` in an origin, each with whether its module may be resilient.
    fn candidates<'a>(
        &'a self,
        origin: Origin,
        path: &'a str,
    ) -> impl Iterator<Item = (&'a Option<TypeDecl>, bool)> {
        let only_file = match origin {
            Origin::Own => Some(&**self.own),
            Origin::Imported => None,
            Origin::Library => self.library_file(path),
        };
        let imported = (origin == Origin::Imported).then(|| self.options.imports.declaring(path));
        let visible =
            imported.into_iter().flatten().filter(|file| self.can_see(file) || !self.is_in_library(path));
        (only_file.map(|file| (file, true)).into_iter())
            .chain(visible.map(|file| (&**file.declarations, file.is_resilient)))
            .flat_map(|(file, hides)| file.decls(path).iter().map(move |decl| (decl, hides)))
    }

    fn is_in_library(&self, path: &str) -> bool {
        self.library_file(path).is_some_and(|file| file.declares(path))
    }

    /// Whether a file may belong to this module or to one that it imports.
    fn can_see(&self, file: &ImportedFile) -> bool {
        let names = file.module_name().zip(self.own_name());
        names.is_none_or(|(other, own)| other == own || self.own.imports().contains(&other.into()))
    }

    /// Does the searches that any declaration needs, unless another thread has begun them. So threads that
    /// meet their first names at once divide the work, where one would otherwise wait for the other.
    fn share_searches(&self) {
        if !self.is_index_begun.swap(true, Relaxed) {
            LazyLock::force(&self.own);
        }
        self.evidence.mentions().for_each(Mentions::search_unless_begun);
    }

    pub(super) fn entry(&self, origin: Origin, path: Symbol) -> &Entry {
        self.entries.get_or((origin, path), || {
            self.share_searches();
            let candidates = || self.candidates(origin, path.as_str());
            match candidates().next() {
                None => Entry::Absent,
                Some((first @ Some(decl), _))
                    if candidates().skip(1).all(|(other, _)| other == first)
                        && !self.has_namesake(origin, &path, decl)
                        && !self.is_contradicted(origin, &path, decl) =>
                {
                    // `@_fixed_layout` is not printed, and the library's classes that SIL can allocate all have it.
                    let is_fixed =
                        decl.kind == DeclKind::Class && (origin == Origin::Library || self.is_library());
                    let is_resilient = !is_fixed && candidates().any(|(_, is_resilient)| is_resilient);
                    let definition = Definition::new(self, origin, path, decl, is_resilient);
                    definition.map_or(Entry::Unusable, |definition| Entry::Found(definition.into()))
                }
                Some(_) => Entry::Unusable,
            }
        })
    }

    pub(super) fn declared<'a>(
        &'a self,
        origin: Origin,
        path: &'a str,
    ) -> impl Iterator<Item = &'a TypeDecl> {
        self.candidates(origin, path).filter_map(|(decl, _)| decl.as_ref())
    }

    /// Whether a name can only mean the file's own declaration.
    pub(crate) fn is_own_alone(&self, path: Symbol) -> bool {
        matches!(self.entry(Origin::Own, path), Entry::Found(_))
            && (self.is_library() || !self.is_in_library(&path))
    }

    /// Whether instructions use members that `decl` does not have.
    fn is_contradicted(&self, origin: Origin, path: &str, decl: &TypeDecl) -> bool {
        let (members, arities) = (self.evidence.members(path), self.evidence.arities(path));
        let own = LazyCell::new(|| FxHashSet::from_iter(member_names(decl)));
        let mut missing = members.filter(|name| !own.contains(name)).peekable();
        let mut other_arities = arities.filter(|count| *count != decl.fields.len()).peekable();
        if missing.peek().is_none() && other_arities.peek().is_none() {
            return false;
        }
        // In typed SIL, which may be written by hand, a missing member is for the verifier to report.
        let is_checked =
            origin != Origin::Own || self.dialect == Dialect::Typeless || self.is_in_library(path);
        let is_aggregate = matches!(decl.kind, DeclKind::Struct | DeclKind::Enum | DeclKind::Class);
        // A namesake explains a member if it can be told apart, or if it hides this declaration.
        let namesakes: Vec<_> = (Origin::Own.and_later().iter().filter(|other| **other != origin))
            .flat_map(|&other| {
                self.declared(other, path).filter(move |it| other < origin || arity(it) != arity(decl))
            })
            .collect();
        let is_explained = missing
            .all(|name| namesakes.iter().any(|it| member_names(it).any(|it| it == name)))
            && other_arities.all(|count| namesakes.iter().any(|it| it.fields.len() == count));
        is_checked && is_aggregate && !is_explained && self.variation(decl).is_none()
    }

    /// The first entry for `path` that code in `from` can see and that `fits`.
    pub(super) fn find(&self, from: Origin, path: Symbol, fits: impl Fn(&Definition) -> bool) -> &Entry {
        let mut entries = from.and_later().iter().map(|origin| self.entry(*origin, path));
        let is_match = |entry: &&Entry| match entry {
            Entry::Absent => false,
            Entry::Unusable => true,
            Entry::Found(definition) => fits(definition),
        };
        entries.find(is_match).unwrap_or(&Entry::Absent)
    }

    /// The declaration of a nominal type.
    pub(super) fn definition(&self, ty: Type) -> Option<&Definition> {
        let nominal = ty.as_nominal()?;
        match self.entry(nominal.origin, nominal.path) {
            Entry::Found(definition) => Some(definition),
            _ => None,
        }
    }

    /// The files of an origin that add to a definition, and not to a namesake.
    pub(super) fn additions(&self, definition: &Definition, origin: Origin) -> Vec<&Declarations> {
        let (path, is_home) = (&*definition.path, origin == definition.origin);
        match origin {
            Origin::Own => (is_home || !self.own.declares(path)).then_some(&**self.own).into_iter().collect(),
            Origin::Imported => {
                let declaring =
                    self.options.imports.declaring(path).take(if is_home { usize::MAX } else { 0 });
                declaring
                    .chain(self.options.imports.extending(path))
                    .map(|file| &**file.declarations)
                    .collect()
            }
            Origin::Library => is_home.then(|| self.library_file(path)).flatten().into_iter().collect(),
        }
    }

    /// Whether a declaration is from SIL that the compiler printed, and not an interface or written by hand.
    pub(super) fn is_printed_by_compiler(&self, definition: &Definition) -> bool {
        match definition.origin {
            Origin::Own => self.own.is_compiler_output(),
            Origin::Imported => self
                .options
                .imports
                .declaring(&definition.path)
                .any(|file| file.declarations.is_compiler_output()),
            Origin::Library => false,
        }
    }

    /// Where the names qualified by `module.` are looked for, if that is the name of a module.
    pub(super) fn module_origin(&self, module: Symbol, from: Origin) -> Option<Origin> {
        let imports = self.own.imports();
        if module == self.own_name().unwrap_or("main") {
            Some(Origin::Own)
        } else if library::MODULES.contains(&module.as_str()) {
            // A file that does not import the standard library may stand in for it.
            Some(if from == Origin::Own && !imports.contains(&sym!("Swift")) {
                from
            } else {
                Origin::Library
            })
        } else {
            (imports.contains(&module) || self.options.imports.mention_module(module))
                .then_some(Origin::Imported)
        }
    }
}
