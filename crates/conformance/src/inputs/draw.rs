//! The small draws that run graphics shaders: a list of points, or one triangle.

use anyhow::Result;

use super::Source;
use crate::module::{Module, Slot, Word};

/// The width and height of the render target. The viewport is twice as large, and the triangle is its
/// top left half, so that every pixel is inside and every weight is a multiple of 1/32.
pub const SIDE: u32 = 8;

pub struct Vertices {
    pub first: u32,
    pub instance: u32,
    /// The inputs that have a location.
    pub words: Vec<Word>,
    /// For each vertex, the bits of each of those.
    pub values: Vec<Vec<u32>>,
}

pub struct Triangle {
    /// The inputs that have a location.
    pub words: Vec<Word>,
    /// Top left, top right, bottom left.
    pub corners: [Corner; 3],
    /// The x, y, width and height of the scissor. Pixels outside it are helpers.
    pub area: [u32; 4],
    pub front_facing: bool,
    pub samples: u32,
}

pub struct Corner {
    pub depth: f32,
    pub w: f32,
    pub values: Vec<u32>,
}

fn located_inputs(module: &Module) -> Vec<Word> {
    let mut words = module.inputs();
    words.retain(|word| matches!(word.slot, Slot::Location(..)));
    words
}

fn draw_values(words: &[Word], source: &mut Source) -> Result<Vec<u32>> {
    let mut values = Vec::new();
    while let Some(word) = words.get(values.len()) {
        let Slot::Location(location, _) = word.slot else { unreachable!("it has a location") };
        let bits = source.next(word.scalar, &[&word.name, &format!("@{location}"), "@"], None)?;
        values.extend(&[bits as u32, (bits >> 32) as u32][..word.scalar.bytes().div_ceil(4)]);
    }
    Ok(values)
}

impl Vertices {
    pub(super) fn new(module: &Module, source: &mut Source) -> Result<Self> {
        let [count, first, instance] = source.directives.numbers("vertices", &[], [40, 0, 0])?;
        let words = located_inputs(module);
        let values = (0..count).map(|_| draw_values(&words, source)).collect::<Result<_>>()?;
        Ok(Self { first, instance, words, values })
    }
}

impl Triangle {
    pub(super) fn new(module: &Module, source: &mut Source) -> Result<Self> {
        let (words, directives) = (located_inputs(module), source.directives);
        let w = directives.numbers("w", &[], [1.0; 3])?;
        let mut corner = |at: usize, depth| -> Result<Corner> {
            Ok(Corner { depth, w: w[at], values: draw_values(&words, source)? })
        };
        Ok(Self {
            corners: [corner(0, 0.25)?, corner(1, 0.5)?, corner(2, 1.0)?],
            words,
            area: directives.numbers("area", &[], [0, 0, SIDE, SIDE])?,
            front_facing: !directives.has("back"),
            samples: directives.numbers("samples", &[], [1])?[0],
        })
    }

    pub fn covers(&self, x: u32, y: u32) -> bool {
        let [left, top, width, height] = self.area;
        (left..left + width).contains(&x) && (top..top + height).contains(&y)
    }

    /// The value at a point of the screen of what is linear there, given its values at the corners.
    pub fn linear(&self, [x, y]: [f64; 2], at_corner: impl Fn(&Corner) -> f64) -> f64 {
        let ([origin, right, down], span) =
            (self.corners.each_ref().map(at_corner), f64::from(2 * SIDE));
        origin + (right - origin) * x / span + (down - origin) * y / span
    }
}
