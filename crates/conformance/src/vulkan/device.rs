//! Opens the one Vulkan device that the loader offers, and owns what is made on it.

use std::cell::RefCell;
use std::ffi::CStr;
use std::path::Path;

use anyhow::{Context, Result};
use ash::prelude::VkResult;
use ash::{Entry, Instance, vk};

pub struct Device {
    pub instance: Instance,
    pub raw: ash::Device,
    pub queue: vk::Queue,
    /// The driver's own name for its version.
    pub version: String,
    /// Keeps the loader in memory.
    _entry: Entry,
}

/// What a device is opened for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Running shaders, with robust access.
    Run,
    /// Compiling one stage at a time, without it.
    Compile,
}

impl Purpose {
    fn extensions(self) -> &'static [&'static CStr] {
        match self {
            Self::Run => &[
                ash::ext::robustness2::NAME,
                ash::ext::shader_atomic_float::NAME,
                ash::ext::shader_atomic_float2::NAME,
                ash::ext::shader_viewport_index_layer::NAME,
                ash::khr::shader_float_controls2::NAME,
                ash::khr::shader_maximal_reconvergence::NAME,
                ash::khr::shader_subgroup_rotate::NAME,
                ash::khr::workgroup_memory_explicit_layout::NAME,
            ],
            Self::Compile => &[
                ash::khr::pipeline_executable_properties::NAME,
                ash::khr::pipeline_library::NAME,
                ash::ext::graphics_pipeline_library::NAME,
            ],
        }
    }
}

impl Device {
    /// Switches on every feature that the device has.
    pub fn open(loader: &Path, purpose: Purpose) -> Result<Self> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let mut v11 = vk::PhysicalDeviceVulkan11Features::default();
        let mut v12 = vk::PhysicalDeviceVulkan12Features::default();
        let mut v13 = vk::PhysicalDeviceVulkan13Features::default();
        let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
        let mut atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default();
        let mut libraries = vk::PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT::default();
        let mut statistics = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default();
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let names: Vec<_> = purpose.extensions().iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        // SAFETY: `loader` is a Vulkan loader, and each structure outlives the call that reads it.
        unsafe {
            let entry = Entry::load_from(loader).context("cannot load the Vulkan loader")?;
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance =
                entry.create_instance(&info, None).context("there is no Vulkan driver")?;
            let gpu =
                *instance.enumerate_physical_devices()?.first().context("there is no device")?;
            let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
            instance.get_physical_device_properties2(gpu, &mut properties);
            let mut query = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut v11)
                .push_next(&mut v12)
                .push_next(&mut v13)
                .push_next(&mut robustness)
                .push_next(&mut atomics)
                .push_next(&mut libraries)
                .push_next(&mut statistics);
            instance.get_physical_device_features2(gpu, &mut query);
            let features = query.features.robust_buffer_access(purpose == Purpose::Run);
            v13.robust_image_access &= u32::from(purpose == Purpose::Run);
            // The query linked the structures, and `push_next` would follow those links.
            for link in [
                &mut v11.p_next,
                &mut v12.p_next,
                &mut v13.p_next,
                &mut robustness.p_next,
                &mut atomics.p_next,
                &mut libraries.p_next,
                &mut statistics.p_next,
            ] {
                *link = std::ptr::null_mut();
            }
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&names)
                .enabled_features(&features)
                .push_next(&mut v11)
                .push_next(&mut v12)
                .push_next(&mut v13);
            let info = match purpose {
                Purpose::Run => info.push_next(&mut robustness).push_next(&mut atomics),
                Purpose::Compile => info.push_next(&mut libraries).push_next(&mut statistics),
            };
            let raw = instance.create_device(gpu, &info, None).context("cannot open the device")?;
            let version = driver.driver_info_as_c_str()?.to_string_lossy().into_owned();
            Ok(Self { queue: raw.get_device_queue(0, 0), raw, instance, version, _entry: entry })
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every `Scope` borrows the device, so all that was made on it is gone.
        unsafe {
            self.raw.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

/// Destroys the objects of one run, the last first.
pub struct Scope<'d> {
    pub raw: &'d ash::Device,
    /// Where new pipelines are kept, unless it is null.
    pub cache: vk::PipelineCache,
    cleanups: RefCell<Vec<Box<dyn FnOnce() + 'd>>>,
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

impl<'d> Scope<'d> {
    pub fn new(device: &'d Device) -> Self {
        Self { raw: &device.raw, cache: vk::PipelineCache::null(), cleanups: RefCell::default() }
    }

    /// Takes charge of a new object.
    pub fn own<T: Copy + 'd>(&self, made: VkResult<T>, destroy: Destroy<T>) -> Result<T> {
        let (object, raw) = (made.with_context(|| std::any::type_name::<T>())?, self.raw);
        // SAFETY: the object is destroyed once, after `drop` has waited for the device.
        self.cleanups.borrow_mut().push(Box::new(move || unsafe { destroy(raw, object, None) }));
        Ok(object)
    }
}

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        // SAFETY: only one thread uses a device.
        _ = unsafe { self.raw.device_wait_idle() };
        self.cleanups.take().into_iter().rev().for_each(|cleanup| cleanup());
    }
}
