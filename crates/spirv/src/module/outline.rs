//! The functions and blocks of a module, with what translation must know before it reads them.
//!
//! That is, for each variable, whether it is indexed at run time and what is stored in it; and for each
//! block, which variables it may write. A pointer's *root* is the variable or parameter that it points into.

use std::ops::Range;

use spirv::{GlslStd450Op, Op};

use super::{Binary, Inst, Table};
use crate::error::{Result, ensure, invalid};

pub struct Outline {
    pub functions: Vec<Function>,
    pub blocks: Vec<Block>,
    /// Each function's reachable blocks, in the order of their translation.
    pub order: Vec<u32>,
    pub params: Vec<u32>,
    /// Where each `OpPhi` is.
    pub phis: Vec<u32>,
    pub effects: Vec<Effect>,
    pub(super) facts: Table<Facts>,
    /// The global variables that each function names.
    pub(super) mentions: Vec<u32>,
    /// Where each `OpFunctionCall` is.
    pub(super) calls: Vec<u32>,
    /// The unsigned and the signed 64-bit integer type.
    wide_types: [Option<u32>; 2],
}

#[derive(Default)]
pub struct Function {
    pub params: Range<usize>,
    pub blocks: Range<usize>,
    pub order: Range<usize>,
    /// The global variables that it and its callees may write.
    pub writes: Vec<u32>,
    pub(super) mentions: Range<usize>,
    pub(super) calls: Range<usize>,
}

pub struct Block {
    /// Where its `OpLabel` is, and where its terminator is.
    pub start: u32,
    pub end: u32,
    pub label: u32,
    pub merge: Option<Merge>,
    pub phis: Range<usize>,
    pub effects: Range<usize>,
    /// Where it is in [`Outline::order`].
    pub position: usize,
}

/// The labels that a header declares.
#[derive(Clone, Copy)]
pub enum Merge {
    Selection { merge: u32, control: u32 },
    Loop { merge: u32, continue_at: u32, control: u32 },
}

#[derive(Clone, Copy)]
pub enum Effect {
    /// Of a root.
    Write(u32),
    /// Of a function, by id.
    Call(u32),
}

/// What is ever stored in a variable.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Stored {
    #[default]
    Nothing,
    /// This constant, always as a whole.
    Constant(u32),
    Anything,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Role {
    #[default]
    Other,
    Constant,
    GlslImport,
    Global,
    Local,
    /// With its root.
    Pointer(u32),
    /// With its position.
    Function(u32),
    Block(u32),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub role: Role,
    pub stored: Stored,
    pub indexed: bool,
    /// A global variable that the entry point can reach.
    pub used: bool,
    /// A 64-bit integer, whose cases in a switch have one more word.
    pub wide: bool,
}

impl Outline {
    /// Reads the functions, the first of which is at word `at`.
    pub(super) fn new(binary: &Binary, globals: &[Inst], mut at: u32) -> Result<Self> {
        let mut outline = Self {
            functions: Vec::new(),
            blocks: Vec::new(),
            order: Vec::new(),
            params: Vec::new(),
            phis: Vec::new(),
            effects: Vec::new(),
            facts: binary.table(),
            mentions: Vec::new(),
            calls: Vec::new(),
            wide_types: [None; 2],
        };
        for inst in globals {
            outline.read_global(inst).map_err(|problem| inst.blame(problem))?;
        }
        while at < binary.len() {
            let inst = binary.inst(at)?;
            at = match inst.op {
                Op::Function => outline.read_function(binary, inst)?,
                op if is_debug(op) => inst.next(),
                _ => return Err(inst.blame(invalid!("it is outside any function"))),
            };
        }
        Ok(outline)
    }

    pub fn is_indexed(&self, variable: u32) -> bool {
        self.facts.get(variable).indexed
    }

    pub fn is_used(&self, global: u32) -> bool {
        self.facts.get(global).used
    }

    pub fn stored(&self, variable: u32) -> Stored {
        self.facts.get(variable).stored
    }

    /// The position of a function.
    pub fn function(&self, id: u32) -> Result<usize> {
        match self.facts.get(id).role {
            Role::Function(index) => Ok(index as usize),
            _ => Err(invalid!("%{id} is not a function")),
        }
    }

