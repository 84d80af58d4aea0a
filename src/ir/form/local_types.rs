//! Finding the local types that a form's tokens define and mention.

use super::{Piece, Token};
use crate::ir::{LocalType, Opcode, Symbol, Traits};

/// The UUID of the type that an instruction opens.
pub(super) fn opened_by(opcode: Opcode, tokens: &[Token]) -> Option<Symbol> {
    let mut pieces = tokens.iter().map(|token| token.piece);
    match opcode {
        Opcode::OpenPackElement => {
            pieces.find_map(|it| if let Piece::String(uuid) = it { Some(uuid) } else { None })
        }
        _ if opcode.has(Traits::OPENS_TYPE) => {
            match pieces.rfind(|it| matches!(it, Piece::Type(_)))?.written_type()?.local_types().next()? {
                LocalType::Opened(uuid) => Some(uuid),
                LocalType::DynamicSelf => None,
            }
        }
        _ => None,
    }
}

/// The distinct local types among the tokens, other than the one that they open.
pub(super) fn mentioned_in(tokens: &[Token], opened: Option<Symbol>) -> Vec<LocalType> {
    let mut found = Vec::new();
    for ty in
        tokens.iter().filter_map(|token| token.piece.written_type()).filter(|ty| ty.may_have_local_types())
    {
        for local in ty.local_types() {
            if Some(local) != opened.map(LocalType::Opened) && !found.contains(&local) {
                found.push(local);
            }
        }
    }
    found
}
