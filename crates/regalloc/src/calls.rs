//! Makes a call's clobbers visible as operands.
//!
//! Each register that the callee may write becomes a dead result of the call, fixed to that register.
//! Pressure then counts it, and the pinned allocator moves values out of its way, with no further
//! knowledge of calls. A callee has slots of its own, mostly barriers too, and writes no uniform register.

use sassafras_ir::{Constraint, Function, Op, Operand, Place, Type};
use sassafras_sm::{PerFile, RegFile};

use crate::budget::Registers;
use crate::{Event, Tally};

/// `footprints` has those of the function's callees.
pub(crate) fn add_clobbers(
    function: &mut Function,
    footprints: &[PerFile<u32>],
    registers: &Registers,
    tally: &mut Tally,
) {
    for block in function.blocks.ids().filter(|_| !footprints.is_empty()) {
        for at in 0..function.blocks[block].insts.len() {
            let call = function.blocks[block].insts[at];
            let Op::Call(callee) = call.op else { continue };
            let (mut results, sources) =
                (function.results(&call).to_vec(), function.sources(&call).to_vec());
            let footprint = footprints[usize::from(callee)];
            let written = [RegFile::R, RegFile::P, RegFile::B]
                .into_iter()
                .flat_map(|file| (0..footprint[file]).map(move |index| Place { file, index }));
            for Place { file, index } in written.filter(|&place| !registers.is_reserved(place)) {
                let fixed = Constraint::Fixed(index as u8);
                let is_result = file == RegFile::R
                    && function.results(&call).iter().any(|result| result.constraint == fixed);
                if !is_result {
                    let clobbered = function.values.push(Type::Reg(file));
                    results.push(Operand::from(clobbered).constrained(fixed));
                }
            }
            function.blocks[block].insts[at] = function.inst(call.op, &results, &sources, call.pos);
            tally.add(Event::CallClobber, 1);
        }
    }
}
