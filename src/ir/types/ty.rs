//! The interned type handle and its kinds.

use std::sync::LazyLock;

use super::{FormalFunction, FunctionType, GenericParam, Signature, TypeMemo};
use crate::ir::Symbol;
use crate::ir::intern::{Interner, identity_by_address};
use crate::sym;

static TYPES: Interner<TypeData> = Interner::new(4096);

/// An interned type: one word, compared and hashed by identity. It prints as SIL does, without the `$`.
///
/// Types live until the process ends. Their addresses vary between runs, so never sort or iterate by hash.
#[derive(Clone, Copy)]
pub struct Type(&'static TypeData);

identity_by_address!(Type);

struct TypeData {
    kind: TypeKind,
    summary: Summary,
    address: TypeMemo,
}

/// The structure of a [`Type`].
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum TypeKind {
    /// `*T`.
    Address(Type),
    /// `Parent.Name<Args>` as written. In a resolved type, a name that has no known declaration.
    Named { parent: Option<Type>, name: Symbol, args: Vec<Type> },
    /// `Builtin.Name<Args>`.
    Builtin { name: Symbol, args: Vec<Type> },
    /// A declared struct, enum, class or protocol.
    Nominal(Nominal),
    /// A parameter bound by an enclosing generic function, box or declaration: `τ_0_1`.
    Param(GenericParam),
    /// A generic parameter of the function whose body is being looked at, under its written name.
    Archetype { name: Symbol, is_pack: bool },
    /// The associated type `base.name`.
    Member { base: Type, name: Symbol },
    /// `(a: A, B)`. In a parsed type, also mere parentheses.
    Tuple(Vec<Element>),
    /// A lowered function type, with conventions.
    Function(Box<FunctionType>),
    /// A Swift function type; in a parsed type, any function type.
    FormalFunction(Box<FormalFunction>),
    /// `T.Type`. Lowered metatypes have a representation.
    Metatype { repr: Option<MetatypeRepr>, instance: Type },
    /// `any P.Type`, whose instance is `any P`.
    ExistentialMetatype { repr: Option<MetatypeRepr>, instance: Type },
    /// `any P`, `Any` or `AnyObject`, around its constraint.
    Existential(Type),
    /// The constraint `A & B`; with no members, `Any`.
    Composition(Vec<Type>),
    /// The constraint `AnyObject`.
    AnyObject,
    /// The constraint `~Copyable`.
    Inverse(Type),
    /// `<τ_0_0> { var τ_0_0 } <Int>`.
    Box(Box<BoxType>),
    /// `@opened("id", any P) Self`.
    Opened { id: Symbol, existential: Type },
    /// `@pack_element("id") each T`.
    PackElement { id: Symbol, pack: Type },
    /// `@_opaqueReturnTypeOf("name", index) __<Args>`; `origin` is the text in the parentheses.
    Opaque { origin: Symbol, args: Vec<Type> },
    /// `Pack{A, repeat each T}`.
    Pack(Vec<Type>),
    /// `repeat Pattern`.
    Expansion(Type),
    /// A type under an attribute or specifier, spelled in full: `@sil_weak`, `@moveOnly`, `inout`.
    Attributed { attribute: Symbol, base: Type },
    /// The argument of an integer generic parameter.
    Integer(Symbol),
    /// A substitution list, `<A, B>`.
    List(Vec<Type>),
    /// A lone generic signature, `<T where T : P>`.
    Signature(Signature),
}

/// A use of a declared type.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Nominal {
    /// The type it is nested in.
    pub parent: Option<Type>,
    /// The last component of its name.
    pub name: Symbol,
    /// Its own generic arguments, which are formal types except in a lowered `Optional`.
    pub args: Vec<Type>,
    /// The dotted name of the declaration, as in `#Outer.Inner.field`.
    pub path: Symbol,
    /// Who declares it.
    pub origin: Origin,
}

/// Where a declaration comes from. Earlier origins hide later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Origin {
    /// The module being read.
    Own,
    /// A sibling file or an imported module.
    Imported,
    /// The built-in table of the standard library.
    Library,
}

/// An element of a tuple, or a parameter of a formal function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Element {
    /// The label, if it has one.
    pub label: Option<Symbol>,
    /// The type.
    pub ty: Type,
}

/// How a lowered metatype is represented.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum MetatypeRepr {
    /// `@thin`: empty.
    Thin,
    /// `@thick`: a pointer to metadata.
    Thick,
    /// `@objc_metatype`: a class object.
    ObjC,
}

/// The type of a box. Its fields are written in terms of its own signature.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct BoxType {
    /// The signature of the layout; empty unless it is generic.
    pub signature: Signature,
    /// The fields.
    pub fields: Vec<BoxField>,
    /// The arguments for the signature.
    pub args: Vec<Type>,
}

/// A field of a box.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct BoxField {
    /// `var` rather than `let`.
    pub is_mutable: bool,
    /// The lowered type.
    pub ty: Type,
}

