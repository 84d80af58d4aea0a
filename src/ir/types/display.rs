//! Prints types as the Swift compiler does in SIL.

use std::fmt::{self, Display, Formatter};

use super::{
    BoxType, Element, FormalFunction, FunctionType, MetatypeRepr, Parameter, Pattern, Requirement, Signature,
    Type, TypeKind,
};
use crate::ir::Symbol;

/// The items, with commas between them.
fn commas(items: impl IntoIterator<Item: Display> + Clone) -> impl Display {
    joined(items, ", ")
}

fn joined(items: impl IntoIterator<Item: Display> + Clone, separator: &str) -> impl Display {
    fmt::from_fn(move |out| {
        items.clone().into_iter().enumerate().try_for_each(|(index, item)| {
            if index > 0 {
                out.write_str(separator)?;
            }
            item.fmt(out)
        })
    })
}

fn write_attributes(out: &mut Formatter<'_>, attributes: &[Symbol]) -> fmt::Result {
    attributes.iter().try_for_each(|attribute| out.write_str(attribute).and_then(|()| out.write_str(" ")))
}

fn write_args(out: &mut Formatter<'_>, args: &[Type]) -> fmt::Result {
    if args.is_empty() { Ok(()) } else { write!(out, "<{}>", commas(args)) }
}

fn write_name(out: &mut Formatter<'_>, parent: Option<Type>, name: Symbol, args: &[Type]) -> fmt::Result {
    if let Some(parent) = parent {
        write_operand(out, parent)?;
        out.write_str(".")?;
    }
    write_identifier(out, name, parent.is_some())?;
    if args.is_empty() {
        return Ok(());
    }
    // The arguments for a pack parameter are listed among the others.
    let flat = args.iter().flat_map(|arg| match arg.kind() {
        TypeKind::Pack(elements) => elements,
        _ => std::slice::from_ref(arg),
    });
    write!(out, "<{}>", commas(flat))
}

/// Writes a name, in backticks if it could not be read without them.
fn write_identifier(out: &mut Formatter<'_>, name: Symbol, is_member: bool) -> fmt::Result {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    let is_plain = name.bytes().all(is_letter) && !name.starts_with(|first: char| first.is_ascii_digit());
    let is_reserved = is_member && matches!(name.as_str(), "Type" | "Protocol");
    if (is_plain && !is_reserved) || name.starts_with("_Trivial") {
        out.write_str(&name)
    } else {
        write!(out, "`{name}`")
    }
}

/// Writes a type that something like `.Type` follows.
fn write_operand(out: &mut Formatter<'_>, ty: Type) -> fmt::Result {
    let needs_parentheses = match ty.kind() {
        TypeKind::Function(_) | TypeKind::FormalFunction(_) | TypeKind::ExistentialMetatype { .. } => true,
        TypeKind::Opened { .. } | TypeKind::Opaque { .. } | TypeKind::PackElement { .. } => true,
        TypeKind::Existential(_) | TypeKind::Inverse(_) | TypeKind::Expansion(_) => true,
        TypeKind::Composition(members) => !members.is_empty(),
        TypeKind::Archetype { is_pack, .. } => *is_pack,
        TypeKind::Param(param) => param.is_pack,
        TypeKind::Attributed { attribute, .. } => *attribute != "@dynamic_self",
        _ => false,
    };
    if needs_parentheses { write!(out, "({ty})") } else { ty.fmt(out) }
}

/// Writes what follows `any`.
fn write_constraint(out: &mut Formatter<'_>, ty: Type) -> fmt::Result {
    match ty.kind() {
        TypeKind::Existential(constraint) => write_operand(out, *constraint),
        TypeKind::ExistentialMetatype { instance, .. } => {
            write_constraint(out, *instance)?;
            out.write_str(".Type")
        }
        _ => write_operand(out, ty),
    }
}

fn repr_prefix(repr: Option<MetatypeRepr>) -> &'static str {
    match repr {
        None => "",
        Some(MetatypeRepr::Thin) => "@thin ",
        Some(MetatypeRepr::Thick) => "@thick ",
        Some(MetatypeRepr::ObjC) => "@objc_metatype ",
    }
}

fn each(is_pack: bool) -> &'static str {
    if is_pack { "each " } else { "" }
}

