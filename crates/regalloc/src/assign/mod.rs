//! Gives every value a place, in one walk over the blocks in dominance order.
//!
//! Requires: constraints that can hold, and pressure within every file's limit.
//! Ensures: operands are places, no block has parameters, and no copy is from a place to itself.
//!
//! Spill slots are one more file, as large as its pressure, so values whose lives do not overlap
//! share a slot. Only vectors and fixed registers make a value move within a block.

mod edges;
mod hints;
mod moves;
mod pinned;
mod plain;
mod plan;

use sassafras_ir::{
    Block, Constraint, Form, Function, IdSet, IdVec, Inst, Op, Operand, Place, Problem, Shader,
    Source, Value,
};
use sassafras_sm::{PerFile, RESERVED_GPRS, RegFile};

use self::hints::Hints;
use self::moves::Moves;
use self::pinned::{Pinned, Scratch};
use self::plain::Plain;
use self::plan::{Conflict, vector_at};
use crate::budget::needs_stack;
use crate::demand::{Operands, is_pinned};
use crate::{Analyses, Budget};

/// Slots beyond the pressure, in which a parallel copy can save registers and open a cycle.
const SPARE_SLOTS: u32 = 3;

/// Takes spilled IR to [`Form::Allocated`].
pub fn assign(shader: &mut Shader, budget: &Budget, analyses: &Analyses) -> Result<(), Problem> {
    let has_stack = needs_stack(shader) || analyses.pressure[RegFile::Mem] > 0;
    let files = PerFile::from_fn(|file| {
        let end = match file {
            RegFile::R => general_registers(
                shader,
                budget,
                analyses.pressure[file] + budget.reserved(file, has_stack),
            ),
            RegFile::Mem if has_stack => 2 * analyses.pressure[file] + SPARE_SLOTS,
            RegFile::Mem => 0,
            _ => budget.end(file),
        };
        Plain::new(file, end, |place| budget.is_reserved(place, has_stack))
    });
    let function = &mut shader.function;
    let mut assigner = Assigner {
        hints: Hints::new(function, analyses),
        live_in_registers: vec![0; analyses.liveness.lists().total()],
        param_registers: IdVec::filled(function.values.len(), None),
        reached: IdSet::default(),
        moves: Moves::default(),
        scratch: Scratch::default(),
        copy: Vec::new(),
        result_registers: Vec::new(),
        leaving: Vec::new(),
        out: Vec::new(),
        function,
        analyses,
        budget,
        files,
    };
    analyses.flow.loops.order().iter().try_for_each(|&block| assigner.assign_block(block))?;

    function.blocks.values_mut().for_each(|block| block.params.clear());
    let slots = function
        .operands
        .iter()
        .filter_map(|operand| operand.source.place())
        .filter(|place| place.file == RegFile::Mem);
    shader.resources.slots = slots.map(|slot| slot.index + 1).max().unwrap_or(0);
    shader.form = Form::Allocated;
    Ok(())
}

/// How many general registers to work with: all that cost no occupancy beyond those `needed`.
fn general_registers(shader: &Shader, budget: &Budget, needed: u32) -> u32 {
    let fixed_ends = shader.function.operands.iter().filter_map(fixed_end);
    let declared = fixed_ends.fold(needed, u32::max) + RESERVED_GPRS;
    let step = budget.sm.occupancy_step(declared, shader.stage.threads(), shader.shared.bytes());
    budget.end(RegFile::R).min(step - RESERVED_GPRS)
}

struct Assigner<'a> {
    function: &'a mut Function,
    analyses: &'a Analyses,
    budget: &'a Budget,
    files: PerFile<Plain>,
    hints: Hints,
    /// Where each block finds its live-in values, parallel to the liveness lists, and its parameters.
    live_in_registers: Vec<u32>,
    param_registers: IdVec<Value, Option<u32>>,
    reached: IdSet<Block>,
    moves: Moves,
    scratch: Scratch,
    copy: Vec<(Place, Place)>,
    /// For each result of the current instruction: its register, if that is pinned.
    result_registers: Vec<Option<u32>>,
    /// The values that end at the current instruction, and whether only after its results are placed.
    leaving: Vec<(Value, bool)>,
    /// The current block's new instructions.
    out: Vec<Inst>,
}

