//! Destroying a value whose `deinit` was dropped. A release would run the `deinit` again, so each
//! member is destroyed instead.

use rustc_hash::FxHashSet;

use super::super::counting::Count;
use crate::ir::types::Type;
use crate::ir::{Block, Form, Function, InstId, Opcode, Position, Value};
use crate::transform::Builder;
use crate::typing::{Case, Field, FunctionTypes};

#[derive(Clone, Copy)]
enum Members<'a> {
    Fields(&'a [Field]),
    Cases(&'a [Case]),
}

/// A `destroy_value` or `destroy_addr` of the result of a `drop_deinit`.
pub(super) struct MemberwiseDestroy<'a> {
    pub inst: InstId,
    members: Members<'a>,
}

impl<'a> MemberwiseDestroy<'a> {
    /// The destroys that follow a `drop_deinit`.
    pub fn after(
        function: &Function,
        types: FunctionTypes<'a>,
        drop: InstId,
    ) -> Result<Vec<Self>, &'static str> {
        let ty = types.value_type(function, function.operands(drop)[0]);
        let members = ty.and_then(|ty| {
            types.fields(ty).map(Members::Fields).or_else(|| types.cases(ty).map(Members::Cases))
        });
        let (mut destroys, mut pending) = (Vec::new(), function.results(drop).to_vec());
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            for inst in function.users(value).filter(|&inst| seen.insert(inst)) {
                match function.opcode(inst) {
                    Opcode::MoveValue | Opcode::BeginAccess => pending.extend(function.results(inst)),
                    // The default block may get the whole enum back.
                    Opcode::SwitchEnum => {
                        let arguments =
                            function.targets(inst).iter().flat_map(|&it| function.argument_values(it));
                        pending.extend(arguments.filter(|&it| types.value_type(function, it) == ty));
                    }
                    Opcode::DestroyValue | Opcode::DestroyAddr
                        if !function.form(inst).has_attribute("dead_end") =>
                    {
                        let members = members.ok_or("the members of this noncopyable type are unknown")?;
                        destroys.push(Self { inst, members });
                    }
                    Opcode::Br | Opcode::Store => return Err("the value is passed on without its deinit"),
                    _ => {}
                }
            }
        }
        Ok(destroys)
    }

    pub fn lower(&self, function: &mut Function, types: FunctionTypes) {
        let whole = function.operands(self.inst)[0];
        let destroyer =
            Destroyer { types, whole, in_memory: function.opcode(self.inst) == Opcode::DestroyAddr };
        match self.members {
            Members::Fields(fields) => {
                destroyer.destroy_fields(&mut Builder::before(function, self.inst), fields)
            }
            Members::Cases(cases) => destroyer.destroy_payload(function, self.inst, cases),
        }
        function.erase(self.inst);
    }
}

struct Destroyer<'a> {
    types: FunctionTypes<'a>,
    whole: Value,
    in_memory: bool,
}

impl Destroyer<'_> {
    fn destroy(&self, builder: &mut Builder, member: Value, ty: Type) {
        if self.in_memory {
            builder.unary(Opcode::DestroyAddr, member);
        } else {
            Count::RELEASE.emit(builder, self.types, member, Some(ty));
        }
    }

    fn destroy_fields(&self, builder: &mut Builder, fields: &[Field]) {
        for field in fields.iter().filter(|field| !self.types.layout(field.ty).is_trivial()) {
            let member = match field.reference.filter(|_| self.in_memory) {
                Some(name) => builder.project(Opcode::StructElementAddr, self.whole, name),
                None => builder.field(self.whole, field),
            };
            self.destroy(builder, member, field.ty);
        }
    }

    /// Switches over the cases in place of `destroy`. The new blocks follow its block in the text.
    fn destroy_payload(&self, function: &mut Function, destroy: InstId, cases: &[Case]) {
        let managed = |case: &Case| case.payload.filter(|&ty| !self.types.layout(ty).is_trivial());
        if !cases.iter().any(|case| managed(case).is_some()) {
            return;
        }
        let (switch, project) = if self.in_memory {
            (Opcode::SwitchEnumAddr, Opcode::UncheckedTakeEnumDataAddr)
        } else {
            (Opcode::SwitchEnum, Opcode::UncheckedEnumData)
        };
        let (start, origin) = (function.block_of(destroy), function.origin(destroy));
        let rest = function.insert_block_after(start);
        while let Some(next) = function.next_inst(destroy) {
            function.move_inst(next, Position::End(rest));
        }
        let (mut form, mut targets) = (Form::build(switch).operand(), Vec::<Block>::new());
        for case in cases {
            let block = function.insert_block_after(targets.last().copied().unwrap_or(start));
            let builder = &mut Builder::new(function, Position::End(block), origin);
            if let Some(ty) = managed(case) {
                let payload = builder.project_case(project, self.whole, case.reference);
                self.destroy(builder, payload, ty);
            }
            builder.branch(rest, &[]);
            form = form.comma().word("case").case(case.reference).punct(':').block(0);
            targets.push(block);
        }
        Builder::after(function, destroy).insert(form.finish(), &[self.whole], &targets, 0);
    }
}
