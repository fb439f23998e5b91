//! Where a thread's arrays and spill slots are, and the code that reaches them.

use sassafras_ir::{Shader, Stage};
use sassafras_isa::{Arg, Mod, Mods, Opcode, Operand, Reg, special};
use sassafras_sm::RegFile;

use super::{Emitter, immediate, negated, register, zero};
use crate::rules::memory::size;
use crate::{Abi, Target};

const FRAME_ALIGNMENT: u32 = 16;
const SLOT_BYTES: u32 = 4;

/// The bytes of local memory that a thread needs: its arrays, then its spill slots.
pub fn frame_bytes(shader: &Shader) -> u32 {
    let slots = if shader.resources.shared_slots.is_some() { 0 } else { shader.resources.slots };
    (array_bytes(shader) + SLOT_BYTES * slots).next_multiple_of(FRAME_ALIGNMENT)
}

fn array_bytes(shader: &Shader) -> u32 {
    shader.local.bytes().next_multiple_of(FRAME_ALIGNMENT)
}

/// How to address a spill slot.
pub(super) struct Slots {
    /// The load and the store.
    opcodes: [Opcode; 2],
    base: Arg,
    start: u32,
    stride: u32,
}

impl Slots {
    pub fn new(shader: &Shader, target: &Target) -> Self {
        let base = target
            .abi
            .stack_top
            .map_or(zero(RegFile::R), |_| register(RegFile::R, Abi::STACK_POINTER));
        match shader.resources.shared_slots.zip(shader.stage.threads()) {
            // A warp's lanes reach neighbouring words, so no two are in one bank.
            Some((offset, threads)) => Self {
                opcodes: [Opcode::Lds, Opcode::Sts],
                base,
                start: target.abi.shared_base + offset,
                stride: SLOT_BYTES * threads,
            },
            None => Self {
                opcodes: [Opcode::Ldl, Opcode::Stl],
                base,
                start: array_bytes(shader),
                stride: SLOT_BYTES,
            },
        }
    }

    fn address(&self, slot: u32) -> [Arg; 3] {
        [self.base, immediate(self.start + self.stride * slot), zero(RegFile::UR)]
    }
}

impl Emitter<'_> {
    /// Points the stack pointer at the thread's frame, or at its slots in shared memory.
    pub(super) fn set_up_frame(&mut self, shader: &Shader) {
        let pointer = Reg::new(RegFile::R, Abi::STACK_POINTER);
        let (no_carry, none) = (negated(zero(RegFile::P)), Reg::zero(RegFile::P));
        if let (Some(_), Stage::Compute { workgroup }) =
            (shader.resources.shared_slots, shader.stage)
        {
            // No value has a register yet.
            let scratch = Reg::new(RegFile::R, 0);
            let (mut sum, mut stride) = (zero(RegFile::R), SLOT_BYTES);
            for (selector, extent) in (special::TID_X..)
                .zip(workgroup)
                .filter(|&(selector, extent)| extent > 1 || selector == special::TID_X)
            {
                self.push(Opcode::S2r, Mods::NONE, &[scratch], &[immediate(selector)]);
                self.push(
                    Opcode::Imad,
                    Mod::U32,
                    &[pointer, none],
                    &[Operand::Reg(scratch).into(), immediate(stride), sum, no_carry],
                );
                (sum, stride) = (Operand::Reg(pointer).into(), stride * extent);
            }
        } else if let (Some(top), frame @ 1..) = (self.target.abi.stack_top, frame_bytes(shader)) {
            self.load_register(pointer, Operand::Bank { bank: 0, offset: top.into() });
            let sources = [
                Operand::Reg(pointer).into(),
                immediate(frame.wrapping_neg()),
                zero(RegFile::R),
                no_carry,
                no_carry,
            ];
            self.push(Opcode::Iadd3, Mods::NONE, &[pointer, none, none], &sources);
        }
    }

    pub(super) fn load_slots(&mut self, to: Reg, slot: u32, words: usize) {
        self.push(self.slots.opcodes[0], size(words), &[to], &self.slots.address(slot));
    }

    pub(super) fn store_slots(&mut self, slot: u32, from: Arg, words: usize) {
        let [base, offset, uniform] = self.slots.address(slot);
        self.push(self.slots.opcodes[1], size(words), &[], &[base, offset, uniform, from]);
    }
}
