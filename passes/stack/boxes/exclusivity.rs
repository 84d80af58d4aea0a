//! Keeping the run-time checks on a variable that functions share.
//!
//! In raw SIL an access is `[unknown]`. The compiler later checks it at run time if the variable is in a
//! captured box, but never if it is on the stack. So that choice must be made before the box goes.

use rustc_hash::FxHashSet;

use super::callees::{Parameter, parameter_at};
use super::plan::Plan;
use crate::analysis::ModuleFacts;
use crate::ir::types::Convention;
use crate::ir::{Function, FunctionId, InstId, Module, Opcode, Piece, Use, Value};
use crate::sym;

/// Makes the undecided accesses to each shared box of a plan `[dynamic]`. Call it before functions are copied.
pub(super) fn keep_checks(module: &mut Module, facts: &ModuleFacts, plan: &Plan) {
    for (id, access) in undecided_accesses(module, facts, plan) {
        let function = module.function_mut(id);
        let decide = |piece| match piece {
            Piece::Attribute(name) if name == "unknown" => Some(Piece::Attribute(sym!("dynamic"))),
            other => Some(other),
        };
        function.set_form(access, function.form(access).filter_map(decide));
    }
}

fn undecided_accesses(module: &Module, facts: &ModuleFacts, plan: &Plan) -> Vec<(FunctionId, InstId)> {
    use Opcode::*;
    let mut pending: Vec<(FunctionId, Value)> = Vec::new();
    for (id, uses) in plan.shared_boxes() {
        let function = module.function(id);
        let users = uses.of_box.iter().map(|&operand| function.user(operand));
        let projections = users.filter(|&user| function.opcode(user) == ProjectBox);
        pending.extend(projections.filter_map(|user| Some((id, function.result(user)?))));
    }
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some((id, address)) = pending.pop() {
        if !seen.insert((id, address)) {
            continue;
        }
        let function = module.function(id);
        for operand in function.uses(address) {
            let user = function.user(operand);
            match function.opcode(user) {
                BeginAccess if is_undecided(function, user) => found.push((id, user)),
                MarkUninitialized | MarkUnresolvedNonCopyableValue | MoveonlywrapperToCopyableAddr => {
                    pending.extend(function.result(user).map(|result| (id, result)));
                }
                _ => pending.extend(
                    capture(module, facts, function, operand)
                        .and_then(|it| Some((it.function, it.value(module.function(it.function))?))),
                ),
            }
        }
    }
    found
}

/// Only reading and modifying can be checked at run time.
fn is_undecided(function: &Function, access: InstId) -> bool {
    let form = function.form(access);
    form.has_attribute("unknown") && (form.has_attribute("read") || form.has_attribute("modify"))
}

/// The parameter by which a `defer` or a closure that cannot escape captures an address.
fn capture(module: &Module, facts: &ModuleFacts, function: &Function, operand: Use) -> Option<Parameter> {
    let site = function.apply_site(function.user(operand))?;
    let from_end = site.arguments.len() - 1 - function.apply_argument_index(operand)?;
    facts.of(function).passing(function, operand).filter(|&it| it == Convention::InoutAliasable)?;
    parameter_at(module, function.referenced_function(site.callee)?, from_end).ok()
}
