//! Gives each variable its home.
//!
//! A variable of one invocation is split into scalars, unless it is indexed at run time. Then it goes
//! to a constant table if it only ever holds one constant, and else to local memory. Vectors, matrices,
//! inputs and outputs are always split, and an index selects among their scalars.

use std::ops::Range;

use rustc_hash::FxHashMap;
use sassafras_ir::{Access, Sharing, Source, Space, Type, limits};
use spirv::{Decoration, StorageClass};

use super::{Address, MAX_ALIGN_LOG2, Pointer, Selection, Target, Texel};
use crate::Stage;
use crate::emit::{ZERO, calc, defined};
use crate::error::{MAX_SCALARS, Result, ensure, invalid, too_large, unsupported};
use crate::module::{Inst, Stored};
use crate::translator::Translator;
use crate::types::{Kind, Leaf, Packing, TypeId};
use crate::values::Def;

#[derive(Default)]
pub struct Variables {
    pub split: Vec<Split>,
    pub texels: Vec<Texel>,
    /// Where each global variable that the entry point uses is declared.
    pub used: Vec<u32>,
    /// The place in memory of a variable, or of a constant's table, by id. All calls share it.
    placed: FxHashMap<u32, Access>,
    /// The one place of all `Workgroup` blocks.
    shared_blocks: Option<Access>,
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
            done.and_then(|()| self.emit.check()).map_err(|problem| inst.blame(problem))?;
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
        let is_huge = (MAX_SCALARS + 1..u32::MAX).contains(&data.scalars);
        if is_small || !(is_huge || self.module.outline.is_indexed(variable.id)) {
            return self.split_variable(variable);
        }
        self.values.set(variable.id, Def::Variable(variable.at))?;
        self.initialize(variable)
    }

    fn initialize(&mut self, variable: Declaration) -> Result<()> {
        let Some(initializer) = variable.initializer else { return Ok(()) };
        let (pointer, value) = (self.pointer(variable.id)?, self.value(initializer)?);
        self.store_value(pointer, value, Default::default())
    }

    fn split_variable(&mut self, variable: Declaration) -> Result<()> {
        let Declaration { id, ty, pointee, class, .. } = variable;
        let leaves = self.types.leaves(pointee)?.iter().map(|leaf| leaf.ir());
        self.budget.spend(leaves.len())?;
        let first_slot = match class {
            StorageClass::Input => 0,
            // The next stage may read an output that this invocation did not write.
            StorageClass::Output => {
                self.slots.allocate(leaves.map(|ty| (ty, Source::Const(ty, 0))))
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
        self.define_pointer(id, ty, Pointer { pointee, target: Target::Scalars(selection) })?;
        self.initialize(variable)
    }

    /// The slots of the variable that `root` points into, unless this loop has asked for them before.
    pub fn claim_slots(&mut self, root: u32, join: usize) -> Range<u32> {
        let Def::Pointer(_, index) = self.values.def(root) else { return 0..0 };
        let Target::Scalars(selection) = self.values.pointers[index as usize].target else {
            return 0..0;
        };
        let split = &mut self.variables.split[selection.variable as usize];
        if split.claimed_by.replace(join) == Some(join) || split.class == StorageClass::Input {
            return 0..0;
        }
        split.first_slot..split.first_slot + self.types[split.ty].scalars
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
        if let Some(&access) = self.variables.placed.get(&variable.id) {
            return Ok(access);
        }
        let table = match self.module.outline.stored(variable.id) {
            Stored::Constant(constant) => self.place_table(variable, constant)?,
            _ => None,
        };
        let bytes = self.types[variable.pointee].bytes;
        let access = table.map_or_else(|| self.allocate(Space::Local, variable.id, bytes), Ok)?;
        self.variables.placed.insert(variable.id, access);
        Ok(access)
    }

    /// Gives `None` if the bank of tables is full.
    fn place_table(&mut self, variable: Declaration, constant: u32) -> Result<Option<Access>> {
        let value = self.value(constant)?;
        self.expect_alike(value.ty, variable.pointee)?;
        if let Some(&access) = self.variables.placed.get(&constant) {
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
        self.variables.placed.insert(constant, access);
        Ok(Some(access))
    }

    fn allocate(&mut self, space: Space, id: u32, bytes: u32) -> Result<Access> {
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

    fn is_shared_block(&self, variable: Declaration) -> bool {
        variable.class == StorageClass::Workgroup
            && self.module.annotations.has(self.types[variable.pointee].id, Decoration::Block)
    }

    /// Whether shared memory is laid out by decorations.
    pub(super) fn has_shared_blocks(&self) -> bool {
        self.variables.shared_blocks.is_some()
    }

    fn place_shared(&mut self, variable: Declaration) -> Result<Address> {
        self.require_stage(Stage::Compute)?;
        if !self.is_shared_block(variable) {
            let access = match self.variables.placed.get(&variable.id) {
                Some(&access) => access,
                None => {
                    self.allocate(Space::Shared, variable.id, self.types[variable.pointee].bytes)?
                }
            };
            self.variables.placed.insert(variable.id, access);
            let is_volatile = self.module.annotations.has(variable.id, Decoration::Volatile);
            let access = if is_volatile { access.with_sharing(Sharing::Volatile) } else { access };
            return Ok(Address::new(access, ZERO, Packing::Natural));
        }
        // Blocks have a declared layout, and all lie over each other.
        let access = match self.variables.shared_blocks {
            Some(access) => access,
            None => {
                let mut bytes = 0;
                self.for_each_global(|this, other| {
                    if this.is_shared_block(other) {
                        bytes = this
                            .types
                            .extent(other.pointee, Packing::DECLARED, &mut this.budget)?
                            .0
                            .max(bytes);
                    }
                    Ok(())
                })?;
                self.allocate(Space::Shared, variable.id, bytes)?
            }
        };
        self.variables.shared_blocks = Some(access);
        Ok(Address::new(access, ZERO, Packing::DECLARED))
    }

    /// Makes the workgroup's threads share the work of zeroing a variable.
    fn zero_shared(&mut self, variable: Declaration) -> Result<()> {
        let access = self.place_shared(variable)?.access.with_align_log2(2);
        let region = &self.shader().shared.variables;
        let own = region.get(usize::from(access.alias_set).wrapping_sub(1));
        let bytes = own.ok_or_else(|| invalid!("it has no place"))?.bytes;
        let step = self.shader().stage.threads().unwrap_or(1).saturating_mul(4);
        let thread = self.local_index();
        let first = calc!(self.emit, IMul(thread, 4));
        let (header, offset) = self.emit.jump_to_new(&[first]);
        let is_inside = calc!(self.emit, ULt({ offset[0] }, bytes));
        let [body, after] = self.emit.fork(is_inside);
        self.emit.builder.switch_to(body);
        self.emit.builder.store(access, offset[0], &[Source::Const(Type::U32, 0)]);
        let next = calc!(self.emit, IAdd({ offset[0] }, step));
        self.emit.builder.jump(header, &[next]);
        self.emit.builder.switch_to(after);
        Ok(())
    }
}
