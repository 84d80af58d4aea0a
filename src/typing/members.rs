//! The fields, cases and superclasses of a type, with its generic arguments substituted.

use super::context::Environment;
use super::definition::{Definition, member_path};
use super::evidence::needs_backticks;
use super::recursion::acyclic;
use super::resolve::Resolver;
use super::substitute::bind;
use super::target::Variation;
use super::{FunctionTypes, ModuleTypes};
use crate::ir::Symbol;
use crate::ir::types::{
    BoxField, BoxType, CaseDecl, DeclKind, FieldDecl, GenericParam, MAX_TYPE_DEPTH, Modifiers, Origin,
    Requirement, Signature, Type, TypeKind,
};
use crate::sym;

/// A stored property, a tuple element or the field of a box.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Field {
    /// Its name; for a tuple or a box, its index in digits.
    pub name: Symbol,
    /// Its position. A class counts its superclasses' fields first.
    pub index: usize,
    /// Its lowered object type.
    pub ty: Type,
    /// Whether it is declared with `let`.
    pub is_let: bool,
    /// How an instruction names it, without the `#`: `Outer.Inner.name`. `None` in a tuple or a box.
    pub reference: Option<Symbol>,
}

/// A case of an enum.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Case {
    /// Its name.
    pub name: Symbol,
    /// Its position.
    pub index: usize,
    /// The lowered type of its payload, which is a box if the case is indirect.
    pub payload: Option<Type>,
    /// How an instruction names it, without the `#` and the `!enumelt`: `Optional.some`.
    pub reference: Symbol,
}

/// What the declaration of a class says.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ClassFacts {
    /// It can have no subclass.
    pub is_final: bool,
    /// Other modules can subclass it.
    pub is_open: bool,
    /// It is an actor.
    pub is_actor: bool,
    /// Its superclass, or the unknown name that might be one.
    pub superclass: Option<Type>,
    /// Whether it or a superclass may run its `deinit` on an executor; `None` if a superclass is unknown.
    pub isolated_deinit: Option<bool>,
    /// Whether it or a superclass is an Objective-C class; `None` if a superclass is unknown.
    pub objc: Option<bool>,
    /// Another module declares it and hides its size.
    pub is_resilient: bool,
    /// The module being read declares it.
    pub is_own: bool,
}

impl ModuleTypes {
    /// The formal type of a field, in terms of the declaration's parameters.
    fn declared_field(&self, definition: &Definition, field: &FieldDecl) -> Option<Type> {
        let ty = match field.ty {
            Some(parsed) => self.declared_member(definition, parsed)?,
            None if self.own.has_failable_init() => return None,
            None => self.declared_member(definition, Type::named(field.constructor?)).filter(|ty| {
                ty.as_nominal().is_some_and(|it| it.origin == Origin::Own && it.args.is_empty())
            })?,
        };
        if definition.origin == Origin::Library && definition.decl.modifiers.has("@_wordSized") {
            return Some(Type::builtin(&format!("Int{}", self.word_bits())));
        }
        let storage = match &field.modifiers {
            _ if matches!(ty.kind(), TypeKind::Attributed { .. }) => return Some(ty),
            modifiers if modifiers.has("weak") => sym!("@sil_weak"),
            modifiers if modifiers.has_exactly("unowned(unsafe)") => sym!("@sil_unmanaged"),
            modifiers if modifiers.has("unowned") => sym!("@sil_unowned"),
            _ => return Some(ty),
        };
        Some(ty.attributed(storage))
    }

    fn declared_member(&self, definition: &Definition, parsed: Type) -> Option<Type> {
        *self.declared_members.get_or((definition.self_type, parsed), || {
            if definition.is_ambiguous(self, parsed) {
                return None;
            }
            let resolved = Resolver::in_declaration(self, definition).formal(parsed)?;
            self.within(definition).reduce_inside(resolved)
        })
    }

    /// How instructions name a field. The file's own spelling comes first, as passes compare spellings.
    fn field_reference(&self, definition: &Definition, name: Symbol) -> Symbol {
        let bare = member_path(definition.path, name);
        if needs_backticks(&name) && !self.evidence.has_unescaped(bare) {
            Symbol::new(&format!("{}.`{name}`", definition.path))
        } else {
            bare
        }
    }

