//! Gives every value a place, in one walk over the blocks in dominance order.
//!
//! Requires: constraints that can hold, and pressure within every file's limit.
//! Ensures: operands are places or slots, no block has parameters, and no copy is to where it is from.
//!
//! Only vectors and fixed registers make a value move within a block. A slot keeps its name as a
//! value; within this module it is a place with that value's number.

mod edges;
mod hints;
mod moves;
mod pinned;
mod plain;
mod plan;

use std::collections::VecDeque;

use sassafras_ir::{
    Block, Constraint, Function, Id, IdVec, Inst, Op, Operand, Place, Problem, Source, Type, Value,
};
use sassafras_sm::{PerFile, RegFile};

use self::edges::Edge;
use self::hints::Hints;
use self::moves::Moves;
use self::pinned::{Pinned, Scratch};
use self::plain::Plain;
use self::plan::{Conflict, vector_at};
use crate::budget::{Registers, fixed_end};
use crate::demand::{Operands, is_pinned};
use crate::slots::coalesce;
use crate::{Analyses, Event, Tally, Techniques};

/// A cycle of slots or barriers is held open in one, and a borrowed register saved in another.
const SPARE_SLOTS: usize = 3;
/// The instructions that are usually issued before one that reads late has read its sources,
/// and before it has written its results.
const LATE_READ_POINTS: u32 = 10;
const LATE_WRITE_POINTS: u32 = 50;

pub(crate) fn assign(
    function: &mut Function,
    analyses: &Analyses,
    registers: &Registers,
    techniques: Techniques,
    tally: &mut Tally,
) -> Result<(), Problem> {
    let coalesces = techniques.contains(Techniques::COALESCING);
    let spare_slots = (0..SPARE_SLOTS)
        .filter(|_| registers.has_stack)
        .map(|_| slot_place(function.values.push(Type::Reg(RegFile::Mem))));
    let moves = Moves::new(spare_slots.collect(), techniques.contains(Techniques::MOVE_SETS));
    let mut assigner = Assigner {
        files: PerFile::from_fn(|file| {
            Plain::new(file, registers.end(file), |place| registers.is_reserved(place))
        }),
        slots: (coalesces && registers.has_stack).then(|| coalesce(function, analyses, tally)),
        hints: Hints::new(function, analyses, coalesces),
        live_in_registers: vec![None; analyses.liveness.lists().total()],
        param_registers: IdVec::filled(function.values.len(), None),
        deciders: edges::deciders(function, analyses),
        waiting: function.blocks.ids().map(|_| Vec::new()).collect(),
        scratch: Scratch::default(),
        copy: Vec::new(),
        result_registers: Vec::new(),
        leaving: Vec::new(),
        out: Vec::new(),
        function,
        analyses,
        registers,
        tally,
        moves,
    };
    assigner.hints.announce_fixed(assigner.function, &mut assigner.files[RegFile::R]);
    analyses.flow.loops.order().iter().try_for_each(|&block| assigner.assign_block(block))?;

    function.blocks.values_mut().for_each(|block| block.params.clear());
    for operand in function.operands.iter_mut().filter(|_| registers.has_stack) {
        if let Source::Place(Place { file: RegFile::Mem, index }) = operand.source {
            operand.source = Value::from_index(index as usize).into();
        }
    }
    Ok(())
}

fn slot_place(slot: Value) -> Place {
    Place { file: RegFile::Mem, index: slot.index() as u32 }
}

struct Assigner<'a> {
    function: &'a mut Function,
    analyses: &'a Analyses,
    registers: &'a Registers,
    tally: &'a mut Tally,
    files: PerFile<Plain>,
    /// The slot that each value of the memory file shares.
    slots: Option<IdVec<Value, Value>>,
    hints: Hints,
    /// Where each block finds its live-in values, parallel to the liveness lists, and its parameters.
    live_in_registers: Vec<Option<u32>>,
    param_registers: IdVec<Value, Option<u32>>,
    deciders: IdVec<Block, Option<Block>>,
    /// The forward edges into each block that has not been entered yet.
    waiting: IdVec<Block, Vec<Edge>>,
    moves: Moves,
    scratch: Scratch,
    copy: Vec<(Place, Place)>,
    /// For each result of the current instruction: its register, if that is pinned.
    result_registers: Vec<Option<u32>>,
    /// The values that end at the current instruction, and whether only after its results are placed.
    leaving: Vec<(Value, bool)>,
    /// The current block's latest instructions. Copies stay here while later moves may absorb them.
    out: Vec<Inst>,
}

