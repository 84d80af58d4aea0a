//! An index of a module's vtables, witness tables and destructors, built on first use.

mod sealing;

use std::fmt;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::analysis::{Facts, FunctionSummary, ModuleFacts, Summaries};
use crate::ir::intern::Cache;
use crate::ir::types::{Origin, Type};
use crate::ir::{FunctionId, ItemKind, LazyDeclarations, Module, Symbol, TextKind};
use crate::typing::{FunctionTypes, ModuleTypes};

/// The functions that stand for one key, in the order of the text and without repeats.
#[derive(Default)]
struct Choices(indexmap::IndexSet<Symbol, FxBuildHasher>);

/// The class or protocol that declares a method, and the rest of its name. Overloads share both.
type Method = (&'static str, &'static str);

#[derive(Default)]
struct Tables {
    /// Over all classes or all conformances.
    methods: FxHashMap<Method, Choices>,
    /// By the conforming type's name and the requirement.
    witnesses: FxHashMap<(Symbol, Symbol), Choices>,
    /// What each vtable names as its deallocating deinitializer.
    deallocators: Vec<Option<Symbol>>,
    /// The functions of the `sil_moveonlydeinit` tables.
    value_deinits: Vec<Symbol>,
    /// The protocols with a witness table whose entries are elsewhere.
    hidden_conformances: FxHashSet<Symbol>,
    /// Whether all of a protocol's witness tables are `private`, not counting local types', which always are.
    conforms_privately: FxHashMap<Symbol, bool>,
}

/// A class, whatever its generic arguments.
type ClassName = (Symbol, Origin);

#[derive(Default)]
struct Destructors {
    /// The functions that a release can start in. Some come twice.
    all: Vec<FunctionId>,
    own: FxHashMap<ClassName, Choices>,
    /// With those of the subclasses, for classes with a vtable. Empty if some vtable's is unknown.
    inherited: FxHashMap<ClassName, Choices>,
}

/// What the module's tables say about dynamic dispatch.
pub(in crate::analysis) struct Dispatch {
    texts: Vec<(TextKind, Arc<str>)>,
    declarations: Arc<LazyDeclarations>,
    tables: OnceLock<Tables>,
    destructors: OnceLock<Destructors>,
    hides_internals: OnceLock<bool>,
    has_hidden_symbols: OnceLock<bool>,
    /// Whether a trivial type holds no pointer.
    pub(super) plain_types: Cache<Type, bool>,
}

impl fmt::Debug for Dispatch {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Dispatch").finish_non_exhaustive()
    }
}

fn texts(module: &Module) -> impl Iterator<Item = (TextKind, &Arc<str>)> {
    module.items.iter().filter_map(|item| match &item.kind {
        ItemKind::Text(kind, text) => Some((*kind, text)),
        _ => None,
    })
}

fn class_name(class: Type) -> Option<ClassName> {
    class.as_nominal().map(|nominal| (nominal.path, nominal.origin))
}

fn listed(choices: Option<&Choices>) -> Option<impl Iterator<Item = Symbol> + Default> {
    choices.map(|choices| choices.0.iter().copied())
}

impl Dispatch {
    pub(in crate::analysis) fn new(module: &Module) -> Self {
        Self {
            texts: texts(module).map(|(kind, text)| (kind, text.clone())).collect(),
            declarations: module.declarations.clone(),
            tables: OnceLock::new(),
            destructors: OnceLock::new(),
            hides_internals: OnceLock::new(),
            has_hidden_symbols: OnceLock::new(),
            plain_types: Cache::new(256),
        }
    }

    /// Whether the module still has the very tables and declarations that this was made from.
    pub(in crate::analysis) fn is_of(&self, module: &Module) -> bool {
        let own = self.texts.iter().map(|(kind, text)| (*kind, text.as_ptr()));
        Arc::ptr_eq(&self.declarations, &module.declarations)
            && own.eq(texts(module).map(|(kind, text)| (kind, text.as_ptr())))
    }

    fn tables(&self) -> &Tables {
        self.tables.get_or_init(|| {
            let mut tables = Tables::default();
            for (kind, text) in &self.texts {
                match kind {
                    TextKind::Vtable => tables.add_vtable(text),
                    TextKind::WitnessTable => tables.add_witness_table(text, &self.declarations),
                    TextKind::Deinit => tables
                        .value_deinits
                        .extend(text.split_once('{').and_then(|(_, body)| first_function(body))),
                    _ => {}
                }
            }
            tables
        })
    }

    /// The implementations of a method in all vtables, or of a requirement in all witness tables.
    pub(super) fn methods(&self, method: Method) -> impl Iterator<Item = Symbol> {
        listed(self.tables().methods.get(&method)).unwrap_or_default()
    }

    /// The implementation of a requirement for one type.
    pub(super) fn witnesses(&self, ty: Type, method: Symbol) -> Option<impl Iterator<Item = Symbol>> {
        let (name, origin) = class_name(ty)?;
        let is_shadowed = origin != Origin::Own && self.declarations.declares(&name);
        listed(self.tables().witnesses.get(&(name, method)).filter(|_| !is_shadowed))
    }

    /// The deinitializer of a type, with those of its subclasses in this file if `with_subclasses`.
    pub(super) fn destructors(
        &self,
        facts: &Facts,
        class: Type,
        with_subclasses: bool,
    ) -> Option<impl Iterator<Item = Symbol>> {
        let all = self.all_destructors(facts.types.module(), facts.summaries);
        listed(if with_subclasses { &all.inherited } else { &all.own }.get(&class_name(class)?))
    }

