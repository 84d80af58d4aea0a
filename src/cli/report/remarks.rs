//! Remarks as diagnostics and as JSON.

use annotate_snippets::Level;
use serde_json::{Value as Json, json};

use crate::cli::diagnostic;
use crate::cli::source::Source;
use crate::ir::SourcePosition;
use crate::pipeline::{Remark, Site};

/// A remark, with what only the module and the pipeline know of it.
pub struct Entry {
    pub pass: &'static str,
    pub readable_name: String,
    pub remark: Remark,
}

impl Entry {
    pub fn render(&self, source: &Source, color: bool) -> String {
        let Self { pass, readable_name, remark } = self;
        let excerpt =
            |title, site: &Site| diagnostic::excerpt(title, source, site.offset as usize, label(site));
        let title = Level::INFO.with_name("remark").primary_title(&remark.message).id(*pass);
        let place = Level::NOTE.no_name().message(format!("in {readable_name}"));
        let mut groups = vec![excerpt(title, &remark.site).element(place)];
        groups.extend(
            remark.steps.iter().map(|step| excerpt(Level::NOTE.primary_title(&step.message), &step.site)),
        );
        diagnostic::render(&groups, color) + "\n"
    }

    pub fn to_json(&self, source: &Source) -> Json {
        let Self { pass, readable_name, remark } = self;
        let step = |step: &crate::pipeline::Step| json!({ "message": step.message, "site": site_to_json(&step.site, source) });
        json!({
            "file": source.name,
            "pass": pass,
            "function": remark.function.as_str(),
            "readable_name": readable_name,
            "message": remark.message,
            "site": site_to_json(&remark.site, source),
            "steps": Json::from_iter(remark.steps.iter().map(step)),
        })
    }
}

/// The place in Swift source, unless the compiler made the code up.
fn swift_position(site: &Site) -> Option<SourcePosition> {
    site.position.filter(|position| position.line > 0)
}

fn label(site: &Site) -> Option<String> {
    let variable = site.variable.map(|name| format!("'{name}'"));
    let position = swift_position(site).map(|at| format!("at {}:{}:{}", file_name(at), at.line, at.column));
    variable.into_iter().chain(position).reduce(|variable, position| format!("{variable} {position}"))
}

/// A position's file, without the escapes of its literal.
fn file_name(position: SourcePosition) -> String {
    serde_json::from_str(&format!("\"{}\"", position.file)).unwrap_or_else(|_| position.file.to_string())
}

fn site_to_json(site: &Site, source: &Source) -> Json {
    let place = source.position(site.offset as usize);
    let swift =
        swift_position(site).map(|at| json!({ "file": file_name(at), "line": at.line, "column": at.column }));
    json!({ "line": place.line, "column": place.column, "variable": site.variable.map(|name| name.as_str()), "swift": swift })
}
