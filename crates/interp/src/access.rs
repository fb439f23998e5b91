//! Loads, stores and atomics. An access lies within one buffer, variable, table or block.

use sassafras_ir::{Access, AtomicOp, Inst, Region, Space, Type};
use sassafras_workload::locate;

use crate::execute::{holding, need};
use crate::fault::Stop;
use crate::memory::word_at;
use crate::races::{Stamp, Touch};
use crate::warp::{Warp, lanes};
use crate::{Cause, Run};

/// The bound on what an exact run may add with a float atomic.
const SMALL_INTEGER: f32 = 4096.0;

/// A checked address.
#[derive(Clone, Copy)]
struct Target {
    space: Space,
    lane: usize,
    /// In global memory, which buffer.
    buffer: usize,
    offset: usize,
}

impl Target {
    fn after(self, bytes: usize) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

fn size_of(ty: Type) -> usize {
    ty.bits() as usize / 8
}

fn is_in_variable(region: &Region, start: u64, end: u64) -> bool {
    let after = region.variables.partition_point(|variable| u64::from(variable.offset) <= start);
    region.variables[..after].last().is_some_and(|last| end <= (last.offset + last.bytes).into())
}

impl Run<'_> {
    pub(crate) fn load(
        &mut self,
        warp: &mut Warp,
        inst: &Inst,
        access: Access,
    ) -> Result<(), Stop> {
        let function = self.function(warp);
        let results = function.results(inst);
        let ty = function.type_of(results[0].source);
        let enabled = self.enabled(warp, inst)?;
        for lane in lanes(enabled) {
            let target =
                self.target(warp, inst, access, lane, size_of(ty) * results.len(), Touch::Read)?;
            for (component, value) in function.defs(inst).enumerate() {
                warp.write(value, lane, self.read(warp, target.after(component * size_of(ty)), ty));
            }
        }
        let kept = function.guard(inst).map_or(&[][..], |(_, kept)| kept);
        for (value, kept) in function.defs(inst).zip(kept) {
            for lane in lanes(warp.active & !enabled) {
                warp.write(value, lane, warp.read(kept.source, lane));
            }
        }
        Ok(())
    }

    pub(crate) fn store(
        &mut self,
        warp: &mut Warp,
        inst: &Inst,
        access: Access,
    ) -> Result<(), Stop> {
        let function = self.function(warp);
        let data = &function.args(inst)[1..];
        let ty = function.type_of(data[0].source);
        for lane in lanes(self.enabled(warp, inst)?) {
            let target =
                self.target(warp, inst, access, lane, size_of(ty) * data.len(), Touch::Write)?;
            for (component, operand) in data.iter().enumerate() {
                let bits = warp.read(operand.source, lane);
                self.write(warp, target.after(component * size_of(ty)), ty, bits)?;
            }
        }
        Ok(())
    }

    pub(crate) fn atomic(
        &mut self,
        warp: &mut Warp,
        inst: &Inst,
        op: AtomicOp,
        access: Access,
    ) -> Result<(), Stop> {
        let function = self.function(warp);
        let result = function.defs(inst).next().expect("an atomic has a result");
        let ty = function.values[result];
        let commutes = op.arith().is_some() && !self.routines[warp.function].used.contains(result);
        let touch = if commutes { Touch::Update(op, ty) } else { Touch::Write };
        for lane in lanes(warp.active) {
            let target = self.target(warp, inst, access, lane, size_of(ty), touch)?;
            let old = self.read(warp, target, ty);
            let operand = |at: usize| warp.read(function.args(inst)[at].source, lane);
            let new = old.zip(operand(1)).and_then(|(old, first)| match op.arith() {
                Some(arith) => Some(arith.eval(ty, [old, first, 0])),
                None if old == first && op == AtomicOp::CompareExchange => operand(2),
                None => Some(old),
            });
            let new = if op == AtomicOp::Exchange { operand(1) } else { new };
            if self.options.exact && op == AtomicOp::FAdd && !is_exact_sum(old, operand(1)) {
                return Err((lane, Cause::InexactAtomic));
            }
            self.write(warp, target, ty, new)?;
            warp.write(result, lane, old);
        }
        Ok(())
    }

