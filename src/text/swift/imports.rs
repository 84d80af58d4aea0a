//! Loads the declarations in a `-I` folder.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::index::parse_interface;
use super::skip_literal;
use crate::ir::types::Declarations;
use crate::ir::{LazyDeclarations, Module, Symbol};
use crate::text::read::{Chunk, Marks, read_one_with};
use crate::text::{self, ReadOptions};
use crate::typing::{Import, ImportedFile, ModuleTypes, TypeOptions};

/// Every `.sil` and `.swiftinterface` file in `folder`, and the interface in each `NAME.swiftmodule` folder.
/// They are all read when a name is first looked for, and one that can't be read declares nothing.
/// The bodies in the compiler's output are read only where they may tell whether the module is resilient.
///
/// # Errors
/// If the folder can't be listed.
pub fn imports_in(folder: &Path) -> io::Result<Vec<Import>> {
    let import = |path: PathBuf| {
        let name = Symbol::new(path.file_name()?.to_string_lossy().split('.').next()?);
        Some(match path.extension()?.to_str()? {
            "sil" => Import::lazy(move || sil_file(&path)),
            "swiftinterface" => Import::lazy(move || interface(&path, name)),
            "swiftmodule" => {
                let is_interface = |file: &PathBuf| file.extension().is_some_and(|it| it == "swiftinterface");
                let file = sorted_entries(&path).ok()?.into_iter().rfind(is_interface)?;
                Import::lazy(move || interface(&file, name))
            }
            _ => return None,
        })
    };
    Ok(sorted_entries(folder)?.into_iter().filter_map(import).collect())
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn lazy_declarations(read: impl FnOnce() -> Declarations + Send + 'static) -> Arc<LazyDeclarations> {
    Arc::new(LazyLock::new(Box::new(read)))
}

fn read_text(path: &Path) -> String {
    std::fs::read(path).ok().and_then(|bytes| text::decode(bytes).ok()).unwrap_or_default()
}

fn read_module(path: &Path, skip_bodies: bool) -> Option<Module> {
    let options = ReadOptions { trust_types: true, skip_bodies, ..ReadOptions::default() };
    let in_pieces = File::open(path).ok().and_then(|file| text::read_in_pieces(file, &options));
    in_pieces.or_else(|| read_one_with(&read_text(path), &options).ok())
}

fn sil_file(path: &Path) -> ImportedFile {
    let read = |outline: Module| {
        if !ModuleTypes::may_show_resilience(&outline) {
            return Some(ImportedFile::of(&outline, false));
        }
        let module = read_module(path, false)?;
        let is_resilient = ModuleTypes::new(&module, &TypeOptions::default()).shows_resilience();
        Some(ImportedFile::of(&module, is_resilient))
    };
    read_module(path, true).and_then(read).unwrap_or_else(|| ImportedFile {
        declarations: lazy_declarations(Declarations::default),
        is_resilient: false,
        module_name: None,
    })
}

fn interface(path: &Path, name: Symbol) -> ImportedFile {
    let text = active_lines(&read_text(path));
    ImportedFile {
        declarations: lazy_declarations(move || parse_interface(text, name)),
        is_resilient: true,
        module_name: Some(name),
    }
}

/// An interface without its comment lines. Its `#if`s test for compiler features, so their first branch holds.
fn active_lines(interface: &str) -> String {
    let mut kept = String::new();
    // How many `#if`s are open, and how many were when the outermost one left its first branch.
    let (mut depth, mut inactive_from) = (0_usize, None);
    let mut rest = interface;
    while !rest.is_empty() {
        let line;
        (line, rest) = rest.split_at(line_length(rest.as_bytes()));
        let code = line.trim_start();
        if code.starts_with("#if") {
            depth += 1;
        } else if code.starts_with("#else") && depth > 0 {
            inactive_from.get_or_insert(depth);
        } else if code.starts_with("#endif") {
            inactive_from.take_if(|from| *from == depth);
            depth = depth.saturating_sub(1);
        } else if !code.starts_with("//") && inactive_from.is_none() {
            kept.push_str(line);
        }
    }
    kept
}

/// The length of the first line, with its newline. One inside a literal or a comment does not end it.
fn line_length(text: &[u8]) -> usize {
    let mut marks = Marks::new(text, 0, |chunk: Chunk<16>| chunk.find_any(*b"\"/`\n"));
    loop {
        let at = marks.next();
        match text.get(at) {
            None => return text.len(),
            Some(b'\n') => return at + 1,
            Some(_) => marks.skip_to(skip_literal(text, at).end),
        }
    }
}
