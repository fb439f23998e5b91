// The Rust API of release 0.1. `crates/cli/tests/command/released/api.rs` compiles this.

functions! {
    build::Kernel::new(name: impl Into<String>, workgroup: [u32; 3]) -> build::Kernel;
    build::Kernel::param(it: &'a mut build::Kernel, name: &str, ty: build::Type) -> build::Value;
    build::Kernel::pointer(it: &'a mut build::Kernel, name: &str) -> build::Value;
    build::Kernel::shared(it: &'a mut build::Kernel, name: &str, bytes: u32) -> build::Value;
    build::Kernel::local(it: &'a mut build::Kernel, name: &str, bytes: u32) -> build::Value;
    build::Kernel::finish(it: build::Kernel) -> Result<Shader, Error>;
    build::Kernel::global_id(it: &'a mut build::Kernel, axis: build::Axis) -> build::Value;
    build::Kernel::local_id(it: &'a mut build::Kernel, axis: build::Axis) -> build::Value;
    build::Kernel::workgroup_id(it: &'a mut build::Kernel, axis: build::Axis) -> build::Value;
    build::Kernel::workgroup_count(it: &'a mut build::Kernel, axis: build::Axis) -> build::Value;
    build::Kernel::lane_id(it: &'a mut build::Kernel) -> build::Value;
    build::Kernel::unary(it: &'a mut build::Kernel, op: build::Arith, a: impl Into<build::Value>) ->
        build::Value;
    build::Kernel::binary(it: &'a mut build::Kernel, op: build::Arith, a: impl Into<build::Value>,
        b: impl Into<build::Value>) -> build::Value;
    build::Kernel::ternary(it: &'a mut build::Kernel, op: build::Arith, a: impl Into<build::Value>,
        b: impl Into<build::Value>, c: impl Into<build::Value>) -> build::Value;
    build::Kernel::load(it: &'a mut build::Kernel, memory: build::Memory, ty: build::Type, address:
        impl Into<build::Value>) -> build::Value;
    build::Kernel::store(it: &'a mut build::Kernel, memory: build::Memory, address: impl
        Into<build::Value>, value: impl Into<build::Value>) -> ();
    build::Kernel::atomic(it: &'a mut build::Kernel, op: build::AtomicOp, memory: build::Memory,
        address: impl Into<build::Value>, operands: &[build::Value]) -> build::Value;
    build::Kernel::barrier(it: &'a mut build::Kernel) -> ();
    build::Kernel::fence(it: &'a mut build::Kernel, scope: build::Scope) -> ();
    build::Kernel::shuffle(it: &'a mut build::Kernel, mode: build::Shuffle, value: build::Value,
        lane: impl Into<build::Value>) -> build::Value;
    build::Kernel::vote(it: &'a mut build::Kernel, mode: build::Vote, condition: impl
        Into<build::Value>) -> build::Value;
    build::Kernel::block(it: &'a mut build::Kernel) -> build::Block;
    build::Kernel::block_param(it: &'a mut build::Kernel, block: build::Block, ty: build::Type) ->
        build::Value;
    build::Kernel::switch_to(it: &'a mut build::Kernel, block: build::Block) -> ();
    build::Kernel::jump(it: &'a mut build::Kernel, target: build::Block, arguments: &[build::Value])
        -> ();
    build::Kernel::branch(it: &'a mut build::Kernel, condition: impl Into<build::Value>, then:
        build::Block, otherwise: build::Block) -> ();
    build::Kernel::exit(it: &'a mut build::Kernel) -> ();
    interface::Destination::Location(field0: u8) -> interface::Destination;
    interface::Destination::ClipDistance(field0: u8) -> interface::Destination;
    interface::Destination::CullDistance(field0: u8) -> interface::Destination;
    source::Source::wgsl(text: &'a str) -> source::Source<'a>;
    source::Source::glsl(text: &'a str, stage: spirv::Stage) -> source::Source<'a>;
    source::Source::path(it: source::Source<'a>, path: impl Into<String>) -> source::Source<'a>;
    source::Source::entry(it: source::Source<'a>, name: impl Into<String>) -> source::Source<'a>;
    source::Source::stage(it: source::Source<'a>, stage: spirv::Stage) -> source::Source<'a>;
    source::Source::constant(it: source::Source<'a>, key: impl Into<String>, value: f64) ->
        source::Source<'a>;
    source::Source::to_spirv(it: &'a source::Source<'a>) -> Result<Vec<u8>, Error>;
    spirv::Layout::new() -> spirv::Layout;
    spirv::Layout::with_push_constants(it: spirv::Layout, at: spirv::Location) -> spirv::Layout;
    spirv::Layout::with_root_in_parameters(it: spirv::Layout) -> spirv::Layout;
    spirv::Layout::root_in_parameters(it: &'a spirv::Layout) -> bool;
    spirv::Layout::with_binding(it: spirv::Layout, set: u32, binding: u32, descriptor:
        spirv::Descriptor) -> spirv::Layout;
    spirv::Layout::with_driver_value(it: spirv::Layout, value: spirv::DriverValue, at:
        spirv::Location) -> spirv::Layout;
    spirv::Layout::push_constants(it: &'a spirv::Layout) -> Option<spirv::Location>;
    spirv::Layout::bindings(it: &'a spirv::Layout) -> &'a [spirv::Binding];
    spirv::Layout::descriptor(it: &'a spirv::Layout, set: u32, binding: u32) ->
        Option<spirv::Descriptor>;
    spirv::Layout::driver_values(it: &'a spirv::Layout) -> &'a [(spirv::DriverValue,
        spirv::Location)];
    spirv::Layout::driver_value(it: &'a spirv::Layout, value: spirv::DriverValue) ->
        Option<spirv::Location>;
    spirv::Options::new() -> spirv::Options;
    spirv::Options::entry(it: spirv::Options, name: impl Into<String>) -> spirv::Options;
    spirv::Options::stage(it: spirv::Options, stage: spirv::Stage) -> spirv::Options;
    spirv::Options::specialize(it: spirv::Options, id: u32, bits: u64) -> spirv::Options;
    spirv::Options::specialize_text(it: spirv::Options, id: u32, text: impl Into<String>) ->
        spirv::Options;
    spirv::Options::robust_buffer_access(it: spirv::Options, robust_buffer_access: bool) ->
        spirv::Options;
    spirv::Options::layout(it: spirv::Options, layout: spirv::Layout) -> spirv::Options;
    spirv::is_spirv(bytes: &[u8]) -> bool;
    Compiled::sm(it: &'a Compiled) -> Sm;
    Compiled::code(it: &'a Compiled) -> &'a [u8];
    Compiled::stats(it: &'a Compiled) -> &'a Stats;
    Compiled::interface(it: &'a Compiled) -> interface::Interface;
    Compiled::listing(it: &'a Compiled) -> String;
    Compiled::cubin(it: &'a Compiled) -> Result<Vec<u8>, Error>;
    Error::kind(it: &'a Error) -> ErrorKind;
    Error::message(it: &'a Error) -> &'a str;
    Error::help(it: &'a Error) -> Option<&'a str>;
    Error::position(it: &'a Error) -> Option<(u32, u32)>;
    Error::source_path(it: &'a Error) -> Option<&'a str>;
    Error::source_text(it: &'a Error) -> Option<&'a str>;
    Options::new(sm: Sm) -> Options;
    Options::max_regs(it: Options, count: impl Into<Option<u32>>) -> Options;
    Options::min_warps(it: Options, count: impl Into<Option<u32>>) -> Options;
    Options::deny_spills(it: Options, deny_spills: bool) -> Options;
    Options::check(it: Options, check: bool) -> Options;
    Options::annotate(it: Options, annotate: bool) -> Options;
    Options::skip_pass(it: Options, name: impl Into<String>) -> Options;
    Progress::pass(it: &'a Progress<'a>) -> &'static str;
    Progress::elapsed(it: &'a Progress<'a>) -> Duration;
    Progress::to_ron(it: &'a Progress<'a>) -> String;
    compile(shader: &Shader, options: &Options) -> Result<Compiled, Error>;
    compile_observed(shader: &Shader, options: &Options, observe: impl FnMut(&Progress<'_>)) ->
        Result<Compiled, Error>;
    passes() -> impl Iterator<Item = PassInfo>;
    Sm::number(it: Sm) -> u32;
    Sm::from_number(number: u32) -> Option<Sm>;
    Shader::from_ron(text: &str) -> Result<Shader, Error>;
    Shader::from_spirv(bytes: &[u8], options: &spirv::Options) -> Result<Shader, Error>;
    Shader::reflection(it: &'a Shader) -> Option<&'a spirv::Reflection>;
    Shader::to_ron(it: &'a Shader) -> String;
    Shader::name(it: &'a Shader) -> &'a str;
    device::Allocation::address(it: &'a device::Allocation) -> u64;
    device::Allocation::size(it: &'a device::Allocation) -> usize;
    device::Allocation::as_ptr(it: &'a device::Allocation) -> *mut u8;
    device::Allocation::read(it: &'a device::Allocation, offset: usize, bytes: &mut [u8]) ->
        Result<(), device::Error>;
    device::Allocation::write(it: &'a device::Allocation, offset: usize, bytes: &[u8]) -> Result<(),
        device::Error>;
    device::Dispatch::new(grid: [u32; 3]) -> device::Dispatch<'a>;
    device::Dispatch::params(it: device::Dispatch<'a>, params: &'a [u8]) -> device::Dispatch<'a>;
    device::Dispatch::bank(it: device::Dispatch<'a>, number: u8, address: u64, bytes: u32) ->
        device::Dispatch<'a>;
    device::Dispatch::timeout(it: device::Dispatch<'a>, timeout: Duration) -> device::Dispatch<'a>;
    device::Dispatch::step_limit(it: device::Dispatch<'a>, step_limit: u64) -> device::Dispatch<'a>;
    device::Error::kind(it: &'a device::Error) -> device::ErrorKind;
    device::Handle::bits(it: &'a device::Handle) -> u32;
    device::Image::new(shape: device::Shape, format: device::Format, size: [u32; 3]) ->
        device::Image;
    device::Image::layers(it: device::Image, layers: u32) -> device::Image;
    device::Image::levels(it: device::Image, levels: u32) -> device::Image;
    device::Image::samples(it: device::Image, samples: u32) -> device::Image;
    device::Image::bytes(it: &'a device::Image) -> usize;
    device::Image::offset(it: &'a device::Image, level: u32, layer: u32) -> usize;
    device::Image::extent(it: &'a device::Image, level: u32) -> [u32; 3];
    device::Image::view(it: &'a device::Image, address: u64) -> device::View;
    device::Sampler::new() -> device::Sampler;
    device::Sampler::filters(it: device::Sampler, magnify: device::Filter, minify: device::Filter,
        mipmap: device::Filter) -> device::Sampler;
    device::Sampler::wrap(it: device::Sampler, wrap: [device::Wrap; 3]) -> device::Sampler;
    device::Sampler::border(it: device::Sampler, border: [u32; 4]) -> device::Sampler;
    device::Sampler::compare(it: device::Sampler, compare: device::Compare) -> device::Sampler;
    device::Sampler::lod(it: device::Sampler, bias: f32, min_lod: f32, max_lod: f32) ->
        device::Sampler;
    device::Sampler::unnormalized(it: device::Sampler, unnormalized: bool) -> device::Sampler;
    device::View::shape(it: device::View, shape: device::Shape) -> device::View;
    device::View::format(it: device::View, format: device::Format) -> device::View;
    device::View::levels(it: device::View, levels: Range<u32>) -> device::View;
    device::View::layers(it: device::View, layers: Range<u32>) -> device::View;
    device::View::swizzle(it: device::View, swizzle: [device::Channel; 4]) -> device::View;
    device::Code::new(instructions: &'a [u8], gprs: u32, workgroup: [u32; 3]) -> device::Code<'a>;
    device::Code::shared_bytes(it: device::Code<'a>, shared_bytes: u32) -> device::Code<'a>;
    device::Code::local_bytes(it: device::Code<'a>, local_bytes: u32) -> device::Code<'a>;
    device::Code::constants(it: device::Code<'a>, bank: u8, words: &[u32]) -> device::Code<'a>;
    device::Launch::new(grid: [u32; 3]) -> device::Launch;
    device::Launch::kernel(it: device::Launch, name: impl Into<String>) -> device::Launch;
    device::Launch::workgroup(it: device::Launch, size: [u32; 3]) -> device::Launch;
    device::Launch::timeout(it: device::Launch, timeout: Duration) -> device::Launch;
    device::Launch::u32(it: device::Launch, value: u32) -> device::Launch;
    device::Launch::u64(it: device::Launch, value: u64) -> device::Launch;
    device::Launch::f32(it: device::Launch, value: f32) -> device::Launch;
    device::Launch::buffer(it: device::Launch, contents: impl Into<Vec<u8>>) -> device::Launch;
    device::Launch::bytes(it: device::Launch, contents: impl Into<Vec<u8>>) -> device::Launch;
    device::Format::vulkan(it: device::Format) -> i32;
    device::Format::from_vulkan(number: i32) -> Option<device::Format>;
    device::Format::bytes(it: device::Format) -> usize;
    device::Format::is_integer(it: device::Format) -> bool;
    device::Format::encode(it: device::Format, texel: [u32; 4], bytes: &mut [u8]) -> ();
    device::Device::allocate(it: &'a device::Device, bytes: usize) -> Result<device::Allocation,
        device::Error>;
    device::Device::dispatch(it: &'a device::Device, kernel: &device::Kernel, dispatch:
        &device::Dispatch<'_>) -> Result<(), device::Error>;
    device::Device::timed_dispatch(it: &'a device::Device, kernel: &device::Kernel, dispatch:
        &device::Dispatch<'_>) -> Result<Duration, device::Error>;
    device::Device::texture(it: &'a device::Device, view: &device::View) -> Result<device::Handle,
        device::Error>;
    device::Device::sampler(it: &'a device::Device, sampler: &device::Sampler) ->
        Result<device::Handle, device::Error>;
    device::Device::load(it: &'a device::Device, code: &device::Code<'_>) -> Result<device::Kernel,
        device::Error>;
    device::Device::load_cubin(it: &'a device::Device, cubin: &[u8]) -> Result<device::Kernel,
        device::Error>;
    device::Device::launch(it: &'a device::Device, cubin: &[u8], launch: &device::Launch) ->
        Result<Vec<Vec<u8>>, device::Error>;
    device::Device::simulator(sm: Sm) -> device::Device;
    device::Device::gpu() -> Result<device::Device, device::Error>;
    device::Device::checks(it: device::Device, checks: bool) -> device::Device;
    device::Device::sm(it: &'a device::Device) -> Sm;
    device::Device::is_simulator(it: &'a device::Device) -> bool;
    std::convert::identity(it: device::Sm) -> Sm;
}

traits! {
    build::Arith: Clone, Copy, Debug, Eq, Hash, PartialEq, Send, Sync;
    build::AtomicOp: Clone, Copy, Debug, Eq, Hash, PartialEq, Send, Sync;
    build::Axis: Clone, Copy, Debug, Eq, Hash, PartialEq, Send, Sync;
    build::Scope: Clone, Copy, Debug, Eq, Hash, PartialEq, Send, Sync;
    build::Shuffle: Clone, Copy, Debug, Eq, Hash, PartialEq, Send, Sync;
    build::Type: Clone, Copy, Debug, Display, Eq, Hash, PartialEq, Send, Sync;
    build::Vote: Clone, Copy, Debug, Eq, Hash, PartialEq, Send, Sync;
    build::Kernel: Clone, Debug, Send, Sync;
    build::Value: Clone, Copy, Debug, Eq, From<bool>, From<f32>, From<f64>, From<i32>,
        From<i64>, From<u32>, From<u64>, PartialEq, Send, Sync;
    build::Block: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    build::Memory: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    interface::Interface: Clone, Debug, Eq, PartialEq, Send, Serialize, Sync;
    interface::Stage: Clone, Copy, Debug, Eq, PartialEq, Send, Serialize, Sync;
    interface::Binding: Clone, Debug, Eq, PartialEq, Send, Serialize, Sync;
    interface::Constants: Clone, Debug, Eq, PartialEq, Send, Serialize, Sync;
    interface::Input: Clone, Debug, Eq, PartialEq, Send, Serialize, Sync;
    interface::Output: Clone, Debug, Eq, PartialEq, Send, Serialize, Sync;
    interface::Destination: Clone, Copy, Debug, Eq, PartialEq, Send, Serialize, Sync;
    source::Source<'a>: Clone, Debug, Send, Sync;
    spirv::Binding: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    spirv::Descriptor: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    spirv::DriverValue: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    spirv::ImageInfo: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    spirv::Layout: Clone, Debug, Default, Eq, PartialEq, Send, Sync;
    spirv::Location: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    spirv::Options: Clone, Debug, Default, Eq, PartialEq, Send, Sync;
    spirv::Reflection: Clone, Debug, Default, Eq, PartialEq, Send, Sync;
    spirv::Resource: Clone, Debug, Eq, PartialEq, Send, Sync;
    spirv::ResourceKind: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    spirv::Stage: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    Compiled: Clone, Debug, Send, Sync;
    Error: Clone, Debug, Display, Eq, PartialEq, Send, Sync, std::error::Error;
    ErrorKind: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    Options: Clone, Debug, Default, Eq, PartialEq, Send, Sync;
    PassInfo: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    Progress<'a>: Debug, Send, Sync;
    Sm: Clone, Copy, Debug, Default, Display, Eq, FromStr, Hash, Ord, PartialEq,
        PartialOrd, Send, Sync;
    UnknownSm: Clone, Debug, Display, Eq, PartialEq, Send, Sync, std::error::Error;
    Shader: Clone, Debug, Send, Sync;
    Stats: Clone, Copy, Debug, Default, Eq, PartialEq, Send, Serialize, Sync;
    device::Allocation: Debug, Send, Sync;
    device::Dispatch<'a>: Clone, Debug, Send, Sync;
    device::Error: Clone, Debug, Display, Eq, PartialEq, Send, Sync, std::error::Error;
    device::ErrorKind: Clone, Copy, Debug, Display, Eq, PartialEq, Send, Sync,
        std::error::Error;
    device::Handle: Debug, Send, Sync;
    device::Image: Clone, Debug, Send, Sync;
    device::Sampler: Clone, Debug, Default, Send, Sync;
    device::View: Clone, Debug, Send, Sync;
    device::Code<'a>: Clone, Debug, Send, Sync;
    device::Kernel: Clone, Debug, Send, Sync;
    device::Launch: Clone, Debug, Send, Sync;
    device::Channel: Clone, Copy, Debug, Eq, PartialEq, Send, Sync;
    device::Compare: Clone, Copy, Debug, Eq, PartialEq, Send, Serialize, Sync;
    device::Filter: Clone, Copy, Debug, Eq, PartialEq, Send, Serialize, Sync;
    device::Format: Clone, Copy, Debug, Eq, PartialEq, Send, Serialize, Sync;
    device::Shape: Clone, Copy, Debug, Eq, PartialEq, Send, Serialize, Sync;
    device::Wrap: Clone, Copy, Debug, Eq, PartialEq, Send, Serialize, Sync;
    device::Device: Debug, Send, Sync;
}

variants! {
    build::Arith: IAdd ISub IMul UMulHigh SMulHigh UDiv URem SDiv SRem INeg IAbs UMin UMax SMin SMax
        Element Index And Or Xor Not Shl UShr SShr RotateLeft RotateRight BitCount BitReverse
        HighestBit BitMask UExtract SExtract Permute UDot4 SDot4 SUDot4 IEq INe ULt ULe UGt UGe SLt
        SLe SGt SGe FAdd FSub FMul FFma FNeg FAbs FMin FMax Saturate Floor Ceil Trunc RoundEven FDiv
        Rcp Sqrt Rsqrt Exp2 Log2 Sin Cos FEq FNe FLt FLe FGt FGe IsNan Select UToF SToF UToF16
        SToF16 UToF64 SToF64 ToF16 ToF32 ToF64 FToU FToS FToU64 FToS64 ZeroExtend SignExtend Low
        High Pack FloatBits BitsToFloat DoubleBits BitsToDouble PackHalves LowHalf HighHalf;
    build::AtomicOp: Add UMin UMax SMin SMax And Or Xor Exchange CompareExchange FAdd;
    build::Axis: X Y Z;
    build::Scope: Subgroup Workgroup Device;
    build::Shuffle: Index Up Down Xor Quad;
    build::Type: Bool U32 U64 F32 F16 F64;
    build::Vote: All Any Ballot;
    build::Memory: Global Shared Local;
    interface::Destination: Position PointSize Layer ViewportIndex Depth SampleMask;
    spirv::DriverValue: BaseVertex BaseInstance DrawIndex ViewIndex DeviceIndex BaseWorkgroup
        WorkgroupCount SamplePositions;
    spirv::ResourceKind: UniformBuffer StorageBuffer Sampler SampledImage CombinedImageSampler
        StorageImage UniformTexelBuffer StorageTexelBuffer InputAttachment;
    spirv::Stage: Compute Vertex Fragment;
    ErrorKind: Invalid Unsupported Limit Options Fault;
    Sm: Sm70 Sm75 Sm80 Sm86 Sm87 Sm89 Sm90 Sm100 Sm120;
    device::ErrorKind: Unavailable Invalid Refused OutOfMemory Fault Hang;
    device::Channel: R G B A Zero One;
    device::Compare: Never Less Equal LessOrEqual Greater NotEqual GreaterOrEqual Always;
    device::Filter: Nearest Linear;
    device::Format: R8 R8Snorm R8ui R8i Rg8 Rg8Snorm Rg8ui Rg8i Rgba8 Rgba8Snorm Rgba8ui Rgba8i
        Rgba8Srgb Rgb10A2 Rgb10A2ui R16 R16Snorm R16ui R16i R16f Rg16 Rg16Snorm Rg16ui Rg16i Rg16f
        Rgba16 Rgba16Snorm Rgba16ui Rgba16i Rgba16f R32ui R32i R32f Rg32ui Rg32i Rg32f Rgba32ui
        Rgba32i Rgba32f Depth16 Depth32f;
    device::Shape: D1 D2 D3 Cube Buffer;
    device::Wrap: Repeat Mirror Clamp Border MirrorOnce;
}

readable! {
    interface::Interface { stage: interface::Stage, gprs: u32, local_bytes: u32, params:
        Vec<interface::Binding>, uniforms: Vec<interface::Binding>, constants:
        Option<interface::Constants>, inputs: Vec<interface::Input>, outputs:
        Vec<interface::Output>, header: Vec<u32> }
    interface::Stage::Compute { workgroup: [u32; 3], shared_bytes: u32, shared_offset: u32,
        barriers: u32 }
    interface::Stage::Vertex { clip_mask: u8, cull_mask: u8 }
    interface::Stage::Fragment { kills: bool, reads_sample_mask: bool, per_sample: bool,
        early_fragment_tests: bool, post_depth_coverage: bool, depth_greater: bool, depth_less: bool
        }
    interface::Binding { name: String, bank: u8, offset: u32, bytes: u32 }
    interface::Constants { bank: u8, words: Vec<u32> }
    interface::Input { name: String, location: u8, component: u8, components: u8, is_float: bool }
    interface::Output { name: String, to: interface::Destination, component: u8, components: u8,
        is_float: bool }
    spirv::Binding { set: u32, binding: u32, descriptor: spirv::Descriptor }
    spirv::ImageInfo { dim: u32, arrayed: bool, multisampled: bool, depth: bool, format: u32,
        integer: bool, signed: bool }
    spirv::Reflection { layout: spirv::Layout, resources: Vec<spirv::Resource>, push_constant_bytes:
        u32, specialization: Vec<(u32, u64)> }
    spirv::Resource { name: String, set: u32, binding: u32, kind: spirv::ResourceKind, count:
        Option<u32>, bytes: u32, element_bytes: u32, image: Option<spirv::ImageInfo> }
    PassInfo { name: &'static str, optional: bool }
    Stats { instructions: u32, gprs: u32, warps_per_sm: u32, spill_stores: u32, spill_loads: u32,
        local_bytes: u32, shared_bytes: u32, copies: u32, cycles: u64 }
}

constructible! {
    spirv::Descriptor::Buffer { at: spirv::Location, stride: u32, dynamic_offset:
        Option<spirv::Location> }
    spirv::Descriptor::Inline { at: spirv::Location, bytes: u32 }
    spirv::Descriptor::Handle { at: spirv::Location, stride: u32 }
    spirv::Location::Root { offset: u32 }
    spirv::Location::Memory { pointer: u32, offset: u32 }
    spirv::Location::Block { index: u8, offset: u32 }
}

const _: &[Sm] = Sm::ALL;
const _: &[device::Format] = device::Format::ALL;
const _: [device::Channel; 4] = device::Channel::IDENTITY;
const _: usize = device::Allocation::MAX_BYTES;
