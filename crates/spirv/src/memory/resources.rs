//! Finds what each binding of the entry point is.

use sassafras_ir::Sharing;
use spirv::{Decoration, Dim, StorageClass};

use super::{Declaration, stricter};
use crate::error::{Result, invalid};
use crate::translator::Translator;
use crate::types::{ImageUse, Kind, Packing, TypeId};
use crate::{Resource, ResourceKind};

/// A variable that descriptors fill. Several may share a binding.
pub struct Bound {
    pub variable: u32,
    pub resource: Resource,
    pub sharing: Sharing,
    pub restrict: bool,
    pub alias_set: u16,
}

impl Bound {
    fn key(&self) -> (u32, u32) {
        (self.resource.set, self.resource.binding)
    }
}

impl Resource {
    pub(super) fn is_buffer(&self) -> bool {
        matches!(self.kind, ResourceKind::UniformBuffer | ResourceKind::StorageBuffer)
    }
}

impl Translator<'_> {
    /// Fills [`super::Root::bound`] and the reflection's resources. Gives the block of push constants.
    pub(super) fn find_resources(&mut self) -> Result<Option<TypeId>> {
        let (mut bound, mut push_constants) = (Vec::new(), None);
        self.for_each_global(|this, variable| {
            match variable.class {
                StorageClass::Uniform
                | StorageClass::StorageBuffer
                | StorageClass::UniformConstant => {
                    bound.push(this.bind(variable)?);
                }
                StorageClass::PushConstant => {
                    let (bytes, _) =
                        this.types.extent(variable.pointee, Packing::DECLARED, &mut this.budget)?;
                    if bytes > this.reflection.push_constant_bytes {
                        (this.reflection.push_constant_bytes, push_constants) =
                            (bytes, Some(variable.pointee));
                    }
                }
                _ => {}
            }
            Ok(())
        })?;
        bound.sort_by_key(Bound::key);
        let any_restrict = bound.iter().any(|one| one.restrict);
        for (number, aliases) in bound.chunk_by_mut(|a, b| a.key() == b.key()).enumerate() {
            let is_written = aliases.iter().any(|one| one.sharing != Sharing::ReadOnly);
            let restrict = aliases.iter().all(|one| one.restrict);
            for one in &mut *aliases {
                one.alias_set = if restrict {
                    u16::try_from(number + 2).unwrap_or(0)
                } else {
                    any_restrict.into()
                };
                if is_written && one.sharing == Sharing::ReadOnly {
                    one.sharing = Sharing::Private;
                }
            }
            let resources = aliases.iter().map(|one| one.resource.clone());
            self.reflection.resources.extend(resources.reduce(merged));
        }
        bound.sort_by_key(|one| one.variable);
        self.root.bound = bound;
        Ok(push_constants)
    }

    /// The type of one descriptor of a variable's type, and how many there are.
    pub(super) fn descriptor_count(&mut self, mut ty: TypeId) -> (TypeId, Option<u32>) {
        let mut total = Some(1_u32);
        while let Kind::Array(element, count) = self.types[ty].kind {
            self.budget.note(1);
            (ty, total) =
                (element, total.zip(count).map(|(total, count)| total.saturating_mul(count)));
        }
        (ty, total)
    }

    fn bind(&mut self, variable: Declaration) -> Result<Bound> {
        let annotations = &self.module.annotations;
        let number = |kind| {
            annotations.value(variable.id, kind).ok_or_else(|| invalid!("it has no {kind:?}"))
        };
        let (set, binding) = (number(Decoration::DescriptorSet)?, number(Decoration::Binding)?);
        let (ty, count) = self.descriptor_count(variable.pointee);
        let (kind, image) = self.resource_kind(variable.class, ty)?;
        let (type_id, members) = (self.types[ty].id, self.types.members(ty).len());
        self.budget.spend(annotations.of(type_id).count())?;
        let name = annotations
            .short_name(variable.id)
            .or(annotations.short_name(type_id).filter(|_| members > 0));
        let name =
            name.map_or_else(|| format!("set{set}_binding{binding}"), |name| name.to_string());
        let (bytes, element_bytes) = if members > 0 {
            self.types.extent(ty, Packing::DECLARED, &mut self.budget)?
        } else {
            (0, 0)
        };

        let on_members = |kind| {
            annotations.of(type_id).filter(|one| one.kind == kind && one.member.is_some()).count()
        };
        let on_any = |kind| annotations.has(variable.id, kind) || on_members(kind) > 0;
        let on_all =
            |kind| annotations.has(variable.id, kind) || members > 0 && on_members(kind) >= members;
        let sharing = if on_any(Decoration::Volatile) {
            Sharing::Volatile
        } else if on_any(Decoration::Coherent) {
            Sharing::Coherent
        } else if kind == ResourceKind::UniformBuffer
            || on_all(Decoration::NonWritable) && !on_any(Decoration::Aliased)
        {
            Sharing::ReadOnly
        } else {
            Sharing::Private
        };
        let resource = Resource { name, set, binding, kind, count, bytes, element_bytes, image };
        let root = &mut self.root;
        let of_all =
            if resource.is_buffer() { &mut root.buffer_sharing } else { &mut root.image_sharing };
        *of_all = stricter(*of_all, sharing);
        let restrict = resource.is_buffer() && on_all(Decoration::Restrict);
        Ok(Bound { variable: variable.id, resource, sharing, restrict, alias_set: 0 })
    }

    fn resource_kind(
        &self,
        class: StorageClass,
        ty: TypeId,
    ) -> Result<(ResourceKind, Option<crate::ImageInfo>)> {
        use ResourceKind::*;
        let data = &self.types[ty];
        let is_storage = class == StorageClass::StorageBuffer
            || self.module.annotations.has(data.id, Decoration::BufferBlock);
        let holds_handles = class == StorageClass::UniformConstant;
        Ok(match data.kind {
            Kind::Struct(_) if !holds_handles => {
                (if is_storage { StorageBuffer } else { UniformBuffer }, None)
            }
            Kind::Sampler if holds_handles => (Sampler, None),
            Kind::SampledImage(image) if holds_handles => {
                let is_buffer = image.dim == Dim::DimBuffer as u32;
                (if is_buffer { UniformTexelBuffer } else { CombinedImageSampler }, Some(image))
            }
            Kind::Image(image, usage) if holds_handles => {
                let kind = match (Dim::from_u32(image.dim), usage) {
                    (Some(Dim::DimSubpassData), _) => InputAttachment,
                    (Some(Dim::DimBuffer), ImageUse::Sampled) => UniformTexelBuffer,
                    (Some(Dim::DimBuffer), ImageUse::Storage) => StorageTexelBuffer,
                    (_, ImageUse::Sampled) => SampledImage,
                    (_, ImageUse::Storage) => StorageImage,
                };
                (kind, Some(image))
            }
            _ => {
                return Err(invalid!(
                    "no descriptor of the class {class:?} has the type %{}",
                    data.id
                ));
            }
        })
    }
}

/// What two variables of one binding need together.
fn merged(first: Resource, second: Resource) -> Resource {
    use ResourceKind::*;
    let kind = match (first.kind, second.kind) {
        (Sampler | SampledImage, Sampler | SampledImage | CombinedImageSampler)
            if first.kind != second.kind =>
        {
            CombinedImageSampler
        }
        (kind, _) => kind,
    };
    let count = first.count.zip(second.count).map(|(a, b)| a.max(b));
    let (bytes, element_bytes) =
        (first.bytes.max(second.bytes), first.element_bytes.max(second.element_bytes));
    Resource { kind, count, bytes, element_bytes, image: first.image.or(second.image), ..first }
}