impl Assigner<'_> {
    fn assign_block(&mut self, block: Block) -> Result<(), Problem> {
        self.enter(block);
        let mut insts = std::mem::take(&mut self.function.blocks[block].insts);
        for inst in insts.drain(..) {
            match inst.op {
                Op::Jump(target) => self.assign_jump(&inst, target),
                Op::Copy => self.assign_copy(&inst),
                op => {
                    self.assign_inst(&inst)?;
                    op.successors().into_iter().for_each(|target| self.hand_over(target));
                }
            }
            self.hints.now += 1;
        }
        self.function.blocks[block].insts = std::mem::replace(&mut self.out, insts);
        Ok(())
    }

    /// A source with its value, if it is one, replaced by the value's place.
    fn located(&self, source: Source) -> Source {
        let Source::Value(value) = source else { return source };
        let plain = &self.files[self.function.file(value)];
        plain.place(plain.register(value)).into()
    }

    fn assign_copy(&mut self, inst: &Inst) {
        let source = self.function.sources(inst)[0].source;
        let from = self.located(source);
        if let Some(value) = source.value().filter(|_| self.analyses.dies(inst, 0)) {
            self.files[self.function.file(value)].release(value);
        }
        let result = self.function.defs(inst).next();
        let Some(value) = result.filter(|_| !self.analyses.is_dead(inst, 0)) else { return };

        let plain = &mut self.files[self.function.file(value)];
        let in_place = from
            .place()
            .filter(|&from| from == plain.place(from.index) && plain.is_free(from.index));
        let register = in_place
            .map(|from| from.index)
            .or_else(|| self.hints.choose(self.function, plain, value, |_| true));
        let register = register.expect("pressure is within the limit");
        self.hints.define(plain, value, register);
        if in_place.is_none() && !matches!(from, Source::Undef(_)) {
            self.function.operands[inst.result_range().start].source = plain.place(register).into();
            self.function.operands[inst.source_range().start].source = from;
            self.out.push(*inst);
        }
    }

    fn assign_inst(&mut self, inst: &Inst) -> Result<(), Problem> {
        self.result_registers.clear();
        self.result_registers.resize(inst.result_range().len(), None);
        self.pin_operands(inst)?;

        // A source that no result may share keeps its register until the results have theirs.
        let mut apart = false;
        for (position, at) in inst.source_range().enumerate() {
            let operand = self.function.operands[at];
            apart = if operand.width > 0 { operand.constraint == Constraint::Apart } else { apart };
            self.function.operands[at].source = self.located(operand.source);
            self.leaving.extend(
                operand
                    .value()
                    .filter(|_| self.analyses.dies(inst, position))
                    .map(|value| (value, apart)),
            );
        }
        self.release(false);
        self.place_results(inst);
        self.release(true);
        self.out.push(*inst);
        Ok(())
    }

    /// Frees the registers of the leaving values that go early, or of those that go `late`.
    fn release(&mut self, late: bool) {
        for (value, _) in self.leaving.extract_if(.., |(_, goes_late)| *goes_late == late) {
            self.files[self.function.file(value)].release(value);
        }
    }

    /// Moves values so that all vector, fixed and tied operands have their registers.
    fn pin_operands(&mut self, inst: &Inst) -> Result<(), Problem> {
        let function = &*self.function;
        let mut done = PerFile::<bool>::default();
        let operands = function.results(inst).iter().chain(function.sources(inst));
        for value in operands.filter(|operand| is_pinned(operand)).filter_map(Operand::value) {
            let file = function.file(value);
            if std::mem::replace(&mut done[file], true) {
                continue;
            }
            let dies = |source| self.analyses.dies(inst, source);
            let operands = Operands::new(function, inst, file);
            match Pinned::new(
                &mut self.files[file],
                operands,
                &self.hints,
                &dies,
                &mut self.scratch,
            ) {
                Ok(pinned) => pinned.finish(&mut self.copy),
                Err(conflict) => return Err(self.explain(conflict, file, inst)),
            }
            for pin in &self.scratch.plan.pins {
                let positions = pin
                    .result
                    .into_iter()
                    .flat_map(|first| first..)
                    .take(vector_at(operands.results, pin.result).len());
                positions
                    .zip(pin.first..)
                    .for_each(|(at, register)| self.result_registers[at] = Some(register));
            }
        }
        self.copy.drain(..).for_each(|(to, from)| self.moves.add(to, from.into()));
        self.moves.flush(self.function, &self.files, inst.pos, &mut self.out);
        Ok(())
    }

    fn explain(&self, conflict: Conflict, file: RegFile, inst: &Inst) -> Problem {
        match conflict {
            Conflict::Fixed(index) if index >= self.budget.end(file) => {
                let fixed = self.function.results(inst).iter().chain(self.function.sources(inst));
                let end = fixed.filter_map(fixed_end).fold(index + 1, u32::max);
                self.budget.too_small(file, end - self.budget.end(file), inst.pos)
            }
            Conflict::Fixed(index) => {
                let place = Place { file, index };
                Problem::invalid(
                    inst.pos,
                    format!("an operand is fixed to {place}, which another operand or the ABI has"),
                )
            }
            Conflict::NoRoom => self.budget.too_small(file, 1, inst.pos),
        }
    }

    /// Pinned results go first, so that no other result takes their registers.
    fn place_results(&mut self, inst: &Inst) {
        for pinned in [true, false] {
            for (position, at) in inst.result_range().enumerate() {
                let register = self.result_registers[position];
                let Some(value) =
                    self.function.operands[at].value().filter(|_| register.is_some() == pinned)
                else {
                    continue;
                };
                let plain = &mut self.files[self.function.file(value)];
                let register =
                    register.or_else(|| self.hints.choose(self.function, plain, value, |_| true));
                let register = register.expect("pressure is within the limit");
                self.hints.define(plain, value, register);
                self.function.operands[at].source = plain.place(register).into();
                self.leaving.extend(self.analyses.is_dead(inst, position).then_some((value, true)));
            }
        }
    }
}

/// One more than the last register of an operand that is fixed.
fn fixed_end(operand: &Operand) -> Option<u32> {
    match operand.constraint {
        Constraint::Fixed(first) => Some(u32::from(first) + u32::from(operand.width)),
        _ => None,
    }
}
