//! The declarations of other files, which all the modules of a run share.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, LazyLock, OnceLock, mpsc};

use rayon::ThreadPoolBuildError;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::library;
use crate::ir::types::{Declarations, deep_pool};
use crate::ir::{LazyDeclarations, Module, Symbol};

/// What an imported file turns out to hold.
pub struct ImportedFile {
    /// Its declarations.
    pub declarations: Arc<LazyDeclarations>,
    /// Whether the layouts of its types are hidden unless they are `@frozen`.
    pub is_resilient: bool,
    /// The name of its module, if the declarations don't give it.
    pub module_name: Option<Symbol>,
}

impl ImportedFile {
    /// What a module that has been read declares.
    pub(crate) fn of(module: &Module, is_resilient: bool) -> Self {
        let module_name = module.listed_name().map(Symbol::new);
        Self { declarations: module.declarations.clone(), is_resilient, module_name }
    }

    pub(super) fn module_name(&self) -> Option<&str> {
        self.module_name.map(Symbol::as_str).or(self.declarations.module_name())
    }
}

/// A sibling file or an imported module, which is not loaded until a name is looked for outside the module.
#[derive(Clone)]
pub struct Import(Arc<LazyLock<ImportedFile, Load>>);

type Load = Box<dyn FnOnce() -> ImportedFile + Send>;

impl Import {
    /// A file that has been read already, and whose layouts are all visible.
    pub fn new(declarations: Arc<LazyDeclarations>) -> Self {
        Self::lazy(|| ImportedFile { declarations, is_resilient: false, module_name: None })
    }

    /// A file that `load` reads.
    pub fn lazy(load: impl FnOnce() -> ImportedFile + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(load))))
    }
}

/// A list of [`Import`]s with one index of their names. Cloning it is cheap.
#[derive(Clone, Default)]
pub struct Imports(Arc<Shared>);

#[derive(Default)]
struct Shared {
    files: Vec<Import>,
    index: OnceLock<Index>,
}

/// The positions of the files that mention each name.
#[derive(Default)]
struct Index {
    declaring: FxHashMap<Box<str>, Vec<usize>>,
    extending: FxHashMap<Box<str>, Vec<usize>>,
    modules: Vec<Symbol>,
    /// The names that each module declares, as far as its files give its name.
    exports: FxHashSet<(Symbol, Symbol)>,
    failure: Option<ThreadPoolBuildError>,
}

impl Imports {
    /// Why the files could not be loaded when a name was looked for. They then declare nothing.
    pub fn failure(&self) -> Option<&ThreadPoolBuildError> {
        self.0.index.get()?.failure.as_ref()
    }

    /// The current pool's threads may all be waiting for the index, so this starts its own.
    fn load_all(&self) -> Result<(), ThreadPoolBuildError> {
        let (imports, (done, wait)) = (self.clone(), mpsc::channel());
        let threads = rayon::current_num_threads().min(self.0.files.len());
        deep_pool().num_threads(threads).build()?.spawn(move || {
            let load = |Import(file): &Import| _ = LazyLock::force(&file.declarations);
            _ = done.send(catch_unwind(AssertUnwindSafe(|| imports.0.files.par_iter().for_each(load))));
        });
        // Unlike a wait in rayon, this one takes up no other work, which might need the index.
        if let Ok(Err(panic)) = wait.recv() {
            resume_unwind(panic);
        }
        Ok(())
    }

    fn index(&self) -> &Index {
        self.0.index.get_or_init(|| {
            if let Some(Err(error)) = (!self.0.files.is_empty()).then(|| self.load_all()) {
                return Index { failure: Some(error), ..Index::default() };
            }
            let mut index = Index::default();
            for (position, Import(file)) in self.0.files.iter().enumerate() {
                let declarations: &Declarations = &file.declarations;
                index
                    .modules
                    .extend(file.module_name().map(Symbol::new).iter().chain(declarations.imports()));
                // The built-in table stands for these modules, and knows how they vary.
                if file.module_name().is_some_and(|name| library::MODULES.contains(&name)) {
                    continue;
                }
                let module = file.module_name().map(Symbol::new);
                for path in declarations.paths() {
                    let files = if declarations.declares(path) {
                        index.exports.extend(module.map(|module| (module, Symbol::new(path))));
                        &mut index.declaring
                    } else {
                        &mut index.extending
                    };
                    files.entry(path.into()).or_default().push(position);
                }
            }
            for (path, files) in index.declaring.iter_mut().chain(&mut index.extending) {
                self.drop_repeats(path, files);
            }
            index.modules.sort();
            index.modules.dedup();
            index
        })
    }

    /// Keeps one of the files that say the same of `path`. Each module of a run looks at them all.
    fn drop_repeats(&self, path: &str, positions: &mut Vec<usize>) {
        let mut seen = FxHashSet::default();
        let is_first_of_its_kind = |&position: &usize| {
            let file: &ImportedFile = &self.0.files[position].0;
            // A namesake of a library type counts only where its module is visible.
            let module = file.module_name().filter(|_| library::may_declare(path));
            seen.insert((file.declarations.wording(path), file.is_resilient, module))
        };
        if positions.len() > 1 {
            positions.retain(is_first_of_its_kind);
        }
    }

    fn files<'a>(&'a self, positions: Option<&'a Vec<usize>>) -> impl Iterator<Item = &'a ImportedFile> {
        positions.into_iter().flatten().map(|position| &**self.0.files[*position].0)
    }

    /// The files that declare `path`.
    pub(super) fn declaring(&self, path: &str) -> impl Iterator<Item = &ImportedFile> {
        self.files(self.index().declaring.get(path))
    }

    /// The files that add to `path` without declaring it.
    pub(super) fn extending(&self, path: &str) -> impl Iterator<Item = &ImportedFile> {
        self.files(self.index().extending.get(path))
    }

    /// Whether a file of this module declares `path`.
    pub(super) fn module_declares(&self, module: Symbol, path: &str) -> bool {
        self.index().exports.contains(&(module, Symbol::new(path)))
    }

    /// Whether one of the files is, or imports, this module.
    pub(super) fn mention_module(&self, name: Symbol) -> bool {
        self.index().modules.binary_search(&name).is_ok()
    }
}

impl FromIterator<Import> for Imports {
    fn from_iter<I: IntoIterator<Item = Import>>(files: I) -> Self {
        Self(Arc::new(Shared { files: files.into_iter().collect(), index: OnceLock::new() }))
    }
}

impl Extend<Import> for Imports {
    fn extend<I: IntoIterator<Item = Import>>(&mut self, files: I) {
        *self = self.0.files.iter().cloned().chain(files).collect();
    }
}

impl fmt::Debug for Imports {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Imports({} files)", self.0.files.len())
    }
}
