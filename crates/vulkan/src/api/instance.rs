//! Instances, the physical device's queries, and logical devices.

use std::ffi::{CStr, c_char};
use std::ops::Deref;

use ash::vk;

use super::DEVICE;
use super::entry::{Entry, entry};
use super::handle::{Owned, create, destroy, get};
use super::pointer::{Chain, enumerate, fill, find, list, slice};
use crate::device::Device;
use crate::error::{Result, explain, unsupported};
use crate::physical::{
    API_VERSION, CORE_FEATURES, DEVICE_EXTENSIONS, Extension, FEATURES, Features,
    INSTANCE_EXTENSIONS, PhysicalDevice,
};
use crate::settings::Settings;

pub struct Instance(Owned<vk::PhysicalDevice>);

/// A device, with the handle of its queue.
pub struct LogicalDevice {
    device: Device,
    queue_handle: Owned<vk::Queue>,
}

impl Deref for LogicalDevice {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

pub fn entries() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkEnumerateInstanceVersion, |out| out.write(API_VERSION)),
            entry!(PFN_vkEnumerateInstanceExtensionProperties, |_, count, out| {
                list(count, out, INSTANCE_EXTENSIONS.iter().map(Extension::properties))
            }),
            entry!(PFN_vkCreateInstance, |info, _, out| create(out, new_instance(&*info)?)),
            entry!(PFN_vkDestroyInstance, |instance, _| destroy(instance)),
            entry!(PFN_vkEnumeratePhysicalDevices, |instance, count, out| {
                list(count, out, [get(instance).0.handle()])
            }),
            entry!(PFN_vkEnumeratePhysicalDeviceGroups, |instance, count, out| {
                let group = vk::PhysicalDeviceGroupProperties::default();
                let group = group.physical_devices(&[get(instance).0.handle()]);
                enumerate(count, out, [group], |place, group| fill(place, group))
            }),
            entry!(PFN_vkEnumerateDeviceExtensionProperties, |_, _, count, out| {
                list(count, out, DEVICE_EXTENSIONS.iter().map(Extension::properties))
            }),
            entry!(PFN_vkEnumerateDeviceLayerProperties, |_, count, _| count.write(0)),
            entry!(PFN_vkCreateDevice, |physical, info, _, out| create(
                out,
                new_device(physical, &*info)?
            )),
        ]
    }
}

pub fn physical_device() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkGetPhysicalDeviceFeatures, |_, out| offer(&CORE_FEATURES, out.cast())),
            entry!(PFN_vkGetPhysicalDeviceFeatures2, |_, out| {
                offer(&CORE_FEATURES, (&raw mut (*out).features).cast());
                known_features(&Chain::new((*out).p_next)).for_each(|(table, at)| offer(table, at));
            }),
            entry!(PFN_vkGetPhysicalDeviceProperties, |gpu, out| out.write(get(gpu).properties())),
            entry!(PFN_vkGetPhysicalDeviceProperties2, |gpu, out| {
                (*out).properties = get(gpu).properties();
                get(gpu).more_properties(&mut Chain::new((*out).p_next));
            }),
            entry!(PFN_vkGetPhysicalDeviceMemoryProperties, |_, out| out
                .write(PhysicalDevice::memory())),
            entry!(PFN_vkGetPhysicalDeviceMemoryProperties2, |_, out| {
                (*out).memory_properties = PhysicalDevice::memory();
            }),
            entry!(PFN_vkGetPhysicalDeviceQueueFamilyProperties, |_, count, out| {
                list(count, out, [PhysicalDevice::queue_family()])
            }),
            entry!(PFN_vkGetPhysicalDeviceQueueFamilyProperties2, |_, count, out| {
                let family = PhysicalDevice::queue_family();
                enumerate(count, out, [family], |place, it| (*place).queue_family_properties = it)
            }),
            entry!(PFN_vkGetPhysicalDeviceFormatProperties, |gpu, format, out| {
                out.write(get(gpu).format_properties(format));
            }),
            entry!(PFN_vkGetPhysicalDeviceFormatProperties2, |gpu, format, out| {
                (*out).format_properties = get(gpu).format_properties(format);
            }),
            entry!(
                PFN_vkGetPhysicalDeviceImageFormatProperties,
                |gpu, format, ty, _, usage, flags, out| {
                    let info = vk::PhysicalDeviceImageFormatInfo2::default().format(format).ty(ty);
                    image_format(gpu, &info.usage(usage).flags(flags), out)
                }
            ),
            entry!(PFN_vkGetPhysicalDeviceImageFormatProperties2, |gpu, info, out| {
                image_format(gpu, &*info, &raw mut (*out).image_format_properties)
            }),
            // Nothing is sparse, and nothing can be shared with other programs.
            entry!(
                PFN_vkGetPhysicalDeviceSparseImageFormatProperties,
                |_, _, _, _, _, _, count, _| count.write(0)
            ),
            entry!(PFN_vkGetPhysicalDeviceSparseImageFormatProperties2, |_, _, count, _| count
                .write(0)),
            entry!(PFN_vkGetPhysicalDeviceExternalBufferProperties, |_, info, out| {
                // Vulkan has a type be compatible with itself, even one that has no feature.
                let memory = vk::ExternalMemoryProperties::default();
                (*out).external_memory_properties =
                    memory.compatible_handle_types((*info).handle_type);
            }),
            entry!(PFN_vkGetPhysicalDeviceExternalFenceProperties, |_, _, out| fill(
                out,
                Default::default()
            )),
            entry!(PFN_vkGetPhysicalDeviceExternalSemaphoreProperties, |_, _, out| fill(
                out,
                Default::default()
            )),
        ]
    }
}

