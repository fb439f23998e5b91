//! The registers of a warp, with the temporaries and immediates of its instructions, in one array.
//!
//! Every register is a [`Row`]. A uniform register has one copy in hardware, so its row holds what each
//! lane last put there, and a lane may read it only while that is what the hardware's copy holds.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Index, IndexMut, Range};

use sassafras_isa::Reg;
use sassafras_sm::{PerFile, RESERVED_GPRS, RegFile, Sm};

use crate::fault::{Checked, fail};
use crate::row::{LANES, Lanes, Row, each, lanes_where, mask};
use crate::{FaultKind, Mode};

/// More than any instruction has.
const TEMPORARIES: u32 = 24;

/// The place of a row: a temporary, a register or a constant, in that order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value(u32);

impl Value {
    /// One that lasts until its instruction ends.
    pub fn temporary(number: u32) -> Self {
        assert!(number < TEMPORARIES, "an instruction has too many temporaries");
        Self(number)
    }

    #[inline(always)]
    pub fn is_temporary(self) -> bool {
        self.0 < TEMPORARIES
    }
}

/// Where the rows of a kernel's warps are.
#[derive(Debug)]
pub struct Layout {
    files: PerFile<Range<u32>>,
    first_constant: u32,
    constants: Vec<u32>,
    known: HashMap<u32, Value>,
}

impl Layout {
    /// For code that declares `gprs` general registers.
    pub fn new(sm: Sm, gprs: u32) -> Self {
        let mut end = TEMPORARIES;
        let files = PerFile::from_fn(|file| {
            let start = end;
            end += match file {
                RegFile::R => gprs.saturating_sub(RESERVED_GPRS),
                RegFile::Mem => 0,
                _ => sm.registers(file),
            };
            start..end
        });
        Self { files, first_constant: end, constants: Vec::new(), known: HashMap::new() }
    }

    /// The size of a warp's rows.
    pub fn bytes(&self) -> u64 {
        (u64::from(self.first_constant) + self.constants.len() as u64) * size_of::<Row>() as u64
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

    /// The place of a register that has passed [`Self::check_operand`].
    pub fn register(&self, reg: Reg) -> Value {
        Value(self.files[reg.file].start + u32::from(reg.index))
    }

    /// The place of a row that has `bits` in every lane.
    pub fn constant(&mut self, bits: u32) -> Value {
        *self.known.entry(bits).or_insert_with(|| {
            self.constants.push(bits);
            Value(self.first_constant + self.constants.len() as u32 - 1)
        })
    }

    /// The inverse of [`Self::constant`].
    pub fn bits_of(&self, value: Value) -> Option<u32> {
        Some(self.constants[value.0.checked_sub(self.first_constant)? as usize])
    }
}

/// What strict mode knows of a row beyond its contents.
#[derive(Clone, Default)]
struct Notes {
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
    rows: Vec<Row>,
    /// One for each row that is no constant. Empty in fast mode.
    notes: Vec<Notes>,
    has_doubted_temporaries: bool,
    fresh_names: fastrand::Rng,
    /// The undefined bits of each named value that also has defined ones.
    partly_defined: BTreeMap<u64, u32>,
}

impl Index<Value> for Registers {
    type Output = Row;

    #[inline(always)]
    fn index(&self, value: Value) -> &Row {
        &self.rows[value.0 as usize]
    }
}

impl IndexMut<Value> for Registers {
    #[inline(always)]
    fn index_mut(&mut self, value: Value) -> &mut Row {
        &mut self.rows[value.0 as usize]
    }
}

impl Registers {
    pub fn new(layout: &Layout, mode: Mode) -> Self {
        let variables = layout.first_constant as usize;
        let constants = layout.constants.iter().map(|&bits| Row::splat(bits));
        Self {
            rows: std::iter::repeat_n(Row::ZERO, variables).chain(constants).collect(),
            notes: vec![Notes::default(); if mode == Mode::Strict { variables } else { 0 }],
            has_doubted_temporaries: false,
            fresh_names: fastrand::Rng::with_seed(0),
            partly_defined: BTreeMap::new(),
        }
    }

    /// Makes every register poison. Fast mode leaves what the last warp did, as hardware does.
    pub fn reset(&mut self) {
        for (row, notes) in self.rows.iter_mut().zip(&mut self.notes) {
            (*row, notes.overwritten, notes.described) = (Row::POISON, 0, 0);
        }
        self.partly_defined.clear();
    }

