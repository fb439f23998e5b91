//! How ptxas 12.9's files differ from one SM version to the next.

use sassafras_sm::{Features, Sm};

pub const MACHINE: u16 = 190;
/// CUDA 12.9.
pub const TOOLKIT_VERSION: u32 = 129;
pub const INFO_SECTION: u32 = 0x7000_0000;
/// In the flags of a kernel's text section, where the barrier count is not an attribute.
pub const BARRIERS_SHIFT: u32 = 20;
/// In the `sh_info` of a kernel's text section, before SM90.
pub const REGISTERS_SHIFT: u32 = 24;
/// The ABI version from which the SM's number is the second byte of the file's flags.
pub const NEW_ABI: u8 = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dialect {
    Volta,
    /// A segment for each section, and a symbol for the system's share of shared memory.
    Hopper,
    /// A new ABI version, with notes.
    Blackwell,
}

impl Dialect {
    pub fn of(sm: Sm) -> Self {
        match (sm.has(Features::HOPPER_ENCODING), sm.has(Features::BLACKWELL_ENCODING)) {
            (_, true) => Self::Blackwell,
            (true, false) => Self::Hopper,
            (false, false) => Self::Volta,
        }
    }
}
