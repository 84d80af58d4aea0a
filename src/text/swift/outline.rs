//! Cuts Swift text into declarations by its keywords and brackets, without parsing them.

use std::ops::Range;

use super::literals::{opens_comment, skip_literal};
use crate::text::byte_set;
use crate::text::read::{Chunk, Marks};

/// The keyword of an item that marks a bracket or a literal without its partner.
pub(super) const UNBALANCED: &str = "";

/// One declaration. Ranges are offsets into the whole text.
pub(super) struct Item<'a> {
    /// The attributes and modifiers before the keyword.
    pub modifiers: Range<usize>,
    pub keyword: &'a str,
    /// From the keyword to the first braces, or to the end if there are none.
    pub head: Range<usize>,
    /// The inside of the first braces.
    pub body: Option<Range<usize>>,
    pub end: usize,
}

impl<'a> Item<'a> {
    fn new(keyword: &'a str, modifiers: Range<usize>, end: usize) -> Self {
        Self { modifiers, keyword, head: end..end, body: None, end }
    }
}

fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "struct"
            | "enum"
            | "class"
            | "actor"
            | "protocol"
            | "extension"
            | "typealias"
            | "associatedtype"
            | "var"
            | "let"
            | "case"
            | "func"
            | "init"
            | "deinit"
            | "subscript"
            | "import"
            | "operator"
            | "precedencegroup"
            | "macro"
    )
}

fn is_modifier(word: &str) -> bool {
    word.starts_with('@')
        || matches!(
            word,
            "public"
                | "open"
                | "package"
                | "internal"
                | "fileprivate"
                | "private"
                | "final"
                | "static"
                | "indirect"
                | "weak"
                | "unowned"
                | "lazy"
                | "override"
                | "required"
                | "convenience"
                | "dynamic"
                | "mutating"
                | "nonmutating"
                | "nonisolated"
                | "isolated"
                | "distributed"
                | "consuming"
                | "__consuming"
                | "_const"
                | "borrowing"
                | "optional"
                | "prefix"
                | "postfix"
                | "infix"
        )
}

/// A table of the letters, the digits, the bytes beyond ASCII, and `others`.
pub(super) const fn name_bytes(others: &[u8]) -> [bool; 256] {
    let (mut table, mut byte) = (byte_set(others), 0);
    while byte < table.len() {
        table[byte] |= (byte as u8).is_ascii_alphanumeric() || !(byte as u8).is_ascii();
        byte += 1;
    }
    table
}

#[inline(always)]
fn is_letter(byte: u8) -> bool {
    const IS_LETTER: [bool; 256] = name_bytes(b"_$");
    IS_LETTER[usize::from(byte)]
}

/// The words, literals, bracket groups and punctuation of a text.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    at: usize,
    /// Whether a bracket or a literal without its partner has been passed.
    is_unbalanced: bool,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        Self { text: &text[..range.end], at: range.start, is_unbalanced: false }
    }

    #[inline(always)]
    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|byte| test(**byte)).count();
    }

    /// Moves past the literal or comment that opens at `at`.
    #[inline(never)]
    fn skip_literal(&mut self, at: usize) {
        let skipped = skip_literal(self.text.as_bytes(), at);
        self.at = skipped.end;
        self.is_unbalanced |= !skipped.is_closed;
    }

    /// Moves past the bracket that closes the one just read.
    #[inline(never)]
    fn skip_group(&mut self, open: u8, close: u8) {
        let (text, mut depth) = (self.text.as_bytes(), 1_usize);
        let search = |chunk: Chunk<16>| chunk.find_any([open, close, b'"', b'/', b'`', b'\n']);
        let mut marks = Marks::new(text, self.at, search);
        loop {
            let at = marks.next();
            match text.get(at) {
                None => break,
                Some(b'\n') => {}
                Some(&byte) if byte == open => depth += 1,
                Some(&byte) if byte != close => {
                    self.skip_literal(at);
                    marks.skip_to(self.at);
                }
                Some(_) if depth > 1 => depth -= 1,
                Some(_) => {
                    self.at = at + 1;
                    return;
                }
            }
        }
        (self.at, self.is_unbalanced) = (text.len(), true);
    }

    fn peek(&self) -> &'a str {
        self.clone().next().map_or("", |(_, token)| token)
    }
}

