//! Statements that branch. Most carry one owned value through their blocks.

use super::Statement;
use super::body::{Body, Entry};
use super::types::{FLAG, OPTIONAL_LEAF, OPTIONAL_NODE, Ty, Val};

impl Body<'_> {
    /// Runs statements in a scope that owns `input`, and gets a value of the same type out of it.
    fn transform(&mut self, input: Val, statements: &[Statement]) -> Val {
        self.scope(&[Entry::Owned(input)], |body| {
            body.statements(statements);
            body.take(input.ty)
        })
    }

    fn carried_value(&mut self) -> Val {
        let ty = self.any_type();
        self.take(ty)
    }

    /// Branches on the answer of a runtime function, starts the block for "yes", and returns the other's name.
    pub fn ask(&mut self, question: &str) -> String {
        let condition = self.runtime(question, &[], FLAG);
        self.split(condition)
    }

    /// Runs `inside` in a scope of its own, if the runtime says so.
    pub fn perhaps(&mut self, inside: impl FnOnce(&mut Self)) {
        let (skip, [join]) = (self.ask("decide"), self.labels());
        self.scope(&[], inside);
        self.jump(&join, &[]);
        self.label(&skip, &[]);
        self.jump(&join, &[]);
        self.label(&join, &[]);
    }

    fn split(&mut self, condition: Val) -> String {
        let [yes, no] = self.labels();
        emit!(self, "cond_br {condition:#}, {yes}, {no}");
        self.label(&yes, &[]);
        no
    }

    fn is_less(&mut self, left: Val, right: Val) -> Val {
        define!(self, FLAG, "builtin \"cmp_slt_Int64\"({left}, {right}) : $Builtin.Int1")
    }

    pub fn branch(&mut self, arms: &[Vec<Statement>]) {
        let (input, [join]) = (self.carried_value(), self.labels());
        let otherwise = if self.random.one_in(2) {
            self.ask("decide")
        } else {
            let (left, right) = (self.view(Ty::Int), self.view(Ty::Int));
            let condition = self.is_less(left, right);
            self.split(condition)
        };
        let first = self.transform(input, &arms[0]);
        self.jump(&join, &[first]);
        self.label(&otherwise, &[]);
        let second = self.transform(input, &arms[1]);
        self.jump(&join, &[second]);
        let output = self.label_owning(&join, input.ty);
        self.own(output);
    }

    /// Switches on an enum. `arm` gets the number of the case and what the block takes over, if anything.
    pub fn switch_on(
        &mut self,
        subject: Val,
        ownership: &str,
        mut arm: impl FnMut(&mut Self, usize, Option<Val>),
    ) {
        let mut cases: Vec<(String, Option<Ty>)> = subject
            .ty
            .cases()
            .into_iter()
            .map(|(case, payload)| (format!("case {case}:"), payload))
            .collect();
        // Swift 6.0 gives no argument to a default that stands for one empty case, and later versions do.
        let has_default = self.random.one_in(3) && !(self.has_ownership && cases.len() == 2);
        if has_default {
            cases.truncate(1);
            cases.push(("default".to_owned(), self.has_ownership.then_some(subject.ty)));
        }
        let [join, labels @ ..] = self.labels::<4>();
        let table: String =
            cases.iter().zip(&labels).map(|(case, label)| format!(", {} {label}", case.0)).collect();
        let forwarding =
            if self.has_ownership { format!(", forwarding: {ownership}") } else { String::new() };
        emit!(self, "switch_enum {subject}{table}{forwarding}");
        for (index, (case, label)) in cases.iter().zip(&labels).enumerate() {
            let payload = case.1.map(|ty| (self.fresh(ty), ownership));
            self.label(label, payload.as_slice());
            let is_default = has_default && index == 1;
            let rest = (is_default && ownership == "@owned").then_some(subject);
            arm(self, index, payload.map(|it| it.0).filter(|_| !is_default || rest.is_some()).or(rest));
            self.jump(&join, &[]);
        }
        self.label(&join, &[]);
    }

    pub fn switch(&mut self, arms: &[Vec<Statement>]) {
        let ty = self.random.pick(&[OPTIONAL_LEAF, OPTIONAL_NODE, Ty::Choice]);
        let subject = self.take(ty);
        self.switch_on(subject, "@owned", |body, index, payload| {
            let statements = arms.get(index).map_or(&[][..], Vec::as_slice);
            body.scope(payload.map(Entry::Owned).as_slice(), |body| body.statements(statements));
        });
    }

    /// Runs statements on a borrowed value, sometimes after a branch has carried the scope on.
    pub fn borrow_scope(&mut self, statements: &[Statement]) {
        let ty = self.any_type();
        let mut value = self.view(ty);
        if !self.has_ownership || ty.is_trivial() {
            return self.scope(&[], |body| body.statements(statements));
        }
        value = define!(self, ty, "begin_borrow {value}");
        if self.random.one_in(2) {
            self.observe(value);
            let [next] = self.labels();
            self.jump(&next, &[value]);
            value = self.fresh(ty);
            self.label(&next, &[(value, "@reborrow @guaranteed")]);
        }
        let entries = [Entry::Cleanup(format!("end_borrow {value}")), Entry::Lent(value)];
        self.scope(&entries, |body| body.statements(statements));
    }

    /// Passes a value and a borrow of it, perhaps a nested one too, through one branch.
    pub fn reborrow_with_owner(&mut self, statements: &[Statement]) {
        let (owner, [next]) = (self.carried_value(), self.labels());
        let mut passed = vec![owner];
        for index in (0..=self.random.below(2))
            .filter(|_| self.has_ownership && !owner.ty.is_trivial())
            .collect::<Vec<_>>()
        {
            passed.push(define!(self, owner.ty, "begin_borrow {}", passed[index]));
        }
        let looked_at = self.random.pick(&passed);
        self.observe(looked_at);
        self.jump(&next, &passed);
        let ownership = |index| if index == 0 { "@owned" } else { "@reborrow @guaranteed" };
        let phis: Vec<(Val, &str)> =
            (0..passed.len()).map(|index| (self.fresh(owner.ty), ownership(index))).collect();
        self.label(&next, &phis);
        self.own(phis[0].0);
        let scope = |&(phi, _): &(Val, &str)| [Entry::Cleanup(format!("end_borrow {phi}")), Entry::Lent(phi)];
        self.scope(&phis[1..].iter().flat_map(scope).collect::<Vec<_>>(), |body| body.statements(statements));
    }

    /// Picks one of two values, without a reference of its own, and runs statements on it.
    pub fn choose_borrowed(&mut self, statements: &[Statement]) {
        let ty = self.any_type();
        let (mut choices, [join]) = ([self.view(ty), self.view(ty)], self.labels());
        let mut entries = Vec::new();
        if self.has_ownership && !ty.is_trivial() {
            choices = choices.map(|value| define!(self, ty, "begin_borrow {value}"));
            entries.extend(choices.map(|scope| Entry::Cleanup(format!("end_borrow {scope}"))));
        }
        let otherwise = self.ask("decide");
        self.jump(&join, &choices[..1]);
        self.label(&otherwise, &[]);
        self.jump(&join, &choices[1..]);
        let chosen = self.fresh(ty);
        self.label(&join, &[(chosen, "@guaranteed")]);
        entries.push(Entry::Lent(chosen));
        self.scope(&entries, |body| body.statements(statements));
    }

    /// Without ownership, a `cond_br` may pass values, and its edges may be critical.
    pub fn one_armed_branch(&mut self, statements: &[Statement]) {
        if self.has_ownership {
            return self.branch(&[statements.to_vec(), Vec::new()]);
        }
        let (input, [arm, join]) = (self.carried_value(), self.labels());
        let condition = self.runtime("decide", &[], FLAG);
        emit!(self, "cond_br {condition:#}, {arm}, {join}({input})");
        self.label(&arm, &[]);
        let changed = self.transform(input, statements);
        self.jump(&join, &[changed]);
        let output = self.label_owning(&join, input.ty);
        self.own(output);
    }

    pub fn checked_cast(&mut self, statements: &[Statement]) {
        let (leaf, [yes, no, join]) = (self.take(Ty::Leaf), self.labels());
        emit!(self, "checked_cast_br Leaf in {leaf} to Twig, {yes}, {no}");
        let twig = self.label_owning(&yes, Ty::Other("Twig"));
        let same = define!(self, Ty::Leaf, "upcast {twig} to $Leaf");
        let changed = self.transform(same, statements);
        self.jump(&join, &[changed]);
        let refused = if self.has_ownership {
            self.label_owning(&no, Ty::Leaf)
        } else {
            self.label(&no, &[]);
            leaf
        };
        self.jump(&join, &[refused]);
        let output = self.label_owning(&join, Ty::Leaf);
        self.own(output);
    }

    pub fn open_loop(&mut self, statements: &[Statement]) {
        let (input, [header]) = (self.carried_value(), self.labels());
        self.jump(&header, &[input]);
        let carried = self.label_owning(&header, input.ty);
        let (exit, output) = if self.random.one_in(2) {
            let exit = self.ask("decide");
            let next = self.transform(carried, statements);
            self.jump(&header, &[next]);
            (exit, carried)
        } else {
            let next = self.transform(carried, statements);
            let exit = self.ask("decide");
            self.jump(&header, &[next]);
            (exit, next)
        };
        self.label(&exit, &[]);
        self.own(output);
    }

    /// A loop over a range. Now and then its counter stands still, so that it never ends.
    pub fn counted_loop(&mut self, statements: &[Statement]) {
        let input = if self.random.one_in(2) { self.literal(0) } else { self.carried_value() };
        let [header] = self.labels();
        let (rounds, step) = (self.random.below(4), usize::from(!self.random.one_in(5)));
        let (start, bound, step) = (self.literal(0), self.literal(rounds), self.literal(step));
        self.jump(&header, &[start, input]);
        let (counter, carried) = (self.fresh(Ty::Int), self.fresh(input.ty));
        self.label(&header, &[(counter, ""), (carried, "@owned")]);
        let goes_on = self.is_less(counter, bound);
        let exit = self.split(goes_on);
        let next = self.scope(&[Entry::Lent(counter)], |body| body.transform(carried, statements));
        let stepped = define!(self, Ty::Int, "builtin \"add_Int64\"({counter}, {step}) : $Builtin.Int64");
        self.jump(&header, &[stepped, next]);
        self.label(&exit, &[]);
        self.own(carried);
    }

    /// Two blocks that branch to each other, either of which can be entered first.
    pub fn irreducible_loop(&mut self, halves: &[Vec<Statement>]) {
        let (input, [first, second, exit]) = (self.carried_value(), self.labels());
        self.fork(input, &first, &second);
        for (own, other, statements) in [(&first, &second, &halves[0]), (&second, &first, &halves[1])] {
            let carried = self.label_owning(own, input.ty);
            let next = self.transform(carried, statements);
            self.fork(next, other, &exit);
        }
        let output = self.label_owning(&exit, input.ty);
        self.own(output);
    }

    fn fork(&mut self, value: Val, yes: &str, no: &str) {
        let otherwise = self.ask("decide");
        self.jump(yes, &[value]);
        self.label(&otherwise, &[]);
        self.jump(no, &[value]);
    }

    /// A path that stops or spins, and cleans nothing up.
    pub fn dead_end(&mut self, statements: &[Statement]) {
        let onward = self.ask("rarely");
        let (entries, floor) = (self.entries.clone(), self.floor);
        self.floor = entries.len();
        self.statements(statements);
        if self.random.one_in(3) {
            let [spin] = self.labels();
            self.jump(&spin, &[]);
            self.label(&spin, &[]);
            self.jump(&spin, &[]);
        } else {
            self.runtime("fatal", &[], Ty::Other("Never"));
            emit!(self, "unreachable");
        }
        (self.entries, self.floor) = (entries, floor);
        self.label(&onward, &[]);
    }

    /// Returns or throws from the middle of all open scopes.
    pub fn early_exit(&mut self) {
        let onward = self.ask("decide");
        let (entries, floor) = (self.entries.clone(), self.floor);
        self.floor = entries.len();
        if self.signature.throws && self.random.one_in(2) {
            let error = self.take(Ty::Leaf);
            self.throw(error);
        } else {
            self.leave();
        }
        (self.entries, self.floor) = (entries, floor);
        self.label(&onward, &[]);
    }
}
