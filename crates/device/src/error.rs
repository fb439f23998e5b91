//! Why a kernel did not run to its end.

use std::fmt::Display;

/// The step at which a launch failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no CUDA driver, no supported GPU, or no way to give it the work.
    #[error("no GPU can be used")]
    Unavailable,
    /// The file is not a cubin, or the launch does not fit its kernel.
    #[error("the launch is invalid")]
    Invalid,
    /// The device would not load or start the kernel. Nothing ran.
    #[error("the cubin was refused")]
    Refused,
    /// The kernel started and then faulted.
    #[error("the kernel faulted")]
    Fault,
    /// The kernel did not end.
    #[error("the kernel hung")]
    Hang,
}

/// A failure to open a device or to run a kernel.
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