impl Assigner<'_> {
    fn assign_block(&mut self, block: Block) -> Result<(), Problem> {
        self.enter(block);
        std::mem::take(&mut self.waiting[block])
            .into_iter()
            .for_each(|edge| self.resolve(edge, block));
        let mut leaving = None;
        // New instructions queue up behind the old ones, so a long block needs no second copy.
        let mut insts = VecDeque::from(std::mem::take(&mut self.function.blocks[block].insts));
        for point in self.analyses.points(block).skip(1) {
            let inst = insts.pop_front().expect("each point has its instruction");
            self.hints.now = point;
            match inst.op {
                // Each use has made the value again for itself.
                _ if (inst.op == Op::Copy || inst.recomputable)
                    && self.analyses.is_dead(&inst, 0) =>
                {
                    self.release_sources(&inst)
                }
                Op::Jump(target) => {
                    leaving = Some((self.assign_jump(block, &inst, target), target))
                }
                Op::Copy => self.assign_copy(&inst),
                op => {
                    self.assign_inst(&inst)?;
                    op.successors().into_iter().for_each(|target| self.hand_over(target));
                    insts.extend(self.out.drain(..));
                }
            }
        }
        insts.extend(self.out.drain(..));
        self.function.blocks[block].insts = insts.into();
        match leaving {
            Some((edge, target)) if self.analyses.flow.cfg.is_back_edge(block, target) => {
                self.enter(target);
                self.resolve(edge, target);
            }
            Some((edge, target)) => self.waiting[target].push(edge),
            None => {}
        }
        Ok(())
    }

    /// Where a live value is.
    fn place_of(&self, value: Value) -> Place {
        match self.function.file(value) {
            RegFile::Mem => slot_place(self.slots.as_ref().map_or(value, |slots| slots[value])),
            file => Place { file, index: self.files[file].register(value) },
        }
    }

    /// A source with its value, if it is one, replaced by the value's place.
    fn located(&self, source: Source) -> Source {
        source.value().map_or(source, |value| self.place_of(value).into())
    }

    fn release_sources(&mut self, inst: &Inst) {
        for (at, source) in self.function.sources(inst).iter().enumerate() {
            if let Some(value) = source.value().filter(|_| self.analyses.dies(inst, at)) {
                self.files[self.function.file(value)].release(value);
            }
        }
    }

    fn assign_copy(&mut self, inst: &Inst) {
        let from = self.located(self.function.sources(inst)[0].source);
        self.release_sources(inst);
        let value = self.function.defs(inst).next().expect("a copy defines a value");
        let plain = &mut self.files[self.function.file(value)];
        if plain.file() != RegFile::Mem {
            let in_place =
                from.place().filter(|from| from.file == plain.file() && plain.is_free(from.index));
            let register = in_place
                .map(|from| from.index)
                .or_else(|| self.hints.choose(self.function, plain, value, |_| true));
            self.hints.define(
                self.function,
                plain,
                value,
                register.expect("pressure is within the limit"),
            );
        }
        let to = self.place_of(value).into();
        if to != from && !matches!(from, Source::Undef(_)) {
            self.function.operands[inst.result_range().start].source = to;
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
        self.note_late_accesses(inst);
        self.out.push(*inst);
        Ok(())
    }

    /// Overwriting a source of such an instruction, or a result that nothing reads, has to wait for it.
    fn note_late_accesses(&mut self, inst: &Inst) {
        if !inst.op.reads_late(self.registers.sm()) {
            return;
        }
        let sources = self.function.sources(inst).iter().map(|it| (it, LATE_READ_POINTS));
        let results = self.function.results(inst).iter().enumerate();
        let dead = results.filter(|&(at, _)| self.analyses.is_dead(inst, at));
        for (operand, points) in sources.chain(dead.map(|(_, it)| (it, LATE_WRITE_POINTS))) {
            if let Source::Place(Place { file: RegFile::R, index }) = operand.source {
                self.files[RegFile::R].keep_busy(index, self.hints.now + points);
            }
        }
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
            self.tally.add(Event::TightPlan, self.scratch.plan.is_tight.into());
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
        self.tally.add(Event::PinnedMove, self.copy.len());
        self.copy.drain(..).for_each(|(to, from)| self.moves.add(to, from.into()));
        self.moves.flush(self.function, &self.files, inst.pos, &mut self.out, self.tally);
        Ok(())
    }

    fn explain(&self, conflict: Conflict, file: RegFile, inst: &Inst) -> Problem {
        match conflict {
            Conflict::Fixed(index) if index >= self.registers.end(file) => {
                let fixed = self.function.results(inst).iter().chain(self.function.sources(inst));
                let end = fixed.filter_map(fixed_end).fold(index + 1, u32::max);
                self.registers.too_small(file, end - self.registers.end(file), inst.pos)
            }
            Conflict::Fixed(index) => {
                let place = Place { file, index };
                Problem::invalid(
                    inst.pos,
                    format!("an operand is fixed to {place}, which another operand or the ABI has"),
                )
            }
            Conflict::NoRoom => self.registers.too_small(file, 1, inst.pos),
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
                self.hints.define(self.function, plain, value, register);
                plain.note_result(register, pinned);
                self.function.operands[at].source = plain.place(register).into();
                self.leaving.extend(self.analyses.is_dead(inst, position).then_some((value, true)));
            }
        }
    }
}
