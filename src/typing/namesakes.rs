//! Types that print under one name, as far as mangled symbols and supplied modules tell them apart.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::ModuleTypes;
use super::catalog::arity;
use super::library::{self, first_component};
use super::mangled::{C_MODULE, LOCAL, Name, as_mangled, for_each_type, in_extension};
use crate::ir::Symbol;
use crate::ir::types::{Origin, TypeDecl};

/// The symbols of some functions or globals, searched on first use.
#[derive(Default)]
pub(super) struct Mentions {
    symbols: Vec<Symbol>,
    modules: OnceLock<ModulesByName>,
    is_search_begun: AtomicBool,
}

/// The modules that have a type of each name.
type ModulesByName = FxHashMap<Name<'static>, SmallVec<Name<'static>, 1>>;

impl Mentions {
    pub fn add(&mut self, symbol: Symbol) {
        self.symbols.push(symbol);
    }

    pub fn search_unless_begun(&self) {
        if !self.is_search_begun.load(Relaxed) && !self.is_search_begun.swap(true, Relaxed) {
            self.modules();
        }
    }

    fn modules(&self) -> &ModulesByName {
        self.modules.get_or_init(|| {
            let (mut types, mut modules) = (FxHashSet::default(), ModulesByName::default());
            let symbols = self.symbols.iter().map(|symbol| symbol.as_str());
            for_each_type(symbols, |module, name| _ = types.insert((module, name)));
            types.into_iter().for_each(|(module, name)| modules.entry(name).or_default().push(module));
            modules
        })
    }
}

impl ModuleTypes {
    /// Whether another type in use may print as `path`, with as many arguments as `decl` takes.
    pub(super) fn has_namesake(&self, origin: Origin, path: &str, decl: &TypeDecl) -> bool {
        let hides_library = || self.declared(Origin::Library, path).any(|other| arity(other) == arity(decl));
        // Symbols are not searched for the library's nested types.
        let is_library_type_used =
            || path.contains('.') || self.modules_with(path).any(|module| library::MODULES.contains(&module));
        self.evidence.has_local_type(path)
            || self.modules_with(path).any(|module| module == LOCAL)
            || match origin {
                Origin::Own => {
                    !self.is_library()
                        && ((is_library_type_used() && hides_library()) || self.hides_import(path))
                        && self.own.is_compiler_output()
                }
                // Nothing tells whether a sibling's `String` is in scope here.
                Origin::Imported => hides_library() || self.is_in_module_not_supplied(path),
                Origin::Library => {
                    // The table holds the C structs that the library uses, whose names are reserved.
                    self.other_modules_with(path).any(|module| module != C_MODULE || !path.starts_with('_'))
                        && !self.own.declares(path)
                        && self.options.imports.declaring(path).next().is_none()
                }
            }
    }

    /// Whether another module may have a declaration of this name, which the file's own would hide.
    fn hides_import(&self, path: &str) -> bool {
        let imports = || self.own.imports().iter().map(|name| first_component(name));
        let own = self.evidence.listed_module.as_deref().or(self.own_name());
        // The file need not import the module: it may be implicit, exported by another, or a sibling's import.
        let is_in_another_module = |name: &str| match own {
            Some(own) => self.other_modules_with(name).any(|module| module != as_mangled(own)),
            None => {
                let is_imported = |module| module == C_MODULE || imports().any(|it| as_mangled(it) == module);
                self.other_modules_with(name).any(is_imported) || self.is_in_several_modules(name)
            }
        };
        let is_in_another_extension = || {
            let name = path.rsplit_once('.').filter(|_| !self.own.declares(first_component(path)));
            name.is_some_and(|(_, name)| is_in_another_module(&in_extension(name)))
        };
        // An overlay imports the C module whose name it has.
        let is_supplied =
            |module| own != Some(module) && self.options.imports.module_declares(module.into(), path);
        let others = || imports().filter(|name| *name != "Builtin" && !library::MODULES.contains(name));
        // Tests that are written by hand paste symbols of any module, and have no list of files.
        (self.evidence.listed_module.is_some() || others().next().is_some())
            && (is_in_another_module(first_component(path))
                || is_in_another_extension()
                || others().any(is_supplied))
    }

    /// Whether symbols give a type of this name to a module other than those whose files declare it.
    fn is_in_module_not_supplied(&self, path: &str) -> bool {
        let imports = &self.options.imports;
        let is_missing = |module: &str| {
            !imports.module_declares(module.into(), path)
                && imports.declaring(path).all(|file| file.module_name().is_some())
        };
        self.is_in_several_modules(path) || self.other_modules_with(path).next().is_some_and(is_missing)
    }

    fn is_in_several_modules(&self, name: &str) -> bool {
        let mut modules = self.other_modules_with(name);
        modules.next().is_some_and(|first| modules.any(|module| module != first))
    }

    /// The modules to which symbols give a type of this name, with repeats.
    fn modules_with(&self, name: &str) -> impl Iterator<Item = &str> {
        let name = as_mangled(name);
        self.evidence
            .mentions()
            .filter_map(move |it| it.modules().get(name))
            .flatten()
            .map(|module| &**module)
    }

    /// Those outside the standard library.
    fn other_modules_with(&self, name: &str) -> impl Iterator<Item = &str> {
        self.modules_with(name).filter(|module| !library::MODULES.contains(module))
    }
}
