//! Lays allocated blocks out as flat code.
//!
//! Callees follow the main function, each after its callers. A call is `MOV R0, return offset;
//! CALL.REL.NOINC`, as ptxas has it.

mod arms;
mod copies;
mod flow;
mod frame;

use arrayvec::ArrayVec;

use sassafras_ir::limits::MAX_LOCAL_BYTES;
use sassafras_ir::{Bits, Block, Form, Function, Inst, Op, Pos, Problem, Shader, Source, vectors};
use sassafras_isa::{
    Arg, Control, Guard, INSTRUCTION_BYTES, Instruction, Mod, Mods, Opcode, Operand, Reg, Sign,
};
use sassafras_sm::{Features, RegFile};

use self::flow::Layout;
use self::frame::Slots;
pub use self::frame::frame_bytes;
use crate::{Abi, Target};

/// About the most instructions that come before a shader's own, and after them.
const PROLOGUE_AND_PADDING: usize = 48;

/// Where an instruction of the code comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    pub pos: Option<Pos>,
    /// The name of the value that it defines.
    pub name: Option<Box<str>>,
    /// The allocated instruction, and the position of its function in [`Shader::functions`].
    pub inst: Option<(usize, Inst)>,
}

/// Takes allocated IR to [`Form::Code`], with no stalls or scoreboards yet.
///
/// Given [`Shader::functions`] as they were before allocation, it gives each instruction's origin.
pub fn emit(
    shader: &mut Shader,
    target: &Target,
    selected: Option<&[Function]>,
) -> Result<Vec<Origin>, Problem> {
    let frame = frame_bytes(shader);
    if frame > MAX_LOCAL_BYTES {
        let message = format!(
            "arrays and spills need {frame} bytes of local memory; the limit is {MAX_LOCAL_BYTES}"
        );
        return Err(Problem::limit(shader.pos, message));
    }
    let blocks = shader.functions().flat_map(|function| function.blocks.values());
    let insts: usize = blocks.map(|block| block.insts.len()).sum();
    let mut emitter = Emitter {
        function: &shader.function,
        target,
        // Some take several instructions, and growing would double the largest table that there is.
        code: Vec::with_capacity(insts + insts / 8 + PROLOGUE_AND_PADDING),
        block_start: 0,
        layout: Layout::default(),
        inst: &shader.function.blocks[Block::ENTRY].insts[0],
        selected: selected.and_then(|functions| functions.iter().enumerate().next_back()),
        origins: Vec::new(),
        barriers_spilled: shader.resources.barriers_spilled,
        slots: Slots::new(shader, target),
        // ptxas clears a barrier before it uses the register for another whose lanes may be waiting.
        clears_barriers: target.sm.has(Features::CLEAR_BARRIER_FIRST)
            || shader.resources.barriers_spilled,
    };
    if target.sm.has(Features::CLEAR_BARRIERS_AT_START) {
        emitter.clear_all_barriers();
    }
    emitter.set_up_frame(shader);
    emitter.emit_function(&shader.function);
    let mut entries = vec![0; shader.callees.len()];
    for (at, callee) in shader.callees.iter().enumerate().rev() {
        entries[at] = emitter.code.len() as u32;
        emitter.selected = selected.map(|functions| (at, &functions[at]));
        emitter.emit_function(&callee.function);
    }
    let Emitter { mut code, origins, .. } = emitter;
    for call in code.iter_mut().filter(|instruction| instruction.opcode == Opcode::Call) {
        if let Operand::Target(callee) = &mut call.sources[0].operand {
            *callee = entries[*callee as usize];
        }
    }
    shader.code = code;
    shader.function = Function::default();
    shader.callees.clear();
    shader.form = Form::Code;
    Ok(origins)
}

