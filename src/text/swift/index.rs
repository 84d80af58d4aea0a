//! Finds where each type is declared, extended and conformed.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::declarations::{TYPE_KEYWORDS, conformance, decl_kind, distinct_decls, extension, method};
use super::outline::{Item, Tokens, UNBALANCED, items};
use crate::ir::Symbol;
use crate::ir::types::{DeclSource, Declarations, Syntax};

/// Types declared inside more types than this are unknown.
const MAX_DECLARATION_DEPTH: usize = 64;

const SYNTAX: Syntax = Syntax {
    index: parse_declarations,
    decls: distinct_decls,
    extension,
    method,
    table: conformance,
    parse_type: |text| super::parse_type(text).ok(),
};

/// The keywords that matter to the index, though they declare no type.
const OTHER_KEYWORDS: [&str; 2] = ["extension", "import"];

/// Indexes top-level Swift text without comments, and whole `sil_witness_table` and `sil_moveonlydeinit`
/// items. It never fails: what can't be read is unknown.
pub fn parse_declarations(chunks: &[&str]) -> Declarations {
    let (tables, swift): (Vec<&str>, Vec<&str>) =
        chunks.iter().partition(|chunk| chunk.trim_start().starts_with("sil_"));
    let mut text = swift.join("\n");
    let mut index = Index::default();
    index.add_members(&text, 0..text.len(), &Parent::default());
    for table in tables {
        index.add_table(&mut text, table.trim_start());
    }
    Declarations::new(text, index.sources, index.imports, index.module_name, SYNTAX)
}

/// Indexes the active lines of the interface of `module`.
pub(super) fn parse_interface(text: String, module: Symbol) -> Declarations {
    let mut index = Index { interface_of: Some(module), ..Index::default() };
    index.add_members(&text, 0..text.len(), &Parent::default());
    Declarations::new(text, index.sources, index.imports, None, SYNTAX)
}

impl Default for Declarations {
    fn default() -> Self {
        parse_declarations(&[])
    }
}

#[derive(Default)]
struct Index {
    sources: IndexMap<Box<str>, DeclSource, FxBuildHasher>,
    imports: Vec<Symbol>,
    module_name: Option<Symbol>,
    /// The module whose interface the text is.
    interface_of: Option<Symbol>,
}

/// The type or extension whose members are being indexed; by default, the file.
#[derive(Default)]
struct Parent<'a> {
    path: &'a str,
    depth: usize,
    /// The head, if it is that of an extension with requirements.
    constrained_by: Option<Range<usize>>,
}

/// What it takes to tell a module from a type in an interface, which writes `extension Module.Type`.
struct Qualifiers {
    own_module: Symbol,
    imports: FxHashSet<String>,
    own_types: FxHashSet<String>,
}

impl Qualifiers {
    fn new(own_module: Symbol, text: &str, items: &[Item<'_>]) -> Self {
        let names = |is_wanted: fn(&str) -> bool| {
            let wanted = items.iter().filter(|item| is_wanted(item.keyword));
            wanted.map(|item| leading_path(text, item.head.clone())).collect()
        };
        Self {
            own_module,
            imports: names(|it| it == "import"),
            own_types: names(|it| decl_kind(it).is_some()),
        }
    }

    /// `path` without its module, unless that would make another module's type pass for this one's.
    fn strip<'a>(&self, path: &'a str) -> Option<&'a str> {
        let (module, rest) = path.split_once('.')?;
        let is_foreign = || {
            let outermost = rest.split_once('.').map_or(rest, |(first, _)| first);
            self.imports.contains(module) && !self.own_types.contains(outermost)
        };
        (self.own_module == module || is_foreign()).then_some(rest)
    }
}

impl Index {
    fn source(&mut self, path: &str) -> &mut DeclSource {
        self.sources.entry(path.into()).or_default()
    }

