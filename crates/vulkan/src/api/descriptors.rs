//! Descriptor sets: their layouts, pools and updates.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk::{self, DescriptorType as Type};

use super::entry::{Entry, entry};
use super::handle::{Children, all, create, destroy, get, optional};
use super::pointer::{Chain, find, slice};
use crate::descriptor::{Declaration, Descriptor, Kind, MAX_DESCRIPTORS, Pool, Set, SetLayout};
use crate::error::Result;
use crate::physical::Answer;
use crate::root::PipelineLayout;

pub struct DescriptorPool {
    pool: Arc<Pool>,
    sets: Children<vk::DescriptorSet>,
}

pub struct Template(Vec<vk::DescriptorUpdateTemplateEntry>);

pub fn entries() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkCreateDescriptorSetLayout, |_, info, _, out| {
                create(out, SetLayout::new(declarations(&*info).into_iter().collect())?)
            }),
            entry!(PFN_vkDestroyDescriptorSetLayout, |_, layout, _| destroy(layout)),
            entry!(PFN_vkGetDescriptorSetLayoutSupport, |_, info, out| support(&*info, out)),
            entry!(PFN_vkCreatePipelineLayout, |_, info, _, out| {
                let sets: Vec<_> =
                    all((*info).set_layout_count, (*info).p_set_layouts).cloned().collect();
                create(out, PipelineLayout::new(&sets)?)
            }),
            entry!(PFN_vkDestroyPipelineLayout, |_, layout, _| destroy(layout)),
            entry!(PFN_vkCreateDescriptorPool, |device, info, _, out| {
                let sizes = slice((*info).pool_size_count, (*info).p_pool_sizes);
                let descriptors = sizes.iter().map(|size| u64::from(size.descriptor_count)).sum();
                let pool = Pool::new(&get(device).backend, (*info).max_sets, descriptors)?;
                create(out, DescriptorPool { pool: pool.into(), sets: Children::new() })
            }),
            entry!(PFN_vkDestroyDescriptorPool, |_, pool, _| destroy(pool)),
            entry!(PFN_vkResetDescriptorPool, |_, pool, _| get(pool).sets.free_all()),
            entry!(PFN_vkAllocateDescriptorSets, |_, info, out| allocate(&*info, out)),
            entry!(PFN_vkFreeDescriptorSets, |_, pool, count, sets| get(pool)
                .sets
                .free(slice(count, sets))),
            entry!(PFN_vkUpdateDescriptorSets, |_, write_count, writes, copy_count, copies| {
                slice(write_count, writes).iter().try_for_each(|it| write(it))?;
                slice(copy_count, copies).iter().try_for_each(|it| copy(it))
            }),
            entry!(PFN_vkCreateDescriptorUpdateTemplate, |_, info, _, out| {
                let entries = slice(
                    (*info).descriptor_update_entry_count,
                    (*info).p_descriptor_update_entries,
                );
                create(out, Template(entries.to_vec()))
            }),
            entry!(PFN_vkDestroyDescriptorUpdateTemplate, |_, template, _| destroy(template)),
            entry!(PFN_vkUpdateDescriptorSetWithTemplate, |_, set, template, data| {
                get(template).0.iter().try_for_each(|entry| update(get(set), entry, data))
            }),
        ]
    }
}

unsafe fn declarations(info: &vk::DescriptorSetLayoutCreateInfo) -> Vec<(u32, Declaration)> {
    // SAFETY: valid usage. Only two types of binding have a meaningful pointer to samplers.
    unsafe {
        let flags = find::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>(info.p_next);
        let flags = flags.map_or(&[][..], |it| slice(it.binding_count, it.p_binding_flags));
        let declare = |(index, binding): (usize, &vk::DescriptorSetLayoutBinding)| {
            let (kind, count) = (binding.descriptor_type, binding.descriptor_count);
            let samplers =
                all(if has_sampler(kind) { count } else { 0 }, binding.p_immutable_samplers);
            let variable = vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT;
            let is_variable = flags.get(index).is_some_and(|flags| flags.contains(variable));
            let samplers = samplers.cloned().collect();
            (binding.binding, Declaration { kind: kind.into(), count, is_variable, samplers })
        };
        slice(info.binding_count, info.p_bindings).iter().enumerate().map(declare).collect()
    }
}

fn has_sampler(kind: Type) -> bool {
    matches!(kind, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER)
}

unsafe fn support(
    info: &vk::DescriptorSetLayoutCreateInfo,
    out: *mut vk::DescriptorSetLayoutSupport,
) {
    // SAFETY: valid usage.
    unsafe {
        let bindings = declarations(info);
        let (variable, fixed): (Vec<_>, Vec<_>) =
            bindings.iter().partition(|(_, it)| it.is_variable);
        let room =
            fixed.iter().fold(MAX_DESCRIPTORS, |room, (_, it)| room.saturating_sub(it.count));
        (*out).supported = SetLayout::fits(bindings.iter().map(|(_, it)| it.count)).into();
        Chain::new((*out).p_next).answer(
            vk::DescriptorSetVariableDescriptorCountLayoutSupport::default()
                .max_variable_descriptor_count(if variable.is_empty() { 0 } else { room }),
        );
    }
}

