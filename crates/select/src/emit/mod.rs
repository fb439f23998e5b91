//! Lays allocated blocks out as flat code.
//!
//! Blocks keep their loop order. One that only jumps on is skipped, a branch to one that only exits
//! becomes a guarded `EXIT`, and a jump to the next block is left out. Callees follow the main function,
//! each after its callers. A call is `MOV R0, return offset; CALL.REL.NOINC`, as ptxas has it.

mod copies;
mod frame;

use arrayvec::ArrayVec;
use sassafras_ir::analysis::Flow;
use sassafras_ir::limits::MAX_LOCAL_BYTES;
use sassafras_ir::{Block, Form, Function, Id, IdVec, Inst, Op, Problem, Shader, Source, vectors};
use sassafras_isa::{
    Arg, Control, Guard, INSTRUCTION_BYTES, Instruction, Mod, Mods, Opcode, Operand, Reg, Sign,
};
use sassafras_sm::{Features, RegFile};

use self::frame::Slots;
pub use self::frame::frame_bytes;
use crate::{Abi, Target};

/// Takes allocated IR to [`Form::Code`], with no stalls or scoreboards yet.
pub fn emit(shader: &mut Shader, target: &Target) -> Result<(), Problem> {
    let frame = frame_bytes(shader);
    if frame > MAX_LOCAL_BYTES {
        let message = format!(
            "arrays and spills need {frame} bytes of local memory; the limit is {MAX_LOCAL_BYTES}"
        );
        return Err(Problem::limit(shader.pos, message));
    }
    let blocks = shader.functions().flat_map(|function| function.blocks.values());
    let mut emitter = Emitter {
        function: &shader.function,
        target,
        code: Vec::with_capacity(blocks.map(|block| block.insts.len()).sum()),
        destinations: IdVec::default(),
        starts: IdVec::default(),
        after_wait: IdVec::default(),
        slots: Slots::new(shader, target),
        // ptxas clears a barrier before it uses the register for another whose lanes may be waiting.
        clears_barriers: target.sm.has(Features::CLEAR_BARRIER_FIRST)
            || shader.resources.barriers_spilled,
    };
    emitter.set_up_frame(shader);
    emitter.emit_function(&shader.function);
    let mut entries = vec![0; shader.callees.len()];
    for (entry, callee) in entries.iter_mut().zip(&shader.callees).rev() {
        *entry = emitter.code.len() as u32;
        emitter.emit_function(&callee.function);
    }
    let mut code = emitter.code;
    retarget(&mut code, Opcode::Call, |callee| entries[callee]);
    shader.code = code;
    shader.function = Function::default();
    shader.callees.clear();
    shader.form = Form::Code;
    Ok(())
}

/// Replaces the index that each instruction with `opcode` has as its target.
fn retarget(code: &mut [Instruction], opcode: Opcode, address: impl Fn(usize) -> u32) {
    for instruction in code.iter_mut().filter(|instruction| instruction.opcode == opcode) {
        if let Operand::Target(target) = &mut instruction.sources[0].operand {
            *target = address(*target as usize);
        }
    }
}

/// For each block: the first that lanes which enter it do anything in.
fn destinations(function: &Function, flow: &Flow) -> IdVec<Block, Block> {
    let mut destinations: IdVec<Block, Block> = function.blocks.ids().collect();
    for &block in flow.loops.order().iter().rev() {
        // Headers stay, so an empty loop still has a block to jump to.
        if let [Inst { op: Op::Jump(next), .. }] = function.blocks[block].insts[..]
            && flow.loops.headed_by(block).is_none()
        {
            destinations[block] = destinations[next];
        }
    }
    destinations
}

struct Emitter<'a> {
    function: &'a Function,
    target: &'a Target,
    /// Until [`retarget`], a target is the index of a block or of a callee.
    code: Vec<Instruction>,
    destinations: IdVec<Block, Block>,
    starts: IdVec<Block, u32>,
    /// The instruction after each block's `BSYNC`.
    after_wait: IdVec<Block, u32>,
    slots: Slots,
    clears_barriers: bool,
}

fn register(file: RegFile, index: u8) -> Arg {
    Operand::Reg(Reg::new(file, index)).into()
}

fn zero(file: RegFile) -> Arg {
    Operand::Reg(Reg::zero(file)).into()
}

fn negated(arg: Arg) -> Arg {
    Arg { sign: arg.sign ^ Sign::NEG, ..arg }
}

fn immediate(bits: u32) -> Arg {
    Operand::Imm(bits).into()
}

fn operand(source: Source) -> Operand {
    match source {
        Source::Place(place) => Operand::Reg(Reg::new(place.file, place.index as u8)),
        Source::Zero(file) => Operand::Reg(Reg::zero(file)),
        Source::Const(_, bits) => Operand::Imm(bits as u32),
        Source::Bank { bank, offset } => Operand::Bank { bank, offset },
        Source::Meeting(block) => Operand::Target(block.index() as u32),
        Source::Value(_) | Source::Undef(_) => unreachable!("allocation leaves no {source:?}"),
    }
}

fn reg(source: Source) -> Reg {
    match operand(source) {
        Operand::Reg(reg) => reg,
        other => unreachable!("{other:?} is where a register must be"),
    }
}

fn guard(predicate: &sassafras_ir::Operand) -> Guard {
    Guard { reg: reg(predicate.source), negated: predicate.sign.contains(Sign::NEG) }
}

