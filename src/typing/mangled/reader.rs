//! Putting a symbol's names together into types.
//!
//! Only the operators that take a name, a protocol or a context take their operands off the stack. What the
//! others leave there lies under their result, where nothing looks.

use super::abbreviations::{concurrency_type, standard_type};
use super::cursor::{Cursor, RawName, alphabet_position};
use super::{C_MODULE, LOCAL, Name, OBSCURE, in_extension};

const LIBRARY: &str = "Swift";

/// No operator looks at more copies of one part than this.
const MAX_REPEATS: usize = 4;

#[derive(Clone, Copy)]
enum Part<'a> {
    /// The name of a module, a declaration or a label.
    Name(RawName<'a>),
    /// The name of a declaration in a function.
    LocalName(RawName<'a>),
    /// The name of a declaration that no other file sees.
    PrivateName,
    /// An extension of another module's type, by this module.
    Extension(RawName<'a>),
    /// The `y` of an empty list.
    EmptyList,
    /// The `_` after the first element of a list.
    AfterFirst,
    Other,
}

impl Part<'_> {
    fn is_name(&self) -> bool {
        matches!(self, Self::Name(_) | Self::LocalName(_) | Self::PrivateName)
    }
}

pub(super) struct Reader<'a, F> {
    cursor: Cursor<'a>,
    stack: Vec<Part<'a>>,
    /// The parts that can be referred back to.
    known: Vec<Part<'a>>,
    visit: F,
}

impl<'a, F: FnMut(Name<'a>, Name<'a>)> Reader<'a, F> {
    pub fn new(visit: F) -> Self {
        Self { cursor: Cursor::default(), stack: Vec::new(), known: Vec::new(), visit }
    }

    /// Reads a symbol without its prefix, as far as it makes sense.
    pub fn read(&mut self, symbol: &'a str) {
        self.cursor.start(symbol);
        self.stack.clear();
        self.known.clear();
        while let Some(part) = self.read_part() {
            self.stack.push(part);
        }
    }

