//! How to compile.

use std::ffi::{CStr, c_char};

use sassafras::{Options, Sm, spirv};

use crate::foreign::{self, Growable};
use crate::{Failure, SassafrasLayout};

/// A flag: runs the verifier, the allocation checker and the hazard check.
pub const SASSAFRAS_CHECK: u32 = 1;
/// A flag: refuses a shader that would spill to memory.
pub const SASSAFRAS_DENY_SPILLS: u32 = 2;
/// A flag: puts source lines and names into the listing.
pub const SASSAFRAS_ANNOTATE: u32 = 4;
/// A flag: also makes a cubin, and refuses a shader that cannot be one.
pub const SASSAFRAS_CUBIN: u32 = 8;
/// A flag for SPIR-V: checks each access to a buffer against the buffer's size.
pub const SASSAFRAS_ROBUST_BUFFER_ACCESS: u32 = 16;
const FLAGS: u32 = 2 * SASSAFRAS_ROBUST_BUFFER_ACCESS - 1;

/// A compute shader.
pub const SASSAFRAS_STAGE_COMPUTE: u32 = 1;
/// A vertex shader.
pub const SASSAFRAS_STAGE_VERTEX: u32 = 2;
/// A fragment shader.
pub const SASSAFRAS_STAGE_FRAGMENT: u32 = 3;
const STAGES: [(u32, spirv::Stage); 3] = [
    (SASSAFRAS_STAGE_COMPUTE, spirv::Stage::Compute),
    (SASSAFRAS_STAGE_VERTEX, spirv::Stage::Vertex),
    (SASSAFRAS_STAGE_FRAGMENT, spirv::Stage::Fragment),
];

/// The settings of a compilation. Zero is the default of each.
#[repr(C)]
pub struct SassafrasOptions {
    /// The size of this struct.
    pub struct_size: u32,
    /// The SM version by its own number, as in 89. The default is 86.
    pub sm: u32,
    /// Bounds the declared register count, the hardware's reserve included.
    pub max_regs: u32,
    /// Bounds the register count so that at least this many warps are resident on an SM.
    pub min_warps: u32,
    /// A set of flags.
    pub flags: u32,
    /// For SPIR-V: picks the entry point by its `SASSAFRAS_STAGE_*`.
    pub stage: u32,
    /// For SPIR-V: picks the entry point by its name. A module with only one needs none.
    pub entry: *const c_char,
    /// For SPIR-V: where descriptors are, in place of the default layout.
    pub layout: *const SassafrasLayout,
    /// For SPIR-V: an array of values for specialization constants.
    pub specializations: *const SassafrasSpecialization,
    /// Its length.
    pub specialization_count: usize,
}

/// A value for a specialization constant. An id that the module lacks is ignored.
#[repr(C)]
pub struct SassafrasSpecialization {
    /// The size of this struct.
    pub struct_size: u32,
    /// The constant's `SpecId`.
    pub id: u32,
    /// The value, which is cut to the constant's width. A boolean is true unless this is 0.
    pub bits: u64,
}

// SAFETY: it holds only integers and raw pointers, with no gaps.
unsafe impl Growable for SassafrasOptions {
    const NAME: &str = "SassafrasOptions";
    const FIRST_SIZE: usize = 24 + 4 * size_of::<usize>();
}

// SAFETY: it holds only integers, with no gaps.
unsafe impl Growable for SassafrasSpecialization {
    const NAME: &str = "SassafrasSpecialization";
    const FIRST_SIZE: usize = 16;
}

/// The options in the library's terms.
#[derive(Default)]
pub(crate) struct Settings {
    pub reading: spirv::Options,
    pub compiling: Options,
    pub wants_cubin: bool,
}

impl Settings {
    /// # Safety
    /// `options` is null, or valid with all that it points to.
    pub unsafe fn read(options: *const SassafrasOptions) -> Result<Self, Failure> {
        // SAFETY: the caller's promise.
        let Some(options) = unsafe { foreign::optional(options) }? else {
            return Ok(Self::default());
        };
        if let unknown @ 1.. = options.flags & !FLAGS {
            return Err(Failure::options(format!("{unknown:#x} is no known flag")));
        }
        // SAFETY: the caller's promise.
        let reading = unsafe { options.reading() }?;
        Ok(Self {
            reading,
            compiling: options.compiling()?,
            wants_cubin: options.has(SASSAFRAS_CUBIN),
        })
    }
}

impl SassafrasOptions {
    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    fn compiling(&self) -> Result<Options, Failure> {
        let given = |number: u32| (number != 0).then_some(number);
        let sm = given(self.sm).map(|number| number.to_string().parse::<Sm>()).transpose();
        let sm = sm.map_err(|error| Failure::options(error.to_string()))?;
        Ok(Options::new(sm.unwrap_or_default())
            .max_regs(given(self.max_regs))
            .min_warps(given(self.min_warps))
            .check(self.has(SASSAFRAS_CHECK))
            .deny_spills(self.has(SASSAFRAS_DENY_SPILLS))
            .annotate(self.has(SASSAFRAS_ANNOTATE)))
    }

    /// # Safety
    /// Each pointer is null or valid.
    unsafe fn reading(&self) -> Result<spirv::Options, Failure> {
        // SAFETY: the caller's promise.
        let (entry, layout, specializations) = unsafe {
            (
                (!self.entry.is_null()).then(|| CStr::from_ptr(self.entry)),
                SassafrasLayout::read(self.layout)?,
                foreign::array(self.specializations, self.specialization_count)?,
            )
        };
        let mut options =
            spirv::Options::new().robust_buffer_access(self.has(SASSAFRAS_ROBUST_BUFFER_ACCESS));
        if self.stage != 0 {
            options = options.stage(foreign::meaning(&STAGES, self.stage, "stage")?);
        }
        options = entry.map(CStr::to_string_lossy).into_iter().fold(options, spirv::Options::entry);
        options = layout.into_iter().fold(options, spirv::Options::layout);
        Ok(specializations.iter().fold(options, |options, it| options.specialize(it.id, it.bits)))
    }
}