impl<'a> Emitter<'a> {
    fn push(
        &mut self,
        opcode: Opcode,
        mods: impl Into<Mods>,
        results: &[Reg],
        sources: &[Arg],
    ) -> &mut Instruction {
        self.code.push(Instruction {
            opcode,
            mods: mods.into(),
            guard: Guard::ALWAYS,
            results: results.iter().copied().collect(),
            sources: sources.iter().copied().collect(),
            control: Control::default(),
        });
        self.code.last_mut().expect("an instruction was just pushed")
    }

    fn emit_function(&mut self, function: &'a Function) {
        let (flow, start) = (Flow::new(function), self.code.len());
        self.function = function;
        self.destinations = destinations(function, &flow);
        self.starts = IdVec::filled(function.blocks.len(), 0);
        self.after_wait = self.starts.clone();
        let is_emitted = |&block: &Block| {
            block == Block::ENTRY
                || self.destinations[block] == block && !function.is_bare_exit(block)
        };
        let layout: Vec<Block> = flow.loops.order().iter().copied().filter(is_emitted).collect();
        for (at, &block) in layout.iter().enumerate() {
            self.emit_block(block, layout.get(at + 1).copied());
        }
        for (opcode, addresses) in [(Opcode::Bra, &self.starts), (Opcode::Bssy, &self.after_wait)] {
            retarget(&mut self.code[start..], opcode, |block| addresses[Block::from_index(block)]);
        }
    }

    fn emit_block(&mut self, block: Block, next: Option<Block>) {
        let function = self.function;
        self.starts[block] = self.code.len() as u32;
        for inst in &function.blocks[block].insts {
            let (results, sources) = (function.results(inst), function.sources(inst));
            match inst.op {
                // These only say where their operands are.
                Op::Enter | Op::Machine(Opcode::Nop, _) => {}
                Op::Machine(opcode, mods) => self.machine(block, inst, opcode, mods),
                Op::Copy => self.copy(results[0].source, sources[0].source, results.len()),
                Op::PackBit(0) => self.copy(results[0].source, sources[0].source, 1),
                Op::PackBit(bit) => self.set_bit(reg(results[0].source), bit, guard(&sources[1])),
                Op::TestBit(bit) => {
                    self.test_bit(reg(results[0].source), reg(sources[0].source), bit)
                }
                Op::Swap => self.swap(reg(results[0].source), reg(results[1].source)),

                Op::Call(callee) => self.call(callee),
                Op::Return if function.is_callee => {
                    let offset = operand(sources[sources.len() - 2].source);
                    let sources = [offset.into(), Operand::Target(0).into(), zero(RegFile::P)];
                    self.push(Opcode::Ret, Mods::NONE, &[], &sources);
                }
                Op::Jump(target) => self.go_to(target, Guard::ALWAYS, next),
                Op::Branch { then, otherwise } => {
                    let (mut taken, mut other, mut condition) =
                        (then, otherwise, guard(&sources[0]));
                    let is_exit = |block| function.is_bare_exit(self.destinations[block]);
                    // Lanes that exit do so before the branch, so that they never part from the others.
                    if Some(self.destinations[then]) == next || is_exit(otherwise) {
                        (taken, other, condition.negated) = (otherwise, then, !condition.negated);
                    }
                    self.go_to(taken, condition, None);
                    self.go_to(other, Guard::ALWAYS, next);
                }
                end => self.exit(end, Guard::ALWAYS),
            }
        }
    }

    fn machine(&mut self, block: Block, inst: &Inst, opcode: Opcode, mods: Mods) {
        let function = self.function;
        let results: ArrayVec<Reg, 3> =
            vectors(function.results(inst)).map(|(_, vector)| reg(vector[0].source)).collect();
        let arg = |first: &sassafras_ir::Operand| Arg {
            sign: first.sign,
            ..operand(first.source).into()
        };
        let sources: ArrayVec<Arg, 6> =
            vectors(function.args(inst)).map(|(_, vector)| arg(&vector[0])).collect();
        if opcode == Opcode::Bssy && self.clears_barriers {
            self.push(
                Opcode::Bmov,
                Mod::Clear,
                &[Reg::zero(RegFile::R)],
                &[register(RegFile::B, results[0].index)],
            );
        }
        self.push(opcode, mods, &results, &sources).guard =
            function.guard(inst).map_or(Guard::ALWAYS, |(predicate, _)| guard(predicate));
        if opcode == Opcode::Bsync {
            self.after_wait[block] = self.code.len() as u32;
        }
    }

    fn call(&mut self, callee: u16) {
        let offset = (self.code.len() + 2) * INSTRUCTION_BYTES;
        self.load_register(Reg::new(RegFile::R, Abi::RETURN_OFFSET), Operand::Imm(offset as u32));
        self.push(
            Opcode::Call,
            Mods::NONE,
            &[],
            &[Operand::Target(callee.into()).into(), zero(RegFile::P)],
        );
    }

    fn go_to(&mut self, target: Block, guard: Guard, next: Option<Block>) {
        let target = self.destinations[target];
        if self.function.is_bare_exit(target) {
            self.exit(self.function.terminator(target).op, guard);
        } else if Some(target) != next {
            self.push(
                Opcode::Bra,
                Mods::NONE,
                &[],
                &[Operand::Target(target.index() as u32).into(), zero(RegFile::P)],
            )
            .guard = guard;
        }
    }

    fn exit(&mut self, end: Op, guard: Guard) {
        if end == Op::Discard {
            self.push(Opcode::Kill, Mods::NONE, &[], &[]).guard = guard;
        }
        self.push(Opcode::Exit, Mods::NONE, &[], &[zero(RegFile::P)]).guard = guard;
    }
}