    /// Faults if the one copy of `reg`, which is at `value`, is not what `lanes` left there.
    pub fn require_current(&self, reg: Reg, value: Value, lanes: Lanes) -> Checked {
        match self.notes[value.0 as usize].overwritten & lanes & !self[value].poison {
            0 => Ok(()),
            behind => {
                let message = format!("{reg} is read after other lanes changed it");
                fail(FaultKind::Divergence, behind, message)
            }
        }
    }

    /// Leaves an operation's rows in its outputs. A register takes only `lanes`.
    #[inline(always)]
    pub fn store(&mut self, outputs: &[Value], rows: &[Row], lanes: Lanes) {
        for (&output, row) in outputs.iter().zip(rows) {
            self[output].merge(row, lanes | mask(output.is_temporary()));
        }
    }

    /// A write in strict mode.
    #[inline(always)]
    pub fn write(&mut self, target: Value, is_uniform: bool, new: &Row, lanes: Lanes) {
        let (row, notes) = (&mut self.rows[target.0 as usize], &mut self.notes[target.0 as usize]);
        row.merge(new, lanes);
        notes.described &= !lanes;
        if is_uniform && let Some(writer) = each(lanes).next() {
            notes.overwritten = match lanes {
                Lanes::MAX => 0,
                _ => lanes_where(|lane| row.get(lane) != row.get(writer)),
            };
        }
    }

    /// The doubts about `value`, with a name for each lane's undefined bits.
    pub fn doubts(&mut self, value: Value) -> Doubts {
        let (poison, mut named) = (self[value].poison, [Doubt::NONE; LANES]);
        for lane in each(poison) {
            named[lane] = self.doubt(value, lane);
            if named[lane].name == 0 {
                named[lane].name = self.fresh_names.u64(1..);
                if named[lane].bits != u32::MAX {
                    self.partly_defined.insert(named[lane].name, named[lane].bits);
                }
            }
        }
        self.set_doubts(value, &named, poison);
        named
    }

    /// What is known to be undefined in one lane.
    pub fn doubt(&self, value: Value, lane: usize) -> Doubt {
        if self[value].get(lane).is_some() {
            return Doubt::NONE;
        }
        match &self.notes[value.0 as usize] {
            Notes { described, doubts: Some(known), .. } if described >> lane & 1 == 1 => {
                known[lane]
            }
            _ => Doubt { bits: u32::MAX, name: 0 },
        }
    }

    /// The undefined bits of each lane.
    #[inline(never)]
    pub fn undefined_bits(&self, value: Value) -> Row {
        let mut bits = Row::ZERO;
        each(self[value].poison).for_each(|lane| bits.values[lane] = self.doubt(value, lane).bits);
        bits
    }

    /// `doubt`, with no more undefined bits than the value of that name had at first.
    pub fn narrowed(&self, doubt: Doubt) -> Doubt {
        Doubt {
            bits: doubt.bits & self.partly_defined.get(&doubt.name).unwrap_or(&u32::MAX),
            ..doubt
        }
    }

    /// Describes what `lanes` of `value` hold.
    pub fn set_doubts(&mut self, value: Value, new: &Doubts, lanes: Lanes) {
        if lanes == 0 {
            return;
        }
        let Notes { described, doubts, .. } = &mut self.notes[value.0 as usize];
        let doubts = doubts.get_or_insert_with(|| Box::new(*new));
        each(lanes).for_each(|lane| doubts[lane] = new[lane]);
        *described |= lanes;
        self.has_doubted_temporaries |= value.is_temporary();
    }

    /// Makes a temporary poison exactly where it has `doubts`.
    pub fn describe(&mut self, value: Value, doubts: &Doubts) {
        let poison = lanes_where(|lane| doubts[lane].bits != 0);
        self[value].poison = poison;
        self.set_doubts(value, doubts, poison);
    }

    /// Ends an instruction.
    pub fn forget_temporaries(&mut self) {
        if std::mem::take(&mut self.has_doubted_temporaries) {
            self.notes[..TEMPORARIES as usize].iter_mut().for_each(|notes| notes.described = 0);
        }
    }

    /// The lanes that `lanes` expect at a convergence barrier.
    pub fn barrier_members(&self, barrier: Value, lanes: Lanes) -> Lanes {
        let mut named = Row::ZERO;
        named.merge(&self[barrier], lanes);
        named.values.iter().fold(0, |members, named| members | named)
    }

    /// Takes `leaving` out of a convergence barrier, as all its members see it.
    pub fn leave_barrier(&mut self, barrier: Value, leaving: Lanes) {
        let members = self.barrier_members(barrier, leaving);
        let row = &mut self[barrier];
        for lane in each(members & !leaving) {
            row.values[lane] &= !leaving;
        }
        row.merge(&Row::ZERO.poisoned_in(row.poison), leaving);
    }
}
