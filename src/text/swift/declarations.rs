//! Reads what the index has found about one name.

use std::ops::Range;

use super::grammar::{Pair, Rule, parse};
use super::index::table_subject;
use super::literals::with_plain_literals;
use super::outline::{Item, Tokens, UNBALANCED, items};
use super::pieces::{self, piece, split_group, split_identifier};
use super::types::{add_level, elements, name, requirement, ty, types};
use crate::ir::Symbol;
use crate::ir::intern::Cache;
use crate::ir::types::{
    CaseDecl, Conformance, DeclKind, Extension, FieldDecl, Modifiers, Requirement, Signature, Type, TypeDecl,
    TypeKind, map_all,
};
use crate::sym;

/// The keywords that declare a type.
pub(super) const TYPE_KEYWORDS: [(&str, DeclKind); 6] = [
    ("struct", DeclKind::Struct),
    ("enum", DeclKind::Enum),
    ("class", DeclKind::Class),
    ("actor", DeclKind::Actor),
    ("protocol", DeclKind::Protocol),
    ("typealias", DeclKind::Typealias),
];

pub(super) fn decl_kind(keyword: &str) -> Option<DeclKind> {
    TYPE_KEYWORDS.into_iter().find_map(|(known, kind)| (known == keyword).then_some(kind))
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
    let head = Head::of_extension(head).or_else(|| Head::parse(Rule::extension, head))?;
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
    /// Reads a head of the usual shape from pieces that are parsed once: `Name<A> : P where A : Q`, `Name = T`.
    fn from_pieces(text: &str) -> Option<Self> {
        let (name, mut rest) = split_identifier(text.trim_ascii())?;
        let mut head = Self { name: Some(name.into()), ..Self::default() };
        if let Some((params, after)) = split_group(rest).filter(|_| rest.starts_with('<')) {
            pieces::add_level(&mut head.signature, params)?;
            rest = after;
        }
        let rest = head.take_requirements(rest)?;
        match rest.trim_ascii().split_at_checked(1) {
            None => {}
            Some((":", inherited)) => head.inherits = pieces::pieces(inherited)?,
            Some(("=", aliased)) => head.types.push(piece(aliased)?),
            Some(_) => return None,
        }
        Some(head)
    }

    /// The same for `Type : P, Q where A : R`.
    fn of_extension(text: &str) -> Option<Self> {
        let mut head = Self::default();
        let mut ty = head.take_requirements(text)?;
        if let Some((before, inherited)) = ty.split_once(':') {
            (ty, head.inherits) = (before, pieces::pieces(inherited)?);
        }
        head.types.push(piece(ty)?);
        Some(head)
    }

    /// The same for `<A> Type: P module Name {`.
    fn of_table(mut text: &str) -> Option<Self> {
        let mut head = Self::default();
        while text.starts_with('<') {
            let (params, rest) = split_group(text)?;
            pieces::add_level(&mut head.signature, params)?;
            text = rest;
        }
        let (ty, rest) = text.split_once(':').filter(|(ty, _)| !ty.trim_ascii_start().starts_with('<'))?;
        head.types =
            vec![piece(ty)?, piece(rest.split_once(" module ").map_or(rest, |(protocol, _)| protocol))?];
        Some(head)
    }

    /// Adds the `where` clause at the end of `text`, if there is one, and returns what is before it.
    fn take_requirements<'a>(&mut self, text: &'a str) -> Option<&'a str> {
        let (before, clause) = pieces::split_where(text);
        clause.map_or(Some(()), |clause| pieces::add_requirements(&mut self.signature, clause))?;
        Some(before)
    }

    fn named(rule: Rule, text: &str) -> Option<Self> {
        Self::from_pieces(text).or_else(|| Self::parse(rule, text))
    }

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
    static BY_TEXT: Cache<Symbol, Box<[Symbol]>> = Cache::new(64);
    let text = Symbol::new(&text[range]);
    Modifiers(
        BY_TEXT.get_or(text, || Tokens::new(&text, 0..text.len()).map(|(_, token)| token.into()).collect()),
    )
}

