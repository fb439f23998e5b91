//! 2D texture sampling, by the formulas of the Vulkan specification and at full f32 precision.

use std::array;

use sassafras_workload::Texture;

type Colour = [f32; 4];

fn level_size(texture: &Texture, level: usize) -> [u32; 2] {
    [texture.width, texture.height].map(|side| side.unbounded_shr(level as u32).max(1))
}

/// Whether the texture has a level, and each has the texels that its size needs.
pub fn is_complete(texture: &Texture) -> bool {
    let fits = |(level, texels): (usize, &Vec<Colour>)| {
        let [width, height] = level_size(texture, level);
        texels.len() as u64 == u64::from(width) * u64::from(height)
    };
    !texture.levels.is_empty() && texture.levels.iter().enumerate().all(fits)
}

/// The level for a quad, from the coordinates of its first fragment and of its two neighbours.
pub fn implicit_level(
    texture: &Texture,
    corner: [f32; 2],
    right: [f32; 2],
    below: [f32; 2],
) -> f32 {
    let [width, height] = level_size(texture, 0).map(|side| side as f32);
    let texels_to = |[u, v]: [f32; 2]| ((u - corner[0]) * width).hypot((v - corner[1]) * height);
    texels_to(right).max(texels_to(below)).log2()
}

pub fn sample(texture: &Texture, point: [f32; 2], level: f32) -> Colour {
    let last = texture.levels.len() - 1;
    let level = level.max(0.0).min(last as f32);
    if !texture.linear {
        return sample_level(texture, point, (level + 0.5).ceil() as usize - 1);
    }
    let finer = level as usize;
    let [near, far] = [finer, last.min(finer + 1)].map(|level| sample_level(texture, point, level));
    blend(near, far, level.fract())
}

fn sample_level(texture: &Texture, point: [f32; 2], level: usize) -> Colour {
    let size = level_size(texture, level);
    let texel = |position: [f32; 2]| {
        let [x, y] = array::from_fn(|axis| {
            let (at, side) = (position[axis] as i64, i64::from(size[axis]));
            (if texture.repeat { at.rem_euclid(side) } else { at.clamp(0, side - 1) }) as usize
        });
        texture.levels[level][y * size[0] as usize + x]
    };
    let position: [f32; 2] = array::from_fn(|axis| point[axis] * size[axis] as f32);
    if !texture.linear {
        return texel(position.map(f32::floor));
    }
    let [x, y] = position.map(|at| at - 0.5);
    let (left, top) = (x.floor(), y.floor());
    let row = |y| blend(texel([left, y]), texel([left + 1.0, y]), x - left);
    blend(row(top), row(top + 1.0), y - top)
}

fn blend(from: Colour, to: Colour, share: f32) -> Colour {
    array::from_fn(|channel| from[channel] + (to[channel] - from[channel]) * share)
}
