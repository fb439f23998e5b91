//! The fixed-function units around our graphics shaders: vertex fetch, the rasteriser and the targets.

use anyhow::{Context, Result};
use sassafras_ir::{Modes, OutputKind, Shader};
use sassafras_workload::{self as run, Attributes, Fragment};
use spirv::BuiltIn;

use crate::inputs::{Corner, Inputs, SIDE, Triangle, Work};
use crate::module::{Module, Slot, Word};

/// Vulkan's standard positions of four samples.
pub const SAMPLE_POSITIONS: [[f32; 2]; 4] =
    [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];

pub fn work(shader: &Shader, work: &Work) -> run::Work {
    match work {
        Work::Grid(grid) => run::Work::Grid(*grid),
        Work::Vertices(it) => {
            let vertices =
                it.values.iter().map(|values| attributes(&it.words, |index| values[index]));
            // The hardware counts instances from 0, and the shader adds the first.
            run::Work::Vertices { first: it.first, instance: 0, vertices: vertices.collect() }
        }
        Work::Triangle(triangle) => {
            let is_per_sample = triangle.samples > 1 && shader.modes.contains(Modes::PER_SAMPLE);
            let samples: Vec<_> =
                if is_per_sample { (0..triangle.samples).map(Some).collect() } else { vec![None] };
            let each = |sample| {
                quads(triangle).map(move |quad| quad.map(|pixel| fragment(triangle, pixel, sample)))
            };
            run::Work::Quads(samples.into_iter().flat_map(each).collect())
        }
    }
}

fn attributes(words: &[Word], value: impl Fn(usize) -> u32) -> Attributes {
    let mut all = Attributes::new();
    for (index, word) in words.iter().enumerate() {
        if let Slot::Location(location, component) = word.slot {
            all.resize(all.len().max(location as usize + 1), [0; 4]);
            all[location as usize][component as usize] = value(index);
        }
    }
    all
}

/// The pixels of each quad that the triangle touches.
fn quads(triangle: &Triangle) -> impl Iterator<Item = [[u32; 2]; 4]> {
    let corners = (0..SIDE).step_by(2).flat_map(|y| (0..SIDE).step_by(2).map(move |x| [x, y]));
    let quads = corners.map(|[x, y]| [[x, y], [x + 1, y], [x, y + 1], [x + 1, y + 1]]);
    quads.filter(|quad| quad.iter().any(|&[x, y]| triangle.covers(x, y)))
}

fn fragment(triangle: &Triangle, [x, y]: [u32; 2], sample: Option<u32>) -> Fragment {
    let [dx, dy] = sample.map_or([0.5; 2], |sample| SAMPLE_POSITIONS[sample as usize]);
    let point = [x as f32 + dx, y as f32 + dy];
    let linear =
        |at_corner: &dyn Fn(&Corner) -> f64| triangle.linear(point.map(f64::from), at_corner);
    let inverse_w = linear(&|corner| 1.0 / f64::from(corner.w));
    let interpolate = |index: usize| {
        let (word, value) =
            (&triangle.words[index], |it: &Corner| f64::from(f32::from_bits(it.values[index])));
        match (word.flat, word.no_perspective) {
            (true, _) => triangle.corners[0].values[index],
            (_, true) => (linear(&value) as f32).to_bits(),
            _ => ((linear(&|corner| value(corner) / f64::from(corner.w)) / inverse_w) as f32)
                .to_bits(),
        }
    };
    let coord =
        [point[0], point[1], linear(&|corner| corner.depth.into()) as f32, inverse_w as f32];
    let helper = !triangle.covers(x, y);
    let covered = sample.map_or((1 << triangle.samples) - 1, |sample| 1 << sample);
    Fragment {
        helper,
        front_facing: triangle.front_facing,
        sample_id: sample.unwrap_or(0),
        sample_mask: if helper { 0 } else { covered },
        ..Fragment::new(coord, attributes(&triangle.words, interpolate))
    }
}

/// The slot of each word that the shader returns.
fn slots(shader: &Shader) -> Vec<Slot> {
    let mut slots = Vec::new();
    let clip_distances =
        shader.outputs.iter().filter(|it| matches!(it.kind, OutputKind::ClipDistance(_))).count();
    for output in &shader.outputs {
        let components = (output.component..output.component + output.components).map(u32::from);
        slots.extend(components.map(|component| match output.kind {
            OutputKind::Location(location) => Slot::Location(location.into(), component),
            OutputKind::Position => Slot::BuiltIn(BuiltIn::Position, component),
            OutputKind::Depth => Slot::BuiltIn(BuiltIn::FragDepth, 0),
            OutputKind::SampleMask => Slot::BuiltIn(BuiltIn::SampleMask, 0),
            OutputKind::PointSize => Slot::BuiltIn(BuiltIn::PointSize, 0),
            OutputKind::ClipDistance(place) => Slot::BuiltIn(BuiltIn::ClipDistance, place.into()),
            OutputKind::CullDistance(place) => {
                Slot::BuiltIn(BuiltIn::CullDistance, u32::from(place) - clip_distances as u32)
            }
            _ => Slot::BuiltIn(BuiltIn::Layer, 0),
        }));
    }
    slots
}

/// Puts what a run returned in the order of [`crate::inputs::Results::outputs`].
pub fn outputs(
    shader: &Shader,
    module: &Module,
    inputs: &Inputs,
    returned: Vec<Option<Vec<u32>>>,
) -> Result<Vec<Option<Vec<u32>>>> {
    let slots = slots(shader);
    let find = |slot| slots.iter().position(|&it| it == slot);
    let order = module.compared_outputs().into_iter().map(|word| {
        find(word.slot)
            .with_context(|| format!("the output `{}` at {:?} is lost", word.name, word.slot))
    });
    let (order, mask) =
        (order.collect::<Result<Vec<_>>>()?, find(Slot::BuiltIn(BuiltIn::SampleMask, 0)));
    let written = returned.into_iter().map(|words| {
        let words = words.filter(|words| mask.is_none_or(|at| words[at] & 1 == 1))?;
        Some(order.iter().map(|&at| words[at]).collect())
    });
    let Work::Triangle(triangle) = &inputs.work else { return Ok(written.collect()) };
    let mut pixels = vec![None; (SIDE * SIDE) as usize];
    for ([x, y], words) in quads(triangle).flatten().zip(written) {
        pixels[(y * SIDE + x) as usize] = words;
    }
    Ok(pixels)
}
