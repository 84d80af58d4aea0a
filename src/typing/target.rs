//! What depends on the target, which SIL does not name. The module's own instructions outrank `-target`.

use super::ModuleTypes;
use crate::ir::types::TypeDecl;

/// How a declaration of the built-in table may fall short on this target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Variation {
    /// There may be more fields or cases.
    Partial,
    /// The fields may be others.
    Replaced,
}

impl ModuleTypes {
    /// Whether Objective-C interoperability is on, if that is known.
    pub fn has_objc(&self) -> Option<bool> {
        if self.options.objc_interop { Some(true) } else { self.is_bridged() }
    }

    /// Whether the standard library's collections can hold Objective-C ones, if that is known.
    pub(super) fn is_bridged(&self) -> Option<bool> {
        let target = self.options.target.as_ref();
        self.evidence.is_bridged.or(target.map(|it| it.contains("-apple-") && !it.contains("-none")))
    }

    /// The width of `Int`. With nothing to go by it is 64, as on every host of the compiler.
    pub fn word_bits(&self) -> u32 {
        let architecture = self.options.target.as_ref().and_then(|target| target.split('-').next());
        self.evidence.word_bits.unwrap_or(match architecture {
            None | Some("s390x") => 64,
            Some("avr") => 16,
            Some(name) if name.contains("64") && !name.ends_with("_32") => 64,
            Some(_) => 32,
        })
    }

    pub(super) fn variation(&self, decl: &TypeDecl) -> Option<Variation> {
        let may_be_bridged = self.is_bridged() != Some(false);
        decl.modifiers.0.iter().find_map(|modifier| match modifier.as_str() {
            "@_partialOn(all)" => Some(Variation::Partial),
            "@_partialOn(bridged)" if may_be_bridged => Some(Variation::Partial),
            "@_replacedOn(bridged)" if may_be_bridged => Some(Variation::Replaced),
            "@_replacedOn(narrow)" if self.word_bits() < 64 => Some(Variation::Replaced),
            _ => None,
        })
    }
}
