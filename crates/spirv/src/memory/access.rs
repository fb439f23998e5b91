//! Loads, stores and copies, whatever their pointers point into.

use sassafras_ir::{Bits, Sharing, Source, Space};
use spirv::{MemoryAccess, StorageClass};

use super::variables::Split;
use super::{Pointer, Selection, Target};
use crate::emit::calc;
use crate::error::{Result, ensure};
use crate::interface::Interpolant;
use crate::module::Inst;
use crate::slots::Held;
use crate::translator::Translator;
use crate::values::{Def, Operation, Val};

/// What the memory operands of one access say.
#[derive(Clone, Copy, Default)]
pub struct Demands {
    /// The pointer is a multiple of this, if it is not 0.
    pub alignment: u32,
    pub sharing: Sharing,
    /// It is atomic, so it is ordered even in shared memory.
    pub atomic: bool,
}

impl Demands {
    /// Reads one set of memory operands, and gives the words after it.
    fn read(words: &[u32]) -> (Self, &[u32]) {
        let Some((&mask, rest)) = words.split_first() else { return (Self::default(), words) };
        let mask = MemoryAccess::from_bits_truncate(mask);
        let scoped = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
        let alignment = rest.first().copied().filter(|_| mask.contains(MemoryAccess::ALIGNED));
        let sharing = if mask.contains(MemoryAccess::VOLATILE) {
            Sharing::Volatile
        } else if mask.intersects(scoped) {
            Sharing::Coherent
        } else {
            Sharing::Private
        };
        let taken = (mask & (scoped | MemoryAccess::ALIGNED)).bits().count_ones() as usize;
        let demands = Self { alignment: alignment.unwrap_or(0), sharing, atomic: false };
        (demands, rest.get(taken..).unwrap_or_default())
    }
}

