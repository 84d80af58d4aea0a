//! Turning lexemes into a label or an instruction.

use smallvec::SmallVec;

use super::ReadError;
use super::grammar::{Lexeme, Rule};
use super::names::{Name, Names};
use super::scan::skip_string;
use crate::ir::{
    Annotation, Form, Location, Opcode, Piece, ResultRule, SourcePosition, Symbol, Token, Traits,
    WrittenType, apply_shape,
};

/// A line of a function's body, without the names of its values and blocks.
#[derive(Debug)]
pub(super) enum Statement {
    /// The markers and the type of each argument.
    Label(Box<[(SmallVec<Symbol, 2>, WrittenType)]>),
    Instruction(Instruction),
}

#[derive(Debug)]
pub(super) struct Instruction {
    pub form: Form,
    /// How many results the text names, which may be fewer or more than there are.
    pub named_results: usize,
    pub result_count: usize,
    pub operands: SmallVec<Operand, 2>,
    pub location: Option<Box<Location>>,
    /// Whether an operand lacks a type that Swift 6.0 needs.
    pub omits_types: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub is_undef: bool,
    pub written_type: Option<WrittenType>,
}

type Tokens = SmallVec<Token, 24>;

impl Statement {
    /// Builds the statement that `lexemes` cut from `source`, and adds its names to `names`.
    pub fn new(
        source: &str,
        lexemes: &[Lexeme],
        callee_name: Option<&str>,
        names: &mut Names,
    ) -> Result<Self, ReadError> {
        let is_value = |lexeme: &&Lexeme| matches!(lexeme.rule, Rule::result | Rule::value);
        names.values.extend(lexemes.iter().filter(is_value).map(|lexeme| lexeme.name(source)));
        match lexemes {
            [label, rest @ ..] if label.rule == Rule::label_name => {
                names.blocks.push(label.name(source));
                Ok(Self::label(rest.iter().map(|&lexeme| piece(source, lexeme))))
            }
            _ => Instruction::new(source, lexemes, callee_name, &mut names.blocks).map(Self::Instruction),
        }
    }

    /// This statement with other pieces in the places of those that [`is_variable`] accepts, in order.
    pub fn with_pieces(
        &self,
        mut pieces: impl Iterator<Item = Piece>,
        callee_name: Option<&str>,
    ) -> Option<Self> {
        let Self::Instruction(inst) = self else { return Some(Self::label(pieces)) };
        let (mut tokens, mut operands) = (Tokens::from(inst.form.tokens()), inst.operands.clone());
        let mut annotations = operands.iter_mut().map(|operand: &mut Operand| &mut operand.written_type);
        for token in &mut tokens {
            match token.piece {
                Piece::Operand(_) => {
                    if let Some(ty) = annotations.next()? {
                        *ty = pieces.next()?.written_type()?;
                    }
                }
                Piece::Block | Piece::Word(_) | Piece::Punct(_) => {}
                _ => token.piece = pieces.next()?,
            }
        }
        let form = inst.form.with_tokens(&tokens, kept_callee_name(&inst.form.mnemonic(), callee_name));
        Some(Self::Instruction(Instruction { form, operands, location: None, ..*inst }))
    }

    fn label(pieces: impl Iterator<Item = Piece>) -> Self {
        let (mut arguments, mut markers) = (Vec::new(), SmallVec::new());
        for piece in pieces {
            match piece {
                Piece::Global(marker) => markers.push(marker),
                Piece::Type(ty) => arguments.push((std::mem::take(&mut markers), ty)),
                _ => {}
            }
        }
        Self::Label(arguments.into())
    }
}

impl Instruction {
    fn new(
        source: &str,
        lexemes: &[Lexeme],
        callee_name: Option<&str>,
        blocks: &mut Vec<Name>,
    ) -> Result<Self, ReadError> {
        let named_results = lexemes.iter().take_while(|lexeme| lexeme.rule == Rule::result).count();
        let lexemes = &lexemes[named_results..];
        let mnemonic = lexemes[0].text(source);
        let opcode = Opcode::from_mnemonic(mnemonic);
        let mut tokens = tokens(source, lexemes, opcode, blocks);
        let location = Some(take_location(&mut tokens))
            .filter(|location| *location != Location::default())
            .map(Box::new);
        apply_shape(opcode, &mut tokens).map_err(|error| {
            let expected = format!("{} in '{mnemonic}'", error.expected);
            ReadError::expected(source, lexemes[error.token].end, &expected)
        })?;
        let (operands, omits_types) = take_annotations(&mut tokens, &lexemes[1..]);
        let callee_name = kept_callee_name(mnemonic, callee_name);
        let form = Form::new(Symbol::new(mnemonic), &tokens, callee_name);
        let result_count = match opcode.row().result {
            ResultRule::Nothing => 0,
            ResultRule::Many if opcode == Opcode::EndApply => form.types().count(),
            ResultRule::Many => named_results,
            _ => 1,
        };
        // Old tests name the result of an instruction that has none.
        if named_results > result_count.max(1) {
            let message = format!("'{mnemonic}' cannot have {named_results} results");
            return Err(ReadError::new(lexemes[0].start, message));
        }
        Ok(Self { form, named_results, result_count, operands, location, omits_types })
    }
}

