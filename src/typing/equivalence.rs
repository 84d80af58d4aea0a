//! Which type parameters a generic signature makes equal, and what it requires of them.
//!
//! `T.Iterator.Element` and `T.Element` are one class of a union-find structure, whose members are again
//! classes. Protocols recurse, so a class takes on its protocols' requirements only once it is looked at.

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::ModuleTypes;
use super::definition::protocol_self;
use super::generics::Traits;
use crate::ir::Symbol;
use crate::ir::types::{DeclKind, Requirement, Signature, Type, TypeKind};

/// Bounds the work on protocols whose requirements never settle.
const MAX_CLASSES: usize = 20_000;

type ClassId = usize;

#[derive(Clone, Default)]
struct Class {
    merged_into: Option<ClassId>,
    members: Vec<(Symbol, ClassId)>,
    /// The protocols whose requirements have been added.
    protocols: FxHashSet<Type>,
    /// The constraints whose requirements have not.
    pending: Vec<Type>,
    concrete: Option<Type>,
    traits: Traits,
}

/// The equivalence classes of one signature.
#[derive(Clone, Default)]
pub(super) struct Classes {
    classes: Vec<Class>,
    /// The signature's parameters come first, each at the position of the class that it began in.
    roots: IndexMap<Type, ClassId, FxBuildHasher>,
    parameter_count: usize,
}

/// What a type parameter comes down to.
pub(super) enum Reduced {
    /// A type that may still mention unreduced parameters.
    Concrete(Type),
    /// The shortest and then alphabetically first of the parameters equal to it.
    Abstract(Type, Traits),
}

/// The protocol's `Self` that requirements are being added for: its class, and a type in that class.
type Subject = Option<(ClassId, Type)>;

impl Classes {
    pub fn new(module: &ModuleTypes, signature: Option<&Signature>) -> Self {
        let mut this = Self::default();
        let Some(signature) = signature else { return this };
        for param in signature.params() {
            this.root(param);
        }
        this.parameter_count = this.roots.len();
        for requirement in &signature.requirements {
            this.require(module, *requirement, None);
        }
        // The first round may find concrete types, whose members the second passes on.
        for _ in 0..2 {
            let sides = signature.requirements.iter().flat_map(|it| <[Type; 2]>::from(it.sides()));
            for ty in signature.params().chain(sides.map(without_repeat)).filter(|ty| ty.is_abstract()) {
                this.visit(module, ty);
            }
        }
        this
    }

    fn find(&self, mut class: ClassId) -> ClassId {
        while let Some(next) = self.classes[class].merged_into {
            class = next;
        }
        class
    }

    fn add_class(&mut self) -> ClassId {
        self.classes.push(Class::default());
        self.classes.len() - 1
    }

    fn root(&mut self, ty: Type) -> ClassId {
        if let Some(class) = self.roots.get(&ty) {
            return self.find(*class);
        }
        let class = self.add_class();
        self.roots.insert(ty, class);
        class
    }

    fn member(&mut self, base: ClassId, name: Symbol) -> ClassId {
        let base = self.find(base);
        match self.classes[base].members.binary_search_by_key(&name, |(name, _)| *name) {
            Ok(found) => self.find(self.classes[base].members[found].1),
            Err(position) => {
                let class = self.add_class();
                self.classes[base].members.insert(position, (name, class));
                class
            }
        }
    }

    fn class_of(&mut self, ty: Type, subject: Subject) -> ClassId {
        let (root, names) = split_members(ty);
        let start = match subject {
            Some((class, _)) if root == protocol_self() => self.find(class),
            _ => self.root(root),
        };
        names.into_iter().fold(start, |class, name| self.member(class, name))
    }

    fn require(&mut self, module: &ModuleTypes, requirement: Requirement, subject: Subject) {
        let (left, right) = requirement.sides();
        let (left, right) = (without_repeat(left), without_repeat(right));
        let (left, right) = if left.is_abstract() { (left, right) } else { (right, left) };
        if !left.is_abstract() {
            return;
        }
        let class = self.class_of(left, subject);
        let outside = |ty| subject.map_or(ty, |(_, it)| replace_self(ty, it));
        match requirement {
            Requirement::Conforms(..) => self.classes[class].pending.push(outside(right)),
            Requirement::Same(..) if right.is_abstract() => {
                let other = self.class_of(right, subject);
                self.merge(class, other);
            }
            Requirement::Same(..) => match self.classes[class].concrete {
                Some(known) => self.unify(module, known, outside(right)),
                None => self.classes[class].concrete = Some(outside(right)),
            },
        }
    }

