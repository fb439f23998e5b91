//! The root table, which is the shader's parameters, and the places that a layout reaches from it.

use sassafras_ir::{
    self as ir, Access, Block, Convention, Param, ParamType, Sharing, Source, Space, Type,
    Variable, limits,
};

use super::resources::Bound;
use super::{Address, MAX_ALIGN_LOG2, align_log2};
use crate::emit::{ZERO, calc};
use crate::error::{Result, ensure, invalid, too_large};
use crate::translator::Translator;
use crate::types::Packing;
use crate::values::Vector;
use crate::{DriverValue, Location};

#[derive(Default)]
pub struct Root {
    /// Ordered by the variables' ids.
    pub(super) bound: Vec<Bound>,
    /// How storage images are accessed: as the most demanding of them asks.
    pub image_sharing: Sharing,
    /// The same for a pointer that may be into any buffer.
    pub(super) buffer_sharing: Sharing,
    /// The offset of each parameter, and its value once it is read.
    params: Vec<(u32, Option<Source>)>,
    end: u32,
}

impl Root {
    pub(super) fn resource_of(&self, variable: u32) -> Result<u32> {
        let position = self.bound.binary_search_by_key(&variable, |one| one.variable);
        position.map(|position| position as u32).map_err(|_| invalid!("%{variable} has no binding"))
    }
}

