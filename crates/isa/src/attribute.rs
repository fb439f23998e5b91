//! Byte addresses for `ALD`, `AST` and `IPA`. Each component takes 4 bytes.

/// x, y, z and w of the position. `IPA.PASS` of w gives 1/w.
pub const POSITION: u32 = 0x70;
/// The first component of location 0.
pub const GENERIC: u32 = 0x80;
/// The distance from one location to the next.
pub const LOCATION_BYTES: u32 = 16;
/// How many locations there are.
pub const LOCATIONS: u32 = 32;
/// Counted from 0 in each draw.
pub const INSTANCE_ID: u32 = 0x2f8;
pub const VERTEX_ID: u32 = 0x2fc;
