//! Why a compilation failed.

use std::ffi::c_char;
use std::ptr;

use sassafras::ErrorKind;

use crate::foreign::{Strings, struct_size};

/// The shader was compiled. Any other status is an error, and later versions may add some.
pub const SASSAFRAS_OK: u32 = 0;
/// The shader breaks a rule of its format.
pub const SASSAFRAS_ERROR_INVALID: u32 = 1;
/// The target cannot do what the shader asks.
pub const SASSAFRAS_ERROR_UNSUPPORTED: u32 = 2;
/// The shader is past a stated limit, or cannot fit its register budget.
pub const SASSAFRAS_ERROR_LIMIT: u32 = 3;
/// The arguments or the options make no sense.
pub const SASSAFRAS_ERROR_OPTIONS: u32 = 4;
/// The compiler caught a fault of its own. The shader is not to blame.
pub const SASSAFRAS_ERROR_FAULT: u32 = 5;

/// A refusal, with its cause and its place.
#[repr(C)]
pub struct SassafrasError {
    /// The size of this struct.
    pub struct_size: u32,
    /// One of `SASSAFRAS_ERROR_*`.
    pub status: u32,
    /// The line in the source, from 1; 0 if unknown.
    pub line: u32,
    /// The column in characters, from 1; 0 if unknown.
    pub column: u32,
    /// What is wrong, without the place and the help.
    pub message: *const c_char,
    /// What to try, or null.
    pub help: *const c_char,
    /// The source file as a SPIR-V module names it, or null.
    pub path: *const c_char,
}

/// An error with the strings that it points to.
pub(crate) struct Failure {
    pub error: SassafrasError,
    strings: Strings,
}

impl Failure {
    pub fn new(status: u32, message: impl AsRef<str>) -> Self {
        let mut strings = Strings::default();
        let error = SassafrasError {
            struct_size: struct_size::<SassafrasError>(),
            status,
            line: 0,
            column: 0,
            message: strings.keep(message.as_ref()),
            help: ptr::null(),
            path: ptr::null(),
        };
        Self { error, strings }
    }

    pub fn options(message: impl AsRef<str>) -> Self {
        Self::new(SASSAFRAS_ERROR_OPTIONS, message)
    }
}

impl From<sassafras::Error> for Failure {
    fn from(cause: sassafras::Error) -> Self {
        let status = match cause.kind() {
            ErrorKind::Invalid => SASSAFRAS_ERROR_INVALID,
            ErrorKind::Unsupported => SASSAFRAS_ERROR_UNSUPPORTED,
            ErrorKind::Limit => SASSAFRAS_ERROR_LIMIT,
            ErrorKind::Options => SASSAFRAS_ERROR_OPTIONS,
            _ => SASSAFRAS_ERROR_FAULT,
        };
        let Self { mut error, mut strings } = Self::new(status, cause.message());
        (error.line, error.column) = cause.position().unwrap_or_default();
        [error.help, error.path] = [cause.help(), cause.source_path()]
            .map(|text| text.map_or(ptr::null(), |text| strings.keep(text)));
        Self { error, strings }
    }
}
