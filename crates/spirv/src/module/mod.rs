//! An index of a module, made in one pass over its words: the entry point, the annotations, and an
//! outline of each function.

mod annotations;
mod binary;
mod capabilities;
mod order;
mod outline;
mod usage;

pub use annotations::{Annotation, Annotations};
pub use binary::{Binary, Inst, Table, first, word};
pub use outline::{Effect, Merge, Outline, Stored};
use spirv::{ExecutionModel, Op};

use crate::error::{Result, invalid, unsupported};
use crate::limits::Budget;
use crate::{Options, Stage};

pub struct Module<'a> {
    pub binary: &'a Binary,
    pub annotations: Annotations<'a>,
    /// The types, constants, variables and imports, in order.
    pub globals: Vec<Inst<'a>>,
    pub entry: Entry<'a>,
    pub outline: Outline,
}

/// The chosen entry point.
pub struct Entry<'a> {
    pub inst: Inst<'a>,
    pub name: String,
    pub stage: Stage,
    pub function: u32,
    /// Its `OpExecutionMode` and `OpExecutionModeId`.
    pub modes: Vec<Inst<'a>>,
}

/// The instructions before the first function, by kind.
struct Preamble<'a> {
    annotations: Annotations<'a>,
    requirements: Vec<Inst<'a>>,
    entries: Vec<Inst<'a>>,
    modes: Vec<Inst<'a>>,
    globals: Vec<Inst<'a>>,
}

impl<'a> Module<'a> {
    pub fn new(binary: &'a Binary, options: &Options, budget: &mut Budget) -> Result<Self> {
        let mut preamble = Preamble {
            annotations: Annotations::new(binary),
            requirements: Vec::new(),
            entries: Vec::new(),
            modes: Vec::new(),
            globals: Vec::new(),
        };
        let mut at = binary::HEADER_WORDS;
        while at < binary.len() {
            let inst = binary.inst(at)?;
            if inst.op == Op::Function {
                break;
            }
            preamble.read(inst, budget).map_err(|problem| inst.blame(problem))?;
            at = inst.next();
        }
        let entry = preamble.choose_entry(options)?;
        for inst in &preamble.requirements {
            capabilities::check(inst).map_err(|problem| inst.blame(problem))?;
        }
        let Preamble { annotations, globals, .. } = preamble;
        let mut outline = Outline::new(binary, &globals, at)?;
        outline.follow_calls(binary, &entry, budget)?;
        Ok(Self { binary, annotations, globals, entry, outline })
    }
}

impl<'a> Preamble<'a> {
    fn read(&mut self, inst: Inst<'a>, budget: &mut Budget) -> Result<()> {
        match inst.op {
            Op::Capability | Op::MemoryModel => self.requirements.push(inst),
            Op::EntryPoint => self.entries.push(inst.first::<3>().map(|_| inst)?),
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.modes.push(inst.first::<2>().map(|_| inst)?);
            }
            Op::Name
            | Op::MemberName
            | Op::String
            | Op::Decorate
            | Op::DecorateId
            | Op::MemberDecorate
            | Op::GroupDecorate
            | Op::GroupMemberDecorate => self.annotations.read(inst, budget)?,
            Op::Nop
            | Op::Extension
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::DecorationGroup
            | Op::DecorateString
            | Op::MemberDecorateString => {}
            _ => self.globals.push(inst),
        }
        Ok(())
    }

    fn choose_entry(&self, options: &Options) -> Result<Entry<'a>> {
        let is_wanted = |inst: &&Inst| {
            options.entry.as_ref().is_none_or(|name| *name == inst.string(2))
                && options.stage.is_none_or(|stage| stage_of(inst).ok() == Some(stage))
        };
        let mut wanted = self.entries.iter().filter(is_wanted);
        let problem = match (wanted.next(), wanted.next()) {
            (Some(&inst), None) => {
                let stage = stage_of(&inst).map_err(|problem| inst.blame(problem))?;
                let function = inst.words[1];
                let modes = self.modes.iter().filter(|mode| mode.words[0] == function);
                let (name, modes) = (inst.string(2), modes.copied().collect());
                return Ok(Entry { inst, name, stage, function, modes });
            }
            _ if self.entries.is_empty() => return Err(invalid!("the module has no entry point")),
            (Some(_), Some(_)) => invalid!("the module has several entry points"),
            (None, _) => match &options.entry {
                Some(name) => invalid!("the module has no entry point `{}`", name.escape_debug()),
                None => invalid!("the module has no entry point of that stage"),
            },
        };
        let describe =
            |inst: &Inst| format!("`{}` ({})", inst.string(2).escape_debug(), model(inst));
        let choices: Vec<String> = self.entries.iter().take(16).map(describe).collect();
        Err(Box::new(problem.with_help(format!("choose one of {}", choices.join(", ")))))
    }
}

fn model(entry: &Inst) -> String {
    let number = entry.words[0];
    ExecutionModel::from_u32(number).map_or(number.to_string(), |model| format!("{model:?}"))
}

fn stage_of(entry: &Inst) -> Result<Stage> {
    match ExecutionModel::from_u32(entry.words[0]) {
        Some(ExecutionModel::GLCompute) => Ok(Stage::Compute),
        Some(ExecutionModel::Vertex) => Ok(Stage::Vertex),
        Some(ExecutionModel::Fragment) => Ok(Stage::Fragment),
        _ => Err(unsupported!("the stage {} is not supported", model(entry))),
    }
}
