//! The remark for a value that escapes.

use crate::analysis::Facts;
use crate::analysis::calls::callees;
use crate::analysis::escape::{Cause, Direction, Escape, Hop, Place, Trail};
use crate::ir::{Function, Inst, InstId, Opcode, Symbol};
use crate::pipeline::{Remark, Site, Step};

/// A longer path is shown by its start and its end.
const MAX_STEPS: usize = 12;

/// The remark "`outcome`: why" about `allocation`, with a step for each notable hop and the escaping use last.
pub(crate) fn escape_remark(
    function: &Function,
    facts: &Facts,
    allocation: InstId,
    outcome: &str,
    trail: &Trail,
) -> Remark {
    remark_at(function, facts, Site::of(function, allocation), outcome, trail)
}

/// The same about any place.
pub(super) fn remark_at(
    function: &Function,
    facts: &Facts,
    site: Site,
    outcome: &str,
    trail: &Trail,
) -> Remark {
    let words = Words { function, facts };
    let message = format!("{outcome}: {}", words.reason(trail.escape));
    let mut remark = Remark { function: function.name(), site, message, steps: Vec::new() };
    let notable = |hops: &[Hop]| -> Vec<Step> {
        hops.iter().filter_map(|&hop| Some(Step::at(function, hop.inst, words.hop(hop)?))).collect()
    };
    // A walk that ends on its way up has found out about the memory that its last use wrote to.
    let last_use = trail.hops.iter().rposition(|hop| hop.direction == Direction::Down);
    let end = match (trail.escape.place, last_use) {
        (Place::Use(inst), _) => {
            remark.steps = notable(&trail.hops);
            Step::at(function, inst, "escapes here")
        }
        (Place::Origin(value), Some(last)) if !trail.is_cut_short => {
            remark.steps = notable(&trail.hops[..last]);
            let message = "the memory that it is put into is reached from here".into();
            remark.steps.push(Step { site: Site::of_value(function, value), message });
            Step::at(function, trail.hops[last].inst, "escapes here")
        }
        (Place::Origin(value), _) => {
            remark.steps = notable(&trail.hops);
            Step { site: Site::of_value(function, value), message: "can be reached from here".into() }
        }
    };
    if remark.steps.len() > MAX_STEPS || trail.is_cut_short {
        remark.steps.truncate(MAX_STEPS);
        remark.steps.last_mut().into_iter().for_each(|step| step.message.push_str(", and so on"));
    }
    remark.steps.push(end);
    remark
}

struct Words<'a> {
    function: &'a Function,
    facts: &'a Facts<'a>,
}

impl Words<'_> {
    fn name(&self, callee: Symbol) -> &str {
        self.facts.summaries.function(callee).map_or(callee.as_str(), |it| it.header.readable_name())
    }

    fn callee(&self, call: InstId) -> String {
        let known =
            self.function.apply_site(call).and_then(|site| callees(self.function, self.facts, site.callee));
        match known.as_deref() {
            Some([only]) => format!("`{}`", only.header.readable_name()),
            _ => "a method".into(),
        }
    }

    fn hop(&self, Hop { inst, direction }: Hop) -> Option<String> {
        use Direction::{Down, Up};
        use Opcode::*;
        let text = match (self.function.opcode(inst), direction) {
            (Store | StoreWeak | StoreUnowned | StoreBorrow | Assign, Down) => "stored here",
            (CopyAddr | ExplicitCopyAddr, Down) => "copied here",
            (Load | LoadBorrow | LoadWeak | LoadUnowned, Down) => "loaded here",
            (Load | LoadBorrow | LoadWeak | LoadUnowned, Up) => "into an object that is loaded here",
            (Struct | Tuple | Enum | InitExistentialRef, Down) => "wrapped in a larger value here",
            (AddressToPointer, Down) => "its address becomes a pointer here",
            (PartialApply, Down) => "captured by this closure",
            (RefTailAddr, Up) => "into the elements of this object",
            (ProjectBox, Up) => "into this box",
            (Apply | TryApply, Down) => return Some(format!("passed through {} here", self.callee(inst))),
            (RefElementAddr, Up) => {
                let Inst::RefElementAddr { field, .. } = self.function.view(inst) else { return None };
                return Some(format!("into the property `{field}`"));
            }
            _ => return None,
        };
        Some(text.into())
    }

    fn reason(&self, Escape { cause, place }: Escape) -> String {
        let text = match cause {
            Cause::Returned => "it is returned",
            Cause::Thrown => "it is thrown",
            Cause::Yielded => "it is yielded",
            Cause::UnknownOrigin => "it is stored into memory of unknown origin",
            Cause::UnknownCallee => "it is passed to a function that is not known here",
            Cause::UnknownDeinit => "an object that holds it is released, and its deinit is not known here",
            Cause::ValueDeinit => "a value that holds it is destroyed, and may have a deinit",
            Cause::RawBytes => "its bits may be read or stored as plain data",
            Cause::WeakReference => "a weak reference is made to it",
            Cause::Atomic => "an atomic operation may publish it",
            Cause::Stopped => "it leaves by a way that a summary can't express",
            Cause::TooComplex => "it has too many uses to follow",
            Cause::UnknownUse => {
                return format!("it is used by `{}`, which hides where it goes", self.user(place));
            }
            Cause::Global(name) => return format!("it can be reached from the global `{name}`"),
            Cause::Argument(index) => return format!("it can be reached from argument %{index}"),
            Cause::CallResult(callee) => {
                return format!("it is stored into the result of `{}`", self.name(callee));
            }
            Cause::NoSummary(callee) => {
                return format!("it is passed to `{}`, which has no summary", self.name(callee));
            }
            Cause::Callee(callee) => {
                return format!("it is passed to `{}`, which may keep it", self.name(callee));
            }
            Cause::CalleeMayStore(callee) => {
                return format!("`{}` may replace the object that it is stored into", self.name(callee));
            }
            Cause::Deinit(callee) => {
                return format!(
                    "an object that holds it is released, and `{}` may keep it",
                    self.name(callee)
                );
            }
        };
        text.into()
    }

    fn user(&self, place: Place) -> &str {
        let Place::Use(inst) = place else { return "an instruction" };
        match self.function.view(inst) {
            Inst::Builtin { name, .. } => name.as_str(),
            _ => self.function.form(inst).mnemonic().as_str(),
        }
    }
}
