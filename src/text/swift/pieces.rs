//! Parses each distinct piece of a type once.
//!
//! Thousands of function types are made of the same few parameters. So a type is cut at its outermost
//! brackets and its arrow, the pieces and the skeleton that is left are parsed apart and remembered, and
//! the pieces are grafted into the skeleton. This only takes the compiler's spacing. If anything is amiss,
//! the grammar reads the type whole, which is also where errors come from.

use smallvec::SmallVec;

use super::grammar::SyntaxError;
use super::outline::name_bytes;
use super::types::{describes_value, library_type, parse_whole};
use crate::ir::WrittenType;
use crate::ir::types::{
    BoxField, BoxType, Element, FormalFunction, MAX_NESTING, Pattern, Requirement, Signature, Type, TypeKind,
    map_all,
};
use crate::sym;
use crate::text::byte_set;

/// Cutting scans the text again at each level, so a long type that is more than names is parsed whole.
const MAX_BYTES: usize = 4096;

/// With more text left than this, generic names are read in one go, and not looked up level by level.
const MAX_LOOKED_UP: usize = 200;

/// A hole is named by one digit, so a skeleton has no more than this.
const HOLES: u32 = 36;

/// Parses a type without its `$`, a substitution list or a generic signature. Names stay unresolved.
///
/// # Errors
/// If the text is none of these, or nests more than [`MAX_TYPE_DEPTH`](crate::ir::types::MAX_TYPE_DEPTH) deep.
pub fn parse_type(text: &str) -> Result<Type, SyntaxError> {
    parse_in_pieces(text).map_or_else(|| parse_whole(text), Ok)
}

/// A type that may stand inside another, parsed once for the whole process.
pub(super) fn piece(text: &str) -> Option<Type> {
    let ty = WrittenType::spelled(text.trim_ascii()).parsed()?;
    (!matches!(ty.kind(), TypeKind::Address(_) | TypeKind::List(_) | TypeKind::Signature(_))).then_some(ty)
}

/// The types in a list that has no brackets around it.
pub(super) fn pieces(list: &str) -> Option<Vec<Type>> {
    map_all(&split_list(list), |text| piece(text))
}

/// The identifier at the start of `text`, and the rest.
pub(super) fn split_identifier(text: &str) -> Option<(&str, &str)> {
    const IS_NAME: [bool; 256] = name_bytes(b"_");
    let length = text.bytes().take_while(|byte| IS_NAME[usize::from(*byte)]).count();
    (length > 0 && !text.as_bytes()[0].is_ascii_digit()).then(|| text.split_at(length))
}

/// What is inside the brackets at the start of `text`, and the rest.
pub(super) fn split_group(text: &str) -> Option<(&str, &str)> {
    let (_, rest) = split_bracketed_list(text)?;
    Some((&text[1..text.len() - rest.len() - 1], rest))
}

type List<'a> = SmallVec<&'a str, 8>;

/// The items inside the brackets at the start of `text`, and the rest.
fn split_bracketed_list(text: &str) -> Option<(List<'_>, &str)> {
    let close = match text.bytes().next()? {
        b'(' => ')',
        b'<' => '>',
        b'{' => '}',
        b'[' => ']',
        _ => return None,
    };
    let (items, rest) = split_items(&text[1..]);
    Some((items, rest.strip_prefix(close)?))
}

/// The items of a list that has no brackets around it. A stray closing bracket stays in the last.
pub(super) fn split_list(text: &str) -> List<'_> {
    let (mut items, rest) = split_items(text);
    if let Some(last) = items.last_mut() {
        *last = &text[text.len() - rest.len() - last.len()..];
    }
    items
}

/// The items that commas separate at the start of `text`, and the rest, from any bracket that closes them.
#[inline(always)]
fn split_items(mut text: &str) -> (List<'_>, &str) {
    let mut items = List::new();
    loop {
        let (item, rest) = text.split_at(item_length(text));
        items.push(item);
        let Some(others) = rest.strip_prefix(',') else { return (items, rest) };
        text = others;
    }
}

/// How far it is to the first comma or closing bracket that is inside no bracket or string, or to the end.
fn item_length(text: &str) -> usize {
    const MATTERS: [bool; 256] = byte_set(b"\"(<{[)>}],");
    let (text, mut depth, mut is_quoted) = (text.as_bytes(), 0_usize, false);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            _ if !MATTERS[usize::from(byte)] => {}
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'>' if text[..at].ends_with(b"-") => {}
            b'(' | b'<' | b'{' | b'[' => depth += 1,
            _ if depth == 0 => return at,
            b',' => {}
            _ => depth -= 1,
        }
    }
    text.len()
}

