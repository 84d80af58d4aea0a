//! Writes the built-in table of standard-library types.
//!
//! ```text
//! cargo run --example library-table -- TOOLCHAIN/usr/lib/swift/linux > table.tsv
//! ```
//!
//! The folder holds `Swift`, `_Concurrency` and `Synchronization`, either as `NAME.swiftmodule`, which the
//! `sil-opt` on the `PATH` then prints, or as `NAME.sil`, printed with `-sil-print-types`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use sil_opt_rs::ir::types::{Conformance, DeclKind, Declarations, Requirement, Type, TypeDecl};
use sil_opt_rs::text::swift::parse_declarations;

const MODULES: [&str; 3] = ["Swift", "_Concurrency", "Synchronization"];

/// What a Linux toolchain can't tell: how a type differs elsewhere.
const VARIATIONS: [(&str, &[&str]); 4] = [
    ("@_wordSized", &["Int", "UInt"]),
    ("@_replacedOn(narrow)", &["_StringObject", "Int128", "UInt128"]),
    ("@_replacedOn(bridged)", &["Array", "_MutexHandle"]),
    (
        "@_partialOn(bridged)",
        &[
            "Set",
            "Set.Index._Variant",
            "Set.Iterator._Variant",
            "Dictionary",
            "Dictionary.Index._Variant",
            "Dictionary.Iterator._Variant",
        ],
    ),
];

/// The modifiers that bear on a layout.
const KEPT: [&str; 8] = ["@frozen", "@_rawLayout", "@objc", "final", "open", "weak", "unowned", "isolated"];

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).context("usage: library-table FOLDER")?;
    let mut sil = String::new();
    for module in MODULES {
        sil += &module_text(Path::new(&folder), module)?;
    }
    let declarations = parse_declarations(&chunks(&sil)?);
    let mut table: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for path in declarations.paths() {
        let top = path.split('.').next().unwrap_or(path);
        if declarations.declares(top) {
            table.entry(top).or_default().extend(entry(path, &declarations));
        }
    }
    table.extend(c_structs(&sil, &declarations)?);
    for (name, chunks) in table {
        println!("{name}\t{}", chunks.join("\t"));
    }
    Ok(())
}

fn module_text(folder: &Path, module: &str) -> Result<String> {
    for name in [format!("{module}.typed.sil"), format!("{module}.sil")] {
        if let Ok(text) = std::fs::read_to_string(folder.join(name)) {
            return Ok(text);
        }
    }
    let bundle = folder.join(format!("{module}.swiftmodule"));
    let mut files = std::fs::read_dir(&bundle).with_context(|| bundle.display().to_string())?.flatten();
    let file = files.find(|file| file.path().extension().is_some_and(|it| it == "swiftmodule"));
    let file = file.with_context(|| format!("no module in {}", bundle.display()))?.path();
    let print = |flags: &[&str]| {
        Command::new("sil-opt").args(["-module-name", module]).args(flags).arg(&file).output()
    };
    let mut output = print(&["-sil-print-types"]).context("sil-opt")?;
    if !output.status.success() {
        // Swift 6.0 has no such flag, and its `_Concurrency` imports a C module that is not installed.
        let shims = tempfile::tempdir()?;
        std::fs::write(shims.path().join("module.modulemap"), "module SwiftConcurrencyInternalShims {}\n")?;
        output = print(&["-I", &shims.path().to_string_lossy()])?;
    }
    ensure!(output.status.success(), "sil-opt failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// The Swift text, which runs from the imports to the first SIL item, and the tables.
fn chunks(sil: &str) -> Result<Vec<&str>> {
    let chunk = Regex::new(
        r"(?ms)^(import .*?)^(?://|sil)|^(sil_(?:witness_table|moveonlydeinit) [^\n]*\{\n.*?^\})",
    )?;
    Ok(chunk.captures_iter(sil).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str())).collect())
}

fn entry(path: &str, declarations: &Declarations) -> Vec<String> {
    let mut chunks = Vec::new();
    for decl in declarations.decls(path) {
        let Some(decl) = decl else {
            eprintln!("warning: the declaration of {path} can't be read");
            continue;
        };
        chunks.push(match path.rsplit_once('.') {
            Some((outer, name)) => format!("extension {outer} {{ {} }}", declaration(path, name, decl)),
            None => declaration(path, path, decl),
        });
    }
    for extension in declarations.extensions(path) {
        if let [only] = extension.inherits[..]
            && matches!(&*only.to_string(), "Copyable" | "Escapable")
        {
            chunks.push(format!(
                "extension {path} : {only}{} {{}}",
                clause(" where ", &extension.requirements)
            ));
        }
    }
    chunks.extend(witness_table(declarations.conformances(path)));
    chunks
}

