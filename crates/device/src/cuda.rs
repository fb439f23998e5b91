//! The few calls of the CUDA driver API that a device needs, found in libcuda at run time.
//!
//! All the `unsafe` code of the crate is here. The signatures are those of `cuda.h`.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_char, c_int, c_uint, c_void};
use std::time::Duration;
use std::{mem, ptr};

use libloading::Library;

/// A `CUresult`.
type Status = c_int;
/// A context, module, function, event or stream.
type Handle = *mut c_void;

const SUCCESS: Status = 0;
const OUT_OF_MEMORY: Status = 2;
const NOT_READY: Status = 600;
const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;
/// Every stream may use the memory.
const ATTACH_GLOBAL: c_uint = 1;

/// A call that failed, and the name of its status.
#[derive(Debug, thiserror::Error)]
#[error("{call} returned {name}")]
pub struct Failure {
    call: &'static str,
    status: Status,
    name: String,
}

impl Failure {
    pub fn is_out_of_memory(&self) -> bool {
        self.status == OUT_OF_MEMORY
    }
}

macro_rules! functions {
    ($($name:ident($($argument:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Driver {
            $($name: unsafe extern "C" fn($($argument),*) -> Status,)*
            /// Keeps the functions loaded.
            _library: Library,
        }

        impl Driver {
            /// Loads libcuda from `path`.
            pub fn load(path: &OsStr) -> Result<Self, libloading::Error> {
                // SAFETY: libcuda's initialisers ask nothing of the process, and each function is
                // given the type that `cuda.h` declares.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* _library: library })
                }
            }
        }
    };
}

functions! {
    cuGetErrorName(Status, *mut *const c_char);
    cuInit(c_uint);
    cuDeviceGet(*mut c_int, c_int);
    cuDeviceGetAttribute(*mut c_int, c_int, c_int);
    cuDevicePrimaryCtxRetain(*mut Handle, c_int);
    cuCtxSetCurrent(Handle);
    cuModuleLoadData(*mut Handle, *const c_void);
    cuModuleGetFunction(*mut Handle, Handle, *const c_char);
    cuModuleUnload(Handle);
    cuMemAllocManaged(*mut u64, usize, c_uint);
    cuMemsetD8_v2(u64, u8, usize);
    cuMemFree_v2(u64);
    cuMemcpyHtoD_v2(u64, *const c_void, usize);
    cuMemcpyDtoH_v2(*mut c_void, u64, usize);
    cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void, *mut *mut c_void);
    cuStreamQuery(Handle);
    cuStreamSynchronize(Handle);
    cuEventCreate(*mut Handle, c_uint);
    cuEventRecord(Handle, Handle);
    cuEventElapsedTime(*mut f32, Handle, Handle);
    cuEventDestroy_v2(Handle);
}

macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),*)) => {
        $driver.check(stringify!($name), ($driver.$name)($($argument),*))
    };
}

/// The primary context of a GPU. It lives as long as the process.
pub struct Context {
    handle: usize,
    /// The number of the GPU's SM version.
    pub sm: u32,
}

/// A loaded cubin, and one kernel in it.
#[derive(Default)]
pub struct Module {
    handle: usize,
    function: usize,
}

/// Managed memory, which has the same address on the host.
#[derive(Default)]
pub struct Memory {
    address: u64,
    len: usize,
}

/// A point in the GPU's work.
pub struct Event<'a> {
    driver: &'a Driver,
    handle: Handle,
}

impl Driver {
    fn check(&self, call: &'static str, status: Status) -> Result<(), Failure> {
        if status == SUCCESS {
            return Ok(());
        }
        let mut name = ptr::null();
        // SAFETY: `name` is writable, and on success points to a static C string.
        let name = unsafe {
            match (self.cuGetErrorName)(status, &mut name) {
                SUCCESS => CStr::from_ptr(name).to_string_lossy().into_owned(),
                _ => status.to_string(),
            }
        };
        Err(Failure { call, status, name })
    }

    /// Opens the first GPU.
    pub fn open(&self) -> Result<Context, Failure> {
        let (mut device, mut major, mut minor, mut handle) = (0, 0, 0, ptr::null_mut());
        // SAFETY: every pointer is to a local of the declared type.
        unsafe {
            call!(self, cuInit(0))?;
            call!(self, cuDeviceGet(&mut device, 0))?;
            call!(self, cuDeviceGetAttribute(&mut major, COMPUTE_CAPABILITY_MAJOR, device))?;
            call!(self, cuDeviceGetAttribute(&mut minor, COMPUTE_CAPABILITY_MINOR, device))?;
            call!(self, cuDevicePrimaryCtxRetain(&mut handle, device))?;
        }
        Ok(Context { handle: handle.expose_provenance(), sm: (major * 10 + minor) as u32 })
    }

    /// Makes this thread's calls go to `context`.
    pub fn enter(&self, context: &Context) -> Result<(), Failure> {
        // SAFETY: the context was retained and is never released.
        unsafe { call!(self, cuCtxSetCurrent(handle(context.handle))) }
    }

