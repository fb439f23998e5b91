//! The meaning of each instruction, written from what NVIDIA's tools and NAK show and from no other
//! part of sassafras.
//!
//! An instruction reads all its sources before it writes a result. It computes in all 32 lanes, and
//! keeps the results of those that run.

mod access;
mod atomic;
mod control;
mod convert;
mod float;
mod graphics;
mod half;
mod integer;
mod lanes;
mod logic;
mod operands;
mod surface;
mod tables;
mod texture;

use sassafras_isa::{Instruction, Opcode};
use sassafras_sm::Pipe;

use crate::fault::Checked;
use crate::paths::Flow;
use crate::row::Lanes;
use crate::timing::Footprint;
use crate::warp::{Device, Launch, Threads};
use access::Space;

/// One instruction as a path runs it.
pub struct Step<'a> {
    pub launch: &'a Launch<'a>,
    pub device: &'a mut Device,
    pub threads: &'a mut Threads,
    /// The instruction's position in the code.
    pub index: usize,
    pub instruction: &'a Instruction,
    pub pipe: Pipe,
    /// The lanes of the warp that have not exited.
    pub alive: Lanes,
    /// The lanes of the path.
    pub path: Lanes,
    /// Those of them that the guard lets run.
    pub lanes: Lanes,
    /// Those of `lanes` whose guard is poison. So are their results.
    pub undecided: Lanes,
    pub footprint: Footprint,
}

