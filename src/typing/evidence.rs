//! What a module's instructions reveal about the declarations and the target it was compiled with.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::namesakes::Mentions;
use crate::ir::{Form, Function, Header, InstId, Module, Opcode, Symbol, WrittenType};
use crate::sym;

/// The facts gathered from all functions.
pub(super) struct Evidence {
    /// They stay apart, because merging what other cores have gathered takes longer than asking each.
    samples: Vec<Sample>,
    /// The width of `Int`.
    pub word_bits: Option<u32>,
    /// Whether `Array` can hold an Objective-C array.
    pub is_bridged: Option<bool>,
    /// The module's name, as the compiler's list of source files gives it.
    pub listed_module: Option<String>,
}

/// The type's path and the member's name in a reference such as `Outer.Inner.name!enumelt`.
pub fn split_reference(reference: &str) -> Option<(&str, &str)> {
    let reference =
        reference.strip_suffix("!enumelt").or(reference.strip_suffix("!enumelt.1")).unwrap_or(reference);
    let quoted = reference.strip_suffix('`').and_then(|rest| rest.rsplit_once(".`"));
    quoted.or_else(|| reference.rsplit_once('.'))
}

/// `some`, for `Optional.some!enumelt`.
pub(crate) fn member_name(reference: Symbol) -> &'static str {
    split_reference(reference.as_str()).map_or(reference.as_str(), |(_, name)| name)
}

/// Whether a member of this name can be referred to only in backticks.
pub(super) fn needs_backticks(name: &str) -> bool {
    matches!(name, "init" | "deinit" | "subscript")
        || name.bytes().any(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"_$".contains(&byte))
}

/// What some of the functions show. The highest value of a fact wins, so that the order does not matter.
#[derive(Default)]
struct Sample {
    mentions: Mentions,
    /// The instructions that name members.
    forms: FxHashSet<Form>,
    members: Members,
    indirect_methods: Vec<WrittenType>,
    word_bits: Option<u32>,
    has_native_array: bool,
}

/// What instructions say of the members of types.
#[derive(Default)]
struct Members {
    /// The fields and cases that instructions name, by the path of their type.
    names: FxHashMap<&'static str, SmallVec<&'static str, 4>>,
    /// The numbers of operands that `struct` instructions have, by the path of their type.
    arities: FxHashMap<String, SmallVec<usize, 2>>,
    /// The names of types that are declared inside functions.
    local_types: FxHashSet<&'static str>,
    /// The references that lack the backticks that they need, as the compiler prints them.
    unescaped: FxHashSet<Symbol>,
}

impl Members {
    fn new(forms: &FxHashSet<Form>) -> Self {
        let mut members = Self::default();
        let references: FxHashSet<Symbol> = forms.iter().flat_map(|form| form.decls()).collect();
        for reference in references {
            let Some((path, name)) = split_reference(reference.as_str()) else { continue };
            if reference.ends_with(name) && needs_backticks(name) {
                members.unescaped.insert(reference);
            }
            match path.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
                // A local type is spelled `<abstract function>Name`.
                Some((_, local)) => members.local_types.extend(local.split('.').next()),
                None => members.names.entry(path).or_default().push(name),
            }
        }
        for form in forms.iter().filter(|form| form.opcode() == Opcode::Struct) {
            let path = form.first_type().map_or_default(|ty| without_arguments(ty.text()));
            members.arities.entry(path).or_default().push(form.operand_count());
        }
        members
    }
}

impl Sample {
    fn add(mut self, function: &Function) -> Self {
        use Opcode::{
            Enum, RefElementAddr, Struct, StructElementAddr, StructExtract, SwitchEnum, SwitchEnumAddr,
        };

        self.add_header(function.header());
        let naming =
            [Struct, StructExtract, StructElementAddr, RefElementAddr, Enum, SwitchEnum, SwitchEnumAddr];
        for inst in function.unordered_insts_of(naming) {
            match function.opcode(inst) {
                Struct => self.add_construction(function, inst),
                StructExtract | StructElementAddr => self.add_projection(function, inst),
                _ => {}
            }
            self.forms.insert(function.form(inst));
        }
        self
    }

    fn finish(mut self) -> Self {
        self.members = Members::new(&std::mem::take(&mut self.forms));
        self
    }

    fn add_construction(&mut self, function: &Function, inst: InstId) {
        let source = function.operands(inst).first().and_then(|operand| function.defining_inst(*operand));
        let Some((built, source)) = function.form(inst).first_type().zip(source) else { return };
        let operand = || function.form(source).last_type().map_or("", |ty| ty.text());
        match function.opcode(source) {
            Opcode::IntegerLiteral | Opcode::Builtin if matches!(built.text(), "Int" | "UInt") => {
                self.add_word(operand().strip_prefix("Builtin.Int"));
            }
            Opcode::Struct if built.text().starts_with("Array<") => {
                self.has_native_array |= operand().starts_with("_ContiguousArrayBuffer<");
            }
            _ => {}
        }
    }

