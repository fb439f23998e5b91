//! What the rasteriser gives a fragment shader.

use serde::{Deserialize, Serialize};

use crate::Attributes;

/// One lane of a quad.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fragment {
    /// x and y in pixels, depth, and 1 / w.
    pub coord: [f32; 4],
    /// The values that the shader is to see at `coord`, already interpolated.
    pub inputs: Attributes,
    /// The clip and cull distances, likewise.
    pub distances: [f32; 8],
    /// From `coord` to the centroid, in pixels.
    pub centroid: [f32; 2],
    /// It runs only for its quad's derivatives: it has no outputs, and cannot write buffers or images.
    pub helper: bool,
    pub front_facing: bool,
    pub sample_id: u32,
    pub sample_mask: u32,
    pub point_coord: [f32; 2],
    pub layer: u32,
    pub viewport: u32,
    pub primitive: u32,
}

impl Fragment {
    /// A fragment of the first primitive, which faces the front and covers the pixel's one sample.
    pub const fn new(coord: [f32; 4], inputs: Attributes) -> Self {
        Self {
            coord,
            inputs,
            distances: [0.0; 8],
            centroid: [0.0; 2],
            helper: false,
            front_facing: true,
            sample_id: 0,
            sample_mask: 1,
            point_coord: [0.0; 2],
            layer: 0,
            viewport: 0,
            primitive: 0,
        }
    }
}

/// A quantity that is linear on the screen, `offset` pixels from one corner of a quad, from its
/// values at all four. With perspective, that holds of 1 / w, and of an input divided by w.
pub fn extrapolate(values: [f32; 4], corner: usize, offset: [f32; 2]) -> f32 {
    if offset == [0.0; 2] {
        return values[corner];
    }
    let slope = |bit: usize| f64::from(values[corner | bit]) - f64::from(values[corner & !bit]);
    (f64::from(values[corner]) + slope(1) * f64::from(offset[0]) + slope(2) * f64::from(offset[1]))
        as f32
}
