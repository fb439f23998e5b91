//! The layout that a module gets when its caller gives none: nearly everything is a plain parameter.

use sassafras_ir::{ParamType, limits};

use crate::error::Result;
use crate::translator::Translator;
use crate::types::{Kind, Packing, Scalar, TypeId};
use crate::{Descriptor, DriverValue, Layout, Location, Resource, ResourceKind, Stage};

/// The most descriptors of one binding that are parameters. More lie in memory.
const MAX_ROOT_DESCRIPTORS: u32 = 32;
/// Bytes from one buffer's descriptor to the next.
const BUFFER_STRIDE: u32 = 16;

impl Translator<'_> {
    pub(super) fn derive_layout(&mut self, push_constants: Option<TypeId>) -> Result<()> {
        let mut layout = Layout::new();
        if let Some(block) = push_constants {
            self.add_push_constants(block)?;
            layout = layout.with_push_constants(Location::Root { offset: 0 });
        }
        let resources = std::mem::take(&mut self.reflection.resources);
        for resource in &resources {
            layout =
                layout.with_binding(resource.set, resource.binding, self.add_descriptor(resource)?);
        }
        (self.reflection.resources, self.reflection.layout) = (resources, layout);
        Ok(())
    }

    /// Makes a parameter of each member if they can all be one, and else one block of them all.
    fn add_push_constants(&mut self, block: TypeId) -> Result<()> {
        let Some(types) = self.plain_members(block) else {
            let bytes = self.reflection.push_constant_bytes.checked_next_multiple_of(4);
            return self
                .add_param("push_constants", ParamType::Block, bytes.unwrap_or(u32::MAX))
                .map(drop);
        };
        let names: Vec<_> = self.module.annotations.member_names(self.types[block].id).collect();
        for (index, ty) in (0..).zip(types) {
            let name = names.iter().find(|&&(member, _)| member == index);
            let name = name.map_or_else(|| format!("push{index}"), |(_, name)| name.to_string());
            self.add_param(&name, ty, ty.value_type().bits() / 8)?;
        }
        Ok(())
    }

    /// The types of a block's members, if they are scalars that lie just as parameters would.
    fn plain_members(&self, block: TypeId) -> Option<Vec<ParamType>> {
        let mut end = 0_u32;
        let members = (0..self.types.members(block).len() as u32).map(|index| {
            let (member, offset, _) = self.types.member_at(block, Packing::DECLARED, index).ok()?;
            let (data, scalar) = (&self.types[member], self.types.scalar(member).ok()?);
            let ty = match (&data.kind, scalar, data.signed) {
                (Kind::Pointer(..), Scalar::Int(64), _) if data.scalars == 1 => ParamType::Ptr,
                (Kind::Scalar, Scalar::Int(32), false) => ParamType::U32,
                (Kind::Scalar, Scalar::Int(32), true) => ParamType::I32,
                (Kind::Scalar, Scalar::Int(64), false) => ParamType::U64,
                (Kind::Scalar, Scalar::Int(64), true) => ParamType::I64,
                (Kind::Scalar, Scalar::Float(32), _) => ParamType::F32,
                (Kind::Scalar, Scalar::Float(64), _) => ParamType::F64,
                _ => return None,
            };
            let is_next = offset == end.next_multiple_of(scalar.bytes());
            end = offset.saturating_add(scalar.bytes());
            is_next.then_some(ty)
        });
        members.collect::<Option<Vec<_>>>().filter(|types| !types.is_empty())
    }

    fn add_descriptor(&mut self, resource: &Resource) -> Result<Descriptor> {
        if let Some(index) = self.free_block(resource) {
            self.cover_block(index, 0, resource.bytes)?;
            let block = &mut self.shader().uniforms[usize::from(index)];
            block.name.clone_from(&resource.name);
            return Ok(Descriptor::Inline {
                at: Location::Block { index, offset: 0 },
                bytes: block.bytes,
            });
        }
        let at = match resource.count.filter(|&count| count <= MAX_ROOT_DESCRIPTORS) {
            Some(1) => Location::Root { offset: self.add_element(resource, &resource.name)? },
            Some(count) => {
                let offset = self.add_element(resource, &format!("{}_0", resource.name))?;
                for index in 1..count {
                    self.add_element(resource, &format!("{}_{index}", resource.name))?;
                }
                Location::Root { offset }
            }
            None => Location::Memory {
                pointer: self.add_param(&resource.name, ParamType::Ptr, 8)?,
                offset: 0,
            },
        };
        Ok(match resource.is_buffer() {
            true => Descriptor::Buffer { at, stride: BUFFER_STRIDE, dynamic_offset: None },
            false => Descriptor::Handle { at, stride: 4 },
        })
    }

    /// The constant bank for a uniform buffer, if it gets one. A cubin has none to give.
    fn free_block(&mut self, resource: &Resource) -> Option<u8> {
        let index = self.shader().uniforms.len();
        let fits = (resource.kind, resource.count, resource.element_bytes)
            == (ResourceKind::UniformBuffer, Some(1), 0)
            && resource.bytes <= limits::MAX_BANK_BYTES;
        let has_bank =
            self.module.entry.stage != Stage::Compute && index < limits::MAX_UNIFORM_BLOCKS;
        (fits && has_bank).then_some(index as u8)
    }

    fn add_element(&mut self, resource: &Resource, name: &str) -> Result<u32> {
        if !resource.is_buffer() {
            return self.add_param(name, ParamType::Texture, 4);
        }
        let offset = self.add_param(name, ParamType::Ptr, 8)?;
        self.add_param(&format!("{name}_size"), ParamType::U32, 4).map(|_| offset)
    }

    /// Gives the default layout a value that the shader reads, unless a launch has no use for it.
    pub(super) fn add_default_driver_value(&mut self, value: DriverValue) -> Result<()> {
        if self.options.layout.is_some() || self.reflection.layout.driver_value(value).is_some() {
            return Ok(());
        }
        let (name, ty) = match value {
            DriverValue::BaseVertex => ("base_vertex", ParamType::I32),
            DriverValue::BaseInstance => ("base_instance", ParamType::U32),
            DriverValue::DrawIndex => ("draw_index", ParamType::U32),
            DriverValue::ViewIndex => ("view_index", ParamType::U32),
            DriverValue::SamplePositions => ("sample_positions", ParamType::Block),
            DriverValue::DeviceIndex | DriverValue::BaseWorkgroup | DriverValue::WorkgroupCount => {
                return Ok(());
            }
        };
        let at = Location::Root { offset: self.add_param(name, ty, value.bytes())? };
        self.reflection.layout =
            std::mem::take(&mut self.reflection.layout).with_driver_value(value, at);
        Ok(())
    }
}
