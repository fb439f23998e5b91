//! Branches and barriers.
//!
//! A convergence barrier holds the set of lanes that will meet at it. Each lane has its own copy, so
//! paths that run apart can use one barrier register for different meetings.

use sassafras_isa::{INSTRUCTION_BYTES, Mod, Opcode, Operand};
use sassafras_sm::RegFile;

use super::{Planner, Step, Suffixes};
use crate::FaultKind;
use crate::fault::{Checked, fail};
use crate::paths::{Flow, Wait};
use crate::registers::Value;
use crate::row::{Lanes, Row, each, mask};

impl Step<'_> {
    /// The running lanes in which `condition` holds.
    #[inline(always)]
    fn where_holds(&self, condition: Value) -> Checked<Lanes> {
        self[condition].require_defined(self.lanes, "the condition")?;
        Ok(self[condition].nonzero() & self.lanes)
    }

    /// As [`Self::where_holds`], for lanes that must have set a convergence barrier.
    #[inline(always)]
    fn arriving(&self, barrier: Value, condition: Value) -> Checked<Lanes> {
        let lanes = self.where_holds(condition)?;
        self[barrier].require_defined(lanes, "the convergence barrier")?;
        Ok(lanes)
    }

    /// The lanes that any of `readers` names in `masks`.
    fn lane_set(&self, masks: Value, readers: Lanes) -> Checked<Lanes> {
        self[masks].require_defined(readers, "the mask of lanes")?;
        Ok(self.threads.registers.barrier_members(masks, readers))
    }
}

impl Planner<'_> {
    fn target(&self, slot: usize) -> Checked<usize> {
        let instructions = self.program.code.len() / INSTRUCTION_BYTES;
        match self.operand(slot) {
            Operand::Target(index) if (index as usize) < instructions => Ok(index as usize),
            _ => self.illegal("the target is outside the code"),
        }
    }

    fn barrier(&mut self, slot: usize) -> Checked<Value> {
        match self.operand(slot) {
            Operand::Reg(reg) if reg.file == RegFile::B && !reg.is_zero() => self.source(slot),
            _ => self.illegal("the operand is not a convergence barrier"),
        }
    }

    /// Sends along `flow` the lanes in which the first source holds.
    pub(super) fn send(&mut self, flow: Flow) -> Checked {
        let condition = self.predicate(0)?;
        self.branch(
            #[inline(always)]
            move |step| Ok((step.where_holds(condition)?, flow)),
        );
        Ok(())
    }

    pub(super) fn bra(&mut self) -> Checked {
        let (condition, target) = (self.predicate(1)?, self.target(0)?);
        let has_masks = self.instruction.opcode == Opcode::BraMask;
        let masks = if has_masks { Some(self.bits(2)?) } else { None };
        let rule = [Mod::Div, Mod::Conv, Mod::Any, Mod::U].into_iter().find(|&it| self.has(it));
        self.branch(
            #[inline(always)]
            move |step| {
                let willing = step.where_holds(condition)?;
                let judged = masks.map_or(Ok(Lanes::MAX), |it| step.lane_set(it, step.lanes))?;
                let is_diverged = judged & step.alive & !step.path != 0;
                let taken = match rule {
                    Some(Mod::Div) => willing & mask(is_diverged),
                    Some(Mod::Conv) => willing & mask(!is_diverged),
                    Some(Mod::Any) => step.path & mask(willing != 0),
                    Some(_) => step.path & mask(willing == step.path),
                    None => willing,
                };
                Ok((taken, Flow::Jump(target)))
            },
        );
        Ok(())
    }

    pub(super) fn ret(&mut self) -> Checked {
        let (condition, [low, high], base) = (self.predicate(2)?, self.pair(0)?, self.target(1)?);
        self.branch(move |step| {
            let (lanes, offset, high) = (step.where_holds(condition)?, step[low], &step[high]);
            let offset = offset.poisoned_in(offset.poison | high.poison | high.nonzero());
            offset.require_defined(lanes, "the return address")?;
            let Some(first) = each(lanes).next().map(|lane| offset.values[lane]) else {
                return Ok((0, Flow::Next));
            };
            let target = base + first as usize / INSTRUCTION_BYTES;
            let is_aligned = (first as usize).is_multiple_of(INSTRUCTION_BYTES);
            if !is_aligned || target >= step.launch.kernel.code.len() {
                let message = "the return address is not that of an instruction";
                return fail(FaultKind::Illegal, step.path, message);
            }
            Ok((lanes & offset.equal_to(first), Flow::JumpFirst(target)))
        });
        Ok(())
    }

    pub(super) fn warpsync(&mut self, condition: usize) -> Checked {
        let (condition, masks) = (self.predicate(condition)?, self.bits(0)?);
        self.branch(move |step| {
            let lanes = step.where_holds(condition)?;
            Ok((lanes, Flow::Wait(Wait::Lanes(step.lane_set(masks, lanes)?))))
        });
        Ok(())
    }

    pub(super) fn depbar(&mut self) -> Checked {
        let (scoreboard, left, others) =
            (self.immediate(0)?, self.immediate(1)?, self.immediate(2)?);
        self.footprint.waits.extend([(1 << scoreboard, left), (others as u8, 0)]);
        Ok(())
    }

    pub(super) fn bssy(&mut self) -> Checked {
        self.target(0)?;
        let condition = self.predicate(1)?;
        let [members] = self.compute(
            #[inline(always)]
            move |step| {
                step.lanes = step.where_holds(condition)?;
                Ok([Row::splat(step.lanes)])
            },
        );
        self.write(0, members)
    }

    pub(super) fn bsync(&mut self) -> Checked {
        let (condition, barrier) = (self.predicate(1)?, self.barrier(0)?);
        self.branch(
            #[inline(always)]
            move |step| {
                Ok((step.arriving(barrier, condition)?, Flow::Wait(Wait::Barrier(barrier))))
            },
        );
        Ok(())
    }

    pub(super) fn break_barrier(&mut self) -> Checked {
        let (condition, barrier) = (self.predicate(1)?, self.barrier(0)?);
        self.act(move |step| {
            let lanes = step.arriving(barrier, condition)?;
            step.threads.registers.leave_barrier(barrier, lanes);
            Ok(())
        });
        Ok(())
    }

    pub(super) fn bmov(&mut self) -> Checked {
        let value = self.source(0)?;
        if let Operand::Reg(barrier) = self.operand(0)
            && self.has(Mod::Clear)
            && !barrier.is_zero()
        {
            let nobody = self.constant(0);
            self.write_register(barrier, nobody, self.pipe);
        }
        self.write(0, value)
    }

    pub(super) fn bar(&mut self) -> Checked {
        let number = self.immediate(0)?;
        self.branch(move |step| Ok((step.lanes, Flow::Wait(Wait::Workgroup(number)))));
        Ok(())
    }
}
