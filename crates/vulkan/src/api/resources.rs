//! Memory, buffers, images, views and samplers.

use ash::vk;

use super::entry::{Entry, entry};
use super::handle::{create, destroy, get};
use super::pointer::{Chain, slice};
use crate::error::{Result, unsupported};
use crate::image::{self, Image, View};
use crate::memory::{Span, Storage};
use crate::physical::{Answer, Format};

pub fn memory() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkAllocateMemory, |device, info, _, out| {
                create(out, Span::allocate(&get(device).backend, (*info).allocation_size)?)
            }),
            entry!(PFN_vkFreeMemory, |_, memory, _| destroy(memory)),
            entry!(PFN_vkMapMemory, |_, memory, offset, bytes, _, out| {
                get(memory).part(offset, bytes).map(|span| out.write(span.mapping().cast()))
            }),
            // Memory is coherent, and stays mapped.
            entry!(PFN_vkUnmapMemory, |_, _| ()),
            entry!(PFN_vkFlushMappedMemoryRanges, |_, _, _| ()),
            entry!(PFN_vkInvalidateMappedMemoryRanges, |_, _, _| ()),
            entry!(PFN_vkGetDeviceMemoryCommitment, |_, memory, out| out
                .write(get(memory).bytes())),
            entry!(PFN_vkGetDeviceGroupPeerMemoryFeatures, |_, _, _, _, out| out
                .write(Default::default())),
            // These need `bufferDeviceAddressCaptureReplay`, which is not offered.
            entry!(PFN_vkGetDeviceMemoryOpaqueCaptureAddress, |_, _| 0),
            entry!(PFN_vkGetBufferOpaqueCaptureAddress, |_, _| 0),
        ]
    }
}

pub fn buffers() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkCreateBuffer, |_, info, _, out| create(out, Storage::new((*info).size))),
            entry!(PFN_vkDestroyBuffer, |_, buffer, _| destroy(buffer)),
            entry!(PFN_vkGetBufferMemoryRequirements, |_, buffer, out| out
                .write(get(buffer).requirements())),
            entry!(PFN_vkGetBufferMemoryRequirements2, |_, info, out| require(
                get((*info).buffer),
                out
            )),
            entry!(PFN_vkBindBufferMemory, |_, buffer, memory, offset| get(buffer)
                .bind(get(memory), offset)),
            entry!(PFN_vkBindBufferMemory2, |_, count, infos| {
                let mut infos = slice(count, infos).iter();
                infos.try_for_each(|it| get(it.buffer).bind(get(it.memory), it.memory_offset))
            }),
            entry!(PFN_vkGetBufferDeviceAddress, |_, info| get((*info).buffer)
                .span()
                .map_or(0, Span::address)),
            entry!(PFN_vkCreateBufferView, |device, info, _, out| {
                let info = &*info;
                let span = get(info.buffer).part(info.offset, info.range)?;
                create(
                    out,
                    View::of_buffer(&get(device).backend, &span, Format::new(info.format)?)?,
                )
            }),
            entry!(PFN_vkDestroyBufferView, |_, view, _| destroy(view)),
        ]
    }
}

pub fn images() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkCreateImage, |_, info, _, out| create(out, Image::new(&*info)?)),
            entry!(PFN_vkDestroyImage, |_, image, _| destroy(image)),
            entry!(PFN_vkGetImageMemoryRequirements, |_, image, out| out
                .write(get(image).storage.requirements())),
            entry!(PFN_vkGetImageMemoryRequirements2, |_, info, out| require(
                &get((*info).image).storage,
                out
            )),
            entry!(PFN_vkGetImageSparseMemoryRequirements, |_, _, count, _| count.write(0)),
            entry!(PFN_vkGetImageSparseMemoryRequirements2, |_, _, count, _| count.write(0)),
            entry!(PFN_vkBindImageMemory, |_, image, memory, offset| get(image)
                .storage
                .bind(get(memory), offset)),
            entry!(PFN_vkBindImageMemory2, |_, count, infos| {
                let mut infos = slice(count, infos).iter();
                infos
                    .try_for_each(|it| get(it.image).storage.bind(get(it.memory), it.memory_offset))
            }),
            entry!(PFN_vkGetImageSubresourceLayout, |_, image, part, out| {
                out.write(get(image).subresource((*part).mip_level, (*part).array_layer));
            }),
            entry!(PFN_vkCreateImageView, |device, info, _, out| {
                create(out, get((*info).image).view(&get(device).backend, &*info)?)
            }),
            entry!(PFN_vkDestroyImageView, |_, view, _| destroy(view)),
            entry!(PFN_vkCreateSampler, |device, info, _, out| {
                create(out, image::sampler(&get(device).backend, &*info)?)
            }),
            entry!(PFN_vkDestroySampler, |_, sampler, _| destroy(sampler)),
            entry!(PFN_vkCreateSamplerYcbcrConversion, |_, _, _, _| {
                Result::Err(unsupported("there are no YCbCr formats"))
            }),
            entry!(PFN_vkDestroySamplerYcbcrConversion, |_, _, _| ()),
        ]
    }
}

pub fn maintenance4() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkGetDeviceBufferMemoryRequirements, |_, info, out| {
                require(&Storage::new((*(*info).p_create_info).size), out);
            }),
            entry!(PFN_vkGetDeviceImageMemoryRequirements, |_, info, out| {
                Image::new(&*(*info).p_create_info).map(|image| require(&image.storage, out))
            }),
            entry!(PFN_vkGetDeviceImageSparseMemoryRequirements, |_, _, count, _| count.write(0)),
        ]
    }
}

unsafe fn require(storage: &Storage, out: *mut vk::MemoryRequirements2) {
    // SAFETY: valid usage.
    unsafe {
        (*out).memory_requirements = storage.requirements();
        Chain::new((*out).p_next).answer(vk::MemoryDedicatedRequirements::default());
    }
}
