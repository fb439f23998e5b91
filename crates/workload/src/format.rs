//! The formats of texels, by the "Formats" and "Fixed-Point Data Conversions" of the Vulkan specification.

use half::f16;
use serde::{Deserialize, Serialize};

/// Red, green, blue and alpha as a shader has them: the bits of `f32`s, or integers.
pub type Texel = [u32; 4];

/// What the bits of a channel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Unorm,
    Snorm,
    /// As `Unorm`, and all channels but alpha are on the sRGB curve.
    Srgb,
    Uint,
    Sint,
    Float,
}

macro_rules! formats {
    ($($name:ident = $vulkan:literal, $number:ident, $bits:expr;)*) => {
        /// How a texel is stored. Its channels lie in order from the lowest bit up.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Format {
            $(#[doc = concat!("`VkFormat` ", $vulkan, ".")] $name = $vulkan,)*
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            #[doc(hidden)]
            pub const fn number(self) -> Number {
                match self {
                    $(Self::$name => Number::$number,)*
                }
            }

            /// The width of each channel.
            #[doc(hidden)]
            pub const fn bits(self) -> &'static [u32] {
                match self {
                    $(Self::$name => &$bits,)*
                }
            }
        }
    };
}

formats! {
    R8 = 9, Unorm, [8];
    R8Snorm = 10, Snorm, [8];
    R8ui = 13, Uint, [8];
    R8i = 14, Sint, [8];
    Rg8 = 16, Unorm, [8; 2];
    Rg8Snorm = 17, Snorm, [8; 2];
    Rg8ui = 20, Uint, [8; 2];
    Rg8i = 21, Sint, [8; 2];
    Rgba8 = 37, Unorm, [8; 4];
    Rgba8Snorm = 38, Snorm, [8; 4];
    Rgba8ui = 41, Uint, [8; 4];
    Rgba8i = 42, Sint, [8; 4];
    Rgba8Srgb = 43, Srgb, [8; 4];
    Rgb10A2 = 64, Unorm, [10, 10, 10, 2];
    Rgb10A2ui = 68, Uint, [10, 10, 10, 2];
    R16 = 70, Unorm, [16];
    R16Snorm = 71, Snorm, [16];
    R16ui = 74, Uint, [16];
    R16i = 75, Sint, [16];
    R16f = 76, Float, [16];
    Rg16 = 77, Unorm, [16; 2];
    Rg16Snorm = 78, Snorm, [16; 2];
    Rg16ui = 81, Uint, [16; 2];
    Rg16i = 82, Sint, [16; 2];
    Rg16f = 83, Float, [16; 2];
    Rgba16 = 91, Unorm, [16; 4];
    Rgba16Snorm = 92, Snorm, [16; 4];
    Rgba16ui = 95, Uint, [16; 4];
    Rgba16i = 96, Sint, [16; 4];
    Rgba16f = 97, Float, [16; 4];
    R32ui = 98, Uint, [32];
    R32i = 99, Sint, [32];
    R32f = 100, Float, [32];
    Rg32ui = 101, Uint, [32; 2];
    Rg32i = 102, Sint, [32; 2];
    Rg32f = 103, Float, [32; 2];
    Rgba32ui = 107, Uint, [32; 4];
    Rgba32i = 108, Sint, [32; 4];
    Rgba32f = 109, Float, [32; 4];
    Depth16 = 124, Unorm, [16];
    Depth32f = 126, Float, [32];
}

impl Format {
    /// Its `VkFormat`.
    pub const fn vulkan(self) -> i32 {
        self as i32
    }

    /// The format that is this `VkFormat`, if there is one.
    pub fn from_vulkan(number: i32) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.vulkan() == number)
    }

    /// The size of a texel.
    pub fn bytes(self) -> usize {
        self.bits().iter().sum::<u32>() as usize / 8
    }

    /// Whether a shader sees integers, and not floats.
    pub const fn is_integer(self) -> bool {
        matches!(self.number(), Number::Uint | Number::Sint)
    }

    /// `texel`, with 0, 0 and 1 for the green, blue and alpha that the format lacks.
    pub(crate) fn complete(self, texel: Texel) -> Texel {
        let absent = [0, 0, 0, if self.is_integer() { 1 } else { 1_f32.to_bits() }];
        std::array::from_fn(|at| if at < self.bits().len() { texel[at] } else { absent[at] })
    }

    /// The texel at the start of `bytes`.
    #[doc(hidden)]
    pub fn decode(self, bytes: &[u8]) -> Texel {
        let mut rest =
            bytes[..self.bytes()].iter().rev().fold(0, |all, &byte| all << 8 | u128::from(byte));
        let mut texel = [0; 4];
        for (at, &bits) in self.bits().iter().enumerate() {
            texel[at] = decode(self.number_of(at), bits, rest as u32 & largest(bits));
            rest >>= bits;
        }
        self.complete(texel)
    }

    /// Stores red, green, blue and alpha at the start of `bytes`. They are integers, or the bits of
    /// `f32`s. A value that the format cannot hold is clamped.
    ///
    /// # Panics
    ///
    /// If `bytes` is shorter than [`Self::bytes`].
    pub fn encode(self, texel: [u32; 4], bytes: &mut [u8]) {
        let channels = self.bits().iter().enumerate().rev();
        let all = channels.fold(0, |all: u128, (at, &bits)| {
            all << bits | u128::from(encode(self.number_of(at), bits, texel[at]) & largest(bits))
        });
        bytes[..self.bytes()].copy_from_slice(&all.to_le_bytes()[..self.bytes()]);
    }

    fn number_of(self, channel: usize) -> Number {
        if self.number() == Number::Srgb && channel == 3 { Number::Unorm } else { self.number() }
    }
}

fn largest(bits: u32) -> u32 {
    u32::MAX >> (32 - bits)
}

fn decode(number: Number, bits: u32, stored: u32) -> u32 {
    let signed = (stored << (32 - bits)) as i32 >> (32 - bits);
    let fraction = f64::from(stored) / f64::from(largest(bits));
    let real = match number {
        Number::Sint => return signed as u32,
        Number::Float if bits == 16 => f16::from_bits(stored as u16).to_f64(),
        Number::Uint | Number::Float => return stored,
        Number::Unorm => fraction,
        Number::Snorm => (f64::from(signed) / f64::from(largest(bits - 1))).max(-1.0),
        Number::Srgb if fraction <= 0.04045 => fraction / 12.92,
        Number::Srgb => ((fraction + 0.055) / 1.055).powf(2.4),
    };
    (real as f32).to_bits()
}

fn encode(number: Number, bits: u32, channel: u32) -> u32 {
    let real = f64::from(f32::from_bits(channel));
    let scaled = |real: f64, least: f64, bits| {
        (real.clamp(least, 1.0) * f64::from(largest(bits))).round_ties_even() as i64 as u32
    };
    match number {
        Number::Uint => channel.min(largest(bits)),
        Number::Sint => {
            (channel as i32).clamp(!largest(bits - 1) as i32, largest(bits - 1) as i32) as u32
        }
        Number::Float if bits == 16 => f16::from_f32(f32::from_bits(channel)).to_bits().into(),
        Number::Float => channel,
        Number::Unorm => scaled(real, 0.0, bits),
        Number::Snorm => scaled(real, -1.0, bits - 1),
        Number::Srgb if real <= 0.003_130_8 => scaled(real * 12.92, 0.0, bits),
        Number::Srgb => scaled(1.055 * real.powf(1.0 / 2.4) - 0.055, 0.0, bits),
    }
}
