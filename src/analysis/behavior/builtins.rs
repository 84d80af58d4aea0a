//! What the operations behind `builtin "name"` do.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::analysis::FormMemo;
use crate::ir::{Function, InstId, MemoryBehavior, Opcode};

/// How much a builtin may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// Computes a value from its operands.
    Pure,
    /// An LLVM intrinsic that computes a value from its operands. Swift declares these to read memory.
    PureIntrinsic,
    /// Gives a value, or writes one to the address that it is given.
    Initializer,
    /// Reads memory.
    Reader,
    /// Has side effects, but gives up no reference.
    NonReleasing,
    /// May do anything.
    Unrestricted,
}

/// The builtins that cannot do just anything, by their names without type suffixes.
const KNOWN: &[(Kind, &str)] = &[
    // Arithmetic and comparison
    (Kind::Pure, "add sub mul sdiv udiv sdiv_exact udiv_exact srem urem and or xor shl ashr lshr"),
    (Kind::Pure, "fadd fsub fmul fdiv frem fneg"),
    (Kind::Pure, "sadd_with_overflow ssub_with_overflow smul_with_overflow"),
    (Kind::Pure, "uadd_with_overflow usub_with_overflow umul_with_overflow"),
    (Kind::Pure, "cmp_eq cmp_ne cmp_slt cmp_sle cmp_sgt cmp_sge cmp_ult cmp_ule cmp_ugt cmp_uge"),
    (Kind::Pure, "fcmp_oeq fcmp_one fcmp_olt fcmp_ole fcmp_ogt fcmp_oge fcmp_ord"),
    (Kind::Pure, "fcmp_ueq fcmp_une fcmp_ult fcmp_ule fcmp_ugt fcmp_uge fcmp_uno"),
    // Conversion
    (Kind::Pure, "trunc zext sext truncOrBitCast zextOrBitCast sextOrBitCast bitcast ptrtoint inttoptr"),
    (Kind::Pure, "fptrunc fpext fptosi fptoui sitofp uitofp itofp_with_overflow"),
    (Kind::Pure, "s_to_s_checked_trunc s_to_u_checked_trunc u_to_s_checked_trunc u_to_u_checked_trunc"),
    (Kind::Pure, "bitWidth isNegative wordAtIndex stringObjectOr globalStringTablePointer"),
    // Vectors
    (Kind::Pure, "extractelement insertelement shufflevector select interleave deinterleave"),
    // Questions about types and the build
    (Kind::Pure, "sizeof strideof alignof ispod isbitwisetakable isConcrete canBeClass is_same_metatype"),
    (Kind::Pure, "getObjCTypeEncoding typePtrAuthDiscriminator assert_configuration"),
    (Kind::Pure, "targetOSVersionAtLeast targetVariantOSVersionAtLeast"),
    (Kind::Pure, "targetOSVersionOrVariantOSVersionAtLeast"),
    // Hints
    (Kind::Pure, "int_expect assumeNonNegative assumeAlignment onFastPath COWBufferForReading"),
    // Runtime handles
    (Kind::Pure, "getCurrentAsyncTask convertTaskToJob autoDiffProjectTopLevelSubcontext"),
    (Kind::Pure, "buildDefaultActorExecutorRef buildMainActorExecutorRef buildOrdinaryTaskExecutorRef"),
    (Kind::Pure, "buildOrdinarySerialExecutorRef buildComplexEqualitySerialExecutorRef"),
    (Kind::PureIntrinsic, "int_ctpop int_ctlz int_cttz int_bswap int_bitreverse int_fshl int_fshr int_abs"),
    (Kind::PureIntrinsic, "int_smin int_smax int_umin int_umax int_is_constant"),
    (Kind::PureIntrinsic, "int_sadd_sat int_ssub_sat int_uadd_sat int_usub_sat"),
    (Kind::PureIntrinsic, "int_sadd_with_overflow int_ssub_with_overflow int_smul_with_overflow"),
    (Kind::PureIntrinsic, "int_uadd_with_overflow int_usub_with_overflow int_umul_with_overflow"),
    (Kind::PureIntrinsic, "int_ceil int_floor int_trunc int_round int_roundeven int_rint int_nearbyint"),
    (Kind::PureIntrinsic, "int_fabs int_copysign int_fma int_fmuladd int_sqrt int_pow int_powi"),
    (Kind::PureIntrinsic, "int_minnum int_maxnum int_minimum int_maximum"),
    (Kind::PureIntrinsic, "int_sin int_cos int_exp int_exp2 int_log int_log2 int_log10"),
    (Kind::Initializer, "zeroInitializer prepareInitialization"),
    (Kind::Reader, "willThrow"),
    (Kind::NonReleasing, "copyArray int_memcpy int_memmove int_memset"),
];

static KINDS: LazyLock<FxHashMap<&str, Kind>> = LazyLock::new(|| {
    KNOWN.iter().flat_map(|&(kind, names)| names.split(' ').map(move |name| (name, kind))).collect()
});

/// A Swift builtin or an LLVM intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Builtin {
    /// The name without its type suffixes: `cmp_eq` for `cmp_eq_Int64`.
    pub base: &'static str,
    kind: Kind,
}

impl Builtin {
    /// The builtin with this full name. It is `None` only for the empty name.
    pub fn named(name: &'static str) -> Option<Self> {
        // Operation names go on in lower case after an underscore, and type names in upper case.
        let suffix =
            name.as_bytes().windows(2).position(|pair| pair[0] == b'_' && pair[1].is_ascii_uppercase());
        let base = &name[..suffix.unwrap_or(name.len())];
        (!name.is_empty())
            .then(|| Self { base, kind: KINDS.get(base).copied().unwrap_or(Kind::Unrestricted) })
    }

    /// The builtin that an instruction runs.
    #[inline]
    pub fn of(function: &Function, inst: InstId) -> Option<Self> {
        thread_local!(static BUILTINS: FormMemo<Option<Builtin>> = const { FormMemo::new() });
        let form = (function.opcode(inst) == Opcode::Builtin).then(|| function.form(inst))?;
        BUILTINS.with(|known| known.get_or(form, |form| Self::named(form.string()?.as_str())))
    }

    /// Whether it only computes a value from its operands.
    pub fn is_pure(self) -> bool {
        matches!(self.kind, Kind::Pure | Kind::PureIntrinsic)
    }

    /// What it does to memory when it is given this many arguments.
    pub fn memory_behavior(self, argument_count: usize) -> MemoryBehavior {
        match self.kind {
            Kind::Pure => MemoryBehavior::None,
            Kind::Initializer if argument_count == 0 => MemoryBehavior::None,
            Kind::Initializer => MemoryBehavior::MayWrite,
            Kind::PureIntrinsic | Kind::Reader => MemoryBehavior::MayRead,
            Kind::NonReleasing | Kind::Unrestricted => MemoryBehavior::MayHaveSideEffects,
        }
    }

    /// Whether it may give up a reference.
    pub fn may_release(self) -> bool {
        self.kind == Kind::Unrestricted
    }
}