impl Translator<'_> {
    /// Settles the layout. With a caller's, the root table and the uniform blocks grow as they are read.
    pub fn lay_out_root(&mut self) -> Result<()> {
        let push_constants = self.find_resources()?;
        let Some(layout) = &self.options.layout else {
            let entry = self.module.entry.inst;
            return self.derive_layout(push_constants).map_err(|problem| entry.blame(problem));
        };
        self.reflection.layout = layout.clone();
        if !layout.root_in_parameters() {
            self.shader().convention = Convention::Driver;
        }
        Ok(())
    }

    /// Adds a parameter to the default layout, and gives its offset.
    pub(super) fn add_param(&mut self, name: &str, ty: ParamType, bytes: u32) -> Result<u32> {
        let params = &mut self.emit.builder.shader.params;
        let alignment = if ty == ParamType::Block { 16 } else { bytes };
        let offset = self.root.end.next_multiple_of(alignment);
        self.root.end = offset.saturating_add(bytes);
        if self.root.end > limits::MAX_PARAM_BYTES {
            let limit = limits::MAX_PARAM_BYTES;
            return Err(too_large!("with `{name}` the parameters take more than {limit} bytes"));
        }
        let is_taken = params.iter().any(|param| param.name == name);
        let name = if is_taken { format!("{name}_at_{offset}") } else { name.into() };
        // Every address in the default layout is a buffer's or a table's, but for a push constant.
        let is_aligned = ty == ParamType::Ptr && offset >= self.reflection.push_constant_bytes;
        let align_log2 = if is_aligned { MAX_ALIGN_LOG2 } else { 0 };
        params.push(Param { bytes, align_log2, ..Param::new(name, ty) });
        self.root.params.push((offset, None));
        Ok(offset)
    }

    /// The parameters that a load would read, if each value is exactly one.
    pub(super) fn as_params(
        &mut self,
        access: Access,
        operand: Source,
        ty: Type,
        count: usize,
    ) -> Option<Vector> {
        let base = operand
            .constant()
            .filter(|_| access.space == Space::Params && access.narrow.is_none())?;
        let (start, bytes) = ((base as u32).wrapping_add(access.offset as u32), ty.bits() / 8);
        let first = self.root.params.binary_search_by_key(&start, |&(offset, _)| offset).ok()?;
        let params = self.emit.builder.shader.params.get(first..first + count)?;
        if !params.iter().all(|param| param.ty != ParamType::Block && param.bytes == bytes) {
            return None;
        }
        let values = (first..first + count).map(|index| {
            let value = self.param(index);
            if self.emit.type_of(value) == ty {
                return value;
            }
            let bits = self.emit.bits_of(value);
            self.emit.with_bits(bits, ty)
        });
        Some(values.collect())
    }

    /// Reads a parameter, once, in the entry block.
    fn param(&mut self, index: usize) -> Source {
        let builder = &mut self.emit.builder;
        *self.root.params[index].1.get_or_insert_with(|| {
            let (block, pos) = (builder.current_block(), builder.pos.take());
            builder.switch_to(Block::ENTRY);
            let ty = builder.shader.params[index].ty.value_type();
            let value = builder.emit(ir::Op::Param(index as u16), ty, 1, &[])[0];
            builder.switch_to(block);
            builder.pos = pos;
            value.into()
        })
    }

    /// The address of a location, of which up to `bytes` are read.
    pub(super) fn place_of(&mut self, location: Location, bytes: u32) -> Result<Address> {
        let (Location::Root { offset }
        | Location::Memory { offset, .. }
        | Location::Block { offset, .. }) = location;
        ensure!(offset % 4 == 0, "the layout's offset {offset} is not a multiple of 4");
        let (access, base) = match location {
            Location::Root { .. } => {
                self.cover_root(offset, bytes)?;
                (Access::from(Space::Params), offset.into())
            }
            Location::Block { index, .. } => {
                self.cover_block(index, offset, bytes)?;
                (Space::Uniform(index).into(), offset.into())
            }
            Location::Memory { pointer, .. } => {
                let start = self.place_of(Location::Root { offset: pointer }, 8)?;
                let start = self.load_address(start)?;
                let access = Access::from(Space::Global).with_sharing(Sharing::ReadOnly);
                (access, calc!(self.emit, IAdd(start, offset)))
            }
        };
        let access = access.with_align_log2(align_log2(offset).min(MAX_ALIGN_LOG2));
        Ok(Address::new(access, base, Packing::DECLARED))
    }

    pub(super) fn load_address(&mut self, at: Address) -> Result<Source> {
        let is_aligned = at.access.align_log2 >= 3 && at.access.offset % 8 == 0;
        ensure!(is_aligned, "the layout puts an address at an offset that is not a multiple of 8");
        Ok(self.load_from(at, Type::U64, 1)[0])
    }

    fn cover_root(&mut self, offset: u32, bytes: u32) -> Result<()> {
        if self.options.layout.is_some() {
            let (end, params) = (bank_end(offset, bytes)?, &mut self.shader().params);
            match params.first_mut() {
                Some(root) => root.bytes = root.bytes.max(end),
                None => params.push(Param { bytes: end, ..Param::new("root", ParamType::Block) }),
            }
        }
        Ok(())
    }

    pub(super) fn cover_block(&mut self, index: u8, offset: u32, bytes: u32) -> Result<()> {
        let (index, blocks) = (usize::from(index), &mut self.shader().uniforms);
        if index >= limits::MAX_UNIFORM_BLOCKS {
            return Err(too_large!(
                "a shader has at most {} uniform blocks",
                limits::MAX_UNIFORM_BLOCKS
            ));
        }
        for missing in blocks.len()..=index {
            blocks.push(Variable {
                name: format!("block{missing}"),
                offset: 0,
                bytes: 4,
                pos: None,
            });
        }
        blocks[index].bytes = blocks[index].bytes.max(bank_end(offset, bytes)?);
        Ok(())
    }

    pub(super) fn push_constants(&mut self) -> Result<Address> {
        let location = self.reflection.layout.push_constants();
        let location = location.ok_or_else(|| invalid!("the layout has no push constants"))?;
        self.place_of(location, self.reflection.push_constant_bytes)
    }

    /// Loads word `index` of a value that the driver supplies. It is `None` if the layout lacks the value.
    pub fn driver_word(
        &mut self,
        value: DriverValue,
        index: Source,
        ty: Type,
    ) -> Result<Option<Source>> {
        self.add_default_driver_value(value)?;
        let Some(location) = self.reflection.layout.driver_value(value) else { return Ok(None) };
        let place = self.place_of(location, value.bytes())?;
        let place = self.advance(place, index, 4);
        Ok(Some(self.load_from(place, ty, 1)[0]))
    }

    /// As [`Self::driver_word`], for a value that the shader cannot do without.
    pub fn needed_driver_word(
        &mut self,
        value: DriverValue,
        index: Source,
        ty: Type,
    ) -> Result<Source> {
        self.driver_word(value, index, ty)?.ok_or_else(|| invalid!("the layout has no {value:?}"))
    }

    /// As [`Self::driver_word`], for a value that is 0 if the layout lacks it.
    pub fn driver_word_or_zero(&mut self, value: DriverValue, index: u32) -> Result<Source> {
        Ok(self.driver_word(value, index.into(), Type::U32)?.unwrap_or(ZERO))
    }
}

impl DriverValue {
    pub(super) const fn bytes(self) -> u32 {
        match self {
            Self::BaseWorkgroup | Self::WorkgroupCount => 12,
            Self::SamplePositions => 128,
            _ => 4,
        }
    }
}

/// Where bytes in a constant bank end. An array of no fixed size takes the rest of the bank.
fn bank_end(offset: u32, bytes: u32) -> Result<u32> {
    let limit = limits::MAX_BANK_BYTES;
    let end = if bytes == u32::MAX {
        offset.saturating_add(4).max(limit)
    } else {
        offset.saturating_add(bytes)
    };
    if end > limit {
        return Err(too_large!("the layout reaches past the {limit} bytes of a constant bank"));
    }
    Ok(end.max(1).next_multiple_of(4))
}