/// What a type contains anywhere inside, so that walks can skip it.
#[derive(Clone, Copy, Default)]
struct Summary {
    flags: u8,
    needs_lowering: bool,
    depth: u32,
    names: u64,
    /// The names of the generic parameters that it declares itself.
    parameters: u64,
}

const PARAM: u8 = 1;
const ARCHETYPE: u8 = 2;
const LOCAL_ARCHETYPE: u8 = 4;
const UNRESOLVED: u8 = 8;
const OPAQUE: u8 = 16;

impl Summary {
    fn of(kind: &mut TypeKind) -> Self {
        let mut summary = Self::default();
        kind.visit_children(&mut |child, is_bound| {
            let inner = child.0.summary;
            summary.flags |= if is_bound { inner.flags & !PARAM } else { inner.flags };
            summary.depth = summary.depth.max(inner.depth);
            summary.names |= inner.names;
            summary.needs_lowering |= inner.needs_lowering;
        });
        summary.depth = summary.depth.saturating_add(1);
        summary.needs_lowering = match kind {
            TypeKind::FormalFunction(_) => true,
            TypeKind::Attributed { attribute, .. } if *attribute == "@dynamic_self" => true,
            TypeKind::Metatype { repr, .. } | TypeKind::ExistentialMetatype { repr, .. } => repr.is_none(),
            TypeKind::Nominal(nominal) => summary.needs_lowering && nominal.path == "Optional",
            TypeKind::Tuple(_) | TypeKind::Pack(_) | TypeKind::Expansion(_) | TypeKind::Attributed { .. } => {
                summary.needs_lowering
            }
            _ => false,
        };
        summary.flags |= match kind {
            TypeKind::Param(_) => PARAM,
            TypeKind::Archetype { .. } => ARCHETYPE,
            TypeKind::Opened { .. } | TypeKind::PackElement { .. } => LOCAL_ARCHETYPE,
            TypeKind::Named { .. } => UNRESOLVED,
            TypeKind::Opaque { .. } => OPAQUE,
            _ => 0,
        };
        if let TypeKind::Named { parent: None, name, .. } | TypeKind::Archetype { name, .. } = kind {
            summary.names |= Type::filter_of(*name);
        }
        let levels = match kind {
            TypeKind::FormalFunction(function) => &function.signature.levels[..],
            TypeKind::Signature(signature) => &signature.levels,
            _ => &[],
        };
        summary.parameters = levels.iter().flatten().fold(0, |names, param| names | param.name_filter());
        summary
    }
}

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Self {
        let make = |mut kind| TypeData { summary: Summary::of(&mut kind), kind, address: TypeMemo::new() };
        Self(TYPES.intern_owned(kind, |other| &other.kind, make))
    }
}

impl Type {
    /// A handle that equals no type.
    pub(super) fn placeholder() -> Self {
        const SUMMARY: Summary =
            Summary { flags: 0, needs_lowering: false, depth: 0, names: 0, parameters: 0 };
        static DATA: TypeData =
            TypeData { kind: TypeKind::AnyObject, summary: SUMMARY, address: TypeMemo::new() };
        Self(&DATA)
    }

    /// Prepares for about this many types, if none has been made yet.
    pub(crate) fn expect(count: usize) {
        TYPES.expect(count);
    }

    /// The one type with this structure.
    pub fn new(kind: TypeKind) -> Self {
        kind.into()
    }

    /// The unresolved name `name`.
    pub fn named(name: Symbol) -> Self {
        TypeKind::Named { parent: None, name, args: Vec::new() }.into()
    }

    /// `Builtin.name`.
    pub fn builtin(name: &str) -> Self {
        TypeKind::Builtin { name: name.into(), args: Vec::new() }.into()
    }

    /// The tuple of these types, without labels. One type stands for itself.
    pub fn tuple(types: impl IntoIterator<Item = Type>) -> Self {
        Self::labelled_tuple(types.into_iter().map(|ty| Element { label: None, ty }).collect())
    }

    /// The tuple of these elements. One element without a label stands for itself.
    pub fn labelled_tuple(elements: Vec<Element>) -> Self {
        match elements[..] {
            [Element { label: None, ty }] if !matches!(ty.kind(), TypeKind::Expansion(_)) => ty,
            _ => TypeKind::Tuple(elements).into(),
        }
    }

    /// `()`.
    pub fn void() -> Self {
        static VOID: LazyLock<Type> = LazyLock::new(|| Type::tuple([]));
        *VOID
    }

    /// This type under an attribute such as `@sil_weak`.
    pub fn attributed(self, attribute: Symbol) -> Self {
        TypeKind::Attributed { attribute, base: self }.into()
    }

