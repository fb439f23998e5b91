//! Loads, stores and atomics. An access lies within one buffer, variable, table or block.

use sassafras_ir::{Access, AtomicOp, Inst, Operand, Region, Sharing, Space, Type, float};
use sassafras_workload::locate;

use crate::execute::{holding, need};
use crate::fault::Stop;
use crate::memory::little_endian;
use crate::races::{Stamp, Touch};
use crate::warp::{Warp, lanes};
use crate::{Cause, Run};

/// The bound on what an exact run may add with a float atomic.
const SMALL_INTEGER: f64 = 4096.0;

/// A checked address.
#[derive(Clone, Copy)]
struct Target {
    space: Space,
    lane: usize,
    /// In global memory, which buffer.
    buffer: usize,
    offset: usize,
    /// The bytes of one component.
    len: usize,
}

impl Target {
    fn component(self, index: usize) -> Self {
        Self { offset: self.offset + index * self.len, ..self }
    }
}

/// Whether the bytes are in one variable, which an alias set names.
fn is_in_variable(region: &Region, set: u16, start: u64, end: u64) -> bool {
    region.find(start as u32).is_some_and(|at| {
        let variable = &region.variables[at];
        end <= (variable.offset + variable.bytes).into() && (set == 0 || usize::from(set) == at + 1)
    })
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
            let target = self.target(warp, inst, access, lane, (ty, results.len()), Touch::Read)?;
            for (index, value) in function.defs(inst).enumerate() {
                let bits = self.read(warp, target.component(index));
                let extended =
                    |bits| access.narrow.map_or(bits, |narrow| narrow.extend(bits as u32).into());
                warp.write(value, lane, bits.map(extended));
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
        for lane in lanes(self.enabled(warp, inst)? & writers(warp, access)) {
            let target = self.target(warp, inst, access, lane, (ty, data.len()), Touch::Write)?;
            for (index, operand) in data.iter().enumerate() {
                let bits = warp.read(operand.source, lane);
                self.write(warp, target.component(index), bits)?;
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
        let touch = self.atomic_touch(warp, inst, op);
        lanes(warp.active & !writers(warp, access)).for_each(|lane| warp.write(result, lane, None));
        for lane in lanes(warp.active & writers(warp, access)) {
            let target = self.target(warp, inst, access, lane, (ty, 1), touch)?;
            let old = self.read(warp, target);
            let new = self.updated(op, ty, old, &function.args(inst)[1..], warp, lane)?;
            self.write(warp, target, new)?;
            warp.write(result, lane, old);
        }
        Ok(())
    }

    /// What an atomic is to the search for races.
    pub(crate) fn atomic_touch(&self, warp: &Warp, inst: &Inst, op: AtomicOp) -> Touch {
        let function = self.function(warp);
        let result = function.defs(inst).next().expect("an atomic has a result");
        let commutes = op.arith().is_some() && !self.routines[warp.function].used.contains(result);
        if commutes { Touch::Update(op, function.values[result]) } else { Touch::Write }
    }

    /// What an atomic leaves in place of `old`.
    pub(crate) fn updated(
        &self,
        op: AtomicOp,
        ty: Type,
        old: Option<u64>,
        operands: &[Operand],
        warp: &Warp,
        lane: usize,
    ) -> Result<Option<u64>, Stop> {
        let operand = |at: usize| warp.read(operands[at].source, lane);
        if self.options.exact && op == AtomicOp::FAdd && !is_exact_sum(ty, old, operand(0)) {
            return Err((lane, Cause::InexactAtomic));
        }
        let new = old.zip(operand(0)).and_then(|(old, first)| match op.arith() {
            Some(arith) => Some(arith.eval(ty, [old, first, 0])),
            None if old == first && op == AtomicOp::CompareExchange => operand(1),
            None => Some(old),
        });
        Ok(if op == AtomicOp::Exchange { operand(0) } else { new })
    }

    pub(crate) fn enabled(&self, warp: &Warp, inst: &Inst) -> Result<u32, Stop> {
        let guard = self.function(warp).guard(inst);
        guard.map_or(Ok(warp.active), |(guard, _)| holding(warp, guard, "guard"))
    }

    fn target(
        &mut self,
        warp: &Warp,
        inst: &Inst,
        access: Access,
        lane: usize,
        (ty, components): (Type, usize),
        touch: Touch,
    ) -> Result<Target, Stop> {
        let (space, bytes) = (access.space, access.bytes(ty, components));
        let base = need(warp, &self.function(warp).args(inst)[0], lane, "address")?;
        let address = base.wrapping_add_signed(access.offset.into()) & space.address_type().mask();
        let (buffer, offset) = (self.find(access, address, bytes))
            .ok_or((lane, Cause::OutOfBounds { space, address, bytes }))?;
        for (address, alignment) in
            [(address, bytes.next_power_of_two()), (base, 1 << access.align_log2)]
        {
            if !address.is_multiple_of(alignment.into()) {
                return Err((lane, Cause::Misaligned { address, alignment }));
            }
        }
        if self.options.exact {
            let stamp = Stamp::new(self.group, warp.first_invocation + lane);
            let stamp =
                if access.sharing == Sharing::ReadOnly { stamp.throughout() } else { stamp };
            self.races.note(space, address, bytes, touch, stamp).map_err(|cause| (lane, cause))?;
        }
        Ok(Target {
            space,
            lane,
            buffer,
            offset: offset as usize,
            len: bytes as usize / components,
        })
    }

    /// The buffer and offset of an access that is in bounds.
    fn find(
        &self,
        Access { space, alias_set, .. }: Access,
        address: u64,
        bytes: u32,
    ) -> Option<(usize, u64)> {
        let (buffer, start) = if space == Space::Global { locate(address)? } else { (0, address) };
        let (shader, end) = (self.shader, start + u64::from(bytes));
        let is_inside = match space {
            Space::Global => end <= self.memory.buffers.get(buffer)?.len() as u64,
            Space::Uniform(block) => end <= shader.uniforms[usize::from(block)].bytes.into(),
            Space::Params => end <= self.memory.param_bytes(),
            _ => is_in_variable(shader.region(space)?, alias_set, start, end),
        };
        is_inside.then_some((buffer, start))
    }

    fn read(
        &self,
        warp: &Warp,
        Target { space, lane, buffer, offset, len }: Target,
    ) -> Option<u64> {
        let number = |bytes: &[u8]| Some(little_endian(&bytes[offset..][..len]));
        match space {
            Space::Global => number(&self.memory.buffers[buffer]),
            Space::Shared => self.memory.shared.get(offset, len),
            Space::Local => warp.local[lane].get(offset, len),
            Space::Uniform(block) => number(&self.workload.uniforms[usize::from(block)]),
            Space::Params => self.memory.params.get(offset, len),
            _ => (offset..offset + len).rev().try_fold(0, |high, at| {
                Some(
                    high << 8
                        | u64::from(self.shader.constant_data.get(at / 4)?.to_le_bytes()[at % 4]),
                )
            }),
        }
    }

    fn write(&mut self, warp: &mut Warp, target: Target, bits: Option<u64>) -> Result<(), Stop> {
        let Target { space, lane, buffer, offset, len } = target;
        match space {
            Space::Shared => self.memory.shared.set(offset, len, bits),
            Space::Local => warp.local[lane].set(offset, len, bits),
            _ => {
                let bits = bits.ok_or((lane, Cause::Undefined("stored value")))?;
                self.memory.buffers[buffer][offset..][..len]
                    .copy_from_slice(&bits.to_le_bytes()[..len]);
            }
        }
        Ok(())
    }
}

/// The lanes whose writes count.
fn writers(warp: &Warp, access: Access) -> u32 {
    if access.space == Space::Global { !warp.helpers } else { u32::MAX }
}

fn is_exact_sum(ty: Type, old: Option<u64>, addend: Option<u64>) -> bool {
    let is_integer_below = |bits: Option<u64>, limit: f64| {
        bits.map(|bits| float::decode(ty, bits))
            .is_some_and(|x| x.fract() == 0.0 && x.abs() < limit)
    };
    is_integer_below(addend, SMALL_INTEGER) && is_integer_below(old, SMALL_INTEGER * 2048.0)
}
