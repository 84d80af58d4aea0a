//! Reads what the index has found about one name.

use std::ops::Range;

use super::grammar::{Pair, Rule, parse};
use super::index::table_subject;
use super::outline::{Item, Tokens, items};
use super::pieces::piece;
use super::types::{add_level, elements, name, requirement, ty, types};
use crate::ir::Symbol;
use crate::ir::types::{
    CaseDecl, Conformance, DeclKind, Extension, FieldDecl, Modifiers, Requirement, Signature, Type, TypeDecl,
    TypeKind,
};
use crate::sym;

pub(super) fn decl_kind(keyword: &str) -> Option<DeclKind> {
    Some(match keyword {
        "struct" => DeclKind::Struct,
        "enum" => DeclKind::Enum,
        "class" => DeclKind::Class,
        "actor" => DeclKind::Actor,
        "protocol" => DeclKind::Protocol,
        "typealias" => DeclKind::Typealias,
        _ => return None,
    })
}

pub(super) fn distinct_decls(texts: &[&str]) -> Vec<Option<TypeDecl>> {
    /// A few are enough to make a name ambiguous.
    const MAX_DECLS: usize = 4;
    let mut decls = Vec::new();
    for text in texts {
        let decl = items(text, 0..text.len()).first().and_then(|item| type_decl(text, item));
        if decls.len() < MAX_DECLS && !decls.contains(&decl) {
            decls.push(decl);
        }
    }
    decls
}

pub(super) fn extension(head: &str) -> Option<Extension> {
    let head = Head::parse(Rule::extension, head)?;
    Some(Extension { inherits: head.inherits, requirements: head.signature.requirements })
}

pub(super) fn method(owner: &str, name: &str) -> Option<(Modifiers, Type)> {
    let members = items(owner, items(owner, 0..owner.len()).first()?.body.clone()?);
    let mut named = members.iter().filter_map(|member| {
        let rest = owner[member.head.clone()].trim_start().strip_prefix(name)?.trim_start();
        (member.keyword == "func" && rest.starts_with(['(', '<'])).then_some((member, rest))
    });
    let (member, ty) = named
        .next()
        .filter(|(_, ty)| named.next().is_none() && !ty.contains(['?', '!', '[']) && ty.starts_with('('))?;
    let has_result = Tokens::new(ty, 0..ty.len()).any(|(_, token)| token == "-");
    let ty = if has_result { piece(ty) } else { piece(&format!("{ty} -> ()")) }?;
    Some((modifiers(owner, member.modifiers.clone()), ty))
}

/// The parts that the heads of all declarations are made of.
#[derive(Default)]
struct Head {
    name: Option<Symbol>,
    signature: Signature,
    inherits: Vec<Type>,
    types: Vec<Type>,
}

impl Head {
    fn parse(rule: Rule, text: &str) -> Option<Self> {
        let mut head = Self::default();
        for pair in parse(rule, text).ok()? {
            match pair.as_rule() {
                Rule::name => head.name = Some(name(&pair)),
                Rule::signature => add_level(&mut head.signature, pair),
                Rule::requirement => head.signature.requirements.extend(requirement(pair)),
                Rule::inherited => head.inherits = types(pair),
                Rule::ty => head.types.push(ty(pair)),
                _ => {}
            }
        }
        Some(head)
    }
}

fn modifiers(text: &str, range: Range<usize>) -> Modifiers {
    Modifiers(Tokens::new(text, range).map(|(_, token)| token.into()).collect())
}

fn type_decl(text: &str, item: &Item<'_>) -> Option<TypeDecl> {
    let kind = decl_kind(item.keyword)?;
    let rule = if kind == DeclKind::Typealias { Rule::alias } else { Rule::type_head };
    let mut head = Head::parse(rule, &text[item.head.clone()])?;
    let mut decl = TypeDecl {
        kind,
        modifiers: modifiers(text, item.modifiers.clone()),
        signature: head.signature,
        inherits: head.inherits,
        aliased: head.types.pop(),
        fields: Vec::new(),
        cases: Vec::new(),
        associated_types: Vec::new(),
        deinit: None,
        is_complete: item.body.is_some(),
    };
    for member in item.body.iter().flat_map(|body| items(text, body.clone())) {
        if add_member(&mut decl, text, &member).is_none() {
            decl.is_complete = false;
        }
    }
    Some(decl)
}

