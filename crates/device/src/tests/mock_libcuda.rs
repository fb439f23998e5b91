//! A stand-in for libcuda, which the tests build with rustc. It shows that the calls are made in a
//! workable order with the right arguments; it says nothing of what the real driver accepts.
//!
//! Its GPU is an SM90 whose memory is this process's. Every kernel stores its first argument through
//! its second, unless the first is one of the values below.
#![allow(non_snake_case)]

use std::cell::Cell;
use std::ffi::{CStr, c_char};

const REFUSE: u32 = 0xbad0;
const FAULT: u32 = 0xbad1;
const HANG: u32 = 0xbad2;

const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;
const INVALID_IMAGE: i32 = 200;
const INVALID_CONTEXT: i32 = 201;
const NOT_READY: i32 = 600;
const ILLEGAL_ADDRESS: i32 = 700;
const CONTEXT: usize = 0xc0;

thread_local! {
    /// What every call that needs a working context returns.
    static STATE: Cell<i32> = const { Cell::new(INVALID_CONTEXT) };
    /// Milliseconds. Each kernel takes 250.
    static CLOCK: Cell<f32> = const { Cell::new(0.0) };
}

macro_rules! export {
    ($(fn $name:ident($($argument:tt: $type:ty),*) $body:block)*) => {
        // SAFETY: the caller passes pointers as `cuda.h` asks.
        $(#[unsafe(no_mangle)] unsafe extern "C" fn $name($($argument: $type),*) -> i32 { unsafe { $body } })*
    };
}

/// Panics, which aborts the test, where the real call would block for ever.
fn blocking() -> i32 {
    assert_ne!(STATE.get(), NOT_READY, "this call waits for a kernel that hangs");
    STATE.get()
}

export! {
    fn cuGetErrorName(status: i32, name: *mut *const c_char) {
        *name = c"CUDA_ERROR_ILLEGAL_ADDRESS".as_ptr();
        if status == ILLEGAL_ADDRESS { 0 } else { INVALID_VALUE }
    }
    fn cuInit(flags: u32) { flags as i32 }
    fn cuDeviceGet(device: *mut i32, ordinal: i32) { *device = ordinal; 0 }
    fn cuDeviceGetAttribute(value: *mut i32, attribute: i32, _: i32) {
        *value = if attribute == 75 { 9 } else { 0 };
        0
    }
    fn cuDevicePrimaryCtxRetain(context: *mut usize, _: i32) { *context = CONTEXT; 0 }
    fn cuCtxSetCurrent(context: usize) {
        if context == CONTEXT && STATE.get() == INVALID_CONTEXT {
            STATE.set(0);
        }
        0
    }
    fn cuModuleLoadData(_: *mut usize, image: *const [u8; 4]) {
        if *image == *b"\x7fELF" { blocking() } else { INVALID_IMAGE }
    }
    fn cuModuleGetFunction(_: *mut usize, _: usize, name: *const c_char) {
        if CStr::from_ptr(name) == c"store" { 0 } else { INVALID_VALUE }
    }
    fn cuModuleUnload(_: usize) { blocking() }
    fn cuMemAllocManaged(address: *mut *mut u8, len: usize, flags: u32) {
        assert!(len > 0 && flags == 1);
        if len > 1 << 20 {
            return OUT_OF_MEMORY;
        }
        *address = vec![0xcd; len].leak().as_mut_ptr();
        blocking()
    }
    fn cuMemsetD8_v2(to: *mut u8, value: u8, len: usize) { to.write_bytes(value, len); STATE.get() }
    fn cuMemFree_v2(_: u64) { blocking() }
    fn cuMemcpyHtoD_v2(to: *mut u8, from: *const u8, len: usize) { to.copy_from(from, len); blocking() }
    fn cuMemcpyDtoH_v2(to: *mut u8, from: *const u8, len: usize) { to.copy_from(from, len); blocking() }
    fn cuLaunchKernel(
        _: usize, columns: u32, rows: u32, layers: u32, width: u32, height: u32, depth: u32,
        shared_bytes: u32, stream: usize, params: *const (*const u32, *const *mut u32), extra: usize
    ) {
        assert_eq!([columns, rows, layers, width, height, depth], [1, 2, 3, 4, 5, 6]);
        assert_eq!((shared_bytes, stream, extra), (0, 0, 0));
        CLOCK.set(CLOCK.get() + 250.0);
        match (*params).0.read_unaligned() {
            REFUSE => return INVALID_IMAGE,
            FAULT => STATE.set(ILLEGAL_ADDRESS),
            HANG => STATE.set(NOT_READY),
            value => (*params).1.read_unaligned().write_unaligned(value),
        }
        0
    }
    fn cuStreamQuery(_: usize) { STATE.get() }
    fn cuStreamSynchronize(_: usize) { blocking() }
    fn cuEventCreate(event: *mut *mut f32, _: u32) { *event = Box::into_raw(Box::new(f32::NAN)); 0 }
    fn cuEventRecord(event: *mut f32, _: usize) { *event = CLOCK.get(); 0 }
    fn cuEventElapsedTime(time: *mut f32, start: *const f32, end: *const f32) { *time = *end - *start; STATE.get() }
    fn cuEventDestroy_v2(event: *mut f32) { drop(Box::from_raw(event)); 0 }
}
