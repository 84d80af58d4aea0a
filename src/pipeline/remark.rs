//! Explanations of why a pass left something as it was.

use crate::ir::{Definition, Function, InstId, SourcePosition, Symbol, Value};

/// A variable's name is looked for in this many of a value's users, and of the instructions after it in its block.
const MAX_SEARCHED: usize = 100;

/// A place in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    /// The byte offset in the SIL text.
    pub offset: u32,
    /// The Swift source position, if the input has one.
    pub position: Option<SourcePosition>,
    /// The Swift variable, if the input names one.
    pub variable: Option<Symbol>,
}

impl Site {
    /// The place of an instruction.
    pub fn of(function: &Function, inst: InstId) -> Self {
        let named_use = || {
            let value = function.result(inst)?;
            let following =
                std::iter::successors(Some(inst), |&it| function.next_inst(it)).take(MAX_SEARCHED);
            let near_users = following.filter(|&it| function.operands(it).first() == Some(&value));
            function
                .users(value)
                .take(MAX_SEARCHED)
                .chain(near_users)
                .find_map(|it| function.variable_name(it))
        };
        Self {
            offset: function.origin(inst).offset,
            position: function.location(inst).and_then(|location| location.position),
            variable: function.variable_name(inst).or_else(named_use),
        }
    }

    /// The place where a value is defined.
    pub fn of_value(function: &Function, value: Value) -> Self {
        let offset = match function.definition(value) {
            Definition::Result(inst, _) => return Self::of(function, inst),
            Definition::Argument(block, _) => function.block_offset(block),
            Definition::Undef => function.header().offset,
        };
        Self { offset, position: None, variable: function.argument(value).and_then(|argument| argument.name) }
    }
}

/// One link in the chain of a remark.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// Where it happens.
    pub site: Site,
    /// What happens, such as "stored into `next` here".
    pub message: String,
}

impl Step {
    /// What happens at an instruction.
    pub(crate) fn at(function: &Function, inst: InstId, message: impl Into<String>) -> Self {
        Self { site: Site::of(function, inst), message: message.into() }
    }
}

/// Why something stayed, with the path from it to the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// The function that holds it.
    pub function: Symbol,
    /// Where it is.
    pub site: Site,
    /// What stayed and why, such as "box stays on the heap: it is returned".
    pub message: String,
    /// The path, ending at the cause.
    pub steps: Vec<Step>,
}

impl Remark {
    /// A remark about an instruction, with no steps yet.
    pub fn new(function: &Function, inst: InstId, message: impl Into<String>) -> Self {
        let site = Site::of(function, inst);
        Self { function: function.name(), site, message: message.into(), steps: Vec::new() }
    }

    /// This remark with one more step.
    #[must_use]
    pub fn step(mut self, site: Site, message: impl Into<String>) -> Self {
        self.steps.push(Step { site, message: message.into() });
        self
    }
}

/// Which passes make remarks.
#[derive(Clone, Debug, Default)]
pub enum RemarkFilter {
    /// No pass.
    #[default]
    Off,
    /// Every pass.
    All,
    /// The passes with these names.
    Only(Vec<&'static str>),
}

impl RemarkFilter {
    /// Whether the pass with this name makes remarks.
    pub fn admits(&self, pass: &str) -> bool {
        match self {
            Self::Off => false,
            Self::All => true,
            Self::Only(passes) => passes.contains(&pass),
        }
    }
}
