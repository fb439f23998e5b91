//! Translates Vello's WGSL into the current folder, as Vello has wgpu do it: with no checks, and with
//! no zeroing of workgroup memory.

use std::error::Error;

use naga::back::spv;
use vello_shaders::compile::ShaderInfo;

fn main() -> Result<(), Box<dyn Error>> {
    let options = spv::Options {
        flags: spv::WriterFlags::empty(),
        force_loop_bounding: false,
        emit_int_div_checks: false,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        ..Default::default()
    };
    for (name, shader) in ShaderInfo::from_default()? {
        let words = spv::write_vec(&shader.module, &shader.module_info, &options, None)?;
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        std::fs::write(format!("{name}.spv"), bytes)?;
    }
    Ok(())
}