    /// Loads `cubin`, which the caller has parsed: the driver takes no length and trusts its headers.
    pub fn load_module(&self, cubin: &[u8], kernel: &CStr) -> Result<Module, Failure> {
        let (mut handle, mut function) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the ELF file's tables and sections lie within `cubin`, which outlives the call, and
        // the module is unloaded only if nothing else is to name it.
        unsafe {
            call!(self, cuModuleLoadData(&mut handle, cubin.as_ptr().cast()))?;
            call!(self, cuModuleGetFunction(&mut function, handle, kernel.as_ptr()))
                .inspect_err(|_| _ = (self.cuModuleUnload)(handle))?;
        }
        Ok(Module { handle: handle.expose_provenance(), function: function.expose_provenance() })
    }

    pub fn unload(&self, module: &mut Module) {
        // SAFETY: the module is loaded or null, and is left null.
        unsafe { (self.cuModuleUnload)(handle(mem::take(module).handle)) };
    }

    pub fn allocate(&self, len: usize) -> Result<Memory, Failure> {
        let mut address = 0;
        // SAFETY: `address` is writable. The driver refuses to allocate nothing.
        unsafe { call!(self, cuMemAllocManaged(&mut address, len.max(1), ATTACH_GLOBAL))? };
        Ok(Memory { address, len })
    }

    pub fn free(&self, memory: &mut Memory) {
        // SAFETY: the memory is allocated or null, and is left null and empty.
        unsafe { (self.cuMemFree_v2)(mem::take(memory).address) };
    }

    pub fn clear(&self, memory: &Memory) -> Result<(), Failure> {
        // SAFETY: the memory has that many bytes. Null is the default stream.
        unsafe {
            call!(self, cuMemsetD8_v2(memory.address, 0, memory.len))?;
            call!(self, cuStreamSynchronize(ptr::null_mut()))
        }
    }

    pub fn upload(&self, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<(), Failure> {
        let to = memory.place(offset, bytes.len());
        // SAFETY: both sides have `bytes.len()` bytes. Null is the default stream.
        unsafe {
            call!(self, cuMemcpyHtoD_v2(to, bytes.as_ptr().cast(), bytes.len()))?;
            call!(self, cuStreamSynchronize(ptr::null_mut()))
        }
    }

    pub fn download(
        &self,
        memory: &Memory,
        offset: usize,
        bytes: &mut [u8],
    ) -> Result<(), Failure> {
        let from = memory.place(offset, bytes.len());
        // SAFETY: both sides have `bytes.len()` bytes.
        unsafe { call!(self, cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), from, bytes.len())) }
    }

    /// Starts a kernel. `values` has the bytes of each of its parameters, which the caller has checked.
    pub fn launch(
        &self,
        module: &Module,
        [columns, rows, layers]: [u32; 3],
        [width, height, depth]: [u32; 3],
        values: &[&[u8]],
    ) -> Result<(), Failure> {
        let mut pointers: Vec<_> = values.iter().map(|it| it.as_ptr().cast_mut().cast()).collect();
        let (function, params) = (handle(module.function), pointers.as_mut_ptr());
        let (stream, extra) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the module is loaded, and there is a pointer to enough bytes for each parameter.
        // The driver only reads them, and does so before it returns.
        unsafe {
            call!(
                self,
                cuLaunchKernel(
                    function, columns, rows, layers, width, height, depth, 0, stream, params, extra
                )
            )
        }
    }

    /// Whether everything that was launched has finished.
    pub fn is_idle(&self) -> Result<bool, Failure> {
        // SAFETY: null is the default stream.
        match unsafe { (self.cuStreamQuery)(ptr::null_mut()) } {
            NOT_READY => Ok(false),
            status => self.check("cuStreamQuery", status).map(|()| true),
        }
    }

    /// The moment at which everything that was launched so far will have finished.
    pub fn record_event(&self) -> Result<Event<'_>, Failure> {
        let mut handle = ptr::null_mut();
        // SAFETY: `handle` is writable.
        unsafe { call!(self, cuEventCreate(&mut handle, 0))? };
        let event = Event { driver: self, handle };
        // SAFETY: the event exists, and null is the default stream.
        unsafe { call!(self, cuEventRecord(handle, ptr::null_mut()))? };
        Ok(event)
    }
}

fn handle(address: usize) -> Handle {
    ptr::with_exposed_provenance_mut(address)
}

impl Memory {
    pub fn address(&self) -> u64 {
        self.address
    }

    fn place(&self, offset: usize, len: usize) -> u64 {
        assert!(offset <= self.len && len <= self.len - offset, "the caller checks the range");
        self.address + offset as u64
    }
}

impl Event<'_> {
    /// The time from `earlier`. Both have passed.
    pub fn since(&self, earlier: &Self) -> Result<Duration, Failure> {
        let mut milliseconds = 0.0;
        // SAFETY: both events exist, and `milliseconds` is writable.
        unsafe {
            call!(self.driver, cuEventElapsedTime(&mut milliseconds, earlier.handle, self.handle))?
        };
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }
}

impl Drop for Event<'_> {
    fn drop(&mut self) {
        // SAFETY: the event exists, and is not used again.
        unsafe { (self.driver.cuEventDestroy_v2)(self.handle) };
    }
}
