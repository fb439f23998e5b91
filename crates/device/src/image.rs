//! Images whose texels are in allocations, samplers, and the tables that give both their handles.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use sassafras_sim::{self as sim, Memory};
use sassafras_workload::{self as workload, At, Texture};

use crate::ErrorKind::{Invalid, OutOfMemory, Unavailable};
use crate::simulator::Simulator;
use crate::{Backend, Channel, Compare, Device, Error, Filter, Format, Shape, Wrap};

/// How texels lie in memory: with no gaps, in the order of level, layer, z, y, x and sample.
#[derive(Clone, Debug)]
#[must_use]
pub struct Image(Texture);

impl Image {
    /// An image with one level, sample and layer, or six layers for a cube. A side that the shape
    /// lacks is 1.
    pub fn new(shape: Shape, format: Format, size: [u32; 3]) -> Self {
        let smallest = Texture::new(shape, format, [1; 3]);
        Self(Texture { size, bytes: Vec::new(), ..smallest })
    }

    /// Sets the layers. Each cube has six: +X, -X, +Y, -Y, +Z and -Z.
    pub fn layers(self, layers: u32) -> Self {
        Self(Texture { layers, ..self.0 })
    }

    /// Sets the levels. Each halves the sides of the one before, down to 1.
    pub fn levels(self, levels: u32) -> Self {
        Self(Texture { levels, ..self.0 })
    }

    /// Sets the samples of each texel.
    pub fn samples(self, samples: u32) -> Self {
        Self(Texture { samples, ..self.0 })
    }

    /// The size of all texels.
    pub fn bytes(&self) -> usize {
        self.0.level_start(self.0.levels.min(u32::BITS))
    }

    /// Where a layer of a level starts. If the image lacks it, that is the image's end.
    pub fn offset(&self, level: u32, layer: u32) -> usize {
        let is_sound = self.0.has_valid_sizes() && self.bytes() < usize::MAX;
        let first = is_sound.then(|| self.0.locate(At { level, layer, ..At::default() })).flatten();
        first.map_or_else(|| self.bytes(), |bytes| bytes.start)
    }

    /// Width, height and depth of a level.
    pub fn extent(&self, level: u32) -> [u32; 3] {
        self.0.extent(level)
    }

    /// All of the image, whose first byte is at `address`.
    pub fn view(&self, address: u64) -> View {
        let Texture { shape, format, levels, layers, .. } = self.0;
        let (image, swizzle) = (self.clone(), Channel::IDENTITY);
        View { image, address, shape, format, levels: 0..levels, layers: 0..layers, swizzle }
    }
}

/// What a shader sees of an image.
#[derive(Clone, Debug)]
#[must_use]
pub struct View {
    image: Image,
    address: u64,
    shape: Shape,
    format: Format,
    levels: Range<u32>,
    layers: Range<u32>,
    swizzle: [Channel; 4],
}

