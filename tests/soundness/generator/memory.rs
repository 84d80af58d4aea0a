//! Statements that work on stack slots, fields, boxes and globals.

use super::Statement;
use super::body::{Body, Entry};
use super::types::{CONSTANT_FIELD, FLAG, OPTIONAL_LEAF, OPTIONAL_NODE, Ty, Val};

/// Initialized memory, before its address is computed.
#[derive(Clone, Copy)]
enum Place {
    Address(Val),
    Global(&'static str, Ty),
    /// In an object or a box. `None` stands for a box's content.
    Field(Val, Option<&'static str>, Ty),
    /// In a struct or a tuple at an address.
    Element(Val, &'static str, Ty),
}

impl Place {
    fn ty(self) -> Ty {
        match self {
            Self::Address(address) => address.ty,
            Self::Global(_, ty) | Self::Field(.., ty) | Self::Element(.., ty) => ty,
        }
    }

    fn inside(owner: Val) -> Vec<Self> {
        match owner.ty {
            Ty::Box(&content) => vec![Self::Field(owner, None, content); 3],
            ty if ty.is_class() => {
                ty.fields().iter().map(|&(name, ty)| Self::Field(owner, Some(name), ty)).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Body<'_> {
    fn places(&self, may_be_constant: bool) -> Vec<Place> {
        let mut places = vec![Place::Global("saved", OPTIONAL_LEAF), Place::Global("current", OPTIONAL_NODE)];
        for entry in &self.entries {
            match *entry {
                Entry::Slot(address, _) => {
                    places.extend([Place::Address(address); 2]);
                    let elements = address.ty.fields().iter().filter(|_| address.ty.is_aggregate());
                    places.extend(elements.map(|&(name, ty)| Place::Element(address, name, ty)));
                }
                Entry::Lent(address) if address.is_address => {
                    places.extend(may_be_constant.then_some(Place::Address(address)))
                }
                Entry::Owned(value) | Entry::Lent(value) => places.extend(Place::inside(value)),
                Entry::Cleanup(_) => {}
            }
        }
        places.retain(|place| may_be_constant || !matches!(place, Place::Field(_, Some(CONSTANT_FIELD), _)));
        places
    }

    fn with_address<T>(&mut self, place: Place, inside: impl FnOnce(&mut Self, Val) -> T) -> T {
        let ty = place.ty();
        let address = match place {
            Place::Address(address) => address,
            Place::Global(name, _) => define!(self, ty, "global_addr @{name} : $*{ty}"),
            Place::Element(whole, name, _) => {
                define!(self, ty, "{}_element_addr {whole}, {name}", whole.ty.aggregate_word())
            }
            Place::Field(owner, name, _) => {
                return self.borrowing(owner, |body, owner| {
                    let address = match name {
                        Some(name) => define!(body, ty, "ref_element_addr {owner}, {name}"),
                        None => define!(body, ty, "project_box {owner}, 0"),
                    };
                    inside(body, address.address())
                });
            }
        };
        inside(self, address.address())
    }

    /// Runs `inside` on the address of some field of an object or a box.
    pub fn with_field<T>(&mut self, owner: Val, inside: impl FnOnce(&mut Self, Val) -> T) -> T {
        let place = self.random.pick(&Place::inside(owner));
        self.with_address(place, inside)
    }

    /// A new stack slot that holds a value, and that lasts to the end of the scope.
    pub fn slot_holding(&mut self, value: Val) -> Val {
        let slot = self.empty_slot(value.ty);
        self.initialize(slot, value);
        slot
    }

    pub fn empty_slot(&mut self, ty: Ty) -> Val {
        let slot = define!(self, ty, "alloc_stack ${ty}").address();
        self.entries.push(Entry::Cleanup(format!("dealloc_stack {slot}")));
        slot
    }

    pub fn new_slot(&mut self) {
        let slot = if self.random.one_in(2) {
            let place = self.random.pick(&self.places(true));
            let slot = self.empty_slot(place.ty());
            self.with_address(place, |body, source| emit!(body, "copy_addr {source:#} to [init] {slot}"));
            slot
        } else {
            let ty = self.any_type();
            let value = self.take(ty);
            self.slot_holding(value)
        };
        self.entries.push(Entry::Slot(slot, true));
    }

    pub fn read_place(&mut self) {
        let place = self.random.pick(&self.places(true));
        let value = self.with_address(place, |body, address| match body.random.below(6) {
            0 => {
                let access = define!(body, address.ty, "begin_access [read] [static] {address}").address();
                let value = body.load_copy(access);
                emit!(body, "end_access {access}");
                value
            }
            1 if body.has_ownership && !address.ty.is_trivial() => {
                let borrowed = define!(body, address.ty, "load_borrow {address}");
                let value = body.copy(borrowed);
                emit!(body, "end_borrow {borrowed}");
                value
            }
            _ => body.load_copy(address),
        });
        self.own(value);
    }

    /// Looks at an object where it lies, with no reference of its own.
    pub fn peek_at_place(&mut self) {
        let places: Vec<Place> =
            self.places(true).into_iter().filter(|place| place.ty().is_class()).collect();
        let Some(place) = self.random.pick_any(&places) else { return };
        self.with_address(place, |body, address| {
            let object = define!(
                body,
                address.ty,
                "load{} {address}",
                if body.has_ownership { "_borrow" } else { "" }
            );
            let id =
                define!(body, Ty::Int, "ref_element_addr {object}, {}", object.ty.fields()[0].0).address();
            let id = body.load_copy(id);
            if body.has_ownership {
                emit!(body, "end_borrow {object}");
            }
            body.observe(id);
        });
    }

    /// A box that is given up before it holds anything.
    pub fn empty_box(&mut self, statements: &[Statement]) {
        let ty = Ty::Box(&Ty::Node);
        let boxed = define!(self, ty, "alloc_box ${ty}");
        self.scope(&[Entry::Cleanup(format!("dealloc_box {boxed}"))], |body| body.statements(statements));
    }

    pub fn write_place(&mut self) {
        // Taking the value may consume the owner of a place, so the place is chosen again.
        let ty = self.random.pick(&self.places(false)).ty();
        let value = self.take(ty);
        let places: Vec<Place> = self.places(false).into_iter().filter(|place| place.ty() == ty).collect();
        let Some(place) = self.random.pick_any(&places) else { return self.destroy(value) };
        self.with_address(place, |body, address| match body.random.below(5) {
            0 => body.scope(&[], |body| {
                let temporary = body.slot_holding(value);
                emit!(body, "copy_addr [take] {temporary:#} to {address}");
            }),
            1 => {
                let old = body.load_take(address);
                body.initialize(address, value);
                body.own(old);
            }
            _ => body.assign(address, value),
        });
    }

    /// Assigns one place to another, which may be the same.
    pub fn copy_place(&mut self) {
        let target = self.random.pick(&self.places(false));
        let sources: Vec<Place> = self.places(true).into_iter().filter(|it| it.ty() == target.ty()).collect();
        let source = self.random.pick(&sources);
        self.with_address(source, |body, source| {
            body.with_address(target, |body, target| emit!(body, "copy_addr {source:#} to {target}"));
        });
    }

    /// The number 1 if the reference at an address is unique, or else 0.
    pub fn uniqueness(&mut self, address: Val) -> Val {
        let unique = define!(self, FLAG, "is_unique {address}");
        define!(self, Ty::Int, "builtin \"zext_Int1_Int64\"({unique}) : $Builtin.Int64")
    }

    pub fn check_uniqueness(&mut self) {
        let places: Vec<Place> =
            self.places(false).into_iter().filter(|place| place.ty().is_class()).collect();
        let Some(place) = self.random.pick_any(&places) else { return self.new_slot() };
        let holds_copy = self.random.one_in(2);
        self.with_address(place, |body, address| {
            let copy = holds_copy.then(|| body.load_copy(address));
            let number = body.uniqueness(address);
            copy.into_iter().for_each(|copy| emit!(body, "fix_lifetime {copy}"));
            copy.into_iter().for_each(|copy| body.destroy(copy));
            body.observe(number);
        });
    }

    /// Holds an object weakly across some statements, which may free it.
    pub fn weak_reference(&mut self, statements: &[Statement]) {
        let strong = self.take(OPTIONAL_NODE);
        let slot = self.empty_slot(Ty::Other("@sil_weak Optional<Node>"));
        emit!(self, "store_weak {strong:#} to [init] {slot}");
        self.entries.push(Entry::Cleanup(format!("destroy_addr {slot}")));
        self.own(strong);
        self.statements(statements);
        let loaded = define!(self, OPTIONAL_NODE, "load_weak {slot}");
        self.observe(loaded);
        self.own(loaded);
    }
}
