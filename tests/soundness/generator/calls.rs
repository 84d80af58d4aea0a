//! Functions, calls, errors and closures.

use std::fmt;

use super::Statement;
use super::body::{Body, Entry, Functions};
use super::types::{OPTIONAL_LEAF, OPTIONAL_NODE, Ty, VOID, Val, list};

const NO_ESCAPE: Ty = Ty::Other("@noescape @callee_guaranteed () -> ()");

#[derive(Clone)]
pub struct Signature {
    pub id: usize,
    pub name: String,
    pub linkage: &'static str,
    /// Each with its convention.
    parameters: Vec<(&'static str, Ty)>,
    pub result: (&'static str, Ty),
    pub throws: bool,
}

impl Signature {
    pub fn entry_point() -> Self {
        let name = "run".to_owned();
        Self { id: 0, name, linkage: "", parameters: Vec::new(), result: ("", VOID), throws: false }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |&(convention, ty): &(&str, Ty)| match convention {
            "" | "@owned" | "@guaranteed" if ty.is_trivial() => ty.to_string(),
            _ => format!("{convention} {ty}"),
        };
        let parameters = self.parameters.iter().map(spell).collect::<Vec<_>>().join(", ");
        match (self.throws, spell(&self.result)) {
            (true, result) => write!(out, "@convention(thin) ({parameters}) -> ({result}, @error Leaf)"),
            (false, result) => write!(out, "@convention(thin) ({parameters}) -> {result}"),
        }
    }
}

impl Body<'_> {
    pub fn write_function(
        functions: &mut Functions,
        signature: &Signature,
        seed: u64,
        inside: impl FnOnce(&mut Body),
    ) {
        let mut body = Body::new(functions, signature, seed);
        body.enter();
        inside(&mut body);
        body.leave();
        let result = match signature.result {
            ("@out", _) | (_, VOID) => {
                body.label("exit", &[]);
                define!(body, VOID, "tuple ()")
            }
            (_, ty) => body.label_owning("exit", ty),
        };
        emit!(body, "return {result}");
        if body.has_thrown {
            let error = body.label_owning("failure", Ty::Leaf);
            emit!(body, "throw {error}");
        }
        body.finish();
    }

    fn enter(&mut self) {
        let Signature { parameters, result, .. } = self.signature.clone();
        self.result_address = (result.0 == "@out").then(|| self.fresh(result.1).address());
        let mut arguments: Vec<(Val, &str)> =
            self.result_address.map(|address| (address, "")).into_iter().collect();
        for (convention, ty) in parameters {
            let value = Val { is_address: convention.starts_with("@in"), ..self.fresh(ty) };
            arguments.push((value, convention));
            self.entries.push(match convention {
                "@owned" => Entry::Owned(value),
                "@guaranteed" | "@in_guaranteed" => Entry::Lent(value),
                _ => Entry::Slot(value, convention == "@in"),
            });
        }
        self.label("entry", &arguments);
        if self.signature.id == 0 {
            for (name, ty) in [("saved", OPTIONAL_LEAF), ("current", OPTIONAL_NODE)] {
                let address = define!(self, ty, "global_addr @{name} : $*{ty}").address();
                let nothing = define!(self, ty, "enum ${ty}, #Optional.none!enumelt");
                self.initialize(address, nothing);
            }
        }
    }

    /// Leaves every scope and returns.
    pub fn leave(&mut self) {
        let ty = self.signature.result.1;
        let mut result = (ty != VOID).then(|| self.take(ty));
        if let Some((address, value)) = self.result_address.zip(result) {
            self.initialize(address, value);
            result = None;
        }
        self.clean_up(0);
        self.jump("exit", result.as_slice());
    }

    /// Leaves every scope and throws.
    pub fn throw(&mut self, error: Val) {
        self.has_thrown = true;
        self.clean_up(0);
        self.jump("failure", &[error]);
    }

    pub fn new_signature(&mut self, parameters: Vec<(&'static str, Ty)>) -> Signature {
        self.functions.count += 1;
        let (id, linkage) = (self.functions.count, self.random.pick(&["private ", "hidden ", ""]));
        Signature { id, name: format!("f{id}"), linkage, parameters, ..Signature::entry_point() }
    }

    pub fn reference(&mut self, callee: &Signature) -> Val {
        define!(self, VOID, "function_ref @{} : ${callee}", callee.name)
    }

    pub fn call_new_function(&mut self, statements: &[Statement]) {
        const CONVENTIONS: &[&str] = &[
            "@owned",
            "@owned",
            "@guaranteed",
            "@guaranteed",
            "@guaranteed",
            "@inout",
            "@in",
            "@in_guaranteed",
        ];
        let parameters =
            (0..self.random.below(4)).map(|_| (self.random.pick(CONVENTIONS), self.any_type())).collect();
        let mut callee = self.new_signature(parameters);
        callee.throws = self.random.one_in(4);
        callee.result = match self.random.below(5) {
            0 => ("", VOID),
            1 => ("@out", self.any_type()),
            2 => ("", Ty::Int),
            _ => ("@owned", self.any_type()),
        };
        self.functions.callable.push(callee.clone());
        Body::write_function(self.functions, &callee, self.random.next(), |body| body.statements(statements));
        for _ in 0..=self.random.below(4) / 3 {
            self.call(&callee);
        }
    }

    /// Calls a function that exists, perhaps one that is still being written. The guard ends any recursion.
    pub fn call_again(&mut self) {
        let Some(callee) = self.random.pick_any(&self.functions.callable) else { return };
        self.perhaps(|body| {
            body.call(&callee);
            body.observe_value();
        });
    }

    /// What is consumed comes first, so that nothing is moved away after it has been lent.
    fn arguments(&mut self, callee: &Signature) -> Vec<Val> {
        let mut consumed =
            |&(convention, ty): &(&str, Ty)| matches!(convention, "@owned" | "@in").then(|| self.take(ty));
        let consumed: Vec<Option<Val>> = callee.parameters.iter().map(&mut consumed).collect();
        let floor = std::mem::replace(&mut self.floor, usize::MAX);
        let mut arguments = Vec::new();
        for (&(convention, ty), taken) in callee.parameters.iter().zip(consumed) {
            arguments.push(match (convention, taken) {
                ("@in", Some(value)) => self.slot_holding(value),
                (_, Some(value)) => value,
                ("@guaranteed", _) => self.view(ty),
                _ => self.exclusive_slot(ty, &arguments),
            });
        }
        self.floor = floor;
        arguments
    }

    fn exclusive_slot(&mut self, ty: Ty, in_use: &[Val]) -> Val {
        let slots = self.entries.iter().filter_map(|entry| match entry {
            Entry::Slot(slot, _) if slot.ty == ty && !in_use.contains(slot) => Some(*slot),
            _ => None,
        });
        self.random.pick_any(&slots.collect::<Vec<_>>()).unwrap_or_else(|| {
            let value = self.take(ty);
            let slot = self.slot_holding(value);
            self.entries.push(Entry::Slot(slot, true));
            slot
        })
    }

    pub fn call(&mut self, callee: &Signature) {
        let (convention, ty) = callee.result;
        let mut arguments = self.arguments(callee);
        let output = (convention == "@out").then(|| self.empty_slot(ty));
        arguments.splice(0..0, output);
        let call = format!("{:#}({}) : ${callee}", self.reference(callee), list(&arguments, false));
        let direct = if output.is_some() { VOID } else { ty };
        let result =
            if callee.throws { self.try_call(&call, direct) } else { define!(self, direct, "apply {call}") };
        self.entries.extend(output.map(|slot| Entry::Slot(slot, true)));
        self.entries.extend((direct != VOID).then_some(Entry::Owned(result)));
    }

    /// On an error, the caller passes it on if it can, and otherwise looks at it and returns.
    fn try_call(&mut self, call: &str, result: Ty) -> Val {
        let [normal, failed] = self.labels();
        emit!(self, "try_apply {call}, normal {normal}, error {failed}");
        let error = self.label_owning(&failed, Ty::Leaf);
        if self.signature.throws {
            self.throw(error);
        } else {
            let (entries, floor) = (self.entries.clone(), self.floor);
            self.floor = entries.len();
            self.observe(error);
            self.own(error);
            self.leave();
            (self.entries, self.floor) = (entries, floor);
        }
        self.label_owning(&normal, result)
    }

    /// The types of what a closure captures. Boxes are favoured, as they are in Swift.
    fn capture_types(&mut self) -> Vec<Ty> {
        let boxed = self.random.pick_any(&self.visible(|ty| matches!(ty, Ty::Box(_))));
        let others = self
            .random
            .pick_any(&self.visible(|_| true))
            .filter(|_| boxed.is_none() || self.random.one_in(2));
        boxed.into_iter().chain(others).map(|value| value.ty).collect()
    }

    fn closure_function(
        &mut self,
        parameters: Vec<(&'static str, Ty)>,
        statements: &[Statement],
    ) -> Signature {
        let callee = self.new_signature(parameters);
        Body::write_function(self.functions, &callee, self.random.next(), |body| body.statements(statements));
        callee
    }

    pub fn make_closure(&mut self, statements: &[Statement]) -> Val {
        let mut types = self.capture_types();
        // Taking a closure may make one, which must not go on for ever.
        types.retain(|ty| {
            !statements.is_empty()
                || !matches!(ty, Ty::Closure | Ty::Shell | Ty::Box(Ty::Closure | Ty::Shell))
        });
        let captures: Vec<Val> = types.iter().map(|&ty| self.take(ty)).collect();
        let callee =
            self.closure_function(types.into_iter().map(|ty| ("@guaranteed", ty)).collect(), statements);
        let function = self.reference(&callee);
        if captures.is_empty() && !self.has_ownership {
            return define!(
                self,
                Ty::Closure,
                "thin_to_thick_function {function:#} : ${callee} to ${}",
                Ty::Closure
            );
        }
        define!(
            self,
            Ty::Closure,
            "partial_apply [callee_guaranteed] {function:#}({}) : ${callee}",
            list(&captures, false)
        )
    }

    pub fn escaping_closure(&mut self, statements: &[Statement]) {
        let closure = self.make_closure(statements);
        self.own(closure);
        if !self.random.one_in(3) {
            emit!(self, "apply {closure:#}() : ${}", closure.ty);
        }
    }

    /// A closure on the stack, which borrows its captures and is called before and after some statements.
    pub fn stack_closure(&mut self, blocks: &[Vec<Statement>]) {
        let mut captures: Vec<Val> = self.capture_types().into_iter().map(|ty| self.view(ty)).collect();
        let slots = self
            .entries
            .iter()
            .filter_map(|entry| if let Entry::Slot(slot, _) = entry { Some(*slot) } else { None });
        captures.extend(self.random.pick_any(&slots.collect::<Vec<_>>()));
        let convention =
            |value: &Val| (if value.is_address { "@inout_aliasable" } else { "@guaranteed" }, value.ty);
        let callee = self.closure_function(captures.iter().map(convention).collect(), &blocks[0]);
        let (function, captures) = (self.reference(&callee), list(&captures, false));
        let closure = define!(
            self,
            NO_ESCAPE,
            "partial_apply [callee_guaranteed] [on_stack] {function:#}({captures}) : ${callee}"
        );
        let end = format!("{} {closure}", if self.has_ownership { "destroy_value" } else { "dealloc_stack" });
        self.scope(&[Entry::Cleanup(end)], |body| {
            emit!(body, "apply {closure:#}() : ${NO_ESCAPE}");
            body.statements(&blocks[1]);
            emit!(body, "apply {closure:#}() : ${NO_ESCAPE}");
        });
    }

    pub fn call_closure(&mut self) {
        let closure = self.view(Ty::Closure);
        if self.random.one_in(2) {
            return emit!(self, "apply {closure:#}() : ${}", closure.ty);
        }
        let lent = define!(self, NO_ESCAPE, "convert_escape_to_noescape {closure} to ${NO_ESCAPE}");
        emit!(self, "apply {lent:#}() : ${NO_ESCAPE}");
        if self.has_ownership {
            emit!(self, "destroy_value {lent}");
        }
    }
}