    /// The view from inside a declaration.
    fn within(&self, definition: &Definition) -> FunctionTypes<'_> {
        let generics = (!definition.params.is_empty()).then(|| definition.signature(self));
        self.in_environment(Environment { generics, is_inlinable: true })
    }

    /// Whether the declared fields and cases are all there are, on this target.
    fn lists_members(&self, definition: &Definition) -> bool {
        definition.decl.is_complete && self.variation(&definition.decl).is_none()
    }
}

impl<'a> FunctionTypes<'a> {
    /// The formal types stored inline in a struct or an enum. Those of another target are as trivial and loadable.
    pub(super) fn stored_types(self, ty: Type, definition: &Definition) -> Option<Vec<Type>> {
        let (module, bindings) = (self.module, definition.bindings(ty));
        let fields = definition.decl.fields.iter().map(|field| module.declared_field(definition, field));
        let payloads = definition.decl.cases.iter().filter_map(|case| match case.payload? {
            _ if case.is_indirect => Some(Some(Type::builtin("NativeObject"))),
            payload => Some(module.declared_member(definition, payload)),
        });
        let unknown = || Type::named(sym!("_"));
        let part = |declared: Option<Type>| match declared {
            // A type that grows without end is as good as one that contains itself.
            Some(declared) if declared.has_archetype() && declared.depth() + ty.depth() > MAX_TYPE_DEPTH => {
                ty
            }
            _ => declared.and_then(|it| self.substitute(it, &bindings)).unwrap_or_else(unknown),
        };
        definition.decl.is_complete.then(|| fields.chain(payloads).map(part).collect())
    }

    /// The lowered type of a member of `owner` that is declared as `declared`.
    fn member_type(self, owner: Type, definition: &Definition, declared: Type) -> Option<Type> {
        let actual = self.substitute(declared, &definition.bindings(owner))?;
        if actual.needs_lowering() {
            self.lower_like(self.module.within(definition), declared, actual)
        } else {
            Some(actual)
        }
    }

    fn declared_field(
        self,
        owner: Type,
        definition: &Definition,
        index: usize,
        field: &FieldDecl,
    ) -> Option<Field> {
        let ty = self.member_type(owner, definition, self.module.declared_field(definition, field)?)?;
        let reference = Some(self.module.field_reference(definition, field.name));
        Some(Field { name: field.name, index, ty, is_let: field.is_let, reference })
    }

