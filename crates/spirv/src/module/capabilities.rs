//! The capabilities that a module may declare.

use spirv::Capability::{self, *};
use spirv::{AddressingModel, Op};

use super::Inst;
use crate::error::{Result, unsupported};

const SUPPORTED: &[Capability] = &[
    Matrix,
    Shader,
    Linkage,
    // These two also enable built-ins of the fragment stage. Their own stages are refused.
    Geometry,
    Tessellation,
    // Numbers.
    Float16,
    Float64,
    Int8,
    Int16,
    Int64,
    DenormPreserve,
    DenormFlushToZero,
    SignedZeroInfNanPreserve,
    RoundingModeRTE,
    RoundingModeRTZ,
    FloatControls2,
    FMAKHR,
    DotProduct,
    DotProductInputAll,
    DotProductInput4x8Bit,
    DotProductInput4x8BitPacked,
    ExpectAssumeKHR,
    ReplicatedCompositesEXT,
    // Memory.
    StorageBuffer16BitAccess,
    UniformAndStorageBuffer16BitAccess,
    StoragePushConstant16,
    StorageInputOutput16,
    StorageBuffer8BitAccess,
    UniformAndStorageBuffer8BitAccess,
    StoragePushConstant8,
    WorkgroupMemoryExplicitLayoutKHR,
    WorkgroupMemoryExplicitLayout8BitAccessKHR,
    WorkgroupMemoryExplicitLayout16BitAccessKHR,
    VariablePointersStorageBuffer,
    VariablePointers,
    PhysicalStorageBufferAddresses,
    VulkanMemoryModel,
    VulkanMemoryModelDeviceScope,
    Int64Atomics,
    AtomicFloat32AddEXT,
    AtomicFloat64AddEXT,
    AtomicFloat32MinMaxEXT,
    AtomicFloat64MinMaxEXT,
    // Descriptors.
    ShaderNonUniform,
    UniformDecoration,
    RuntimeDescriptorArray,
    UniformBufferArrayDynamicIndexing,
    SampledImageArrayDynamicIndexing,
    StorageBufferArrayDynamicIndexing,
    StorageImageArrayDynamicIndexing,
    InputAttachmentArrayDynamicIndexing,
    UniformTexelBufferArrayDynamicIndexing,
    StorageTexelBufferArrayDynamicIndexing,
    UniformBufferArrayNonUniformIndexing,
    SampledImageArrayNonUniformIndexing,
    StorageBufferArrayNonUniformIndexing,
    StorageImageArrayNonUniformIndexing,
    InputAttachmentArrayNonUniformIndexing,
    UniformTexelBufferArrayNonUniformIndexing,
    StorageTexelBufferArrayNonUniformIndexing,
    // Images.
    Sampled1D,
    Image1D,
    SampledBuffer,
    ImageBuffer,
    SampledCubeArray,
    ImageCubeArray,
    StorageImageMultisample,
    ImageMSArray,
    StorageImageExtendedFormats,
    StorageImageReadWithoutFormat,
    StorageImageWriteWithoutFormat,
    ImageGatherExtended,
    ImageQuery,
    MinLod,
    InputAttachment,
    // Subgroups.
    GroupNonUniform,
    GroupNonUniformVote,
    GroupNonUniformArithmetic,
    GroupNonUniformBallot,
    GroupNonUniformShuffle,
    GroupNonUniformShuffleRelative,
    GroupNonUniformClustered,
    GroupNonUniformQuad,
    GroupNonUniformRotateKHR,
    SubgroupBallotKHR,
    SubgroupVoteKHR,
    // Graphics.
    DrawParameters,
    MultiView,
    DeviceGroup,
    ClipDistance,
    CullDistance,
    MultiViewport,
    ShaderLayer,
    ShaderViewportIndex,
    ShaderViewportIndexLayerEXT,
    SampleRateShading,
    SampleMaskPostDepthCoverage,
    InterpolationFunction,
    DerivativeControl,
    DemoteToHelperInvocation,
];

/// Checks an `OpCapability` or an `OpMemoryModel`.
pub fn check(inst: &Inst) -> Result<()> {
    let number = inst.word(0)?;
    if inst.op == Op::MemoryModel {
        return match AddressingModel::from_u32(number) {
            Some(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64) => Ok(()),
            Some(other) => Err(unsupported!("the addressing model {other:?} is not supported")),
            None => Err(unsupported!("the addressing model {number} is not supported")),
        };
    }
    match Capability::from_u32(number) {
        Some(known) if SUPPORTED.contains(&known) => Ok(()),
        Some(other) => Err(unsupported!("the capability {other:?} is not supported")),
        None => Err(unsupported!("the capability {number} is not supported")),
    }
}
