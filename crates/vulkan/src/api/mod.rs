//! The C interface: what the loader calls, and one table of entry points for each subject.
//!
//! All `unsafe` here rests on one contract, Vulkan's *valid usage*: handles are live objects of this
//! driver, and pointers lead to as many values as their counts say. A driver cannot check that.
#![allow(unsafe_code)]

mod commands;
mod descriptors;
mod drawing;
mod entry;
mod handle;
mod instance;
mod pipelines;
mod pointer;
mod resources;
mod statistics;
mod sync;
mod transfers;

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

use ash::vk;
use entry::{Entry, guard};

use crate::physical::{DEVICE_EXTENSIONS, Extension, INSTANCE_EXTENSIONS};

/// From this version of the loader's interface on, the loader checks an application's API version.
const LOADER_INTERFACE: u32 = 5;

/// Entry points, by their names without a vendor's suffix.
struct Table {
    core: HashMap<&'static str, unsafe extern "system" fn()>,
    /// Those that no version up to ours has.
    extended: HashMap<&'static str, unsafe extern "system" fn()>,
}

static INSTANCE: LazyLock<Table> =
    LazyLock::new(|| Table::new([instance::entries(), instance::physical_device()], []));

static DEVICE: LazyLock<Table> = LazyLock::new(|| {
    let core = [
        commands::buffers(),
        commands::recording(),
        descriptors::entries(),
        drawing::entries(),
        instance::device(),
        pipelines::entries(),
        resources::memory(),
        resources::buffers(),
        resources::images(),
        sync::queue(),
        sync::primitives(),
        sync::queries(),
        transfers::entries(),
    ];
    Table::new(core, [resources::maintenance4(), statistics::entries()])
});

impl Table {
    fn new(
        core: impl IntoIterator<Item = Vec<Entry>>,
        extended: impl IntoIterator<Item = Vec<Entry>>,
    ) -> Self {
        let pair = |entry: Entry| (without_vendor(entry.name), entry.function);
        Self {
            core: core.into_iter().flatten().map(pair).collect(),
            extended: extended.into_iter().flatten().map(pair).collect(),
        }
    }

    fn find<'a>(
        &self,
        name: &CStr,
        enabled: impl IntoIterator<Item = &'a Extension>,
    ) -> vk::PFN_vkVoidFunction {
        let name = name.to_str().ok()?;
        if !enabled.into_iter().any(|extension| extension.has(name)) {
            return self.core.get(name).copied();
        }
        let name = without_vendor(name);
        self.core.get(name).or_else(|| self.extended.get(name)).copied()
    }
}

fn without_vendor(name: &str) -> &str {
    name.trim_end_matches("KHR").trim_end_matches("EXT")
}

/// # Safety
///
/// `version` points to the newest version that the loader has.
#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(
    version: *mut u32,
) -> vk::Result {
    // SAFETY: the caller's promise.
    let version = unsafe { &mut *version };
    *version = LOADER_INTERFACE.min(*version);
    vk::Result::SUCCESS
}

/// # Safety
///
/// `name` is a C string.
#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) };
    guard(|| {
        INSTANCE.find(name, INSTANCE_EXTENSIONS).or_else(|| DEVICE.find(name, DEVICE_EXTENSIONS))
    })
}

/// For commands of a physical device that the loader does not know. The driver has none.
#[unsafe(no_mangle)]
extern "system" fn vk_icdGetPhysicalDeviceProcAddr(
    _: vk::Instance,
    _: *const c_char,
) -> vk::PFN_vkVoidFunction {
    None
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use super::*;

    fn is_known(name: &CStr) -> bool {
        // SAFETY: the name is a C string.
        unsafe { vk_icdGetInstanceProcAddr(vk::Instance::null(), name.as_ptr()) }.is_some()
    }

    /// ash asks for each command of a version or an extension, by Khronos's registry.
    #[test]
    fn every_command_that_is_promised_is_there() {
        let check = |name: &CStr| {
            assert!(is_known(name), "{name:?} is missing");
            ptr::null()
        };
        macro_rules! load {
            ($($($part:ident)::+),*) => { $(ash::$($part)::+::load(check);)* };
        }
        load!(InstanceFnV1_0, InstanceFnV1_1, DeviceFnV1_0, DeviceFnV1_1, DeviceFnV1_2);
        load!(khr::get_physical_device_properties2::InstanceFn, ext::host_query_reset::DeviceFn);
        load!(khr::bind_memory2::DeviceFn, khr::buffer_device_address::DeviceFn);
        load!(khr::get_memory_requirements2::DeviceFn, khr::timeline_semaphore::DeviceFn);
        load!(
            khr::maintenance1::DeviceFn,
            khr::maintenance3::DeviceFn,
            khr::maintenance4::DeviceFn
        );
        load!(khr::pipeline_executable_properties::DeviceFn);
    }

    #[test]
    fn a_command_needs_its_version_or_its_extension() {
        assert!(DEVICE.find(c"vkTrimCommandPool", []).is_some());
        assert!(DEVICE.find(c"vkTrimCommandPoolKHR", []).is_none());
        assert!(DEVICE.find(c"vkCreateDevice", []).is_none());
        assert!(!is_known(c"vkGetDeviceBufferMemoryRequirements") && !is_known(c"vkCmdDrawKHR"));
    }
}
