//! Functions and globals are defined once, and are referred to by their own types.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Violation;
use super::types::differ;
use crate::analysis::ModuleFacts;
use crate::ir::{Function, Header, InstId, Module, Opcode, Symbol, WrittenType};

pub(super) struct Symbols<'m> {
    module: &'m Module,
    facts: &'m ModuleFacts,
    globals: FxHashMap<Symbol, &'m Function>,
}

impl<'m> Symbols<'m> {
    pub fn new(module: &'m Module, facts: &'m ModuleFacts) -> Self {
        let globals = module.globals().map(|global| (global.name(), global)).collect();
        Self { module, facts, globals }
    }

    /// A piece of a pass dump may show one function many times.
    pub fn check_declarations(&self, violations: &mut Vec<Violation>) {
        if self.module.is_fragment {
            return;
        }
        for global in self.module.globals() {
            self.check_references(global, violations);
        }
        check_unique(self.module.functions().iter(), "function", violations);
        check_unique(self.module.globals(), "global", violations);
    }

    /// A piece of a pass dump declares nothing that it names.
    pub fn check_references(&self, function: &Function, violations: &mut Vec<Violation>) {
        if !self.module.is_fragment {
            use Opcode::{
                AllocGlobal, DynamicFunctionRef, FunctionRef, GlobalAddr, GlobalValue, PrevDynamicFunctionRef,
            };
            let to_functions =
                function.unordered_insts_of([FunctionRef, DynamicFunctionRef, PrevDynamicFunctionRef]);
            violations.extend(to_functions.filter_map(|inst| self.check_reference(function, inst, true)));
            let to_globals = function.unordered_insts_of([GlobalAddr, GlobalValue, AllocGlobal]);
            violations.extend(to_globals.filter_map(|inst| self.check_reference(function, inst, false)));
        }
    }

    fn check_reference(&self, function: &Function, inst: InstId, is_function: bool) -> Option<Violation> {
        let form = function.form(inst);
        let name = form.globals().next()?;
        let declared =
            if is_function { self.module.function_named(name) } else { self.globals.get(&name).copied() };
        let (complaint, note) = match declared.map(|it| (it, it.header())) {
            None => (format!("names @{name}, which is not declared"), None),
            Some((declared, header)) if self.types_differ(form.last_type()?, declared, is_function) => {
                let complaint = format!("does not match @{name}, whose type is '${}'", header.ty);
                (complaint, Some(("it is declared here", header.offset)))
            }
            Some((_, header)) if is_function && is_hidden_from(function.header(), header) => {
                let complaint =
                    format!("is in a [serialized] function, but other modules cannot see @{name}");
                (complaint, Some(("it is declared here", header.offset)))
            }
            Some(_) => return None,
        };
        let message = format!("'{}' {complaint}", form.mnemonic());
        Some(Violation { function: function.name(), message, offset: function.origin(inst).offset, note })
    }

    fn types_differ(&self, used: WrittenType, declared: &Function, is_function: bool) -> bool {
        let (written, types) = (declared.header().ty, &self.facts.types);
        if used == written || used.text().strip_prefix('*') == Some(written.text()) {
            return false;
        }
        let declared =
            if is_function { types.of(declared).reference_type() } else { types.global().resolve(written) };
        types
            .global()
            .resolve(used)
            .zip(declared)
            .is_some_and(|(used, declared)| differ(used.object(), declared.object()))
    }
}

/// Other modules inline a serialized function, so they must be able to link to what it names.
fn is_hidden_from(user: &Header, used: &Header) -> bool {
    used.linkage.is_some_and(|linkage| linkage == "private" || linkage == "hidden")
        && user.has_attribute("serialized")
        && !used.has_attribute("serialized")
}

fn check_unique<'m>(all: impl Iterator<Item = &'m Function>, noun: &str, violations: &mut Vec<Violation>) {
    let mut first_offsets = FxHashMap::with_capacity_and_hasher(all.size_hint().0, FxBuildHasher);
    for header in all.map(Function::header) {
        if let Some(first) = first_offsets.insert(header.name, header.offset) {
            let (message, note) =
                (format!("the {noun} is declared twice"), Some(("it is also declared here", first)));
            violations.push(Violation { function: header.name, message, offset: header.offset, note });
        }
    }
}
