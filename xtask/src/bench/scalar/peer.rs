//! A scalar function as regalloc2 takes it.
//!
//! General registers are its integer class, and predicates its float class. It reads loop depth from
//! the order of the blocks, so each loop's blocks lie together. It runs its backtracking allocator, and
//! keeps its buffers from run to run, as it does in Cranelift.

use std::time::Instant;

use anyhow::{Result, anyhow};
use regalloc2::checker::Checker;
use regalloc2::{
    Block, Ctx, Edit, Inst, InstOrEdit, InstRange, MachineEnv, Operand, PReg, PRegSet, RegClass,
    RegallocOptions, VReg,
};
use sassafras_ir::analysis::{Flow, Frequencies};
use sassafras_ir::{self as ir, Function, Id, Op, Value};
use sassafras_sm::{RegFile, Sm};

use super::{Cost, TIMED_RUNS, least_time};

pub struct Peer {
    blocks: Vec<BlockData>,
    insts: Vec<(Op, Vec<Operand>)>,
    values: usize,
    machine: MachineEnv,
}

struct BlockData {
    original: ir::Block,
    insts: InstRange,
    predecessors: Vec<Block>,
    successors: Vec<Block>,
    params: Vec<VReg>,
    /// What its jump gives to the next block's parameters.
    args: Vec<VReg>,
}

impl Peer {
    pub fn new(function: &Function, registers: u32, sm: Sm) -> Self {
        let flow = Flow::new(function);
        let renumber = |block| Block::new(flow.loops.position(block) as usize);
        let vreg = |value: Value| {
            let is_general = function.file(value) == RegFile::R;
            VReg::new(value.index(), if is_general { RegClass::Int } else { RegClass::Float })
        };
        let (mut blocks, mut insts) = (Vec::new(), Vec::new());
        for &block in flow.loops.order() {
            let (data, first, mut args) = (&function.blocks[block], insts.len(), Vec::new());
            for inst in &data.insts {
                let (defs, uses) = (function.defs(inst).map(vreg), function.uses(inst).map(vreg));
                let mut operands: Vec<_> = defs.map(Operand::reg_def).collect();
                match inst.op {
                    Op::Jump(_) => args.extend(uses),
                    _ => operands.extend(uses.map(Operand::reg_use)),
                }
                insts.push((inst.op, operands));
            }
            blocks.push(BlockData {
                original: block,
                insts: InstRange::new(Inst::new(first), Inst::new(insts.len())),
                predecessors: flow.cfg.predecessors(block).iter().copied().map(renumber).collect(),
                successors: function.successors(block).into_iter().map(renumber).collect(),
                params: data.params.iter().copied().map(vreg).collect(),
                args,
            });
        }
        let machine = machine(registers, sm.registers(RegFile::P));
        Self { blocks, insts, values: function.values.len(), machine }
    }

    pub fn cost(&self, frequencies: &Frequencies) -> Result<Cost> {
        let (mut context, options) = (Ctx::default(), RegallocOptions::default());
        let time = least_time(TIMED_RUNS, || {
            let start = Instant::now();
            regalloc2::run_with_ctx(self, &self.machine, &options, &mut context)?;
            Ok(start.elapsed())
        })?;
        let strict = RegallocOptions { validate_ssa: true, ..options };
        let output = regalloc2::run_with_ctx(self, &self.machine, &strict, &mut context)?;
        let mut checker = Checker::new(self, &self.machine);
        checker.prepare(output);
        checker.run().map_err(|errors| anyhow!("{errors:?}"))?;

        let mut cost = Cost { time, ..Cost::default() };
        for (index, data) in self.blocks.iter().enumerate() {
            for step in output.block_insts_and_edits(self, Block::new(index)) {
                if let InstOrEdit::Edit(Edit::Move { from, to }) = step {
                    cost.add_move(to.is_stack(), from.is_stack(), frequencies.of(data.original));
                }
            }
        }
        Ok(cost)
    }
}

/// No register is kept back as a scratch.
fn machine(registers: u32, predicates: u32) -> MachineEnv {
    let first = |count: u32, class| {
        (0..count as usize).fold(PRegSet::empty(), |set, index| set.with(PReg::new(index, class)))
    };
    MachineEnv {
        preferred_regs_by_class: [
            first(registers, RegClass::Int),
            first(predicates, RegClass::Float),
            PRegSet::empty(),
        ],
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

impl regalloc2::Function for Peer {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn num_vregs(&self) -> usize {
        self.values
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        self.blocks[block.index()].insts
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].args
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.insts[inst.index()].0 == Op::Return
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.insts[inst.index()].0, Op::Jump(_) | Op::Branch { .. })
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.insts[inst.index()].1
    }

    fn inst_clobbers(&self, _: Inst) -> PRegSet {
        PRegSet::empty()
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }
}
