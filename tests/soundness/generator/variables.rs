//! Variables whose destruction has become a release of their value, under any name that the value has.

use super::body::{Body, Entry};
use super::calls::Signature;
use super::types::{OPTIONAL_LEAF, Val};

/// The names of one value, and the memory from which it can be loaded for another.
struct Names {
    values: Vec<Val>,
    places: Vec<Val>,
}

impl Body<'_> {
    /// Copies a value to a variable and lets a callee read that, in a function without ownership.
    pub fn forward_destruction(&mut self) {
        let is_from_global = self.random.one_in(2);
        if is_from_global {
            let value = self.make(OPTIONAL_LEAF);
            let saved = self.global("saved");
            self.assign(saved, value);
        }
        let parameters = if is_from_global { vec![] } else { vec![("@in_guaranteed", OPTIONAL_LEAF)] };
        let callee = self.new_signature(parameters);
        Body::write_function(self.functions, &callee, self.random.next(), |body| {
            body.has_ownership = false;
            let source = match body.entries.first() {
                Some(&Entry::Lent(argument)) => argument,
                _ => body.global("saved"),
            };
            body.lend_variable(source);
        });
        self.call(&callee);
    }

    fn lend_variable(&mut self, source: Val) {
        let (is_local, passes_copy) = (self.random.one_in(2), self.random.one_in(2));
        let variable = if is_local { self.empty_slot(OPTIONAL_LEAF) } else { self.global("spare") };
        let mut names = Names { values: Vec::new(), places: vec![source] };
        self.fill(variable, &mut names);
        let mut arguments = Vec::new();
        if passes_copy {
            self.retain_by_any_name(&mut names);
            arguments.push(self.any_name(&mut names));
        }
        arguments.extend(is_local.then_some(variable));
        let (last, reader) = (self.any_name(&mut names), self.reader(passes_copy, is_local));
        self.call_with(&reader, &arguments);
        self.destroy(last);
        if !is_local {
            let nothing = self.nothing();
            self.initialize(variable, nothing);
        }
    }

    /// Initializes a variable with a copy of the value.
    fn fill(&mut self, variable: Val, names: &mut Names) {
        let (is_copied, is_retained_first) = (self.random.one_in(4), self.random.one_in(2));
        if is_copied {
            emit!(self, "copy_addr {:#} to [init] {variable}", names.places[0]);
            return names.places.push(variable);
        }
        if is_retained_first {
            self.retain_by_any_name(names);
        }
        let stored = self.any_name(names);
        self.initialize(variable, stored);
        names.places.push(variable);
        if !is_retained_first {
            self.retain_by_any_name(names);
        }
    }

    /// A function that drops what other references it can, and then reads the variable.
    fn reader(&mut self, takes_copy: bool, takes_variable: bool) -> Signature {
        let conventions = [takes_copy.then_some("@owned"), takes_variable.then_some("@inout")];
        let reader =
            self.new_signature(conventions.into_iter().flatten().map(|it| (it, OPTIONAL_LEAF)).collect());
        Body::write_function(self.functions, &reader, self.random.next(), |body| {
            body.drop_value();
            let (saved, nothing) = (body.global("saved"), body.nothing());
            body.assign(saved, nothing);
            let variable = match body.entries.last() {
                Some(&Entry::Slot(argument, _)) => argument,
                _ => body.global("spare"),
            };
            let number = body.uniqueness(variable);
            body.observe(number);
        });
        reader
    }

    fn any_name(&mut self, names: &mut Names) -> Val {
        if let Some(known) = self.random.pick_any(&names.values).filter(|_| !self.random.one_in(3)) {
            return known;
        }
        let place = self.random.pick(&names.places);
        let loaded = self.load_take(place);
        names.values.push(loaded);
        loaded
    }

    fn retain_by_any_name(&mut self, names: &mut Names) {
        let value = self.any_name(names);
        self.copy(value);
    }

    fn global(&mut self, name: &str) -> Val {
        define!(self, OPTIONAL_LEAF, "global_addr @{name} : $*{OPTIONAL_LEAF}").address()
    }

    fn nothing(&mut self) -> Val {
        define!(self, OPTIONAL_LEAF, "enum ${OPTIONAL_LEAF}, #Optional.none!enumelt")
    }
}