fn kept_callee_name(mnemonic: &str, comment: Option<&str>) -> Option<Symbol> {
    comment.filter(|_| mnemonic.ends_with("function_ref")).map(Symbol::new)
}

/// The tokens after the first lexeme, which is a mnemonic. Labels among them go to `blocks`.
fn tokens(source: &str, lexemes: &[Lexeme], opcode: Opcode, blocks: &mut Vec<Name>) -> Tokens {
    let (mut tokens, mut depth) = (Tokens::new(), 0);
    for (index, pair) in lexemes.windows(2).enumerate() {
        let (previous, lexeme) = (pair[0], pair[1]);
        depth += i32::from(lexeme.rule == Rule::open);
        depth -= i32::from(matches!(lexeme.rule, Rule::close_round | Rule::close_square | Rule::close_curly));
        let is_block = lexeme.rule == Rule::word && depth == 0 && {
            let next = lexemes.get(index + 2).map(|next| next.text(source));
            names_block(opcode, previous.text(source), lexeme.text(source), next)
        };
        if is_block {
            blocks.push(lexeme.name(source));
        }
        let between = &source.as_bytes()[previous.end..lexeme.start];
        let gap = match between.iter().take_while(|&&byte| byte == b' ').count() {
            0 => u8::from(!matches!(between, [] | [b'$', ..])),
            spaces => spaces.min(2) as u8,
        };
        tokens.push(Token { gap, piece: if is_block { Piece::Block } else { piece(source, lexeme) } });
    }
    tokens
}

/// In a terminator, a label is the word that ends a clause, but for its arguments and profile count.
fn names_block(opcode: Opcode, previous: &str, word: &str, next: Option<&str>) -> bool {
    let is_numbered = || word.strip_prefix("bb").is_some_and(|number| number.parse::<u32>().is_ok());
    let can_branch = (opcode.is_terminator() && !opcode.has(Traits::EXITS))
        || (opcode == Opcode::Unknown && is_numbered());
    can_branch && previous != "!" && matches!(next, None | Some("," | "(" | "!"))
}

/// Whether a lexeme is a type, a symbol or a literal, whose text has no bearing on a statement's structure.
pub(super) fn is_variable(rule: Rule) -> bool {
    use Rule::{
        attribute, decl, float_note, formal_type, global, lowered_type, number, string, substitutions,
    };
    [lowered_type, formal_type, substitutions, decl, global, attribute, string, number, float_note]
        .contains(&rule)
}

pub(super) fn piece(source: &str, lexeme: Lexeme) -> Piece {
    use Rule::{attribute, formal_type, header_attribute, lowered_type, substitutions};
    match (lexeme.rule, lexeme.text(source)) {
        (rule @ (lowered_type | formal_type | substitutions | attribute | header_attribute), text)
            if memchr::memchr(b'\n', text.as_bytes()).is_some() =>
        {
            one_line_piece(rule, &on_one_line(text))
        }
        (rule, text) => one_line_piece(rule, text),
    }
}

/// As [`piece`], for a text that is known to have no line break.
pub(super) fn one_line_piece(rule: Rule, text: &str) -> Piece {
    let unquoted = || Symbol::new(&text[1..text.len() - 1]);
    match rule {
        Rule::value | Rule::undef => Piece::Operand(Annotation::ByDialect),
        Rule::lowered_type => Piece::Type(WrittenType::spelled(text)),
        Rule::formal_type => Piece::FormalType(WrittenType::spelled(text)),
        Rule::substitutions => Piece::Substitutions(WrittenType::spelled(text)),
        Rule::decl => Piece::Decl(Symbol::new(&text[1..])),
        Rule::global => Piece::Global(Symbol::new(text[1..].trim_ascii_start())),
        Rule::attribute | Rule::header_attribute => {
            Piece::Attribute(Symbol::new(text[1..text.len() - 1].trim_ascii()))
        }
        Rule::string => Piece::String(unquoted()),
        Rule::number => Piece::Number(Symbol::new(text)),
        Rule::float_note => Piece::FloatNote(Symbol::new(text)),
        Rule::word | Rule::mnemonic => Piece::Word(Symbol::new(text)),
        _ => Piece::Punct(text.chars().next().unwrap_or_default()),
    }
}

