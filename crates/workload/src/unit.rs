//! The texture unit, by the "Image Operations" chapter of the Vulkan specification.
//!
//! The interpreter and the simulator share it, so it cannot judge either; lavapipe judges it. A
//! sample is a weighted sum of texels: one or two levels, and in each one or two texels an axis.
//! Weights have full precision, where a GPU's have 8 bits.

use std::array::from_fn;

use crate::{
    At, Filter, Number, SAMPLER_SHIFT, Sampler, Shape, Texel, Texture, Workload, Wrap, cube,
};

/// The images of a run, which its stores change.
#[derive(Clone, Debug, Default)]
pub struct Textures {
    textures: Vec<Texture>,
    samplers: Vec<Sampler>,
}

impl Textures {
    pub fn new(workload: &Workload) -> Self {
        Self { textures: workload.textures.clone(), samplers: workload.samplers.clone() }
    }

    /// The position in [`Workload::textures`] that a handle names.
    pub fn index(&self, handle: u32) -> Option<usize> {
        let index = (handle % (1 << SAMPLER_SHIFT)).checked_sub(1)? as usize;
        (index < self.textures.len()).then_some(index)
    }

    pub fn get(&self, handle: u32) -> Option<&Texture> {
        self.textures.get(self.index(handle)?)
    }

    pub fn get_mut(&mut self, handle: u32) -> Option<&mut Texture> {
        let index = self.index(handle)?;
        self.textures.get_mut(index)
    }

    /// The image and the sampler that a handle names.
    pub fn sampled(&self, handle: u32) -> Option<Sampled<'_>> {
        let texture = self.get(handle)?;
        let sampler = match (handle >> SAMPLER_SHIFT).checked_sub(1) {
            Some(index) => self.samplers.get(index as usize)?,
            None => &texture.sampler,
        };
        Some(Sampled { texture, sampler, texels: texture })
    }

    /// For [`crate::Outcome::textures`].
    pub fn into_bytes(self) -> Vec<Vec<u8>> {
        self.textures.into_iter().map(|texture| texture.bytes).collect()
    }
}

/// What a shader asks of a sampler. Coordinates that the image does not have are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lookup {
    /// For a cube, a direction.
    pub point: [f32; 3],
    /// For an array of cubes, which cube.
    pub layer: u32,
    /// The level of detail, with the shader's bias but not the sampler's.
    pub lod: f32,
    pub min_lod: Option<f32>,
    pub offset: [i32; 3],
    pub reference: Option<f32>,
}

/// An image with a sampler.
#[derive(Clone, Copy, Debug)]
pub struct Sampled<'a> {
    pub texture: &'a Texture,
    pub sampler: &'a Sampler,
    /// What the image holds. The texture's own bytes are not read.
    pub texels: &'a dyn Texels,
}

/// The contents of an image.
pub trait Texels: std::fmt::Debug {
    /// As [`Texture::fetch`].
    fn fetch(&self, at: At) -> Texel;
}

impl Texels for Texture {
    fn fetch(&self, at: At) -> Texel {
        Texture::fetch(self, at)
    }
}

/// A point in one layer of one level.
#[derive(Clone, Copy)]
struct Spot {
    /// In texels.
    position: [f64; 3],
    layer: u32,
    level: u32,
}