fn parse_in_pieces(text: &str) -> Option<Type> {
    // Each piece is shorter than its type, and a skeleton, which has a `$0`, is never cut again, so this ends.
    let is_odd = |at: usize| text.as_bytes()[at] != b'$' || text[at..].starts_with("$0");
    if memchr::memchr3_iter(b'/', b'`', b'$', text.as_bytes()).any(is_odd) {
        return None;
    }
    // The grammar decides whether a deeper one is too deep.
    let is_shallow = |ty: &Type| ty.depth() <= MAX_NESTING;
    if let Some(object) = text.strip_prefix('*') {
        return Some(object)
            .filter(|it| !it.trim_ascii_start().starts_with('*'))
            .and_then(piece)
            .map(Type::address)
            .filter(is_shallow);
    } else if let Some((ty, suffix @ ("" | "?"))) = dotted_name(text, 0) {
        return Some(if suffix.is_empty() { ty } else { library_type(sym!("Optional"), vec![ty]) })
            .filter(is_shallow);
    } else if text.len() > MAX_BYTES {
        return None;
    }
    prefixed(text).or_else(|| {
        let mut holes = Holes::default();
        let skeleton = holes.cut(text)?;
        let grafted = holes.graft(WrittenType::spelled(&skeleton).parsed()?)?;
        (holes.lists.iter().all(Vec::is_empty) && holes.signatures.is_empty()).then_some(grafted)
    })
}

/// A type under a one-word attribute that applies to all that follows it.
fn prefixed(text: &str) -> Option<Type> {
    let (_, rest) = split_identifier(text.strip_prefix('@').unwrap_or(text))?;
    let (attribute, base) = (&text[..text.len() - rest.len()], rest.strip_prefix(' ')?);
    let base = match attribute {
        "@thin" | "@thick" => piece(base).filter(|base| matches!(base.kind(), TypeKind::Metatype { .. })),
        "any" | "inout" => split_identifier(base).and_then(|_| piece(base)),
        _ if attribute.starts_with('@') && describes_value(attribute) => piece(base),
        _ => None,
    };
    Some(base?.attributed(attribute.into()))
}

/// The `A<B>.C.Type` at the start of `text`, of which there are as many as there are names, and the rest.
fn dotted_name(mut text: &str, nesting: usize) -> Option<(Type, &str)> {
    let mut parent = None;
    loop {
        let (name, rest) = split_identifier(text).filter(|_| nesting < MAX_NESTING)?;
        let (args, rest) =
            rest.strip_prefix('<').map_or(Some((Vec::new(), rest)), |list| arguments(list, nesting + 1))?;
        let ty = Type::new(match (parent, name) {
            (Some(instance), "Type") if args.is_empty() => TypeKind::Metatype { repr: None, instance },
            (Some(_), "Type" | "Protocol") => return None,
            _ => TypeKind::Named { parent, name: name.into(), args },
        });
        let Some(member) = rest.strip_prefix('.') else { return Some((ty, rest)) };
        (parent, text) = (Some(ty), member);
    }
}

/// The generic arguments that follow a `<`, and the text after their `>`.
fn arguments(mut text: &str, nesting: usize) -> Option<(Vec<Type>, &str)> {
    let mut list = Vec::with_capacity(1);
    loop {
        let is_generic =
            || split_identifier(text.trim_ascii_start()).is_some_and(|(_, rest)| rest.starts_with('<'));
        let (ty, rest) = if text.len() > MAX_LOOKED_UP && is_generic() {
            dotted_name(text.trim_ascii_start(), nesting)?
        } else {
            let (argument, rest) = text.split_at(item_length(text));
            (piece(Some(argument).filter(|it| it.len() <= MAX_BYTES)?)?, rest)
        };
        list.push(ty);
        let Some(others) = rest.strip_prefix(',') else { return Some((list, rest.strip_prefix('>')?)) };
        text = others;
    }
}