    /// The structure.
    pub fn kind(self) -> &'static TypeKind {
        &self.0.kind
    }

    /// Whether this is `*T`.
    pub fn is_address(self) -> bool {
        matches!(self.kind(), TypeKind::Address(_))
    }

    /// `T`, for both `T` and `*T`.
    pub fn object(self) -> Self {
        if let TypeKind::Address(object) = self.kind() { *object } else { self }
    }

    /// `*T`, for both `T` and `*T`.
    pub fn address(self) -> Self {
        let make = || (!self.is_address()).then(|| TypeKind::Address(self).into());
        self.0.address.get_or(make).unwrap_or(self)
    }

    /// This type as an address if `other` is one, and as an object if not.
    pub fn in_category_of(self, other: Type) -> Self {
        if other.is_address() { self.address() } else { self.object() }
    }

    /// The type under `attribute`, if that is the outermost one.
    #[inline]
    pub fn under(self, attribute: &str) -> Option<Self> {
        match self.kind() {
            TypeKind::Attributed { attribute: found, base } if *found == attribute => Some(*base),
            _ => None,
        }
    }

    /// The object type, without any `@moveOnly` wrapper.
    #[inline]
    pub fn unwrapped(self) -> Self {
        self.object().under("@moveOnly").unwrap_or(self.object())
    }

    /// The declared type that this is.
    pub fn as_nominal(self) -> Option<&'static Nominal> {
        if let TypeKind::Nominal(nominal) = self.kind() { Some(nominal) } else { None }
    }

    /// The lowered function type that this is, also under `@moveOnly`.
    pub fn as_function(self) -> Option<&'static FunctionType> {
        let bare = self.under("@moveOnly").unwrap_or(self);
        if let TypeKind::Function(function) = bare.kind() { Some(function) } else { None }
    }

    /// The box type that this is.
    pub fn as_box(self) -> Option<&'static BoxType> {
        if let TypeKind::Box(layout) = self.kind() { Some(layout) } else { None }
    }

    /// The elements, if this is a tuple.
    pub fn as_tuple(self) -> Option<&'static [Element]> {
        if let TypeKind::Tuple(elements) = self.kind() { Some(elements) } else { None }
    }

    /// The arguments, if this is a substitution list.
    pub fn as_list(self) -> Option<&'static [Type]> {
        if let TypeKind::List(types) = self.kind() { Some(types) } else { None }
    }

    /// The name after `Builtin.`, if this is a builtin type.
    pub fn builtin_name(self) -> Option<&'static str> {
        if let TypeKind::Builtin { name, .. } = self.kind() { Some(name.as_str()) } else { None }
    }

    /// `T`, if this is `Optional<T>`.
    pub fn optional_payload(self) -> Option<Self> {
        match self.as_nominal()? {
            Nominal { path, args, .. } if *path == sym!("Optional") && args.len() == 1 => Some(args[0]),
            _ => None,
        }
    }

    /// Whether this stands for a type chosen elsewhere: a parameter, an archetype, or a member of one.
    pub fn is_abstract(self) -> bool {
        use TypeKind::{Archetype, Member, Opaque, Opened, PackElement, Param};
        matches!(
            self.kind(),
            Param(_) | Archetype { .. } | Member { .. } | Opened { .. } | PackElement { .. } | Opaque { .. }
        )
    }

    /// Whether a [`TypeKind::Param`] occurs that nothing inside this type binds.
    pub fn has_type_parameter(self) -> bool {
        self.0.summary.flags & PARAM != 0
    }

    /// Whether a generic parameter of the enclosing function occurs.
    pub fn has_archetype(self) -> bool {
        self.0.summary.flags & ARCHETYPE != 0
    }

    /// Whether an opened existential or pack element occurs.
    pub fn has_opened_type(self) -> bool {
        self.0.summary.flags & LOCAL_ARCHETYPE != 0
    }

    /// Whether an opaque result type occurs.
    pub fn has_opaque_type(self) -> bool {
        self.0.summary.flags & OPAQUE != 0
    }

    /// Whether a name without a known declaration occurs. It might be an alias of anything, so two such
    /// types may be the same although they are not `==`.
    pub fn has_unresolved_name(self) -> bool {
        self.0.summary.flags & UNRESOLVED != 0
    }

    /// Whether this is a formal type that differs from its lowered form.
    pub fn needs_lowering(self) -> bool {
        self.0.summary.needs_lowering
    }

    /// How deeply it nests.
    pub fn depth(self) -> usize {
        self.0.summary.depth as usize
    }

    /// The bit of a name in a [`name_filter`](Self::name_filter).
    pub fn filter_of(name: Symbol) -> u64 {
        1 << (name.text_hash() % 64)
    }

    /// A Bloom filter of the unresolved names and archetypes in it: types whose filters are disjoint share no name.
    pub fn name_filter(self) -> u64 {
        self.0.summary.names
    }

    /// The same of the generic parameters that a signature or a formal function declares.
    pub fn parameter_filter(self) -> u64 {
        self.0.summary.parameters
    }
}
