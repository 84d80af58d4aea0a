//! What a function does to memory and to reference counts.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use super::Path;

/// A set of side effects. Trapping and running for ever are not among them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct EffectSet(u8);

impl EffectSet {
    /// No effect.
    pub const NONE: Self = Self(0);
    /// Reads memory.
    pub const READ: Self = Self(1);
    /// Writes memory.
    pub const WRITE: Self = Self(1 << 1);
    /// Retains a reference.
    pub const COPY: Self = Self(1 << 2);
    /// Releases a reference, or looks at a reference count.
    pub const DESTROY: Self = Self(1 << 3);
    /// Makes an object that outlives the call.
    pub const ALLOCATE: Self = Self(1 << 4);
    /// Does something that a deinitializer must not be moved above.
    pub const DEINIT_BARRIER: Self = Self(1 << 5);
    /// Reads and writes.
    pub const MEMORY: Self = Self(Self::READ.0 | Self::WRITE.0);
    /// Copies and destroys.
    pub const OWNERSHIP: Self = Self(Self::COPY.0 | Self::DESTROY.0);
    /// Every effect.
    pub const ALL: Self = Self(0x3f);

    /// Each effect with its spelling. An argument can have the first four.
    pub(super) const NAMED: [(Self, &str); 6] = [
        (Self::READ, "read"),
        (Self::WRITE, "write"),
        (Self::COPY, "copy"),
        (Self::DESTROY, "destroy"),
        (Self::ALLOCATE, "allocate"),
        (Self::DEINIT_BARRIER, "deinit_barrier"),
    ];

    /// Whether there is no effect.
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Whether any effect of `others` is in the set.
    pub fn has_any(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    /// This set if `condition` holds, and otherwise no effect.
    #[must_use]
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

impl BitOr for EffectSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for EffectSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for EffectSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for EffectSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// Where in one argument a function reads, writes, copies and destroys.
///
/// A path never goes through a load: what is done to a loaded reference is a global effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ArgumentEffects {
    kinds: EffectSet,
    /// In the order of [`EffectSet::NAMED`]; empty for an effect that is not among `kinds`.
    paths: [Path; 4],
}

impl ArgumentEffects {
    /// These effects, all at one path.
    pub fn at(effects: EffectSet, path: Path) -> Self {
        let mut all = Self::default();
        all.add(effects, path);
        all
    }

    /// The effects that occur anywhere in the argument.
    pub fn kinds(&self) -> EffectSet {
        self.kinds
    }

    /// Each effect with its path.
    pub fn iter(&self) -> impl Iterator<Item = (EffectSet, Path)> + use<> {
        let kinds = self.kinds;
        let all = EffectSet::NAMED.into_iter().map(|(effect, _)| effect).zip(self.paths);
        all.filter(move |&(effect, _)| kinds.has_any(effect))
    }

    /// Adds effects at a path.
    pub fn add(&mut self, effects: EffectSet, path: Path) {
        for ((effect, _), known) in EffectSet::NAMED.into_iter().zip(&mut self.paths) {
            if effects.has_any(effect) {
                *known = if self.kinds.has_any(effect) { known.merge(path) } else { path };
                self.kinds |= effect;
            }
        }
    }

    /// Adds all of `other`.
    pub fn absorb(&mut self, other: &Self) {
        other.iter().for_each(|(effect, path)| self.add(effect, path));
    }

    /// The effects for which `change` gives a path, at that path.
    #[must_use]
    pub fn filter_map(&self, change: impl Fn(EffectSet, Path) -> Option<Path>) -> Self {
        let mut changed = Self::default();
        for (effect, path) in self.iter() {
            change(effect, path).into_iter().for_each(|path| changed.add(effect, path));
        }
        changed
    }
}

/// All the side effects of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SideEffects {
    /// What can't be pinned on an argument.
    pub global: EffectSet,
    /// Up to the last argument that has an effect.
    arguments: Vec<ArgumentEffects>,
}

impl SideEffects {
    /// Whether these have all that calling a `[readonly]` or `[readnone]` function adds.
    pub(crate) fn may_hide_readonly_call(&self) -> bool {
        self.global.has_any(EffectSet::COPY) && self.global.has_any(EffectSet::DEINIT_BARRIER)
    }

    /// The effects on an argument. Indirect results come first.
    pub fn argument(&self, index: usize) -> ArgumentEffects {
        self.arguments.get(index).copied().unwrap_or_default()
    }

    /// The effects on each argument, up to the last that has any.
    pub fn arguments(&self) -> &[ArgumentEffects] {
        &self.arguments
    }

    /// Adds effects on an argument.
    pub fn add_to_argument(&mut self, index: usize, effects: &ArgumentEffects) {
        if !effects.kinds.is_empty() {
            self.arguments.resize(self.arguments.len().max(index + 1), ArgumentEffects::default());
            self.arguments[index].absorb(effects);
        }
    }

    /// Adds all of `other`.
    pub fn absorb(&mut self, other: &Self) {
        self.global |= other.global;
        other.arguments.iter().enumerate().for_each(|(index, effects)| self.add_to_argument(index, effects));
    }

    /// The global effects together with those on any argument.
    pub fn total(&self) -> EffectSet {
        self.arguments.iter().fold(self.global, |all, argument| all | argument.kinds)
    }
}
