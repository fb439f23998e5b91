//! A device under the validation layer, with every feature on.

use std::ffi::{CStr, c_void};
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::{mem, ptr, thread};

use ash::ext::debug_utils;
use ash::prelude::VkResult;
use ash::{Device, Entry, Instance, vk};

type Objections = Mutex<Vec<String>>;
type Cleanup = Box<dyn FnOnce(&Device) + Send>;
type Destroy<T> = unsafe fn(&Device, T, Option<&vk::AllocationCallbacks>);

pub struct Gpu {
    pub instance: Instance,
    pub physical: vk::PhysicalDevice,
    device: Device,
    pub queue: vk::Queue,
    messenger: (debug_utils::Instance, vk::DebugUtilsMessengerEXT),
    objections: Arc<Objections>,
    cleanups: Mutex<Vec<Cleanup>>,
    /// Keeps the loader in memory.
    _entry: Entry,
}

impl Deref for Gpu {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

pub fn new_instance() -> VkResult<(Entry, Instance)> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
    let (layers, extensions) =
        ([c"VK_LAYER_KHRONOS_validation".as_ptr()], [debug_utils::NAME.as_ptr()]);
    let info = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_layer_names(&layers)
        .enabled_extension_names(&extensions);
    let entry = unsafe { Entry::load() }.expect("run this through `cargo xtask vulkan`");
    unsafe { entry.create_instance(&info, None) }.map(|instance| (entry, instance))
}

impl Gpu {
    pub fn new() -> Self {
        let ((entry, instance), objections) =
            (new_instance().unwrap(), Arc::<Objections>::default());
        let listener = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
            .message_type(
                vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION
                    | vk::DebugUtilsMessageTypeFlagsEXT::GENERAL,
            )
            .pfn_user_callback(Some(note))
            .user_data(Arc::as_ptr(&objections).cast_mut().cast());
        let utils = debug_utils::Instance::new(&entry, &instance);
        unsafe {
            let handle = utils.create_debug_utils_messenger(&listener, None).unwrap();
            let [physical] = instance.enumerate_physical_devices().unwrap()[..] else {
                panic!("the loader must show one device");
            };
            let device = new_device(&instance, physical);
            let (queue, cleanups) = (device.get_device_queue(0, 0), Mutex::default());
            Self {
                instance,
                physical,
                device,
                queue,
                messenger: (utils, handle),
                objections,
                cleanups,
                _entry: entry,
            }
        }
    }

    /// Takes charge of a new object.
    pub fn own<T: Copy + Send + 'static>(&self, made: VkResult<T>, destroy: Destroy<T>) -> T {
        let object = made.unwrap();
        self.cleanups
            .lock()
            .unwrap()
            .push(Box::new(move |device| unsafe { destroy(device, object, None) }));
        object
    }

    /// What the layer has objected to since the last call.
    pub fn take_objections(&self) -> Vec<String> {
        mem::take(&mut self.objections.lock().unwrap())
    }
}

unsafe fn new_device(instance: &Instance, physical: vk::PhysicalDevice) -> Device {
    macro_rules! chain {
        ($features:ident: $($structure:ident)*) => {
            let mut $features = vk::PhysicalDeviceFeatures2::default();
            $(let mut link = vk::$structure::default(); $features = $features.push_next(&mut link);)*
        };
    }
    chain!(features: PhysicalDeviceVulkan11Features PhysicalDeviceVulkan12Features
        PhysicalDeviceMaintenance4Features PhysicalDevicePipelineExecutablePropertiesFeaturesKHR
        PhysicalDevicePipelineRobustnessFeaturesEXT PhysicalDeviceShaderAtomicFloatFeaturesEXT
        PhysicalDeviceShaderIntegerDotProductFeatures PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR
        PhysicalDeviceShaderSubgroupRotateFeaturesKHR PhysicalDeviceSubgroupSizeControlFeatures
        PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR
        PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures);
    unsafe {
        instance.get_physical_device_features2(physical, &mut features);
        let extensions = instance.enumerate_device_extension_properties(physical).unwrap();
        let names: Vec<_> = extensions.iter().map(|it| it.extension_name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let mut info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names);
        info.p_next = ptr::from_ref(&features).cast();
        instance.create_device(physical, &info, None).unwrap()
    }
}

unsafe extern "system" fn note(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    objections: *mut c_void,
) -> vk::Bool32 {
    let (message, objections) =
        unsafe { (CStr::from_ptr((*data).p_message), &*objections.cast::<Objections>()) };
    objections.lock().unwrap().push(message.to_string_lossy().into());
    vk::FALSE
}

impl Drop for Gpu {
    fn drop(&mut self) {
        if thread::panicking() {
            return eprintln!("the layer's objections: {:#?}", self.take_objections());
        }
        unsafe {
            // A test may have lost the device on purpose.
            let _ = self.device_wait_idle();
            self.cleanups.lock().unwrap().drain(..).rev().for_each(|cleanup| cleanup(&self.device));
            self.device.destroy_device(None);
            self.messenger.0.destroy_debug_utils_messenger(self.messenger.1, None);
            self.instance.destroy_instance(None);
        }
        let objections = self.take_objections();
        assert!(objections.is_empty(), "the validation layer objects:\n{}", objections.join("\n"));
    }
}

#[test]
fn the_layer_is_heard() {
    let gpu = Gpu::new();
    let no_usage = vk::BufferCreateInfo::default().size(4);
    gpu.own(unsafe { gpu.create_buffer(&no_usage, None) }, Device::destroy_buffer);
    crate::assert_says(&gpu.take_objections().concat(), &["usage"]);
}
