//! The opcode table.

use super::OperandOwnership::*;
use super::ResultOwnership::*;
use super::ResultRule::*;
use super::{MemoryBehavior, Row, Traits};

const BIT: &str = "Builtin.Int1";
const BRIDGE_OBJECT: &str = "Builtin.BridgeObject";
const CONTINUATION: &str = "Builtin.RawUnsafeContinuation";
const PACK_INDEX: &str = "Builtin.PackIndex";
const RAW_POINTER: &str = "Builtin.RawPointer";
const TOKEN: &str = "Builtin.SILToken";
const WORD: &str = "Builtin.Word";

macro_rules! opcodes {
    ($($name:ident $mnemonic:literal $shape:literal =>
        $result:expr, $ownership:expr, $operands:expr, $memory:ident $(, $traits:ident)*;)*) => {
        /// The kind of an instruction.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $(#[doc = concat!("`", $mnemonic, "`")] $name,)*
        }

        const ROWS: &[Row] = &[$(Row {
            mnemonic: $mnemonic,
            shape: $shape,
            result: $result,
            result_ownership: $ownership,
            operands: &$operands,
            memory: MemoryBehavior::$memory,
            traits: Traits(0 $(| Traits::$traits.0)*),
        },)*];

        impl Opcode {
            /// Every opcode, in the order of the table.
            pub const ALL: &[Opcode] = &[$(Opcode::$name,)*];

            /// The opcode with this name, or [`Opcode::Unknown`].
            pub fn from_mnemonic(mnemonic: &str) -> Self {
                match mnemonic {
                    $($mnemonic => Opcode::$name,)*
                    _ => Opcode::Unknown,
                }
            }

            /// The opcode's row of the table.
            pub fn row(self) -> &'static Row {
                &ROWS[self as usize]
            }
        }
    };
}

