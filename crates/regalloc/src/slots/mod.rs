//! Spill slots. Until the last step a slot is a value of the memory file, with no address.

mod coalesce;
mod layout;
mod widen;

use std::ops::Range;

use sassafras_ir::analysis::{Flow, Liveness};
use sassafras_ir::{Function, IdVec, Place, Shader, Source, Type, Value};
use sassafras_sm::{RESERVED_GPRS, RegFile};

pub(crate) use self::coalesce::coalesce;
use self::layout::Layout;
pub(crate) use self::widen::widen;
use crate::{Budget, Event, Tally, Techniques};

/// The most shared memory that a CUDA kernel can declare.
const MAX_STATIC_SHARED_BYTES: u32 = 48 << 10;
const SLOT_BYTES: u32 = 4;

/// Gives every slot its address. Each function has its own, so a call clobbers none.
pub(crate) fn place(shader: &mut Shader, techniques: Techniques, tally: &mut Tally) {
    let mut end = 0;
    for function in shader.functions_mut().filter(|function| has_slots(function)) {
        let layout = Layout::new(function, end, techniques, tally);
        for operand in &mut function.operands {
            if let Some(index) = operand.value().and_then(|value| layout.addresses[value]) {
                operand.source = Place { file: RegFile::Mem, index }.into();
            }
        }
        end = layout.end;
    }
    shader.resources.slots = end;
}

/// Shared memory is nearer than local memory, and is never written back. The register that would
/// point at the stack points there instead, so this is for shaders with no arrays of their own.
pub(crate) fn move_to_shared(
    shader: &mut Shader,
    budget: &Budget,
    techniques: Techniques,
    tally: &mut Tally,
) {
    let Some(threads) = shader
        .stage
        .threads()
        .filter(|_| shader.local.bytes() == 0 && budget.stack_pointer.is_some())
    else {
        return;
    };
    let spilling = shader.functions().filter(|function| has_slots(function));
    let slots = spilling
        .fold(0, |end, function| Layout::new(function, end, techniques, &mut Tally::default()).end);
    if slots == 0 {
        return;
    }
    let mut shared = shader.shared.clone();
    let offset = shared.add("spills", slots.saturating_mul(SLOT_BYTES * threads), None);
    let gprs = shader.function.footprint[RegFile::R] + RESERVED_GPRS;
    let warps = |bytes| budget.sm.resident_warps(gprs, Some(threads), bytes);
    if shared.bytes() <= MAX_STATIC_SHARED_BYTES
        && warps(shared.bytes()) == warps(shader.shared.bytes())
    {
        shader.shared = shared;
        shader.resources.shared_slots = Some(offset);
        tally.add(Event::SharedSpills, 1);
    }
}

/// Any function with a stack has spare slots among its values, which it may never use.
fn has_slots(function: &Function) -> bool {
    function.values.values().any(|&ty| ty == Type::Reg(RegFile::Mem))
        && function.operands.iter().any(|operand| slot(function, operand.source).is_some())
}

fn slot(function: &Function, source: Source) -> Option<Value> {
    source.value().filter(|&value| function.file(value) == RegFile::Mem)
}

/// Calls `found` with each stretch over which a slot is live, on a scale that follows the block order.
/// An instruction's reads come before its writes there.
fn for_each_life(
    function: &Function,
    flow: &Flow,
    liveness: &Liveness,
    mut found: impl FnMut(Value, Range<u32>),
) {
    let is_slot = |value: &Value| function.file(*value) == RegFile::Mem;
    let mut ends: IdVec<Value, Option<u32>> = IdVec::filled(function.values.len(), None);
    let mut start = 0;
    for &block in flow.loops.order() {
        let data = &function.blocks[block];
        let end = start + 2 * data.insts.len() as u32 + 1;
        liveness
            .live_out(function, block)
            .filter(is_slot)
            .for_each(|value| ends[value] = Some(end));
        for (index, inst) in data.insts.iter().enumerate().rev() {
            let write = start + 2 * index as u32 + 2;
            function
                .defs(inst)
                .filter(is_slot)
                .for_each(|value| found(value, write..ends[value].take().unwrap_or(write + 1)));
            function
                .uses(inst)
                .filter(is_slot)
                .for_each(|value| _ = ends[value].get_or_insert(write));
        }
        for &value in liveness.live_in(block).iter().chain(&data.params) {
            ends[value].take().into_iter().for_each(|end| found(value, start..end));
        }
        start = end;
    }
}
