//! Stepping through a symbol: numbers, names, and the operators that say nothing about types.

use super::{MAX_NAME_BYTES, Name, OBSCURE, words};

/// A name as [`Cursor::read_name`] gives it. If it refers to earlier words, it is still mangled and starts with `0`.
pub(super) type RawName<'a> = &'a str;

/// What is left of a symbol, and the words that came before.
#[derive(Default)]
pub(super) struct Cursor<'a> {
    rest: &'a str,
    /// The pieces of names, which are split into `words` only as far as those are referred to.
    pieces: Vec<&'a str>,
    split_pieces: usize,
    words: Vec<&'a str>,
}

impl<'a> Cursor<'a> {
    pub fn start(&mut self, symbol: &'a str) {
        (self.rest, self.split_pieces) = (symbol, 0);
        self.pieces.clear();
        self.words.clear();
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest.bytes().next()
    }

    pub fn next(&mut self) -> Option<u8> {
        self.take(1)?.bytes().next()
    }

    /// Steps over one of these letters, if that comes next.
    pub fn eat(&mut self, letters: &[u8]) -> Option<u8> {
        self.peek().filter(|letter| letters.contains(letter)).and_then(|_| self.next())
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    #[inline(always)]
    pub fn read_number(&mut self) -> Option<usize> {
        let digits = self.take(self.rest.bytes().take_while(u8::is_ascii_digit).count())?;
        if let &[digit] = digits.as_bytes() { Some(usize::from(digit - b'0')) } else { digits.parse().ok() }
    }

    /// `_`, `0_`, `1_`, and so on.
    pub fn skip_index(&mut self) -> Option<()> {
        self.rest = self.rest.trim_start_matches(|it: char| it.is_ascii_digit()).strip_prefix('_')?;
        Some(())
    }

    /// The position of a generic parameter: a letter, an index, or `d` and two.
    pub fn skip_parameter(&mut self) -> Option<()> {
        match self.eat(b"zsd") {
            Some(b'd') => self.skip_index().and_then(|()| self.skip_index()),
            Some(_) => Some(()),
            None => self.skip_index(),
        }
    }

    /// A layout constraint, which may have a size and an alignment.
    pub fn skip_layout(&mut self) -> Option<()> {
        match self.next()? {
            b'E' | b'M' => self.skip_index().and_then(|()| self.skip_index()),
            b'e' | b'm' | b'S' => self.skip_index(),
            _ => Some(()),
        }
    }

    fn skip_flags(&mut self) -> Option<()> {
        self.rest = self.rest.split_once('_')?.1;
        Some(())
    }

    /// Steps over the rest of an operator, whose letters and digits could otherwise pass for parts of their own.
    pub fn finish_operator(&mut self, first: u8) -> Option<()> {
        match first {
            b'q' => self.skip_parameter(),
            b'g' | b'$' | b'I' => self.skip_flags(),
            b'r' => {
                while self.eat(b"z").is_some() || self.skip_index().is_some() {}
                self.eat(b"l").map(drop)
            }
            b'w' => self.take(2).map(drop),
            b'B' | b'H' | b'M' | b'T' | b'W' | b'X' | b'Y' | b'f' | b'i' | b'o' | b'v' => {
                let second = self.next()?;
                self.finish_long_operator([first, second])
            }
            _ => Some(()),
        }
    }

    fn finish_long_operator(&mut self, start: [u8; 2]) -> Option<()> {
        match &start {
            b"Bf" | b"Bi" | b"Bv" | b"HA" | b"HD" | b"HI" | b"TQ" | b"TY" | b"Te" => self.skip_flags(),
            // The line and the column of a macro.
            b"fM" if self.eat(b"X").is_some() => self.skip_index().and_then(|()| self.skip_index()),
            b"fA" | b"fM" | b"fU" | b"fu" => self.skip_flags(),
            b"MX" | b"Tw" | b"WO" | b"Wv" | b"XM" | b"XS" | b"Xm" | b"Yj" => self.next().map(drop),
            [b'i' | b'v', b'a' | b'l'] => self.next().map(drop),
            b"Xz" => {
                self.next()?;
                let length = self.read_number()?;
                self.take(length).map(drop)
            }
            // A derivative lists its parameters and results last.
            b"TJ" | b"WJ" => None,
            b"Tf" => self.skip_flags().and_then(|()| self.next()).map(drop),
            // It lists the arguments that a specialization drops.
            b"Tt" => {
                self.rest = self.rest.trim_start_matches(|it: char| it == 't' || it.is_ascii_digit());
                self.finish_operator(b'T')
            }
            // A specialization ends in the digit of the pass that made it.
            [b'T', b'B' | b'G' | b'P' | b'g' | b'i' | b'p' | b's'] => {
                while !self.next()?.is_ascii_digit() {}
                Some(())
            }
            [b'T', b'H' | b'K' | b'h' | b'k'] => {
                self.eat(b"q");
                Some(())
            }
            _ => Some(()),
        }
    }

    /// `5Point`; or after `0`, pieces like that between letters for earlier words, of which the last is a capital.
    pub fn read_name(&mut self) -> Option<RawName<'a>> {
        let start = self.rest;
        if self.eat(b"0").is_none() {
            self.read_piece()
        } else if self.eat(b"0").is_none() {
            self.read_words(|_| {})?;
            Some(&start[..start.len() - self.rest.len()])
        } else {
            let length = self.read_number()?;
            self.eat(b"_");
            self.take(length).map(|_| OBSCURE)
        }
    }

    /// Puts a name of this symbol together.
    pub fn spell(&mut self, raw: RawName<'a>) -> Name<'a> {
        let mut name = Name::from(raw);
        if let Some(mangled) = raw.strip_prefix('0') {
            let (rest, mut joined) = (std::mem::replace(&mut self.rest, mangled), String::new());
            let piece_count = self.pieces.len();
            // One byte more shows that the name is too long.
            self.read_words(|it| {
                joined.extend(it.chars().take((MAX_NAME_BYTES + 1).saturating_sub(joined.len())))
            });
            self.pieces.truncate(piece_count);
            (self.rest, name) = (rest, joined.into());
        }
        if name.len() > MAX_NAME_BYTES { OBSCURE.into() } else { name }
    }

    fn read_words(&mut self, mut add: impl FnMut(&str)) -> Option<()> {
        loop {
            if self.peek()?.is_ascii_digit() {
                add(self.read_piece()?);
                continue;
            }
            let letter = self.next()?;
            add(self.word(alphabet_position(letter)?)?);
            if letter.is_ascii_uppercase() {
                add(if self.eat(b"0").is_some() { "" } else { self.read_piece()? });
                return Some(());
            }
        }
    }

    fn read_piece(&mut self) -> Option<&'a str> {
        let length = self.read_number()?;
        let piece = self.take(length)?;
        self.pieces.push(piece);
        Some(piece)
    }

    fn word(&mut self, position: usize) -> Option<&'a str> {
        while self.words.len() <= position {
            let piece = *self.pieces.get(self.split_pieces)?;
            self.words.extend(words(piece).filter_map(|word| piece.get(word)).filter(|word| word.len() > 1));
            self.split_pieces += 1;
        }
        Some(self.words[position])
    }
}

pub(super) fn alphabet_position(letter: u8) -> Option<usize> {
    letter.is_ascii_alphabetic().then(|| usize::from(letter.to_ascii_lowercase() - b'a'))
}