impl<'a> Iterator for Tokens<'a> {
    /// A token and its offset. An attribute or a modifier includes its arguments.
    type Item = (usize, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_while(|byte| byte.is_ascii_whitespace());
        while opens_comment(self.text.as_bytes(), self.at) {
            self.skip_literal(self.at);
            self.skip_while(|byte| byte.is_ascii_whitespace());
        }
        let start = self.at;
        let first = *self.text.as_bytes().get(start)?;
        self.at += 1;
        match first {
            b'(' => self.skip_group(b'(', b')'),
            b'{' => self.skip_group(b'{', b'}'),
            b')' | b'}' => self.is_unbalanced = true,
            b'"' | b'`' | b'/' => self.skip_literal(start),
            b'#' => {
                self.skip_while(|byte| byte == b'#');
                match self.text.as_bytes().get(self.at) {
                    Some(b'"' | b'/') => self.skip_literal(self.at),
                    _ => self.skip_while(is_letter),
                }
            }
            b'@' => self.skip_while(|byte| is_letter(byte) || byte == b'.'),
            _ if first == b'.' || is_letter(first) => self.skip_while(is_letter),
            _ => {}
        }
        if self.text.as_bytes().get(self.at) == Some(&b'(') && is_modifier(&self.text[start..self.at]) {
            self.at += 1;
            self.skip_group(b'(', b')');
        }
        Some((start, &self.text[start..self.at]))
    }
}

/// Whether the token at `start` goes on with what `previous` is part of, whatever word it is.
fn is_operand(text: &str, start: usize, (previous_start, previous): (usize, &str)) -> bool {
    let is_on_same_line = || !text[previous_start + previous.len()..start].contains('\n');
    match previous.as_bytes() {
        [b',' | b':' | b'=' | b'&' | b'|' | b'+' | b'-' | b'*' | b'/' | b'%' | b'^' | b'<' | b'['] => true,
        [b'>'] if text[..previous_start].ends_with('-') => true,
        // At the end of a line, these end a type or an expression.
        [b'>' | b'?' | b'!' | b'~' | b'.' | b'\\'] => is_on_same_line(),
        b"any" | b"some" | b"each" | b"repeat" | b"where" | b"try" | b"await" | b"as" | b"is" | b"if" => {
            is_on_same_line()
        }
        _ => false,
    }
}

/// Whether `word`, where a declaration may start, opens one.
fn opens_declaration(word: &str, rest: &Tokens<'_>) -> bool {
    let is_name = |next: &str| next.bytes().next().is_some_and(|byte| is_letter(byte) || byte == b'`');
    match word {
        "class" | "actor" | "macro" => {
            let next = rest.peek();
            // In `class open {` and `class final : Base`, the second word is a name.
            let ends_name =
                || matches!(rest.clone().nth(1), Some((_, it)) if it.starts_with(['{', ':', '<']));
            is_name(next) && (!(is_keyword(next) || is_modifier(next)) || ends_name())
        }
        _ => is_keyword(word) || word.strip_prefix('#').is_some_and(is_name),
    }
}

/// The declarations directly in `range`. A directive such as `#if`, or a macro, counts as one.
pub(super) fn items(text: &str, range: Range<usize>) -> Vec<Item<'_>> {
    let mut items: Vec<Item<'_>> = Vec::new();
    let mut tokens = Tokens::new(text, range);
    let (mut modifiers_start, mut previous, mut expects_name) = (None, (0, ""), false);
    while let Some((start, token)) = tokens.next() {
        let end = start + token.len();
        let may_be_special = matches!(token.as_bytes()[0], b'a'..=b'z' | b'@' | b'#' | b'_')
            && !expects_name
            && (!is_operand(text, start, previous)
                || items.last().is_some_and(|it| it.keyword == "operator"));
        expects_name = false;
        if may_be_special && opens_declaration(token, &tokens) {
            let modifiers = modifiers_start.take().unwrap_or(start)..start;
            items.push(Item::new(token, modifiers, end));
            expects_name = token != "deinit" && !token.starts_with('#');
        } else if may_be_special
            && (token == "class" || token.starts_with('@') || is_modifier(word_of(token)))
        {
            modifiers_start.get_or_insert(start);
        } else if let Some(item) = items.last_mut().filter(|_| token != ";") {
            modifiers_start = None;
            item.end = end;
            match item.body {
                None if token.starts_with('{') => {
                    item.body = Some(start + 1..end - usize::from(token.ends_with('}')));
                }
                None => item.head.end = end,
                Some(_) => {}
            }
        }
        previous = (start, token);
        if std::mem::take(&mut tokens.is_unbalanced) {
            items.push(Item::new(UNBALANCED, end..end, end));
        }
    }
    // Modifiers of nothing are the end of the last declaration, which must not seem whole without them.
    if let Some(item) = items.last_mut().filter(|_| modifiers_start.is_some()) {
        item.end = previous.0 + previous.1.len();
    }
    if tokens.is_unbalanced {
        items.push(Item::new(UNBALANCED, tokens.at..tokens.at, tokens.at));
    }
    items
}

/// A modifier without its arguments.
fn word_of(token: &str) -> &str {
    &token[..token.bytes().position(|byte| byte == b'(').unwrap_or(token.len())]
}
