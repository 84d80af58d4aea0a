//! The Swift declarations of a module: an index of their text, read one name at a time.
//!
//! All types here are parsed, not resolved.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use indexmap::IndexMap;
use memchr::{memchr, memmem, memrchr};
use rustc_hash::FxBuildHasher;

use super::{Requirement, Signature, Type};
use crate::ir::{Symbol, TypeParser};

/// The keyword of a type declaration.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[expect(missing_docs, reason = "each is named after its keyword")]
pub enum DeclKind {
    Struct,
    Enum,
    Class,
    Actor,
    Protocol,
    Typealias,
}

/// The attributes and modifiers before a declaration: `@frozen`, `final`, `unowned(unsafe)`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub struct Modifiers(pub &'static [Symbol]);

impl Modifiers {
    /// Whether `name` is among them, with or without arguments.
    #[inline]
    pub fn has(&self, name: &str) -> bool {
        self.0
            .iter()
            .any(|it| it.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('(')))
    }

    /// Whether exactly this text is among them.
    pub fn has_exactly(&self, text: &str) -> bool {
        self.0.iter().any(|it| *it == text)
    }
}

/// A stored instance property.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct FieldDecl {
    /// Its modifiers.
    pub modifiers: Modifiers,
    /// Its name.
    pub name: Symbol,
    /// `let` rather than `var`.
    pub is_let: bool,
    /// Its type, unless that is left out or can't be read.
    pub ty: Option<Type>,
    /// The name `S` in `var x = S(...)`.
    pub constructor: Option<Symbol>,
}

/// A case of an enum.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct CaseDecl {
    /// Its name.
    pub name: Symbol,
    /// The tuple of its associated values.
    pub payload: Option<Type>,
    /// Whether it or the enum is `indirect`.
    pub is_indirect: bool,
}

/// The declaration of a type.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct TypeDecl {
    /// Its keyword.
    pub kind: DeclKind,
    /// Its modifiers.
    pub modifiers: Modifiers,
    /// Its own generic parameters, or a protocol's primary associated types, and its requirements. A
    /// protocol's include those of its associated types, and a nested type's those of its extension.
    pub signature: Signature,
    /// What follows the colon.
    pub inherits: Vec<Type>,
    /// What a typealias stands for.
    pub aliased: Option<Type>,
    /// The stored properties.
    pub fields: Vec<FieldDecl>,
    /// The cases.
    pub cases: Vec<CaseDecl>,
    /// A protocol's associated types.
    pub associated_types: Vec<Symbol>,
    /// The modifiers of its `deinit`, if it declares one.
    pub deinit: Option<Modifiers>,
    /// Whether `fields` and `cases` are known to be all there are.
    pub is_complete: bool,
}

/// The head of an extension.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Extension {
    /// The protocols it adds.
    pub inherits: Vec<Type>,
    /// The conditions under which it adds them.
    pub requirements: Vec<Requirement>,
}

/// What a witness table says about types.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Conformance {
    /// The parameters that `ty` and `associated_types` mention.
    pub signature: Signature,
    /// The conforming type.
    pub ty: Type,
    /// The protocol.
    pub protocol: Type,
    /// The type chosen for each associated type.
    pub associated_types: Vec<(Symbol, Type)>,
}

/// The places in a module's text that are about one name.
#[derive(Default)]
pub struct DeclSource {
    /// Where the declarations of the name are.
    pub decls: Vec<Range<usize>>,
    /// Where the heads of the constrained extensions that declare it are.
    pub enclosing: Vec<Range<usize>>,
    /// Where the heads of its extensions are.
    pub extensions: Vec<Range<usize>>,
    /// Where its witness tables are.
    pub tables: Vec<Range<usize>>,
    /// Whether it has a `sil_moveonlydeinit`.
    pub has_deinit_table: bool,
    read_decls: OnceLock<Vec<Option<TypeDecl>>>,
    read_extensions: OnceLock<Vec<Extension>>,
    read_tables: OnceLock<Vec<Conformance>>,
}

/// The readers of Swift text, through which code that comes before them can have its own text read.
#[derive(Clone, Copy)]
pub struct Syntax {
    /// Indexes chunks of declarations.
    pub index: fn(&[&str]) -> Declarations,
    /// Reads the distinct declarations of one name.
    pub decls: fn(&[&str]) -> Vec<Option<TypeDecl>>,
    /// Reads the head of an extension.
    pub extension: fn(&str) -> Option<Extension>,
    /// Finds a method by name in the declaration of a type.
    pub method: fn(&str, &str) -> Option<(Modifiers, Type)>,
    /// Reads a witness table.
    pub table: fn(&str) -> Option<Conformance>,
    /// Parses a type.
    pub parse_type: TypeParser,
}

/// A module's declarations, by dotted name.
pub struct Declarations {
    text: String,
    index: IndexMap<Box<str>, DeclSource, FxBuildHasher>,
    imports: Vec<Symbol>,
    module_name: Option<Symbol>,
    syntax: Syntax,
    is_compiler_output: OnceLock<bool>,
    has_failable_init: OnceLock<bool>,
}