/// Adds the inside of one `<A, B where A : P>` to a signature.
pub(super) fn add_level(signature: &mut Signature, inside: &str) -> Option<()> {
    let (params, clause) = split_where(inside);
    let param = |text: &str| match split_identifier(text.trim_ascii())? {
        ("let" | "var", _) => None,
        (name, "") => Some(Type::named(name.into())),
        _ => None,
    };
    signature.levels.reserve_exact(1);
    signature.levels.push(map_all(&split_list(params), |text| param(text))?);
    clause.map_or(Some(()), |clause| add_requirements(signature, clause))
}

/// The text before the first `where`, and the text after it.
pub(super) fn split_where(text: &str) -> (&str, Option<&str>) {
    // Finding its first letter takes less than setting up a search for the word.
    let mut spaces = memchr::memchr_iter(b'w', text.as_bytes()).filter_map(|at| at.checked_sub(1));
    let split = spaces.find_map(|at| Some((text.get(..at)?, Some(text[at..].strip_prefix(" where ")?))));
    split.unwrap_or((text, None))
}

/// Adds what follows a `where` to a signature.
pub(super) fn add_requirements(signature: &mut Signature, clause: &str) -> Option<()> {
    let list = split_list(clause);
    signature.requirements.reserve_exact(list.len());
    for text in list {
        let (subject, rest) = text.split_at(text.bytes().position(|byte| matches!(byte, b':' | b'='))?);
        signature.requirements.push(match rest.strip_prefix("==") {
            Some(other) => Requirement::Same(piece(subject)?, piece(other)?),
            None => Requirement::Conforms(piece(subject)?, piece(rest.strip_prefix(':')?)?),
        });
    }
    Some(())
}

fn element(text: &str) -> Option<Element> {
    let labelled =
        split_identifier(text.trim_ascii()).and_then(|(label, rest)| Some((label, rest.strip_prefix(':')?)));
    let (label, ty) = labelled.unwrap_or(("_", text));
    Some(Element { label: (label != "_").then(|| label.into()), ty: piece(ty)? })
}

fn unlabelled(text: &str) -> Option<Element> {
    Some(Element { label: None, ty: piece(text)? })
}

fn is_plain_string(text: &str) -> bool {
    text.strip_circumfix('"', '"')
        .is_some_and(|inside| memchr::memchr2(b'"', b'\\', inside.as_bytes()).is_none())
}

/// What has been cut out of a skeleton.
#[derive(Default)]
struct Holes {
    /// What `$0`, `$1` and so on stand for. The label of an opened existential is its UUID.
    lists: SmallVec<Vec<Element>, 3>,
    /// What each `<$0>` that is a signature stands for, in order.
    signatures: SmallVec<Signature, 2>,
}

impl Holes {
    /// The skeleton of a type, if anything can be cut out of it.
    fn cut(&mut self, mut rest: &str) -> Option<String> {
        const STOPS: [bool; 256] = byte_set(b"(<{[-$\"");
        let mut skeleton = String::with_capacity(64);
        while let Some(at) = rest.bytes().position(|byte| STOPS[usize::from(byte)]) {
            skeleton.push_str(&rest[..at]);
            rest = self.cut_at(&rest[at..], &mut skeleton)?;
        }
        skeleton.push_str(rest);
        (!self.lists.is_empty()).then_some(skeleton)
    }

