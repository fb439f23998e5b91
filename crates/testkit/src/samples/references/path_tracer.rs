//! The path tracer, in f64 and with the textbook's formulas.
//!
//! A ray that grazes a sphere could hit it in one arithmetic and miss it in another. So each such
//! decision is checked to be clear, and inputs for which one is not make the reference panic.

use std::array::from_fn;
use std::f64::consts::TAU;

use super::Memory;

type Vector = [f64; 3];

const TO_SUN: Vector = [0.48, 0.8, -0.36];
const SURVIVAL: f64 = 0.875;
/// The least distance at which a ray can enter a sphere.
const NEAR: f64 = 0.001;
/// By how much the two sides of a geometric comparison must differ.
const MARGIN: f64 = 5e-4;

struct Sphere {
    centre: Vector,
    radius: f64,
    albedo: Vector,
    mirror_chance: f64,
    emission: Vector,
}

struct Scene {
    spheres: Vec<Sphere>,
    bounces: u32,
}

pub fn path_tracer(memory: &mut Memory) {
    let [width, height, samples, bounces, seed] =
        ["width", "height", "samples", "bounces", "seed"].map(|name| memory.word(name));
    let floats = memory.floats("spheres");
    let records = floats.as_chunks::<12>().0[..memory.size("count")].iter();
    let spheres = records.map(|record| record.map(f64::from)).map(|record| Sphere {
        centre: from_fn(|axis| record[axis]),
        radius: record[3],
        albedo: from_fn(|channel| record[4 + channel]),
        mirror_chance: record[7],
        emission: from_fn(|channel| record[8 + channel]),
    });
    let scene = Scene { spheres: spheres.collect(), bounces };
    let mut image = vec![[0.0; 12]; (width * height) as usize];
    for (pixel, means) in (0..).zip(&mut image) {
        for path in 0..samples {
            let dice = |depth| random([pixel, path, depth, seed]);
            let film = |at: u32, size: u32, jitter: f64| {
                (f64::from(at) + jitter - f64::from(size) / 2.0) / f64::from(height)
            };
            let [right, down, ..] = dice(0);
            let view = [film(pixel % width, width, right), -film(pixel / width, height, down), 1.0];
            for (mean, part) in means.iter_mut().zip(scene.sample(unit(view), &dice)) {
                *mean += part / f64::from(samples);
            }
        }
    }
    memory.store_floats("image", image.into_iter().flatten().map(|x| x as f32));
}

impl Scene {
    /// The twelve floats that one path adds to its pixel.
    fn sample(&self, view: Vector, dice: &impl Fn(u32) -> [f64; 4]) -> Vec<f64> {
        let color = self.radiance([0.0; 3], view, 1, dice).map(|channel| channel.min(4.0));
        let guides = self.hit([0.0; 3], view).map_or(vec![0.0; 8], |(distance, sphere)| {
            let normal = unit(along(view.map(|x| x * distance), -1.0, sphere.centre));
            [&sphere.albedo[..], &[1.0], &normal, &[distance]].concat()
        });
        [&color[..], &[dot(color, color)], &guides].concat()
    }

    fn radiance(
        &self,
        from: Vector,
        ray: Vector,
        depth: u32,
        dice: &impl Fn(u32) -> [f64; 4],
    ) -> Vector {
        let Some((distance, sphere)) = self.hit(from, ray) else {
            return along([0.75, 0.85, 1.0], -ray[1], [0.25, 0.15, 0.0]);
        };
        let point = along(from, distance, ray);
        let normal = unit(along(point, -1.0, sphere.centre));
        let [kind, height, turn, roulette] = dice(depth);
        let (onward, sunlight) = if kind < sphere.mirror_chance {
            (along(ray, -2.0 * dot(ray, normal), normal), 0.0)
        } else {
            let (z, (sin, cos)) = (1.0 - 2.0 * height, (TAU * (turn - 0.5)).sin_cos());
            let (ring, facing) = ((1.0 - z * z).sqrt(), dot(normal, TO_SUN));
            let is_lit = facing > 0.0 && self.hit(point, TO_SUN).is_none();
            (along(normal, 1.0, [ring * cos, ring * sin, z]), if is_lit { facing } else { 0.0 })
        };
        let goes_on = depth <= self.bounces && roulette < SURVIVAL;
        let arriving =
            if goes_on { self.radiance(point, unit(onward), depth + 1, dice) } else { [0.0; 3] };
        from_fn(|at| sphere.emission[at] + sphere.albedo[at] * (sunlight + arriving[at] / SURVIVAL))
    }

    fn hit(&self, from: Vector, ray: Vector) -> Option<(f64, &Sphere)> {
        let entries = self.spheres.iter().filter_map(|sphere| {
            let outward = along(from, -1.0, sphere.centre);
            let (b, c) = (dot(outward, ray), dot(outward, outward) - sphere.radius.powi(2));
            let distance = -b - (b * b - c).max(0.0).sqrt();
            (is_less(NEAR, distance) && is_less(c, b * b)).then_some((distance, sphere))
        });
        entries.reduce(|nearest, other| if is_less(other.0, nearest.0) { other } else { nearest })
    }
}

fn is_less(a: f64, b: f64) -> bool {
    assert!((a - b).abs() > MARGIN, "rounding could swap {a} and {b}; choose another seed");
    a < b
}

/// pcg4d, from "Hash Functions for GPU Rendering".
fn random(key: [u32; 4]) -> [f64; 4] {
    let mix = |mut v: [u32; 4]| {
        for (to, a, b) in [(0, 1, 3), (1, 2, 0), (2, 0, 1), (3, 1, 2)] {
            v[to] = v[to].wrapping_add(v[a].wrapping_mul(v[b]));
        }
        v
    };
    let mixed = mix(key.map(|word| word.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)));
    mix(mixed.map(|word| word ^ word >> 16)).map(|word| f64::from(word >> 8) / f64::from(1 << 24))
}

fn along(from: Vector, distance: f64, direction: Vector) -> Vector {
    from_fn(|axis| from[axis] + distance * direction[axis])
}

fn dot(a: Vector, b: Vector) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

fn unit(vector: Vector) -> Vector {
    vector.map(|x| x / dot(vector, vector).sqrt())
}