    /// The functions that a release can start in. This builds their index, if no thread has yet.
    pub(super) fn deinitializers(&self, facts: &ModuleFacts) -> &[FunctionId] {
        &self.all_destructors(&facts.types, &facts.summaries).all
    }

    fn all_destructors(&self, types: &ModuleTypes, summaries: &Summaries) -> &Destructors {
        self.destructors.get_or_init(|| self.find_destructors(types.global(), summaries))
    }

    /// A deinitializer's class is known by its parameter.
    fn find_destructors(&self, types: FunctionTypes, summaries: &Summaries) -> Destructors {
        let class_of = |name: Symbol| {
            let function = types.resolve(summaries.function(name)?.header.ty)?.as_function()?;
            let class = function.params.last()?.ty;
            class_name(class).map(|name| (class, name))
        };
        let mut found = Destructors::default();
        for deinit in summaries.deinitializers() {
            let name = deinit.header.name;
            found.all.push(deinit.id);
            class_of(name).into_iter().for_each(|(_, class)| found.own.entry(class).or_default().add(name));
        }
        let deallocators = &self.tables().deallocators;
        let classes: Option<Vec<_>> = deallocators.iter().map(|&name| name.zip(class_of(name?))).collect();
        let classes = classes.unwrap_or_default();
        found.inherited.extend(classes.iter().map(|&(_, (_, class))| (class, Choices::default())));
        for (name, (class, _)) in classes {
            for ancestor in types.with_superclasses(class).filter_map(class_name) {
                found.inherited.entry(ancestor).and_modify(|choices| choices.add(name));
            }
        }
        found
    }
}

impl Summaries {
    /// The functions that a release can start in, known by a table or by their mangling. Some come twice.
    fn deinitializers(&self) -> impl Iterator<Item = &FunctionSummary> {
        let tables = self.dispatch.tables();
        let is_mangled = |name: &str| name.ends_with("fD") && name.starts_with('$');
        let listed = tables.deallocators.iter().flatten().chain(&tables.value_deinits);
        let mangled = self.all().iter().filter(move |summary| is_mangled(&summary.header.name));
        mangled.chain(listed.filter_map(|&name| self.function(name)))
    }
}

impl Choices {
    fn add(&mut self, function: Symbol) {
        self.0.insert(function);
    }
}

impl Tables {
    fn add_method(&mut self, method: Symbol, function: Symbol) {
        self.methods.entry(split_method(method)).or_default().add(function);
    }

    fn add_vtable(&mut self, text: &str) {
        entries(text).for_each(|(method, function)| self.add_method(method, function));
        self.deallocators.push(deallocator(text));
    }

    fn add_witness_table(&mut self, text: &str, declarations: &LazyDeclarations) {
        let head = without_brackets(head(text));
        let Some((before, after)) = head.split_once(':') else { return };
        let protocol = after.split_whitespace().next().map(Symbol::new);
        let conformer = Symbol::new(before.split_whitespace().next_back().unwrap_or_default());
        if !after.contains('{') {
            self.hidden_conformances.extend(protocol);
        }
        let is_private = before.split_whitespace().nth(1) == Some("private");
        if let Some(protocol) = protocol.filter(|_| !is_private || declarations.declares(&conformer)) {
            *self.conforms_privately.entry(protocol).or_insert(true) &= is_private;
        }
        for (method, function) in entries(text) {
            self.add_method(method, function);
            self.witnesses.entry((conformer, method)).or_default().add(function);
        }
    }
}

/// `Outer.Inner` and `x!getter`, for `Outer.Inner.x!getter`. An operator's name is in quotes.
pub(super) fn split_method(method: Symbol) -> Method {
    let text = method.as_str();
    let dot = text[..text.find(['!', '"']).unwrap_or(text.len())].rfind('.');
    dot.map_or(("", text), |dot| (&text[..dot], &text[dot + 1..]))
}

/// The line that opens a table.
fn head(table: &str) -> &str {
    table.lines().find(|line| line.trim_start().starts_with("sil_")).unwrap_or_default()
}

/// The text without generic signatures, generic arguments and attributes.
fn without_brackets(text: &str) -> String {
    let mut depth = 0usize;
    let is_outside = |each: &char| {
        let was_outside = depth == 0;
        match each {
            '<' | '[' => depth += 1,
            '>' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outside && depth == 0
    };
    text.replace("->", "").chars().filter(is_outside).collect()
}

/// Each `#Type.method: … @function` of a table. An entry of `nil` was found dead by the compiler.
fn entries(table: &str) -> impl Iterator<Item = (Symbol, Symbol)> {
    let uncommented = table.lines().map(|line| line.split("//").next().unwrap_or_default());
    uncommented.flat_map(|line| line.split('#').skip(1)).filter_map(|entry| {
        let (method, (_, target)) = (entry.split_once(':')?.0, entry.rsplit_once(':')?);
        Some((Symbol::new(method.trim()), first_function(target)?))
    })
}

fn deallocator(vtable: &str) -> Option<Symbol> {
    first_function(vtable.split_once(".deinit!deallocator:")?.1.split(['\n', '#']).next()?)
}

fn first_function(text: &str) -> Option<Symbol> {
    text.split_once('@')?.1.split([' ', '\t', '\r', '\n', '[', '}']).next().map(Symbol::new)
}