impl Translator<'_> {
    pub fn load(&mut self, operation: Operation) -> Result<()> {
        let pointer = self.pointer(operation.arg(0)?)?;
        let value = self.load_value(pointer, Demands::read(operation.skip(1).args).0)?;
        self.name_value(operation.id, value);
        self.alias(operation, value)
    }

    pub fn store(&mut self, inst: &Inst) -> Result<()> {
        let [pointer, value] = inst.first()?;
        if self.is_table_store(pointer) {
            return Ok(());
        }
        let (pointer, value) = (self.pointer(pointer)?, self.value(value)?);
        self.store_value(pointer, value, Demands::read(inst.rest(2)).0)
    }

    /// Whether the pointer is to a variable whose one constant is already in its table.
    fn is_table_store(&self, pointer: u32) -> bool {
        let Def::Pointer(_, index) = self.values.def(pointer) else { return false };
        let target = self.values.pointers[index as usize].target;
        matches!(target, Target::Memory(address) if address.access.space == Space::Constant)
    }

    pub fn copy_memory(&mut self, inst: &Inst) -> Result<()> {
        let [target, source] = inst.first()?;
        let (target, source) = (self.pointer(target)?, self.pointer(source)?);
        let (storing, rest) = Demands::read(inst.rest(2));
        let loading = if rest.is_empty() { storing } else { Demands::read(rest).0 };
        let value = self.load_value(source, loading)?;
        self.store_value(target, value, storing)
    }

    /// Gives a value whose scalars have the right types.
    pub fn load_value(&mut self, pointer: Pointer, demands: Demands) -> Result<Val> {
        let count = self.types.leaves(pointer.pointee)?.len() as u32;
        self.budget.spend(1 + count as usize)?;
        let start = self.values.scalars.len();
        match pointer.target {
            Target::Scalars(selection) => {
                self.read_scalars(selection, count, Interpolant::AsDeclared)?
            }
            Target::Members(first) => self.read_members(pointer.pointee, first)?,
            Target::Descriptor { resource, index } if self.holds_handles(resource) => {
                for element in 0..count {
                    let index = calc!(self.emit, IAdd(index, element));
                    let handle = self.handle(resource, index)?;
                    self.values.scalars.push(handle);
                }
            }
            _ => {
                let address = self.address(pointer)?;
                self.read_memory(address, pointer.pointee, demands)?;
            }
        }
        self.seal(start, pointer.pointee)
    }

    pub fn store_value(&mut self, pointer: Pointer, value: Val, demands: Demands) -> Result<()> {
        self.expect_alike(value.ty, pointer.pointee)?;
        self.budget.spend(1 + value.len() + std::mem::take(&mut self.emit.unpaid))?;
        if let Target::Scalars(selection) = pointer.target {
            return self.write_scalars(selection, value);
        } else if let Target::Members(first) = pointer.target {
            return self.write_members(pointer.pointee, first, value);
        }
        let address = self.address(pointer)?;
        if address.access.space == Space::Constant {
            return Ok(());
        }
        ensure!(!address.access.space.is_read_only(), "it writes to memory that is read only");
        self.write_memory(address, pointer.pointee, value, demands)
    }

    /// Each place where the selected `count` scalars may start, with the index that leads there.
    fn candidates(&mut self, selection: Selection, count: u32) -> Result<Vec<(u32, u32)>> {
        let leaves = self.types.leaves(self.variables.split[selection.variable as usize].ty)?;
        let stride = selection.index.map_or(1, |(_, stride)| stride.max(1));
        let part = |first: u32| leaves.get(first as usize..(first + count) as usize);
        let starts = (selection.first..leaves.len() as u32).step_by(stride as usize);
        self.budget.spend(starts.len() * count as usize)?;
        Ok(starts.zip(0..).filter(|&(first, _)| part(first) == part(selection.first)).collect())
    }

    /// Appends the selected scalars to the pool.
    pub fn read_scalars(
        &mut self,
        selection: Selection,
        count: u32,
        at: Interpolant,
    ) -> Result<()> {
        let split = self.variables.split[selection.variable as usize];
        let start = self.values.scalars.len();
        self.read_run(split, selection.first, count, at)?;
        let Some((index, _)) = selection.index else { return Ok(()) };
        for (first, number) in self.candidates(selection, count)?.into_iter().skip(1) {
            self.read_run(split, first, count, at)?;
            let is_chosen = calc!(self.emit, IEq(index, number));
            let (chosen, others) = self.values.scalars[start..].split_at_mut(count as usize);
            for (chosen, &other) in chosen.iter_mut().zip(&*others) {
                *chosen = calc!(self.emit, Select(is_chosen, other, { *chosen }));
            }
            self.values.scalars.truncate(start + count as usize);
            self.check_size()?;
        }
        Ok(())
    }

    fn read_run(&mut self, split: Split, first: u32, count: u32, at: Interpolant) -> Result<()> {
        if split.class == StorageClass::Input {
            return self.read_inputs(split.first_port + first, count, at);
        }
        for slot in (split.first_slot + first..).take(count as usize) {
            self.values.scalars.push(self.slots.read(slot, &mut self.emit.builder));
        }
        Ok(())
    }

    fn write_scalars(&mut self, selection: Selection, value: Val) -> Result<()> {
        let split = self.variables.split[selection.variable as usize];
        ensure!(split.class != StorageClass::Input, "it writes to an input");
        self.name_value(split.id, value);
        let Some((index, _)) = selection.index else {
            self.write_run(split, selection.first, value, true.into());
            return Ok(());
        };
        for (first, number) in self.candidates(selection, value.len() as u32)? {
            let is_chosen = calc!(self.emit, IEq(index, number));
            self.write_run(split, first, value, is_chosen);
            self.check_size()?;
        }
        Ok(())
    }

    fn write_run(&mut self, split: Split, first: u32, value: Val, condition: Source) {
        if split.class == StorageClass::Output {
            self.interface.note_written(split.first_port + first, value.len());
        }
        for (slot, &new) in (split.first_slot + first..).zip(&self.values[value]) {
            let new = match condition {
                Source::Const(_, Bits(1)) => new,
                _ => {
                    let old = self.slots.read(slot, &mut self.emit.builder);
                    calc!(self.emit, Select(condition, new, old))
                }
            };
            self.slots.write(slot, Held::Source(new));
        }
    }
}
