//! Handles. Each points to a box that holds one reference to its object, so recorded commands can
//! hold others.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use ash::vk::{self, Handle};
use parking_lot::Mutex;

use super::descriptors::{DescriptorPool, Template};
use super::instance::{Instance, LogicalDevice};
use super::pointer::slice;
use crate::error::Result;
use crate::{cache, descriptor, image, memory, physical, pipeline, queue, record, root, sync};

/// The loader expects this in the first word of a dispatchable object, and then overwrites it.
const LOADER_MAGIC: usize = 0x01cd_c0de;

/// A type of handle.
pub trait Object: Handle + Copy {
    type Target: Send + Sync + 'static;
}

macro_rules! objects {
    ($($handle:ident => $target:ty,)*) => {
        $(impl Object for vk::$handle { type Target = $target; })*
    };
}

objects! {
    Buffer => memory::Storage,
    BufferView => image::View,
    CommandBuffer => Mutex<record::Recorder>,
    CommandPool => Children<vk::CommandBuffer>,
    DescriptorPool => DescriptorPool,
    DescriptorSet => descriptor::Set,
    DescriptorSetLayout => descriptor::SetLayout,
    DescriptorUpdateTemplate => Template,
    Device => LogicalDevice,
    DeviceMemory => memory::Span,
    Event => sync::Counter,
    Fence => sync::Counter,
    Framebuffer => (),
    Image => image::Image,
    ImageView => image::View,
    Instance => Instance,
    PhysicalDevice => physical::PhysicalDevice,
    Pipeline => pipeline::Pipeline,
    PipelineCache => cache::Cache,
    PipelineLayout => root::PipelineLayout,
    QueryPool => sync::QueryPool,
    Queue => queue::Queue,
    RenderPass => (),
    Sampler => sassafras_device::Handle,
    Semaphore => sync::Semaphore,
    ShaderModule => Vec<u8>,
}

#[repr(C)]
struct Slot<T> {
    loader: AtomicUsize,
    object: Arc<T>,
}

pub fn new_handle<H: Object>(object: impl Into<Arc<H::Target>>) -> H {
    let slot = Box::new(Slot { loader: LOADER_MAGIC.into(), object: object.into() });
    H::from_raw(Box::into_raw(slot).expose_provenance() as u64)
}

fn slot<H: Object>(handle: H) -> *mut Slot<H::Target> {
    std::ptr::with_exposed_provenance_mut(handle.as_raw() as usize)
}

/// Gives the application a handle for a new object.
///
/// # Safety
///
/// `out` can be written.
pub unsafe fn create<H: Object>(out: *mut H, object: H::Target) -> Result {
    // SAFETY: the caller's promise.
    unsafe { out.write(new_handle(object)) };
    Ok(())
}

/// # Safety
///
/// `handle` is null, or comes from [`new_handle`] and is not destroyed during `'a`.
pub unsafe fn optional<'a, H: Object>(handle: H) -> Option<&'a Arc<H::Target>> {
    // SAFETY: the caller's promise.
    unsafe { slot(handle).as_ref() }.map(|slot| &slot.object)
}

/// # Safety
///
/// As for [`optional`].
pub unsafe fn get<'a, H: Object>(handle: H) -> &'a Arc<H::Target> {
    // SAFETY: the caller's promise.
    let object = unsafe { optional(handle) };
    object.unwrap_or_else(|| panic!("the application passed a null handle of type {:?}", H::TYPE))
}

/// # Safety
///
/// As for [`slice`], and for [`optional`] with each handle.
pub unsafe fn all<'a, H: Object + 'a>(
    count: u32,
    handles: *const H,
) -> impl Iterator<Item = &'a Arc<H::Target>> + Clone {
    // SAFETY: the caller's promise.
    unsafe { slice(count, handles).iter().map(|&handle| get(handle)) }
}

/// # Safety
///
/// `handle` is null, or comes from [`new_handle`] and is never used again.
pub unsafe fn destroy<H: Object>(handle: H) {
    if !handle.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(slot(handle)) });
    }
}

/// A handle that ends with its owner.
pub struct Owned<H: Object>(u64, PhantomData<fn() -> H>);

impl<H: Object> Owned<H> {
    pub fn new(object: impl Into<Arc<H::Target>>) -> Self {
        Self(new_handle::<H>(object).as_raw(), PhantomData)
    }

    pub fn handle(&self) -> H {
        H::from_raw(self.0)
    }

    pub fn object(&self) -> &H::Target {
        // SAFETY: the handle lives as long as `self`.
        unsafe { get(self.handle()) }
    }
}

impl<H: Object> Drop for Owned<H> {
    fn drop(&mut self) {
        // SAFETY: `new` made the handle, and Vulkan ends its use with its owner's.
        unsafe { destroy(self.handle()) }
    }
}

/// The handles that were allocated from a pool.
pub struct Children<H: Object>(Mutex<HashMap<u64, Owned<H>>>);

impl<H: Object> Children<H> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn add(&self, object: H::Target) -> H {
        let child = Owned::<H>::new(object);
        let handle = child.handle();
        self.0.lock().insert(handle.as_raw(), child);
        handle
    }

    pub fn free(&self, handles: &[H]) {
        let mut children = self.0.lock();
        handles.iter().for_each(|handle| drop(children.remove(&handle.as_raw())));
    }

    pub fn free_all(&self) {
        self.0.lock().clear();
    }

    pub fn for_each(&self, visit: impl Fn(&H::Target)) {
        self.0.lock().values().map(Owned::object).for_each(visit);
    }
}