    fn add_members(&mut self, text: &str, range: Range<usize>, parent: &Parent<'_>) {
        let depth = parent.depth;
        let items = items(text, range);
        let aliases: FxHashMap<_, _> =
            items.iter().filter(|_| depth == 0).filter_map(|item| alias(text, item)).collect();
        let qualifiers = self.interface_of.filter(|_| depth == 0).map(|it| Qualifiers::new(it, text, &items));
        // Any declaration before a stray bracket may have been cut at the wrong place.
        let first_trusted = items.iter().rposition(|item| item.keyword == UNBALANCED).unwrap_or(0);
        for (position, item) in items.into_iter().enumerate() {
            let declares = decl_kind(item.keyword).is_some();
            if !declares && !OTHER_KEYWORDS.contains(&item.keyword) {
                continue;
            }
            let mut name = leading_path(text, item.head.clone());
            if item.keyword == "extension"
                && let Some(bare) = qualifiers.as_ref().and_then(|it| it.strip(&name))
            {
                name = bare.to_owned();
            }
            if let Some(aliased) = aliases.get(&name).filter(|_| item.keyword == "extension") {
                name.clone_from(aliased);
            }
            if item.keyword == "import" {
                self.imports.push(name.as_str().into());
                continue;
            }
            let path = if parent.path.is_empty() { name } else { format!("{}.{name}", parent.path) };
            if declares {
                let readable = if position < first_trusted { 0..0 } else { item.modifiers.start..item.end };
                let source = self.source(&path);
                source.decls.push(readable);
                // An alias has no layout, and extensions with different requirements may repeat it.
                source
                    .enclosing
                    .extend(parent.constrained_by.clone().filter(|_| item.keyword != "typealias"));
            } else if text[item.head.clone()].contains(':') {
                self.source(&path).extensions.push(item.head.clone());
            }
            if let Some(body) = item
                .body
                .filter(|body| depth < MAX_DECLARATION_DEPTH && may_declare_types(&text[body.clone()]))
            {
                let is_constrained =
                    !declares && Tokens::new(text, item.head.clone()).any(|(_, token)| token == "where");
                let constrained_by = is_constrained.then_some(item.head);
                self.add_members(text, body, &Parent { path: &path, depth: depth + 1, constrained_by });
            }
        }
    }

    /// Keeps the lines of a table that are about types.
    fn add_table(&mut self, text: &mut String, table: &str) {
        let head = table.lines().next().unwrap_or(table);
        let path = || leading_path(head, table_subject(head)..head.len());
        if head.starts_with("sil_moveonlydeinit") {
            self.source(&path()).has_deinit_table = true;
            return;
        }
        // Tables of other modules are copied in as `shared` or `public_external`.
        if self.module_name.is_none() && !head.contains("_external ") && !head.contains(" shared ") {
            self.module_name =
                head.rsplit_once(" module ").and_then(|(_, rest)| rest.split(' ').next()).map(Symbol::new);
        }
        let mut entries = memchr::memmem::find_iter(table.as_bytes(), "associated_type ").peekable();
        if entries.peek().is_some() {
            let start = text.len();
            text.push_str(head);
            for found in entries {
                text.push('\n');
                text.push_str(table[found..].lines().next().unwrap_or_default());
            }
            self.source(&path()).tables.push(start..text.len());
        }
    }
}

/// Most bodies hold only properties and methods, and a search tells so sooner than cutting them up would.
fn may_declare_types(body: &str) -> bool {
    TYPE_KEYWORDS.iter().map(|row| row.0).chain(OTHER_KEYWORDS).any(|keyword| body.contains(keyword))
}

/// The name of a typealias, and the name that it stands for.
fn alias(text: &str, item: &Item<'_>) -> Option<(String, String)> {
    let equals = text[item.head.clone()].find('=').filter(|_| item.keyword == "typealias")?;
    Some((
        leading_path(text, item.head.clone()),
        leading_path(text, item.head.start + equals + 1..item.head.end),
    ))
}

/// Where the generic signature or the type starts in the first line of a table.
pub(super) fn table_subject(head: &str) -> usize {
    const LINKAGES: [&str; 5] = ["public", "hidden", "shared", "private", "package"];
    let mut rest = head.split_once(' ').map_or("", |(_, rest)| rest).trim_start();
    loop {
        let (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
        let is_linkage = LINKAGES.contains(&word.split('_').next().unwrap_or(word)) || word == "non_abi";
        if !is_linkage && !word.starts_with('[') {
            return head.len() - rest.len();
        }
        rest = after.trim_start();
    }
}

/// The dotted name at the start of `range`, without generic arguments or a leading `Swift.`.
fn leading_path(text: &str, range: Range<usize>) -> String {
    let (mut path, mut depth, mut previous) = (String::with_capacity(32), 0_usize, "");
    for (_, token) in Tokens::new(text, range) {
        match token {
            "<" => depth += 1,
            ">" if previous != "-" => depth = depth.saturating_sub(1),
            _ if depth > 0 => {}
            _ if path.is_empty() || token.starts_with('.') || previous == "." => {
                path.push_str(token.trim_matches('`'));
            }
            _ => break,
        }
        previous = token;
    }
    path.strip_prefix("Swift.").map(str::to_owned).unwrap_or(path)
}
