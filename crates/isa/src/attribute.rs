//! Byte addresses for `ALD`, `AST` and `IPA`. Each component takes 4 bytes.

pub const PRIMITIVE_ID: u32 = 0x60;
pub const LAYER: u32 = 0x64;
pub const VIEWPORT_INDEX: u32 = 0x68;
pub const POINT_SIZE: u32 = 0x6c;
/// x, y, z and w of the position. `IPA.PASS` of w gives 1/w.
pub const POSITION: u32 = 0x70;
/// The first component of location 0.
pub const GENERIC: u32 = 0x80;
/// The distance from one location to the next.
pub const LOCATION_BYTES: u32 = 16;
/// How many locations there are.
pub const LOCATIONS: u32 = 32;
/// Eight words: the clip distances, then the cull distances.
pub const DISTANCES: u32 = 0x2c0;
/// s and t within a point.
pub const POINT_COORD: u32 = 0x2e0;
/// Counted from 0 in each draw.
pub const INSTANCE_ID: u32 = 0x2f8;
pub const VERTEX_ID: u32 = 0x2fc;
/// Read flat: nonzero if the primitive faces the front.
pub const FRONT_FACING: u32 = 0x3fc;
