//! Sequences that tempt an optimizer, and that independent statements would seldom line up.

use super::Statement;
use super::body::{Body, Entry};
use super::calls::Signature;
use super::types::{OPTIONAL_LEAF, Ty, VOID, Val, list};

impl Body<'_> {
    fn accessor(
        &mut self,
        parameters: &[Ty],
        result: Ty,
        inside: impl FnOnce(&mut Body, &[Val]),
    ) -> Signature {
        let mut callee = self.new_signature(parameters.iter().map(|&ty| ("@guaranteed", ty)).collect());
        callee.result = (if result == VOID { "" } else { "@owned" }, result);
        Body::write_function(self.functions, &callee, self.random.next(), |body| {
            let arguments = body.visible(|_| true);
            inside(body, &arguments);
        });
        callee
    }

    pub fn call_with(&mut self, callee: &Signature, arguments: &[Val]) -> Val {
        let function = self.reference(callee);
        define!(self, callee.result.1, "apply {function:#}({}) : ${callee}", list(arguments, false))
    }

    fn with_named_field<T>(
        &mut self,
        owner: Val,
        index: usize,
        inside: impl FnOnce(&mut Self, Val) -> T,
    ) -> T {
        let (name, ty) = owner.ty.fields()[index];
        self.borrowing(owner, |body, owner| {
            let address = define!(body, ty, "ref_element_addr {owner}, {name}").address();
            inside(body, address)
        })
    }

    fn set_field(&mut self, owner: Val, index: usize, value: Val) {
        self.with_named_field(owner, index, |body, address| body.assign(address, value));
    }

    /// Calls a getter, perhaps a setter, and the getter again.
    pub fn use_accessors(&mut self, statements: &[Statement]) {
        let (class, index) = self.random.pick(&[
            (Ty::Leaf, 0),
            (Ty::Node, 0),
            (Ty::Node, 1),
            (Ty::Node, 2),
            (Ty::Holder, 1),
            (Ty::Shell, 1),
        ]);
        let (owner, ty) = (self.view(class), class.fields()[index].1);
        let getter = self.accessor(&[class], ty, |body, arguments| {
            let value = body.with_named_field(arguments[0], index, Body::load_copy);
            body.own(value);
        });
        let setter = self.accessor(&[class, ty], VOID, |body, arguments| {
            let value = body.copy(arguments[1]);
            body.set_field(arguments[0], index, value);
        });
        let before = self.call_with(&getter, &[owner]);
        self.own(before);
        self.scope(&[], |body| {
            let value = body.make(ty);
            body.call_with(&setter, &[owner, value]);
            body.destroy(value);
            body.statements(statements);
        });
        let after = self.call_with(&getter, &[owner]);
        self.observe(after);
        self.own(after);
    }

    /// Gets two objects from one function, and changes only the first.
    pub fn make_twice(&mut self) {
        let maker = self.accessor(&[], Ty::Leaf, |_, _| {});
        let [first, second] = [(); 2].map(|()| self.call_with(&maker, &[]));
        let mark = self.literal(99);
        self.set_field(first, 0, mark);
        self.observe(second);
        self.own(first);
        self.own(second);
    }

    /// Casts two copies of one object, the second on one side of a branch.
    pub fn cast_on_one_side(&mut self) {
        let (object, native) = (self.view(Ty::Node), Ty::Other("Builtin.NativeObject"));
        let cast = |body: &mut Self| {
            let copy = body.copy(object);
            let opaque = define!(body, native, "unchecked_ref_cast {copy} to ${native}");
            body.line(&format!("fix_lifetime {opaque}"));
            body.destroy(opaque);
        };
        cast(self);
        self.perhaps(cast);
    }

    /// Makes many references to one object, and gives them away in every way and order.
    pub fn juggle(&mut self) {
        let mut held = vec![self.take(Ty::Leaf)];
        while !held.is_empty() {
            let index = self.random.below(held.len());
            match self.random.below(10) {
                0..=2 if held.len() < 4 => held.push(self.copy(held[index])),
                3..=4 => self.observe(held[index]),
                5 => self.call_runtime(),
                6 => {
                    let ty = "$@convention(thin) (@owned Leaf) -> ()";
                    let sink = define!(self, VOID, "function_ref @sink : {ty}");
                    emit!(self, "apply {sink:#}({:#}) : {ty}", held.remove(index));
                }
                7 => {
                    let some = define!(
                        self,
                        OPTIONAL_LEAF,
                        "enum $Optional<Leaf>, #Optional.some!enumelt, {}",
                        held.remove(index)
                    );
                    let saved =
                        define!(self, OPTIONAL_LEAF, "global_addr @saved : $*Optional<Leaf>").address();
                    self.assign(saved, some);
                }
                _ => self.destroy(held.remove(index)),
            }
        }
    }

    /// Juggles in a function that owns its argument, directly or in memory.
    pub fn juggle_in_callee(&mut self) {
        let convention = self.random.pick(&["@owned", "@inout", "@in"]);
        let callee = self.new_signature(vec![(convention, Ty::Leaf)]);
        Body::write_function(self.functions, &callee, self.random.next(), |body| {
            if let Some(&Entry::Slot(slot, _)) = body.entries.first() {
                let (loaded, other) = (body.load_copy(slot), body.make(Ty::Leaf));
                body.assign(slot, other);
                body.own(loaded);
            }
            body.juggle();
        });
        self.call(&callee);
    }
}
