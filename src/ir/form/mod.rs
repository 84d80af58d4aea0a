//! An instruction with its operands and blocks left blank.

mod build;
mod local_types;
mod shape;
mod spacing;
mod template;

use std::fmt;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

pub use build::FormBuilder;
pub use shape::{ShapeError, apply_shape};
pub use template::{Blank, Template};

use super::pool::{Pool, Pooled, identity_by_contents};
use super::prefetch::prefetch_one;
use super::{LocalType, Opcode, Symbol, WrittenType};

static FORMS: Pool<FormData> = Pool::new();

/// When an operand is printed with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Annotation {
    /// In the typed dialect; in the other, only for `undef` and for a use above its definition.
    ByDialect,
    /// Never.
    Never,
    /// In both dialects.
    Always,
}

/// One syntactic part of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    /// The place of the next operand.
    Operand(Annotation),
    /// The place of the next successor.
    Block,
    /// `$Type`
    Type(WrittenType),
    /// A Swift type with no `$`, as in casts and after method names.
    FormalType(WrittenType),
    /// `<A, B>`, with the brackets.
    Substitutions(WrittenType),
    /// `#Type.member!kind`, without the `#`.
    Decl(Symbol),
    /// `@name`, without the `@`.
    Global(Symbol),
    /// `[name arguments]`, without the brackets.
    Attribute(Symbol),
    /// A keyword.
    Word(Symbol),
    /// A number as it is spelled.
    Number(Symbol),
    /// A string literal without its quotes, escapes kept.
    String(Symbol),
    /// The decimal value that follows a `float_literal` as a comment, without the `// `.
    FloatNote(Symbol),
    /// A bracket or a separator.
    Punct(char),
}

/// A piece and the number of spaces in front of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    /// Spaces in front of the piece.
    pub gap: u8,
    /// The piece.
    pub piece: Piece,
}

struct FormData {
    opcode: Opcode,
    mnemonic: Symbol,
    tokens: &'static [Token],
    callee_name: Option<Symbol>,
    operand_count: u32,
    operands_before_last_block: u32,
    successor_count: u32,
    first_type: Option<WrittenType>,
    last_type: Option<WrittenType>,
    is_checked: AtomicBool,
    opened_type: Option<Symbol>,
    local_types: &'static [LocalType],
    has_local_types: bool,
    template: Template,
}

impl FormData {
    fn is(&self, mnemonic: Symbol, tokens: &[Token], callee_name: Option<Symbol>) -> bool {
        self.mnemonic == mnemonic && self.tokens == tokens && self.callee_name == callee_name
    }
}