// Name, mnemonic, shape => result rule, result ownership, operand ownership, memory behaviour, traits.
opcodes! {
    // Any instruction that is not listed is kept as it was read, and assumed to do the worst.
    Unknown "" "" => Many, Depends, [PointerEscape], MayHaveSideEffects, RELEASES, TRAPS, SUSPENDS, READS_COUNT, SINGULAR;

    // Allocation and deallocation
    AllocStack "alloc_stack" "$" => FirstAddress, Free, [], None, TYPE_DEFS, PUSHES, META;
    AllocVector "alloc_vector" "$ , %" => FirstAddress, Free, [Trivial], None, TYPE_DEFS, PUSHES;
    AllocPack "alloc_pack" "$" => FirstAddress, Free, [], None, TYPE_DEFS, PUSHES;
    AllocPackMetadata "alloc_pack_metadata" "$" => FirstAddress, Free, [], None, PUSHES;
    AllocRef "alloc_ref" "..%" => Last, Owned, [Trivial], None, TYPE_DEFS;
    AllocRefDynamic "alloc_ref_dynamic" "..%" => Last, Owned, [Trivial], None, TYPE_DEFS;
    AllocBox "alloc_box" "$" => First, Owned, [], None, TYPE_DEFS;
    AllocExistentialBox "alloc_existential_box" "$ , $" => First, Owned, [], MayWrite, TYPE_DEFS;
    AllocGlobal "alloc_global" "@" => Nothing, Free, [], MayHaveSideEffects;
    DeallocStack "dealloc_stack" "%" => Nothing, Free, [Trivial], MayHaveSideEffects, POPS;
    DeallocPack "dealloc_pack" "%" => Nothing, Free, [Trivial], MayHaveSideEffects, POPS;
    DeallocPackMetadata "dealloc_pack_metadata" "%" => Nothing, Free, [Trivial], MayHaveSideEffects, POPS;
    DeallocStackRef "dealloc_stack_ref" "%" => Nothing, Free, [Trivial], MayHaveSideEffects, POPS;
    DeallocRef "dealloc_ref" "%" => Nothing, Free, [Consume], MayHaveSideEffects;
    DeallocPartialRef "dealloc_partial_ref" "% , %" => Nothing, Free, [Consume, Trivial], MayHaveSideEffects;
    DeallocBox "dealloc_box" "%" => Nothing, Free, [Consume], MayHaveSideEffects;
    DeallocExistentialBox "dealloc_existential_box" "% , $" => Nothing, Free, [Consume], MayHaveSideEffects;
    BeginDeallocRef "begin_dealloc_ref" "% of %" => Operand(0), Owned, [Consume, Trivial], None;
    EndInitLetRef "end_init_let_ref" "%" => Operand(0), Owned, [Consume], None;

    // Literals
    FunctionRef "function_ref" "@ : $" => Last, Free, [], None;
    DynamicFunctionRef "dynamic_function_ref" "@ : $" => Last, Free, [], None;
    PrevDynamicFunctionRef "prev_dynamic_function_ref" "@ : $" => Last, Free, [], None;
    GlobalAddr "global_addr" "@ : $ ..&" => Last, Free, [Trivial], None;
    GlobalValue "global_value" "@ : $" => Last, Free, [], None;
    IntegerLiteral "integer_literal" "$ , 0" => First, Free, [], None;
    FloatLiteral "float_literal" "$ , 0" => First, Free, [], None;
    StringLiteral "string_literal" "word s" => Fixed(RAW_POINTER), Free, [], None;
    BaseAddrForOffset "base_addr_for_offset" "$" => First, Free, [], None;
    HasSymbol "has_symbol" "#" => Fixed(BIT), Free, [], MayRead;
    TypeValue "type_value" "$ for" => First, Free, [], None, TYPE_DEFS;
    Keypath "keypath" "$ , ..&" => First, Owned, [Consume], MayHaveSideEffects, TYPE_DEFS;

    // Memory
    Load "load" "%" => Pointee, Depends, [Trivial], MayHaveSideEffects;
    LoadBorrow "load_borrow" "%" => Pointee, Guaranteed, [Trivial], MayRead;
    LoadWeak "load_weak" "%" => Custom, Owned, [Trivial], MayRead;
    LoadUnowned "load_unowned" "%" => Custom, Owned, [Trivial], MayRead;
    Store "store" "& to %" => Nothing, Free, [Varies, Trivial], MayHaveSideEffects, RELEASES;
    StoreBorrow "store_borrow" "& to %" => Operand(1), Free, [Interior, Trivial], MayWrite;
    StoreWeak "store_weak" "& to %" => Nothing, Free, [Instant, Trivial], MayWrite;
    StoreUnowned "store_unowned" "& to %" => Nothing, Free, [Instant, Trivial], MayWrite;
    Assign "assign" "& to %" => Nothing, Free, [Consume, Trivial], MayWrite;
    AssignByWrapper "assign_by_wrapper" "% to % , ..%" => Nothing, Free, [Consume, Trivial, Instant], MayWrite;
    AssignOrInit "assign_or_init" "# , ..%" => Nothing, Free, [Instant, Consume, Instant], MayWrite;
    CopyAddr "copy_addr" "& to %" => Nothing, Free, [Trivial], MayHaveSideEffects, RELEASES;
    ExplicitCopyAddr "explicit_copy_addr" "& to %" => Nothing, Free, [Trivial], MayHaveSideEffects, RELEASES;
    MarkUnresolvedMoveAddr "mark_unresolved_move_addr" "& to %" => Nothing, Free, [Trivial], None;
    TupleAddrConstructor "tuple_addr_constructor" "% with ..%" => Nothing, Free, [Trivial, Consume], MayHaveSideEffects, RELEASES;
    DestroyAddr "destroy_addr" "%" => Nothing, Free, [Trivial], MayHaveSideEffects, RELEASES;
    IndexAddr "index_addr" "% , %" => Operand(0), Free, [Trivial], None;
    TailAddr "tail_addr" "% , % , $" => LastAddress, Free, [Trivial], None;
    IndexRawPointer "index_raw_pointer" "% , %" => Operand(0), Free, [Trivial], None;
    BindMemory "bind_memory" "% , % to $" => Fixed(WORD), Free, [Trivial], MayReadWrite, TYPE_DEFS;
    RebindMemory "rebind_memory" "% to %" => Fixed(WORD), Free, [Trivial], MayReadWrite;
    BeginAccess "begin_access" "%" => Operand(0), Free, [Trivial], MayHaveSideEffects, SINGULAR;
    EndAccess "end_access" "%" => Nothing, Free, [Trivial], MayHaveSideEffects;
    BeginUnpairedAccess "begin_unpaired_access" "% , %" => Nothing, Free, [Trivial], MayHaveSideEffects;
    EndUnpairedAccess "end_unpaired_access" "%" => Nothing, Free, [Trivial], MayHaveSideEffects;

    // Ownership
    CopyValue "copy_value" "%" => Operand(0), Owned, [UnownedInstant], None;
    ExplicitCopyValue "explicit_copy_value" "%" => Operand(0), Owned, [UnownedInstant], None;
    MoveValue "move_value" "%" => Operand(0), Owned, [Consume], None;
    DestroyValue "destroy_value" "%" => Nothing, Free, [Consume], MayHaveSideEffects, RELEASES;
    BeginBorrow "begin_borrow" "%" => Operand(0), Guaranteed, [Borrow], MayHaveSideEffects;
    Borrowed "borrowed" "% from ..%" => Operand(0), Guaranteed, [Project, Borrow], None;
    EndBorrow "end_borrow" "%" => Nothing, Free, [EndBorrow], MayHaveSideEffects;
    EndLifetime "end_lifetime" "%" => Nothing, Free, [Consume], MayHaveSideEffects, RELEASES;
    ExtendLifetime "extend_lifetime" "%" => Nothing, Free, [Instant], None;
    FixLifetime "fix_lifetime" "%" => Nothing, Free, [UnownedInstant], MayHaveSideEffects;
    DropDeinit "drop_deinit" "%" => Operand(0), Owned, [Consume], MayHaveSideEffects;
    UncheckedOwnershipConversion "unchecked_ownership_conversion" "% , @ to @" => Operand(0), Depends, [Varies], None, RELEASES;
    UncheckedOwnership "unchecked_ownership" "%" => Operand(0), Forwarded, [Forward], MayHaveSideEffects;
    MarkDependence "mark_dependence" "% on %" => Operand(0), Forwarded, [Forward, Varies], None;
    MarkDependenceAddr "mark_dependence_addr" "% on %" => Nothing, Free, [Trivial, Varies], None;
    MarkUninitialized "mark_uninitialized" "%" => Operand(0), Forwarded, [Forward], None;
    MarkFunctionEscape "mark_function_escape" "% ..%" => Nothing, Free, [Trivial], None;
    MarkUnresolvedNonCopyableValue "mark_unresolved_non_copyable_value" "%" => Operand(0), Forwarded, [Forward], None;
    MarkUnresolvedReferenceBinding "mark_unresolved_reference_binding" "%" => Operand(0), Forwarded, [Forward], None;
    CopyableToMoveonlywrapper "copyable_to_moveonlywrapper" "%" => Custom, Depends, [Varies], None;
    MoveonlywrapperToCopyable "moveonlywrapper_to_copyable" "%" => Custom, Depends, [Varies], None;
    CopyableToMoveonlywrapperAddr "copyable_to_moveonlywrapper_addr" "%" => Custom, Free, [Trivial], None;
    MoveonlywrapperToCopyableAddr "moveonlywrapper_to_copyable_addr" "%" => Custom, Free, [Trivial], None;
    MoveonlywrapperToCopyableBox "moveonlywrapper_to_copyable_box" "%" => Custom, Forwarded, [Forward], None;

    // Reference counting
    StrongRetain "strong_retain" "%" => Nothing, Free, [Instant], MayHaveSideEffects;
    StrongRelease "strong_release" "%" => Nothing, Free, [Instant], MayHaveSideEffects, RELEASES;
    RetainValue "retain_value" "%" => Nothing, Free, [Instant], MayHaveSideEffects;
    ReleaseValue "release_value" "%" => Nothing, Free, [Instant], MayHaveSideEffects, RELEASES;
    RetainValueAddr "retain_value_addr" "%" => Nothing, Free, [Trivial], MayHaveSideEffects;
    ReleaseValueAddr "release_value_addr" "%" => Nothing, Free, [Trivial], MayHaveSideEffects, RELEASES;
    AutoreleaseValue "autorelease_value" "%" => Nothing, Free, [Consume], MayHaveSideEffects;
    UnmanagedRetainValue "unmanaged_retain_value" "%" => Nothing, Free, [UnownedInstant], MayHaveSideEffects;
    UnmanagedReleaseValue "unmanaged_release_value" "%" => Nothing, Free, [UnownedInstant], MayHaveSideEffects, RELEASES;
    UnmanagedAutoreleaseValue "unmanaged_autorelease_value" "%" => Nothing, Free, [UnownedInstant], MayHaveSideEffects;
    UnownedRetain "unowned_retain" "%" => Nothing, Free, [Instant], MayHaveSideEffects;
    UnownedRelease "unowned_release" "%" => Nothing, Free, [Instant], MayHaveSideEffects, RELEASES;
    StrongRetainUnowned "strong_retain_unowned" "%" => Nothing, Free, [Instant], MayHaveSideEffects;
    StrongCopyUnownedValue "strong_copy_unowned_value" "%" => Custom, Owned, [UnownedInstant], MayHaveSideEffects;
    StrongCopyUnmanagedValue "strong_copy_unmanaged_value" "%" => Custom, Owned, [UnownedInstant], MayHaveSideEffects;
    StrongCopyWeakValue "strong_copy_weak_value" "%" => Custom, Owned, [UnownedInstant], MayHaveSideEffects;
    UnownedCopyValue "unowned_copy_value" "%" => Custom, Owned, [UnownedInstant], MayHaveSideEffects;
    WeakCopyValue "weak_copy_value" "%" => Custom, Owned, [UnownedInstant], MayHaveSideEffects;
    IsUnique "is_unique" "%" => Fixed(BIT), Free, [Trivial], MayHaveSideEffects, READS_COUNT;
    BeginCowMutation "begin_cow_mutation" "%" => Many, Owned, [Consume], MayHaveSideEffects, READS_COUNT;
    EndCowMutation "end_cow_mutation" "%" => Operand(0), Owned, [Consume], None;
    EndCowMutationAddr "end_cow_mutation_addr" "%" => Nothing, Free, [Trivial], MayHaveSideEffects;
    IsEscapingClosure "is_escaping_closure" "%" => Fixed(BIT), Free, [Instant], MayRead, READS_COUNT;
    DestroyNotEscapedClosure "destroy_not_escaped_closure" "%" => Fixed(BIT), Free, [Consume], MayHaveSideEffects, RELEASES, READS_COUNT;
    CopyBlock "copy_block" "%" => Operand(0), Owned, [UnownedInstant], MayHaveSideEffects;
    CopyBlockWithoutEscaping "copy_block_without_escaping" "% withoutEscaping %" => Operand(0), Owned, [UnownedInstant, Consume], MayHaveSideEffects;

    // Calls and methods
    Apply "apply" "& ( ..&" => Custom, Depends, [Varies], MayHaveSideEffects, APPLY, RELEASES, TYPE_DEFS;
    BeginApply "begin_apply" "& ( ..&" => Many, Depends, [Varies], MayHaveSideEffects, APPLY, RELEASES, TYPE_DEFS, SINGULAR;
    PartialApply "partial_apply" "& ( ..&" => Custom, Owned, [Varies], MayHaveSideEffects, APPLY, TYPE_DEFS;
    EndApply "end_apply" "&" => Many, Depends, [EndBorrow], MayHaveSideEffects, RELEASES;
    AbortApply "abort_apply" "&" => Nothing, Free, [EndBorrow], MayHaveSideEffects, RELEASES;
    Builtin "builtin" "s ( ..%" => Last, Depends, [Varies], MayHaveSideEffects, RELEASES, TYPE_DEFS;
    Thunk "thunk" "& ( ..&" => Custom, Depends, [Varies], MayHaveSideEffects, RELEASES, TYPE_DEFS;
    ClassMethod "class_method" "% , #" => Last, Free, [Instant], None;
    SuperMethod "super_method" "% , #" => Last, Free, [Instant], None;
    ObjcMethod "objc_method" "% , #" => Last, Free, [UnownedInstant], None, TYPE_DEFS;
    ObjcSuperMethod "objc_super_method" "% , #" => Last, Free, [UnownedInstant], None;
    WitnessMethod "witness_method" "$ , # ..!" => Last, Free, [Trivial], None, TYPE_DEFS;
    FunctionExtractIsolation "function_extract_isolation" "%" => Fixed("Optional<any Actor>"), Guaranteed, [Project], None;

    // Aggregates
    Struct "struct" "$ ( ..%" => First, Forwarded, [Forward], None;
    StructExtract "struct_extract" "% , #" => Custom, Guaranteed, [Project], None;
    StructElementAddr "struct_element_addr" "% , #" => Custom, Free, [Trivial], None;
    DestructureStruct "destructure_struct" "%" => Many, Forwarded, [Forward], None;
    Tuple "tuple" "$ ( ..& | ( ..%" => Custom, Forwarded, [Forward], None;
    TupleExtract "tuple_extract" "% , 0" => Custom, Guaranteed, [Project], None;
    TupleElementAddr "tuple_element_addr" "% , 0" => Custom, Free, [Trivial], None;
    DestructureTuple "destructure_tuple" "%" => Many, Forwarded, [Forward], None;
    Object "object" "$ ( ..%" => First, Forwarded, [Forward], None;
    Vector "vector" "( ..%" => Custom, Forwarded, [Forward], None;
    VectorBaseAddr "vector_base_addr" "%" => Custom, Free, [Trivial], None;
    RefElementAddr "ref_element_addr" "% , #" => Custom, Free, [Interior], None;
    RefTailAddr "ref_tail_addr" "% , $" => LastAddress, Free, [Interior], None;
    ProjectBox "project_box" "% , 0" => Custom, Free, [Interior], None;
    ProjectBlockStorage "project_block_storage" "%" => Custom, Free, [Trivial], None;
    InitBlockStorageHeader "init_block_storage_header" "% , invoke & ..&" => Last, Free, [Trivial], None;

    // Enums
    Enum "enum" "$ , # , % | $ , #" => First, Forwarded, [Forward], None;
    UncheckedEnumData "unchecked_enum_data" "% , #" => Custom, Forwarded, [Forward], None;
    InitEnumDataAddr "init_enum_data_addr" "% , #" => Custom, Free, [Trivial], None;
    InjectEnumAddr "inject_enum_addr" "% , #" => Nothing, Free, [Trivial], MayWrite;
    UncheckedTakeEnumDataAddr "unchecked_take_enum_data_addr" "% , #" => Custom, Free, [Trivial], MayWrite;
    SelectEnum "select_enum" "% , ..&" => Last, Free, [Instant, Trivial], None;
    SelectEnumAddr "select_enum_addr" "% , ..&" => Last, Free, [Trivial], MayRead;
    SelectValue "select_value" "% , ..&" => Last, Free, [Trivial], None;

    // Existentials and metatypes
    InitExistentialAddr "init_existential_addr" "% , $" => Custom, Free, [Trivial], MayWrite, TYPE_DEFS;
    InitExistentialValue "init_existential_value" "% , $ , $" => Last, Owned, [Consume], MayWrite, TYPE_DEFS;
    InitExistentialRef "init_existential_ref" "! : $ , $" => Last, Forwarded, [Forward], None, TYPE_DEFS;
    InitExistentialMetatype "init_existential_metatype" "% , $" => Last, Free, [Trivial], None, TYPE_DEFS;
    DeinitExistentialAddr "deinit_existential_addr" "%" => Nothing, Free, [Trivial], MayHaveSideEffects;
    DeinitExistentialValue "deinit_existential_value" "%" => Nothing, Free, [Consume], MayHaveSideEffects;
    OpenExistentialAddr "open_existential_addr" "word % to $" => Last, Free, [Trivial], MayRead, OPENS_TYPE;
    OpenExistentialValue "open_existential_value" "% to $" => Last, Guaranteed, [Project], MayRead, OPENS_TYPE;
    OpenExistentialRef "open_existential_ref" "% to $" => Last, Forwarded, [Forward], None, OPENS_TYPE;
    OpenExistentialMetatype "open_existential_metatype" "% to $" => Last, Free, [Trivial], None, OPENS_TYPE;
    OpenExistentialBox "open_existential_box" "% to $" => Last, Free, [Interior], MayRead, OPENS_TYPE;
    OpenExistentialBoxValue "open_existential_box_value" "% to $" => Last, Guaranteed, [Project], MayRead, OPENS_TYPE;
    ProjectExistentialBox "project_existential_box" "$ in %" => FirstAddress, Free, [PointerEscape], None;
    Metatype "metatype" "$" => First, Free, [], None, TYPE_DEFS;
    ValueMetatype "value_metatype" "$ , %" => First, Free, [Instant], MayRead;
    ExistentialMetatype "existential_metatype" "$ , %" => First, Free, [Instant], MayRead;
    ObjcProtocol "objc_protocol" "# : $" => Last, Unowned, [], None;

    // Packs
    PackLength "pack_length" "$" => Fixed(WORD), Free, [], None, TYPE_DEFS;
    ScalarPackIndex "scalar_pack_index" "0 of $" => Fixed(PACK_INDEX), Free, [], None, TYPE_DEFS;
    DynamicPackIndex "dynamic_pack_index" "& of $" => Fixed(PACK_INDEX), Free, [Trivial], None, TYPE_DEFS;
    PackPackIndex "pack_pack_index" "0 , & of $" => Fixed(PACK_INDEX), Free, [Trivial], None, TYPE_DEFS;
    OpenPackElement "open_pack_element" "& of" => Fixed(TOKEN), Free, [Trivial], None, OPENS_TYPE, TYPE_DEFS;
    PackElementGet "pack_element_get" "& of % as $" => Last, Free, [Trivial], None, TYPE_USER;
    PackElementSet "pack_element_set" "% into & of %" => Nothing, Free, [Trivial], MayHaveSideEffects;
    TuplePackElementAddr "tuple_pack_element_addr" "& of % as $" => Last, Free, [Trivial], None, TYPE_USER;
    TuplePackExtract "tuple_pack_extract" "& of % as $" => Last, Guaranteed, [Trivial, Project], None, TYPE_USER;

    // Conversions
    Upcast "upcast" "% to $" => Last, Forwarded, [Forward], None, TYPE_DEFS;
    AddressToPointer "address_to_pointer" "% to $" => Last, Free, [Trivial], None;
    PointerToAddress "pointer_to_address" "% to $" => Last, Free, [Trivial], None;
    UncheckedRefCast "unchecked_ref_cast" "% to $" => Last, Forwarded, [Forward], None, TYPE_DEFS;
    UncheckedRefCastAddr "unchecked_ref_cast_addr" "T in % to T in %" => Nothing, Free, [Trivial], MayHaveSideEffects, TYPE_DEFS;
    UncheckedAddrCast "unchecked_addr_cast" "% to $" => Last, Free, [Trivial], None, TYPE_DEFS;
    UncheckedTrivialBitCast "unchecked_trivial_bit_cast" "% to $" => Last, Free, [BitwiseEscape], None, TYPE_DEFS;
    UncheckedBitwiseCast "unchecked_bitwise_cast" "% to $" => Last, Unowned, [BitwiseEscape], None, TYPE_DEFS;
    UncheckedValueCast "unchecked_value_cast" "% to $" => Last, Forwarded, [Forward], None, TYPE_DEFS;
    RefToRawPointer "ref_to_raw_pointer" "% to $" => Last, Free, [BitwiseEscape], None;
    RawPointerToRef "raw_pointer_to_ref" "% to $" => Last, Unowned, [Trivial], None;
    RefToUnowned "ref_to_unowned" "% to $" => Last, Unowned, [PointerEscape], None;
    UnownedToRef "unowned_to_ref" "% to $" => Last, Unowned, [PointerEscape], None;
    RefToUnmanaged "ref_to_unmanaged" "% to $" => Last, Free, [BitwiseEscape], None;
    UnmanagedToRef "unmanaged_to_ref" "% to $" => Last, Unowned, [Trivial], None;
    ConvertFunction "convert_function" "% to $" => Last, Forwarded, [Forward], None, TYPE_DEFS;
    ConvertEscapeToNoescape "convert_escape_to_noescape" "% to $" => Last, Owned, [PointerEscape], None, TYPE_DEFS;
    ThinToThickFunction "thin_to_thick_function" "% to $" => Last, Free, [Trivial], None, TYPE_DEFS;
    RefToBridgeObject "ref_to_bridge_object" "% , %" => Fixed(BRIDGE_OBJECT), Forwarded, [Forward, Trivial], None;
    BridgeObjectToRef "bridge_object_to_ref" "% to $" => Last, Forwarded, [Forward], None;
    BridgeObjectToWord "bridge_object_to_word" "% to $" => Last, Free, [BitwiseEscape], None;
    ValueToBridgeObject "value_to_bridge_object" "%" => Fixed(BRIDGE_OBJECT), Free, [BitwiseEscape], None;
    ClassifyBridgeObject "classify_bridge_object" "%" => Fixed("(Builtin.Int1, Builtin.Int1)"), Free, [Instant], None;
    ThickToObjcMetatype "thick_to_objc_metatype" "% to $" => Last, Free, [Trivial], None;
    ObjcToThickMetatype "objc_to_thick_metatype" "% to $" => Last, Free, [Trivial], None;
    ObjcMetatypeToObject "objc_metatype_to_object" "% to $" => Last, Owned, [Trivial], None;
    ObjcExistentialMetatypeToObject "objc_existential_metatype_to_object" "% to $" => Last, Owned, [Trivial], None;
    UnconditionalCheckedCast "unconditional_checked_cast" "% to T" => Custom, Forwarded, [Forward], MayRead, TYPE_DEFS, TRAPS;
    UnconditionalCheckedCastAddr "unconditional_checked_cast_addr" "T in % to T in %" => Nothing, Free, [Trivial], MayHaveSideEffects, RELEASES, TYPE_DEFS, TRAPS;
    ImplicitactorToOpaqueisolationCast "implicitactor_to_opaqueisolation_cast" "%" => Fixed("Optional<any Actor>"), Forwarded, [Forward], None;

    // Concurrency
    GetAsyncContinuation "get_async_continuation" "T" => Fixed(CONTINUATION), Free, [], MayHaveSideEffects, RELEASES, SINGULAR;
    GetAsyncContinuationAddr "get_async_continuation_addr" "T , %" => Fixed(CONTINUATION), Free, [Trivial], MayHaveSideEffects, RELEASES, SINGULAR;
    HopToExecutor "hop_to_executor" "%" => Nothing, Free, [Instant], MayHaveSideEffects, RELEASES, SUSPENDS;
    ExtractExecutor "extract_executor" "%" => Fixed("Builtin.Executor"), Free, [Instant], MayRead;
    MergeIsolationRegion "merge_isolation_region" "% ..%" => Nothing, Free, [Instant], None;

    // Differentiation
    DifferentiableFunction "differentiable_function" "% ..%" => Custom, Forwarded, [Forward], None;
    LinearFunction "linear_function" "% ..%" => Custom, Forwarded, [Forward], None;
    DifferentiableFunctionExtract "differentiable_function_extract" "%" => Custom, Guaranteed, [Project], None;
    LinearFunctionExtract "linear_function_extract" "%" => Custom, Guaranteed, [Project], None;
    DifferentiabilityWitnessFunction "differentiability_witness_function" "@ : $" => Custom, Free, [], None;

    // Checks and markers
    CondFail "cond_fail" "%" => Nothing, Free, [Trivial], MayHaveSideEffects, TRAPS;
    DebugValue "debug_value" "%" => Nothing, Free, [UnownedInstant], None, META;
    DebugStep "debug_step" "" => Nothing, Free, [], MayHaveSideEffects;
    IgnoredUse "ignored_use" "%" => Nothing, Free, [Instant], None;
    IncrementProfilerCounter "increment_profiler_counter" "0 , s" => Nothing, Free, [], MayReadWrite;
    SpecifyTest "specify_test" "s" => Nothing, Free, [], None;

    // Terminators
    Unreachable "unreachable" "" => Nothing, Free, [], None, TERMINATOR;
    Return "return" "%" => Nothing, Free, [Varies], None, EXITS;
    ReturnBorrow "return_borrow" "% ..%" => Nothing, Free, [Project, EndBorrow], None, EXITS;
    Throw "throw" "%" => Nothing, Free, [Consume], None, EXITS, SINGULAR;
    ThrowAddr "throw_addr" "" => Nothing, Free, [], None, EXITS, SINGULAR;
    Unwind "unwind" "" => Nothing, Free, [], None, EXITS;
    Yield "yield" "..%" => Nothing, Free, [Varies], MayHaveSideEffects, TERMINATOR, RELEASES;
    Br "br" "^ ..%" => Nothing, Free, [Varies], None, TERMINATOR;
    CondBr "cond_br" "& , ^ ..%" => Nothing, Free, [Trivial], None, TERMINATOR;
    SwitchValue "switch_value" "% ..&" => Nothing, Free, [Trivial], None, TERMINATOR;
    SwitchEnum "switch_enum" "%" => Nothing, Free, [Forward], None, TERMINATOR;
    SwitchEnumAddr "switch_enum_addr" "%" => Nothing, Free, [Trivial], MayRead, TERMINATOR;
    DynamicMethodBr "dynamic_method_br" "% , # , ^ , ^" => Nothing, Free, [UnownedInstant], None, TERMINATOR, SINGULAR;
    CheckedCastBr "checked_cast_br" "T in % to T , ^ , ^ | % to T , ^ , ^" => Nothing, Free, [Forward], None, TERMINATOR, TYPE_DEFS;
    CheckedCastAddrBr "checked_cast_addr_br" "word T in % to T in % , ^ , ^" => Nothing, Free, [Trivial], MayHaveSideEffects, TERMINATOR, RELEASES, TYPE_DEFS;
    TryApply "try_apply" "& ( ..&" => Nothing, Free, [Varies], MayHaveSideEffects, TERMINATOR, APPLY, RELEASES, TYPE_DEFS;
    AwaitAsyncContinuation "await_async_continuation" "% , resume ^" => Nothing, Free, [Trivial], MayHaveSideEffects, TERMINATOR, RELEASES, SUSPENDS, SINGULAR;
}
