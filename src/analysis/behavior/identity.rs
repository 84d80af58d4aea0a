//! Whether two instructions are the same operation on the same values.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use crate::analysis::{Facts, FormMemo};
use crate::ir::types::Type;
use crate::ir::{Form, Function, InstId, Opcode, Piece, Traits, Value};

/// A piece with its spelling taken out.
#[derive(PartialEq, Eq, Hash)]
enum Meaning {
    Operand,
    Type(Type),
    Integer(i128),
    Spelled(Piece),
}

/// Whether two instructions have the same opcode, operands, targets and everything else but a location.
///
/// Types and numbers are compared by meaning. This does not say that one can replace the other: two
/// identical loads may give different values.
pub fn are_identical(function: &Function, facts: &Facts, first: InstId, second: InstId) -> bool {
    let (operands, others) = (function.operands(first), function.operands(second));
    operands.len() == others.len()
        && operands.iter().zip(others).all(|(&one, &other)| is_same_value(function, facts, one, other))
        && function.targets(first) == function.targets(second)
        && are_identical_forms(facts, function.form(first), function.form(second))
}

/// A hash that is equal for instructions that [`are_identical`]. It differs from run to run.
pub fn identity_hash(function: &Function, facts: &Facts, inst: InstId) -> u64 {
    let mut hasher = FxHasher::default();
    form_hash(facts, function.form(inst)).hash(&mut hasher);
    for &operand in function.operands(inst) {
        (!function.is_undef(operand)).then_some(operand).hash(&mut hasher);
    }
    hasher.finish()
}

/// Whether two forms mean the same, however they are spelled. An unknown opcode is identical to nothing.
pub fn are_identical_forms(facts: &Facts, form: Form, other: Form) -> bool {
    let meanings = |form: Form| form.pieces().filter_map(move |piece| meaning(facts, form, piece));
    form.opcode() == other.opcode()
        && form.opcode() != Opcode::Unknown
        && (form == other || meanings(form).eq(meanings(other)))
}

/// A hash that is equal for forms that [`are_identical_forms`].
pub fn form_hash(facts: &Facts, form: Form) -> u64 {
    // Resolving a type is slow, and adds nothing where a name or a callee all but settles it.
    let is_name = |piece| matches!(piece, Piece::Global(_) | Piece::Decl(_) | Piece::String(_));
    let needs_type = match form.opcode() {
        Opcode::WitnessMethod | Opcode::Enum => true,
        opcode => !opcode.has(Traits::APPLY) && !form.pieces().any(is_name),
    };
    let ty = form.pieces().find(|piece| needs_type && matches!(piece, Piece::Type(_) | Piece::FormalType(_)));
    let mut hasher = FxHasher::default();
    untyped_form_hash(form).hash(&mut hasher);
    for piece in [ty, form.substitutions().map(Piece::Substitutions)].into_iter().flatten() {
        meaning(facts, form, piece).hash(&mut hasher);
    }
    hasher.finish()
}

/// As [`form_hash`], but it resolves no type, so forms that differ only in types collide.
pub fn untyped_form_hash(form: Form) -> u64 {
    thread_local!(static HASHES: FormMemo<u64> = const { FormMemo::new() });
    let hash = |form: Form| {
        let mut hasher = FxHasher::default();
        form.opcode().hash(&mut hasher);
        for piece in form.pieces() {
            match piece {
                Piece::Global(name) | Piece::Decl(name) | Piece::String(name) => name.hash(&mut hasher),
                Piece::Number(digits) => bits(form, &digits).ok_or(digits).hash(&mut hasher),
                _ => {}
            }
        }
        hasher.finish()
    };
    HASHES.with(|known| known.get_or(form, hash))
}

fn is_same_value(function: &Function, facts: &Facts, one: Value, other: Value) -> bool {
    let undef_type = |value| function.is_undef(value).then(|| facts.value_type(function, value)).flatten();
    one == other || undef_type(one).is_some_and(|ty| undef_type(other) == Some(ty))
}

fn meaning(facts: &Facts, form: Form, piece: Piece) -> Option<Meaning> {
    let understood = match piece {
        Piece::FloatNote(_) => return None,
        Piece::Operand(_) => return Some(Meaning::Operand),
        Piece::Type(ty) | Piece::Substitutions(ty) => facts.types.resolve(ty).map(Meaning::Type),
        Piece::FormalType(ty) => facts.types.resolve_formal(ty).map(Meaning::Type),
        Piece::Number(digits) => bits(form, &digits).map(Meaning::Integer),
        _ => None,
    };
    Some(understood.unwrap_or(Meaning::Spelled(piece)))
}

/// The bits of a number, cut to the width of a literal's type: `1` and `-1` are the same `Int1`.
fn bits(form: Form, digits: &str) -> Option<i128> {
    let number = match digits.strip_prefix("0x") {
        Some(hexadecimal) => i128::from_str_radix(hexadecimal, 16).ok()?,
        None => digits.parse().ok()?,
    };
    let ty = form.first_type().filter(|_| form.opcode() == Opcode::IntegerLiteral);
    let width = ty.and_then(|ty| ty.text().strip_prefix("Builtin.Int")?.parse::<u32>().ok());
    Some(width.filter(|&width| width < 127).map_or(number, |width| number & ((1 << width) - 1)))
}
