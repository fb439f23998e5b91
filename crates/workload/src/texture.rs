//! Images, their texels and their samplers.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Format, Texel};

/// An image, with the sampler that it has when a handle names no other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Texture {
    pub shape: Shape,
    pub format: Format,
    /// Width, height and depth of level 0. Each further level halves them, down to 1.
    pub size: [u32; 3],
    /// Six for each cube, in the order +X, -X, +Y, -Y, +Z, -Z.
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    /// Texels with no gaps, in the order of level, layer, z, y, x and sample.
    pub bytes: Vec<u8>,
    pub sampler: Sampler,
}

/// Which axes an image has. An array is an image with several layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Shape {
    /// Along x.
    D1,
    /// Along x and y. It may be multisampled.
    D2,
    /// Along x, y and z.
    D3,
    /// Six square layers for each cube.
    Cube,
    /// A texel buffer, along x.
    Buffer,
}

impl Shape {
    /// How many of x, y and z tell texels apart.
    #[doc(hidden)]
    pub const fn axes(self) -> usize {
        match self {
            Self::D1 | Self::Buffer => 1,
            Self::D2 | Self::Cube => 2,
            Self::D3 => 3,
        }
    }
}

/// One texel of an image. Coordinates that the image does not have are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct At {
    pub position: [u32; 3],
    pub layer: u32,
    pub level: u32,
    pub sample: u32,
}

impl Texture {
    /// An image of zeros, with one layer, level and sample, and the default sampler.
    pub fn new(shape: Shape, format: Format, size: [u32; 3]) -> Self {
        let (layers, sampler) = (if shape == Shape::Cube { 6 } else { 1 }, Sampler::default());
        Self { shape, format, size, layers, levels: 1, samples: 1, bytes: Vec::new(), sampler }
            .zeroed()
    }

    /// A 2D image of `f32` colours, from each level's texels.
    pub fn rgba([width, height]: [u32; 2], levels: &[Vec<[f32; 4]>], sampler: Sampler) -> Self {
        let channels = levels.iter().flatten().flatten();
        Self {
            size: [width, height, 1],
            levels: levels.len() as u32,
            bytes: channels.flat_map(|channel| channel.to_le_bytes()).collect(),
            sampler,
            ..Self::new(Shape::D2, Format::Rgba32f, [1; 3])
        }
    }

    /// The image with as many bytes as its other fields ask for, all zero.
    pub fn zeroed(self) -> Self {
        Self { bytes: vec![0; self.level_start(self.levels)], ..self }
    }

    /// Width, height and depth of a level.
    pub fn extent(&self, level: u32) -> [u32; 3] {
        self.size.map(|side| side.unbounded_shr(level).max(1))
    }

    /// Where a level starts in `bytes`. That of `levels` is their length.
    pub fn level_start(&self, level: u32) -> usize {
        let size = |level| {
            let counts = self.extent(level).into_iter().chain([self.layers, self.samples]);
            counts.fold(self.format.bytes(), |all, count| all.saturating_mul(count as usize))
        };
        (0..level).map(size).fold(0, usize::saturating_add)
    }

    /// Whether the fields fit each other.
    pub fn is_complete(&self) -> bool {
        self.has_valid_sizes() && self.bytes.len() == self.level_start(self.levels)
    }

    /// Whether the fields other than `bytes` fit each other.
    pub fn has_valid_sizes(&self) -> bool {
        let (own, others) = self.size.split_at(self.shape.axes());
        let is_cubic = self.size[0] == self.size[1] && self.layers.is_multiple_of(6);
        !own.contains(&0)
            && others.iter().all(|&side| side == 1)
            && self.layers > 0
            && self.samples > 0
            && (1..=32).contains(&self.levels)
            && (self.shape != Shape::Cube || is_cubic)
    }

