//! Projection paths, which say where in a value something is: `s0.c1.v**`.

use std::fmt;
use std::str::FromStr;

/// One component of a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Projection {
    /// `s2`: a struct's field.
    Field(u16),
    /// `2`: a tuple's element.
    Element(u16),
    /// `e2`: an enum case's payload.
    Case(u16),
    /// `x`: the value inside an existential.
    Existential,
    /// `b`: the elements of a fixed-size array.
    VectorBase,
    /// `i2`: a constant offset from an address.
    Offset(u16),
    /// `i*`: any offset from an address, or none.
    AnyOffset,
    /// `v**`: any number of the above.
    AnyValues,
    /// `c2`: a stored property of a class, or a field of a box.
    Property(u16),
    /// `ct`: the elements allocated behind an object.
    Tail,
    /// `c*`: one property, or the tail.
    AnyProperty,
    /// `**`: any number of any projections. It ends a path.
    Anything,
}

use Projection::*;

impl Projection {
    /// The position of a field, element, case or property that can't be told or is too large to keep.
    pub const UNKNOWN: u16 = 0xfff;

    /// A position as a projection holds it.
    pub fn position(index: Option<usize>) -> u16 {
        index.map_or(Self::UNKNOWN, |index| index.min(Self::UNKNOWN.into()) as u16)
    }

    /// Whether it goes through a reference.
    pub fn is_indirect(self) -> bool {
        matches!(self, Property(_) | Tail | AnyProperty)
    }

    /// Whether it stays within a value.
    pub fn is_inline(self) -> bool {
        !self.is_indirect() && self != Anything
    }

    fn is_offset(self) -> bool {
        matches!(self, Offset(_) | AnyOffset)
    }

    /// A tag from 1 in the low four bits, and the position above it.
    fn bits(self) -> u16 {
        let (tag, position) = match self {
            Field(position) => (1, position),
            Element(position) => (2, position),
            Case(position) => (3, position),
            Offset(position) => (4, position),
            Property(position) => (5, position),
            Existential => (6, 0),
            VectorBase => (7, 0),
            AnyOffset => (8, 0),
            AnyValues => (9, 0),
            Tail => (10, 0),
            AnyProperty => (11, 0),
            Anything => (12, 0),
        };
        tag | position.min(Self::UNKNOWN) << 4
    }

    fn from_bits(bits: u16) -> Option<Self> {
        let position = bits >> 4;
        Some(match bits & 0xf {
            1 => Field(position),
            2 => Element(position),
            3 => Case(position),
            4 => Offset(position),
            5 => Property(position),
            6 => Existential,
            7 => VectorBase,
            8 => AnyOffset,
            9 => AnyValues,
            10 => Tail,
            11 => AnyProperty,
            12 => Anything,
            _ => return None,
        })
    }

    fn is_same_kind(self, other: Self) -> bool {
        self.bits() & 0xf == other.bits() & 0xf
    }

    fn has_unknown_position(self) -> bool {
        self.bits() >> 4 == Self::UNKNOWN
    }

    /// Whether both may select the same part.
    fn may_equal(self, other: Self) -> bool {
        let covers = |wide: Self, narrow: Self| {
            (wide == AnyProperty && narrow.is_indirect())
                || (wide.has_unknown_position() && wide.is_same_kind(narrow))
        };
        self == other || covers(self, other) || covers(other, self)
    }

    /// The bytes that it takes in Swift's encoding.
    fn weight(self) -> u32 {
        match self.bits() >> 4 {
            0..16 => 1,
            16..2048 => 2,
            _ => 3,
        }
    }
}

/// A short list of projections, outermost first. With wildcards it stands for a set of such lists.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
// Aligned to sixteen bytes, it would pad every state of a walk.
#[repr(Rust, packed(8))]
pub struct Path(u128);

/// Swift refuses to read a path that takes more bytes than this.
const MAX_WEIGHT: u32 = 8;

impl Path {
    /// The value itself.
    pub const EMPTY: Self = Self(0);
    /// `v**`: anything inside a value, short of what its references lead to.
    pub const VALUES: Self = Self(9);
    /// `c*.v**`: anything in the properties of an object.
    pub const PROPERTIES: Self = Self(11 | 9 << 16);
    /// `v**.c*.v**`: anything in the properties of the objects that a value refers to.
    pub const REFERENCED: Self = Self(9 | Self::PROPERTIES.0 << 16);
    /// `**`: anything that can be reached.
    pub const ANYTHING: Self = Self(12);

