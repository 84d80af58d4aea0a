//! Spelling a hand-written module as the compiler would print it, which is what tests' CHECK lines expect.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::ir::{Form, Function, InstId, ItemKind, Module, Opcode, Piece, Symbol, Token, Value, WrittenType};
use crate::sym;
use crate::typing::{FunctionTypes, ModuleTypes, TypeOptions};

pub(super) fn tidy(module: &mut Module, options: &TypeOptions) {
    let types = ModuleTypes::new(module, options);
    let functions = module.functions_mut().par_iter_mut().with_min_len(256);
    functions.for_each_init(Spellings::default, |spellings, function| {
        tidy_function(function, &types, spellings, true)
    });
    let mut previous_is_brief = None;
    for item in &mut module.items {
        let is_brief = matches!(item.kind, ItemKind::Scope(_) | ItemKind::Text(..));
        item.blank_lines = match previous_is_brief.replace(is_brief) {
            None => 0,
            Some(true) if is_brief => item.blank_lines.min(1),
            Some(_) => 1,
        };
        if let ItemKind::Global(global) = &mut item.kind {
            tidy_function(global, &types, &mut Spellings::default(), false);
        }
    }
}

/// The spellings found so far, for each generic signature (by address), under which they hold.
type Spellings = FxHashMap<Option<usize>, Known>;

#[derive(Default)]
struct Known {
    forms: FxHashMap<Form, Form>,
    types: FxHashMap<(WrittenType, bool), WrittenType>,
    headers: FxHashMap<WrittenType, WrittenType>,
}

fn tidy_function(function: &mut Function, types: &ModuleTypes, spellings: &mut Spellings, is_function: bool) {
    let types = types.of(function);
    let signature = types.generic_signature().map(|signature| std::ptr::from_ref(signature).addr());
    let Known { forms, types: known, headers } = spellings.entry(signature).or_default();
    let mut speller = Speller { types, known };
    for inst in (0..function.inst_capacity()).map(InstId::new) {
        let form = function.form(inst);
        let tidy = *forms.entry(form).or_insert_with(|| speller.form(form));
        if tidy != form {
            function.set_form(inst, tidy);
        }
    }
    for value in (0..function.value_capacity()).map(Value::new) {
        if let Some(written) = function.written_type(value) {
            function.set_written_type(value, Some(speller.ty(written, false)));
        }
    }
    let own_type = function.header().ty;
    let own_type = if is_function {
        *headers
            .entry(own_type)
            .or_insert_with(|| types.respell_signature().map_or(own_type, WrittenType::of))
    } else {
        speller.ty(own_type, false)
    };
    function.edit_header(|header| {
        header.ty = own_type;
        let is_mangled = header.name.starts_with('$') || header.name.starts_with("_T");
        if !is_mangled || header.comment.is_empty() {
            header.comment = ["// ", &header.name, "\n"].concat().into();
        }
    });
}

struct Speller<'m> {
    types: FunctionTypes<'m>,
    known: &'m mut FxHashMap<(WrittenType, bool), WrittenType>,
}

impl Speller<'_> {
    fn ty(&mut self, ty: WrittenType, is_formal: bool) -> WrittenType {
        *self.known.entry((ty, is_formal)).or_insert_with(|| {
            self.types.respell(ty, is_formal).map_or(ty, |resolved| self.types.spell(resolved))
        })
    }

    fn form(&mut self, form: Form) -> Form {
        // A key path's components are in a generic context of their own.
        if matches!(form.opcode(), Opcode::Unknown | Opcode::Keypath) {
            return form;
        }
        let names_method = form.decls().next().is_some();
        let respelled = form.filter_map(|piece| {
            Some(match piece {
                Piece::Type(ty) => Piece::Type(self.ty(ty, false)),
                Piece::FormalType(ty) if !names_method => Piece::FormalType(self.ty(ty, true)),
                Piece::Substitutions(list) if form.opcode() != Opcode::OpenPackElement => {
                    Piece::Substitutions(self.ty(list, true))
                }
                Piece::Number(digits) if form.opcode() == Opcode::IntegerLiteral => {
                    Piece::Number(signed_decimal(digits, form).unwrap_or(digits))
                }
                other => other,
            })
        });
        with_flags_in_order(with_failure_message(self.with_method_type(respelled))).respaced()
    }

    /// People may leave out the Swift type that follows a method's name.
    fn with_method_type(&self, form: Form) -> Form {
        let tokens = form.tokens();
        let add_type = |(at, token): (usize, &Token)| {
            let Piece::Decl(method) = token.piece else { return None };
            let added = [Piece::Punct(':'), Piece::FormalType(self.types.method_type(&method)?)]
                .map(|piece| Token { gap: 1, piece });
            Some(Form::new(form.mnemonic(), &[&tokens[..=at], &added, &tokens[at + 1..]].concat(), None))
        };
        let lacks_type = form.mnemonic().ends_with("_method") && form.formal_types().next().is_none();
        lacks_type.then(|| tokens.iter().enumerate().find_map(add_type)).flatten().unwrap_or(form)
    }
}

/// The compiler prints a message for every `cond_fail`, if only an empty one.
fn with_failure_message(form: Form) -> Form {
    match (form.opcode(), form.string()) {
        (Opcode::CondFail, None) => Form::build(Opcode::CondFail)
            .tokens(form.tokens())
            .comma()
            .piece(Piece::String(sym!("")))
            .finish(),
        _ => form,
    }
}

/// The flags of variables may be written in any order, and are printed in one.
fn with_flags_in_order(form: Form) -> Form {
    const ORDER: [&str; 7] = [
        "poison",
        "allows_diagnostics",
        "dynamic_lifetime",
        "lexical",
        "pointer_escape",
        "var_decl",
        "moveable_value_debuginfo",
    ];
    let rank = |token: &Token| {
        ORDER.iter().position(|flag| matches!(token.piece, Piece::Attribute(name) if name == *flag))
    };
    let flags = form.tokens().iter().map_while(rank).count();
    if flags < 2 {
        return form;
    }
    let mut tokens = form.tokens().to_vec();
    tokens[..flags].sort_by_key(rank);
    Form::new(form.mnemonic(), &tokens, form.callee_name())
}

/// An integer literal as the compiler prints it: in decimal, and wrapped to the signed range of its type.
fn signed_decimal(digits: Symbol, form: Form) -> Option<Symbol> {
    let text = digits.replace('_', "");
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text.as_str()), |rest| (-1, rest));
    let radix =
        [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(prefix, _)| magnitude.starts_with(prefix));
    let magnitude =
        radix.map_or_else(|| magnitude.parse(), |(_, radix)| i128::from_str_radix(&magnitude[2..], radix));
    let width =
        form.first_type()?.text().strip_prefix("Builtin.Int").and_then(|width| width.parse::<u32>().ok());
    let unused_bits = width.filter(|width| (1..128).contains(width)).map_or(0, |width| 128 - width);
    Some(Symbol::new(&((sign * magnitude.ok()?) << unused_bits >> unused_bits).to_string()))
}
