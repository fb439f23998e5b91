//! The entry points for drawing, which the queue's graphics bit obliges the driver to have.
//!
//! Render passes and framebuffers can be made, so that an application gets as far as the pipeline and
//! its message. State is ignored, and a command that would draw fails its command buffer.

use ash::vk;

use super::commands::record;
use super::entry::{Entry, entry};
use super::handle::{create, destroy};
use crate::error::{Result, unsupported};

fn refusal(what: &str) -> Result {
    Err(unsupported(format_args!(
        "cannot {what}: this driver runs compute shaders and does not draw"
    )))
}

unsafe fn refuse(buffer: vk::CommandBuffer) {
    // SAFETY: valid usage.
    unsafe { record(buffer, |_| refusal("record a command for drawing")) }
}

pub fn entries() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkCreateGraphicsPipelines, |_, _, count, _, _, out| {
                out.write_bytes(0, count as usize);
                refusal("create a graphics pipeline")
            }),
            entry!(PFN_vkCreateRenderPass, |_, _, _, out| create(out, ())),
            entry!(PFN_vkCreateRenderPass2, |_, _, _, out| create(out, ())),
            entry!(PFN_vkDestroyRenderPass, |_, pass, _| destroy(pass)),
            entry!(PFN_vkCreateFramebuffer, |_, _, _, out| create(out, ())),
            entry!(PFN_vkDestroyFramebuffer, |_, framebuffer, _| destroy(framebuffer)),
            entry!(PFN_vkGetRenderAreaGranularity, |_, _, out| out
                .write(vk::Extent2D { width: 1, height: 1 })),
            entry!(PFN_vkCmdBeginRenderPass, |buffer, _, _| refuse(buffer)),
            entry!(PFN_vkCmdBeginRenderPass2, |buffer, _, _| refuse(buffer)),
            entry!(PFN_vkCmdNextSubpass, |buffer, _| refuse(buffer)),
            entry!(PFN_vkCmdNextSubpass2, |buffer, _, _| refuse(buffer)),
            entry!(PFN_vkCmdEndRenderPass, |buffer| refuse(buffer)),
            entry!(PFN_vkCmdEndRenderPass2, |buffer, _| refuse(buffer)),
            entry!(PFN_vkCmdClearAttachments, |buffer, _, _, _, _| refuse(buffer)),
            entry!(PFN_vkCmdDraw, |buffer, _, _, _, _| refuse(buffer)),
            entry!(PFN_vkCmdDrawIndexed, |buffer, _, _, _, _, _| refuse(buffer)),
            entry!(PFN_vkCmdDrawIndirect, |buffer, _, _, _, _| refuse(buffer)),
            entry!(PFN_vkCmdDrawIndexedIndirect, |buffer, _, _, _, _| refuse(buffer)),
            entry!(PFN_vkCmdDrawIndirectCount, |buffer, _, _, _, _, _, _| refuse(buffer)),
            entry!(PFN_vkCmdDrawIndexedIndirectCount, |buffer, _, _, _, _, _, _| refuse(buffer)),
            entry!(PFN_vkCmdBeginQuery, |buffer, _, _, _| refuse(buffer)),
            entry!(PFN_vkCmdEndQuery, |buffer, _, _| refuse(buffer)),
            entry!(PFN_vkCmdBindIndexBuffer, |_, _, _, _| ()),
            entry!(PFN_vkCmdBindVertexBuffers, |_, _, _, _, _| ()),
            entry!(PFN_vkCmdSetBlendConstants, |_, _| ()),
            entry!(PFN_vkCmdSetDepthBias, |_, _, _, _| ()),
            entry!(PFN_vkCmdSetDepthBounds, |_, _, _| ()),
            entry!(PFN_vkCmdSetLineWidth, |_, _| ()),
            entry!(PFN_vkCmdSetScissor, |_, _, _, _| ()),
            entry!(PFN_vkCmdSetStencilCompareMask, |_, _, _| ()),
            entry!(PFN_vkCmdSetStencilReference, |_, _, _| ()),
            entry!(PFN_vkCmdSetStencilWriteMask, |_, _, _| ()),
            entry!(PFN_vkCmdSetViewport, |_, _, _, _| ()),
        ]
    }
}