    /// Makes the arguments of two concrete types equal.
    fn unify(&mut self, module: &ModuleTypes, left: Type, right: Type) {
        if let (Some(left), Some(right)) = (left.as_nominal(), right.as_nominal()) {
            for (left, right) in left.args.iter().zip(&right.args) {
                if left.is_abstract() && right.is_abstract() {
                    self.require(module, Requirement::Same(*left, *right), None);
                }
            }
        }
    }

    fn merge(&mut self, first: ClassId, second: ClassId) {
        let mut pairs = vec![(first, second)];
        while let Some((first, second)) = pairs.pop() {
            let (first, second) = (self.find(first), self.find(second));
            if first == second {
                continue;
            }
            let (kept, gone) = (first.min(second), first.max(second));
            let gone = std::mem::replace(
                &mut self.classes[gone],
                Class { merged_into: Some(kept), ..Class::default() },
            );
            let kept = &mut self.classes[kept];
            kept.protocols.extend(gone.protocols);
            kept.pending.extend(gone.pending);
            kept.concrete = kept.concrete.or(gone.concrete);
            kept.traits.absorb(gone.traits);
            for (name, member) in gone.members {
                match kept.members.binary_search_by_key(&name, |(name, _)| *name) {
                    Ok(found) => pairs.push((kept.members[found].1, member)),
                    Err(position) => kept.members.insert(position, (name, member)),
                }
            }
        }
    }

    /// Adds all that follows from the constraints on `class`, to which `ty` belongs.
    fn expand(&mut self, module: &ModuleTypes, class: ClassId, ty: Type) {
        while let class = self.find(class)
            && let Some(constraint) = self.classes[class].pending.pop()
        {
            if self.classes.len() > MAX_CLASSES {
                self.classes[class].traits.is_incomplete = true;
            } else if self.classes[class].protocols.insert(constraint) {
                self.constrain(module, class, ty, constraint);
            }
        }
        let Class { concrete, traits, members, .. } = &self.classes[self.find(class)];
        if let Some(concrete) = concrete.or(traits.superclass) {
            for (name, _) in members.clone() {
                if let Some(witness) = module.global().associated_type(concrete, name) {
                    self.require(
                        module,
                        Requirement::Same(TypeKind::Member { base: ty, name }.into(), witness),
                        None,
                    );
                }
            }
        }
    }

    fn constrain(&mut self, module: &ModuleTypes, class: ClassId, ty: Type, constraint: Type) {
        let Class { pending, traits, .. } = &mut self.classes[class];
        if let TypeKind::Composition(members) = constraint.kind() {
            return pending.extend(members);
        }
        let protocol = module.definition(constraint).filter(|it| it.kind() == DeclKind::Protocol);
        let Some(protocol) = protocol else { return traits.add(constraint) };
        traits.add_protocol(protocol);
        let TypeKind::Signature(signature) = protocol.signature(module).kind() else { return };
        for requirement in &signature.requirements {
            // A protocol that allows noncopyable types does not stop a parameter from being copyable.
            let (subject, bound) = requirement.sides();
            if subject != protocol_self() || !matches!(bound.kind(), TypeKind::Inverse(_)) {
                self.require(module, *requirement, Some((class, ty)));
            }
        }
        let args = constraint.as_nominal().into_iter().flat_map(|nominal| &nominal.args);
        for (primary, arg) in protocol.decl.signature.params().zip(args) {
            if let TypeKind::Named { name, .. } = *primary.kind() {
                self.require(
                    module,
                    Requirement::Same(TypeKind::Member { base: ty, name }.into(), *arg),
                    None,
                );
            }
        }
    }

