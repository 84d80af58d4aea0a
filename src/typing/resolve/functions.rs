//! Resolves the types that bind generic parameters: functions, boxes and signatures.

use super::{Position, Resolver};
use crate::ir::Symbol;
use crate::ir::types::{
    BoxField, BoxType, Convention, Element, FormalFunction, FunctionType, GenericParam, Parameter, Pattern,
    Requirement, Signature, Type, TypeKind,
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
        let outer = self.bindings.len();
        let result = work(self);
        self.bindings.truncate(outer);
        result
    }

    /// Brings the parameters of a signature into scope.
    fn bind(&mut self, parsed: &Signature, naming: Naming) -> Option<Signature> {
        let mut levels = Vec::new();
        for (depth, written) in (0..).zip(&parsed.levels) {
            let mut level = Vec::new();
            for (index, written) in (0..).zip(written) {
                let (name, is_pack) = parameter_name(*written)?;
                let param = Type::new(match naming {
                    Naming::Positional => TypeKind::Param(GenericParam { depth, index, is_pack }),
                    Naming::Written => TypeKind::Archetype { name, is_pack },
                });
                self.bindings.push((name, param));
                level.push(if written.under("let").is_some() {
                    param.attributed(sym!("let"))
                } else {
                    param
                });
            }
            levels.push(level);
        }
        let reduces = std::mem::replace(&mut self.reduces, false);
        let requirements = parsed.requirements.iter().map(|it| self.requirement(*it)).collect::<Option<_>>();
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
            let fields = parsed.fields.iter().map(field).collect::<Option<_>>()?;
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
        let params = parsed.params.iter().map(param).collect::<Option<_>>()?;
        let mut attributes = parsed.attributes.clone();
        attributes.retain(|it| {
            *it != "@convention(swift)" && (*it != "@escaping" || position == Position::Parameter)
        });
        let thrown = parsed.thrown.map_or(Some(None), |thrown| self.formal(thrown).map(Some))?;
        let result = self.formal(parsed.result)?;
        let function = FormalFunction { attributes, signature, params, thrown, result, ..parsed.clone() };
        Some(self.types.with_plain_throws(function).into())
    }

    pub fn lowered_function(&mut self, parsed: &FormalFunction, naming: Naming) -> Option<FunctionType> {
        self.scoped(|this| {
            let mut function =
                FunctionType { attributes: parsed.attributes.clone(), ..FunctionType::default() };
            function.attributes.retain(|it| *it != "@escaping" && *it != "@convention(thick)");
            function.sort_attributes();
            function.signature = this.bind(&parsed.signature, naming)?;
            if let Some(pattern) = &parsed.pattern {
                let args = this.formals(&pattern.args)?;
                function.pattern =
                    Some(Pattern { signature: this.bind(&pattern.signature, Naming::Positional)?, args });
            }
            function.params =
                parsed.params.iter().map(|param| this.parameter(param.ty)).collect::<Option<_>>()?;
            this.add_results(&mut function, parsed.result)?;
            Some(function)
        })
    }

    fn add_results(&mut self, function: &mut FunctionType, mut parsed: Type) -> Option<()> {
        while let TypeKind::Attributed { attribute, base } = parsed.kind()
            && attribute.trim_start_matches(['@', '_']).starts_with("lifetime")
        {
            function.result_attributes.push(*attribute);
            parsed = *base;
        }
        let only = [Element { label: None, ty: parsed }];
        for element in parsed.as_tuple().unwrap_or(&only) {
            let result = self.parameter(element.ty)?;
            if result.has_attribute("@yields") {
                function.yields.push(result);
            } else if result.attributes.iter().any(|attribute| attribute.starts_with("@error")) {
                function.error = Some(result);
            } else {
                function.results.push(result);
            }
        }
        Some(())
    }

    fn parameter(&mut self, mut parsed: Type) -> Option<Parameter> {
        let mut attributes: Vec<Symbol> = Vec::new();
        while let TypeKind::Attributed { attribute, base } = parsed.kind()
            && describes_parameter(attribute)
        {
            attributes.extend((*attribute != "@unowned").then_some(*attribute));
            parsed = *base;
        }
        Some(Parameter::new(attributes, self.resolve(parsed, Position::Lowered)?))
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
    Convention::from_attribute(attribute).is_some()
        || (attribute.starts_with('@') && !OF_TYPES.contains(&attribute))
}
