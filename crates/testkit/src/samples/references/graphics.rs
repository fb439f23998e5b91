//! The vertex and fragment shaders, in f64 and in the textbook form of each formula.

use std::array::from_fn;
use std::f64::consts::PI;

use sassafras_workload::{Attributes, Fragment, Texture, Work};

use super::Memory;

type Vector = [f64; 3];

fn attribute<const N: usize>(attributes: &Attributes, location: usize) -> [f64; N] {
    from_fn(|at| f32::from_bits(attributes[location][at]).into())
}

/// Row `index` of a uniform block of four-component rows.
fn row<const N: usize>(block: &[f32], index: usize) -> [f64; N] {
    from_fn(|at| block[4 * index + at].into())
}

fn dot<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn unit(vector: Vector) -> Vector {
    vector.map(|component| component / dot(vector, vector).sqrt())
}

fn output_words(values: &[&[f64]]) -> Option<Vec<u32>> {
    Some(values.concat().into_iter().map(|value| (value as f32).to_bits()).collect())
}

pub fn skinning(memory: &mut Memory) {
    let Work::Vertices { vertices, .. } = &memory.workload.work else { panic!("no vertices") };
    let (camera, bones) = (memory.uniform("view_projection"), memory.uniform("bones"));
    for vertex in vertices {
        let weights: [f64; 4] = attribute(vertex, 4);
        // Each bone moves the vector, and the results are mixed.
        let skin = |[x, y, z]: Vector, w: f64| -> Vector {
            let by_bone =
                |axis| vertex[3].map(|j| dot(row(&bones, 3 * j as usize + axis), [x, y, z, w]));
            from_fn(|axis| dot(by_bone(axis), weights) / weights.iter().sum::<f64>())
        };
        let [x, y, z] = skin(attribute(vertex, 0), 1.0);
        let normal = unit(skin(attribute(vertex, 1), 0.0));
        let clip: [f64; 4] = from_fn(|axis| dot(row(&camera, axis), [x, y, z, 1.0]));
        let uv: [f64; 2] = attribute(vertex, 2);
        memory.outcome.outputs.push(output_words(&[&clip, &[x, y, z], &normal, &uv]));
    }
}

pub fn pbr(memory: &mut Memory) {
    let Work::Quads(quads) = &memory.workload.work else { panic!("no fragments") };
    for quad in quads {
        let uvs = quad.each_ref().map(|fragment| attribute(&fragment.inputs, 2));
        for (fragment, uv) in quad.iter().zip(uvs) {
            let [base, surface] =
                ["base_color", "material"].map(|name| trilinear(memory.texture(name), uv, uvs));
            let radiance = shade(memory, fragment, base, surface);
            let color = radiance.map(|channel| (channel / (1.0 + channel)).powf(1.0 / 2.2));
            let is_kept = base[3] >= memory.float("alpha_cutoff").into();
            memory.outcome.outputs.push(output_words(&[&color, &[base[3]]]).filter(|_| is_kept));
        }
    }
}

fn shade(memory: &Memory, fragment: &Fragment, base: [f64; 4], surface: [f64; 4]) -> Vector {
    let (scene, lights) = (memory.uniform("scene"), memory.uniform("lights"));
    let [occlusion, roughness, metalness, _] = surface;
    let (position, n): (Vector, _) =
        (attribute(&fragment.inputs, 0), unit(attribute(&fragment.inputs, 1)));
    let toward = |point: Vector| -> Vector { from_fn(|axis| point[axis] - position[axis]) };
    let (v, alpha) = (unit(toward(row(&scene, 0))), roughness.powi(2));
    let masking = |cosine: f64| cosine / (cosine * (1.0 - alpha / 2.0) + alpha / 2.0);
    let mut radiance: Vector = from_fn(|c| row::<3>(&scene, 1)[c] * base[c] * occlusion);
    for light in 0..memory.size("light_count") {
        let (apart, color): (_, Vector) =
            (toward(row(&lights, 2 * light)), row(&lights, 2 * light + 1));
        let l = unit(apart);
        let (h, n_l, n_v) =
            (unit(from_fn(|axis| l[axis] + v[axis])), dot(n, l), dot(n, v).max(1e-4));
        if n_l <= 0.0 {
            continue;
        }
        let n_h = dot(n, h).max(0.0);
        let ggx = alpha.powi(2) / (PI * (n_h.powi(2) * (alpha.powi(2) - 1.0) + 1.0).powi(2));
        for c in 0..3 {
            let f0 = 0.04 * (1.0 - metalness) + base[c] * metalness;
            let fresnel = f0 + (1.0 - f0) * (1.0 - dot(v, h)).powi(5);
            let specular = ggx * masking(n_l) * masking(n_v) * fresnel / (4.0 * n_l * n_v);
            let diffuse = (1.0 - fresnel) * (1.0 - metalness) * base[c] / PI;
            radiance[c] += (diffuse + specular) * color[c] * n_l / dot(apart, apart);
        }
    }
    radiance
}

/// Samples a repeating texture at the level that the quad's coordinates imply.
fn trilinear(texture: &Texture, uv: [f64; 2], quad: [[f64; 2]; 4]) -> [f64; 4] {
    let sides = [texture.size[0], texture.size[1]].map(f64::from);
    let step =
        |to: usize| -> [f64; 2] { from_fn(|axis| (quad[to][axis] - quad[0][axis]) * sides[axis]) };
    let footprint = dot(step(1), step(1)).max(dot(step(2), step(2))).sqrt();
    let level = footprint.log2().clamp(0.0, (texture.levels - 1).into());
    let [fine, coarse] = [level.floor(), level.ceil()].map(|at| bilinear(texture, uv, at as usize));
    mix(fine, coarse, level.fract())
}

fn bilinear(texture: &Texture, [u, v]: [f64; 2], level: usize) -> [f64; 4] {
    let [width, height] =
        [texture.size[0], texture.size[1]].map(|side| f64::from((side >> level).max(1)));
    let (x, y) = (u * width - 0.5, v * height - 0.5);
    let texel = |x: f64, y: f64| {
        let at = y.floor().rem_euclid(height) * width + x.floor().rem_euclid(width);
        let start = texture.level_start(level as u32) + 16 * at as usize;
        let (channels, _) = texture.bytes[start..].as_chunks();
        from_fn(|channel| f64::from(f32::from_le_bytes(channels[channel])))
    };
    let along_row = |y| mix(texel(x, y), texel(x + 1.0, y), x - x.floor());
    mix(along_row(y), along_row(y + 1.0), y - y.floor())
}

fn mix(a: [f64; 4], b: [f64; 4], share: f64) -> [f64; 4] {
    from_fn(|channel| a[channel] + (b[channel] - a[channel]) * share)
}
