//! `-lower-aggregate`: copies and destroys of memory become loads and stores, and those of small
//! structs and tuples become retains and releases of their parts, which the ARC pass can pair up.
//!
//! ```text
//! destroy_addr %0 : $*Pair    =>    %1 = load %0 : $*Pair
//!                                   %2 = struct_extract %1 : $Pair, #Pair.left
//!                                   strong_release %2 : $Node
//!                                   %4 = struct_extract %1 : $Pair, #Pair.right
//!                                   strong_release %4 : $Node
//! ```

mod size;

use smallvec::SmallVec;

use self::size::{Sizes, separable_fields};
use super::counting::Count;
use crate::analysis::alias::Storage;
use crate::ir::types::Type;
use crate::ir::{Form, Function, Inst, InstId, LoadQualifier, Opcode, Stage, StoreQualifier, Value};
use crate::pipeline::{FunctionContext, Remark};
use crate::transform::Builder;
use crate::typing::{FunctionTypes, Layout};

/// A type with more scalars is not split, as the code would grow more than it gains.
const MAX_SCALARS: u32 = 6;
/// A type with more leaves is not touched, whatever the options.
const MAX_LEAVES: u32 = 1_000_000;
/// Nor is one whose few leaves lie very deep.
const MAX_PARTS: u32 = 4 * MAX_LEAVES;

pub(super) fn run(function: &mut Function, cx: &mut FunctionContext) {
    use Opcode::{CopyAddr, DestroyAddr, ReleaseValue, RetainValue};
    let candidates: Vec<InstId> =
        function.insts_of([CopyAddr, DestroyAddr, RetainValue, ReleaseValue]).collect();
    if candidates.is_empty() || cx.stage == Stage::Raw && awaits_diagnostics(function) {
        return;
    }
    let mut lowering =
        Lowering { types: cx.types, expands_all: cx.options.expand_all_aggregates, sizes: Sizes::default() };
    for inst in candidates {
        let reason = match lowering.lower(function, inst) {
            Ok(changed) => {
                cx.report.count("instructions expanded", usize::from(changed));
                continue;
            }
            Err(Reason::Stated(reason)) => reason,
            Err(Reason::UnknownType(ty)) => {
                cx.skip_for_unknown_type(ty);
                "the layout of its type is unknown"
            }
        };
        let name = function.opcode(inst).mnemonic();
        cx.report.remark(|| Remark::new(function, inst, format!("{name} stays whole: {reason}")));
    }
}

/// Until the mandatory passes have run, a `copy_addr` may yet turn out to initialize, or to be a move.
fn awaits_diagnostics(function: &Function) -> bool {
    use Opcode::{MarkUninitialized, MarkUnresolvedNonCopyableValue, MarkUnresolvedReferenceBinding};
    function.holds([MarkUninitialized, MarkUnresolvedNonCopyableValue, MarkUnresolvedReferenceBinding])
}

/// Why an instruction stays as it is.
enum Reason {
    UnknownType(Option<Type>),
    Stated(&'static str),
}

/// The type that an instruction works on, and whether to split it.
#[derive(Clone, Copy)]
struct Subject {
    ty: Type,
    layout: Layout,
    is_trivial: bool,
    splits: bool,
    /// How many parts it is split into, at all levels.
    parts: u32,
}

struct Lowering<'a> {
    types: FunctionTypes<'a>,
    expands_all: bool,
    sizes: Sizes,
}

