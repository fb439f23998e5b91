//! Copies of each function from between the allocator's steps.
//!
//! Those steps rewrite an instruction's operands where they lie, and add new ones at the end. So where
//! an instruction's operands lie says which step made it, and finds its values in an earlier copy.

use sassafras::{Compiled, Error, Options, Shader, compile_observed};
use sassafras_ir::analysis::{Flow, Frequencies};
use sassafras_ir::{self as ir, Block, Form, Function, Id, Inst, Op, Value};
use sassafras_sm::RegFile;

use crate::pressure::Pressure;
use crate::values::Values;

/// The step that made an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Maker {
    Selection,
    Constraints,
    Spilling,
    Assignment,
}

pub(crate) struct Stages {
    /// `None` for the main function.
    pub name: Option<String>,
    selected_operands: usize,
    /// Before anything is spilled.
    pub constrained: Function,
    pub spilled: Function,
    /// Slots are still values here.
    assigned: Function,
    pub allocated: Function,
    /// The edges are the same in all of them.
    pub flow: Flow,
    pub frequencies: Frequencies,
    pub pressure: Pressure,
    pub values: Values,
}

pub(crate) fn record(shader: &Shader, options: &Options) -> Result<(Compiled, Vec<Stages>), Error> {
    let copy = |shader: &ir::Shader| shader.functions().cloned().collect::<Vec<_>>();
    let (mut selected, mut names) = (Vec::new(), Vec::new());
    let [mut constrained, mut spilled, mut assigned, mut allocated] = [const { Vec::new() }; 4];
    let compiled = compile_observed(shader, &options.clone().annotate(true), |progress| {
        let shader = progress.ir();
        match (progress.pass(), shader.form) {
            ("select", _) => {
                selected = shader.functions().map(|it| it.operands.len()).collect();
                names = shader.callees.iter().map(|callee| Some(callee.name.to_string())).collect();
            }
            ("constrain", _) => constrained = copy(shader),
            (_, Form::Spilled) => spilled = copy(shader),
            (_, Form::Assigned) => assigned = copy(shader),
            (_, Form::Allocated) => allocated = copy(shader),
            _ => {}
        }
    })?;
    let (mut names, mut assigned) = (names.into_iter(), assigned.into_iter());
    let clobbers: Vec<_> = spilled.iter().map(|it| it.footprint[RegFile::R]).collect();
    let versions = selected.into_iter().zip(constrained).zip(spilled.into_iter().zip(allocated));
    let stages = versions.map(|((selected_operands, constrained), (spilled, allocated))| {
        let flow = Flow::new(&constrained);
        Stages {
            name: names.next().flatten(),
            frequencies: Frequencies::new(&constrained, &flow),
            pressure: Pressure::new(&constrained, &flow, &clobbers),
            values: Values::new(&constrained, &spilled, &flow),
            assigned: assigned.next().unwrap_or_default(),
            selected_operands,
            constrained,
            spilled,
            allocated,
            flow,
        }
    });
    Ok((compiled, stages.collect()))
}

impl Stages {
    pub fn maker(&self, inst: &Inst) -> Maker {
        match inst.source_range().end {
            end if end <= self.selected_operands => Maker::Selection,
            end if end <= self.constrained.operands.len() => Maker::Constraints,
            end if end <= self.spilled.operands.len() => Maker::Spilling,
            _ => Maker::Assignment,
        }
    }

    /// The value that an operand of the allocated function stands for, unless assignment made it.
    pub fn value_at(&self, operand: usize) -> Option<Value> {
        Some(self.values.before_spilling(self.spilled.operands.get(operand)?.value()?))
    }

    /// One of the values that share the slot which an operand names.
    pub fn owner_of_slot(&self, operand: usize) -> Option<Value> {
        let slot = self.assigned.operands.get(operand)?.value()?;
        (slot.index() < self.spilled.values.len()).then(|| self.values.before_spilling(slot))
    }

    pub fn block_name(&self, block: Block) -> String {
        let own = self.constrained.block_names.get(block);
        let own = own.map_or_else(|| format!("block{}", block.index()), String::from);
        self.name.as_ref().map_or(own.clone(), |function| format!("{function}.{own}"))
    }
}

/// An operation's name, without its suffixes.
pub(crate) fn mnemonic(op: Op) -> &'static str {
    match op {
        Op::Machine(opcode, _) => opcode.into(),
        other => other.into(),
    }
}
