//! Builds parsed types from the grammar's pairs.

use super::grammar::{Pair, Pairs, Rule, SyntaxError, parse, too_deep};
use crate::ir::Symbol;
use crate::ir::types::{
    Attributes, BoxField, BoxType, Convention, Element, FormalFunction, MAX_TYPE_DEPTH, Pattern, Requirement,
    Signature, Type, TypeKind,
};
use crate::sym;

/// Runs the grammar over all of a type, a substitution list or a generic signature.
pub(super) fn parse_whole(text: &str) -> Result<Type, SyntaxError> {
    let as_list = text.starts_with('<').then(|| parse(Rule::whole_list, text).ok()).flatten();
    let pairs = as_list.map_or_else(|| parse(Rule::whole_type, text), Ok)?;
    let (mut is_address, mut generics, mut found) = (false, Signature::default(), None);
    for pair in pairs {
        match pair.as_rule() {
            Rule::address => is_address = true,
            Rule::ty => found = Some(ty(pair)),
            Rule::arguments => found = Some(TypeKind::List(types(pair)).into()),
            Rule::signature => add_level(&mut generics, pair),
            _ => {}
        }
    }
    let found = found.unwrap_or_else(|| TypeKind::Signature(generics).into());
    if found.depth() > MAX_TYPE_DEPTH {
        return Err(too_deep(0));
    }
    Ok(if is_address { found.address() } else { found })
}

/// An identifier, without its backticks.
pub(super) fn name(pair: &Pair<'_>) -> Symbol {
    pair.as_str().trim_matches('`').into()
}

/// The types directly inside a pair.
pub(super) fn types(pair: Pair<'_>) -> Vec<Type> {
    pair.into_inner().filter(|inner| inner.as_rule() == Rule::ty).map(ty).collect()
}

/// The next pair, if it is of this rule.
fn next_if<'a>(pairs: &mut Pairs<'a>, rule: Rule) -> Option<Pair<'a>> {
    if pairs.peek()?.as_rule() == rule { pairs.next() } else { None }
}

/// What stands before a type and applies to all of it.
enum Prefix {
    Attribute(Symbol),
    Opened(Symbol, Type),
}

pub(super) fn ty(pair: Pair<'_>) -> Type {
    let mut pairs = pair.into_inner();
    let (mut prefixes, mut generics, mut terms) = (Vec::new(), Signature::default(), Vec::new());
    while let Some(pair) = pairs.next() {
        match pair.as_rule() {
            Rule::attribute | Rule::specifier => prefixes.push(Prefix::Attribute(attribute(pair.as_str()))),
            Rule::opened => prefixes.push(opened(pair)),
            Rule::signature => add_level(&mut generics, pair),
            Rule::substituted => terms.push(substituted(pair, &mut prefixes, std::mem::take(&mut generics))),
            Rule::arrow => {
                let params = parameters(composition(std::mem::take(&mut terms)));
                terms.push(function(params, pair, &mut prefixes, std::mem::take(&mut generics)).into());
            }
            _ => terms.push(term(pair, &mut pairs, &mut generics)),
        }
    }
    prefixes.into_iter().rev().fold(composition(terms), apply_prefix)
}

fn composition(terms: Vec<Type>) -> Type {
    if let [only] = terms[..] { only } else { TypeKind::Composition(terms).into() }
}

fn parameters(before_arrow: Type) -> Vec<Element> {
    before_arrow.as_tuple().map_or_else(|| vec![Element { label: None, ty: before_arrow }], <[_]>::to_vec)
}

/// An attribute, with the spacing of `@convention (witness_method : P)` made regular.
fn attribute(text: &str) -> Symbol {
    if let Some(name) = text.strip_prefix("@ ") {
        return attribute(&format!("@{name}"));
    }
    if text.starts_with("@convention") && text.contains([' ', ':']) && !text.contains('"') {
        return text.replace(' ', "").replace(':', ": ").as_str().into();
    }
    text.into()
}

fn opened(pair: Pair<'_>) -> Prefix {
    let mut inner = pair.into_inner();
    let id = inner.next().map_or("", |id| id.as_str());
    Prefix::Opened(id.into(), inner.next().map_or_else(Type::void, ty))
}

