//! Printing what stands at the top level.

use super::runs::Document;
use super::{FunctionPrinter, Out, PrintOptions};
use crate::ir::{Header, Item, ItemKind, Scope, ScopeParent, without_location};

pub(super) fn print_item(Document { module, types, options }: Document, item: &Item, out: &mut Out) {
    if options.omit_debug_info && matches!(item.kind, ItemKind::Scope(_)) {
        return;
    }
    out.blank_lines(item.blank_lines as usize);
    match &item.kind {
        ItemKind::Text(_, text) => {
            out.text(text);
        }
        ItemKind::Scope(scope) => print_scope(scope, out),
        ItemKind::Function(id) => {
            let function = module.function(*id);
            FunctionPrinter::new(function, types.of(function), options).print_function(out);
        }
        ItemKind::Global(global) => FunctionPrinter::new(global, types.of(global), options).print_global(out),
    }
}

/// Prints the comment and the declaration, up to the end of the type.
pub(super) fn print_header(keyword: &str, header: &Header, options: PrintOptions, out: &mut Out) {
    match options.omit_debug_info.then(|| header.comment.split_once('\n')).flatten() {
        Some((name, rest)) => out.text(without_location(name)).text("\n").text(rest),
        None => out.text(&header.comment),
    };
    out.text(keyword);
    if let Some(linkage) = header.linkage {
        out.text(" ").text(&linkage);
    }
    for attribute in &header.attributes {
        out.text(" [").text(attribute).text("]");
    }
    out.text(" @").text(&header.name).text(" : $").text(header.ty.text());
}

fn print_scope(scope: &Scope, out: &mut Out) {
    out.text("sil_scope ").number(scope.id).text(" { ");
    if let Some(position) = scope.position {
        out.position(position);
    }
    match scope.parent {
        ScopeParent::Function(name, ty) => out.text(" parent @").text(&name).text(" : $").text(ty.text()),
        ScopeParent::Scope(id) => out.text(" parent ").number(id),
    };
    if let Some(id) = scope.inlined_at {
        out.text(" inlined_at ").number(id);
    }
    out.text(" }\n");
}