impl Sampled<'_> {
    /// The level of detail for a quad, from its top left point, and those to the right and below.
    pub fn quad_lod(&self, [corner, right, below]: [[f32; 3]; 3]) -> f32 {
        self.gradient_lod(corner, [right, below].map(|to| from_fn(|axis| to[axis] - corner[axis])))
    }

    /// The level of detail at `point`, from how it changes along x and along y.
    pub fn gradient_lod(&self, point: [f32; 3], gradients: [[f32; 3]; 2]) -> f32 {
        let [along_x, along_y] = gradients.map(|gradient| {
            let step = match self.texture.shape {
                Shape::Cube => cube::step(point.map(f64::from), gradient.map(f64::from)),
                _ => gradient.map(f64::from),
            };
            let texels = step.into_iter().zip(self.scale(0)).take(self.texture.shape.axes());
            texels.map(|(step, side)| (step * f64::from(side)).powi(2)).sum::<f64>()
        });
        (along_x.max(along_y).log2() / 2.0) as f32
    }

    /// The level that a sample at this level of detail reads, and the level before any clamping.
    pub fn query_lod(&self, lod: f32) -> [f32; 2] {
        [self.level(self.bounded(lod, None)) as f32, lod + self.sampler.bias]
    }

    /// The filtered texel. With a reference, its red is the share of texels that pass.
    pub fn sample(&self, lookup: &Lookup) -> Texel {
        let lod = self.bounded(lookup.lod, lookup.min_lod);
        let filter = if lod <= 0.0 { self.sampler.magnify } else { self.sampler.minify };
        let mut terms = Vec::new();
        for (level, level_weight) in neighbours(self.level(lod)) {
            let spot = self.spot(lookup, level as u32);
            let [xs, ys, zs] = from_fn(|axis| match (filter, spot.position[axis]) {
                (Filter::Linear, along) if axis < self.texture.shape.axes() => {
                    neighbours(along - 0.5)
                }
                // The far edge of a cube's face is still on that face.
                (_, along) if self.texture.shape == Shape::Cube => neighbours(
                    along.floor().min(f64::from(self.texture.extent(spot.level)[axis] - 1)),
                ),
                (_, along) => neighbours(along.floor()),
            });
            for (z, z_weight) in zs {
                for (y, y_weight) in ys.clone() {
                    for (x, x_weight) in xs.clone() {
                        let texel =
                            self.texel(Spot { position: [x, y, z], ..spot }, lookup.reference);
                        terms.push((texel, level_weight * z_weight * y_weight * x_weight));
                    }
                }
            }
        }
        self.blend(&terms)
    }

    /// One channel of the four texels around the point, anticlockwise from the bottom left.
    pub fn gather(&self, lookup: &Lookup, channel: usize) -> Texel {
        let spot = self.spot(lookup, 0);
        let [x, y, _] = spot.position.map(|along| (along - 0.5).floor());
        [[x, y + 1.0], [x + 1.0, y + 1.0], [x + 1.0, y], [x, y]].map(|[x, y]| {
            self.texel(Spot { position: [x, y, 0.0], ..spot }, lookup.reference)[channel]
        })
    }

    fn bounded(&self, lod: f32, least: Option<f32>) -> f32 {
        let least = least.map_or(self.sampler.min_lod, |least| least.max(self.sampler.min_lod));
        (lod + self.sampler.bias).max(least).min(self.sampler.max_lod)
    }

    fn level(&self, lod: f32) -> f64 {
        let level = f64::from(lod).max(0.0).min((self.texture.levels - 1).into());
        if self.sampler.mipmap == Filter::Linear { level } else { (level + 0.5).ceil() - 1.0 }
    }

    /// Texels for each unit of a coordinate.
    fn scale(&self, level: u32) -> [f32; 3] {
        self.texture
            .extent(level)
            .map(|side| if self.sampler.unnormalized { 1.0 } else { side as f32 })
    }

    fn spot(&self, lookup: &Lookup, level: u32) -> Spot {
        let (texture, scale) = (self.texture, self.scale(level));
        let (point, layer) = if texture.shape == Shape::Cube {
            let (face, [s, t]) = cube::project(lookup.point.map(f64::from));
            ([s as f32, t as f32, 0.0], 6 * lookup.layer.min(texture.layers / 6 - 1) + face)
        } else {
            (lookup.point, lookup.layer.min(texture.layers - 1))
        };
        let position = from_fn(|axis| {
            // As in a conversion to fixed point, NaN is 0 and the infinite is large.
            let along = f64::from(point[axis] * scale[axis]).clamp(-1e15, 1e15);
            (if along.is_nan() { 0.0 } else { along }) + f64::from(lookup.offset[axis])
        });
        Spot { position, layer, level }
    }

    /// The texel at whole coordinates that may be outside the image, compared with any reference.
    fn texel(&self, spot: Spot, reference: Option<f32>) -> Texel {
        let (texture, whole) = (self.texture, spot.position.map(|along| along as i64));
        let (extent, level) = (texture.extent(spot.level), spot.level);
        let read = |position, layer| {
            self.compared(self.texels.fetch(At { position, layer, level, sample: 0 }), reference)
        };
        if texture.shape == Shape::Cube {
            let (first, face) = (spot.layer - spot.layer % 6, spot.layer % 6);
            let texels = cube::texels(face, [whole[0], whole[1]], extent[0]);
            let share = 1.0 / texels.len() as f64;
            let terms: Vec<_> = texels
                .into_iter()
                .map(|(face, [x, y])| (read([x, y, 0], first + face), share))
                .collect();
            return self.blend(&terms);
        }
        let inside = |axis: usize| match axis < texture.shape.axes() {
            true => wrapped(self.sampler.wrap[axis], whole[axis], extent[axis].into()),
            false => Some(0),
        };
        match from_fn(inside) {
            [Some(x), Some(y), Some(z)] => read([x, y, z], spot.layer),
            _ => self.compared(texture.format.complete(self.sampler.border), reference),
        }
    }

    fn compared(&self, texel: Texel, reference: Option<f32>) -> Texel {
        let Some(reference) = reference else { return texel };
        let is_fraction = self.texture.format.number() == Number::Unorm;
        let reference = if is_fraction { reference.clamp(0.0, 1.0) } else { reference };
        let passes = self.sampler.compare.holds(reference, f32::from_bits(texel[0]));
        [f32::from(u8::from(passes)), 0.0, 0.0, 1.0].map(f32::to_bits)
    }

    /// A lone texel keeps its bits, and integers are never blended.
    fn blend(&self, terms: &[(Texel, f64)]) -> Texel {
        if terms.len() == 1 || self.texture.format.is_integer() {
            return terms[0].0;
        }
        from_fn(|channel| {
            let parts = terms
                .iter()
                .map(|(texel, weight)| f64::from(f32::from_bits(texel[channel])) * weight);
            (parts.sum::<f64>() as f32).to_bits()
        })
    }
}

/// The whole numbers around `position` that have any weight, with that weight.
fn neighbours(position: f64) -> impl Iterator<Item = (f64, f64)> + Clone {
    let (below, share) = (position.floor(), position - position.floor());
    [(below, 1.0 - share), (below + 1.0, share)].into_iter().filter(|&(_, weight)| weight > 0.0)
}

/// `None` for the border.
fn wrapped(wrap: Wrap, at: i64, side: i64) -> Option<u32> {
    let mirrored = |at: i64| if at < 0 { !at } else { at };
    let inside = match wrap {
        Wrap::Repeat => at.rem_euclid(side),
        Wrap::Mirror => side - 1 - mirrored(at.rem_euclid(2 * side) - side),
        Wrap::Clamp => at.clamp(0, side - 1),
        Wrap::Border => at,
        Wrap::MirrorOnce => mirrored(at).min(side - 1),
    };
    (0..side).contains(&inside).then_some(inside as u32)
}
