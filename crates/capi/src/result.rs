//! The outcome of a compilation, and the functions that read it.
//!
//! All but the listing is made at once, so reading changes nothing and cannot fail.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::OnceLock;

use sassafras::interface::Interface;
use sassafras::{Compiled, Shader};

use crate::foreign::{Strings, c_text};
use crate::{
    Failure, SASSAFRAS_ERROR_OPTIONS, SASSAFRAS_OK, SassafrasBankRange, SassafrasBinding,
    SassafrasDriverValue, SassafrasError, SassafrasInterface, SassafrasResource, SassafrasStats,
    SassafrasVarying,
};

/// Compiled code with all that is known about it, or an error.
pub struct SassafrasResult {
    outcome: Result<Success, Failure>,
}

pub(crate) struct Success {
    compiled: Compiled,
    cubin: Option<Vec<u8>>,
    listing: OnceLock<Option<CString>>,
    stats: SassafrasStats,
    interface: SassafrasInterface,
    params: Vec<SassafrasBankRange>,
    uniforms: Vec<SassafrasBankRange>,
    inputs: Vec<SassafrasVarying>,
    outputs: Vec<SassafrasVarying>,
    resources: Vec<SassafrasResource>,
    bindings: Vec<SassafrasBinding>,
    driver_values: Vec<SassafrasDriverValue>,
    /// What the structs above point to.
    _owners: (Strings, Interface),
}

impl Success {
    pub fn new(shader: &Shader, compiled: Compiled, cubin: Option<Vec<u8>>) -> Self {
        let (needs, mut strings, none) =
            (compiled.interface(), Strings::default(), Default::default());
        let (module, names) = (shader.reflection().unwrap_or(&none), &mut strings);
        Self {
            stats: SassafrasStats::new(compiled.stats()),
            interface: SassafrasInterface::new(&needs, module),
            params: needs.params.iter().map(|it| SassafrasBankRange::new(it, names)).collect(),
            uniforms: needs.uniforms.iter().map(|it| SassafrasBankRange::new(it, names)).collect(),
            inputs: needs.inputs.iter().map(|it| SassafrasVarying::input(it, names)).collect(),
            outputs: needs.outputs.iter().map(|it| SassafrasVarying::output(it, names)).collect(),
            resources: module
                .resources
                .iter()
                .map(|it| SassafrasResource::new(it, names))
                .collect(),
            bindings: module.layout.bindings().iter().map(SassafrasBinding::new).collect(),
            driver_values: module
                .layout
                .driver_values()
                .iter()
                .map(SassafrasDriverValue::new)
                .collect(),
            listing: OnceLock::new(),
            compiled,
            cubin,
            _owners: (strings, needs),
        }
    }

    fn listing(&self) -> Option<&CString> {
        let make = || crate::catch(|| Ok(c_text(&self.compiled.listing()))).ok();
        self.listing.get_or_init(make).as_ref()
    }
}

impl SassafrasResult {
    pub(crate) fn new(outcome: Result<Success, Failure>) -> Self {
        Self { outcome }
    }
}

fn success(result: Option<&SassafrasResult>) -> Option<&Success> {
    result?.outcome.as_ref().ok()
}

fn give(bytes: Option<&[u8]>, size: Option<&mut MaybeUninit<usize>>) -> *const u8 {
    size.into_iter().for_each(|size| _ = size.write(bytes.map_or(0, <[u8]>::len)));
    bytes.map_or(ptr::null(), <[u8]>::as_ptr)
}

/// Frees a result. Null is ignored, and here and below is like a result that holds nothing.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_free(result: Option<Box<SassafrasResult>>) {
    drop(result);
}

/// `SASSAFRAS_OK`, or one of `SASSAFRAS_ERROR_*`.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_status(result: Option<&SassafrasResult>) -> u32 {
    let error = sassafras_result_error(result).map_or(SASSAFRAS_OK, |error| error.status);
    result.map_or(SASSAFRAS_ERROR_OPTIONS, |_| error)
}

/// The error, or null if there is none. With an error, all the functions below give null.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_error(
    result: Option<&SassafrasResult>,
) -> Option<&SassafrasError> {
    Some(&result?.outcome.as_ref().err()?.error)
}

/// The encoded instructions, padding included. `size`, unless it is null, gets the count of bytes.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_code(
    result: Option<&SassafrasResult>,
    size: Option<&mut MaybeUninit<usize>>,
) -> *const u8 {
    give(success(result).map(|it| it.compiled.code()), size)
}

/// A file that the CUDA driver loads, or null without `SASSAFRAS_CUBIN`. `size` is as for the code.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_cubin(
    result: Option<&SassafrasResult>,
    size: Option<&mut MaybeUninit<usize>>,
) -> *const u8 {
    give(success(result).and_then(|it| it.cubin.as_deref()), size)
}

/// The instructions in nvdisasm's syntax, one a line. The first call makes the text, and gives null
/// if the compiler faults at that.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_listing(result: Option<&SassafrasResult>) -> *const c_char {
    success(result).and_then(Success::listing).map_or(ptr::null(), |text| text.as_ptr())
}

/// What the code costs.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_stats(
    result: Option<&SassafrasResult>,
) -> Option<&SassafrasStats> {
    Some(&success(result)?.stats)
}

/// What a driver must provide to launch the code.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_interface(
    result: Option<&SassafrasResult>,
) -> Option<&SassafrasInterface> {
    Some(&success(result)?.interface)
}

/// A parameter, in the order of their declarations; null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_param(
    result: Option<&SassafrasResult>,
    index: usize,
) -> Option<&SassafrasBankRange> {
    success(result)?.params.get(index)
}

/// A uniform block, by its index; null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_uniform(
    result: Option<&SassafrasResult>,
    index: usize,
) -> Option<&SassafrasBankRange> {
    success(result)?.uniforms.get(index)
}

/// A declared input of a vertex or fragment shader; null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_input(
    result: Option<&SassafrasResult>,
    index: usize,
) -> Option<&SassafrasVarying> {
    success(result)?.inputs.get(index)
}

/// A declared output of a vertex or fragment shader; null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_output(
    result: Option<&SassafrasResult>,
    index: usize,
) -> Option<&SassafrasVarying> {
    success(result)?.outputs.get(index)
}

/// A binding that the entry point of a SPIR-V module uses, by set and binding; null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_resource(
    result: Option<&SassafrasResult>,
    index: usize,
) -> Option<&SassafrasResource> {
    success(result)?.resources.get(index)
}

/// A binding of the layout that a SPIR-V shader got, by set and binding; null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_binding(
    result: Option<&SassafrasResult>,
    index: usize,
) -> Option<&SassafrasBinding> {
    success(result)?.bindings.get(index)
}

/// A driver's value of that layout; null past the last.
#[unsafe(no_mangle)]
pub extern "C" fn sassafras_result_driver_value(
    result: Option<&SassafrasResult>,
    index: usize,
) -> Option<&SassafrasDriverValue> {
    success(result)?.driver_values.get(index)
}

/// The header promises that threads may share a result. Its raw pointers lead only to data that never
/// changes; this holds the rest to the promise.
const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<(Compiled, Interface, OnceLock<Option<CString>>)>()
};
