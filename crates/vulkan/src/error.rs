//! Results, and the messages that explain them.

use std::fmt::Display;
use std::io::{self, Write};

use ash::vk;

/// The error is any status but `VK_SUCCESS`, so `VK_TIMEOUT` and `VK_INCOMPLETE` too.
pub type Result<T = ()> = std::result::Result<T, vk::Result>;

/// Says on standard error what a status cannot, and gives the status back.
pub fn explain(status: vk::Result, cause: impl Display) -> vk::Result {
    // A message that cannot be written has nowhere else to go.
    let _ = writeln!(io::stderr(), "sassafras: {cause} (VK_{status:?})");
    status
}

/// The application broke a rule of Vulkan.
pub fn misuse(cause: impl Display) -> vk::Result {
    explain(vk::Result::ERROR_UNKNOWN, cause)
}

pub fn unsupported(cause: impl Display) -> vk::Result {
    explain(vk::Result::ERROR_FEATURE_NOT_PRESENT, cause)
}

/// The status for a failure of the simulator or the GPU.
pub fn from_backend(error: sassafras_device::Error) -> vk::Result {
    let status = match error.kind() {
        sassafras_device::ErrorKind::OutOfMemory => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
        _ => vk::Result::ERROR_UNKNOWN,
    };
    explain(status, error)
}
