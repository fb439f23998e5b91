//! `VK_KHR_pipeline_executable_properties`: a pipeline's statistics and listing.

use std::ffi::c_char;

use ash::vk;

use super::entry::{Entry, entry};
use super::handle::get;
use super::pointer::{enumerate, fill};
use crate::executable::STATISTICS;
use crate::physical::SUBGROUP_LANES;

pub fn entries() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkGetPipelineExecutablePropertiesKHR, |_, info, count, out| {
                let properties = vk::PipelineExecutablePropertiesKHR {
                    stages: vk::ShaderStageFlags::COMPUTE,
                    name: label(&get((*info).pipeline).executable.name),
                    description: label("A compute shader"),
                    subgroup_size: SUBGROUP_LANES,
                    ..Default::default()
                };
                enumerate(count, out, [properties], |place, it| fill(place, it))
            }),
            entry!(PFN_vkGetPipelineExecutableStatisticsKHR, |_, info, count, out| {
                let values = &get((*info).pipeline).executable.statistics;
                let statistics = STATISTICS.iter().zip(values).map(|(it, &value)| {
                    vk::PipelineExecutableStatisticKHR {
                        name: label(it.name),
                        description: label(it.description),
                        format: vk::PipelineExecutableStatisticFormatKHR::UINT64,
                        value: vk::PipelineExecutableStatisticValueKHR { u64: value },
                        ..Default::default()
                    }
                });
                enumerate(count, out, statistics, |place, it| fill(place, it))
            }),
            entry!(PFN_vkGetPipelineExecutableInternalRepresentationsKHR, |_, info, count, out| {
                let (listing, mut is_whole) = (&get((*info).pipeline).executable.listing, true);
                enumerate(count, out, listing, |place, text| is_whole = give_listing(place, text))?;
                is_whole.then_some(()).ok_or(vk::Result::INCOMPLETE)
            }),
        ]
    }
}

/// Gives as much of the text as fits, or its size. It is false if the text was cut.
unsafe fn give_listing(
    place: *mut vk::PipelineExecutableInternalRepresentationKHR,
    text: &str,
) -> bool {
    // SAFETY: valid usage.
    unsafe {
        (*place).name = label("SASS");
        (*place).description = label("The machine code, in nvdisasm's syntax");
        (*place).is_text = vk::TRUE;
        let (data, whole) = ((*place).p_data.cast::<u8>(), text.len() + 1);
        let size = if data.is_null() { whole } else { whole.min((*place).data_size) };
        if !data.is_null() && size > 0 {
            data.copy_from_nonoverlapping(text.as_ptr(), size - 1);
            data.add(size - 1).write(0);
        }
        (*place).data_size = size;
        size == whole
    }
}

/// A C string in an array, cut if need be.
fn label(text: &str) -> [c_char; vk::MAX_DESCRIPTION_SIZE] {
    let mut array = [0; vk::MAX_DESCRIPTION_SIZE];
    let room = &mut array[..vk::MAX_DESCRIPTION_SIZE - 1];
    room.iter_mut().zip(text.bytes()).for_each(|(to, byte)| *to = byte as c_char);
    array
}
