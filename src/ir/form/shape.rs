//! Checking pieces against the shape in the opcode table.

use super::{Annotation, Piece, Token};
use crate::ir::Opcode;

/// Where and why pieces do not fit an opcode's shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShapeError {
    /// The index of the token that does not fit, or the number of tokens if one is missing.
    pub token: usize,
    /// What should stand there.
    pub expected: String,
}

/// Checks `tokens` against the opcode's shape, and gives each operand its [`Annotation`].
///
/// An operand that takes an annotation may be followed by `: $Type`; those tokens are left in place.
pub fn apply_shape(opcode: Opcode, tokens: &mut [Token]) -> Result<(), ShapeError> {
    if opcode == Opcode::Unknown {
        for at in 0..tokens.len() {
            if let Piece::Operand(_) = tokens[at].piece {
                let as_read = if is_annotated(tokens, at) { Annotation::Always } else { Annotation::Never };
                tokens[at].piece = Piece::Operand(as_read);
            }
        }
        return Ok(());
    }
    let mut furthest: Option<(usize, &str)> = None;
    for alternative in opcode.row().shape.split('|') {
        match fit(alternative, tokens) {
            Ok(()) => return check_counts(opcode, tokens),
            Err(failure) if furthest.is_none_or(|(token, _)| failure.0 >= token) => furthest = Some(failure),
            Err(_) => {}
        }
    }
    let (token, part) = furthest.unwrap_or_default();
    Err(ShapeError { token, expected: describe(part) })
}

fn is_annotated(tokens: &[Token], operand: usize) -> bool {
    matches!(
        tokens[operand + 1..],
        [Token { piece: Piece::Punct(':'), .. }, Token { piece: Piece::Type(_), .. }, ..]
    )
}

fn annotation(part: &str) -> Option<Annotation> {
    match part {
        "%" => Some(Annotation::ByDialect),
        "&" => Some(Annotation::Never),
        "!" => Some(Annotation::Always),
        _ => None,
    }
}

/// On failure, gives the token's index and the part of the shape that it misses.
fn fit<'s>(shape: &'s str, tokens: &mut [Token]) -> Result<(), (usize, &'s str)> {
    let mut at = 0;
    let mut further_operands = None;
    for part in shape.split_ascii_whitespace() {
        if let Some(style) = part.strip_prefix("..") {
            further_operands = annotation(style);
            break;
        }
        while let Some(Piece::Attribute(_) | Piece::Substitutions(_)) =
            tokens.get(at).map(|token| token.piece)
        {
            at += 1;
        }
        match (tokens.get(at).map(|token| token.piece), annotation(part)) {
            (Some(Piece::Operand(_)), Some(style)) => {
                tokens[at].piece = Piece::Operand(style);
                at += if style != Annotation::Never && is_annotated(tokens, at) { 3 } else { 1 };
            }
            (Some(piece), None) if is_match(part, piece) => at += 1,
            _ => return Err((at, part)),
        }
    }
    for (index, token) in tokens.iter_mut().enumerate().skip(at) {
        if let Piece::Operand(style) = &mut token.piece {
            *style = further_operands.ok_or((index, ""))?;
        }
    }
    Ok(())
}

fn is_match(part: &str, piece: Piece) -> bool {
    match piece {
        Piece::Type(_) => part == "$" || part == "T",
        Piece::FormalType(_) => part == "T",
        Piece::Decl(_) => part == "#",
        Piece::Global(_) => part == "@",
        Piece::Block => part == "^",
        Piece::Number(_) => part == "0",
        Piece::String(_) => part == "s",
        Piece::Word(word) => part == "word" || word == part,
        Piece::Punct(mark) => part.chars().eq([mark]),
        _ => false,
    }
}

/// Checks what an open-ended shape leaves unsaid: the type after the operands, and the successors.
fn check_counts(opcode: Opcode, tokens: &[Token]) -> Result<(), ShapeError> {
    use Opcode::*;
    let missing = |part| Err(ShapeError { token: tokens.len(), expected: describe(part) });
    let needs_type =
        opcode.has(crate::ir::Traits::APPLY) || opcode.row().result == crate::ir::ResultRule::Last;
    if needs_type && !tokens.iter().any(|token| matches!(token.piece, Piece::Type(_))) {
        return missing("$");
    }
    let successors = match opcode {
        Br => 1..=1,
        CondBr | TryApply | Yield | CheckedCastBr | CheckedCastAddrBr | DynamicMethodBr => 2..=2,
        AwaitAsyncContinuation => 1..=2,
        SwitchEnum | SwitchEnumAddr | SwitchValue => return Ok(()),
        _ => 0..=0,
    };
    let mut blocks = tokens.iter().enumerate().filter(|(_, token)| token.piece == Piece::Block);
    if blocks.clone().count() < *successors.start() {
        return missing("^");
    }
    match blocks.nth(*successors.end()) {
        Some((token, _)) => Err(ShapeError { token, expected: describe("") }),
        None => Ok(()),
    }
}

fn describe(part: &str) -> String {
    match part {
        "" => "the end of the instruction",
        "%" | "&" | "!" => "a value",
        "$" => "a type such as '$Int'",
        "T" => "a type",
        "#" => "a declaration such as '#Type.member'",
        "@" => "a name such as '@main'",
        "^" => "a block",
        "0" => "a number",
        "s" => "a string",
        "word" => "a keyword",
        _ => return format!("'{part}'"),
    }
    .to_owned()
}
