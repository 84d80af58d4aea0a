//! Statements that make, look at and take apart values.

use super::body::{Body, Entry};
use super::types::{FLAG, OPTIONAL_LEAF, OPTIONAL_NODE, STORABLE, Ty, VOID, Val, list};

impl Body<'_> {
    /// The values in scope.
    pub fn visible(&self, wanted: impl Fn(Ty) -> bool) -> Vec<Val> {
        let values = self.entries.iter().filter_map(|entry| match entry {
            Entry::Owned(value) | Entry::Lent(value) => Some(*value),
            _ => None,
        });
        values.filter(|value| !value.is_address && wanted(value.ty)).collect()
    }

    /// A type, most often one that some value in scope has.
    pub fn any_type(&mut self) -> Ty {
        let known = self.random.pick_any(&self.visible(|_| true)).filter(|_| !self.random.one_in(4));
        known.map_or_else(|| self.random.pick(STORABLE), |value| value.ty)
    }

    /// A value that stays in scope. Getting it consumes no other.
    pub fn view(&mut self, ty: Ty) -> Val {
        if let Some(value) = self.random.pick_any(&self.visible(|other| other == ty)) {
            return value;
        }
        let floor = std::mem::replace(&mut self.floor, usize::MAX);
        let value = self.make(ty);
        self.floor = floor;
        self.own(value)
    }

    /// Takes a value out of the innermost scope.
    fn move_out(&mut self, wanted: impl Fn(Ty) -> bool) -> Option<Val> {
        let owned = (self.floor..self.entries.len()).filter_map(|index| match self.entries[index] {
            Entry::Owned(value) if wanted(value.ty) => Some((index, value)),
            _ => None,
        });
        let (index, value) = self.random.pick_any(&owned.collect::<Vec<_>>())?;
        self.entries.remove(index);
        Some(value)
    }

    /// A value for the caller to consume: moved, copied or new.
    pub fn take(&mut self, ty: Ty) -> Val {
        let choice = self.random.below(8);
        if let Some(value) = (choice < 3).then(|| self.move_out(|other| other == ty)).flatten() {
            return value;
        }
        match self.random.pick_any(&self.visible(|other| other == ty)).filter(|_| choice < 7) {
            Some(value) => self.copy(value),
            None => self.make(ty),
        }
    }

    pub fn literal(&mut self, number: usize) -> Val {
        define!(self, Ty::Int, "integer_literal $Builtin.Int64, {number}")
    }

    pub fn make(&mut self, ty: Ty) -> Val {
        match ty {
            Ty::Int if self.random.one_in(4) => self.runtime("input", &[], Ty::Int),
            Ty::Int => {
                let number = self.random.below(12);
                self.literal(number)
            }
            Ty::Closure => self.make_closure(&[]),
            Ty::Box(&content) => {
                let value = self.take(content);
                let boxed = define!(self, ty, "alloc_box ${ty}");
                let address = define!(self, content, "project_box {boxed}, 0").address();
                self.initialize(address, value);
                boxed
            }
            Ty::Optional(_) | Ty::Choice => match self.random.pick(&ty.cases()) {
                (case, Some(payload)) => define!(self, ty, "enum ${ty}, {case}, {}", self.take(payload)),
                (case, None) => define!(self, ty, "enum ${ty}, {case}"),
            },
            _ => {
                let parts: Vec<Val> = ty.fields().iter().map(|field| self.take(field.1)).collect();
                match ty {
                    Ty::Tuple => define!(self, ty, "tuple ({})", list(&parts, true)),
                    Ty::Pair | Ty::Wrapper => define!(self, ty, "struct ${ty} ({})", list(&parts, true)),
                    _ => self.make_object(ty, &parts),
                }
            }
        }
    }

    fn make_object(&mut self, class: Ty, parts: &[Val]) -> Val {
        let object = if class == Ty::Leaf && self.random.one_in(4) {
            let twig = define!(self, Ty::Other("Twig"), "alloc_ref $Twig");
            define!(self, class, "upcast {twig} to $Leaf")
        } else {
            define!(self, class, "alloc_ref ${class}")
        };
        self.borrowing(object, |body, object| {
            for (&(field, ty), &part) in class.fields().iter().zip(parts) {
                let address = define!(body, ty, "ref_element_addr {object}, {field}").address();
                body.initialize(address, part);
            }
        });
        object
    }

    /// Calls one of the functions that the interpreter provides.
    pub fn runtime(&mut self, name: &str, arguments: &[Val], result: Ty) -> Val {
        let parameter = arguments.first().map_or(String::new(), |value| match value.ty {
            Ty::Int => value.ty.to_string(),
            ty => format!("@guaranteed {ty}"),
        });
        let ty = format!("$@convention(thin) ({parameter}) -> {result}");
        let callee = define!(self, VOID, "function_ref @{name} : {ty}");
        define!(self, result, "apply {callee:#}({}) : {ty}", list(arguments, false))
    }

    pub fn new_value(&mut self) {
        let ty = self.random.pick(STORABLE);
        let value = self.make(ty);
        self.own(value);
    }

    pub fn new_box(&mut self) {
        let content = &STORABLE[self.random.below(STORABLE.len())];
        let value = self.make(Ty::Box(content));
        self.own(value);
    }

    pub fn copy_value(&mut self) {
        let ty = self.any_type();
        let mut value = self.take(ty);
        if self.has_ownership && !ty.is_trivial() && self.random.one_in(4) {
            value = define!(self, ty, "move_value {}{value}", self.random.pick(&["", "[lexical] "]));
        }
        self.own(value);
    }

    /// Puts a value into an enum and takes it out again.
    pub fn rewrap(&mut self) {
        let ty = self.random.pick(&[OPTIONAL_LEAF, OPTIONAL_NODE, Ty::Choice]);
        let (case, payload) = ty.cases()[0];
        let Some(payload) = payload.map(|payload| self.take(payload)) else { return };
        let wrapped = define!(self, ty, "enum ${ty}, {case}, {payload}");
        let copy = self.copy(wrapped);
        self.own(copy);
        let unwrapped = define!(self, payload.ty, "unchecked_enum_data {wrapped}, {case}");
        self.own(unwrapped);
    }

    pub fn drop_value(&mut self) {
        self.move_out(|_| true).into_iter().for_each(|value| self.destroy(value));
    }

    pub fn observe_value(&mut self) {
        let ty = self.any_type();
        let value = self.view(ty);
        self.observe(value);
    }

    /// Does something that goes wrong if a value is no longer alive, and mostly prints a part of it.
    pub fn observe(&mut self, value: Val) {
        match value.ty {
            Ty::Int => drop(self.runtime("print", &[value], VOID)),
            _ if self.random.one_in(8) => emit!(self, "fix_lifetime {value}"),
            Ty::Closure => emit!(self, "apply {value:#}() : ${}", value.ty),
            Ty::Leaf if self.random.one_in(4) => {
                let ty = "$@convention(method) (@guaranteed Leaf) -> ()";
                let method =
                    define!(self, VOID, "class_method {value}, #Leaf.visit : (Leaf) -> () -> (), {ty}");
                emit!(self, "apply {method:#}({value:#}) : {ty}");
            }
            Ty::Optional(_) | Ty::Choice => self.borrowing(value, |body, value| {
                body.switch_on(value, "@guaranteed", |body, _, payload| {
                    payload.into_iter().for_each(|it| body.observe(it))
                });
            }),
            ty if ty.is_aggregate() => self.borrowing(value, |body, value| {
                let part = body.extract(value);
                body.observe(part);
            }),
            _ => {
                let part = self.with_field(value, Self::load_copy);
                self.observe(part);
                self.destroy(part);
            }
        }
    }

    fn extract(&mut self, aggregate: Val) -> Val {
        let (field, ty) = self.random.pick(aggregate.ty.fields());
        define!(self, ty, "{}_extract {aggregate}, {field}", aggregate.ty.aggregate_word())
    }

    pub fn take_apart(&mut self) {
        let ty = self.random.pick(&[Ty::Pair, Ty::Wrapper, Ty::Tuple]);
        if self.random.one_in(2) {
            let whole = self.view(ty);
            let part = self.borrowing(whole, |body, whole| {
                let part = body.extract(whole);
                body.copy(part)
            });
            self.own(part);
            return;
        }
        let whole = self.take(ty);
        let parts = self.destructure(whole);
        self.entries.extend(parts.into_iter().map(Entry::Owned));
    }

    /// Consumes an aggregate, and gives its fields.
    pub fn destructure(&mut self, whole: Val) -> Vec<Val> {
        let (ty, word) = (whole.ty, whole.ty.aggregate_word());
        let parts: Vec<Val> = ty.fields().iter().map(|field| self.fresh(field.1)).collect();
        if self.has_ownership {
            emit!(self, "({}) = destructure_{word} {whole}", list(&parts, false));
        } else {
            parts
                .iter()
                .zip(ty.fields())
                .for_each(|(part, field)| emit!(self, "{part:#} = {word}_extract {whole}, {}", field.0));
        }
        parts
    }

    /// Casts an object to an opaque reference and back, once or twice.
    pub fn cast(&mut self) {
        let class = self.random.pick(&[Ty::Leaf, Ty::Node]);
        let is_existential = self.random.one_in(2);
        for _ in 0..=self.random.below(2) {
            let object = self.take(class);
            let opaque = if is_existential {
                let any = define!(
                    self,
                    Ty::Other("AnyObject"),
                    "init_existential_ref {object} : ${class}, $AnyObject"
                );
                let opened = format!(
                    "@opened(\"{:08X}-0000-0000-0000-{:012X}\", AnyObject) Self",
                    self.signature.id, any.number
                );
                let value = define!(self, VOID, "open_existential_ref {any} to ${opened}");
                format!("{value:#} : ${opened}")
            } else {
                let native = Ty::Other("Builtin.NativeObject");
                define!(self, native, "unchecked_ref_cast {object} to ${native}").to_string()
            };
            let back = define!(self, class, "unchecked_ref_cast {opaque} to ${class}");
            self.own(back);
        }
    }

    pub fn arithmetic(&mut self) {
        let operands = list(&[self.take(Ty::Int), self.make(Ty::Int)], true);
        for _ in 0..=self.random.below(3) {
            let result = match self.random.pick(&["add", "sub", "xor", "and", "or", "mul", "check"]) {
                "check" => return self.check_operands(&operands),
                name => define!(self, Ty::Int, "builtin \"{name}_Int64\"({operands}) : $Builtin.Int64"),
            };
            self.own(result);
        }
    }

    /// A subtraction whose result may go unused, and whose check may fail all the same.
    fn check_operands(&mut self, operands: &str) {
        let pair = Ty::Other("(Builtin.Int64, Builtin.Int1)");
        let reports = define!(self, FLAG, "integer_literal $Builtin.Int1, -1");
        let both =
            define!(self, pair, "builtin \"usub_with_overflow_Int64\"({operands}, {reports}) : ${pair}");
        let overflow = define!(self, FLAG, "tuple_extract {both}, 1");
        emit!(self, "cond_fail {overflow}, \"overflow\"");
        let difference = define!(self, Ty::Int, "tuple_extract {both}, 0");
        self.own(difference);
    }

    /// Lets an object escape to code that no pass can see, or has that code release one.
    pub fn call_runtime(&mut self) {
        if self.random.one_in(2) {
            self.runtime("drop_kept", &[], VOID);
        } else {
            let leaf = self.view(Ty::Leaf);
            self.runtime("keep", &[leaf], VOID);
        }
    }
}
