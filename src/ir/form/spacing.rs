//! How the compiler spaces the pieces of an instruction.

use super::{Piece, Token};
use crate::ir::Opcode;

/// Sets each gap that the compiler always prints one way, and caps the others at one space.
pub(super) fn respace(opcode: Opcode, tokens: &mut [Token]) {
    for at in 0..tokens.len() {
        let piece = |index: usize| tokens.get(index).map(|token| token.piece);
        let usual = match at.checked_sub(1) {
            Some(previous) => usual_gap(opcode, tokens[previous].piece, tokens[at].piece, piece(at + 1)),
            None => Some(1),
        };
        tokens[at].gap = usual.unwrap_or(tokens[at].gap.min(1));
    }
}

fn usual_gap(opcode: Opcode, previous: Piece, piece: Piece, next: Option<Piece>) -> Option<u8> {
    use Piece::*;
    let in_debug_variable = matches!(opcode, Opcode::DebugValue | Opcode::AllocStack | Opcode::AllocBox);
    Some(match (previous, piece) {
        (_, Punct(',' | ')' | ']' | '}' | ';')) | (Punct('(' | '[' | '{' | '!'), _) => 0,
        (_, Punct(':')) | (Punct(':'), _) if in_debug_variable => return None,
        (_, Punct(':')) => u8::from(matches!(next, Some(Type(_) | FormalType(_)))),
        (_, Punct('(')) if opcode == Opcode::Keypath => 1,
        (Operand(_) | Block | Substitutions(_) | String(_), Punct('(')) => 0,
        (Word(_), Punct('(')) => return None,
        (Operand(_) | String(_) | Decl(_), Substitutions(_)) => 0,
        _ => 1,
    })
}