/// Everything about an instruction except its values, blocks and location.
///
/// Forms are interned, so a thread makes each distinct one once however often it is used. The
/// opcode table gives the pieces that a form must start with, separated by spaces: `%` an operand,
/// `&` an operand that is never typed, `!` one that always is, `$` a type, `T` a formal type, `#` a
/// declaration, `@` a global, `^` a block, `0` a number, `s` a string, `word` any keyword, and anything
/// else itself. Attributes and substitutions may stand anywhere, and any pieces may follow, but
/// further operands only after `..%`, `..&` or `..!`. A `|` separates alternatives.
#[derive(Clone, Copy)]
pub struct Form(&'static Pooled<FormData>);

identity_by_contents!(Form, |first: Form, second: Form| {
    first.0.value.is(second.mnemonic(), second.tokens(), second.callee_name())
});

impl Form {
    /// The form with these tokens, which must fit the opcode's shape (see [`apply_shape`]).
    /// `callee_name` is the readable name in the comment above a `function_ref`.
    pub fn new(mnemonic: Symbol, tokens: &[Token], callee_name: Option<Symbol>) -> Self {
        Self::intern(mnemonic, tokens, callee_name, || Opcode::from_mnemonic(&mnemonic))
    }

    /// The same kind of instruction with other tokens.
    pub(crate) fn with_tokens(self, tokens: &[Token], callee_name: Option<Symbol>) -> Self {
        if self.0.value.is(self.mnemonic(), tokens, callee_name) {
            return self;
        }
        Self::intern(self.mnemonic(), tokens, callee_name, || self.opcode())
    }

    fn intern(
        mnemonic: Symbol,
        tokens: &[Token],
        callee_name: Option<Symbol>,
        opcode: impl Fn() -> Opcode,
    ) -> Self {
        let matches = |other: &FormData| other.is(mnemonic, tokens, callee_name);
        Self(FORMS.intern(&(mnemonic, tokens), matches, || {
            let (opcode, template) = (opcode(), Template::new(mnemonic, tokens));
            let blanks = &template.blanks;
            let successor_count = blanks.iter().filter(|(_, blank)| *blank == Blank::Block).count();
            let up_to_last_block =
                blanks.iter().rposition(|(_, blank)| *blank == Blank::Block).map_or(0, |at| at + 1);
            let opened_type = local_types::opened_by(opcode, tokens);
            let local_types = local_types::mentioned_in(tokens, opened_type).leak();
            FormData {
                opcode,
                mnemonic,
                tokens: Box::leak(tokens.into()),
                callee_name,
                operand_count: (blanks.len() - successor_count) as u32,
                operands_before_last_block: (up_to_last_block - successor_count) as u32,
                successor_count: successor_count as u32,
                first_type: types_in(tokens).next(),
                last_type: types_in(tokens).next_back(),
                is_checked: AtomicBool::new(false),
                opened_type,
                has_local_types: opened_type.is_some() || !local_types.is_empty(),
                local_types,
                template,
            }
        }))
    }

    /// Has the processor load the form, which is soon needed.
    #[inline(always)]
    pub(crate) fn fetch(self) {
        prefetch_one(&self.0.value.template);
        prefetch_one(&self.0.value.operand_count);
    }

    /// The kind of instruction.
    pub fn opcode(self) -> Opcode {
        self.0.value.opcode
    }

    /// The instruction's name, also when the opcode is unknown.
    pub fn mnemonic(self) -> Symbol {
        self.0.value.mnemonic
    }

    /// The pieces with their spacing.
    pub fn tokens(self) -> &'static [Token] {
        self.0.value.tokens
    }

    /// The form as text.
    #[inline]
    pub fn template(self) -> &'static Template {
        &self.0.value.template
    }

    /// The pieces after the mnemonic.
    pub fn pieces(self) -> impl DoubleEndedIterator<Item = Piece> + Clone {
        self.tokens().iter().map(|token| token.piece)
    }

    /// The readable name from the comment above a `function_ref`.
    pub fn callee_name(self) -> Option<Symbol> {
        self.0.value.callee_name
    }

    /// How many operands the instruction has.
    pub fn operand_count(self) -> usize {
        self.0.value.operand_count as usize
    }

    /// How many successors the instruction has.
    pub fn successor_count(self) -> usize {
        self.0.value.successor_count as usize
    }

    /// The text of each `[attribute]`.
    pub fn attributes(self) -> impl Iterator<Item = Symbol> + Clone {
        self.pieces().filter_map(|piece| if let Piece::Attribute(text) = piece { Some(text) } else { None })
    }

    /// Whether the instruction has `[name]`.
    pub fn has_attribute(self, name: &str) -> bool {
        self.attributes().any(|attribute| attribute == name)
    }

    /// Whether the instruction has this keyword.
    pub fn has_word(self, word: &str) -> bool {
        self.pieces().any(|piece| matches!(piece, Piece::Word(other) if other == word))
    }

    /// The `$` types in the instruction, other than those of its operands.
    pub fn types(self) -> impl DoubleEndedIterator<Item = WrittenType> + Clone {
        types_in(self.tokens())
    }

    /// The first of the [`types`](Self::types).
    pub fn first_type(self) -> Option<WrittenType> {
        self.0.value.first_type
    }

    /// The last of the [`types`](Self::types).
    pub fn last_type(self) -> Option<WrittenType> {
        self.0.value.last_type
    }

    /// The first `$` type or substitution list that cannot be parsed. A form without one remembers that.
    pub(crate) fn malformed_type(self) -> Option<WrittenType> {
        if self.0.value.is_checked.load(Relaxed) {
            return None;
        }
        let written = self.pieces().filter(|piece| !matches!(piece, Piece::FormalType(_)));
        let found = written.filter_map(Piece::written_type).find(|ty| ty.parsed().is_none());
        self.0.value.is_checked.store(found.is_none(), Relaxed);
        found
    }

    /// The types in the instruction that have no `$`.
    pub fn formal_types(self) -> impl DoubleEndedIterator<Item = WrittenType> + Clone {
        self.pieces().filter_map(|piece| if let Piece::FormalType(ty) = piece { Some(ty) } else { None })
    }

    /// Every type and substitution list in the instruction.
    pub fn written_types(self) -> impl Iterator<Item = WrittenType> {
        self.pieces().filter_map(Piece::written_type)
    }

    /// The first substitution list.
    pub fn substitutions(self) -> Option<WrittenType> {
        self.pieces().find_map(|piece| if let Piece::Substitutions(list) = piece { Some(list) } else { None })
    }

    /// The declarations that the instruction names, such as `Optional.some!enumelt`.
    pub fn decls(self) -> impl Iterator<Item = Symbol> + Clone {
        self.pieces().filter_map(|piece| if let Piece::Decl(decl) = piece { Some(decl) } else { None })
    }

    /// The functions and globals that the instruction names, and its `@owned`-like markers.
    pub fn globals(self) -> impl Iterator<Item = Symbol> {
        self.pieces().filter_map(|piece| if let Piece::Global(name) = piece { Some(name) } else { None })
    }

    /// The first number, as it is spelled.
    pub fn number(self) -> Option<Symbol> {
        self.pieces().find_map(|piece| if let Piece::Number(text) = piece { Some(text) } else { None })
    }

    /// The first string, such as the name of a builtin.
    pub fn string(self) -> Option<Symbol> {
        self.pieces().find_map(|piece| if let Piece::String(text) = piece { Some(text) } else { None })
    }

    /// The piece that follows the keyword `word`, skipping a colon: the `"x"` of `name "x"`.
    pub fn piece_after(self, word: &str) -> Option<Piece> {
        let mut rest = self.pieces().skip_while(|piece| !matches!(piece, Piece::Word(w) if *w == word));
        rest.next()?;
        rest.find(|piece| *piece != Piece::Punct(':'))
    }

    /// The positions of the operands that `br` or `cond_br` passes to its successor at `index`.
    pub fn branch_arguments(self, index: usize) -> Range<usize> {
        match self.opcode() {
            Opcode::Br => 0..self.operand_count(),
            Opcode::CondBr if index == 0 => 1..self.0.value.operands_before_last_block as usize,
            Opcode::CondBr => self.0.value.operands_before_last_block as usize..self.operand_count(),
            _ => 0..0,
        }
    }

    /// The UUID of the opened existential or pack element type that the instruction defines.
    pub fn opened_type(self) -> Option<Symbol> {
        self.0.value.opened_type
    }

    /// The distinct local types that the instruction mentions and does not define.
    pub fn local_types(self) -> &'static [LocalType] {
        self.0.value.local_types
    }

    /// Whether the instruction defines or mentions a local type.
    pub(super) fn has_local_types(self) -> bool {
        self.0.value.has_local_types
    }

    /// This form with each piece replaced by `change`, or dropped where that gives `None`.
    /// Operands and blocks must stay.
    pub fn filter_map(self, mut change: impl FnMut(Piece) -> Option<Piece>) -> Self {
        let changed = |token: &Token| Some(Token { gap: token.gap, piece: change(token.piece)? });
        let tokens: SmallVec<Token, 16> = self.tokens().iter().filter_map(changed).collect();
        self.with_tokens(&tokens, self.callee_name())
    }

    /// This form with `change` applied to every type and substitution list.
    pub fn map_types(self, mut change: impl FnMut(WrittenType) -> WrittenType) -> Self {
        self.filter_map(|piece| {
            Some(match piece {
                Piece::Type(ty) => Piece::Type(change(ty)),
                Piece::FormalType(ty) => Piece::FormalType(change(ty)),
                Piece::Substitutions(list) => Piece::Substitutions(change(list)),
                other => other,
            })
        })
    }

    /// This form without `[name]`.
    pub fn without_attribute(self, name: &str) -> Self {
        self.filter_map(|piece| (!matches!(piece, Piece::Attribute(text) if text == name)).then_some(piece))
    }

    /// This form with `[name]` right after the mnemonic.
    pub fn with_leading_attribute(self, name: &str) -> Self {
        let attribute = Token { gap: 1, piece: Piece::Attribute(Symbol::new(name)) };
        Self::new(self.mnemonic(), &[&[attribute], self.tokens()].concat(), self.callee_name())
    }

    /// This form with `(name "x", loc …, scope …)` reduced to `name "x"`.
    pub fn without_variable_location(self) -> Self {
        if !matches!(self.opcode(), Opcode::DebugValue | Opcode::AllocStack | Opcode::AllocBox) {
            return self;
        }
        let tokens = self.tokens();
        let find = |mark| tokens.iter().position(|token| token.piece == Piece::Punct(mark));
        let Some((open, close)) = find('(').zip(find(')')).filter(|(open, close)| open + 2 < *close) else {
            return self;
        };
        let name = [Token { gap: 1, ..tokens[open + 1] }, tokens[open + 2]];
        Self::new(self.mnemonic(), &[&tokens[..open], &name, &tokens[close + 1..]].concat(), None)
    }

    /// This form, spaced as the compiler would print it.
    pub fn respaced(self) -> Self {
        let mut tokens = SmallVec::<Token, 16>::from(self.tokens());
        spacing::respace(self.opcode(), &mut tokens);
        self.with_tokens(&tokens, self.callee_name())
    }
}