impl View {
    /// Sees the image in another shape, as the layers of a 2D image are seen as a cube.
    pub fn shape(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    /// Reads the texels in another format of the same size.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Keeps only these levels.
    pub fn levels(self, levels: Range<u32>) -> Self {
        Self { levels, ..self }
    }

    /// Keeps only these layers.
    pub fn layers(self, layers: Range<u32>) -> Self {
        Self { layers, ..self }
    }

    /// Says where red, green, blue and alpha come from in a load. A store ignores it.
    pub fn swizzle(self, swizzle: [Channel; 4]) -> Self {
        Self { swizzle, ..self }
    }

    fn resolve(&self, memory: &Memory) -> Result<sim::View, Error> {
        let Self { image: Image(stored), address, shape, format, levels, layers, swizzle } = self;
        let seen = Texture {
            shape: *shape,
            format: *format,
            size: stored.extent(levels.start),
            levels: levels.len() as u32,
            layers: layers.len() as u32,
            ..stored.clone()
        };
        let flaw = if !stored.has_valid_sizes() {
            "the image's sizes do not fit its shape".to_owned()
        } else if levels.end > stored.levels || layers.end > stored.layers {
            format!("the image lacks levels {levels:?} or layers {layers:?}")
        } else if !seen.has_valid_sizes() {
            format!("levels {levels:?} and layers {layers:?} do not make a {shape:?} view")
        } else if format.bytes() != stored.format.bytes() {
            format!("texels of {:?} cannot be seen as {format:?}", stored.format)
        } else if let Some((buffer, offset)) = memory.find(*address, self.image.bytes()) {
            let (stored, swizzle, buffer) = (stored.clone(), *swizzle, buffer.clone());
            let (first_level, first_layer) = (levels.start, layers.start);
            return Ok(sim::View {
                seen,
                stored,
                first_level,
                first_layer,
                swizzle,
                buffer,
                offset,
            });
        } else {
            format!("no allocation holds the image's {} bytes at {address:#x}", self.image.bytes())
        };
        Err(Invalid.because(flaw))
    }
}

/// How texels are picked and blended: a `VkSamplerCreateInfo` with no anisotropy.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Sampler(workload::Sampler);

impl Sampler {
    /// The nearest texel, clamped to the edge, with no bounds on the level.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the filters for a magnified image, for a minified one, and between levels.
    pub fn filters(self, magnify: Filter, minify: Filter, mipmap: Filter) -> Self {
        Self(workload::Sampler { magnify, minify, mipmap, ..self.0 })
    }

    /// Says what lies outside the image along x, y and z.
    pub fn wrap(self, wrap: [Wrap; 3]) -> Self {
        Self(workload::Sampler { wrap, ..self.0 })
    }

    /// Sets what [`Wrap::Border`] gives: four integers, or the bits of four floats.
    pub fn border(self, border: [u32; 4]) -> Self {
        Self(workload::Sampler { border, ..self.0 })
    }

    /// Says how a reference must compare with a texel to count as 1.
    pub fn compare(self, compare: Compare) -> Self {
        Self(workload::Sampler { compare, ..self.0 })
    }

    /// Sets what is added to the level of detail, and its bounds.
    pub fn lod(self, bias: f32, min_lod: f32, max_lod: f32) -> Self {
        Self(workload::Sampler { bias, min_lod, max_lod, ..self.0 })
    }

    /// Makes coordinates count texels, and not fractions of a side.
    pub fn unnormalized(self, unnormalized: bool) -> Self {
        Self(workload::Sampler { unnormalized, ..self.0 })
    }
}

/// An entry in a device's table of textures or of samplers, which is removed when this is dropped.
pub struct Handle {
    bits: u32,
    simulator: Arc<Simulator>,
}

impl Handle {
    /// What a shader names it by. A texture's and a sampler's are joined with `|`.
    pub fn bits(&self) -> u32 {
        self.bits
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.simulator.change(|memory| memory.remove(self.bits));
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({:#x})", self.bits)
    }
}

impl Device {
    /// Adds a view to the simulator's table, for sampling, fetching and storage access alike.
    pub fn texture(&self, view: &View) -> Result<Handle, Error> {
        self.add_entry(|memory| Ok(memory.add_texture(view.resolve(memory)?.into())))
    }

    /// Adds a sampler to the simulator's table, which holds 4,095.
    pub fn sampler(&self, sampler: &Sampler) -> Result<Handle, Error> {
        self.add_entry(|memory| Ok(memory.add_sampler(sampler.0)))
    }

    fn add_entry(
        &self,
        add: impl FnOnce(&mut Memory) -> Result<Option<u32>, Error>,
    ) -> Result<Handle, Error> {
        let Backend::Simulator(simulator) = &self.backend else {
            return Err(Unavailable.because("only the simulator has images"));
        };
        let bits =
            simulator.change(add)?.ok_or_else(|| OutOfMemory.because("the table is full"))?;
        Ok(Handle { bits, simulator: simulator.clone() })
    }
}
