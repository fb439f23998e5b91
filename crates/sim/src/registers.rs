//! The register files of a warp.
//!
//! Every register is a [`Row`]. A uniform register has one copy in hardware, so its row holds what each
//! lane last put there, and a lane may read it only while that is what the hardware's copy holds.

use std::collections::BTreeMap;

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
    /// The lanes whose poison `doubts` describes.
    described: Lanes,
    doubts: Option<Box<Doubts>>,
}

/// What is undefined in one lane's value.
#[derive(Clone, Copy, Debug)]
pub struct Doubt {
    /// The undefined bits. The others are as the row has them.
    pub bits: u32,
    /// Tells one undefined value from another, or is zero if nothing has yet asked. An exclusive or
    /// is named by that of its inputs' names, so a value that cancels is seen to.
    pub name: u64,
}

impl Doubt {
    pub const NONE: Self = Self { bits: 0, name: 0 };
}

pub type Doubts = [Doubt; LANES];

pub struct Registers {
    files: PerFile<Vec<Register>>,
    fresh_names: fastrand::Rng,
    /// The undefined bits of each named value that also has defined ones.
    partly_defined: BTreeMap<u64, u32>,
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
                Register { row: Row::POISON, overwritten: 0, described: 0, doubts: None };
                count as usize
            ]
        });
        Self { files, fresh_names: fastrand::Rng::with_seed(0), partly_defined: BTreeMap::new() }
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
        let Register { row, overwritten, described, .. } =
            &mut self.files[reg.file][usize::from(reg.index)];
        row.merge(value, lanes);
        *described &= !lanes;
        if reg.file.is_uniform()
            && let Some(writer) = each(lanes).next()
        {
            *overwritten = match lanes {
                Lanes::MAX => 0,
                _ => lanes_where(|lane| row.get(lane) != row.get(writer)),
            };
        }
    }

    /// Doubts about values that are wholly undefined in `poison`, and like no others.
    pub fn new_doubts(&mut self, poison: Lanes) -> Doubts {
        let mut doubts = [Doubt::NONE; LANES];
        for lane in each(poison) {
            doubts[lane] = Doubt { bits: u32::MAX, name: self.fresh_names.u64(1..) };
        }
        doubts
    }

    /// The doubts about `reg`, with a name for each undefined value.
    pub fn doubts(&mut self, reg: Reg) -> Doubts {
        let poison = self.files[reg.file][usize::from(reg.index)].row.poison;
        let mut named = self.new_doubts(poison);
        let Register { described, doubts, .. } = &self.files[reg.file][usize::from(reg.index)];
        if let Some(known) = doubts {
            for lane in each(poison & described) {
                let Doubt { bits, name } = known[lane];
                named[lane] = Doubt { bits, name: if name == 0 { named[lane].name } else { name } };
                if name == 0 && bits != u32::MAX {
                    self.partly_defined.insert(named[lane].name, bits);
                }
            }
        }
        self.set_doubts(reg, &named, poison);
        named
    }

    /// `doubt`, with no more undefined bits than the value of that name had at first.
    pub fn narrowed(&self, doubt: Doubt) -> Doubt {
        Doubt {
            bits: doubt.bits & self.partly_defined.get(&doubt.name).unwrap_or(&u32::MAX),
            ..doubt
        }
    }

    /// The bits of a lane's value that are undefined.
    pub fn undefined_bits(&self, reg: Reg, lane: usize) -> u32 {
        let Register { row, described, doubts, .. } = &self.files[reg.file][usize::from(reg.index)];
        match doubts {
            _ if row.get(lane).is_some() => 0,
            Some(known) if described >> lane & 1 == 1 => known[lane].bits,
            _ => u32::MAX,
        }
    }

    /// Describes what `lanes` of `reg` hold.
    pub fn set_doubts(&mut self, reg: Reg, new: &Doubts, lanes: Lanes) {
        let Register { described, doubts, .. } = &mut self.files[reg.file][usize::from(reg.index)];
        let doubts = doubts.get_or_insert_with(|| Box::new(*new));
        each(lanes).for_each(|lane| doubts[lane] = new[lane]);
        *described |= lanes;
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
