//! Rendering errors and remarks with the lines that they point at.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet, Title};

use super::source::Source;

/// At most this many bytes are shown on each side of a place, so that a huge line costs nothing.
const CONTEXT_BYTES: usize = 200;
const CONTEXT_LINES: usize = 2;

/// A titled excerpt of `source` that marks the word at `offset`.
pub fn excerpt<'a>(title: Title<'a>, source: &'a Source, offset: usize, label: Option<String>) -> Group<'a> {
    let place = source.position(offset);
    let before =
        &place.before[place.before.ceil_char_boundary(place.before.len().saturating_sub(CONTEXT_BYTES))..];
    let after = &place.after[..place.after.floor_char_boundary(CONTEXT_BYTES)];
    let code = after.split_once(" // ").map_or(after, |(code, _comment)| code).trim_end();
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked_length(code)).label(label);
    let snippet = Snippet::source(format!("{before}{code}")).line_start(place.line).annotation(mark);
    if before.len() == place.before.len() {
        return title.element(snippet.path(&source.name));
    }
    // The snippet would count its column from the cut.
    title.element(Origin::path(&source.name).line(place.line).char_column(place.column)).element(snippet)
}

/// The length of the first word, or if the code opens with results, of those and the opcode.
fn marked_length(code: &str) -> usize {
    let is_result_list = |text: &str| text.starts_with(['%', '(']) && !text.contains([':', '$', '"']);
    let results =
        code.find(" = ").filter(|&end| is_result_list(&code[..end])).map_or(0, |end| end + " = ".len());
    code[results..].find([' ', ',']).map_or(code.len(), |length| results + length)
}

/// A titled excerpt of `source` that marks a line, counted from 1, among its neighbours.
pub fn lines_around<'a>(title: Title<'a>, source: &'a Source, line: usize) -> Group<'a> {
    let first = line.saturating_sub(CONTEXT_LINES).max(1);
    let (mut text, mut marked) = (String::new(), 0..0);
    for number in first..=line + CONTEXT_LINES {
        let Some(content) = source.line(number) else { break };
        let content = &content[..content.floor_char_boundary(CONTEXT_BYTES)];
        if number <= line {
            marked = text.len() + content.len() - content.trim_start().len()..text.len() + content.len();
        }
        text.extend([content, "\n"]);
    }
    title.element(
        Snippet::source(text).line_start(first).fold(false).annotation(AnnotationKind::Context.span(marked)),
    )
}

/// The text of a diagnostic, with a final newline.
pub fn render(groups: &[Group], color: bool) -> String {
    let renderer = if color { Renderer::styled() } else { Renderer::plain() };
    renderer.render(groups) + "\n"
}

/// An error at a place in `source`.
pub fn error_at(source: &Source, offset: usize, message: &str, color: bool) -> String {
    render(&[excerpt(Level::ERROR.primary_title(message), source, offset, None)], color)
}

/// A diagnostic that has no place.
pub fn plain(level: Level, message: &str, color: bool) -> String {
    render(&[Group::with_title(level.primary_title(message))], color)
}
