//! Writing one function: its text, its scopes, and the steps that differ with and without ownership.

use super::Statement;
use super::calls::Signature;
use super::types::{Ty, Val, list};
use crate::random::Random;

/// The functions written so far.
pub struct Functions {
    pub text: String,
    /// Those that can be called by name, finished or not.
    pub callable: Vec<Signature>,
    pub count: usize,
    /// In how many of two functions there is ownership.
    ownership_share: usize,
}

impl Functions {
    pub fn new(seed: u64) -> Self {
        let ownership_share = Random(!seed).pick(&[0, 0, 1, 2, 2]);
        Self { text: String::new(), callable: Vec::new(), count: 0, ownership_share }
    }
}

/// Something in scope, with what leaving the scope has to do about it.
#[derive(Clone)]
pub enum Entry {
    /// A value to destroy.
    Owned(Val),
    /// A value, or initialized memory, that belongs to someone else and must not change.
    Lent(Val),
    /// Initialized memory that may change, and whether to destroy what it holds.
    Slot(Val, bool),
    /// An instruction to run.
    Cleanup(String),
}

pub struct Body<'f> {
    pub functions: &'f mut Functions,
    pub signature: Signature,
    pub random: Random,
    pub has_ownership: bool,
    pub entries: Vec<Entry>,
    /// Where the innermost scope starts. Only values of that scope can be consumed.
    pub floor: usize,
    /// The `@out` argument.
    pub result_address: Option<Val>,
    /// Whether anything branches to the block that throws.
    pub has_thrown: bool,
    text: String,
    names: usize,
}

impl<'f> Body<'f> {
    pub fn new(functions: &'f mut Functions, signature: &Signature, seed: u64) -> Self {
        let mut random = Random(seed);
        Self {
            has_ownership: random.below(2) < functions.ownership_share,
            functions,
            signature: signature.clone(),
            random,
            entries: Vec::new(),
            floor: 0,
            result_address: None,
            has_thrown: false,
            text: String::new(),
            names: 0,
        }
    }

    /// Adds the function to the module.
    pub fn finish(self) {
        let Signature { name, linkage, .. } = &self.signature;
        let ossa = if self.has_ownership { "[ossa] " } else { "" };
        self.functions.text +=
            &format!("\nsil {linkage}{ossa}@{name} : ${} {{\n{}}}\n", self.signature, self.text);
    }

    pub fn line(&mut self, text: &str) {
        self.text.extend(["  ", text, "\n"]);
    }

    pub fn fresh(&mut self, ty: Ty) -> Val {
        self.names += 1;
        Val { number: self.names, ty, is_address: false }
    }

    pub fn define(&mut self, ty: Ty, text: &str) -> Val {
        let value = self.fresh(ty);
        emit!(self, "{value:#} = {text}");
        value
    }

    pub fn labels<const N: usize>(&mut self) -> [String; N] {
        std::array::from_fn(|_| format!("bb{}", self.fresh(Ty::Int).number))
    }

    /// Starts a block. Each argument comes with the ownership that it has unless it is trivial.
    pub fn label(&mut self, name: &str, arguments: &[(Val, &str)]) {
        let spell = |&(value, ownership): &(Val, &str)| {
            let is_marked = self.has_ownership && !value.is_address && !value.ty.is_trivial();
            if is_marked { format!("{value:#} : {ownership} ${}", value.ty) } else { value.to_string() }
        };
        let arguments: Vec<String> = arguments.iter().map(spell).collect();
        let arguments =
            if arguments.is_empty() { String::new() } else { format!("({})", arguments.join(", ")) };
        self.text.extend([name, &arguments, ":\n"]);
    }

    /// Starts a block with one owned argument.
    pub fn label_owning(&mut self, name: &str, ty: Ty) -> Val {
        let value = self.fresh(ty);
        self.label(name, &[(value, "@owned")]);
        value
    }

    pub fn jump(&mut self, target: &str, arguments: &[Val]) {
        match arguments {
            [] => emit!(self, "br {target}"),
            _ => emit!(self, "br {target}({})", list(arguments, true)),
        }
    }

    pub fn statements(&mut self, statements: &[Statement]) {
        let outer = self.random.clone();
        for statement in statements {
            self.random = Random(statement.seed);
            (statement.kind.2)(self, &statement.blocks);
        }
        self.random = outer;
    }

    /// Runs `inside` in a new scope that starts with `entries`, and cleans that scope up.
    pub fn scope<T>(&mut self, entries: &[Entry], inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.floor, self.entries.len());
        self.entries.extend_from_slice(entries);
        let result = inside(self);
        self.clean_up(self.floor);
        self.entries.truncate(self.floor);
        self.floor = outer;
        result
    }

    /// Writes what leaving the entries from `start` on takes.
    pub fn clean_up(&mut self, start: usize) {
        for index in (start..self.entries.len()).rev() {
            match self.entries[index].clone() {
                Entry::Owned(value) => self.destroy(value),
                Entry::Slot(address, true) => emit!(self, "destroy_addr {address}"),
                Entry::Cleanup(text) => self.line(&text),
                Entry::Slot(..) | Entry::Lent(_) => {}
            }
        }
    }

    pub fn own(&mut self, value: Val) -> Val {
        self.entries.push(Entry::Owned(value));
        value
    }

    pub fn copy(&mut self, value: Val) -> Val {
        match (value.ty.is_trivial(), self.has_ownership) {
            (true, _) => {}
            (_, true) => return define!(self, value.ty, "copy_value {value}"),
            _ if value.ty.is_reference() && !self.random.one_in(5) => emit!(self, "strong_retain {value}"),
            _ => emit!(self, "retain_value {value}"),
        }
        value
    }

    pub fn destroy(&mut self, value: Val) {
        match (value.ty.is_trivial(), self.has_ownership) {
            (true, _) => {}
            (_, true) => emit!(self, "destroy_value {value}"),
            _ if value.ty.is_reference() && !self.random.one_in(5) => emit!(self, "strong_release {value}"),
            _ => emit!(self, "release_value {value}"),
        }
    }

    pub fn borrowing<T>(&mut self, value: Val, inside: impl FnOnce(&mut Self, Val) -> T) -> T {
        if !self.has_ownership || value.ty.is_trivial() {
            return inside(self, value);
        }
        let borrowed = define!(self, value.ty, "begin_borrow {value}");
        let result = inside(self, borrowed);
        emit!(self, "end_borrow {borrowed}");
        result
    }

    fn qualifier(&self, ty: Ty, otherwise: &'static str) -> &'static str {
        match (self.has_ownership, ty.is_trivial()) {
            (false, _) => "",
            (true, true) => "[trivial] ",
            (true, false) => otherwise,
        }
    }

    pub fn load_take(&mut self, address: Val) -> Val {
        define!(self, address.ty, "load {}{address}", self.qualifier(address.ty, "[take] "))
    }

    pub fn load_copy(&mut self, address: Val) -> Val {
        let value = define!(self, address.ty, "load {}{address}", self.qualifier(address.ty, "[copy] "));
        if self.has_ownership { value } else { self.copy(value) }
    }

    pub fn initialize(&mut self, address: Val, value: Val) {
        emit!(self, "store {value:#} to {}{address}", self.qualifier(value.ty, "[init] "));
    }

    pub fn assign(&mut self, address: Val, value: Val) {
        if self.has_ownership && !value.ty.is_trivial() && !self.random.one_in(4) {
            return emit!(self, "store {value:#} to [assign] {address}");
        }
        let old = self.load_take(address);
        self.initialize(address, value);
        self.destroy(old);
    }
}
