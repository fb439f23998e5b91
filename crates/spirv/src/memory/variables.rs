//! Gives each variable its home.
//!
//! A variable of one invocation is split into scalars, unless it is indexed at run time. Then it goes
//! to a constant table if it only ever holds one constant, and else its arrays go to local memory.
//! Vectors, matrices, inputs and outputs are always split, and an index selects among their scalars.

use rustc_hash::FxHashMap;
use sassafras_ir::{Access, Bits, Source, Space, limits};
use spirv::StorageClass;

use super::{Address, MAX_ALIGN_LOG2, Pointer, Selection, Target, Texel};

use crate::emit::{ZERO, defined};
use crate::error::{Result, ensure, too_large, unsupported};
use crate::limits::{BULKY, MAX_SCALARS};
use crate::module::{Inst, Stored};
use crate::translator::Translator;
use crate::types::{Kind, Leaf, NO_VALUE, Packing, TypeId};
use crate::values::Def;

#[derive(Default)]
pub struct Variables {
    pub split: Vec<Split>,
    pub texels: Vec<Texel>,
    /// Where each global variable that the entry point uses is declared.
    pub used: Vec<u32>,
    /// The place in memory of a variable or of a constant's table, by its id and 0; or of an array in a
    /// struct, by the variable's id and the array's number. All calls share it.
    placed: FxHashMap<(u32, u32), Access>,
    /// The one place of all `Workgroup` blocks.
    pub(super) shared_blocks: Option<Access>,
    pub(super) leaves: Vec<Leaf>,
}

/// A variable that is kept as scalars.
#[derive(Clone, Copy)]
pub struct Split {
    pub id: u32,
    pub ty: TypeId,
    pub class: StorageClass,
    /// Its first slot, unless it is an input.
    pub first_slot: u32,
    /// Of an input or an output: where its scalars start in the interface's list.
    pub first_port: u32,
    /// The join of the last loop that gave it phis.
    claimed_by: Option<usize>,
}

/// An `OpVariable`.
#[derive(Clone, Copy)]
pub struct Declaration {
    pub at: u32,
    pub id: u32,
    pub ty: TypeId,
    pub pointee: TypeId,
    pub class: StorageClass,
    pub initializer: Option<u32>,
}

