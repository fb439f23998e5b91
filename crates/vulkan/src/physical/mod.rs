//! The physical device: what the driver offers. It offers only what works, so it lacks some things
//! that Vulkan asks of every device, all of them for drawing.

mod extensions;
mod features;
mod formats;
mod limits;
mod properties;

use std::ffi::CStr;

use ash::vk;
pub use extensions::{DEVICE_EXTENSIONS, Extension, INSTANCE_EXTENSIONS};
pub use features::{CORE_FEATURES, FEATURES, Features};
use findshlibs::{Avma, IterationControl, Segment, SharedLibrary, TargetSharedLibrary};
pub use formats::Format;
pub use properties::{Answer, SUBGROUP_LANES};
use sassafras::Sm;
use sha2::{Digest, Sha256};

use crate::error::{Result, explain};
use crate::settings::Settings;

pub const API_VERSION: u32 = vk::make_api_version(0, 1, 2, vk::HEADER_VERSION);
/// Pages are only taken when they are touched, so this is a hint and no reservation.
const HEAP_BYTES: u64 = 8 << 30;

pub struct PhysicalDevice {
    pub settings: Settings,
    sm: Sm,
    build: [u8; vk::UUID_SIZE],
    conformance: vk::ConformanceVersion,
}

impl PhysicalDevice {
    /// `engine` is the name that the application gives for its library.
    pub fn new(settings: Settings, engine: Option<&CStr>) -> Result<Self> {
        let no_id =
            || explain(vk::Result::ERROR_INITIALIZATION_FAILED, "the library has no build id");
        let (sm, build) = (settings.open()?.sm(), uuid(build_id().ok_or_else(no_id)?));
        // The driver has passed no conformance test, which version 0 says. wgpu hides such a device,
        // and its C library reads no variable against that, so wgpu alone is told 1.0.
        let major = (engine == Some(c"wgpu-hal")).into();
        Ok(Self {
            settings,
            sm,
            build,
            conformance: vk::ConformanceVersion::default().major(major),
        })
    }

    /// wgpu takes no queue that lacks the graphics bit.
    pub fn queue_family() -> vk::QueueFamilyProperties {
        use vk::QueueFlags as Flags;
        vk::QueueFamilyProperties {
            queue_flags: Flags::GRAPHICS | Flags::COMPUTE | Flags::TRANSFER,
            queue_count: 1,
            timestamp_valid_bits: 64,
            min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
        }
    }

    /// All memory is the host's, and always mapped.
    pub fn memory() -> vk::PhysicalDeviceMemoryProperties {
        use vk::MemoryPropertyFlags as Flags;
        let property_flags =
            Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
        let heap = vk::MemoryHeap { size: HEAP_BYTES, flags: vk::MemoryHeapFlags::DEVICE_LOCAL };
        vk::PhysicalDeviceMemoryProperties::default()
            .memory_types(&[vk::MemoryType { property_flags, heap_index: 0 }])
            .memory_heaps(&[heap])
    }
}

/// The linker's hash of this library, which covers the compiler in it.
fn build_id() -> Option<Vec<u8>> {
    let (here, mut id) = (Avma((build_id as *const ()).addr()), None);
    TargetSharedLibrary::each(|library| {
        if !library.segments().any(|it| it.is_load() && it.contains_avma(library, here)) {
            return IterationControl::Continue;
        }
        id = library.id().map(|id| id.as_bytes().to_vec());
        IterationControl::Break
    });
    id
}

fn uuid(of: impl AsRef<[u8]>) -> [u8; vk::UUID_SIZE] {
    let digest = Sha256::digest(of);
    std::array::from_fn(|index| digest[index])
}