impl Lowering<'_> {
    /// Replaces an instruction, and tells whether there was anything to change.
    fn lower(&mut self, function: &mut Function, inst: InstId) -> Result<bool, Reason> {
        let subject = self.subject(function, inst)?;
        // Growing step by step would copy a large expansion several times.
        function.reserve(subject.parts.saturating_sub(MAX_SCALARS) as usize);
        let (form, operand) = (function.form(inst), function.operands(inst)[0]);
        let layout = subject.layout;
        match function.view(inst) {
            Inst::CopyAddr { is_take: false, .. } if layout.is_noncopyable() => {
                return Err(Reason::Stated("its type is noncopyable"));
            }
            Inst::CopyAddr { src, dest, is_take, is_init } => {
                let builder = &mut Builder::before(function, inst);
                let value = self.read(builder, subject, src, is_take);
                self.write(builder, subject, value, dest, is_init);
            }
            _ if subject.is_trivial => {}
            _ if layout.deinit != Some(false) => return Err(Reason::Stated("its type may have a deinit")),
            Inst::Other(Opcode::DestroyAddr) => {
                self.destroy(&mut Builder::before(function, inst), subject, operand)
            }
            _ => {
                let count = if form.opcode() == Opcode::RetainValue { Count::RETAIN } else { Count::RELEASE }
                    .like(form);
                let has_fields = separable_fields(self.types, subject.ty, layout).is_some();
                if has_fields && !subject.splits {
                    return Err(Reason::Stated("its type is too large or resilient"));
                }
                if !has_fields && let Some(plain) = count.form_for(Some((subject.ty, layout))) {
                    if plain != form {
                        function.set_form(inst, plain);
                    }
                    return Ok(plain != form);
                }
                self.count(&mut Builder::before(function, inst), subject, operand, count);
            }
        }
        function.erase(inst);
        Ok(true)
    }

    fn subject(&mut self, function: &Function, inst: InstId) -> Result<Subject, Reason> {
        let known = function.operands(inst).iter().rev().find_map(|&it| self.types.value_type(function, it));
        let ty = known.ok_or(Reason::UnknownType(None))?.object();
        let layout = self.types.layout(ty);
        let is_trivial = match (layout.loadable, layout.trivial) {
            (Some(false), _) => return Err(Reason::Stated("its type is address-only")),
            (Some(true), Some(is_trivial)) => is_trivial,
            _ => return Err(Reason::UnknownType(Some(ty))),
        };
        // With ownership, nothing pairs up the parts, so splitting is only noise.
        let may_split = (self.expands_all || !function.has_ownership())
            && separable_fields(self.types, ty, layout).is_some()
            && self.types.as_inlinable().layout(ty).is_loadable();
        let size = may_split.then(|| self.sizes.of(self.types, ty));
        if layout.leaves.is_some_and(|leaves| leaves > MAX_LEAVES)
            || size.is_some_and(|size| size.leaves > MAX_LEAVES || size.parts > MAX_PARTS)
        {
            return Err(Reason::Stated("its type has over a million parts"));
        }
        let splits = size.is_some_and(|size| self.expands_all || size.scalars <= MAX_SCALARS);
        let parts = size.filter(|_| splits).map_or(0, |size| size.parts);
        Ok(Subject { ty, layout, is_trivial, splits, parts })
    }

    /// Loads a value that the caller then owns.
    fn read(&self, builder: &mut Builder, subject: Subject, address: Value, is_take: bool) -> Value {
        let qualifier = match (builder.function.has_ownership(), subject.is_trivial, is_take) {
            (false, ..) => LoadQualifier::Unqualified,
            (true, true, _) => LoadQualifier::Trivial,
            (true, false, true) => LoadQualifier::Take,
            (true, false, false) => LoadQualifier::Copy,
        };
        let value = builder.load(address, qualifier);
        if qualifier == LoadQualifier::Unqualified && !is_take {
            self.count(builder, subject, value, Count::RETAIN);
        }
        value
    }

    /// Stores an owned value. It is retained by now, so the old value may be the very same.
    fn write(&self, builder: &mut Builder, subject: Subject, value: Value, address: Value, is_init: bool) {
        let qualifier = match (builder.function.has_ownership(), subject.is_trivial, is_init) {
            (false, ..) => StoreQualifier::Unqualified,
            (true, true, _) => StoreQualifier::Trivial,
            (true, false, true) => StoreQualifier::Init,
            (true, false, false) => StoreQualifier::Assign,
        };
        if qualifier != StoreQualifier::Unqualified || is_init || subject.is_trivial {
            builder.store(value, address, qualifier);
        } else if Storage::of(builder.function, address).is_variable() {
            // Swift releases first, which does for a variable. Other memory may be read by the deinitializer.
            self.destroy(builder, subject, address);
            builder.store(value, address, qualifier);
        } else {
            let old = self.read(builder, subject, address, true);
            builder.store(value, address, qualifier);
            self.count(builder, subject, old, Count::RELEASE);
        }
    }

    fn destroy(&self, builder: &mut Builder, subject: Subject, address: Value) {
        let value = self.read(builder, subject, address, true);
        if builder.function.has_ownership() {
            self.consume(builder, subject, value);
        } else {
            self.count(builder, subject, value, Count::RELEASE);
        }
    }

    /// Retains or releases a value's leaves, in the order of their declarations.
    fn count(&self, builder: &mut Builder, subject: Subject, value: Value, count: Count) {
        // Deals with a leaf, or else gives the fields to go on with.
        let visit = |builder: &mut Builder, part: Value, ty: Type, layout: Layout| {
            let fields = subject.splits.then(|| separable_fields(self.types, ty, layout)).flatten();
            if fields.is_none()
                && let Some(form) = count.form_for(Some((ty.object(), layout)))
            {
                builder.emit(form, &[part]);
            }
            fields.map(|fields| (part, fields.iter()))
        };
        let mut path: SmallVec<_, 4> =
            visit(builder, value, subject.ty, subject.layout).into_iter().collect();
        while let Some((whole, fields)) = path.last_mut() {
            let Some(field) = fields.next() else {
                path.pop();
                continue;
            };
            let layout = self.types.layout(field.ty);
            // As in Swift, a copy names every part, and a destroy only those that it releases.
            if count.is_retain || !layout.is_trivial() {
                let part = builder.field(*whole, field);
                self.types.note_projection(builder.function, part, field.ty);
                if let Some(inner) = visit(builder, part, field.ty, layout) {
                    path.push(inner);
                }
            }
        }
    }

    /// Destroys an owned value's leaves, in a function with ownership.
    fn consume(&self, builder: &mut Builder, subject: Subject, value: Value) {
        let mut pending = vec![(value, subject.ty)];
        while let Some((part, ty)) = pending.pop() {
            let layout = self.types.layout(ty);
            if let Some(fields) = subject.splits.then(|| separable_fields(self.types, ty, layout)).flatten() {
                let opcode = if ty.as_tuple().is_some() {
                    Opcode::DestructureTuple
                } else {
                    Opcode::DestructureStruct
                };
                let split = builder.insert(Form::unary(opcode), &[part], &[], fields.len());
                let parts = builder.function.results(split).iter().zip(fields.iter());
                pending.extend(parts.rev().map(|(&part, field)| (part, field.ty)));
            } else if !layout.is_trivial() {
                builder.unary(Opcode::DestroyValue, part);
            }
        }
    }
}
