//! Resolves the types that bind generic parameters: functions, boxes and signatures.

use smallvec::SmallVec;

use super::{Position, Resolver};
use crate::ir::Symbol;
use crate::ir::types::{
    Attributes, BoxField, BoxType, Element, FormalFunction, FunctionType, GenericParam, Parameter, Pattern,
    Requirement, Signature, Type, TypeKind, map_all,
};
use crate::sym;
use crate::typing::definition::parameter_name;

/// How the parameters of a signature are represented.
#[derive(Clone, Copy, PartialEq)]
pub enum Naming {
    /// By position, so that types that differ only in these names are equal.
    Positional,
    /// As archetypes, under their written names.
    Written,
}

impl Resolver<'_> {
    /// A function's signature as its body sees it.
    pub fn open_signature(&mut self, parsed: &Signature) -> Option<Type> {
        Some(TypeKind::Signature(self.bind(parsed, Naming::Written)?).into())
    }

    /// The same, leaving the scope as it was.
    pub fn open_signature_in_place(&mut self, parsed: &Signature) -> Option<Signature> {
        self.scoped(|this| this.bind(parsed, Naming::Written))
    }

    fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.bindings.scope();
        let result = work(self);
        self.bindings.return_to(outer);
        result
    }

    /// Brings the parameters of a signature into scope.
    fn bind(&mut self, parsed: &Signature, naming: Naming) -> Option<Signature> {
        let mut levels = Vec::with_capacity(parsed.levels.len());
        for (depth, written) in (0..).zip(&parsed.levels) {
            let mut level = Vec::with_capacity(written.len());
            for (index, written) in (0..).zip(written) {
                let (name, is_pack) = parameter_name(*written)?;
                let param = Type::new(match naming {
                    Naming::Positional => TypeKind::Param(GenericParam { depth, index, is_pack }),
                    Naming::Written => TypeKind::Archetype { name, is_pack },
                });
                self.bindings.add(name, param);
                level.push(if written.under("let").is_some() {
                    param.attributed(sym!("let"))
                } else {
                    param
                });
            }
            levels.push(level);
        }
        let reduces = std::mem::replace(&mut self.reduces, false);
        let requirements = map_all(&parsed.requirements, |it| self.requirement(*it));
        self.reduces = reduces;
        Some(Signature { levels, requirements: requirements? })
    }

    pub fn requirement(&mut self, parsed: Requirement) -> Option<Requirement> {
        Some(match parsed {
            Requirement::Conforms(subject, bound) => {
                Requirement::Conforms(self.formal(subject)?, self.constraint(bound)?)
            }
            Requirement::Same(left, right) => Requirement::Same(self.formal(left)?, self.formal(right)?),
        })
    }

    pub fn box_type(&mut self, parsed: &BoxType) -> Option<Type> {
        let args = self.formals(&parsed.args)?;
        self.scoped(|this| {
            let signature = this.bind(&parsed.signature, Naming::Positional)?;
            let field = |it: &BoxField| Some(BoxField { ty: this.resolve(it.ty, Position::Lowered)?, ..*it });
            let fields = map_all(&parsed.fields, field)?;
            Some(TypeKind::Box(Box::new(BoxType { signature, fields, args })).into())
        })
    }

    pub fn function(&mut self, parsed: &FormalFunction, position: Position) -> Option<Type> {
        let is_lowered = parsed.attributes.iter().any(|attribute| attribute.starts_with("@callee_"));
        if is_lowered || (position == Position::Lowered && !parsed.throws && !parsed.is_async) {
            self.lowered_function(parsed, Naming::Positional).map(Type::from)
        } else {
            self.scoped(|this| this.formal_function(parsed, position))
        }
    }

    fn formal_function(&mut self, parsed: &FormalFunction, position: Position) -> Option<Type> {
        let signature = self.bind(&parsed.signature, Naming::Positional)?;
        let param =
            |it: &Element| Some(Element { label: None, ty: self.resolve(it.ty, Position::Parameter)? });
        let params = map_all(&parsed.params, param)?;
        let attributes = (parsed.attributes).without(|it| {
            it == "@convention(swift)" || (it == "@escaping" && position != Position::Parameter)
        });
        let thrown = parsed.thrown.map_or(Some(None), |thrown| self.formal(thrown).map(Some))?;
        let result = self.formal(parsed.result)?;
        let pattern = parsed.pattern.clone();
        let function = FormalFunction { attributes, signature, pattern, params, thrown, result, ..*parsed };
        Some(self.types.with_plain_throws(function).into())
    }

    pub fn lowered_function(&mut self, parsed: &FormalFunction, naming: Naming) -> Option<FunctionType> {
        self.scoped(|this| {
            let attributes = parsed.attributes.without(|it| matches!(it, "@escaping" | "@convention(thick)"));
            let mut function = FunctionType { attributes: attributes.sorted(), ..FunctionType::default() };
            function.signature = this.bind(&parsed.signature, naming)?;
            if let Some(pattern) = &parsed.pattern {
                let args = this.formals(&pattern.args)?;
                let signature = this.bind(&pattern.signature, Naming::Positional)?;
                function.pattern = Some(Box::new(Pattern { signature, args }));
            }
            function.params = map_all(&parsed.params, |param| this.parameter(param.ty))?;
            this.add_results(&mut function, parsed.result)?;
            Some(function)
        })
    }

    fn add_results(&mut self, function: &mut FunctionType, mut parsed: Type) -> Option<()> {
        while let TypeKind::Attributed { attribute, base } = parsed.kind()
            && attribute.trim_start_matches(['@', '_']).starts_with("lifetime")
        {
            function.result_attributes = function.result_attributes.with([*attribute]);
            parsed = *base;
        }
        let only = [Element { label: None, ty: parsed }];
        let elements = parsed.as_tuple().unwrap_or(&only);
        for element in elements {
            let result = self.parameter(element.ty)?;
            if result.has_attribute("@yields") {
                function.yields.reserve_exact(elements.len() - function.yields.len());
                function.yields.push(result);
            } else if result.attributes.iter().any(|attribute| attribute.starts_with("@error")) {
                function.error = Some(result);
            } else {
                function.results.reserve_exact(elements.len() - function.results.len());
                function.results.push(result);
            }
        }
        Some(())
    }

    fn parameter(&mut self, mut parsed: Type) -> Option<Parameter> {
        let mut attributes = SmallVec::<Symbol, 4>::new();
        while let TypeKind::Attributed { attribute, base } = parsed.kind()
            && describes_parameter(attribute)
        {
            if *attribute != "@unowned" {
                attributes.push(*attribute);
            }
            parsed = *base;
        }
        Some(Parameter::marked(Attributes::new(&attributes), self.resolve(parsed, Position::Lowered)?))
    }
}

/// Whether an attribute belongs to the parameter or result, and not to its type.
fn describes_parameter(attribute: &str) -> bool {
    const OF_TYPES: [&str; 9] = [
        "@thin",
        "@thick",
        "@objc_metatype",
        "@moveOnly",
        "@block_storage",
        "@dynamic_self",
        "@sil_weak",
        "@sil_unowned",
        "@sil_unmanaged",
    ];
    attribute.starts_with('@') && !OF_TYPES.contains(&attribute)
}
