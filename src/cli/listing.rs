//! Printed SIL as text: its comments, and the names of its values and blocks.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::analysis::ModuleFacts;
use crate::ir::{Block, Function, Value};
use crate::text::{FunctionPrinter, PrintOptions};

/// A value, a block, a comment, or else a string or a raw identifier, in which those are only text.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r#"(?<name>%[0-9]+|(?:^| )bb[0-9]+(?-u:\b))|(?<comment>(?:^| )// .*)|"(?:\\.|[^"\\])*"|`[^`]*`"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// A printed function, and what its numbers stood for. Ids outlive edits, and numbers do not.
pub struct Listing {
    pub text: String,
    pub values: Vec<(Value, u32)>,
    pub blocks: Vec<(Block, u32)>,
}

impl Listing {
    pub fn new(function: &Function, facts: &ModuleFacts, options: PrintOptions) -> Self {
        let printer = FunctionPrinter::new(function, facts.types.of(function), options);
        let arguments = function.blocks().flat_map(|block| function.argument_values(block));
        let values =
            arguments.chain(function.insts().flat_map(|inst| function.results(inst).iter().copied()));
        Self {
            text: printer.function_text(),
            values: values.filter_map(|value| Some((value, printer.value_number(value)?))).collect(),
            blocks: function.blocks().map(|block| (block, printer.block_number(block))).collect(),
        }
    }
}

/// Whether a line of a printed function is an instruction or a block's label.
pub fn is_code(line: &str) -> bool {
    line.starts_with(' ') || line.starts_with("bb")
}

pub fn without_comment(line: &str) -> &str {
    let comment = TOKEN.captures_iter(line).find_map(|token| token.name("comment"));
    line[..comment.map_or(line.len(), |comment| comment.start())].trim_end()
}

/// Each `%N` and `bbN` in a line of code.
pub fn names(line: &str) -> impl Iterator<Item = &str> {
    TOKEN.captures_iter(line).filter_map(|token| Some(token.name("name")?.as_str().trim_start()))
}

/// A line of code with each `%N` and `bbN` replaced by what `new_name` gives, if anything.
pub fn rename(line: &str, mut new_name: impl FnMut(&str) -> Option<String>) -> Cow<'_, str> {
    TOKEN.replace_all(line, |token: &Captures| {
        let name = token.name("name").map(|name| name.as_str().trim_start());
        match name.and_then(|name| Some((name, new_name(name)?))) {
            Some((old, new)) => token[0].replace(old, &new),
            None => token[0].to_owned(),
        }
    })
}