struct Emitter<'a> {
    function: &'a Function,
    /// The function before allocation and its position, if origins are wanted.
    selected: Option<(usize, &'a Function)>,
    target: &'a Target,
    /// Until all functions are in it, a call's target is the index of its callee.
    code: Vec<Instruction>,
    origins: Vec<Origin>,
    /// What is being emitted.
    inst: &'a Inst,
    /// Where the current block's instructions start.
    block_start: usize,
    layout: Layout,
    slots: Slots,
    barriers_spilled: bool,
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
        Source::Const(_, Bits(bits)) => Operand::Imm(bits as u32),
        Source::Bank { bank, offset } => Operand::Bank { bank, offset },
        // Its address is filled in once it is known.
        Source::Meeting(_) => Operand::Target(0),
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

/// Allocation rewrites an instruction's operands where they lie, so `selected` still has its value there.
fn origin((index, selected): (usize, &Function), inst: &Inst) -> Origin {
    let results = selected.operands.get(inst.result_range()).unwrap_or_default();
    let name = results.iter().find_map(|result| selected.value_names.get(result.value()?));
    Origin { pos: inst.pos, name: name.map(Box::from), inst: Some((index, *inst)) }
}

impl Emitter<'_> {
    fn push(
        &mut self,
        opcode: Opcode,
        mods: impl Into<Mods>,
        results: &[Reg],
        sources: &[Arg],
    ) -> &mut Instruction {
        if let Some(selected) = self.selected {
            self.origins.push(origin(selected, self.inst));
        }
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

    /// ptxas's workaround, without its test of `UR2`: our code keeps its own values in that register.
    fn clear_all_barriers(&mut self) {
        let last = self.target.sm.registers(RegFile::B) as u8 - 1;
        let barrier = |index| [Reg::new(RegFile::B, index)];
        self.push(Opcode::Bmov, Mods::NONE, &barrier(0), &[immediate(u32::MAX)]);
        for from in 0..last {
            let source = [register(RegFile::B, from)];
            self.push(Opcode::Bmov, Mod::Clear, &barrier(from + 1), &source);
        }
        self.push(Opcode::Bmov, Mods::NONE, &barrier(last), &[immediate(0)]);
    }

    fn emit_inst(&mut self, inst: &Inst) {
        let (results, sources) = (self.function.results(inst), self.function.sources(inst));
        match inst.op {
            // These only say where their operands are.
            Op::Enter | Op::Machine(Opcode::Nop, _) => {}
            Op::Machine(opcode, mods) => self.machine(inst, opcode, mods),
            Op::Copy => self.copy(results[0].source, sources[0].source, results.len()),
            Op::PackBit(0) => self.copy(results[0].source, sources[0].source, 1),
            Op::PackBit(bit) => self.set_bit(reg(results[0].source), bit, guard(&sources[1])),
            Op::TestBit(bit) => self.test_bit(reg(results[0].source), reg(sources[0].source), bit),
            Op::Swap => self.swap(reg(results[0].source), reg(results[1].source)),
            Op::Call(callee) => self.call(callee),
            other => unreachable!("allocated IR has no {other:?} within a block"),
        }
    }

    fn machine(&mut self, inst: &Inst, opcode: Opcode, mods: Mods) {
        let function = self.function;
        let results: ArrayVec<Reg, 3> =
            vectors(function.results(inst)).map(|(_, vector)| reg(vector[0].source)).collect();
        let arg = |first: &sassafras_ir::Operand| Arg {
            sign: first.sign,
            ..operand(first.source).into()
        };
        let sources: ArrayVec<Arg, 6> =
            vectors(function.args(inst)).map(|(_, vector)| arg(&vector[0])).collect();
        self.push(opcode, mods, &results, &sources).guard =
            function.guard(inst).map_or(Guard::ALWAYS, |(predicate, _)| guard(predicate));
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

    fn ret(&mut self, offset: Source) {
        let sources = [operand(offset).into(), Operand::Target(0).into(), zero(RegFile::P)];
        self.push(Opcode::Ret, Mods::NONE, &[], &sources);
    }
}