fn apply_prefix(base: Type, prefix: Prefix) -> Type {
    let attribute = match prefix {
        Prefix::Attribute(attribute) => attribute,
        Prefix::Opened(id, existential) => {
            return replace_root(base, &|_| TypeKind::Opened { id, existential }.into());
        }
    };
    let arguments_of = |start| Some(Symbol::new(attribute.strip_circumfix(start, ')')?));
    if let Some(origin) = arguments_of("@_opaqueReturnTypeOf(") {
        replace_root(base, &|args| TypeKind::Opaque { origin, args: args.to_vec() }.into())
    } else if let Some(id) = arguments_of("@pack_element(") {
        TypeKind::PackElement { id, pack: base }.into()
    } else if attribute == "repeat" {
        TypeKind::Expansion(base).into()
    } else {
        base.attributed(attribute)
    }
}

/// Replaces the placeholder at the start of `Self.Element.Type` or `__<T>?`, given its arguments.
fn replace_root(ty: Type, root: &dyn Fn(&[Type]) -> Type) -> Type {
    match ty.kind() {
        TypeKind::Named { parent: None, args, .. } => root(args),
        _ if ty.depth() > MAX_TYPE_DEPTH => ty,
        TypeKind::Named { parent: Some(parent), name, args } if *parent == swift() && args.len() == 1 => {
            library_type(*name, vec![replace_root(args[0], root)])
        }
        TypeKind::Named { parent: Some(parent), name, args } => {
            TypeKind::Named { parent: Some(replace_root(*parent, root)), name: *name, args: args.clone() }
                .into()
        }
        TypeKind::Metatype { repr, instance } => {
            TypeKind::Metatype { repr: *repr, instance: replace_root(*instance, root) }.into()
        }
        _ => root(&[]),
    }
}

/// Whether an attribute before a function type describes the value, and not the function.
pub(super) fn describes_value(attribute: &str) -> bool {
    const STARTS: [&str; 13] = [
        "@sil_",
        "@yields",
        "@moveOnly",
        "@block_storage",
        "@noDerivative",
        "@autoclosure",
        "@lifetime",
        "@_lifetime",
        "@noImplicitCopy",
        "@_eagerMove",
        "@closureCapture",
        "@_addressable",
        "@captures_generics",
    ];
    (!attribute.starts_with('@') && attribute != "nonisolated(nonsending)")
        || Convention::from_attribute(attribute).is_some()
        || STARTS.iter().any(|start| attribute.starts_with(start))
}

/// Builds a function type, which takes its own attributes out of the prefixes.
fn function(
    params: Vec<Element>,
    arrow: Pair<'_>,
    prefixes: &mut Vec<Prefix>,
    signature: Signature,
) -> FormalFunction {
    let mut attributes = Vec::new();
    prefixes.retain(|prefix| match prefix {
        Prefix::Attribute(attribute) if !describes_value(attribute) => {
            attributes.push(*attribute);
            false
        }
        _ => true,
    });
    let mut inner = arrow.into_inner();
    let is_async = next_if(&mut inner, Rule::is_async).is_some();
    let thrown = next_if(&mut inner, Rule::throws).map(|throws| types(throws).pop());
    let result = inner.next().map_or_else(Type::void, ty);
    let (throws, thrown) = (thrown.is_some(), thrown.flatten());
    let attributes = Attributes::new(&attributes);
    FormalFunction { attributes, signature, pattern: None, params, is_async, throws, thrown, result }
}

fn substituted(pair: Pair<'_>, prefixes: &mut Vec<Prefix>, invocation: Signature) -> Type {
    let mut inner = pair.into_inner();
    let mut signature = Signature::default();
    while let Some(level) = next_if(&mut inner, Rule::signature) {
        add_level(&mut signature, level);
    }
    let (Some(params), Some(arrow), Some(args)) = (inner.next(), inner.next(), inner.next()) else {
        return Type::void();
    };
    let pattern = Some(Box::new(Pattern { signature, args: types(args) }));
    FormalFunction { pattern, ..function(elements(params), arrow, prefixes, invocation) }.into()
}

fn swift() -> Type {
    Type::named(sym!("Swift"))
}

/// What sugar stands for, qualified so that no other declaration can hide it.
pub(super) fn library_type(name: Symbol, args: Vec<Type>) -> Type {
    TypeKind::Named { parent: Some(swift()), name, args }.into()
}

