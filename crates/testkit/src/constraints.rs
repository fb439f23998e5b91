//! Adds operand constraints to selected code, beyond those that real instructions have.
//!
//! Each added instruction is a `NOP` that demands several vectors, fixed registers, ties and
//! separations at once. It reads the program's own values, which must survive being moved about, and
//! its results are read only by others like it. So the program still computes what it did.

use fastrand::Rng;
use sassafras_ir::{Constraint, Function, Op, Operand, Shader, Source, Type, Value};
use sassafras_isa::{Mods, Opcode};
use sassafras_sm::RegFile;

/// One instruction in this many is followed by an added one.
const SPARSITY: u32 = 8;
/// How far back an added instruction looks for values.
const REACH: usize = 12;
/// The aligned run of four that fixed vectors are in. Fixed scalars are just below it.
const FIXED_RUN: u8 = 4;

pub(crate) fn add_constraints(shader: &mut Shader, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    for function in shader.functions_mut() {
        for block in function.blocks.ids() {
            let mut known = function.blocks[block].params.clone();
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                function.blocks[block].insts.push(inst);
                known.extend(function.defs(&inst));
                if !inst.op.is_terminator() && rng.u32(..SPARSITY) == 0 {
                    let known_lately = &known[known.len().saturating_sub(REACH)..];
                    let mut demand = Demand {
                        function,
                        rng: &mut rng,
                        known: known_lately,
                        results: Vec::new(),
                        sources: Vec::new(),
                    };
                    demand.draw();
                    let Demand { results, sources, .. } = demand;
                    let added = function.inst(
                        Op::Machine(Opcode::Nop, Mods::NONE),
                        &results,
                        &sources,
                        inst.pos,
                    );
                    function.blocks[block].insts.push(added);
                    known.extend(function.defs(&added));
                }
            }
        }
    }
}

/// In allocated code: makes the added instructions really overwrite their results. A result that stayed
/// undefined would also spread its poison to the predicates that are packed in one word with it.
pub(crate) fn write_added_results(shader: &mut Shader) {
    for function in shader.functions_mut() {
        for block in function.blocks.ids() {
            for inst in std::mem::take(&mut function.blocks[block].insts) {
                function.blocks[block].insts.push(inst);
                let is_added = matches!(inst.op, Op::Machine(Opcode::Nop, _));
                for at in inst.result_range().filter(|_| is_added) {
                    let write = function.copy(function.operands[at].source, 1_u32, inst.pos);
                    function.blocks[block].insts.push(write);
                }
            }
        }
    }
}

struct Demand<'a> {
    function: &'a mut Function,
    rng: &'a mut Rng,
    known: &'a [Value],
    results: Vec<Operand>,
    sources: Vec<Operand>,
}

impl Demand<'_> {
    /// No more than a budget of 20 registers has aligned room for, or a callee's least share of it.
    fn draw(&mut self) {
        for run in 0..self.rng.u8(..=if self.function.is_callee { 2 } else { 3 }) {
            let fixed = (run == 0 && self.rng.bool()).then_some(FIXED_RUN);
            if self.rng.bool() {
                let width = self.rng.u8(3..=4);
                self.operand(RegFile::R, width, fixed);
            } else {
                (0..2).for_each(|half| {
                    self.operand(RegFile::R, 2, fixed.map(|first| first + 2 * half))
                });
            }
        }
        for file in [RegFile::R, RegFile::P] {
            for register in FIXED_RUN - self.rng.u8(..=2)..FIXED_RUN {
                let fixed = self.rng.bool().then_some(register);
                self.operand(file, 1, fixed);
            }
        }
    }

    /// A source, a result, or both in the same registers.
    fn operand(&mut self, file: RegFile, width: u8, fixed: Option<u8>) {
        let constraint = fixed.map_or(Constraint::Any, Constraint::Fixed);
        let same_registers = if fixed.is_some() && self.rng.bool() {
            constraint
        } else {
            Constraint::Tied(self.results.len() as u8)
        };
        let (source, result) = match self.rng.u8(..6) {
            0 | 1 => (Some(constraint), None),
            2 => (Some(Constraint::Apart), None),
            3 | 4 => (None, Some(constraint)),
            _ => (Some(same_registers), Some(constraint)),
        };
        let shaped = |source: Source, component: u8, constraint| match component {
            0 => Operand { width, constraint, ..source.into() },
            _ => Operand { width: 0, ..source.into() },
        };
        for component in 0..width {
            if let Some(constraint) = source {
                let candidates: Vec<Value> = self
                    .known
                    .iter()
                    .copied()
                    .filter(|&value| self.function.file(value) == file)
                    .collect();
                let value = self
                    .rng
                    .choice(candidates)
                    .filter(|_| file != RegFile::R || self.rng.u8(..8) > 0);
                let constant = if file == RegFile::R {
                    Source::from(u32::from(component))
                } else {
                    Source::Zero(file)
                };
                let is_placed = value.is_some() || file == RegFile::R;
                self.sources.push(shaped(
                    value.map_or(constant, Source::from),
                    component,
                    if is_placed { constraint } else { Constraint::Any },
                ));
            }
            if let Some(constraint) = result {
                self.results.push(shaped(
                    self.function.values.push(Type::Reg(file)).into(),
                    component,
                    constraint,
                ));
            }
        }
    }
}
