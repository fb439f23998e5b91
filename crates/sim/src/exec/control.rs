//! Branches and barriers.
//!
//! A convergence barrier holds the set of lanes that will meet at it. Each lane has its own copy, so
//! paths that run apart can use one barrier register for different meetings.

use sassafras_isa::{INSTRUCTION_BYTES, Mod, Opcode, Operand};
use sassafras_sm::RegFile;

use super::Step;
use crate::fault::Checked;
use crate::paths::{Flow, Wait};
use crate::row::{Lanes, Row, each, lanes_where};

impl Step<'_> {
    /// The running lanes in which the predicate in `slot` holds.
    pub(super) fn condition(&mut self, slot: usize) -> Checked<Lanes> {
        let condition = self.predicate(slot)?;
        condition.require_defined(self.lanes, "the condition")?;
        Ok(condition.nonzero() & self.lanes)
    }

    fn target(&self, slot: usize) -> Checked<usize> {
        match self.operand(slot) {
            Operand::Target(index) if (index as usize) < self.launch.code.len() => {
                Ok(index as usize)
            }
            _ => self.illegal("the target is outside the code"),
        }
    }

    /// The convergence barrier in `slot`, which `lanes` must have set.
    fn barrier(&mut self, slot: usize, lanes: Lanes) -> Checked<u8> {
        self.source(slot)?.require_defined(lanes, "the convergence barrier")?;
        match self.operand(slot) {
            Operand::Reg(reg) if reg.file == RegFile::B && !reg.is_zero() => Ok(reg.index),
            _ => self.illegal("the operand is not a convergence barrier"),
        }
    }

    pub(super) fn bra(&mut self) -> Checked<(Lanes, Flow)> {
        let (willing, target) = (self.condition(1)?, self.target(0)?);
        let judged = match self.instruction.opcode {
            Opcode::BraMask => self.lane_set(2, self.lanes)?,
            _ => Lanes::MAX,
        };
        let is_diverged = judged & self.alive & !self.path != 0;
        let all_if = |is_taken: bool| if is_taken { self.path } else { 0 };
        let taken = match () {
            () if self.has(Mod::Div) => willing & all_if(is_diverged),
            () if self.has(Mod::Conv) => willing & all_if(!is_diverged),
            () if self.has(Mod::Any) => all_if(willing != 0),
            () if self.has(Mod::U) => all_if(willing == self.path),
            () => willing,
        };
        Ok((taken, Flow::Jump(target)))
    }

    pub(super) fn ret(&mut self) -> Checked<(Lanes, Flow)> {
        let (lanes, [offset, high]) = (self.condition(2)?, self.pair(0)?);
        let offset = offset.poisoned_in(offset.poison | high.poison | high.nonzero());
        offset.require_defined(lanes, "the return address")?;
        let Some(first) = each(lanes).next().map(|lane| offset.values[lane]) else {
            return Ok((0, Flow::Next));
        };
        let target = self.target(1)? + first as usize / INSTRUCTION_BYTES;
        if !(first as usize).is_multiple_of(INSTRUCTION_BYTES) || target >= self.launch.code.len() {
            return self.illegal("the return address is not that of an instruction");
        }
        Ok((lanes & lanes_where(|lane| offset.values[lane] == first), Flow::JumpFirst(target)))
    }

    /// The lanes that any of `readers` names in `slot`.
    fn lane_set(&mut self, slot: usize, readers: Lanes) -> Checked<Lanes> {
        let masks = self.bits(slot)?;
        masks.require_defined(readers, "the mask of lanes")?;
        Ok(each(readers).fold(0, |lanes, reader| lanes | masks.values[reader]))
    }

    pub(super) fn warpsync(&mut self, condition: usize) -> Checked<(Lanes, Flow)> {
        let lanes = self.condition(condition)?;
        Ok((lanes, Flow::Wait(Wait::Lanes(self.lane_set(0, lanes)?))))
    }

    pub(super) fn depbar(&mut self) -> Checked {
        let (scoreboard, left, others) =
            (self.immediate(0)?, self.immediate(1)?, self.immediate(2)?);
        self.footprint.waits.extend([(1 << scoreboard, left), (others as u8, 0)]);
        Ok(())
    }

    pub(super) fn bssy(&mut self) -> Checked {
        self.target(0)?;
        self.lanes = self.condition(1)?;
        self.write(0, Row::splat(self.lanes))
    }

    pub(super) fn bsync(&mut self) -> Checked<(Lanes, Flow)> {
        let lanes = self.condition(1)?;
        Ok((lanes, Flow::Wait(Wait::Barrier(self.barrier(0, lanes)?))))
    }

    pub(super) fn break_barrier(&mut self) -> Checked {
        let lanes = self.condition(1)?;
        let barrier = self.barrier(0, lanes)?;
        self.threads.registers.leave_barrier(barrier, lanes);
        Ok(())
    }

    pub(super) fn bmov(&mut self) -> Checked {
        let value = self.source(0)?;
        if let Operand::Reg(barrier) = self.operand(0)
            && self.has(Mod::Clear)
        {
            self.write_register(barrier, &Row::splat(0), self.pipe);
        }
        self.write(0, value)
    }

    pub(super) fn bar(&mut self) -> Checked<(Lanes, Flow)> {
        Ok((self.lanes, Flow::Wait(Wait::Workgroup(self.immediate(0)?))))
    }
}
