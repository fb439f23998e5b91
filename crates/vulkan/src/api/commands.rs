//! Command pools and buffers, and the commands that bind, dispatch and synchronise.

use ash::vk;

use super::entry::{Entry, entry};
use super::handle::{Children, all, create, destroy, get};
use super::pointer::{bytes, slice};
use crate::command::{Command, Grid};
use crate::error::Result;
use crate::record::Recorder;

/// # Safety
///
/// `buffer` is live.
pub unsafe fn record(buffer: vk::CommandBuffer, action: impl FnOnce(&mut Recorder) -> Result) {
    // SAFETY: the caller's promise.
    unsafe { get(buffer) }.lock().record(action);
}

pub fn buffers() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkCreateCommandPool, |_, _, _, out| create(out, Children::new())),
            entry!(PFN_vkDestroyCommandPool, |_, pool, _| destroy(pool)),
            entry!(PFN_vkResetCommandPool, |_, pool, _| {
                get(pool).for_each(|buffer| *buffer.lock() = Recorder::default());
            }),
            entry!(PFN_vkTrimCommandPool, |_, _, _| ()),
            entry!(PFN_vkAllocateCommandBuffers, |_, info, out| {
                for index in 0..(*info).command_buffer_count as usize {
                    out.add(index).write(get((*info).command_pool).add(Default::default()));
                }
            }),
            entry!(PFN_vkFreeCommandBuffers, |_, pool, count, buffers| get(pool)
                .free(slice(count, buffers))),
            entry!(PFN_vkBeginCommandBuffer, |buffer, _| *get(buffer).lock() = Recorder::default()),
            entry!(PFN_vkResetCommandBuffer, |buffer, _| *get(buffer).lock() = Recorder::default()),
            entry!(PFN_vkEndCommandBuffer, |buffer| get(buffer).lock().end()),
        ]
    }
}

pub fn recording() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkCmdBindPipeline, |buffer, _, pipeline| record(buffer, |it| it
                .bind_pipeline(get(pipeline)))),
            entry!(
                PFN_vkCmdBindDescriptorSets,
                |buffer, point, _, first, count, sets, offset_count, offsets| {
                    if point == vk::PipelineBindPoint::COMPUTE {
                        let sets = all(count, sets).map(|set| &**set);
                        record(buffer, |it| {
                            it.bind_sets(first, sets, slice(offset_count, offsets))
                        });
                    }
                }
            ),
            entry!(PFN_vkCmdPushConstants, |buffer, _, stages, offset, size, values| {
                if stages.contains(vk::ShaderStageFlags::COMPUTE) {
                    record(buffer, |it| it.push_constants(offset, bytes(size as usize, values)));
                }
            }),
            entry!(PFN_vkCmdDispatch, |buffer, x, y, z| {
                record(buffer, |it| it.dispatch([0; 3], Grid::Direct([x, y, z])));
            }),
            entry!(PFN_vkCmdDispatchBase, |buffer, base_x, base_y, base_z, x, y, z| {
                record(buffer, |it| it.dispatch([base_x, base_y, base_z], Grid::Direct([x, y, z])));
            }),
            entry!(PFN_vkCmdDispatchIndirect, |buffer, grid, offset| {
                let bytes = size_of::<vk::DispatchIndirectCommand>() as u64;
                record(buffer, |it| {
                    it.dispatch([0; 3], Grid::Indirect(get(grid).part(offset, bytes)?))
                });
            }),
            entry!(PFN_vkCmdExecuteCommands, |buffer, count, others| {
                record(buffer, |it| {
                    all(count, others).try_for_each(|other| it.push(other.lock().call()?))
                });
            }),
            // Commands run one at a time, images have one layout, and the group has one device.
            entry!(PFN_vkCmdPipelineBarrier, |_, _, _, _, _, _, _, _, _, _| ()),
            entry!(PFN_vkCmdSetDeviceMask, |_, _| ()),
            entry!(PFN_vkCmdSetEvent, |buffer, event, _| {
                record(buffer, |it| it.push(Command::Set(get(event).clone(), 1)));
            }),
            entry!(PFN_vkCmdResetEvent, |buffer, event, _| {
                record(buffer, |it| it.push(Command::Set(get(event).clone(), 0)));
            }),
            entry!(PFN_vkCmdWaitEvents, |buffer, count, events, _, _, _, _, _, _, _, _| {
                let mut waits = all(count, events).map(|event| Command::Wait(event.clone(), 1));
                record(buffer, |it| waits.try_for_each(|wait| it.push(wait)));
            }),
        ]
    }
}