    fn read_part(&mut self) -> Option<Part<'a>> {
        if self.cursor.peek()?.is_ascii_digit() {
            let name = self.cursor.read_name()?;
            return Some(self.remember(Part::Name(name)));
        }
        Some(match self.cursor.next()? {
            b'A' => self.read_references()?,
            b'S' => self.read_abbreviation()?,
            b's' => Part::Name(LIBRARY),
            b'V' | b'O' | b'C' | b'P' | b'a' => {
                self.pop_declaration();
                self.remember(Part::Other)
            }
            b'L' => self.read_discriminator()?,
            // The module is out of reach if a generic signature follows it.
            b'E' => match self.stack.pop()? {
                Part::Name(module) => Part::Extension(module),
                _ => Part::Extension(OBSCURE),
            },
            b'G' => {
                self.pop_generic_type();
                self.remember(Part::Other)
            }
            b'Q' => self.read_dependent_type()?,
            b'R' => self.read_requirement()?,
            b'p' => self.pop_protocols(),
            b'X' if self.cursor.eat(b"l").is_some() => self.pop_protocols(),
            b'X' if self.cursor.eat(b"c").is_some() => {
                self.stack.pop();
                self.pop_protocols()
            }
            b'y' => Part::EmptyList,
            b'_' => Part::AfterFirst,
            first => self.cursor.finish_operator(first).map(|()| Part::Other)?,
        })
    }

    fn remember(&mut self, part: Part<'a>) -> Part<'a> {
        self.known.push(part);
        part
    }

    /// Pushes all but the last of `count` copies.
    fn push_repeats(&mut self, part: Part<'a>, count: usize) {
        (1..count.min(MAX_REPEATS)).for_each(|_| self.stack.push(part));
    }

    /// Takes a name and its context, or else a type that is whole already.
    fn pop_declaration(&mut self) {
        let Some(name) = self.stack.pop().filter(Part::is_name) else { return };
        let cursor = &mut self.cursor;
        match (self.stack.pop(), name) {
            (_, Part::LocalName(name)) => (self.visit)(LOCAL.into(), cursor.spell(name)),
            (Some(Part::Name(module)), Part::Name(name)) => {
                (self.visit)(cursor.spell(module), cursor.spell(name))
            }
            (Some(Part::Extension(module)), Part::Name(name)) => {
                (self.visit)(cursor.spell(module), in_extension(&cursor.spell(name)).into())
            }
            _ => {}
        }
    }

    /// Takes a type, the `y` after it, and its arguments.
    fn pop_generic_type(&mut self) {
        while self.stack.pop().is_some_and(|it| !matches!(it, Part::EmptyList)) {}
        self.stack.pop();
    }

    /// Takes a list, of which `pop_element` takes one element.
    fn pop_list(&mut self, pop_element: fn(&mut Self)) {
        while !self.stack.is_empty() && self.stack.pop_if(|it| matches!(it, Part::EmptyList)).is_none() {
            let is_first = self.stack.pop_if(|it| matches!(it, Part::AfterFirst)).is_some();
            pop_element(self);
            if is_first {
                break;
            }
        }
    }

    /// A protocol has no mark in an existential or a requirement.
    fn pop_protocols(&mut self) -> Part<'a> {
        self.pop_list(Self::pop_declaration);
        Part::Other
    }

    /// Takes the name of an associated type, and its protocol if that is given.
    fn pop_associated_type(&mut self) {
        self.stack.pop_if(|it| !it.is_name());
        self.stack.pop();
    }

    /// An index makes a name local, and a letter private.
    fn read_discriminator(&mut self) -> Option<Part<'a>> {
        let name = self.stack.pop()?;
        if self.cursor.skip_index().is_some() {
            return Some(if let Part::Name(name) = name { Part::LocalName(name) } else { Part::PrivateName });
        }
        if self.cursor.next()? == b'L' {
            self.stack.pop();
        }
        Some(Part::PrivateName)
    }

    /// An associated, opaque or pack type.
    fn read_dependent_type(&mut self) -> Option<Part<'a>> {
        let kind = self.cursor.next()?;
        match kind {
            b'y' | b'Y' => self.cursor.skip_parameter()?,
            b'e' | b'o' | b'R' | b'U' => self.cursor.skip_index()?,
            b'S' => _ = self.cursor.next()?,
            _ => {}
        }
        Some(if b"aoxXyYzZ".contains(&kind) { self.remember(Part::Other) } else { Part::Other })
    }

    /// A letter gives the kind of a requirement and of its subject. With none, a parameter conforms to a protocol.
    fn read_requirement(&mut self) -> Option<Part<'a>> {
        let kind = self.cursor.eat(b"bBcChiIjJlLmMpPQsStTvV");
        let is = |kinds: &[u8]| kind.is_some_and(|kind| kinds.contains(&kind));
        if is(b"iIjJ") {
            self.cursor.skip_index()?;
        }
        if is(b"BILQS") {
            self.stack.pop();
        } else {
            self.cursor.skip_parameter()?;
        }
        if is(b"cjmpt") {
            self.pop_associated_type();
            self.remember(Part::Other);
        } else if is(b"CJMPT") {
            self.pop_list(Self::pop_associated_type);
            self.remember(Part::Other);
        }
        if is(b"lLmM") {
            self.cursor.skip_layout()?;
        } else if kind.is_none() || is(b"pPQ") {
            self.pop_declaration();
        }
        Some(Part::Other)
    }

    /// Letters up to a capital, each perhaps after a count of repeats; or an index, for a part past the alphabet.
    fn read_references(&mut self) -> Option<Part<'a>> {
        loop {
            let (number, letter) = (self.cursor.read_number(), self.cursor.next()?);
            let (position, repeats) = match letter {
                b'_' => (number.map_or(26, |number| number.saturating_add(27)), 1),
                _ => (alphabet_position(letter)?, number.unwrap_or(1)),
            };
            let part = self.known.get(position).copied().unwrap_or(Part::Other);
            self.push_repeats(part, repeats);
            if !letter.is_ascii_lowercase() {
                return Some(part);
            }
            self.stack.push(part);
        }
    }

    /// What follows `S`: the module of C declarations, or a type of the library, perhaps after a count of repeats.
    fn read_abbreviation(&mut self) -> Option<Part<'a>> {
        let repeats = self.cursor.read_number().unwrap_or(1);
        self.push_repeats(Part::Other, repeats);
        let name = match self.cursor.next()? {
            b'o' | b'C' => return Some(Part::Name(C_MODULE)),
            b'c' => concurrency_type(self.cursor.next()?),
            b'g' => {
                self.remember(Part::Other);
                Some("Optional")
            }
            letter => standard_type(letter),
        };
        name.into_iter().for_each(|name| (self.visit)(LIBRARY.into(), name.into()));
        Some(Part::Other)
    }
}
