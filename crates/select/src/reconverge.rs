//! Makes diverged lanes meet again, with convergence barriers.
//!
//! Each meeting gets a barrier value. `BSSY` enrols the lanes at the end of the block where they were
//! last together, and `BSYNC` holds them at the meeting until all have come. A lane that takes an edge
//! from which the meeting cannot be reached leaves the barrier with `BREAK`, or the others would wait
//! for ever. One that exits leaves all barriers anyway.
//!
//! Requires: critical edges are split.

use sassafras_ir::analysis::{Cfg, Liveness};
use sassafras_ir::{Block, Constraint, Function, IdVec, Inst, Op, Operand, Source, Type};
use sassafras_isa::{Mods, Opcode};
use sassafras_sm::RegFile;

/// Lanes that were together at the end of `head` wait for each other at the start of `block`.
#[derive(Clone, Copy)]
pub(crate) struct Meeting {
    pub head: Block,
    pub block: Block,
}

/// `meetings` are in block order. Gives the most barriers at one place that cannot be spilled, or
/// `None`, with the work left undone, if so many are open that allocation would take too long.
pub(crate) fn insert_barriers(function: &mut Function, meetings: &[Meeting]) -> Option<u32> {
    if meetings.is_empty() {
        return Some(0);
    }
    let cfg = Cfg::new(function);
    let count = function.blocks.len();
    let mut is_meeting = IdVec::filled(count, false);
    meetings.iter().for_each(|meeting| is_meeting[meeting.block] = true);
    let [mut breaks, mut waits, mut enrolments] =
        [(); 3].map(|()| IdVec::<Block, Vec<Inst>>::filled(count, Vec::new()));
    let mut leads_to: IdVec<Block, Option<Block>> = IdVec::filled(count, None);
    let mut resident: IdVec<Block, u32> = IdVec::filled(count, 0);
    let (mut region, mut allowance) = (Vec::new(), Liveness::limit(function) / 2);

    for &meeting @ Meeting { head, block } in meetings.iter().rev() {
        // Lanes need not wait where they would do nothing together before they meet again, or exit.
        let passes_on = matches!(function.blocks[block].insts[..], [Inst { op: Op::Jump(next), .. }] if is_meeting[next]);
        if passes_on || leads_to_exit(function, block) {
            function.blocks[block].divergent = true;
            continue;
        }
        let barrier: Operand = function.values.push(Type::Reg(RegFile::B)).into();
        let exits = ways_out(function, &cfg, meeting, &mut leads_to, &mut region);
        allowance = allowance.checked_sub(region.len())?;
        for &exit in &exits {
            breaks[exit].push(control(function, exit, Opcode::Break, &[], barrier));
        }
        waits[block].push(control(function, block, Opcode::Bsync, &[], barrier));
        let mut result = barrier;
        // `BREAK` changes the barrier for the lanes that are elsewhere, which a spilled copy would miss.
        if !exits.is_empty() {
            result = barrier.constrained(Constraint::Resident);
            region.iter().for_each(|&inside| resident[inside] += 1);
        }
        let target = Source::Meeting(block).into();
        enrolments[head].push(control(function, head, Opcode::Bssy, &[result], target));
    }

    for block in function.blocks.ids() {
        let insts = &mut function.blocks[block].insts;
        insts.splice(insts.len() - 1..insts.len() - 1, enrolments[block].drain(..));
        insts.splice(..0, breaks[block].drain(..).chain(waits[block].drain(..)));
    }
    resident.values().copied().max()
}

/// An instruction on a barrier for all lanes, at the source position where `block` ends.
fn control(
    function: &mut Function,
    block: Block,
    opcode: Opcode,
    results: &[Operand],
    source: Operand,
) -> Inst {
    let (sources, pos) =
        ([source, Source::Zero(RegFile::P).into()], function.terminator(block).pos);
    function.inst(Op::Machine(opcode, Mods::NONE), results, &sources, pos)
}

/// Whether lanes that enter the block exit with nothing more done.
fn leads_to_exit(function: &Function, block: Block) -> bool {
    function.is_bare_exit(block)
        || matches!(function.blocks[block].insts[..], [Inst { op: Op::Jump(next), .. }] if function.is_bare_exit(next))
}

/// The blocks at which living lanes leave `region`, which this makes the blocks from a meeting's
/// head up to its block.
fn ways_out(
    function: &Function,
    cfg: &Cfg,
    meeting: Meeting,
    leads_to: &mut IdVec<Block, Option<Block>>,
    region: &mut Vec<Block>,
) -> Vec<Block> {
    let mark = Some(meeting.block);
    leads_to[meeting.block] = mark;
    region.clear();
    region.push(meeting.block);
    let mut next = 0;
    while let Some(&block) = region.get(next) {
        next += 1;
        for &from in cfg.predecessors(block).iter().filter(|&&from| from != meeting.head) {
            if std::mem::replace(&mut leads_to[from], mark) != mark {
                region.push(from);
            }
        }
    }
    region[0] = meeting.head;
    let successors = region.iter().flat_map(|&block| function.successors(block));
    successors.filter(|&to| leads_to[to] != mark && !leads_to_exit(function, to)).collect()
}
