//! 2D sampling, by the "Image Operations" chapter of the Vulkan specification, with no anisotropy.
//!
//! A sample is a weighted sum of texels: one or two levels, and in each one or two texels an axis.

use sassafras_workload::Texture;

fn sides(texture: &Texture, level: usize) -> [u32; 2] {
    let shift = u32::try_from(level).unwrap_or(u32::MAX);
    [texture.width, texture.height].map(|side| side.unbounded_shr(shift).max(1))
}

pub(crate) fn is_complete(texture: &Texture) -> bool {
    let area = |level| sides(texture, level).into_iter().map(u64::from).product();
    let mut levels = texture.levels.iter().enumerate();
    !texture.levels.is_empty() && levels.all(|(level, texels)| texels.len() as u64 == area(level))
}

/// The level of detail for a quad, from its top left point and that point's two neighbours.
pub(crate) fn implicit_level(
    texture: &Texture,
    corner: [f32; 2],
    neighbours: [[f32; 2]; 2],
) -> f64 {
    let [along_x, along_y] = neighbours.map(|point| {
        let texels = |axis: usize| {
            f64::from(point[axis] - corner[axis]) * f64::from(sides(texture, 0)[axis])
        };
        texels(0).hypot(texels(1))
    });
    along_x.max(along_y).log2()
}

pub(crate) fn sample(texture: &Texture, [u, v]: [f32; 2], level: f64) -> [f32; 4] {
    let level = level.clamp(0.0, (texture.levels.len() - 1) as f64);
    let level = if texture.linear { level } else { (level + 0.5).ceil() - 1.0 };
    // Minus zero is the sum that leaves a lone texel's sign alone.
    let mut sum = [-0.0; 4];
    for (level, level_weight) in neighbours(level) {
        let [width, height] = sides(texture, level as usize);
        for (y, y_weight) in taps(texture, v, height) {
            for (x, x_weight) in taps(texture, u, width) {
                let texel = texture.levels[level as usize][y * width as usize + x];
                for (sum, channel) in sum.iter_mut().zip(texel) {
                    *sum += f64::from(channel) * level_weight * y_weight * x_weight;
                }
            }
        }
    }
    sum.map(|channel| channel as f32)
}

/// The whole numbers around `position` that have any weight, with that weight.
fn neighbours(position: f64) -> impl Iterator<Item = (f64, f64)> {
    let (below, share) = (position.floor(), position - position.floor());
    [(below, 1.0 - share), (below + 1.0, share)].into_iter().filter(|&(_, weight)| weight > 0.0)
}

/// The texels along one axis that a coordinate reads, with their weights.
fn taps(texture: &Texture, coordinate: f32, side: u32) -> impl Iterator<Item = (usize, f64)> {
    let (position, side) = (f64::from(coordinate * side as f32), f64::from(side));
    let position = if texture.linear { position - 0.5 } else { position.floor() };
    let wrap =
        move |at: f64| if texture.repeat { at.rem_euclid(side) } else { at.clamp(0.0, side - 1.0) };
    neighbours(position).map(move |(at, weight)| (wrap(at) as usize, weight))
}
