//! The C API. cbindgen makes `include/sassafras.h` from this crate, comments included.
//!
//! A compilation copies what it needs of its arguments, and leaves all that it makes in one result.
//! So no call keeps a caller's pointer, and nothing is shared between calls.

// The whole crate is a foreign interface.
#![allow(unsafe_code)]
#![warn(missing_docs)]

mod error;
mod foreign;
mod interface;
mod layout;
mod options;
mod resource;
mod result;

use std::ffi::{c_char, c_void};
use std::panic::{self, AssertUnwindSafe};

use sassafras::{Shader, spirv};

pub use crate::error::*;
pub use crate::interface::*;
pub use crate::layout::*;
pub use crate::options::*;
pub use crate::resource::*;
pub use crate::result::*;

/// The library's version, as in `0.1.0`.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Compiles one entry point of a SPIR-V module. The result is never null, and must be freed.
///
/// # Safety
/// `bytes` has `size` bytes, with any alignment. `options` is null, for the defaults, or valid with
/// all that it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sassafras_compile_spirv(
    bytes: *const c_void,
    size: usize,
    options: *const SassafrasOptions,
) -> Box<SassafrasResult> {
    // SAFETY: the caller's promise.
    unsafe {
        compile(bytes.cast(), size, options, |bytes, how| Ok(Shader::from_spirv(bytes, how)?))
    }
}

/// Compiles a shader in RON. The result is never null, and must be freed.
///
/// # Safety
/// `text` has `size` bytes, which do not include a closing zero. `options` is null, for the defaults,
/// or valid with all that it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sassafras_compile_ron(
    text: *const c_char,
    size: usize,
    options: *const SassafrasOptions,
) -> Box<SassafrasResult> {
    let read = |bytes: &[u8], how: &spirv::Options| {
        if *how != spirv::Options::new() {
            return Err(Failure::options(
                "an entry point, specialization, robust access and a layout are for SPIR-V, not RON",
            ));
        }
        let text = str::from_utf8(bytes).map_err(|error| {
            Failure::new(SASSAFRAS_ERROR_INVALID, format!("the text is not UTF-8: {error}"))
        })?;
        Ok(Shader::from_ron(text)?)
    };
    // SAFETY: the caller's promise.
    unsafe { compile(text.cast(), size, options, read) }
}

/// # Safety
/// As for [`sassafras_compile_spirv`].
unsafe fn compile(
    bytes: *const u8,
    size: usize,
    options: *const SassafrasOptions,
    read: impl FnOnce(&[u8], &spirv::Options) -> Result<Shader, Failure>,
) -> Box<SassafrasResult> {
    let outcome = catch(|| {
        // SAFETY: the caller's promise.
        let (bytes, settings) =
            unsafe { (foreign::slice(bytes, size, "the shader")?, Settings::read(options)?) };
        let shader = read(bytes, &settings.reading)?;
        let compiled = sassafras::compile(&shader, &settings.compiling)?;
        let cubin = settings.wants_cubin.then(|| compiled.cubin()).transpose()?;
        Ok(Success::new(&shader, compiled, cubin))
    });
    Box::new(SassafrasResult::new(outcome))
}

/// Turns a panic into a failure. What `work` has half made is dropped, so no broken state is seen.
fn catch<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let said = panic.downcast_ref::<String>().map(String::as_str);
        let said = said.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no reason given");
        Err(Failure::new(SASSAFRAS_ERROR_FAULT, format!("the compiler panicked: {said}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_fault_with_its_message() {
        let register = 7;
        let result = SassafrasResult::new(catch(|| panic!("R{register} is \0taken")));
        let error = sassafras_result_error(Some(&result)).unwrap();
        // SAFETY: the result is alive.
        let message = unsafe { std::ffi::CStr::from_ptr(error.message) };
        assert_eq!(error.status, SASSAFRAS_ERROR_FAULT);
        assert_eq!(message.to_str(), Ok("the compiler panicked: R7 is \u{fffd}taken"));
    }
}
