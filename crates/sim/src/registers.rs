//! The register files of a warp.
//!
//! Every register is a [`Row`]. A uniform register has one copy in hardware, so its row holds what each
//! lane last put there, and a lane may read it only while that is what the hardware's copy holds.

use sassafras_isa::Reg;
use sassafras_sm::{PerFile, RESERVED_GPRS, RegFile, Sm};

use crate::FaultKind;
use crate::fault::{Checked, fail};
use crate::row::{LANES, Lanes, Row, each, lanes_where};

#[derive(Clone)]
struct Register {
    row: Row,
    /// The lanes whose value other lanes have since replaced. Empty unless the register is uniform.
    overwritten: Lanes,
    /// The lanes whose poison has a name in `names`.
    named: Lanes,
    names: Vec<Name>,
}

/// Tells one undefined value from another. The name of an exclusive or is that of its inputs'
/// names, and zero names a defined value, so a swap by three of them moves poison without spreading it.
pub type Name = u64;

pub struct Registers {
    files: PerFile<Vec<Register>>,
    fresh_names: fastrand::Rng,
}

impl Registers {
    /// Registers that are all poison, with `gprs` general ones declared.
    pub fn new(sm: Sm, gprs: u32) -> Self {
        let files = PerFile::from_fn(|file| {
            let count = match file {
                RegFile::R => gprs.saturating_sub(RESERVED_GPRS),
                _ => sm.registers(file),
            };
            vec![
                Register { row: Row::POISON, overwritten: 0, named: 0, names: Vec::new() };
                count as usize
            ]
        });
        Self { files, fresh_names: fastrand::Rng::with_seed(0) }
    }

    /// Faults unless `first` can start an operand of `width` registers.
    pub fn check_operand(&self, first: Reg, width: usize, lanes: Lanes) -> Checked {
        let (index, usable) = (usize::from(first.index), self.files[first.file].len());
        let flaw = if index + width > usable {
            format!("goes past the {usable} registers that the program may use")
        } else if index & (width.next_power_of_two() - 1) != 0 {
            format!("is misaligned for {width} registers")
        } else {
            return Ok(());
        };
        fail(FaultKind::Illegal, lanes, format!("the operand at {first} {flaw}"))
    }

    pub fn read(&self, reg: Reg, lanes: Lanes) -> Checked<&Row> {
        let Register { row, overwritten, .. } = &self.files[reg.file][usize::from(reg.index)];
        match overwritten & lanes & !row.poison {
            0 => Ok(row),
            behind => {
                let message = format!("{reg} is read after other lanes changed it");
                fail(FaultKind::Divergence, behind, message)
            }
        }
    }

    pub fn write(&mut self, reg: Reg, value: &Row, lanes: Lanes) {
        let Register { row, overwritten, named, .. } =
            &mut self.files[reg.file][usize::from(reg.index)];
        row.merge(value, lanes);
        *named &= !lanes;
        if reg.file.is_uniform()
            && let Some(writer) = each(lanes).next()
        {
            *overwritten = match lanes {
                Lanes::MAX => 0,
                _ => lanes_where(|lane| row.get(lane) != row.get(writer)),
            };
        }
    }

    /// The name of what each lane of `reg` holds.
    pub fn names(&mut self, reg: Reg) -> [Name; LANES] {
        let Register { row, named, names, .. } = &mut self.files[reg.file][usize::from(reg.index)];
        names.resize(LANES, 0);
        for lane in each(row.poison & !*named) {
            names[lane] = self.fresh_names.u64(1..);
        }
        *named |= row.poison;
        std::array::from_fn(|lane| if row.get(lane).is_none() { names[lane] } else { 0 })
    }

    /// Names what `lanes` have just written to `reg`.
    pub fn set_names(&mut self, reg: Reg, new: &[Name; LANES], lanes: Lanes) {
        let Register { named, names, .. } = &mut self.files[reg.file][usize::from(reg.index)];
        names.resize(LANES, 0);
        each(lanes).for_each(|lane| names[lane] = new[lane]);
        *named |= lanes;
    }

    /// The lanes that `lanes` expect at a convergence barrier.
    pub fn barrier_members(&self, barrier: u8, lanes: Lanes) -> Lanes {
        let row = &self.files[RegFile::B][usize::from(barrier)].row;
        each(lanes).fold(0, |members, lane| members | row.values[lane])
    }

    /// Takes `leaving` out of a convergence barrier, as all its members see it.
    pub fn leave_barrier(&mut self, barrier: u8, leaving: Lanes) {
        let members = self.barrier_members(barrier, leaving);
        let row = &mut self.files[RegFile::B][usize::from(barrier)].row;
        for lane in each(members & !leaving) {
            row.values[lane] &= !leaving;
        }
        for lane in each(leaving) {
            row.values[lane] = 0;
        }
    }
}
