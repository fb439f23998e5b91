//! What compiled code costs, and what a driver must know to launch it. `docs/abi.md` has the rules.

use std::ffi::c_char;

use sassafras::Stats;
use sassafras::interface::{self, Destination, Interface, Stage};
use sassafras::spirv::Reflection;

use crate::foreign::{self, Strings, struct_size};
use crate::{
    SASSAFRAS_STAGE_COMPUTE, SASSAFRAS_STAGE_FRAGMENT, SASSAFRAS_STAGE_VERTEX, SassafrasLocation,
};

/// A fragment shader can discard or demote.
pub const SASSAFRAS_FRAGMENT_KILLS: u32 = 1;
/// It reads the mask of covered samples.
pub const SASSAFRAS_FRAGMENT_READS_SAMPLE_MASK: u32 = 2;
/// It must run once for each sample.
pub const SASSAFRAS_FRAGMENT_PER_SAMPLE: u32 = 4;
/// Depth and stencil must be tested before it runs.
pub const SASSAFRAS_FRAGMENT_EARLY_TESTS: u32 = 8;
/// The mask that it reads must have passed those tests.
pub const SASSAFRAS_FRAGMENT_POST_DEPTH_COVERAGE: u32 = 16;
/// The depth that it writes is no less than the fragment's own.
pub const SASSAFRAS_FRAGMENT_DEPTH_GREATER: u32 = 32;
/// The depth that it writes is no more than the fragment's own.
pub const SASSAFRAS_FRAGMENT_DEPTH_LESS: u32 = 64;

/// A numbered location, or a fragment's render target.
pub const SASSAFRAS_VARYING_LOCATION: u32 = 1;
/// The vertex's position.
pub const SASSAFRAS_VARYING_POSITION: u32 = 2;
/// The size of the vertex's point.
pub const SASSAFRAS_VARYING_POINT_SIZE: u32 = 3;
/// The layer of the vertex's primitive.
pub const SASSAFRAS_VARYING_LAYER: u32 = 4;
/// The viewport of the vertex's primitive.
pub const SASSAFRAS_VARYING_VIEWPORT_INDEX: u32 = 5;
/// A clip distance, in one of the eight places that clip and cull distances share.
pub const SASSAFRAS_VARYING_CLIP_DISTANCE: u32 = 6;
/// A cull distance, in one of those places.
pub const SASSAFRAS_VARYING_CULL_DISTANCE: u32 = 7;
/// The fragment's depth.
pub const SASSAFRAS_VARYING_DEPTH: u32 = 8;
/// The samples that the fragment may write.
pub const SASSAFRAS_VARYING_SAMPLE_MASK: u32 = 9;

/// What a shader costs. Counts are of the code as it stands, not as it runs.
#[repr(C)]
pub struct SassafrasStats {
    /// The size of this struct.
    pub struct_size: u32,
    /// Instructions, without the padding after the last.
    pub instructions: u32,
    /// Warps that one SM can keep resident.
    pub warps_per_sm: u32,
    /// Instructions that store registers to spill slots.
    pub spill_stores: u32,
    /// Instructions that load registers from spill slots.
    pub spill_loads: u32,
    /// Moves from a register to a register of any file.
    pub copies: u32,
    /// An estimate of the cycles that one warp takes alone.
    pub cycles: u64,
}

/// The resources that the code needs. A field of another stage is zero.
#[repr(C)]
pub struct SassafrasInterface {
    /// The size of this struct.
    pub struct_size: u32,
    /// One of `SASSAFRAS_STAGE_*`.
    pub stage: u32,
    /// General registers for each thread, the hardware's reserve included.
    pub gprs: u32,
    /// Local memory for each thread, a multiple of 16 bytes.
    pub local_bytes: u32,
    /// Compute: the threads of a workgroup along x, y and z.
    pub workgroup: [u32; 3],
    /// Compute: shared memory for each workgroup.
    pub shared_bytes: u32,
    /// Compute: the address at which that starts.
    pub shared_offset: u32,
    /// Compute: how many workgroup barriers the code names.
    pub barriers: u32,
    /// Vertex: a bit for each of the eight distances that clips.
    pub clip_mask: u32,
    /// Vertex: a bit for each that culls.
    pub cull_mask: u32,
    /// Fragment: a set of `SASSAFRAS_FRAGMENT_*`.
    pub fragment_flags: u32,
    /// SPIR-V: where the shader looks for byte 0 of the push constants.
    pub push_constants: SassafrasLocation,
    /// SPIR-V: where the last push constant ends.
    pub push_constant_bytes: u32,
    /// The constant bank to which the driver must bind `constants`, if there are any.
    pub constant_bank: u32,
    /// The words of the shader's own tables; null if it has none.
    pub constants: *const u32,
    /// How many there are.
    pub constant_count: usize,
    /// Vertex and fragment: the words of the program header, which goes just before the code. Else null.
    pub header: *const u32,
    /// How many there are.
    pub header_count: usize,
}

/// Bytes of a constant bank that the driver fills: a parameter or a uniform block.
#[repr(C)]
pub struct SassafrasBankRange {
    /// The size of this struct.
    pub struct_size: u32,
    /// The constant bank.
    pub bank: u32,
    /// Where in the bank it starts.
    pub offset: u32,
    /// Its size.
    pub bytes: u32,
    /// Its name in the shader.
    pub name: *const c_char,
}