    /// Where a texel is in `bytes`, if it is in the image.
    pub fn locate(&self, at: At) -> Option<Range<usize>> {
        let ([x, y, z], [width, height, depth]) = (at.position, self.extent(at.level));
        let digits = [
            (at.layer, self.layers),
            (z, depth),
            (y, height),
            (x, width),
            (at.sample, self.samples),
        ];
        let index = digits.into_iter().try_fold(0, |index, (digit, base)| {
            (digit < base && at.level < self.levels).then(|| index * base as usize + digit as usize)
        })?;
        let start = self.level_start(at.level) + index * self.format.bytes();
        Some(start..start + self.format.bytes())
    }

    /// A texel. Outside the image, its stored channels are zero.
    pub fn fetch(&self, at: At) -> Texel {
        self.format.decode(self.locate(at).map_or(&[0; 16], |range| &self.bytes[range]))
    }

    /// Writes a texel, unless it is outside the image.
    pub fn store(&mut self, at: At, texel: Texel) {
        if let Some(range) = self.locate(at) {
            self.format.encode(texel, &mut self.bytes[range]);
        }
    }
}

/// How texels are picked and blended: a `VkSamplerCreateInfo` with no anisotropy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sampler {
    pub magnify: Filter,
    pub minify: Filter,
    /// Between levels.
    pub mipmap: Filter,
    /// Along x, y and z. A cube ignores them.
    pub wrap: [Wrap; 3],
    /// What `Wrap::Border` gives.
    pub border: Texel,
    /// How a reference must compare with a texel to count as 1.
    pub compare: Compare,
    pub bias: f32,
    pub min_lod: f32,
    pub max_lod: f32,
    /// Coordinates count texels, not fractions of a side.
    pub unnormalized: bool,
}

impl Default for Sampler {
    fn default() -> Self {
        Self::new(Filter::Nearest, Wrap::Clamp)
    }
}

impl Sampler {
    /// One filter and one wrap for all, and no bounds on the level.
    pub const fn new(filter: Filter, wrap: Wrap) -> Self {
        Self {
            magnify: filter,
            minify: filter,
            mipmap: filter,
            wrap: [wrap; 3],
            border: [0; 4],
            compare: Compare::LessOrEqual,
            bias: 0.0,
            min_lod: 0.0,
            max_lod: 1000.0,
            unnormalized: false,
        }
    }

    /// Whether it ever blends texels, which each GPU does at a precision of its own.
    pub fn blends(&self) -> bool {
        [self.magnify, self.minify, self.mipmap].contains(&Filter::Linear)
    }
}

/// How texels, or levels, are combined. The variants are in the order of `VkFilter`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Filter {
    /// The nearest one.
    Nearest,
    /// The neighbours, weighted by their distance.
    Linear,
}

/// What lies outside an image, in the order of `VkSamplerAddressMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Wrap {
    /// The image again.
    Repeat,
    /// The image again, with every other copy mirrored.
    Mirror,
    /// The texel at the edge.
    Clamp,
    /// The sampler's border colour.
    Border,
    /// One mirrored copy below zero, and then the texel at the edge.
    MirrorOnce,
}

/// When a reference passes against a texel, in the order of `VkCompareOp`.
// The bits of a discriminant stand for less, equal and greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Compare {
    /// It never does.
    Never,
    /// If it is less than the texel.
    Less,
    /// If it equals the texel.
    Equal,
    /// If it is at most the texel.
    LessOrEqual,
    /// If it is greater than the texel.
    Greater,
    /// If it differs from the texel, or either is NaN.
    NotEqual,
    /// If it is at least the texel.
    GreaterOrEqual,
    /// It always does.
    Always,
}

impl Compare {
    pub(crate) fn holds(self, reference: f32, depth: f32) -> bool {
        match reference.partial_cmp(&depth) {
            Some(order) => self as u8 >> (order as i8 + 1) & 1 == 1,
            None => matches!(self, Self::NotEqual | Self::Always),
        }
    }
}
