//! Images and samplers.

use anyhow::{Context, Result, bail};
use ash::vk::{self, DescriptorType};
use spirv::{Dim, ImageFormat as Declared};

use super::{SIDE, Source};
use crate::directives::Directives;
use crate::module::ImageType;
use crate::number::Scalar::{self, Float, Signed, Unsigned};

#[derive(Clone, Copy)]
pub struct Format {
    declared: Declared,
    pub raw: vk::Format,
    pub channels: u32,
    /// How a channel is stored, which for a normalised format is as an integer.
    pub scalar: Scalar,
}

const fn format(declared: Declared, raw: vk::Format, channels: u32, scalar: Scalar) -> Format {
    Format { declared, raw, channels, scalar }
}

const DEPTH: Format = format(Declared::Unknown, vk::Format::D32_SFLOAT, 1, Float(32));

#[rustfmt::skip]
const FORMATS: &[Format] = &[
    format(Declared::Rgba32f, vk::Format::R32G32B32A32_SFLOAT, 4, Float(32)),
    format(Declared::Rgba16f, vk::Format::R16G16B16A16_SFLOAT, 4, Float(16)),
    format(Declared::Rgba16, vk::Format::R16G16B16A16_UNORM, 4, Unsigned(16)),
    format(Declared::Rgba8, vk::Format::R8G8B8A8_UNORM, 4, Unsigned(8)),
    format(Declared::Rgba16Snorm, vk::Format::R16G16B16A16_SNORM, 4, Signed(16)),
    format(Declared::Rgba8Snorm, vk::Format::R8G8B8A8_SNORM, 4, Signed(8)),
    format(Declared::Rgba32i, vk::Format::R32G32B32A32_SINT, 4, Signed(32)),
    format(Declared::Rgba16i, vk::Format::R16G16B16A16_SINT, 4, Signed(16)),
    format(Declared::Rgba8i, vk::Format::R8G8B8A8_SINT, 4, Signed(8)),
    format(Declared::Rgba32ui, vk::Format::R32G32B32A32_UINT, 4, Unsigned(32)),
    format(Declared::Rgba16ui, vk::Format::R16G16B16A16_UINT, 4, Unsigned(16)),
    format(Declared::Rgba8ui, vk::Format::R8G8B8A8_UINT, 4, Unsigned(8)),
    format(Declared::Rg32f, vk::Format::R32G32_SFLOAT, 2, Float(32)),
    format(Declared::Rg16f, vk::Format::R16G16_SFLOAT, 2, Float(16)),
    format(Declared::Rg8, vk::Format::R8G8_UNORM, 2, Unsigned(8)),
    format(Declared::Rg32i, vk::Format::R32G32_SINT, 2, Signed(32)),
    format(Declared::Rg32ui, vk::Format::R32G32_UINT, 2, Unsigned(32)),
    format(Declared::R32f, vk::Format::R32_SFLOAT, 1, Float(32)),
    format(Declared::R16f, vk::Format::R16_SFLOAT, 1, Float(16)),
    format(Declared::R8, vk::Format::R8_UNORM, 1, Unsigned(8)),
    format(Declared::R32i, vk::Format::R32_SINT, 1, Signed(32)),
    format(Declared::R16i, vk::Format::R16_SINT, 1, Signed(16)),
    format(Declared::R32ui, vk::Format::R32_UINT, 1, Unsigned(32)),
    format(Declared::R8ui, vk::Format::R8_UINT, 1, Unsigned(8)),
];

impl Format {
    /// Four channels of 32 bits.
    pub fn widest(scalar: Scalar) -> Self {
        let wide = match scalar {
            Float(_) => Float(32),
            Signed(_) => Signed(32),
            Unsigned(_) => Unsigned(32),
        };
        *FORMATS.iter().find(|it| it.scalar == wide).expect("the table starts with these")
    }

    pub fn is_depth(self) -> bool {
        self.raw == DEPTH.raw
    }

    pub fn texel_bytes(self) -> usize {
        self.channels as usize * self.scalar.bytes()
    }
}

pub struct Image {
    pub names: [String; 2],
    pub kind: DescriptorType,
    pub dim: Dim,
    pub arrayed: bool,
    pub format: Format,
    pub size: [u32; 3],
    /// A cube has six.
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    /// By level, then layer, z, y, x and sample.
    pub bytes: Vec<u8>,
}