    /// Whether there is no projection.
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    fn split(self) -> Option<(Projection, Self)> {
        Some((Projection::from_bits(self.0 as u16)?, Self(self.0 >> 16)))
    }

    /// The projections, outermost first.
    pub fn projections(self) -> impl Iterator<Item = Projection> {
        std::iter::successors(self.split(), |(_, rest)| rest.split()).map(|(first, _)| first)
    }

    fn prefix(self, length: usize) -> Self {
        Self(self.0 & u128::MAX.checked_shr(128 - 16 * length.min(8) as u32).unwrap_or(0))
    }

    fn skip_while(mut self, skip: impl Fn(Projection) -> bool) -> Self {
        while let Some((_, rest)) = self.split().filter(|&(first, _)| skip(first)) {
            self = rest;
        }
        self
    }

    /// This path as seen from one level further out. What no longer fits at the end becomes `**`.
    #[must_use]
    pub fn within(self, outer: Projection) -> Self {
        let (outer, inner) = match outer {
            Anything => return Self::ANYTHING,
            Offset(_) | AnyOffset => (AnyOffset, self.without_offset()),
            Property(Projection::UNKNOWN..) => (AnyProperty, self),
            _ if outer == AnyValues || outer.has_unknown_position() => (AnyValues, self.past_values()),
            _ => (outer, self),
        };
        let absorbs = |first| first == Anything || first == AnyValues;
        if matches!(outer, AnyOffset | AnyValues) && inner.projections().next().is_some_and(absorbs) {
            return inner;
        }
        let joined = Self(inner.0 << 16 | u128::from(outer.bits()));
        if outer.weight() + inner.weight() <= MAX_WEIGHT {
            return joined;
        }
        let fits = |length: &usize| joined.prefix(*length).weight() < MAX_WEIGHT;
        joined.cut_at((1..MAX_WEIGHT as usize).rev().find(fits).unwrap_or(0))
    }

    fn weight(self) -> u32 {
        self.projections().map(Projection::weight).sum()
    }

    /// This path as seen from the part `taken`; `None` if it does not lead there.
    ///
    /// A projection that makes no sense on this path means that memory was reinterpreted, so any
    /// part of the value may be the one.
    pub fn after(self, taken: Projection) -> Option<Self> {
        if taken.is_indirect() {
            let (first, rest) = self.past_values().split()?;
            return if first == Anything {
                Some(Self::ANYTHING)
            } else {
                first.may_equal(taken).then_some(rest)
            };
        }
        match self.without_offset().split() {
            Some((first, rest)) if first.is_same_kind(taken) => first.may_equal(taken).then_some(rest),
            _ => Some(self.within(AnyValues)),
        }
    }

    /// The rest of the path from the first reference on.
    #[must_use]
    pub fn past_values(self) -> Self {
        self.skip_while(Projection::is_inline)
    }

    /// The path without a leading offset.
    #[must_use]
    pub fn without_offset(self) -> Self {
        self.skip_while(Projection::is_offset)
    }

    /// The path to the last reference that this one goes through: `s0.c1` for `s0.c1.c0.s2`.
    #[must_use]
    pub fn to_last_reference(self) -> Self {
        match self.projections().enumerate().filter(|(_, each)| !each.is_inline()).last() {
            Some((_, Anything)) => self,
            last => self.prefix(last.map_or(0, |(position, _)| position)),
        }
    }

    /// This path, with `**` for the rest if it goes through more than `depth` references.
    #[must_use]
    pub fn limited_to(self, depth: usize) -> Self {
        if self.prefix(depth) == self {
            return self;
        }
        let too_deep = self.projections().enumerate().filter(|(_, each)| each.is_indirect()).nth(depth);
        too_deep.map_or(self, |(length, _)| self.cut_at(length))
    }

    fn cut_at(self, length: usize) -> Self {
        Self(self.prefix(length).0 | Self::ANYTHING.0 << (16 * length))
    }

    /// Whether the path certainly goes through a reference.
    pub fn is_indirect(self) -> bool {
        self.projections().any(Projection::is_indirect)
    }

    /// Whether the path may go through a reference.
    pub fn may_be_indirect(self) -> bool {
        !self.past_values().is_empty()
    }