/// The items after `start`, or nothing if there are none.
fn clause<T: ToString>(start: &str, items: &[T]) -> String {
    let items: Vec<_> = items.iter().map(T::to_string).collect();
    if items.is_empty() { String::new() } else { format!("{start}{}", items.join(", ")) }
}

fn modifiers(all: &sil_opt_rs::ir::types::Modifiers) -> String {
    let kept = all.0.iter().filter(|it| KEPT.contains(&it.split('(').next().unwrap_or(it)));
    kept.fold(String::new(), |text, modifier| text + modifier + " ")
}

fn declaration(path: &str, name: &str, decl: &TypeDecl) -> String {
    let variations = VARIATIONS.iter().filter(|(_, paths)| paths.contains(&path));
    let mut text =
        variations.fold(String::new(), |text, (mark, _)| text + mark + " ") + &modifiers(&decl.modifiers);
    let params: &[Type] = decl.signature.levels.first().map_or(&[], Vec::as_slice);
    let keyword = format!("{:?}", decl.kind).to_lowercase();
    let _ =
        write!(text, "{keyword} {name}{}{}", clause("<", params), if params.is_empty() { "" } else { ">" });
    if let Some(aliased) = decl.aliased {
        return format!("{text} = {aliased}");
    }
    let requirements: &[Requirement] = &decl.signature.requirements;
    format!(
        "{text}{}{} {{{}}}",
        clause(" : ", &decl.inherits),
        clause(" where ", requirements),
        members(decl).join("; ")
    )
}

fn members(decl: &TypeDecl) -> Vec<String> {
    let mut members: Vec<_> =
        decl.associated_types.iter().map(|name| format!("associatedtype {name}")).collect();
    if decl.modifiers.has("@frozen") || decl.kind == DeclKind::Class {
        for field in &decl.fields {
            let annotation = clause(": ", field.ty.as_slice());
            let keyword = if field.is_let { "let" } else { "var" };
            members.push(format!("{}{keyword} {}{annotation}", modifiers(&field.modifiers), field.name));
        }
    }
    for case in &decl.cases {
        let indirect = if case.is_indirect { "indirect " } else { "" };
        members.push(format!("{indirect}case {}{}", case.name, clause("", case.payload.as_slice())));
    }
    let is_notable =
        |it: &&_| decl.kind == DeclKind::Struct || decl.kind == DeclKind::Enum || !modifiers(it).is_empty();
    members.extend(decl.deinit.as_ref().filter(is_notable).map(|it| format!("{}deinit", modifiers(it))));
    members
}

/// One table with the associated types of all conformances.
fn witness_table(conformances: &[Conformance]) -> Option<String> {
    let first = conformances.iter().find(|it| !it.associated_types.is_empty())?;
    let mut lines: Vec<_> = conformances
        .iter()
        .flat_map(|it| &it.associated_types)
        .map(|(name, ty)| format!("associated_type {name}: {ty}"))
        .collect();
    lines.sort();
    lines.dedup();
    let params: Vec<_> = first.signature.params().collect();
    let generics = clause("<", &params) + if params.is_empty() { "" } else { "> " };
    Some(format!("sil_witness_table {generics}{}: {};{}", first.ty, first.protocol, lines.join(";")))
}

/// The C structs of `SwiftShims` have no declaration, but the standard library's code shows their fields.
fn c_structs<'a>(sil: &'a str, declarations: &Declarations) -> Result<BTreeMap<&'a str, Vec<String>>> {
    let projection = Regex::new(r"(?m)^  (%\d+) = struct_(?:extract|element_addr) .*#(_Swift\w+)\.(\w+)")?;
    let mut fields: BTreeMap<&str, BTreeMap<&str, &str>> = BTreeMap::new();
    for found in projection.captures_iter(sil) {
        let (_, [value, owner, field]) = found.extract();
        let rest = &sil[found.get(0).map_or(0, |all| all.end())..];
        let body = &rest[..rest.find("\n}").unwrap_or(rest.len())];
        let annotated = body.split_once(&format!("{value} : $")).map(|(_, ty)| ty.trim_start_matches('*'));
        if let Some(ty) = annotated.and_then(|ty| ty.split([',', ')', ' ', '\n']).next())
            && declarations.decls(owner).iter().flatten().all(|it| it.aliased.is_some())
        {
            fields.entry(owner).or_default().insert(field, ty);
        }
    }
    let declare = |(owner, fields): (&'a str, BTreeMap<_, _>)| {
        let fields: Vec<_> = fields.iter().map(|(name, ty)| format!("var {name}: {ty}")).collect();
        (owner, vec![format!("@_partialOn(all) @frozen struct {owner} {{{}}}", fields.join("; "))])
    };
    Ok(fields.into_iter().map(declare).collect())
}
