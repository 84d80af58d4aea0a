//! Parses each distinct piece of a type once.
//!
//! Thousands of function types are made of the same few parameters. So a type is cut at its outermost
//! brackets and its arrow, the pieces and the skeleton that is left are parsed apart and remembered, and
//! the pieces are grafted into the skeleton. The grammar still reads everything. If anything is amiss the
//! type is parsed whole, which is also where errors come from.

use std::fmt::Write;

use smallvec::SmallVec;

use super::grammar::SyntaxError;
use super::types::parse_whole;
use crate::ir::WrittenType;
use crate::ir::types::{Element, FormalFunction, Pattern, Type, TypeKind};

/// Cutting scans the text again at each level, so a long type is parsed whole.
const MAX_BYTES: usize = 4096;

/// The pieces that each hole of a skeleton, `$0`, `$1` and so on, stands for.
type Holes = SmallVec<[Vec<Type>; 3]>;

/// Parses a type without its `$`, a substitution list or a generic signature. Names stay unresolved.
///
/// # Errors
/// If the text is none of these, or nests more than [`MAX_TYPE_DEPTH`](crate::ir::types::MAX_TYPE_DEPTH) deep.
pub fn parse_type(text: &str) -> Result<Type, SyntaxError> {
    parse_in_pieces(text).map_or_else(|| parse_whole(text), Ok)
}

/// A type that may stand inside another, parsed once for the whole process.
pub(super) fn piece(text: &str) -> Option<Type> {
    let ty = WrittenType::spelled(text.trim()).parsed()?;
    (!matches!(ty.kind(), TypeKind::Address(_) | TypeKind::List(_) | TypeKind::Signature(_))).then_some(ty)
}

fn parse_in_pieces(text: &str) -> Option<Type> {
    // Each piece is shorter than its type, and a skeleton is never cut again, so this ends.
    if text.len() > MAX_BYTES || text.contains(['/', '`']) || text.contains("$0") {
        return None;
    }
    if let Some(object) = text.strip_prefix('*') {
        return piece(object).map(Type::address);
    }
    if let Some((attribute, base)) = text.split_once(' ').filter(|(first, _)| is_convention(first)) {
        return Some(piece(base)?.attributed(attribute.into()));
    }
    let (skeleton, mut holes) = cut(text)?;
    let grafted = graft(WrittenType::spelled(&skeleton).parsed()?, &mut holes)?;
    holes.iter().all(Vec::is_empty).then_some(grafted)
}

/// The commonest attributes that apply to all that follows them, whatever that is.
fn is_convention(word: &str) -> bool {
    matches!(word, "@owned" | "@guaranteed" | "@in" | "@in_guaranteed" | "@inout" | "@out" | "@error")
}

/// The skeleton of a type and what is cut out of it, if anything is.
fn cut(text: &str) -> Option<(String, Holes)> {
    let bytes = text.as_bytes();
    let (mut skeleton, mut holes) = (String::with_capacity(text.len()), Holes::new());
    let (mut copied, mut at) = (0, 0);
    let mut add_hole = |start: usize, end: usize, pieces: Vec<Type>| {
        let _ = write!(skeleton, "{}${}", &text[copied..start], holes.len());
        holes.push(pieces);
        copied = end;
    };
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'$' | b'"' => return None,
            b'(' | b'<' | b'{' | b'[' => {
                let (start, (end, commas)) = (at, close_group(bytes, at)?);
                if start < end && holds_types(text, start - 1, end) {
                    let starts = std::iter::once(start).chain(commas.iter().map(|comma| comma + 1));
                    let ranges = starts.zip(commas.iter().copied().chain([end]));
                    add_hole(
                        start,
                        end,
                        ranges.map(|(start, end)| piece(&text[start..end])).collect::<Option<_>>()?,
                    );
                }
                at = end + 1;
            }
            b'-' if bytes.get(at) == Some(&b'>') => {
                let end =
                    if text[..at].contains("@substituted") { text.rfind(" for <")? } else { text.len() };
                add_hole(at + 1, end, vec![piece(text.get(at + 1..end)?)?]);
                at = end;
            }
            _ => {}
        }
    }
    skeleton.push_str(&text[copied..]);
    (!holes.is_empty()).then_some((skeleton, holes))
}

/// Whether the brackets at `open` and `close` hold a list of types, and not a signature or an attribute's text.
fn holds_types(text: &str, open: usize, close: usize) -> bool {
    let follows_word = text[..open].ends_with(|last: char| last.is_alphanumeric() || last == '_');
    match text.as_bytes()[open] {
        b'(' => !follows_word,
        b'<' => follows_word || text[..open].ends_with(" for ") || (open == 0 && close + 1 == text.len()),
        _ => false,
    }
}

/// The bracket that closes the one before `start`, and the commas directly inside.
fn close_group(bytes: &[u8], start: usize) -> Option<(usize, SmallVec<[usize; 8]>)> {
    let (mut depth, mut is_quoted, mut commas) = (0_usize, false, SmallVec::new());
    for (at, byte) in bytes.iter().enumerate().skip(start) {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'<' | b'{' | b'[' => depth += 1,
            b'>' if bytes[at - 1] == b'-' => {}
            b')' | b'>' | b'}' | b']' if depth == 0 => return Some((at, commas)),
            b')' | b'>' | b'}' | b']' => depth -= 1,
            b',' if depth == 0 => commas.push(at),
            _ => {}
        }
    }
    None
}

/// Takes the pieces for `ty` out of `holes`, if it is a hole.
fn take(ty: Type, holes: &mut Holes) -> Option<Vec<Type>> {
    let TypeKind::Named { parent: None, name, .. } = ty.kind() else { return None };
    holes.get_mut(name.strip_prefix('$')?.parse::<usize>().ok()?).map(std::mem::take)
}

fn graft_types(list: &[Type], holes: &mut Holes) -> Vec<Type> {
    list.first().and_then(|first| take(*first, holes)).unwrap_or_else(|| list.to_vec())
}

fn graft_elements(list: &[Element], holes: &mut Holes) -> Option<Vec<Element>> {
    match list.first().and_then(|first| take(first.ty, holes)) {
        Some(types) => Some(types.into_iter().map(|ty| Element { label: None, ty }).collect()),
        None => {
            list.iter().map(|element| Some(Element { ty: graft(element.ty, holes)?, ..*element })).collect()
        }
    }
}

fn graft(skeleton: Type, holes: &mut Holes) -> Option<Type> {
    Some(Type::new(match skeleton.kind() {
        TypeKind::Named { parent, name, args } => {
            let parent = parent.map_or(Some(None), |parent| graft(parent, holes).map(Some))?;
            TypeKind::Named { parent, name: *name, args: graft_types(args, holes) }
        }
        TypeKind::List(types) => TypeKind::List(graft_types(types, holes)),
        TypeKind::Tuple(elements) => TypeKind::Tuple(graft_elements(elements, holes)?),
        TypeKind::FormalFunction(function) => {
            let (params, result) =
                (graft_elements(&function.params, holes)?, take(function.result, holes)?.pop()?);
            let pattern =
                function.pattern.clone().map(|it| Pattern { args: graft_types(&it.args, holes), ..it });
            let (attributes, signature) = (function.attributes.clone(), function.signature.clone());
            TypeKind::FormalFunction(Box::new(FormalFunction {
                attributes,
                signature,
                pattern,
                params,
                result,
                ..**function
            }))
        }
        _ => return skeleton.map_children(|child, _| graft(child, holes)),
    }))
}