impl Image {
    pub(super) fn new(
        ty: ImageType,
        kind: DescriptorType,
        names: &[String; 2],
        source: &mut Source,
    ) -> Result<Self> {
        let (known_as, directives) = (&[names[0].as_str(), &names[1]], source.directives);
        let format = match (directives.about("format", known_as), ty.format) {
            (Some(name), _) => FORMATS
                .iter()
                .find(|it| format!("{:?}", it.declared).eq_ignore_ascii_case(name))
                .copied(),
            _ if ty.depth || directives.about("compare", known_as).is_some() => Some(DEPTH),
            (None, Declared::Unknown) => Some(Format::widest(ty.texel)),
            (None, declared) => FORMATS.iter().find(|it| it.declared == declared).copied(),
        };
        let [width, height, depth] = directives.numbers("size", known_as, [SIDE, SIDE, 4])?;
        let size = match ty.dim {
            Dim::Dim1D => [width, 1, 1],
            Dim::DimBuffer => [width * height, 1, 1],
            Dim::Dim3D => [width, height, depth],
            Dim::DimCube => [width, width, 1],
            _ => [width, height, 1],
        };
        let layers = if ty.arrayed { directives.numbers("layers", known_as, [3])?[0] } else { 1 };
        let has_levels =
            kind == DescriptorType::SAMPLED_IMAGE || kind == DescriptorType::COMBINED_IMAGE_SAMPLER;
        let [levels] = directives.numbers("levels", known_as, [1])?;
        let mut image = Self {
            names: names.clone(),
            kind,
            dim: ty.dim,
            arrayed: ty.arrayed,
            format: format.context("the harness lacks the image's format")?,
            size,
            layers: if ty.dim == Dim::DimCube { 6 * layers } else { layers },
            levels: if has_levels && !ty.multisampled { levels } else { 1 },
            samples: if ty.multisampled { 4 } else { 1 },
            bytes: Vec::new(),
        };
        let scalar = image.format.scalar;
        image.bytes.resize((0..image.levels).map(|level| image.level_bytes(level)).sum(), 0);
        source.counts.clear();
        for bytes in image.bytes.chunks_mut(scalar.bytes()) {
            let default = if scalar.is_float() { "0..1/0.015625" } else { "any" };
            scalar.write(bytes, source.next(scalar, known_as, Some(default))?);
        }
        Ok(image)
    }

    /// A render target that holds `word` everywhere. It is for depth if `scalar` is `None`.
    pub fn target(scalar: Option<Scalar>, layers: u32, word: u32) -> Self {
        let format = scalar.map_or(DEPTH, Format::widest);
        Self {
            names: Default::default(),
            kind: DescriptorType::INPUT_ATTACHMENT,
            dim: Dim::Dim2D,
            arrayed: true,
            format,
            size: [SIDE, SIDE, 1],
            layers,
            levels: 1,
            samples: 1,
            bytes: word.to_le_bytes().repeat((SIDE * SIDE * layers * format.channels) as usize),
        }
    }

    pub fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|side| (side >> level).max(1))
    }

    pub fn level_bytes(&self, level: u32) -> usize {
        let texels = self.level_size(level).iter().product::<u32>() * self.layers * self.samples;
        texels as usize * self.format.texel_bytes()
    }

    /// Whether the run's changes to it are read back.
    pub fn is_output(&self) -> bool {
        let is_storage = [DescriptorType::STORAGE_IMAGE, DescriptorType::STORAGE_TEXEL_BUFFER]
            .contains(&self.kind);
        is_storage && self.samples == 1
    }
}

#[derive(Clone, Copy)]
pub struct Sampler {
    pub linear: bool,
    pub linear_between_levels: bool,
    pub wrap: vk::SamplerAddressMode,
    pub compare: Option<vk::CompareOp>,
}

impl Sampler {
    pub(super) fn new(
        image: Option<ImageType>,
        names: &[String; 2],
        directives: &Directives,
    ) -> Result<Self> {
        let about = |key| directives.about(key, &[&names[0], &names[1]]);
        let (linear, linear_between_levels) = match about("filter") {
            _ if image.is_some_and(|ty| !ty.texel.is_float()) => (false, false),
            None | Some("nearest") => (false, false),
            Some("linear") => (true, false),
            Some("trilinear") => (true, true),
            Some(other) => bail!("`{other}` is no filter"),
        };
        let wrap = match about("wrap") {
            None | Some("repeat") => vk::SamplerAddressMode::REPEAT,
            Some("clamp") => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Some("mirror") => vk::SamplerAddressMode::MIRRORED_REPEAT,
            Some("border") => vk::SamplerAddressMode::CLAMP_TO_BORDER,
            Some(other) => bail!("`{other}` is no way to wrap"),
        };
        let compare = match about("compare") {
            None => image.filter(|ty| ty.depth).map(|_| vk::CompareOp::LESS),
            Some("less") => Some(vk::CompareOp::LESS),
            Some("greater-equal") => Some(vk::CompareOp::GREATER_OR_EQUAL),
            Some(other) => bail!("`{other}` is no comparison"),
        };
        Ok(Self { linear, linear_between_levels, wrap, compare })
    }
}