/// Builds the type that starts with `first`, taking its suffixes from `rest`.
fn term<'a>(first: Pair<'a>, rest: &mut Pairs<'a>, generics: &mut Signature) -> Type {
    let arguments = |rest: &mut Pairs<'a>| next_if(rest, Rule::arguments).map_or_default(types);
    let mut built = match first.as_rule() {
        Rule::inverse => {
            let protocol = rest.next().map_or_else(Type::void, |next| term(next, rest, generics));
            return TypeKind::Inverse(protocol).into();
        }
        Rule::name => TypeKind::Named { parent: None, name: name(&first), args: arguments(rest) }.into(),
        Rule::tuple => TypeKind::Tuple(elements(first)).into(),
        Rule::pack => TypeKind::Pack(types(first)).into(),
        Rule::collection => collection(first),
        Rule::box_layout => box_layout(first, std::mem::take(generics)),
        _ => TypeKind::Integer(first.as_str().into()).into(),
    };
    loop {
        built = if let Some(member) = next_if(rest, Rule::member) {
            match &member.as_str()[1..] {
                "Type" => TypeKind::Metatype { repr: None, instance: built },
                "Protocol" => TypeKind::Metatype {
                    repr: None,
                    instance: TypeKind::Tuple(vec![Element { label: None, ty: built }]).into(),
                },
                name => TypeKind::Named {
                    parent: Some(built),
                    name: name.trim_matches('`').into(),
                    args: arguments(rest),
                },
            }
            .into()
        } else if next_if(rest, Rule::optional).is_some() {
            library_type(sym!("Optional"), vec![built])
        } else if next_if(rest, Rule::variadic).is_some() {
            built.attributed(sym!("..."))
        } else {
            return built;
        };
    }
}

pub(super) fn elements(tuple: Pair<'_>) -> Vec<Element> {
    let (mut elements, mut label) = (Vec::new(), None);
    for pair in tuple.into_inner() {
        match pair.as_rule() {
            Rule::label => label = pair.into_inner().next().map(|it| name(&it)).filter(|it| *it != "_"),
            Rule::ty => elements.push(Element { label: label.take(), ty: ty(pair) }),
            _ => {}
        }
    }
    elements
}

fn collection(pair: Pair<'_>) -> Type {
    let is_inline = pair.clone().into_inner().any(|inner| inner.as_rule() == Rule::of);
    let args = types(pair);
    let name = match args.len() {
        1 => sym!("Array"),
        _ if is_inline => sym!("InlineArray"),
        _ => sym!("Dictionary"),
    };
    library_type(name, args)
}

fn box_layout(pair: Pair<'_>, signature: Signature) -> Type {
    let mut layout = BoxType { signature, fields: Vec::new(), args: Vec::new() };
    let mut is_mutable = false;
    for inner in pair.into_inner() {
        match inner.as_rule() {
            Rule::binding => is_mutable = inner.as_str() == "var",
            Rule::ty => layout.fields.push(BoxField { is_mutable, ty: ty(inner) }),
            _ => layout.args = types(inner),
        }
    }
    TypeKind::Box(Box::new(layout)).into()
}

/// Adds one `<...>` to a signature.
pub(super) fn add_level(signature: &mut Signature, pair: Pair<'_>) {
    let mut params = Vec::new();
    for inner in pair.into_inner() {
        match inner.as_rule() {
            Rule::parameter => params.push(parameter(inner, &mut signature.requirements)),
            _ => signature.requirements.extend(requirement(inner)),
        }
    }
    signature.levels.push(params);
}

fn parameter(pair: Pair<'_>, requirements: &mut Vec<Requirement>) -> Type {
    let (mut specifier, mut param) = (None, Type::void());
    for inner in pair.into_inner() {
        match inner.as_rule() {
            Rule::attribute => {}
            Rule::specifier | Rule::binding => specifier = Some(name(&inner)),
            Rule::name => param = specifier.into_iter().fold(Type::named(name(&inner)), Type::attributed),
            // An integer parameter is always an `Int`.
            _ if specifier == Some(sym!("let")) => {}
            _ => requirements.push(Requirement::Conforms(param, constraint(inner))),
        }
    }
    param
}

fn constraint(pair: Pair<'_>) -> Type {
    if pair.as_rule() == Rule::ty { ty(pair) } else { Type::named(name(&pair)) }
}

pub(super) fn requirement(pair: Pair<'_>) -> Option<Requirement> {
    let mut inner = pair.into_inner();
    let subject = ty(inner.next()?);
    let is_same = next_if(&mut inner, Rule::same).is_some();
    let other = constraint(inner.next()?);
    Some(if is_same { Requirement::Same(subject, other) } else { Requirement::Conforms(subject, other) })
}