/// An input or an output of a vertex or fragment shader.
#[repr(C)]
pub struct SassafrasVarying {
    /// The size of this struct.
    pub struct_size: u32,
    /// One of `SASSAFRAS_VARYING_*`.
    pub kind: u32,
    /// The number of the location, or the place of the distance.
    pub index: u32,
    /// The first of a location's four components that it takes.
    pub component: u32,
    /// How many 32-bit components it has.
    pub components: u32,
    /// 1 if they are floats, and 0 if integers.
    pub is_float: u32,
    /// Its name in the shader.
    pub name: *const c_char,
}

impl SassafrasStats {
    pub(crate) fn new(stats: &Stats) -> Self {
        let &Stats {
            instructions, warps_per_sm, spill_stores, spill_loads, copies, cycles, ..
        } = stats;
        let struct_size = struct_size::<Self>();
        Self { struct_size, instructions, warps_per_sm, spill_stores, spill_loads, copies, cycles }
    }
}

impl SassafrasInterface {
    /// It points into the vectors of `needs`.
    pub(crate) fn new(needs: &Interface, module: &Reflection) -> Self {
        let (bank, constants) =
            needs.constants.as_ref().map_or((0, &[][..]), |it| (it.bank, &it.words));
        let mut made = Self {
            struct_size: struct_size::<Self>(),
            stage: 0,
            gprs: needs.gprs,
            local_bytes: needs.local_bytes,
            workgroup: [0; 3],
            shared_bytes: 0,
            shared_offset: 0,
            barriers: 0,
            clip_mask: 0,
            cull_mask: 0,
            fragment_flags: 0,
            push_constants: SassafrasLocation::new(module.layout.push_constants()),
            push_constant_bytes: module.push_constant_bytes,
            constant_bank: bank.into(),
            constants: foreign::first(constants),
            constant_count: constants.len(),
            header: foreign::first(&needs.header),
            header_count: needs.header.len(),
        };
        made.set_stage(needs.stage);
        made
    }

    fn set_stage(&mut self, stage: Stage) {
        match stage {
            Stage::Compute { workgroup, shared_bytes, shared_offset, barriers, .. } => {
                (self.stage, self.workgroup, self.barriers) =
                    (SASSAFRAS_STAGE_COMPUTE, workgroup, barriers);
                (self.shared_bytes, self.shared_offset) = (shared_bytes, shared_offset);
            }
            Stage::Vertex { clip_mask, cull_mask, .. } => {
                self.stage = SASSAFRAS_STAGE_VERTEX;
                (self.clip_mask, self.cull_mask) = (clip_mask.into(), cull_mask.into());
            }
            Stage::Fragment {
                kills,
                reads_sample_mask,
                per_sample,
                early_fragment_tests,
                post_depth_coverage,
                depth_greater,
                depth_less,
                ..
            } => {
                let flags = [
                    (kills, SASSAFRAS_FRAGMENT_KILLS),
                    (reads_sample_mask, SASSAFRAS_FRAGMENT_READS_SAMPLE_MASK),
                    (per_sample, SASSAFRAS_FRAGMENT_PER_SAMPLE),
                    (early_fragment_tests, SASSAFRAS_FRAGMENT_EARLY_TESTS),
                    (post_depth_coverage, SASSAFRAS_FRAGMENT_POST_DEPTH_COVERAGE),
                    (depth_greater, SASSAFRAS_FRAGMENT_DEPTH_GREATER),
                    (depth_less, SASSAFRAS_FRAGMENT_DEPTH_LESS),
                ];
                self.stage = SASSAFRAS_STAGE_FRAGMENT;
                self.fragment_flags = foreign::flags(flags);
            }
            other => unreachable!("the C API lacks {other:?}"),
        }
    }
}

impl SassafrasBankRange {
    pub(crate) fn new(range: &interface::Binding, strings: &mut Strings) -> Self {
        let (bank, name) = (range.bank.into(), strings.keep(&range.name));
        Self {
            struct_size: struct_size::<Self>(),
            bank,
            offset: range.offset,
            bytes: range.bytes,
            name,
        }
    }
}

impl SassafrasVarying {
    pub(crate) fn input(input: &interface::Input, strings: &mut Strings) -> Self {
        let (to, name) = (Destination::Location(input.location), strings.keep(&input.name));
        Self::new(to, [input.component, input.components], input.is_float, name)
    }

    pub(crate) fn output(output: &interface::Output, strings: &mut Strings) -> Self {
        let name = strings.keep(&output.name);
        Self::new(output.to, [output.component, output.components], output.is_float, name)
    }

    fn new(to: Destination, span: [u8; 2], is_float: bool, name: *const c_char) -> Self {
        let (kind, index) = match to {
            Destination::Location(index) => (SASSAFRAS_VARYING_LOCATION, index),
            Destination::Position => (SASSAFRAS_VARYING_POSITION, 0),
            Destination::PointSize => (SASSAFRAS_VARYING_POINT_SIZE, 0),
            Destination::Layer => (SASSAFRAS_VARYING_LAYER, 0),
            Destination::ViewportIndex => (SASSAFRAS_VARYING_VIEWPORT_INDEX, 0),
            Destination::ClipDistance(index) => (SASSAFRAS_VARYING_CLIP_DISTANCE, index),
            Destination::CullDistance(index) => (SASSAFRAS_VARYING_CULL_DISTANCE, index),
            Destination::Depth => (SASSAFRAS_VARYING_DEPTH, 0),
            Destination::SampleMask => (SASSAFRAS_VARYING_SAMPLE_MASK, 0),
            other => unreachable!("the C API lacks {other:?}"),
        };
        let ([component, components], index) = (span.map(u32::from), index.into());
        let (struct_size, is_float) = (struct_size::<Self>(), is_float.into());
        Self { struct_size, kind, index, component, components, is_float, name }
    }
}
