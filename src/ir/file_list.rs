//! The compiler's list of source files, a comment at the end of the SIL. It tells whether this is a whole module.

use super::{ItemKind, Module, TextKind};

const TITLE: &str = "// Mappings from '#fileID'";

/// Opens each line under the title: `//   'App/main.swift' => 'main.swift'`.
const ENTRY: &str = "//   '";

/// The lines of the list, title first.
#[derive(Clone, Debug)]
pub(crate) struct FileList<'a>(Vec<&'a str>);

impl<'a> FileList<'a> {
    /// Whether a comment starts with the list.
    pub fn opens(comment: &str) -> bool {
        comment.starts_with(TITLE)
    }

    /// The list in a text, if it has one.
    pub fn find(text: &'a str) -> Option<Self> {
        let mut lines = text.lines().skip_while(|line| !Self::opens(line));
        let title = lines.next()?;
        Some(Self(std::iter::once(title).chain(lines.take_while(|line| line.starts_with(ENTRY))).collect()))
    }

    /// The list alone, as it was written.
    pub fn text(&self) -> String {
        self.0.join("\n")
    }

    /// How many files it names.
    pub fn file_count(&self) -> usize {
        self.0.len() - 1
    }

    /// The module that the files belong to.
    pub fn module_name(&self) -> Option<&'a str> {
        Some(self.0.get(1)?.strip_prefix(ENTRY)?.split_once('/')?.0)
    }
}

impl Module {
    /// The module's name, as its list of files gives it. That comes after the last table, so nothing earlier is searched.
    pub(crate) fn listed_name(&self) -> Option<&str> {
        let mut texts = self.items.iter().rev().map_while(|item| match &item.kind {
            ItemKind::Text(kind, text) if !matches!(kind, TextKind::Vtable | TextKind::WitnessTable) => {
                Some(text)
            }
            _ => None,
        });
        texts.find_map(|text| FileList::find(text))?.module_name()
    }
}
