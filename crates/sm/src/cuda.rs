//! What the CUDA driver and a kernel agree on, as ptxas 12.9's code and files show it.

/// The workarounds that ptxas declares in a kernel's attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixes {
    /// The value of `EIATTR_SW_WAR`, if the kernel has that attribute.
    pub mask: Option<u32>,
    /// Whether it has `EIATTR_SW2861232_WAR`.
    pub ampere_flag: bool,
}

/// Byte offsets in constant bank 0, and the start of shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CudaLayout {
    /// Threads in a workgroup: x, y and z.
    pub workgroup_size: u16,
    /// Workgroups in the grid: x, y and z.
    pub grid_size: u16,
    /// The top of the thread's stack in local memory. A kernel subtracts its frame size.
    pub stack_pointer: u16,
    /// The 64-bit descriptor that global accesses name.
    pub global_descriptor: Option<u16>,
    /// The first kernel parameter.
    pub params: u16,
    /// The address of the first shared variable, in a launch without clusters.
    pub shared_base: u32,
}

impl CudaLayout {
    /// The bank that holds a module's own constant data.
    pub const DATA_BANK: u8 = 3;

    pub(crate) const VOLTA: Self = Self {
        workgroup_size: 0,
        grid_size: 0xc,
        stack_pointer: 0x28,
        global_descriptor: None,
        params: 0x160,
        shared_base: 0,
    };
    pub(crate) const AMPERE: Self = Self { global_descriptor: Some(0x118), ..Self::VOLTA };
    pub(crate) const HOPPER: Self =
        Self { global_descriptor: Some(0x208), params: 0x210, shared_base: 0x400, ..Self::VOLTA };
    pub(crate) const BLACKWELL: Self = Self {
        workgroup_size: 0x360,
        grid_size: 0x370,
        stack_pointer: 0x37c,
        global_descriptor: Some(0x358),
        params: 0x380,
        shared_base: 0x400,
    };
}