    fn add_projection(&mut self, function: &Function, inst: InstId) {
        let Some((field, result)) = function.form(inst).decls().next().zip(function.result(inst)) else {
            return;
        };
        let mut users = function.users(result).map(|user| function.form(user));
        if field == sym!("Array._buffer") {
            self.has_native_array |= users
                .any(|user| user.decls().next() == Some(sym!("_ContiguousArrayBuffer._storage")))
                || function
                    .written_type(result)
                    .is_some_and(|ty| ty.text().trim_start_matches('*').starts_with("_Contiguous"));
        } else if self.word_bits != Some(64) && field == sym!("Int._value") {
            let is_comparison = |name: &Symbol| name.starts_with("cmp_") || name.contains("_with_overflow_");
            let name = users.next().filter(|user| user.opcode() == Opcode::Builtin).and_then(Form::string);
            self.add_word(
                name.filter(is_comparison).and_then(|name| Some(name.as_str().rsplit_once("_Int")?.1)),
            );
        }
    }

    fn add_word(&mut self, digits: Option<&str>) {
        let bits = digits.and_then(|digits| digits.parse().ok()).filter(|bits| matches!(bits, 16 | 32 | 64));
        self.word_bits = self.word_bits.into_iter().chain(bits).max();
    }

    fn add_header(&mut self, header: &Header) {
        self.mentions.add(header.name);
        if header.linkage.is_none_or(|it| it == "public")
            && header
                .ty
                .text()
                .strip_prefix("@convention(method) (")
                .is_some_and(|it| it.contains("@in_guaranteed "))
        {
            self.indirect_methods.push(header.ty);
        }
    }
}

impl Evidence {
    pub fn gather(module: &Module) -> Self {
        let functions = module.functions();
        let add = |sample: Sample, index: usize| {
            functions.get(index + 2).into_iter().for_each(Function::fetch_insts);
            sample.add(&functions[index])
        };
        let mut samples: Vec<Sample> = (0..functions.len())
            .into_par_iter()
            .with_min_len(128)
            .fold(Sample::default, add)
            .map(Sample::finish)
            .collect();
        let globals = samples.push_mut(Sample::default());
        module.globals().for_each(|global| globals.mentions.add(global.name()));
        let has_bridged_array = samples.iter().any(|it| {
            it.members.names.contains_key("_ArrayBuffer") || it.members.arities.contains_key("_ArrayBuffer")
        });
        let shows_arrays = has_bridged_array || samples.iter().any(|sample| sample.has_native_array);
        let word_bits = samples.iter().filter_map(|sample| sample.word_bits).max();
        let is_bridged = shows_arrays.then_some(has_bridged_array);
        Self { samples, word_bits, is_bridged, listed_module: module.listed_name().map(str::to_owned) }
    }

    /// The types of the public methods that take some argument in memory.
    pub fn indirect_methods(&self) -> impl Iterator<Item = WrittenType> {
        self.samples.iter().flat_map(|sample| &sample.indirect_methods).copied()
    }

    /// What the symbols of the functions and the globals show.
    pub fn mentions(&self) -> impl Iterator<Item = &Mentions> {
        self.samples.iter().map(|sample| &sample.mentions)
    }

    /// Whether an instruction names a member of a local type of this name.
    pub fn has_local_type(&self, name: &str) -> bool {
        self.samples.iter().any(|sample| sample.members.local_types.contains(name))
    }

    /// The members of the type `path` that instructions name, in no particular order.
    pub fn members(&self, path: &str) -> impl Iterator<Item = &'static str> {
        self.samples.iter().filter_map(move |sample| sample.members.names.get(path)).flatten().copied()
    }

    /// Whether instructions have this reference, though it needs backticks.
    pub fn has_unescaped(&self, reference: Symbol) -> bool {
        self.samples.iter().any(|sample| sample.members.unescaped.contains(&reference))
    }

    /// The numbers of fields that instructions give the struct `path`, in no particular order.
    pub fn arities(&self, path: &str) -> impl Iterator<Item = usize> {
        self.samples.iter().filter_map(move |sample| sample.members.arities.get(path)).flatten().copied()
    }
}

/// `Outer.Inner`, for `Outer<A>.Inner<B>`.
fn without_arguments(ty: &str) -> String {
    let (mut depth, mut previous) = (0_usize, ' ');
    let is_outside = |letter: &char| {
        let was_outside = depth == 0;
        match letter {
            '<' => depth += 1,
            '>' if previous != '-' => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous = *letter;
        was_outside && depth == 0
    };
    ty.chars().filter(is_outside).collect()
}
