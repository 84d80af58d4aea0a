//! The types of generated programs, as `prelude.sil` declares them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Int,
    Leaf,
    Node,
    Holder,
    Shell,
    Pair,
    Wrapper,
    Tuple,
    Choice,
    Closure,
    Optional(&'static Ty),
    Box(&'static Ty),
    /// A type that values have only within one statement.
    Other(&'static str),
}

pub const CONSTANT_FIELD: &str = "#Shell.node";

pub const FLAG: Ty = Ty::Other("Builtin.Int1");
pub const VOID: Ty = Ty::Other("()");
pub const OPTIONAL_LEAF: Ty = Ty::Optional(&Ty::Leaf);
pub const OPTIONAL_NODE: Ty = Ty::Optional(&Ty::Node);

/// The types that can be stored, the more telling ones more than once.
#[rustfmt::skip]
pub const STORABLE: &[Ty] = &[
    Ty::Int, Ty::Leaf, Ty::Leaf, Ty::Leaf, Ty::Node, Ty::Node, Ty::Node, Ty::Holder, Ty::Shell, Ty::Pair,
    Ty::Wrapper, Ty::Tuple, Ty::Choice, Ty::Closure, OPTIONAL_LEAF, OPTIONAL_NODE,
];

impl Ty {
    pub fn is_class(self) -> bool {
        matches!(self, Self::Leaf | Self::Node | Self::Holder | Self::Shell)
    }

    pub fn is_reference(self) -> bool {
        self.is_class() || matches!(self, Self::Closure | Self::Box(_))
    }

    pub fn is_trivial(self) -> bool {
        self == Self::Int || self == VOID
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self, Self::Pair | Self::Wrapper | Self::Tuple)
    }

    /// The stored properties or tuple elements, each as an instruction names it.
    pub fn fields(self) -> &'static [(&'static str, Ty)] {
        match self {
            Self::Leaf => &[("#Leaf.id", Self::Int)],
            Self::Node => {
                &[("#Node.id", Self::Int), ("#Node.leaf", Self::Leaf), ("#Node.next", OPTIONAL_NODE)]
            }
            Self::Holder => &[("#Holder.id", Self::Int), ("#Holder.leaf", OPTIONAL_LEAF)],
            Self::Shell => &[
                ("#Shell.id", Self::Int),
                ("#Shell.pair", Self::Pair),
                ("#Shell.action", Self::Closure),
                (CONSTANT_FIELD, Self::Node),
            ],
            Self::Pair => {
                &[("#Pair.node", Self::Node), ("#Pair.count", Self::Int), ("#Pair.leaf", Self::Leaf)]
            }
            Self::Wrapper => &[("#Wrapper.leaf", Self::Leaf)],
            Self::Tuple => &[("0", Self::Node), ("1", Self::Node)],
            _ => &[],
        }
    }

    /// An enum's cases with their payloads. The one without a payload is last.
    pub fn cases(self) -> Vec<(&'static str, Option<Ty>)> {
        match self {
            Self::Optional(&payload) => {
                vec![("#Optional.some!enumelt", Some(payload)), ("#Optional.none!enumelt", None)]
            }
            Self::Choice => vec![
                ("#Choice.leaf!enumelt", Some(Self::Leaf)),
                ("#Choice.pair!enumelt", Some(Self::Pair)),
                ("#Choice.empty!enumelt", None),
            ],
            _ => Vec::new(),
        }
    }

    /// `tuple` or `struct`, as in the names of instructions.
    pub fn aggregate_word(self) -> &'static str {
        if self == Self::Tuple { "tuple" } else { "struct" }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int => write!(out, "Builtin.Int64"),
            Self::Tuple => write!(out, "(Node, Node)"),
            Self::Closure => write!(out, "@callee_guaranteed () -> ()"),
            Self::Optional(payload) => write!(out, "Optional<{payload}>"),
            Self::Box(content) => write!(out, "{{ var {content} }}"),
            Self::Other(text) => write!(out, "{text}"),
            named => write!(out, "{named:?}"),
        }
    }
}

/// A value or an address. It prints with its type, or without under `{:#}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Val {
    pub number: usize,
    pub ty: Ty,
    pub is_address: bool,
}

impl Val {
    pub fn address(self) -> Self {
        Self { is_address: true, ..self }
    }
}

impl fmt::Display for Val {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "%{}", self.number)?;
        if out.alternate() {
            Ok(())
        } else {
            write!(out, " : ${}{}", if self.is_address { "*" } else { "" }, self.ty)
        }
    }
}

/// Values with commas between them, and with their types if `is_typed`.
pub fn list(values: &[Val], is_typed: bool) -> String {
    let spell = |value: &Val| if is_typed { format!("{value}") } else { format!("{value:#}") };
    values.iter().map(spell).collect::<Vec<_>>().join(", ")
}