    /// The position of a block of the function at this position.
    pub fn block(&self, function: usize, label: u32) -> Result<usize> {
        match self.facts.get(label).role {
            Role::Block(index) if self.functions[function].blocks.contains(&(index as usize)) => {
                Ok(index as usize)
            }
            _ => Err(invalid!("%{label} is not a block of this function")),
        }
    }

    fn cast(&mut self, id: u32, role: Role) -> Result<()> {
        let facts = self.facts.entry(id)?;
        ensure!(facts.role == Role::Other, "%{id} is defined twice");
        facts.role = role;
        Ok(())
    }

    fn note_width(&mut self, inst: &Inst) -> Result<()> {
        if let [ty, id, ..] = *inst.words
            && self.wide_types.contains(&Some(ty))
        {
            self.facts.entry(id)?.wide = true;
        }
        Ok(())
    }

    /// The words of each case of a switch.
    pub fn case_words(&self, selector: u32) -> usize {
        2 + usize::from(self.facts.get(selector).wide)
    }

    fn read_global(&mut self, inst: &Inst) -> Result<()> {
        self.note_width(inst)?;
        match inst.op {
            Op::TypeInt if inst.word(1)? == 64 => {
                self.wide_types[usize::from(inst.word(2)? != 0)] = Some(inst.words[0]);
                Ok(())
            }
            Op::Variable => self.variable(inst, Role::Global),
            Op::ExtInstImport if inst.string(1) == "GLSL.std.450" => {
                self.cast(inst.word(0)?, Role::GlslImport)
            }
            Op::Constant
            | Op::ConstantNull
            | Op::ConstantComposite
            | Op::SpecConstant
            | Op::SpecConstantComposite
            | Op::SpecConstantOp => self.cast(inst.word(1)?, Role::Constant),
            _ => Ok(()),
        }
    }

    fn variable(&mut self, inst: &Inst, role: Role) -> Result<()> {
        let id = inst.word(1)?;
        self.cast(id, role)?;
        inst.words.get(3).map_or(Ok(()), |&initializer| self.store(id, Some(initializer)))
    }

    /// Gives the word after the function.
    fn read_function(&mut self, binary: &Binary, first: Inst) -> Result<u32> {
        let role = Role::Function(self.functions.len() as u32);
        first.word(1).and_then(|id| self.cast(id, role)).map_err(|problem| first.blame(problem))?;
        let before = [self.params.len(), self.blocks.len(), self.mentions.len(), self.calls.len()];
        let mut inst = binary.inst(first.next())?;
        while inst.op != Op::FunctionEnd {
            let next = match inst.op {
                Op::Label => self.read_block(binary, inst)?,
                Op::FunctionParameter => {
                    self.read_param(&inst).map_err(|problem| inst.blame(problem))?;
                    inst.next()
                }
                op if is_debug(op) => inst.next(),
                _ => return Err(inst.blame(invalid!("it is outside any block"))),
            };
            inst = binary.inst(next)?;
        }
        self.functions.push(Function {
            params: before[0]..self.params.len(),
            blocks: before[1]..self.blocks.len(),
            mentions: before[2]..self.mentions.len(),
            calls: before[3]..self.calls.len(),
            ..Function::default()
        });
        Ok(inst.next())
    }

    fn read_param(&mut self, inst: &Inst) -> Result<()> {
        self.params.push(inst.word(1)?);
        self.note_width(inst)?;
        self.cast(inst.words[1], Role::Local)
    }

    /// Gives the word after the block.
    fn read_block(&mut self, binary: &Binary, first: Inst) -> Result<u32> {
        let role = Role::Block(self.blocks.len() as u32);
        let label = first.word(0).and_then(|id| self.cast(id, role).map(|()| id));
        let label = label.map_err(|problem| first.blame(problem))?;
        let (phis, effects, mut merge) = (self.phis.len(), self.effects.len(), None);
        let mut inst = binary.inst(first.next())?;
        while !is_terminator(inst.op) {
            self.read_inst(&inst, &mut merge).map_err(|problem| inst.blame(problem))?;
            inst = binary.inst(inst.next())?;
        }
        if inst.op == Op::ReturnValue {
            inst.words.iter().for_each(|&id| _ = self.mention(id));
        }
        let (phis, effects) = (phis..self.phis.len(), effects..self.effects.len());
        let (start, end) = (first.at, inst.at);
        self.blocks.push(Block { start, end, label, merge, phis, effects, position: usize::MAX });
        Ok(inst.next())
    }