    /// All the fields of a struct, tuple, box or class (with inherited ones), or of the address of one.
    /// `None` if it is something else, or if any field is unknown or hidden.
    pub fn fields(self, ty: Type) -> Option<&'a [Field]> {
        let ty = ty.unwrapped();
        self.module
            .fields
            .get_or(self.key(ty), || {
                let numbered = |index: usize, ty, is_let| Field {
                    name: Symbol::new(&index.to_string()),
                    index,
                    ty,
                    is_let,
                    reference: None,
                };
                match ty.kind() {
                    TypeKind::Tuple(elements)
                        if elements.iter().any(|it| matches!(it.ty.kind(), TypeKind::Expansion(_))) =>
                    {
                        None
                    }
                    TypeKind::Tuple(elements) => Some(
                        elements
                            .iter()
                            .enumerate()
                            .map(|(index, it)| numbered(index, it.ty, false))
                            .collect(),
                    ),
                    TypeKind::Box(layout) => {
                        let bindings = bind(&layout.signature, &layout.args)?;
                        let field = |(index, it): (usize, &BoxField)| {
                            Some(numbered(index, self.substitute_lowered(it.ty, &bindings)?, !it.is_mutable))
                        };
                        layout.fields.iter().enumerate().map(field).collect()
                    }
                    _ => self.nominal_fields(ty).map(Box::from),
                }
            })
            .as_deref()
    }

    /// The position among the [`fields`](Self::fields) of a struct of the one called `name`.
    pub(crate) fn struct_field_index(self, ty: Type, name: Symbol) -> Option<usize> {
        let index = self.module.definition(ty.unwrapped())?.position(name)?;
        (self.fields(ty)?.get(index)?.name == name).then_some(index)
    }

    fn nominal_fields(self, ty: Type) -> Option<Vec<Field>> {
        let mut fields = Vec::new();
        for owner in self.with_superclasses(ty).collect::<Vec<_>>().into_iter().rev() {
            let definition = self.module.definition(owner)?;
            let has_fields = definition.is_class() || definition.kind() == DeclKind::Struct;
            let is_raw = definition.decl.modifiers.has("@_rawLayout");
            if !has_fields
                || is_raw
                || self.is_opaque_here(definition)
                || !self.module.lists_members(definition)
            {
                return None;
            }
            for field in &definition.decl.fields {
                fields.push(self.declared_field(owner, definition, fields.len(), field)?);
            }
        }
        Some(fields)
    }

    /// The lowered type of the stored property `name`, which may be known when other fields are not.
    pub fn field_type(self, ty: Type, name: Symbol) -> Option<Type> {
        let ty = ty.unwrapped();
        *self.module.member_types.get_or((self.key(ty), name), || {
            let ty = if ty.is_abstract() { self.reduce_with_traits(ty)?.1.superclass? } else { ty };
            self.with_superclasses(ty).find_map(|owner| {
                let definition = self.module.definition(owner)?;
                let field = definition.field_named(name)?;
                if self.module.variation(&definition.decl) == Some(Variation::Replaced) {
                    return Some(None);
                }
                Some(
                    self.module
                        .declared_field(definition, field)
                        .and_then(|it| self.member_type(owner, definition, it)),
                )
            })?
        })
    }

    /// The lowered type of the one field of a box.
    pub fn boxed_type(self, ty: Type) -> Option<Type> {
        if let [only] = self.fields(ty).filter(|_| ty.unwrapped().as_box().is_some())?[..] {
            Some(only.ty)
        } else {
            None
        }
    }

    /// All the cases of an enum or the address of one. `None` if any is unknown, or more may be added.
    pub fn cases(self, ty: Type) -> Option<&'a [Case]> {
        let ty = ty.unwrapped();
        self.module
            .cases
            .get_or(self.key(ty), || {
                let definition = self.module.definition(ty)?;
                if definition.kind() != DeclKind::Enum
                    || self.is_opaque_here(definition)
                    || !self.module.lists_members(definition)
                {
                    return None;
                }
                let case = |(index, case): (usize, &CaseDecl)| {
                    let payload = if case.payload.is_some() {
                        Some(self.declared_payload(ty, definition, case)?)
                    } else {
                        None
                    };
                    let reference = member_path(definition.path, case.name);
                    Some(Case { name: case.name, index, payload, reference })
                };
                definition.decl.cases.iter().enumerate().map(case).collect()
            })
            .as_deref()
    }

    /// The lowered type of the payload of the case `name`.
    pub fn payload_type(self, ty: Type, name: Symbol) -> Option<Type> {
        let ty = ty.unwrapped();
        if let Some(payload) = ty.optional_payload().filter(|_| name == sym!("some")) {
            return Some(payload);
        }
        *self.module.member_types.get_or((self.key(ty.address()), name), || {
            let definition = self.module.definition(ty)?;
            self.declared_payload(ty, definition, definition.case_named(name)?)
        })
    }

    fn declared_payload(self, ty: Type, definition: &Definition, case: &CaseDecl) -> Option<Type> {
        if let Some(payload) = ty.optional_payload().filter(|_| case.name == sym!("some")) {
            return Some(payload);
        }
        let declared = self.module.declared_member(definition, case.payload?)?;
        if case.is_indirect {
            self.payload_box(ty, definition, declared)
        } else {
            self.member_type(ty, definition, declared)
        }
    }

    /// The box of an indirect case, whose layout is generic over the enum's own signature.
    fn payload_box(self, ty: Type, definition: &Definition, declared: Type) -> Option<Type> {
        let TypeKind::Signature(declared_signature) = definition.signature(self.module).kind() else {
            return None;
        };
        let mut positional = Vec::new();
        let mut signature = Signature::default();
        for (depth, level) in (0..).zip(&declared_signature.levels) {
            let param = |index| Type::new(TypeKind::Param(GenericParam { depth, index, is_pack: false }));
            signature.levels.push((0..).zip(level).map(|(index, _)| param(index)).collect());
            positional.extend((0..).zip(level).map(|(index, archetype)| (*archetype, param(index))));
        }
        let rename = |it: &Requirement| {
            it.with_sides(it.sides().0.replacing(&positional), it.sides().1.replacing(&positional))
        };
        signature.requirements = declared_signature.requirements.iter().map(rename).collect();
        let field = self.module.within(definition).lower(declared)?.replacing(&positional);
        let bindings = definition.bindings(ty);
        let args = declared_signature.params().map(|param| param.replacing(&bindings)).collect();
        Some(
            TypeKind::Box(Box::new(BoxType {
                signature,
                fields: vec![BoxField { is_mutable: true, ty: field }],
                args,
            }))
            .into(),
        )
    }

    /// The superclass of a class, or the unknown name that might be one.
    pub fn superclass(self, class: Type) -> Option<Type> {
        let definition = self.module.definition(class).filter(|it| it.is_class())?;
        let first = *definition.decl.inherits.first()?;
        let declared = *self.module.declared_types.get_or((definition.self_type, sym!(":")), || {
            acyclic(definition.path, sym!(":"), || {
                Resolver::in_declaration(self.module, definition).constraint(first)
            })
        });
        let Some(declared) = declared else { return Some(Type::named(sym!("_"))) };
        // It may be written as a part of a composition, as in `Base & Proto`.
        let members = if let TypeKind::Composition(all) = declared.kind() { &all[..] } else { &[declared] };
        let is_class = |ty: &&Type| self.module.definition(**ty).is_some_and(|it| it.is_class());
        let unknown = || members.iter().find(|ty| matches!(ty.kind(), TypeKind::Named { .. }));
        let superclass = *members.iter().find(is_class).or_else(unknown)?;
        Some(self.substitute(superclass, &definition.bindings(class)).unwrap_or(first))
    }

    /// A type, and then its superclasses. A cycle of classes ends in an unknown name.
    pub fn with_superclasses(self, class: Type) -> impl Iterator<Item = Type> {
        const MAX_SUPERCLASSES: usize = 1000;
        let class = class.unwrapped();
        let chain = std::iter::successors(Some(class.under("@dynamic_self").unwrap_or(class)), move |it| {
            self.superclass(*it)
        });
        let cut = |(depth, class)| if depth < MAX_SUPERCLASSES { class } else { Type::named(sym!("_")) };
        chain.take(MAX_SUPERCLASSES + 1).enumerate().map(cut)
    }

    /// What is declared about a class or an actor.
    pub fn class_facts(self, class: Type) -> Option<ClassFacts> {
        *self.module.class_facts.get_or(self.key(class), || self.find_class_facts(class))
    }

    fn find_class_facts(self, class: Type) -> Option<ClassFacts> {
        let chain: Vec<_> = self.with_superclasses(class).map(|it| self.module.definition(it)).collect();
        let definition = chain.first()?.as_ref().filter(|it| it.is_class())?;
        let any = |test: &dyn Fn(&Definition) -> bool| {
            let holds = chain.iter().flatten().any(|it| test(it));
            (holds || chain.iter().all(Option::is_some)).then_some(holds)
        };
        let is_isolation = |it: &Symbol| {
            *it == "isolated" || it.strip_prefix('@').is_some_and(|it| it.starts_with(char::is_uppercase))
        };
        let is_actor = definition.kind() == DeclKind::Actor;
        Some(ClassFacts {
            is_final: is_actor || definition.decl.modifiers.has("final"),
            is_open: definition.decl.modifiers.has("open"),
            is_actor,
            superclass: self.with_superclasses(class).nth(1),
            isolated_deinit: any(&|it| {
                it.decl.deinit.iter().flat_map(|modifiers| modifiers.0).any(is_isolation)
            }),
            objc: any(&|it| it.decl.modifiers.has("@objc") || it.decl.modifiers.has("@objcMembers")),
            is_resilient: chain.iter().flatten().any(|it| self.is_opaque_here(it)),
            is_own: definition.origin == Origin::Own,
        })
    }

    /// The attributes and modifiers that a type is declared with.
    pub fn declaration_modifiers(self, ty: Type) -> Option<Modifiers> {
        Some(self.module.definition(ty.unwrapped())?.decl.modifiers)
    }

    /// The keyword that a type is declared with.
    pub fn declaration_kind(self, ty: Type) -> Option<DeclKind> {
        Some(self.module.definition(ty.unwrapped())?.kind())
    }
}
