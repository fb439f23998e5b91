//! Reads descriptors, as the layout says.

use sassafras_ir::{Access, Source, Space, Type};

use super::{Address, MAX_ALIGN_LOG2};
use crate::emit::{ZERO, calc};
use crate::error::{Result, ensure, invalid};
use crate::translator::Translator;
use crate::types::Packing;
use crate::{Descriptor, Location, Resource, ResourceKind};

impl Translator<'_> {
    pub(super) fn holds_handles(&self, resource: u32) -> bool {
        !self.root.bound[resource as usize].resource.is_buffer()
    }

    fn descriptor(&self, resource: u32) -> Result<Descriptor> {
        let Resource { set, binding, .. } = self.root.bound[resource as usize].resource;
        let descriptor = self.reflection.layout.descriptor(set, binding);
        descriptor.ok_or_else(|| invalid!("the layout has no binding {binding} in set {set}"))
    }

    #[cold]
    fn unfit(&self, resource: u32) -> Box<sassafras_ir::Problem> {
        let Resource { set, binding, kind, .. } = self.root.bound[resource as usize].resource;
        invalid!(
            "binding {binding} in set {set} is a {kind:?}, which its descriptor in the layout cannot be"
        )
    }

    /// Where the `bytes` of one element of a binding are.
    fn element(
        &mut self,
        resource: u32,
        at: Location,
        [stride, bytes]: [u32; 2],
        index: Source,
    ) -> Result<Address> {
        ensure!(stride % 4 == 0, "the layout's stride {stride} is not a multiple of 4");
        let count = self.root.bound[resource as usize].resource.count;
        let extent = count
            .map_or(u32::MAX, |count| (count - 1).saturating_mul(stride).saturating_add(bytes));
        let first = self.place_of(at, extent)?;
        Ok(self.advance(first, index, stride))
    }

    pub(super) fn handle(&mut self, resource: u32, index: Source) -> Result<Source> {
        let Descriptor::Handle { at, stride } = self.descriptor(resource)? else {
            return Err(self.unfit(resource));
        };
        let place = self.element(resource, at, [stride, 4], index)?;
        Ok(self.load_from(place, Type::U32, 1)[0])
    }

    /// The start of a buffer.
    pub(super) fn buffer(&mut self, resource: u32, index: Source) -> Result<Address> {
        let bound = &self.root.bound[resource as usize];
        let (sharing, alias_set, kind) = (bound.sharing, bound.alias_set, bound.resource.kind);
        let (is_buffer, is_single) = (bound.resource.is_buffer(), bound.resource.count == Some(1));
        let address = match self.descriptor(resource)? {
            Descriptor::Buffer { at, stride, dynamic_offset } if is_buffer => {
                let place = self.element(resource, at, [stride, 12], index)?;
                let mut base = self.load_address(place)?;
                let size = self.advance(place, 2_u32.into(), 4);
                let size = self.load_from(size, Type::U32, 1)[0];
                if let Some(at) = dynamic_offset {
                    let place = self.element(resource, at, [4, 4], index)?;
                    let offset = self.load_from(place, Type::U32, 1)[0];
                    base = calc!(self.emit, Element(base, offset, 1));
                }
                let access = Access::from(Space::Global).with_align_log2(MAX_ALIGN_LOG2);
                let access = access.with_sharing(sharing).with_alias_set(alias_set);
                Address { size, ..Address::new(access, base, Packing::DECLARED) }
            }
            Descriptor::Inline { at, bytes }
                if kind == ResourceKind::UniformBuffer && is_single =>
            {
                Address { size: bytes.into(), ..self.place_of(at, bytes)? }
            }
            _ => return Err(self.unfit(resource)),
        };
        Ok(Address { checked: self.options.robust_buffer_access.then_some(ZERO), ..address })
    }
}