fn type_decl(text: &str, item: &Item<'_>) -> Option<TypeDecl> {
    let kind = decl_kind(item.keyword)?;
    let rule = if kind == DeclKind::Typealias { Rule::alias } else { Rule::type_head };
    let mut head = Head::named(rule, &text[item.head.clone()])?;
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
    let mut open_conditions = 0_usize;
    for member in item.body.iter().flat_map(|body| items(text, body.clone())) {
        match member.keyword {
            "#if" => open_conditions += 1,
            "#endif" => open_conditions = open_conditions.saturating_sub(1),
            _ => {}
        }
        let count = decl.fields.len() + decl.cases.len();
        let is_read = add_member(&mut decl, text, &member).is_some();
        let may_be_inactive = open_conditions > 0 && decl.fields.len() + decl.cases.len() > count;
        decl.is_complete &= is_read && !may_be_inactive;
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
                add_fields(decl, text, member, modifiers)?;
            }
        }
        "case" => {
            let is_indirect = decl.modifiers.has("indirect") || modifiers().has("indirect");
            let case = |(name, payload): (Symbol, Option<Type>)| CaseDecl {
                name,
                payload,
                is_indirect: is_indirect && payload.is_some(),
            };
            decl.cases.extend(cases(&with_plain_literals(rest))?.into_iter().map(case));
        }
        "associatedtype" => {
            let head = Head::named(Rule::associated, rest)?;
            let (parent, name) = (Some(Type::named(sym!("Self"))), head.name?);
            let subject = TypeKind::Named { parent, name, args: Vec::new() }.into();
            let bounds = head.inherits.iter().map(|bound| Requirement::Conforms(subject, *bound));
            decl.signature.requirements.extend(bounds.chain(head.signature.requirements));
            decl.associated_types.push(name);
        }
        "deinit" => decl.deinit = Some(modifiers()),
        UNBALANCED => return None,
        _ => {}
    }
    Some(())
}

/// The name and payload of each case after one `case`.
fn cases(text: &str) -> Option<Vec<(Symbol, Option<Type>)>> {
    let from_pieces = |case: &&str| match split_identifier(case.trim_ascii())? {
        (name, "") => Some((name.into(), None)),
        (name, rest) if rest.starts_with('(') => {
            Some((name.into(), Some(piece(rest).filter(|it| it.as_tuple().is_some())?)))
        }
        _ => None,
    };
    if let Some(cases) = map_all(&pieces::split_list(text), from_pieces) {
        return Some(cases);
    }
    let case = |case: Pair<'_>| {
        let mut inner = case.into_inner();
        let name = name(&inner.next()?);
        let payload = inner.find(|pair| pair.as_rule() == Rule::tuple);
        Some((name, payload.map(|tuple| TypeKind::Tuple(elements(tuple)).into())))
    };
    parse(Rule::cases, text).ok()?.filter(|pair| pair.as_rule() == Rule::case).map(case).collect()
}

/// Adds the properties of one `var` or `let`.
fn add_fields(decl: &mut TypeDecl, text: &str, member: &Item<'_>, modifiers: Modifiers) -> Option<()> {
    // In source form, the storage of a lazy or wrapped property has another name and type.
    let is_wrapper =
        |it: &Symbol| it.strip_prefix('@').is_some_and(|name| name.starts_with(char::is_uppercase));
    if !modifiers.has("@_hasStorage") && (modifiers.has("lazy") || modifiers.0.iter().any(is_wrapper)) {
        return None;
    }
    let is_let = member.keyword == "let";
    let field = |name, ty, constructor| FieldDecl { modifiers, name, is_let, ty, constructor };
    if member.end == member.body.as_ref().map_or(member.head.end, |body| body.end + 1)
        && let Some((name, rest)) = split_identifier(text[member.head.clone()].trim_ascii())
        && let Some(ty) = rest.strip_prefix(':').and_then(piece)
    {
        decl.fields.push(field(name.into(), Some(ty), None));
        return Some(());
    }
    let mut shared = None;
    let first = decl.fields.len();
    let whole = with_plain_literals(&text[member.head.start..member.end]);
    let properties = parse(Rule::properties, &whole).ok()?;
    // Backwards, because `a` has the type of `b` in `var a, b: Int`.
    for property in properties.filter(|pair| pair.as_rule() == Rule::property).rev() {
        let name = name(&property.clone().into_inner().next()?);
        let initializer = property.clone().into_inner().find(|pair| pair.as_rule() == Rule::initializer);
        let expression = initializer.map(|it| it.as_str()[1..].trim());
        shared = types(property).pop().or_else(|| expression.map_or(shared, literal_type));
        decl.fields.push(field(name, shared, expression.and_then(called_name)));
    }
    decl.fields[first..].reverse();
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

pub(super) fn conformance(table: &str) -> Option<Conformance> {
    let mut lines = table.lines();
    let first = lines.next()?;
    let first = &first[table_subject(first)..];
    let head = Head::of_table(first).or_else(|| Head::parse(Rule::witness_head, first))?;
    let witness = |line: &str| {
        let entry = line.strip_prefix("associated_type ")?.split("//").next()?;
        let (name, ty) = entry.split_once(':')?;
        Some((name.trim().trim_matches('`').into(), piece(ty)?))
    };
    let [ty, protocol] = head.types[..] else { return None };
    let associated_types = lines.filter_map(witness).collect();
    Some(Conformance { signature: head.signature, ty, protocol, associated_types })
}
