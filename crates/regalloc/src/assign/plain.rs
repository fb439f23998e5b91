//! The plain allocator of one file: it only tracks which value sits in which register.

use sassafras_ir::{IdVec, Place, Value};
use sassafras_sm::RegFile;

pub(super) struct Plain {
    file: RegFile,
    holders: Vec<Option<Value>>,
    /// Where each value was last put. It is still there if the register's holder says so.
    last_register: IdVec<Value, u32>,
    /// A bit for each register.
    usable: Vec<u64>,
    free: Vec<u64>,
    /// The point at which a hint will next want each register.
    wanted_at: Vec<u32>,
    /// The point until which an instruction that has been issued may still touch each register.
    busy_until: Vec<u32>,
    /// Whether each register's last result was pinned, as the parts of a vector are.
    served_vector: Vec<bool>,
}

fn ones(words: impl Iterator<Item = u64>) -> impl Iterator<Item = u32> {
    (0..).zip(words).flat_map(|(index, word): (u32, u64)| {
        let words = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
        words.take_while(|&rest| rest != 0).map(move |rest| index * 64 + rest.trailing_zeros())
    })
}

impl Plain {
    /// An empty file of the registers below `end` that are not reserved.
    pub fn new(file: RegFile, end: u32, is_reserved: impl Fn(Place) -> bool) -> Self {
        let mut usable = vec![0; end.div_ceil(64) as usize];
        for index in (0..end).filter(|&index| !is_reserved(Place { file, index })) {
            usable[index as usize / 64] |= 1 << (index % 64);
        }
        Self {
            file,
            holders: vec![None; end as usize],
            last_register: IdVec::default(),
            free: usable.clone(),
            usable,
            wanted_at: vec![0; end as usize],
            busy_until: vec![0; end as usize],
            served_vector: vec![false; end as usize],
        }
    }

    pub fn file(&self) -> RegFile {
        self.file
    }

    pub fn place(&self, index: u32) -> Place {
        Place { file: self.file, index }
    }

    pub fn end(&self) -> u32 {
        self.holders.len() as u32
    }

    pub fn is_usable(&self, register: u32) -> bool {
        register < self.end() && self.usable[register as usize / 64] >> (register % 64) & 1 == 1
    }

    pub fn is_free(&self, register: u32) -> bool {
        register < self.end() && self.free[register as usize / 64] >> (register % 64) & 1 == 1
    }

    pub fn usable_registers(&self) -> impl Iterator<Item = u32> {
        ones(self.usable.iter().copied())
    }

    pub fn free_registers(&self) -> impl Iterator<Item = u32> {
        ones(self.free.iter().copied())
    }

    pub fn free_count(&self) -> u32 {
        self.free.iter().map(|word| word.count_ones()).sum()
    }

    pub fn holder(&self, register: u32) -> Option<Value> {
        self.holders[register as usize]
    }

    /// The register that the value is in now.
    pub fn find(&self, value: Value) -> Option<u32> {
        let register = *self.last_register.get(value)?;
        (self.holders.get(register as usize) == Some(&Some(value))).then_some(register)
    }

    /// The register of a live value.
    pub fn register(&self, value: Value) -> u32 {
        self.find(value).expect("a live value has a register")
    }

    pub fn put(&mut self, value: Value, register: u32) {
        assert!(self.is_free(register), "{} is given out twice", self.place(register));
        self.free[register as usize / 64] ^= 1 << (register % 64);
        self.holders[register as usize] = Some(value);
        self.last_register.grow_to(value, 0);
        self.last_register[value] = register;
    }

    /// Frees the value's register, if it has one.
    pub fn release(&mut self, value: Value) {
        if let Some(register) = self.find(value) {
            self.free[register as usize / 64] |= 1 << (register % 64);
            self.holders[register as usize] = None;
        }
    }

    pub fn clear(&mut self) {
        let taken = self.usable.iter().zip(&self.free).map(|(usable, free)| usable & !free);
        ones(taken).for_each(|register| self.holders[register as usize] = None);
        self.free.copy_from_slice(&self.usable);
    }

    pub fn want(&mut self, register: u32, point: u32) {
        self.wanted_at[register as usize] = point;
    }

    pub fn keep_busy(&mut self, register: u32, until: u32) {
        // A reserved register may lie past the end.
        self.busy_until.get_mut(register as usize).into_iter().for_each(|point| *point = until);
    }

    pub fn busy_until(&self, register: u32) -> u32 {
        self.busy_until[register as usize]
    }

    pub fn note_result(&mut self, register: u32, is_in_vector: bool) {
        self.served_vector[register as usize] = is_in_vector;
    }

    pub fn served_vector(&self, register: u32) -> bool {
        self.served_vector[register as usize]
    }

    pub fn wanted_at(&self, register: u32) -> u32 {
        self.wanted_at[register as usize]
    }
}