/// The text with each line break, and the comment and indentation around it, as one space.
fn on_one_line(text: &str) -> String {
    let code = |line: &'_ str| {
        let (bytes, mut at) = (line.as_bytes(), 0);
        while at < bytes.len() && !bytes[at..].starts_with(b"//") {
            at = if bytes[at] == b'"' { skip_string(bytes, at).unwrap_or(at + 1) } else { at + 1 };
        }
        line[..at].trim_ascii().to_owned()
    };
    text.lines().map(code).collect::<Vec<_>>().join(" ")
}

/// Moves each operand's `: $Type` out of the tokens. Also tells whether one that needs a type has none.
fn take_annotations(tokens: &mut Tokens, lexemes: &[Lexeme]) -> (SmallVec<Operand, 2>, bool) {
    let (mut operands, mut omits_types) = (SmallVec::new(), false);
    let (mut kept, mut at) = (0, 0);
    while at < tokens.len() {
        tokens[kept] = tokens[at];
        if let Piece::Operand(annotation) = tokens[at].piece {
            let written_type = match tokens[at + 1..] {
                _ if annotation == Annotation::Never => None,
                [Token { piece: Piece::Punct(':'), .. }, Token { piece: Piece::Type(ty), .. }, ..] => {
                    Some(ty)
                }
                _ => None,
            };
            operands.push(Operand { is_undef: lexemes[at].rule == Rule::undef, written_type });
            omits_types |= annotation == Annotation::ByDialect && written_type.is_none();
            at += if written_type.is_some() { 2 } else { 0 };
        }
        (kept, at) = (kept + 1, at + 1);
    }
    tokens.truncate(kept);
    (operands, omits_types)
}

/// Takes `, loc "file":line:column` and `, scope N` off the end.
fn take_location(tokens: &mut Tokens) -> Location {
    let mut location = Location::default();
    if !matches!(tokens.last(), Some(Token { piece: Piece::Number(_), .. })) {
        return location;
    }
    let mut take_clause = |read: &mut dyn FnMut(&[Piece]) -> bool| {
        let tail = tokens.len().saturating_sub(8);
        let Some(comma) = tokens[tail..].iter().rposition(|token| token.piece == Piece::Punct(',')) else {
            return;
        };
        let clause: SmallVec<Piece, 8> = tokens[tail + comma + 1..].iter().map(|token| token.piece).collect();
        if read(&clause) {
            tokens.truncate(tail + comma);
        }
    };
    take_clause(&mut |clause| {
        location.scope = keyword_number("scope", clause).filter(|_| clause.len() == 2);
        location.scope.is_some()
    });
    take_clause(&mut |clause| {
        location.position =
            position(clause).filter(|(_, rest)| rest.is_empty()).map(|(position, _)| position);
        location.position.is_some()
    });
    location
}

/// The `N` of pieces that start with `keyword N`.
pub(super) fn keyword_number(keyword: &str, pieces: &[Piece]) -> Option<u32> {
    match *pieces {
        [Piece::Word(word), Piece::Number(number), ..] if word == keyword => number.parse().ok(),
        _ => None,
    }
}

/// The `loc` that the pieces start with, and the pieces after it.
pub(super) fn position(pieces: &[Piece]) -> Option<(SourcePosition, &[Piece])> {
    use Piece::{Number, Punct, String, Word};
    let (is_implicit, rest) = match pieces {
        [Word(word), Punct('*'), rest @ ..] if *word == "loc" => (true, rest),
        [Word(word), rest @ ..] if *word == "loc" => (false, rest),
        _ => return None,
    };
    let [String(file), Punct(':'), Number(line), Punct(':'), Number(column), rest @ ..] = rest else {
        return None;
    };
    Some((
        SourcePosition { file: *file, line: line.parse().ok()?, column: column.parse().ok()?, is_implicit },
        rest,
    ))
}
