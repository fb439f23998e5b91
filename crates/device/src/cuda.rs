//! The few calls of the CUDA driver API that a launch needs, found in libcuda at run time.
//!
//! All the `unsafe` code of the crate is here. The signatures are those of `cuda.h`.
#![allow(unsafe_code)]

use std::ffi::{CStr, OsStr, c_char, c_int, c_uint, c_void};
use std::ptr;

use libloading::Library;

/// A `CUresult`.
type Status = c_int;
/// A context, module, function or stream.
type Handle = *mut c_void;

const SUCCESS: Status = 0;
const NOT_READY: Status = 600;
const COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const COMPUTE_CAPABILITY_MINOR: c_int = 76;

/// A call that failed, and the name of its status.
#[derive(Debug, thiserror::Error)]
#[error("{call} returned {status}")]
pub struct Failure {
    call: &'static str,
    status: String,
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
    cuMemAlloc_v2(*mut u64, usize);
    cuMemFree_v2(u64);
    cuMemcpyHtoD_v2(u64, *const c_void, usize);
    cuMemcpyDtoH_v2(*mut c_void, u64, usize);
    cuLaunchKernel(Handle, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Handle, *mut *mut c_void, *mut *mut c_void);
    cuStreamQuery(Handle);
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

/// A loaded cubin, which is unloaded when this is dropped.
pub struct Module<'a> {
    driver: &'a Driver,
    handle: Handle,
}

/// GPU memory, which is freed when this is dropped.
pub struct Allocation<'a> {
    driver: &'a Driver,
    address: u64,
    len: usize,
}

impl Driver {
    fn check(&self, call: &'static str, status: Status) -> Result<(), Failure> {
        if status == SUCCESS {
            return Ok(());
        }
        let mut name = ptr::null();
        // SAFETY: `name` is writable, and on success points to a static C string.
        let status = unsafe {
            match (self.cuGetErrorName)(status, &mut name) {
                SUCCESS => CStr::from_ptr(name).to_string_lossy().into_owned(),
                _ => status.to_string(),
            }
        };
        Err(Failure { call, status })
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
        unsafe { call!(self, cuCtxSetCurrent(ptr::with_exposed_provenance_mut(context.handle))) }
    }

    /// Loads `cubin`, which the caller has parsed: the driver takes no length and trusts its headers.
    pub fn load_module(&self, cubin: &[u8]) -> Result<Module<'_>, Failure> {
        let mut handle = ptr::null_mut();
        // SAFETY: the ELF file's tables and sections lie within `cubin`, which outlives the call.
        unsafe { call!(self, cuModuleLoadData(&mut handle, cubin.as_ptr().cast()))? };
        Ok(Module { driver: self, handle })
    }

    pub fn upload(&self, bytes: &[u8]) -> Result<Allocation<'_>, Failure> {
        let mut address = 0;
        // SAFETY: `address` is writable. The driver refuses to allocate nothing.
        unsafe { call!(self, cuMemAlloc_v2(&mut address, bytes.len().max(1)))? };
        let allocation = Allocation { driver: self, address, len: bytes.len() };
        // SAFETY: both sides have `bytes.len()` bytes.
        unsafe { call!(self, cuMemcpyHtoD_v2(address, bytes.as_ptr().cast(), bytes.len()))? };
        Ok(allocation)
    }

    /// Whether everything that was launched has finished.
    pub fn is_idle(&self) -> Result<bool, Failure> {
        // SAFETY: null is the default stream.
        match unsafe { (self.cuStreamQuery)(ptr::null_mut()) } {
            NOT_READY => Ok(false),
            status => self.check("cuStreamQuery", status).map(|()| true),
        }
    }
}

impl Module<'_> {
    /// Starts the kernel `name`. `values` has one entry for each of its parameters, which the caller
    /// has checked; a narrower parameter takes the low bytes.
    pub fn launch(
        &self,
        name: &CStr,
        [columns, rows, layers]: [u32; 3],
        [width, height, depth]: [u32; 3],
        values: &mut [Vec<u8>],
    ) -> Result<(), Failure> {
        let mut pointers: Vec<_> = values.iter_mut().map(|it| it.as_mut_ptr().cast()).collect();
        let (mut function, stream, extra) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: the module is loaded, and there is a pointer to enough bytes for each parameter.
        // The driver copies them before it returns.
        unsafe {
            call!(self.driver, cuModuleGetFunction(&mut function, self.handle, name.as_ptr()))?;
            let params = pointers.as_mut_ptr();
            call!(
                self.driver,
                cuLaunchKernel(
                    function, columns, rows, layers, width, height, depth, 0, stream, params, extra
                )
            )
        }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and is not used again.
        unsafe { (self.driver.cuModuleUnload)(self.handle) };
    }
}

impl Allocation<'_> {
    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn download(&self) -> Result<Vec<u8>, Failure> {
        let mut bytes = vec![0_u8; self.len];
        // SAFETY: both sides have `self.len` bytes.
        unsafe {
            call!(self.driver, cuMemcpyDtoH_v2(bytes.as_mut_ptr().cast(), self.address, self.len))?
        };
        Ok(bytes)
    }
}

impl Drop for Allocation<'_> {
    fn drop(&mut self) {
        // SAFETY: the memory is allocated, and is not used again.
        unsafe { (self.driver.cuMemFree_v2)(self.address) };
    }
}
