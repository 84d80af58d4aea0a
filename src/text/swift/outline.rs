//! Cuts Swift text into declarations by its keywords and brackets, without parsing them.

use std::ops::Range;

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

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The words, bracket groups and punctuation of a text.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        Self { text: &text[..range.end], at: range.start }
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|byte| test(**byte)).count();
    }

    /// Moves past the quote that closes a string or a backticked name, or to the end of the line.
    fn skip_quoted(&mut self, quote: u8) {
        while let Some(&byte) = self.text.as_bytes().get(self.at) {
            self.at = (self.at + if byte == b'\\' { 2 } else { 1 }).min(self.text.len());
            if byte == quote || byte == b'\n' {
                return;
            }
        }
    }

    /// Moves past the bracket that closes the one just read.
    fn skip_group(&mut self, open: u8, close: u8) {
        let mut depth = 1_usize;
        while let Some(found) = memchr::memchr3(open, close, b'"', &self.text.as_bytes()[self.at..]) {
            self.at += found + 1;
            match self.text.as_bytes()[self.at - 1] {
                b'"' => self.skip_quoted(b'"'),
                byte if byte == open => depth += 1,
                _ if depth == 1 => return,
                _ => depth -= 1,
            }
        }
        self.at = self.text.len();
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
        let start = self.at;
        let first = *self.text.as_bytes().get(start)?;
        self.at += 1;
        match first {
            b'(' => self.skip_group(b'(', b')'),
            b'{' => self.skip_group(b'{', b'}'),
            b'"' | b'`' => self.skip_quoted(first),
            b'@' | b'#' | b'.' => self.skip_while(|byte| is_letter(byte) || (first == b'@' && byte == b'.')),
            _ if is_letter(first) => self.skip_while(is_letter),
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
            items.push(Item { modifiers, keyword: token, head: end..end, body: None, end });
            expects_name = token != "deinit" && !token.starts_with('#');
        } else if may_be_special && (token == "class" || is_modifier(word_of(token))) {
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
    }
    // Modifiers of nothing are the end of the last declaration, which must not seem whole without them.
    if let Some(item) = items.last_mut().filter(|_| modifiers_start.is_some()) {
        item.end = previous.0 + previous.1.len();
    }
    items
}

/// A modifier without its arguments.
fn word_of(token: &str) -> &str {
    &token[..token.bytes().position(|byte| byte == b'(').unwrap_or(token.len())]
}
