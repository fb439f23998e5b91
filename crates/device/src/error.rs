//! Why a kernel did not run to its end.

use std::fmt::Display;

/// The step that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no CUDA driver, no supported GPU, or no way to give it the work.
    #[error("no GPU can be used")]
    Unavailable,
    /// The file is not a cubin, the launch does not fit its kernel, or a range lies outside its memory.
    #[error("the request is invalid")]
    Invalid,
    /// The device would not load or start the kernel. Nothing ran.
    #[error("the code was refused")]
    Refused,
    /// The device has no room for an allocation, or for an entry in a table.
    #[error("the device is out of memory")]
    OutOfMemory,
    /// The kernel started and then faulted.
    #[error("the kernel faulted")]
    Fault,
    /// The kernel did not end.
    #[error("the kernel hung")]
    Hang,
}

/// A failure to open a device, to allocate, or to load or run a kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}: {detail}")]
pub struct Error {
    kind: ErrorKind,
    detail: String,
}

impl Error {
    /// The step that failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl ErrorKind {
    pub(crate) fn because(self, detail: impl Display) -> Error {
        Error { kind: self, detail: detail.to_string() }
    }
}