impl Declarations {
    /// Declarations indexed in `text`, which `syntax` makes sense of on first use.
    pub fn new(
        text: String,
        index: IndexMap<Box<str>, DeclSource, FxBuildHasher>,
        imports: Vec<Symbol>,
        module_name: Option<Symbol>,
        syntax: Syntax,
    ) -> Self {
        Self {
            text,
            index,
            imports,
            module_name,
            syntax,
            is_compiler_output: OnceLock::new(),
            has_failable_init: OnceLock::new(),
        }
    }

    /// The readers that these declarations came from.
    pub fn syntax(&self) -> Syntax {
        self.syntax
    }

    /// Whether a type of this name is declared, not just extended. Reads nothing.
    pub fn declares(&self, path: &str) -> bool {
        self.index.get(path).is_some_and(|source| !source.decls.is_empty())
    }

    fn texts<'a>(&'a self, ranges: &'a [Range<usize>]) -> impl Iterator<Item = &'a str> {
        ranges.iter().map(|range| &self.text[range.clone()])
    }

    /// The distinct declarations of a name such as `Outer.Inner`, with `None` for one that can't be read.
    pub fn decls(&self, path: &str) -> &[Option<TypeDecl>] {
        let Some(source) = self.index.get(path) else { return &[] };
        source.read_decls.get_or_init(|| {
            let decls = (self.syntax.decls)(&self.texts(&source.decls).collect::<Vec<_>>());
            decls.into_iter().map(|decl| self.with_enclosing_requirements(decl?, source)).collect()
        })
    }

    /// Adds the requirements of the extension that a type is declared in.
    fn with_enclosing_requirements(&self, mut decl: TypeDecl, source: &DeclSource) -> Option<TypeDecl> {
        let mut heads = self.texts(&source.enclosing);
        if let Some(head) = heads.next() {
            let extension = (self.syntax.extension)(head).filter(|_| heads.all(|other| other == head))?;
            decl.signature.requirements.extend(extension.requirements);
        }
        Some(decl)
    }

    /// The modifiers and type of the one method of this name, if it is spelled as the compiler would print it.
    pub fn method(&self, path: &str, name: &str) -> Option<(Modifiers, Type)> {
        (self.syntax.method)(self.texts(&self.index.get(path)?.decls).next()?, name)
    }

    /// The extensions of a type that add conformances.
    pub fn extensions(&self, path: &str) -> &[Extension] {
        let Some(source) = self.index.get(path) else { return &[] };
        source
            .read_extensions
            .get_or_init(|| self.texts(&source.extensions).filter_map(self.syntax.extension).collect())
    }

    /// The witness tables of a type that have associated types.
    pub fn conformances(&self, path: &str) -> &[Conformance] {
        let Some(source) = self.index.get(path) else { return &[] };
        source.read_tables.get_or_init(|| self.texts(&source.tables).filter_map(self.syntax.table).collect())
    }

    /// Whether a type has a `sil_moveonlydeinit`.
    pub fn has_deinit_table(&self, path: &str) -> bool {
        self.index.get(path).is_some_and(|source| source.has_deinit_table)
    }

    /// All the text about a name. Two files for which it is equal say the same of that name.
    pub(crate) fn wording(&self, path: &str) -> Option<([Vec<&str>; 4], bool)> {
        let source = self.index.get(path)?;
        let parts = [&source.decls, &source.enclosing, &source.extensions, &source.tables];
        Some((parts.map(|ranges| self.texts(ranges).collect()), source.has_deinit_table))
    }

    /// Every name that something is said about, in the order of the text.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.index.keys().map(|path| &**path)
    }

    /// The name of the module, if a witness table gives it away.
    pub fn module_name(&self) -> Option<&str> {
        self.module_name.map(Symbol::as_str)
    }

    /// Whether the text looks as the compiler prints it, which opens with three imports and marks stored properties.
    pub fn is_compiler_output(&self) -> bool {
        *self.is_compiler_output.get_or_init(|| {
            let mut imports = self.imports.iter().map(|name| name.as_str());
            ["Builtin", "Swift", "SwiftShims"].into_iter().eq(imports.by_ref().take(3))
                && lines_with(self.text.as_bytes(), "@_hasStorage").all(|line| memchr(b'{', line).is_some())
        })
    }

    /// Whether any initializer may return `nil`.
    pub fn has_failable_init(&self) -> bool {
        *self.has_failable_init.get_or_init(|| self.text.contains("init?") || self.text.contains("init!"))
    }

    /// The modules named by `import`.
    pub fn imports(&self) -> &[Symbol] {
        &self.imports
    }
}

/// The lines in which `word` occurs.
fn lines_with<'a>(mut text: &'a [u8], word: &'a str) -> impl Iterator<Item = &'a [u8]> {
    let finder = memmem::Finder::new(word);
    std::iter::from_fn(move || {
        let found = finder.find(text)?;
        let start = memrchr(b'\n', &text[..found]).map_or(0, |newline| newline + 1);
        let (line, rest) = text.split_at(memchr(b'\n', &text[found..]).map_or(text.len(), |end| found + end));
        text = rest;
        Some(&line[start..])
    })
}

impl fmt::Debug for Declarations {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.paths()).finish()
    }
}
