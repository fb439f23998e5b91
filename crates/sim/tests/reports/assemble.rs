//! A few instructions by name, and a kernel to put them in.

use sassafras_isa::{
    Arg, Guard, Instruction, Mod, Opcode, Operand, Reg, Sign, encode_all, special,
};
use sassafras_sim::{Fault, FaultKind, Mode, Options, Order, Program, Run, Stage};
use sassafras_sm::{RegFile, Sm};
use sassafras_workload::{self as workload, Work, Workload};

pub const SM: Sm = Sm::Sm86;
pub const RZ: Reg = Reg::zero(RegFile::R);
pub const URZ: Reg = Reg::zero(RegFile::UR);
pub const PT: Reg = Reg::zero(RegFile::P);
/// Holds the thread's number.
pub const THREAD: Reg = r(0);
/// What the kernel stores, for each thread.
pub const RESULT: Reg = r(1);
/// The pair that holds where it is stored.
pub const ADDRESS: Reg = r(2);
pub const ORDERS: [Order; 4] =
    [Order::TakenFirst, Order::FallthroughFirst, Order::Seeded(1), Order::Seeded(2)];

pub const fn r(index: u8) -> Reg {
    Reg::new(RegFile::R, index)
}

pub const fn p(index: u8) -> Reg {
    Reg::new(RegFile::P, index)
}

pub fn imm(bits: u32) -> Arg {
    Operand::Imm(bits).into()
}

pub fn not(reg: Reg) -> Arg {
    Arg { sign: Sign::NEG, ..reg.into() }
}

/// An instruction with the longest stall.
pub fn op(opcode: Opcode, mods: &[Mod], results: &[Reg], sources: &[Arg]) -> Instruction {
    let mut instruction = Instruction::new(opcode);
    instruction.mods = mods.iter().fold(instruction.mods, |mods, &added| mods | added);
    instruction.results = results.iter().copied().collect();
    instruction.sources = sources.iter().copied().collect();
    instruction.stall(15)
}

pub trait Edit: Sized {
    fn edit(self, change: impl FnOnce(&mut Instruction)) -> Instruction;

    fn stall(self, cycles: u8) -> Instruction {
        self.edit(|it| it.control.stall = cycles)
    }

    fn signals_write(self, scoreboard: u8) -> Instruction {
        self.edit(|it| it.control.write_scoreboard = Some(scoreboard))
    }

    fn signals_read(self, scoreboard: u8) -> Instruction {
        self.edit(|it| it.control.read_scoreboard = Some(scoreboard))
    }

    fn waits(self, scoreboard: u8) -> Instruction {
        self.edit(|it| it.control.wait_mask |= 1 << scoreboard)
    }

    fn when(self, reg: Reg) -> Instruction {
        self.edit(|it| it.guard = Guard { reg, negated: false })
    }
}

impl Edit for Instruction {
    fn edit(mut self, change: impl FnOnce(&mut Instruction)) -> Instruction {
        change(&mut self);
        self
    }
}

pub fn mov(to: Reg, from: impl Into<Arg>) -> Instruction {
    op(Opcode::Mov, &[], &[to], &[from.into()])
}

pub fn add(to: Reg, a: Reg, b: impl Into<Arg>) -> Instruction {
    op(Opcode::Iadd3, &[], &[to, PT, PT], &[a.into(), b.into(), RZ.into(), not(PT), not(PT)])
}

pub fn xor(to: Reg, a: Reg, b: Reg) -> Instruction {
    op(Opcode::Lop3, &[], &[to, PT], &[a.into(), b.into(), RZ.into(), imm(0x3c), not(PT)])
}

pub fn below(to: Reg, a: Reg, limit: u32) -> Instruction {
    let sources = [a.into(), imm(limit), PT.into(), PT.into()];
    op(Opcode::Isetp, &[Mod::Lt, Mod::U32, Mod::And], &[to, PT], &sources)
}

pub fn load(opcode: Opcode, to: Reg, address: Reg, offset: i32) -> Instruction {
    op(opcode, &[], &[to], &[address.into(), imm(offset as u32), URZ.into()])
}

pub fn store(opcode: Opcode, address: Reg, offset: i32, data: Reg) -> Instruction {
    op(opcode, &[], &[], &[address.into(), imm(offset as u32), URZ.into(), data.into()])
}

pub fn exit() -> Instruction {
    op(Opcode::Exit, &[], &[], &[PT.into()])
}

/// The instructions before a kernel's body.
const PROLOGUE: u32 = 3;

/// Instruction `index` of a kernel's body.
pub fn target(index: u32) -> Arg {
    Operand::Target(PROLOGUE + index).into()
}

pub fn bra(index: u32) -> Instruction {
    op(Opcode::Bra, &[], &[], &[target(index), PT.into()])
}

/// Runs `body` in a workgroup of `threads`, between code that sets [`THREAD`] and [`ADDRESS`] and
/// code that stores [`RESULT`].
pub fn launch(body: &[Instruction], threads: u32, order: Order) -> Result<Run, Fault> {
    let buffer = Operand::Bank { bank: 0, offset: SM.cuda().params.into() };
    let prologue: [_; PROLOGUE as usize] = [
        op(Opcode::S2r, &[], &[THREAD], &[imm(special::TID_X)]).signals_write(5),
        mov(ADDRESS, imm(4)).waits(5),
        op(
            Opcode::Imad,
            &[Mod::Wide, Mod::U32],
            &[ADDRESS, PT],
            &[THREAD.into(), ADDRESS.into(), buffer.into(), not(PT)],
        ),
    ];
    let epilogue = [store(Opcode::Stg, ADDRESS, 0, RESULT), exit()];
    let code = encode_all(SM, &[&prologue, body, &epilogue].concat()).unwrap();
    let program = Program {
        shared_bytes: 16,
        local_bytes: 16,
        ..Program::new(SM, &code, 10, Stage::Compute { workgroup: [threads, 1, 1] })
    };
    let workload = Workload {
        args: vec![workload::Arg::Buffer(0)],
        buffers: vec![vec![0; 4 * threads as usize]],
        ..Workload::new(Work::Grid([1, 1, 1]))
    };
    let run = |mode| {
        let options = Options { mode, order, step_limit: 1000, ..Options::default() };
        sassafras_sim::run(&program, &workload, &options)
    };
    let (strict, fast) = (run(Mode::Strict), run(Mode::Fast).map(|run| run.outcome));
    match &strict {
        Ok(run) => assert_eq!(fast.as_ref(), Ok(&run.outcome), "in fast mode"),
        Err(fault) if matches!(fault.kind, FaultKind::Memory | FaultKind::Illegal) => {
            assert_eq!(fast.as_ref(), Err(fault), "in fast mode")
        }
        Err(_) => {}
    }
    strict
}

pub fn words(run: &Run) -> Vec<u32> {
    run.outcome.buffers[0].as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect()
}

/// The results of four threads.
pub fn results(body: &[Instruction]) -> Vec<u32> {
    words(&launch(body, 4, Order::default()).unwrap_or_else(|fault| panic!("{fault}")))
}

pub fn fault(body: &[Instruction]) -> Fault {
    launch(body, 4, Order::default()).expect_err("the code has a fault")
}

/// Checks that `body(true)` gives `expected`, and that `body(false)` is reported as `kind`.
#[track_caller]
pub fn only_when_right(
    body: impl Fn(bool) -> Vec<Instruction>,
    expected: [u32; 4],
    kind: FaultKind,
) {
    assert_eq!(results(&body(true)), expected);
    let fault = fault(&body(false));
    assert_eq!(fault.kind, kind, "{fault}");
}