/// Adds a member, or fails if it may affect the layout and can't be read.
fn add_member(decl: &mut TypeDecl, text: &str, member: &Item<'_>) -> Option<()> {
    let rest = &text[member.head.start..member.end];
    let modifiers = || modifiers(text, member.modifiers.clone());
    match member.keyword {
        "var" | "let" if !matches!(decl.kind, DeclKind::Protocol | DeclKind::Enum) => {
            let modifiers = modifiers();
            if is_stored(&modifiers, text, member) {
                for property in parse(Rule::properties, rest).ok()? {
                    decl.fields.push(field(property, &modifiers, member.keyword == "let")?);
                }
                share_annotations(&mut decl.fields, rest);
            }
        }
        "case" => {
            let is_indirect = decl.modifiers.has("indirect") || modifiers().has("indirect");
            for case in parse(Rule::cases, rest).ok()? {
                let mut inner = case.into_inner();
                let name = name(&inner.next()?);
                let payload = inner.find(|pair| pair.as_rule() == Rule::tuple);
                let payload = payload.map(|tuple| TypeKind::Tuple(elements(tuple)).into());
                decl.cases.push(CaseDecl { name, payload, is_indirect: is_indirect && payload.is_some() });
            }
        }
        "associatedtype" => {
            let head = Head::parse(Rule::associated, rest)?;
            let (parent, name) = (Some(Type::named(sym!("Self"))), head.name?);
            let subject = TypeKind::Named { parent, name, args: Vec::new() }.into();
            let bounds = head.inherits.iter().map(|bound| Requirement::Conforms(subject, *bound));
            decl.signature.requirements.extend(bounds.chain(head.signature.requirements));
            decl.associated_types.push(name);
        }
        "deinit" => decl.deinit = Some(modifiers()),
        _ => {}
    }
    Some(())
}

fn is_stored(modifiers: &Modifiers, text: &str, property: &Item<'_>) -> bool {
    if ["static", "class", "@NSManaged"].iter().any(|modifier| modifiers.has(modifier)) {
        return false;
    }
    let Some(body) = property.body.clone() else { return true };
    let first_accessor = Tokens::new(text, body).map(|(_, token)| token).find(|it| !it.starts_with('@'));
    modifiers.has("@_hasStorage")
        || property.keyword == "let"
        || matches!(first_accessor, Some("willSet" | "didSet"))
        || Tokens::new(text, property.head.clone()).any(|(_, token)| token == "=")
}

fn field(property: Pair<'_>, modifiers: &Modifiers, is_let: bool) -> Option<FieldDecl> {
    let name = name(&property.clone().into_inner().next()?);
    let initializer = property.clone().into_inner().find(|pair| pair.as_rule() == Rule::initializer);
    let expression = initializer.map_or("", |it| it.as_str()[1..].trim());
    let (constructor, ty) =
        (called_name(expression), types(property).pop().or_else(|| literal_type(expression)));
    // In source form, the storage of a lazy or wrapped property has another name and type.
    let is_wrapper =
        |it: &Symbol| it.as_bytes().get(1).is_some_and(u8::is_ascii_uppercase) && it.starts_with('@');
    let is_indirect = modifiers.has("lazy") || modifiers.0.iter().any(is_wrapper);
    (!is_indirect || modifiers.has("@_hasStorage")).then(|| FieldDecl {
        modifiers: modifiers.clone(),
        name,
        is_let,
        constructor,
        ty,
    })
}

/// The default type of an expression that is just a literal.
fn literal_type(expression: &str) -> Option<Type> {
    piece(match expression {
        "true" | "false" => "Swift.Bool",
        _ if expression.parse::<i64>().is_ok() => "Swift.Int",
        _ if expression.starts_with(|first: char| first.is_ascii_digit())
            && expression.parse::<f64>().is_ok() =>
        {
            "Swift.Double"
        }
        _ if expression.starts_with('"') && Tokens::new(expression, 0..expression.len()).count() == 1 => {
            "Swift.String"
        }
        _ => return None,
    })
}

/// `S`, if the whole expression is `S(...)`.
fn called_name(expression: &str) -> Option<Symbol> {
    let tokens: Vec<_> = Tokens::new(expression, 0..expression.len()).map(|(_, token)| token).collect();
    matches!(tokens[..], [_, arguments] if arguments.starts_with('(')).then(|| tokens[0].into())
}

/// Gives `a` its type in `var a, b: Int`, whose fields are the last of `fields`.
fn share_annotations(fields: &mut [FieldDecl], declaration: &str) {
    let Some((names, _)) = declaration.split_once(':').filter(|(names, _)| !names.contains('=')) else {
        return;
    };
    let count = names.split(',').count();
    let first = fields.iter().rposition(|field| field.name == names.split(',').next().unwrap_or("").trim());
    if let Some(sharing) = first.and_then(|first| fields.get_mut(first..first + count)) {
        let ty = sharing[count - 1].ty;
        sharing.iter_mut().for_each(|field| field.ty = ty);
    }
}

pub(super) fn conformance(table: &str) -> Option<Conformance> {
    let mut lines = table.lines();
    let first = lines.next()?;
    let head = Head::parse(Rule::witness_head, &first[table_subject(first)..])?;
    let witness = |line: &str| {
        let entry = line.strip_prefix("associated_type ")?.split("//").next()?;
        let (name, ty) = entry.split_once(':')?;
        Some((name.trim().trim_matches('`').into(), piece(ty)?))
    };
    let [ty, protocol] = head.types[..] else { return None };
    let associated_types = lines.filter_map(witness).collect();
    Some(Conformance { signature: head.signature, ty, protocol, associated_types })
}