impl Step<'_> {
    /// Runs the instruction. Returns some lanes and where they go; the others go to the next one.
    pub fn execute(&mut self) -> Checked<(Lanes, Flow)> {
        self.apply_guard()?;
        if self.lanes == 0 {
            return Ok((0, Flow::Next));
        }
        match self.instruction.opcode {
            Opcode::Mov => self.mov(),
            Opcode::Mov64 => self.mov64(),
            Opcode::Sel => self.sel(),
            Opcode::Fsel => self.fsel(),
            Opcode::Lop3 => self.lop3(),
            Opcode::Plop3 => self.plop3(),
            Opcode::Shf => self.shf(),
            Opcode::Prmt => self.prmt(),
            Opcode::Popc => self.unary(u32::count_ones),
            Opcode::Brev => self.unary(u32::reverse_bits),
            Opcode::Flo => self.flo(),
            Opcode::Bmsk => self.bmsk(),
            Opcode::Sgxt => self.sgxt(),
            Opcode::P2r => self.p2r(),
            Opcode::R2p => self.r2p(),

            Opcode::Iadd3 => self.add(3, 2),
            Opcode::Iadd => self.add(2, 1),
            Opcode::Viadd => self.add(2, 0),
            Opcode::Imad => self.imad(),
            Opcode::Idp => self.idp(),
            Opcode::Lea => self.lea(),
            Opcode::Iabs => self.unary(|bits| (bits as i32).unsigned_abs()),
            Opcode::Imnmx | Opcode::Vimnmx => self.integer_extreme(2),
            Opcode::Vimnmx3 => self.integer_extreme(3),
            Opcode::Viaddmnmx => self.viaddmnmx(),
            Opcode::Isetp => self.isetp(),

            Opcode::Fadd => self.float_arithmetic(|mode, [a, b]| mode.add(a, b)),
            Opcode::Fmul => self.fmul(),
            Opcode::Ffma => self.float_arithmetic(|mode, [a, b, c]| mode.multiply_add(a, b, c)),
            Opcode::Fswzadd => self.fswzadd(),
            Opcode::Fmnmx => self.float_extreme(2),
            Opcode::Fmnmx3 => self.float_extreme(3),
            Opcode::Fset => self.fset(),
            Opcode::Fsetp => self.fsetp(),
            Opcode::Fchk => self.fchk(),
            Opcode::Mufu => self.mufu(),
            Opcode::F2i => self.f2i(),
            Opcode::I2f | Opcode::I2fp => self.i2f(),
            Opcode::F2f => self.f2f(),
            Opcode::F2fp => self.f2fp(),
            Opcode::Frnd => self.frnd(),
            Opcode::Hadd2 => self.half_arithmetic(|[a, b]| (a, b)),
            Opcode::Hmul2 => self.half_arithmetic(|[a, b]| (a * b, -0.0)),
            Opcode::Hfma2 => self.half_arithmetic(|[a, b, c]| (a * b, c)),
            Opcode::Hmnmx2 => self.hmnmx2(),
            Opcode::Hset2 => self.hset2(),
            Opcode::Hsetp2 => self.hsetp2(),
            Opcode::Dadd => self.double_arithmetic(|[a, b]| [a, 1.0, b]),
            // A zero of the product's sign changes no product, in any rounding mode.
            Opcode::Dmul => self.double_arithmetic(|[a, b]| [a, b, 0f64.copysign(a * b)]),
            Opcode::Dfma => self.double_arithmetic(|terms| terms),
            Opcode::Dsetp => self.dsetp(),

            Opcode::S2r | Opcode::Cs2r => self.s2r(),
            Opcode::R2ur => self.r2ur(),
            Opcode::Vote => self.vote(),
            Opcode::Shfl => self.shfl(),
            Opcode::Match => self.match_any(),
            Opcode::Redux | Opcode::Credux => self.redux(),

            Opcode::Ldc | Opcode::Uldc | Opcode::UldcIndexed | Opcode::Ldcu => self.load_constant(),
            Opcode::Ldg => self.load(Space::Global),
            Opcode::Lds => self.load(Space::Shared),
            Opcode::Ldl => self.load(Space::Local),
            Opcode::Stg => self.store(Space::Global),
            Opcode::Sts => self.store(Space::Shared),
            Opcode::Stl => self.store(Space::Local),
            Opcode::Atomg | Opcode::Red => self.atomic(Space::Global),
            Opcode::Atoms => self.atomic(Space::Shared),
            Opcode::AtomgCas => self.compare_and_swap(Space::Global),
            Opcode::AtomsCas => self.compare_and_swap(Space::Shared),
            // Every access here is seen by all threads at once.
            Opcode::Membar | Opcode::Errbar | Opcode::Cgaerrbar | Opcode::Cctl => Ok(()),

            Opcode::Ald => self.ald(),
            Opcode::Ast => self.ast(),
            Opcode::Ipa => self.ipa(),
            Opcode::Pixld => self.pixld(),
            Opcode::Tex | Opcode::Tld | Opcode::Tld4 | Opcode::Txd | Opcode::Tmml | Opcode::Txq => {
                self.texture()
            }
            Opcode::Suld => self.suld(),
            Opcode::Sust => self.sust(),
            Opcode::Suatom | Opcode::Sured => self.suatom(),
            Opcode::SuatomCas => self.suatom_cas(),
            Opcode::Kill => self.kill(),

            Opcode::Nop | Opcode::Endcollective => Ok(()),
            Opcode::Depbar => self.depbar(),
            Opcode::Trap => self.illegal("the kernel stopped itself with an error"),
            Opcode::Bssy => self.bssy(),
            Opcode::Break => self.break_barrier(),
            Opcode::Bmov => self.bmov(),
            Opcode::Bra | Opcode::BraMask | Opcode::Call => return self.bra(),
            Opcode::Ret => return self.ret(),
            Opcode::Exit => return Ok((self.condition(0)?, Flow::Exit)),
            Opcode::Yield => return Ok((self.condition(0)?, Flow::Yield)),
            Opcode::Bsync => return self.bsync(),
            Opcode::Warpsync => return self.warpsync(1),
            Opcode::Collective => return self.warpsync(2),
            Opcode::Bar => return self.bar(),
        }?;
        Ok((0, Flow::Next))
    }

    fn apply_guard(&mut self) -> Checked {
        let guard = self.instruction.guard;
        let flipped = if guard.negated { Lanes::MAX } else { 0 };
        if guard.reg.is_zero() {
            self.lanes &= !flipped;
            return Ok(());
        }
        self.threads.registers.check_operand(guard.reg, 1, self.path)?;
        let row = self.threads.registers.read(guard.reg, self.path)?;
        if matches!(
            self.pipe,
            Pipe::Control | Pipe::Shared | Pipe::Memory | Pipe::Surface | Pipe::Vote
        ) {
            row.require_defined(self.path, "the guard")?;
        }
        self.undecided = row.poison & self.path;
        self.lanes &= (row.nonzero() ^ flipped) | row.poison;
        Ok(())
    }
}
