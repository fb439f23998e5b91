//! Copies, fills and clears.

use ash::vk;

use super::commands::record;
use super::entry::{Entry, entry};
use super::handle::get;
use super::pointer::{bytes, slice};
use crate::command::Command;
use crate::error::{Result, unsupported};

pub fn entries() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkCmdFillBuffer, |buffer, to, offset, size, word| {
                record(buffer, |it| it.fill(get(to), offset, size, word));
            }),
            entry!(PFN_vkCmdUpdateBuffer, |buffer, to, offset, size, data| {
                let bytes = bytes(size as usize, data).to_vec();
                record(buffer, |it| {
                    it.push(Command::Write { to: get(to).part(offset, size)?, bytes })
                });
            }),
            entry!(PFN_vkCmdCopyBuffer, |buffer, from, to, count, regions| {
                record_each(buffer, slice(count, regions), |it| {
                    let from = get(from).part(it.src_offset, it.size)?;
                    Ok(Command::Copy { from, to: get(to).part(it.dst_offset, it.size)? })
                });
            }),
            entry!(PFN_vkCmdCopyBufferToImage, |buffer, from, image, _, count, regions| {
                record_each(buffer, slice(count, regions), |region| {
                    let (to, from, size) = get(image).with_buffer(get(from), region)?;
                    Ok(Command::CopyRows { from, to, size })
                });
            }),
            entry!(PFN_vkCmdCopyImageToBuffer, |buffer, image, _, to, count, regions| {
                record_each(buffer, slice(count, regions), |region| {
                    let (from, to, size) = get(image).with_buffer(get(to), region)?;
                    Ok(Command::CopyRows { from, to, size })
                });
            }),
            entry!(PFN_vkCmdCopyImage, |buffer, from, _, to, _, count, regions| {
                record_each(buffer, slice(count, regions), |it| {
                    Ok(Command::CopyRows {
                        from: get(from).rows(&it.src_subresource, it.src_offset)?,
                        to: get(to).rows(&it.dst_subresource, it.dst_offset)?,
                        size: get(from).copy_size(&it.src_subresource, it.extent),
                    })
                });
            }),
            entry!(PFN_vkCmdClearColorImage, |buffer, image, _, colour, count, ranges| {
                clear(buffer, image, (*colour).uint32, slice(count, ranges));
            }),
            entry!(PFN_vkCmdClearDepthStencilImage, |buffer, image, _, value, count, ranges| {
                clear(buffer, image, [(*value).depth.to_bits(); 4], slice(count, ranges));
            }),
            entry!(PFN_vkCmdBlitImage, |buffer, _, _, _, _, _, _, _| {
                record(buffer, |_| Err(unsupported("no format can be blitted")));
            }),
            entry!(PFN_vkCmdResolveImage, |buffer, _, _, _, _, _, _| {
                record(buffer, |_| Err(unsupported("no image has samples to resolve")));
            }),
        ]
    }
}

unsafe fn record_each<T>(
    buffer: vk::CommandBuffer,
    regions: &[T],
    command: impl Fn(&T) -> Result<Command>,
) {
    // SAFETY: valid usage.
    unsafe { record(buffer, |it| regions.iter().try_for_each(|region| it.push(command(region)?))) }
}

unsafe fn clear(
    buffer: vk::CommandBuffer,
    image: vk::Image,
    colour: [u32; 4],
    ranges: &[vk::ImageSubresourceRange],
) {
    // SAFETY: valid usage.
    unsafe {
        record_each(buffer, ranges, |range| {
            let fill = |to| Command::Fill { to, pattern: get(image).format().encode(colour) };
            Ok(Command::Call(get(image).spans(range)?.into_iter().map(fill).collect()))
        });
    }
}