    fn read_inst(&mut self, inst: &Inst, merge: &mut Option<Merge>) -> Result<()> {
        self.note_width(inst)?;
        match inst.op {
            Op::Line => {}
            Op::Label | Op::Function | Op::FunctionEnd => {
                return Err(invalid!("the block before it has no terminator"));
            }
            Op::SelectionMerge => {
                let [label, control] = inst.first()?;
                *merge = Some(Merge::Selection { merge: label, control });
            }
            Op::LoopMerge => {
                let [label, continue_at, control] = inst.first()?;
                *merge = Some(Merge::Loop { merge: label, continue_at, control });
            }
            Op::Variable => self.variable(inst, Role::Local)?,
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::CopyObject => {
                let [_, id, base] = inst.first()?;
                if let Some(root) = self.mention(base) {
                    self.cast(id, Role::Pointer(root))?;
                    let varies = |&index: &u32| self.facts.get(index).role != Role::Constant;
                    self.facts.entry(root)?.indexed |= inst.rest(3).iter().any(varies);
                }
            }
            Op::Store | Op::CopyMemory => {
                let [pointer, value] = inst.first()?;
                self.mention(value);
                self.store(pointer, Some(value))?;
            }
            Op::AtomicStore => _ = self.mention(inst.word(0)?),
            Op::ExtInst if self.facts.get(inst.word(2)?).role == Role::GlslImport => {
                let [.., number, operand] = inst.first::<5>()?;
                self.mention(operand);
                if number == GlslStd450Op::Modf as u32 || number == GlslStd450Op::Frexp as u32 {
                    self.store(inst.word(5)?, None)?;
                }
            }
            Op::FunctionCall => {
                self.calls.push(inst.at);
                self.effects.push(Effect::Call(inst.word(2)?));
                for &argument in inst.rest(3) {
                    let root = self.mention(argument);
                    self.effects.extend(root.map(Effect::Write));
                }
            }
            Op::Phi | Op::Select | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => {
                self.phis.extend((inst.op == Op::Phi).then_some(inst.at));
                inst.rest(2).iter().for_each(|&id| _ = self.mention(id));
            }
            // Loads, atomics and all others that take a pointer have it first.
            _ => _ = inst.words.get(2).map(|&id| self.mention(id)),
        }
        Ok(())
    }

    pub(super) fn root(&self, pointer: u32) -> Option<u32> {
        match self.facts.get(pointer).role {
            Role::Global | Role::Local => Some(pointer),
            Role::Pointer(root) => Some(root),
            _ => None,
        }
    }

    /// Notes the use of an id, and gives its root.
    fn mention(&mut self, id: u32) -> Option<u32> {
        if self.facts.get(id).role == Role::Global {
            self.mentions.push(id);
        }
        self.root(id)
    }

    fn store(&mut self, pointer: u32, value: Option<u32>) -> Result<()> {
        let Some(root) = self.mention(pointer) else { return Ok(()) };
        self.effects.push(Effect::Write(root));
        let is_whole_constant =
            |&id: &u32| root == pointer && self.facts.get(id).role == Role::Constant;
        let new = value.filter(is_whole_constant).map_or(Stored::Anything, Stored::Constant);
        let stored = &mut self.facts.entry(root)?.stored;
        *stored = if *stored == Stored::Nothing || *stored == new { new } else { Stored::Anything };
        Ok(())
    }
}

fn is_debug(op: Op) -> bool {
    matches!(op, Op::Line | Op::NoLine | Op::Nop | Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
}

fn is_terminator(op: Op) -> bool {
    matches!(
        op,
        Op::Branch
            | Op::BranchConditional
            | Op::Switch
            | Op::Return
            | Op::ReturnValue
            | Op::Kill
            | Op::TerminateInvocation
            | Op::Unreachable
    )
}
