//! A logical device: an address space, a queue, and the features that change compiled code.

use std::sync::Arc;

use sassafras_device as backend;

use crate::error::Result;
use crate::physical::{Extension, PhysicalDevice};
use crate::queue::Queue;
use crate::sync::Monitor;

pub struct Device {
    pub physical: Arc<PhysicalDevice>,
    pub backend: Arc<backend::Device>,
    pub extensions: Vec<&'static Extension>,
    pub robust_buffer_access: bool,
    pub monitor: Arc<Monitor>,
    pub queue: Arc<Queue>,
}

impl Device {
    pub fn new(
        physical: Arc<PhysicalDevice>,
        extensions: Vec<&'static Extension>,
        robust_buffer_access: bool,
    ) -> Result<Self> {
        let (backend, monitor) = (Arc::new(physical.settings.open()?), Arc::<Monitor>::default());
        let queue = Queue::start(backend.clone(), monitor.clone(), physical.settings.step_limit)?;
        Ok(Self {
            physical,
            backend,
            extensions,
            robust_buffer_access,
            monitor,
            queue: queue.into(),
        })
    }
}