impl Display for Type {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.kind() {
            TypeKind::Address(object) => write!(out, "*{object}"),
            TypeKind::Named { parent, name, args } => write_name(out, *parent, *name, args),
            TypeKind::Nominal(it) => write_name(out, it.parent, it.name, &it.args),
            TypeKind::Builtin { name, args } => {
                out.write_str("Builtin.")?;
                write_name(out, None, *name, args)
            }
            TypeKind::Param(it) => write!(out, "{}τ_{}_{}", each(it.is_pack), it.depth, it.index),
            TypeKind::Archetype { name, is_pack } => write!(out, "{}{name}", each(*is_pack)),
            TypeKind::Member { base, name } => match base.kind() {
                TypeKind::Opened { .. } => write!(out, "{base}.{name}"),
                _ => write_name(out, Some(*base), *name, &[]),
            },
            TypeKind::Tuple(elements) => write!(out, "({})", commas(elements)),
            TypeKind::Function(function) => function.fmt(out),
            TypeKind::FormalFunction(function) => function.fmt(out),
            TypeKind::Metatype { repr, instance } => {
                out.write_str(repr_prefix(*repr))?;
                match instance.kind() {
                    TypeKind::Existential(constraint) => write!(out, "(any {constraint})")?,
                    _ => write_operand(out, *instance)?,
                }
                out.write_str(".Type")
            }
            TypeKind::ExistentialMetatype { repr, .. } => {
                write!(out, "{}any ", repr_prefix(*repr))?;
                write_constraint(out, *self)
            }
            TypeKind::Existential(constraint) => match constraint.kind() {
                TypeKind::AnyObject => constraint.fmt(out),
                TypeKind::Composition(members) if members.is_empty() => constraint.fmt(out),
                _ => write!(out, "any {constraint}"),
            },
            TypeKind::Composition(members) if members.is_empty() => out.write_str("Any"),
            TypeKind::Composition(members) => joined(members, " & ").fmt(out),
            TypeKind::AnyObject => out.write_str("AnyObject"),
            TypeKind::Inverse(protocol) => write!(out, "~{protocol}"),
            TypeKind::Box(layout) => layout.fmt(out),
            TypeKind::Opened { id, existential } => write!(out, "@opened({id}, {existential}) Self"),
            TypeKind::PackElement { id, pack } => write!(out, "@pack_element({id}) {pack}"),
            TypeKind::Opaque { origin, args } => {
                write!(out, "@_opaqueReturnTypeOf({origin}) __")?;
                write_args(out, args)
            }
            TypeKind::Pack(elements) => write!(out, "Pack{{{}}}", commas(elements)),
            TypeKind::Expansion(pattern) => write!(out, "repeat {pattern}"),
            TypeKind::Attributed { attribute, base } if *attribute == "..." => write!(out, "{base}..."),
            TypeKind::Attributed { attribute, base } if *attribute == "let" => {
                write!(out, "let {base} : Int")
            }
            TypeKind::Attributed { attribute, base } => write!(out, "{attribute} {base}"),
            TypeKind::Integer(digits) => out.write_str(digits),
            TypeKind::List(types) => write!(out, "<{}>", commas(types)),
            TypeKind::Signature(signature) => signature.fmt(out),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "${self}")
    }
}

impl Display for Element {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self.label {
            Some(label) => {
                write_identifier(out, label, false)?;
                write!(out, ": {}", self.ty)
            }
            None => self.ty.fmt(out),
        }
    }
}

impl Display for Parameter {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write_attributes(out, &self.attributes)?;
        self.ty.fmt(out)
    }
}

impl Display for Requirement {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Conforms(subject, constraint) => write!(out, "{subject} : {constraint}"),
            Self::Same(left, right) => write!(out, "{left} == {right}"),
        }
    }
}

impl Signature {
    /// The list that a requirement is printed with: the innermost one that it mentions.
    fn level_of(&self, requirement: Requirement) -> usize {
        let mut level = 0;
        if self.levels.len() > 1 {
            let (left, right) = requirement.sides();
            for side in [left, right] {
                side.walk(|ty| {
                    level = level.max(self.levels.iter().position(|list| list.contains(&ty)).unwrap_or(0));
                    true
                });
            }
        }
        level
    }
}

impl Display for Signature {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for (level, params) in self.levels.iter().enumerate() {
            write!(out, "<{}", commas(params))?;
            let here = self.requirements.iter().filter(|requirement| self.level_of(**requirement) == level);
            for (index, requirement) in here.enumerate() {
                write!(out, "{}{requirement}", if index == 0 { " where " } else { ", " })?;
            }
            out.write_str(">")?;
        }
        Ok(())
    }
}

impl Display for BoxType {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if !self.signature.is_empty() {
            write!(out, "{} ", self.signature)?;
        }
        out.write_str("{")?;
        for (index, field) in self.fields.iter().enumerate() {
            let keyword = if field.is_mutable { "var" } else { "let" };
            write!(out, "{} {keyword} {}", if index == 0 { "" } else { "," }, field.ty)?;
        }
        out.write_str(if self.args.is_empty() { " }" } else { " } " })?;
        write_args(out, &self.args)
    }
}

/// Writes a function type's signature and pattern around the rest of it.
fn write_generic(
    out: &mut Formatter<'_>,
    signature: &Signature,
    pattern: Option<&Pattern>,
    rest: impl FnOnce(&mut Formatter<'_>) -> fmt::Result,
) -> fmt::Result {
    if !signature.is_empty() {
        write!(out, "{signature} ")?;
    }
    let Some(pattern) = pattern else { return rest(out) };
    write!(out, "@substituted {} ", pattern.signature)?;
    rest(out)?;
    write!(out, " for <{}>", commas(&pattern.args))
}

impl Display for FunctionType {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write_attributes(out, &self.attributes)?;
        write_generic(out, &self.signature, self.pattern.as_deref(), |out| {
            write!(out, "({}) -> ", commas(&self.params))?;
            write_attributes(out, &self.result_attributes)?;
            let results: Vec<_> = self.yields.iter().chain(&self.results).chain(&self.error).collect();
            match results[..] {
                // A `for` after a function type would belong to that type.
                [only] if self.pattern.is_some() && only.ty.as_function().is_some() => {
                    write!(out, "({only})")
                }
                [only] if !only.attributes.is_empty() || only.ty.as_tuple().is_none() => only.fmt(out),
                _ => write!(out, "({})", commas(&results)),
            }
        })
    }
}

impl Display for FormalFunction {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write_attributes(out, &self.attributes)?;
        write_generic(out, &self.signature, self.pattern.as_deref(), |out| {
            write!(out, "({}){}", commas(&self.params), if self.is_async { " async" } else { "" })?;
            match self.thrown {
                Some(thrown) => write!(out, " throws({thrown})")?,
                None if self.throws => out.write_str(" throws")?,
                None => {}
            }
            write!(out, " -> {}", self.result)
        })
    }
}
