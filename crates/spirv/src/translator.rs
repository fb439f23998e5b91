//! The state of a translation, and the step that it takes for each instruction.

use sassafras_ir::{self as ir, Builder, FloatMode, Pos, Problem, Shader};
use spirv::Op;

use crate::emit::Emitter;
use crate::error::{Result, invalid};
use crate::flow::Flow;
use crate::interface::Interface;
use crate::limits::Budget;
use crate::memory::{Root, Variables};
use crate::module::{Inst, Module};
use crate::slots::Slots;
use crate::types::Types;
use crate::values::{Def, InstructionSet, Operation, Values};
use crate::{Options, Reflection, Stage};

pub struct Translator<'a> {
    pub module: &'a Module<'a>,
    pub options: &'a Options,
    pub budget: Budget,
    pub emit: Emitter,
    pub types: Types,
    pub values: Values,
    pub slots: Slots,
    pub flow: Flow,
    pub variables: Variables,
    pub interface: Interface,
    pub root: Root,
    pub reflection: Reflection,
    /// How strict floats of each width are where an instruction says nothing.
    pub float_modes: [FloatMode; 3],
    /// The constant that is decorated as the workgroup's size.
    pub workgroup_size: Option<u32>,
    /// How many barriers and demotions there are, which have neither results nor operands.
    pub bare_instructions: usize,
    /// In place of source lines, positions hold the words at which instructions start.
    pub traces: bool,
}

impl<'a> Translator<'a> {
    pub fn new(module: &'a Module<'a>, options: &'a Options, budget: Budget) -> Self {
        let stage = match module.entry.stage {
            Stage::Compute => ir::Stage::Compute { workgroup: [1; 3] },
            Stage::Vertex => ir::Stage::Vertex,
            Stage::Fragment => ir::Stage::Fragment,
        };
        let name = Some(module.entry.name.replace(char::is_control, "_"));
        let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| "main".into());
        let mut builder = Builder::new(name, stage);
        // The entry block stays open for reading parameters.
        let start = builder.new_block();
        builder.switch_to(start);
        Self {
            module,
            options,
            budget,
            emit: Emitter::new(builder),
            types: Types::default(),
            values: Values::new(module.binary),
            slots: Slots::default(),
            flow: Flow::new(module, start),
            variables: Variables::default(),
            interface: Interface::default(),
            root: Root::default(),
            reflection: Reflection::default(),
            float_modes: [FloatMode::FAST; 3],
            workgroup_size: None,
            bare_instructions: 0,
            traces: false,
        }
    }

    pub fn run(mut self) -> Result<(Shader, Reflection)> {
        let module = self.module;
        for inst in &module.globals {
            self.global(inst).map_err(|problem| self.blame(inst, problem))?;
        }
        self.emit.builder.pos = None;
        self.check_specialization()?;
        self.apply_modes()?;
        self.lay_out_root()?;
        self.start_globals()?;
        self.run_entry_point()?;
        self.return_outputs().map_err(|problem| module.entry.inst.blame(problem))?;
        self.slots.finish(&mut self.emit.builder);
        self.check_size().map_err(|problem| module.entry.inst.blame(problem))?;
        let mut builder = self.emit.builder;
        builder.pos = None;
        builder.switch_to(ir::Block::ENTRY);
        builder.jump(self.flow.start, &[]);
        Ok((builder.finish(), self.reflection))
    }

    pub fn shader(&mut self) -> &mut Shader {
        &mut self.emit.builder.shader
    }

    pub fn require_stage(&self, stage: Stage) -> Result<()> {
        if self.module.entry.stage != stage {
            return Err(invalid!("it belongs to the stage {stage:?}"));
        }
        Ok(())
    }

    /// Makes a problem name the instruction and its source line.
    #[cold]
    pub fn blame(&self, inst: &Inst, problem: Box<Problem>) -> Box<Problem> {
        let builder = &self.emit.builder;
        Box::new(Problem { pos: builder.pos, ..*inst.blame(problem) }.in_sources(&builder.shader))
    }

    pub fn trace(&mut self, inst: &Inst) {
        if self.traces {
            self.emit.builder.pos = Pos::new(inst.at, 0);
        }
    }

    /// Translates an instruction of a function.
    pub fn instruction(&mut self, inst: &Inst<'a>) -> Result<()> {
        self.budget.spend(1 + inst.words.len() / 4)?;
        self.trace(inst);
        match inst.op {
            Op::Nop | Op::Phi | Op::SelectionMerge | Op::LoopMerge | Op::AssumeTrueKHR => {}
            Op::Line | Op::NoLine => self.line(inst)?,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.extended(inst)?,
            Op::Branch => self.leave_to(inst.word(0)?)?,
            Op::BranchConditional => self.branch(inst)?,
            Op::Switch => self.switch(inst)?,
            Op::Return | Op::ReturnValue => self.leave_function(inst)?,
            Op::Kill | Op::TerminateInvocation | Op::Unreachable => self.stop(inst.op)?,
            Op::FunctionCall => self.call(inst)?,
            Op::Variable => self.local_variable(inst)?,
            Op::Store => self.store(inst)?,
            Op::CopyMemory => self.copy_memory(inst)?,
            Op::AtomicStore => self.atomic_store(inst)?,
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(inst)?,
            Op::ImageWrite => self.write_image(inst)?,
            Op::DemoteToHelperInvocation => {
                self.require_stage(Stage::Fragment)?;
                self.bare_instructions += 1;
                self.emit.builder.demote();
            }
            op => {
                let [ty, id] = inst.first().map_err(|_| crate::ops::unknown())?;
                let operation = Operation { op, ty: self.values.ty(ty)?, id, args: inst.rest(2) };
                self.set_float_modes(id)?;
                self.operation(operation)?;
            }
        }
        self.check_size()?;
        self.emit.check()
    }

    pub fn extended(&mut self, inst: &Inst<'a>) -> Result<()> {
        let [ty, id, set, number] = inst.first()?;
        match self.values.def(set) {
            Def::Import(InstructionSet::Glsl) => {
                let (op, ty, args) = (inst.op, self.values.ty(ty)?, inst.rest(4));
                self.set_float_modes(id)?;
                self.glsl(number, Operation { op, ty, id, args })
            }
            Def::Import(InstructionSet::DebugInfo) => self.debug_info(id, number, inst.rest(4)),
            Def::Import(InstructionSet::Ignored) => Ok(()),
            _ => Err(invalid!("%{set} is not an imported instruction set")),
        }
    }
}
