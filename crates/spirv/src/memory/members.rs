//! Takes apart a struct variable that is indexed at run time, so that only its arrays go to memory.

use sassafras_ir::Space;

use super::access::Demands;
use super::{Address, Declaration, Pointer, Target};
use crate::emit::ZERO;
use crate::error::Result;
use crate::limits::BULKY;
use crate::translator::Translator;
use crate::types::{Kind, Packing, TypeId};
use crate::values::Val;

impl Translator<'_> {
    /// Gives a part of the variable a home of its own. `arrays` counts the variable's arrays so far.
    pub(super) fn place_part(
        &mut self,
        variable: Declaration,
        pointee: TypeId,
        arrays: &mut u32,
    ) -> Result<Pointer> {
        self.budget.spend(BULKY)?;
        let target = match self.types[pointee].kind.clone() {
            Kind::Struct(members) => {
                let parts = (0..members.len()).map(|index| {
                    self.place_part(variable, self.types.members(pointee)[index].ty, arrays)
                });
                let parts: Vec<Pointer> = parts.collect::<Result<_>>()?;
                self.values.pointers.extend(parts);
                Target::Members((self.values.pointers.len() - members.len()) as u32)
            }
            Kind::Array(..) => {
                *arrays += 1;
                let access = self.allocate_once(Space::Local, (variable.id, *arrays), pointee)?;
                Target::Memory(Address::new(access, ZERO, Packing::Natural))
            }
            _ => self.split(Declaration { pointee, ..variable })?,
        };
        Ok(Pointer { pointee, target })
    }

    /// Appends the scalars of a struct whose members' pointers start at `first` to the pool.
    pub(super) fn read_members(&mut self, ty: TypeId, first: u32) -> Result<()> {
        for member in (first as usize..).take(self.types.members(ty).len()) {
            self.load_value(self.values.pointers[member], Demands::default())?;
        }
        Ok(())
    }

    pub(super) fn write_members(&mut self, ty: TypeId, first: u32, value: Val) -> Result<()> {
        for index in 0..self.types.members(ty).len() {
            let (member, skipped) = self.types.part(ty, index as u32)?;
            let part = value.part(member, skipped, self.types[member].scalars);
            self.store_value(
                self.values.pointers[first as usize + index],
                part,
                Demands::default(),
            )?;
        }
        Ok(())
    }
}