    /// Whether `pattern` stands for everything that this path does.
    pub fn is_covered_by(self, pattern: Self) -> bool {
        let Some((wanted, later)) = pattern.split() else { return self.is_empty() };
        match wanted {
            Anything => true,
            AnyValues => self.past_values().is_covered_by(later),
            AnyOffset => self.without_offset().is_covered_by(later),
            _ => self.split().is_some_and(|(first, rest)| {
                (first == wanted || (wanted == AnyProperty && first.is_indirect()))
                    && rest.is_covered_by(later)
            }),
        }
    }

    /// A path that covers both, with wildcards where they differ.
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        if self == other {
            return self;
        }
        let starts = |test: fn(Projection) -> bool| {
            [self, other].iter().any(|path| path.projections().next().is_some_and(test))
        };
        match (self.split(), other.split()) {
            (Some((first, rest)), Some((second, others))) if first == second => {
                rest.merge(others).within(first)
            }
            _ if starts(Projection::is_offset) => {
                self.without_offset().merge(other.without_offset()).within(AnyOffset)
            }
            _ if starts(Projection::is_inline) => {
                self.past_values().merge(other.past_values()).within(AnyValues)
            }
            (Some((first, rest)), Some((second, others))) if first.is_indirect() && second.is_indirect() => {
                rest.merge(others).within(AnyProperty)
            }
            _ => Self::ANYTHING,
        }
    }

    /// Whether the two may select the same part, or one a part of the other's.
    pub fn may_overlap(self, other: Self) -> bool {
        match (self.without_offset().split(), other.without_offset().split()) {
            (None | Some((Anything, _)), _) | (_, None | Some((Anything, _))) => true,
            (Some((AnyValues, _)), _) | (_, Some((AnyValues, _))) => {
                self.past_values().may_overlap(other.past_values())
            }
            // A cast may add or strip an existential or an `Optional`, and leave the path as it was.
            (Some((first, _)), Some((second, _)))
                if !first.is_same_kind(second) && (first.is_inline() || second.is_inline()) =>
            {
                self.past_values().may_overlap(other.past_values())
            }
            (Some((first, rest)), Some((second, others))) => {
                first.may_equal(second) && rest.may_overlap(others)
            }
        }
    }
}

/// The text is not a projection path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a projection path")]
pub struct InvalidPath;

const SPELLINGS: [(&str, Projection); 7] = [
    ("x", Existential),
    ("b", VectorBase),
    ("i*", AnyOffset),
    ("v**", AnyValues),
    ("ct", Tail),
    ("c*", AnyProperty),
    ("**", Anything),
];

fn parse_projection(text: &str) -> Option<Projection> {
    if let Some(&(_, fixed)) = SPELLINGS.iter().find(|(spelling, _)| *spelling == text) {
        return Some(fixed);
    }
    let (letter, digits) = text.split_at(text.find(|each: char| each.is_ascii_digit())?);
    let position = digits.parse().ok().filter(|&position| position < Projection::UNKNOWN)?;
    Some(match letter {
        "s" => Field(position),
        "" => Element(position),
        "e" => Case(position),
        "i" => Offset(position),
        "c" => Property(position),
        _ => return None,
    })
}

impl FromStr for Path {
    type Err = InvalidPath;

    /// Reads a path exactly: widening it would make a `noescape` promise more than was written.
    fn from_str(text: &str) -> Result<Self, InvalidPath> {
        text.split_terminator('.').rev().try_fold(Self::EMPTY, |inner, part| {
            let fits = |outer: &Projection| {
                outer.weight() + inner.weight() <= MAX_WEIGHT && (*outer != Anything || inner.is_empty())
            };
            let outer = parse_projection(part).filter(fits).ok_or(InvalidPath)?;
            Ok(Self(inner.0 << 16 | u128::from(outer.bits())))
        })
    }
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, projection) in self.projections().enumerate() {
            out.write_str(if index == 0 { "" } else { "." })?;
            match projection {
                Field(position) => write!(out, "s{position}")?,
                Element(position) => write!(out, "{position}")?,
                Case(position) => write!(out, "e{position}")?,
                Offset(position) => write!(out, "i{position}")?,
                Property(position) => write!(out, "c{position}")?,
                fixed => {
                    out.write_str(SPELLINGS.iter().find(|row| row.1 == fixed).map_or("", |row| row.0))?
                }
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "[{self}]")
    }
}