pub fn device() -> Vec<Entry> {
    // SAFETY: valid usage.
    unsafe {
        vec![
            entry!(PFN_vkGetDeviceProcAddr, |device, name| {
                DEVICE.find(CStr::from_ptr(name), get(device).extensions.iter().copied())
            }),
            entry!(PFN_vkDestroyDevice, |device, _| destroy(device)),
            entry!(PFN_vkGetDeviceQueue, |device, _, _, out| out
                .write(get(device).queue_handle.handle())),
            entry!(PFN_vkGetDeviceQueue2, |device, _, out| out
                .write(get(device).queue_handle.handle())),
        ]
    }
}

unsafe fn new_instance(info: &vk::InstanceCreateInfo) -> Result<Instance> {
    // SAFETY: valid usage.
    let engine = unsafe {
        extensions(
            INSTANCE_EXTENSIONS,
            info.enabled_extension_count,
            info.pp_enabled_extension_names,
        )?;
        info.p_application_info.as_ref().and_then(|application| application.engine_name_as_c_str())
    };
    Ok(Instance(Owned::new(PhysicalDevice::new(Settings::from_environment()?, engine)?)))
}

unsafe fn new_device(
    physical: vk::PhysicalDevice,
    info: &vk::DeviceCreateInfo,
) -> Result<LogicalDevice> {
    // SAFETY: valid usage.
    unsafe {
        let names = info.pp_enabled_extension_names;
        let extensions = extensions(DEVICE_EXTENSIONS, info.enabled_extension_count, names)?;
        let core = find::<vk::PhysicalDeviceFeatures2>(info.p_next).map(|it| &it.features);
        let core = core.or(info.p_enabled_features.as_ref()).copied().unwrap_or_default();
        check(&CORE_FEATURES, (&raw const core).cast())?;
        known_features(&Chain::new(info.p_next)).try_for_each(|(table, at)| check(table, at))?;
        let device =
            Device::new(get(physical).clone(), extensions, core.robust_buffer_access != 0)?;
        Ok(LogicalDevice { queue_handle: Owned::new(device.queue.clone()), device })
    }
}

unsafe fn extensions(
    offered: &'static [Extension],
    count: u32,
    names: *const *const c_char,
) -> Result<Vec<&'static Extension>> {
    // SAFETY: valid usage.
    let names = unsafe { slice(count, names).iter().map(|&name| CStr::from_ptr(name)) };
    let missing = |name| {
        explain(vk::Result::ERROR_EXTENSION_NOT_PRESENT, format_args!("there is no {name:?}"))
    };
    names
        .map(|name| offered.iter().find(|it| it.name == name).ok_or_else(|| missing(name)))
        .collect()
}

fn known_features(chain: &Chain) -> impl Iterator<Item = (&'static Features, *mut u8)> {
    chain
        .links()
        .filter_map(|(kind, at)| Some((FEATURES.iter().find(|it| it.structure == kind)?, at)))
}

unsafe fn offer(table: &Features, structure: *mut u8) {
    for (offset, is_offered) in table.fields() {
        // SAFETY: `table` has the offsets of this structure's fields.
        unsafe { structure.add(offset).cast::<vk::Bool32>().write(is_offered.into()) };
    }
}

unsafe fn check(table: &Features, structure: *const u8) -> Result {
    // SAFETY: `table` has the offsets of this structure's fields.
    let is_wanted = |offset| unsafe { structure.add(offset).cast::<vk::Bool32>().read() != 0 };
    match table.fields().position(|(offset, is_offered)| is_wanted(offset) && !is_offered) {
        Some(index) => Err(unsupported(format_args!(
            "feature {} of Vk{} is not offered",
            index + 1,
            table.name
        ))),
        None => Ok(()),
    }
}

unsafe fn image_format(
    physical: vk::PhysicalDevice,
    info: &vk::PhysicalDeviceImageFormatInfo2,
    out: *mut vk::ImageFormatProperties,
) -> Result {
    // SAFETY: valid usage.
    unsafe {
        let properties = match find::<vk::PhysicalDeviceExternalImageFormatInfo>(info.p_next) {
            Some(external) if !external.handle_type.is_empty() => {
                Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)
            }
            _ => get(physical).image_format_properties(info),
        };
        out.write(properties.unwrap_or_default());
        properties.map(drop)
    }
}
