//! The meaning of each instruction, written from what NVIDIA's tools and NAK show and from no other
//! part of sassafras.
//!
//! An instruction has one definition, which a [`Planner`] follows once to make a [`Plan`]. A [`Step`]
//! is what the plan's operations then work on. An instruction reads all its sources before it writes
//! a result. It computes in all 32 lanes, and keeps the results of those that run.

mod access;
mod address;
mod atomic;
mod control;
mod convert;
mod float;
mod graphics;
mod guard;
mod half;
mod integer;
mod lanes;
mod logic;
mod operands;
mod plan;
mod reach;
mod suffixes;
mod surface;
mod tables;
mod texture;
mod vector;

use std::ops::{Index, IndexMut};

use sassafras_isa::Opcode;

use crate::fault::Checked;
use crate::paths::Flow;
use crate::registers::Value;
use crate::row::{Lanes, Row};
use crate::warp::{Common, Launch, Threads};
use address::Space;
pub use plan::{Operation, Plan};
use plan::{Planner, Shared};
use suffixes::Suffixes;

/// One instruction as a path runs it.
pub struct Step<'a> {
    pub launch: &'a Launch<'a>,
    pub common: &'a mut Common,
    pub threads: &'a mut Threads,
    /// The instruction's position in the code.
    pub index: usize,
    /// The lanes of the warp that have not exited.
    pub alive: Lanes,
    /// The lanes of the path.
    pub path: Lanes,
    /// Those of them that the guard lets run.
    pub lanes: Lanes,
    /// Those of `lanes` whose guard is poison. So are their results.
    pub undecided: Lanes,
    /// Some lanes, and where they go. The others go to the next instruction.
    pub flow: (Lanes, Flow),
}

impl<'a> Step<'a> {
    pub fn new(
        launch: &'a Launch<'a>,
        common: &'a mut Common,
        threads: &'a mut Threads,
        alive: Lanes,
        path: Lanes,
    ) -> Self {
        let flow = (0, Flow::Next);
        Self { launch, common, threads, index: 0, alive, path, lanes: path, undecided: 0, flow }
    }
}

impl Index<Value> for Step<'_> {
    type Output = Row;

    #[inline(always)]
    fn index(&self, value: Value) -> &Row {
        &self.threads.registers[value]
    }
}

impl IndexMut<Value> for Step<'_> {
    #[inline(always)]
    fn index_mut(&mut self, value: Value) -> &mut Row {
        &mut self.threads.registers[value]
    }
}

impl Planner<'_> {
    fn define(&mut self) -> Checked {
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
            Opcode::Vabsdiff => self.vabsdiff(),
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
            Opcode::Dadd => self.double_arithmetic(2, |[a, b, _]| [a, 1.0, b]),
            // A zero of the product's sign changes no product, in any rounding mode.
            Opcode::Dmul => self.double_arithmetic(2, |[a, b, _]| [a, b, 0f64.copysign(a * b)]),
            Opcode::Dfma => self.double_arithmetic(3, |terms| terms),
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
            Opcode::Membar | Opcode::Errbar | Opcode::Cgaerrbar | Opcode::Cctl => self.fence(),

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
            Opcode::Bra | Opcode::BraMask | Opcode::Call => self.bra(),
            Opcode::Ret => self.ret(),
            Opcode::Exit => self.send(Flow::Exit),
            Opcode::Yield => self.send(Flow::Yield),
            Opcode::Bsync => self.bsync(),
            Opcode::Warpsync => self.warpsync(1),
            Opcode::Collective => self.warpsync(2),
            Opcode::Bar => self.bar(),
        }
    }
}
