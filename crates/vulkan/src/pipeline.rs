//! Compute pipelines.

use std::sync::Arc;

use ash::vk::PipelineCreateFlags as Flags;
use sassafras::{Options, spirv};
use sassafras_device::Kernel;

use crate::cache::Cache;
use crate::device::Device;
use crate::error::Result;
use crate::executable::{self, Executable, Request};
use crate::root::PipelineLayout;

/// What the application says of a pipeline.
pub struct Description<'a> {
    pub module: &'a [u8],
    pub entry: &'a str,
    /// Ids and their bits.
    pub specialization: Vec<(u32, u64)>,
    pub layout: &'a Arc<PipelineLayout>,
    pub flags: Flags,
    pub robust_buffer_access: bool,
}

pub struct Pipeline {
    pub executable: Arc<Executable>,
    pub kernel: Kernel,
    pub layout: Arc<PipelineLayout>,
    pub was_cached: bool,
}

impl Pipeline {
    /// No lock is held while compiling, so threads compile side by side.
    pub fn new(device: &Device, cache: Option<&Cache>, description: &Description) -> Result<Self> {
        let request = description.request(device);
        let (key, folder) = (request.key(), &device.physical.settings.dump);
        let entry = description.entry.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let name = format!("{entry:.64}-{}", hex::encode(&key[..6]));
        // First, since a module that cannot be compiled is the one most worth having.
        if let Some(folder) = folder {
            executable::dump(folder, &format!("{name}.spv"), request.module)?;
        }
        let cached = cache.and_then(|cache| cache.get(&key));
        let was_cached = cached.is_some();
        let executable = cached.map_or_else(|| request.compile(name).map(Arc::new), Ok)?;
        if let Some(cache) = cache {
            cache.insert(key, executable.clone());
        }
        if let Some(folder) = folder {
            executable.dump(folder)?;
        }
        let kernel = executable.load(&device.backend)?;
        Ok(Self { executable, kernel, layout: description.layout.clone(), was_cached })
    }
}

impl Description<'_> {
    fn request(&self, device: &Device) -> Request<'_> {
        let settings = &device.physical.settings;
        let as_cubin = settings.target.takes_cubins();
        let layout = self.layout.for_compiler(self.flags.contains(Flags::DISPATCH_BASE));
        let reading = spirv::Options::new()
            .entry(self.entry)
            .stage(spirv::Stage::Compute)
            .robust_buffer_access(self.robust_buffer_access)
            .layout(if as_cubin { layout.with_root_in_parameters() } else { layout });
        let constants = self.specialization.iter();
        let with_listing = settings.dump.is_some()
            || self.flags.contains(Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR);
        let options = Options::new(device.backend.sm()).max_regs(settings.max_regs);
        Request {
            module: self.module,
            reading: constants.fold(reading, |reading, &(id, bits)| reading.specialize(id, bits)),
            options: options.check(settings.check).annotate(with_listing),
            as_cubin,
            with_listing,
        }
    }
}