    /// Moves the arrow or the brackets at the start of `text` to the skeleton, and returns the rest.
    fn cut_at<'a>(&mut self, text: &'a str, skeleton: &mut String) -> Option<&'a str> {
        if let Some(after) = text.strip_prefix("->") {
            let has_pattern = !self.signatures.is_empty() && skeleton.contains("@substituted");
            let end = if has_pattern { after.rfind(" for <")? } else { after.len() };
            self.add(skeleton, "->", vec![unlabelled(&after[..end])?], "")?;
            return Some(&after[end..]);
        }
        let (items, rest) = split_bracketed_list(text)?;
        let group = &text[..text.len() - rest.len()];
        let inside = &group[1..group.len() - 1];
        let follows_word = skeleton.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        let follows = |end| skeleton.ends_with(end);
        match (text.as_bytes()[0], inside.split_at_checked(5)) {
            (b'(', _) if !follows_word && !inside.is_empty() => {
                self.add(skeleton, "(", map_all(&items, |item| element(item))?, ")")?;
            }
            (b'(', _)
                if follows("@opened")
                    && let [id, existential] = items[..]
                    && is_plain_string(id) =>
            {
                let opened = Element { label: Some(id.into()), ty: piece(existential)? };
                self.add(skeleton, "(0,", vec![opened], ")")?;
            }
            (b'<', _)
                if follows_word
                    || follows(" for ")
                    || follows("} ")
                    || (skeleton.is_empty() && rest.is_empty()) =>
            {
                self.add(skeleton, "<", map_all(&items, |item| unlabelled(item))?, ">")?;
            }
            (b'<', _) => {
                if !follows("<$0>") {
                    skeleton.push_str("<$0>");
                    self.signatures.push(Signature::default());
                }
                add_level(self.signatures.last_mut()?, inside)?;
            }
            (b'[', _) if !inside.contains(':') => self.add(skeleton, "[", vec![unlabelled(inside)?], "]")?,
            (b'{', Some((" var " | " let ", field))) => {
                self.add(skeleton, &text[..6], vec![unlabelled(field)?], " }")?;
            }
            _ => skeleton.push_str(group),
        }
        Some(rest)
    }

    #[inline(always)]
    fn add(&mut self, skeleton: &mut String, before: &str, list: Vec<Element>, after: &str) -> Option<()> {
        skeleton.push_str(before);
        skeleton.push('$');
        skeleton.push(char::from_digit(self.lists.len() as u32, HOLES)?);
        skeleton.push_str(after);
        self.lists.push(list);
        Some(())
    }

    /// What `ty` stands for, if it is a hole.
    fn take(&mut self, ty: Type) -> Option<Vec<Element>> {
        let TypeKind::Named { parent: None, name, .. } = ty.kind() else { return None };
        let &[b'$', digit] = name.as_bytes() else { return None };
        self.lists.get_mut(char::from(digit).to_digit(HOLES)? as usize).map(std::mem::take)
    }

    fn take_types(&mut self, list: &[Type]) -> Option<Vec<Type>> {
        match list.first().and_then(|first| self.take(*first)) {
            Some(elements) => Some(elements.iter().map(|it| it.ty).collect()),
            None => map_all(list, |ty| self.graft(*ty)),
        }
    }

    fn take_elements(&mut self, list: &[Element]) -> Option<Vec<Element>> {
        list.first().map_or(Some(Vec::new()), |first| self.take(first.ty))
    }

    fn take_signature(&mut self, placeholder: &Signature) -> Option<Signature> {
        if placeholder.is_empty() {
            return Some(Signature::default());
        }
        (!self.signatures.is_empty()).then(|| self.signatures.remove(0))
    }

    fn graft(&mut self, skeleton: Type) -> Option<Type> {
        Some(Type::new(match skeleton.kind() {
            TypeKind::Named { parent, name, args } => {
                let parent = parent.map_or(Some(None), |parent| self.graft(parent).map(Some))?;
                TypeKind::Named { parent, name: *name, args: self.take_types(args)? }
            }
            TypeKind::List(types) => TypeKind::List(self.take_types(types)?),
            TypeKind::Tuple(elements) => TypeKind::Tuple(self.take_elements(elements)?),
            TypeKind::Opened { existential, .. } => {
                let opened = self.take(*existential)?.pop()?;
                TypeKind::Opened { id: opened.label?, existential: opened.ty }
            }
            TypeKind::Box(layout) => {
                let [field] = layout.fields[..] else { return None };
                let fields = vec![BoxField { ty: self.take(field.ty)?.pop()?.ty, ..field }];
                let (signature, args) =
                    (self.take_signature(&layout.signature)?, self.take_types(&layout.args)?);
                TypeKind::Box(Box::new(BoxType { signature, fields, args }))
            }
            TypeKind::FormalFunction(function) => {
                TypeKind::FormalFunction(Box::new(self.graft_function(function)?))
            }
            _ => return skeleton.map_children(|child, _| self.graft(child)),
        }))
    }

    fn graft_function(&mut self, skeleton: &FormalFunction) -> Option<FormalFunction> {
        let signature = self.take_signature(&skeleton.signature)?;
        let pattern = match &skeleton.pattern {
            Some(it) => Some(Box::new(Pattern {
                signature: self.take_signature(&it.signature)?,
                args: self.take_types(&it.args)?,
            })),
            None => None,
        };
        let (params, result) = (self.take_elements(&skeleton.params)?, self.take(skeleton.result)?.pop()?.ty);
        Some(FormalFunction { signature, pattern, params, result, ..*skeleton })
    }
}
