//! Makes a call's clobbers visible as operands.
//!
//! Each register that the callee may write becomes a dead result of the call, fixed to that register.
//! Pressure then counts it, and the pinned allocator moves values out of its way, with no further
//! knowledge of calls. A callee has barriers and slots of its own, and writes no uniform register.

use sassafras_ir::{Constraint, Function, Op, Operand, Type};
use sassafras_sm::{PerFile, RegFile};

use crate::{Budget, Event, Tally};

/// The footprint of the callee of each of the function's calls.
pub(crate) fn callee_footprints<'a>(
    function: &'a Function,
    footprints: &'a [PerFile<u32>],
) -> impl Iterator<Item = &'a PerFile<u32>> {
    let blocks = function.blocks.ids().filter(|_| !footprints.is_empty());
    blocks.flat_map(|block| function.calls(block)).map(|callee| &footprints[callee])
}

pub(crate) fn add_clobbers(
    function: &mut Function,
    footprints: &[PerFile<u32>],
    budget: &Budget,
    tally: &mut Tally,
) {
    for block in function.blocks.ids().filter(|_| !footprints.is_empty()) {
        for at in 0..function.blocks[block].insts.len() {
            let call = function.blocks[block].insts[at];
            let Op::Call(callee) = call.op else { continue };
            let (mut results, sources) =
                (function.results(&call).to_vec(), function.sources(&call).to_vec());
            for file in [RegFile::R, RegFile::P] {
                for index in (0..footprints[usize::from(callee)][file])
                    .filter(|index| !budget.reserved(file, true).contains(index))
                {
                    let fixed = Constraint::Fixed(index as u8);
                    if file != RegFile::R
                        || !function.results(&call).iter().any(|result| result.constraint == fixed)
                    {
                        results.push(
                            Operand::from(function.values.push(Type::Reg(file))).constrained(fixed),
                        );
                    }
                }
            }
            function.blocks[block].insts[at] = function.inst(call.op, &results, &sources, call.pos);
            tally.add(Event::CallClobber, 1);
        }
    }
}