    fn enabled(&self, warp: &Warp, inst: &Inst) -> Result<u32, Stop> {
        let guard = self.function(warp).guard(inst);
        guard.map_or(Ok(warp.active), |(guard, _)| holding(warp, guard, "guard"))
    }

    fn target(
        &mut self,
        warp: &Warp,
        inst: &Inst,
        Access { space, offset, .. }: Access,
        lane: usize,
        bytes: usize,
        touch: Touch,
    ) -> Result<Target, Stop> {
        let base = need(warp, &self.function(warp).args(inst)[0], lane, "address")?;
        let address = base.wrapping_add_signed(offset.into()) & space.address_type().mask();
        let bytes = bytes as u32;
        let (buffer, offset) = (self.find(space, address, bytes))
            .ok_or((lane, Cause::OutOfBounds { space, address, bytes }))?;
        let alignment = bytes.next_power_of_two();
        if !address.is_multiple_of(alignment.into()) {
            return Err((lane, Cause::Misaligned { address, alignment }));
        }
        if self.options.exact {
            let stamp = Stamp::new(self.group, warp.first_invocation + lane);
            self.races.note(space, address, bytes, touch, stamp).map_err(|cause| (lane, cause))?;
        }
        Ok(Target { space, lane, buffer, offset: offset as usize })
    }

    /// The buffer and offset of an access that is in bounds.
    fn find(&self, space: Space, address: u64, bytes: u32) -> Option<(usize, u64)> {
        let (buffer, start) = if space == Space::Global { locate(address)? } else { (0, address) };
        let (shader, end) = (self.shader, start + u64::from(bytes));
        let is_inside = match space {
            Space::Global => end <= self.memory.buffers.get(buffer)?.len() as u64,
            Space::Shared => is_in_variable(&shader.shared, start, end),
            Space::Local => is_in_variable(&shader.local, start, end),
            Space::Constant => is_in_variable(&shader.constants, start, end),
            Space::Uniform(block) => end <= shader.uniforms[usize::from(block)].bytes.into(),
            _ => false,
        };
        is_inside.then_some((buffer, start))
    }

    fn read(&self, warp: &Warp, target: Target, ty: Type) -> Option<u64> {
        let word = |Target { space, lane, buffer, offset }| match space {
            Space::Global => word_at(&self.memory.buffers[buffer], offset),
            Space::Shared => self.memory.shared.get(offset),
            Space::Local => warp.local[lane].get(offset),
            Space::Uniform(block) => word_at(&self.workload.uniforms[usize::from(block)], offset),
            _ => self.shader.constant_data.get(offset / 4).copied(),
        };
        let high = if ty == Type::U64 { word(target.after(4))? } else { 0 };
        Some(u64::from(word(target)?) | u64::from(high) << 32)
    }

    fn write(
        &mut self,
        warp: &mut Warp,
        target: Target,
        ty: Type,
        bits: Option<u64>,
    ) -> Result<(), Stop> {
        for at in (0..size_of(ty)).step_by(4) {
            let Target { space, lane, buffer, offset } = target.after(at);
            let word = bits.map(|bits| (bits >> (8 * at)) as u32);
            match space {
                Space::Shared => self.memory.shared.set(offset, word),
                Space::Local => warp.local[lane].set(offset, word),
                _ => {
                    let word = word.ok_or((lane, Cause::Undefined("stored value")))?;
                    self.memory.buffers[buffer][offset..][..4].copy_from_slice(&word.to_le_bytes());
                }
            }
        }
        Ok(())
    }
}

fn is_exact_sum(old: Option<u64>, addend: Option<u64>) -> bool {
    let is_integer_below = |bits: Option<u64>, limit: f32| {
        bits.map(|bits| f32::from_bits(bits as u32))
            .is_some_and(|x| x.fract() == 0.0 && x.abs() < limit)
    };
    is_integer_below(addend, SMALL_INTEGER) && is_integer_below(old, SMALL_INTEGER * 2048.0)
}
