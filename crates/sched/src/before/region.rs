//! A run of selected instructions that may change places, with its dependences and its values.

use sassafras_ir::analysis::LiveSet;
use sassafras_ir::{Constraint, Function, IdVec, Inst, Op, Source, Value};
use sassafras_isa::{Effect, Mods, Opcode};
use sassafras_sm::{Pipe, RegFile, Sm};

use super::memory::MemoryOrder;
use crate::list::Dag;

pub(super) const NONE: u32 = u32::MAX;

/// A value that the region reads or defines.
#[derive(Clone, Copy)]
pub(super) struct Local {
    value: Value,
    pub file: RegFile,
    /// The node that defines it, or [`NONE`].
    pub definer: u32,
    /// The last of its uses, which are linked backward, or [`NONE`].
    pub last_use: u32,
    pub users: u32,
    pub is_live_out: bool,
}

/// A node's use of a value, however many of its operands that is.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub local: u32,
    pub node: u32,
    pub previous: u32,
}

#[derive(Clone, Copy)]
struct Operands {
    first_use: u32,
    first_result: u32,
    results: u32,
    constants: u16,
}

/// What holds for all regions of a function.
pub(super) struct Surroundings<'a> {
    pub function: &'a Function,
    pub sm: Sm,
    /// For a value that is passed round a loop: the parameter whose register it should get.
    pub replaces: &'a IdVec<Value, Option<Value>>,
}

/// The last instruction stays last. It is a boundary, unless a long region was cut there.
#[derive(Default)]
pub(super) struct Region {
    pub dag: Dag,
    pub locals: Vec<Local>,
    pub all_uses: Vec<Use>,
    operands: Vec<Operands>,
    /// A value's position in `locals`, if the entry there agrees.
    positions: IdVec<Value, u32>,
    memory: MemoryOrder,
}

pub(super) fn effect(function: &Function, inst: &Inst) -> Effect {
    match inst.op {
        // Reserved registers are no values, so nothing else orders their uses.
        _ if function.results(inst).iter().any(|it| it.source.place().is_some()) => {
            Effect::Boundary
        }
        Op::Machine(opcode, mods) => opcode.effect(mods),
        Op::Copy => Effect::None,
        _ => Effect::Boundary,
    }
}

fn pipe(function: &Function, inst: &Inst) -> Pipe {
    let is_uniform = match function.results(inst).first().map(|first| first.source) {
        Some(Source::Value(value)) => function.file(value).is_uniform(),
        Some(Source::Zero(file)) => file.is_uniform(),
        _ => false,
    };
    match inst.op {
        Op::Machine(opcode, mods) => opcode.pipe(mods, is_uniform),
        Op::Copy => Opcode::Mov.pipe(Mods::NONE, is_uniform),
        Op::Branch { .. } => Pipe::Control,
        _ => Pipe::Select,
    }
}

impl Region {
    pub fn build(&mut self, around: &Surroundings, insts: &[Inst], live_out: &LiveSet) {
        let function = around.function;
        self.dag.clear();
        self.locals.clear();
        self.all_uses.clear();
        self.operands.clear();
        self.memory.clear();
        for inst in insts {
            let node = self.dag.add_node(pipe(function, inst));
            let first_use = self.all_uses.len() as u32;
            let constants = self.add_sources(around, inst, live_out);
            self.memory.add(&mut self.dag, function, inst, effect(function, inst));
            let first_result = self.locals.len() as u32;
            for value in function.defs(inst) {
                self.add_local(function, value, node, live_out);
                around.replaces[value].into_iter().for_each(|old| self.follow_uses(old, node));
            }
            let results = self.locals.len() as u32 - first_result;
            self.operands.push(Operands { first_use, first_result, results, constants });
        }
        let first_use = self.all_uses.len() as u32;
        self.operands.push(Operands { first_use, first_result: 0, results: 0, constants: 0 });
        self.dag.finish();
    }

    /// Gives the number of constants that must be loaded into a vector or a tied register.
    fn add_sources(&mut self, around: &Surroundings, inst: &Inst, live_out: &LiveSet) -> u16 {
        let (sources, node) = (around.function.sources(inst), self.dag.len() as u32 - 1);
        let mut constants = 0;
        for (at, operand) in sources.iter().enumerate() {
            let is_tied = matches!(operand.constraint, Constraint::Tied(_));
            let Some(value) = operand.value() else {
                constants += u16::from(operand.width != 1 || is_tied);
                continue;
            };
            if is_tied {
                self.follow_uses(value, node);
            }
            let local = self.find(value);
            let local =
                local.unwrap_or_else(|| self.add_local(around.function, value, NONE, live_out));
            let it = &mut self.locals[local as usize];
            if it.definer != NONE {
                let is_guard = inst.is_guarded() && at == sources.len() - 1;
                self.dag.read_from(it.definer, it.file, is_guard, around.sm);
            }
            if self.all_uses.get(it.last_use as usize).is_none_or(|last| last.node != node) {
                self.all_uses.push(Use { local, node, previous: it.last_use });
                (it.last_use, it.users) = (self.all_uses.len() as u32 - 1, it.users + 1);
            }
        }
        constants
    }

    /// Keeps `node` after the latest uses of a value whose register it is to take. It would need a copy
    /// if it passed one.
    fn follow_uses(&mut self, value: Value, node: u32) {
        const MOST_USES: usize = 16;
        let mut next = self.find(value).map_or(NONE, |local| self.locals[local as usize].last_use);
        for _ in 0..MOST_USES {
            let Some(&used) = self.all_uses.get(next as usize) else { break };
            if used.node != node {
                self.dag.depend_on(used.node, 1);
            }
            next = used.previous;
        }
    }

    fn find(&self, value: Value) -> Option<u32> {
        let position = *self.positions.get(value)?;
        (self.locals.get(position as usize)?.value == value).then_some(position)
    }

    fn add_local(
        &mut self,
        function: &Function,
        value: Value,
        definer: u32,
        live_out: &LiveSet,
    ) -> u32 {
        self.positions.grow_to(value, NONE);
        self.positions[value] = self.locals.len() as u32;
        let (file, is_live_out) = (function.file(value), live_out.contains(value));
        self.locals.push(Local { value, file, definer, last_use: NONE, users: 0, is_live_out });
        self.positions[value]
    }

    pub fn uses(&self, node: usize) -> &[Use] {
        &self.all_uses
            [self.operands[node].first_use as usize..self.operands[node + 1].first_use as usize]
    }

    /// The node's results that something reads.
    pub fn results(&self, node: usize) -> impl Iterator<Item = &Local> {
        let Operands { first_result, results, .. } = self.operands[node];
        let all = self.locals[first_result as usize..][..results as usize].iter();
        all.filter(|it| it.users > 0 || it.is_live_out)
    }

    /// General registers that the node needs for constants, only while it runs.
    pub fn constants(&self, node: usize) -> u16 {
        self.operands[node].constants
    }

    /// The nodes that use a value, the last first.
    pub fn users(&self, local: u32) -> impl Iterator<Item = usize> {
        let first = self.all_uses.get(self.locals[local as usize].last_use as usize);
        std::iter::successors(first, |it| self.all_uses.get(it.previous as usize))
            .map(|it| it.node as usize)
    }
}