impl Translator<'_> {
    pub fn declaration(&self, inst: &Inst) -> Result<Declaration> {
        let [ty, id, class] = inst.first()?;
        let ty = self.values.ty(ty)?;
        let (own_class, pointee) = self.pointer_type(ty)?;
        ensure!(own_class as u32 == class, "its storage class is not that of its type");
        let initializer = inst.words.get(3).copied();
        Ok(Declaration { at: inst.at, id, ty, pointee, class: own_class, initializer })
    }

    pub fn global_variable(&mut self, inst: &Inst) -> Result<()> {
        let Declaration { id, class, .. } = self.declaration(inst)?;
        ensure!(class != StorageClass::Function, "it is outside any function");
        if self.module.outline.is_used(id) {
            self.variables.used.push(inst.at);
            self.values.set(id, Def::Variable(inst.at))?;
        }
        Ok(())
    }

    /// Visits the global variables that the entry point uses.
    pub fn for_each_global(
        &mut self,
        mut each: impl FnMut(&mut Self, Declaration) -> Result<()>,
    ) -> Result<()> {
        for index in 0..self.variables.used.len() {
            let inst = self.module.binary.inst(self.variables.used[index])?;
            let done = self.declaration(&inst).and_then(|variable| each(self, variable));
            let done = done.and_then(|()| self.emit.check()).and_then(|()| self.check_size());
            done.map_err(|problem| inst.blame(problem))?;
        }
        Ok(())
    }

    /// Makes the global variables, and gives them their first values.
    pub fn start_globals(&mut self) -> Result<()> {
        let mut zeroed = false;
        self.for_each_global(|this, variable| match variable.class {
            StorageClass::Private => this.own_variable(variable),
            StorageClass::Input | StorageClass::Output => this.split_variable(variable),
            StorageClass::Workgroup if variable.initializer.is_some() => {
                zeroed = true;
                this.zero_shared(variable)
            }
            _ => Ok(()),
        })?;
        if zeroed {
            self.emit.builder.barrier();
        }
        Ok(())
    }

    pub fn local_variable(&mut self, inst: &Inst) -> Result<()> {
        let variable = self.declaration(inst)?;
        ensure!(variable.class == StorageClass::Function, "it is inside a function");
        self.own_variable(variable)
    }

    fn own_variable(&mut self, variable: Declaration) -> Result<()> {
        let data = &self.types[variable.pointee];
        let is_small = matches!(data.kind, Kind::Scalar | Kind::Vector(..) | Kind::Matrix(..));
        let is_huge = (MAX_SCALARS + 1..NO_VALUE).contains(&data.scalars);
        if is_small || !(is_huge || self.module.outline.is_indexed(variable.id)) {
            return self.split_variable(variable);
        }
        let is_struct = matches!(data.kind, Kind::Struct(_));
        if is_struct && !matches!(self.module.outline.stored(variable.id), Stored::Constant(_)) {
            let pointer = self.place_part(variable, variable.pointee, &mut 0)?;
            self.define_pointer(variable.id, variable.ty, pointer)?;
        } else {
            self.values.set(variable.id, Def::Variable(variable.at))?;
        }
        self.initialize(variable)
    }

    fn initialize(&mut self, variable: Declaration) -> Result<()> {
        let Some(initializer) = variable.initializer else { return Ok(()) };
        let (pointer, value) = (self.pointer(variable.id)?, self.value(initializer)?);
        self.store_value(pointer, value, Default::default())
    }

    fn split_variable(&mut self, variable: Declaration) -> Result<()> {
        let pointer = Pointer { pointee: variable.pointee, target: self.split(variable)? };
        self.define_pointer(variable.id, variable.ty, pointer)?;
        self.initialize(variable)
    }

    /// Makes the slots or the ports of a variable.
    pub(super) fn split(&mut self, variable: Declaration) -> Result<Target> {
        let Declaration { id, pointee, class, .. } = variable;
        let leaves = self.types.leaves(pointee)?.iter().map(|leaf| leaf.ir());
        self.budget.spend(leaves.len())?;
        let first_slot = match class {
            StorageClass::Input => 0,
            // The next stage may read an output that this invocation did not write.
            StorageClass::Output => {
                self.slots.allocate(leaves.map(|ty| (ty, Source::Const(ty, Bits(0)))))
            }
            _ => self.slots.allocate(leaves.map(|ty| (ty, Source::Undef(ty)))),
        };
        let first_port = match class {
            StorageClass::Input | StorageClass::Output => {
                self.declare_ports(variable, first_slot)?
            }
            _ => 0,
        };
        let selection =
            Selection { variable: self.variables.split.len() as u32, first: 0, index: None };
        self.variables.split.push(Split {
            id,
            ty: pointee,
            class,
            first_slot,
            first_port,
            claimed_by: None,
        });
        Ok(Target::Scalars(selection))
    }

    /// Appends the slots of the variable that the pointer at this position points into, unless this
    /// loop has asked for them before.
    pub fn claim_slots(&mut self, pointer: u32, join: usize, slots: &mut Vec<u32>) -> Result<()> {
        let Pointer { pointee, target } = self.values.pointers[pointer as usize];
        match target {
            Target::Members(first) => {
                let count = self.types.members(pointee).len();
                self.budget.spend(count)?;
                (first..)
                    .take(count)
                    .try_for_each(|member| self.claim_slots(member, join, slots))?;
            }
            Target::Scalars(selection) => {
                let split = &mut self.variables.split[selection.variable as usize];
                if split.claimed_by.replace(join) != Some(join)
                    && split.class != StorageClass::Input
                {
                    let count = self.types[split.ty].scalars as usize;
                    self.budget.spend(BULKY * count)?;
                    slots.extend((split.first_slot..).take(count));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The pointer to a variable that is not split, which gets its place if it has none.
    pub(super) fn place_variable(&mut self, at: u32) -> Result<(TypeId, Pointer)> {
        let variable = self.declaration(&self.module.binary.inst(at)?)?;
        let target = match variable.class {
            StorageClass::Function | StorageClass::Private => {
                Target::Memory(Address::new(self.place_array(variable)?, ZERO, Packing::Natural))
            }
            StorageClass::Workgroup => Target::Memory(self.place_shared(variable)?),
            StorageClass::PushConstant => Target::PushConstants,
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                Target::Descriptor { resource: self.root.resource_of(variable.id)?, index: ZERO }
            }
            class => return Err(unsupported!("the storage class {class:?} is not supported here")),
        };
        let pointer = Pointer { pointee: variable.pointee, target };
        self.define_pointer(variable.id, variable.ty, pointer).map(|()| (variable.ty, pointer))
    }

    pub fn variable_name(&self, id: u32) -> String {
        self.module
            .annotations
            .short_name(id)
            .map_or_else(|| format!("v{id}"), |name| name.to_string())
    }

    fn place_array(&mut self, variable: Declaration) -> Result<Access> {
        if let Some(&access) = self.variables.placed.get(&(variable.id, 0)) {
            return Ok(access);
        }
        let table = match self.module.outline.stored(variable.id) {
            Stored::Constant(constant) => self.place_table(variable, constant)?,
            _ => None,
        };
        let bytes = self.types[variable.pointee].bytes;
        let access = table.map_or_else(|| self.allocate(Space::Local, variable.id, bytes), Ok)?;
        self.variables.placed.insert((variable.id, 0), access);
        Ok(access)
    }

    /// Gives `None` if the bank of tables is full.
    fn place_table(&mut self, variable: Declaration, constant: u32) -> Result<Option<Access>> {
        let value = self.value(constant)?;
        self.expect_alike(value.ty, variable.pointee)?;
        if let Some(&access) = self.variables.placed.get(&(constant, 0)) {
            return Ok(Some(access));
        }
        let bytes = self.types[variable.pointee].bytes;
        if bytes == 0
            || self.shader().constants.bytes().next_multiple_of(16) + bytes > limits::MAX_BANK_BYTES
        {
            return Ok(None);
        }
        let (mut leaves, mut words) = (Vec::new(), vec![0; bytes.div_ceil(4) as usize]);
        self.types.lay_out(variable.pointee, Packing::Natural, 0, &mut leaves, &mut self.budget)?;
        for (leaf, &scalar) in leaves.iter().zip(&self.values[value]) {
            let (at, bits) = (leaf.offset as usize / 4, defined(scalar).constant().unwrap_or(0));
            words[at] |= (bits as u32) << (leaf.offset % 4 * 8);
            if leaf.scalar.bytes() == 8 {
                words[at + 1] = (bits >> 32) as u32;
            }
        }
        let name = self.variable_name(variable.id);
        let offset = self.shader().add_constants(name, &words, None);
        let access = self.newest_variable(Space::Constant, offset);
        self.variables.placed.insert((constant, 0), access);
        Ok(Some(access))
    }

    pub(super) fn allocate_once(
        &mut self,
        space: Space,
        key: (u32, u32),
        ty: TypeId,
    ) -> Result<Access> {
        if let Some(&access) = self.variables.placed.get(&key) {
            return Ok(access);
        }
        let access = self.allocate(space, key.0, self.types[ty].bytes)?;
        self.variables.placed.insert(key, access);
        Ok(access)
    }

    pub(super) fn allocate(&mut self, space: Space, id: u32, bytes: u32) -> Result<Access> {
        let (name, shader) = (self.variable_name(id), self.shader());
        let (region, limit, kind) = match space {
            Space::Shared => (&mut shader.shared, limits::MAX_SHARED_BYTES, "shared"),
            _ => (&mut shader.local, limits::MAX_LOCAL_BYTES, "local"),
        };
        let bytes = bytes.max(1).checked_next_multiple_of(4).unwrap_or(u32::MAX);
        let offset = region.add(&name, bytes, None);
        if region.bytes() > limit {
            return Err(too_large!(
                "`{name}` ends past the limit of {limit} bytes of {kind} memory"
            ));
        }
        Ok(self.newest_variable(space, offset))
    }

    fn newest_variable(&mut self, space: Space, offset: u32) -> Access {
        let count = self.shader().region(space).map_or(0, |region| region.variables.len());
        Access::new(space, offset as i32)
            .with_align_log2(MAX_ALIGN_LOG2)
            .with_alias_set(count as u16)
    }
}