    /// Expands every class on the way to `ty`. Also tells whether all their constraints were known.
    fn visit(&mut self, module: &ModuleTypes, ty: Type) -> (ClassId, bool) {
        let (mut prefix, names) = split_members(ty);
        let mut class = self.root(prefix);
        let mut is_certain = true;
        for name in names {
            let member = self.member(class, name);
            self.expand(module, class, prefix);
            is_certain &= !self.classes[self.find(class)].traits.is_incomplete;
            (class, prefix) = (member, TypeKind::Member { base: prefix, name }.into());
        }
        self.expand(module, class, prefix);
        (self.find(class), is_certain)
    }

    /// Whether `ty` is one of the signature's generic parameters.
    pub fn has_parameter(&self, ty: Type) -> bool {
        self.roots.get_index_of(&ty).is_some_and(|position| position < self.parameter_count)
    }

    /// Reduces a type parameter. `constraint` is on its root, if that is not the signature's.
    pub fn reduce(&self, module: &ModuleTypes, ty: Type, constraint: Option<Type>) -> Option<Reduced> {
        self.settled_parameter(ty).or_else(|| self.clone().expand_and_reduce(module, ty, constraint))
    }

    /// What a generic parameter comes down to, if there is nothing to expand in its class.
    fn settled_parameter(&self, ty: Type) -> Option<Reduced> {
        let class = self.find(*self.roots.get(&ty).filter(|_| self.has_parameter(ty))?);
        let Class { pending, concrete, traits, .. } = &self.classes[class];
        // Merging keeps the older class, which is that of the first parameter.
        let (anchor, _) = self.roots.get_index(class)?;
        (pending.is_empty() && concrete.or(traits.superclass).is_none())
            .then_some(Reduced::Abstract(*anchor, *traits))
    }

    fn expand_and_reduce(
        mut self,
        module: &ModuleTypes,
        ty: Type,
        constraint: Option<Type>,
    ) -> Option<Reduced> {
        let (root, names) = split_members(ty);
        let root = self.root(root);
        self.classes[root].pending.extend(constraint);
        let (class, is_certain) = self.visit(module, ty);
        if let Some(concrete) = self.classes[class].concrete {
            return Some(Reduced::Concrete(concrete));
        }
        let anchor = self.anchor(class)?;
        // The protocols on the way to the anchor may say more about it.
        let (class, _) = self.visit(module, anchor);
        let Class { concrete, mut traits, .. } = self.classes[class];
        traits.is_incomplete |= !is_certain;
        let is_settled = is_certain || names.len() < 2 || anchor != ty;
        is_settled.then(|| concrete.map_or(Reduced::Abstract(anchor, traits), Reduced::Concrete))
    }

    /// The first type to reach `target` in breadth-first order.
    fn anchor(&self, target: ClassId) -> Option<Type> {
        let mut paths: Vec<Option<(Option<ClassId>, Symbol)>> = vec![None; self.classes.len()];
        let mut root_of = vec![None; self.classes.len()];
        let mut queue = VecDeque::new();
        for (root, class) in &self.roots {
            let class = self.find(*class);
            if root_of[class].is_none() {
                root_of[class] = Some(*root);
                queue.push_back(class);
            }
        }
        while let Some(class) = queue.pop_front().filter(|class| *class != target) {
            for (name, member) in &self.classes[class].members {
                let member = self.find(*member);
                if root_of[member].is_none() {
                    (root_of[member], paths[member]) = (root_of[class], Some((Some(class), *name)));
                    queue.push_back(member);
                }
            }
        }
        let steps: Vec<_> = std::iter::successors(paths[target], |(from, _)| paths[(*from)?]).collect();
        Some(
            steps
                .iter()
                .rev()
                .fold(root_of[target]?, |base, (_, name)| TypeKind::Member { base, name: *name }.into()),
        )
    }
}

/// `T` and `[A, B]`, for `T.A.B`.
pub(super) fn split_members(mut ty: Type) -> (Type, Vec<Symbol>) {
    let mut names = Vec::new();
    while let TypeKind::Member { base, name } = ty.kind() {
        names.push(*name);
        ty = *base;
    }
    names.reverse();
    (ty, names)
}

fn without_repeat(ty: Type) -> Type {
    if let TypeKind::Expansion(pattern) = ty.kind() { *pattern } else { ty }
}

fn replace_self(ty: Type, subject: Type) -> Type {
    ty.replacing(&[(protocol_self(), subject)])
}
