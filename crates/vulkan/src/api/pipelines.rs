//! Shader modules, compute pipelines and pipeline caches.

use std::ffi::{CStr, c_void};
use std::time::Instant;

use ash::vk;

use super::entry::{Entry, entry};
use super::handle::{all, create, destroy, get, new_handle, optional};
use super::pointer::{bytes, find, slice};
use crate::cache::Cache;
use crate::device::Device;
use crate::error::{Result, misuse};
use crate::pipeline::{Description, Pipeline};

pub fn entries() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkCreateShaderModule, |_, info, _, out| create(out, code(&*info).to_vec())),
            entry!(PFN_vkDestroyShaderModule, |_, module, _| destroy(module)),
            entry!(PFN_vkCreateComputePipelines, |device, cache, count, infos, _, out| {
                out.write_bytes(0, count as usize);
                let (cache, mut status) = (optional(cache).map(|it| &**it), Ok(()));
                // One that fails does not stop the others.
                for (index, info) in slice(count, infos).iter().enumerate() {
                    let pipeline = new_pipeline(get(device), cache, info);
                    status = status.and(pipeline.map(|it| out.add(index).write(new_handle(it))));
                }
                status
            }),
            entry!(PFN_vkDestroyPipeline, |_, pipeline, _| destroy(pipeline)),
            entry!(PFN_vkCreatePipelineCache, |device, info, _, out| {
                let data = bytes((*info).initial_data_size, (*info).p_initial_data);
                create(out, Cache::new(&get(device).physical.properties(), data))
            }),
            entry!(PFN_vkDestroyPipelineCache, |_, cache, _| destroy(cache)),
            entry!(PFN_vkMergePipelineCaches, |_, cache, count, others| {
                all(count, others).for_each(|other| get(cache).merge(other));
            }),
            entry!(PFN_vkGetPipelineCacheData, |_, cache, size, out| {
                let (data, is_whole) =
                    get(cache).data(if out.is_null() { usize::MAX } else { *size });
                size.write(data.len());
                if !out.is_null() {
                    out.copy_from_nonoverlapping(data.as_ptr().cast(), data.len());
                }
                is_whole.then_some(()).ok_or(vk::Result::INCOMPLETE)
            }),
        ]
    }
}

unsafe fn code<'a>(info: &vk::ShaderModuleCreateInfo<'a>) -> &'a [u8] {
    // SAFETY: valid usage.
    unsafe { bytes(info.code_size, info.p_code) }
}

unsafe fn new_pipeline(
    device: &Device,
    cache: Option<&Cache>,
    info: &vk::ComputePipelineCreateInfo,
) -> Result<Pipeline> {
    let (start, stage) = (Instant::now(), &info.stage);
    // SAFETY: valid usage.
    unsafe {
        let module = optional(stage.module).map(|module| module.as_slice());
        let module = module.or_else(|| find(stage.p_next).map(|info| code(info)));
        let description = Description {
            module: module.ok_or_else(|| misuse("a pipeline has no shader module"))?,
            entry: &CStr::from_ptr(stage.p_name).to_string_lossy(),
            specialization: stage
                .p_specialization_info
                .as_ref()
                .map_or(Ok(vec![]), |it| constants(it))?,
            layout: get(info.layout),
            flags: info.flags,
            robust_buffer_access: is_robust(find(stage.p_next).or(find(info.p_next)), device),
        };
        let pipeline = Pipeline::new(device, cache, &description)?;
        give_feedback(info.p_next, pipeline.was_cached, start);
        Ok(pipeline)
    }
}

unsafe fn constants(info: &vk::SpecializationInfo) -> Result<Vec<(u32, u64)>> {
    // SAFETY: valid usage.
    let (entries, data) = unsafe {
        (slice(info.map_entry_count, info.p_map_entries), bytes(info.data_size, info.p_data))
    };
    let read = |entry: &vk::SpecializationMapEntry| {
        let (id, rest) = (entry.constant_id, data.get(entry.offset as usize..));
        let value = rest.and_then(|rest| rest.get(..entry.size));
        let value =
            value.ok_or_else(|| misuse(format_args!("constant {id} is outside its data")))?;
        Ok((id, value.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))))
    };
    entries.iter().map(read).collect()
}

/// The compiler has one switch for both kinds of buffer, so either turns it on.
fn is_robust(wish: Option<&vk::PipelineRobustnessCreateInfoEXT>, device: &Device) -> bool {
    use vk::PipelineRobustnessBufferBehaviorEXT as Behaviour;
    let wish = wish.copied().unwrap_or_default();
    [wish.storage_buffers, wish.uniform_buffers].into_iter().any(|behaviour| match behaviour {
        Behaviour::DEVICE_DEFAULT => device.robust_buffer_access,
        other => other != Behaviour::DISABLED,
    })
}

unsafe fn give_feedback(chain: *const c_void, was_cached: bool, start: Instant) {
    use vk::PipelineCreationFeedbackFlags as Flags;
    let hit = if was_cached { Flags::APPLICATION_PIPELINE_CACHE_HIT } else { Flags::empty() };
    let duration = start.elapsed().as_nanos() as u64;
    let feedback = vk::PipelineCreationFeedback { flags: Flags::VALID | hit, duration };
    // SAFETY: valid usage.
    unsafe {
        let Some(wish) = find::<vk::PipelineCreationFeedbackCreateInfo>(chain) else { return };
        wish.p_pipeline_creation_feedback.write(feedback);
        if wish.pipeline_stage_creation_feedback_count > 0 {
            wish.p_pipeline_stage_creation_feedbacks.write(feedback);
        }
    }
}