fn types_in(tokens: &[Token]) -> impl DoubleEndedIterator<Item = WrittenType> + Clone {
    tokens.iter().filter_map(|token| if let Piece::Type(ty) = token.piece { Some(ty) } else { None })
}

impl Piece {
    /// The type or the substitution list that the piece is.
    pub fn written_type(self) -> Option<WrittenType> {
        match self {
            Piece::Type(ty) | Piece::FormalType(ty) | Piece::Substitutions(ty) => Some(ty),
            _ => None,
        }
    }

    /// Appends the piece's text. Operands and blocks give placeholders.
    #[inline]
    pub fn spell(self, out: &mut String) {
        let mut enclose = |open: char, text: &str, close: Option<char>| {
            out.push(open);
            out.push_str(text);
            close.into_iter().for_each(|close| out.push(close));
        };
        match self {
            Piece::Type(ty) => enclose('$', ty.text(), None),
            Piece::Decl(text) => enclose('#', &text, None),
            Piece::Global(text) => enclose('@', &text, None),
            Piece::Attribute(text) => enclose('[', &text, Some(']')),
            Piece::String(text) => enclose('"', &text, Some('"')),
            Piece::FloatNote(text) => out.extend(["// ", &text]),
            Piece::FormalType(ty) | Piece::Substitutions(ty) => out.push_str(ty.text()),
            Piece::Word(text) | Piece::Number(text) => out.push_str(&text),
            Piece::Punct(mark) => out.push(mark),
            Piece::Operand(_) => out.push('%'),
            Piece::Block => out.push_str("bb"),
        }
    }
}

impl fmt::Debug for Form {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.mnemonic().to_string();
        for token in self.tokens() {
            text.extend(std::iter::repeat_n(' ', token.gap.into()));
            token.piece.spell(&mut text);
        }
        out.write_str(&text)
    }
}