/// All sets are allocated, or none.
unsafe fn allocate(info: &vk::DescriptorSetAllocateInfo, out: *mut vk::DescriptorSet) -> Result {
    // SAFETY: valid usage.
    unsafe {
        let (pool, count) = (get(info.descriptor_pool), info.descriptor_set_count);
        out.write_bytes(0, count as usize);
        let counts = find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
        let counts =
            counts.map_or(&[][..], |it| slice(it.descriptor_set_count, it.p_descriptor_counts));
        let layouts = all(count, info.p_set_layouts).enumerate();
        let sets =
            layouts.map(|(at, layout)| pool.pool.allocate(layout, *counts.get(at).unwrap_or(&0)));
        for (index, set) in sets.collect::<Result<Vec<_>>>()?.into_iter().enumerate() {
            out.add(index).write(pool.sets.add(set));
        }
    }
    Ok(())
}

/// A write is a template's entry, whose data is an array.
unsafe fn write(write: &vk::WriteDescriptorSet) -> Result {
    let (data, stride) = match Source::from(write.descriptor_type) {
        Source::Buffer => (write.p_buffer_info.cast(), size_of::<vk::DescriptorBufferInfo>()),
        Source::Texels => (write.p_texel_buffer_view.cast(), size_of::<vk::BufferView>()),
        Source::Image => (write.p_image_info.cast(), size_of::<vk::DescriptorImageInfo>()),
    };
    let &vk::WriteDescriptorSet {
        dst_binding,
        dst_array_element,
        descriptor_count,
        descriptor_type,
        ..
    } = write;
    let entry = vk::DescriptorUpdateTemplateEntry {
        dst_binding,
        dst_array_element,
        descriptor_count,
        descriptor_type,
        offset: 0,
        stride,
    };
    // SAFETY: valid usage.
    unsafe { update(get(write.dst_set), &entry, data) }
}

unsafe fn copy(copy: &vk::CopyDescriptorSet) -> Result {
    // SAFETY: valid usage.
    let (from, to) = unsafe { (get(copy.src_set), get(copy.dst_set)) };
    let source = from.slot(copy.src_binding, copy.src_array_element)?;
    let target = to.slot(copy.dst_binding, copy.dst_array_element)?;
    (0..copy.descriptor_count)
        .try_for_each(|index| to.write(target + index, from.read(source + index)?))
}

/// The structure that describes a type of descriptor.
enum Source {
    Buffer,
    Texels,
    Image,
}

impl From<Type> for Source {
    fn from(kind: Type) -> Self {
        match kind {
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Self::Texels,
            _ if Kind::from(kind) == Kind::Handle => Self::Image,
            _ => Self::Buffer,
        }
    }
}

unsafe fn update(
    set: &Set,
    entry: &vk::DescriptorUpdateTemplateEntry,
    data: *const c_void,
) -> Result {
    let (kind, first) =
        (entry.descriptor_type, set.slot(entry.dst_binding, entry.dst_array_element)?);
    (first..).zip(0..entry.descriptor_count as usize).try_for_each(|(slot, index)| {
        let needs_sampler = has_sampler(kind) && !set.has_immutable_sampler(slot);
        // SAFETY: valid usage.
        let descriptor =
            unsafe { describe(kind, needs_sampler, data.add(entry.offset + index * entry.stride)) };
        set.write(slot, descriptor?)
    })
}

/// A handle that the descriptor does not need may be garbage, so it is not followed.
unsafe fn describe(kind: Type, needs_sampler: bool, source: *const c_void) -> Result<Descriptor> {
    // SAFETY: valid usage.
    unsafe {
        Ok(match Source::from(kind) {
            Source::Buffer => {
                let info = source.cast::<vk::DescriptorBufferInfo>().read_unaligned();
                let span = optional(info.buffer).map(|buffer| buffer.part(info.offset, info.range));
                span.transpose()?.as_ref().map(Descriptor::buffer).unwrap_or_default()
            }
            Source::Texels => Descriptor::handle(
                get(source.cast::<vk::BufferView>().read_unaligned()).handle(kind),
            ),
            Source::Image => {
                let info = source.cast::<vk::DescriptorImageInfo>().read_unaligned();
                let sampler = if needs_sampler { get(info.sampler).bits() } else { 0 };
                let image =
                    if kind == Type::SAMPLER { 0 } else { get(info.image_view).handle(kind) };
                Descriptor::handle(image | sampler)
            }
        })
    }
}
